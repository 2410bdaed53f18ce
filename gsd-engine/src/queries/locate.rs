//! Keeps the index of the code up to date, and searches it.
//!
//! The stored index is only a cache. If it is missing, damaged or cannot be written, searches are slower and give the
//! same answers.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use gsd_context::{CodeIndex, Commit, Located};
use gsd_core::RefusalKind;
use gsd_git::Repo;

use crate::workspace::Workspace;
use crate::{Error, Result};

/// A folder, with a file for each part of the index.
const CACHE: &str = "locate";
const MAX_COMMITS: u16 = 2000;
/// Some file systems keep times no finer than this, so a file so new could change again and look the same.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// What to do with an index that had to be brought up to date.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cache {
    Update,
    /// For commands that promise to write nothing.
    ReadOnly,
}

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

/// Where a cache is kept. Outside a repository there is no place for one.
pub(super) fn cache_path(workspace: &Workspace, name: &str) -> Option<PathBuf> {
    workspace
        .location
        .as_ref()
        .map(|_| workspace.store.local().join("cache").join(name))
}

/// Replaces a cache whole, so that readers need no lock.
pub(super) fn save(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// A value that changes whenever the file does; `None` if that cannot be promised.
fn stamp(path: &Path, now: SystemTime) -> Option<NonZero<u64>> {
    let metadata = fs::metadata(path).ok()?;
    let modified = metadata.modified().ok()?;
    if now.duration_since(modified).ok()? < CLOCK_TICK {
        return None;
    }
    let mut hasher = DefaultHasher::new();
    (metadata.len(), modified).hash(&mut hasher);
    // Tools can set the time of modification back, but not these.
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()).hash(&mut hasher);
    }
    NonZero::new(hasher.finish())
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
