//! The ids that other branches, stashes and worktrees have taken, which a new goal must not get.

use std::fs::File;

use gsd_core::{ItemId, MilestoneId};

use crate::Result;
use crate::branches::slice_of;
use crate::journal::Journal;

/// The highest numbers in use. No other worktree takes an id until this is dropped.
#[derive(Default)]
pub(super) struct UsedIds {
    pub(super) milestone: u32,
    pub(super) quick_task: u32,
    _lock: Option<File>,
}

impl UsedIds {
    pub(super) fn find(journal: &mut Journal) -> Result<Self> {
        let mut used = Self::default();
        // Launches are counted by id, and a quick task's files may be in no commit.
        let ledger = journal.ledger()?;
        let launched = ledger.launches().iter().map(|launch| &launch.unit.id);
        let started = journal.work().started.iter().map(|task| &task.id);
        for id in launched
            .chain(started)
            .filter(|id| id.milestone().is_none())
        {
            used.add(id);
        }
        // A goal can be queued without git.
        let Ok(repo) = journal.repo() else {
            return Ok(used);
        };
        used._lock = Some(repo.lock_ids()?);
        let project = journal.project();
        for folder in repo.own_folders_anywhere()? {
            if let Some(id) = project.item_of_folder(&folder) {
                used.add(&id);
            }
        }
        // Where plans are not committed, gsd's branches are all that shows a milestone.
        let history = journal.history()?;
        for (branch, tip) in repo.all_branches()? {
            if let Some(milestone) = milestone_of(&branch)
                && !history.is_another_projects(&tip)?
            {
                used.add(&milestone.into());
            }
        }
        Ok(used)
    }

    fn add(&mut self, id: &ItemId) {
        if let ItemId::Quick(id) = id {
            self.quick_task = self.quick_task.max(id.number());
        }
        if let Some(id) = id.milestone() {
            self.milestone = self.milestone.max(id.number());
        }
    }
}

fn milestone_of(branch: &str) -> Option<MilestoneId> {
    match slice_of(branch) {
        Some(slice) => Some(slice.milestone),
        None => branch.strip_prefix("milestone/")?.parse().ok(),
    }
}
