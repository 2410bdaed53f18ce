//! Making sure that `status` shows whatever stopped a run.

use std::path::PathBuf;

use gsd_core::{Blocked, ProjectFile, RefusalKind, Remedy, RunCommand};

use crate::actions::stop_for;
use crate::journal::LastStop;
use crate::queries::status;
use crate::workspace::Workspace;
use crate::{Error, Result};

/// How many uncommitted files are watched for the change that may end a stop.
const FILES_WATCHED: usize = 200;

/// Records whatever stopped a run that `command` continues, and passes `result` on with that command as its remedy.
pub(super) fn remember<T>(
    workspace: &Workspace,
    command: RunCommand,
    result: Result<T>,
) -> Result<T> {
    result.map_err(|error| {
        if let Some(stop) = stop_for(&error).or_else(|| fault_as_stop(workspace, &error)) {
            let resumed = stop.clone().resumed_by(command.clone());
            // The stop matters more than a failure to record it.
            let _ = correct_remedy(workspace, &stop, &resumed);
            remember_stop(workspace, &resumed);
        }
        error.resumed_by(command)
    })
}

/// A stop that was recorded where it arose does not yet name the command that continues the run.
fn correct_remedy(workspace: &Workspace, stop: &Blocked, resumed: &Blocked) -> Result<()> {
    if stop == resumed {
        return Ok(());
    }
    let recorded = workspace.work()?.last_stop;
    let Some(mut recorded) = recorded.filter(|it| it.blocked == *stop) else {
        return Ok(());
    };
    recorded.blocked = resumed.clone();
    workspace.update(|work| work.last_stop = Some(recorded))
}

/// Records a stop, unless `status` shows it already.
pub(crate) fn remember_stop(workspace: &Workspace, stop: &Blocked) {
    // The stop matters more than a failure to record it.
    let _ = record(workspace, stop);
}

/// The stop for an error that the next run would meet too. A wrong request or an interruption leaves nothing in its way.
pub(crate) fn fault_as_stop(workspace: &Workspace, error: &Error) -> Option<Blocked> {
    let is_fault = match error {
        Error::Store(_) | Error::Git(_) | Error::Context(_) | Error::Agent(_) => true,
        Error::Refused(refusal) => {
            matches!(refusal.kind(), RefusalKind::Io | RefusalKind::Unwritable)
        }
        Error::Blocked(_) | Error::Interrupted => false,
    };
    is_fault.then(|| error_as_stop(workspace, error))
}

/// A stop whose reason is the error and its hint, with secrets masked.
pub(crate) fn error_as_stop(workspace: &Workspace, error: &Error) -> Blocked {
    let message = error.to_string();
    let message = message.trim_end().trim_end_matches('.');
    let mut reason = format!("{message}. {}", error.hint());
    workspace.secrets().mask().text(&mut reason);
    Blocked::until(reason, Remedy::RUN_AGAIN)
}

/// The files of a checkout whose change may end a stop.
pub(crate) fn files_to_watch(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    let mut files = workspace.repo()?.dirty_tracked().unwrap_or_default();
    files.truncate(FILES_WATCHED);
    // gsd writes this view whenever it changes a plan.
    files.push(workspace.project().path_of(ProjectFile::State));
    let root = workspace.root();
    Ok(files.iter().map(|file| root.join(file)).collect())
}

fn record(workspace: &Workspace, stop: &Blocked) -> Result<()> {
    let status = status::of(workspace)?;
    let awaits_branch = workspace
        .work()?
        .last_stop
        .is_some_and(|it| it.until_on.is_some());
    let is_shown = status
        .position
        .blocked
        .is_some_and(|it| it.reason == stop.reason || awaits_branch);
    if is_shown || status.running {
        return Ok(());
    }
    let files = files_to_watch(workspace)?;
    let stop = LastStop::new(
        workspace,
        workspace.lookup().position().next,
        stop.clone(),
        files,
    );
    workspace.update(|work| work.last_stop = Some(stop))
}
