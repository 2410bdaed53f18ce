//! A stop is shown for as long as it holds, and a person's commits are named when gsd moves them.

use gsd_engine::advice;
use gsd_engine::gsd_core::Blocked;

use super::*;

fn stopped_job(world: &World, goal: &str, agent: &Arc<Script>) -> Blocked {
    let options = RunOptions::new(agent.clone());
    blocked(world.gsd.quick(Some(goal), &options).map(drop))
}

fn asking() -> Arc<Script> {
    Script::new(|turn| {
        turn.call("ask_user", json!({"question": "Which?"}));
    })
}

fn shown_stop(world: &World) -> Option<Blocked> {
    world.gsd.status().unwrap().position.blocked
}

fn next_command(world: &World) -> String {
    advice::next_command(&world.gsd, &world.gsd.status().unwrap())
}

#[test]
fn a_quick_task_out_of_launches_is_shown_and_does_not_block_a_milestone() {
    let world = World::short();
    world.gsd.new_milestone(SHORT_GOAL, None).unwrap();
    let stop = stopped_job(&world, "One", &Script::new(|_| {}));
    world.git(&["commit", "-q", "--allow-empty", "-m", "Unrelated"]);

    let status = world.gsd.status().unwrap();
    assert_eq!(status.position.blocked, None);
    assert_eq!(status.quick_stops, [stop]);
    assert_eq!(next_command(&world), "gsd auto");

    world.write("README.md", "half\n");
    assert_eq!(next_command(&world), "gsd retry Q001");
    world.git(&["checkout", "--", "README.md"]);

    world.one_unit(&Script::good()).unwrap();
    world.gsd.retry(Some("Q001")).unwrap();
    assert!(world.gsd.status().unwrap().quick_stops.is_empty());
}

#[test]
fn each_quick_tasks_question_is_shown_with_the_command_that_answers_it() {
    let world = World::short();
    let first = stopped_job(&world, "One", &asking());
    let second = stopped_job(&world, "Two", &asking());

    let status = world.gsd.status().unwrap();
    assert_eq!(status.position.blocked, Some(second));
    assert_eq!(status.quick_stops.len(), 1);
    let remedy = &status.quick_stops[0].remedy;
    assert!(remedy.starts_with("gsd answer --for Q001"), "{remedy}");

    world.gsd.answer("That one").unwrap();
    assert_eq!(shown_stop(&world), Some(first));
}

#[test]
fn a_stop_for_uncommitted_changes_lasts_as_long_as_they_do() {
    let world = World::short();
    world.write("README.md", "mine\n");
    let stop = stopped_job(&world, "One", &Script::good());
    assert_eq!(stop.remedy, "gsd quick One --allow-dirty");

    world.write("README.md", "mine, and more\n");
    world.git(&["commit", "-q", "--allow-empty", "-m", "Unrelated"]);
    assert_eq!(shown_stop(&world), Some(stop));

    world.git(&["checkout", "--", "README.md"]);
    assert_eq!(shown_stop(&world), None);
}

#[test]
fn a_persons_commit_is_named_when_it_lands_with_a_slice_and_when_that_is_undone() {
    let world = World::short();
    world.plan();
    world.one_unit(&Script::good()).unwrap();
    world.as_person("echo mine > MINE; git add MINE; git commit -qm 'My own'");
    let mine = world.git(&["rev-parse", "HEAD"]);

    let to_landing = |options: &mut RunOptions| options.until = Until::Slice;
    world.auto_with(&Script::good(), to_landing).unwrap();
    assert!(world.said().contains("My own"));
    let message = world.git(&["log", "-1", "--format=%b", "main"]);
    assert_eq!(message.matches("Squashed-Commit").count(), 1, "{message}");
    assert!(message.contains("My own"), "{message}");

    world.events.lock().unwrap().clear();
    world.gsd.undo(Some(S1)).unwrap();
    let said = world.said();
    assert!(said.contains("My own"), "{said}");
    assert!(said.contains("git cherry-pick"), "{said}");
    world.git(&["cherry-pick", &mine]);
    assert!(world.has("MINE"));
}
