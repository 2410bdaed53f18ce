//! Notifications, and waiting for a remedy.

use std::{fs, thread};

use gsd_engine::gsd_agent::Usage;
use gsd_engine::{Error, Event};
use serde_json::Value;

use super::*;

fn waiting() -> Unattended {
    let mut how = Unattended::default();
    how.wait = true;
    how.notify = Some(r#"echo "$GSD_MESSAGE" >> "$HOME/lines"; cat >> "$HOME/events""#.to_owned());
    how
}

fn told(world: &World, file: &str) -> String {
    fs::read_to_string(world.scratch().join("home").join(file)).unwrap_or_default()
}

fn wait_for_stop(world: &World) {
    wait_until("the stop is told", || {
        told(world, "events").contains("stopped")
    });
}

#[test]
fn a_run_tells_of_its_question_waits_for_the_answer_and_tells_of_its_end() {
    let world = World::short();
    let agent = asking("Which\nfont? $(touch ran)");
    thread::scope(|scope| {
        let running = scope.spawn(|| run(&world, Kind::Quick, "Set the font", &agent, &waiting()));
        wait_for_stop(&world);
        world.gsd.answer("Serif").unwrap();
        running.join().unwrap().unwrap();
    });
    let events: Vec<Value> = told(&world, "events")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let kinds: Vec<_> = events.iter().map(|event| &event["event"]).collect();
    assert_eq!(kinds, ["stopped", "committed", "finished"]);
    assert_eq!(events[0]["then"], "waits");
    assert!(
        told(&world, "lines")
            .starts_with("project: stopped: quick-task Q001 asks: Which font? $(touch ran)")
    );
    assert!(!world.has("ran"));
    assert_eq!(agent.units().len(), 2);
}

#[test]
fn stop_ends_a_run_that_waits() {
    let world = World::new();
    thread::scope(|scope| {
        let running = scope.spawn(|| {
            run(
                &world,
                Kind::Quick,
                "Set the font",
                &asking("Which?"),
                &waiting(),
            )
        });
        wait_for_stop(&world);
        assert!(world.gsd.stop().unwrap());
        assert!(matches!(running.join().unwrap(), Err(Error::Interrupted)));
    });
}

#[test]
fn waiting_does_not_renew_the_runs_budget() {
    let world = World::short();
    let agent = Script::new(|turn| {
        turn.report.usage = Some(Usage::new(0, 0, Some(2.0)));
        turn.call("ask_user", json!({"question": "Which?"}));
    });
    let mut options = RunOptions::new(agent.clone());
    options.goal = Some(GOAL.to_owned());
    options.budget_usd = Some(1.0);
    thread::scope(|scope| {
        let running =
            scope.spawn(|| unattended::run(&world.gsd, Kind::Milestone, &options, &waiting()));
        wait_for_stop(&world);
        world.gsd.answer("This").unwrap();
        assert!(blocked(running.join().unwrap()).remedy.contains("--budget"));
    });
    assert_eq!(agent.units().len(), 1);
}

#[test]
fn a_command_that_fails_or_hangs_does_not_harm_the_run() {
    for command in ["exit 3", "sleep 600"] {
        let world = World::short();
        let mut how = Unattended::default();
        how.notify = Some(command.to_owned());
        run(&world, Kind::Quick, "Add a", &writing("a.txt", "a\n"), &how).unwrap();
        let events = world.events.lock().unwrap();
        let warnings = events.iter().filter(
            |event| matches!(event, Event::Warning { finding, .. } if finding.rule == "notify"),
        );
        assert_eq!(warnings.count(), usize::from(command == "exit 3"));
    }
}
