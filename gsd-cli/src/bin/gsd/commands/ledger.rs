//! `cost` and `log`: what the launches did, and what they came to.

use std::process::ExitCode;

use clap::Args;
use gsd_cli::{Event, LaunchLog, Result, advice, unattended};
use gsd_core::RefusalKind;
use gsd_core::ledger::{Launch, Spend};
use serde_json::json;

use crate::app::{App, refused};
use crate::screen::figures::{self, count};
use crate::screen::{Line, Text, bold, cyan, dim, messages, plain};

/// Break the cost down by slice, kind of unit and model
#[derive(Args)]
pub(crate) struct Cost {}

impl Cost {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        let cost = unattended::total_cost(&app.gsd()?)?;
        app.print(&cost, |text| {
            if cost.total.launches == 0 {
                return text.line("Nothing has been launched yet.");
            }
            let mut rows = Vec::new();
            for (heading, parts) in [
                ("Slice", &cost.by_slice),
                ("Kind", &cost.by_kind),
                ("Model", &cost.by_model),
            ] {
                rows.push(
                    [
                        heading,
                        "Cost",
                        "Launches",
                        "Tokens",
                        "Time",
                        "First try",
                        "Cache hits",
                    ]
                    .map(bold)
                    .into(),
                );
                rows.extend(parts.iter().map(|(name, spend)| cost_row(name, spend)));
                rows.push(Vec::new());
            }
            text.table(0, rows);
            text.line(bold("Total") + ": " + figures::spend(&cost.total));
            if cost.total.estimated_usd > 0.0 {
                let date = gsd_agent::Prices::DATE;
                text.line(dim(format!(
                    "Estimates use your [prices], or else list prices as of {date}."
                )));
            }
            if cost.remaining_launches > 0 {
                let projected = cost.projected_usd.map_or("unknown".to_owned(), |usd| {
                    format!("about {}", figures::dollars(usd))
                });
                text.line(format!(
                    "To come: about {}, cost {projected}",
                    count(cost.remaining_launches, "launch")
                ));
            }
        })
    }
}

fn cost_row(name: &str, spend: &Spend) -> Vec<Line> {
    let tokens = figures::total_tokens(spend.input_tokens, spend.output_tokens);
    let tokens = tokens.map_or_else(|| "unknown".to_owned(), figures::tokens);
    let first_try = match spend.first_try_rate {
        Some(rate) => format!("{} of {}", figures::percent(rate), spend.first_tries),
        None => "-".to_owned(),
    };
    vec![
        plain(name),
        plain(figures::cost(spend)),
        plain(spend.launches),
        plain(tokens),
        plain(figures::duration(spend.seconds)),
        plain(first_try),
        plain(
            spend
                .cache_hit_rate
                .map_or_else(|| "-".to_owned(), figures::percent),
        ),
    ]
}

/// List the launches, or show what happened in one
#[derive(Args)]
#[command(after_help = "Examples:
  gsd log
  gsd log 7 --prompt
  gsd log M001/S01/T02")]
pub(crate) struct Log {
    /// A launch's number, or an item for its latest launch
    #[arg(value_name = "N|ID")]
    which: Option<String>,
    /// Print what the agent was told; with no launch given, in the latest
    #[arg(long)]
    prompt: bool,
    /// Count launches within the worktree run of this milestone or quick task
    #[arg(long = "for", value_name = "ID")]
    run: Option<String>,
}

impl Log {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        if self.which.is_none() && !self.prompt && self.run.is_none() {
            return list_all(app);
        }
        let gsd = app.gsd_for(self.run.as_deref().or(self.which.as_deref()))?;
        let launches = gsd.launches()?;
        let number = match self
            .which
            .as_deref()
            .map(|which| (which, which.parse::<u32>()))
        {
            None if !self.prompt => {
                return app.print(&json!({"launches": launches}), |text| list(text, &launches));
            }
            None => launches.last().map(|launch| launch.number),
            Some((_, Ok(number))) => Some(number),
            Some((id, Err(_))) => advice::latest_launch(&gsd, id)?,
        };
        let log = gsd.log(number.ok_or_else(|| {
            refused(
                RefusalKind::NotFound,
                "there is no such launch",
                "`gsd log` lists them.",
            )
        })?)?;
        app.print(&log, |text| {
            if self.prompt {
                text.verbatim(&log.prompt)
            } else {
                replay(text, &log)
            }
        })
    }
}

/// The launches of this checkout, then those of each worktree run, which numbers its own.
fn list_all(app: &App) -> Result<ExitCode> {
    let gsd = app.gsd()?;
    let own = gsd.launches()?;
    let mut all: Vec<_> = own.iter().map(|launch| json!(launch)).collect();
    let mut runs = Vec::new();
    for run in unattended::worktree_runs(&gsd)? {
        let launches = run.gsd.launches()?;
        for launch in &launches {
            let mut launch = json!(launch);
            launch["worktree"] = json!(run.id);
            all.push(launch);
        }
        runs.push((run.id, launches));
    }
    app.print(&json!({"launches": all}), |text| {
        if runs.is_empty() || !own.is_empty() {
            list(text, &own);
        }
        for (id, launches) in &runs {
            text.gap();
            text.command(
                &format!("In the worktree of {id}:"),
                format!("gsd log N --for {id}"),
            );
            list(text, launches);
        }
    })
}

fn list(text: &mut Text, launches: &[Launch]) {
    if launches.is_empty() {
        return text.line("Nothing has been launched yet.");
    }
    let rows = launches.iter().map(|launch| {
        let spend = Spend::of([launch]);
        vec![
            plain(launch.number),
            plain(&launch.unit.id),
            launch
                .end
                .as_ref()
                .map_or_else(|| cyan("not ended"), |end| messages::outcome(end.outcome)),
            plain(launch.unit.kind),
            plain(figures::duration(spend.seconds)),
            plain(figures::cost(&spend)),
            dim(launch.at.strftime("%b %d %H:%M")),
        ]
    });
    let heading = [
        "#",
        "Item",
        "Outcome",
        "Kind",
        "Time",
        "Cost",
        "Start (UTC)",
    ]
    .map(bold)
    .into();
    text.table(0, [heading].into_iter().chain(rows));
}

fn replay(text: &mut Text, LaunchLog { launch, events, .. }: &LaunchLog) {
    let started = launch.at.strftime("%Y-%m-%d %H:%M:%S UTC");
    text.line(
        bold(format!("Launch {}: {}", launch.number, launch.unit))
            + format!(" by {}, {started}", launch.agent),
    );
    for event in events {
        match event {
            Event::Launched { .. } | Event::Ended { .. } => {}
            Event::Activity { activity, .. } => {
                if let Some(line) = in_full(activity) {
                    text.line(line.indent(2));
                }
            }
            Event::Checking { check, .. } => text.line(dim(messages::checking(check)).indent(2)),
            _ => {
                if let Some(more) = messages::step(event).or_else(|| messages::notice(event)) {
                    text.append(more);
                }
            }
        }
    }
    if let Some(end) = &launch.end {
        text.line(messages::outcome(end.outcome) + messages::detail(end));
        text.line(dim(figures::spend(&Spend::of([launch]))));
    }
}

fn in_full(activity: &gsd_agent::Event) -> Option<Line> {
    use gsd_agent::Event::*;
    match activity {
        Started { model } => model.as_ref().map(|model| dim(format!("model: {model}"))),
        Text { text } | Output { line: text } => Some(plain(text)),
        ToolCall { name, detail } => Some(cyan(name) + " " + detail),
        ToolResult { ok: false } => Some(dim("that call failed")),
        other => messages::activity(other).map(dim),
    }
}
