//! The runner: decides the next unit from the files, launches an agent on it, and judges the launch by
//! the state that it leaves.

mod admission;
mod auto;
mod discuss;
mod ending;
mod grace;
mod keep_going;
mod last_stop;
mod launch;
pub(crate) mod lock;
mod options;
mod parallel;
mod preflight;
mod prepare;
mod quick;
mod spending;
mod stages;
mod wave;

use admission::QuotaWait;
pub(crate) use auto::auto;
pub(crate) use discuss::discuss;
use gsd_core::ledger::Budget;
pub(crate) use last_stop::{error_as_stop, fault_as_stop, files_to_watch, remember_stop};
pub use options::{RunOptions, Until};
pub(crate) use preflight::{changes_in_the_way, reason_for_changes};
pub(crate) use quick::{goal_and_spec, quick, resume_quick};
use spending::Notices;
pub(crate) use spending::record_cost;
pub use stages::StageOptions;

pub(crate) use wave::run_worktree_setup;

use crate::journal::Journal;
use crate::queries::attention;
use crate::workspace::Workspace;
use crate::{Error, Result};

/// One run, which holds the lock that keeps a second one out.
struct Runner<'a> {
    workspace: Workspace,
    options: &'a RunOptions,
    /// The number of this run's first launch.
    first_launch: u32,
    quota_wait: QuotaWait,
    notices: Notices,
}

impl<'a> Runner<'a> {
    /// Takes the runner's lock, and watches for `gsd stop` while `body` runs.
    fn run<T>(
        caller: &Workspace,
        options: &'a RunOptions,
        body: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        std::thread::spawn(gsd_context::warm_up);
        let mut workspace = caller.clone();
        workspace.cancel = caller.cancel.child();
        let run = || {
            workspace.repo()?.require_identity()?;
            lock::hold(&workspace, || {
                // Refs that could not be pruned do no harm.
                let _ = workspace.write(Journal::prune_refs);
                let next_launch = workspace.ledger()?.next_number();
                let result = body(&Self {
                    workspace: workspace.clone(),
                    options,
                    first_launch: options.first_launch.unwrap_or(next_launch),
                    quota_wait: QuotaWait::default(),
                    notices: Notices::default(),
                });
                // An idle run changes nothing.
                if workspace
                    .ledger()
                    .is_ok_and(|it| it.next_number() > next_launch)
                {
                    attention::update_cache(&workspace);
                }
                result
            })
        };
        match run() {
            // A signal to the process group also kills a git that has not yet left it.
            Err(_) if caller.cancel.is_cancelled() => Err(Error::Interrupted),
            result => result,
        }
    }

    fn budget(&self) -> Budget {
        let mut budget = crate::unattended::project_budget(&self.workspace);
        budget.run = self.options.budget_usd;
        budget.run_tokens = self.options.budget_tokens;
        budget.first_launch = self.first_launch;
        budget
    }
}
