//! Keeps the index of the code up to date, and searches it.

use std::collections::HashMap;
use std::fs;
use std::time::SystemTime;

use gsd_context::{CodeIndex, Commit, Located};
use gsd_core::RefusalKind;
use gsd_git::Repo;

use super::cache::{Cache, cache_path, save, stamp};
use crate::workspace::Workspace;
use crate::{Error, Result};

/// A folder, with a file for each part of the index.
const CACHE: &str = "locate";
const MAX_COMMITS: u16 = 2000;

pub(crate) fn locate(workspace: &Workspace, job: &str, limit: usize) -> Result<Located> {
    if job.trim().is_empty() {
        return Err(Error::refused(
            RefusalKind::Invalid,
            "`query` is missing",
            "Describe the job in a few words.",
        ));
    }
    let index = index(workspace, Cache::Update);
    Ok(gsd_context::locate(
        &workspace.sources(),
        &index,
        job,
        limit,
    ))
}

/// The index of the files as they are now, and of the commits that lead to `HEAD`.
pub(crate) fn index(workspace: &Workspace, cache: Cache) -> CodeIndex {
    let folder = cache_path(workspace, CACHE);
    let root = workspace.root();
    let now = SystemTime::now();
    let mut index = CodeIndex::load(
        &workspace.sources(),
        |part| fs::read(folder.as_ref()?.join(part)).ok(),
        |file| stamp(&root.join(file), now),
    );
    let history = workspace
        .repo()
        .and_then(|repo| update_history(&repo, &mut index));
    if history.is_err() {
        // Without git, or with a history that cannot be read, the files still rank.
        index.set_history("", Vec::new());
    }
    if let Some(folder) = folder.filter(|_| cache == Cache::Update) {
        for (part, bytes) in index.changed_parts() {
            let _ = save(&folder.join(part), &bytes);
        }
    }
    index
}

/// Reads the commits that the index lacks.
fn update_history(repo: &Repo, index: &mut CodeIndex) -> Result<()> {
    let Some(head) = repo.head()?.commit else {
        index.set_history("", Vec::new());
        return Ok(());
    };
    // Deepening a shallow clone changes the history and not `HEAD`.
    let boundary =
        fs::read_to_string(repo.location().common_dir().join("shallow")).unwrap_or_default();
    let state = format!("{head}{boundary}");
    if index.head() == state {
        return Ok(());
    }
    let recent = repo.recent_commits(&head, MAX_COMMITS)?;
    let is_reusable = index.head().get(head.as_str().len()..) == Some(boundary.as_str());
    let known = index.commits().iter().filter(|_| is_reusable);
    let known: HashMap<&str, &Commit> = known.map(|commit| (commit.id.as_str(), commit)).collect();
    let new: Vec<_> = recent
        .iter()
        .map(|(id, _)| id)
        .filter(|id| !known.contains_key(id.as_str()))
        .cloned()
        .collect();
    let mut files = repo.files_of_each(&new)?;
    let commits = recent
        .into_iter()
        .map(|(id, subject)| match known.get(id.as_str()) {
            Some(commit) => Commit::clone(commit),
            None => Commit::new(id.as_str(), subject, files.remove(&id).unwrap_or_default()),
        });
    let commits = commits.collect();
    index.set_history(state, commits);
    Ok(())
}
