//! Pushing a run's branch, and opening or updating its one pull request.

use gsd_core::model::Status;
use gsd_core::{ItemId, Project, Refusal, RefusalKind, rules, views};
use serde::Serialize;

use super::branch_run::{BranchRun, BranchRuns, branch_of};
use super::github::{GitHub, Proposal};
use super::{delivery_stop, home, issue, land, start};
use crate::{Error, Event, Gsd, Result};

/// Opens the text of a draft, and so tells gsd's own drafts from those that a person made.
const UNFINISHED: &str = "**This work is not finished.**";
/// GitHub takes 65,536 characters.
const MOST_BODY_BYTES: usize = 60_000;
const MOST_TITLE_CHARS: usize = 200;

/// A pull request that is up to date with its branch.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PullRequest {
    /// The milestone or quick task.
    pub id: ItemId,
    /// Its address.
    pub url: String,
    /// Whether it is new.
    pub created: bool,
}

/// Refuses unless a pull request could be opened, so that nothing is spent on one that cannot.
pub(super) fn require_ready(home: &Gsd) -> Result<()> {
    let trunk = start::trunk(home, &BranchRuns::read(&home.workspace)?)?;
    remote_for(home, &trunk).map(drop)
}

fn remote_for(home: &Gsd, trunk: &str) -> Result<String> {
    let repo = home.workspace.repo()?;
    let Some(remote) = repo.push_remote(trunk)? else {
        let message = "there is no remote to push a pull request's branch to";
        let hint = "Add one with `git remote add origin URL`, or choose one with `git config remote.pushDefault NAME`.";
        return Err(Refusal::of(RefusalKind::Environment, message, hint).into());
    };
    GitHub { gsd: home }.require_login()?;
    if !repo.is_on_remote(&remote, trunk)? {
        let message =
            format!("{remote} has no branch {trunk} for a pull request to be merged into");
        let hint = format!(
            "Push it with `git push {remote} {trunk}`, or start from a branch that is there."
        );
        return Err(Refusal::of(RefusalKind::Environment, message, hint).into());
    }
    Ok(remote)
}

/// Pushes the branch of a milestone or quick task, never by force, and opens its pull request or updates the one that
/// is open. Unfinished work is pushed with its slices' branches, so that another clone can go on, and gets a draft.
pub fn open_pull_request(gsd: &Gsd, id: Option<&str>) -> Result<PullRequest> {
    gsd.require_person("pr")?;
    let (run, id) = land::choose(gsd, id)?;
    let home = home(gsd);
    let checkout = run.checkout(&home);
    let repo = checkout.workspace.repo()?;
    let project = checkout.project();
    let branch = branch_of(&id);
    if project.status(&id).is_none() {
        let message = format!("{id} is on {branch}, which is not checked out");
        return Err(Refusal::of(
            RefusalKind::NotFound,
            message,
            format!("Run `git switch {branch}` first."),
        )
        .into());
    }
    if repo.branch_tip(&branch)? == repo.branch_tip(&run.trunk)? {
        let message = format!("{branch} has nothing that {} lacks", run.trunk);
        return Err(Refusal::of(
            RefusalKind::NotReady,
            message,
            "`gsd status` shows what comes next.",
        )
        .into());
    }
    let result = publish(&home, &checkout, run.clone(), &id);
    // Unfinished work is not held up by its draft, and may have a stop of its own to show.
    if let Err(error) = &result
        && project.status(&id) == Some(Status::Done)
    {
        // The stop matters more than a failure to record it.
        let _ = delivery_stop::record_pull_request(&home, &run, &id, error);
    }
    let request = result?;
    gsd.workspace.emit(Event::PullRequest {
        id,
        url: request.url.clone(),
        created: request.created,
    });
    Ok(request)
}

/// Pushes the item's branches, and opens or updates its pull request.
fn publish(home: &Gsd, checkout: &Gsd, mut run: BranchRun, id: &ItemId) -> Result<PullRequest> {
    let remote = remote_for(home, &run.trunk)?;
    push(checkout, &remote, id)?;

    let project = checkout.project();
    let branch = branch_of(id);
    let is_finished = project.status(id) == Some(Status::Done);
    let mut body = describe(checkout, id)?;
    let mut title: String = project.title(id).chars().take(MOST_TITLE_CHARS).collect();
    let mask = checkout.workspace.secrets().fresh_mask();
    mask.text(&mut body);
    mask.text(&mut title);
    let github = GitHub { gsd: home };
    let open = github.open_pull_request(&branch)?;
    let created = open.is_none();
    let url = match open {
        Some(open) => {
            github.update(open.number, &body)?;
            if is_finished && open.is_draft && open.body.starts_with(UNFINISHED) {
                github.mark_ready(open.number)?;
            }
            open.url
        }
        None => github.create(&Proposal {
            head: branch,
            base: run.trunk.clone(),
            title,
            body,
            is_draft: !is_finished,
        })?,
    };
    run.pull_request = Some(url.clone());
    if is_finished {
        run.undelivered = None;
    }
    BranchRuns::lock(&home.workspace)?.put(&run)?;
    Ok(PullRequest {
        id: id.clone(),
        url,
        created,
    })
}

fn push(checkout: &Gsd, remote: &str, id: &ItemId) -> Result<()> {
    let repo = checkout.workspace.repo()?;
    let branch = branch_of(id);
    repo.push(remote, &branch).map_err(|error| {
        if matches!(error, gsd_git::Error::Interrupted) {
            return Error::Interrupted;
        }
        let hint = format!(
            "gsd never forces a push. If {remote} has commits that {branch} lacks, run `git pull --no-rebase {remote} {branch}` in {}. Then run `gsd pr {id}`.",
            checkout.root().display()
        );
        Error::refused(RefusalKind::Environment, error.to_string(), hint)
    })?;
    for slice in land::open_slice_branches(checkout, id)? {
        repo.push(remote, &slice)?;
    }
    Ok(())
}

/// What needs attention, then what was built and the evidence for it.
fn describe(checkout: &Gsd, id: &ItemId) -> Result<String> {
    let project = checkout.project();
    let is_finished = project.status(id) == Some(Status::Done);
    let mut text = String::new();
    if !is_finished {
        let stop = super::checkouts::status_of(checkout, id)?.position.blocked;
        let reason = stop.map(|blocked| format!(" It stopped: {}", blocked.reason));
        text += &format!("{UNFINISHED}{}\n\n", reason.unwrap_or_default());
    }
    text += &match id.milestone() {
        Some(milestone) => views::pull_request(&project, milestone),
        None => describe_quick_task(&project, id),
    };
    text += &evidence(&project, id);
    if text.len() > MOST_BODY_BYTES {
        text.truncate(text.floor_char_boundary(MOST_BODY_BYTES));
        text += "\n\nThe rest is in the summaries on this branch.\n";
    }
    if let Some(number) = issue::issue_of(&project, id) {
        text += &format!(
            "\n{} #{number}\n",
            if is_finished { "Closes" } else { "Part of" }
        );
    }
    Ok(text)
}

fn describe_quick_task(project: &Project, id: &ItemId) -> String {
    let mut text = format!("# {id}: {}\n", project.title(id));
    let attention = rules::attention_for(project, id);
    if !attention.is_empty() {
        text += "\n## Needs your attention\n\n";
    }
    for item in attention {
        text += &format!(
            "- **{}**: {}\n",
            item.kind,
            item.message.replace('\n', "\n  ")
        );
    }
    if let Some(summary) = project.summary(id) {
        text += &format!(
            "\n## What was done\n\n{}\n\n{}\n",
            summary.one_liner, summary.narrative
        );
    }
    text
}

/// The checks that gsd ran as it closed the item and each of its slices.
fn evidence(project: &Project, id: &ItemId) -> String {
    let mut items = Vec::new();
    if let Some(milestone) = id.milestone() {
        let roadmap = project.roadmap(milestone).unwrap_or_default();
        items.extend(
            roadmap
                .slices
                .iter()
                .map(|slice| ItemId::from(milestone.slice(&slice.id))),
        );
    }
    items.push(id.clone());
    let mut lines = Vec::new();
    for item in items
        .iter()
        .filter(|item| project.status(item) == Some(Status::Done))
    {
        let summary = project.summary(item).unwrap_or_default();
        for run in summary
            .evidence
            .iter()
            .flat_map(|evidence| &evidence.checks)
        {
            let check: Vec<_> = run.check.split_whitespace().collect();
            lines.push(format!("{}  {item}  {}\n", run.verdict, check.join(" ")));
        }
    }
    if lines.is_empty() {
        return String::new();
    }
    format!(
        "\n## Checks that gsd ran\n\n```text\n{}```\n",
        lines.concat()
    )
}
