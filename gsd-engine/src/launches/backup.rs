//! What a launch could destroy is saved before it, and each loss is announced after.

use gsd_core::model::Status;
use gsd_core::{Finding, ItemId, Project, Role, Unit};
use gsd_git::{Backup, Loss, Repo, Snapshot};

use super::{Launches, RunningLaunch};
use crate::Result;
use crate::checkpoints::{StartedTask, changed_paths};
use crate::workspace::Workspace;

const RECORD: &str = "backup.json";
/// The refs as they were when the latest worker started.
const REFS_RECORD: &str = "backup-refs.json";
const FILES_NAMED: usize = 10;

/// The latest backup. One that cannot be read is only a reason to copy everything again.
pub(crate) fn latest(workspace: &Workspace) -> Backup {
    read(workspace, RECORD)
}

fn read(workspace: &Workspace, record: &str) -> Backup {
    workspace
        .store
        .kept(record)
        .ok()
        .flatten()
        .unwrap_or_default()
}

impl Launches<'_> {
    /// Takes the backup for a launch of `unit`, and returns the working tree as it saw it. Launches that
    /// share the checkout share one backup.
    pub(crate) fn back_up(&mut self, unit: &Unit) -> Result<Snapshot> {
        let repo = self.journal.repo()?;
        if self
            .journal
            .work()
            .launches
            .iter()
            .any(|it| it.worker.is_none())
        {
            return Ok(repo.snapshot()?);
        }
        let project = self.journal.project();
        let is_exempt = |path: &str| is_in_gsds_care(&project, &unit.id, path);
        let (mut backup, now) = repo.back_up(&latest(&self.journal.workspace), is_exempt)?;
        if let Some(task) = self.journal.work().started.get(&unit.id) {
            repo.exempt(&mut backup, &drafts(&repo, task, &now)?);
        }
        self.journal.writer().keep(RECORD, &backup)?;
        self.journal.backed_up = Some(now.clone());
        Ok(now)
    }

    /// Takes the backup for a worker, which has files of its own but shares the person's refs.
    pub(crate) fn back_up_refs(&mut self) -> Result<()> {
        let launches = &self.journal.work().launches;
        let running = launches.iter().find(|it| it.worker.is_some()).cloned();
        // The new record would hide what the other workers have deleted so far.
        if let Some(running) = running {
            self.report_lost_refs(&running.unit)?;
        }
        let backup = self.journal.repo()?.back_up_refs()?;
        self.journal.writer().keep(REFS_RECORD, &backup)?;
        Ok(())
    }

    /// Every worker may call this: commits that have been saved are not reported again.
    fn report_lost_refs(&mut self, during: &Unit) -> Result<()> {
        let mut backup = read(&self.journal.workspace, REFS_RECORD);
        for loss in self.journal.repo()?.losses(&mut backup)? {
            announce(&self.journal.workspace, during, loss);
        }
        Ok(())
    }

    /// Says what was destroyed during a launch and how to get it back, once no other shares its backup.
    pub(crate) fn report_losses(&mut self, launch: &RunningLaunch) -> Result<()> {
        if launch.worker.is_some() {
            return self.report_lost_refs(&launch.unit);
        }
        let is_sharing = |it: &RunningLaunch| it.number != launch.number && it.worker.is_none();
        if self.journal.work().launches.iter().any(is_sharing) {
            return Ok(());
        }
        let repo = self.journal.repo()?;
        let mut backup = latest(&self.journal.workspace);
        for loss in repo.losses(&mut backup)? {
            announce(&self.journal.workspace, &launch.unit, loss);
        }
        self.journal.writer().keep(RECORD, &backup)?;
        Ok(repo.release_backup()?)
    }
}

pub(crate) fn announce(workspace: &Workspace, during: &dyn std::fmt::Display, loss: Loss) {
    match loss {
        Loss::Files(paths, saved) => workspace.announce_saved(
            format!(
                "Uncommitted work was deleted or overwritten during {during}: {}.",
                named(&paths)
            ),
            saved,
        ),
        Loss::Commits(name, saved) => workspace.announce_saved(
            format!("`{name}` was deleted during {during}, with commits that no branch holds."),
            saved,
        ),
        Loss::PutBack(paths) => {
            let message = format!("deleted during {during}, and put back: {}", named(&paths));
            workspace.warn(Finding::warning("plan-edited", "", message));
        }
        _ => {}
    }
}

/// The first few paths, and how many more there are.
pub(crate) fn named(paths: &[String]) -> String {
    match paths.split_at_checked(FILES_NAMED) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => paths.join(", "),
    }
}

/// Whether a planning file is one that gsd itself may change during a launch. The plan guard watches those.
fn is_in_gsds_care(project: &Project, launched: &ItemId, path: &str) -> bool {
    let Some(role) = project.role(path) else {
        return false;
    };
    let Some(owner) = role.item() else {
        return role != Role::Other;
    };
    let Some(milestone) = owner.milestone() else {
        return owner == launched;
    };
    let is_done = |id: ItemId| project.status(&id) == Some(Status::Done);
    !is_done(milestone.into()) && !owner.slice().is_some_and(|slice| is_done(slice.into()))
}

/// The files that hold nothing but a task's own earlier work, which its agent is free to rewrite.
fn drafts(repo: &Repo, task: &StartedTask, now: &Snapshot) -> Result<Vec<String>> {
    let committed = repo.snapshot_of(&task.checkpoint.head)?;
    let persons = changed_paths(repo, &committed, &task.checkpoint)?;
    let mut drafts = changed_paths(repo, &task.checkpoint, now)?;
    drafts.retain(|path| !persons.contains(path) && !task.helped.contains(path));
    Ok(drafts)
}
