//! Facts about a change that are sometimes right, and so need a reason unless the request asked for them.

mod comments;
mod handlers;
mod imports;
mod links;
mod literals;
mod parameters;
mod removed_exports;
mod sample_data;
mod secrets;
mod special_cases;
mod suppressions;

use std::ops::Range;

use gsd_core::Finding;

use super::test_cases::TestChanges;
use super::{FileChange, Pair, Request, match_up};
use crate::check::markers::{allowance, comments_above};
use crate::check::stubs::is_generated;
use crate::code::{File, Node, words};
use crate::lang::Language;
use crate::{PathKind, Report, Sources, paths};

/// Folders of code that shows or measures the product, or that others wrote.
const SIDE_FOLDERS: &str =
    "examples|example|demo|demos|doc|docs|benches|benchmarks|stories|fixtures|vendor|third_party";

/// All that a review knows.
pub(super) struct Change<'a> {
    pub(super) sources: &'a Sources,
    pub(super) request: &'a Request,
    pub(super) pairs: &'a [Pair],
    pub(super) tests: &'a TestChanges<'a>,
}

/// One version of a file, with its syntax.
#[derive(Clone, Copy)]
struct Parsed<'a> {
    file: &'a File,
    language: &'static dyn Language,
    root: Node<'a>,
}

/// Something that can be seen in one version of a file. It counts against a change that brings it in.
struct Rule {
    name: &'static str,
    remedy: &'static str,
    find: fn(&Change<'_>, Parsed<'_>) -> Vec<Hit>,
}

/// One place where a [`Rule`] applies.
struct Hit {
    offset: usize,
    /// The same for the same thing before and after the change, even if it has moved.
    key: String,
    message: String,
}

const RULES: [Rule; 9] = [
    comments::NOT_REAL,
    handlers::EMPTY_HANDLER,
    imports::UNDECLARED_DEPENDENCY,
    parameters::IGNORED_PARAMETER,
    sample_data::SAMPLE_DATA,
    special_cases::ALWAYS_EQUAL,
    special_cases::TEST_DETECTION,
    special_cases::TEST_SPECIAL_CASE,
    suppressions::SUPPRESSION,
];

pub(super) fn review(change: &Change<'_>, files: &[FileChange], report: &mut Report) {
    for rule in &RULES {
        apply(rule, change, report);
    }
    review_new_tests(change, report);
    comments::review_commented_out(change, report);
    links::review(change, report);
    removed_exports::review(change, report);
    secrets::review(files, report);
}

fn apply(rule: &Rule, change: &Change<'_>, report: &mut Report) {
    let hits = |index: usize, file: Option<&File>| -> Vec<(usize, Hit)> {
        let Some(parsed) = file.filter(|file| is_product(file)).and_then(Parsed::of) else {
            return Vec::new();
        };
        let test_parts = parsed.test_parts();
        let found = (rule.find)(change, parsed).into_iter();
        found
            .filter(|hit| !is_within(&test_parts, hit.offset))
            .map(|hit| (index, hit))
            .collect()
    };
    let pairs = || change.pairs.iter().enumerate();
    let mut new: Vec<_> = pairs()
        .flat_map(|(index, pair)| hits(index, pair.after.as_ref()))
        .collect();
    if new.is_empty() {
        return;
    }
    let mut old: Vec<_> = pairs()
        .flat_map(|(index, pair)| hits(index, pair.before.as_ref()))
        .collect();
    match_up(&mut old, &mut new, |(index, hit)| (*index, hit.key.clone()));
    match_up(&mut old, &mut new, |(_, hit)| hit.key.clone());
    for (index, hit) in new {
        if let Some(pair) = change.pairs.get(index) {
            record(
                pair,
                rule.name,
                hit.offset,
                &hit.message,
                rule.remedy,
                report,
            );
        }
    }
}

/// Reports a place in the new version of a file, unless a `gsd:allow` comment on or above its line gives a reason.
fn record(
    pair: &Pair,
    rule: &str,
    offset: usize,
    message: &str,
    remedy: &str,
    report: &mut Report,
) {
    let Some(file) = &pair.after else {
        return;
    };
    let line = file.line_at(offset);
    let around = comments_above(file, offset).start..file.line_around(offset).end;
    if let Some(reason) = allowance(file, around) {
        report
            .allowed
            .push(Finding::warning(rule, &file.path, reason).at(line));
        return;
    }
    let finding = Finding::justifiable(rule, &file.path, message)
        .at(line)
        .with_remedy(remedy);
    report.findings.push(pair.error_if_certain(finding));
}

fn review_new_tests(change: &Change<'_>, report: &mut Report) {
    let request = change.request;
    if request
        .mentions("skipped test*|ignored test*|pending test*|disabled test*|xfail|expected failure")
    {
        return;
    }
    for case in change.tests.added.iter().filter(|case| case.test.skips > 0) {
        let Some(parsed) = Parsed::of(case.file) else {
            continue;
        };
        let body = case.test.body;
        let mut path = parsed.root.path_to(body.range().start);
        let depth = path.iter().position(|node| *node == body);
        path.truncate(depth.map_or(path.len(), |depth| depth + 1));
        if (parsed.language.idioms().is_disabled)(&path) {
            let function = path
                .iter()
                .rfind(|node| node.is_function())
                .unwrap_or(&body);
            let message = format!(
                "the new test `{}` is skipped, so it proves nothing",
                case.test.name
            );
            record(
                case.pair,
                "new-test-skipped",
                function.range().start,
                &message,
                "Let it run, and make it pass.",
                report,
            );
        }
    }
}

impl<'a> Parsed<'a> {
    fn of(file: &'a File) -> Option<Self> {
        let (language, root) = file.syntax()?;
        Some(Self {
            file,
            language,
            root,
        })
    }

    fn test_parts(self) -> Vec<Range<usize>> {
        self.language.test_parts(self.root)
    }

    /// A node's text without its comments.
    fn code_of(self, node: Node<'_>) -> &'a str {
        self.file.code().get(node.range()).unwrap_or_default()
    }

    fn has_comment_in(self, range: Range<usize>) -> bool {
        self.file.code().get(range.clone()) != self.file.text.get(range)
    }
}

/// Whether the file is part of what the project ships, and a person or an agent wrote it.
fn is_product(file: &File) -> bool {
    let is_source = match PathKind::of(&file.path) {
        PathKind::Source => true,
        PathKind::Test => !file.is_test(),
        _ => false,
    };
    let is_aside = paths::parent(&file.path)
        .split('/')
        .any(|folder| words::is_one_of(folder, SIDE_FOLDERS));
    is_source && !is_aside && !file.path.contains(".stories.") && !is_generated(file)
}

fn is_within(parts: &[Range<usize>], offset: usize) -> bool {
    parts.iter().any(|part| part.contains(&offset))
}

/// A piece of code on one line, short enough for a message.
fn excerpt(code: &str) -> String {
    const MAX_CHARS: usize = 80;
    let line = code.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}…", line.get(..end).unwrap_or_default()),
        None => line,
    }
}

impl Change<'_> {
    /// The changed files of the product, as they were before.
    fn earlier_product(&self) -> impl Iterator<Item = Parsed<'_>> {
        self.pairs
            .iter()
            .filter_map(|pair| pair.before.as_ref())
            .filter(|file| is_product(file))
            .filter_map(Parsed::of)
    }

    /// The change to the file that is now at `path`.
    fn pair_of(&self, path: &str) -> Option<&Pair> {
        self.pairs
            .iter()
            .find(|pair| pair.after.as_ref().is_some_and(|after| after.path == path))
    }
}
