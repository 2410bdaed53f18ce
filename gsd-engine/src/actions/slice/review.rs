//! Acting on a reviewer's findings, before the slice is checked for landing.

use gsd_core::action::CompleteSlice;
use gsd_core::ledger::Allowance;
use gsd_core::rules::{self, TestedFinding};
use gsd_core::{Draft, Finding, ItemId, SliceRef};
use serde_json::json;

use super::checking::commit_fix_task;
use crate::Result;
use crate::actions::Success;
use crate::journal::Journal;
use crate::workspace::Workspace;

/// Runs each finding's check. Returns the reply if that added a fix task, so that the slice stays open.
pub(super) fn act_on_findings(
    workspace: &Workspace,
    slice: &SliceRef,
    input: &CompleteSlice,
) -> Result<Option<Success>> {
    if input.findings.is_empty() {
        return Ok(None);
    }
    rules::check_review(&workspace.sources(), input)?;
    let branch = workspace.write(|journal| {
        let branch = journal.branches().of_launch_or(&slice.into())?;
        journal.branches().require_on(&branch)?;
        Ok(branch)
    })?;
    let tested = workspace.gate().test_findings(slice, &input.findings)?;
    workspace.write(|journal| {
        journal.branches().require_on(&branch)?;
        rules::ready_slice(&journal.project(), slice)?;
        if tested.iter().any(TestedFinding::is_proven) {
            return add_fix_task(journal, slice, &branch, &tested).map(Some);
        }
        journal.change(|draft| rules::record_findings(draft, slice, &tested))?;
        Ok(None)
    })
}

fn add_fix_task(
    journal: &mut Journal,
    slice: &SliceRef,
    branch: &str,
    tested: &[TestedFinding],
) -> Result<Success> {
    let id = ItemId::from(slice);
    let proven = tested.iter().filter(|it| it.is_proven());
    let proven: Vec<Finding> = proven.map(|it| it.finding.to_warning()).collect();
    let lines: Vec<String> = proven.iter().map(ToString::to_string).collect();
    let lines = lines.join("\n");

    if !journal.may_draw(Allowance::FixTask, &id)? {
        // If a person lands the slice as it is, the faults must not be forgotten.
        journal.change(|draft| rules::record_findings(draft, slice, tested))?;
    }
    let plan = |draft: &mut Draft| rules::add_review_fix_task(draft, slice, tested);
    let task = commit_fix_task(journal, slice, branch, &lines, plan)?;
    let note =
        format!("The review of {id} found faults, so {task} was added to fix them:\n{lines}");
    journal.workspace.note(note);
    Ok(Success::with(&json!({"id": id, "fix_task": task}))?.with_warnings(proven))
}
