//! The record of runs that land on a branch of their own. All worktrees of a project share it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gsd_core::model::Status;
use gsd_core::{Document, ItemId, Store, Writer};
use gsd_git::Repo;
use serde::{Deserialize, Serialize};

use super::delivery_stop::Undelivered;
use crate::branches::milestone_branch;
use crate::workspace::Workspace;
use crate::{Gsd, Result};

const RECORD: &str = "branch-runs.json";

/// A milestone or quick task that lands on a branch of its own, from its start until `gsd land`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct BranchRun {
    /// `None` only while the run is being set up, which happens under the lock.
    pub(super) id: Option<ItemId>,
    pub(super) goal: String,
    pub(super) issue: Option<u64>,
    /// The branch that it started from, and is meant for.
    pub(super) trunk: String,
    /// The project's root in the person's checkout.
    pub(super) home: PathBuf,
    pub(super) worktree: Option<Worktree>,
    pub(super) pull_request: Option<String>,
    pub(super) undelivered: Option<Undelivered>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Worktree {
    pub(super) top: PathBuf,
    /// The project's root in it.
    pub(super) root: PathBuf,
    /// Whether `worktree_setup` has passed there.
    pub(super) is_set_up: bool,
    /// The uncommitted planning files that it was given, each with the hash of its text.
    pub(super) copied: BTreeMap<String, String>,
}

/// The branch that an item lands on.
pub(super) fn branch_of(id: &ItemId) -> String {
    match id.milestone() {
        Some(milestone) => milestone_branch(milestone),
        None => format!("quick/{id}"),
    }
}

/// The item that lands on a branch.
pub(crate) fn item_of(branch: &str) -> Option<ItemId> {
    let (_, id) = branch.split_once('/')?;
    id.parse().ok().filter(|id| branch_of(id) == branch)
}

/// The milestone or quick task that holds an item.
pub(super) fn outermost(id: &ItemId) -> ItemId {
    id.milestone().map_or_else(|| id.clone(), ItemId::from)
}

/// The project's folder in the git directory that all worktrees share.
pub(crate) fn shared_folder(workspace: &Workspace) -> Option<PathBuf> {
    let location = workspace.location.as_ref()?;
    let local = workspace
        .store
        .local()
        .strip_prefix(&location.git_dir)
        .ok()?;
    Some(location.common_dir().join(local))
}

/// The root of the person's checkout, if this is the worktree of a run.
pub(crate) fn home_root(workspace: &Workspace) -> Option<PathBuf> {
    let is_here = |run: &BranchRun| {
        run.worktree
            .as_ref()
            .is_some_and(|worktree| worktree.root == workspace.root())
    };
    let run = BranchRuns::read(workspace)
        .ok()?
        .into_iter()
        .find(is_here)?;
    run.home.is_dir().then_some(run.home)
}

/// The same project, with the same settings and listener, in another checkout.
pub(super) fn in_checkout(gsd: &Gsd, root: &Path) -> Gsd {
    Gsd {
        workspace: gsd.workspace.in_checkout(root),
    }
}

/// FNV-1a, which unlike the standard library's hasher is the same in every version.
pub(crate) fn stable_hash(text: &str) -> String {
    let hash = text.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    format!("{hash:016x}")
}

/// The record, under its lock.
pub(super) struct BranchRuns {
    writer: Writer,
    pub(super) runs: Vec<BranchRun>,
}

impl BranchRuns {
    /// The runs that are set up, oldest first. It takes no lock.
    pub(super) fn read(workspace: &Workspace) -> Result<Vec<BranchRun>> {
        let mut runs: Vec<BranchRun> = match shared_store(workspace) {
            Some(store) => store.kept(RECORD)?.unwrap_or_default(),
            None => Vec::new(),
        };
        runs.retain(|run| run.id.is_some());
        Ok(runs)
    }

    pub(super) fn lock(workspace: &Workspace) -> Result<Self> {
        let store = shared_store(workspace).ok_or_else(|| gsd_git::Error::NotARepository {
            path: workspace.root().to_owned(),
        })?;
        let writer = store.lock()?;
        let runs = store.kept(RECORD)?.unwrap_or_default();
        Ok(Self { writer, runs })
    }

    fn save(&self) -> Result<()> {
        Ok(self.writer.keep(RECORD, &self.runs)?)
    }

    pub(super) fn remove(&mut self, run: &BranchRun) -> Result<()> {
        self.runs.retain(|known| known.id != run.id);
        self.save()
    }

    /// Records a run, in place of any earlier record of its item.
    pub(super) fn put(&mut self, run: &BranchRun) -> Result<()> {
        match self.runs.iter_mut().find(|known| known.id == run.id) {
            Some(known) => known.clone_from(run),
            None => self.runs.push(run.clone()),
        }
        self.runs
            .retain(|known| known.id.is_some() || run.id.is_none());
        self.save()
    }
}

/// A store of its own, so that its lock is not that of the first checkout.
fn shared_store(workspace: &Workspace) -> Option<Store> {
    Some(Store::new(
        workspace.root(),
        shared_folder(workspace)?.join("shared"),
    ))
}

impl BranchRun {
    pub(super) fn is_for(&self, id: &ItemId) -> bool {
        self.id.as_ref().is_some_and(|own| own.contains(id))
    }

    /// The project in its worktree, unless it has none or the folder is gone.
    pub(super) fn open(&self, gsd: &Gsd) -> Option<Gsd> {
        let worktree = self.worktree.as_ref()?;
        worktree
            .top
            .join(".git")
            .exists()
            .then(|| in_checkout(gsd, &worktree.root))
    }

    /// The project in its worktree, or else in the person's checkout.
    pub(super) fn checkout(&self, home: &Gsd) -> Gsd {
        self.open(home).unwrap_or_else(|| home.clone())
    }

    /// Whether its work is done, whichever branch the person has checked out.
    pub(super) fn is_finished(&self, home: &Gsd) -> Result<bool> {
        let Some(id) = &self.id else {
            return Ok(false);
        };
        let project = self.checkout(home).project();
        let is_done = project.status(id) == Some(Status::Done);
        if is_done || self.open(home).is_some() {
            return Ok(is_done);
        }
        let repo = home.workspace.repo()?;
        let (Some(head), Some(own)) = (repo.head()?.commit, repo.branch_tip(&branch_of(id))?)
        else {
            return Ok(false);
        };
        // Only the name is compared: in the flat layout, the folder is named after a title that only the branch has.
        let summary = PathBuf::from(project.path(id, Document::Summary));
        let changed = repo.own_changes_between(&head, &own)?;
        Ok(changed
            .iter()
            .any(|path| Path::new(path).file_name() == summary.file_name()))
    }

    /// Whether nothing is left to go on with: it has no branch, and no checkout has its plan.
    pub(super) fn is_gone(&self, home: &Gsd) -> bool {
        let has_branch = || {
            let branch = branch_of(self.id.as_ref()?);
            home.workspace.repo().ok()?.branch_tip(&branch).ok()?
        };
        let has_checkout = match self.worktree {
            Some(_) => self.open(home).is_some(),
            None => self.is_open_in(home),
        };
        !has_checkout && has_branch().is_none()
    }

    pub(super) fn is_open_in(&self, checkout: &Gsd) -> bool {
        self.id
            .as_ref()
            .is_some_and(|id| checkout.project().status(id) == Some(Status::Open))
    }

    /// Whether the trunk has the finished work already, by any kind of merge.
    pub(super) fn is_merged(&self, gsd: &Gsd, repo: &Repo) -> Result<bool> {
        let Some(id) = &self.id else {
            return Ok(false);
        };
        let (Some(trunk), Some(own)) = (
            repo.branch_tip(&self.trunk)?,
            repo.branch_tip(&branch_of(id))?,
        ) else {
            return Ok(false);
        };
        let project = self.checkout(gsd).project();
        let summary = [project.path(id, Document::Summary)];
        let on_trunk = repo.read_committed(&trunk, &summary)?;
        Ok(project.status(id) == Some(Status::Done)
            && on_trunk.iter().all(Option::is_some)
            && on_trunk == repo.read_committed(&own, &summary)?)
    }
}
