//! Puts any text into markdown so that it reads back unchanged, altering as little as it can.
//!
//! There are two escapes, both markdown's own: a numeric entity for a character that a line cannot hold, and a
//! backslash before punctuation that would start a block.

use std::fmt::Write;

use super::lines::{Kind, after_marker, without_id};
use super::literal::{Piece, pieces};
use super::markdown::Doc;
use super::remarks;
use super::unescape::entity_at;
pub(super) use super::unescape::read;
use super::words::{TICKS, before_final_tick, is_filler, is_unprintable};

fn push_entity(out: &mut String, character: char) {
    _ = write!(out, "&#{};", u32::from(character));
}

/// Escapes the characters of one line that `also` picks by position, and those that no line can hold.
fn encode(text: &str, also: impl Fn(usize, char) -> bool) -> String {
    let last = text.char_indices().next_back().map_or(0, |(at, _)| at);
    let mut first_pass = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let needs_entity = is_unprintable(character)
            || at == last && character.is_whitespace()
            || character == '&' && entity_at(&text[at..]).is_some()
            || also(at, character);
        if needs_entity {
            push_entity(&mut first_pass, character)
        } else {
            first_pass.push(character)
        }
    }
    let encoded = pieces(&first_pass).into_iter().map(|piece| match piece {
        Piece::Code { source, .. } => source.to_owned(),
        Piece::Words(words) => words
            .replace("\\*", "&#92;*")
            .replace("\\_", "&#92;_")
            .replace("<!--", "&#60;!--"),
    });
    encoded.collect()
}

/// Splits a line after its indentation and any list number.
fn split_lead(line: &str) -> (&str, &str) {
    let start = line
        .trim_start_matches(' ')
        .trim_start_matches(|c: char| c.is_ascii_digit());
    line.split_at(line.len() - start.len())
}

/// Doubles a leading backslash, which reading would drop.
fn keep_backslash(line: String) -> String {
    let (lead, start) = split_lead(&line);
    if start.starts_with('\\') {
        format!("{lead}\\{start}")
    } else {
        line
    }
}

/// Escapes a line's first character, so that the line starts no block.
fn escape_start(line: String) -> String {
    let (lead, start) = split_lead(&line);
    match start.chars().next() {
        Some(mark) if mark.is_ascii_punctuation() => format!("{lead}\\{start}"),
        Some(mark) => format!("{lead}&#{};{}", u32::from(mark), &start[mark.len_utf8()..]),
        None => line,
    }
}

/// Whether markdown, git or a reader here would take the line for the start of something.
fn starts_block(line: &str) -> bool {
    let text = line.trim_start();
    text.starts_with(['#', '>', '|', '<'])
        || text.starts_with("```")
        || text.starts_with("~~~")
        || after_marker(text).is_some()
        || text.starts_with('[') && (text.chars().take(3).any(|c| c == ']') || text.contains("]:"))
        || !text.is_empty() && text.chars().all(|c| "-*_=+ \t".contains(c))
}

/// Text for the middle of a line.
pub(super) fn inline(text: &str) -> String {
    inline_without(text, "")
}

/// Text for the middle of a line, where these characters have a meaning.
pub(super) fn inline_without(text: &str, reserved: &str) -> String {
    keep_backslash(encode(text, |at, character| {
        at == 0 && character.is_whitespace() || reserved.contains(character)
    }))
}

/// The same escaped text, changed so that no label or id is recognised at its start.
pub(super) fn disguised(escaped: &str) -> String {
    let mut characters = escaped.chars();
    match characters.next() {
        Some('\\' | '&') | None => escaped.to_owned(),
        Some(first) => format!("&#{};{}", u32::from(first), characters.as_str()),
    }
}

/// The title of a file or an item, in a heading, a list item or a table.
pub(super) fn title(text: &str) -> String {
    let lower = text.to_lowercase();
    let starts_word =
        |(at, _): (usize, &str)| !lower[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
    let keys = [
        "risk:",
        "risk on:",
        "depends:",
        "depends on:",
        "depends_on:",
        "covers:",
        "est:",
    ];
    let is_ambiguous = keys
        .iter()
        .any(|key| lower.match_indices(key).any(starts_word))
        || [
            "** ",
            "**:",
            "skipped`",
            "skipped `",
            "[sketch]",
            "`deps:",
            "`dependencies:",
        ]
        .iter()
        .any(|mark| lower.contains(mark))
        || pieces(text)
            .iter()
            .any(|piece| matches!(piece, Piece::Words(words) if words.contains('`')))
        || text.starts_with('*')
        || text.ends_with(['*', '\\'])
        || text.ends_with('#') && !text.trim_end_matches('#').ends_with(char::is_alphanumeric)
        || text.contains(TICKS)
        || before_final_tick(text).is_some()
        || text.ends_with("-->")
        || text.ends_with(")_")
        || text.contains("~~")
        // In its line, a title may have a space on either side.
        || remarks::in_line(&format!(" {text} ")).is_some()
        || remarks::label(text).is_some()
        || text.contains("\\u")
        || without_id(text) != text;
    if !is_ambiguous {
        return inline(text);
    }
    let is_plain = |c: char| c.is_alphanumeric() || " ,/'\"".contains(c);
    encode(text, |at, character| {
        !is_plain(character) && (at == 0 || character != '.') || at == 0 && character == ' '
    })
}

/// Text for a cell of a table.
pub(crate) fn cell(text: &str) -> String {
    let escaped = if is_filler(text) {
        disguised(&inline(text))
    } else {
        inline(text)
    };
    escaped.replace('|', "\\|")
}

/// Splits text into lines, keeping each line break that would leave a blank line at an end, or two in a row.
fn split_lines(text: &str) -> Vec<&str> {
    let first = text.len() - text.trim_start_matches('\n').len();
    let last = text.trim_end_matches('\n').len();
    let mut lines = Vec::new();
    let mut start = 0;
    for (at, _) in text.match_indices('\n') {
        if first <= at && at < last && !text[..at].ends_with("\n\n") {
            lines.push(&text[start..at]);
            start = at + 1;
        }
    }
    lines.push(&text[start..]);
    lines
}

/// Text for a list item or a field. Lines after the first are indented by this much, and none starts a block.
pub(super) fn paragraphs(text: &str, indent: usize) -> String {
    let mut out = String::new();
    for (index, line) in split_lines(text).into_iter().enumerate() {
        let encoded = encode(line, |at, character| at == 0 && character.is_whitespace());
        let needs_escape =
            starts_block(&encoded) || index > 0 && indent == 0 && encoded.starts_with("**");
        if index > 0 {
            out.push('\n');
            out.extend(std::iter::repeat_n(
                ' ',
                if line.is_empty() { 0 } else { indent },
            ));
        }
        out.push_str(&if needs_escape {
            escape_start(encoded)
        } else {
            keep_backslash(encoded)
        });
    }
    out
}

/// Markdown for the body of a section. Lists, tables, fences and headings of at least this level stay as typed.
pub(super) fn block(text: &str, level: usize) -> String {
    let lines = split_lines(text);
    let joined = [
        "x\n\n",
        &lines
            .iter()
            .map(|line| line.replace(['\n', '\r'], "x") + "\n")
            .collect::<String>(),
    ]
    .concat();
    let typed = Doc::parse(&joined);
    let is_clean = |line: &&str| !line.contains(is_unprintable);
    let mut verbatim = vec![false; lines.len()];
    for fence in typed.fences.iter().filter(|fence| fence.closed) {
        let range = fence.lines.start.saturating_sub(2)..fence.lines.end.saturating_sub(2);
        if lines
            .get(range.clone())
            .is_some_and(|code| code.iter().all(is_clean))
        {
            verbatim[range].fill(true);
        }
    }
    let write_line = |(index, line): (usize, &&str)| {
        if verbatim[index] {
            return (*line).to_owned();
        }
        let encoded = encode(line, |_, _| false);
        let start = encoded.trim_start();
        let hashes = start.len() - start.trim_start_matches('#').len();
        let is_list = typed
            .lines
            .get(index + 2)
            .is_some_and(|line| line.kind == Kind::Bullet);
        let is_harmless =
            is_list || hashes >= level || start.starts_with('|') || start.starts_with("> ");
        if starts_block(&encoded) && !is_harmless {
            escape_start(encoded)
        } else {
            keep_backslash(encoded)
        }
    };
    let written = lines
        .iter()
        .enumerate()
        .map(write_line)
        .collect::<Vec<_>>()
        .join("\n");
    if reads_back(&written, text, level) {
        written
    } else {
        paragraphs(text, 0)
    }
}

/// Whether a section with this body gives the text back, leaves the next section alone, and is not reported as broken.
fn reads_back(body: &str, text: &str, level: usize) -> bool {
    let trial = format!("# A\n\n{body}\n\n# B\n\n-->\n");
    let doc = Doc::parse(&trial);
    let outer: Vec<_> = doc
        .headings
        .iter()
        .filter(|heading| heading.level < level.max(2))
        .collect();
    matches!(outer[..], [first, _] if doc.under(first).prose() == text)
        && doc.conflict().is_none()
        && doc.fences.iter().all(|fence| fence.closed)
}
