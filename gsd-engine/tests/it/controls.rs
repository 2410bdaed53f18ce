//! A person's controls: undoing, skipping and reshaping.

use gsd_engine::Until;
use serde_json::json;

use crate::support::*;

fn run_units(world: &World, count: usize) {
    for _ in 0..count {
        world
            .auto_with(&Script::good(), |options| options.until = Until::Unit)
            .unwrap();
    }
}

fn is_saved(world: &World, path: &str) -> bool {
    !world
        .git(&["log", "--glob=refs/gsd/saved/*", "--format=%h", "--", path])
        .is_empty()
}

#[test]
fn undo_takes_a_begun_task_back_and_says_how_to_get_the_work_back() {
    let world = World::new();
    world.write("notes.txt", "mine\n");
    let agent = Script::new(|turn| {
        if turn.id == T1 {
            turn.write(("draft.py", "PRECIOUS = 1\n"))
        } else {
            turn.behave()
        }
    });
    blocked(world.auto(&agent));
    assert_eq!(world.gsd.undo(None).unwrap().to_string(), T1);
    assert!(!world.has("draft.py") && world.has("notes.txt"));

    let events = world.events.lock().unwrap();
    let restore = events.iter().rev().find_map(|event| match event {
        gsd_engine::Event::Saved { restore, .. } => Some(restore),
        _ => None,
    });
    assert!(
        world
            .command("sh")
            .args(["-c", restore.unwrap()])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(world.read("draft.py"), "PRECIOUS = 1\n");
}

#[test]
fn an_agent_can_roll_back_to_its_checkpoint() {
    let world = World::short();
    let agent = Script::first_go_at(T2, |turn| {
        turn.shell(
            "echo wrong > wrong.txt && git add -A && git commit -qm wrong && rm greet/names.py",
        );
        assert_eq!(turn.call("rollback", json!({}))["ok"], true);
        turn.behave();
    });
    world.auto(&agent).unwrap();
    world.assert_shipped();
    assert!(!world.has("wrong.txt") && is_saved(&world, "wrong.txt"));
}

#[test]
fn a_finished_task_is_undone_unless_another_builds_on_it() {
    let world = World::short();
    run_units(&world, 4);
    assert_eq!(
        world.gsd.undo(Some(T1)).unwrap_err().hint(),
        "Undo that first: `gsd undo M001/S01/T02`."
    );
    assert_eq!(world.gsd.undo(None).unwrap().to_string(), T2);
    assert!(!world.has(HELLO.0) && world.has(NAMES.0) && world.status_of(T2) == "open");

    world.auto(&Script::good()).unwrap();
    world.assert_shipped();
}

#[test]
fn a_landed_slice_is_undone_in_one_commit_and_the_registers_stay() {
    let world = World::new();
    let agent = Script::first_go_at(T3, |turn| {
        turn.call(
            "record",
            json!({"kind": "decision", "text": "Cards are lists"}),
        );
        turn.behave();
    });
    world.auto(&agent).unwrap();
    assert_eq!(world.gsd.undo(Some(S1)).unwrap_err().code(), "depended_on");
    let before = world.subjects("main");
    world.gsd.undo(Some(S2)).unwrap();

    assert_eq!(
        world.subjects("main"),
        [before, vec!["revert(M001/S02): a card".to_owned()]].concat()
    );
    assert_eq!(
        ["M001", S1, S2, T3].map(|id| world.status_of(id)),
        ["open", "done", "open", "open"]
    );
    assert!(
        !world.has(CARD.0)
            && is_saved(&world, CARD.0)
            && world.read(".gsd/DECISIONS.md").contains("Cards are lists")
    );
    assert_eq!(
        (
            world.git(&["branch", "--list", "gsd/M001/S02"]),
            world.git(&["status", "--porcelain"])
        ),
        (String::new(), String::new())
    );

    world.auto(&agent).unwrap();
    assert!(world.has(CARD.0) && world.status_of("M001") == "done");
}

#[test]
fn an_open_slice_can_start_afresh() {
    let (world, agent) = (World::short(), Script::good());
    run_units(&world, 3);
    world.gsd.undo(Some(S1)).unwrap();
    assert!(!world.has(NAMES.0) && is_saved(&world, NAMES.0));
    world.auto(&agent).unwrap();
    world.assert_shipped();
    assert_eq!(agent.units()[0], "plan-slice M001/S01");
}

#[test]
fn a_skipped_task_is_never_done_and_its_half_work_does_not_land() {
    let world = World::new();
    let agent = Script::new(|turn| {
        if turn.id == T3 {
            turn.write(("half.py", "X = 1\n"))
        } else {
            turn.behave()
        }
    });
    blocked(world.auto(&agent));
    world.gsd.skip(T3, "too hard").unwrap();
    world.auto(&agent).unwrap();

    assert_eq!(world.status_of(T3), "skipped");
    assert!(!world.has("half.py") && is_saved(&world, "half.py"));
}

#[test]
fn skipping_a_slice_under_way_leaves_its_code_on_its_branch_and_keeps_other_plans() {
    let world = World::new();
    run_units(&world, 7);
    world.gsd.new_milestone("Later", None).unwrap();
    world.gsd.park(Some("M002"), "not yet").unwrap();
    world.gsd.skip(S2, "not needed").unwrap();
    world.auto(&Script::good()).unwrap();

    assert_eq!(
        ["M001", S2, "M002"].map(|id| world.status_of(id)),
        ["done", "skipped", "parked"]
    );
    assert!(
        !world.has(CARD.0)
            && world
                .git(&["show", "gsd/M001/S02:greet/card.py"])
                .contains("def card")
    );
    assert_eq!(
        (
            world.git(&["branch", "--show-current"]).as_str(),
            world.git(&["status", "--porcelain"]).as_str()
        ),
        ("main", "")
    );
}

#[test]
fn a_parked_milestone_resumes_where_it_stood() {
    let (world, agent) = (World::short(), Script::good());
    run_units(&world, 3);
    world.gsd.park(None, "later").unwrap();
    world.auto(&agent).unwrap();
    assert!(agent.units().is_empty() && !world.has(NAMES.0));

    world.gsd.unpark("M001").unwrap();
    world.auto(&agent).unwrap();
    world.assert_shipped();
    assert_eq!(agent.units()[0], "execute-task M001/S01/T02");
}

#[test]
fn a_slice_ticked_by_hand_still_lands() {
    let world = World::short();
    run_units(&world, 4);
    let roadmap = ".gsd/milestones/M001/M001-ROADMAP.md";
    world.write(
        roadmap,
        &world.read(roadmap).replace("[ ] **S01", "[x] **S01"),
    );
    world.auto(&Script::good()).unwrap();
    world.assert_shipped();
}

#[test]
fn inserted_slices_get_decimal_ids_and_run_in_their_place() {
    let (world, agent) = (World::new(), Script::good());
    run_units(&world, 3);
    let inserted = ["S01", "M001/S01"].map(|after| {
        world
            .gsd
            .insert(Some(after), "Urgent", "It shows")
            .unwrap()
            .to_string()
    });
    assert_eq!(inserted, ["M001/S01.1", "M001/S01.2"]);
    world.auto(&agent).unwrap();

    let closed: Vec<_> = agent
        .units()
        .iter()
        .filter_map(|unit| unit.strip_prefix("complete-slice M001/").map(str::to_owned))
        .collect();
    assert_eq!(closed, ["S01", "S01.1", "S01.2", "S02"]);
}

#[test]
fn a_refused_command_outside_a_repository_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        gsd_engine::Gsd::open(folder.path())
            .unwrap()
            .skip(S1, "")
            .unwrap_err()
            .code(),
        "not_found"
    );
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_quick_task_that_stopped_is_retried_resumed_or_skipped() {
    let world = World::new();
    let idle = Script::new(|turn| turn.write(("README.md", "half\n")));
    let quick = |goal, agent: &std::sync::Arc<Script>| {
        world
            .gsd
            .quick(goal, &gsd_engine::RunOptions::new(agent.clone()))
            .map(drop)
    };
    assert_eq!(blocked(quick(Some("One"), &idle)).remedy, "gsd retry Q001");
    assert_eq!(
        blocked(quick(Some("Two"), &idle)).remedy,
        "gsd quick Two --allow-dirty"
    );

    world.gsd.retry(None).unwrap();
    blocked(quick(None, &idle));
    world.gsd.skip("Q001", "").unwrap();
    quick(Some("Two"), &Script::good()).unwrap();
    assert_eq!(
        (idle.units().len(), world.read("README.md").as_str()),
        (6, "# Greetings\n")
    );
    assert_eq!(
        ["Q001", "Q002"].map(|id| world.status_of(id)),
        ["skipped", "done"]
    );
}

#[test]
fn short_ids_are_taken_within_the_work_in_hand() {
    let world = World::new();
    world.plan();
    let found = ["S2", "t02", "S01/T01"].map(|id| world.gsd.find(id).unwrap().0.to_string());
    assert_eq!(found, [S2, T2, T1]);
    assert_eq!(
        world.gsd.find("T09").unwrap_err().to_string(),
        "there is no M001/S01/T09 in this project"
    );
}

#[test]
fn an_undo_that_was_reverted_can_be_made_again() {
    let world = World::short();
    run_units(&world, 5);
    world.gsd.undo(Some(S1)).unwrap();
    world.git(&["revert", "--no-edit", "HEAD"]);
    assert!(world.has(NAMES.0) && world.status_of(S1) == "done");
    world.gsd.undo(Some(S1)).unwrap();
    assert!(!world.has(NAMES.0));
}

#[test]
fn a_quick_task_outlives_the_slice_that_it_interrupted() {
    let world = World::new();
    run_units(&world, 3);
    world
        .gsd
        .quick(
            Some("Add the card"),
            &gsd_engine::RunOptions::new(Script::good()),
        )
        .unwrap();
    world.gsd.undo(Some(S1)).unwrap();
    assert!(world.has(CARD.0) && world.status_of("Q001") == "done");
}

#[test]
fn status_shows_the_question_of_a_quick_task() {
    let world = World::new();
    let agent = Script::new(|turn| {
        drop(turn.call("ask_user", serde_json::json!({"question": "Which typo?"})))
    });
    let stop = blocked(
        world
            .gsd
            .quick(Some("Fix the typo"), &gsd_engine::RunOptions::new(agent))
            .map(drop),
    );
    assert_eq!(world.gsd.status().unwrap().position.blocked, Some(stop));
    world.gsd.answer("The first").unwrap();
    assert_eq!(world.gsd.status().unwrap().position.blocked, None);
}
