//! What stops a run before anything is written or spent.

use gsd_core::{Blocked, Finding, ItemId, Remedy, RunOption};

use super::Runner;
use crate::Result;
use crate::journal::{Journal, LastStop};
use crate::launches::backup::named;

impl Runner<'_> {
    /// Stops for whatever would make commits wrong. `resumes` picks the started tasks that this run
    /// goes on with.
    pub(super) fn preflight(
        &self,
        goal: Option<&str>,
        resumes: impl Fn(&ItemId) -> bool,
    ) -> Result<()> {
        self.workspace.write(|journal| {
            journal.branches().current()?;
            if !self.options.allow_dirty {
                require_clean(journal, goal, resumes)?;
            }
            if journal.work().last_stop.is_some() {
                journal.update(|work| work.last_stop = None)?;
            }
            Ok(())
        })
    }

    /// An error in the settings or in the current milestone stops any launch, whatever its unit.
    pub(super) fn require_readable(&self) -> Result<()> {
        let position = self.workspace.lookup().position();
        match position.blocked {
            Some(stop) if position.problems.iter().any(Finding::is_error) => Err(stop.into()),
            _ => Ok(()),
        }
    }
}

/// The uncommitted changes that a run may not start on. `resumes` picks the started tasks that it goes on with.
pub(crate) fn changes_in_the_way(
    journal: &mut Journal,
    resumes: impl Fn(&ItemId) -> bool,
) -> Result<Vec<String>> {
    let mut dirty = journal.repo()?.dirty_tracked()?;
    // What a started task changed is its own, and what was there before it was allowed when it began.
    for id in journal.work().started.ids().into_iter().filter(resumes) {
        let unrelated = journal.checkpoints().unrelated_edits(&id)?;
        dirty.retain(|path| unrelated.contains(path));
    }
    dirty.retain(|path| !journal.work().stray_changes.contains(path));
    Ok(dirty)
}

pub(crate) fn reason_for_changes(paths: &[String]) -> String {
    let named = named(paths);
    format!("there are uncommitted changes to {named}. Commit them, or let gsd work around them")
}

fn require_clean(
    journal: &mut Journal,
    goal: Option<&str>,
    resumes: impl Fn(&ItemId) -> bool,
) -> Result<()> {
    let dirty = changes_in_the_way(journal, resumes)?;
    if dirty.is_empty() {
        return Ok(());
    }
    let goal = goal.filter(|goal| !goal.is_empty()).map(str::to_owned);
    let blocked = Blocked::until(
        reason_for_changes(&dirty),
        Remedy::run_with(RunOption::AllowDirty { goal }),
    );
    // The stop matters more than a failure to record it.
    let _ = record(journal, blocked.clone(), dirty);
    Err(blocked.into())
}

/// Keeps the stop with its files, so that `status` can test them again.
fn record(journal: &mut Journal, blocked: Blocked, dirty: Vec<String>) -> Result<()> {
    // A branch that must be checked out comes first.
    if let Some(known) = &journal.work().last_stop
        && known.until_on.is_some()
        && known.still_holds(&journal.workspace, None)
    {
        return Ok(());
    }
    let started = journal.work().started.ids();
    let stop = LastStop::until_committed(&journal.workspace, blocked, dirty, started);
    journal.update(|work| work.last_stop = Some(stop))
}
