//! What a person commits or pulls during a launch stands, in plans as in code.

use std::collections::BTreeSet;

use gsd_git::{Oid, Repo};

use super::finished::as_checked_out;
use super::{PlanGuard, Record, Versions, read_text};
use crate::Result;

impl PlanGuard<'_> {
    /// What each planning file should hold now, if a person's commits have changed it since the record.
    pub(super) fn persons_versions(&self, repo: &Repo, record: &Record) -> Result<Versions> {
        let mut versions = Versions::new();
        let (Some(branch), Some(base)) = (&record.branch, &record.commit) else {
            return Ok(versions);
        };
        let Some(tip) = repo.persons_tip(branch, base)? else {
            return Ok(versions);
        };
        let agents = agents_files(repo, base, &tip)?;
        let mut paths = repo.own_changes_between(base, &tip)?;
        paths.retain(|path| !agents.contains(path));
        let went_forward = repo.is_ancestor(base, &tip)?;
        let before = repo.read_committed(base, &paths)?;
        let after = repo.read_committed(&tip, &paths)?;

        let project = self.journal.project();
        for ((path, before), after) in paths.into_iter().zip(before).zip(after) {
            let on_disk = read_text(self.journal.workspace.root(), &project, &path);
            let text_of = |bytes: Vec<u8>| match String::from_utf8(bytes) {
                Ok(text) => Some(as_checked_out(text, on_disk.as_deref())),
                // No edit can write such a file, so it stays as it is.
                Err(_) => on_disk.clone(),
            };
            let before = before.and_then(text_of);
            let after = after.and_then(text_of);
            let recorded = match (record.files.get(&path), record.uncommitted.get(&path)) {
                (Some(text), _) => Some(text),
                (None, Some(text)) => text.as_ref(),
                (None, None) => before.as_ref(),
            };
            // A reset, `git rm --cached` and a commit of only some changes leave the file alone.
            let may_be_untouched = !went_forward || after.is_none() || recorded != before.as_ref();
            if may_be_untouched && recorded == on_disk.as_ref() {
                versions.insert(path, on_disk);
            } else {
                versions.insert(path, after);
            }
        }
        Ok(versions)
    }
}

/// The planning files in an agent's commits. They are still its changes under a commit of a person's.
fn agents_files(repo: &Repo, base: &Oid, tip: &Oid) -> Result<BTreeSet<String>> {
    let mut files = BTreeSet::new();
    for commit in repo.agent_commits(base, tip)? {
        if let Some(parent) = repo.commit_info(&commit)?.parents.first() {
            files.extend(repo.own_changes_between(parent, &commit)?);
        }
    }
    Ok(files)
}
