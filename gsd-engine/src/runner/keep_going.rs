//! Going on past a stop, with the work that it does not hold up.

use gsd_core::ledger::Allowance;
use gsd_core::{Blocked, ItemId, MilestoneId, Remedy, SliceRef, Unit, rules};
use gsd_git::Message;

use super::Runner;
use super::auto::IdleTurns;
use crate::branches::{slice_branch, slice_of};
use crate::history::CommitKind;
use crate::{AfterStop, Error, Event, Result};

/// How a round of working around stops ended.
#[derive(PartialEq, Eq)]
enum Round {
    /// The run has gone as far as it was asked to.
    FarEnough,
    Launched,
    NothingLaunched,
}

impl Runner<'_> {
    /// Runs in order until a stop, then around it, then in order again. So a remedy that was given meanwhile is taken
    /// up, and the run ends on the branch of its first stop, where that stop's remedy is accepted.
    pub(super) fn keep_going(&self, only: Option<&MilestoneId>) -> Result<()> {
        let mut announced = Vec::new();
        let mut round = Round::Launched;
        loop {
            let first_launch = self.workspace.ledger()?.next_number();
            let stop = match self.run_milestones(only) {
                Err(Error::Blocked(stop)) => stop,
                other => return other,
            };
            if self.add_conflict_task(&stop)? {
                continue;
            }
            let is_stuck = round == Round::NothingLaunched
                && first_launch == self.workspace.ledger()?.next_number();
            let Some(held) = self.held_by(&stop).filter(|_| !is_stuck) else {
                return Err(stop.into());
            };
            round = self.work_around(only, held, stop, &mut announced)?;
            if round == Round::FarEnough {
                return Ok(());
            }
        }
    }

    fn work_around(
        &self,
        only: Option<&MilestoneId>,
        mut held: Vec<ItemId>,
        stop: Blocked,
        announced: &mut Vec<Blocked>,
    ) -> Result<Round> {
        let first_launch = self.workspace.ledger()?.next_number();
        let mut stops = vec![stop];
        let mut idle_turns = IdleTurns::default();
        loop {
            self.workspace.require_not_cancelled()?;
            let project = self.workspace.project();
            for question in self.workspace.lookup().waiting_questions() {
                if !held.contains(&question.unit.id) {
                    stops.extend(rules::open_question(&project, &question.unit.id));
                    held.push(question.unit.id);
                }
            }
            let current = self.current_slice();
            let Some(unit) = rules::next_around(&project, only, current.as_ref(), &held) else {
                let has_launched = first_launch != self.workspace.ledger()?.next_number();
                return Ok(if has_launched {
                    Round::Launched
                } else {
                    Round::NothingLaunched
                });
            };
            // From another branch a slice looks unplanned, and would be resumed again and again.
            held.extend(
                current
                    .filter(|slice| unit.id.slice() != Some(slice))
                    .map(ItemId::from),
            );
            for stop in stops.drain(..) {
                self.announce(stop, announced);
            }
            idle_turns.require_progress(&unit, self.workspace.ledger()?.next_number())?;
            self.shelve_held(&held)?;
            match self.work_on(&unit) {
                Ok(progress) if self.has_gone_far_enough(&unit, progress, only) => {
                    return Ok(Round::FarEnough);
                }
                Ok(_) => {}
                Err(Error::Blocked(stop)) if self.add_conflict_task(&stop)? => {}
                Err(Error::Blocked(stop)) => {
                    held.extend(self.require_holdable(&unit, &stop)?);
                    stops.push(stop);
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// The items that a stop is about. `None` if it stops everything, as a spent budget or a bad login does.
    fn held_by(&self, stop: &Blocked) -> Option<Vec<ItemId>> {
        match stop.typed_remedy() {
            Remedy::Answer(_) => Some(vec![self.workspace.lookup().waiting_question()?.unit.id]),
            Remedy::Retry(id) | Remedy::Accept(id) => Some(vec![id]),
            Remedy::Merge(_) => Some(vec![self.current_slice()?.into()]),
            _ => None,
        }
    }

    fn require_holdable(&self, unit: &Unit, stop: &Blocked) -> Result<Vec<ItemId>> {
        let Some(mut held) = self.held_by(stop) else {
            self.record_stop(unit, stop);
            return Err(stop.clone().into());
        };
        held.push(unit.id.clone());
        Ok(held)
    }

    fn announce(&self, stop: Blocked, announced: &mut Vec<Blocked>) {
        if announced.contains(&stop) {
            return;
        }
        let remedy = match stop.typed_remedy() {
            // A task's plan is on its slice's branch, which the run is about to leave.
            Remedy::Retry(ItemId::Task(task)) => Remedy::Retry(task.slice.into()).to_string(),
            _ => stop.remedy.clone(),
        };
        self.workspace.emit(Event::Stopped {
            reason: stop.reason.clone(),
            remedy,
            then: AfterStop::GoesOn,
        });
        announced.push(stop);
    }

    fn current_slice(&self) -> Option<SliceRef> {
        slice_of(&self.workspace.repo().ok()?.head().ok()?.branch?)
    }

    fn shelve_held(&self, held: &[ItemId]) -> Result<()> {
        for id in self.workspace.work()?.started.ids() {
            if id.milestone().is_some() && held.iter().any(|item| item.contains(&id)) {
                self.workspace
                    .write(|journal| journal.checkpoints().shelve(&id))?;
            }
        }
        Ok(())
    }

    /// Turns a conflict between a slice and its trunk into a task, within the slice's allowance of fix tasks. Returns
    /// whether it did.
    fn add_conflict_task(&self, stop: &Blocked) -> Result<bool> {
        let (Remedy::Merge(trunk), Some(slice)) = (stop.typed_remedy(), self.current_slice())
        else {
            return Ok(false);
        };
        let id = ItemId::from(&slice);
        let branch = slice_branch(&slice);
        self.workspace.write(|journal| {
            let repo = journal.repo()?;
            let message = Message::new(
                "chore",
                id.to_string(),
                format!("Merge {trunk}, with its conflicts marked"),
            );
            let message = journal
                .history()?
                .with_trailers(message, &id, CommitKind::Merge);
            let may_add = journal.may_draw(Allowance::FixTask, &id)?;
            let Some(marked) = repo
                .merge_with_markers(&branch, &trunk, &message)?
                .filter(|_| may_add)
            else {
                return Ok(false);
            };
            let mut draft = journal.project().draft();
            let Ok(task) = rules::add_conflict_task(&mut draft, &slice, &trunk, &marked.paths)
            else {
                return Ok(false);
            };
            journal.checkpoints().shelve_within(&id)?;
            repo.require_room_for(&marked.commit)?;
            journal.draw(Allowance::FixTask, &id)?;
            journal.update(|work| {
                work.submissions.withdraw(&id);
                work.last_stop = None;
            })?;
            // The task comes first, so that no crash leaves markers that nothing will remove.
            journal.apply(&draft.finish()?)?;
            repo.fast_forward(&branch, &marked.commit)?;
            journal.commit_plans(&id, &branch, "Add a task to resolve conflicts")?;
            self.workspace.note(format!(
                "{trunk} conflicts with {id} in {}, so {task} was added to resolve that.",
                marked.paths.join(", ")
            ));
            Ok(true)
        })
    }
}
