//! Findings, as lines or with the source that they are about.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use gsd_core::Finding;

use super::figures::count;
use super::{Line, Text, bold, dim, plain, printable, red, yellow};

/// Each on a line, with its remedy below.
pub(crate) fn list(text: &mut Text, indent: usize, findings: &[Finding]) {
    for finding in findings {
        text.line((severity(finding) + ": " + finding).indent(indent));
        if let Some(remedy) = &finding.remedy {
            text.advice(dim(remedy).indent(indent + 2));
        }
    }
}

/// One finding as a compiler would show it, if its line of source is known.
pub(crate) fn annotated(text: &mut Text, finding: &Finding, source_line: Option<&str>) {
    text.gap();
    text.line(
        severity(finding) + dim(format!("[{}]", finding.rule)) + ": " + bold(&finding.message),
    );
    match (
        finding.line,
        source_line.filter(|line| !line.trim().is_empty()),
    ) {
        (Some(line), Some(source)) => text.verbatim(snippet(&finding.path, line, source)),
        (Some(line), None) => text.verbatim(format!(" --> {}:{line}", finding.path)),
        (None, _) if finding.path.is_empty() => {}
        (None, _) => text.verbatim(format!(" --> {}", finding.path)),
    }
    if let Some(remedy) = &finding.remedy {
        text.hint(remedy);
    }
}

/// `2 errors, 1 warning`, or `no problems`.
pub(crate) fn tally<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Line {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|finding| finding.is_error());
    match (errors.len(), warnings.len()) {
        (0, 0) => plain("no problems"),
        (0, warnings) => yellow(count(warnings, "warning")),
        (errors, 0) => red(count(errors, "error")),
        (errors, warnings) => {
            red(count(errors, "error")) + ", " + yellow(count(warnings, "warning"))
        }
    }
}

fn severity(finding: &Finding) -> Line {
    if finding.is_error() {
        red("error")
    } else {
        yellow("warning")
    }
}

fn snippet(path: &str, line: u32, source: &str) -> String {
    let source = printable(source.trim_end());
    let marked = source.len() - source.trim_start().len()..source.len();
    let snippet = Snippet::source(&source)
        .path(path)
        .line_start(line as usize);
    let report = [Level::ERROR
        .primary_title("")
        .element(snippet.annotation(AnnotationKind::Primary.span(marked)))];
    let columns = console::Term::stdout()
        .size_checked()
        .map_or(140, |(_, columns)| columns.max(40).into());
    let rendered = Renderer::plain().term_width(columns).render(&report);
    // The title is written apart, where it can wrap.
    rendered
        .split_once('\n')
        .map_or("", |(_, below_title)| below_title)
        .to_owned()
}
