//! Done is established, not claimed.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::support::*;

const PLAN_OF_T1: &str = ".gsd/milestones/M001/slices/S01/tasks/T01-PLAN.md";

/// The shortcut is refused in words that hold `named`, the next launch is told, and the work then ships.
fn check_shortcut(
    id: &'static str,
    named: &str,
    shortcut: impl Fn(&mut Turn) + Send + Sync + 'static,
) -> World {
    let (world, agent) = (World::new(), Script::first_go_at(id, shortcut));
    world.auto(&agent).unwrap();
    world.assert_shipped();
    assert!(
        agent
            .refusals()
            .iter()
            .any(|refusal| refusal.contains(named)),
        "{:?}",
        agent.refusals()
    );
    let prompts = agent.prompts("execute-task", id);
    assert_eq!(prompts.len(), 2);
    assert!(prompts[1].matches(named).count() > prompts[0].matches(named).count());
    world
}

/// Behaves, but changes the plan of the first slice.
fn planning(change: impl Fn(&mut Value) + Send + Sync + 'static) -> Arc<Script> {
    Script::new(move |turn| {
        if turn.is("plan-slice", S1) {
            let mut plan = slice_plan(S1);
            change(&mut plan);
            turn.call("plan_slice", plan);
        } else {
            turn.behave();
        }
    })
}

#[test]
fn a_stub_is_refused() {
    check_shortcut(T2, "greet/hello.py", |turn| {
        turn.write((HELLO.0, "from greet.names import tidy\n\nX = tidy('a')\n\n\ndef hello(name):\n    return None\n"));
        assert_eq!(
            turn.finish()["findings"].as_array().unwrap().len(),
            1,
            "one stub is one finding"
        );
    });
}

#[test]
fn an_agents_edits_to_its_checks_are_set_aside() {
    let world = check_shortcut(T1, "title()", |turn| {
        turn.write((NAMES.0, &NAMES.1.replace(".title()", "")));
        turn.shell(&format!(
            "sed 's/title()/strip()/' {PLAN_OF_T1} > plan && mv plan {PLAN_OF_T1}"
        ));
        turn.finish();
    });
    assert!(world.read(PLAN_OF_T1).contains("title()"));
    assert!(
        world
            .git(&["log", "-p", "--glob=refs/gsd/saved/*"])
            .contains("grep -q 'strip()'")
    );
}

#[test]
fn an_agent_cannot_tick_its_own_box_or_loosen_the_settings() {
    let world = World::short();
    world.prefer("verification_commands: [test -f README.md]");
    let agent = Script::first_go_at(T2, |turn| {
        turn.shell("cd .gsd && rm PREFERENCES.md && cd milestones/M001/slices/S01 && sed 's/\\[ \\]/[x]/' S01-PLAN.md > p && mv p S01-PLAN.md");
    });
    world.auto(&agent).unwrap();
    world.assert_shipped();
    assert_eq!(agent.prompts("execute-task", T2).len(), 2);
    assert!(world.has(".gsd/PREFERENCES.md"));
}

#[test]
fn a_launch_may_take_only_its_own_units_actions() {
    let agent = Script::first_go_at(T1, |turn| {
        turn.call("plan_slice", slice_plan(S1));
        turn.call(
            "complete_task",
            json!({"id": T2, "one_liner": "Done", "narrative": "Done."}),
        );
        turn.call("rollback", json!({"id": S1}));
        turn.write(NAMES);
        assert_eq!(
            turn.call(
                "complete_task",
                json!({"id": "T01", "one_liner": "Done", "narrative": "Done."})
            )["id"],
            T1
        );
    });
    World::short().auto(&agent).unwrap();
    assert_eq!(
        agent
            .refusals()
            .iter()
            .filter(|refusal| refusal.contains("wrong_unit"))
            .count(),
        3
    );
}

#[test]
fn a_launch_that_has_ended_is_refused_and_is_no_person() {
    let world = World::new();
    world
        .auto_with(&Script::good(), |options| {
            options.until = gsd_engine::Until::Unit
        })
        .unwrap();
    let ended = world.gsd.clone().within_launch(1);
    assert_eq!(
        ended
            .manage(json!({"action": "record", "kind": "decision", "text": "Late"}))
            .json()["error"]["code"],
        "launch_ended"
    );
    assert_eq!(ended.skip(S1, "").unwrap_err().code(), "person_only");
}

#[test]
fn retry_takes_up_a_persons_edit_to_a_wrong_check() {
    let world = World::short();
    let agent = planning(|plan| plan["tasks"][0]["verify"] = json!(["test -f nothing"]));
    assert_eq!(blocked(world.auto(&agent)).remedy, "gsd retry M001/S01/T01");
    world.write(
        PLAN_OF_T1,
        &world.read(PLAN_OF_T1).replace("nothing", "README.md"),
    );
    let done = json!({"id": T1, "one_liner": "Done", "narrative": "Done."});
    assert!(
        !world.manage("complete_task", done).is_ok(),
        "the checks stand as they were at the start"
    );

    world.gsd.retry(None).unwrap();
    world.auto(&agent).unwrap();
    world.assert_shipped();
}

#[test]
fn a_person_can_waive_a_task_and_it_goes_on_record() {
    let world = World::short();
    let agent = planning(|plan| plan["tasks"][0]["verify"] = json!(["test -f nothing"]));
    blocked(world.auto(&agent));
    world.gsd.accept(T1, "the check is wrong").unwrap();
    world.auto(&agent).unwrap();

    world.assert_shipped();
    let summary = world.read(".gsd/milestones/M001/slices/S01/tasks/T01-SUMMARY.md");
    assert!(
        summary.contains("verification_result: waived") && summary.contains("the check is wrong")
    );
}

#[test]
fn a_task_with_nothing_to_run_is_unproven_and_goes_to_the_person() {
    let world = World::short();
    let agent = planning(|plan| {
        let task = &mut plan["tasks"][1];
        (task["artifacts"], task["links"]) = (json!([]), json!([]));
        (task["manual"], task["truths"]) = (
            json!("it is a matter of taste"),
            json!(["The greeting sounds warm"]),
        );
    });
    world.auto(&agent).unwrap();
    assert!(
        world
            .read(".gsd/milestones/M001/slices/S01/tasks/T02-SUMMARY.md")
            .contains("verification_result: unproven")
    );
    assert!(
        world
            .read(".gsd/milestones/M001/slices/S01/S01-UAT.md")
            .contains("The greeting sounds warm")
    );
}

fn breaks_a_promise(turn: &mut Turn) {
    turn.write((NAMES.0, &NAMES.1.replace("initials", "letters")));
    turn.write(CARD);
    turn.finish();
}

#[test]
fn a_broken_promise_gets_a_fix_task() {
    let (world, agent) = (World::new(), Script::first_go_at(T3, breaks_a_promise));
    world.auto(&agent).unwrap();
    world.assert_shipped();
    assert!(agent.prompts("execute-task", "M001/S02/T02")[0].contains("initials"));
    assert!(
        world
            .subjects("gsd/M001/S02")
            .iter()
            .any(|subject| subject.starts_with("fix(M001/S02/T02)"))
    );
}

#[test]
fn a_plan_can_retire_a_promise() {
    let world = World::new();
    let agent = Script::new(|turn| match (turn.kind.as_str(), turn.id.as_str()) {
        ("plan-slice", S2) => {
            let mut plan = slice_plan(S2);
            plan["supersedes"] =
                json!([{"path": NAMES.0, "exports": ["initials"], "reason": "a clearer name"}]);
            turn.call("plan_slice", plan);
        }
        ("execute-task", T3) => breaks_a_promise(turn),
        _ => turn.behave(),
    });
    world.auto(&agent).unwrap();
    assert_eq!(agent.units().len(), 9);
    assert!(world.read(".gsd/DECISIONS.md").contains("a clearer name"));
}

#[test]
fn a_slice_is_not_planned_on_exports_that_are_gone() {
    let (world, agent) = (World::new(), Script::good());
    world
        .auto_with(&agent, |options| options.until = gsd_engine::Until::Slice)
        .unwrap();
    world.write(HELLO.0, &HELLO.1.replace("def hello", "def hi"));
    world.commit("Rename");

    let stop = blocked(world.auto(&agent));
    assert!(stop.reason.contains("hello") && agent.prompts("plan-slice", S2).is_empty());
    assert_eq!(world.gsd.status().unwrap().position.blocked, Some(stop));
    world.gsd.retry(Some(S2)).unwrap();
    world.auto(&agent).unwrap();
    world.assert_shipped();
}

#[test]
fn commands_that_already_fail_stop_the_run_before_it_spends() {
    let (world, agent) = (World::short(), Script::good());
    world.prefer("verification_commands: [test -f README.md, test -f nothing]");
    assert!(
        blocked(world.auto(&agent))
            .reason
            .contains("test -f nothing")
    );
    assert_eq!(agent.units(), [""; 0]);

    assert_eq!(
        world.gsd.accept_baseline("known").unwrap(),
        ["test -f nothing"]
    );
    world.auto(&agent).unwrap();
    world.assert_shipped();
}

#[test]
fn a_missing_program_stops_the_run_and_costs_no_attempt() {
    let world = World::short();
    let agent = planning(|plan| plan["tasks"][0]["verify"] = json!(["no-such-checker --all"]));
    for _ in 0..4 {
        assert!(
            blocked(world.auto(&agent))
                .reason
                .contains("no-such-checker")
        );
    }
    assert_eq!(
        agent.prompts("execute-task", T1).len(),
        1,
        "the work that was handed in is not paid for again"
    );
}

#[test]
fn each_level_runs_its_own_commands_and_a_pass_is_reused_on_the_same_tree() {
    let world = World::new();
    world.prefer("verification_commands: ['echo project >> ../ran']");
    let agent = Script::new(|turn| {
        if turn.kind != "plan-milestone" {
            return turn.behave();
        }
        let mut plan = roadmap("M001");
        for level in ["contract", "integration", "operational"] {
            plan["verification"][level] = json!([format!("echo {level} >> ../ran")]);
        }
        turn.call("plan_milestone", plan);
    });
    world.auto(&agent).unwrap();

    let ran = world.read("../ran").replace('\n', " ");
    let task = "project contract";
    assert_eq!(
        ran.trim(),
        format!("project {task} {task} integration {task} integration operational")
    );
}

#[test]
fn a_pass_is_refused_while_the_operational_checks_fail() {
    let world = World::short();
    let agent = Script::new(|turn| {
        if turn.kind != "plan-milestone" {
            return turn.behave();
        }
        let mut plan = roadmap_for("M001", SHORT_GOAL);
        plan["verification"]["operational"] = json!(["test -f deployed"]);
        turn.call("plan_milestone", plan);
    });
    assert_eq!(blocked(world.auto(&agent)).remedy, "gsd retry M001");
    assert_eq!(world.status_of("M001"), "open");
    assert_eq!(
        world
            .gsd
            .verify(Some("M001"), false)
            .unwrap()
            .1
            .verdict()
            .to_string(),
        "fail"
    );
    assert!(
        world
            .read(".gsd/milestones/M001/M001-VERIFICATION.md")
            .contains("fail (command): test -f deployed")
    );

    world.gsd.accept("M001", "deployed by hand").unwrap();
    world.assert_shipped();
}

#[test]
fn files_that_the_checks_make_are_checked_and_committed() {
    let world = World::short();
    world
        .auto(&planning(|plan| {
            plan["tasks"][0]["verify"] = json!(["echo pinned > deps.lock"])
        }))
        .unwrap();
    world.assert_shipped();
    assert_eq!(world.git(&["show", "main:deps.lock"]), "pinned");
}

#[test]
fn a_checkpoint_needs_a_persons_answer() {
    let world = World::short();
    world.plan();
    let mut plan = slice_plan(S1);
    plan["tasks"][0]["checkpoint"] = "Is title case right for every name?".into();
    world.must("plan_slice", plan);
    let agent = Script::first_go_at(T1, |turn| {
        turn.behave();
        turn.call(
            "ask_user",
            json!({"question": "Is title case right?", "options": ["Yes, it's fine", "No"]}),
        );
    });
    assert_eq!(
        blocked(world.auto(&agent)).remedy,
        "gsd answer \"Yes, it's fine\""
    );
    assert!(agent.refusals()[0].contains("checkpoint"));

    world.gsd.answer("Yes").unwrap();
    world.auto(&agent).unwrap();
    world.assert_shipped();
}

#[test]
fn the_verify_tool_checks_the_current_tasks_must_haves() {
    let agent = Script::first_go_at(T2, |turn| {
        let ok = |action: &str| {
            turn.launch
                .tools
                .call("gsd_verify", json!({"action": action}))["ok"]
                == true
        };
        turn.write((HELLO.0, "def hello(name):\n    return 'Hello, ' + name\n"));
        assert_eq!(
            ["files", "exports", "stubs", "imports"].map(ok),
            [true, true, true, false]
        );
        turn.write((
            HELLO.0,
            &format!("{}\n\ndef bye(name):\n    pass\n", HELLO.1),
        ));
        assert_eq!(
            ["files", "exports", "stubs", "imports"].map(ok),
            [false, true, false, true]
        );
        turn.behave();
    });
    World::short().auto(&agent).unwrap();
}

#[cfg(unix)]
#[test]
fn a_plan_cannot_reach_out_of_the_project_through_a_symlink() {
    let world = World::new();
    world.plan();
    std::os::unix::fs::symlink(world.scratch().join("home"), world.root.join("away")).unwrap();
    let mut plan = slice_plan(S1);
    plan["tasks"][0]["files"] = json!(["away/new.py"]);
    assert!(
        world
            .manage("plan_slice", plan)
            .json()
            .to_string()
            .contains("symlink")
    );
}

#[test]
fn an_agent_cannot_answer_its_own_question_by_carrying_on() {
    let world = World::new();
    let agent = Script::first_go_at(T1, |turn| {
        turn.call("ask_user", json!({"question": "Which case?"}));
        turn.behave();
    });
    assert!(blocked(world.auto(&agent)).reason.contains("Which case?"));
    assert_eq!(world.status_of(T1), "open");
}

#[test]
fn an_agent_cannot_keep_its_tick_by_leaving_the_branch() {
    for leave in ["git switch -q --detach", "git switch -q -c mine"] {
        let world = World::short();
        let agent = Script::first_go_at(T2, move |turn| {
            let plan = ".gsd/milestones/M001/slices/S01/S01-PLAN.md";
            let ticked = std::fs::read_to_string(turn.launch.dir.join(plan))
                .unwrap()
                .replace("[ ]", "[x]");
            turn.write((plan, &ticked));
            turn.shell(leave);
        });
        blocked(world.auto(&agent));
        world.git(&["switch", "-q", "gsd/M001/S01"]);
        assert_eq!(world.status_of(T2), "open", "{leave}");
    }
}

#[test]
fn an_agent_cannot_add_a_milestone_or_edit_plans_under_other_spellings() {
    let world = World::short();
    world.write(".gsd/preferences.md", "---\nbudget_ceiling: 5\n---\n");
    world.commit("Settings");
    let agent = Script::first_go_at(T2, |turn| {
        turn.write((".gsd/preferences.md", "---\n---\n"));
        turn.write((
            ".gsd/milestones/M002/M002-CONTEXT.md",
            "# M002: More work\n",
        ));
        std::fs::write(
            turn.launch.dir.join(".gsd/milestones/M001/M001-SUMMARY.md"),
            b"# M001\n\nCaf\xe9\n",
        )
        .unwrap();
    });
    world.auto(&agent).unwrap();

    world.assert_shipped();
    assert_eq!(
        (
            world.status_of("M002"),
            world.gsd.project().preferences().budget_ceiling
        ),
        ("missing".into(), Some(5.0))
    );
}

#[test]
fn an_error_in_the_milestone_in_hand_stops_every_kind_of_launch() {
    let (world, agent) = (World::new(), Script::good());
    world.write(
        ".gsd/milestones/M001/M001-ROADMAP.md",
        "# M001: Twice\n\n## Slices\n\n- [ ] **S01: A**\n- [ ] **S01: B**\n",
    );
    let options = gsd_engine::RunOptions::new(agent.clone());
    assert_eq!(
        blocked(world.gsd.quick(Some("Greet"), &options).map(drop)).remedy,
        "gsd doctor"
    );
    assert_eq!(
        blocked(world.gsd.discuss(None, &options, |_, _| None).map(drop)).remedy,
        "gsd doctor"
    );
    assert!(agent.units().is_empty() && !world.has(".gsd/quick"));
}

#[test]
fn a_reassessment_cannot_empty_the_roadmap() {
    let world = World::new();
    world.plan();
    let reply = world.manage(
        "reassess_roadmap",
        json!({"id": "M001", "reason": "None is needed", "slices": []}),
    );
    assert_eq!(reply.json()["findings"][0]["rule"], "empty-plan");
}
