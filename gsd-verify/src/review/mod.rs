//! Judging a change by what it did, never by what was there before.

mod additions;
mod assertions;
mod changed;
mod detached;
mod facts;
mod request;
mod test_cases;
mod weakening;

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use gsd_core::{Finding, STATE_DIR};

pub use self::changed::{ChangedFunction, ChangedTest, changed_functions, changed_tests};
pub use self::request::Request;
use self::test_cases::TestChanges;
use crate::code::{File, MAX_BYTES, Unreadable, decode, text};
use crate::{Report, Sources, paths};

/// One file of a diff.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileChange {
    /// Relative to the project; where the file was, if it is deleted.
    pub path: String,
    /// Where it was before a rename.
    pub old_path: Option<String>,
    /// `None` for a new file.
    pub before: Option<Vec<u8>>,
    /// `None` for a deleted file.
    pub after: Option<Vec<u8>>,
}

impl FileChange {
    /// A file that was added, changed or deleted.
    pub fn new(path: impl Into<String>, before: Option<Vec<u8>>, after: Option<Vec<u8>>) -> Self {
        Self {
            path: path.into(),
            old_path: None,
            before,
            after,
        }
    }

    /// The same change, to a file that had another path before.
    #[must_use]
    pub fn renamed_from(self, old_path: impl Into<String>) -> Self {
        Self {
            old_path: Some(old_path.into()),
            ..self
        }
    }
}

/// Both sides of a change, parsed.
struct Pair {
    before: Option<File>,
    after: Option<File>,
    /// No side hides anything from its grammar, so differences between their trees are facts.
    is_certain: bool,
}

#[derive(Clone, Copy)]
enum Side {
    Before,
    After,
}

impl Pair {
    fn side(&self, side: Side) -> Option<&File> {
        match side {
            Side::Before => self.before.as_ref(),
            Side::After => self.after.as_ref(),
        }
    }

    /// Only certainties block.
    fn error_if_certain(&self, finding: Finding) -> Finding {
        if self.is_certain {
            finding
        } else {
            finding.into_warning()
        }
    }
}

/// The justifiable facts are looked for only if there is a request to hold them against.
pub(crate) fn review(
    sources: &Sources,
    changes: &[FileChange],
    removes_tests: &[String],
    request: Option<&Request>,
) -> Report {
    let mut report = Report::default();
    let pairs = pairs(changes, &mut report);
    let tests = TestChanges::of(&pairs);
    report.files = pairs.len();
    additions::review(&pairs, &mut report);
    weakening::review(sources, &pairs, &tests, removes_tests, &mut report);
    if let Some(request) = request {
        let change = facts::Change {
            sources,
            request,
            pairs: &pairs,
            tests: &tests,
        };
        facts::review(&change, changes, &mut report);
    }
    report
}

/// The changed files that hold code, in the order of their paths. Those that cannot be read are reported.
fn pairs(changes: &[FileChange], report: &mut Report) -> Vec<Pair> {
    let mut ordered: Vec<&FileChange> = changes.iter().collect();
    ordered.sort_by_key(|change| &change.path);
    ordered
        .into_iter()
        .filter_map(|change| pair(change, report))
        .collect()
}

fn pair(change: &FileChange, report: &mut Report) -> Option<Pair> {
    let path = &change.path;
    let old_path = change.old_path.as_ref().unwrap_or(path);
    let is_gsds_own = paths::is_within(path, STATE_DIR);
    if is_gsds_own || !text::is_code(path) && !text::is_code(old_path) {
        return None;
    }
    let before = change.before.as_deref().map(|bytes| open(old_path, bytes));
    let after = change
        .after
        .as_deref()
        .filter(|_| text::is_code(path))
        .map(|bytes| open(path, bytes));
    let is_certain = match (&before, &after) {
        (Some(Err(_)), _) | (_, Some(Err(_))) => false,
        (_, Some(Ok(after))) => {
            after.is_certain()
                && before
                    .iter()
                    .flatten()
                    .all(|before| before.is_certain() || before.syntax().is_none())
        }
        (_, None) => true,
    };
    match &after {
        Some(Err(why)) => report.findings.push(why.finding(path)),
        Some(Ok(file)) if file.syntax().is_some() => {
            report.findings.extend(file.fallback_warning())
        }
        _ => {}
    }
    Some(Pair {
        before: before.and_then(Result::ok),
        after: after.and_then(Result::ok),
        is_certain,
    })
}

fn open(path: &str, bytes: &[u8]) -> Result<File, Unreadable> {
    if bytes.len() > MAX_BYTES {
        return Err(Unreadable::TooLarge);
    }
    let file = File::new(path, decode(bytes.to_vec())?);
    if let Some(why) = file.skipped {
        return Err(why);
    }
    Ok(file)
}

/// Code without its comments and layout, for telling that two pieces are the same.
fn fingerprint(file: &File, range: Range<usize>) -> String {
    let code = file.code().get(range).unwrap_or_default().chars();
    code.filter(|c| !c.is_whitespace() && !matches!(c, ';' | ','))
        .map(|c| if c == '\'' { '"' } else { c })
        .collect()
}

/// Takes out of both lists the entries that have the same key, and gives them in pairs, old first.
fn match_up<T, K: Hash + Eq>(
    old: &mut Vec<T>,
    new: &mut Vec<T>,
    key: impl Fn(&T) -> K,
) -> Vec<(T, T)> {
    let mut places: HashMap<K, Vec<usize>> = HashMap::new();
    for (index, entry) in old.iter().enumerate().rev() {
        places.entry(key(entry)).or_default().push(index);
    }
    let mut waiting: Vec<Option<T>> = old.drain(..).map(Some).collect();
    let mut matched = Vec::new();
    for entry in std::mem::take(new) {
        match places
            .get_mut(&key(&entry))
            .and_then(Vec::pop)
            .and_then(|index| waiting.get_mut(index)?.take())
        {
            Some(earlier) => matched.push((earlier, entry)),
            None => new.push(entry),
        }
    }
    old.extend(waiting.into_iter().flatten());
    matched
}
