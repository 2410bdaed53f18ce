//! Getting onto the branch where an item's work belongs, and staying there.

mod choice;
mod detour;
mod leaving;
mod people;
mod stand_in;
mod trunk;

use choice::Route;
pub(crate) use choice::{milestone_branch, slice_branch, slice_of};
pub(crate) use detour::Detour;
use gsd_core::{ItemId, RefusalKind, Remedy, STATE_DIR, SliceRef};
use gsd_git::{Message, Oid, Repo};
pub(crate) use leaving::Leaving;
pub(crate) use stand_in::StandIn;

use crate::journal::{Journal, LastStop};
use crate::{Error, Result};

/// At most: off another slice's branch, onto the trunk, onto this slice's branch.
const MOST_MOVES: usize = 3;

pub(crate) struct Branches<'a> {
    journal: &'a mut Journal,
}

/// The result of one move towards an item's branch.
pub(crate) enum Move {
    /// The item's branch is checked out, with the files that were there before.
    Arrived(String),
    /// Another branch's files were checked out, so whatever was read before is out of date.
    Switched,
}

impl<'a> Branches<'a> {
    pub(crate) fn new(journal: &'a mut Journal) -> Self {
        Self { journal }
    }

    /// The current branch of a repository that is fit to commit to.
    pub(crate) fn current(&mut self) -> Result<String> {
        let root = self.journal.workspace.root();
        if gsd_core::holds_user_settings(root) {
            return Err(Error::refused(
                RefusalKind::NoProject,
                format!(
                    "{} holds another tool's settings and keys, which gsd would commit",
                    root.join(STATE_DIR).display()
                ),
                "Go to the project's own folder, or name it with -C.",
            ));
        }
        let repo = self.journal.repo()?;
        let head = repo.head()?;
        if let Some(operation) = head.operation {
            return Err(gsd_git::Error::Busy { operation }.into());
        }
        let Some(branch) = head.branch else {
            return Err(Error::blocked(
                "HEAD is detached, so commits would be on no branch",
                self.remedy_for_detached_head(&repo)?,
            ));
        };
        if head.commit.is_none() {
            repo.require_identity()?;
            repo.ensure_first_commit(&Message::new("chore", "", "Start the repository"))?;
        }
        if repo.check_out_own_folder()? {
            self.journal.workspace.note(format!(
                "Added {STATE_DIR} to the sparse checkout, since gsd works from it."
            ));
        }
        Ok(branch)
    }

    /// Stops, with everything saved, unless `branch` is checked out and no merge or rebase is under way.
    pub(crate) fn require_on(&mut self, branch: &str) -> Result<()> {
        let repo = self.journal.repo()?;
        let Err(error) = repo.require_on(branch) else {
            return self.reconcile_history(&repo, branch);
        };
        let is_wrong_branch = matches!(error, gsd_git::Error::WrongBranch { .. });
        let error = if is_wrong_branch {
            Error::blocked(error.to_string(), self.way_back_to(&repo, branch)?)
        } else {
            Error::from(error)
        };
        if let Error::Blocked(blocked) = &error {
            self.journal.workspace.announce_saved(
                "The branch changed under gsd, so everything was saved as it stands.",
                repo.save("wrong-branch")?,
            );
            let stop = is_wrong_branch.then(|| LastStop::until_on(branch, blocked.clone()));
            self.journal.update(|work| work.last_stop = stop)?;
        }
        Err(error)
    }

    /// Makes one move towards the branch that work on `id` belongs on, creating it if need be.
    pub(crate) fn move_towards(&mut self, id: &ItemId) -> Result<Move> {
        let current = self.current()?;
        let git = self.journal.project().preferences().git.clone();
        let route = choice::route(id, &current, git.isolation, git.land);
        if route != Route::Anywhere {
            for folder in choice::branch_folders(git.isolation, git.land) {
                require_no_branch_named(&self.journal.repo()?, folder)?;
            }
        }
        if let Route::OnSlice(slice) | Route::LeaveSlice(slice) = &route {
            let tip = self.journal.history()?.tip(&current)?;
            self.require_own(slice, &tip)?;
        }
        match route {
            Route::Anywhere | Route::OnSlice(_) => Ok(Move::Arrived(current)),
            Route::LeaveSlice(slice) => {
                self.leave(&slice, Leaving::ForNow)?;
                Ok(Move::Switched)
            }
            Route::ThroughTrunk { milestone, slice } => {
                match (self.move_to_trunk(milestone, &current)?, slice) {
                    (Move::Arrived(trunk), Some(slice)) => self.move_to_slice(slice, &trunk),
                    (moved, _) => Ok(moved),
                }
            }
        }
    }

    /// Checks out the branch that work on `id` belongs on, and returns it.
    pub(crate) fn check_out(&mut self, id: &ItemId) -> Result<String> {
        for _ in 0..MOST_MOVES {
            if let Move::Arrived(branch) = self.move_towards(id)? {
                return Ok(branch);
            }
        }
        self.current()
    }

    /// The branch of the launch that is writing, or else [`Branches::check_out`].
    pub(crate) fn of_launch_or(&mut self, id: &ItemId) -> Result<String> {
        match self.journal.launches().own() {
            Some(launch) => Ok(launch.branch),
            None => self.check_out(id),
        }
    }

    /// Saves and deletes a branch that is not checked out, if there is one.
    pub(crate) fn archive(&mut self, branch: &str) -> Result<()> {
        let repo = self.journal.repo()?;
        if repo.branch_tip(branch)?.is_some() {
            self.journal.workspace.announce_saved(
                format!("The branch {branch} was archived."),
                repo.archive_branch(branch)?,
            );
        }
        Ok(())
    }

    /// A slice whose branch exists is resumed there, never planned afresh from the trunk.
    fn move_to_slice(&mut self, slice: &SliceRef, trunk: &str) -> Result<Move> {
        let repo = self.journal.repo()?;
        let branch = slice_branch(slice);
        if let Some(tip) = local_or_remote_tip(&repo, &branch)? {
            let history = self.journal.history()?;
            if !history.has_landed(&slice.into(), &tip, trunk)? {
                self.resume_slice(slice, &tip, trunk)?;
                return Ok(Move::Switched);
            }
            self.archive(&branch)?;
        }
        repo.start_branch(&branch, trunk)?;
        Ok(Move::Arrived(branch))
    }

    fn resume_slice(&mut self, slice: &SliceRef, tip: &Oid, trunk: &str) -> Result<()> {
        let repo = self.journal.repo()?;
        let branch = slice_branch(slice);
        self.require_own(slice, tip)?;
        let milestone = ItemId::from(&slice.milestone);
        self.journal
            .commit_plans(&milestone, trunk, "Update the plan")?;
        repo.switch(&branch)?;
        self.journal.mark_plans_changed();
        self.journal
            .workspace
            .note(format!("Resuming {slice} on {branch}."));

        // The trunk's changes can wait until the slice lands, unless they change the plan.
        let on_branch = repo.snapshot_of(tip)?;
        let on_trunk = repo.snapshot_of(&self.journal.history()?.tip(trunk)?)?;
        let project = self.journal.project();
        let id = ItemId::from(slice);
        let differing = repo.own_changes(&on_branch, &on_trunk)?;
        if differing.iter().any(|path| !project.belongs_to(path, &id)) {
            self.merge_trunk(slice, trunk)?;
        }
        Ok(())
    }

    /// Stops if a slice's branch is in use by another project of the same repository.
    fn require_own(&mut self, slice: &SliceRef, tip: &Oid) -> Result<()> {
        let Some(folder) = self.journal.history()?.other_owner(slice, tip)? else {
            return Ok(());
        };
        let reason = format!(
            "the branch {} is in use by the project in {}. Finish that slice first; \
             `unique_milestone_ids` keeps projects apart",
            slice_branch(slice),
            Remedy::shell_word(&folder)
        );
        Err(Error::blocked(reason, Remedy::FinishSliceIn(folder)))
    }

    fn remedy_for_detached_head(&self, repo: &Repo) -> Result<Remedy> {
        let work = self.journal.work();
        let awaited = work.last_stop.as_ref().and_then(|it| it.until_on.as_ref());
        let of_task = work.started.iter().next().map(|task| &task.branch);
        match awaited.or(of_task) {
            Some(branch) => self.way_back_to(repo, branch),
            None => Ok(Remedy::SwitchToNew {
                branch: choice::unused_name("gsd-work", &repo.branches()?),
                start: None,
            }),
        }
    }

    /// How to check out `branch` again, even if it was deleted or renamed, or files are in the way.
    fn way_back_to(&self, repo: &Repo, branch: &str) -> Result<Remedy> {
        let recreate = |start: Option<&Oid>| Remedy::SwitchToNew {
            branch: branch.to_owned(),
            start: start.map(|commit| commit.short().to_string()),
        };
        let existing = repo.branch_tip(branch)?;
        let Some(tip) = existing.as_ref().or_else(|| self.last_known_tip(branch)) else {
            return Ok(recreate(None));
        };
        let switch = match existing {
            Some(_) => Remedy::Switch(branch.to_owned()),
            None => recreate(Some(tip)),
        };
        match repo.require_room_for(tip) {
            Err(gsd_git::Error::InTheWay { paths }) => {
                Ok(Remedy::Sequence(vec![Remedy::Stash(paths), switch]))
            }
            _ => Ok(switch),
        }
    }

    fn last_known_tip(&self, branch: &str) -> Option<&Oid> {
        let work = self.journal.work();
        let mut launches = work.launches.iter().filter(|it| it.branch == branch);
        let task = work.started.iter().find(|task| task.branch == branch);
        let of_launch = launches.find_map(|launch| launch.tip.as_ref());
        of_launch.or(task.map(|task| &task.checkpoint.head))
    }
}

fn local_or_remote_tip(repo: &Repo, branch: &str) -> Result<Option<Oid>> {
    match repo.branch_tip(branch)? {
        Some(tip) => Ok(Some(tip)),
        None => Ok(repo.remote_tip(branch)?),
    }
}

/// git cannot have both a branch `gsd` and a branch `gsd/…`.
fn require_no_branch_named(repo: &Repo, name: &str) -> Result<()> {
    if repo.branch_tip(name)?.is_none() {
        return Ok(());
    }
    let reason = format!(
        "gsd makes branches under {name}/, which git cannot do while a branch is named {name}"
    );
    let remedy = Remedy::RenameBranch {
        from: name.to_owned(),
        to: choice::unused_name(&format!("{name}-work"), &repo.branches()?),
    };
    Err(Error::blocked(reason, remedy))
}
