//! The one way that state reaches the disk: under a kernel lock, and all of a change or none of it.

mod last_ledger;
mod publish;

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::last_ledger::LastLedger;
use crate::ledger::{Entry, Ledger};
use crate::project::Readings;
use crate::{Edits, Project};

const WRITER_LOCK: &str = "writer.lock";
const RUNNER_LOCK: &str = "runner.lock";
const LEDGER: &str = "ledger.jsonl";

/// A file that could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("could not {action} {}: {source}", path.display())]
pub struct StoreError {
    action: &'static str,
    path: PathBuf,
    source: io::Error,
}

impl StoreError {
    /// What to do about it.
    pub fn remedy(&self) -> &'static str {
        match self.source.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                "Free some disk space, then try again."
            }
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                "Make that path writable, then try again."
            }
            _ => "Fix or remove that path, then try again.",
        }
    }
}

fn failed(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    let path = path.to_owned();
    move |source| StoreError {
        action,
        path,
        source,
    }
}

/// A project's `.gsd/`, and a local folder for what must not be committed: locks, the ledger and work in flight.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    local: PathBuf,
    readings: Readings,
    last_ledger: LastLedger,
}

impl Store {
    /// Neither folder is touched until something is written.
    pub fn new(root: impl Into<PathBuf>, local: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            local: local.into(),
            readings: Readings::default(),
            last_ledger: LastLedger::default(),
        }
    }

    /// The folder that holds `.gsd/`.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The local folder.
    pub fn local(&self) -> &Path {
        &self.local
    }

    /// The project as it is now.
    pub fn project(&self) -> Project {
        Project::open_with(self.root.clone(), self.readings.clone())
    }

    /// Every launch so far. An unreadable ledger is an error, since an empty one would lift every limit.
    pub fn ledger(&self) -> Result<Ledger, StoreError> {
        let bytes = read_if_present(&self.local.join(LEDGER))?.unwrap_or_default();
        Ok(self.last_ledger.parse(&String::from_utf8_lossy(&bytes)))
    }

    /// A record that [`Writer::keep`] left in the local folder.
    pub fn kept<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, StoreError> {
        let path = self.local.join(name);
        let parsed = read_if_present(&path)?
            .map(|bytes| serde_json::from_slice(&bytes))
            .transpose();
        parsed
            .map_err(io::Error::from)
            .map_err(failed("understand", &path))
    }

    /// Waits for other writers, then finishes or discards whatever change one of them died in.
    pub fn lock(&self) -> Result<Writer, StoreError> {
        let lock = self.open_lock(WRITER_LOCK)?;
        lock.lock()
            .map_err(failed("lock", &self.local.join(WRITER_LOCK)))?;
        publish::recover(self)?;
        Ok(Writer {
            store: self.clone(),
            lock,
        })
    }

    /// Takes the lock that keeps a second runner out, until it is dropped. `None` if a runner holds it.
    pub fn lock_runner(&self) -> Result<Option<RunnerLock>, StoreError> {
        let lock = self.open_lock(RUNNER_LOCK)?;
        // `is_running` holds it for an instant, which must not pass for a runner.
        for _ in 0..10 {
            match lock.try_lock() {
                Ok(()) => return Ok(Some(RunnerLock(lock))),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(error)) => {
                    return Err(failed("lock", &self.local.join(RUNNER_LOCK))(error));
                }
            }
        }
        Ok(None)
    }

    /// Whether a runner is alive. The kernel knows, so a killed one never seems so.
    pub fn is_running(&self) -> bool {
        let Ok(probe) = File::open(self.local.join(RUNNER_LOCK)).map(RunnerLock) else {
            return false;
        };
        matches!(probe.0.try_lock_shared(), Err(TryLockError::WouldBlock))
    }

    /// When a runner last [marked](RunnerLock::mark_alive) its lock. After a crash, that is about when it died.
    pub fn runner_last_seen(&self) -> Option<SystemTime> {
        fs::metadata(self.local.join(RUNNER_LOCK))
            .and_then(|lock| lock.modified())
            .ok()
    }

    fn open_lock(&self, name: &str) -> Result<File, StoreError> {
        fs::create_dir_all(&self.local).map_err(failed("create", &self.local))?;
        let path = self.local.join(name);
        OpenOptions::new()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)
            .map_err(failed("open", &path))
    }
}

/// The right to run, held until it is dropped.
#[derive(Debug)]
pub struct RunnerLock(File);

impl RunnerLock {
    /// Notes the time. It only dates a crash, so a failure stops nothing.
    pub fn mark_alive(&self) {
        let _ = self.0.set_modified(SystemTime::now());
    }
}

impl Drop for RunnerLock {
    fn drop(&mut self) {
        // Closing alone would leave it held by any child that another thread is just starting.
        let _ = self.0.unlock();
    }
}

/// The right to write, held until it is dropped.
#[derive(Debug)]
pub struct Writer {
    store: Store,
    lock: File,
}

impl Writer {
    /// Publishes every edit, or on an error none. If the process dies, the next writer sees to that.
    pub fn apply(&self, edits: &Edits) -> Result<(), StoreError> {
        publish::apply(&self.store, edits)
    }

    /// The edits that would take `edits` back.
    pub fn undo_of(&self, edits: &Edits) -> Result<Edits, StoreError> {
        let mut undo = Edits::default();
        for (path, _) in edits.iter() {
            let before = read_if_present(&publish::target(&self.store, path)?)?;
            undo.set(
                path,
                before.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
            );
        }
        Ok(undo)
    }

    /// Adds to the ledger, durably.
    pub fn append(&self, entry: &Entry) -> Result<(), StoreError> {
        let path = self.store.local.join(LEDGER);
        let append = || {
            let mut file = OpenOptions::new()
                .read(true)
                .append(true)
                .create(true)
                .open(&path)?;
            let mut line = if ends_mid_line(&mut file)? {
                b"\n".to_vec()
            } else {
                Vec::new()
            };
            serde_json::to_writer(&mut line, entry)?;
            line.push(b'\n');
            file.write_all(&line)?;
            file.sync_data()
        };
        append().map_err(failed("write", &path))
    }

    /// Leaves a record in the local folder, whole or not at all.
    pub fn keep<T: Serialize>(&self, name: &str, record: &T) -> Result<(), StoreError> {
        let path = self.store.local.join(name);
        let bytes = serde_json::to_vec(record)
            .map_err(io::Error::from)
            .map_err(failed("write", &path))?;
        publish::replace(&path, &bytes)
    }

    /// Removes a record, if it is there.
    pub fn forget(&self, name: &str) -> Result<(), StoreError> {
        remove_if_present(&self.store.local.join(name))
    }

    /// Another handle on the lock. A child process that inherits it keeps other writers out even if this one dies.
    pub fn share_lock(&self) -> Result<File, StoreError> {
        self.lock
            .try_clone()
            .map_err(failed("lock", &self.store.local.join(WRITER_LOCK)))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // Closing alone would leave it held by any shared handle that is still open.
        let _ = self.lock.unlock();
    }
}

/// Whether an earlier append was cut short.
fn ends_mid_line(file: &mut File) -> io::Result<bool> {
    if file.metadata()?.len() == 0 {
        return Ok(false);
    }
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last != *b"\n")
}

fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, StoreError> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(failed("read", path)),
    }
}

fn remove_if_present(path: &Path) -> Result<(), StoreError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(failed("remove", path)),
    }
}
