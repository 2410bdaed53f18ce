use super::*;

#[test]
fn what_a_planner_wipes_is_announced_and_comes_back() {
    let world = World::new();
    world.write(".gitignore", ".env\n");
    world.commit("Ignore");
    world.as_person("echo mine >> README.md; echo notes > notes.txt; echo KEY=hush > .env");
    let agent = Script::new(|turn| {
        turn.shell("git checkout -q README.md; git clean -qfdx -e .gsd");
        turn.behave();
    });
    world.one_unit(&agent).unwrap();

    let said = world.said();
    assert!(
        ["README.md", "notes.txt", ".env"]
            .iter()
            .all(|path| said.contains(path)),
        "{said}"
    );
    world.follow_each_way_back();
    assert_eq!(
        world.as_person("tail -1 README.md; cat notes.txt .env"),
        "mine\nnotes\nKEY=hush"
    );
    assert!(!world.git(&["log", "--all", "-p"]).contains("hush"));
}

#[test]
fn a_loss_is_announced_although_the_runner_was_killed() {
    let world = World::new();
    world.write("notes.txt", "mine\n");
    // A copy taken during the launch is what SIGKILL would have left.
    world.quick_job("rm notes.txt; cp -a . ../killed");
    let killed = world.beside(&world.scratch().join("killed"));
    assert!(!killed.gsd.stop().unwrap());
    assert!(killed.said().contains("notes.txt"), "{}", killed.said());
    killed.follow_each_way_back();
    assert_eq!(killed.read("notes.txt"), "mine\n");
}

#[test]
fn an_edit_that_a_task_overwrites_is_announced() {
    let world = World::new();
    world.write("README.md", "half an edit\n");
    world.quick_job("echo '# Rewritten' > README.md");
    world.follow_each_way_back();
    assert_eq!(world.read("README.md"), "half an edit\n");
}

#[test]
fn an_agents_own_draft_is_no_loss_but_a_persons_help_is() {
    for helps in [false, true] {
        let world = World::short();
        let agent = asks_first();
        world.plan();
        blocked(world.one_unit(&agent));
        if helps {
            world.as_person("sleep 0.05; echo '# my hint' >> greet/names.py");
        }
        world.gsd.answer("English").unwrap();
        world.one_unit(&agent).unwrap();
        assert_eq!(world.said().contains("Saved"), helps, "{}", world.said());
    }
}

#[test]
fn finished_plans_that_are_in_no_commit_are_put_back() {
    const SUMMARY: &str = ".gsd/milestones/M001/M001-SUMMARY.md";
    for ignored in ["", ".gsd/\n"] {
        let world = World::new();
        world.write(".gitignore", ignored);
        world.commit("Ignore");
        world.write(
            ".gsd/PREFERENCES.md",
            "---\ngit:\n  commit_docs: false\n---\n",
        );
        world.write(SUMMARY, "---\nstatus: complete\n---\n# M001: Earlier\n");
        world.quick_job("git clean -qfdx");
        assert!(
            world.has(SUMMARY) && world.said().contains(SUMMARY),
            "{ignored}"
        );
    }
}

#[test]
fn a_workers_left_out_file_reaches_the_checkout() {
    let world = World::short();
    world.gsd.new_milestone(SHORT_GOAL, None).unwrap();
    world.must("plan_milestone", roadmap_for("M001", SHORT_GOAL));
    world.must("plan_slice", independent_tasks());
    let agent = Script::new(|turn| {
        if turn.id == T2 {
            turn.write(("certs/test.pem", "fixture\n"));
        }
        write_alone(turn);
    });
    world.auto_with(&agent, side_by_side).unwrap();
    assert_eq!(world.read("certs/test.pem"), "fixture\n");
    assert!(world.said().contains("certs/test.pem"));
    assert_eq!(world.git(&["for-each-ref", "refs/gsd"]), "");
}

/// The first slice, as two tasks that can run side by side.
pub(super) fn independent_tasks() -> serde_json::Value {
    let mut tasks = [
        task("T01", NAMES.0, &["tidy", "initials"]),
        task("T02", HELLO.0, &["hello"]),
    ];
    for task in &mut tasks {
        task["depends"] = json!([]);
    }
    json!({"id": S1, "goal": "Deliver the demo", "tasks": tasks})
}

pub(super) fn write_alone(turn: &mut Turn) {
    if turn.id == T2 {
        turn.write((HELLO.0, "def hello(name):\n    return 'Hello, ' + name\n"));
        turn.finish();
    } else {
        turn.behave();
    }
}

pub(super) fn side_by_side(options: &mut RunOptions) {
    options.jobs = 2;
    options.until = Until::Slice;
}
