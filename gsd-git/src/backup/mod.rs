//! Saving whatever an agent could destroy before it starts, and finding out afterwards what it did destroy.
//!
//! Uncommitted work goes under a ref. Ignored and left-out files may hold secrets, so they are copied to a private
//! folder in the git directory, which no push or clone carries.

mod copies;
mod hidden;
mod refs;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use self::copies::Copies;
use crate::paths::{self, GitPath};
use crate::snapshot::Scope;
use crate::status::Untracked;
use crate::tree::{Edits, Entry};
use crate::{Error, Oid, Repo, Result, Saved, Snapshot, program};

/// What [`Repo::back_up`] saved. Keep it for [`Repo::losses`], and for the next backup.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Backup {
    taken: Option<SystemTime>,
    /// When it was compared with the working tree, and so let go.
    released: Option<SystemTime>,
    head: Option<Oid>,
    /// The uncommitted versions of files, by path from the top.
    on_disk: BTreeMap<String, Entry>,
    /// Versions that only the index held.
    staged: BTreeMap<String, Entry>,
    /// The local branches, the tags and the stash.
    refs: Vec<(String, Oid)>,
    copies: Copies,
}

impl Backup {
    /// Whether it has been taken, and waits for [`Repo::losses`].
    fn is_pending(&self) -> bool {
        self.taken.is_some() && self.released.is_none()
    }

    /// The untracked or ignored folders that were repositories of their own.
    pub fn nested_repositories(&self) -> &BTreeSet<String> {
        &self.copies.repositories
    }
}

/// Something that a [`Backup`] holds, and that is gone.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// These files were deleted or overwritten.
    Files(Vec<String>, Saved),
    /// The commits of this branch or tag, or of the stash, are no longer under any ref.
    Commits(String, Saved),
    /// These files of the own folder were deleted, and have been written again.
    PutBack(Vec<String>),
}

impl Repo {
    /// Saves the uncommitted, staged, left-out and ignored files, and notes where the branches are.
    ///
    /// `previous` is the last backup, whose copies are reused. Files for which `is_exempt` holds are not watched.
    pub fn back_up(
        &self,
        previous: &Backup,
        is_exempt: impl Fn(&str) -> bool,
    ) -> Result<(Backup, Snapshot)> {
        let taken = SystemTime::now();
        let mut trees = self.trees();
        let scan = self.scan_with(&mut trees, Scope::Everything, Untracked::WithIgnored)?;
        let snapshot = self.snapshot_from(&mut trees, &scan)?;
        let head_tree = trees.of_commit(&snapshot.head)?;
        let mut uncommitted = |edits: &Edits| -> Result<BTreeMap<String, Entry>> {
            let mut files = BTreeMap::new();
            for (path, entry) in edits {
                if let Some(entry) = entry
                    && !entry.is_submodule()
                    && !is_exempt(&self.shown(path))
                    && trees.find(&head_tree, path)?.as_ref() != Some(entry)
                {
                    files.insert(paths::to_text(path), entry.clone());
                }
            }
            Ok(files)
        };
        let on_disk = uncommitted(&scan.on_disk)?;
        let mut staged = uncommitted(&scan.staged)?;
        staged.retain(|path, entry| on_disk.get(path) != Some(entry));
        if !on_disk.is_empty() || !staged.is_empty() {
            let commit = self.commit_scan("backup", &mut trees, &scan)?;
            self.update_refs(&[(self.own_refs("backup"), Some(commit))])?;
        }
        let backup = Backup {
            taken: Some(taken),
            released: None,
            head: Some(snapshot.head.clone()),
            on_disk,
            staged,
            refs: self.watched_refs()?,
            copies: self.copy_unsaved(&scan, previous, &is_exempt)?,
        };
        Ok((backup, snapshot))
    }

    /// Notes only the branches, tags and stashes, which an agent in another worktree shares. It needs no release.
    pub fn back_up_refs(&self) -> Result<Backup> {
        Ok(Backup {
            taken: Some(SystemTime::now()),
            head: Some(self.head_commit()?),
            refs: self.watched_refs()?,
            ..Backup::default()
        })
    }

    /// What has been destroyed since a backup, each with its way back. A file counts if it is gone, or has lost lines
    /// that no commit held. Call [`Repo::release_backup`] once the person has been told.
    pub fn losses(&self, backup: &mut Backup) -> Result<Vec<Loss>> {
        let Some(head) = backup.head.clone().filter(|_| backup.is_pending()) else {
            return Ok(Vec::new());
        };
        let mut losses = Vec::new();
        let mut lost = self.lost_versions(&head, &backup.on_disk)?;
        let deleted_plans: Vec<_> = lost
            .extract_if(.., |path, _| {
                !self.is_code(path) && !self.on_disk(path).exists()
            })
            .collect();
        let mut put_back = Vec::new();
        for (path, entry) in deleted_plans {
            let Some(entry) = entry else { continue };
            write_new(self.on_disk(&path), &self.objects().read(&entry.id)?)?;
            put_back.push(path);
        }
        let mut lost_staged = self.lost_versions(&head, &backup.staged)?;
        self.drop_still_staged(&mut lost_staged)?;
        for (label, files) in [("staged", lost_staged), ("uncommitted", lost)] {
            if !files.is_empty() {
                losses.push(Loss::Files(
                    self.listed(files.keys()),
                    self.save_entries(label, &files)?,
                ));
            }
        }
        losses.extend(self.lost_copies(&mut backup.copies, &mut put_back)?);
        if !put_back.is_empty() {
            losses.push(Loss::PutBack(self.listed(put_back)));
        }
        losses.extend(self.lost_commits(&backup.refs)?);
        backup.released = Some(SystemTime::now());
        Ok(losses)
    }

    /// Deletes the ref of a backup that has served.
    pub fn release_backup(&self) -> Result<()> {
        let reference = self.own_refs("backup");
        if self.objects().target(&reference)?.is_none() {
            return Ok(());
        }
        self.update_refs(&[(reference, None)])
    }

    /// Stops watching the uncommitted versions of these files.
    pub fn exempt(&self, backup: &mut Backup, files: &[String]) {
        for path in files.iter().filter_map(|file| self.resolve(file).ok()) {
            backup.on_disk.remove(&paths::to_text(&path));
            backup.staged.remove(&paths::to_text(&path));
        }
    }

    /// Saves the uncommitted code of a snapshot that has since been deleted or overwritten, if there is any.
    pub fn losses_since(&self, snapshot: &Snapshot) -> Result<Option<Loss>> {
        let uncommitted = self
            .code_differences(&snapshot.head, &snapshot.tree)?
            .into_iter();
        let versions = uncommitted
            .filter(|file| !file.involves_submodule())
            .filter_map(|file| Some((paths::to_text(&file.path), file.new?)))
            .collect();
        let lost = self.lost_versions(&snapshot.head, &versions)?;
        if lost.is_empty() {
            return Ok(None);
        }
        Ok(Some(Loss::Files(
            self.listed(lost.keys()),
            self.save_entries("uncommitted", &lost)?,
        )))
    }

    /// Those of these versions whose uncommitted content the working tree no longer has.
    fn lost_versions(&self, head: &Oid, versions: &BTreeMap<String, Entry>) -> Result<Edits> {
        let mut lost = Edits::new();
        if versions.is_empty() {
            return Ok(lost);
        }
        let versions: Edits = versions
            .iter()
            .map(|(path, entry)| (paths::to_bytes(path), Some(entry.clone())))
            .collect();
        // The files are read directly, since a snapshot would miss those that are ignored by now.
        let mut now = self.store_files(versions.clone())?;
        let mut trees = self.trees();
        let head_tree = trees.of_commit(head)?;
        for (path, version) in versions {
            let Some(version) = version else { continue };
            let is_lost = match now.remove(&path).flatten() {
                None => true,
                Some(now) if now.id == version.id => false,
                Some(now) => {
                    let committed = match trees.find(&head_tree, &path)? {
                        Some(entry) if !entry.is_submodule() => trees.objects.read(&entry.id)?,
                        _ => Vec::new(),
                    };
                    let now = trees.objects.read(&now.id)?;
                    // Going back to the committed text also undoes an edit that only removed lines.
                    now == committed
                        || loses_lines(&committed, &trees.objects.read(&version.id)?, &now)
                }
            };
            if is_lost {
                lost.insert(path, Some(version));
            }
        }
        Ok(lost)
    }

    fn drop_still_staged(&self, versions: &mut Edits) -> Result<()> {
        if versions.is_empty() {
            return Ok(());
        }
        let listing = self.git_read("ls-files").args(["--stage", "-z"]).run()?;
        for record in program::records(&listing) {
            let (path, entry) = crate::index::parse_entry(record)?;
            if versions.get(&path) == Some(&entry) {
                versions.remove(&path);
            }
        }
        Ok(())
    }
}

/// Whether `after` lacks a line that `before` had added to `committed`. Indentation does not count.
fn loses_lines(committed: &[u8], before: &[u8], after: &[u8]) -> bool {
    fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
        text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii)
    }
    let kept: HashSet<_> = lines(committed).chain(lines(after)).collect();
    lines(before).any(|line| !line.is_empty() && !kept.contains(line))
}

fn write_new(file: PathBuf, content: &[u8]) -> Result<()> {
    let folder = file.parent().unwrap_or(&file);
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(&file, content))
        .map_err(Error::io(&file))
}

/// The paths of the own folder that have been written again.
type PutBack = Vec<GitPath>;
