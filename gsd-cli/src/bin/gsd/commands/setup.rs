//! `init`, `new` and `migrate`: starting a project.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use gsd_cli::{Result, advice};
use gsd_core::RefusalKind;
use gsd_core::limits::MAX_FILE_BYTES;

use serde_json::json;

use super::values;
use crate::app::{App, refused, signals};
use crate::screen::figures::count;
use crate::screen::{Person, Text, findings, plain};

/// Create .gsd/, with checks proposed from the project's CI and manifests
#[derive(Args)]
pub(crate) struct Init {
    /// Add the proposed checks that existing settings lack, without asking
    #[arg(long)]
    add: bool,
}

impl Init {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        let gsd = app.gsd()?;
        let mut done = gsd.init()?;
        let mut new = done.proposed.clone();
        new.retain(|command| !done.verification_commands.contains(command));
        let adds = !new.is_empty() && (self.add || person_agrees(app, &new)?);
        if adds {
            done.verification_commands = gsd.add_verification_commands(&new)?;
        }
        let mut reply = json!(done);
        reply["ok"] = true.into();
        app.print(&reply, |text| {
            text.line(if done.created {
                "Created .gsd/PREFERENCES.md."
            } else if adds {
                "Added to .gsd/PREFERENCES.md."
            } else {
                ".gsd/PREFERENCES.md is kept as it is."
            });
            text.line(if done.verification_commands.is_empty() {
                "It has no `verification_commands`. Add those that must pass after every task."
            } else {
                "These commands must pass after every task:"
            });
            for command in &done.verification_commands {
                text.verbatim(plain(command).indent(2));
            }
            if !adds && !new.is_empty() {
                suggest(text, &new);
                text.command("To add them:", "gsd init --add");
            }
            let next = if advice::is_unmigrated(&gsd) {
                "gsd migrate"
            } else {
                "gsd auto \"your goal\""
            };
            text.command("Next:", next);
        })
    }
}

fn suggest(text: &mut Text, commands: &[String]) {
    text.line("The project's CI and manifests also suggest:");
    for command in commands {
        text.verbatim(plain(command).indent(2));
    }
}

fn person_agrees(app: &App, commands: &[String]) -> Result<bool> {
    let Some(person) = Person::at_terminal(&signals()?).filter(|_| !app.json) else {
        return Ok(false);
    };
    let mut question = Text::new();
    suggest(&mut question, commands);
    question.line("Add them? [y/N]");
    let answer = person.ask(&question).unwrap_or_default();
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// Queue a goal as a milestone, and launch nothing
#[derive(Args)]
pub(crate) struct New {
    /// What to build
    #[arg(allow_hyphen_values = true, value_parser = values::goal, required_unless_present = "spec")]
    goal: Option<String>,
    /// A file that specifies the goal, or - for stdin
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
}

impl New {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        let spec = self.spec.map(|file| read_spec(app, &file)).transpose()?;
        let gsd = app.gsd()?;
        let id = gsd.new_milestone(&self.goal.unwrap_or_default(), spec.as_deref())?;
        app.print(&json!({"ok": true, "id": id}), |text| {
            text.line(format!(
                "Queued {id}: {}",
                gsd.project().title(&(&id).into())
            ));
            text.command("Talk it through:", format!("gsd discuss {id}"));
            text.command("Or build it now:", "gsd auto");
        })
    }
}

/// Turn GSD 1's .planning/ into .gsd/, and leave the original as it is
#[derive(Args)]
pub(crate) struct Migrate {
    /// Say what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl Migrate {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        let migration = app.gsd()?.migrate(self.dry_run)?;
        let files: Vec<_> = migration.edits.iter().map(|(path, _)| path).collect();
        let mut reply = json!(migration);
        reply["ok"] = true.into();
        reply["dry_run"] = self.dry_run.into();
        reply["files"] = json!(files);
        app.print(&reply, |text| {
            if self.dry_run {
                for path in &files {
                    text.verbatim(path);
                }
                text.gap();
            }
            text.line(format!(
                "{} {}, {} and {} ({} done) to .gsd/.",
                if self.dry_run { "Would write" } else { "Wrote" },
                count(migration.milestones, "milestone"),
                count(migration.slices, "slice"),
                count(migration.tasks, "task"),
                migration.done_tasks,
            ));
            if !migration.unmapped.is_empty() {
                text.line("What could not be mapped:");
                findings::list(text, 2, &migration.unmapped);
            }
            text.command(
                "Next:",
                if self.dry_run {
                    "gsd migrate"
                } else {
                    "gsd status"
                },
            );
        })
    }
}

pub(super) fn read_spec(app: &App, file: &Path) -> Result<String> {
    let read = || {
        let source: Box<dyn Read> = if file == Path::new("-") {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(app.dir.join(file))?)
        };
        io::read_to_string(source.take(MAX_FILE_BYTES as u64 + 1))
    };
    let problem = match read() {
        Ok(text) if text.len() > MAX_FILE_BYTES => {
            format!("it is over the limit of {MAX_FILE_BYTES} bytes")
        }
        Ok(text) if text.trim().is_empty() => "it is empty".to_owned(),
        Ok(text) => return Ok(text),
        Err(error) => error.to_string(),
    };
    let message = format!(
        "cannot use {} as the specification: {problem}",
        file.display()
    );
    Err(refused(
        RefusalKind::Invalid,
        message,
        "Give --spec a text file that says what to build.",
    ))
}
