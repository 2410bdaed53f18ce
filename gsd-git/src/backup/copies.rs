//! Private copies of the files that no snapshot holds.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Backup, Loss, PutBack, loses_lines, write_new};
use crate::paths::{self, GitPath};
use crate::snapshot::{Scan, Scope};
use crate::status::Untracked;
use crate::{Error, LeftOutReason, Repo, Result, Saved, left_out, scratch};

/// How many ignored files and folders are looked at, shallowest first.
const MOST_ENTRIES: usize = 2_000;
/// How many of those one folder may use, so that a huge one leaves room for the rest.
const MOST_PER_FOLDER: usize = 500;
/// A larger file is linked, which saves it from deletion only. So is every file after [`MOST_BYTES`].
pub(super) const LARGEST_COPY: u64 = 1 << 20;
const MOST_BYTES: u64 = 32 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Copies {
    /// By path from the top.
    files: BTreeMap<String, Copied>,
    /// Ignored files that agents made or have already overwritten, which are taken for build output.
    output: BTreeSet<String>,
    pub(super) repositories: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Copied {
    size: u64,
    modified: Option<SystemTime>,
}

impl Copied {
    fn of(file: &Metadata) -> Self {
        Self {
            size: file.len(),
            modified: file.modified().ok(),
        }
    }
}

impl Repo {
    pub(super) fn copy_unsaved(
        &self,
        scan: &Scan,
        previous: &Backup,
        is_exempt: &dyn Fn(&str) -> bool,
    ) -> Result<Copies> {
        let mut copies = Copies::default();
        let store = self.copies_folder();
        let last_launch = previous.taken.zip(previous.released);
        let mut bytes = 0;
        let hidden = self.hidden_edits(scan)?;
        let unsaved = self.unsaved_files(scan, &mut copies.repositories);
        for (path, file) in hidden.clone().into_iter().chain(unsaved) {
            if is_exempt(&self.shown(&path)) {
                continue;
            }
            let name = paths::to_text(&path);
            let state = Copied::of(&file);
            let known = previous.copies.files.get(&name);
            let is_agents = known.is_none()
                && last_launch.is_some_and(|(start, end)| {
                    state
                        .modified
                        .is_some_and(|time| start <= time && time <= end)
                });
            let is_precious = self.is_plan(&path) || left_out::is_secret(&path);
            let may_be_output = !is_precious && !hidden.contains_key(&path);
            if may_be_output && (is_agents || previous.copies.output.contains(&name)) {
                copies.output.insert(name);
                continue;
            }
            let is_small = state.size <= LARGEST_COPY && (is_precious || bytes < MOST_BYTES);
            if is_small {
                bytes += state.size;
            }
            let copy = store.join(paths::native(&path));
            let is_current = known == Some(&state) && copy.exists();
            let method = if is_small { Method::Copy } else { Method::Link };
            // What cannot be read or linked cannot be saved, and that is no reason to stop.
            if is_current || self.duplicate(&self.on_disk(&path), &copy, method).is_ok() {
                copies.files.insert(name, state);
            }
        }
        for name in previous
            .copies
            .files
            .keys()
            .filter(|name| !copies.files.contains_key(*name))
        {
            let _ = fs::remove_file(store.join(paths::native(&paths::to_bytes(name))));
        }
        Ok(copies)
    }

    fn is_plan(&self, path: &[u8]) -> bool {
        !self.is_code(path) && (path.ends_with(b".md") || path.ends_with(b".json"))
    }

    /// The left-out and ignored files, without dependencies and caches.
    fn unsaved_files(
        &self,
        scan: &Scan,
        repositories: &mut BTreeSet<String>,
    ) -> Vec<(GitPath, Metadata)> {
        let left_out = scan
            .left_out
            .iter()
            .filter(|file| file.reason != LeftOutReason::Generated);
        let left_out = left_out.filter_map(|file| self.resolve(&file.path).ok());
        let mut pending: VecDeque<GitPath> = left_out.chain(scan.ignored.iter().cloned()).collect();
        let mut room = MOST_ENTRIES;
        let mut files = Vec::new();
        while let Some(path) = pending.pop_front() {
            let place = self.on_disk(&path);
            let Ok(found) = place.symlink_metadata() else {
                continue;
            };
            if found.is_file() && !left_out::is_cache_file(&path) {
                files.push((path, found));
                continue;
            }
            if !found.is_dir() || left_out::looks_generated(&place) {
                continue;
            }
            if place.join(".git").exists() {
                // In the own folder it is another tool's worktree.
                if !self.is_code(&path) {
                    continue;
                }
                repositories.insert(self.shown(&path));
            }
            let limit = if self.is_code(&path) {
                room.min(MOST_PER_FOLDER)
            } else {
                usize::MAX
            };
            for child in scratch::children(&place)
                .filter(|child| !child.ends_with(".git"))
                .take(limit)
            {
                let name = child.file_name().unwrap_or_default().as_encoded_bytes();
                pending.push_back([&path[..], b"/", name].concat());
                room = room.saturating_sub(self.is_code(&path).into());
            }
        }
        files
    }

    pub(super) fn lost_copies(
        &self,
        copies: &mut Copies,
        put_back: &mut PutBack,
    ) -> Result<Option<Loss>> {
        let store = self.copies_folder();
        let mut lost = Vec::new();
        for (name, before) in &copies.files {
            let path = paths::to_bytes(name);
            let place = self.on_disk(&path);
            let copy = store.join(paths::native(&path));
            let is_lost = match place.metadata().map(|file| Copied::of(&file)) {
                Ok(now) if now == *before => false,
                Ok(now) => before.size <= LARGEST_COPY && was_overwritten(&copy, &place, now.size),
                Err(_) if !self.is_plan(&path) => copy.exists(),
                Err(_) => {
                    if let Ok(content) = fs::read(&copy) {
                        write_new(place, &content)?;
                        put_back.push(path);
                    }
                    continue;
                }
            };
            if is_lost {
                lost.push((path, copy));
            }
        }
        for (path, _) in &lost {
            copies.output.insert(paths::to_text(path));
        }
        self.set_aside_copies(&lost)
    }

    /// Copies the secrets and other left-out files of a worker's checkout into this working tree, where their places
    /// are free. Gives those, and saves the rest.
    pub fn bring_left_out(
        &self,
        worker: &Repo,
        since: SystemTime,
    ) -> Result<(Vec<String>, Option<Loss>)> {
        let scan = worker.scan_with(
            &mut worker.trees(),
            Scope::Everything,
            Untracked::WithIgnored,
        )?;
        let mut brought = Vec::new();
        let mut displaced = Vec::new();
        for (path, file) in worker.unsaved_files(&scan, &mut BTreeSet::new()) {
            let is_left_out = !scan
                .ignored
                .iter()
                .any(|ignored| paths::within(&path, ignored));
            let is_new = file.modified().is_ok_and(|time| time >= since);
            if !is_new || !self.is_code(&path) {
                continue;
            }
            let source = worker.on_disk(&path);
            let target = self.on_disk(&path);
            let is_wanted = is_left_out || left_out::is_secret(&path);
            let is_free = target.symlink_metadata().is_err();
            if is_wanted && is_free && copy_file(&source, &target).is_ok() {
                brought.push(path);
            } else if fs::read(&source).ok() != fs::read(&target).ok() {
                displaced.push((path, source));
            }
        }
        Ok((self.listed(brought), self.set_aside_copies(&displaced)?))
    }

    /// Keeps files for good in a new folder, from which one command copies them to the working tree.
    fn set_aside_copies(&self, files: &[(GitPath, PathBuf)]) -> Result<Option<Loss>> {
        if files.is_empty() {
            return Ok(None);
        }
        let parent = self.private_folder().join("saved");
        let create = || {
            self.create_private_folder()?;
            fs::create_dir_all(&parent)?;
            let prefix = format!("{}-", crate::save::milliseconds());
            tempfile::Builder::new().prefix(&prefix).tempdir_in(&parent)
        };
        let folder = create().map_err(Error::io(&parent))?.keep();
        for (path, source) in files {
            let target = folder.join(paths::native(path));
            self.duplicate(source, &target, Method::Link)
                .or_else(|_| copy_file(source, &target))
                .map_err(Error::io(&target))?;
        }
        let reference = folder.to_string_lossy().into_owned();
        let how_to_restore = format!(
            "cp -R {} {}",
            paths::shell_word(&format!("{reference}/.")),
            paths::shell_word(&self.location.top.to_string_lossy())
        );
        let paths = self.listed(files.iter().map(|(path, _)| path));
        Ok(Some(Loss::Files(
            paths,
            Saved {
                reference,
                how_to_restore,
            },
        )))
    }

    fn duplicate(&self, source: &Path, target: &Path, method: Method) -> io::Result<()> {
        self.create_private_folder()?;
        // An earlier copy may be a link to the very file.
        scratch::ignore_missing(fs::remove_file(target))?;
        match method {
            Method::Copy => copy_file(source, target),
            Method::Link => {
                fs::create_dir_all(target.parent().unwrap_or(target))?;
                fs::hard_link(source, target)
            }
        }
    }

    fn private_folder(&self) -> PathBuf {
        self.scratch_root().join("files")
    }

    fn copies_folder(&self) -> PathBuf {
        self.private_folder()
            .join("backup")
            .join(self.project_name())
    }

    fn create_private_folder(&self) -> io::Result<()> {
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        fs::create_dir_all(self.scratch_root())?;
        folder.recursive(true).create(self.private_folder())
    }
}

#[derive(Clone, Copy)]
enum Method {
    Copy,
    Link,
}

fn copy_file(source: &Path, target: &Path) -> io::Result<()> {
    fs::create_dir_all(target.parent().unwrap_or(target))?;
    fs::copy(source, target).map(drop)
}

fn was_overwritten(copy: &Path, file: &Path, size: u64) -> bool {
    // A file that has grown this much is a log or a database.
    size <= MOST_BYTES
        && match (fs::read(copy), fs::read(file)) {
            (Ok(before), Ok(after)) => {
                !after.starts_with(&before) && loses_lines(&[], &before, &after)
            }
            _ => false,
        }
}
