//! Runs that nobody watches: in a worktree of their own, from an issue, to a pull request, with notifications.
//!
//! [`run`] is [`Gsd::run`] or [`Gsd::quick`] with those choices. [`land`] and [`open_pull_request`] deliver a finished
//! branch, and [`news`] says what happened meanwhile.

mod attention;
mod branch_run;
mod checkouts;
mod delivery_stop;
mod github;
mod issue;
mod land;
mod news;
mod notify;
mod pull_request;
mod remedy;
mod start;
mod supervise;
mod wait;
mod worktree;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

pub use attention::{AttentionList, attention, mark_seen};
pub(crate) use branch_run::{home_root, item_of, shared_folder, stable_hash};
pub(crate) use checkouts::project_budget;
pub use checkouts::{
    WorktreeRun, all_checkouts, checkout_asking, checkout_for, checkouts_at_work, has_own_work,
    home, project_status, total_cost, worktree_runs,
};
use github::GitHub;
use gsd_core::model::Status;
use gsd_core::{ItemId, Project, QuickId, Secret};
pub use land::{Landing, discard, land};
pub use news::{Delivered, News, news};
use notify::Notifier;
pub use pull_request::{PullRequest, open_pull_request};
use supervise::Supervised;
pub(crate) use wait::{is_waiting, stop_waiting};

use crate::actions::new_work::{self, QuickKind};
use crate::listener::Listener;
use crate::{AfterStop, Error, Gsd, Result, RunOptions, runner};

/// Asks a person for the value of a secret. `None` leaves it missing.
pub type AskSecret = Arc<dyn Fn(&Secret) -> Option<String> + Send + Sync>;

/// Where a run works, and how it reaches a person. The default is an ordinary run.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Unattended {
    /// Work in a worktree, and land on a branch.
    pub worktree: bool,
    /// Land on a branch, push it once the work is finished, and open or update its pull request.
    pub pull_request: bool,
    /// Take the goal from this issue.
    pub issue: Option<u64>,
    /// A shell command that gets each stop, landing and end as JSON on stdin, and as one line in `GSD_MESSAGE`.
    pub notify: Option<String>,
    /// After a stop, wait for its remedy and go on.
    pub wait: bool,
    /// Asked for each missing secret before the run stops for it.
    pub ask_secret: Option<AskSecret>,
}

/// The command may hold the address of a webhook, so it is not shown.
impl fmt::Debug for Unattended {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Unattended")
            .field("worktree", &self.worktree)
            .field("pull_request", &self.pull_request)
            .field("issue", &self.issue)
            .field("wait", &self.wait)
            .finish_non_exhaustive()
    }
}

/// What a goal becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A milestone.
    Milestone,
    /// A quick task.
    Quick,
    /// A quick task that must reproduce a bug.
    Fix,
}

/// What was asked for, with any issue read.
struct Request<'a> {
    kind: Kind,
    goal: Option<String>,
    spec: Option<String>,
    /// The milestone or quick task that was named.
    item: Option<ItemId>,
    /// The root of the checkout in which the command was given.
    called_in: PathBuf,
    allow_dirty: bool,
    how: &'a Unattended,
}

/// Works on the goal in `options`, or goes on with what is unfinished, wherever that is.
///
/// The goal of a quick task may be the id of one to go on with.
pub fn run(gsd: &Gsd, kind: Kind, options: &RunOptions, how: &Unattended) -> Result<()> {
    gsd.require_person(kind.command())?;
    let Some(command) = &how.notify else {
        return deliver(gsd, kind, options, how);
    };
    let notifier = Notifier::start(gsd, command);
    let notify = notifier.listener();
    let shown = gsd.workspace.listener.clone();
    let mut gsd = gsd.clone();
    gsd.workspace.listener = Listener::new(move |event| {
        notify(event);
        shown.send(event.clone());
    });
    let result = deliver(&gsd, kind, options, how);
    notifier.finish(&result);
    result
}

fn deliver(gsd: &Gsd, kind: Kind, options: &RunOptions, how: &Unattended) -> Result<()> {
    let home = home(gsd);
    if how.pull_request {
        pull_request::require_ready(&home)?;
    }
    let request = read_request(gsd, kind, options, how)?;
    let run = start::branch_run(&home, &request).inspect_err(|error| remember(&home, error))?;
    let Some(mut run) = run else {
        return Supervised::new(gsd, &request, options)?.run();
    };
    let id = run.id.clone().ok_or_else(start::no_goal)?;
    let checkout = worktree::ready(&home, &mut run, &id);
    let checkout = checkout.inspect_err(|error| {
        if let Some(unready) = run.open(&home) {
            remember(&unready, error);
        }
        if let Error::Blocked(blocked) = error {
            supervise::announce(gsd, blocked, how, AfterStop::Ends);
        }
    })?;
    if run.worktree.is_none() {
        start::check_out(&home, &id).inspect_err(|error| remember(&home, error))?;
    }
    let mut supervised = Supervised::new(&checkout, &request, options)?;
    supervised.only(&id, run.worktree.is_some() && checkout.root() != gsd.root());
    supervised.run()?;
    if checkout.project().status(&id) != Some(Status::Done) {
        return Ok(());
    }
    if how.pull_request {
        open_pull_request(&home, Some(&id.to_string()))?;
    }
    Ok(())
}

/// Keeps a stop that came before the runner began, for `status` to show.
fn remember(checkout: &Gsd, error: &Error) {
    if let Error::Blocked(stop) = error {
        runner::remember_stop(&checkout.workspace, stop);
    }
}

fn read_request<'a>(
    gsd: &Gsd,
    kind: Kind,
    options: &RunOptions,
    how: &'a Unattended,
) -> Result<Request<'a>> {
    let mut request = Request {
        kind,
        goal: options.goal.clone(),
        spec: options.spec.clone(),
        item: options.milestone.as_ref().map(ItemId::from),
        called_in: gsd.root().to_owned(),
        allow_dirty: options.allow_dirty,
        how,
    };
    if let Some(number) = how.issue {
        let issue = GitHub { gsd }.issue(number)?;
        request.goal = Some(issue.goal());
        request.spec = Some(issue.spec());
    }
    let goal = request.goal.take();
    let spec = request.spec.take();
    let (goal, spec) = match kind.quick_kind() {
        Some(kind) => runner::goal_and_spec(kind, goal.as_deref(), spec.as_deref()),
        None => (
            goal.as_deref()
                .map(|goal| new_work::goal_or_heading(goal, spec.as_deref()).unwrap_or(goal)),
            spec.as_deref(),
        ),
    };
    request.spec = spec.map(str::to_owned);
    match goal
        .and_then(|goal| goal.parse::<QuickId>().ok())
        .filter(|_| kind != Kind::Milestone)
    {
        Some(id) => request.item = Some(id.into()),
        None => request.goal = goal.map(str::to_owned),
    }
    gsd.workspace
        .secrets()
        .require_none_in("goal", request.goal.as_deref().unwrap_or_default())?;
    gsd.workspace
        .secrets()
        .require_none_in("specification", request.spec.as_deref().unwrap_or_default())?;
    Ok(request)
}

impl Kind {
    fn command(self) -> &'static str {
        match self {
            Self::Milestone => "auto",
            Self::Quick => "quick",
            Self::Fix => "fix",
        }
    }

    /// Writes the goal into the planning files, and launches nothing.
    fn queue(self, gsd: &Gsd, goal: &str, spec: Option<&str>) -> Result<ItemId> {
        match self.quick_kind() {
            None => Ok(gsd.new_milestone(goal, spec)?.into()),
            Some(kind) => Ok(new_work::add_quick_task(&gsd.workspace, kind, goal, spec)?.into()),
        }
    }

    fn quick_kind(self) -> Option<QuickKind> {
        match self {
            Self::Milestone => None,
            Self::Quick => Some(QuickKind::Job),
            Self::Fix => Some(QuickKind::BugFix),
        }
    }

    /// The open item that has this goal.
    fn find_open(self, project: &Project, goal: &str) -> Option<ItemId> {
        let is_open = |id: &ItemId| project.status(id) == Some(Status::Open);
        if self == Self::Milestone {
            let has_goal = |id: &ItemId| {
                project
                    .discussion(id)
                    .is_some_and(|known| known.description == goal)
            };
            let milestones = project.milestones();
            let mut ids = milestones
                .iter()
                .map(|milestone| ItemId::from(&milestone.id));
            return ids.find(|id| is_open(id) && has_goal(id));
        }
        let has_goal = |id: &ItemId| project.task(id).is_some_and(|task| task.goal == goal);
        project
            .quick_tasks()
            .iter()
            .map(ItemId::from)
            .rfind(|id| is_open(id) && has_goal(id))
    }
}
