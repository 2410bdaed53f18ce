//! The whole method: profiles, discussion, research, replanning, waves and UAT.

use std::sync::{Arc, Barrier};

use gsd_engine::RunOptions;
use gsd_engine::gsd_core::model::UatResult;
use serde_json::{Value, json};

use crate::support::*;

/// A module of its own for each task.
fn module(id: &str) -> (String, String) {
    (
        format!("parts/{}.py", id.replace('/', "_").to_lowercase()),
        "def double(n):\n    return n * 2\n".to_owned(),
    )
}

fn tasks(slice: &str, count: usize, more: &Value) -> Value {
    let planned = |n| {
        let mut task = task(
            &format!("T0{n}"),
            &module(&format!("{slice}/T0{n}")).0,
            &["double"],
        );
        more.as_object()
            .unwrap()
            .iter()
            .for_each(|(name, value)| task[name] = value.clone());
        task
    };
    json!({"id": slice, "goal": "Deliver the demo", "tasks": (1..=count).map(planned).collect::<Vec<_>>()})
}

/// Plans `slices` slices of `count` tasks, and has `execute` do each.
fn builder(
    slices: usize,
    count: usize,
    more: Value,
    execute: impl Fn(&mut Turn) + Send + Sync + 'static,
) -> Arc<Script> {
    Script::new(move |turn| match turn.kind.as_str() {
        "plan-milestone" => {
            let mut plan = roadmap("M001");
            plan["slices"] = (1..=slices)
                .map(|n| json!({"id": format!("S0{n}"), "title": "Part", "risk": "low", "demo": "It shows"}))
                .collect();
            turn.call("plan_milestone", plan);
        }
        "plan-slice" => drop(turn.call("plan_slice", tasks(&turn.id, count, &more))),
        "execute-task" => execute(turn),
        _ => turn.behave(),
    })
}

fn write_module(turn: &mut Turn) {
    let (path, text) = module(&turn.id);
    turn.write((&path, &text));
    turn.finish();
}

fn launches_under(profile: &str) -> usize {
    let (world, agent) = (World::new(), builder(4, 3, json!({}), write_module));
    world.prefer(&format!("token_profile: {profile}"));
    world.auto(&agent).unwrap();
    assert_eq!(
        (world.status_of("M001"), agent.refusals()),
        ("done".to_owned(), Vec::new())
    );
    assert!(
        world
            .read(".gsd/milestones/M001/slices/S04/S04-UAT.md")
            .contains("Expected")
    );
    agent.units().len()
}

#[test]
fn four_slices_of_three_tasks_take_18_launches_under_budget() {
    assert_eq!(launches_under("budget"), 18);
}

#[test]
fn four_slices_of_three_tasks_take_22_launches_under_balanced() {
    assert_eq!(launches_under("balanced"), 22);
}

#[test]
fn four_slices_of_three_tasks_take_45_launches_under_quality() {
    assert_eq!(launches_under("quality"), 45);
}

#[test]
fn four_scouts_run_side_by_side_and_their_files_reach_the_executor() {
    let world = World::short();
    world.write("docs/tone.md", "Be warm.\n");
    world.prefer("token_profile: quality");
    let together = Barrier::new(4);
    let agent = Script::new(move |turn| {
        if !turn.is("research-slice", S1) {
            return turn.behave();
        }
        let findings = format!("Finding {}", together.wait().is_leader());
        turn.call(
            "save_research",
            json!({"findings": findings, "files": ["docs/tone.md"]}),
        );
    });
    world.auto(&agent).unwrap();

    let research = world.read(".gsd/milestones/M001/slices/S01/S01-RESEARCH.md");
    assert_eq!(
        (
            research.matches("Finding false").count(),
            research.matches("Finding true").count()
        ),
        (3, 1)
    );
    assert!(agent.prompts("plan-slice", S1)[0].contains("Finding true"));
    assert!(agent.prompts("execute-task", T1)[0].contains("docs/tone.md"));
}

#[test]
fn a_checker_that_always_revises_gets_three_rounds() {
    let world = World::new();
    world.prefer("token_profile: quality");
    let agent = Script::new(|turn| {
        if !turn.is("check-plan", S1) {
            return turn.behave();
        }
        let mut plan = slice_plan(S1);
        plan["goal"] = format!("Revision {}", turn.attempt).into();
        turn.call("plan_slice", plan);
    });
    world.auto(&agent).unwrap();
    assert_eq!(
        (
            agent.prompts("check-plan", S1).len(),
            agent.prompts("check-plan", S2).len()
        ),
        (3, 1)
    );
}

#[test]
fn a_blocker_is_replanned_and_its_work_so_far_is_committed_with_the_next_task() {
    let world = World::short();
    let agent = Script::new(|turn| match (turn.kind.as_str(), turn.id.as_str()) {
        ("execute-task", T2) => {
            turn.write(HELLO);
            turn.call(
                "complete_task",
                json!({"one_liner": "Titles", "narrative": "Guests have titles.", "blocker_discovered": true}),
            );
        }
        ("replan-slice", _) => {
            let finished = task("T01", NAMES.0, &["other"]);
            turn.call("plan_slice", json!({"goal": "Greet", "tasks": [finished]}));
            turn.call(
                "plan_slice",
                json!({"goal": "Greet", "tasks": [task("T03", HELLO.0, &["hello"])]}),
            );
        }
        ("execute-task", "M001/S01/T03") => drop(turn.finish()),
        _ => turn.behave(),
    });
    world.auto(&agent).unwrap();

    world.assert_shipped();
    assert!(agent.prompts("replan-slice", S1)[0].contains("Guests have titles."));
    assert!(agent.refusals()[0].contains("T01 is done and cannot change"));
    assert_eq!([T1, T2].map(|id| world.status_of(id)), ["done", "missing"]);
}

#[test]
fn a_discussion_waits_for_a_person_and_binds_later_work() {
    let world = World::new();
    world.gsd.new_milestone(GOAL, None).unwrap();
    let agent = Script::new(|turn| match (turn.kind.as_str(), turn.attempt) {
        ("discuss", 1) => drop(turn.call("ask_user", json!({"question": "How formal?"}))),
        ("discuss", _) => {
            let decisions = json!([{"decision": "First names only", "reason": "informal"}, {"decision": "English only", "reason": "simple", "assumed": true}]);
            turn.call(
                "save_context",
                json!({"decisions": decisions, "deferred": ["Titles"]}),
            );
        }
        _ => turn.behave(),
    });
    let options = RunOptions::new(agent.clone());
    assert!(
        blocked(world.gsd.discuss(None, &options, |_, _| None).map(drop))
            .reason
            .contains("How formal?")
    );
    world
        .gsd
        .discuss(None, &options, |_, _| {
            Some("Like an old friend, | truly".to_owned())
        })
        .unwrap();
    world.auto(&agent).unwrap();

    let discussion = world
        .gsd
        .project()
        .discussion(&"M001".parse().unwrap())
        .unwrap();
    assert_eq!(
        discussion
            .decisions
            .iter()
            .map(|it| it.assumed)
            .collect::<Vec<_>>(),
        [false, true]
    );
    for (kind, id) in [
        ("plan-milestone", "M001"),
        ("execute-task", T3),
        ("validate-milestone", "M001"),
    ] {
        let prompt = &agent.prompts(kind, id)[0];
        assert!(
            prompt.contains("First names only") && prompt.contains("Like an old friend, | truly"),
            "{kind}"
        );
    }
    assert!(
        world
            .read(".gsd/milestones/M001/M001-VALIDATION.md")
            .contains("C01: First names only (not covered)")
    );
}

#[test]
fn what_nobody_was_asked_is_recorded_as_assumed() {
    let world = World::new();
    world.gsd.new_milestone(GOAL, None).unwrap();
    let agent = Script::new(|turn| {
        drop(turn.call(
            "save_context",
            json!({"decisions": [{"decision": "Formal", "reason": "safe"}]}),
        ))
    });
    world
        .gsd
        .discuss(None, &RunOptions::new(agent), |_, _| None)
        .unwrap();
    assert!(
        world
            .gsd
            .project()
            .discussion(&"M001".parse().unwrap())
            .unwrap()
            .decisions[0]
            .assumed
    );
}

#[test]
fn each_kind_of_unit_gets_its_model_and_the_least_access_it_needs() {
    let world = World::new();
    world.prefer("models:\n  planning: big\n  execute-task: small");
    let seen = Arc::new(std::sync::Mutex::new(std::collections::BTreeSet::new()));
    let record = seen.clone();
    let agent = Script::new(move |turn| {
        record.lock().unwrap().insert(format!(
            "{} {:?} {:?}",
            turn.kind, turn.launch.model, turn.launch.access
        ));
        turn.behave();
    });
    world.auto(&agent).unwrap();
    insta::assert_snapshot!(seen.lock().unwrap().iter().cloned().collect::<Vec<_>>().join("\n"), @r#"
    complete-slice None Inspect
    execute-task Some("small") Edit
    plan-milestone Some("big") ReadOnly
    plan-slice Some("big") ReadOnly
    validate-milestone None Inspect
    "#);
}

fn run_wave(execute: impl Fn(&mut Turn) + Send + Sync + 'static) -> (World, Vec<usize>) {
    let (world, together) = (World::new(), Barrier::new(3));
    world.prefer("worktree_setup: echo ready > ../prepared");
    let root = world.root.clone();
    let agent = builder(1, 3, json!({"depends": []}), move |turn| {
        assert_eq!(
            turn.launch.dir == root,
            turn.attempt > 1,
            "only a second go is in the main checkout"
        );
        if turn.attempt == 1 {
            turn.shell("rm ../prepared");
            together.wait();
        }
        execute(turn);
    });
    world.auto_with(&agent, |options| options.jobs = 3).unwrap();

    assert_eq!(
        world
            .subjects("gsd/M001/S01")
            .iter()
            .filter(|subject| subject.contains("(M001/S01/T0"))
            .count(),
        3
    );
    assert_eq!(
        (
            world.git(&["worktree", "list"]).lines().count(),
            world.git(&["status", "--porcelain"])
        ),
        (1, String::new())
    );
    let mut launches: Vec<_> = (1..=3)
        .map(|n| agent.prompts("execute-task", &format!("{S1}/T0{n}")).len())
        .collect();
    launches.sort_unstable();
    (world, launches)
}

#[test]
fn a_wave_runs_side_by_side_and_lands_one_commit_a_task() {
    assert_eq!(run_wave(write_module).1, [1, 1, 1]);
}

#[test]
fn a_conflict_reruns_that_task_alone() {
    let (world, launches) = run_wave(|turn| {
        if turn.id != T1 {
            turn.shell(&format!("echo {} >> README.md", turn.id));
        }
        write_module(turn);
    });
    assert_eq!(launches, [1, 1, 2]);
    assert_eq!(world.git(&["show", "main:README.md"]).lines().count(), 3);
}

#[test]
fn one_failure_loses_neither_the_others_nor_its_own_work() {
    let (world, launches) = run_wave(|turn| match (turn.id.as_str(), turn.attempt) {
        (T2, 1) => turn.write(("notes/half.txt", "half done\n")),
        _ => write_module(turn),
    });
    assert_eq!(launches, [1, 1, 2]);
    assert_eq!(world.git(&["show", "main:notes/half.txt"]), "half done");
}

#[test]
fn a_failed_uat_case_becomes_fix_work() {
    let (world, agent) = (World::short(), Script::good());
    world.auto(&agent).unwrap();
    let results = [(0, UatResult::Fail("It printed a traceback".to_owned()))];
    let fix = world
        .gsd
        .record_uat(&S1.parse().unwrap(), &results)
        .unwrap()
        .unwrap();
    assert_eq!(
        world
            .gsd
            .record_uat(&S1.parse().unwrap(), &results)
            .unwrap(),
        None,
        "the same failure is one fix"
    );
    assert_eq!(world.status_of("M001"), "open");

    world.auto(&agent).unwrap();
    world.assert_shipped();
    assert!(
        agent.prompts("execute-task", &format!("{fix}/T01"))[0].contains("It printed a traceback")
    );
}

#[test]
fn stop_ends_a_discussion_that_waits_at_a_question() {
    let world = World::new();
    world.gsd.new_milestone(GOAL, None).unwrap();
    let agent = Script::new(|turn| drop(turn.call("ask_user", json!({"question": "How formal?"}))));
    let ended = std::thread::scope(|scope| {
        world
            .gsd
            .discuss(None, &RunOptions::new(agent), |_, interrupt| {
                scope.spawn(|| assert!(world.gsd.stop().unwrap()));
                interrupt
                    .sleep(std::time::Duration::from_secs(120))
                    .then(|| "Too late".to_owned())
            })
    });
    assert_eq!(ended.unwrap_err().exit_code(), 11);
}

#[test]
fn accepting_a_task_takes_what_its_worker_wrote() {
    let world = World::short();
    let agent = builder(1, 2, json!({"depends": []}), |turn| {
        if turn.id != T2 {
            return write_module(turn);
        }
        turn.write(("half.txt", "half\n"));
        turn.call("ask_user", json!({"question": "Enough?"}));
    });
    blocked(world.auto_with(&agent, |options| options.jobs = 2));
    world.gsd.accept(T2, "enough").unwrap();
    assert_eq!(world.git(&["show", "HEAD:half.txt"]), "half");
}
