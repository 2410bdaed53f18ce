//! The options that `auto`, `quick` and `fix` share for running while nobody watches.

use std::sync::Arc;

use clap::Args;
use gsd_cli::unattended::{self, Kind, Unattended};
use gsd_cli::{Gsd, Result, RunOptions};

use super::remedy::with_options_as_typed;
use super::secret;
use crate::agent::user_settings;
use crate::app::signals;
use crate::screen::progress::Progress;
use crate::screen::{Person, Stream};

#[derive(Args)]
#[command(next_help_heading = "Unattended")]
pub(super) struct UnattendedArgs {
    /// Take the goal from this issue, through `gh`
    #[arg(long, value_name = "N", value_parser = issue_number, conflicts_with_all = ["goal", "spec"])]
    issue: Option<u64>,
    /// Work in a checkout of its own and land on a branch, for `gsd land`
    #[arg(long)]
    worktree: bool,
    /// Land on a branch, push it, and open or update its pull request
    #[arg(long)]
    pr: bool,
    /// A shell command to tell of each stop, landing and end: JSON on stdin, one line in $GSD_MESSAGE
    #[arg(long, value_name = "CMD")]
    notify: Option<String>,
    /// After a stop, stay up, spend nothing, and go on once its remedy is given
    #[arg(long)]
    wait: bool,
    /// Go on with what a question or a failure does not hold up, and have an agent resolve conflicts
    #[arg(long)]
    keep_going: bool,
}

impl UnattendedArgs {
    /// Whether there may be work that this checkout's files do not show.
    pub(super) fn has_work_elsewhere(&self, gsd: &Gsd) -> Result<bool> {
        Ok(self.issue.is_some()
            || self.worktree
            || self.pr
            || !unattended::worktree_runs(gsd)?.is_empty())
    }

    pub(super) fn run(
        &self,
        gsd: &Gsd,
        kind: Kind,
        mut options: RunOptions,
        progress: &Progress,
    ) -> Result<()> {
        options.keep_going = self.keep_going;
        let mut how = Unattended::default();
        how.issue = self.issue;
        how.worktree = self.worktree;
        how.pull_request = self.pr;
        how.wait = self.wait;
        how.notify = self
            .notify
            .clone()
            .or(user_settings()?.notify)
            .filter(|command| !command.trim().is_empty());
        if Stream::Err.is_terminal()
            && !progress.is_json()
            && let Some(person) = Person::at_terminal(&signals()?)
        {
            let progress = progress.clone();
            how.ask_secret = Some(Arc::new(move |declared| {
                progress.suspend(|| secret::ask(&person, declared))
            }));
        }
        unattended::run(gsd, kind, &options, &how).map_err(with_options_as_typed)
    }
}

fn issue_number(text: &str) -> Result<u64, &'static str> {
    let number = text.trim_start_matches('#').parse().ok();
    number
        .filter(|number| *number > 0)
        .ok_or("give the number of an issue in this repository, such as 7")
}
