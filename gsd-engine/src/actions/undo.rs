//! Taking work back. Whatever is discarded is saved first.

use gsd_core::ledger::Entry;
use gsd_core::model::Status;
use gsd_core::{ItemId, RefusalKind, SliceRef, rules};
use gsd_git::{Message, Oid, Repo};

use crate::branches::{Leaving, slice_branch, slice_of};
use crate::checkpoints::changed_paths;
use crate::history::CommitKind;
use crate::journal::{Journal, Step, StepOutcome};
use crate::launches::backup::named;
use crate::runner::lock;
use crate::workspace::Workspace;
use crate::{Error, Event, Result};

/// Takes back an item, or with `None` the latest work, and returns which.
pub(crate) fn undo(workspace: &Workspace, id: Option<&str>) -> Result<ItemId> {
    let _no_runner = lock::take(workspace)?;
    workspace.write(|journal| {
        let id = match id {
            Some(id) => workspace.lookup().item(id)?,
            None => latest_work(journal)?,
        };
        let is_task = matches!(id, ItemId::Task(_) | ItemId::Quick(_));
        let has_begun = journal.work().started.get(&id).is_some();
        match (&id, journal.project().status(&id)) {
            (_, Some(Status::Open)) if is_task && !has_begun => {
                let message = format!("{id} has not begun");
                return Err(Error::refused(
                    RefusalKind::NotReady,
                    message,
                    "There is nothing to undo.",
                ));
            }
            (_, Some(Status::Open) | None) if is_task => {
                journal.checkpoints().discard_within(&id)?
            }
            (ItemId::Task(_) | ItemId::Quick(_) | ItemId::Slice(_), Some(Status::Done)) => {
                revert(journal, &id)?;
            }
            (ItemId::Slice(slice), Some(Status::Open)) => restart(journal, slice)?,
            _ => journal.edit(|draft| Ok(rules::reopen(draft, &id)?))?,
        }
        journal.append(&Entry::Reset { id: id.clone() })?;
        Ok(id)
    })
}

/// The `rollback` action: in a launch, back to the task's checkpoint; otherwise an undo.
pub(super) fn rollback(workspace: &Workspace, id: &str) -> Result<()> {
    if workspace.launch.is_none() {
        return undo(workspace, Some(id)).map(drop);
    }
    workspace.write(|journal| {
        let (id, _) = rules::find_task(&journal.project(), id)?;
        if let Some(worker) = journal.launches().own().and_then(|launch| launch.worker) {
            let repo = workspace.repo_at(&worker.root)?;
            let saved = repo.save("rollback")?;
            repo.apply(&repo.snapshot()?, &worker.start)?;
            workspace.announce_saved(format!("The unfinished work on {id} was set aside."), saved);
            return Ok(());
        }
        let Some(task) = journal.work().started.get(&id).cloned() else {
            let message = format!("{id} is closed");
            return Err(Error::refused(RefusalKind::NotReady, message, "Stop now."));
        };
        journal.checkpoints().uncommit(&task)?;
        journal.checkpoints().roll_back(&task)
    })
}

/// Reverts a finished item's code in one commit, and reopens it.
fn revert(journal: &mut Journal, id: &ItemId) -> Result<()> {
    // Tried first, so that a refusal changes nothing.
    rules::reopen(&mut journal.project().draft(), id)?;
    require_revertible(journal, id)?;
    let way_back = journal.branches().way_back()?;
    let in_flight = journal.work().started.ids();
    if let Err(error) = commit_revert(journal, id) {
        // The first error is the one to report, and the work stays shelved if these fail.
        if let Some(detour) = &way_back {
            let _ = journal.branches().go_back(detour);
        }
        let _ = journal.checkpoints().unshelve(&in_flight);
        return Err(error);
    }
    let Some(milestone) = id.milestone() else {
        return Ok(());
    };
    // Shelving saved the unfinished work, which was built on what is now gone.
    journal.update(|work| work.forget(&milestone.into()))?;
    journal.change(|draft| {
        for task in in_flight
            .iter()
            .filter(|task| task.milestone() == Some(milestone))
        {
            draft.set_continue(task, None);
        }
    })
}

/// Refuses, before anything is switched or set aside, what can be seen to fail from here.
fn require_revertible(journal: &mut Journal, id: &ItemId) -> Result<()> {
    let repo = journal.repo()?;
    let mut branch = journal.branches().current()?;
    if let ItemId::Slice(slice) = id
        && slice_of(&branch).is_some()
    {
        branch = journal.branches().recorded_trunk(&slice.milestone)?;
    }
    let history = journal.history()?;
    let commits = history.code_of(&journal.project(), id, &branch)?;
    let mut dirty = repo.dirty_tracked()?;
    // What an unfinished task of the milestone has changed is set aside, and so is not in the way.
    let started = id
        .milestone()
        .and_then(|it| journal.work().started.first_within(&it.into()));
    if let Some(task) = started.cloned() {
        let mut persons = changed_paths(
            &repo,
            &repo.snapshot_of(&task.checkpoint.head)?,
            &task.checkpoint,
        )?;
        persons.extend(journal.checkpoints().unrelated_edits(&task.id)?);
        dirty.retain(|path| persons.contains(path));
    }
    require_clean(&repo, &commits, &dirty)?;
    repo.require_revertible(&commits, &history.tip(&branch)?)
        .map_err(|error| explain_conflict(id, error.into()))
}

fn commit_revert(journal: &mut Journal, id: &ItemId) -> Result<()> {
    let branch = match id {
        ItemId::Slice(slice) => journal.branches().check_out(&(&slice.milestone).into())?,
        _ => journal.branches().check_out(id)?,
    };
    if let Some(milestone) = id.milestone() {
        journal.checkpoints().shelve_within(&milestone.into())?;
    }
    let commits = journal
        .history()?
        .code_of(&journal.project(), id, &branch)?;
    if commits.is_empty() {
        journal.workspace.note(format!(
            "gsd made no commit for {id} on {branch}, so it is reopened and its code stays."
        ));
    }
    let mut draft = journal.project().draft();
    rules::reopen(&mut draft, id)?;
    if let ItemId::Slice(slice) = id {
        let code = journal.workspace.sources();
        let rolling = gsd_context::summarise_milestone(&draft, &code, &slice.milestone);
        rules::refresh_milestone(&mut draft, &slice.milestone, rolling);
    }
    let message = Message::new("revert", id.to_string(), draft.title(id));
    let edits = draft.finish()?;
    journal.save_replaced(id, &edits)?;
    let repo = journal.repo()?;
    require_clean(&repo, &commits, &repo.dirty_tracked()?)?;
    let foreign_note = match (id, commits.as_slice()) {
        (ItemId::Slice(slice), [landing]) => note_on_foreign_commits(journal, slice, landing)?,
        _ => None,
    };
    let saved = repo.save(&format!("undo-{id}"))?;

    let mut step = Step::new(id, CommitKind::Undo, &branch, message, edits);
    step.reverts = &commits;
    let outcome = journal
        .commit(step)
        .map_err(|error| explain_conflict(id, error))?;
    if let StepOutcome::Committed(committed) = outcome {
        journal.workspace.emit(Event::Saved {
            what: format!("{id} was reverted on {branch}."),
            reference: saved.reference,
            restore: format!("git revert --no-edit {}", committed.id.short()),
        });
        if let Some(note) = foreign_note {
            journal.workspace.note(note);
        }
    }
    Ok(())
}

/// What to say of the commits that landed with a slice and are not gsd's, if there are any.
fn note_on_foreign_commits(
    journal: &mut Journal,
    slice: &SliceRef,
    landing: &Oid,
) -> Result<Option<String>> {
    let foreign = journal.history()?.foreign_commits_in(landing)?;
    if foreign.is_empty() {
        return Ok(None);
    }
    let branch = slice_branch(slice);
    let place = match journal.repo()?.branch_tip(&branch)? {
        Some(_) => where_archived(&branch),
        None => format!("Their changes are in `git show {}`.", landing.short()),
    };
    Ok(Some(taken_back_too(slice, &foreign, &place)))
}

fn taken_back_too(slice: &SliceRef, foreign: &[String], place: &str) -> String {
    let foreign = named(foreign);
    format!("Commits that are not gsd's were taken back with {slice}: {foreign}\n{place}")
}

fn where_archived(branch: &str) -> String {
    format!("They are in the archive of {branch}, and `git cherry-pick ID` brings one back.")
}

/// Refuses if a file that these commits changed has uncommitted changes.
fn require_clean(repo: &Repo, commits: &[Oid], dirty: &[String]) -> Result<()> {
    for commit in commits {
        if let Some(path) = repo.files_of(commit)?.iter().find(|it| dirty.contains(it)) {
            return Err(Error::refused(
                RefusalKind::Dirty,
                format!("{path} has uncommitted changes"),
                "Commit or put them away, then undo again.",
            ));
        }
    }
    Ok(())
}

fn explain_conflict(id: &ItemId, error: Error) -> Error {
    let Error::Git(gsd_git::Error::Conflict { paths }) = &error else {
        return error;
    };
    let paths = paths.join(", ");
    Error::refused(
        RefusalKind::DependedOn,
        format!("{id} cannot be taken out of {paths}, where later work builds on it"),
        "Undo or revert that work first: `git log` shows it.",
    )
}

/// Archives an open slice's branch, so that the slice starts afresh.
fn restart(journal: &mut Journal, slice: &SliceRef) -> Result<()> {
    let id = ItemId::from(slice);
    let branch = slice_branch(slice);
    if journal.repo()?.branch_tip(&branch)?.is_none() {
        return Err(Error::refused(
            RefusalKind::NotReady,
            format!("{id} is open and has no branch to discard"),
            "Undo its finished tasks one at a time, last first.",
        ));
    }
    // Tried first, so that a stop for a missing trunk changes nothing.
    if journal.branches().current()? == branch {
        journal.branches().recorded_trunk(&slice.milestone)?;
    }
    journal.checkpoints().discard_within(&id)?;
    if journal.branches().current()? == branch {
        journal.branches().leave(slice, Leaving::ForGood)?;
    }
    let trunk = journal.branches().check_out(&(&slice.milestone).into())?;
    let foreign = journal.history()?.foreign_commits(&branch, &trunk)?;
    // Where plans are not committed, the ticks did not leave with the branch.
    journal.edit(|draft| {
        let plan = draft.slice_plan(slice).unwrap_or_default();
        for task in plan.tasks.iter().rev() {
            if task.status == Status::Done {
                rules::reopen(draft, &slice.task(&task.id).into())?;
            }
        }
        rules::withdraw_questions(draft, &slice.into());
        Ok(())
    })?;
    journal.branches().archive(&branch)?;
    if !foreign.is_empty() {
        let note = taken_back_too(slice, &foreign, &where_archived(&branch));
        journal.workspace.note(note);
    }
    Ok(())
}

/// The task that has begun, or else whatever gsd last finished on this branch.
fn latest_work(journal: &mut Journal) -> Result<ItemId> {
    if let Some(task) = journal.work().started.iter().next_back() {
        return Ok(task.id.clone());
    }
    let project = journal.project();
    let mut finished = journal.history()?.finished_on_head()?.into_iter();
    let latest = finished.find(|id| project.status(id) == Some(Status::Done));
    latest.ok_or_else(|| {
        Error::refused(
            RefusalKind::NotReady,
            "there is nothing to undo on this branch",
            "Give an id: `gsd list` shows them.",
        )
    })
}
