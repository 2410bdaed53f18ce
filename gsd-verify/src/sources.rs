//! The way in to a project's files. Nothing else in the static checks touches the disk.

use std::io::{ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use gsd_core::{Artifact, Codebase, Finding, Link, Outline, STATE_DIR};

use crate::code::{File, MAX_BYTES, Unreadable, decode};
use crate::{FileChange, Report, Request, check, paths, review};

/// A project's code.
///
/// It holds only the root, so it is cheap to create and every call sees the files as they are then. Paths are relative
/// to the root. One that leads out of it, through a symlink or otherwise, is an error and is never read.
#[derive(Clone, Debug)]
pub struct Sources {
    root: PathBuf,
}

/// A path that exists within the project.
pub(crate) struct LocatedPath {
    pub(crate) path: String,
    pub(crate) is_folder: bool,
}

impl Sources {
    /// The code under `root`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        let root = root.into();
        let root = if root.as_os_str().is_empty() {
            PathBuf::from(".")
        } else {
            root
        };
        Self {
            root: root.canonicalize().unwrap_or(root),
        }
    }

    /// Checks that a file exists and has the lines, text and exports required of it, none of them a stub.
    pub fn check_artifact(&self, artifact: &Artifact) -> Report {
        check::artifact(self, artifact).sorted()
    }

    /// Checks that one file imports and uses another, or that its code matches the link's pattern.
    pub fn check_link(&self, link: &Link) -> Report {
        check::link(self, link).sorted()
    }

    /// What a file exports and imports, with star re-exports followed.
    ///
    /// # Errors
    ///
    /// An error if the file is missing or outside the project; a warning if it is skipped, as a binary file is.
    pub fn outline(&self, path: &str) -> Result<Outline, Finding> {
        check::outline(self, path)
    }

    /// Looks for stubs and markers in files, and in folders with their ignore files honoured, on all cores.
    pub fn scan(&self, paths: &[String]) -> Report {
        check::scan(self, paths).sorted()
    }

    /// Judges what a change did: the stubs and markers it added, and the tests it deleted, skipped or weakened.
    ///
    /// Each of `removes_tests` is the name of a test that may go, or the path of a file or folder of them.
    pub fn review(&self, changes: &[FileChange], removes_tests: &[String]) -> Report {
        review::review(self, changes, removes_tests, None).sorted()
    }

    /// As [`review`](Self::review), and also the facts about the change that need a reason unless `request` asked
    /// for them, such as a new suppression or a removed export. Those are [justifiable](Finding::justifiable) errors.
    ///
    /// The files on disk must be as they are after the change.
    pub fn review_request(&self, changes: &[FileChange], request: &Request) -> Report {
        review::review(self, changes, &request.removes_tests, Some(request)).sorted()
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn locate(&self, given: &str) -> Result<LocatedPath, Finding> {
        let outside = || {
            Finding::error(
                "outside-project",
                given,
                format!("`{given}` leads outside the project"),
            )
            .with_remedy("Use a path that stays inside the project, symlinks included.")
        };
        let path = if Path::new(given).is_absolute() {
            let whole = Path::new(given);
            self.relative(whole)
                .or_else(|| self.relative(&whole.canonicalize().ok()?))
        } else {
            paths::join("", &given.replace(std::path::MAIN_SEPARATOR, "/"))
        };
        let path = path.ok_or_else(outside)?;
        let real = self
            .root
            .join(&path)
            .canonicalize()
            .map_err(|error| io_finding(&path, &error))?;
        if real.starts_with(&self.root) {
            Ok(LocatedPath {
                path,
                is_folder: real.is_dir(),
            })
        } else {
            Err(outside())
        }
    }

    /// The project's name for an absolute path.
    pub(crate) fn relative(&self, path: &Path) -> Option<String> {
        let parts = path
            .strip_prefix(&self.root)
            .ok()?
            .components()
            .map(Component::as_os_str);
        paths::join(
            "",
            &parts
                .map(|part| part.to_string_lossy())
                .collect::<Vec<_>>()
                .join("/"),
        )
    }

    pub(crate) fn is_file(&self, path: &str) -> bool {
        self.root.join(path).is_file() && self.locate(path).is_ok()
    }

    pub(crate) fn open(&self, given: &str) -> Result<File, Finding> {
        self.open_located(&self.locate(given)?.path)
    }

    /// For a path that `locate` or `walk` gave.
    pub(crate) fn open_located(&self, path: &str) -> Result<File, Finding> {
        self.text(path).map(|text| File::new(path, text))
    }

    fn text(&self, path: &str) -> Result<String, Finding> {
        let whole = self.root.join(path);
        let metadata = fs::metadata(&whole).map_err(|error| io_finding(path, &error))?;
        if !metadata.is_file() {
            return Err(Finding::error(
                "not-a-file",
                path,
                format!("`{path}` is not a regular file"),
            )
            .with_remedy("Name a file, not a folder or a device."));
        }
        let length = usize::try_from(metadata.len())
            .ok()
            .filter(|length| *length <= MAX_BYTES);
        let mut bytes =
            Vec::with_capacity(length.ok_or_else(|| Unreadable::TooLarge.finding(path))?);
        let read = fs::File::open(&whole)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
        read.map_err(|error| io_finding(path, &error))?;
        decode(bytes).map_err(|why| why.finding(path))
    }

    /// The files under a located folder that are not ignored, in no order. Symlinked folders are not entered.
    pub(crate) fn walk(&self, folder: &str) -> impl Iterator<Item = String> + Send + use<'_> {
        // In a repository, ignore files above its top do not apply. Outside one, they still should be read.
        let in_repository = self
            .root
            .ancestors()
            .any(|folder| folder.join(".git").exists());
        let mut builder = ignore::WalkBuilder::new(self.root.join(folder));
        builder
            .hidden(false)
            .git_global(false)
            .require_git(in_repository)
            .parents(in_repository || !folder.is_empty());
        builder.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != STATE_DIR);
        builder.build().flatten().filter_map(move |entry| {
            let kind = entry.file_type()?;
            let path = self.walked(entry.path())?;
            (kind.is_file() || kind.is_symlink() && self.is_file(&path)).then_some(path)
        })
    }

    /// [`Sources::relative`], without splitting the paths that need no change: a walk meets very many.
    fn walked(&self, path: &Path) -> Option<String> {
        let below_root = || {
            path.to_str()?
                .strip_prefix(self.root.to_str()?)?
                .strip_prefix('/')
        };
        let is_plain = |rest: &&str| rest.split('/').all(|part| !matches!(part, "" | "." | ".."));
        match below_root().filter(is_plain) {
            Some(rest) => Some(rest.to_owned()),
            None => self.relative(path),
        }
    }
}

impl Codebase for Sources {
    fn files(&self) -> Vec<String> {
        let mut files: Vec<String> = self.walk("").collect();
        files.sort();
        files
    }

    fn read(&self, path: &str) -> Option<String> {
        self.text(&self.locate(path).ok()?.path).ok()
    }

    fn has_file(&self, path: &str) -> bool {
        self.is_file(path)
    }

    fn definitions(&self, path: &str) -> Option<Vec<gsd_core::Definition>> {
        check::definitions(&self.open(path).ok()?)
    }

    fn is_test(&self, path: &str) -> bool {
        paths::is_test(path)
    }

    fn leads_outside(&self, path: &str) -> bool {
        let place = self.root.join(path);
        let nearest = place
            .ancestors()
            .find(|part| part.symlink_metadata().is_ok());
        // A link that leads nowhere yet could be made to lead anywhere.
        nearest.is_some_and(|part| {
            !part
                .canonicalize()
                .is_ok_and(|real| real.starts_with(&self.root))
        })
    }

    fn outline(&self, path: &str) -> Option<Outline> {
        Self::outline(self, path).ok()
    }
}

fn io_finding(path: &str, error: &io::Error) -> Finding {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => {
            Finding::error("missing-file", path, format!("`{path}` does not exist"))
                .with_remedy("Create it, or correct the path.")
        }
        _ => Finding::error("unreadable", path, format!("cannot read `{path}`: {error}"))
            .with_remedy("Make it a readable file."),
    }
}
