//! Remarks that set aside the work that a line lists. Each is returned as a slice of the line, so it can be cut out.

use super::status_words::Stated;

/// A remark such as `(DEFERRED)`, `**BLOCKED**`, `— SUPERSEDED by S04` or a closing `(blocked)`.
pub(crate) fn in_line(line: &str) -> Option<&str> {
    line.match_indices(['(', '[', '—', '–', '-', '*'])
        .find_map(|(start, opening)| {
            in_capitals(line, start, opening).or_else(|| closing(line, start))
        })
}

/// A label in capitals that leads a title, as in `BLOCKED: Prices`.
pub(super) fn label(title: &str) -> Option<&str> {
    let (word, rest) = split_capitals(title.trim_start_matches(is_decoration));
    let rest = rest.strip_prefix(':')?.trim_start();
    let label = &title[..title.len() - rest.len()];
    // Cutting it out must not leave half of a pair of `**`.
    (!label.contains('*') && Stated::of(word).is_set_aside()).then_some(label)
}

/// The remark in capitals that this bracket, dash or star opens.
fn in_capitals<'a>(line: &'a str, start: usize, opening: &str) -> Option<&'a str> {
    let before = &line[..start];
    let after = &line[start + opening.len()..];
    let (text, closer) = match opening {
        "(" => (after.trim_start_matches(is_decoration), Some(")")),
        "[" => (after.trim_start_matches(is_decoration), Some("]")),
        _ if !before.ends_with(' ') => return None,
        "*" => (after.strip_prefix('*')?, Some("**")),
        _ => (after.trim_start_matches(is_decoration), None),
    };
    let (word, rest) = split_capitals(text);
    if word.is_empty() || !ends_status(rest) || !Stated::of(word).is_set_aside() {
        return None;
    }
    let closed = closer.and_then(|closer| rest.split_once(closer));
    let outside = closed.map_or(rest, |(_, outside)| outside);
    Some(&line[before.trim_end().len()..line.len() - outside.len()])
}

/// A space, a star or a sign such as `⛔`.
fn is_decoration(character: char) -> bool {
    let is_sign = !character.is_ascii() && !character.is_alphanumeric();
    matches!(character, ' ' | '*') || is_sign && !matches!(character, '—' | '–')
}

/// Splits a text after the words in capitals that it starts with, such as `ON HOLD` or `ON-HOLD`.
fn split_capitals(text: &str) -> (&str, &str) {
    let is_capital = |c: char| c.is_ascii_uppercase();
    let is_part = |at: usize, character: char| match character {
        '-' => text[..at].ends_with(is_capital) && text[at + 1..].starts_with(is_capital),
        ' ' => at > 0,
        _ => is_capital(character),
    };
    let end = text
        .char_indices()
        .find(|(at, character)| !is_part(*at, *character))
        .map_or(text.len(), |(at, _)| at);
    text.split_at(text[..end].trim_end().len())
}

/// Whether what follows a word in capitals is nothing, or a reason. In `BLOCKED users` the title goes on.
fn ends_status(rest: &str) -> bool {
    let rest = rest.trim_start_matches([' ', '*']);
    if let Some(next) = rest.strip_prefix([',', ';']) {
        // `(CANCELLED, PAID)` is a list.
        let mut letters = next.trim_start().chars().take_while(|c| c.is_alphabetic());
        return letters.any(char::is_lowercase);
    }
    rest.is_empty()
        || rest.starts_with([')', ']', ':', '—', '–', '→', '(', '`', '|'])
        || ["- ", "_(", "by ", "until ", "into ", "on "]
            .iter()
            .any(|next| rest.starts_with(next))
}

/// The remark in small letters that a bracket here opens. It counts only where nothing but tags follows it.
fn closing(line: &str, start: usize) -> Option<&str> {
    let text = line[start..].strip_prefix(['(', '['])?;
    let (inside, rest) = text.split_at(text.find(['(', ')', '[', ']'])?);
    let before = line[..start].trim_end_matches(['*', '_']);
    let emphasis = &line[before.len()..start];
    let after = rest.strip_prefix([')', ']'])?.strip_prefix(emphasis)?;
    let tail = after.trim_start_matches([' ', '*', '~']);
    let is_last = tail.is_empty() || ["`", "_(", "<!--"].iter().any(|at| tail.starts_with(at));
    if !before.ends_with(' ') || !is_last {
        return None;
    }
    let clause = inside.split([':', ';', '—', '–', '→']).next()?;
    Stated::set_aside_by(clause.split(" - ").next()?)?;

    let is_code = before.matches('`').count() % 2 == 1;
    // As in `**S01: Show orders (cancelled)**`.
    let is_title = after.starts_with("**") && !inside.contains(' ');
    // In the description of finished work, it is about some detail.
    let is_detail = before.contains("[x]")
        && ["** — ", "** – ", "** - "]
            .iter()
            .any(|dash| before.contains(dash));
    if is_code || is_title || is_detail {
        return None;
    }
    Some(&line[before.trim_end().len()..line.len() - after.len()])
}
