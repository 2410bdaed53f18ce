//! Branches, tags and stashes that are deleted with the last hold on their commits.

use std::collections::BTreeSet;

use super::Loss;
use crate::{Oid, Repo, Result, Saved, paths};

const BRANCHES: &str = "refs/heads/";
const TAGS: &str = "refs/tags/";
/// The name that every entry of the stash goes by.
const STASH: &str = "stash";

impl Repo {
    pub(super) fn watched_refs(&self) -> Result<Vec<(String, Oid)>> {
        let objects = self.objects();
        let mut refs = objects.refs_under(BRANCHES)?;
        refs.extend(objects.refs_under(TAGS)?);
        for stash in self.stashes()? {
            refs.push((STASH.to_owned(), stash));
        }
        Ok(refs)
    }

    pub(crate) fn stashes(&self) -> Result<Vec<Oid>> {
        if self.objects().target("refs/stash")?.is_none() {
            return Ok(Vec::new());
        }
        let list = self
            .git_read("rev-list")
            .args(["--walk-reflogs", "refs/stash", "--"])
            .run()?;
        let list = String::from_utf8_lossy(&list);
        list.lines().map(str::parse).collect()
    }

    /// Saves those of these refs that have been deleted with commits that no other ref holds.
    pub(super) fn lost_commits(&self, before: &[(String, Oid)]) -> Result<Vec<Loss>> {
        let now = self.watched_refs()?;
        let names: BTreeSet<_> = now.iter().map(|(name, _)| name).collect();
        let mut losses = Vec::new();
        for entry @ (name, tip) in before {
            let remains = if name == STASH {
                now.contains(entry)
            } else {
                names.contains(name)
            };
            if !remains && let Some(commit) = self.unreachable_commit(tip)? {
                losses.push(self.save_deleted(name, &commit)?);
            }
        }
        Ok(losses)
    }

    /// The commit that a tip, which may be an annotated tag, stands for, if it exists and no ref holds it.
    fn unreachable_commit(&self, tip: &Oid) -> Result<Option<Oid>> {
        if !self.objects().has(tip)? {
            return Ok(None);
        }
        let newest = self
            .git_read("rev-list")
            .args(["-1", tip.as_str(), "--not", "--all", "--"])
            .run()?;
        Ok(Oid::from_hex(newest.trim_ascii()).ok())
    }

    fn save_deleted(&self, name: &str, commit: &Oid) -> Result<Loss> {
        let (label, command) = if let Some(branch) = name.strip_prefix(BRANCHES) {
            (branch, format!("git branch {}", paths::shell_word(branch)))
        } else if let Some(tag) = name.strip_prefix(TAGS) {
            (tag, format!("git tag {}", paths::shell_word(tag)))
        } else {
            (name, "git stash store".to_owned())
        };
        let reference = self.keep(label, commit)?;
        let saved = Saved {
            how_to_restore: format!("{command} {reference}"),
            reference,
        };
        Ok(Loss::Commits(label.into(), saved))
    }
}
