//! New files that should never reach a commit by accident.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::paths::{self, GitPath};
use crate::snapshot::Scope;
use crate::status::{FileStatus, State};
use crate::tree::{Entry, Trees};
use crate::{Oid, Repo, Result, Snapshot, program};

/// A new file or folder that is not ignored, and that a snapshot does not hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// The file, or the folder that stands for all the files in it.
    pub path: String,
    /// Why.
    pub reason: LeftOutReason,
}

/// Why something was left out. It displays as a phrase that can follow the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LeftOutReason {
    /// Its name is that of a file of keys or passwords.
    Secret,
    /// It is installed packages, build output or a cache.
    Generated,
    /// It has a git repository of its own, and is no submodule.
    NestedRepository,
    /// Its permissions forbid reading it.
    Unreadable,
    /// It is over 50 MB, and neither staged nor stored by Git LFS.
    TooLarge,
}

impl fmt::Display for LeftOutReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Secret => "looks like a secret",
            Self::Generated => "looks like dependencies or a cache",
            Self::NestedRepository => "is a git repository of its own",
            Self::Unreadable => "cannot be read",
            Self::TooLarge => "is over 50 MB",
        })
    }
}

/// The size at which code hosts begin to object.
const LARGEST_FILE: u64 = 50_000_000;
const GENERATED_FOLDERS: &str = "node_modules bower_components .pnpm-store .venv __pycache__ .pytest_cache .mypy_cache \
    .ruff_cache .hypothesis .tox .nox .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .terraform .dart_tool";
/// Files with which tools mark a folder as theirs, whatever it is called.
const GENERATED_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
const SECRET_NAMES: &str = ".env .netrc _netrc .pgpass .pypirc .htpasswd .git-credentials .dev.vars credentials.json \
    id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk";
const SECRET_EXTENSIONS: &str = "env pem key p8 p12 pfx ppk jks keystore tfstate";
/// Parts of a name that mark the harmless example of a secret file.
const HARMLESS_PARTS: &str = "example sample template tpl dist defaults schema pub";
/// A `.env.ts` is a program, and a `.env.md` is its manual.
const SOURCE_EXTENSIONS: &str = "js mjs cjs ts py rs go md";
/// Where other tools keep a user's keys and settings, in a folder that has the own folder's name.
const USER_SETTINGS: [&[u8]; 2] = [b"/agent", b"/defaults.json"];

fn is_listed(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

pub(crate) fn is_secret(path: &[u8]) -> bool {
    let name = String::from_utf8_lossy(paths::split(path).1).to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let suspect = is_listed(SECRET_NAMES, &name)
        || is_listed(SECRET_EXTENSIONS, extension)
        || name.starts_with(".env.");
    suspect
        && !is_listed(SOURCE_EXTENSIONS, extension)
        && !name
            .split(['.', '-', '_'])
            .any(|part| is_listed(HARMLESS_PARTS, part))
}

pub(crate) fn is_cache_file(path: &[u8]) -> bool {
    paths::split(path).1 == b".DS_Store"
}

/// Whether a folder holds installed packages, build output or a cache.
pub(crate) fn looks_generated(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let has_beside = |file: &&str| folder.with_file_name(file).exists();
    is_listed(GENERATED_FOLDERS, &name)
        || name.ends_with(".egg-info")
        || (name == "target" && ["Cargo.toml", "pom.xml"].iter().any(has_beside))
        || GENERATED_MARKERS
            .iter()
            .any(|marker| folder.join(marker).exists())
}

impl Repo {
    /// The files that differ between two snapshots and are over 50 MB in the second, but not in its commit.
    pub fn newly_large(&self, before: &Snapshot, after: &Snapshot) -> Result<Vec<String>> {
        let mut trees = self.trees();
        let head_tree = trees.of_commit(&after.head)?;
        let mut large = Vec::new();
        for file in self.differences(&before.tree, &after.tree)? {
            if is_large(&mut trees, file.new)? {
                let committed = trees.find(&head_tree, &file.path)?;
                if !is_large(&mut trees, committed)? {
                    large.push(file.path);
                }
            }
        }
        Ok(self.listed(large))
    }
}

/// Judged as git stores it, so a file under Git LFS is small.
fn is_large(trees: &mut Trees<'_>, entry: Option<Entry>) -> Result<bool> {
    match entry {
        Some(file) if !file.is_folder() && !file.is_submodule() => {
            Ok(trees.objects.size(&file.id)? > LARGEST_FILE)
        }
        _ => Ok(false),
    }
}

/// Tells the files that belong in a snapshot from those that do not. What HEAD holds always belongs.
pub(crate) struct Filter<'a> {
    repo: &'a Repo,
    head_tree: Option<Oid>,
    scope: Scope,
    generated: BTreeMap<GitPath, bool>,
}

impl<'a> Filter<'a> {
    pub(crate) fn new(repo: &'a Repo, head_tree: Option<Oid>, scope: Scope) -> Self {
        Self {
            repo,
            head_tree,
            scope,
            generated: BTreeMap::new(),
        }
    }

    pub(crate) fn apply(
        mut self,
        trees: &mut Trees<'_>,
        files: Vec<FileStatus>,
    ) -> Result<(Vec<FileStatus>, Vec<LeftOut>)> {
        let own_folder_is_foreign = self.repo.own_folder_is_foreign();
        let mut kept = Vec::new();
        let mut left_out = BTreeMap::new();
        for file in files
            .into_iter()
            .filter(|file| !own_folder_is_foreign || self.repo.is_code(&file.path))
        {
            match self.reason_to_leave_out(trees, &file)? {
                Some((path, reason)) => {
                    left_out.insert(self.repo.shown(path), reason);
                }
                None => kept.push(file),
            }
        }
        let left_out = left_out
            .into_iter()
            .map(|(path, reason)| LeftOut { path, reason })
            .collect();
        Ok((kept, left_out))
    }

    fn reason_to_leave_out<'f>(
        &mut self,
        trees: &mut Trees<'_>,
        file: &'f FileStatus,
    ) -> Result<Option<(&'f [u8], LeftOutReason)>> {
        let is_stray_gitlink = self.is_stray_gitlink(trees, file)?;
        if file.in_head && !is_stray_gitlink {
            return Ok(None);
        }
        for folder in paths::folders(&file.path) {
            if self.is_generated(trees, folder)? {
                return Ok(Some((folder, LeftOutReason::Generated)));
            }
        }
        if is_stray_gitlink {
            return Ok(Some((&file.path, LeftOutReason::NestedRepository)));
        }
        let name = String::from_utf8_lossy(paths::split(&file.path).1);
        let on_disk = self.repo.on_disk(&file.path);
        // A worktree's packages are often a link to those of the main checkout.
        let reason = if is_cache_file(&file.path)
            || (is_listed(GENERATED_FOLDERS, &name) && on_disk.is_symlink())
        {
            LeftOutReason::Generated
        } else if file.state == State::NestedRepository {
            LeftOutReason::NestedRepository
        } else if self.scope != Scope::EvenSecrets
            && (is_secret(&file.path) || self.is_user_setting(&file.path))
        {
            LeftOutReason::Secret
        } else if on_disk
            .symlink_metadata()
            .is_ok_and(|found| found.is_file())
            && File::open(&on_disk).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
        {
            LeftOutReason::Unreadable
        } else if self.is_too_large(file)? {
            LeftOutReason::TooLarge
        } else {
            return Ok(None);
        };
        Ok((!self.in_head(trees, &file.path)?).then_some((&file.path, reason)))
    }

    fn is_user_setting(&self, path: &[u8]) -> bool {
        let Some(inside) = path.strip_prefix(self.repo.own_folder.as_slice()) else {
            return false;
        };
        USER_SETTINGS
            .iter()
            .any(|place| paths::within(inside, place))
    }

    /// Whether `git add` has staged a nested repository. No clone could fill it in, unless `.gitmodules` names it.
    pub(crate) fn is_stray_gitlink(
        &self,
        trees: &mut Trees<'_>,
        file: &FileStatus,
    ) -> Result<bool> {
        let is_gitlink = file.in_index.as_ref().is_some_and(Entry::is_submodule);
        if !is_gitlink || !self.repo.on_disk(&file.path).is_dir() {
            return Ok(false);
        }
        if let Some(tree) = &self.head_tree
            && let Some(committed) = trees.find(tree, &file.path)?
            && committed.is_submodule()
        {
            return Ok(false);
        }
        Ok(!self.is_in_gitmodules(&file.path))
    }

    fn is_in_gitmodules(&self, path: &[u8]) -> bool {
        let config = self.repo.git_read("config").args([
            "--file=.gitmodules",
            "-z",
            "--get-regexp",
            r"^submodule\..*\.path$",
        ]);
        // A file that is missing or malformed names nothing.
        let settings = config.run().unwrap_or_default();
        let value = [b"\n", path].concat();
        program::records(&settings).any(|setting| setting.ends_with(&value))
    }

    fn is_too_large(&self, file: &FileStatus) -> Result<bool> {
        let size = self
            .repo
            .on_disk(&file.path)
            .symlink_metadata()
            .map_or(0, |found| found.len());
        if size <= LARGEST_FILE || file.state != State::Untracked {
            return Ok(false);
        }
        let filter = self
            .repo
            .git_read("check-attr")
            .args(["-z", "filter", "--"]);
        Ok(!filter
            .arg(paths::native(&file.path))
            .run()?
            .ends_with(b"\0lfs\0"))
    }

    fn is_generated(&mut self, trees: &mut Trees<'_>, folder: &[u8]) -> Result<bool> {
        if let Some(known) = self.generated.get(folder) {
            return Ok(*known);
        }
        let generated = looks_generated(&self.repo.on_disk(folder))
            && !paths::within(&self.repo.prefix, folder)
            && !self.in_head(trees, folder)?;
        self.generated.insert(folder.into(), generated);
        Ok(generated)
    }

    fn in_head(&self, trees: &mut Trees<'_>, path: &[u8]) -> Result<bool> {
        match &self.head_tree {
            Some(tree) => Ok(trees.find(tree, path)?.is_some()),
            None => Ok(false),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_secret;

    #[test]
    fn secrets_are_told_from_their_harmless_examples() {
        for name in [
            ".env",
            ".env.local",
            ".ENV.production",
            "prod.env",
            "id_ed25519",
            "tls.key",
            "server.pem",
        ] {
            assert!(is_secret(name.as_bytes()), "{name}");
        }
        for name in [
            ".env.example",
            ".env.local.sample",
            "example.env",
            ".env.d.ts",
            "id_rsa.pub",
            "key.rs",
            "env",
            "key",
        ] {
            assert!(!is_secret(name.as_bytes()), "{name}");
        }
    }
}
