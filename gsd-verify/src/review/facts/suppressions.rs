//! Comments, attributes and casts that silence a compiler or a linter.

use super::{Change, Hit, Parsed, Rule, excerpt, is_within};
use crate::code::{Node, words};

pub(super) const SUPPRESSION: Rule = Rule {
    name: "suppression",
    remedy: "Fix what the compiler or linter reports, and remove the suppression.",
    find: new_kinds,
};

/// The suppressions of a kind that the changed files did not use before. One more of a kind that they did use follows
/// the project's habit.
fn new_kinds(change: &Change<'_>, parsed: Parsed<'_>) -> Vec<Hit> {
    if change.request.mentions("suppress*|silence") {
        return Vec::new();
    }
    let mut found = suppressions(parsed);
    found.retain(|hit| !change.request.quotes(&hit.key));
    if !change.request.measures_coverage {
        let directives = parsed.language.idioms().coverage_comments;
        found.retain(|hit| !starts_with_one_of(&hit.key, directives));
    }
    if found.is_empty() {
        return found;
    }
    for before in change.earlier_product() {
        let test_parts = before.test_parts();
        let mut habits = suppressions(before);
        habits.retain(|old| !is_within(&test_parts, old.offset));
        found.retain(|hit| !habits.iter().any(|old| old.key == hit.key));
    }
    found
}

fn suppressions(parsed: Parsed<'_>) -> Vec<Hit> {
    let mut found = Vec::new();
    for node in parsed.root.descendants() {
        let written =
            in_comment(parsed, node).or_else(|| (parsed.language.idioms().suppression)(node));
        if let Some(written) = written {
            found.push(Hit {
                offset: node.range().start,
                key: excerpt(written),
                message: format!("`{}` silences the compiler or a linter", excerpt(written)),
            });
        }
    }
    found
}

fn in_comment<'a>(parsed: Parsed<'a>, node: Node<'a>) -> Option<&'a str> {
    if !node.kind().ends_with("comment") {
        return None;
    }
    let idioms = parsed.language.idioms();
    // One Python comment may hold several directives, each after a `#`.
    let mut parts = node
        .text()
        .split('#')
        .map(|part| part.trim_matches(['/', '*', ' ']));
    let directive = parts.find(|part| {
        starts_with_one_of(part, idioms.suppression_comments)
            || starts_with_one_of(part, idioms.coverage_comments)
    })?;

    let offset = node.range().start;
    let line = parsed
        .file
        .slice(parsed.file.line_around(offset))
        .trim_start();
    let is_routine = starts_with_one_of(line, idioms.routinely_suppressed);
    let is_in_import = parsed
        .file
        .imports()
        .iter()
        .any(|import| import.span.contains(&offset));
    (!is_routine && !is_in_import).then_some(directive)
}

fn starts_with_one_of(text: &str, starts: &str) -> bool {
    words::entries(starts).any(|start| text.starts_with(start))
}
