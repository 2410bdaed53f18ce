//! What a front end should point a person to.

use gsd_core::migrate::PLANNING_DIR;
use gsd_core::rules::Phase;
use gsd_core::{Blocked, ItemId, MilestoneId, Refusal, RefusalKind, SliceRef, Unit, model};
use gsd_git::Location;

use crate::{Gsd, Result, Status, unattended};

/// Where a project stands, as far as that decides what a person does next.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Situation {
    /// A run is under way.
    Running,
    /// Only a person can go on.
    Stopped(Blocked),
    /// This quick task has begun.
    UnfinishedQuickTask(ItemId),
    /// This unit is next.
    Due(Unit),
    /// This milestone or quick task is finished, and still in its worktree.
    ReadyToLand(ItemId),
    /// The only plans are GSD 1's.
    Unmigrated,
    /// Every milestone is finished.
    Complete,
    /// The folder is not in a git repository.
    NoRepository,
    /// No milestone is open.
    NoGoal,
}

impl Situation {
    /// The first of the variants that applies.
    pub fn of(gsd: &Gsd, status: &Status) -> Self {
        let position = &status.position;
        if status.running {
            return Self::Running;
        }
        if let Some(blocked) = &position.blocked {
            return Self::Stopped(blocked.clone());
        }
        if let Some(stop) = status.quick_stops.first() {
            // A milestone goes on past a stopped quick task, but not past the edits that one may have left.
            return match &position.next {
                Some(unit) if !has_uncommitted_changes(gsd) => Self::Due(unit.clone()),
                _ => Self::Stopped(stop.clone()),
            };
        }
        if let Some(id) = status.started.iter().rfind(|id| id.milestone().is_none()) {
            return Self::UnfinishedQuickTask(id.clone());
        }
        if let Some(unit) = &position.next {
            return Self::Due(unit.clone());
        }
        let runs = unattended::worktree_runs(gsd).unwrap_or_default();
        if let Some(run) = runs.iter().find(|run| run.finished) {
            return Self::ReadyToLand(run.id.clone());
        }
        if let Some(run) = runs.iter().find(|run| run.id.milestone().is_none()) {
            return Self::UnfinishedQuickTask(run.id.clone());
        }
        if is_unmigrated(gsd) {
            Self::Unmigrated
        } else if position.phase == Phase::Complete {
            Self::Complete
        } else if Location::find(gsd.root()).is_none() {
            Self::NoRepository
        } else {
            Self::NoGoal
        }
    }
}

fn has_uncommitted_changes(gsd: &Gsd) -> bool {
    let repo = gsd.workspace.repo();
    repo.is_ok_and(|repo| repo.dirty_tracked().is_ok_and(|dirty| !dirty.is_empty()))
}

/// The one command to run next.
pub fn next_command(gsd: &Gsd, status: &Status) -> String {
    let command = match Situation::of(gsd, status) {
        Situation::Running => "gsd status --watch",
        Situation::Stopped(blocked) => return blocked.remedy,
        Situation::ReadyToLand(id) => return format!("gsd land {id}"),
        Situation::Unmigrated => "gsd migrate",
        Situation::NoRepository => "git init",
        _ if Location::find(gsd.root()).is_none() => "git init",
        Situation::UnfinishedQuickTask(_) => "gsd quick",
        Situation::Due(_) => "gsd auto",
        Situation::Complete | Situation::NoGoal => "gsd auto \"your goal\"",
    };
    command.to_owned()
}

/// Whether the project's only plans are GSD 1's.
pub fn is_unmigrated(gsd: &Gsd) -> bool {
    gsd.root().join(PLANNING_DIR).is_dir() && gsd.project().milestones().is_empty()
}

/// The milestone in hand, or when all is done the last that was finished.
pub fn milestone_to_show(gsd: &Gsd, status: &Status) -> Option<MilestoneId> {
    if let Some(id) = &status.position.milestone {
        return Some(id.clone());
    }
    let milestones = gsd.project().milestones();
    let last = milestones
        .iter()
        .rfind(|milestone| milestone.status == model::Status::Done)?;
    Some(last.id.clone())
}

/// The latest slice within `id` whose UAT script has untried cases, or else the latest with any script.
pub fn slice_to_try(gsd: &Gsd, id: Option<&str>) -> Result<SliceRef> {
    let project = gsd.project();
    let within = id.map(|id| gsd.find(id)).transpose()?.map(|(id, _)| id);
    let within = within.map(|id| id.slice().map_or_else(|| id.clone(), ItemId::from));
    let mut latest = None;
    for milestone in project.milestones().iter().rev() {
        let roadmap = project.roadmap(&milestone.id).unwrap_or_default();
        for slice in roadmap.slices.iter().rev() {
            let slice = milestone.id.slice(&slice.id);
            if within
                .as_ref()
                .is_some_and(|within| !within.contains(&(&slice).into()))
            {
                continue;
            }
            let Some(script) = project.uat(&slice) else {
                continue;
            };
            if script.cases.iter().any(|case| case.result.is_none()) {
                return Ok(slice);
            }
            latest.get_or_insert(slice);
        }
    }
    latest.ok_or_else(|| {
        let scope = within.map_or("this project".to_owned(), |id| id.to_string());
        let message = format!("{scope} has no UAT script yet");
        Refusal::of(
            RefusalKind::NotReady,
            message,
            "A slice gets one as it lands.",
        )
        .into()
    })
}

/// The slices of a milestone that have a UAT script, in the roadmap's order.
pub fn slices_to_try(gsd: &Gsd, milestone: &MilestoneId) -> Vec<SliceRef> {
    let project = gsd.project();
    let roadmap = project.roadmap(milestone).unwrap_or_default();
    let slices = roadmap.slices.iter().map(|it| milestone.slice(&it.id));
    slices
        .filter(|slice| project.uat(slice).is_some())
        .collect()
}

/// The number of the item's latest launch, or if it has none of the latest for anything inside it.
pub fn latest_launch(gsd: &Gsd, id: &str) -> Result<Option<u32>> {
    let id: ItemId = match gsd.find(id) {
        Ok((id, _)) => id,
        // A task that a replan dropped is no longer in the plan, and still has its launches.
        Err(unknown) => id.parse().or(Err(unknown))?,
    };
    let launches = gsd.launches()?;
    let own = launches.iter().rfind(|launch| launch.unit.id == id);
    let latest = own.or_else(|| launches.iter().rfind(|launch| id.contains(&launch.unit.id)));
    Ok(latest.map(|launch| launch.number))
}
