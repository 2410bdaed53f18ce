//! Telling a person's git work from an agent's, when both work in one checkout.
//!
//! An agent's git runs under a marked committer name. git records that name in each commit, and in the branch's reflog
//! for each reset, amend, merge and rebase.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use crate::paths::GitPath;
use crate::program::commit_lines;
use crate::{Error, Oid, Repo, Result, Snapshot};

const NAME_VARIABLE: &str = "GIT_COMMITTER_NAME";
const MARK: &str = " (gsd agent)";
/// More moves of a branch than any one launch makes.
const LOOK_BACK: &str = "--max-count=500";

/// A place where a branch has been, and whether an agent put it there.
struct Position {
    commit: Oid,
    by_agent: bool,
}

impl Repo {
    /// The environment variable to give an agent, so that what it does with git can be told from what a person does.
    pub fn agent_variable(&self) -> Result<(String, String)> {
        let name = self.committer_name()?.ok_or(Error::NoIdentity)?;
        Ok((
            NAME_VARIABLE.into(),
            format!("{}{MARK}", name.trim_end_matches(MARK)),
        ))
    }

    /// The variable that undoes [`Repo::agent_variable`], if this process has inherited that.
    pub(crate) fn unmarked_committer(&self) -> Result<Option<(&'static str, String)>> {
        /// Set once git has shown that the inherited environment holds no mark.
        static UNMARKED: OnceLock<()> = OnceLock::new();

        let is_inherited = !self.env.iter().any(|(name, _)| name == NAME_VARIABLE);
        if is_inherited && UNMARKED.get().is_some() {
            return Ok(None);
        }
        let Some(name) = self.committer_name()? else {
            return Ok(None);
        };
        let unmarked = name.strip_suffix(MARK);
        if is_inherited && unmarked.is_none() {
            UNMARKED.get_or_init(|| ());
        }
        Ok(unmarked.map(|name| (NAME_VARIABLE, name.to_owned())))
    }

    fn committer_name(&self) -> Result<Option<String>> {
        let outcome = self.git_read("var").arg("GIT_COMMITTER_IDENT").outcome()?;
        let identity = String::from_utf8_lossy(&outcome.stdout);
        Ok(identity.split_once(" <").map(|(name, _)| name.to_owned()))
    }

    /// Where a person last put `branch`, by a commit, pull, rebase or reset, since it stood at `base`. Whatever has
    /// happened to the branch after that is an agent's doing. `None` if no person has moved it.
    pub fn persons_tip(&self, branch: &str, base: &Oid) -> Result<Option<Oid>> {
        let reference = crate::branches::branch_ref(branch)?;
        if self.rests_at(&reference, base)? {
            return Ok(None);
        }
        let reflog = self.positions(&["--walk-reflogs", "--format=%H %gn", &reference])?;
        let moves = match self.moves_since(&reflog, base)? {
            Some(count) => reflog.into_iter().take(count).collect(),
            // Without a reflog, only the commits themselves tell.
            None if self.is_ancestor(base, &self.existing_tip(branch)?)? => {
                self.first_parents(base, &reference)?
            }
            None => Vec::new(),
        };
        let latest = moves.into_iter().find(|position| !position.by_agent);
        Ok(latest.map(|position| position.commit))
    }

    /// Whether a branch is at `base`, and no agent put it there. This is the usual case, so it starts no git.
    fn rests_at(&self, reference: &str, base: &Oid) -> Result<bool> {
        let Ok(reflog) = std::fs::read(self.location.common_dir().join("logs").join(reference))
        else {
            return Ok(false);
        };
        let latest = reflog.trim_ascii_end().rsplit(|byte| *byte == b'\n').next();
        let by_agent = String::from_utf8_lossy(latest.unwrap_or_default()).contains(MARK);
        Ok(!by_agent && self.objects().target(reference)?.as_ref() == Some(base))
    }

    /// How many of the newest entries of a reflog came after the branch reached `base`.
    fn moves_since(&self, reflog: &[Position], base: &Oid) -> Result<Option<usize>> {
        for (index, position) in reflog.iter().enumerate() {
            if position.commit != *base {
                continue;
            }
            // An agent that resets to `base` may have dropped a person's commit on the way.
            let came_back = match reflog.get(index + 1) {
                Some(before) if position.by_agent => self.is_ancestor(base, &before.commit)?,
                _ => false,
            };
            if !came_back {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// The commits that an agent made after `base` and up to `tip`, newest first.
    pub fn agent_commits(&self, base: &Oid, tip: &Oid) -> Result<Vec<Oid>> {
        if base == tip {
            return Ok(Vec::new());
        }
        let commits = self.first_parents(base, tip.as_str())?.into_iter();
        Ok(commits
            .filter(|position| position.by_agent)
            .map(|position| position.commit)
            .collect())
    }

    /// The same checkpoint with what each pull, merge and rebase has brought to `branch` since, by its reflog.
    pub fn advance_past_pulls(&self, branch: &str, checkpoint: &Snapshot) -> Result<Snapshot> {
        let mut advanced = checkpoint.clone();
        if self.existing_tip(branch)? == checkpoint.head {
            return Ok(advanced);
        }
        let reference = crate::branches::branch_ref(branch)?;
        let reflog = self.log_lines(&["--walk-reflogs", "--format=%H %gs", &reference])?;
        let since = reflog
            .iter()
            .position(|(commit, _)| *commit == checkpoint.head);
        let mut before = &checkpoint.head;
        for (commit, action) in reflog.iter().take(since.unwrap_or(0)).rev() {
            if ["pull", "merge", "rebase", "commit (merge)"]
                .iter()
                .any(|it| action.starts_with(it))
            {
                let brought = self.differences(before, commit)?;
                advanced = self.with_committed(&advanced, commit.clone(), &brought)?;
            }
            before = commit;
        }
        Ok(advanced)
    }

    /// The same checkpoint on top of `commit`, with what a person's commits have changed on the way. Files that an
    /// agent committed stay as the checkpoint has them, and so still count as its changes.
    pub fn advance_to(&self, checkpoint: &Snapshot, commit: &Oid) -> Result<Snapshot> {
        let mut agents_files = BTreeSet::<GitPath>::new();
        for id in self.agent_commits(&checkpoint.head, commit)? {
            let changed = self.code_differences(&self.tree_before(&id)?, &id)?;
            agents_files.extend(changed.into_iter().map(|difference| difference.path));
        }
        let mut committed = self.differences(&checkpoint.head, commit)?;
        committed.retain(|difference| !agents_files.contains(&difference.path));
        self.with_committed(checkpoint, commit.clone(), &committed)
    }

    fn first_parents(&self, base: &Oid, tip: &str) -> Result<Vec<Position>> {
        self.positions(&[
            "--first-parent",
            "--format=%H %cn",
            &format!("{base}..{tip}"),
        ])
    }

    /// Reads a log whose lines are a commit and a name.
    fn positions(&self, arguments: &[&str]) -> Result<Vec<Position>> {
        let lines = self.log_lines(arguments)?.into_iter();
        Ok(lines
            .map(|(commit, name)| Position {
                commit,
                by_agent: name.ends_with(MARK),
            })
            .collect())
    }

    fn log_lines(&self, arguments: &[&str]) -> Result<Vec<(Oid, String)>> {
        let log = self
            .git_read("log")
            .args([LOOK_BACK, "--no-show-signature", "--encoding=UTF-8"])
            .args(arguments)
            .arg("--")
            .run()?;
        commit_lines(&log)
    }
}
