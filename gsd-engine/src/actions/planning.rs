//! The actions that write plans, and those that gather what plans are made from.

use gsd_core::action::{
    Action, AskUser, PlanMilestone, PlanSlice, ReassessRoadmap, SaveContext, SaveResearch,
};
use gsd_core::ledger::Allowance;
use gsd_core::rules::{self, Accepted};
use gsd_core::{Draft, Edits, Finding, ItemId, Refusal, RefusalKind, Unit, UnitKind};

use super::Success;
use crate::journal::Journal;
use crate::launches::LaunchState;
use crate::workspace::Workspace;
use crate::{Error, Result};

pub(super) fn save_context(journal: &mut Journal, input: &SaveContext) -> Result<Success> {
    // In a launch gsd knows whether anyone was asked. A person's own agent has them at hand.
    let nobody_asked = journal.launches().own().is_some_and(|launch| {
        let notes = journal.project().notes(Some(&launch.unit.id));
        let mut questions = notes.questions.iter();
        !questions.any(|question| question.unit == launch.unit && question.answer.is_some())
    });
    journal.edit(|draft| Ok(rules::save_context(draft, input, nobody_asked)?))?;
    journal.launches().close_own()?;
    Ok(Success::default())
}

pub(super) fn save_research(journal: &mut Journal, input: &SaveResearch) -> Result<Success> {
    let angle = journal.launches().own().and_then(|launch| launch.lane);
    let code = journal.workspace.sources();
    let accepted =
        journal.edit(|draft| Ok(rules::save_research(draft, &code, input, angle.as_deref())?))?;
    journal.launches().close_own()?;
    Ok(Success::default().with_warnings(accepted.warnings))
}

pub(super) fn plan_milestone(journal: &mut Journal, input: &PlanMilestone) -> Result<Success> {
    let checks = &input.verification;
    let all = [&checks.contract, &checks.integration, &checks.operational];
    journal
        .workspace
        .gate()
        .refuse_unrunnable(all.into_iter().flatten())?;
    let code = journal.workspace.sources();
    let action = Action::PlanMilestone(input.clone());
    write_plan(journal, action, "Plan the roadmap", |draft| {
        rules::plan_milestone(draft, &code, input)
    })
}

pub(super) fn plan_slice(journal: &mut Journal, input: &PlanSlice) -> Result<Success> {
    let of_tasks = input.tasks.iter().flat_map(|task| &task.verify);
    let checks = of_tasks.chain(input.verify.iter().flatten());
    journal.workspace.gate().refuse_unrunnable(checks)?;
    let project = journal.project();
    let (slice, _) = rules::find_slice(&project, &input.id)?;
    let due = rules::unit_for(&project, &slice.into()).kind;
    let launched = journal.launches().own().map(|launch| launch.unit.kind);
    let is_review = due == UnitKind::CheckPlan && launched.is_none_or(|kind| kind == due);
    let subject = if due == UnitKind::ReplanSlice {
        "Replan the slice"
    } else if is_review {
        "Check the plan"
    } else {
        "Plan the slice"
    };
    let code = journal.workspace.sources();
    write_plan(
        journal,
        Action::PlanSlice(input.clone()),
        subject,
        |draft| rules::plan_slice(draft, &code, input, is_review),
    )
}

pub(super) fn reassess_roadmap(journal: &mut Journal, input: &ReassessRoadmap) -> Result<Success> {
    let (milestone, _) = rules::find_milestone(&journal.project(), &input.id)?;
    let may_grow = journal.workspace.launch.is_none()
        || journal.may_draw(Allowance::Growth, &milestone.into())?;
    let code = journal.workspace.sources();
    let action = Action::ReassessRoadmap(input.clone());
    write_plan(journal, action, "Reassess the roadmap", |draft| {
        rules::reassess_roadmap(draft, &code, input, may_grow)
    })
}

pub(super) fn ask_user(journal: &mut Journal, input: &AskUser) -> Result<Success> {
    let launch = journal.launches().own();
    let unit = match &launch {
        Some(launch) => launch.unit.clone(),
        None => unit_to_ask_about(&journal.workspace)?,
    };
    journal.change(|draft| rules::ask(draft, &unit, input))?;
    if launch.is_some_and(|launch| launch.state == LaunchState::Working) {
        journal.launches().set_own_state(LaunchState::Asked)?;
    }
    Ok(Success::default())
}

/// What the rules find in a plan whose shape is already wrong, so that one refusal lists both.
pub(super) fn faults_of_meaning(workspace: &Workspace, action: &Action) -> Vec<Finding> {
    let mut draft = workspace.project().draft();
    let code = workspace.sources();
    let result = match action {
        Action::PlanMilestone(input) => rules::plan_milestone(&mut draft, &code, input),
        Action::PlanSlice(input) => rules::plan_slice(&mut draft, &code, input, false),
        Action::ReassessRoadmap(input) => rules::reassess_roadmap(&mut draft, &code, input, true),
        // Any other action is no plan.
        _ => return Vec::new(),
    };
    match result {
        Err(refusal) if refusal.kind() == RefusalKind::Invalid => refusal.findings,
        _ => Vec::new(),
    }
}

fn unit_to_ask_about(workspace: &Workspace) -> Result<Unit> {
    let position = workspace.lookup().position();
    let discussion = position
        .milestone
        .map(|id| Unit::new(UnitKind::Discuss, id));
    position.next.or(discussion).ok_or_else(|| {
        Error::refused(
            RefusalKind::NotReady,
            "there is no work to ask about",
            "Ask the person directly.",
        )
    })
}

/// A plan that the rules accept, not yet written.
struct Planned {
    accepted: Accepted,
    edits: Edits,
}

/// Applies a planning rule and commits the result, on the item's own branch if its turn has come.
fn write_plan(
    journal: &mut Journal,
    action: Action,
    subject: &str,
    rule: impl Fn(&mut Draft) -> Result<Accepted, Refusal>,
) -> Result<Success> {
    let (id, _) = rules::find(&journal.project(), action.id().unwrap_or_default())?;
    let apply_rule = |journal: &Journal| -> Result<Planned> {
        let mut draft = journal.project().draft();
        let accepted = rule(&mut draft)?;
        let edits = draft.finish()?;
        Ok(Planned { accepted, edits })
    };
    // Tried first on the current branch, so that a refusal has not even changed the branch.
    let mut planned = apply_rule(journal)?;
    let mut branch = None;
    if !planned.edits.is_empty() && is_due(&journal.workspace, &id) {
        branch = check_out_for_plan(journal, &id)?;
    }
    if branch.is_some() {
        planned = apply_rule(journal)?;
    }

    let Planned { accepted, edits } = planned;
    if let Some(allowance) = accepted.draws {
        journal.draw(allowance, &id)?;
    }
    if accepted.draws == Some(Allowance::Replan) {
        journal.update(|work| work.started.clear_checks(&id))?;
    }
    journal.save_replaced(&id, &edits)?;
    match branch {
        Some(branch) => {
            journal.update(|work| work.submissions.submit(&id, action))?;
            let committed = journal.commit_edits(&id, &branch, subject, edits);
            journal.update(|work| work.submissions.withdraw(&id))?;
            committed?;
        }
        None => journal.apply(&edits)?,
    }
    journal.launches().close_own()?;
    Ok(Success::default().with_warnings(accepted.warnings))
}

fn is_due(workspace: &Workspace, id: &ItemId) -> bool {
    workspace.launch.is_some()
        || (workspace.lookup().position().next).is_some_and(|it| it.id == *id)
}

/// The branch to commit a plan on. With no repository, or no identity yet, there is none, and the
/// plan is left uncommitted.
fn check_out_for_plan(journal: &mut Journal, id: &ItemId) -> Result<Option<String>> {
    let due = rules::unit_for(&journal.project(), id);
    let branch = if let Some(launch) = journal.launches().own() {
        journal.branches().require_on(&launch.branch)?;
        launch.branch
    } else if journal.workspace.location.is_none() || journal.repo()?.require_identity().is_err() {
        return Ok(None);
    } else {
        journal.branches().check_out(id)?
    };
    if rules::unit_for(&journal.project(), id) != due {
        return Err(Error::refused(
            RefusalKind::NotReady,
            format!("{id} is further on in {branch}, which is now checked out"),
            "`status` shows what comes next there.",
        ));
    }
    Ok(Some(branch))
}
