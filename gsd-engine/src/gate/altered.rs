//! Alters files in the working tree for a while, and puts them back whatever happens.
//!
//! Experiments run in the real working tree, since editable installs and workspace links would lead
//! a copy back to it anyway. Each original is moved into a folder under the git directory, after a
//! list of them has been written there. If the process is killed, a [`Failsafe`] moves them back at
//! once, and [`recover`] finishes whatever that did not.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use gsd_git::{Location, Repo, Saved};
use gsd_process::{Cancel, Failsafe};
use gsd_verify::Alteration;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const LIST: &str = "altered.json";
const POLL: Duration = Duration::from_millis(20);

/// Takes each file's original and its place. A file that had no original has an empty first argument.
const FAILSAFE: &str = r#"
while [ $# -gt 0 ]; do
    if [ -z "$1" ]; then rm -f "$2"; elif [ -e "$1" ]; then mv -f "$1" "$2" && touch "$2"; fi
    shift 2
done"#;

/// One altered file. Its original and its altered content are kept under its position in the list.
#[derive(Serialize, Deserialize)]
struct Entry {
    /// From the top of the working tree.
    path: PathBuf,
    existed: bool,
    /// The folders made for it, from the top of the working tree, innermost first.
    new_folders: Vec<PathBuf>,
}

/// A lock on a working tree. Checks share it, and an experiment needs it to itself.
pub(crate) struct TreeLock {
    file: File,
}

impl Drop for TreeLock {
    /// Closing would not release it while a child that another thread is starting holds a copy.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Shared,
    Exclusive,
}

impl TreeLock {
    /// `None` if others held it for longer than `wait`, or the wait was cancelled.
    pub(crate) fn take(
        location: &Location,
        access: Access,
        wait: Duration,
        cancel: &Cancel,
    ) -> Result<Option<Self>> {
        let path = location.git_dir.join("gsd-experiment.lock");
        let file = File::options()
            .append(true)
            .read(true)
            .create(true)
            .open(&path)
            .map_err(io_error(&path))?;
        let started = Instant::now();
        loop {
            let taken = match access {
                Access::Shared => file.try_lock_shared(),
                Access::Exclusive => file.try_lock(),
            };
            match taken {
                Ok(()) => return Ok(Some(Self { file })),
                Err(TryLockError::Error(error)) => return Err(io_error(&path)(error)),
                Err(TryLockError::WouldBlock)
                    if started.elapsed() >= wait || cancel.is_cancelled() =>
                {
                    return Ok(None);
                }
                Err(TryLockError::WouldBlock) => _ = cancel.sleep(POLL),
            }
        }
    }
}

/// Alters one working tree, again and again. Its owner holds the [`TreeLock`].
pub(crate) struct AlteredTree {
    location: Location,
    folder: PathBuf,
    /// The size and whole second of each version of a file that a check may have seen.
    versions: HashSet<(PathBuf, u64, u64)>,
    failsafe: Option<Failsafe>,
}

impl AlteredTree {
    pub(crate) fn new(location: &Location) -> Self {
        Self {
            location: location.clone(),
            folder: location.git_dir.join("gsd-experiment"),
            versions: HashSet::new(),
            failsafe: None,
        }
    }

    /// Makes the alterations. Even after an error, [`Self::restore`] must follow.
    pub(crate) fn alter(&mut self, repo: &Repo, alterations: &[Alteration]) -> io::Result<()> {
        let mut entries: Vec<Entry> = Vec::new();
        let mut contents = Vec::new();
        for alteration in alterations {
            let entry = self.entry(repo, &alteration.path)?;
            if entries.iter().all(|earlier| earlier.path != entry.path) {
                entries.push(entry);
                contents.push(&alteration.content);
            }
        }
        fs::create_dir_all(&self.folder)?;
        for (index, content) in contents.iter().enumerate() {
            if let Some(content) = content {
                fs::write(self.altered(index), content)?;
            }
        }
        let mut list = tempfile::NamedTempFile::new_in(&self.folder)?;
        list.write_all(&serde_json::to_vec(&entries)?)?;
        list.as_file().sync_all()?;
        list.persist(self.folder.join(LIST))?;

        let arguments = entries.iter().enumerate().flat_map(|(index, entry)| {
            let original = if entry.existed {
                self.original(index)
            } else {
                PathBuf::new()
            };
            [original, self.location.top.join(&entry.path)]
        });
        self.failsafe = Failsafe::arm(FAILSAFE, arguments);

        for (index, (entry, content)) in entries.iter().zip(contents).enumerate() {
            let path = self.location.top.join(&entry.path);
            if entry.existed {
                self.note_version(&path)?;
                move_file(&path, &self.original(index))?;
            }
            if let Some(content) = content {
                fs::create_dir_all(path.parent().unwrap_or(&path))?;
                // A file half written would later be taken for a person's edit.
                let staged = self.folder.join("staged");
                fs::write(&staged, content)?;
                move_file(&staged, &path)?;
                self.touch(&path)?;
                if entry.existed {
                    fs::set_permissions(&path, self.original(index).metadata()?.permissions())?;
                }
            }
        }
        Ok(())
    }

    fn entry(&self, repo: &Repo, path: &str) -> io::Result<Entry> {
        let on_disk = repo.path_of(path).map_err(io::Error::other)?;
        let from_top = on_disk
            .strip_prefix(&self.location.top)
            .map_err(io::Error::other)?;
        let mut entry = Entry {
            path: from_top.to_owned(),
            existed: false,
            new_folders: Vec::new(),
        };
        for place in from_top.ancestors() {
            let is_the_file = place == from_top;
            match self.location.top.join(place).symlink_metadata() {
                Ok(found) if is_the_file && found.is_file() => entry.existed = true,
                Ok(found) if !is_the_file && found.is_dir() => {}
                Ok(_) => {
                    return Err(io::Error::other(format!(
                        "{path} is not a plain file in plain folders"
                    )));
                }
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                Err(_) if is_the_file => {}
                Err(_) => entry.new_folders.push(place.to_owned()),
            }
        }
        Ok(entry)
    }

    /// The altered files that have been written to since, with what they hold now.
    pub(crate) fn overwritten(&self) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let mut found = Vec::new();
        for (index, entry) in self.entries()?.into_iter().enumerate() {
            let is_back = entry.existed && !self.original(index).exists();
            if let Ok(now) = fs::read(self.location.top.join(&entry.path))
                && !is_back
                && fs::read(self.altered(index))
                    .ok()
                    .is_none_or(|written| written != now)
            {
                found.push((entry.path, now));
            }
        }
        Ok(found)
    }

    /// Puts every original back. It can be repeated after any interruption.
    pub(crate) fn restore(&mut self) -> Result<()> {
        self.restore_except(&[])
    }

    fn restore_except(&mut self, kept: &[PathBuf]) -> Result<()> {
        for (index, entry) in self.entries()?.iter().enumerate().rev() {
            if !kept.contains(&entry.path) {
                self.restore_one(index, entry)
                    .map_err(io_error(&self.location.top.join(&entry.path)))?;
            }
        }
        self.failsafe = None;
        let list = self.folder.join(LIST);
        ignore_missing(fs::remove_file(&list)).map_err(io_error(&list))?;
        ignore_missing(fs::remove_dir_all(&self.folder)).map_err(io_error(&self.folder))
    }

    fn restore_one(&mut self, index: usize, entry: &Entry) -> io::Result<()> {
        let path = self.location.top.join(&entry.path);
        if !entry.existed {
            ignore_missing(fs::remove_file(&path))?;
            for folder in &entry.new_folders {
                // One that is not empty holds what a check or a person wrote.
                let _ = fs::remove_dir(self.location.top.join(folder));
            }
            return Ok(());
        }
        ignore_missing(self.note_version(&path))?;
        if self.original(index).exists() {
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            // The failsafe of a process that has just died may get there first.
            ignore_missing(move_file(&self.original(index), &path))?;
        }
        ignore_missing(self.touch(&path))
    }

    fn entries(&self) -> Result<Vec<Entry>> {
        let list = self.folder.join(LIST);
        match fs::read(&list) {
            Ok(bytes) => {
                serde_json::from_slice(&bytes).map_err(|error| io_error(&list)(error.into()))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(io_error(&list)(error)),
        }
    }

    fn original(&self, index: usize) -> PathBuf {
        self.folder.join(format!("{index}.original"))
    }

    fn altered(&self, index: usize) -> PathBuf {
        self.folder.join(format!("{index}.altered"))
    }

    fn note_version(&mut self, path: &Path) -> io::Result<()> {
        let found = path.metadata()?;
        self.versions.insert((
            path.to_owned(),
            found.len(),
            since_epoch(found.modified()?).as_secs(),
        ));
        Ok(())
    }

    /// Makes build caches see that a file has changed. Most go by its time, which must be later than
    /// their last build. Python's goes by its size and the whole second, so no two versions share both.
    fn touch(&mut self, path: &Path) -> io::Result<()> {
        let size = path.metadata()?.len();
        loop {
            let now = SystemTime::now();
            let elapsed = since_epoch(now);
            if self
                .versions
                .insert((path.to_owned(), size, elapsed.as_secs()))
            {
                // Unix lets an owner do this to a file that is read-only, and Windows needs it writable.
                let file = File::options()
                    .write(true)
                    .open(path)
                    .or_else(|_| File::open(path))?;
                return ignore_denied(file.set_modified(now));
            }
            std::thread::sleep(Duration::from_secs(elapsed.as_secs() + 1) - elapsed);
        }
    }
}

/// Whether an experiment is under way, or was when its process died.
pub(crate) fn is_altered(location: &Location) -> bool {
    AlteredTree::new(location).folder.exists()
}

/// Puts back what an experiment had altered when its process died. It does nothing while one is running.
///
/// A file that has been edited since is left as it is, and its original is saved.
pub(crate) fn recover(repo: &Repo) -> Result<Option<Saved>> {
    let mut tree = AlteredTree::new(repo.location());
    // The kernel releases a killed process's lock a moment after the signal.
    let Some(_lock) = TreeLock::take(repo.location(), Access::Exclusive, POLL * 5, &Cancel::new())?
    else {
        return Ok(None);
    };
    let edited: Vec<PathBuf> = tree
        .overwritten()?
        .into_iter()
        .map(|(path, _)| path)
        .collect();
    let mut originals = Vec::new();
    for (index, entry) in tree.entries()?.iter().enumerate() {
        if let (true, Ok(original)) = (edited.contains(&entry.path), fs::read(tree.original(index)))
        {
            originals.push((project_path(repo, &entry.path), original));
        }
    }
    let saved = match &originals[..] {
        [] => None,
        _ => Some(repo.save_files("before-experiment", &originals)?),
    };
    tree.restore_except(&edited)?;
    Ok(saved)
}

/// A path from the top of the working tree, as the project sees it.
pub(crate) fn project_path(repo: &Repo, from_top: &Path) -> String {
    let prefix = repo.prefix();
    let path = from_top
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    match path.strip_prefix(&format!("{prefix}/")) {
        Some(inside) => inside.to_owned(),
        None => "../".repeat(Path::new(&prefix).components().count()) + &path,
    }
}

/// Renames, or copies where the git directory is on another file system. `to` is never left half written.
fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            let copy = tempfile::NamedTempFile::new_in(to.parent().unwrap_or(to))?;
            fs::copy(from, copy.path())?;
            copy.as_file().sync_all()?;
            copy.persist(to)?;
            fs::remove_file(from)
        }
        moved => moved,
    }
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}

fn ignore_missing(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| {
        if error.kind() == ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })
}

fn ignore_denied(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| {
        if error.kind() == ErrorKind::PermissionDenied {
            Ok(())
        } else {
            Err(error)
        }
    })
}

fn io_error(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| {
        gsd_git::Error::Io {
            path: path.to_owned(),
            source,
        }
        .into()
    }
}
