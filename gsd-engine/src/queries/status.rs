//! Where a project stands: what the files say, and what only this clone knows.

use gsd_context::Angle;
use gsd_core::ledger::{Launch, Ledger};
use gsd_core::model::{Attention, Status as ItemStatus};
use gsd_core::rules::{self, Position};
use gsd_core::{Blocked, Finding, ItemId, Project, UnitKind};
use serde::Serialize;

use super::attention;

use crate::Result;
use crate::journal::Work;
use crate::workspace::Workspace;

/// Where a project stands.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// What the files say, and whatever else would stop a run.
    #[serde(flatten)]
    pub position: Position,
    /// Whether a run is under way.
    pub running: bool,
    /// The launches under way.
    pub launches: Vec<Launch>,
    /// The tasks that have begun, and are not yet verified.
    pub started: Vec<ItemId>,
    /// What a person should look at and has not marked as seen, most serious first.
    pub attention: Vec<Attention>,
}

pub(crate) fn of(workspace: &Workspace) -> Result<Status> {
    let project = workspace.project();
    let work = workspace.work()?;
    let ledger = workspace.ledger()?;
    let running = workspace.store.is_running();
    let mut position = workspace.lookup().position_in(&project, None);
    let mut launches = Vec::new();
    if running {
        let is_under_way =
            |it: &&Launch| it.end.is_none() && work.launches.get(it.number).is_some();
        launches.extend(ledger.launches().iter().filter(is_under_way).cloned());
    } else if let Some(blocked) = last_stop(workspace, &work, &position)
        .or_else(|| spending_limit(workspace, &work, &ledger, &position))
        .or_else(|| {
            workspace
                .secrets()
                .missing(&project, &position.next.as_ref()?.id)
        })
        .or_else(|| stopped_quick_task(&project, &ledger, &position))
    {
        position = position.blocked_by(blocked);
    }
    let mut started = work.started.ids();
    started.retain(|id| project.status(id) == Some(ItemStatus::Open));
    Ok(Status {
        position,
        running,
        launches,
        started,
        attention: attention::unseen(workspace),
    })
}

/// What has stopped the work on an open item, in a checkout where another item comes first.
pub(crate) fn stop_of(workspace: &Workspace, id: &ItemId) -> Result<Option<Blocked>> {
    let project = workspace.project();
    let ledger = workspace.ledger()?;
    let unit = rules::unit_for(&project, id);
    let stop = rules::open_question(&project, id).or_else(|| ledger.exhausted(&unit, None));
    if stop.is_some() || workspace.store.is_running() {
        return Ok(stop);
    }
    let position = workspace.lookup().position_in(&project, None);
    let budget = crate::unattended::project_budget(workspace);
    let stop = last_stop(workspace, &workspace.work()?, &position);
    // An error in the files stops any launch, whatever its item.
    let has_errors = position.problems.iter().any(Finding::is_error);
    let unreadable = position.blocked.filter(|_| has_errors);
    Ok(stop.or(unreadable).or_else(|| ledger.overspent(&budget)))
}

/// Why the last run stopped, unless something has changed that may have fixed it.
fn last_stop(workspace: &Workspace, work: &Work, position: &Position) -> Option<Blocked> {
    let stop = work.last_stop.as_ref()?;
    let still_holds = stop.still_holds(workspace, position.next.as_ref());
    still_holds.then(|| stop.blocked.clone())
}

/// The limit that keeps the next unit from being launched.
fn spending_limit(
    workspace: &Workspace,
    work: &Work,
    ledger: &Ledger,
    position: &Position,
) -> Option<Blocked> {
    let unit = position.next.as_ref()?;
    // Finishing a submission takes no launch.
    if work.submissions.get(&unit.id).is_some() {
        return None;
    }
    let budget = crate::unattended::project_budget(workspace);
    let of_scout = |angle: &Angle| ledger.exhausted(unit, Some(angle.name()));
    ledger
        .exhausted(unit, None)
        .or_else(|| Angle::ALL.iter().find_map(of_scout))
        .or_else(|| ledger.overspent(&budget))
}

/// A quick task is never the next unit, so its stop counts when nothing else does.
fn stopped_quick_task(project: &Project, ledger: &Ledger, position: &Position) -> Option<Blocked> {
    let unit = &ledger.launches().last()?.unit;
    if position.next.is_some()
        || position.blocked.is_some()
        || unit.kind != UnitKind::QuickTask
        || project.status(&unit.id) != Some(ItemStatus::Open)
    {
        return None;
    }
    rules::open_question(project, &unit.id).or_else(|| ledger.exhausted(unit, None))
}
