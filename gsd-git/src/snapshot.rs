use serde::{Deserialize, Serialize};

use crate::left_out::Filter;
use crate::paths::{self, GitPath};
use crate::status::{FileStatus, State, Status, Untracked};
use crate::tree::{self, Difference, Edits, Entry, Trees};
use crate::{Error, LeftOut, Oid, Repo, Result, program};

/// The whole working tree at one moment, with the files that are untracked but not ignored.
///
/// Its objects are in the repository, where git may prune them after some weeks unless [`Repo::pin`] keeps them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Snapshot {
    /// The commit that was checked out.
    pub head: Oid,
    /// The files.
    pub tree: Oid,
    /// Identifies the files outside the own folder: equal ids mean equal code.
    pub code: Oid,
    /// What was on disk and is not in `tree`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
}

/// A file that differs between two snapshots.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// Its path; the new one if it was renamed.
    pub path: String,
    /// What happened to it.
    pub kind: ChangeKind,
}

/// What happened to a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    /// It is new.
    Added,
    /// Its content, mode or type changed.
    Modified,
    /// It is gone.
    Deleted,
    /// It moved, and may also have changed.
    Renamed {
        /// Its old path.
        from: String,
    },
}

/// The working tree, as edits to HEAD's tree.
pub(crate) struct Scan {
    pub(crate) head: Option<Oid>,
    pub(crate) head_tree: Option<Oid>,
    pub(crate) on_disk: Edits,
    pub(crate) staged: Edits,
    pub(crate) left_out: Vec<LeftOut>,
    /// Ignored files and folders, if they were asked for.
    pub(crate) ignored: Vec<GitPath>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Everything,
    /// For a working tree that is about to be deleted.
    EvenSecrets,
    OwnFolder,
}

impl Repo {
    /// Records the working tree. This adds objects and changes nothing else.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let mut trees = self.trees();
        let scan = self.scan(&mut trees, Scope::Everything)?;
        self.snapshot_from(&mut trees, &scan)
    }

    pub(crate) fn snapshot_from(&self, trees: &mut Trees<'_>, scan: &Scan) -> Result<Snapshot> {
        let head = scan.head.clone().ok_or(Error::NoCommit)?;
        let tree = trees.edit(scan.head_tree.as_ref(), &scan.on_disk)?;
        Ok(Snapshot {
            head,
            code: trees.without(&tree, &self.own_folder)?,
            tree,
            left_out: scan.left_out.clone(),
        })
    }

    /// The snapshot of a clean checkout of `commit`.
    pub fn snapshot_of(&self, commit: &Oid) -> Result<Snapshot> {
        let mut trees = self.trees();
        let tree = trees.of_commit(commit)?;
        Ok(Snapshot {
            head: commit.clone(),
            code: trees.without(&tree, &self.own_folder)?,
            tree,
            left_out: Vec::new(),
        })
    }

    /// The same checkpoint on top of HEAD: each file that a commit has changed since is taken as committed.
    pub fn advance(&self, checkpoint: &Snapshot) -> Result<Snapshot> {
        let head = self.head_commit()?;
        let committed = self.differences(&checkpoint.head, &head)?;
        self.with_committed(checkpoint, head, &committed)
    }

    pub(crate) fn with_committed(
        &self,
        checkpoint: &Snapshot,
        head: Oid,
        committed: &[Difference],
    ) -> Result<Snapshot> {
        let committed = tree::edits_of(committed);
        let mut trees = self.trees();
        let tree = trees.edit(Some(&checkpoint.tree), &committed)?;
        let mut left_out = checkpoint.left_out.clone();
        left_out.retain(|file| {
            !self
                .resolve(&file.path)
                .is_ok_and(|path| committed.contains_key(&path))
        });
        Ok(Snapshot {
            head,
            code: trees.without(&tree, &self.own_folder)?,
            tree,
            left_out,
        })
    }

    /// `base`, with these files or folders as `source` has them.
    pub fn graft(
        &self,
        base: &Snapshot,
        source: &Snapshot,
        paths: &[impl AsRef<str>],
    ) -> Result<Snapshot> {
        let wanted: Vec<_> = paths
            .iter()
            .filter_map(|path| self.resolve(path.as_ref()).ok())
            .collect();
        let mut taken = self.code_differences(&base.tree, &source.tree)?;
        taken.retain(|difference| {
            wanted
                .iter()
                .any(|path| paths::within(&difference.path, path))
        });
        let mut trees = self.trees();
        let tree = trees.edit(Some(&base.tree), &tree::edits_of(&taken))?;
        Ok(Snapshot {
            code: trees.without(&tree, &self.own_folder)?,
            tree,
            ..base.clone()
        })
    }

    /// The files in the own folder that differ between two snapshots.
    pub fn own_changes(&self, before: &Snapshot, after: &Snapshot) -> Result<Vec<String>> {
        self.own_changes_between(&before.tree, &after.tree)
    }

    /// The same for two commits or trees. It writes nothing.
    pub fn own_changes_between(&self, before: &Oid, after: &Oid) -> Result<Vec<String>> {
        let all = self.differences(before, after)?;
        let own = all
            .iter()
            .filter(|difference| paths::within(&difference.path, &self.own_folder));
        Ok(own.map(|difference| self.shown(&difference.path)).collect())
    }

    /// How the code differs between two snapshots, sorted by path.
    pub fn changes(&self, before: &Snapshot, after: &Snapshot) -> Result<Vec<Change>> {
        if before.code == after.code {
            return Ok(Vec::new());
        }
        let differences = self.code_differences(&before.tree, &after.tree)?;
        let may_have_renames = differences.iter().any(|file| file.old.is_none())
            && differences.iter().any(|file| file.new.is_none());
        let mut changes = if may_have_renames {
            self.changes_with_renames(before, after)?
        } else {
            differences
                .iter()
                .map(|file| self.change_of(file))
                .collect()
        };
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(changes)
    }

    fn change_of(&self, difference: &Difference) -> Change {
        let kind = match (&difference.old, &difference.new) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        Change {
            path: self.shown(&difference.path),
            kind,
        }
    }

    fn changes_with_renames(&self, before: &Snapshot, after: &Snapshot) -> Result<Vec<Change>> {
        let diff = self.git_private("diff-tree").without_index().args([
            "-r",
            "-z",
            "--name-status",
            "--find-renames",
        ]);
        let own_folder = paths::native(&[b":(exclude,literal)", &self.own_folder[..]].concat());
        let output = diff
            .args([
                "--ignore-submodules=none",
                before.tree.as_str(),
                after.tree.as_str(),
                "--",
            ])
            .arg(own_folder)
            .run()?;
        let mut records = program::records(&output);
        let mut changes = Vec::new();
        while let (Some(letter), Some(mut path)) = (records.next(), records.next()) {
            let kind = match letter {
                b"A" => ChangeKind::Added,
                b"D" => ChangeKind::Deleted,
                [b'R', ..] => {
                    let from = self.shown(path);
                    path = records
                        .next()
                        .ok_or_else(|| Error::unreadable("diff-tree"))?;
                    ChangeKind::Renamed { from }
                }
                _ => ChangeKind::Modified,
            };
            changes.push(Change {
                path: self.shown(path),
                kind,
            });
        }
        Ok(changes)
    }

    /// The content of each file as git stores it, so with LF line ends under `autocrlf` and as a pointer under LFS.
    /// `None` stands for a path that is no file in the snapshot.
    pub fn read_files(
        &self,
        snapshot: &Snapshot,
        paths: &[impl AsRef<str>],
    ) -> Result<Vec<Option<Vec<u8>>>> {
        self.read_from(&snapshot.tree, paths)
    }

    /// [`Repo::read_files`] for a commit. It writes nothing.
    pub fn read_committed(
        &self,
        commit: &Oid,
        paths: &[impl AsRef<str>],
    ) -> Result<Vec<Option<Vec<u8>>>> {
        self.read_from(&self.trees().of_commit(commit)?, paths)
    }

    fn read_from(&self, tree: &Oid, paths: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<u8>>>> {
        let mut trees = self.trees();
        let read = |path: &str| {
            let Ok(path) = self.resolve(path) else {
                return Ok(None);
            };
            let file = trees
                .find(tree, &path)?
                .filter(|entry| !entry.is_folder() && !entry.is_submodule());
            file.map(|entry| trees.objects.read(&entry.id)).transpose()
        };
        paths.iter().map(AsRef::as_ref).map(read).collect()
    }

    /// Whether committing the own folder would change anything.
    pub fn own_folder_changed(&self) -> Result<bool> {
        let mut trees = self.trees();
        let scan = self.scan(&mut trees, Scope::OwnFolder)?;
        Ok(!scan.on_disk.is_empty()
            && Some(trees.edit(scan.head_tree.as_ref(), &scan.on_disk)?) != scan.head_tree)
    }

    pub(crate) fn scan(&self, trees: &mut Trees<'_>, scope: Scope) -> Result<Scan> {
        self.scan_with(trees, scope, Untracked::Listed)
    }

    pub(crate) fn scan_with(
        &self,
        trees: &mut Trees<'_>,
        scope: Scope,
        untracked: Untracked,
    ) -> Result<Scan> {
        let folder = (scope == Scope::OwnFolder).then_some(&self.own_folder[..]);
        let Status {
            head,
            files,
            ignored,
        } = Status::read(self.git_private("status"), untracked, folder)?;
        let head_tree = head
            .as_ref()
            .map(|head| trees.of_commit(head))
            .transpose()?;
        let in_index = files
            .iter()
            .filter(|file| matches!(file.state, State::Staged | State::Changed));
        let staged = in_index
            .map(|file| (file.path.clone(), file.in_index.clone()))
            .collect();

        let (files, left_out) = Filter::new(self, head_tree.clone(), scope).apply(trees, files)?;
        let (known, unknown): (Vec<_>, Vec<_>) = files
            .into_iter()
            .partition(|file| file.state == State::Staged);
        let entry = |file: FileStatus| (file.path, file.in_index);
        let mut on_disk: Edits = known.into_iter().map(entry).collect();
        on_disk.extend(self.store_files(unknown.into_iter().map(entry).collect())?);
        Ok(Scan {
            head,
            head_tree,
            on_disk,
            staged,
            left_out,
            ignored,
        })
    }

    /// Stores files as `git add` would, through an index that holds nothing else.
    ///
    /// Each comes with its entry in the user's index, from which git takes the mode and the line ends on file systems
    /// and settings that hide them.
    pub(crate) fn store_files(&self, mut files: Edits) -> Result<Edits> {
        let present: Vec<_> = files
            .iter()
            .filter(|(path, entry)| self.is_on_disk(path, entry.as_ref()))
            .collect();
        let names = program::terminated(present.iter().map(|(path, _)| path));
        let known = program::terminated(
            present
                .iter()
                .filter_map(|(path, entry)| Some(entry.as_ref()?.record(path))),
        );
        for entry in files.values_mut() {
            *entry = None;
        }
        if names.is_empty() {
            return Ok(files);
        }
        let index = self.empty_index()?;
        if !known.is_empty() {
            index
                .partial("update-index")
                .args(["-z", "--index-info"])
                .input(known)
                .run()?;
        }
        let add = index
            .partial("update-index")
            .setting("core.safecrlf=false")
            .setting("core.ignoreStat=false");
        add.args(["--add", "--remove", "--replace", "-z", "--stdin"])
            .input(names)
            .run()?;
        if let Some(entries) = self.objects().index_entries(&index.file) {
            files.extend(entries);
            return Ok(files);
        }
        for record in program::records(&index.partial("ls-files").args(["--stage", "-z"]).run()?) {
            let (path, entry) = crate::index::parse_entry(record)?;
            files.insert(path, entry);
        }
        Ok(files)
    }

    fn is_on_disk(&self, path: &[u8], tracked: Option<&Entry>) -> bool {
        let Ok(found) = self.on_disk(path).symlink_metadata() else {
            return false;
        };
        (found.is_file()
            || found.is_symlink()
            || (found.is_dir() && tracked.is_some_and(Entry::is_submodule)))
            && !paths::folders(path).any(|folder| self.on_disk(folder).is_symlink())
    }
}
