//! Writing a checked slice's summary, and squashing it onto its trunk.

use gsd_core::action::CompleteSlice;
use gsd_core::model::{Land, Status};
use gsd_core::{Document, Draft, Finding, ItemId, Remedy, Verdict, is_planning_path, rules};
use gsd_git::{Message, Snapshot};

use super::checking::{Candidate, CheckedSlice};
use crate::branches::milestone_branch;
use crate::gate::errors_in;
use crate::history::CommitKind;
use crate::journal::{Journal, OnHookRewrite, Squash, Step, StepOutcome};
use crate::workspace::{Workspace, today};
use crate::{Error, Event, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Landed {
    AsChecked,
    /// With changes that a hook made to the code.
    Rewritten,
    /// A hook changed code, so the commit was taken back. The changes are on disk.
    No,
}

/// Lands a slice whose checks have passed. If a hook changes its code, the result is checked too.
pub(super) fn land(
    workspace: &Workspace,
    closing: CheckedSlice,
    input: &CompleteSlice,
) -> Result<CheckedSlice> {
    let is_waived = closing.checked.evidence.waiver.is_some();
    let on_rewrite = if is_waived {
        OnHookRewrite::Keep
    } else {
        OnHookRewrite::RevertStep
    };
    if workspace.write(|journal| commit(journal, &closing, input, on_rewrite))? != Landed::No {
        return Ok(closing);
    }

    workspace.note("A hook changed files, so the checks run once more.");
    let before_hook = closing.checked.snapshot;
    let mut candidate = closing.candidate;
    candidate
        .leftover
        .get_or_insert_with(|| before_hook.clone());
    let closing = candidate.check(workspace)?;
    if closing.checked.evidence.verdict() == Verdict::Fail {
        return Err(
            workspace.write(|journal| reject_hooks_changes(journal, &closing, &before_hook))?
        );
    }
    let landed =
        workspace.write(|journal| commit(journal, &closing, input, OnHookRewrite::Keep))?;
    if landed == Landed::Rewritten {
        require_trunk_passes(workspace, &closing.candidate)?;
    }
    Ok(closing)
}

/// Takes back what a hook did, and returns the stop: no fix task could keep it from doing so again.
fn reject_hooks_changes(
    journal: &mut Journal,
    closing: &CheckedSlice,
    before: &Snapshot,
) -> Result<Error> {
    let Candidate { slice, branch, .. } = &closing.candidate;
    let saved = journal.repo()?.restore(branch, before)?;
    journal
        .workspace
        .announce_saved("What a hook changed was taken back.", saved);
    let reason = format!(
        "a git hook changes {} as {slice} lands, and its checks then fail. Fix the hook.\n{}",
        closing.checked.changed.join(", "),
        errors_in(&closing.checked.evidence)
    );
    Ok(Error::blocked(reason, Remedy::RUN_AGAIN))
}

/// A hook that changes code at every commit, as one that stamps a version does, can only be checked
/// afterwards.
fn require_trunk_passes(workspace: &Workspace, candidate: &Candidate) -> Result<()> {
    let id = ItemId::from(&candidate.slice);
    let evidence = workspace
        .gate()
        .check_commit(&id, &candidate.checks, None)?
        .checked
        .evidence;
    if evidence.verdict() != Verdict::Fail {
        return Ok(());
    }
    let reason = format!(
        "a git hook changed {id} again as it landed, and its checks now fail. Undo it, and fix the hook.\n{}",
        errors_in(&evidence)
    );
    Err(Error::blocked(reason, Remedy::Undo(id)))
}

fn commit(
    journal: &mut Journal,
    closing: &CheckedSlice,
    input: &CompleteSlice,
    on_hook_rewrite: OnHookRewrite,
) -> Result<Landed> {
    let CheckedSlice {
        candidate, checked, ..
    } = closing;
    let id = ItemId::from(&candidate.slice);
    if journal.project().status(&id) == Some(Status::Done) {
        journal.launches().close_own()?;
        return Ok(Landed::AsChecked);
    }
    journal.branches().require_on(&candidate.branch)?;
    journal.save_documents(&id, &[Document::Summary, Document::Uat])?;
    journal.save_foreign_summary(&candidate.slice.milestone)?;
    let draft = closing_draft(journal, closing, input)?;
    let title = draft.title(&id);
    let uat = draft.path(&id, Document::Uat);

    let message = Message::new("docs", id.to_string(), "Close the slice");
    let mut step = Step::new(
        &id,
        CommitKind::Close,
        &candidate.branch,
        message,
        draft.finish()?,
    );
    step.code = candidate
        .leftover
        .as_ref()
        .map(|start| (start, &checked.snapshot));
    step.squash = candidate.trunk.as_deref().map(|trunk| Squash {
        trunk,
        message: Message::new("feat", id.to_string(), &title).body(&input.one_liner),
    });
    step.on_hook_rewrite = on_hook_rewrite;
    let committed = match journal.commit(step) {
        Ok(StepOutcome::Committed(committed)) => committed,
        Ok(StepOutcome::HookRewroteCode) => return Ok(Landed::No),
        Err(Error::Git(error @ gsd_git::Error::Refused { .. })) => {
            return Err(cannot_land(journal, candidate, &error));
        }
        Err(error) => return Err(error),
    };
    for path in &committed.rewritten {
        let message = format!("a hook changed it as {id} landed, after the checks");
        (journal.workspace).warn(Finding::warning("hook-rewrote", path, message));
    }
    journal.workspace.emit(Event::Landed {
        id: candidate.slice.clone(),
        title,
        verdict: checked.evidence.verdict(),
        branch: candidate
            .trunk
            .as_ref()
            .unwrap_or(&candidate.branch)
            .clone(),
        commit: committed.id.to_string(),
        uat,
    });
    journal.launches().close_own()?;
    match committed.rewritten.as_slice() {
        [] => Ok(Landed::AsChecked),
        _ => Ok(Landed::Rewritten),
    }
}

fn closing_draft(
    journal: &mut Journal,
    closing: &CheckedSlice,
    input: &CompleteSlice,
) -> Result<Draft> {
    let slice = &closing.candidate.slice;
    let code = journal.workspace.sources();
    let changed = changed_files(journal, closing)?;
    let mut draft = journal.project().draft();
    let mut summary = gsd_context::summarise_slice(
        &draft,
        &code,
        slice,
        &input.one_liner,
        &input.narrative,
        &changed,
    );
    summary.evidence = Some(closing.checked.evidence.clone());
    summary.completed_at = Some(today());
    rules::close_slice(&mut draft, slice, input, summary)?;
    let rolling = gsd_context::summarise_milestone(&draft, &code, &slice.milestone);
    rules::refresh_milestone(&mut draft, &slice.milestone, rolling);
    Ok(draft)
}

/// What the slice changed, by git: against its trunk, or in its tasks' commits where it has no branch.
fn changed_files(journal: &mut Journal, closing: &CheckedSlice) -> Result<Vec<String>> {
    let CheckedSlice {
        candidate, checked, ..
    } = closing;
    let repo = journal.repo()?;
    let history = journal.history()?;
    let mut files = checked.changed.clone();
    if let Some(trunk) = &candidate.trunk {
        let before = repo.snapshot_of(&history.tip(trunk)?)?;
        let after = repo.snapshot_of(&checked.snapshot.head)?;
        files.extend(repo.changes(&before, &after)?.into_iter().map(|it| it.path));
    } else {
        let slice = &candidate.slice;
        for task in &journal
            .project()
            .slice_plan(slice)
            .unwrap_or_default()
            .tasks
        {
            let commits = history.commits_for(&slice.task(&task.id).into(), &candidate.branch)?;
            if let Some(latest) = commits.first() {
                files.extend(repo.files_of(&latest.id)?);
            }
        }
    }
    files.retain(|path| !is_planning_path(path));
    files.sort();
    files.dedup();
    Ok(files)
}

/// The stop for a landing that a hook refused.
fn cannot_land(journal: &Journal, candidate: &Candidate, error: &gsd_git::Error) -> Error {
    let slice = &candidate.slice;
    let mut reason = format!("{slice} passed its checks and cannot land, since {error}");
    if let Some(trunk) = &candidate.trunk
        && journal.project().preferences().git.land != Land::Branch
    {
        let other = milestone_branch(&slice.milestone);
        let create = format!("git branch {other} {}", Remedy::shell_word(trunk));
        reason += &format!(
            "\nIf {trunk} is protected: `{create} && {}`",
            Remedy::SetTrunk(other)
        );
    }
    Error::blocked(reason, Remedy::RUN_AGAIN)
}
