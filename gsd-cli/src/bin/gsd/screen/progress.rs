//! A run as it goes: a record that scrolls, live rows below it on a terminal, and a summary at the end.
//!
//! Failures to write are ignored throughout, since a run must outlive its reader.

use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use gsd_cli::{Error, Event, Gsd, Reply, Result};
use gsd_core::ItemId;
use gsd_core::model::{Attention, AttentionKind};
use gsd_process::Cancel;
use serde_json::json;

use super::footer::Footer;
use super::live::Live;
use super::{Stream, Text, attention, bold, cyan, dim, figures, json_line, messages, plain, tell};
use crate::app::App;
use crate::commands::status::advise;

const REDRAW: Duration = Duration::from_millis(100);

/// Shows the events of `gsd` while `run` works on it, then how it ended, error included. Gives the exit code.
pub(crate) fn show(
    app: &App,
    gsd: Gsd,
    run: impl FnOnce(&Gsd, &Progress) -> Result<()>,
) -> ExitCode {
    let progress = Progress::new(app.json);
    let listener = progress.clone();
    let gsd = gsd.with_listener(move |event| listener.on_event(event));
    let ended = Cancel::new();
    let painter = progress.is_live.then(|| {
        let (progress, ended) = (progress.clone(), ended.clone());
        std::thread::spawn(move || {
            while ended.sleep(REDRAW) {
                progress.redraw();
            }
            progress.suspend(|| ());
        })
    });
    let result = run(&gsd, &progress);
    ended.cancel();
    let _ = painter.map(std::thread::JoinHandle::join);
    progress.finish(&gsd, result.as_ref().err());
    result.map_or_else(|error| error.exit_code().into(), |()| ExitCode::SUCCESS)
}

/// The display of one run.
#[derive(Clone)]
pub(crate) struct Progress {
    json: bool,
    /// Whether there is a screen to draw live rows on.
    is_live: bool,
    /// Held while anything is printed.
    state: Arc<Mutex<State>>,
}

struct State {
    live: Live,
    footer: Footer,
    /// The slices, milestones and quick tasks that were finished.
    delivered: Vec<Event>,
}

impl Progress {
    fn new(json: bool) -> Self {
        let state = State {
            live: Live::new(),
            footer: Footer::default(),
            delivered: Vec::new(),
        };
        Self {
            json,
            is_live: !json && Stream::Out.is_screen(),
            state: Arc::new(Mutex::new(state)),
        }
    }

    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    /// Clears the live rows, and holds events back, while `act` uses the terminal.
    pub(crate) fn suspend<T>(&self, act: impl FnOnce() -> T) -> T {
        let mut state = self.state();
        if self.is_live {
            let _ = state.footer.draw(&Text::new());
        }
        act()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn redraw(&self) {
        let state = &mut *self.state();
        let _ = state.footer.draw(&state.live.rows());
    }

    fn on_event(&self, event: &Event) {
        self.state().live.follow(event);
        if let Event::Landed { .. }
        | Event::Completed { .. }
        | Event::PullRequest { .. }
        | Event::Committed {
            id: ItemId::Quick(_),
            ..
        } = event
        {
            self.state().delivered.push(event.clone());
        }
        if self.json {
            let _ = json_line(event);
        } else if let Some(notice) = messages::notice(event) {
            self.suspend(|| tell(&notice));
        } else if let Some(text) =
            messages::step(event).or_else(|| self.in_place_of_live_rows(event))
        {
            let _ = self.suspend(|| Stream::Out.print(&text));
        }
    }

    fn in_place_of_live_rows(&self, event: &Event) -> Option<Text> {
        let doing = messages::doing(event).filter(|_| !self.is_live)?;
        let mut text = Text::new();
        text.clipped(dim(doing).indent(2));
        Some(text)
    }

    fn finish(&self, gsd: &Gsd, error: Option<&Error>) {
        let status = gsd_cli::unattended::project_status(gsd).ok();
        let state = self.state();
        if self.json {
            let attention = status.as_ref().map(|status| json!(status.attention));
            let position = status.map(|status| status.position);
            let mut last = json!({
                "event": "finished",
                "ok": true,
                "exit_code": error.map_or(0, Error::exit_code),
                "phase": position.as_ref().map(|position| position.phase),
                "next": position.and_then(|position| position.next),
                "attention": attention,
                "spend": state.live.spent(),
            });
            if let Some(error) = error {
                super::merge_fields(&mut last, Reply::from(error).into());
            }
            let _ = json_line(&last);
            return;
        }
        let unseen = status.as_ref().map(|status| status.attention.as_slice());
        let mut text = summary(&state, unseen.unwrap_or_default());
        if let (None, Some(status)) = (error, status) {
            text.gap();
            advise(&mut text, gsd, &status);
        }
        let _ = Stream::Out.print(&text);
        if let Some(error) = error {
            tell(&messages::error(error));
        }
    }
}

/// What needs attention, what landed, what to try, and what it cost.
fn summary(state: &State, unseen: &[Attention]) -> Text {
    let mut text = Text::new();
    let spent = state.live.spent();
    if spent.launches == 0 && state.delivered.is_empty() {
        return text;
    }
    text.verbatim("");
    // Each slice that landed says below how to try it.
    let mut unseen = unseen.to_vec();
    unseen.retain(|item| item.kind != AttentionKind::Uat);
    attention::lead_with(&mut text, &unseen);
    for event in &state.delivered {
        match event {
            Event::Landed {
                id,
                title,
                verdict,
                branch,
                uat,
                ..
            } => {
                text.line(
                    bold(format!("{id} is on {branch}"))
                        + format!(": {title} (")
                        + figures::verdict(*verdict)
                        + ")",
                );
                text.verbatim((plain("Try it: ") + cyan(format!("gsd uat {id}"))).indent(2));
                text.verbatim(dim(uat).indent(2));
            }
            Event::Committed {
                id,
                verdict,
                commit,
                ..
            } => {
                let committed = format!("{id} is committed as {}", figures::short_commit(commit));
                text.line(bold(committed) + " (" + figures::verdict(*verdict) + ")");
            }
            Event::PullRequest { url, .. } => text.verbatim(bold("Pull request: ") + cyan(url)),
            Event::Completed {
                id, title, summary, ..
            } => {
                text.line(bold(format!("{id} is complete")) + format!(": {title}"));
                text.verbatim((plain("Summary: ") + summary).indent(2));
            }
            _ => {}
        }
    }
    text.line(format!("This run: {}", figures::spend(&spent)));
    text
}
