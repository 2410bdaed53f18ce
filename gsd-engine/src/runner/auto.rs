//! Running the units of milestones, one after another.

use gsd_core::ledger::Outcome;
use gsd_core::model::Status;
use gsd_core::rules::{self, Position};
use gsd_core::{Blocked, ItemId, MilestoneId, RefusalKind, Remedy, RunCommand, Unit, UnitKind};

use super::prepare::Progress;
use super::{RunOptions, Runner, Until, last_stop};
use crate::actions::new_work;
use crate::branches::slice_of;
use crate::journal::LastStop;
use crate::queries::status;
use crate::workspace::Workspace;
use crate::{Error, Result};

/// Turns of the loop that launch nothing and leave the same unit due. More than this is a bug.
const MOST_IDLE_TURNS: usize = 8;

pub(crate) fn auto(workspace: &Workspace, options: &RunOptions) -> Result<()> {
    if options.goal.is_none() && workspace.project().milestones().is_empty() {
        return Err(no_goal(workspace));
    }
    let result = Runner::run(workspace, options, |runner| {
        runner.preflight(options.goal.as_deref(), |task| task.milestone().is_some())?;
        let mut only = options.milestone.clone();
        if let Some(goal) = &options.goal {
            let queued = runner.queue(goal)?;
            // The roadmap that is asked for is the new goal's, wherever that is in the queue.
            if options.until == Until::Roadmap {
                only.get_or_insert(queued);
            }
        }
        if options.keep_going {
            return runner.keep_going(only.as_ref());
        }
        runner.run_milestones(only.as_ref())
    });
    last_stop::remember(workspace, RunCommand::Auto, result)
}

fn no_goal(workspace: &Workspace) -> Error {
    let mut hint = "Give one: gsd auto \"Print receipts for a cart\"".to_owned();
    let branches = workspace.repo().and_then(|repo| Ok(repo.branches()?));
    let is_gsds = |name: &String| name.starts_with("gsd/M") || name.starts_with("milestone/M");
    if let Some(branch) = branches.unwrap_or_default().into_iter().find(is_gsds) {
        hint += &format!(
            "\nOr go back to the work on another branch: {}",
            Remedy::Switch(branch)
        );
    }
    Error::refused(RefusalKind::NoGoal, "there is no goal yet", hint)
}

/// Notices a loop that goes round without launching anything or changing what is due.
#[derive(Default)]
pub(super) struct IdleTurns {
    /// The unit that was due, and the number that the next launch would have had.
    last: Option<(Unit, u32)>,
    count: usize,
}

impl IdleTurns {
    pub(super) fn require_progress(&mut self, unit: &Unit, next_launch: u32) -> Result<()> {
        let turn = Some((unit.clone(), next_launch));
        self.count = if self.last == turn { self.count + 1 } else { 0 };
        self.last = turn;
        if self.count > MOST_IDLE_TURNS {
            let reason = format!("{unit} is due, and gsd cannot get to it");
            return Err(Error::blocked(reason, Remedy::Doctor));
        }
        Ok(())
    }
}

impl Runner<'_> {
    fn queue(&self, goal: &str) -> Result<MilestoneId> {
        let id = new_work::queue_goal(&self.workspace, goal, self.options.spec.as_deref())?;
        let mut note = format!("The goal is milestone {id}.");
        if let Some(first) = self.position(None).milestone.filter(|it| *it != id) {
            note += &format!(" It is queued behind {first}.");
        }
        self.workspace.note(note);
        Ok(id)
    }

    pub(super) fn run_milestones(&self, only: Option<&MilestoneId>) -> Result<()> {
        if let Some(id) = only {
            rules::find_milestone(&self.workspace.project(), &id.to_string())?;
        }
        let mut idle_turns = IdleTurns::default();
        loop {
            self.workspace.require_not_cancelled()?;
            let position = self.position(only);
            if let Some(stop) = position.blocked {
                return Err(stop.into());
            }
            let Some(unit) = position.next else {
                return self.leave_slice_branch();
            };
            if self.options.until == Until::Roadmap && unit.kind != UnitKind::PlanMilestone {
                return Ok(());
            }
            idle_turns.require_progress(&unit, self.workspace.ledger()?.next_number())?;

            let result = self.work_on(&unit);
            if let Err(Error::Blocked(stop)) = &result {
                self.record_stop(&unit, stop);
            }
            if self.has_gone_far_enough(&unit, result?, only) {
                return self.report_end(&unit);
            }
        }
    }

    fn position(&self, only: Option<&MilestoneId>) -> Position {
        let project = self.workspace.project();
        self.workspace.lookup().position_in(&project, only)
    }

    pub(super) fn has_gone_far_enough(
        &self,
        unit: &Unit,
        progress: Progress,
        only: Option<&MilestoneId>,
    ) -> bool {
        let worked = progress == Progress::Worked;
        match self.options.until {
            Until::Unit => worked,
            Until::Slice => unit.id.slice().is_some_and(|slice| {
                let status = self.workspace.project().status(&slice.into());
                status.is_some_and(Status::is_closed)
            }),
            Until::Roadmap => worked && self.position(only).next.is_some_and(|next| next != *unit),
            Until::End => false,
        }
    }

    /// After the last unit that was asked for, fails if a person is now needed or the unit is still due.
    fn report_end(&self, unit: &Unit) -> Result<()> {
        let position = status::of(&self.workspace)?.position;
        if let Some(stop) = position.blocked {
            return Err(stop.into());
        }
        if position.next.as_ref() != Some(unit) {
            return Ok(());
        }
        let ledger = self.workspace.ledger()?;
        if let Some(stop) = ledger.exhausted(unit, None) {
            return Err(stop.into());
        }
        if let Some(launch) = ledger.launches().last()
            && launch.number >= self.first_launch
            && let Some(end) = &launch.end
            && end.outcome != Outcome::Done
        {
            return Err(Error::refused(
                RefusalKind::NotDone,
                format!("{unit} is not done: {}", end.detail),
                "`gsd next` tries it again.",
            ));
        }
        Ok(())
    }

    /// With nothing left to do, a run does not end on the branch of a slice that was skipped or parked.
    fn leave_slice_branch(&self) -> Result<()> {
        let branch = self.workspace.branch_from_head_file();
        let Some(slice) = branch.as_deref().and_then(slice_of) else {
            return Ok(());
        };
        let project = self.workspace.project();
        let milestone = ItemId::from(&slice.milestone);
        let is_open = |id: &ItemId| project.status(id) == Some(Status::Open);
        // A run that was asked for another milestone leaves this one's work as it is.
        if !is_open(&milestone) || !is_open(&slice.into()) {
            (self.workspace).write(|journal| journal.branches().move_towards(&milestone))?;
        }
        Ok(())
    }

    /// Keeps the reason for `gsd status` to show.
    pub(super) fn record_stop(&self, unit: &Unit, blocked: &Blocked) {
        // What the ledger says, `status` can see for itself. It does not know a run's own budget.
        let ledger = self.workspace.ledger().unwrap_or_default();
        let limits = [
            ledger.exhausted(unit, None),
            ledger.overspent(&crate::unattended::project_budget(&self.workspace)),
        ];
        let is_for_secrets = matches!(blocked.typed_remedy(), Remedy::GiveSecrets(_));
        if is_for_secrets || limits.iter().flatten().any(|limit| limit == blocked) {
            return;
        }
        // The stop may have come after a switch of branch, where another unit is due.
        let due = self.position(self.options.milestone.as_ref()).next;
        let stop = LastStop::new(&self.workspace, due, blocked.clone(), Vec::new());
        // The stop matters more than a failure to record it.
        let _ = self.workspace.update(|work| {
            if work
                .last_stop
                .as_ref()
                .is_none_or(|known| known.blocked != *blocked)
            {
                work.last_stop = Some(stop);
            }
        });
    }
}
