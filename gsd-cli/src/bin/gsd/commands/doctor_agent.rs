//! `doctor --agent`: whether the agent is fit to run.

use std::process::ExitCode;

use gsd_cli::settings::AgentChooser;
use gsd_cli::{AgentCheck, Result};
use serde_json::json;

use crate::app::{App, program};
use crate::screen::{Line, Text, bold, figures, green, plain, red};

pub(super) fn run(app: &App, chooser: &AgentChooser) -> Result<ExitCode> {
    let (gsd, mut options) = chooser.prepare(&app.interruptible()?)?;
    options.program = Some(program()?);
    let checks = gsd.check_agents(&options)?;
    let ok = checks.iter().all(AgentCheck::is_ok);
    app.print(&json!({"ok": ok, "agents": checks}), |text| {
        for check in &checks {
            describe(text, check);
            text.gap();
        }
    })?;
    Ok(if ok {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn describe(text: &mut Text, check: &AgentCheck) {
    let verdict = if check.is_ok() {
        green("ready")
    } else {
        red("not ready")
    };
    text.line(bold(&check.agent) + ": " + verdict);
    let mut rows = Vec::new();
    let mut row = |name: &str, value: Line| rows.push(vec![plain(name), value]);
    if let Some(program) = &check.program {
        row("Program", plain(program.display()));
        row(
            "Version",
            plain(check.version.as_deref().unwrap_or("unknown")),
        );
    }
    row(
        "Model",
        plain(check.end.model.as_deref().unwrap_or("unknown")),
    );
    row(
        "Login",
        if check.logged_in {
            green("works")
        } else {
            red("not shown to work")
        },
    );
    let account = check
        .account
        .as_ref()
        .map(|account| account.description.as_str());
    row(
        "Paid by",
        plain(account.unwrap_or("the agent does not say")),
    );
    row(
        "Tools",
        if check.tools_answer {
            green("answer")
        } else {
            red("did not answer")
        },
    );
    if let Some(used) = figures::used(&check.end) {
        row("This check", plain(used));
    }
    text.table(2, rows);
    if let Some(remedy) = &check.remedy {
        text.line(red("error") + ": " + &check.end.detail);
        text.hint(remedy);
    }
}
