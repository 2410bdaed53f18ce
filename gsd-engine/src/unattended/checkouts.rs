//! The worktree runs of a project, as seen from the person's checkout, and which checkout a command is for.

use std::path::PathBuf;

use gsd_core::ledger::{Budget, Cost, Entry, Ledger, Spend};
use gsd_core::model::Status as ItemStatus;
use gsd_core::{Blocked, ItemId, Refusal, RefusalKind, Remedy, rules};
use serde::Serialize;

use super::branch_run::{BranchRun, BranchRuns, branch_of, home_root, in_checkout};
use super::{delivery_stop, remedy};
use crate::queries::status::stop_of;
use crate::workspace::Workspace;
use crate::{Gsd, Result, Status};

/// A milestone or quick task that has a worktree of its own, and is not landed yet.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WorktreeRun {
    /// The milestone or quick task.
    pub id: ItemId,
    /// Its title.
    pub title: String,
    /// The project's root in the worktree.
    pub root: PathBuf,
    /// The branch that it lands on.
    pub branch: String,
    /// The branch that `gsd land` brings it to.
    pub trunk: String,
    /// The address of its pull request.
    pub pull_request: Option<String>,
    /// Whether it has stopped, and stays up until its remedy is given.
    pub waiting: bool,
    /// Whether its work is finished.
    pub finished: bool,
    /// Where it stands. The remedy of a stop works from the person's checkout.
    pub status: Status,
    /// The one command to run next for it.
    pub command: String,
    /// The project in the worktree.
    #[serde(skip)]
    pub gsd: Gsd,
}

/// The runs in other worktrees than this one, oldest first.
pub fn worktree_runs(gsd: &Gsd) -> Result<Vec<WorktreeRun>> {
    let mut runs = Vec::new();
    for (run, id, checkout) in others(gsd)? {
        let project = checkout.project();
        let mut status = status_of(&checkout, &id)?;
        status.position.blocked = status
            .position
            .blocked
            .map(|blocked| remedy::from_home(blocked, &id, checkout.root()));
        let finished = project.status(&id).is_some_and(ItemStatus::is_closed);
        let undelivered = delivery_stop::of(gsd, &run)?.filter(|_| !status.running);
        if let Some(blocked) = &undelivered {
            status.position = status.position.blocked_by(blocked.clone());
        }
        let command = match &status.position.blocked {
            _ if status.running => "gsd status --watch".to_owned(),
            _ if finished && undelivered.is_none() => format!("gsd land {id}"),
            Some(blocked) => blocked.remedy.clone(),
            None => remedy::resume(&id, Remedy::RUN_AGAIN).to_string(),
        };
        runs.push(WorktreeRun {
            title: project.title(&id),
            root: checkout.root().to_owned(),
            branch: branch_of(&id),
            trunk: run.trunk,
            pull_request: run.pull_request,
            waiting: super::is_waiting(&checkout.workspace),
            id,
            finished,
            status,
            command,
            gsd: checkout,
        });
    }
    Ok(runs)
}

/// Where the project stands, its worktree runs included.
///
/// The attention list covers them all. If this checkout has no work of its own, the rest is that of the run which
/// most needs a person.
pub fn project_status(gsd: &Gsd) -> Result<Status> {
    let mut status = gsd.status()?;
    status.running |= super::is_waiting(&gsd.workspace) && status.position.blocked.is_none();
    let runs = worktree_runs(gsd)?;
    let mut attention = std::mem::take(&mut status.attention);
    for run in &runs {
        attention.retain(|item| !run.id.contains(&item.item));
        attention.extend(
            run.status
                .attention
                .iter()
                .filter(|item| run.id.contains(&item.item))
                .cloned(),
        );
    }
    attention.sort_by_key(|item| item.kind);
    let most_urgent = runs.iter().min_by_key(|run| {
        (
            run.status.position.blocked.is_none(),
            !run.finished,
            run.status.running,
        )
    });
    if !status.running
        && status.position.blocked.is_none()
        && let Some(blocked) = undelivered_here(gsd)?
    {
        status.position = status.position.blocked_by(blocked);
    } else if let Some(run) = most_urgent
        && !status.running
        && !has_own_work(gsd)?
    {
        status = run.status.clone();
        status.running |= run.waiting && status.position.blocked.is_none();
    }
    status.attention = attention;
    Ok(status)
}

/// What holds up the oldest finished run that was made in this checkout. Other work in hand comes first, on a branch
/// that does not have the run's item.
fn undelivered_here(gsd: &Gsd) -> Result<Option<Blocked>> {
    for run in BranchRuns::read(&gsd.workspace)? {
        let root = run
            .worktree
            .as_ref()
            .map_or(&run.home, |worktree| &worktree.root);
        if root.as_path() != gsd.root() {
            continue;
        }
        let Some(blocked) = delivery_stop::of(gsd, &run)? else {
            continue;
        };
        let status = run.id.as_ref().and_then(|id| gsd.project().status(id));
        if status.is_some() || !has_own_work(gsd)? {
            return Ok(Some(blocked));
        }
    }
    Ok(None)
}

/// Where one item stands. A quick task's checkout may also have a milestone due, which is not its business.
pub(super) fn status_of(checkout: &Gsd, id: &ItemId) -> Result<Status> {
    let mut status = checkout.status()?;
    if status
        .position
        .milestone
        .as_ref()
        .is_none_or(|milestone| id.milestone() == Some(milestone))
    {
        return Ok(status);
    }
    status.position.milestone = None;
    status.position.next = None;
    status.position.blocked = None;
    if checkout.project().status(id) == Some(ItemStatus::Open) {
        status.position.blocked = stop_of(&checkout.workspace, id)?;
    }
    Ok(status)
}

/// The person's own checkout: this one, unless it is the worktree of a run.
pub fn home(gsd: &Gsd) -> Gsd {
    home_root(&gsd.workspace).map_or_else(|| gsd.clone(), |root| in_checkout(gsd, &root))
}

/// The checkout that a command about `id` is for: the worktree that is working on it, or else this one.
///
/// With no full id it is this one, unless that has nothing in hand and there is exactly one worktree run.
pub fn checkout_for(gsd: &Gsd, id: Option<&str>) -> Result<Gsd> {
    let mut runs = others(gsd)?;
    match id.and_then(|id| id.trim().parse::<ItemId>().ok()) {
        Some(id) => runs.retain(|(run, ..)| run.is_for(&id)),
        None if runs.len() != 1 || has_own_work(gsd)? => runs.clear(),
        None => {}
    }
    Ok(runs
        .pop()
        .map_or_else(|| gsd.clone(), |(.., checkout)| checkout))
}

/// This checkout, then the worktree of each run.
pub fn all_checkouts(gsd: &Gsd) -> Result<Vec<Gsd>> {
    let mut checkouts = vec![gsd.clone()];
    checkouts.extend(others(gsd)?.into_iter().map(|(.., checkout)| checkout));
    Ok(checkouts)
}

/// The checkouts whose later units a direction is for: each with unfinished work, or else this one.
pub fn checkouts_at_work(gsd: &Gsd) -> Result<Vec<Gsd>> {
    let unfinished = others(gsd)?
        .into_iter()
        .filter(|(run, _, checkout)| run.is_open_in(checkout));
    let mut checkouts: Vec<_> = unfinished.map(|(.., checkout)| checkout).collect();
    if checkouts.is_empty() || has_own_work(gsd)? {
        checkouts.insert(0, gsd.clone());
    }
    Ok(checkouts)
}

/// The one checkout in which a question waits, or else this one. With several it refuses, and lists them.
pub fn checkout_asking(gsd: &Gsd) -> Result<Gsd> {
    let runs = others(gsd)?;
    let is_elsewhere = |id: &ItemId| runs.iter().any(|(run, ..)| run.is_for(id));
    let own = gsd
        .question()
        .filter(|question| !is_elsewhere(&question.unit.id));
    let mut asking: Vec<_> = own.into_iter().map(|question| (question, gsd)).collect();
    for (run, _, checkout) in &runs {
        let question = checkout
            .question()
            .filter(|question| run.is_for(&question.unit.id));
        asking.extend(question.map(|question| (question, checkout)));
    }
    if asking.len() < 2 {
        return Ok(asking.first().map_or(gsd, |(_, checkout)| checkout).clone());
    }
    let commands: Vec<_> = asking
        .iter()
        .map(|(question, _)| {
            format!(
                "gsd answer --for {} TEXT  # {}",
                question.unit.id, question.question
            )
        })
        .collect();
    let hint = format!("Say which:\n{}", commands.join("\n"));
    Err(Refusal::of(RefusalKind::Invalid, "questions wait in several runs", hint).into())
}

/// What the launches of this checkout and of every worktree run have cost, and what the rest should.
pub fn total_cost(gsd: &Gsd) -> Result<Cost> {
    let runs = others(gsd)?;
    if runs.is_empty() {
        return gsd.cost();
    }
    let mut launches = gsd.launches()?;
    let mut remaining = if has_own_work(gsd)? {
        rules::remaining_launches(&gsd.project())
    } else {
        0
    };
    for (run, id, checkout) in &runs {
        launches.extend(checkout.launches()?);
        if run.is_open_in(checkout) {
            remaining += id
                .milestone()
                .map_or(1, |_| rules::remaining_launches(&checkout.project()));
        }
    }
    launches.sort_by_key(|launch| launch.at);
    let mut ledger = Ledger::default();
    for launch in launches {
        ledger.add(Entry::Launched(launch));
    }
    Ok(ledger.cost(remaining))
}

/// The project's `budget_ceiling`, as the person's checkout has it, with what other checkouts have spent of it.
pub(crate) fn project_budget(workspace: &Workspace) -> Budget {
    let gsd = Gsd {
        workspace: Workspace {
            launch: None,
            ..workspace.clone()
        },
    };
    let home = home(&gsd);
    let mut budget = Budget::default();
    budget.ceiling = home.project().preferences().budget_ceiling;
    if home.root() != gsd.root() {
        budget.ceiling = budget
            .ceiling
            .or(gsd.project().preferences().budget_ceiling);
    }
    if budget.ceiling.is_none() {
        return budget;
    }
    for checkout in all_checkouts(&home).unwrap_or_default() {
        if checkout.root() != gsd.root() {
            let spend = Spend::of(&checkout.launches().unwrap_or_default());
            budget.spent_elsewhere_usd += spend.cost_usd.unwrap_or_default();
        }
    }
    budget
}

/// Whether this checkout has work in hand that is no worktree's.
pub fn has_own_work(gsd: &Gsd) -> Result<bool> {
    let runs = others(gsd)?;
    let project = gsd.project();
    let milestones = project.milestones();
    let mut items = milestones
        .iter()
        .map(|milestone| ItemId::from(&milestone.id))
        .collect::<Vec<_>>();
    items.extend(project.quick_tasks().iter().map(ItemId::from));
    Ok(items.iter().any(|id| {
        project.status(id) == Some(ItemStatus::Open) && !runs.iter().any(|(run, ..)| run.is_for(id))
    }))
}

/// Each run that has a worktree, with its item and its project. From inside one of them, and within a launch, there
/// are none: a command there is about that checkout alone.
fn others(gsd: &Gsd) -> Result<Vec<(BranchRun, ItemId, Gsd)>> {
    let mut others = Vec::new();
    if gsd.workspace.launch.is_some() {
        return Ok(others);
    }
    for run in BranchRuns::read(&gsd.workspace)? {
        let (Some(id), Some(checkout)) = (run.id.clone(), run.open(gsd)) else {
            continue;
        };
        if checkout.root() == gsd.root() {
            return Ok(Vec::new());
        }
        others.push((run, id, checkout));
    }
    Ok(others)
}
