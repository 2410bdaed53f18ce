//! Everything that a person should look at, derived from the files. Only the marks of what was seen are stored.

use std::collections::HashSet;
use std::path::Path;

use super::notes::{edit_notes, is_waiting};
use super::waves::touched;
use crate::format::summary::may_have_evidence;
use crate::model::{
    Attention, AttentionKind, Gate, GateVerdict, Status, Summary, Task, UatResult,
    ValidationVerdict,
};
use crate::{
    Document, Draft, Evidence, ItemId, MilestoneId, Project, Refusal, RefusalKind, SliceRef,
    Verdict,
};

/// The warnings that are facts, by their rule. Other warnings are guesses, and go only to the reviewer.
const REPORTED_WARNINGS: &[(&str, AttentionKind)] = &[
    ("flaky-check", AttentionKind::Flaky),
    ("untested", AttentionKind::Unproven),
    ("cannot-fail", AttentionKind::Unproven),
    ("hook-rewrote", AttentionKind::Unproven),
    ("not-committed", AttentionKind::Unproven),
    (super::bug::NO_REGRESSION_TEST, AttentionKind::Unproven),
];

/// All that a person has not marked as seen, most serious first.
pub fn attention(project: &Project) -> Vec<Attention> {
    attention_with(project, |_, read| read())
}

/// The same, for a caller that keeps a cache. `of_finished` gives the items of a finished milestone, by calling its
/// second argument or from what that gave earlier: they depend on that milestone's files alone.
pub fn attention_with(
    project: &Project,
    of_finished: impl FnMut(&MilestoneId, &dyn Fn() -> Vec<Attention>) -> Vec<Attention>,
) -> Vec<Attention> {
    let mut all = in_project(project, of_finished);
    all.retain(|item| !is_seen(project, item));
    all
}

/// All that a person should look at or has seen, most serious first.
pub fn all_attention(project: &Project) -> Vec<Attention> {
    in_project(project, |_, read| read())
}

fn in_project(
    project: &Project,
    mut of_finished: impl FnMut(&MilestoneId, &dyn Fn() -> Vec<Attention>) -> Vec<Attention>,
) -> Vec<Attention> {
    let mut found = Found::new(project);
    for milestone in project.milestones().iter() {
        let id = &milestone.id;
        if milestone.status == Status::Open {
            found.in_milestone(id);
        } else if milestone.status == Status::Done && may_be_closed_by_gsd(project, &id.into()) {
            let items = of_finished(id, &|| in_finished_milestone(project, id));
            found.items.extend(items);
        }
    }
    for quick in project.quick_tasks().iter() {
        found.in_notes(&quick.into());
        found.in_task(&quick.into());
    }
    found.sorted()
}

fn in_finished_milestone(project: &Project, id: &MilestoneId) -> Vec<Attention> {
    let mut found = Found::new(project);
    if is_closed_by_gsd(project, &id.into()) {
        found.in_milestone(id);
    }
    found.items
}

/// What concerns one item or its parts, seen or not, most serious first.
pub fn attention_for(project: &Project, id: &ItemId) -> Vec<Attention> {
    let mut found = Found::new(project);
    match id {
        ItemId::Milestone(milestone) => found.in_milestone(milestone),
        ItemId::Slice(slice) => {
            found.in_notes(id);
            found.in_slice(slice);
        }
        ItemId::Task(_) | ItemId::Quick(_) => {
            found.in_notes(id);
            found.in_task(id);
        }
    }
    found.items.retain(|found| id.contains(&found.item));
    found.sorted()
}

/// Whether a person has marked it as seen.
pub fn is_seen(project: &Project, item: &Attention) -> bool {
    project.notes(Some(&item.item)).seen.contains(&item.id)
}

/// Marks as seen what `names` refer to, and returns it. A name is an item's own id, or the id of a milestone, slice
/// or task for all that concerns it. A question stays until it is answered.
pub fn mark_seen(draft: &mut Draft, names: &[String]) -> Result<Vec<Attention>, Refusal> {
    let all = all_attention(draft);
    let mut marked: Vec<Attention> = Vec::new();
    for name in names {
        let scope = name.parse::<ItemId>().ok();
        let scope = scope.filter(|id| draft.status(id).is_some());
        let named = all.iter().find(|item| item.id == *name);
        match (named, scope) {
            (Some(item), _) if item.kind == AttentionKind::Question => {
                return Err(Refusal::of(
                    RefusalKind::Waiting,
                    format!("{name} is a question, and work waits for its answer"),
                    "Answer it with `gsd answer`.",
                ));
            }
            (Some(item), _) => marked.push(item.clone()),
            (None, Some(scope)) => {
                let within = all.iter().filter(|item| scope.contains(&item.item));
                let markable = within.filter(|item| item.kind != AttentionKind::Question);
                marked.extend(markable.cloned());
            }
            (None, None) => {
                return Err(Refusal::of(
                    RefusalKind::NotFound,
                    format!("nothing that needs attention has the id `{name}`"),
                    "`gsd attention` lists the ids.",
                ));
            }
        }
    }
    let mut ids = HashSet::new();
    marked.retain(|item| !is_seen(draft, item) && ids.insert(item.id.clone()));
    // One edit for each file of notes, since each edit reads the file again.
    let mut by_file: Vec<_> = marked.iter().collect();
    by_file.sort_by_key(|item| &item.item);
    let share_notes = |a: &&Attention, b: &&Attention| {
        a.item == b.item
            || a.item
                .milestone()
                .is_some_and(|id| b.item.milestone() == Some(id))
    };
    for items in by_file.chunk_by(share_notes) {
        edit_notes(draft, items.first().map(|first| &first.item), |notes| {
            notes.seen.extend(items.iter().map(|item| item.id.clone()));
        });
    }
    Ok(marked)
}

/// Another tool's finished work is history: it was never checked here, and its notes are not news.
fn is_closed_by_gsd(project: &Project, id: &ItemId) -> bool {
    may_be_closed_by_gsd(project, id)
        && project
            .summary(id)
            .is_some_and(|summary| summary.evidence.is_some())
}

/// A test that parses nothing. It can be wrong only by saying yes.
fn may_be_closed_by_gsd(project: &Project, id: &ItemId) -> bool {
    let text = project.text(id, Document::Summary);
    text.is_some_and(|text| may_have_evidence(&text))
}

/// The files that a task changed and that its plan does not name. A plan that names none allows any.
fn unplanned_files<'a>(task: &Task, summary: &'a Summary) -> Vec<&'a str> {
    if task.files.is_empty() {
        return Vec::new();
    }
    let is_planned = |path: &str| touched(task).any(|planned| Path::new(path).starts_with(planned));
    let changed = summary.files.iter().map(|file| file.path.as_str());
    changed.filter(|path| !is_planned(path)).collect()
}

/// Collects the items of a walk through the project.
struct Found<'a> {
    project: &'a Project,
    items: Vec<Attention>,
}

impl<'a> Found<'a> {
    fn new(project: &'a Project) -> Self {
        Self {
            project,
            items: Vec::new(),
        }
    }

    fn add(&mut self, kind: AttentionKind, item: &ItemId, message: impl Into<String>) {
        self.items.push(Attention::new(kind, item.clone(), message));
    }

    fn sorted(mut self) -> Vec<Attention> {
        let mut ids = HashSet::new();
        self.items.retain(|item| ids.insert(item.id.clone()));
        self.items.sort_by_key(|item| item.kind);
        self.items
    }

    fn in_milestone(&mut self, id: &MilestoneId) {
        let item = ItemId::from(id);
        self.in_notes(&item);
        for slice in &self.project.roadmap(id).unwrap_or_default().slices {
            if slice.status != Status::Skipped {
                self.in_slice(&id.slice(&slice.id));
            }
        }
        if let Some(validation) = self.project.validation(id) {
            self.in_gates(&item, &validation.gates);
            // After `needs-remediation`, new slices are closing the gaps.
            if validation.verdict == ValidationVerdict::NeedsAttention {
                for unmet in validation.criteria.iter().filter(|it| !it.met) {
                    let message = format!("\"{}\": {}", unmet.criterion, unmet.evidence);
                    self.add(AttentionKind::Unmet, &item, message);
                }
            }
        }
        self.in_summary(&item);
    }

    /// The notes of the milestone or quick task that holds `id`.
    fn in_notes(&mut self, id: &ItemId) {
        let notes = self.project.notes(Some(id));
        for question in &notes.questions {
            if is_waiting(self.project, question) {
                self.add(
                    AttentionKind::Question,
                    &question.unit.id,
                    &question.question,
                );
            }
        }
        for finding in &notes.findings {
            let slice = ItemId::from(&finding.slice);
            self.add(AttentionKind::Finding, &slice, finding.to_string());
        }
        let holder = id.milestone().map_or_else(|| id.clone(), ItemId::from);
        for command in &notes.waived_commands {
            let tests = notes
                .waived_tests
                .iter()
                .filter(|it| it.command == *command);
            let extent = match tests.count() {
                0 => "it names no tests, so any failure of it is waived".to_owned(),
                1 => "1 test is waived".to_owned(),
                count => format!("{count} tests are waived"),
            };
            let reason = &notes.waiver_reason;
            let message = format!("`{command}` failed before this work, and {extent}: {reason}");
            self.add(AttentionKind::Waiver, &holder, message);
        }
    }

    fn in_slice(&mut self, id: &SliceRef) {
        let item = ItemId::from(id);
        let Some(plan) = self.project.slice_plan(id) else {
            return;
        };
        self.in_gates(&item, &plan.gates);
        for retired in &plan.retires {
            let message = format!(
                "`{}` is no longer checked: {}",
                retired.check, retired.reason
            );
            self.add(AttentionKind::Justification, &item, message);
        }
        for task in plan.tasks.iter().filter(|task| task.status == Status::Done) {
            self.in_task(&id.task(&task.id).into());
        }
        if self.project.status(&item) == Some(Status::Done) && is_closed_by_gsd(self.project, &item)
        {
            self.in_summary(&item);
            self.in_uat(id);
        }
    }

    fn in_task(&mut self, id: &ItemId) {
        if !is_closed_by_gsd(self.project, id) {
            return;
        }
        self.in_summary(id);
        let summary = self.project.summary(id).unwrap_or_default();
        for issue in &summary.known_issues {
            self.add(AttentionKind::KnownIssue, id, issue);
        }
        let unplanned = unplanned_files(&self.project.task(id).unwrap_or_default(), &summary);
        if !unplanned.is_empty() {
            let message = format!("its plan does not name {}", unplanned.join(", "));
            self.add(AttentionKind::BeyondPlan, id, message);
        }
        let Some(evidence) = &summary.evidence else {
            return;
        };
        for allowed in &evidence.allowed {
            self.add(AttentionKind::Justification, id, allowed.to_string());
        }
        if evidence.verdict() == Verdict::Unproven {
            let manual = self.project.task(id).and_then(|task| task.manual.clone());
            let why = evidence.unproven.clone().or(manual);
            let why = why.unwrap_or_else(|| "no check proved it".to_owned());
            self.add(
                AttentionKind::Unproven,
                id,
                format!("{}: {why}", summary.title),
            );
        }
    }

    fn in_summary(&mut self, id: &ItemId) {
        let Some(summary) = self.project.summary(id) else {
            return;
        };
        self.in_gates(id, &summary.gates);
        if let Some(evidence) = &summary.evidence {
            self.in_evidence(id, evidence);
        }
    }

    fn in_evidence(&mut self, id: &ItemId, evidence: &Evidence) {
        if let Some(reason) = &evidence.waiver {
            let failed = evidence
                .checks
                .iter()
                .filter(|run| run.verdict == Verdict::Fail);
            let failed: Vec<_> = failed.map(|run| format!("`{}`", run.check)).collect();
            let message = match failed.as_slice() {
                [] => format!("accepted by a person: {reason}"),
                failed => format!("accepted although {} failed: {reason}", failed.join(", ")),
            };
            self.add(AttentionKind::Waiver, id, message);
        }
        for justified in &evidence.justified {
            let what = justified.finding.to_string();
            let what = what
                .lines()
                .next()
                .unwrap_or_default()
                .trim_end_matches(['.', ':']);
            let message = format!("{what}. Reason: {}", justified.reason);
            self.add(AttentionKind::Justification, id, message);
        }
        for finding in &evidence.findings {
            let reported = REPORTED_WARNINGS
                .iter()
                .find(|(rule, _)| *rule == finding.rule);
            if let Some((_, kind)) = reported {
                self.add(*kind, id, finding.to_string());
            }
        }
    }

    fn in_gates(&mut self, id: &ItemId, gates: &[Gate]) {
        for gate in gates
            .iter()
            .filter(|gate| gate.verdict == GateVerdict::Flag)
        {
            let message = match gate.note.trim() {
                "" => gate.label.clone(),
                note => format!("{}: {note}", gate.label),
            };
            self.add(AttentionKind::Flag, id, message);
        }
    }

    fn in_uat(&mut self, id: &SliceRef) {
        let item = ItemId::from(id);
        let mut untried = 0;
        for case in &self.project.uat(id).unwrap_or_default().cases {
            match &case.result {
                None => untried += 1,
                Some(UatResult::Pass) => {}
                Some(UatResult::Fail(seen)) => {
                    self.add(
                        AttentionKind::FailedUat,
                        &item,
                        format!("{}: {seen}", case.name),
                    );
                }
            }
        }
        if untried > 0 {
            let cases = if untried == 1 { "case" } else { "cases" };
            let message = format!("{untried} {cases} to try with `gsd uat {id}`");
            self.add(AttentionKind::Uat, &item, message);
        }
    }
}
