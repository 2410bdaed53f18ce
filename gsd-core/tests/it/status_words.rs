//! Work that another tool calls halted, blocked or superseded is neither done nor due.

use gsd_core::migrate::{migrate_files, without_generated_rules};
use gsd_core::model::Status;
use gsd_core::{Document, ItemId, Project, doctor, rules};

const ROADMAP: &str = ".gsd/milestones/M001/M001-ROADMAP.md";

fn id(text: &str) -> ItemId {
    text.parse().unwrap()
}

/// The next unit, or the remedy of what is in its way.
fn next(project: &Project) -> String {
    let position = rules::position(project, None);
    match (position.next, position.blocked) {
        (Some(unit), _) => unit.to_string(),
        (None, Some(blocked)) => blocked.remedy,
        (None, None) => position.phase.to_string(),
    }
}

fn table(first: &str, second: &str) -> String {
    format!(
        "## Slices\n\n| ID | Slice | Status |\n|---|---|---|\n| S01 | One | {first} |\n| S02 | Two | {second} |\n"
    )
}

#[test]
fn a_held_slice_waits_until_it_is_released() {
    for roadmap in [
        table("Blocked", "done"),
        table("⏸️ on hold", "done"),
        table("✅ halted", "done"),
        table("pending (blocked on the feed)", "done"),
        table("partially-blocked", "done"),
        table("partially superseded", "done"),
        "- [ ] **S01: One** `risk:low` *(deferred → M009)*\n".to_owned(),
        "- [ ] **S01: One** (DEFERRED)\n".to_owned(),
        "- [ ] **S01: One — SUPERSEDED by S02**\n".to_owned(),
        "- [ ] ~~**S01: One**~~\n".to_owned(),
        "- [ ] **S01: One**\n  - Status: halted\n".to_owned(),
    ] {
        let project = Project::from_files([(ROADMAP, &roadmap)]);
        assert_eq!(next(&project), "gsd retry M001/S01", "{roadmap}");
        let mut draft = project.draft();
        draft.release_hold(&id("M001/S01"));
        assert_eq!(next(&draft), "plan-slice M001/S01", "{roadmap}");
    }
}

#[test]
fn other_work_goes_first_and_dropped_work_is_skipped() {
    for (first, status) in [
        ("blocked", Status::Open),
        ("Superseded", Status::Skipped),
        ("❌ cancelled", Status::Skipped),
    ] {
        let project = Project::from_files([(ROADMAP, table(first, "pending"))]);
        assert_eq!(project.status(&id("M001/S01")), Some(status), "{first}");
        assert_eq!(next(&project), "plan-slice M001/S02", "{first}");
    }
    let ticked = Project::from_files([(ROADMAP, "- [x] **S01: One** (SUPERSEDED)\n")]);
    assert_eq!(ticked.status(&id("M001/S01")), Some(Status::Skipped));
}

#[test]
fn a_title_is_not_a_status() {
    for title in [
        "Show orders (cancelled)",
        "BLOCKED users",
        "States (CANCELLED, PAID)",
        "Non-BLOCKED",
        "Handle BLOCKED users",
        "List accounts (blocked and active)",
        "Show (blocked) users",
    ] {
        let project = Project::from_files([(ROADMAP, format!("- [ ] **S01: {title}**\n"))]);
        assert_eq!(next(&project), "plan-slice M001/S01", "{title}");
    }
}

#[test]
fn only_a_summary_that_says_done_closes_a_milestone() {
    for (word, status, then) in [
        ("completed", Status::Done, "complete"),
        ("abandoned", Status::Skipped, "complete"),
        ("halted", Status::Open, "gsd retry M001"),
        ("blocked", Status::Open, "gsd retry M001"),
        ("amber", Status::Open, "plan-slice M001/S01"),
        ("closed (superseded)", Status::Skipped, "complete"),
        ("closed-superseded", Status::Skipped, "complete"),
        ("executed-but-blocked", Status::Open, "gsd retry M001"),
        ("complete (was blocked)", Status::Done, "complete"),
        ("done, no longer blocked", Status::Done, "complete"),
        ("complete - 2 tests skipped", Status::Done, "complete"),
        ("complete, 2 skipped", Status::Done, "complete"),
        ("complete (one item deferred)", Status::Done, "complete"),
        ("complete (removed dead code)", Status::Done, "complete"),
        ("not blocked", Status::Open, "plan-slice M001/S01"),
        ("no longer blocked", Status::Open, "plan-slice M001/S01"),
        ("unblocked", Status::Open, "plan-slice M001/S01"),
    ] {
        let project = Project::from_files([
            (ROADMAP, "- [ ] **S01: One**\n".to_owned()),
            (
                ".gsd/milestones/M001/M001-SUMMARY.md",
                format!("---\nstatus: {word}\n---\n# M001\n"),
            ),
        ]);
        assert_eq!(project.status(&id("M001")), Some(status), "{word}");
        assert_eq!(next(&project), then, "{word}");
    }
}

#[test]
fn a_status_line_counts_only_under_the_title() {
    for (body, then) in [
        ("**Status:** Halted", "gsd retry M001"),
        (
            "**Status:** Complete (S14/S15 deferred to M009)",
            "complete",
        ),
        ("## The feed\n\n**Status:** Halted", "complete"),
    ] {
        let project = Project::from_files([
            (ROADMAP, "- [ ] **S01: One**\n".to_owned()),
            (
                ".gsd/milestones/M001/M001-SUMMARY.md",
                format!("# M001\n\n{body}\n"),
            ),
        ]);
        assert_eq!(next(&project), then, "{body}");
        if then != "complete" {
            let mut draft = project.draft();
            draft.release_hold(&id("M001"));
            assert_eq!(next(&draft), "plan-slice M001/S01", "{body}");
        }
    }
}

const FLAT_PLAN: &str = ".gsd/phases/01-shop/01-01-PLAN.md";

fn flat(task: &str, more: &[(&str, &str)]) -> Project {
    let plan = format!("# S01: One\n\n<tasks>\n{task}\n</tasks>\n");
    let roadmap = "# M001: Shop\n\n## Slices\n\n- [ ] **S01: One**\n";
    let files = [
        (".gsd/phases/01-shop/01-ROADMAP.md", roadmap),
        (FLAT_PLAN, plan.as_str()),
    ];
    Project::from_files(files.into_iter().chain(more.iter().copied()))
}

#[test]
fn a_remark_holds_a_task_and_is_cut_out_on_release() {
    for title in [
        "Prices (BLOCKED - no feed)",
        "Prices (BLOCKED, no feed)",
        "Prices (⛔ BLOCKED)",
        "Prices (ON-HOLD)",
        "Prices **BLOCKED**",
        "BLOCKED: Prices",
        "Prices (blocked)",
        "Prices [Deferred]",
        "Prices (superseded by T02)",
    ] {
        let project = flat(&format!("- [ ] **T01**: {title} _(10m)_"), &[]);
        assert_eq!(next(&project), "gsd retry M001/S01/T01", "{title}");
        let mut draft = project.draft();
        draft.release_hold(&id("M001/S01/T01"));
        let plan = draft.text(&id("M001/S01"), Document::Plan).unwrap();
        assert!(plan.contains("- [ ] **T01**: Prices _(10m)_\n"), "{plan}");
    }
}

#[test]
fn a_ticked_task_whose_summary_says_halted_is_reported_once() {
    for (word, is_reported) in [("halted", true), ("complete", false)] {
        let summary = format!("---\nid: T01\nparent: S01\nstatus: {word}\n---\n# T01\n");
        let file = (".gsd/phases/01-shop/S01-T01-SUMMARY.md", summary.as_str());
        let project = flat("- [x] **T01**: Prices", &[file]);
        let diagnosed = doctor::diagnose(&project, "M001".parse().ok().as_ref())
            .into_iter()
            .map(|at| at.finding)
            .collect();
        for found in [diagnosed, rules::position(&project, None).problems] {
            let warnings = found.iter().filter(|it| it.rule == "done-but-set-aside");
            assert_eq!(warnings.count(), usize::from(is_reported), "{word}");
        }
    }
}

const PHASES: &str = "### Phase 1: Loans\n**Goal**: Lend\n\n### Phase 2: Fines\n**Goal**: Charge\n";

fn migrated(roadmap: &str, files: &[(&str, &str)]) -> Project {
    let files = files.iter().map(|(path, front)| {
        (
            format!(".planning/{path}"),
            format!("---\n{front}\n---\n# Some work\n"),
        )
    });
    let roadmap = (".planning/ROADMAP.md".to_owned(), roadmap.to_owned());
    let edits = migrate_files(files.chain([roadmap])).unwrap().edits;
    Project::from_files(edits.iter().map(|(path, text)| (path, text.unwrap())))
}

#[test]
fn the_status_of_an_old_plan_or_summary_carries_over() {
    for (plan, summary, status, then) in [
        (
            "type: execute",
            "status: complete",
            Status::Done,
            "execute-task M001/S01/T02",
        ),
        (
            "status: blocked",
            "status: complete",
            Status::Done,
            "execute-task M001/S01/T02",
        ),
        (
            "type: execute",
            "status: halted",
            Status::Open,
            "gsd retry M001/S01/T01",
        ),
        (
            "type: execute",
            "status: amber",
            Status::Open,
            "gsd retry M001/S01/T01",
        ),
        (
            "type: execute",
            "status: in_progress",
            Status::Open,
            "execute-task M001/S01/T01",
        ),
        (
            "status: superseded",
            "phase: 1",
            Status::Skipped,
            "execute-task M001/S01/T02",
        ),
    ] {
        let project = migrated(
            PHASES,
            &[
                ("phases/01-loans/01-01-PLAN.md", plan),
                ("phases/01-loans/01-01-SUMMARY.md", summary),
                ("phases/01-loans/01-02-PLAN.md", "depends_on: [01-01]"),
            ],
        );
        let task = id("M001/S01/T01");
        assert_eq!(project.status(&task), Some(status), "{plan} {summary}");
        assert_eq!(next(&project), then, "{plan} {summary}");
        let mut draft = project.draft();
        draft.release_hold(&task);
        assert!(next(&draft).starts_with("execute-task"), "{plan} {summary}");
    }
}

#[test]
fn a_status_line_in_an_old_summary_carries_over() {
    let files = [
        ("ROADMAP.md", PHASES),
        ("phases/01-loans/01-01-PLAN.md", "# Lend\n"),
        (
            "phases/01-loans/01-01-SUMMARY.md",
            "# Lend\n\n**Status:** HALTED\n",
        ),
    ];
    let files = files.map(|(path, text)| (format!(".planning/{path}"), text.to_owned()));
    let edits = migrate_files(files).unwrap().edits;
    let project = Project::from_files(edits.iter().map(|(path, text)| (path, text.unwrap())));
    assert_eq!(next(&project), "gsd retry M001/S01/T01");
}

#[test]
fn the_status_of_an_old_phase_carries_over() {
    for (line, then) in [
        (
            "| Phase | Status |\n|---|---|\n| 1. Loans | Blocked |\n",
            "gsd retry M001/S01",
        ),
        (
            "| Phase | Status |\n|---|---|\n| 1. Loans | Cancelled |\n",
            "plan-slice M001/S02",
        ),
        (
            "- [x] ~~Phase 1: Loans~~ — folded into Phase 2\n",
            "plan-slice M001/S02",
        ),
    ] {
        let project = migrated(&format!("{line}\n{PHASES}"), &[]);
        assert_ne!(
            project.status(&id("M001/S01")),
            Some(Status::Done),
            "{line}"
        );
        assert_eq!(next(&project), then, "{line}");
    }
}

#[test]
fn archived_quick_tasks_are_quick_tasks() {
    for folder in [
        "milestones/quick-archive",
        "milestones/v1.0-quick",
        "milestones/odd-jobs",
        "quick/archive",
        "archive/quick-tasks",
    ] {
        let one = format!("{folder}/260301-k2p-rename/260301-k2p-SUMMARY.md");
        let two = format!("{folder}/260302-a9z-trim/260302-a9z-SUMMARY.md");
        let phase = "milestones/v0.9-phases/03-quick-wins/03-01-SUMMARY.md";
        let project = migrated(PHASES, &[(&one, "a: b"), (&two, "a: b"), (phase, "a: b")]);
        assert_eq!(project.quick_tasks().len(), 2, "{folder}");
        assert_eq!(project.milestones().len(), 2, "{folder}");
    }
}

#[test]
fn only_the_generated_workflow_rules_are_left_out() {
    let marked = "A\n<!-- GSD:workflow-start source:GSD defaults -->\n## 规范\nB\n<!-- GSD:workflow-end -->\nC\n";
    assert_eq!(without_generated_rules(marked), "A\nC\n");
    let bare = "## GSD Workflow Enforcement\n\nB\n\n## Style\nC\n";
    assert_eq!(without_generated_rules(bare), "## Style\nC\n");
    let unclosed = "<!-- GSD:workflow-start -->\nUse tabs.\n";
    assert_eq!(without_generated_rules(unclosed), unclosed);
}
