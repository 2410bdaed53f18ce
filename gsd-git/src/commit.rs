use crate::program::Outcome;
use crate::snapshot::Scope;
use crate::tree::{self, Edits};
use crate::{Error, Message, Oid, Repo, Result, Saved, Snapshot};

/// What goes into a commit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Content<'a> {
    /// The code that differs between two snapshots, as the second has it.
    pub code: Option<(&'a Snapshot, &'a Snapshot)>,
    /// The own folder as it is on disk, without its ignored files.
    pub own_folder: bool,
}

/// A commit that was made.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Committed {
    /// The new tip of the branch.
    pub id: Oid,
    /// The code that a hook changed, in the commit or only in the working tree.
    pub rewritten: Vec<String>,
    /// Other versions of the committed files that were staged, and so had to make way in the index.
    pub saved: Option<Saved>,
}

const COMMIT_HOOKS: [&str; 4] = [
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
];

impl Repo {
    /// Gives a branch that has no commit an empty one, and says whether it did. Staged files stay staged.
    pub fn ensure_first_commit(&self, message: &Message) -> Result<bool> {
        if self.head()?.commit.is_some() {
            return Ok(false);
        }
        let empty = self.trees().edit(None, &Edits::new())?;
        let id = self.run_commit(None, &empty, message)?;
        self.move_index(&empty, &id, &self.differences(&empty, &id)?)?;
        Ok(true)
    }

    /// Commits exactly `content` on top of `branch`, which must be checked out, even if that changes nothing.
    ///
    /// Hooks and signing run as for any commit. The user's other work stays staged or unstaged as it was, and their
    /// index is brought in step for the committed paths.
    pub fn commit(
        &self,
        branch: &str,
        message: &Message,
        content: Content<'_>,
    ) -> Result<Committed> {
        let before = self.snapshot_if_hooks_run()?;
        let committed = self.commit_once(branch, message, content, before.clone());
        // A formatter fixes files and refuses, expecting another try. Fixed code is the caller's to check first.
        if matches!(committed, Err(Error::Refused { .. }))
            && content.own_folder
            && let Some(before) = before
        {
            let now = self.snapshot()?;
            if now.code == before.code && now.tree != before.tree {
                return self.commit_once(branch, message, content, Some(now));
            }
        }
        committed
    }

    fn commit_once(
        &self,
        branch: &str,
        message: &Message,
        content: Content<'_>,
        before: Option<Snapshot>,
    ) -> Result<Committed> {
        let parent = self.current_tip(branch)?;
        let mut trees = self.trees();
        let mut edits = Edits::new();
        if let Some((checkpoint, verified)) = content.code {
            edits = tree::edits_of(&self.code_differences(&checkpoint.tree, &verified.tree)?);
        }
        if content.own_folder {
            edits.extend(self.scan(&mut trees, Scope::OwnFolder)?.on_disk);
        }
        let parent_tree = trees.of_commit(&parent)?;
        let tree = trees.edit(Some(&parent_tree), &edits)?;
        drop(trees);

        let id = self.run_commit(Some(&parent), &tree, message)?;
        self.finish_commit(id, &parent, &tree, before)
    }

    /// Makes one commit on `onto` with the files of `branch`, and ends on `onto`. `branch` stays.
    ///
    /// `branch` must be checked out and contain the tip of `onto`. No file is touched, so uncommitted work stays as it
    /// is. A refusal leaves both branches and HEAD as they were. A crash may leave HEAD on `onto` without the commit,
    /// which [`Repo::point_head_at`] undoes.
    pub fn squash(&self, branch: &str, onto: &str, message: &Message) -> Result<Committed> {
        let tip = self.current_tip(branch)?;
        let parent = self.existing_tip(onto)?;
        self.require_not_checked_out(onto)?;
        if !self.is_ancestor(&parent, &tip)? {
            return Err(Error::NotContained {
                branch: branch.into(),
                missing: onto.into(),
            });
        }
        let tree = self.trees().of_commit(&tip)?;
        let before = self.snapshot_if_hooks_run()?;
        self.point_head_at(onto)?;
        let committed = match self.run_commit(Some(&parent), &tree, message) {
            Ok(id) => self.finish_commit(id, &tip, &tree, before)?,
            Err(error) => return self.point_head_at(branch).and(Err(error)),
        };
        // Without it git is only slower.
        let _ = self.cache_trees_in_index();
        Ok(committed)
    }

    fn run_commit(&self, parent: Option<&Oid>, tree: &Oid, message: &Message) -> Result<Oid> {
        // Better to stop now than to commit and be unable to bring the index in step.
        self.wait_for_index()?;
        let index = self.index_of(tree)?;
        let text = index.scratch.write("message", message.to_string())?;
        // On top of any other parent, this tree would silently revert what came in between.
        if self.objects().target("HEAD")?.as_ref() != parent {
            return Err(Error::Failed {
                command: "commit".into(),
                output: "the branch moved meanwhile".into(),
            });
        }
        let commit = self
            .git_write("commit")
            .with_persons_name()?
            .index(&index.file);
        let outcome = commit
            .args(["--quiet", "--allow-empty", "--cleanup=whitespace", "--file"])
            .arg(text)
            .outcome()?;
        match self.objects().target("HEAD")? {
            Some(id) if outcome.succeeded() => Ok(id),
            // Killed while the post-commit hook ran.
            Some(id) if outcome.code.is_none() && Some(&id) != parent => Ok(id),
            _ => Err(self.refusal(&outcome)),
        }
    }

    /// Why a command that commits did not.
    pub(crate) fn refusal(&self, outcome: &Outcome) -> Error {
        // Hooks make git exit with 1, and failed signing with 128, like every other fatal error.
        if outcome.code == Some(128) {
            if let Err(error) = self.require_identity() {
                return error;
            }
            if let Some(path) = self.lock_files().pop() {
                return Error::Locked { path };
            }
        }
        if outcome.code == Some(128) && outcome.output().contains("failed to write commit object") {
            return Error::CannotSign {
                output: outcome.output(),
            };
        }
        let was_killed = outcome.code.is_none() && outcome.stuck.is_none();
        if was_killed || outcome.was_cancelled() {
            outcome.failure()
        } else {
            Error::Refused {
                output: outcome.output(),
            }
        }
    }

    /// `indexed` is the commit that the user's index reflects, and `intended` the tree that git was given.
    fn finish_commit(
        &self,
        id: Oid,
        indexed: &Oid,
        intended: &Oid,
        before: Option<Snapshot>,
    ) -> Result<Committed> {
        let saved = self.move_index(indexed, &id, &self.differences(indexed, &id)?)?;
        let mut rewritten = self.code_differences(intended, &self.trees().of_commit(&id)?)?;
        if let Some(before) = before {
            rewritten.extend(self.code_differences(&before.tree, &self.snapshot()?.tree)?);
        }
        Ok(Committed {
            id,
            rewritten: self.listed(rewritten.iter().map(|difference| &difference.path)),
            saved,
        })
    }

    /// Looking for what hooks changed takes two passes over the working tree, so it is done only if there may be hooks.
    fn snapshot_if_hooks_run(&self) -> Result<Option<Snapshot>> {
        let hooks = self.location.common_dir().join("hooks");
        let configured = || {
            self.git_plain("config")
                .args(["--get-regexp", r"^(core\.hookspath$|hook\.)"])
                .answer()
        };
        let may_run =
            COMMIT_HOOKS.iter().any(|name| hooks.join(name).exists()) || configured()?.is_some();
        may_run.then(|| self.snapshot()).transpose()
    }
}
