//! Gathers what a unit's prompt needs and the planning files do not say.

use std::sync::Arc;

use gsd_context::{Prompt, Request};
use gsd_core::ledger::{Ledger, Outcome};
use gsd_core::rules::Phase;
use gsd_core::{Advice, Finding, Project, SliceRef, Unit, rules};
use gsd_verify::Sources;

use super::cache::Cache;
use super::changes;
use super::computer;
use super::locate;
use crate::Result;
use crate::workspace::Workspace;

/// The prompt of any unit, whether or not it is due.
pub(crate) fn of(
    workspace: &Workspace,
    unit: &Unit,
    budget: Option<usize>,
    cache: Cache,
) -> Result<Prompt> {
    std::thread::spawn(gsd_context::warm_up);
    let project = workspace.project();
    let mut request = gather(workspace, &project, unit, cache)?;
    request.budget = budget;
    request.launched = workspace.launch.is_some();
    request.channel = workspace.channel;
    let mut prompt = gsd_context::assemble(&project, &workspace.sources(), &request)?;
    workspace.secrets().fresh_mask().text(&mut prompt.prompt);
    Ok(prompt)
}

/// The request for a launch.
pub(crate) fn request(workspace: &Workspace, project: &Project, unit: &Unit) -> Result<Request> {
    gather(workspace, project, unit, Cache::Update)
}

fn gather(workspace: &Workspace, project: &Project, unit: &Unit, cache: Cache) -> Result<Request> {
    let work = workspace.work()?;
    let task = work.started.get(&unit.id);
    let mut request = Request::new(unit.clone());
    request.started = task.is_some();
    request.failures = work.failures.of(unit);
    request.last_ending = last_failure(&workspace.ledger()?, unit);
    if unit.kind.writes_code() {
        let recorded = task.and_then(|task| task.checks.clone());
        request.checks = Some(recorded.unwrap_or_else(|| rules::checks_for(project, &unit.id)));
    }
    let is_judging = unit.kind.description().stage.phase() == Phase::Closing;
    if is_judging && workspace.location.is_some() {
        request.diff = changes::of(&workspace.repo()?, project, &unit.id)?;
    }
    request.index = Some(Arc::new(locate::index(workspace, cache)));
    if !unit.kind.writes_code() && !is_judging {
        request.toolchains = computer::toolchains(workspace);
        request.abilities = computer::abilities(workspace);
    }
    add_advice(&mut request, project, &workspace.sources(), unit);
    Ok(request)
}

/// How the unit's last launch ended, if it failed.
fn last_failure(ledger: &Ledger, unit: &Unit) -> Option<String> {
    let mut launches = ledger.launches().iter().rev().filter(|it| it.unit == *unit);
    let end = launches.find_map(|launch| launch.end.as_ref())?;
    let has_failed =
        end.outcome.costs_attempt() && !matches!(end.outcome, Outcome::Done | Outcome::Blocker);
    if !has_failed && end.outcome != Outcome::Denied {
        return None;
    }
    if end.detail.is_empty() {
        return Some(end.outcome.to_string());
    }
    Some(end.detail.clone())
}

fn add_advice(request: &mut Request, project: &Project, code: &Sources, unit: &Unit) {
    match unit.kind.description().advice {
        Advice::None => {}
        Advice::Uncovered => {
            if let Some(milestone) = unit.id.milestone() {
                request.uncovered = rules::uncovered(project, milestone);
            }
        }
        Advice::PlanWarnings => {
            if let Some(slice) = unit.id.slice() {
                request.warnings = rules::plan_warnings(project, code, slice);
            }
        }
        Advice::MissingConsumed => {
            if let Some(slice) = unit.id.slice() {
                request.warnings = missing_consumed(project, code, slice);
            }
        }
    }
}

fn missing_consumed(project: &Project, code: &Sources, slice: &SliceRef) -> Vec<Finding> {
    let consumed = rules::consumed_checks(project, slice);
    let artifacts = consumed.artifacts.iter().chain(&consumed.guessed_artifacts);
    artifacts
        .flat_map(|artifact| code.check_artifact(artifact).findings)
        .filter(Finding::is_error)
        .map(Finding::into_warning)
        .collect()
}
