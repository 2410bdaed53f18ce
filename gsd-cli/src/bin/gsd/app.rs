//! What every command needs: the project, and a way to answer.

use std::env;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use gsd_cli::{Error, Gsd, LaunchVariable, Reply, Result};
use gsd_core::{Refusal, RefusalKind};
use gsd_git::Location;
use gsd_process::Cancel;
use serde::Serialize;

use crate::screen::{self, Stream, Text, messages};

/// The exit code for "only a person can go on".
pub(crate) const NEEDS_PERSON: u8 = 10;

/// The global options.
#[derive(Clone)]
pub(crate) struct App {
    /// The working folder, as given.
    pub(crate) dir: PathBuf,
    pub(crate) json: bool,
}

impl App {
    pub(crate) fn new(dir: Option<PathBuf>, json: bool) -> Self {
        Self {
            dir: dir.unwrap_or_else(|| ".".into()),
            json,
        }
    }

    /// The project of the working folder, or of the launch that this process is part of. Its notices go to stderr.
    pub(crate) fn gsd(&self) -> Result<Gsd> {
        match self.launch() {
            Some((project, number)) => Ok(open(&project)?.within_launch(number)),
            None => open(&self.dir),
        }
    }

    /// The checkout that a command about `id` is for, which may be the worktree of a run.
    pub(crate) fn gsd_for(&self, id: Option<&str>) -> Result<Gsd> {
        gsd_cli::unattended::checkout_for(&self.gsd()?, id)
    }

    /// The project, for a command that runs checks or agents: a signal ends those first, and then the command.
    pub(crate) fn interruptible(&self) -> Result<Gsd> {
        Ok(self.gsd()?.with_cancel(signals()?))
    }

    /// Prints `value` under `--json`, and otherwise what `describe` writes.
    pub(crate) fn print(
        &self,
        value: &impl Serialize,
        describe: impl FnOnce(&mut Text),
    ) -> Result<ExitCode> {
        if self.json {
            return print_json(value);
        }
        let mut text = Text::new();
        describe(&mut text);
        print_text(&text)
    }

    /// Reports an error, and gives its exit code.
    pub(crate) fn fail(&self, error: &Error) -> ExitCode {
        if self.json {
            let _ = print_json(&Reply::from(error));
        } else {
            screen::tell(&messages::error(error));
        }
        error.exit_code().into()
    }

    /// The project and number of the launch. A project's own tests may run gsd on a repository of their own, which is
    /// no part of it.
    fn launch(&self) -> Option<(PathBuf, u32)> {
        let number = variable(LaunchVariable::Launch.name())?.parse().ok()?;
        let project = launch_folder(LaunchVariable::Project)?;
        let top = |dir: &Path| Some(Location::find(&dir.canonicalize().ok()?)?.top);
        let is_ours = top(&self.dir).is_none_or(|here| {
            let ours = [
                Some(project.clone()),
                launch_folder(LaunchVariable::WorkDir),
            ];
            ours.iter()
                .flatten()
                .any(|folder| top(folder).as_ref() == Some(&here))
        });
        is_ours.then_some((project, number))
    }
}

/// The project that holds `dir`, whatever launch this process may be part of.
pub(crate) fn open(dir: &Path) -> Result<Gsd> {
    let gsd = match env::home_dir() {
        Some(home) => Gsd::open_for_user(dir, home)?,
        None => Gsd::open(dir)?,
    };
    let mut gsd = gsd
        .with_listener(messages::tell_notice)
        .with_environment(crate::agent::environment());
    // Broken settings are reported by the commands that cannot do without them.
    if let Ok(settings) = crate::agent::user_settings() {
        gsd = gsd.with_embeddings(&settings, &crate::agent::environment());
    }
    Ok(match env::var_os("PATH") {
        Some(search_path) => gsd.with_search_path(search_path),
        None => gsd,
    })
}

/// A flag that Ctrl-C and SIGTERM raise. From here on they no longer end the process.
pub(crate) fn signals() -> Result<Cancel> {
    Cancel::on_signals().map_err(|error| io_error("listen for signals", error))
}

/// This program, for an agent to call.
pub(crate) fn program() -> Result<PathBuf> {
    env::current_exe().map_err(|error| io_error("find the gsd program", error))
}

pub(crate) fn print_text(text: &Text) -> Result<ExitCode> {
    Stream::Out
        .print(text)
        .map(|()| ExitCode::SUCCESS)
        .map_err(|error| io_error("write the output", error))
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<ExitCode> {
    screen::json_document(value)
        .map(|()| ExitCode::SUCCESS)
        .map_err(|error| io_error("write the output", error))
}

/// An environment variable, unless it is empty.
pub(crate) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub(crate) fn launch_folder(which: LaunchVariable) -> Option<PathBuf> {
    env::var_os(which.name())
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from)
}

pub(crate) fn refused(
    kind: RefusalKind,
    message: impl Into<String>,
    hint: impl Into<String>,
) -> Error {
    Refusal::of(kind, message, hint).into()
}

pub(crate) fn io_error(to_do: &str, error: impl Display) -> Error {
    refused(
        RefusalKind::Io,
        format!("could not {to_do}: {error}"),
        "Fix the cause, and run the command again.",
    )
}
