//! The tree that reaches the trunk is a tree on which the checks passed.

use std::sync::Arc;

use gsd_engine::Event;
use serde_json::{Value, json};

use crate::support::*;

const TITLED: &str = "grep -q 'title()' greet/names.py";
const NEEDS_LIMIT: &str = "test ! -e greet/hello.py || grep -q 7 greet/limit.py";

fn notes(world: &World) -> String {
    let events = world.events.lock().unwrap();
    let texts = events.iter().filter_map(|event| match event {
        Event::Note { message, .. } => Some(message.clone()),
        Event::Warning { finding, .. } => Some(finding.to_string()),
        _ => None,
    });
    texts.collect::<Vec<_>>().join("\n")
}

fn trunk_has(world: &World, path: &str) -> bool {
    !world.git(&["ls-tree", "main", "--", path]).is_empty()
}

fn set_command(world: &World, command: &str) {
    world.prefer(&format!("verification_commands: {}", json!([command])));
}

/// The first slice's planner leaves a file that the checks need. A fix task only hands it in.
fn with_a_planners_leftover() -> Arc<Script> {
    Script::new(|turn| {
        if turn.is("plan-slice", S1) {
            turn.write(("greet/limit.py", "LIMIT = 7\n"));
        }
        if turn.id == "M001/S01/T03" {
            turn.finish();
        } else {
            turn.behave();
        }
    })
}

/// The second task breaks what the first one's command proved.
fn breaking_then(fix: impl Fn(&mut Turn) + Send + Sync + 'static) -> Arc<Script> {
    Script::new(move |turn| {
        if turn.is("execute-task", T2) {
            turn.write((NAMES.0, &NAMES.1.replace("title()", "upper()")));
        }
        if turn.id == "M001/S01/T03" || turn.kind == "replan-slice" {
            return fix(turn);
        }
        if turn.is("execute-task", T3) {
            turn.write(CARD);
            turn.finish();
            return;
        }
        turn.behave();
    })
}

#[test]
fn a_broken_earlier_check_gets_a_fix_task_that_names_the_commit() {
    let world = World::short();
    let agent = breaking_then(|turn| {
        turn.write(NAMES);
        turn.finish();
    });
    world.auto(&agent).unwrap();

    world.assert_shipped();
    let prompt = &agent.prompts("execute-task", "M001/S01/T03")[0];
    assert!(
        prompt.contains(&format!("passed when {T1} was done")),
        "{prompt}"
    );
    assert!(
        prompt.contains(&format!("broke it: feat({T2})")),
        "{prompt}"
    );
}

#[test]
fn a_stale_check_can_be_retired_with_a_reason() {
    let world = World::short();
    let agent = breaking_then(|turn| {
        if turn.kind == "execute-task" {
            let blocker =
                json!({"one_liner": "Stale", "narrative": "n", "blocker_discovered": true});
            turn.call("complete_task", blocker);
            return;
        }
        let retiring = |check: &str| {
            let retires = json!([{"check": check, "reason": "Names are shouted now"}]);
            turn.call("plan_slice", json!({"tasks": [], "retires": retires}))
        };
        assert!(retiring("make test").to_string().contains("unknown-check"));
        assert_eq!(retiring(TITLED)["ok"], true);
    });
    world.auto(&agent).unwrap();

    assert!(
        world
            .git(&["show", "main:greet/names.py"])
            .contains("upper()")
    );
    let attention = gsd_engine::gsd_core::rules::attention(&world.gsd.project());
    assert!(attention.iter().any(|it| it.message.contains("shouted")));
}

#[test]
fn a_leftover_that_the_checks_need_goes_through_a_task() {
    let world = World::short();
    set_command(&world, NEEDS_LIMIT);
    let agent = with_a_planners_leftover();
    world.auto(&agent).unwrap();

    world.assert_shipped();
    assert!(trunk_has(&world, "greet/limit.py"));
    assert_eq!(agent.prompts("execute-task", "M001/S01/T03").len(), 1);
}

#[test]
fn an_ignored_file_that_a_planner_left_keeps_the_slice_off_the_trunk() {
    let world = World::short();
    world.write(".gitignore", "limit.py\n");
    set_command(&world, NEEDS_LIMIT);
    let agent = with_a_planners_leftover();
    blocked(world.auto(&agent));

    assert!(!trunk_has(&world, HELLO.0) && world.has("greet/limit.py"));
    assert!(notes(&world).contains("greet/limit.py: is in no commit"));
}

#[test]
fn checks_that_need_a_persons_uncommitted_file_stop_until_it_is_committed() {
    let world = World::short();
    set_command(&world, NEEDS_LIMIT);
    world.write("greet/limit.py", "LIMIT = 7\n");
    let stop = blocked(world.auto(&Script::good()));
    assert!(
        stop.reason
            .contains("your uncommitted changes to greet/limit.py")
    );
    assert!(!trunk_has(&world, HELLO.0));

    let remedy = world.command("sh").args(["-c", &stop.remedy]).output();
    assert!(remedy.unwrap().status.success());
    world.auto(&Script::good()).unwrap();
    world.assert_shipped();
}

#[test]
fn a_quick_task_does_not_land_on_a_persons_uncommitted_file() {
    let world = World::new();
    set_command(&world, NEEDS_LIMIT);
    world.write("greet/limit.py", "LIMIT = 7\n");
    let options = gsd_engine::RunOptions::new(Script::good());
    let stop = blocked(world.gsd.quick(Some("Greet"), &options).map(drop));
    assert!(stop.reason.contains("greet/limit.py") && !trunk_has(&world, HELLO.0));
}

#[test]
fn commits_of_units_that_write_no_code_never_reach_the_trunk() {
    const COMMIT: &str = "mktemp extraXXXX.py | xargs git add && git commit -qm extra";
    let world = World::new();
    let agent = Script::new(|turn| {
        let writes_code = turn.kind == "execute-task";
        if !writes_code {
            turn.shell(COMMIT);
        }
        turn.behave();
        if !writes_code {
            turn.shell(COMMIT);
        }
    });
    world.auto(&agent).unwrap();

    assert!(trunk_has(&world, CARD.0));
    assert_eq!(
        world.git(&["log", "--format=%s", "main", "--", "extra*"]),
        ""
    );
}

#[test]
fn what_a_hook_changes_at_landing_is_checked_first() {
    let hook = |edit: &str| {
        format!(
            "[ \"$(git branch --show-current)\" = main ] && [ -e {0} ] && sed -i.bak '{edit}' {0} && rm {0}.bak && git add {0}\nexit 0",
            NAMES.0
        )
    };
    let world = World::new();
    world.hook("pre-commit", &hook("s/title/upper/"));
    let stop = blocked(world.auto(&Script::good()));
    assert!(
        stop.reason.contains("a git hook changes greet/names.py"),
        "{stop}"
    );
    assert!(!trunk_has(&world, NAMES.0));
    assert_eq!(world.git(&["status", "--porcelain"]), "");

    world.hook("pre-commit", &hook("s/part/word/g"));
    let agent = Script::new(|turn| match turn.id.as_str() {
        T3 => {
            turn.write(CARD);
            turn.finish();
        }
        _ => turn.behave(),
    });
    world.auto(&agent).unwrap();
    assert!(world.git(&["show", "main:greet/names.py"]).contains("word"));
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_waiver_covers_only_the_tests_that_failed_when_it_was_given() {
    let world = World::new();
    let suite = "echo 'test old ... FAILED'\ngrep -qs oops greet/names.py && echo 'test new ... FAILED'\nexit 1\n";
    world.write("suite.sh", suite);
    set_command(&world, "sh suite.sh");
    let agent = Script::first_go_at(T1, |turn| {
        turn.write((NAMES.0, &format!("{}oops = 1\n", NAMES.1)));
        turn.finish();
    });
    blocked(world.auto(&agent));
    world.gsd.accept_baseline("It is an old failure").unwrap();
    world.auto(&agent).unwrap();

    assert!(notes(&world).contains("Only these tests of `sh suite.sh` are waived: old"));
    assert!(agent.refusals()[0].contains("not waived: new."));
    assert!(trunk_has(&world, CARD.0));
}

#[test]
fn a_flaky_check_is_reported_and_costs_no_launch() {
    let world = World::short();
    let mark = world.scratch().join("failed-once");
    set_command(&world, &format!("test ! -e greet || ! mkdir {mark:?}"));
    let agent = Script::good();
    world.auto(&agent).unwrap();

    assert_eq!(agent.refusals(), [""; 0]);
    let attention = gsd_engine::gsd_core::rules::attention(&world.gsd.project());
    assert!(attention.iter().any(|it| it.message.contains("is flaky")));
}

#[test]
fn a_slow_command_runs_before_the_work_and_once_for_each_slice() {
    let world = World::new();
    let runs = world.scratch().join("runs");
    let command = format!("printf x >> {runs:?}");
    world.prefer(&format!("slice_commands: {}", json!([command])));
    world.auto(&Script::good()).unwrap();
    assert_eq!(std::fs::read_to_string(runs).unwrap(), "xxx");
}

#[test]
fn a_finished_milestones_commands_guard_the_project_until_it_is_undone() {
    let world = World::new();
    let agent = Script::new(|turn| {
        if turn.kind != "plan-milestone" {
            return turn.behave();
        }
        let mut plan: Value = roadmap("M001");
        plan["verification"] = json!({"integration": ["test -s greet/hello.py"]});
        turn.call("plan_milestone", plan);
    });
    world.auto(&agent).unwrap();
    let commands = || {
        world
            .gsd
            .project()
            .preferences()
            .verification_commands
            .clone()
    };
    assert_eq!(commands(), ["test -s greet/hello.py"]);
    world.assert_shipped();

    world.gsd.undo(Some(S2)).unwrap();
    assert_eq!(commands(), [""; 0]);
}

#[test]
fn a_listener_may_call_gsd() {
    let world = World::new();
    let inner = world.gsd.clone();
    let gsd = world.gsd.clone().with_listener(move |event| {
        if matches!(event, Event::Committed { .. }) {
            inner.steer("Keep going").unwrap();
        }
    });
    world.plan();
    world.must("start_task", json!({}));
    world.write(NAMES.0, NAMES.1);
    let done = json!({"action": "complete_task", "id": T1, "one_liner": "Done", "narrative": "n"});
    assert!(gsd.manage(done).is_ok());
    assert!(
        world
            .read(".gsd/milestones/M001/M001-NOTES.md")
            .contains("Keep going")
    );
}
