//! Linked worktrees for workers that run side by side.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::snapshot::Scope;
use crate::{Error, Location, Oid, Repo, Result, Saved, Snapshot, paths, program};

impl Repo {
    /// Checks `commit` out at `path`, which must be outside this working tree's files, on a detached HEAD.
    ///
    /// The result is the same project there: see its [`Repo::root`]. It has this value's environment but not its lock.
    pub fn add_worktree(&self, path: impl AsRef<Path>, commit: &Oid) -> Result<Repo> {
        let path = paths::canonical_so_far(path.as_ref()).map_err(Error::io(path.as_ref()))?;
        if path.starts_with(&self.location.top) && !path.starts_with(&self.location.git_dir) {
            return Err(Error::Invalid {
                what: "place for a worktree",
                text: path.display().to_string(),
            });
        }
        let _lock = self.lock_worktrees()?;
        // `--force` takes over the registration of a worktree whose folder is gone. A folder with files is still refused.
        self.git_write("worktree")
            .args(["add", "--quiet", "--detach", "--force"])
            .arg(&path)
            .arg(commit.as_str())
            .run()?;
        let worker = self
            .in_worktree(&path)
            .ok_or(Error::NotARepository { path })?;
        let root = worker.root();
        fs::create_dir_all(&root).map_err(Error::io(&root))?;
        Ok(worker)
    }

    /// Deletes a linked worktree, with its ignored files. Uncommitted work, and commits that are on no branch, are
    /// saved first. A path that is no linked worktree of this repository is left alone.
    pub fn remove_worktree(&self, path: impl AsRef<Path>) -> Result<Option<Saved>> {
        self.remove_worktree_except(path, None)
    }

    /// [`Repo::remove_worktree`], which saves nothing if the worktree's code is that of `kept`, a snapshot that the
    /// caller has a use for.
    pub fn remove_worktree_except(
        &self,
        path: impl AsRef<Path>,
        kept: Option<&Snapshot>,
    ) -> Result<Option<Saved>> {
        let path = paths::canonical_so_far(path.as_ref()).map_err(Error::io(path.as_ref()))?;
        let _lock = self.lock_worktrees()?;
        if !self.linked_worktrees()?.contains(&path) {
            return Ok(None);
        }
        if path.exists() && Location::at(&path).is_none() {
            // Without its `.git` file, git would neither look into the worktree nor remove it.
            self.git_write("worktree").arg("repair").run()?;
        }
        let saved = self
            .in_worktree(&path)
            .map(|worker| worker.save_if_unique(kept))
            .transpose()?
            .flatten();
        // The second `--force` is for the lock that an interrupted `worktree add` leaves.
        self.git_write("worktree")
            .args(["remove", "--force", "--force"])
            .arg(&path)
            .run()?;
        Ok(saved)
    }

    /// The other linked worktrees of this repository in or below `dir`, even those whose folder is gone.
    pub fn worktrees_under(&self, dir: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let dir = paths::canonical_so_far(dir.as_ref()).map_err(Error::io(dir.as_ref()))?;
        let mut worktrees = self.linked_worktrees()?;
        worktrees.retain(|worktree| worktree.starts_with(&dir));
        Ok(worktrees)
    }

    fn linked_worktrees(&self) -> Result<Vec<PathBuf>> {
        let linked = self.worktrees()?.into_iter().skip(1);
        Ok(linked
            .filter(|worktree| *worktree != self.location.top)
            .collect())
    }

    /// The top folders of all worktrees, the main one first.
    pub(crate) fn worktrees(&self) -> Result<Vec<PathBuf>> {
        if !self.has_linked_worktrees() {
            return Ok(vec![self.location.top.clone()]);
        }
        let list = self
            .git_read("worktree")
            .args(["list", "--porcelain", "-z"])
            .run()?;
        let all = program::records(&list)
            .filter_map(|record| record.strip_prefix(b"worktree "))
            .map(paths::native);
        Ok(all.collect())
    }

    pub(crate) fn has_linked_worktrees(&self) -> bool {
        self.location.common_dir().join("worktrees").exists()
    }

    pub(crate) fn in_worktree(&self, top: &Path) -> Option<Repo> {
        Some(Repo {
            location: Location::at(top)?,
            lock: None,
            ..self.clone()
        })
    }

    fn save_if_unique(&self, kept: Option<&Snapshot>) -> Result<Option<Saved>> {
        if let Some(kept) = kept
            && self.snapshot()?.code == kept.code
        {
            return Ok(None);
        }
        let mut trees = self.trees();
        let scan = self.scan(&mut trees, Scope::EvenSecrets)?;
        if scan.on_disk.is_empty() && !self.is_on_no_ref(scan.head.as_ref())? {
            return Ok(None);
        }
        let name = self
            .location
            .top
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        self.save_scan(&format!("worktree {name}"), &mut trees, &scan)
            .map(Some)
    }

    fn is_on_no_ref(&self, commit: Option<&Oid>) -> Result<bool> {
        let Some(commit) = commit else {
            return Ok(false);
        };
        let unique = self
            .git_read("rev-list")
            .args([
                "-1",
                commit.as_str(),
                "--not",
                "--branches",
                "--glob=refs/gsd/*",
                "--",
            ])
            .run()?;
        Ok(!unique.is_empty())
    }

    /// git reads every worktree's files while it adds or removes one, and fails on any that are half written.
    fn lock_worktrees(&self) -> Result<File> {
        self.lock_shared("worktrees")
    }

    /// Takes a lock that all worktrees of the repository share.
    pub(crate) fn lock_shared(&self, name: &str) -> Result<File> {
        let folder = self.location.common_dir().join("gsd-git");
        let take = || {
            fs::create_dir_all(&folder)?;
            let file = File::create(folder.join(name))?;
            file.lock()?;
            Ok(file)
        };
        take().map_err(Error::io(&folder))
    }
}
