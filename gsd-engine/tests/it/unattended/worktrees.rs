//! Runs in worktrees of their own, and landing them.

use gsd_engine::gsd_agent::{Ending, Usage};
use gsd_engine::gsd_core::RefusalKind;
use gsd_engine::{Error, Event};

use super::*;

fn worktree_of(world: &World, id: &str) -> World {
    world.beside(
        unattended::checkout_for(&world.gsd, Some(id))
            .unwrap()
            .root(),
    )
}

fn land(world: &World, id: &str) -> Result<()> {
    unattended::land(&world.gsd, Some(id), None).map(drop)
}

fn assert_cleared(world: &World) {
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(
        world.git(&["branch", "--list", "milestone/*", "quick/*"]),
        ""
    );
    assert!(unattended::worktree_runs(&world.gsd).unwrap().is_empty());
}

#[test]
fn a_milestone_is_built_beside_a_dirty_checkout_and_lands_on_a_trunk_that_moved() {
    let world = World::short();
    world.prefer("git:\n  main_branch: main\nworktree_setup: touch \"$HOME/set-up\"");
    world.write("README.md", "Half an edit\n");
    run(
        &world,
        Kind::Milestone,
        GOAL,
        &Script::new(|turn| build_names(turn)),
        &in_worktree(),
    )
    .unwrap();
    assert_eq!(
        world.git(&["status", "--porcelain", "--branch"]),
        "## main\n M README.md"
    );
    assert!(world.scratch().join("home/set-up").exists());
    assert_eq!(
        unattended::worktree_runs(&world.gsd).unwrap()[0].command,
        "gsd land M001"
    );

    let news = unattended::news(&world.gsd).unwrap();
    let landed: Vec<_> = news.landed.iter().map(|it| it.id.to_string()).collect();
    assert_eq!(landed, [S1, "M001"]);
    news.mark_seen(&world.gsd).unwrap();

    world.write("mine.txt", "Mine\n");
    world.git(&["add", "mine.txt"]);
    world.git(&["commit", "-qm", "My own work"]);
    land(&world, "M001").unwrap();
    assert_eq!(world.git(&["status", "--porcelain"]), " M README.md");
    assert_eq!(world.read(NAMES.0), NAMES.1);
    assert!(world.has("mine.txt"));
    assert_cleared(&world);
    assert_eq!(world.gsd.launches().unwrap().len(), news.spend.launches);
    assert!(world.gsd.log(1).unwrap().prompt.contains(GOAL));
    assert!(unattended::news(&world.gsd).unwrap().is_empty());

    world.git(&["commit", "-qam", "The other half"]);
    world.gsd.undo(Some(S1)).unwrap();
    assert!(!world.has(NAMES.0));
}

#[test]
fn a_goal_and_a_template_that_were_never_committed_move_to_the_worktree_and_back() {
    let template = ".gsd/templates/deviations.md";
    for ignored in ["", ".gsd/\n"] {
        let world = World::short();
        world.write(".git/info/exclude", ignored);
        world.write(template, "Be polite.\n");
        world.gsd.new_milestone(SHORT_GOAL, None).unwrap();
        let agent = Script::new(|turn| build_names(turn));
        run(&world, Kind::Milestone, "", &agent, &in_worktree()).unwrap();
        assert!(agent.prompts("execute-task", T1)[0].contains("Be polite"));

        let changed = "Be brief.\n";
        world.write(template, changed);
        land(&world, "M001").unwrap();
        assert_eq!(world.status_of("M001"), "done");
        assert_eq!(world.read(template), changed);
        assert_cleared(&world);
    }
}

#[test]
fn what_fails_together_with_the_trunk_does_not_land() {
    let world = World::new();
    world.prefer("verification_commands: ['test ! -f a.txt -o ! -f b.txt']");
    run(
        &world,
        Kind::Quick,
        "Add a",
        &writing("a.txt", "a\n"),
        &in_worktree(),
    )
    .unwrap();
    world.write("b.txt", "b\n");
    world.commit("Add b");
    let error = land(&world, "Q001").unwrap_err();
    assert_eq!(error.refusal_kind(), Some(RefusalKind::ChecksFailed));
    assert_eq!(world.subjects("main").pop().unwrap(), "Add b");
    let worktree = worktree_of(&world, "Q001");
    assert!(worktree.has("a.txt"));
    let stop = shown_stop(&world).unwrap();
    assert!(stop.reason.contains("fails its checks"), "{stop}");
    assert_eq!(stop.remedy, "gsd land Q001");

    worktree.git(&["rm", "-q", "b.txt"]);
    worktree.git(&["commit", "-qm", "Remove b"]);
    assert_landing_stop_is_past(&world);

    world.git(&["merge", "-q", "quick/Q001"]);
    assert_eq!(shown_stop(&world), None);
}

#[test]
fn uncommitted_work_in_a_worktree_is_saved_and_does_not_land() {
    let world = World::new();
    run(
        &world,
        Kind::Quick,
        "Add a",
        &writing("a.txt", "a\n"),
        &in_worktree(),
    )
    .unwrap();
    let worktree = worktree_of(&world, "Q001");
    worktree.write("a.txt", "edited\n");
    worktree.write("notes.txt", "new\n");
    land(&world, "Q001").unwrap();
    assert_eq!(world.read("a.txt"), "a\n");
    assert!(!worktree.root.exists());

    let events = world.events.lock().unwrap();
    let saved: Vec<_> = events
        .iter()
        .filter_map(|event| match event {
            Event::Saved { reference, .. } => Some(reference),
            _ => None,
        })
        .collect();
    assert_eq!(
        world.git(&["show", &format!("{}:a.txt", saved[0])]),
        "edited"
    );
    assert_eq!(
        world.git(&["show", &format!("{}:notes.txt", saved[1])]),
        "new"
    );
}

#[test]
fn a_conflict_stops_landing_until_an_agent_resolves_it() {
    let world = World::short();
    run(
        &world,
        Kind::Quick,
        "Retitle",
        &writing("README.md", "# Theirs\n"),
        &in_worktree(),
    )
    .unwrap();
    world.write("README.md", "# Mine\n");
    world.commit("Retitle");
    let stop = blocked(land(&world, "Q001"));
    assert_eq!(stop.remedy, "gsd land Q001 --keep-going");
    assert_eq!(shown_stop(&world).as_ref(), Some(&stop));
    let runs = unattended::worktree_runs(&world.gsd).unwrap();
    assert_eq!(runs[0].command, stop.remedy);
    world.write("mine.txt", "Mine\n");
    world.commit("My own work");
    assert_landing_stop_is_past(&world);

    let agent = Script::new(|turn| {
        turn.write(("other.txt", "The markers are still there\n"));
        assert_eq!(turn.finish()["ok"], false);
        turn.write(("README.md", "# Mine and theirs\n"));
        turn.finish();
    });
    unattended::land(&world.gsd, Some("Q001"), Some(&RunOptions::new(agent))).unwrap();
    assert_eq!(world.read("README.md"), "# Mine and theirs\n");
    assert_eq!(shown_stop(&world), None);
    assert_cleared(&world);
}

#[test]
fn each_of_two_questions_is_answered_from_the_persons_checkout() {
    let world = World::new();
    let first = asking("Which font?");
    let stop = blocked(run(
        &world,
        Kind::Quick,
        "Set the font",
        &first,
        &in_worktree(),
    ));
    assert!(
        stop.remedy.starts_with("gsd answer --for Q001"),
        "{}",
        stop.remedy
    );
    blocked(run(
        &world,
        Kind::Quick,
        "Set the ink",
        &asking("Which ink?"),
        &in_worktree(),
    ));
    assert_eq!(
        unattended::project_status(&world.gsd)
            .unwrap()
            .attention
            .len(),
        2
    );
    assert!(
        unattended::checkout_asking(&world.gsd)
            .unwrap_err()
            .hint()
            .contains("--for Q002")
    );
    assert_eq!(
        land(&world, "Q001").unwrap_err().refusal_kind(),
        Some(RefusalKind::NotReady)
    );
    assert_eq!(shown_stop(&world).unwrap().remedy, stop.remedy);

    worktree_of(&world, "Q001").gsd.answer("Serif").unwrap();
    let asker = unattended::checkout_asking(&world.gsd).unwrap();
    assert_eq!(asker.question().unwrap().question, "Which ink?");
    run(&world, Kind::Quick, "Q001", &first, &Unattended::default()).unwrap();
    land(&world, "Q001").unwrap();
    assert!(world.has("answered.txt"));

    unattended::discard(&world.gsd, "Q002").unwrap();
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn an_interrupted_run_is_not_a_stop_and_status_says_how_to_go_on() {
    let world = World::short();
    let cancel = gsd_process::Cancel::new();
    let mut interruptible = world.beside(&world.root);
    interruptible.gsd = world.gsd.clone().with_cancel(cancel.clone());
    let agent = Script::new(move |turn| {
        cancel.cancel();
        turn.report.ending = Ending::Interrupted;
    });
    let result = run(&interruptible, Kind::Quick, "Add a", &agent, &in_worktree());
    assert!(matches!(result, Err(Error::Interrupted)), "{result:?}");
    assert_eq!(shown_stop(&world), None);
    let runs = unattended::worktree_runs(&world.gsd).unwrap();
    assert_eq!(runs[0].command, "gsd quick Q001");
}

#[test]
fn the_ceiling_covers_every_worktree() {
    let world = World::new();
    world.prefer("budget_ceiling: 1");
    let costly = Script::new(|turn| {
        turn.report.usage = Some(Usage::new(0, 0, Some(1.5)));
        turn.write(("a.txt", "a\n"));
        turn.finish();
    });
    run(&world, Kind::Quick, "Add a", &costly, &in_worktree()).unwrap();
    assert_eq!(
        unattended::total_cost(&world.gsd).unwrap().total.cost_usd,
        Some(1.5)
    );
    let agent = writing("b.txt", "b\n");
    for how in [in_worktree(), Unattended::default()] {
        let stop = blocked(run(
            &world,
            Kind::Quick,
            &format!("Add b {}", how.worktree),
            &agent,
            &how,
        ));
        assert!(stop.remedy.contains("--budget-ceiling"), "{stop}");
    }
    world.prefer("budget_ceiling: 5");
    run(&world, Kind::Quick, "Q002", &agent, &Unattended::default()).unwrap();
}

#[test]
fn a_failed_setup_spends_nothing_and_a_deleted_worktree_is_made_again() {
    let world = World::new();
    world.prefer("worktree_setup: exit 3");
    let agent = writing("a.txt", "a\n");
    let stopped = run(&world, Kind::Quick, "Add a", &agent, &in_worktree());
    assert!(matches!(&stopped, Err(Error::Blocked(stop)) if stop.remedy == "gsd quick Q001"));
    assert!(agent.units().is_empty());

    world.prefer("worktree_setup: exit 0");
    run(&world, Kind::Quick, "Q001", &agent, &Unattended::default()).unwrap();
    std::fs::remove_dir_all(worktree_of(&world, "Q001").root).unwrap();
    land(&world, "Q001").unwrap();
    assert!(world.has("a.txt"));
    assert_cleared(&world);
}

#[test]
fn a_goal_that_was_queued_off_the_trunk_reaches_each_of_its_worktrees() {
    let world = World::short();
    world.prefer("git:\n  main_branch: main\nworktree_setup: exit 3");
    world.git(&["switch", "-qc", "side"]);
    world.gsd.new_milestone(SHORT_GOAL, None).unwrap();
    let agent = Script::good();
    for _ in 0..2 {
        blocked(run(&world, Kind::Milestone, "", &agent, &in_worktree()));
        assert_eq!(worktree_of(&world, "M001").status_of("M001"), "open");
        unattended::discard(&world.gsd, "M001").unwrap();
    }
}

#[test]
fn a_parked_milestone_gets_no_worktree() {
    let world = World::short();
    let id = world.gsd.new_milestone(SHORT_GOAL, None).unwrap();
    world.gsd.park(Some("M001"), "Not now").unwrap();
    let mut options = RunOptions::new(Script::good());
    options.milestone = Some(id);
    let error = unattended::run(&world.gsd, Kind::Milestone, &options, &in_worktree()).unwrap_err();
    assert!(error.hint().contains("gsd unpark M001"), "{error}");
    assert_cleared(&world);
}
