//! The rules, as pure functions: state → next unit; state, action and evidence → edits or a refusal.
//!
//! A rule that changes something writes to a [`Draft`](crate::Draft). After a refusal, drop the draft.

mod attention;
mod bug;
mod checks;
mod close;
mod coverage;
mod faults;
mod fix;
mod gates;
mod keep_going;
mod lasting;
mod memory;
mod next;
mod notes;
mod plan;
mod review;
mod roadmap;
mod schedule;
mod secrets;
mod shaping;
mod uat;
mod validate;
mod waves;

pub use attention::{all_attention, attention, attention_for, attention_with, is_seen, mark_seen};
pub use bug::{Tests, add_reproduction, bug_title, judge_reproduction, new_bug_fix};
pub use checks::{audit_checks, baseline_checks, checks_for, consumed_checks};
pub use close::{close_slice, close_task, commit_kind, ready_slice, ready_task, report_blocker};
pub use coverage::uncovered;
pub use fix::add_fix_task;
pub use keep_going::{add_conflict_task, conflict_task, next_around, set_conflict_task};
pub use lasting::{EarlierCheck, adopt_lasting_commands, earlier_checks};
pub use memory::{earlier_steering, replace_decision, request_replan};
pub use next::{Phase, Position, has_finished_work, position, remaining_launches, unit_for};
pub use notes::{
    StateField, answer, ask, limit_waiver, open_question, patch_state, record, require_answered,
    save_context, save_continue, save_research, steer, waiting_question, waiting_questions,
    waive_baseline, withdraw_questions,
};
pub use plan::{plan_slice, plan_warnings};
pub use review::{Proof, TestedFinding, add_review_fix_task, check_review, record_findings};
pub use roadmap::{
    new_milestone, new_milestone_above, new_quick_task, plan_milestone, reassess_roadmap,
};
pub use schedule::{Scheduled, schedule};
pub use secrets::{declared_secrets, missing_secrets};
pub use shaping::{insert_slice, park, queue, reopen, revalidate, skip, unpark};
pub use uat::record_uat;
pub use validate::{
    accept_milestone, close_milestone, ready_milestone, refresh_milestone, validate_milestone,
};
pub use waves::{ready_tasks, waves};

use crate::ledger::Allowance;
use crate::model::Status;
use crate::{Finding, ItemId, MilestoneId, Project, Refusal, RefusalKind, SliceRef};

/// What an accepted action amounts to, beyond its edits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Accepted {
    /// What is worth telling whoever sent it.
    pub warnings: Vec<Finding>,
    /// The allowance that it uses, to be entered in the ledger.
    pub draws: Option<Allowance>,
}

impl Accepted {
    fn unless_errors(findings: Vec<Finding>) -> Result<Self, Refusal> {
        if findings.iter().any(Finding::is_error) {
            return Err(Refusal::invalid(findings));
        }
        Ok(Self {
            warnings: findings,
            draws: None,
        })
    }
}

/// The item that `text` names, with its status.
pub fn find(project: &Project, text: &str) -> Result<(ItemId, Status), Refusal> {
    let id: ItemId = text.trim().parse().map_err(|error: crate::BadId| {
        Refusal::of(
            RefusalKind::BadId,
            error.to_string(),
            "`gsd list` shows every id.",
        )
    })?;
    let status = project.status(&id).ok_or_else(|| Refusal::not_found(&id))?;
    Ok((id, status))
}

/// The milestone that `text` names, with its status.
pub fn find_milestone(project: &Project, text: &str) -> Result<(MilestoneId, Status), Refusal> {
    match find(project, text)? {
        (ItemId::Milestone(id), status) => Ok((id, status)),
        (other, _) => Err(wrong_kind(&other, "a milestone", "M001")),
    }
}

/// The slice that `text` names, with its status.
pub fn find_slice(project: &Project, text: &str) -> Result<(SliceRef, Status), Refusal> {
    match find(project, text)? {
        (ItemId::Slice(id), status) => Ok((id, status)),
        (other, _) => Err(wrong_kind(&other, "a slice", "M001/S01")),
    }
}

/// The task or quick task that `text` names, with its status.
pub fn find_task(project: &Project, text: &str) -> Result<(ItemId, Status), Refusal> {
    match find(project, text)? {
        found @ (ItemId::Task(_) | ItemId::Quick(_), _) => Ok(found),
        (other, _) => Err(wrong_kind(&other, "a task", "M001/S01/T01")),
    }
}

fn wrong_kind(id: &ItemId, wanted: &str, example: &str) -> Refusal {
    Refusal::of(
        RefusalKind::BadId,
        format!("{id} is not {wanted}"),
        format!("Give an id such as {example}."),
    )
}

fn not_ready(message: impl Into<String>) -> Refusal {
    Refusal::of(
        RefusalKind::NotReady,
        message,
        "`gsd status` shows what comes next.",
    )
}

fn require_open(id: impl std::fmt::Display, status: Status) -> Result<(), Refusal> {
    if status == Status::Open {
        Ok(())
    } else {
        Err(not_ready(format!("{id} is {status}")))
    }
}

/// Refuses to build on files that are not understood.
fn require_readable(project: &Project, milestone: Option<&MilestoneId>) -> Result<(), Refusal> {
    refuse_errors(project.problems_for(milestone))
}

fn refuse_errors(problems: Vec<Finding>) -> Result<(), Refusal> {
    let errors: Vec<_> = problems.into_iter().filter(Finding::is_error).collect();
    match errors.first() {
        None => Ok(()),
        Some(first) => Err(Refusal::of(
            RefusalKind::Unreadable,
            first.to_string(),
            "`gsd doctor` shows each problem and its remedy.",
        )
        .with_findings(errors)),
    }
}
