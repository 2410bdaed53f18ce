//! Finding the run that a command means, or starting one on a branch of its own.

use gsd_core::model::Status;
use gsd_core::{
    Blocked, Document, ItemId, Refusal, RefusalKind, Remedy, RunCommand, RunOption, rules,
};
use gsd_git::Repo;

use super::branch_run::{BranchRun, BranchRuns, branch_of, in_checkout, item_of};
use super::delivery_stop::Undelivered;
use super::{Kind, Request, issue, remedy, worktree};
use crate::runner::{changes_in_the_way, lock, reason_for_changes};
use crate::{Error, Gsd, Result};

/// The run on a branch of its own that `request` starts or goes on with. `None` for an ordinary run in this checkout.
pub(super) fn branch_run(home: &Gsd, request: &Request) -> Result<Option<BranchRun>> {
    let wants_branch = request.how.worktree || request.how.pull_request;
    if !wants_branch {
        let mut runs = BranchRuns::read(&home.workspace)?;
        runs.retain(|run| run.worktree.is_some());
        return find(home, request, &runs);
    }
    home.workspace.repo()?.require_identity()?;
    let mut record = BranchRuns::lock(&home.workspace)?;
    clear_half_made(home, &mut record)?;
    let Some(mut run) = find(home, request, &record.runs)? else {
        return start(home, request, &mut record).map(Some);
    };
    if request.how.worktree && run.worktree.is_none() {
        run.worktree = Some(worktree::choose_folder(home, &run.goal, &record.runs)?);
        require_not_checked_out(home, &run)?;
        record.put(&run)?;
    }
    if request.how.pull_request {
        run.undelivered = Some(Undelivered::PullRequestWanted);
        record.put(&run)?;
    }
    Ok(Some(run))
}

/// A record with no id, seen under the lock, is that of a start that was cut short. Nothing was spent on it.
fn clear_half_made(home: &Gsd, record: &mut BranchRuns) -> Result<()> {
    for worktree in record
        .runs
        .iter()
        .filter(|run| run.id.is_none())
        .flat_map(|run| &run.worktree)
    {
        home.workspace.repo()?.remove_worktree(&worktree.top)?;
    }
    record.runs.retain(|run| run.id.is_some());
    Ok(())
}

fn require_not_checked_out(home: &Gsd, run: &BranchRun) -> Result<()> {
    let current = home.workspace.repo()?.head()?.branch;
    if current.is_none() || current != run.id.as_ref().map(branch_of) {
        return Ok(());
    }
    let reason = "the run's branch is checked out here, so it cannot have a worktree";
    Err(Blocked::until(reason, Remedy::Switch(run.trunk.clone())).into())
}

/// The recorded run that a request is about.
fn find(home: &Gsd, request: &Request, runs: &[BranchRun]) -> Result<Option<BranchRun>> {
    let is_milestone = request.kind == Kind::Milestone;
    let runs: Vec<_> = runs
        .iter()
        .filter(|run| !run.is_gone(home))
        .filter(|run| {
            run.id
                .as_ref()
                .is_some_and(|id| id.milestone().is_some() == is_milestone)
        })
        .collect();
    if runs.is_empty() {
        return Ok(None);
    }
    if let Some(id) = &request.item {
        return Ok(runs.into_iter().find(|run| run.is_for(id)).cloned());
    }
    if let Some(goal) = &request.goal {
        let repo = home.workspace.repo()?;
        for run in runs {
            let is_same = match request.how.issue {
                Some(number) => run.issue == Some(number),
                None => run.goal == *goal,
            };
            if is_same && !run.is_merged(home, &repo)? {
                return Ok(Some(run.clone()));
            }
        }
        return Ok(None);
    }
    let current = home.workspace.repo()?.head()?.branch;
    let is_here = |run: &&&BranchRun| match run.open(home) {
        Some(checkout) => checkout.root() == request.called_in,
        None => {
            run.worktree.is_none()
                && (current == run.id.as_ref().map(branch_of) || run.is_open_in(home))
        }
    };
    if let Some(run) = runs.iter().find(is_here) {
        return Ok(Some((*run).clone()));
    }
    let is_paused = |run: &&&BranchRun| match run.open(home) {
        Some(checkout) => run.is_open_in(&checkout) && !checkout.workspace.store.is_running(),
        None => run.worktree.is_some(),
    };
    let own = open_item(home, request.kind, &runs);
    let meant = match runs.iter().find(is_paused) {
        Some(paused) if own.is_none() || request.how.worktree => Some(paused),
        _ if own.is_some() => None,
        // With nothing to do, `--pr` brings the latest pull request up to date.
        _ => runs.last(),
    };
    Ok(meant.map(|run| (*run).clone()))
}

/// The item of this kind that is in hand in the person's checkout, and is no other run's.
fn open_item(home: &Gsd, kind: Kind, runs: &[&BranchRun]) -> Option<ItemId> {
    let project = home.project();
    let items: Vec<ItemId> = match kind {
        Kind::Milestone => project
            .milestones()
            .iter()
            .map(|milestone| (&milestone.id).into())
            .collect(),
        Kind::Quick | Kind::Fix => project
            .quick_tasks()
            .iter()
            .rev()
            .map(ItemId::from)
            .collect(),
    };
    items.into_iter().find(|id| {
        project.status(id) == Some(Status::Open) && !runs.iter().any(|run| run.is_for(id))
    })
}

fn start(home: &Gsd, request: &Request, record: &mut BranchRuns) -> Result<BranchRun> {
    let repo = home.workspace.repo()?;
    let trunk = trunk(home, &record.runs)?;
    let known = match (&request.item, &request.goal, request.how.issue) {
        (Some(id), ..) => Some(id.clone()),
        (None, Some(_), Some(number)) => started_from_issue(home, &repo, &trunk, number)?,
        (None, Some(goal), None) => request.kind.find_open(&home.project(), goal),
        (None, None, _) => {
            let on_branch = repo.head()?.branch.as_deref().and_then(item_of);
            let runs: Vec<_> = record.runs.iter().collect();
            Some(
                on_branch
                    .or_else(|| open_item(home, request.kind, &runs))
                    .ok_or_else(no_goal)?,
            )
        }
    };
    let mut has_branch = false;
    if let Some(id) = &known {
        has_branch = repo.branch_tip(&branch_of(id))?.is_some() || repo.track(&branch_of(id))?;
        if !has_branch {
            require_open(home, id)?;
            require_movable(home, id)?;
        }
    }
    let mut run = BranchRun {
        goal: request
            .goal
            .clone()
            .or_else(|| Some(home.project().title(known.as_ref()?)))
            .unwrap_or_default(),
        issue: request.how.issue,
        home: home.root().to_owned(),
        trunk,
        undelivered: request
            .how
            .pull_request
            .then_some(Undelivered::PullRequestWanted),
        ..BranchRun::default()
    };
    if request.how.worktree {
        run.worktree = Some(worktree::choose_folder(home, &run.goal, &record.runs)?);
    }
    if has_branch {
        run.id = known;
        if request.how.worktree {
            require_not_checked_out(home, &run)?;
        }
        record.put(&run)?;
        return Ok(run);
    }

    record.put(&run)?;
    let tip = repo
        .branch_tip(&run.trunk)?
        .ok_or(gsd_git::Error::NoCommit)?;
    let checkout = match &mut run.worktree {
        Some(worktree) => {
            repo.add_worktree(&worktree.top, &tip)?;
            let checkout = in_checkout(home, &worktree.root);
            worktree.copied = worktree::copy_plans(home, &checkout, &run.trunk, known.as_ref())?;
            checkout
        }
        None => {
            let _alone = lock::take(&home.workspace)?;
            if !request.allow_dirty {
                require_clean(home, request)?;
            }
            repo.switch(&run.trunk)?;
            home.clone()
        }
    };
    let id = match known {
        Some(id) => id,
        None => request
            .kind
            .queue(&checkout, &run.goal, request.spec.as_deref())?,
    };
    let branch = branch_of(&id);
    if repo.branch_tip(&branch)?.is_some() {
        let hint =
            format!("Rename it with `git branch -m {branch} NAME`, or set `unique_milestone_ids`.");
        return Err(Refusal::of(
            RefusalKind::Exists,
            format!("the branch {branch} holds other work"),
            hint,
        )
        .into());
    }
    let place = run
        .worktree
        .as_ref()
        .map(|worktree| format!(", in {}", worktree.top.display()));
    home.workspace.note(format!(
        "{id} lands on {branch}{}.",
        place.unwrap_or_default()
    ));
    run.id = Some(id);
    record.put(&run)?;
    Ok(run)
}

/// The runner would stop for uncommitted changes too, but only once the goal is queued and its branch checked out.
fn require_clean(home: &Gsd, request: &Request) -> Result<()> {
    let dirty = home
        .workspace
        .write_as_new_runner(|journal| changes_in_the_way(journal, |_| false))?;
    if dirty.is_empty() {
        return Ok(());
    }
    Err(again_allowing_dirty(request, reason_for_changes(&dirty)).into())
}

/// A stop whose remedy makes the whole request again, since nothing of it is on record.
fn again_allowing_dirty(request: &Request, reason: String) -> Blocked {
    let command = match request.kind {
        Kind::Milestone => RunCommand::Auto,
        Kind::Quick => RunCommand::Quick,
        Kind::Fix => RunCommand::Fix,
    };
    let goal = request.goal.clone().filter(|_| request.how.issue.is_none());
    let option = Some(RunOption::AllowDirty { goal });
    let mut again = Remedy::Run { command, option };
    if let Some(id) = &request.item {
        again = remedy::resume(id, again);
    }
    let mut blocked = Blocked::until(reason, again);
    if let Some(number) = request.how.issue {
        blocked.remedy += &format!(" --issue {number}");
    }
    blocked.remedy += " --pr";
    blocked
}

/// Only work that is still to do gets a branch.
fn require_open(home: &Gsd, id: &ItemId) -> Result<()> {
    let (_, status) = rules::find(&home.project(), &id.to_string())?;
    let hint = match status {
        Status::Open => return Ok(()),
        Status::Parked => format!("Put it back in the queue with `gsd unpark {id}`."),
        _ => "`gsd status` shows what comes next.".to_owned(),
    };
    let message = format!("{id} is {status}, so there is nothing to work on");
    Err(Refusal::of(RefusalKind::NotReady, message, hint).into())
}

/// Work that has begun in the person's checkout stays there.
fn require_movable(home: &Gsd, id: &ItemId) -> Result<()> {
    let status = home.status()?;
    let on_its_slice = home
        .workspace
        .lookup()
        .milestone_of_branch()
        .is_some_and(|milestone| id.milestone() == Some(&milestone));
    let has_begun = on_its_slice || status.started.iter().any(|started| id.contains(started));
    let is_running = status.running && status.position.milestone.as_ref() == id.milestone();
    if !has_begun && !is_running {
        return Ok(());
    }
    let message = format!(
        "work on {id} is under way in this checkout, so it cannot move to a branch of its own"
    );
    let hint = "Finish that first, with `gsd auto --until slice` or `gsd quick`.";
    Err(Refusal::of(RefusalKind::Busy, message, hint).into())
}

/// The branch that a new run starts from: the configured trunk, or the person's own branch.
pub(super) fn trunk(home: &Gsd, runs: &[BranchRun]) -> Result<String> {
    let repo = home.workspace.repo()?;
    let project = home.project();
    let has = |branch: &str| {
        repo.branch_tip(branch).is_ok_and(|tip| tip.is_some())
            || repo.track(branch).unwrap_or(false)
    };
    if let Some(named) = project
        .preferences()
        .git
        .main_branch
        .clone()
        .filter(|named| has(named))
    {
        return Ok(named);
    }
    let head = repo.head()?;
    let mut branch = match head.branch.filter(|_| head.commit.is_some()) {
        Some(branch) => branch,
        None => home
            .workspace
            .write(|journal| journal.branches().current())?,
    };
    if let Some(trunk) = home
        .workspace
        .lookup()
        .milestone_of_branch()
        .and_then(|milestone| project.trunk(&milestone))
    {
        branch = trunk;
    }
    let Some(id) = item_of(&branch) else {
        return Ok(branch);
    };
    let recorded = runs
        .iter()
        .find(|run| run.is_for(&id))
        .map(|run| run.trunk.clone());
    let usual = || {
        ["main", "master"]
            .into_iter()
            .find(|name| has(name))
            .map(str::to_owned)
    };
    recorded.or_else(usual).ok_or_else(|| {
        let message = format!("gsd cannot tell which branch {branch} is meant for");
        Refusal::of(
            RefusalKind::NotFound,
            message,
            "Name it as `git.main_branch` in the project's settings.",
        )
        .into()
    })
}

/// The unmerged work on an issue that another clone began and pushed.
fn started_from_issue(home: &Gsd, repo: &Repo, trunk: &str, number: u64) -> Result<Option<ItemId>> {
    let trunk = repo.branch_tip(trunk)?.ok_or(gsd_git::Error::NoCommit)?;
    for (branch, tip) in repo.all_branches()? {
        let Some(id) = item_of(&branch) else {
            continue;
        };
        let path = [home.project().path(&id, Document::Spec)];
        let spec = repo.read_committed(&tip, &path)?;
        let text = spec
            .iter()
            .flatten()
            .next()
            .map(|bytes| String::from_utf8_lossy(bytes));
        if text.is_some_and(|text| issue::issue_in(&text) == Some(number))
            && spec != repo.read_committed(&trunk, &path)?
        {
            return Ok(Some(id));
        }
    }
    Ok(None)
}

/// Puts the person's checkout on the branch of a run that has no worktree, unless it is on one of its slices.
pub(super) fn check_out(home: &Gsd, id: &ItemId) -> Result<()> {
    let _alone = lock::take(&home.workspace)?;
    if home
        .workspace
        .lookup()
        .milestone_of_branch()
        .is_some_and(|milestone| id.milestone() == Some(&milestone))
    {
        return Ok(());
    }
    let repo = home.workspace.repo()?;
    let branch = branch_of(id);
    if repo.branch_tip(&branch)?.is_none() {
        let current = home
            .workspace
            .write(|journal| journal.branches().current())?;
        return Ok(repo.start_branch(&branch, &current)?);
    }
    Ok(repo.switch(&branch)?)
}

pub(super) fn no_goal() -> Error {
    let hint = "Give a goal in quotes, or --issue N.";
    Refusal::of(RefusalKind::NoGoal, "there is nothing to work on", hint).into()
}
