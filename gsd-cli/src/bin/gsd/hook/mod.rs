//! `gsd hook`: what the hooks of `gsd install` run. Whatever happens it ends soon and succeeds, since an agent takes a
//! failing hook for a veto.

mod verify_change;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use gsd_cli::{Gsd, LaunchVariable, Result, Session};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::app::{App, print_json, variable};
use crate::commands::values;
use crate::input::without_lone_surrogates;

const INPUT_PATIENCE: Duration = Duration::from_secs(2);
const MOST_INPUT_BYTES: u64 = 64 << 20;
const UNVERIFIED: &str = "was started and is not verified, so it is not done";

/// Answer an agent's hook event, read as JSON on stdin; `gsd install` sets this up
#[derive(clap::Args)]
pub(crate) struct Hook {
    /// Which hook this is, if not the usual one. Any words are accepted, so that the hooks of a later version cannot
    /// cause a usage error.
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<std::ffi::OsString>,
    /// How long the work may take, with any wait for another writer. Leaving in mid-write is as safe as dying there
    #[arg(long, hide = true, env = "GSD_HOOK_PATIENCE", default_value = "5", value_parser = values::seconds)]
    patience: Duration,
}

/// What Claude Code, Codex and Gemini CLI send. The opencode plugin speaks as the first two do.
#[derive(Debug, Deserialize)]
struct Input {
    hook_event_name: String,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    trigger: Option<String>,
    prompt: Option<String>,
    stop_hook_active: Option<bool>,
}

impl Hook {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        self.respond(&app.dir);
        Ok(ExitCode::SUCCESS)
    }

    /// Answers the event on stdin, for the project that holds the event's folder, or else `dir`.
    fn respond(&self, dir: &Path) {
        // Read even within a launch, so that the agent never writes to a closed pipe.
        let Some(input) = within(INPUT_PATIENCE, read_input) else {
            return;
        };
        if variable(LaunchVariable::Launch.name()).is_some() {
            return;
        }
        let dir = input
            .cwd
            .as_ref()
            .map_or_else(|| dir.to_owned(), |cwd| dir.join(cwd));
        let is_plugin = self
            .words
            .first()
            .is_some_and(|word| word == verify_change::NAME);
        let reply = if is_plugin {
            // The checks take as long as they take, and the plugin sets the time limit.
            verify_change::answer(&dir, &input)
        } else {
            within(self.patience, move || {
                let session = Gsd::open(dir)
                    .ok()?
                    .session(input.session_id.as_deref().unwrap_or_default())?;
                answer(&session, &input)
            })
        };
        if let Some(reply) = reply {
            let _ = print_json(&reply);
        }
    }
}

/// Stops at the end of the object, and so does not wait for stdin to be closed.
fn read_input() -> Option<Input> {
    let mut stdin =
        serde_json::Deserializer::from_reader(io::stdin().lock().take(MOST_INPUT_BYTES));
    let object = Box::<RawValue>::deserialize(&mut stdin).ok()?;
    serde_json::from_slice(&without_lone_surrogates(object.get().as_bytes())).ok()
}

/// `None` if the work takes too long, or panics.
fn within<T: Send + 'static>(
    patience: Duration,
    work: impl FnOnce() -> Option<T> + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new()
        .spawn(move || sender.send(work()))
        .ok()?;
    receiver.recv_timeout(patience).ok()?
}

fn answer(session: &Session, input: &Input) -> Option<Value> {
    match input.hook_event_name.as_str() {
        "SessionStart" => brief(session, input),
        // Gemini CLI has no event after a compaction, so it is briefed at each prompt.
        "BeforeAgent" => {
            note_turn(session, input.prompt.as_deref().unwrap_or_default());
            brief(session, input)
        }
        // Gemini CLI sends this before every request, whether or not it then compacts.
        "PreCompress" if input.trigger.as_deref() != Some("manual") => {
            session.save_as_precaution().ok().and(None)
        }
        "PreCompact" | "PreCompress" => session.save_before_compaction().ok().and(None),
        "Stop" => flag(session, input),
        "AfterAgent" => flag(session, input).or_else(|| clear_finished_task(session)),
        _ => None,
    }
}

fn note_turn(session: &Session, prompt: &str) {
    // Gemini CLI sends gsd's own flag back as a prompt, within the same turn.
    if prompt.contains(UNVERIFIED) {
        return;
    }
    // It reports no end for a turn that was interrupted or failed.
    let _ = session.end_turn();
    if gsd_cli::install::is_next_command(prompt) {
        let _ = session.begin_turn();
    }
}

fn brief(session: &Session, input: &Input) -> Option<Value> {
    let context = session.briefing().ok()?;
    Some(
        json!({"hookSpecificOutput": {"hookEventName": input.hook_event_name, "additionalContext": context}}),
    )
}

fn flag(session: &Session, input: &Input) -> Option<Value> {
    if input.stop_hook_active == Some(true) {
        return None;
    }
    let id = session.flag_unverified().ok()??;
    let reason = format!(
        "gsd: {id} {UNVERIFIED}. If the work is finished, call `gsd_manage` with action `complete_task`. If you are \
         pausing or waiting for the person, call `save_continue`, tell them that the task is still open, and stop."
    );
    Some(json!({"decision": "block", "reason": reason}))
}

/// Only after a turn that the `next` command began, so that no other conversation is ever cut short.
fn clear_finished_task(session: &Session) -> Option<Value> {
    let id = session.end_turn()?;
    Some(json!({
        "continue": false,
        "stopReason": format!("{id} is done, so gsd has cleared the context for the next unit."),
        "hookSpecificOutput": {"hookEventName": "AfterAgent", "clearContext": true},
    }))
}
