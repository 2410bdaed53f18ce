//! How every reader starts, and what it returns.

use std::sync::Arc;

use super::frontmatter::Frontmatter;
use super::markdown::Doc;
use crate::Finding;

/// What a reader understood, and what it did not. The problems have no path yet.
#[derive(Debug)]
pub(crate) struct Parsed<T> {
    pub value: Arc<T>,
    pub problems: Vec<Finding>,
}

impl<T> Parsed<T> {
    pub(super) fn new(value: T, problems: Vec<Finding>) -> Self {
        Self {
            value: Arc::new(value),
            problems,
        }
    }
}

impl<T> Clone for Parsed<T> {
    fn clone(&self) -> Self {
        Self {
            value: self.value.clone(),
            problems: self.problems.clone(),
        }
    }
}

/// What is wrong with any markdown file, whatever it is for.
pub(crate) fn file_problems(text: &str) -> Vec<Finding> {
    open(text).2
}

/// A file's markdown, its frontmatter, and the problems of both.
pub(super) fn open(text: &str) -> (Doc<'_>, Frontmatter, Vec<Finding>) {
    let doc = Doc::parse(text);
    let (front, mut problems) = Frontmatter::read(text);
    problems.extend(doc.conflict());
    (doc, front, problems)
}
