//! Making sure that `status` shows why a run's work did not land, or has no pull request.
//!
//! The stop is the last stop of the run's checkout. Its remedy works from the person's checkout as it stands.

use gsd_core::{Blocked, ItemId, RefusalKind, Remedy};

use super::branch_run::branch_of;
use crate::journal::LastStop;
use crate::runner::{error_as_stop, fault_as_stop, files_to_watch};
use crate::workspace::Workspace;
use crate::{Error, Result};

/// What has stopped a landing or a pull request in this checkout, if it still holds.
pub(super) fn of(checkout: &Workspace) -> Result<Option<Blocked>> {
    let last_stop = checkout.work()?.last_stop;
    let Some(stop) = last_stop.filter(|stop| stop.undelivered.is_some()) else {
        return Ok(None);
    };
    let due = checkout.lookup().position().next;
    let still_holds = stop.still_holds(checkout, due.as_ref());
    Ok(still_holds.then_some(stop.blocked))
}

/// Records the error that ended a landing, if it is a stop.
pub(super) fn record_landing(
    home: &Workspace,
    checkout: &Workspace,
    id: &ItemId,
    error: &Error,
) -> Result<()> {
    let Some(blocked) = stop_for(checkout, error, Remedy::Land(id.clone())) else {
        return Ok(());
    };
    let due = checkout.lookup().position().next;
    let stop = match blocked.typed_remedy() {
        // The command stays right however the trunk moves, as it does when the next run lands.
        Remedy::Land(_) | Remedy::LandWithAgent(_) => {
            LastStop::in_checkout(checkout, due, blocked, Vec::new())
        }
        // Any other may be carried out in either checkout.
        _ => {
            let mut files = files_to_watch(checkout)?;
            files.extend(files_to_watch(home)?);
            files.extend(LastStop::git_state_of(home));
            LastStop::new(checkout, due, blocked, files)
        }
    };
    keep(checkout, id, stop)
}

/// Records the error that left finished work without its pull request, if it is a stop.
pub(super) fn record_pull_request(checkout: &Workspace, id: &ItemId, error: &Error) -> Result<()> {
    let again = Remedy::Shell(format!("gsd pr {id}"));
    let blocked = match error {
        // Nothing else on record says that a pull request was wanted, so the work would look delivered.
        Error::Interrupted => {
            let reason = format!("the pull request for {id} was interrupted");
            Some(Blocked::until(reason, again))
        }
        _ => stop_for(checkout, error, again),
    };
    let Some(blocked) = blocked else {
        return Ok(());
    };
    let due = checkout.lookup().position().next;
    let stop = LastStop::while_on(branch_of(id), due, blocked);
    keep(checkout, id, stop)
}

/// Drops the stop of an item that is now delivered, or given up.
pub(super) fn forget(checkout: &Workspace, id: &ItemId) -> Result<()> {
    let last_stop = checkout.work()?.last_stop;
    let undelivered = last_stop.and_then(|stop| stop.undelivered);
    if undelivered.as_ref() != Some(id) {
        return Ok(());
    }
    checkout.update(|work| work.last_stop = None)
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

fn keep(checkout: &Workspace, id: &ItemId, mut stop: LastStop) -> Result<()> {
    stop.undelivered = Some(id.clone());
    checkout.update(|work| work.last_stop = Some(stop))
}
