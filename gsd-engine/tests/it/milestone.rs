//! A goal becomes verified, merged code.

use gsd_engine::Until;
use serde_json::json;

use crate::support::*;

#[test]
fn a_goal_lands_as_one_commit_a_slice() {
    let (world, agent) = (World::new(), Script::good());
    world.auto(&agent).unwrap();

    world.assert_shipped();
    assert_eq!(agent.refusals(), [""; 0]);
    let history = [
        agent.units(),
        world.subjects("main"),
        world.subjects("gsd/M001/S01"),
    ]
    .map(|lines| lines.join("\n"));
    insta::assert_snapshot!(history.join("\n\n"));
}

#[test]
fn the_paper_trail_holds_the_evidence() {
    let world = World::new();
    world.auto(&Script::good()).unwrap();

    let project = world.gsd.project();
    let files = project
        .files_under(".gsd/milestones")
        .into_iter()
        .filter(|path| !path.contains("S02"));
    let trail: String = files
        .map(|path| format!("=== {path}\n{}\n", world.read(&path)))
        .collect();
    insta::with_settings!({filters => vec![(r"\d{4}-\d\d-\d\d", "[date]")]}, { insta::assert_snapshot!(trail) });
}

#[test]
fn a_clone_stands_where_the_original_does() {
    let world = World::new();
    world
        .auto_with(&Script::good(), |options| options.until = Until::Slice)
        .unwrap();
    world.git(&["clone", "-q", ".", "../clone"]);

    let clone = world.beside(&world.scratch().join("clone"));
    assert_eq!(json!(clone.gsd.list()), json!(world.gsd.list()));
    clone.auto(&Script::good()).unwrap();
    clone.assert_shipped();
}

#[test]
fn a_run_goes_as_far_as_it_is_told() {
    let (world, agent) = (World::new(), Script::good());
    let next_after = |until| {
        world
            .auto_with(&agent, |options| options.until = until)
            .unwrap();
        world
            .gsd
            .status()
            .unwrap()
            .position
            .next
            .unwrap()
            .to_string()
    };
    assert_eq!(next_after(Until::Roadmap), "plan-slice M001/S01");
    assert_eq!(next_after(Until::Roadmap), "plan-slice M001/S01");
    assert_eq!(next_after(Until::Unit), "execute-task M001/S01/T01");
    assert_eq!(next_after(Until::Slice), "plan-slice M001/S02");
}

#[test]
fn a_specification_reaches_the_planner() {
    let (world, agent) = (World::new(), Script::good());
    let spec = "# Greeting cards\n\nNames are never shortened.\n";
    world
        .auto_with(&agent, |options| {
            (options.goal, options.spec, options.until) =
                (Some(String::new()), Some(spec.to_owned()), Until::Roadmap);
        })
        .unwrap();
    assert!(agent.prompts("plan-milestone", "M001")[0].contains("Names are never shortened."));
}

#[test]
fn queued_milestones_follow_in_order() {
    let (world, agent) = (World::short(), Script::good());
    world.gsd.new_milestone("First", None).unwrap();
    world.gsd.new_milestone("Second", None).unwrap();
    assert_eq!(
        world.gsd.new_milestone("Second", None).unwrap().to_string(),
        "M002"
    );
    world.gsd.queue(&["M002"]).unwrap();
    world.auto(&agent).unwrap();

    let planned: Vec<_> = agent
        .units()
        .into_iter()
        .filter(|unit| unit.contains("-milestone"))
        .collect();
    assert_eq!(
        planned,
        [
            "plan-milestone M002",
            "validate-milestone M002",
            "plan-milestone M001",
            "validate-milestone M001"
        ]
    );
}

#[test]
fn a_persons_own_agent_passes_the_same_gate() {
    let world = World::new();
    world.plan();
    let started = world.must("start_task", json!({}));
    assert!(
        started["prompt"]
            .as_str()
            .unwrap()
            .trim_end()
            .ends_with("<!-- gsd:anchor M001/S01/T01 -->")
    );
    let done = json!({"id": T1, "one_liner": "Names are tidied", "narrative": "Wrote it."});
    assert_eq!(
        world.manage("complete_task", done.clone()).json()["error"]["code"],
        "checks_failed"
    );

    world.write(NAMES.0, NAMES.1);
    let reply = world.must("complete_task", done.clone());
    assert_eq!(
        (&reply["verdict"], &reply["tier"], &reply["next"]["id"]),
        (&json!("pass"), &json!("command"), &json!(T2))
    );
    let history = world.subjects("HEAD");
    world.must("complete_task", done);
    assert_eq!(
        world.subjects("HEAD"),
        history,
        "repeating an action is harmless"
    );
}

#[test]
fn a_task_that_was_never_started_commits_only_its_planned_files() {
    let world = World::new();
    world.plan();
    world.write(NAMES.0, NAMES.1);
    world.write("notes.txt", "mine\n");
    world.must(
        "complete_task",
        json!({"id": T1, "one_liner": "Names are tidied", "narrative": "Wrote it."}),
    );

    assert_eq!(
        world.git(&["show", "HEAD:greet/names.py"]),
        NAMES.1.trim_end()
    );
    assert_eq!(world.git(&["status", "--porcelain"]), "?? notes.txt");
}

#[test]
fn a_refusal_lists_faults_of_shape_and_meaning_at_once() {
    let world = World::new();
    world.gsd.new_milestone(GOAL, None).unwrap();
    let mut plan = roadmap("M001");
    plan["vison"] = plan.as_object_mut().unwrap().remove("vision").unwrap();
    plan["slices"][0]["risk"] = "tiny".into();
    plan["slices"][0]["depends"] = json!(["S02", "S09"]);
    plan["slices"][1]["consumes"][0]["exports"] = json!(["goodbye"]);
    plan["slices"][1]["produces"][0]["path"] = "../card.py".into();

    insta::assert_json_snapshot!(world.manage("plan_milestone", plan));
    assert!(!world.has(".gsd/milestones/M001/M001-ROADMAP.md"));
    assert_eq!(world.subjects("HEAD"), ["Start"]);
}

#[test]
fn a_quick_task_is_one_launch_and_one_commit() {
    let (world, agent) = (World::new(), Script::good());
    world.prefer("verification_commands:\n  - test -f greet/card.py");
    world
        .gsd
        .quick(
            Some("Fix the missing card"),
            &gsd_engine::RunOptions::new(agent.clone()),
        )
        .unwrap();

    assert_eq!(agent.units(), ["quick-task Q001"]);
    assert_eq!(
        world.subjects("main"),
        ["Start", "Settings", "fix(Q001): built Q001"]
    );
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}
