//! Going on past a question, a failure and a conflict.

use gsd_engine::{AfterStop, Event};

use super::*;

const FREE: &str = "M001/S03";
const FAREWELL: (&str, &str) = (
    "greet/bye.py",
    "def bye(name):\n    return 'Bye, ' + name\n",
);
const HALF: (&str, &str) = ("greet/names.py", "# Half of it\n");

/// The usual milestone with a third slice that depends on nothing. `first_task` does the first task of the first.
fn with_free_slice(first_task: impl Fn(&Turn) + Send + Sync + 'static) -> Arc<Script> {
    Script::new(move |turn| match (turn.kind.as_str(), turn.id.as_str()) {
        ("plan-milestone", _) => {
            let mut plan = roadmap("M001");
            let free = json!({"id": "S03", "title": "Farewell", "risk": "low", "demo": "A guest is seen off"});
            plan["slices"].as_array_mut().unwrap().push(free);
            turn.call("plan_milestone", plan);
        }
        ("plan-slice", FREE) => {
            turn.call("plan_slice", json!({"id": FREE, "goal": "Say bye", "tasks": [task("T01", FAREWELL.0, &["bye"])]}));
        }
        ("execute-task", "M001/S03/T01") => {
            turn.write(FAREWELL);
            turn.finish();
        }
        ("execute-task", T1) => first_task(turn),
        _ => turn.behave(),
    })
}

fn keep_going(world: &World, agent: &Arc<Script>) -> Result<()> {
    world.auto_with(agent, |options| options.keep_going = true)
}

fn assert_only_the_free_slice_landed(world: &World) {
    assert_eq!(
        world.git(&["ls-tree", "-r", "--name-only", "main", "greet"]),
        FAREWELL.0
    );
    let events = world.events.lock().unwrap();
    let told = events.iter().filter(|event| {
        matches!(
            event,
            Event::Stopped {
                then: AfterStop::GoesOn,
                ..
            }
        )
    });
    assert_eq!(told.count(), 1);
}

#[test]
fn a_question_holds_up_only_its_dependents_and_its_work_comes_back() {
    let world = World::short();
    let agent = with_free_slice(|turn| {
        if turn.attempt == 1 {
            turn.write(HALF);
            turn.call("ask_user", json!({"question": "Which case?"}));
            return;
        }
        turn.shell("grep -q Half greet/names.py");
        assert!(turn.launch.prompt.contains("Title case"));
        turn.behave();
    });
    assert!(
        blocked(keep_going(&world, &agent))
            .reason
            .contains("Which case?")
    );
    assert_only_the_free_slice_landed(&world);
    assert!(
        world.gsd.status().unwrap().attention[0]
            .message
            .contains("Which case?")
    );

    world.gsd.answer("Title case").unwrap();
    world.auto(&agent).unwrap();
    world.assert_shipped();
}

#[test]
fn a_failed_task_ends_the_run_where_its_remedy_is_accepted() {
    let world = World::short();
    let agent = with_free_slice(|turn| match turn.attempt {
        1..=3 => turn.write(HALF),
        _ => turn.behave(),
    });
    assert_eq!(
        blocked(keep_going(&world, &agent)).remedy,
        format!("gsd retry {T1}")
    );
    assert_only_the_free_slice_landed(&world);
    assert_eq!(world.read(HALF.0), HALF.1);

    world.gsd.retry(Some(T1)).unwrap();
    keep_going(&world, &agent).unwrap();
    world.assert_shipped();
}

#[test]
fn a_conflict_with_the_trunk_gets_a_task_and_no_marker_lands() {
    let world = World::short();
    let agent = Script::new(|turn| {
        if turn.is("execute-task", T1) {
            turn.write(("README.md", "# The slice's\n"));
            turn.shell("git worktree add -q ../mine main && cd ../mine && echo '# Mine' > README.md && git commit -qam Mine");
            turn.shell("git worktree remove ../mine");
        }
        if !turn.is("execute-task", T2) {
            return build_names(turn);
        }
        turn.shell("grep -q '^<<<<<<<' README.md");
        turn.write(("README.md", "# Both\n"));
        turn.finish();
    });
    assert_eq!(blocked(world.auto(&agent)).remedy, "git merge main");
    keep_going(&world, &agent).unwrap();
    assert_eq!(world.git(&["show", "main:README.md"]), "# Both");
    assert_eq!(
        world.git(&["log", "main", "-S<<<<<<<", "--format=%s", "--", "README.md"]),
        ""
    );
}

#[test]
fn undoing_a_slice_withdraws_its_question() {
    let world = World::new();
    let agent = Script::first_go_at(T1, |turn| {
        drop(turn.call("ask_user", json!({"question": "Which case?"})))
    });
    blocked(world.auto(&agent));
    world.gsd.undo(Some(S1)).unwrap();
    assert_eq!(world.gsd.question(), None);
}
