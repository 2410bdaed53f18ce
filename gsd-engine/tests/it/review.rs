//! The review of a slice, fixing bugs, and what reaches the person.

use gsd_engine::RunOptions;
use gsd_engine::gsd_core::ledger::Outcome;
use gsd_engine::gsd_core::{ItemId, Verdict};
use serde_json::{Value, json};

use crate::support::*;

fn review(turn: &Turn, findings: Value) -> Value {
    let input = json!({"one_liner": "Greets", "narrative": "Read it all.", "uat": [], "findings": findings});
    turn.call("complete_slice", input)
}

fn attention(world: &World) -> Vec<String> {
    let items = world.gsd.status().unwrap().attention.into_iter();
    items
        .map(|it| format!("{}: {}", it.kind, it.message))
        .collect()
}

fn verdict(world: &World, id: &str) -> Option<Verdict> {
    world
        .gsd
        .project()
        .summary(&id.parse::<ItemId>().unwrap())?
        .verdict
}

#[test]
fn only_a_finding_that_gsd_saw_hold_costs_a_launch() {
    let world = World::new();
    let agent = Script::new(|turn| {
        if turn.is("execute-task", T2) {
            turn.write((HELLO.0, &HELLO.1.replace("Hello", "Helo")));
            turn.finish();
        } else if turn.is("execute-task", "M001/S01/T03") {
            turn.write(HELLO);
            turn.finish();
        } else if turn.is("complete-slice", S1) && turn.attempt == 1 {
            let reply = review(
                turn,
                json!([
                    {"path": HELLO.0, "line": 5, "message": "Misspelt", "check": "grep -q Hello, greet/hello.py"},
                    {"path": NAMES.0, "message": "Says who", "check": "echo it is wrong; exit 1"},
                    {"path": NAMES.0, "message": "Hyphens deserve thought"},
                ]),
            );
            assert_eq!(reply["fix_task"], "M001/S01/T03");
        } else {
            turn.behave();
        }
    });
    world.auto(&agent).unwrap();
    world.assert_shipped();

    assert!(agent.prompts("complete-slice", S1)[0].contains("+    return 'Helo, '"));
    assert!(agent.prompts("complete-slice", S1)[1].contains("Hyphens deserve thought"));
    assert!(agent.prompts("validate-milestone", "M001")[0].contains("greet/card.py (+5 -0)"));
    let fix = &agent.prompts("execute-task", "M001/S01/T03")[0];
    assert!(fix.contains("Misspelt") && !fix.contains("Says who"));
    assert_eq!(
        world.git(&["log", "main", "-SHelo,", "--format=%h", "--", "greet"]),
        ""
    );
    assert_eq!(
        attention(&world)[..2],
        [
            "finding: greet/names.py: Says who (its check is broken: it fails in the same way without the code: it is wrong)",
            "finding: greet/names.py: Hyphens deserve thought",
        ]
    );
}

#[test]
fn a_review_gets_three_fix_tasks_and_then_a_person() {
    let world = World::short();
    world.plan();
    let agent = Script::new(|turn| match turn.kind.as_str() {
        "complete-slice" => {
            let check = format!("grep -q 'S01/T0{}' README.md", turn.attempt + 2);
            let message = format!("Fault {}", turn.attempt);
            review(
                turn,
                json!([{"path": "README.md", "message": message, "check": check}]),
            );
        }
        _ if turn.id == T1 || turn.id == T2 => turn.behave(),
        _ => {
            turn.shell(&format!("echo {} >> README.md", turn.id));
            turn.finish();
        }
    });
    let stop = blocked(world.auto(&agent));
    assert!(stop.reason.contains("Fault 4"), "{stop}");
    assert_eq!(world.status_of("M001/S01/T05"), "done");

    world.gsd.accept(S1, "Ship it").unwrap();
    assert_eq!(
        attention(&world)[..2],
        [
            "finding: README.md: Fault 4 (its check fails, and no task has fixed it)",
            "waiver: accepted by a person: Ship it",
        ]
    );
}

fn with_a_bug() -> World {
    let world = World::new();
    world.write("double.sh", "echo $(($1 + 2))\n");
    world.commit("Double");
    world
}

fn complete(turn: &Turn, mut fields: Value) -> bool {
    fields["one_liner"] = "Doubling multiplies".into();
    fields["narrative"] = "It added.".into();
    turn.call("complete_task", fields)["ok"] == true
}

#[test]
fn a_fix_needs_a_reproduction_that_was_red() {
    let world = with_a_bug();
    let agent = Script::new(|turn| {
        turn.write(("double.sh", "echo $(($1 * 2))\n"));
        assert!(!complete(turn, json!({})));
        let reproduction = json!({"reproduction": "sh tests/double.sh"});
        turn.write(("tests/double.sh", "test $(sh double.sh 2) = 4\n"));
        assert!(!complete(turn, reproduction.clone()));
        turn.write(("tests/double.sh", "test $(sh double.sh 3) = 6\n"));
        assert!(complete(turn, reproduction));
    });
    let mut options = RunOptions::new(agent.clone());
    options.spec = Some("Twice 3 is 5\n\nSeen on a till.".to_owned());
    world.gsd.fix(None, &options).unwrap();

    assert!(agent.prompts("quick-task", "Q001")[0].contains("Seen on a till"));
    assert_eq!(verdict(&world, "Q001"), Some(Verdict::Pass));
    assert_eq!(
        world.subjects("main").pop().unwrap(),
        "fix(Q001): doubling multiplies"
    );
    assert!(
        world
            .git(&["show", "--name-only", "main"])
            .contains("tests/double.sh")
    );
    assert_eq!(attention(&world), [""; 0]);
}

#[test]
fn a_bug_that_no_command_shows_closes_as_unproven() {
    let world = with_a_bug();
    world.prefer("verification_commands: [sh double.sh 1]");
    let agent = Script::new(|turn| {
        turn.write(("double.sh", "echo $(($1 * 2))\n"));
        let justify = json!([{"rule": "no-reproduction", "reason": "Only on the till"}]);
        assert!(complete(turn, json!({"justify": justify})));
    });
    world
        .gsd
        .fix(Some("The till is wrong"), &RunOptions::new(agent))
        .unwrap();
    assert_eq!(verdict(&world, "Q001"), Some(Verdict::Unproven));
    assert!(attention(&world)[0].ends_with("Reason: Only on the till"));

    assert_eq!(world.gsd.mark_seen(&["Q001".to_owned()]).unwrap().len(), 2);
    assert_eq!(attention(&world), [""; 0]);
}

#[test]
fn a_blocker_is_not_logged_as_done() {
    let world = with_a_bug();
    let agent = Script::new(|turn| assert!(complete(turn, json!({"blocker_discovered": true}))));
    blocked(
        world
            .gsd
            .quick(Some("Rewrite it"), &RunOptions::new(agent))
            .map(drop),
    );
    let end = world.gsd.launches().unwrap().remove(0).end.unwrap();
    assert_eq!(end.outcome, Outcome::Blocker);
    assert!(attention(&world)[0].starts_with("question: "));
}
