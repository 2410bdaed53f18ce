//! Checking a slice, and adding a task when its checks fail.

use gsd_core::ledger::Allowance;
use gsd_core::{Blocked, Checks, Draft, ItemId, Refusal, SliceRef, rules};
use gsd_git::Snapshot;

use crate::branches::slice_branch;
use crate::gate::{Checked, CheckedCommit, errors_in, require_environment};
use crate::journal::Journal;
use crate::workspace::Workspace;
use crate::{Error, Result};

/// A slice whose branch is checked out, with its trunk merged in.
pub(crate) struct Candidate {
    pub(super) slice: SliceRef,
    pub(super) branch: String,
    /// `None` where slices have no branches.
    pub(super) trunk: Option<String>,
    /// The checkpoint of uncommitted work that one of its tasks left, which closes with it.
    pub(super) leftover: Option<Snapshot>,
    pub(super) checks: Checks,
}

/// A slice whose checks have run.
pub(crate) struct CheckedSlice {
    pub(super) candidate: Candidate,
    pub(crate) checked: Checked,
    /// If no fix task could make the checks pass.
    stop: Option<Blocked>,
}

/// Merges the trunk if it has moved, and runs the slice's checks.
pub(crate) fn check(workspace: &Workspace, slice: &SliceRef) -> Result<CheckedSlice> {
    let candidate = workspace.write(|journal| prepare(journal, slice))?;
    candidate.check(workspace)
}

impl Candidate {
    pub(super) fn check(self, workspace: &Workspace) -> Result<CheckedSlice> {
        let id = ItemId::from(&self.slice);
        let gate = workspace.gate();
        let CheckedCommit { checked, stop } =
            gate.check_commit(&id, &self.checks, self.leftover.as_ref())?;
        Ok(CheckedSlice {
            candidate: self,
            checked,
            stop,
        })
    }
}

fn prepare(journal: &mut Journal, slice: &SliceRef) -> Result<Candidate> {
    let id = ItemId::from(slice);
    let mut branches = journal.branches();
    let branch = branches.of_launch_or(&id)?;
    branches.require_on(&branch)?;
    let mut trunk = None;
    if branch == slice_branch(slice) {
        let name = branches.trunk_of(&slice.milestone)?;
        branches.merge_trunk(slice, &name)?;
        trunk = Some(name);
    }
    rules::ready_slice(&journal.project(), slice)?;
    journal.checkpoints().advance_to_head()?;
    let unfinished = journal.work().started.first_within(&id);
    Ok(Candidate {
        slice: slice.clone(),
        branch,
        trunk,
        leftover: unfinished.map(|task| task.checkpoint.clone()),
        checks: rules::checks_for(&journal.project(), &id),
    })
}

/// Appends a task that carries a slice's failing checks, within the slice's allowance.
pub(crate) fn add_fix_task(workspace: &Workspace, closing: &CheckedSlice) -> Result<ItemId> {
    let Candidate { slice, branch, .. } = &closing.candidate;
    let id = ItemId::from(slice);
    let mut evidence = closing.checked.evidence.clone();
    require_environment(&evidence)?;
    if let Some(stop) = &closing.stop {
        return Err(stop.clone().into());
    }
    workspace.gate().blame(slice, branch, &mut evidence)?;
    let errors = errors_in(&evidence);
    workspace.write(|journal| {
        let plan = |draft: &mut Draft| rules::add_fix_task(draft, slice, &evidence);
        let task = commit_fix_task(journal, slice, branch, &errors, plan)?;
        workspace.note(format!(
            "The checks of {id} fail, so {task} was added to fix them:\n{errors}"
        ));
        Ok(task)
    })
}

/// Commits the task that `plan` adds, and ends the launch. With no fix tasks left it stops, and quotes `faults`.
pub(super) fn commit_fix_task(
    journal: &mut Journal,
    slice: &SliceRef,
    branch: &str,
    faults: &str,
    plan: impl FnOnce(&mut Draft) -> Result<ItemId, Refusal>,
) -> Result<ItemId> {
    let id = ItemId::from(slice);
    rules::ready_slice(&journal.project(), slice)?;
    let allowance = Allowance::FixTask;
    if !journal.may_draw(allowance, &id)? {
        let stop = allowance.exhausted(&id);
        let reason = format!("{stop}. `gsd accept {id} --reason …` lands it as it is.\n{faults}");
        return Err(Error::blocked(reason, stop.typed_remedy()));
    }
    journal.draw(allowance, &id)?;
    let mut draft = journal.project().draft();
    let task = plan(&mut draft)?;
    journal.update(|work| {
        work.submissions.withdraw(&id);
        work.started.clear_checks(&id);
    })?;
    journal.commit_edits(&id, branch, "Add a task to fix the slice", draft.finish()?)?;
    journal.launches().close_own()?;
    Ok(task)
}
