//! Steps that change planning files and git history together.
//!
//! A step has happened once its commit exists. One that is interrupted before that is reverted, and
//! one that is interrupted after it is finished.

use gsd_core::{Edits, Finding, ItemId, Remedy, STATE_DIR};
use gsd_git::{Committed, Content, Message, Oid, Repo, Snapshot};
use serde::{Deserialize, Serialize};

use super::Journal;
use crate::branches::{slice_branch, slice_of};
use crate::history::{CommitKind, naming_foreign_commits};
use crate::launches::backup::named;
use crate::{Error, Result};

const STAGED_WORK_SAVED: &str = "What you had staged for the committed files had to make way.";

/// One commit to make, with the planning edits that go into it.
pub(crate) struct Step<'a> {
    pub(crate) id: &'a ItemId,
    pub(crate) kind: CommitKind,
    pub(crate) branch: &'a str,
    pub(crate) message: Message,
    pub(crate) edits: Edits,
    /// The code that differs between these goes into the commit.
    pub(crate) code: Option<(&'a Snapshot, &'a Snapshot)>,
    /// Commits whose code is reverted, newest first, in place of `code`.
    pub(crate) reverts: &'a [Oid],
    pub(crate) squash: Option<Squash<'a>>,
    pub(crate) on_hook_rewrite: OnHookRewrite,
}

/// Lands the step's branch on a trunk, as one more commit.
pub(crate) struct Squash<'a> {
    pub(crate) trunk: &'a str,
    pub(crate) message: Message,
}

/// What happens to a step if a git hook changes code during its commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnHookRewrite {
    Keep,
    /// The step is reverted and the changes stay on disk, so that they can be checked first.
    RevertStep,
    /// The same, but only if the changes are in the commit, and not merely on disk.
    RevertIfCommitted,
}

pub(crate) enum StepOutcome {
    Committed(Committed),
    /// See [`OnHookRewrite::RevertStep`].
    HookRewroteCode,
}

impl<'a> Step<'a> {
    pub(crate) fn new(
        id: &'a ItemId,
        kind: CommitKind,
        branch: &'a str,
        message: Message,
        edits: Edits,
    ) -> Self {
        Self {
            id,
            kind,
            branch,
            message,
            edits,
            code: None,
            reverts: &[],
            squash: None,
            on_hook_rewrite: OnHookRewrite::Keep,
        }
    }
}

/// A step as it is recorded before it begins: all that is needed to finish or revert it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct PendingStep {
    id: ItemId,
    branch: String,
    /// The branch's tip before the step.
    before: Oid,
    /// Reverts the step's planning edits.
    undo: Edits,
    /// The trunk that the branch is then squashed onto, and its tip.
    landing: Option<(String, Oid)>,
    /// The code as it was, for a step that changes code itself.
    code_before: Option<Snapshot>,
    /// A branch to archive once the commit is made.
    archives: Option<String>,
    /// Whether the step closes or undoes its item.
    #[serde(rename = "settles")]
    ends_item: bool,
    /// Whether the trunk may get only the code that the branch has.
    #[serde(default)]
    lands_as_checked: bool,
}

impl Journal {
    /// Carries out the whole step, or none of it.
    pub(crate) fn commit(&mut self, step: Step) -> Result<StepOutcome> {
        let repo = self.repo()?;
        self.branches().require_on(step.branch)?;
        if let Some(pending) = &self.work.pending_step {
            let branch = pending.branch.clone();
            let reason =
                format!("a step on {branch} was cut short, and must be settled there first");
            return Err(Error::blocked(reason, Remedy::Switch(branch)));
        }
        let pending = self.describe(&repo, &step)?;
        self.update(|work| work.pending_step = Some(pending.clone()))?;
        let on_hook_rewrite = step.on_hook_rewrite;
        let committed = match self.make_commits(&repo, step, &pending) {
            Ok(committed) => committed,
            Err(error) => {
                // Whatever this cannot do now, the next writer does: the step stays on record.
                let _ = self.resolve_pending_step();
                return Err(error);
            }
        };
        let is_reverted = !committed.rewritten.is_empty()
            && match on_hook_rewrite {
                OnHookRewrite::Keep => false,
                OnHookRewrite::RevertStep => true,
                OnHookRewrite::RevertIfCommitted => {
                    !has_same_code(&repo, &pending.before, &committed.id)?
                }
            };
        if is_reverted {
            self.revert_step(&repo, &pending)?;
            return Ok(StepOutcome::HookRewroteCode);
        }
        self.workspace
            .announce_saved(STAGED_WORK_SAVED, committed.saved.clone());
        self.finish_step(&repo, &pending)?;
        Ok(StepOutcome::Committed(committed))
    }

    /// Commits whatever has changed in the planning files.
    pub(crate) fn commit_plans(&mut self, id: &ItemId, branch: &str, subject: &str) -> Result<()> {
        self.commit_edits(id, branch, subject, Edits::default())
    }

    /// Changes planning files and commits them, if they are committed at all. A hook's refusal only
    /// warns: the changes then go with the next commit.
    pub(crate) fn commit_edits(
        &mut self,
        id: &ItemId,
        branch: &str,
        subject: &str,
        edits: Edits,
    ) -> Result<()> {
        if !self.commits_plans()? || (edits.is_empty() && !self.repo()?.own_folder_changed()?) {
            return self.apply(&edits);
        }
        let message = Message::new("docs", id.to_string(), subject);
        let mut step = Step::new(id, CommitKind::Plan, branch, message, edits.clone());
        // What reaches a slice's branch is checked when it lands.
        if slice_of(branch).is_none() {
            step.on_hook_rewrite = OnHookRewrite::RevertIfCommitted;
        }
        match self.commit(step) {
            Ok(StepOutcome::Committed(_)) => Ok(()),
            Ok(StepOutcome::HookRewroteCode) => {
                let message = "left uncommitted, since a hook added unchecked code to its commit";
                (self.workspace).warn(Finding::warning("hook-rewrote", STATE_DIR, message));
                self.apply(&edits)
            }
            Err(Error::Git(error @ gsd_git::Error::Refused { .. })) => {
                let message = format!("left uncommitted, since {error}");
                self.workspace
                    .warn(Finding::warning("commit-refused", STATE_DIR, message));
                self.apply(&edits)
            }
            // A stop for a person, as when nothing can be signed, is no reason to lose a plan.
            Err(Error::Blocked(blocked)) => {
                if self.repo()?.require_on(branch).is_ok() && self.work.pending_step.is_none() {
                    self.apply(&edits)?;
                }
                Err(blocked.into())
            }
            Err(error) => Err(error),
        }
    }

    /// Whether planning files go into commits.
    pub(crate) fn commits_plans(&mut self) -> Result<bool> {
        Ok(self.project().preferences().git.commit_docs && self.repo()?.commits_own_folder()?)
    }

    /// Finishes the step on record if its commit was made, and otherwise reverts it.
    pub(super) fn resolve_pending_step(&mut self) -> Result<()> {
        let Some(pending) = self.work.pending_step.clone() else {
            return Ok(());
        };
        let repo = self.repo()?;
        let history = self.history()?;
        let (target, target_tip) = match &pending.landing {
            Some((trunk, tip)) => (trunk, tip),
            None => (&pending.branch, &pending.before),
        };
        let head = repo.head()?;
        let is_on_target = head.branch.as_ref() == Some(target);

        if let Some(commit) = history.child_of(target_tip, &pending.id, target)? {
            if is_on_target && head.commit.as_ref() == Some(&commit) {
                if pending.lands_as_checked
                    && !has_same_code(&repo, &commit, &history.tip(&pending.branch)?)?
                {
                    return self.revert_step(&repo, &pending);
                }
                let indexed = match pending.landing {
                    Some(_) => history.tip(&pending.branch)?,
                    None => pending.before.clone(),
                };
                self.workspace
                    .announce_saved(STAGED_WORK_SAVED, repo.sync_index(&indexed)?);
            }
            return self.finish_step(&repo, &pending);
        }

        if pending.landing.is_some()
            && is_on_target
            && holds_files_of(&repo, &history.tip(&pending.branch)?)?
        {
            repo.point_head_at(&pending.branch)?;
        }
        // On any other branch these are not the files that the step changed.
        if repo.require_on(&pending.branch).is_ok() {
            self.revert_step(&repo, &pending)
        } else if repo.branch_tip(&pending.branch)?.is_none() {
            self.update(|work| work.pending_step = None)
        } else {
            Ok(())
        }
    }

    fn describe(&mut self, repo: &Repo, step: &Step) -> Result<PendingStep> {
        let history = self.history()?;
        let landing = match &step.squash {
            Some(Squash { trunk, .. }) => Some(((*trunk).to_owned(), history.tip(trunk)?)),
            None => None,
        };
        let code_before = match step.reverts {
            [] => None,
            _ => Some(repo.snapshot()?),
        };
        let archives = match step.id {
            ItemId::Slice(slice) if step.kind == CommitKind::Undo => Some(slice_branch(slice)),
            _ => None,
        };
        Ok(PendingStep {
            id: step.id.clone(),
            branch: step.branch.to_owned(),
            before: history.tip(step.branch)?,
            undo: self.writer.undo_of(&step.edits)?,
            landing,
            code_before,
            archives,
            ends_item: step.kind != CommitKind::Plan,
            lands_as_checked: step.on_hook_rewrite != OnHookRewrite::Keep,
        })
    }

    fn make_commits(
        &mut self,
        repo: &Repo,
        step: Step,
        pending: &PendingStep,
    ) -> Result<Committed> {
        for commit in step.reverts {
            repo.revert_code(commit)?;
        }
        let reverted;
        let code = match &pending.code_before {
            Some(before) => {
                reverted = repo.snapshot()?;
                Some((before, &reverted))
            }
            None => step.code,
        };
        self.apply(&step.edits)?;
        let own_folder = step.kind == CommitKind::Plan || self.commits_plans()?;
        let history = self.history()?;
        let message = history.with_trailers(step.message, step.id, step.kind);
        let committed = repo.commit(step.branch, &message, Content { code, own_folder })?;
        let is_rejected = pending.lands_as_checked && !committed.rewritten.is_empty();
        let Some(squash) = step.squash.filter(|_| !is_rejected) else {
            return Ok(committed);
        };
        let foreign = history.foreign_commits(step.branch, squash.trunk)?;
        let message = naming_foreign_commits(squash.message, &foreign);
        let message = history.with_trailers(message, step.id, CommitKind::Land);
        let squashed = repo.squash(step.branch, squash.trunk, &message)?;
        if !foreign.is_empty() {
            self.workspace.note(format!(
                "The commit of {} includes commits on {} that are not gsd's: {}",
                step.id,
                step.branch,
                named(&foreign)
            ));
        }
        Ok(squashed)
    }

    fn finish_step(&mut self, repo: &Repo, step: &PendingStep) -> Result<()> {
        if let Some(branch) = &step.archives {
            self.branches().archive(branch)?;
        }
        let mut work = self.work.clone();
        work.pending_step = None;
        if step.ends_item {
            work.forget(&step.id);
        } else if !step.undo.is_empty() {
            work.submissions.withdraw(&step.id);
        }
        // Otherwise this commit would pass for an agent's own, and become part of another task.
        for task in work.started.on_branch_mut(&step.branch) {
            if repo.require_on(&task.branch).is_ok() {
                task.checkpoint = repo.advance(&task.checkpoint)?;
            }
        }
        for launch in work.launches.on_branch_mut(&step.branch) {
            // Its agent is now on the trunk, and what it commits there must be noticed too.
            if let Some((trunk, _)) = &step.landing {
                launch.branch.clone_from(trunk);
            }
            launch.tip = repo.branch_tip(&launch.branch)?;
        }
        self.update(|recorded| *recorded = work)
    }

    fn revert_step(&mut self, repo: &Repo, step: &PendingStep) -> Result<()> {
        let history = self.history()?;
        if let Some((trunk, tip)) = &step.landing
            && repo.require_on(trunk).is_ok()
            && history.child_of(tip, &step.id, trunk)? == Some(history.tip(trunk)?)
        {
            repo.retreat(trunk, tip)?;
            repo.point_head_at(&step.branch)?;
            repo.sync_index(tip)?;
        }
        let commit = history.child_of(&step.before, &step.id, &step.branch)?;
        if commit == Some(history.tip(&step.branch)?) {
            // The files stay and the step will be tried again, so the saved commit is not announced.
            repo.retreat(&step.branch, &step.before)?;
        }
        if let Some(before) = &step.code_before
            && repo.snapshot().is_ok_and(|now| now.code != before.code)
        {
            self.workspace.announce_saved(
                "An undo that could not finish has been taken back.",
                repo.restore(&step.branch, before)?,
            );
        }
        self.apply(&step.undo)?;
        self.update(|work| work.pending_step = None)
    }
}

fn has_same_code(repo: &Repo, one: &Oid, other: &Oid) -> Result<bool> {
    Ok(repo.snapshot_of(one)?.code == repo.snapshot_of(other)?.code)
}

/// Whether the working tree is nearer to `commit` than to HEAD. It is half way through a squash, and
/// is not after a person's own `git switch`.
fn holds_files_of(repo: &Repo, commit: &Oid) -> Result<bool> {
    let now = repo.snapshot()?;
    let distance_from = |commit: &Oid| -> Result<usize> {
        let from = repo.snapshot_of(commit)?;
        Ok(repo.changes(&from, &now)?.len() + repo.own_changes(&from, &now)?.len())
    };
    Ok(distance_from(commit)? <= distance_from(&now.head)?)
}
