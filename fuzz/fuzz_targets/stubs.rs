//! Any source file: the first line is its name, and the rest its text, which is also read as an edit.
#![no_main]

use gsd_core::Finding;
use gsd_fuzz::{as_on_windows, before_and_after, line_count};
use gsd_verify::{
    FileChange, Report, Request, Sources, changed_functions, changed_tests, find_credential,
    hollow_function, with_tests_from,
};

const NAMES: [&str; 13] = [
    "a.ts",
    "a.tsx",
    "a.js",
    "a.test.js",
    "a.py",
    "a.rs",
    "a.go",
    "A.java",
    "A.cs",
    "a.rb",
    "A.vue",
    "A.svelte",
    "A.astro",
];

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((name, text)) = input
        .split_once('\n')
        .filter(|(name, _)| NAMES.contains(name))
    else {
        return;
    };
    let review = |before: Option<&str>, after: &str| {
        let change = FileChange::new(name, before.map(Into::into), Some(after.into()));
        Sources::new("no-such-folder").review_request(&[change], &Request::default())
    };

    let added = review(None, text);
    for finding in added.findings.iter().chain(&added.allowed) {
        assert_eq!(finding.path, name);
        assert!(
            finding
                .line
                .is_none_or(|line| (1..=line_count(text)).contains(&(line as usize))),
            "{finding}"
        );
    }

    check_edit(name, text);

    // Hollowing changes a file, and a file's own tests replace themselves.
    let change = FileChange::new(name, None, Some(text.into()));
    for function in changed_functions(&[change]) {
        if let Ok(hollowed) = hollow_function(name, text, &function.name) {
            assert_ne!(hollowed.text, text);
        }
    }
    if let Some(same) =
        with_tests_from(name, text, text).filter(|_| !text.contains(['\r', '\u{feff}']))
    {
        assert_eq!(same, text);
    }

    // What was there before a task never fails it.
    let appended = review(Some(text), &format!("{text}\n"));
    let parses = added
        .findings
        .iter()
        .all(|finding| finding.line.is_some() && !finding.rule.contains("pars"));
    assert!(
        !parses || !appended.findings.iter().any(Finding::is_error),
        "{:?}",
        appended.findings
    );

    // A grammar recovers from errors by counting bytes, so only files that parse must be judged alike.
    if let Some(windows) = as_on_windows(text).filter(|_| parses) {
        assert_eq!(errors(&added), errors(&review(None, &windows)));
    }
});

/// Facts about a diff need two sides that differ.
fn check_edit(name: &str, text: &str) {
    let (before, after) = before_and_after(text);
    let changes = [FileChange::new(
        name,
        Some(before.into()),
        Some(after.into()),
    )];
    let is_within = |line: u32, text: &str| (1..=line_count(text)).contains(&(line as usize));
    let report = Sources::new("no-such-folder").review_request(&changes, &Request::default());
    for finding in report.findings.iter().chain(&report.allowed) {
        // What was removed has its line in the old text.
        let is_in_either = |line| is_within(line, before) || is_within(line, after);
        assert!(finding.line.is_none_or(is_in_either), "{finding}");
    }
    for function in changed_functions(&changes) {
        assert!(is_within(function.line, after));
    }
    for test in changed_tests(&changes) {
        assert!(is_within(test.line, after));
    }
    assert!(find_credential(after).is_none_or(|found| is_within(found.line, after)));
}

fn errors(report: &Report) -> Vec<(&str, Option<u32>)> {
    let errors = report.findings.iter().filter(|finding| finding.is_error());
    errors
        .map(|finding| (finding.rule.as_str(), finding.line))
        .collect()
}
