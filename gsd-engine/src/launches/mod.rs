//! The launches under way: their state, their logs, and what they leave behind.

pub(crate) mod backup;
pub(crate) mod log;
mod running;

use gsd_agent::Usage;
use gsd_core::Finding;
use gsd_core::ledger::{End, Entry, Outcome};
use gsd_core::model::Status;
use gsd_git::{Repo, Snapshot};
pub(crate) use running::{LaunchState, RunningLaunch, RunningLaunches};

use crate::checkpoints::changed_paths;
use crate::journal::{Journal, Work};
use crate::{Event, Result};

pub(crate) struct Launches<'a> {
    journal: &'a mut Journal,
}

impl<'a> Launches<'a> {
    pub(crate) fn new(journal: &'a mut Journal) -> Self {
        Self { journal }
    }

    /// The launch on whose behalf the journal writes.
    pub(crate) fn own(&self) -> Option<RunningLaunch> {
        let number = self.journal.workspace.launch?;
        self.journal.work().launches.get(number).cloned()
    }

    pub(crate) fn set_own_state(&mut self, state: LaunchState) -> Result<()> {
        let Some(number) = self.journal.workspace.launch else {
            return Ok(());
        };
        self.journal
            .update(|work| work.launches.set_state(number, state))
    }

    /// Records that the launch's closing action was accepted.
    pub(crate) fn close_own(&mut self) -> Result<()> {
        let Some(launch) = self.own() else {
            return Ok(());
        };
        self.journal.update(|work| {
            work.failures.set(&launch.unit, Vec::new());
            work.launches.set_state(launch.number, LaunchState::Closed);
        })
    }

    /// Gives an end to each launch in the ledger that has none, since its runner is dead.
    pub(crate) fn record_crashes(&self) -> Result<()> {
        let ledger = self.journal.ledger()?;
        for launch in ledger.launches().iter().filter(|it| it.end.is_none()) {
            let mut end = End::new(Outcome::Crashed, launch.at);
            let usage = self.activity(launch.number).rev().find_map(|it| match it {
                gsd_agent::Event::Usage(usage) => Some(usage),
                _ => None,
            });
            record_usage(&mut end, usage);
            self.journal.append(&Entry::Ended {
                number: launch.number,
                end,
            })?;
        }
        Ok(())
    }

    /// Keeps what a task's launch did before it was cut short: continue-here, and a worker's changes.
    pub(crate) fn save_progress(&mut self, launch: &RunningLaunch, why: &str) -> Result<()> {
        let id = &launch.unit.id;
        let project = self.journal.project();
        if !launch.unit.kind.writes_code()
            || matches!(
                launch.state,
                LaunchState::Closed | LaunchState::ReportedBlocker
            )
            || project.status(id) != Some(Status::Open)
        {
            return Ok(());
        }
        let Some((repo, start)) = self.checkout_and_start(launch)? else {
            return Ok(());
        };
        let changes = repo.changes(&start, &repo.snapshot()?)?;
        let changed: Vec<_> = changes.into_iter().map(|change| change.path).collect();
        let calls: Vec<_> = (self.activity(launch.number))
            .filter_map(|activity| match activity {
                gsd_agent::Event::ToolCall { name, detail } => Some(format!("{name} {detail}")),
                _ => None,
            })
            .collect();
        let task = project.task(id).unwrap_or_default();
        let earlier = project.continue_here(id);
        let note = gsd_context::continue_from(&changed, &task, &calls, why, earlier.as_deref());
        self.journal
            .change(|draft| draft.set_continue(id, Some(&note)))?;
        self.journal.workers().keep_unfinished(launch)
    }

    /// Takes back the commits of a unit that commits no code, or whose task is already committed. They
    /// have passed no check. Their changes stay on disk.
    fn uncommit_unchecked(&mut self, launch: &RunningLaunch) -> Result<()> {
        let is_building = launch.unit.kind.writes_code() && launch.before.is_none();
        let Some(tip) = launch.tip.as_ref().filter(|_| !is_building) else {
            return Ok(());
        };
        let saved = self.journal.repo()?.fold_commits(&launch.branch, tip)?;
        let unit = &launch.unit;
        let what = if unit.kind.writes_code() {
            format!("Commits made after {} was done were taken back.", unit.id)
        } else {
            format!("Commits made during {unit}, which commits no code, were taken back.")
        };
        self.journal.workspace.announce_saved(what, saved);
        Ok(())
    }

    /// Takes back whatever the agent of a launch that is ending has committed.
    pub(crate) fn uncommit_agents_work(&mut self, launch: &RunningLaunch) -> Result<()> {
        if launch.worker.is_some() {
            return Ok(());
        }
        self.journal.branches().require_on(&launch.branch)?;
        let work = self.journal.work();
        if let Some(task) = work.started.get(&launch.unit.id).cloned() {
            return self.journal.checkpoints().uncommit(&task);
        }
        // Its recorded tip may have moved past a person's commits just now.
        let launch = work.launches.get(launch.number).unwrap_or(launch).clone();
        self.uncommit_unchecked(&launch)
    }

    /// The same for the launch that is writing, before gsd commits anything on top of them.
    pub(crate) fn uncommit_own_unchecked(&mut self) -> Result<()> {
        let Some(launch) = self.own().filter(|it| !it.unit.kind.writes_code()) else {
            return Ok(());
        };
        let repo = self.journal.repo()?;
        if repo.branch_tip(&launch.branch)? == launch.tip
            || repo.require_on(&launch.branch).is_err()
        {
            return Ok(());
        }
        self.journal.branches().require_on(&launch.branch)?;
        // That may have moved its recorded tip past a person's commits.
        match self.own() {
            Some(launch) => self.uncommit_unchecked(&launch),
            None => Ok(()),
        }
    }

    /// The uncommitted changes made so far during a launch that commits no code, or no more of it.
    fn stray_changes(&mut self, launch: &RunningLaunch) -> Result<Vec<String>> {
        let Some(before) = &launch.before else {
            return Ok(Vec::new());
        };
        let repo = self.journal.repo()?;
        let now = repo.snapshot()?;
        if now.code == before.code {
            return Ok(Vec::new());
        }
        changed_paths(&repo, &repo.advance(before)?, &now)
    }

    /// Warns of such changes, and remembers them: a task whose plan names one takes it over.
    pub(crate) fn report_stray_changes(&mut self, launch: &RunningLaunch) -> Result<()> {
        let paths = self.stray_changes(launch)?;
        if paths.is_empty() {
            return Ok(());
        }
        let unit = &launch.unit;
        let message = if unit.kind.writes_code() {
            let id = &unit.id;
            format!("changed after {id} was committed, so the change is left uncommitted")
        } else {
            format!("changed during {unit}, which commits no code, so it is left uncommitted")
        };
        for path in &paths {
            self.journal
                .workspace
                .warn(Finding::warning("stray-change", path, &message));
        }
        self.journal.update(|work| work.stray_changes.extend(paths))
    }

    /// What a launch's agent has done so far.
    fn activity(&self, number: u32) -> impl DoubleEndedIterator<Item = gsd_agent::Event> + use<> {
        let events = log::Tail::new(&self.journal.workspace.store, number).read();
        events.into_iter().filter_map(|event| match event {
            Event::Activity { activity, .. } => Some(activity),
            _ => None,
        })
    }

    /// The checkout that a task's launch works in, and its state when the task began.
    fn checkout_and_start(&mut self, launch: &RunningLaunch) -> Result<Option<(Repo, Snapshot)>> {
        if let Some(worker) = &launch.worker {
            let repo = self.journal.workspace.repo_at(&worker.root).ok();
            return Ok(repo.map(|repo| (repo, worker.start.clone())));
        }
        let Some(task) = self.journal.work().started.get(&launch.unit.id).cloned() else {
            return Ok(None);
        };
        let repo = self.journal.repo()?;
        let is_checked_out = repo.require_on(&task.branch).is_ok();
        Ok(is_checked_out.then_some((repo, task.checkpoint)))
    }
}

/// The stray changes on record, and all that has changed under the launches that may make more. Some of
/// these files may have been committed since.
pub(crate) fn all_stray_changes(work: &Work, repo: &Repo, now: &Snapshot) -> Result<Vec<String>> {
    let mut strays = work.stray_changes.clone();
    for before in work.launches.iter().filter_map(|it| it.before.as_ref()) {
        strays.extend(changed_paths(repo, before, now)?);
    }
    Ok(strays)
}

/// Copies what an agent reported into the ledger's entry.
pub(crate) fn record_usage(end: &mut End, usage: Option<Usage>) {
    let Some(usage) = usage else { return };
    end.input_tokens = Some(usage.input_tokens);
    end.output_tokens = Some(usage.output_tokens);
    end.cached_tokens = Some(usage.cached_tokens).filter(|tokens| *tokens > 0);
    end.cost_usd = usage.cost_usd.filter(|it| it.is_finite() && *it >= 0.0);
}
