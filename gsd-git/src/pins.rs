//! Refs that keep the snapshots of work in flight from `git gc`, and the pruning of refs that have served.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::save::slug;
use crate::{Oid, Repo, Result, Snapshot};

const CHECKPOINTS: &str = "refs/gsd/checkpoints/";
const SAVED: &str = "refs/gsd/saved/";
const LINKED: &str = "linked-";

impl Repo {
    /// Makes these snapshots, and no others, the ones that this project keeps in this worktree. Each gets a ref under
    /// `refs/gsd/checkpoints/`, which holds its files and its commit. One that is already lost gets none.
    pub fn pin(&self, snapshots: &[&Snapshot]) -> Result<()> {
        let folder = self.own_refs("pin");
        let mut wanted = BTreeMap::new();
        for snapshot in snapshots {
            let name = format!(
                "{folder}/{}-{}",
                snapshot.head.short(),
                snapshot.tree.short()
            );
            wanted.insert(name, snapshot);
        }
        let mut updates = Vec::new();
        for (name, _) in self.objects().refs_under(&format!("{folder}/"))? {
            if wanted.remove(&name).is_none() {
                updates.push((name, None));
            }
        }
        for (name, snapshot) in wanted {
            if !self.has(snapshot)? {
                continue;
            }
            let commit = self.internal_commit(&snapshot.tree, [&snapshot.head], "checkpoint")?;
            updates.push((name, Some(commit)));
        }
        self.update_refs(&updates)
    }

    /// Whether a snapshot can still be read. One that was not [pinned](Repo::pin) may have been pruned.
    pub fn has(&self, snapshot: &Snapshot) -> Result<bool> {
        let mut objects = self.objects();
        Ok(objects.has(&snapshot.head)? && objects.has(&snapshot.tree)?)
    }

    /// Deletes the refs under `refs/gsd/` that keep nothing of their own: saved commits that a branch contains, and
    /// checkpoints with no uncommitted code that are in the old form or whose worktree is gone.
    pub fn prune_refs(&self) -> Result<()> {
        let mut unneeded = Vec::new();
        let mut saved = BTreeMap::new();
        for (name, commit) in self.objects().refs_under("refs/gsd/")? {
            if name.starts_with(SAVED) {
                saved.insert(name, commit);
            } else if self.is_abandoned_checkpoint(&name)
                && !self.holds_uncommitted_code(&commit)?
            {
                unneeded.push((name, None));
            }
        }
        if !saved.is_empty() {
            let tips: String = saved.values().map(|commit| format!("{commit}\n")).collect();
            let unique = self
                .git_read("rev-list")
                .args(["--stdin", "--not", "--branches", "--"])
                .input(tips)
                .run()?;
            let unique = String::from_utf8_lossy(&unique);
            let unique: BTreeSet<_> = unique.lines().collect();
            saved.retain(|_, commit| !unique.contains(commit.as_str()));
            unneeded.extend(saved.into_keys().map(|name| (name, None)));
        }
        self.update_refs(&unneeded)
    }

    fn is_abandoned_checkpoint(&self, reference: &str) -> bool {
        let Some(name) = reference.strip_prefix(CHECKPOINTS) else {
            return false;
        };
        let Some((worktree, _)) = name.split_once('/') else {
            return true;
        };
        let mut linked = crate::scratch::children(&self.location.common_dir().join("worktrees"));
        worktree.starts_with(LINKED) && !linked.any(|git_dir| linked_name(&git_dir) == worktree)
    }

    fn holds_uncommitted_code(&self, checkpoint: &Oid) -> Result<bool> {
        let before = self.tree_before(checkpoint)?;
        Ok(!self.code_differences(&before, checkpoint)?.is_empty())
    }

    /// A name under `refs/gsd/checkpoints/` that no other project or worktree uses.
    pub(crate) fn own_refs(&self, purpose: &str) -> String {
        let worktree = if self.location.git_dir == self.location.common_dir() {
            "main".to_owned()
        } else {
            linked_name(&self.location.git_dir)
        };
        format!("{CHECKPOINTS}{worktree}/{}/{purpose}", self.project_name())
    }

    /// Tells the projects of one working tree apart, in the name of a ref or a file.
    pub(crate) fn project_name(&self) -> String {
        if self.prefix.is_empty() {
            "root".into()
        } else {
            distinct_slug(&self.prefix)
        }
    }

    /// Sets refs, or with `None` deletes them, all at once.
    pub(crate) fn update_refs(&self, updates: &[(String, Option<Oid>)]) -> Result<()> {
        if updates.is_empty() {
            return Ok(());
        }
        let mut input = String::new();
        for (name, commit) in updates {
            input += &match commit {
                Some(commit) => format!("update {name} {commit}\n"),
                None => format!("delete {name}\n"),
            };
        }
        let update = self.git_write("update-ref").without_hooks().arg("--stdin");
        update.input(input).run().map(drop)
    }
}

fn linked_name(git_dir: &Path) -> String {
    let name = git_dir.file_name().unwrap_or_default();
    format!("{LINKED}{}", distinct_slug(name.as_encoded_bytes()))
}

/// A slug with a checksum, since `a/b` and `a-b` have the same words.
fn distinct_slug(name: &[u8]) -> String {
    let sum = name.iter().fold(0_u32, |sum, byte| {
        sum.wrapping_mul(31).wrapping_add((*byte).into())
    });
    format!("{}-{sum:x}", slug(&String::from_utf8_lossy(name)))
}
