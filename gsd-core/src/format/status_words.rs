//! The words in which other tools and people say where work stands.
//!
//! Only a word that says done is done. So a word that is missing here can make gsd ask, but never go on by mistake.

use super::frontmatter::{VERSION_KEY, locate, split_key};
use super::markdown::{after_label, after_marker, lines_of};
use super::words::{TICKS, first_word};

const STOPPED_PHRASES: &[&str] = &["on hold", "needs human", "needs decision"];

const DROPPED_PHRASES: &[&str] = &[
    "won't",
    "won't fix",
    "wont",
    "will not",
    "not needed",
    "no longer needed",
    "out of scope",
];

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
    /// The first words decide, unless a later part sets the work aside, as in `closed (superseded)`.
    pub(crate) fn of(status: &str) -> Self {
        let leading = Self::by_first_words(status);
        if leading.is_set_aside() {
            return leading;
        }
        match (leading, Self::by_later_part(status)) {
            // Such as `partially superseded`: some of the work may still be wanted.
            (Self::Due, Some(Self::Dropped)) => Self::Stopped,
            (_, Some(later)) => later,
            (_, None) => leading,
        }
    }

    /// What a clause says, if all it does is set the work aside: `blocked` or `blocked on the feed`, but not
    /// `was blocked`, `2 tests skipped` or `removed dead code`.
    pub(super) fn set_aside_by(clause: &str) -> Option<Self> {
        let lower = clause.to_lowercase();
        let words: Vec<&str> = lower
            .split(|c: char| !c.is_alphanumeric() && c != '\'')
            .filter(|word| !["", "now", "still", "currently"].contains(word))
            .collect();
        let stated = Self::by_first_words(&words.join(" "));
        let links: &[&str] = match stated {
            Self::Stopped => &["by", "until", "on", "for", "to"],
            Self::Dropped => &["by", "into"],
            _ => return None,
        };
        let (first, rest) = words.split_first()?;
        let unlinked = rest.iter().take_while(|word| !links.contains(*word));
        let head = words[..=unlinked.count()].join(" ");
        let is_phrase =
            STOPPED_PHRASES.contains(&head.as_str()) || DROPPED_PHRASES.contains(&head.as_str());
        let is_word = head == *first && first.starts_with(char::is_alphabetic);
        (is_word || is_phrase).then_some(stated)
    }

    fn by_later_part(status: &str) -> Option<Self> {
        let text = status
            .to_lowercase()
            .replace(" - ", ",")
            .replace(['-', '_'], " ")
            .replace(" but ", ",");
        // A word of status may run straight into the next, as in `closed-superseded`.
        let first = first_word(&text);
        let is_status = first != "not" && Self::by_first_words(&first) != Self::Unknown;
        let later = match text.split_once(first.as_str()) {
            Some((_, rest)) if is_status => rest,
            _ => text.as_str(),
        };
        later
            .split(['(', ')', '[', ']', ',', ';', '—', '–', '→'])
            .find_map(Self::set_aside_by)
    }

    fn by_first_words(status: &str) -> Self {
        let lower = status.to_lowercase().replace(['-', '_'], " ");
        let words = lower.trim_start_matches(|c: char| !c.is_alphabetic());
        let starts = |phrases: &[&str]| phrases.iter().any(|phrase| words.starts_with(phrase));
        if starts(STOPPED_PHRASES) {
            return Self::Stopped;
        }
        if let Some(rest) = words.strip_prefix("no longer") {
            // `no longer blocked` is due, and `no longer relevant` is dropped.
            return match Self::by_first_words(&first_word(rest)) {
                Self::Stopped => Self::Due,
                _ => Self::Dropped,
            };
        }
        if starts(DROPPED_PHRASES) {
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

/// The `status` in a file's frontmatter, or else a `Status:` line under its title that sets the work aside.
/// Such a line is often free prose, so nothing else is concluded from it.
pub(crate) fn file_status(text: &str) -> Option<&str> {
    if let Some(status) = frontmatter_word(text, "status") {
        return Some(status);
    }
    // gsd writes no such line, so in its own files that is part of a description.
    if frontmatter_word(text, VERSION_KEY).is_some() {
        return None;
    }
    let body = locate(text).map_or(0, |found| found.lines.end + 1);
    let status = lines_of(text)
        .skip(body)
        .map(|line| line.trim_start_matches(['>', ' ']))
        .map(|line| after_marker(line).unwrap_or(line))
        .take_while(|line| !ends_opening(line))
        .find_map(|line| after_label(line, "Status"))?;
    Stated::of(status).is_set_aside().then_some(status)
}

/// A status below a section's heading or a listed item is that of the part, and not of the file.
fn ends_opening(line: &str) -> bool {
    let is_box = line.starts_with('[') && line.chars().nth(2) == Some(']');
    let is_block = ["##", "```", "~~~", "<task"]
        .iter()
        .any(|start| line.starts_with(start));
    is_box || is_block
}
