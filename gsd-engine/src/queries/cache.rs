//! What the caches under the git directory share. One that is missing, damaged or cannot be written makes its query
//! slower, and changes no answer.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use crate::workspace::Workspace;

/// Some file systems keep times no finer than this, so a file so new could change again and look the same.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// What to do with a cache that had to be brought up to date.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cache {
    Update,
    /// For commands that promise to write nothing.
    ReadOnly,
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
pub(super) fn stamp(path: &Path, now: SystemTime) -> Option<NonZero<u64>> {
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
