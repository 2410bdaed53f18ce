//! What a change was asked to do.

use gsd_core::{Checks, Link};

use crate::code::words;
use crate::paths;

/// What a change was asked to do. What was asked for needs no justification.
///
/// The default asks for nothing in particular, as for a change that has no plan.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub(super) text: String,
    pub(super) files: Vec<String>,
    pub(super) links: Vec<Link>,
    pub(super) exports: Vec<String>,
    pub(super) measures_coverage: bool,
    pub(crate) removes_tests: Vec<String>,
}

impl Request {
    /// A request for the files and links that these checks require, which may remove the tests that they list.
    pub fn new(checks: &Checks) -> Self {
        Self {
            text: String::new(),
            files: checks
                .artifacts
                .iter()
                .map(|artifact| artifact.path.clone())
                .collect(),
            links: checks.links.clone(),
            measures_coverage: checks
                .run
                .iter()
                .any(|check| words::mentions(&check.label(), "cov|coverage|c8|nyc")),
            exports: checks
                .artifacts
                .iter()
                .flat_map(|artifact| artifact.exports.clone())
                .collect(),
            removes_tests: checks.removes_tests.clone(),
        }
    }

    /// The same request, with more of its wording: a title, a goal or steps.
    #[must_use]
    pub fn with_text(mut self, text: impl AsRef<str>) -> Self {
        self.text.push_str(text.as_ref());
        self.text.push('\n');
        self
    }

    /// The same request, with more files or folders that it expects to change.
    #[must_use]
    pub(crate) fn with_files(mut self, files: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.files.extend(files.into_iter().map(Into::into));
        self
    }

    /// Whether its wording has one of these `|`-separated phrases.
    pub(super) fn mentions(&self, phrases: &str) -> bool {
        words::mentions(&self.text, phrases)
    }

    /// Whether its wording has this name or piece of code, in any case.
    pub(super) fn quotes(&self, code: &str) -> bool {
        words::has(&self.text.to_lowercase(), &code.to_lowercase())
    }

    /// Whether it expects this file to change.
    pub(super) fn lists(&self, path: &str) -> bool {
        let places = self.files.iter().filter_map(|place| paths::join("", place));
        places
            .into_iter()
            .any(|place| !place.is_empty() && paths::is_within(path, &place))
    }
}
