//! The project as other branches and worktrees have it.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use crate::tree::Trees;
use crate::{Error, Oid, Repo, Result, paths, scratch};

impl Repo {
    /// The local and remote-tracking branches with their tips, the latter without the remote's name.
    pub fn all_branches(&self) -> Result<Vec<(String, Oid)>> {
        let objects = self.objects();
        let mut branches = Vec::new();
        for (folder, parts) in [("refs/heads/", 3), ("refs/remotes/", 4)] {
            for (reference, tip) in objects.refs_under(folder)? {
                let name = reference.splitn(parts, '/').last().unwrap_or_default();
                branches.push((name.to_owned(), tip));
            }
        }
        Ok(branches)
    }

    /// The folders two levels down in the own folder, such as `.gsd/a/b`, on every branch and in every stash and worktree.
    pub fn own_folders_anywhere(&self) -> Result<BTreeSet<String>> {
        let mut trees = self.trees();
        let mut found = BTreeSet::new();
        let mut commits: Vec<_> = self
            .all_branches()?
            .into_iter()
            .map(|(_, tip)| tip)
            .collect();
        for stash in self.stashes()? {
            // The parents after the first hold the index and the untracked files.
            commits.extend(trees.objects.commit(&stash)?.parents.into_iter().skip(1));
            commits.push(stash);
        }
        for commit in commits {
            let tree = trees.of_commit(&commit)?;
            for folder in subfolders(&mut trees, &tree, &self.own_folder)? {
                found.extend(subfolders(&mut trees, &tree, &folder)?);
            }
        }
        for top in self.worktrees()? {
            let own_folder = top.join(paths::native(&self.own_folder));
            for place in scratch::children(&own_folder).flat_map(|it| scratch::children(&it)) {
                if let Ok(path) = place.strip_prefix(&top)
                    && place.is_dir()
                {
                    found.insert(paths::from_native(path));
                }
            }
        }
        Ok(found.iter().map(|path| self.shown(path)).collect())
    }

    /// Keeps the other worktrees from taking a new id, until the file is dropped.
    pub fn lock_ids(&self) -> Result<File> {
        self.lock_shared("ids")
    }

    /// The other worktree that has a branch checked out, if any.
    pub fn checked_out_elsewhere(&self, branch: &str) -> Result<Option<PathBuf>> {
        match self.require_not_checked_out(branch) {
            Err(Error::CheckedOutElsewhere { path, .. }) if path != self.location.top => {
                Ok(Some(path))
            }
            Ok(()) | Err(Error::CheckedOutElsewhere { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Creates a branch without switching to it.
    pub fn create_branch(&self, name: &str, commit: &Oid) -> Result<()> {
        let reference = crate::branches::branch_ref(name)?;
        self.git_write("update-ref")
            .args([&reference, commit.as_str(), ""])
            .run()
            .map(drop)
    }

    /// Moves a branch forward to `commit`, with the files of whichever worktree has it checked out.
    ///
    /// On [`Error::NotContained`], [`Error::InTheWay`] or [`Error::Busy`] nothing has changed.
    pub fn fast_forward(&self, branch: &str, commit: &Oid) -> Result<()> {
        let tip = self.existing_tip(branch)?;
        if !self.is_ancestor(&tip, commit)? {
            return Err(Error::NotContained {
                branch: commit.to_string(),
                missing: branch.into(),
            });
        }
        let checkout = match self.require_not_checked_out(branch) {
            Err(Error::CheckedOutElsewhere { path, .. }) => self.in_worktree(&path),
            other => other.map(|()| None)?,
        };
        let Some(checkout) = checkout else {
            let reference = crate::branches::branch_ref(branch)?;
            let update = self
                .git_write("update-ref")
                .args(["-m", "gsd: fast-forward", &reference]);
            return update.args([commit.as_str(), tip.as_str()]).run().map(drop);
        };
        checkout.require_on(branch)?;
        checkout.require_room_for(commit)?;
        let merge = checkout
            .git_write("merge")
            .args(["--quiet", "--ff-only", "--no-autostash"]);
        merge
            .args(["--no-squash", "--no-overwrite-ignore", commit.as_str()])
            .run()
            .map(drop)
    }

    /// Those of these folders that are repositories of their own, and no submodules, each with its uncommitted files.
    pub fn dirty_nested_repositories(
        &self,
        folders: &BTreeSet<String>,
    ) -> Result<Vec<(String, Vec<String>)>> {
        let mut dirty = Vec::new();
        for folder in folders {
            let Ok(path) = self.resolve(folder) else {
                continue;
            };
            let Some(nested) = self.in_worktree(&self.on_disk(&path)) else {
                continue;
            };
            let mut trees = self.trees();
            let tree = trees.of_commit(&self.head_commit()?)?;
            if trees
                .find(&tree, &path)?
                .is_some_and(|entry| entry.is_submodule())
            {
                continue;
            }
            // A broken repository is no reason to stop the one around it.
            let files = nested.uncommitted_files().unwrap_or_default();
            let files = self.listed(files.iter().map(|file| [&path[..], b"/", file].concat()));
            if !files.is_empty() {
                dirty.push((folder.clone(), files));
            }
        }
        Ok(dirty)
    }
}

fn subfolders(trees: &mut Trees<'_>, tree: &Oid, folder: &[u8]) -> Result<Vec<Vec<u8>>> {
    let Some(entry) = trees.find(tree, folder)?.filter(|entry| entry.is_folder()) else {
        return Ok(Vec::new());
    };
    let inside = trees
        .listing(&entry.id)?
        .iter()
        .filter(|(_, entry)| entry.is_folder());
    Ok(inside
        .map(|(name, _)| [folder, b"/", name].concat())
        .collect())
}
