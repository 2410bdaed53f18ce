//! `gsd demo`: the real engine on a new project, with a replay in place of an agent.

mod project;
mod replay;
mod script;

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use clap::Args;
use gsd_cli::{Error, Event, Result, RunOptions};
use gsd_core::ledger::Outcome;
use gsd_core::{Remedy, STATE_DIR};
use gsd_git::Repo;
use serde_json::json;

use self::replay::Replay;
use crate::app::{self, App};
use crate::screen::{self, Stream, Text, bold, cyan, dim, figures, messages, yellow};

const PAUSE: Duration = Duration::from_millis(150);
const COMMITS_SHOWN: usize = 20;

const THINGS_TO_TRY: [(&str, &str); 4] = [
    ("gsd list", "the slices and tasks"),
    ("gsd log 4", "the launch that was refused"),
    ("gsd report", "the whole run as a web page"),
    ("gsd undo M001/S02", "take a slice back"),
];

/// Watch gsd build a small project, with no agent, key or network
#[derive(Args)]
pub(crate) struct Demo {
    /// A new or empty folder for the project [default: a new one in the temp folder]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Demo {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        let root = project::create(self.folder.map(|folder| app.dir.join(folder)))?;
        let is_narrated = !app.json;
        // A run must outlive its reader.
        let narrate = move |text: Text| {
            if is_narrated {
                let _ = Stream::Out.print(&text);
            }
        };
        narrate(opening());

        let (sender, events) = mpsc::channel();
        let gsd = app::open(&root)?
            .with_variables(project::variables(&root))
            .with_cancel(app::signals()?);
        let gsd = gsd.with_listener(move |event| {
            if let Some(text) = describe(event) {
                narrate(text);
            }
            let _ = sender.send(event.clone());
        });
        let pause = if is_narrated && Stream::Out.is_terminal() {
            PAUSE
        } else {
            Duration::ZERO
        };
        gsd.new_milestone(script::GOAL, None)?;
        match gsd.run(&RunOptions::new(Arc::new(Replay { pause }))) {
            // The usual advice, to go on with `gsd auto`, would set a paid agent to work on the demo.
            Err(stop @ Error::Interrupted) if is_narrated => {
                let mut text = Text::new();
                text.verbatim(
                    yellow("interrupted")
                        + ": the demo is in "
                        + root.display()
                        + ", and can be deleted.",
                );
                screen::tell(&text);
                return Ok(stop.exit_code().into());
            }
            other => other?,
        }

        let log = Repo::open(&root, STATE_DIR)?
            .with_env(project::variables(&root))
            .log_text(COMMITS_SHOWN)?;
        let told = json!({
            "ok": true,
            "agent": "replay",
            "root": root.to_string_lossy(),
            "log": log.lines().collect::<Vec<_>>(),
            "events": events.try_iter().collect::<Vec<_>>(),
        });
        app.print(&told, |text| ending(text, &root, &log))
    }
}

fn opening() -> Text {
    let mut text = Text::new();
    text.line(bold("Goal: ") + script::GOAL);
    text.line("The agent is a replay, so no model is called. The checks and commits are real.");
    text.gap();
    text
}

/// As any run would show it, but with the replay's remarks kept, and without its timings.
fn describe(event: &Event) -> Option<Text> {
    let line = match event {
        Event::Activity {
            activity: gsd_agent::Event::Text { text },
            ..
        } => cyan("replay") + " " + text,
        Event::Checking { check, .. } => dim(messages::checking(check)),
        Event::Ended { end, .. } if end.outcome == Outcome::Done => return None,
        _ => return messages::notice(event).or_else(|| messages::step(event)),
    };
    let mut text = Text::new();
    text.line(line.indent(2));
    Some(text)
}

fn ending(text: &mut Text, root: &Path, log: &str) {
    text.verbatim("");
    text.line(bold("git log") + ": each slice is one commit on main");
    for (commit, subject) in log.lines().filter_map(|line| line.split_once(' ')) {
        text.clipped((dim(figures::short_commit(commit)) + " " + subject).indent(2));
    }
    text.gap();
    text.verbatim(
        bold("The project")
            + " is in "
            + root.display()
            + ", with plans and evidence in .gsd/. Try:",
    );
    if let Some(program) = program_unless_on_path() {
        // Once for the `alias` command, and once for the command line that the alias starts.
        let path = program.to_string_lossy();
        let command = Remedy::shell_word(&path);
        let alias = format!("alias gsd={}", Remedy::shell_word(&command));
        text.verbatim(cyan(alias).indent(2));
    }
    let folder = root.to_string_lossy();
    text.verbatim(cyan(format!("cd {}", Remedy::shell_word(&folder))).indent(2));
    for (command, why) in THINGS_TO_TRY {
        text.verbatim((cyan(format!("{command:18}")) + dim(format!(" # {why}"))).indent(2));
    }
    text.gap();
    text.verbatim(bold("Next") + ", in your own repository, with your own agent:");
    text.verbatim(cyan("gsd auto \"what you want built\"").indent(2));
}

/// After `cargo run`, the word `gsd` means nothing to a shell yet.
fn program_unless_on_path() -> Option<PathBuf> {
    let running = env::current_exe().ok()?;
    let found =
        env::var_os("PATH").and_then(|search_path| gsd_process::find_program("gsd", &search_path));
    (found.and_then(|found| found.canonicalize().ok()) != running.canonicalize().ok())
        .then_some(running)
}
