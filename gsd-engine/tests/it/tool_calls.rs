//! Calls that outlast their client's patience.

use std::fs;
use std::time::Duration;

use gsd_engine::ToolCalls;
use gsd_process::Cancel;
use serde_json::{Value, json};

use crate::support::*;

/// A started task whose check counts its runs, waits for the file `go`, and passes if `ready.txt` exists.
fn with_slow_check() -> (World, ToolCalls) {
    let world = World::new();
    world.gsd.new_milestone(GOAL, None).unwrap();
    world.must("plan_milestone", roadmap("M001"));
    let mut plan = slice_plan(S1);
    let check = r#"echo run >> "$HOME/runs"; until [ -e "$HOME/go" ]; do sleep 0.05; done; test -f ready.txt"#;
    plan["tasks"][0]["verify"] = json!([check]);
    world.must("plan_slice", plan);
    world.must("start_task", json!({"id": T1}));
    world.write(NAMES.0, NAMES.1);
    (world, ToolCalls::new(Duration::from_millis(50)))
}

fn completion(id: &str, one_liner: &str) -> Value {
    json!({"action": "complete_task", "id": id, "one_liner": one_liner, "narrative": "Done."})
}

fn is_pending(reply: &Value) -> bool {
    reply["error"]["code"] == "pending"
}

/// Repeats a call until it is answered.
fn answer(world: &World, calls: &ToolCalls, arguments: &Value) -> Value {
    let replies = (0..2000).map(|_| calls.call(&world.gsd, "gsd_manage", arguments.clone()));
    replies
        .into_iter()
        .find(|reply| !is_pending(reply))
        .expect("the call is answered")
}

fn release(world: &World) {
    write(&world.scratch().join("home/go"), "");
}

#[test]
fn a_reworded_call_with_a_shorter_id_joins_the_pending_one() {
    let (world, calls) = with_slow_check();
    world.write("ready.txt", "");
    assert!(is_pending(&calls.call(
        &world.gsd,
        "gsd_manage",
        completion(T1, "First")
    )));
    release(&world);
    assert_eq!(
        answer(&world, &calls, &completion("T01", "Second"))["ok"],
        true
    );
    assert_eq!(
        fs::read_to_string(world.scratch().join("home/runs")).unwrap(),
        "run\n"
    );
}

#[test]
fn a_call_that_is_cancelled_before_it_begins_changes_nothing() {
    let world = World::new();
    let cancel = Cancel::new();
    cancel.cancel();
    let gsd = world.gsd.clone().with_cancel(cancel);
    let call = json!({"action": "new_quick_task", "goal": "Add a licence"});
    let reply = ToolCalls::new(Duration::from_secs(30)).call(&gsd, "gsd_manage", call);
    assert_eq!(reply["ok"], false, "{reply}");
    assert!(!world.has(".gsd"));
}

#[test]
fn a_different_call_gets_its_own_answer() {
    let (world, calls) = with_slow_check();
    assert!(is_pending(&calls.call(
        &world.gsd,
        "gsd_manage",
        completion(T1, "Names")
    )));
    let elsewhere = answer(&world, &calls, &completion("M001/S02/T01", "Names"));
    assert!(
        elsewhere["error"]["message"].to_string().contains("S02"),
        "{elsewhere}"
    );

    let mut blocker = completion(T1, "The plan is wrong");
    blocker["blocker_discovered"] = true.into();
    let reply = answer(&world, &calls, &blocker);
    assert_eq!(reply["next"]["kind"], "replan-slice", "{reply}");
    release(&world);
    calls.wait();
}

#[test]
fn a_refusal_that_was_never_collected_is_dropped_once_the_files_change() {
    let (world, calls) = with_slow_check();
    let call = completion(T1, "Names");
    assert!(is_pending(&calls.call(
        &world.gsd,
        "gsd_manage",
        call.clone()
    )));
    release(&world);
    while calls.is_busy() {
        std::thread::sleep(Duration::from_millis(20));
    }
    world.write("ready.txt", "");
    assert_eq!(answer(&world, &calls, &call)["ok"], true);
}
