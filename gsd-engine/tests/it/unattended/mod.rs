//! Runs that nobody watches.

mod keep_going;
#[cfg(unix)]
mod pull_requests;
mod secrets;
mod waiting;
mod worktrees;

use std::sync::Arc;
use std::time::Duration;

use gsd_engine::gsd_core::Blocked;
use gsd_engine::unattended::{self, Kind, Unattended};
use gsd_engine::{Result, RunOptions};
use serde_json::json;

use crate::support::*;

pub(crate) fn in_worktree() -> Unattended {
    let mut how = Unattended::default();
    how.worktree = true;
    how
}

/// An empty goal goes on with what is unfinished.
pub(crate) fn run(
    world: &World,
    kind: Kind,
    goal: &str,
    agent: &Arc<Script>,
    how: &Unattended,
) -> Result<()> {
    let mut options = RunOptions::new(agent.clone());
    options.goal = (!goal.is_empty()).then(|| goal.to_owned());
    unattended::run(&world.gsd, kind, &options, how)
}

/// Does the unit, for a milestone of one slice with one task.
pub(crate) fn build_names(turn: &Turn) {
    match turn.kind.as_str() {
        "plan-milestone" => {
            let mut plan = roadmap(&turn.id);
            plan["slices"] =
                json!([{"id": "S01", "title": "Names", "risk": "low", "demo": "A name is tidied"}]);
            turn.call("plan_milestone", plan);
        }
        "plan-slice" => {
            let mut plan = slice_plan(&turn.id);
            plan["tasks"].as_array_mut().unwrap().truncate(1);
            turn.call("plan_slice", plan);
        }
        _ => turn.behave(),
    }
}

/// An agent for quick tasks, which writes one file.
pub(crate) fn writing(path: &'static str, text: &'static str) -> Arc<Script> {
    Script::new(move |turn| {
        turn.write((path, text));
        turn.finish();
    })
}

/// Asks on its first launch, and otherwise writes `answered.txt`.
fn asking(question: &'static str) -> Arc<Script> {
    Script::new(move |turn| {
        if turn.attempt == 1 {
            turn.call("ask_user", json!({"question": question}));
        } else {
            turn.write(("answered.txt", "yes\n"));
            turn.finish();
        }
    })
}

/// The stop that `gsd status` shows.
fn shown_stop(world: &World) -> Option<Blocked> {
    let status = unattended::project_status(&world.gsd).unwrap();
    status.position.blocked
}

fn assert_landing_stop_is_past(world: &World) {
    let stop = shown_stop(world).unwrap();
    assert!(stop.reason.contains("the last landing"), "{stop}");
    assert_eq!(stop.remedy, "gsd land Q001");
}

fn wait_until(what: &str, mut has_happened: impl FnMut() -> bool) {
    for _ in 0..3000 {
        if has_happened() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("gave up waiting until {what}");
}
