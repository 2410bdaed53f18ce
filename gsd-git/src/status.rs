//! How the index and the working tree differ from HEAD.

use std::collections::BTreeSet;
use std::fs;

use crate::left_out::Filter;
use crate::paths::{self, GitPath};
use crate::program::{self, Git};
use crate::snapshot::Scope;
use crate::tree::Entry;
use crate::{Error, Oid, Repo, Result, Snapshot};

pub(crate) struct Status {
    pub(crate) head: Option<Oid>,
    /// A file that was taken out of the index but is still on disk comes twice: as tracked, then as untracked.
    pub(crate) files: Vec<FileStatus>,
    pub(crate) ignored: Vec<GitPath>,
}

pub(crate) struct FileStatus {
    pub(crate) path: GitPath,
    pub(crate) in_head: bool,
    pub(crate) in_index: Option<Entry>,
    pub(crate) state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    /// On disk as it is in the index.
    Staged,
    /// On disk otherwise than in the index, or not at all.
    Changed,
    Unmerged,
    Untracked,
    /// An untracked folder with a repository of its own.
    NestedRepository,
}

/// Whether a [`Status`] has the untracked files.
#[derive(Clone, Copy)]
pub(crate) enum Untracked {
    Listed,
    /// With the ignored ones too, where an ignored folder stands for all that is in it.
    WithIgnored,
    Skipped,
}

impl Status {
    /// `git` is the `status` command, and `folder` limits it.
    pub(crate) fn read(git: Git<'_>, untracked: Untracked, folder: Option<&[u8]>) -> Result<Self> {
        let output = git
            .args([
                "--porcelain=v2",
                "-z",
                "--branch",
                "--no-ahead-behind",
                "--no-renames",
                "--ignore-submodules=dirty",
            ])
            .args(matches!(untracked, Untracked::WithIgnored).then_some("--ignored=matching"))
            .args([
                match untracked {
                    Untracked::Listed | Untracked::WithIgnored => "--untracked-files=all",
                    Untracked::Skipped => "--untracked-files=no",
                },
                "--",
            ])
            .args(folder.map(|folder| paths::native(&paths::literal(folder))))
            .run()?;
        let mut status = Self {
            head: None,
            files: Vec::new(),
            ignored: Vec::new(),
        };
        for record in program::records(&output) {
            if let Some(commit) = record.strip_prefix(b"# branch.oid ") {
                status.head = Oid::from_hex(commit).ok();
            } else if let Some(path) = record.strip_prefix(b"! ") {
                status
                    .ignored
                    .push(path.strip_suffix(b"/").unwrap_or(path).into());
            } else if !record.starts_with(b"#") {
                status.files.push(FileStatus::parse(record)?);
            }
        }
        Ok(status)
    }
}

impl FileStatus {
    fn parse(record: &[u8]) -> Result<Self> {
        if let Some(path) = record.strip_prefix(b"? ") {
            let (path, state) = match path.strip_suffix(b"/") {
                Some(folder) => (folder, State::NestedRepository),
                None => (path, State::Untracked),
            };
            return Ok(Self {
                path: path.into(),
                in_head: false,
                in_index: None,
                state,
            });
        }
        let count = if record.starts_with(b"u") { 11 } else { 9 };
        match record
            .splitn(count, |&byte| byte == b' ')
            .collect::<Vec<_>>()[..]
        {
            [
                b"1",
                [_, on_disk],
                _,
                head_mode,
                index_mode,
                _,
                _,
                index_id,
                path,
            ] => Ok(Self {
                path: path.into(),
                in_head: head_mode != b"000000",
                in_index: Entry::parse(index_mode, index_id)?,
                state: if *on_disk == b'.' {
                    State::Staged
                } else {
                    State::Changed
                },
            }),
            [b"u", _, _, _, our_mode, _, _, _, our_id, _, path] => {
                let ours = Entry::parse(our_mode, our_id)?;
                Ok(Self {
                    path: path.into(),
                    in_head: ours.is_some(),
                    in_index: ours,
                    state: State::Unmerged,
                })
            }
            _ => Err(Error::unreadable("status")),
        }
    }
}

impl Repo {
    /// The tracked code with uncommitted changes, staged or not. It writes nothing.
    pub fn dirty_tracked(&self) -> Result<Vec<String>> {
        let status = Status::read(self.git_read("status"), Untracked::Skipped, None)?;
        let mut trees = self.trees();
        let head_tree = status.head.map(|head| trees.of_commit(&head)).transpose()?;
        let filter = Filter::new(self, head_tree, Scope::Everything);
        let mut dirty = Vec::new();
        for file in status.files {
            // A nested repository is not tracked just because `git add` has staged it.
            if self.is_code(&file.path) && !filter.is_stray_gitlink(&mut trees, &file)? {
                dirty.push(file.path);
            }
        }
        Ok(self.listed(dirty))
    }

    pub(crate) fn uncommitted_files(&self) -> Result<Vec<GitPath>> {
        let status = Status::read(self.git_read("status"), Untracked::Listed, None)?;
        Ok(status.files.into_iter().map(|file| file.path).collect())
    }

    /// The code that was added, changed or deleted since a revision, committed or not, without the files that a
    /// snapshot leaves out. It writes nothing.
    pub fn changed_since(&self, revision: &str) -> Result<Vec<String>> {
        let since = self
            .parse_revision(revision)?
            .ok_or_else(|| Error::NotFound {
                name: revision.into(),
            })?;
        let status = Status::read(self.git_read("status"), Untracked::Listed, None)?;
        let head = status.head.ok_or(Error::NoCommit)?;
        let mut changed: BTreeSet<_> = self
            .differences(&since, &head)?
            .into_iter()
            .map(|found| found.path)
            .collect();
        let mut trees = self.trees();
        let filter = Filter::new(self, Some(trees.of_commit(&head)?), Scope::Everything);
        let (kept, _) = filter.apply(&mut trees, status.files)?;
        changed.extend(kept.into_iter().map(|file| file.path));
        Ok(self.listed(changed.iter().filter(|path| self.is_code(path))))
    }

    /// The ignored files on disk, outside the own folder. A folder stands for all that is in it. This writes nothing.
    pub fn ignored(&self) -> Result<Vec<String>> {
        let output = self
            .git_read("ls-files")
            .args([
                "--others",
                "--ignored",
                "--exclude-standard",
                "--directory",
                "-z",
            ])
            .run()?;
        let paths = program::records(&output).map(|path| path.strip_suffix(b"/").unwrap_or(path));
        let listed = self.listed(paths.filter(|path| self.is_code(path)));
        // git lists both a folder that holds only ignored files, and those files.
        let is_outermost = |path: &&String| {
            let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            !folders.any(|folder| {
                listed
                    .binary_search_by(|it| it.as_str().cmp(folder))
                    .is_ok()
            })
        };
        Ok(listed.iter().filter(is_outermost).cloned().collect())
    }

    /// The submodules with uncommitted changes inside them, which no snapshot or commit here holds.
    pub fn dirty_submodules(&self) -> Result<Vec<String>> {
        if !self.location().top.join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let status = self
            .git_read("status")
            .args([
                "--porcelain=v2",
                "-z",
                "--no-renames",
                "--ignore-submodules=none",
            ])
            .run()?;
        // `1 XY Scmu` and five more fields come before the path; `m` and `u` tell of changed and untracked files.
        let dirty = program::records(&status).filter_map(|record| {
            let fields: Vec<_> = record.splitn(9, |byte| *byte == b' ').collect();
            let [b"1", _, [b'S', _, inside @ ..], .., path] = fields[..] else {
                return None;
            };
            (inside != b"..").then_some(path)
        });
        Ok(self.listed(dirty))
    }

    /// Those of these files that a snapshot lacks, and that its `.gitignore` files ignore.
    pub fn ignored_by(
        &self,
        snapshot: &Snapshot,
        files: &[impl AsRef<str>],
    ) -> Result<Vec<String>> {
        let mut trees = self.trees();
        let scratch = self.scratch()?;
        let mut absent = Vec::new();
        for file in files {
            let path = self.resolve(file.as_ref())?;
            if trees.find(&snapshot.tree, &path)?.is_none() {
                absent.push(path);
            }
        }
        // git reads rules only from a working tree, so it gets one that holds nothing else.
        let top = scratch.path().join("rules");
        let folders: BTreeSet<_> = absent
            .iter()
            .flat_map(|path| paths::folders(path))
            .chain([&[][..]])
            .collect();
        for folder in folders {
            let place = top.join(paths::native(folder));
            fs::create_dir_all(&place).map_err(Error::io(&place))?;
            let rules = trees.find(&snapshot.tree, &[folder, b"/.gitignore"].concat())?;
            if let Some(rules) = rules.filter(|entry| !entry.is_folder() && !entry.is_submodule()) {
                fs::write(place.join(".gitignore"), trees.objects.read(&rules.id)?)
                    .map_err(Error::io(&place))?;
            }
        }
        let check = self
            .git_read("check-ignore")
            .env("GIT_DIR", &self.location.git_dir)
            .env("GIT_WORK_TREE", &top);
        let names = program::terminated(absent.iter().map(|path| [b"./", &path[..]].concat()));
        let ignored = check
            .args(["--no-index", "-z", "--stdin"])
            .input(names)
            .answer()?
            .unwrap_or_default();
        Ok(self.listed(program::records(&ignored).filter_map(|path| path.strip_prefix(b"./"))))
    }

    /// Whether the own folder can be committed: it cannot if it is ignored or a symlink.
    pub fn commits_own_folder(&self) -> Result<bool> {
        if self.own_folder_is_foreign() {
            return Ok(false);
        }
        let probe = program::terminated([[b"./", &self.own_folder[..], b"/any"].concat()]);
        if self
            .git_read("check-ignore")
            .args(["--no-index", "-z", "--stdin"])
            .input(probe)
            .answer()?
            .is_none()
        {
            return Ok(true);
        }
        // The rules may ignore everything and then let some files back in.
        let unignored = self.git_read("ls-files").without_index().args([
            "-z",
            "--others",
            "--exclude-standard",
            "--",
        ]);
        Ok(!unignored
            .arg(paths::native(&paths::literal(&self.own_folder)))
            .run()?
            .is_empty())
    }

    /// Whether the own folder is a link or a repository, so that its files are not this repository's.
    pub(crate) fn own_folder_is_foreign(&self) -> bool {
        let folder = self.on_disk(&self.own_folder);
        folder.is_symlink() || folder.join(".git").exists()
    }
}
