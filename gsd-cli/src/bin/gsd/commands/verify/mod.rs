//! `verify`: an item's checks, the gate on any change, or the static checks on any code.

mod change;
mod code;
mod paths;

use std::process::ExitCode;

use clap::{Args, Subcommand};
use gsd_cli::{Error, Event, Result};
use gsd_core::{Evidence, ItemId, RefusalKind, Verdict};
use serde_json::json;

use crate::app::{App, NEEDS_PERSON};
use crate::screen::{self, Text, bold, dim, figures, findings, messages, plain};

/// Check any change (`verify change`), planned work or source files
///
/// For a milestone, slice or task it exits with 0 if the checks pass, 1 if they fail, and 10 if nothing could be
/// checked. It closes nothing. For a milestone it also writes a VERIFICATION report.
#[derive(Args)]
#[command(after_help = "Examples:
  gsd verify change --since main --check 'npm test'
  gsd verify M001/S01
  gsd verify stubs . --since main
  gsd verify exports src/cart.ts --expect total
  gsd verify imports src/receipt.ts src/cart.ts --symbol total")]
pub(crate) struct Verify {
    /// A milestone, slice or task; left out, the one in hand
    id: Option<String>,
    /// Run every command, even one that has passed on this tree
    #[arg(long)]
    fresh: bool,
    #[command(subcommand)]
    subject: Option<Subject>,
}

#[derive(Subcommand)]
enum Subject {
    Change(change::Change),
    #[command(flatten)]
    Code(code::Check),
}

impl Verify {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        match self.subject {
            Some(Subject::Change(change)) => return change.run(app),
            Some(Subject::Code(check)) => return check.run(app),
            None => {}
        }
        let is_watched = !app.json && screen::Stream::Err.is_terminal();
        let gsd = app
            .gsd_for(self.id.as_deref())?
            .with_cancel(crate::app::signals()?)
            .with_listener(move |event| {
                let mut text = messages::notice(event).unwrap_or_default();
                if is_watched && let Event::Checking { check, .. } = event {
                    text.clipped(dim(messages::checking(check)));
                }
                screen::tell(&text);
            });
        let (id, evidence) = gsd
            .verify(self.id.as_deref(), self.fresh)
            .map_err(pointing_to_change)?;
        let verdict = evidence.verdict();
        let ok = matches!(verdict, Verdict::Pass | Verdict::Waived);
        let reply = json!({"ok": ok, "id": id, "verdict": verdict, "findings": evidence.findings, "evidence": evidence});
        app.print(&reply, |text| describe(text, &id, &evidence))?;
        Ok(match verdict {
            _ if ok => ExitCode::SUCCESS,
            Verdict::Unproven => NEEDS_PERSON.into(),
            _ => ExitCode::FAILURE,
        })
    }
}

/// Someone who has no item to check, or gives a branch for one, most likely wants `verify change`.
fn pointing_to_change(mut error: Error) -> Error {
    if let Error::Refused(refusal) = &mut error
        && matches!(refusal.kind(), RefusalKind::NotReady | RefusalKind::BadId)
    {
        refusal.hint += " To check a branch or uncommitted work, run `gsd verify change`.";
    }
    error
}

/// A row for each check and each experiment.
fn describe_runs(text: &mut Text, evidence: &Evidence) {
    let rows = evidence.checks.iter().map(|run| {
        let reused = if run.reused {
            " (passed before on this tree)"
        } else {
            ""
        };
        vec![
            figures::verdict(run.verdict),
            dim(run.tier),
            plain(&run.check) + dim(reused),
        ]
    });
    text.table(0, rows);
    for it in &evidence.experiments {
        text.line(dim(format!(
            "experiment {} {} on {}: {}",
            it.kind, it.result, it.subject, it.detail
        )));
    }
}

fn describe_reasons(text: &mut Text, evidence: &Evidence) {
    for allowed in &evidence.allowed {
        text.line(dim(format!("allowed: {allowed}")));
    }
    for it in &evidence.justified {
        let subject = format!("{} {}", it.finding.rule, it.finding.path);
        text.line(dim(format!(
            "justified: {}: {}",
            subject.trim_end(),
            it.reason
        )));
    }
}

fn describe(text: &mut Text, id: &ItemId, evidence: &Evidence) {
    describe_runs(text, evidence);
    findings::list(text, 0, &evidence.findings);
    describe_reasons(text, evidence);
    let why = if evidence.verdict() == Verdict::Unproven {
        ", since no declared check ran"
    } else {
        ""
    };
    text.line(bold(id) + ": " + figures::verdict(evidence.verdict()) + why);
}
