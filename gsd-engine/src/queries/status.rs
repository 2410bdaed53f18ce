//! Where a project stands: what the files say, and what only this clone knows.

use gsd_context::Angle;
use gsd_core::ledger::{Launch, Ledger};
use gsd_core::model::{Attention, Status as ItemStatus};
use gsd_core::rules::{self, Position};
use gsd_core::{Blocked, Finding, ItemId, Project, Remedy, Unit, UnitKind};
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
    /// The stops of open quick tasks, latest task first, less the one that `position` gives. They block no milestone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub quick_stops: Vec<Blocked>,
}

pub(crate) fn of(workspace: &Workspace) -> Result<Status> {
    let project = workspace.project();
    let work = workspace.work()?;
    let ledger = workspace.ledger()?;
    let running = workspace.store.is_running();
    let mut position = workspace.lookup().position_in(&project, None);
    let mut launches = Vec::new();
    let mut quick_stops = Vec::new();
    if running {
        let is_under_way =
            |it: &&Launch| it.end.is_none() && work.launches.get(it.number).is_some();
        launches.extend(ledger.launches().iter().filter(is_under_way).cloned());
    } else {
        quick_stops = stops_of_quick_tasks(workspace, &project, &work, &ledger);
        if let Some(blocked) = last_stop(workspace, &work, &position)
            .or_else(|| spending_limit(workspace, &work, &ledger, position.next.as_ref()?))
            .or_else(|| {
                workspace
                    .secrets()
                    .missing(&project, &position.next.as_ref()?.id)
            })
            .or_else(|| leading_quick_stop(&quick_stops, &ledger, &position))
        {
            quick_stops.retain(|stop| stop.reason != blocked.reason);
            position = position.blocked_by(blocked);
        }
    }
    let mut started = work.started.ids();
    started.retain(|id| project.status(id) == Some(ItemStatus::Open));
    Ok(Status {
        position,
        running,
        launches,
        started,
        attention: attention::unseen(workspace, &project),
        quick_stops,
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

/// The limit that keeps a unit from being launched.
fn spending_limit(
    workspace: &Workspace,
    work: &Work,
    ledger: &Ledger,
    unit: &Unit,
) -> Option<Blocked> {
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

/// What each open quick task would stop for if it were run, latest task first.
fn stops_of_quick_tasks(
    workspace: &Workspace,
    project: &Project,
    work: &Work,
    ledger: &Ledger,
) -> Vec<Blocked> {
    let mut stops = Vec::new();
    for id in project.quick_tasks().iter().rev() {
        let unit = Unit::new(UnitKind::QuickTask, id);
        if project.status(&unit.id) != Some(ItemStatus::Open)
            || is_inherited(workspace, ledger, &unit)
        {
            continue;
        }
        let stop = question_of_quick_task(workspace, project, &unit.id)
            .or_else(|| spending_limit(workspace, work, ledger, &unit));
        if let Some(stop) = stop
            && !stops.contains(&stop)
        {
            stops.push(stop);
        }
    }
    stops
}

/// Whether this is a run's worktree, and has the unit's plan only because the person's checkout did.
fn is_inherited(workspace: &Workspace, ledger: &Ledger, unit: &Unit) -> bool {
    let was_launched = ledger.launches().iter().any(|it| it.unit == *unit);
    !was_launched && crate::unattended::home_root(workspace).is_some()
}

/// A quick task's waiting question. Its remedy names the task if a plain `gsd answer` would answer another.
pub(crate) fn question_of_quick_task(
    workspace: &Workspace,
    project: &Project,
    id: &ItemId,
) -> Option<Blocked> {
    let stop = rules::open_question(project, id)?;
    let first = workspace.lookup().waiting_question();
    let is_behind_another = first.is_some_and(|question| question.unit.id != *id);
    match stop.typed_remedy() {
        Remedy::Answer(answer) if is_behind_another => {
            let id = id.clone();
            Some(Blocked::until(
                stop.reason,
                Remedy::AnswerFor { id, answer },
            ))
        }
        _ => Some(stop),
    }
}

/// A quick task's stop is the whole project's only if nothing else is due or in the way, and quick tasks were the
/// last work. So a run that finishes a milestone does not end as blocked.
fn leading_quick_stop(stops: &[Blocked], ledger: &Ledger, position: &Position) -> Option<Blocked> {
    let last = &ledger.launches().last()?.unit;
    if position.next.is_some() || position.blocked.is_some() || last.kind != UnitKind::QuickTask {
        return None;
    }
    stops.first().cloned()
}
