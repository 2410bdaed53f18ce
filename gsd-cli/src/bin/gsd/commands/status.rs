//! `status`: where things stand, and what to run next.

use std::collections::HashMap;
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use gsd_cli::advice::{self, Situation};
use gsd_cli::unattended::{self, WorktreeRun};
use gsd_cli::{Gsd, ListedMilestone, ListedSlice, Result};
use gsd_core::ledger::{Launch, Spend};
use gsd_core::model::Status as ItemStatus;

use gsd_core::{ItemId, Project, Verdict};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::overview::describe_run;
use crate::app::{App, signals};
use crate::screen::figures::{self, checkbox, count};
use crate::screen::{
    Line, Text, Watch, attention, bold, cyan, dim, findings, green, messages, plain, yellow,
};

const WATCH_POLL: Duration = Duration::from_millis(500);
const BAR_WIDTH: usize = 12;
/// `gsd doctor` has the rest.
const PROBLEMS_SHOWN: usize = 5;

/// Show progress, verdicts, cost and what comes next
#[derive(Args, Default)]
pub(crate) struct Status {
    /// Keep showing it until the run ends, or with no run until Ctrl-C
    #[arg(long, short)]
    watch: bool,
}

impl Status {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        let gsd = app.gsd()?;
        if self.watch {
            return watch(app, &gsd);
        }
        let (status, runs, reply) = gather(&gsd)?;
        app.print(&reply, |text| {
            describe_all(text, &gsd, &status, &runs);
            advise(text, &gsd, &status);
        })
    }
}

/// The project's status, its worktree runs, and the JSON for both.
fn gather(gsd: &Gsd) -> Result<(gsd_cli::Status, Vec<WorktreeRun>, Value)> {
    let status = unattended::project_status(gsd)?;
    let runs = unattended::worktree_runs(gsd)?;
    let mut reply = json!(status);
    if !runs.is_empty() {
        reply["worktrees"] = json!(runs);
    }
    Ok((status, runs, reply))
}

fn describe_all(text: &mut Text, gsd: &Gsd, status: &gsd_cli::Status, runs: &[WorktreeRun]) {
    attention::lead_with(text, &status.attention);
    if runs.is_empty() || unattended::has_own_work(gsd).unwrap_or(true) {
        describe(text, gsd, status);
    }
    for run in runs {
        match run.id.milestone() {
            Some(_) => describe(text, &run.gsd, &run.status),
            None => text.clipped(bold(format!("{} {}", run.id, run.title))),
        }
        describe_run(text, run);
        text.gap();
    }
}

/// Where things stand in a sentence, and the one command to run.
pub(crate) fn advise(text: &mut Text, gsd: &Gsd, status: &gsd_cli::Status) {
    let title = |id: &ItemId| {
        let checkout = unattended::checkout_for(gsd, Some(&id.to_string()));
        checkout.as_ref().unwrap_or(gsd).project().title(id)
    };
    let situation = Situation::of(gsd, status);
    for stop in &status.quick_stops {
        if !matches!(&situation, Situation::Stopped(shown) if shown.reason == stop.reason) {
            text.line(yellow("Waiting") + ": " + &stop.reason);
            text.command("To go on with it:", &stop.remedy);
        }
    }
    text.line(match situation {
        Situation::Running => plain("A run is under way."),
        Situation::Stopped(blocked) => yellow("Stopped") + ": " + &blocked.reason,
        Situation::UnfinishedQuickTask(id) => plain(format!("{id} is unfinished: {}", title(&id))),
        Situation::Due(unit) => plain("Due: ") + bold(&unit) + "  " + title(&unit.id),
        Situation::ReadyToLand(id) => plain(format!("{id} is finished, and waits on its branch.")),
        Situation::Unmigrated => plain("This project's plans are in GSD 1's .planning/ folder."),
        Situation::Complete => plain("Nothing is left to do."),
        Situation::NoRepository => {
            plain("This folder is not in a git repository, which gsd needs.")
        }
        _ => plain("No milestone is open."),
    });
    text.command("Next:", advice::next_command(gsd, status));
}

fn watch(app: &App, gsd: &Gsd) -> Result<ExitCode> {
    let interrupt = signals()?;
    let mut screen = Watch::new(app.json);
    let mut has_run = false;
    loop {
        let (status, runs, reply) = gather(gsd)?;
        let is_running = status.running || runs.iter().any(|run| run.status.running || run.waiting);
        let is_read = screen.show(&reply, |text| {
            describe_all(text, gsd, &status, &runs);
            if !status.running {
                advise(text, gsd, &status);
            }
        });
        has_run |= is_running;
        if !is_read || has_run && !is_running || !interrupt.sleep(WATCH_POLL) {
            return Ok(ExitCode::SUCCESS);
        }
    }
}

fn describe(text: &mut Text, gsd: &Gsd, status: &gsd_cli::Status) {
    if let Some(milestone) = shown_milestone(gsd, status) {
        let mut launches = gsd.launches().unwrap_or_default();
        launches.retain(|launch| {
            launch.end.is_some() && launch.unit.id.milestone() == Some(&milestone.id)
        });
        heading(text, gsd, &milestone);
        let tree = Tree {
            project: gsd.project(),
            status,
            launches: by_item(&launches),
        };
        for slice in &milestone.slices {
            tree.slice(text, &milestone, slice);
        }
        text.gap();
        if !launches.is_empty() {
            text.line(format!("Spent: {}", figures::spend(&Spend::of(&launches))));
        }
        let is_queued = |other: &&gsd_core::model::Milestone| {
            other.status == ItemStatus::Open && other.id != milestone.id
        };
        let queued: Vec<_> = tree
            .project
            .milestones()
            .iter()
            .filter(is_queued)
            .map(|it| it.id.to_string())
            .collect();
        if !queued.is_empty() {
            text.line(format!("Queued: {}", queued.join(", ")));
        }
    }
    let problems = &status.position.problems;
    findings::list(text, 0, problems.get(..PROBLEMS_SHOWN).unwrap_or(problems));
    if problems.len() > PROBLEMS_SHOWN {
        text.command(&format!("All {} problems:", problems.len()), "gsd doctor");
    }
    for launch in &status.launches {
        under_way(text, gsd, launch);
    }
}

pub(super) fn shown_milestone(gsd: &Gsd, status: &gsd_cli::Status) -> Option<ListedMilestone> {
    gsd.list_milestone(&advice::milestone_to_show(gsd, status)?)
}

pub(super) fn heading(text: &mut Text, gsd: &Gsd, milestone: &ListedMilestone) {
    // Its slices may all have passed although the milestone did not.
    let summary = gsd.project().summary(&(&milestone.id).into());
    let note = match summary.and_then(|summary| summary.verdict) {
        Some(Verdict::Waived) => plain("  ") + figures::verdict(Verdict::Waived),
        _ => Line::default(),
    };
    text.clipped_before(bold(format!("{} {}", milestone.id, milestone.title)), note);
    let closed = milestone
        .slices
        .iter()
        .filter(|slice| slice.status.is_closed())
        .count();
    let all = milestone.slices.len();
    if let Some(filled) = (closed * BAR_WIDTH).checked_div(all) {
        let bar = green("█".repeat(filled)) + dim("░".repeat(BAR_WIDTH - filled));
        text.clipped(bar + format!(" {closed} of {}", count(all, "slice")));
    }
}

fn under_way(text: &mut Text, gsd: &Gsd, launch: &Launch) {
    let time = figures::duration(Timestamp::now().duration_since(launch.at).as_secs_f64());
    text.clipped_before(
        cyan("Running: ") + bold(&launch.unit) + dim(format!(" by {}", launch.agent)),
        dim(format!(" {time}")),
    );
    let events = gsd
        .log(launch.number)
        .map(|log| log.events)
        .unwrap_or_default();
    if let Some(latest) = events.iter().rev().find_map(messages::doing) {
        text.clipped(dim(latest).indent(2));
    }
}

struct Tree<'a> {
    project: Project,
    status: &'a gsd_cli::Status,
    /// The launches of each slice, its tasks' included, and of each task.
    launches: HashMap<ItemId, Vec<&'a Launch>>,
}

fn by_item(launches: &[Launch]) -> HashMap<ItemId, Vec<&Launch>> {
    let mut by_item: HashMap<_, Vec<_>> = HashMap::new();
    for launch in launches {
        if let ItemId::Task(task) = &launch.unit.id {
            by_item
                .entry(ItemId::from(&task.slice))
                .or_default()
                .push(launch);
        }
        by_item
            .entry(launch.unit.id.clone())
            .or_default()
            .push(launch);
    }
    by_item
}

impl Tree<'_> {
    /// A slice, and while it is open its tasks.
    fn slice(&self, text: &mut Text, milestone: &ListedMilestone, slice: &ListedSlice) {
        let id = milestone.id.slice(&slice.id);
        let (lead, notes) = self.row(&(&id).into(), slice.status);
        text.clipped_before(lead + " " + bold(&slice.id) + " " + &slice.title, notes);
        for task in slice
            .tasks
            .iter()
            .filter(|_| slice.status == ItemStatus::Open)
        {
            let (lead, notes) = self.row(&id.task(&task.id).into(), task.status);
            text.clipped_before((lead + " " + &task.id + " " + &task.title).indent(4), notes);
        }
    }

    /// What goes before an item's name, and what after.
    fn row(&self, id: &ItemId, status: ItemStatus) -> (Line, Line) {
        let is_running = self
            .status
            .launches
            .iter()
            .any(|launch| launch.unit.id == *id);
        let is_next = self
            .status
            .position
            .next
            .as_ref()
            .is_some_and(|unit| unit.id == *id);
        let state = match status {
            ItemStatus::Open if is_running => Some(cyan("running")),
            ItemStatus::Open if is_next => Some(cyan("next")),
            ItemStatus::Open => None,
            ItemStatus::Done => self
                .project
                .summary(id)
                .and_then(|summary| summary.verdict)
                .map(figures::verdict),
            _ => Some(dim(status)),
        };
        let cost = Spend::of(self.launches.get(id).into_iter().flatten().copied()).cost_usd;
        let notes = state
            .into_iter()
            .chain(cost.map(|cost| dim(figures::dollars(cost))));
        let lead = if status == ItemStatus::Open && (is_running || is_next) {
            cyan("[>]")
        } else {
            checkbox(status)
        };
        (
            lead,
            notes.fold(Line::default(), |line, note| line + "  " + note),
        )
    }
}
