//! `verify change`: the gate on any branch or working tree.

use std::process::ExitCode;

use clap::Args;
use gsd_cli::{ChangeOptions, Result};
use gsd_core::{Evidence, Justification, Verdict};
use serde_json::json;

use super::code::Format;
use super::paths::Frame;
use crate::app::{App, print_json, variable};
use crate::screen::{self, Stream, Text, dim, figures, findings};

/// Check a branch or uncommitted work, with or without a project
///
/// It reviews the diff, runs the checks, and runs them again on altered trees to see that the tests could have
/// failed. It exits with 1 on any error.
#[derive(Args)]
#[command(after_help = "Examples:
  gsd verify change --check 'npm test'
  gsd verify change --since origin/main --check pytest --format sarif")]
pub(super) struct Change {
    /// Judge what has changed since the branch left this revision [default: the trunk, or on it HEAD]
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// A command that must pass; may be repeated [default: the project's verification_commands and slice_commands]
    #[arg(long, value_name = "CMD")]
    check: Vec<String>,
    /// Lift a justifiable error, as 'RULE PATH: REASON'; may be repeated
    #[arg(long, value_name = "REASON")]
    justify: Vec<Justification>,
    /// The form of the output
    #[arg(long, default_value = "text")]
    format: Format,
}

impl Change {
    pub(super) fn run(self, app: &App) -> Result<ExitCode> {
        if let Some(reason) = reason_to_pass(app) {
            let reply = json!({"ok": true, "findings": []});
            return app.print(&reply, |text| {
                text.line(reason);
            });
        }
        let gsd = app.interruptible()?;
        if !app.json && Stream::Err.is_terminal() {
            // A suite may take minutes, and the gate is silent until it has ended.
            let mut text = Text::new();
            text.line(dim(
                "Checking the change. Experiments may alter your files for a moment.",
            ));
            screen::tell(&text);
        }
        let mut options = ChangeOptions::default();
        options.since = self.since;
        options.checks = self.check;
        options.justify = self.justify;
        let evidence = gsd.verify_change(&options)?;

        let ok = evidence.verdict() != Verdict::Fail;
        let reply = json!({"ok": ok, "findings": evidence.findings, "evidence": evidence});
        match self.format {
            Format::Sarif => print_json(&Frame::new(app, &[])?.sarif(&evidence.findings)),
            Format::Json => print_json(&reply),
            Format::Text => app.print(&reply, |text| describe(text, &evidence)),
        }?;
        Ok(if ok {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }
}

/// Why, in a git hook, there is nothing to judge.
fn reason_to_pass(app: &App) -> Option<&'static str> {
    // gsd has judged its own commit with the task's plan and reasons, which this command would not know.
    if variable(gsd_git::HOOK_VARIABLE).is_some() {
        return Some("gsd is making this commit, and has checked it.");
    }
    // git sets this for the hooks of a commit. Asking for a first commit there would be a dead end.
    variable("GIT_INDEX_FILE")?;
    let repo = gsd_git::Repo::open(&app.dir, gsd_core::STATE_DIR).ok()?;
    let is_first = repo.head().ok()?.commit.is_none();
    is_first.then_some("This is the first commit, so there is nothing to compare it with.")
}

fn describe(text: &mut Text, evidence: &Evidence) {
    super::describe_runs(text, evidence);
    for finding in &evidence.findings {
        findings::annotated(text, finding, None);
        if finding.justifiable {
            let subject = format!("{} {}", finding.rule, finding.path);
            text.verbatim(format!(
                "If it is right as it is: --justify '{}: REASON'",
                subject.trim_end()
            ));
        }
    }
    text.gap();
    super::describe_reasons(text, evidence);
    text.line(figures::verdict(evidence.verdict()) + ": " + findings::tally(&evidence.findings));
}
