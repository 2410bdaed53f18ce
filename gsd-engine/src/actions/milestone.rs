//! Validating and completing a milestone.

use gsd_core::action::{Action, ValidateMilestone};
use gsd_core::ledger::Allowance;
use gsd_core::model::{Land, Status, Summary, ValidationVerdict};
use gsd_core::{Document, Draft, Evidence, ItemId, MilestoneId, Project, Remedy, rules, views};
use serde_json::json;

use super::Success;
use crate::journal::Journal;
use crate::workspace::{Workspace, today};
use crate::{Event, Result};

/// What a milestone's checks showed on its trunk.
pub(crate) struct CheckedMilestone {
    trunk: String,
    pub(crate) evidence: Evidence,
}

pub(super) fn validate(workspace: &Workspace, input: &ValidateMilestone) -> Result<Success> {
    let (milestone, is_repeat) = workspace.write(|journal| {
        let project = journal.project();
        let (milestone, status) = rules::find_milestone(&project, &input.id)?;
        let is_repeat = status == Status::Done || is_on_record(&project, &milestone, input);
        if is_repeat {
            journal.launches().close_own()?;
        } else {
            rules::ready_milestone(&project, &milestone)?;
            let action = Action::ValidateMilestone(input.clone());
            journal.update(|work| work.submissions.submit(&(&milestone).into(), action))?;
        }
        Ok((milestone, is_repeat))
    })?;
    let id = ItemId::from(&milestone);
    if is_repeat {
        return Success::with(&json!({"id": id}));
    }
    let result = check(workspace, &milestone).and_then(|checked| {
        workspace.write(|journal| record_verdict(journal, &milestone, input, &checked))
    });
    workspace.gate().settle_submission(&id, result)
}

/// Completes a milestone on a person's word.
pub(crate) fn accept(workspace: &Workspace, milestone: &MilestoneId, reason: &str) -> Result<()> {
    rules::ready_milestone(&workspace.project(), milestone)?;
    let mut checked = check(workspace, milestone)?;
    checked.evidence.waiver = Some(reason.to_owned());
    workspace.write(|journal| {
        let mut draft = journal.project().draft();
        let mut summary = closing_summary(workspace, &draft, milestone);
        summary.evidence = Some(checked.evidence);
        rules::accept_milestone(&mut draft, milestone, summary)?;
        finish(journal, draft, milestone, &checked.trunk)
    })
}

/// Runs a milestone's own checks on its trunk.
pub(crate) fn check(workspace: &Workspace, milestone: &MilestoneId) -> Result<CheckedMilestone> {
    let id = ItemId::from(milestone);

    let mut has_new_commits = false;
    let trunk = workspace.write(|journal| {
        let trunk = journal.branches().of_launch_or(&id)?;
        if let Some(launch) = journal.launches().own() {
            has_new_commits = launch.tip != journal.repo()?.branch_tip(&trunk)?;
        }
        Ok(trunk)
    })?;
    let project = workspace.project();
    // A commit that could not be taken back has passed no gate, so everything is checked again.
    let checks = if has_new_commits {
        rules::audit_checks(&project, milestone)
    } else {
        rules::checks_for(&project, &id)
    };
    let evidence = workspace
        .gate()
        .check_commit(&id, &checks, None)?
        .checked
        .evidence;
    Ok(CheckedMilestone { trunk, evidence })
}

/// Whether this very validation has been recorded, and has added work to the milestone.
fn is_on_record(project: &Project, milestone: &MilestoneId, input: &ValidateMilestone) -> bool {
    let is_same = (project.validation(milestone))
        .is_some_and(|known| known.criteria == input.criteria && known.verdict == input.verdict);
    is_same && rules::ready_milestone(project, milestone).is_err()
}

fn record_verdict(
    journal: &mut Journal,
    milestone: &MilestoneId,
    input: &ValidateMilestone,
    CheckedMilestone { trunk, evidence }: &CheckedMilestone,
) -> Result<Success> {
    let id = ItemId::from(milestone);
    journal.branches().require_on(trunk)?;
    let may_remediate =
        journal.workspace.launch.is_none() || journal.may_draw(Allowance::Remediation, &id)?;
    let code = journal.workspace.sources();
    let mut draft = journal.project().draft();
    let accepted = rules::validate_milestone(&mut draft, &code, input, evidence, may_remediate)?;
    let verdict = draft.validation(milestone).map(|it| it.verdict);
    if verdict == Some(ValidationVerdict::Pass) {
        let summary = closing_summary(&journal.workspace, &draft, milestone);
        rules::close_milestone(&mut draft, milestone, summary)?;
        finish(journal, draft, milestone, trunk)?;
    } else {
        if let Some(allowance) = accepted.draws {
            journal.draw(allowance, &id)?;
        }
        journal.update(|work| work.submissions.withdraw(&id))?;
        journal.commit_edits(&id, trunk, "Validate the milestone", draft.finish()?)?;
        journal.launches().close_own()?;
    }
    let success = Success::with(&json!({"id": id, "verdict": verdict}))?;
    Ok(success.with_warnings(accepted.warnings))
}

fn closing_summary(workspace: &Workspace, draft: &Draft, milestone: &MilestoneId) -> Summary {
    let mut summary = gsd_context::summarise_milestone(draft, &workspace.sources(), milestone);
    summary.completed_at = Some(today());
    summary
}

fn finish(
    journal: &mut Journal,
    mut draft: Draft,
    milestone: &MilestoneId,
    trunk: &str,
) -> Result<()> {
    let id = ItemId::from(milestone);
    journal.save_foreign_summary(milestone)?;
    let adopted = rules::adopt_lasting_commands(&mut draft, milestone);
    let wants_pull_request = draft.preferences().git.land == Land::Branch;
    if wants_pull_request {
        let description = views::pull_request(&draft, milestone);
        draft.set_text(&id, Document::PullRequest, Some(description));
    }
    let completed = Event::Completed {
        id: milestone.clone(),
        title: draft.title(&id),
        summary: draft.path(&id, Document::Summary),
    };
    let description = draft.path(&id, Document::PullRequest);
    journal.commit_edits(&id, trunk, "Complete the milestone", draft.finish()?)?;
    journal.update(|work| work.forget(&id))?;
    journal.launches().close_own()?;
    journal.workspace.emit(completed);
    if !adopted.is_empty() {
        let commands = adopted.join("`, `");
        let note =
            format!("All later work must pass `{commands}`, now among `verification_commands`.");
        journal.workspace.note(note);
    }
    if wants_pull_request {
        journal.workspace.note(format!(
            "{id} is ready for a pull request: `git push -u origin {}`, with {description} as its description.",
            Remedy::shell_word(trunk)
        ));
    }
    Ok(())
}
