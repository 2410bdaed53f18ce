//! Finding gsd's own commits again, by the trailers that it gives them.

use gsd_core::model::Status;
use gsd_core::{ItemId, Project, SliceRef};
use gsd_git::{CommitInfo, Message, Oid, Repo};

use crate::Result;

const ID_TRAILER: &str = "Gsd-Id";
const STEP_TRAILER: &str = "Gsd-Step";
const PROJECT_TRAILER: &str = "Gsd-Project";
/// Names a commit that is not gsd's, in the commit that it was squashed into.
const SQUASHED_TRAILER: &str = "Squashed-Commit";
/// How many commits [`History::finished_on_head`] reads.
const LOOK_BACK: usize = 200;

/// What a commit of gsd's does, as its trailer says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CommitKind {
    Plan,
    Task,
    Close,
    Land,
    Merge,
    Undo,
}

impl CommitKind {
    fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Task => "task",
            Self::Close => "close",
            Self::Land => "land",
            Self::Merge => "merge",
            Self::Undo => "undo",
        }
    }

    pub(crate) fn is_of(self, commit: &CommitInfo) -> bool {
        commit.trailer(STEP_TRAILER) == Some(self.name())
    }
}

/// One project's commits in a repository. It only reads.
pub(crate) struct History {
    repo: Repo,
}

impl History {
    pub(crate) fn new(repo: Repo) -> Self {
        Self { repo }
    }

    /// `message` with the trailers by which its commit is found again.
    pub(crate) fn with_trailers(&self, message: Message, id: &ItemId, kind: CommitKind) -> Message {
        let message = message
            .trailer(ID_TRAILER, id.to_string())
            .trailer(STEP_TRAILER, kind.name());
        let prefix = self.repo.prefix();
        if prefix.is_empty() {
            return message;
        }
        message.trailer(PROJECT_TRAILER, prefix)
    }

    /// The tip of a branch that must exist.
    pub(crate) fn tip(&self, branch: &str) -> Result<Oid> {
        let missing = || gsd_git::Error::NotFound {
            name: branch.to_owned(),
        };
        Ok(self.repo.branch_tip(branch)?.ok_or_else(missing)?)
    }

    /// This project's commits for an item on a branch, newest first.
    pub(crate) fn commits_for(&self, id: &ItemId, branch: &str) -> Result<Vec<CommitInfo>> {
        let mut commits = self
            .repo
            .find_commits(branch, ID_TRAILER, &id.to_string())?;
        commits.retain(|commit| self.is_this_projects(commit));
        Ok(commits)
    }

    /// The latest commit of one kind for an item.
    pub(crate) fn latest(
        &self,
        id: &ItemId,
        kind: CommitKind,
        branch: &str,
    ) -> Result<Option<Oid>> {
        let mut commits = self.commits_for(id, branch)?.into_iter();
        let latest = commits.find(|commit| kind.is_of(commit));
        Ok(latest.map(|commit| commit.id))
    }

    /// The commit for an item that was made directly on top of `parent`.
    pub(crate) fn child_of(&self, parent: &Oid, id: &ItemId, branch: &str) -> Result<Option<Oid>> {
        let mut commits = self.commits_for(id, branch)?.into_iter();
        let child = commits.find(|commit| commit.parents.first() == Some(parent));
        Ok(child.map(|commit| commit.id))
    }

    /// The commits that hold an item's code, newest first.
    pub(crate) fn code_of(&self, project: &Project, id: &ItemId, branch: &str) -> Result<Vec<Oid>> {
        let ItemId::Slice(slice) = id else {
            return Ok(Vec::from_iter(self.latest(id, CommitKind::Task, branch)?));
        };
        if let Some(landing) = self.latest(id, CommitKind::Land, branch)? {
            return Ok(vec![landing]);
        }
        let mut commits = Vec::from_iter(self.latest(id, CommitKind::Close, branch)?);
        let plan = project.slice_plan(slice).unwrap_or_default();
        for task in plan.tasks.iter().rev() {
            if task.status == Status::Done {
                let task = slice.task(&task.id).into();
                commits.extend(self.latest(&task, CommitKind::Task, branch)?);
            }
        }
        Ok(commits)
    }

    /// The commits on a branch that are neither gsd's nor on the trunk, oldest first, each as its id and subject.
    pub(crate) fn foreign_commits(&self, branch: &str, trunk: &str) -> Result<Vec<String>> {
        let mut commits = self
            .repo
            .commits_between(&self.tip(trunk)?, &self.tip(branch)?)?;
        commits.retain(|commit| commit.trailer(ID_TRAILER).is_none());
        let name = |commit: &CommitInfo| format!("{} {}", commit.id.short(), commit.subject);
        Ok(commits.iter().map(name).collect())
    }

    /// The foreign commits that were squashed into a commit, as [`naming_foreign_commits`] recorded them.
    pub(crate) fn foreign_commits_in(&self, commit: &Oid) -> Result<Vec<String>> {
        let trailers = self.repo.commit_info(commit)?.trailers.into_iter();
        let squashed = trailers.filter(|(key, _)| key == SQUASHED_TRAILER);
        Ok(squashed.map(|(_, name)| name).collect())
    }

    /// The tasks and slices that the latest commits on the current branch finished, newest first.
    pub(crate) fn finished_on_head(&self) -> Result<Vec<ItemId>> {
        let finishing = [CommitKind::Task, CommitKind::Close, CommitKind::Land];
        let mut finished = Vec::new();
        let mut next = self.repo.head()?.commit;
        for _ in 0..LOOK_BACK {
            let Some(id) = next else { break };
            let commit = self.repo.commit_info(&id)?;
            if finishing.iter().any(|kind| kind.is_of(&commit)) && self.is_this_projects(&commit) {
                finished.extend(item_of(&commit));
            }
            next = commit.parents.first().cloned();
        }
        Ok(finished)
    }

    /// The folder of another project in this repository whose unfinished slice ends at `tip`.
    pub(crate) fn other_owner(&self, slice: &SliceRef, tip: &Oid) -> Result<Option<String>> {
        let commit = self.repo.commit_info(tip)?;
        let is_of_slice = item_of(&commit).is_some_and(|id| id.slice() == Some(slice));
        if !is_of_slice || CommitKind::Land.is_of(&commit) || self.is_this_projects(&commit) {
            return Ok(None);
        }
        let prefix = commit.trailer(PROJECT_TRAILER).unwrap_or_default();
        let folder = self.repo.location().top.join(prefix);
        Ok(Some(folder.to_string_lossy().into_owned()))
    }

    /// Whether any project has squashed a slice's branch onto the trunk since the two last met.
    pub(crate) fn has_landed(&self, id: &ItemId, branch_tip: &Oid, trunk: &str) -> Result<bool> {
        let commits = self.repo.find_commits(trunk, ID_TRAILER, &id.to_string())?;
        match commits.iter().find(|commit| CommitKind::Land.is_of(commit)) {
            Some(landing) => Ok(!self.repo.is_ancestor(&landing.id, branch_tip)?),
            None => Ok(false),
        }
    }

    /// Whether gsd made a commit for another project of this repository.
    pub(crate) fn is_another_projects(&self, id: &Oid) -> Result<bool> {
        let commit = self.repo.commit_info(id)?;
        Ok(item_of(&commit).is_some() && !self.is_this_projects(&commit))
    }

    fn is_this_projects(&self, commit: &CommitInfo) -> bool {
        commit.trailer(PROJECT_TRAILER).unwrap_or_default() == self.repo.prefix()
    }
}

/// A squash commit's message, with a trailer for each of [`History::foreign_commits`].
pub(crate) fn naming_foreign_commits(mut message: Message, foreign: &[String]) -> Message {
    for name in foreign {
        message = message.trailer(SQUASHED_TRAILER, name);
    }
    message
}

/// The item that gsd made a commit for.
pub(crate) fn item_of(commit: &CommitInfo) -> Option<ItemId> {
    commit.trailer(ID_TRAILER)?.parse().ok()
}
