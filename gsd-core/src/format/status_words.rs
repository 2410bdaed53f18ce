//! The words in which other tools and people say where work stands.
//!
//! Only a word that says done is done. So a word that is missing here can make gsd ask, but never go on by mistake.

use super::frontmatter::{locate, split_key};
use super::words::{TICKS, first_word};

/// What a status says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stated {
    Done,
    /// Still to do, or under way.
    Due,
    /// Tried, without success.
    Failed,
    /// Not to be worked on until someone says so.
    Stopped,
    /// Never to be worked on.
    Dropped,
    Unknown,
}

impl Stated {
    pub(crate) fn of(status: &str) -> Self {
        let lower = status.to_lowercase().replace(['-', '_'], " ");
        let words = lower.trim_start_matches(|c: char| !c.is_alphabetic());
        let starts = |phrases: &[&str]| phrases.iter().any(|phrase| words.starts_with(phrase));
        if starts(&["on hold", "needs human", "needs decision"]) {
            return Self::Stopped;
        }
        if starts(&[
            "won't",
            "wont",
            "will not",
            "not needed",
            "no longer",
            "out of scope",
        ]) {
            return Self::Dropped;
        }
        match first_word(words).as_str() {
            "done" | "complete" | "completed" | "finished" | "shipped" | "released"
            | "delivered" | "pass" | "passed" | "success" | "successful" | "verified"
            | "validated" | "approved" | "implemented" | "executed" | "resolved" | "closed" => {
                Self::Done
            }
            "open" | "todo" | "to" | "pending" | "planned" | "draft" | "ready" | "next"
            | "queued" | "not" | "in" | "active" | "incomplete" | "partial" | "partially"
            | "needs" => Self::Due,
            "failed" | "failure" | "error" => Self::Failed,
            "halted" | "blocked" | "stopped" | "paused" | "suspended" | "parked" | "held"
            | "hold" | "deferred" | "postponed" | "shelved" | "waiting" | "awaiting"
            | "aborted" => Self::Stopped,
            "superseded" | "superceded" | "replaced" | "folded" | "cancelled" | "canceled"
            | "abandoned" | "dropped" | "discarded" | "withdrawn" | "obsolete" | "retired"
            | "removed" | "descoped" | "rejected" | "skipped" => Self::Dropped,
            _ if status.trim_start().starts_with(TICKS) => Self::Done,
            _ => Self::Unknown,
        }
    }

    /// Whether the work is neither done nor due.
    pub(crate) fn is_set_aside(self) -> bool {
        matches!(self, Self::Stopped | Self::Dropped)
    }
}

/// The value of a one-line key of a file's frontmatter. This runs at every query, so it parses no YAML.
pub(crate) fn frontmatter_word<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut keys = locate(text)?.yaml.into_iter().filter_map(split_key);
    let (_, value) = keys.find(|(name, _)| name.eq_ignore_ascii_case(key))?;
    Some(value.trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}

/// A remark in capitals that sets a line's work aside, such as `(DEFERRED)` or `— SUPERSEDED by S04`. It is a slice of
/// the line. In small letters the word may well be part of a title.
pub(crate) fn remark(line: &str) -> Option<&str> {
    line.match_indices(['(', '[', '—', '–', '-'])
        .find_map(|(start, opening)| {
            let is_bracket = matches!(opening, "(" | "[");
            if !is_bracket && !line[..start].ends_with(' ') {
                return None;
            }
            let text = line[start + opening.len()..].trim_start_matches([' ', '*']);
            let word = text
                .split(|c: char| !c.is_ascii_uppercase() && c != ' ')
                .next()?
                .trim_end();
            let rest = text[word.len()..].trim_start_matches([' ', '*']);
            let ends = rest.is_empty()
                || rest.starts_with([')', ']', ':', '—', '(', '`', '|'])
                || ["by ", "until ", "into ", "on "]
                    .iter()
                    .any(|next| rest.starts_with(next));
            if word.is_empty() || !ends || !Stated::of(word).is_set_aside() {
                return None;
            }
            let end = match rest.find([')', ']']).filter(|_| is_bracket) {
                Some(at) => line.len() - rest.len() + at + 1,
                None => line.len() - text.len() + word.len(),
            };
            Some(&line[line[..start].trim_end().len()..end])
        })
}
