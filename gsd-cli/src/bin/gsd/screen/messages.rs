//! Errors and events, in words.

use gsd_cli::{AfterStop, Error, Event};
use gsd_core::ledger::{End, Outcome};
use jiff::Timestamp;

use super::figures::{self, short_commit, verdict};
use super::{Line, Text, bold, cyan, dim, findings, green, plain, red, yellow};

/// How much of an agent's remark is shown as it works. `gsd log` has all of it.
const REMARK_CHARS: usize = 160;

/// What happened, and the way out.
pub(crate) fn error(error: &Error) -> Text {
    let mut text = Text::new();
    match error {
        Error::Blocked(blocked) => {
            text.line(yellow("stopped") + ": " + &blocked.reason);
            text.verbatim("To go on:");
            text.verbatim(cyan(&blocked.remedy).indent(2));
        }
        Error::Interrupted => text.line(yellow("interrupted") + ". " + error.hint()),
        _ => {
            text.line(red("error") + ": " + error);
            findings::list(&mut text, 2, error.findings());
            text.hint(error.hint());
        }
    }
    text
}

/// Shows an event on stderr, if it is one that every command shows.
pub(crate) fn tell_notice(event: &Event) {
    if let Some(text) = notice(event) {
        super::tell(&text);
    }
}

/// The events that every command shows.
pub(crate) fn notice(event: &Event) -> Option<Text> {
    let mut text = Text::new();
    match event {
        Event::Saved { what, restore, .. } => {
            text.line(bold("saved") + ": " + what);
            text.command("  To get it back:", restore);
        }
        Event::Note { message, .. } => text.line(bold("note") + ": " + message),
        Event::Warning { finding, .. } => {
            findings::list(&mut text, 0, std::slice::from_ref(finding))
        }
        _ => return None,
    }
    Some(text)
}

/// The events that make up the lasting record of a run.
pub(crate) fn step(event: &Event) -> Option<Text> {
    let mut text = Text::new();
    match event {
        Event::Launched {
            unit,
            title,
            lane,
            attempt,
            ..
        } => {
            let lane = lane
                .as_ref()
                .map(|lane| format!(" ({lane})"))
                .unwrap_or_default();
            let attempt = if *attempt > 1 {
                format!(" (attempt {attempt})")
            } else {
                String::new()
            };
            text.clipped(bold(unit) + lane + yellow(attempt) + "  " + title);
        }
        Event::Ended {
            unit, end, seconds, ..
        } => {
            let used = dim(format!(" ({})", usage(end, *seconds)));
            text.line(
                (plain(&unit.id) + " " + outcome(end.outcome) + used + detail(end)).indent(2),
            );
        }
        Event::Refused {
            action,
            message,
            findings,
            ..
        } => {
            text.line((red("refused") + " " + action + ": " + message).indent(2));
            for finding in findings {
                text.line(plain(finding).indent(4));
            }
        }
        Event::Committed {
            verdict: said,
            commit,
            subject,
            ..
        } => {
            text.clipped(
                (verdict(*said) + " " + dim(short_commit(commit)) + " " + subject).indent(2),
            );
        }
        Event::Landed {
            id,
            verdict: said,
            branch,
            commit,
            ..
        } => {
            let place = format!(" {id} on {branch} as {} (", short_commit(commit));
            text.line((green("landed") + place + verdict(*said) + ")").indent(2));
        }
        Event::Completed { id, title, .. } => {
            text.line((green("completed") + format!(" {id}: {title}")).indent(2))
        }
        // The error that ends the run says the same.
        Event::Stopped {
            then: AfterStop::Ends,
            ..
        } => return None,
        Event::Stopped {
            reason,
            remedy,
            then,
            ..
        } => {
            let state = if *then == AfterStop::Waits {
                "waiting"
            } else {
                "held up"
            };
            text.line(yellow(state) + ": " + reason);
            text.command("  To go on, from another terminal:", remedy);
        }
        Event::Waiting { until, reason, .. } => {
            let left = figures::duration(until.duration_since(Timestamp::now()).as_secs_f64());
            text.line(
                yellow("waiting")
                    + format!(
                        " {left}, until {}: {reason}",
                        until.strftime("%H:%M:%S UTC")
                    ),
            );
        }
        _ => return None,
    }
    Some(text)
}

/// What an agent or gsd is doing, if the event says.
pub(crate) fn doing(event: &Event) -> Option<String> {
    match event {
        Event::Activity { activity: done, .. } => activity(done),
        Event::Checking { check, .. } => Some(checking(check)),
        _ => None,
    }
}

pub(crate) fn checking(check: &str) -> String {
    format!("checking: {check}")
}

/// What follows a launch's outcome: nothing, or a colon and why.
pub(crate) fn detail(end: &End) -> String {
    if end.detail.is_empty() {
        String::new()
    } else {
        format!(": {}", end.detail)
    }
}

/// What an agent just did, in a few words.
pub(crate) fn activity(activity: &gsd_agent::Event) -> Option<String> {
    use gsd_agent::Event::*;
    let said = match activity {
        ToolCall { name, detail } => format!("{name} {detail}"),
        Text { text } | Output { line: text } => text.clone(),
        Retrying { reason } => format!("retrying: {reason}"),
        Denied(call) => format!("denied: {call}"),
        Compacted => "compacted its context".to_owned(),
        _ => return None,
    };
    let first = said.lines().map(str::trim).find(|line| !line.is_empty())?;
    Some(first.chars().take(REMARK_CHARS).collect())
}

pub(crate) fn outcome(outcome: Outcome) -> Line {
    match outcome {
        Outcome::Done => green(outcome),
        _ if outcome.costs_attempt() => red(outcome),
        _ => yellow(outcome),
    }
}

/// A launch's time, and its tokens and cost where the agent reports them.
fn usage(end: &End, seconds: f64) -> String {
    let time = figures::duration(seconds);
    match figures::used(end) {
        Some(used) => format!("{time}, {used}"),
        None => time,
    }
}
