//! Paths within a project, as text with `/` between the parts. The root is the empty path.

use crate::code::words;

pub(crate) fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The name up to its first dot.
pub(crate) fn stem(path: &str) -> &str {
    name(path).split('.').next().unwrap_or_default()
}

pub(crate) fn extension(path: &str) -> &str {
    name(path)
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension)
}

pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// The folders above a path, nearest first, down to the root.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |folder| {
        (!folder.is_empty()).then(|| parent(folder))
    })
}

/// `relative` seen from `folder`, without `.` and `..`; `None` if that leaves the project.
pub(crate) fn join(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => parts.truncate(parts.len().checked_sub(1)?),
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Whether `path` is `folder` or lies in it.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path
            .strip_prefix(folder)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// How tsd and Vitest end the name of a test of types, before its extension.
const TYPE_TEST: &str = ".test-d";

/// Whether a file is a test that is compiled and never run.
pub(crate) fn is_type_test(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(base, _)| base.ends_with(TYPE_TEST))
}

/// Whether a file is, by its name or its folder, a test or a test's double.
pub(crate) fn is_test(path: &str) -> bool {
    const FOLDERS: &str = "test|tests|spec|e2e|testdata|mocks|fakes|__tests__|__test__|__mocks__|__fixtures__|cypress";
    const ENDINGS: [&str; 7] = [
        ".test", ".spec", TYPE_TEST, ".cy", "_test", "_spec", ".mock",
    ];
    let base = name(path)
        .rsplit_once('.')
        .map_or(name(path), |(base, _)| base);
    let is_class = matches!(extension(path), "java" | "cs" | "kt")
        && (base.ends_with("Test") || base.ends_with("Tests"));
    is_class
        || matches!(base, "test" | "tests" | "conftest")
        || base.starts_with("test_")
        || ENDINGS.iter().any(|ending| base.ends_with(ending))
        || parent(path)
            .split('/')
            .any(|folder| words::is_one_of(folder, FOLDERS) || folder.ends_with("Tests"))
}
