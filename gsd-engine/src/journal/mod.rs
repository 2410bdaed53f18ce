//! The only way that the engine writes.
//!
//! A [`Journal`] holds the writer's lock. On opening, it finishes or reverts whatever a process that
//! died left half done. The other parts of the engine borrow it to change their own state.

mod last_stop;
mod pins;
mod recovery;
mod step;
mod work;

use std::collections::BTreeSet;
use std::time::SystemTime;

use gsd_core::ledger::{Allowance, Entry, Ledger};
use gsd_core::{
    Document, Draft, Edits, Finding, ItemId, MilestoneId, Project, ProjectFile, STATE_DIR, Writer,
    rules, views,
};
use gsd_git::{Repo, Snapshot};
pub(crate) use last_stop::LastStop;
pub(crate) use recovery::written_after;
pub(crate) use step::{OnHookRewrite, Squash, Step, StepOutcome};
pub(crate) use work::Work;

use crate::branches::Branches;
use crate::checkpoints::Checkpoints;
use crate::history::History;
use crate::launches::Launches;
use crate::plan_guard::PlanGuard;
use crate::workers::Workers;
use crate::workspace::Workspace;
use crate::{Error, Result};

pub(crate) struct Journal {
    pub(crate) workspace: Workspace,
    /// The working tree as this write's backup saw it, which spares the plan guard a scan.
    pub(crate) backed_up: Option<Snapshot>,
    work: Work,
    repo: Option<Repo>,
    /// Whether `STATE.md` may be out of date.
    plans_changed: bool,
    /// The planning files that this write has edited.
    written: BTreeSet<String>,
    // Last, so that the lock is released after the repository's handle on it is closed.
    writer: Writer,
}

/// Whether the launches on record still have a runner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Runner {
    Alive,
    Gone,
}

impl Workspace {
    /// Runs `body` under the writer's lock. Its events reach the listener once the lock is released.
    ///
    /// Never run checks or agents in `body`, and never call `write` from it.
    pub(crate) fn write<T>(&self, body: impl FnOnce(&mut Journal) -> Result<T>) -> Result<T> {
        let runner = || match self.store.is_running() {
            true => Runner::Alive,
            false => Runner::Gone,
        };
        self.write_with(runner, body)
    }

    /// [`Workspace::write`] for whoever has just taken the runner's lock, and so knows that any
    /// earlier runner is dead.
    pub(crate) fn write_as_new_runner<T>(
        &self,
        body: impl FnOnce(&mut Journal) -> Result<T>,
    ) -> Result<T> {
        self.write_with(|| Runner::Gone, body)
    }

    /// A write that changes planning files alone.
    pub(crate) fn edit<T>(&self, change: impl FnOnce(&mut Draft) -> Result<T>) -> Result<T> {
        self.write(|journal| journal.edit(change))
    }

    /// A write that changes the record of work in flight alone.
    pub(crate) fn update(&self, change: impl FnOnce(&mut Work)) -> Result<()> {
        self.write(|journal| journal.update(change))
    }

    fn write_with<T>(
        &self,
        runner: impl FnOnce() -> Runner,
        body: impl FnOnce(&mut Journal) -> Result<T>,
    ) -> Result<T> {
        let writer = self.store.lock()?;
        let mut journal = Journal {
            workspace: self.clone(),
            backed_up: None,
            work: self.work()?,
            repo: None,
            plans_changed: false,
            written: BTreeSet::new(),
            writer,
        };
        self.listener.start_deferring();
        let result = journal.run(runner(), body);
        journal.tidy_up();
        let events = self.listener.stop_deferring();
        drop(journal);
        for event in events {
            self.listener.send(event);
        }
        result
    }
}

/// The parts of the engine that write.
impl Journal {
    pub(crate) fn branches(&mut self) -> Branches<'_> {
        Branches::new(self)
    }

    pub(crate) fn checkpoints(&mut self) -> Checkpoints<'_> {
        Checkpoints::new(self)
    }

    pub(crate) fn launches(&mut self) -> Launches<'_> {
        Launches::new(self)
    }

    pub(crate) fn workers(&mut self) -> Workers<'_> {
        Workers::new(self)
    }

    pub(crate) fn history(&mut self) -> Result<History> {
        self.repo().map(History::new)
    }
}

impl Journal {
    pub(crate) fn project(&self) -> Project {
        self.workspace.project()
    }

    pub(crate) fn work(&self) -> &Work {
        &self.work
    }

    /// Changes the record of work in flight, on disk first.
    pub(crate) fn update(&mut self, change: impl FnOnce(&mut Work)) -> Result<()> {
        let mut work = self.work.clone();
        change(&mut work);
        self.pin_additions(&work)?;
        self.writer.keep(work::RECORD, &work)?;
        let previous = std::mem::replace(&mut self.work, work);
        // A ref too many does no harm, and the next run prunes it.
        let _ = self.unpin_removals(&previous);
        Ok(())
    }

    /// For a part that keeps a record in a file of its own.
    pub(crate) fn writer(&self) -> &Writer {
        &self.writer
    }

    pub(crate) fn ledger(&self) -> Result<Ledger> {
        self.workspace.ledger()
    }

    pub(crate) fn append(&self, entry: &Entry) -> Result<()> {
        Ok(self.writer.append(entry)?)
    }

    /// Whether an item has any of an allowance left.
    pub(crate) fn may_draw(&self, allowance: Allowance, id: &ItemId) -> Result<bool> {
        Ok(self.ledger()?.allows(allowance, id))
    }

    /// Uses up one of an item's allowance.
    pub(crate) fn draw(&self, allowance: Allowance, id: &ItemId) -> Result<()> {
        let id = id.clone();
        self.append(&Entry::Drew { allowance, id })
    }

    /// The repository, cleared of what a killed git left in it.
    pub(crate) fn repo(&mut self) -> Result<Repo> {
        if let Some(repo) = &self.repo {
            return Ok(repo.clone());
        }
        let repo = self.workspace.repo()?.with_lock(self.writer.share_lock()?);
        repo.clear_leftovers(SystemTime::UNIX_EPOCH)?;
        self.workspace.announce_saved(
            "A merge that was cut short has been taken back.",
            repo.abort_merge()?,
        );
        Ok(self.repo.insert(repo).clone())
    }

    /// Changes planning files, all or none.
    pub(crate) fn edit<T>(&mut self, change: impl FnOnce(&mut Draft) -> Result<T>) -> Result<T> {
        let mut draft = self.project().draft();
        let result = change(&mut draft)?;
        self.apply(&draft.finish()?)?;
        Ok(result)
    }

    /// An edit that no rule can refuse.
    pub(crate) fn change(&mut self, change: impl FnOnce(&mut Draft)) -> Result<()> {
        let mut draft = self.project().draft();
        change(&mut draft);
        self.apply(&draft.finish()?)
    }

    pub(crate) fn apply(&mut self, edits: &Edits) -> Result<()> {
        self.plans_changed |= !edits.is_empty();
        self.written
            .extend(edits.iter().map(|(path, _)| path.to_owned()));
        Ok(self.writer.apply(edits)?)
    }

    pub(crate) fn written(&self) -> &BTreeSet<String> {
        &self.written
    }

    pub(crate) fn plans_changed(&self) -> bool {
        self.plans_changed
    }

    /// Notes that git has changed the planning files, as a switch or a merge does.
    pub(crate) fn mark_plans_changed(&mut self) {
        self.plans_changed = true;
    }

    /// Saves those of an item's files that exist, since closing it writes them anew.
    pub(crate) fn save_documents(&mut self, id: &ItemId, documents: &[Document]) -> Result<()> {
        let project = self.project();
        let mut removals = Edits::default();
        for document in documents {
            removals.set(project.path(id, *document), None);
        }
        self.save_replaced(id, &removals)
    }

    /// Saves a milestone's summary, unless gsd wrote it: gsd's own can be derived again.
    pub(crate) fn save_foreign_summary(&mut self, id: &MilestoneId) -> Result<()> {
        let id = ItemId::from(id);
        let summary = self.project().summary(&id);
        if summary.is_none_or(|summary| summary.variant.is_some()) {
            return Ok(());
        }
        self.save_documents(&id, &[Document::Summary])
    }

    /// Saves the files that `edits` would replace or remove, where a person may have written in them.
    pub(crate) fn save_replaced(&mut self, label: impl ToString, edits: &Edits) -> Result<()> {
        let project = self.project();
        let before = self.writer.undo_of(edits)?;
        let replaced: Vec<_> = before
            .iter()
            .filter(|(path, _)| project.role(path).is_some_and(|role| role.is_authored()))
            .filter_map(|(path, text)| Some((path, text?)))
            .collect();
        if replaced.is_empty() || self.workspace.location.is_none() {
            return Ok(());
        }
        let repo = self.repo()?;
        let paths: Vec<_> = replaced.iter().map(|(path, _)| *path).collect();
        let committed = match repo.head()?.commit {
            Some(commit) => repo.read_committed(&commit, &paths)?,
            None => Vec::new(),
        };
        let texts = replaced.iter().map(|(_, text)| Some(text.as_bytes()));
        // What the last commit holds is safe already.
        if texts.eq(committed.iter().map(Option::as_deref)) {
            return Ok(());
        }
        self.workspace.announce_saved(
            "The uncommitted planning files that this replaces were saved, in case you want them.",
            repo.save_files(&label.to_string(), &replaced)?,
        );
        Ok(())
    }

    /// Recovers from any crash, then runs `body` between the two halves of the plan guard.
    fn run<T>(&mut self, runner: Runner, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Some(number) = self.workspace.launch
            && (runner == Runner::Gone || self.work.launches.get(number).is_none())
        {
            return Err(Error::launch_ended(number));
        }
        let died_at = recovery::end_orphaned_processes(self, runner);
        let listing = PlanGuard::new(self).revert_tampering(died_at)?;
        let result = recovery::recover(self, runner, died_at)
            .and_then(|()| self.launches().uncommit_own_unchecked())
            .and_then(|()| body(self));
        if self.plans_changed && result.is_ok() {
            // The next write tries again.
            let _ = self.branches().fast_forward_trunk();
        }
        if let Err(error) = PlanGuard::new(self).record(listing) {
            let message = format!("edits to plans cannot be watched for: {error}");
            self.workspace.warn(Finding::warning("guard", "", message));
        }
        result
    }

    fn tidy_up(&self) {
        if self.plans_changed {
            let project = self.project();
            // Without the file that has git ignore it, as after a failed first write, the view would be committed.
            if project
                .read(&project.path_of(ProjectFile::GitIgnore))
                .is_none()
            {
                return;
            }
            let view = views::state(&project, &rules::position(&project, None));
            // `STATE.md` is only a view: the next writer makes it again.
            let _ = self.writer.apply(&view);
        } else if self.workspace.location.is_none() {
            self.remove_unused_state_folder();
        }
    }

    /// Outside a repository the lock lives in `.gsd/`, and a refused command must not leave that
    /// folder behind.
    fn remove_unused_state_folder(&self) {
        let folder = self.workspace.root().join(STATE_DIR);
        if std::fs::read_dir(&folder).is_ok_and(|entries| entries.count() == 1) {
            let _ = std::fs::remove_dir_all(self.workspace.store.local());
            let _ = std::fs::remove_dir(folder);
        }
    }
}
