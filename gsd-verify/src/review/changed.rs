//! The functions and tests that a change wrote.

use super::additions::{functions_of, without_name};
use super::test_cases::TestChanges;
use super::{FileChange, Side, match_up, pairs};
use crate::Report;
use crate::code::{Role, Visibility};

/// A public function whose body a change wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChangedFunction {
    /// Its file after the change.
    pub path: String,
    /// `name`, or `Type.method`.
    pub name: String,
    /// Counted from 1.
    pub line: u32,
    /// It did not exist before.
    pub is_new: bool,
}

/// A test that a change added or edited.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChangedTest {
    /// Its file after the change.
    pub path: String,
    /// The name of its function, or its title.
    pub name: String,
    /// Counted from 1.
    pub line: u32,
    /// It did not exist before.
    pub is_new: bool,
    /// Something keeps it from running, always or on some condition.
    pub(crate) is_skipped: bool,
}

/// The public functions, outside tests, that a change added or edited, by path and line.
///
/// One that was only moved, renamed, reformatted or commented is left out. So are `main`, constructors, and
/// functions that only return a constant.
pub fn changed_functions(changes: &[FileChange]) -> Vec<ChangedFunction> {
    let pairs = pairs(changes, &mut Report::default());
    let mut old = functions_of(&pairs, Side::Before);
    let mut new = functions_of(&pairs, Side::After);
    match_up(&mut old, &mut new, |(_, definition)| {
        (definition.name(), without_name(definition))
    });
    match_up(&mut old, &mut new, |(_, definition)| {
        without_name(definition)
    });
    let mut edited = match_up(&mut old, &mut new, |(index, definition)| {
        (*index, definition.name())
    });
    edited.extend(match_up(&mut old, &mut new, |(_, definition)| {
        definition.name()
    }));

    let edited = edited
        .into_iter()
        .map(|(_, (_, definition))| (definition, false));
    let added = new.into_iter().map(|(_, definition)| (definition, true));
    let mut found = Vec::new();
    for (definition, is_new) in edited.chain(added) {
        let does_work = definition.item.body.is_some()
            && definition.item.hollow.is_none()
            && definition.role() != Role::Exempt;
        // A route's handler is named after its method and path, and nothing can call it by that name.
        let is_callable = !definition.item.name.contains(' ')
            && !definition.item.name.eq_ignore_ascii_case("main");
        let is_for_markup =
            definition.file.is_component() && definition.item.visibility != Visibility::Public;
        if does_work
            && !is_for_markup
            && is_callable
            && definition.is_public()
            && !definition.file.is_test()
        {
            found.push(ChangedFunction {
                path: definition.file.path.clone(),
                name: definition.name(),
                line: definition.item.line,
                is_new,
            });
        }
    }
    found.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    found
}

/// The tests that a change added or edited, by path and line. One that was only moved or renamed is left out.
pub fn changed_tests(changes: &[FileChange]) -> Vec<ChangedTest> {
    let pairs = pairs(changes, &mut Report::default());
    let tests = TestChanges::of(&pairs);
    let edited = tests
        .kept
        .iter()
        .filter(|(before, after)| before.body != after.body);
    let edited = edited.map(|(_, after)| (after, false));
    let added = tests.added.iter().map(|case| (case, true));
    let mut found: Vec<ChangedTest> = edited
        .chain(added)
        .map(|(case, is_new)| ChangedTest {
            path: case.file.path.clone(),
            name: case.test.name.clone(),
            line: case.test.line,
            is_new,
            is_skipped: case.test.skips > 0,
        })
        .collect();
    found.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    found
}
