//! The `-SUMMARY.md` of a task, slice or milestone.

use super::frontmatter::{Frontmatter, Writer};
use super::markdown::{Doc, Kind, Span};
use super::page::Page;
use super::parsed::{Parsed, open};
use super::words::{first_word, is_filler, variant_named};
use super::{checks, escape, evidence, gates, literal};
use crate::model::{Child, FileNote, Summary};
use crate::{ItemId, Verdict};

pub(crate) fn write(id: &ItemId, summary: &Summary) -> String {
    let (short, parent, children) = match id {
        ItemId::Task(task) => (
            task.task.to_string(),
            Some(task.slice.slice.to_string()),
            "Tasks",
        ),
        ItemId::Slice(slice) => (
            slice.slice.to_string(),
            Some(slice.milestone.to_string()),
            "Tasks",
        ),
        ItemId::Milestone(_) | ItemId::Quick(_) => (id.to_string(), None, "Slices"),
    };
    let is_milestone = matches!(id, ItemId::Milestone(_));
    let status = if summary.rolling {
        Some("active")
    } else {
        is_milestone.then_some("complete")
    };
    let paths: Vec<String> = summary.files.iter().map(|file| file.path.clone()).collect();
    let front = Writer::new()
        .plain("id", Some(&short))
        .plain("parent", parent)
        .plain("milestone", id.slice().map(|slice| &slice.milestone))
        .plain("status", status)
        .plain("variant", summary.variant)
        .list("provides", &summary.provides)
        .list("key_files", &paths)
        .list("key_decisions", &summary.decisions)
        .list("patterns_established", &summary.patterns)
        .list("tech_stack", &summary.stack)
        .list("requirements", &summary.requirements)
        .list("lessons_learned", &summary.lessons)
        .list("drill_down_paths", &summary.drill_down)
        .plain("verification_result", summary.verdict)
        .text("completed_at", summary.completed_at.as_deref());
    let mut page = Page::new(front, short, &summary.title);
    if !summary.one_liner.is_empty() {
        let has_emphasis = summary.one_liner.trim_matches(['*', '\\']) != summary.one_liner;
        page.paragraph(&format!(
            "**{}**",
            escape::inline_without(&summary.one_liner, if has_emphasis { "*\\" } else { "" })
        ));
    }
    page.prose("What Happened", &summary.narrative);
    let child = |child: &Child| super::page::item(&format!("- {}:", child.id), &child.one_liner);
    page.section(
        children,
        &summary.children.iter().map(child).collect::<String>(),
    );
    let with_exports = summary.files.iter().filter(|file| !file.exports.is_empty());
    let exports = with_exports.map(|file| {
        format!(
            "- {}: {}\n",
            literal::write(&file.path),
            literal::write_all(&file.exports)
        )
    });
    page.section("Exports", &exports.collect::<String>());
    page.section(
        evidence::SECTION,
        &summary
            .evidence
            .as_ref()
            .map(evidence::write)
            .unwrap_or_default(),
    );
    page.section(gates::SECTION, &gates::write_all(&summary.gates));
    page.list("Deviations", &summary.deviations);
    page.list("Known Issues", &summary.known_issues);
    page.list("Follow-ups", &summary.follow_ups);
    page.finish()
}

pub(crate) fn read(text: &str) -> Parsed<Summary> {
    let unescaped = (text.contains(r"\n\n#") && !super::handoff::is_own(text))
        .then(|| super::repair::break_lines(text));
    let (doc, front, problems) = open(
        unescaped
            .as_ref()
            .and_then(Option::as_deref)
            .unwrap_or(text),
    );
    let mut summary = Summary {
        title: doc.title(),
        one_liner: one_liner(&doc),
        narrative: doc
            .part(&["What Happened"])
            .map(Span::prose)
            .unwrap_or_default(),
        rolling: is_rolling(&front, text),
        completed_at: front
            .text("completed_at")
            .or_else(|| front.text("completed")),
        verdict: front
            .text("verification_result")
            .as_deref()
            .and_then(verdict),
        variant: front.text("variant").as_deref().and_then(variant_named),
        provides: front.list("provides"),
        files: front
            .list("key_files")
            .into_iter()
            .map(|path| FileNote::new(path, Vec::new()))
            .collect(),
        decisions: front.list("key_decisions"),
        patterns: front.list("patterns_established"),
        stack: front.list("tech_stack"),
        requirements: front.list("requirements"),
        lessons: front.list("lessons_learned"),
        drill_down: front.list("drill_down_paths"),
        gates: gates::read(&doc, front.own),
        ..Summary::default()
    };
    if front.own {
        read_own(&doc, &mut summary)
    } else {
        read_foreign(&doc, &front, &mut summary)
    }
    Parsed::new(summary, problems)
}

/// A test for evidence that parses nothing. It can be wrong only by saying yes.
pub(crate) fn may_have_evidence(text: &str) -> bool {
    text.contains(evidence::SECTION)
}

/// Whether a milestone's summary closes it. The body is read only if the frontmatter does not say.
pub(crate) fn closes(text: &str) -> bool {
    // Every query asks this of every milestone, so gsd's own lines are looked for before any YAML is parsed.
    let front = super::frontmatter::locate(text);
    let says = |line| {
        front
            .as_ref()
            .is_some_and(|front| front.yaml.contains(&line))
    };
    if says("status: complete") {
        return true;
    }
    !says("status: active")
        && !text.trim().is_empty()
        && !is_rolling(&Frontmatter::read(text).0, text)
}

fn is_rolling(front: &Frontmatter, text: &str) -> bool {
    const OPEN: [&str; 8] = [
        "active",
        "pending",
        "blocked",
        "failed",
        "failure",
        "incomplete",
        "in",
        "needs",
    ];
    if let Some(status) = front.text("status") {
        return OPEN.contains(&first_word(&status).as_str());
    }
    let names_blocker = |line: &str| {
        line.starts_with('#') && line.trim_start_matches(['#', ' ']).starts_with("BLOCKER")
    };
    let says_failed = text.contains("erification failed") || text.contains("erification FAILED");
    let is_milestone = || front.get("parent").is_none();
    !front.own && (says_failed || text.lines().any(names_blocker)) && is_milestone()
}

fn verdict(text: &str) -> Option<Verdict> {
    match first_word(text).as_str() {
        "pass" | "passed" => Some(Verdict::Pass),
        "fail" | "failed" => Some(Verdict::Fail),
        "unproven" | "untested" | "mixed" | "partial" => Some(Verdict::Unproven),
        "waived" => Some(Verdict::Waived),
        _ => None,
    }
}

fn one_liner(doc: &Doc) -> String {
    let first = doc
        .opening()
        .lines()
        .find(|(_, line)| !matches!(line.kind, Kind::Blank | Kind::Hidden));
    let bold = first.and_then(|(_, line)| line.text.trim().strip_prefix("**")?.strip_suffix("**"));
    bold.map(escape::read).unwrap_or_default()
}

fn read_own(doc: &Doc, summary: &mut Summary) {
    let bullets = |names: &[&str]| doc.part(names).map(Span::bullets).unwrap_or_default();
    let list = |name: &str| doc.part(&[name]).map(Span::list).unwrap_or_default();
    summary.evidence = evidence::read(doc);
    summary.deviations = list("Deviations");
    summary.known_issues = list("Known Issues");
    summary.follow_ups = list("Follow-ups");
    for bullet in bullets(&["Tasks", "Slices"]) {
        let Some((id, one_liner)) = bullet.raw.split_once(':') else {
            continue;
        };
        summary.children.extend(
            id.parse::<ItemId>()
                .map(|id| Child::new(id, escape::read(one_liner.trim()))),
        );
    }
    let mut files = summary.files.iter_mut();
    for bullet in bullets(&["Exports"]) {
        let mut values = literal::values(&bullet.raw)
            .0
            .into_iter()
            .map(|(_, value)| value);
        let path = values.next();
        if let Some(file) = files.find(|file| Some(&file.path) == path.as_ref()) {
            file.exports.extend(values);
        }
    }
}

fn read_foreign(doc: &Doc, front: &Frontmatter, summary: &mut Summary) {
    let points = |names: &[&str]| doc.part(names).map(Span::points).unwrap_or_default();
    if summary.title.is_empty() {
        summary.title = front.text("title").unwrap_or_default();
    }
    if is_filler(&summary.one_liner) {
        summary.one_liner = front.text("one_liner").unwrap_or_default();
    }
    if summary.narrative.is_empty() {
        let body = doc.part(&[
            "Summary",
            "What Was Built",
            "What Was Done",
            "Accomplishments",
            "Overview",
        ]);
        summary.narrative = body.map(Span::prose).unwrap_or_default();
    }
    if summary.files.is_empty() {
        let listed = points(&[
            "Files Created/Modified",
            "Files Modified",
            "Files Changed",
            "Key Files",
        ]);
        summary.files = listed
            .iter()
            .filter_map(|point| Some(FileNote::new(checks::leading_path(point)?, Vec::new())))
            .collect();
    }
    for file in &mut summary.files {
        file.path = checks::leading_path(&file.path).unwrap_or_else(|| file.path.clone());
    }
    for (list, names) in [
        (
            &mut summary.decisions,
            &["Decisions Made", "Key Decisions"][..],
        ),
        (&mut summary.lessons, &["Lessons Learned"]),
        (
            &mut summary.deviations,
            &["Deviations", "Deviations from Plan"],
        ),
        (
            &mut summary.known_issues,
            &["Known Issues", "Known Limitations"],
        ),
        (&mut summary.follow_ups, &["Follow-ups"]),
    ] {
        if list.is_empty() {
            *list = points(names);
            list.retain(|point| !point.starts_with("None.") && !point.starts_with("None —"));
        }
    }
    let advanced = [
        points(&["Requirements Advanced"]),
        points(&["Requirements Validated"]),
    ]
    .concat();
    let ids = advanced
        .iter()
        .filter_map(|point| Some(super::registers::split_id(point)?.0.to_owned()));
    summary
        .requirements
        .extend(ids.collect::<std::collections::BTreeSet<_>>());
}
