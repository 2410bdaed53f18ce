//! `gsd hook`, fed as an agent feeds it.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{NAMES, T1, World};

fn command(world: &World) -> Command {
    let mut command = world.command(env!("CARGO_BIN_EXE_gsd"));
    command
        .arg("hook")
        .env("GSD_HOOK_PATIENCE", "300")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

/// The reply, or null. Stdin stays open throughout, as some agents leave it.
fn feed(command: &mut Command, input: &[u8]) -> Value {
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let _ = stdin.write_all(input);
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (
            output.status.code(),
            String::from_utf8_lossy(&output.stderr).as_ref()
        ),
        (Some(0), "")
    );
    if output.stdout.is_empty() {
        Value::Null
    } else {
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

fn send(world: &World, event: &str, mut fields: Value) -> Value {
    fields["hook_event_name"] = event.into();
    feed(&mut command(world), fields.to_string().as_bytes())
}

fn briefing(world: &World) -> String {
    let reply = send(world, "SessionStart", json!({"source": "compact"}));
    reply["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap()
        .to_owned()
}

fn in_mid_task() -> World {
    let world = World::new();
    world.plan();
    world.must("start_task", json!({"id": T1}));
    world.write(NAMES.0, NAMES.1);
    world
}

fn complete(world: &World) {
    world.must(
        "complete_task",
        json!({"id": T1, "one_liner": "Tidied names", "narrative": "Wrote it."}),
    );
}

fn note(world: &World) -> Option<String> {
    world
        .gsd
        .show(Some(T1), Some("continue"))
        .ok()
        .map(|shown| shown.text)
}

#[test]
fn what_is_saved_before_a_compaction_is_told_after_it() {
    let world = in_mid_task();
    let own = json!({"id": T1, "completed": ["tidy"], "remaining": ["initials"], "next_action": "Write initials"});
    world.must("save_continue", own);
    assert_eq!(
        send(&world, "PreCompact", json!({"trigger": "auto"})),
        Value::Null
    );
    insta::assert_snapshot!(briefing(&world));
    complete(&world);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_hook_that_fires_before_every_request_seldom_saves() {
    let world = in_mid_task();
    send(&world, "PreCompress", json!({"trigger": "auto"}));
    let first = note(&world).unwrap();
    assert!(
        first.contains(NAMES.0) && !first.contains("compacted"),
        "{first}"
    );
    world.write("more.py", "");
    send(&world, "PreCompress", json!({"trigger": "auto"}));
    assert_eq!(note(&world).unwrap(), first);
    send(&world, "PreCompress", json!({"trigger": "manual"}));
    assert!(note(&world).unwrap().contains("more.py"));
}

#[test]
fn an_unverified_task_is_flagged_once_a_session() {
    let world = in_mid_task();
    let stop = |session: &str, again| {
        send(
            &world,
            "Stop",
            json!({"session_id": session, "stop_hook_active": again}),
        )
    };
    assert_eq!(stop("../a", true), Value::Null);
    let flag = stop("../a", false);
    assert!(
        flag["decision"] == "block" && flag["reason"].as_str().unwrap().contains(T1),
        "{flag}"
    );
    assert_eq!(stop("../a", false), Value::Null);
    assert_eq!(stop("b", false), flag);
    complete(&world);
    assert_eq!(stop("c", false), Value::Null);
}

#[test]
fn a_quick_task_is_the_work_in_hand_until_it_is_done() {
    let world = World::new();
    let id = world.must("new_quick_task", json!({"goal": "Add a licence"}))["id"].take();
    world.must("start_task", json!({"id": id}));
    world.write("LICENCE", "Free.\n");
    send(&world, "PreCompact", json!({}));
    assert!(briefing(&world).contains("quick-task Q001") && briefing(&world).contains("LICENCE"));
    assert_eq!(
        send(&world, "Stop", json!({"session_id": "a"}))["decision"],
        "block"
    );
    world.must(
        "complete_task",
        json!({"id": id, "one_liner": "Added a licence", "narrative": "Wrote it."}),
    );
    assert_eq!(
        send(&world, "Stop", json!({"session_id": "b"})),
        Value::Null
    );
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_task_that_reported_a_blocker_is_not_flagged() {
    let world = in_mid_task();
    world.must(
        "complete_task",
        json!({"id": T1, "one_liner": "Stuck", "narrative": "No.", "blocker_discovered": true}),
    );
    assert_eq!(send(&world, "Stop", json!({})), Value::Null);
    assert!(briefing(&world).contains("replan-slice"));
}

#[test]
fn gemini_forgets_a_task_only_when_the_next_command_finished_it() {
    for (prompt, finishes, clears) in [
        ("/gsd-next", true, true),
        ("/gsd-next", false, false),
        ("Finish it", true, false),
    ] {
        let world = in_mid_task();
        let reply = send(&world, "BeforeAgent", json!({"prompt": prompt}));
        assert_eq!(reply["hookSpecificOutput"]["hookEventName"], "BeforeAgent");
        if finishes {
            complete(&world);
        }
        let reply = send(&world, "AfterAgent", json!({"stop_hook_active": true}));
        assert_eq!(
            reply["hookSpecificOutput"]["clearContext"] == true,
            clears,
            "{prompt}: {reply}"
        );
    }
}

#[test]
fn the_next_commands_turn_outlasts_a_flag_but_not_an_interruption() {
    for is_interrupted in [false, true] {
        let world = in_mid_task();
        send(&world, "BeforeAgent", json!({"prompt": "/gsd-next"}));
        let prompt = if is_interrupted {
            json!("Wait, do it this way")
        } else {
            send(&world, "AfterAgent", json!({}))["reason"].take()
        };
        send(&world, "BeforeAgent", json!({"prompt": prompt}));
        complete(&world);
        let reply = send(&world, "AfterAgent", json!({}));
        assert_eq!(reply.is_null(), is_interrupted, "{reply}");
    }
}

#[test]
fn it_does_nothing_within_a_launch_or_outside_a_project() {
    let (busy, bare) = (in_mid_task(), World::new());
    for event in ["SessionStart", "PreCompact", "Stop"] {
        let input = json!({"hook_event_name": event}).to_string();
        assert_eq!(
            feed(command(&busy).env("GSD_LAUNCH", "1"), input.as_bytes()),
            Value::Null
        );
        assert_eq!(send(&busy, event, json!({"cwd": bare.root})), Value::Null);
    }
    assert_eq!(note(&busy), None);
    assert!(!bare.has(".gsd") && !bare.has(".git/gsd"));
}

#[test]
fn no_input_makes_it_fail_or_hang() {
    let world = in_mid_task();
    let deep = format!("{{\"extra\": {}x", "[".repeat(50_000));
    let inputs: [&[u8]; 6] = [
        b"",
        b"\xff\xfe",
        b"[]",
        br#"{"hook_event_name": 3}"#,
        br#"{"hook_event_name": "Stop", "cwd": "\u0000"}"#,
        deep.as_bytes(),
    ];
    for input in inputs {
        assert_eq!(feed(&mut command(&world), input), Value::Null);
    }
    assert_eq!(
        feed(
            command(&world).args(["--novel", "flag"]),
            br#"{"hook_event_name": "Novel"}"#
        ),
        Value::Null
    );
}

#[test]
fn it_gives_up_on_a_writer_that_keeps_the_lock() {
    let world = in_mid_task();
    let _writer = gsd_cli::gsd_core::Store::new(&world.root, world.root.join(".git/gsd/root"))
        .lock()
        .unwrap();
    assert!(briefing(&world).contains(T1));
    let mut hook = command(&world);
    hook.env_remove("GSD_HOOK_PATIENCE");
    assert_eq!(
        feed(&mut hook, br#"{"hook_event_name": "PreCompact"}"#),
        Value::Null
    );
    assert_eq!(note(&world), None);
}

#[test]
fn a_running_runners_task_is_left_alone() {
    let world = in_mid_task();
    let _runner = gsd_cli::gsd_core::Store::new(&world.root, world.root.join(".git/gsd/root"))
        .lock_runner()
        .unwrap();
    assert!(briefing(&world).contains("a run is under way"));
    assert_eq!(send(&world, "Stop", json!({})), Value::Null);
    send(&world, "PreCompact", json!({}));
    assert_eq!(note(&world), None);
}

#[test]
fn the_plugins_hook_reports_a_stub_once_and_never_within_a_launch() {
    let world = World::new();
    let stop = json!({"hook_event_name": "Stop", "session_id": "one"}).to_string();
    let hook = || {
        let mut hook = command(&world);
        hook.arg("verify-change")
            .env("CLAUDE_PLUGIN_DATA", world.scratch());
        hook
    };
    assert_eq!(feed(&mut hook(), stop.as_bytes()), Value::Null);
    world.write(
        "prices.py",
        "def total(prices):\n    raise NotImplementedError\n",
    );
    assert_eq!(
        feed(hook().env("GSD_LAUNCH", "1"), stop.as_bytes()),
        Value::Null
    );
    let reply = feed(&mut hook(), stop.as_bytes());
    assert_eq!(reply["decision"], "block");
    assert!(reply["reason"].as_str().unwrap().contains("prices.py:"));
    assert_eq!(feed(&mut hook(), stop.as_bytes()), Value::Null);
}
