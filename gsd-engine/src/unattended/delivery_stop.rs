//! Making sure that `status` shows why a run's finished work did not land, or has no pull request.
//!
//! The reason is kept with the run, so it outlasts other runs and a switch of branch. Its remedy works from the
//! person's checkout as it stands.

use gsd_core::{Blocked, ItemId, RefusalKind, Remedy};
use gsd_git::Oid;
use serde::{Deserialize, Serialize};

use super::branch_run::{BranchRun, BranchRuns, branch_of, home_root};
use crate::journal::LastStop;
use crate::runner::{error_as_stop, fault_as_stop, files_to_watch};
use crate::workspace::Workspace;
use crate::{Error, Gsd, Result};

/// A delivery that was asked for, and has not happened.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Undelivered {
    /// The work is to get a pull request once it is finished.
    PullRequestWanted,
    PullRequestFailed(Blocked),
    LandingStopped {
        stop: Box<LastStop>,
        /// The trunk's tip at the time.
        trunk: Option<Oid>,
    },
}

/// What keeps a run's finished work from being delivered. It starts git only if a delivery is outstanding.
pub(super) fn of(home: &Gsd, run: &BranchRun) -> Result<Option<Blocked>> {
    let (Some(id), Some(undelivered)) = (&run.id, &run.undelivered) else {
        return Ok(None);
    };
    if !run.is_finished(home)? {
        return Ok(None);
    }
    let repo = home.workspace.repo()?;
    let (Some(own_tip), Some(trunk_tip)) = (
        repo.branch_tip(&branch_of(id))?,
        repo.branch_tip(&run.trunk)?,
    ) else {
        return Ok(None);
    };
    if repo.is_ancestor(&own_tip, &trunk_tip)? || run.is_merged(home, &repo)? {
        return Ok(None);
    }
    let checkout = run.checkout(home).workspace;
    let blocked = match undelivered {
        Undelivered::PullRequestWanted => {
            let reason = format!("{id} is finished, and waits for its pull request");
            Blocked::until(reason, pull_request_from(&checkout, id)?)
        }
        Undelivered::PullRequestFailed(blocked) => match blocked.typed_remedy() {
            remedy if remedy == pull_request(id) => {
                Blocked::until(blocked.reason.clone(), pull_request_from(&checkout, id)?)
            }
            _ => blocked.clone(),
        },
        Undelivered::LandingStopped { stop, trunk } => {
            let due = checkout.lookup().position().next;
            if trunk.as_ref() == Some(&trunk_tip) && stop.still_holds(&checkout, due.as_ref()) {
                stop.blocked.clone()
            } else {
                let reason =
                    format!("the last landing of {id} stopped, and things have changed since");
                Blocked::until(reason, Remedy::Land(id.clone()))
            }
        }
    };
    Ok(Some(blocked))
}

/// Records the error that ended a landing, if it is a stop.
pub(super) fn record_landing(
    home: &Gsd,
    run: &BranchRun,
    id: &ItemId,
    error: &Error,
) -> Result<()> {
    let checkout = run.checkout(home).workspace;
    let Some(blocked) = stop_for(&checkout, error, Remedy::Land(id.clone())) else {
        return Ok(());
    };
    let due = checkout.lookup().position().next;
    let stop = match blocked.typed_remedy() {
        // Only a change to the branch or to the trunk bears on these.
        Remedy::Land(_) | Remedy::LandWithAgent(_) => {
            LastStop::in_checkout(&checkout, due, blocked, Vec::new())
        }
        // Any other may be carried out in either checkout.
        _ => {
            let mut files = files_to_watch(&checkout)?;
            files.extend(files_to_watch(&home.workspace)?);
            files.extend(LastStop::git_state_of(&home.workspace));
            LastStop::new(&checkout, due, blocked, files)
        }
    };
    let undelivered = Undelivered::LandingStopped {
        stop: Box::new(stop),
        trunk: home.workspace.repo()?.branch_tip(&run.trunk)?,
    };
    keep(home, run, undelivered)
}

/// Records the error that left finished work without its pull request, if it is a stop.
pub(super) fn record_pull_request(
    home: &Gsd,
    run: &BranchRun,
    id: &ItemId,
    error: &Error,
) -> Result<()> {
    let blocked = match error {
        Error::Interrupted => {
            let reason = format!("the pull request for {id} was interrupted");
            Some(Blocked::until(reason, pull_request(id)))
        }
        _ => stop_for(&run.checkout(home).workspace, error, pull_request(id)),
    };
    match blocked {
        Some(blocked) => keep(home, run, Undelivered::PullRequestFailed(blocked)),
        None => Ok(()),
    }
}

fn pull_request(id: &ItemId) -> Remedy {
    Remedy::Shell(format!("gsd pr {id}"))
}

/// `gsd pr` reads the work from the checkout, which must be on its branch.
fn pull_request_from(checkout: &Workspace, id: &ItemId) -> Result<Remedy> {
    let branch = branch_of(id);
    if checkout.repo()?.head()?.branch.as_ref() == Some(&branch) {
        return Ok(pull_request(id));
    }
    let mut switch = Remedy::Switch(branch);
    if home_root(checkout).is_some() {
        switch = Remedy::InFolder {
            folder: checkout.root().display().to_string(),
            remedy: Box::new(switch),
        };
    }
    Ok(Remedy::Sequence(vec![switch, pull_request(id)]))
}

/// The stop for an error that the command `again` would meet too. A wrong request is none.
fn stop_for(checkout: &Workspace, error: &Error, again: Remedy) -> Option<Blocked> {
    let needs_a_fix = matches!(
        error.refusal_kind(),
        Some(RefusalKind::Environment | RefusalKind::ChecksFailed)
    );
    let blocked = match error {
        Error::Blocked(blocked) => blocked.clone(),
        _ if needs_a_fix => error_as_stop(checkout, error),
        _ => fault_as_stop(checkout, error)?,
    };
    Some(match blocked.typed_remedy() {
        Remedy::Run { .. } => Blocked::until(blocked.reason, again),
        _ => blocked,
    })
}

fn keep(home: &Gsd, run: &BranchRun, undelivered: Undelivered) -> Result<()> {
    let mut run = run.clone();
    run.undelivered = Some(undelivered);
    BranchRuns::lock(&home.workspace)?.put(&run)
}
