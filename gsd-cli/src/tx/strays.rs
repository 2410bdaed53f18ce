//! Changes to code that were made outside any task's launch: by a person between launches, or by an agent whose unit
//! commits no code.

use gsd_core::{Finding, ItemId, Project};
use gsd_git::{Repo, Snapshot};

use super::Tx;
use crate::Result;
use crate::work::Live;

impl Tx<'_> {
    /// Notes how a launch left its unfinished task, so that what a person then does can be told from it.
    pub(crate) fn note_left(&mut self, id: &ItemId) -> Result<()> {
        let Some(branch) = self.work.started(id).map(|started| started.branch.clone()) else { return Ok(()) };
        let repo = self.repo()?;
        let left = repo.require_on(&branch).is_ok().then(|| repo.snapshot()).transpose()?;
        self.update(|work| work.started.iter_mut().filter(|it| it.id == *id).for_each(|it| it.left.clone_from(&left)))
    }

    /// What a person has changed since a task was left, in files that are not the task's: its plan does not name them
    /// and its agent did not touch them. A change to the task's own files is help with the task.
    pub(crate) fn unrelated_edits(&mut self, id: &ItemId) -> Result<Vec<String>> {
        let Some(started) = self.work.started(id).cloned() else { return Ok(Vec::new()) };
        let repo = self.repo()?;
        let Some(left) = started.left.filter(|_| repo.require_on(&started.branch).is_ok()) else {
            return Ok(Vec::new());
        };
        let own = [changed(&repo, &started.checkpoint, &left)?, planned_files(&self.project(), id)].concat();
        let mut edited = changed(&repo, &repo.advance(&left)?, &repo.snapshot()?)?;
        edited.retain(|path| !is_among(path, &own));
        Ok(edited)
    }

    /// Takes those edits into the task's checkpoint, which keeps them out of its commit and out of any undo.
    pub(crate) fn keep_out_unrelated_edits(&mut self, id: &ItemId) -> Result<()> {
        let Some(mut started) = self.work.started(id).filter(|started| started.left.is_some()).cloned() else {
            return Ok(());
        };
        let (paths, repo) = (self.unrelated_edits(id)?, self.repo()?);
        if !paths.is_empty() {
            started.checkpoint = repo.graft(&started.checkpoint, &repo.snapshot()?, &paths)?;
            repo.save_checkpoint(&id.to_string(), &started.checkpoint)?;
        }
        started.left = None;
        self.update(|work| work.started.iter_mut().filter(|it| it.id == *id).for_each(|it| it.clone_from(&started)))
    }

    /// The uncommitted changes made so far during a launch that commits no code.
    pub(crate) fn strays_of(&mut self, live: &Live) -> Result<Vec<String>> {
        let (Some(before), repo) = (&live.before, self.repo()?) else { return Ok(Vec::new()) };
        let now = repo.snapshot()?;
        if now.code == before.code { Ok(Vec::new()) } else { changed(&repo, &repo.advance(before)?, &now) }
    }

    /// Tells of such changes, and remembers them: a task whose plan names one of the files takes it over.
    pub(crate) fn report_strays(&mut self, live: &Live) -> Result<()> {
        let paths = self.strays_of(live)?;
        for path in &paths {
            let message = format!("changed during {}, which commits no code, so it is left uncommitted", live.unit);
            self.gsd.warn(Finding::warning("stray-change", path, message));
        }
        if paths.is_empty() { Ok(()) } else { self.update(|work| work.strays.extend(paths)) }
    }
}

/// The files that a task's plan says it writes or relies on.
pub(super) fn planned_files(project: &Project, id: &ItemId) -> Vec<String> {
    let task = project.task(id).unwrap_or_default();
    let artifacts = task.artifacts.iter().map(|artifact| &artifact.path);
    let paths = task.files.iter().chain(artifacts).chain(task.links.iter().map(|link| &link.from));
    paths.map(|path| path.trim_start_matches("./").trim_end_matches('/').to_owned()).collect()
}

pub(super) fn is_among(path: &str, files_or_folders: &[String]) -> bool {
    files_or_folders.iter().any(|other| std::path::Path::new(path).starts_with(other))
}

fn changed(repo: &Repo, before: &Snapshot, after: &Snapshot) -> Result<Vec<String>> {
    let paths = repo.changes(before, after)?.into_iter().flat_map(|change| match change.kind {
        gsd_git::ChangeKind::Renamed { from } => vec![from, change.path],
        _ => vec![change.path],
    });
    Ok(paths.collect())
}
