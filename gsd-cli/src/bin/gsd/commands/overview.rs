//! `gsd` alone: what landed since the last look, what it cost, what needs a person, and the command for each.

use std::process::ExitCode;

use gsd_cli::unattended::{self, Delivered, News, WorktreeRun};
use gsd_cli::{Gsd, Result, advice};
use gsd_core::ItemId;
use gsd_core::rules::Phase;
use serde_json::json;

use super::status::{advise, heading, shown_milestone};
use crate::app::App;
use crate::screen::{Line, Text, attention, bold, cyan, dim, figures, green, plain, yellow};

/// `gsd list` has the rest.
const LANDED_SHOWN: usize = 6;

pub(crate) fn overview(app: &App) -> Result<ExitCode> {
    let gsd = app.gsd()?;
    let runs = unattended::worktree_runs(&gsd)?;
    let status = unattended::project_status(&gsd)?;
    let news = unattended::news(&gsd)?;
    let mut reply = json!(status);
    reply["command"] = advice::next_command(&gsd, &status).into();
    reply["news"] = json!(news);
    if !runs.is_empty() {
        reply["worktrees"] = json!(runs);
    }
    let code = app.print(&reply, |text| describe(text, &gsd, &status, &news, &runs))?;
    // A script that polls has not looked. A folder that cannot be written only means that the news is shown again.
    if !app.json {
        let _ = news.mark_seen(&gsd);
    }
    Ok(code)
}

fn describe(
    text: &mut Text,
    gsd: &Gsd,
    status: &gsd_cli::Status,
    news: &News,
    runs: &[WorktreeRun],
) {
    attention::lead_with(text, &status.attention);
    if let Some(milestone) = shown_milestone(gsd, status)
        .filter(|shown| runs.iter().all(|run| run.id.milestone() != Some(&shown.id)))
    {
        heading(text, gsd, &milestone);
        if !news.is_empty() {
            text.gap();
        }
    }
    if !news.is_empty() {
        describe_news(text, news);
        text.gap();
    }
    for run in runs {
        text.clipped(bold(&run.id) + " " + &run.title);
        describe_run(text, run);
    }
    if !runs.is_empty() {
        text.gap();
    }

    advise(text, gsd, status);
    if status.position.phase == Phase::Empty && runs.is_empty() && news.is_empty() {
        text.gap();
        text.line(dim("`gsd demo` shows a whole run with no agent or key, and `gsd --help` lists the commands."));
    }
}

fn describe_news(text: &mut Text, news: &News) {
    text.line(bold(if news.since.is_some() {
        "Since you last looked"
    } else {
        "So far"
    }));
    let earlier = news.landed.len().saturating_sub(LANDED_SHOWN);
    if earlier > 0 {
        text.verbatim(
            (plain(format!("{earlier} more before these: ")) + cyan("gsd list")).indent(2),
        );
    }
    for delivered in &news.landed[earlier..] {
        let verdict = delivered
            .verdict
            .map(|verdict| plain("  ") + figures::verdict(verdict));
        let line = green("done") + " " + bold(&delivered.id) + " " + &delivered.title;
        text.clipped_before(
            line.indent(2),
            verdict.unwrap_or_default() + "  " + cyan(command_for(delivered)),
        );
    }
    if news.spend.launches > 0 {
        text.clipped_before(
            plain(format!("Spent: {}", figures::spend(&news.spend))).indent(2),
            plain("  ") + cyan("gsd cost"),
        );
    }
}

fn command_for(delivered: &Delivered) -> String {
    match &delivered.id {
        ItemId::Slice(slice) => format!("gsd uat {slice}"),
        id => format!("gsd show {id} --section summary"),
    }
}

/// Where a worktree run is, how it stands, and its command.
pub(super) fn describe_run(text: &mut Text, run: &WorktreeRun) {
    let position = &run.status.position;
    let state: Line = match (&position.blocked, run.status.launches.first()) {
        (_, Some(launch)) => cyan("Running") + ": " + &launch.unit,
        _ if run.status.running => cyan("Running"),
        _ if run.finished => green("Finished") + format!(", on {}", run.branch),
        (Some(blocked), _) if run.waiting => yellow("Waiting") + ": " + &blocked.reason,
        (Some(blocked), _) => yellow("Stopped") + ": " + &blocked.reason,
        (None, None) if run.waiting => yellow("Waiting") + " after a stop",
        (None, None) => plain("Paused"),
    };
    text.verbatim(dim(format!("in {}", run.root.display())).indent(2));
    text.line(state.indent(2));
    if let Some(blocked) = position.blocked.as_ref().filter(|_| run.finished) {
        text.line((yellow("Stopped") + ": " + &blocked.reason).indent(2));
    }
    if let Some(url) = &run.pull_request {
        text.verbatim((plain("Pull request: ") + cyan(url)).indent(2));
    }
    text.verbatim(cyan(&run.command).indent(2));
}
