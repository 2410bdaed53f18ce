use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use gsd_process::Cancel;

use crate::objects::Handles;
use crate::paths::{self, GitPath};
use crate::{Error, Location, Result, program};

/// The environment variable that is set for the hooks of gsd's own commits, which gsd has already checked.
pub const HOOK_VARIABLE: &str = "GSD_GIT_HOOK";

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(30 * 60);

/// A project in a git repository. It caches no ref or file, so clones and other processes never disagree with it.
#[derive(Clone, Debug)]
pub struct Repo {
    pub(crate) location: Location,
    pub(crate) prefix: GitPath,
    pub(crate) own_folder: GitPath,
    pub(crate) env: Vec<(OsString, OsString)>,
    pub(crate) lock: Option<Arc<Lock>>,
    pub(crate) time_limit: Duration,
    pub(crate) cancel: Cancel,
}

/// The caller's lock, and what is kept only while that is held.
#[derive(Debug)]
pub(crate) struct Lock {
    pub(crate) file: File,
    /// A handle keeps packs open, and remembers objects that git may prune, so it must not live long.
    pub(crate) handles: Handles,
}

impl Repo {
    /// Opens the project at `root`, which may be any folder of a working tree. `own_folder` is relative to it.
    pub fn open(root: impl AsRef<Path>, own_folder: &str) -> Result<Self> {
        let repo = Self::locate(root.as_ref(), own_folder);
        // Without git, advice to run `git init` would be no help.
        program::require_version()?;
        repo
    }

    fn locate(root: &Path, own_folder: &str) -> Result<Self> {
        let root = paths::canonical(root).map_err(Error::io(root))?;
        let location =
            Location::find(&root).ok_or_else(|| Error::NotARepository { path: root.clone() })?;
        let prefix = root
            .strip_prefix(&location.top)
            .map(paths::from_native)
            .unwrap_or_default();
        let own_folder = paths::resolve(&prefix, own_folder).ok_or_else(|| Error::Invalid {
            what: "folder",
            text: own_folder.into(),
        })?;
        Ok(Self {
            location,
            prefix,
            own_folder,
            env: vec![(HOOK_VARIABLE.into(), "1".into())],
            lock: None,
            time_limit: DEFAULT_TIME_LIMIT,
            cancel: Cancel::new(),
        })
    }

    /// Makes `dir`, created if need be, a repository whose first branch is `branch`.
    pub fn init(dir: impl AsRef<Path>, branch: &str) -> Result<()> {
        let dir = dir.as_ref();
        crate::branches::branch_ref(branch)?;
        program::require_version()?;
        fs::create_dir_all(dir).map_err(Error::io(dir))?;
        program::init(dir, branch)
    }

    /// Sets environment variables for git and its hooks, such as an identity or `GIT_CONFIG_GLOBAL`.
    #[must_use]
    pub fn with_env<K: Into<OsString>, V: Into<OsString>>(
        mut self,
        vars: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        self.env.extend(
            vars.into_iter()
                .map(|(name, value)| (name.into(), value.into())),
        );
        self
    }

    /// Shares a locked file with each git process that changes refs, the index or files.
    ///
    /// Those processes outlive a caller that is killed, and the lock then lasts until they have finished, so the next
    /// writer never meets a step half made. Hooks and daemons do not inherit it. The file stays open until the last
    /// clone of this value is dropped.
    #[must_use]
    pub fn with_lock(mut self, lock: File) -> Self {
        self.lock = Some(Arc::new(Lock {
            file: lock,
            handles: Handles::default(),
        }));
        self
    }

    /// Sets how long one git command may take, with its hooks, before it is ended. The default is 30 minutes.
    #[must_use]
    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = limit;
        self
    }

    /// Once `cancel` is set, a git that waits on a hook or on the signing program is ended with it after a second. The
    /// call fails with [`Error::Interrupted`], and leaves what a refusal would.
    ///
    /// git's own work is never cut short, so no checkout is left half done, and clean-up can run on the same value.
    #[must_use]
    pub fn with_cancel(mut self, cancel: Cancel) -> Self {
        self.cancel = cancel;
        self
    }

    /// Where the working tree and the git directory are.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The project root.
    pub fn root(&self) -> PathBuf {
        self.on_disk(&self.prefix).components().collect()
    }

    /// The project root as seen from the top of the working tree, with no final slash: empty if they are the same.
    pub fn prefix(&self) -> String {
        paths::to_text(&self.prefix)
    }

    /// Where a path that this crate returned is on disk, whatever bytes its name has.
    pub fn path_of(&self, path: &str) -> Result<PathBuf> {
        Ok(self.on_disk(&self.resolve(path)?))
    }

    pub(crate) fn on_disk(&self, path: &[u8]) -> PathBuf {
        self.location.top.join(paths::native(path))
    }

    pub(crate) fn is_code(&self, path: &[u8]) -> bool {
        !paths::within(path, &self.own_folder)
    }

    pub(crate) fn resolve(&self, path: &str) -> Result<GitPath> {
        paths::resolve(&self.prefix, path).ok_or_else(|| Error::Invalid {
            what: "path",
            text: path.into(),
        })
    }

    pub(crate) fn shown(&self, path: &[u8]) -> String {
        paths::relative(&self.prefix, path)
    }

    /// The paths as the API gives them: sorted, and each once.
    pub(crate) fn listed(&self, paths: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<String> {
        let mut shown: Vec<_> = paths
            .into_iter()
            .map(|path| self.shown(path.as_ref()))
            .collect();
        shown.sort();
        shown.dedup();
        shown
    }
}
