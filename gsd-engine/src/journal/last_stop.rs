//! Why the last run stopped, kept so that `status` can show it for as long as it holds.

use std::path::PathBuf;
use std::time::SystemTime;

use gsd_core::{Blocked, ItemId, Remedy, RunOption, Unit, rules};
use gsd_git::Oid;
use serde::{Deserialize, Serialize};

use crate::workspace::Workspace;

/// What changes in the git directory when a person switches, ends a merge or the like, renames a branch or
/// changes a setting.
const GIT_STATE: [&str; 7] = [
    "HEAD",
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "BISECT_LOG",
    "rebase-merge",
    "rebase-apply",
];
const SHARED_GIT_STATE: [&str; 2] = ["config", "refs/heads"];

/// A stop that the files do not show. Only `status` reads it: a run finds out again for itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LastStop {
    /// The unit that was due.
    pub(crate) unit: Option<Unit>,
    pub(crate) blocked: Blocked,
    /// The commit that was checked out. A later one may have fixed the problem.
    head: Option<Oid>,
    /// The branch that must be checked out, if that is all that is wrong.
    pub(crate) until_on: Option<String>,
    /// Files whose change may have fixed the problem, with their times.
    #[serde(default)]
    watched: Vec<(PathBuf, Option<SystemTime>)>,
    /// The changes that are in the way, if that is all that is wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    uncommitted: Option<Uncommitted>,
}

/// Uncommitted changes that stopped a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Uncommitted {
    paths: Vec<String>,
    /// The tasks that had begun. One that begins later works around the changes.
    started: Vec<ItemId>,
}

impl Uncommitted {
    fn are_in_the_way(&self, workspace: &Workspace) -> crate::Result<bool> {
        if workspace.work()?.started.ids() != self.started {
            return Ok(false);
        }
        let dirty = workspace.repo()?.dirty_tracked()?;
        Ok(self.paths.iter().any(|path| dirty.contains(path)))
    }
}

impl LastStop {
    /// A stop that holds while `unit` is due, and neither git's state nor any of `files` has changed.
    pub(crate) fn new(
        workspace: &Workspace,
        unit: Option<Unit>,
        blocked: Blocked,
        mut files: Vec<PathBuf>,
    ) -> Self {
        if let Some(location) = &workspace.location {
            files.extend(SHARED_GIT_STATE.map(|name| location.common_dir().join(name)));
        }
        Self::in_checkout(workspace, unit, blocked, files)
    }

    /// Like [`LastStop::new`], but it outlasts changes to other branches and to git's settings.
    pub(crate) fn in_checkout(
        workspace: &Workspace,
        unit: Option<Unit>,
        blocked: Blocked,
        mut files: Vec<PathBuf>,
    ) -> Self {
        files.extend(Self::git_state_of(workspace));
        // The record is JSON, which cannot hold any other path.
        files.retain(|file| file.to_str().is_some());
        Self {
            unit,
            blocked,
            head: workspace.head_commit(),
            until_on: None,
            uncommitted: None,
            watched: files.into_iter().map(with_time).collect(),
        }
    }

    /// A stop that holds while any of `paths` has uncommitted changes, and no other work is taken up.
    pub(crate) fn until_committed(
        workspace: &Workspace,
        blocked: Blocked,
        paths: Vec<String>,
        started: Vec<ItemId>,
    ) -> Self {
        let unit = workspace.lookup().position().next;
        Self {
            uncommitted: Some(Uncommitted { paths, started }),
            ..Self::in_checkout(workspace, unit, blocked, Vec::new())
        }
    }

    /// A stop that holds until a branch is checked out.
    pub(crate) fn until_on(branch: &str, blocked: Blocked) -> Self {
        Self {
            unit: None,
            blocked,
            head: None,
            until_on: Some(branch.to_owned()),
            uncommitted: None,
            watched: Vec::new(),
        }
    }

    /// The files in which git keeps the state of this one checkout.
    pub(crate) fn git_state_of(workspace: &Workspace) -> Vec<PathBuf> {
        match &workspace.location {
            Some(location) => GIT_STATE.map(|name| location.git_dir.join(name)).to_vec(),
            None => Vec::new(),
        }
    }

    /// Whether nothing has changed that may have fixed it. `next` is the unit that is due now.
    pub(crate) fn still_holds(&self, workspace: &Workspace, next: Option<&Unit>) -> bool {
        if let Some(branch) = &self.until_on {
            return workspace.branch_from_head_file().as_ref() != Some(branch);
        }
        if let Some(changes) = &self.uncommitted {
            return self.unit.as_ref() == next
                && changes.are_in_the_way(workspace).unwrap_or(false);
        }
        // An identity may be set in files that cannot be watched from here.
        if self.blocked.reason == gsd_git::Error::NoIdentity.to_string() {
            return workspace
                .repo()
                .is_ok_and(|repo| repo.require_identity().is_err());
        }
        match self.blocked.typed_remedy() {
            // No change to git or to a file renews a run's budget.
            Remedy::Run {
                option: Some(RunOption::BudgetCents(_) | RunOption::TokenBudget(_)),
                ..
            } => self.unit.as_ref() == next,
            Remedy::Answer(_) if workspace.lookup().waiting_question().is_none() => false,
            Remedy::AnswerFor { id, .. }
                if rules::open_question(&workspace.project(), &id).is_none() =>
            {
                false
            }
            Remedy::GiveSecrets(_) if !self.lacks_secrets(workspace) => false,
            _ => self.nothing_has_changed(workspace, next),
        }
    }

    fn lacks_secrets(&self, workspace: &Workspace) -> bool {
        let project = workspace.project();
        let milestones = project.milestones();
        milestones.iter().any(|milestone| {
            let missing = workspace
                .secrets()
                .missing(&project, &(&milestone.id).into());
            missing.as_ref() == Some(&self.blocked)
        })
    }

    fn nothing_has_changed(&self, workspace: &Workspace, next: Option<&Unit>) -> bool {
        (self.unit.is_some() || !self.watched.is_empty())
            && self.unit.as_ref() == next
            && self.head == workspace.head_commit()
            && self.watched.iter().all(|it| *it == with_time(it.0.clone()))
    }
}

fn with_time(file: PathBuf) -> (PathBuf, Option<SystemTime>) {
    let modified = file.symlink_metadata().and_then(|it| it.modified()).ok();
    (file, modified)
}
