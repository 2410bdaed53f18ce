//! Private index files, and keeping the user's index in step with commits made through them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::paths::GitPath;
use crate::program::{self, Git};
use crate::scratch::{self, Scratch};
use crate::tree::{self, Difference, Edits, Entry};
use crate::{Error, Oid, Repo, Result, Saved, paths};

/// How long to wait for `index.lock`. Editors and shell prompts take it for a moment all the time.
const LOCK_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) struct PrivateIndex<'a> {
    repo: &'a Repo,
    pub(crate) file: PathBuf,
    pub(crate) scratch: Scratch,
}

impl PrivateIndex<'_> {
    /// A command for an index of a few files, to which the sparse patterns must not be applied.
    pub(crate) fn partial(&self, name: &'static str) -> Git<'_> {
        self.confine(self.repo.git_private(name))
    }

    pub(crate) fn confine<'g>(&self, git: Git<'g>) -> Git<'g> {
        git.index(&self.file)
            .setting("core.sparseCheckout=false")
            .setting("core.fsmonitor=false")
    }
}

impl Repo {
    /// Brings the user's index in step with HEAD for the paths that changed since the commit `from`.
    ///
    /// Each method that commits does this itself, so it is only needed after a crash. Repeating it is harmless.
    /// Content that was only in the index is saved first.
    pub fn sync_index(&self, from: &Oid) -> Result<Option<Saved>> {
        let head = self.head_commit()?;
        self.move_index(from, &head, &self.differences(from, &head)?)
    }

    /// Gives the index the new side of `differences`, which lie between the commits `from` and `to`.
    pub(crate) fn move_index(
        &self,
        from: &Oid,
        to: &Oid,
        differences: &[Difference],
    ) -> Result<Option<Saved>> {
        if differences.is_empty() {
            return Ok(None);
        }
        let staged = self
            .git_read("diff-index")
            .args(["--cached", "-z", "--no-renames", from.as_str(), "--"])
            .run()?;
        let mut staged: BTreeMap<_, _> = tree::parse_differences(&staged)?
            .into_iter()
            .map(|found| (found.path, found.new))
            .collect();
        let overwritten: Edits = differences
            .iter()
            .filter_map(|changed| {
                staged
                    .remove_entry(&changed.path)
                    .filter(|(_, entry)| entry.is_some() && *entry != changed.new)
            })
            .collect();
        let saved = (!overwritten.is_empty())
            .then(|| self.save_entries("staged", &overwritten))
            .transpose()?;
        self.reset_index(to, differences.iter().map(|changed| &changed.path[..]))?;
        Ok(saved)
    }

    /// `reset` rather than `update-index`, since it knows which entries a sparse checkout must skip.
    pub(crate) fn reset_index<'p>(
        &self,
        commit: &Oid,
        paths: impl Iterator<Item = &'p [u8]>,
    ) -> Result<()> {
        let pathspecs = program::terminated(paths.map(paths::literal));
        if pathspecs.is_empty() {
            return Ok(());
        }
        let scratch = self.scratch()?;
        let list = scratch.write("paths", pathspecs)?;
        let reset = || {
            self.wait_for_index()?;
            let reset = self.git_write("reset").args([
                "--quiet",
                "--no-recurse-submodules",
                "--pathspec-file-nul",
            ]);
            reset
                .arg("--pathspec-from-file")
                .arg(&list)
                .arg(commit.as_str())
                .run()
                .map(drop)
        };
        // Someone may take the lock between our look and git's.
        match reset() {
            Err(Error::Failed { .. }) => reset(),
            other => other,
        }
    }

    /// Has the index note which tree each folder holds, as `git commit` would. A reset drops that for the folders that
    /// it touches, and every later `git status` would read their trees, more of them with each commit.
    pub(crate) fn cache_trees_in_index(&self) -> Result<()> {
        self.git_write("write-tree").run().map(drop)
    }

    pub(crate) fn wait_for_index(&self) -> Result<()> {
        let path = self.location.git_dir.join("index.lock");
        let start = Instant::now();
        while path.exists() {
            if start.elapsed() > LOCK_TIMEOUT {
                return Err(Error::Locked { path });
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }

    pub(crate) fn empty_index(&self) -> Result<PrivateIndex<'_>> {
        let scratch = self.scratch()?;
        Ok(PrivateIndex {
            repo: self,
            file: scratch.path().join("index"),
            scratch,
        })
    }

    /// A private index that holds `tree`. It starts from the user's, which tells git what it need not hash again and
    /// what a sparse checkout lacks on purpose.
    pub(crate) fn index_of(&self, tree: &Oid) -> Result<PrivateIndex<'_>> {
        let index = self.empty_index()?;
        let original = self.location.git_dir.join("index");
        scratch::ignore_missing(duplicate(&original, &index.file)).map_err(Error::io(&original))?;
        let read = self.git_private("read-tree").index(&index.file);
        read.args(["--reset", "--no-recurse-submodules", tree.as_str()])
            .run()?;
        Ok(index)
    }
}

/// Reads one record of `ls-files --stage -z`.
pub(crate) fn parse_entry(record: &[u8]) -> Result<(GitPath, Option<Entry>)> {
    let fields: Vec<_> = record.splitn(4, |byte| b" \t".contains(byte)).collect();
    let [mode, id, _, path] = fields[..] else {
        return Err(Error::unreadable("ls-files"));
    };
    Ok((path.into(), Entry::parse(mode, id)?))
}

/// git replaces an index and never writes into it, so a link will do. A copy needs the original's time, by which git
/// spots files that changed in the instant it was written.
fn duplicate(original: &Path, copy: &Path) -> io::Result<()> {
    if !original.is_symlink() && fs::hard_link(original, copy).is_ok() {
        return Ok(());
    }
    let mut source = File::open(original)?;
    let mut target = File::create(copy)?;
    io::copy(&mut source, &mut target)?;
    target.set_modified(source.metadata()?.modified()?)
}
