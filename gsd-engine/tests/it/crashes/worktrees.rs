//! Two worktree runs and a person, stopped at any step.

use std::path::Path;

use gsd_engine::unattended::{self, Kind};

use super::{sample, states_within};
use crate::support::*;
use crate::unattended::{build_names, in_worktree, run, writing};

const JOB: &str = "Add a sign";
const SIGN: &str = "sign.txt";
const EDIT: &str = "Half an edit\n";

fn is_on_main(world: &World, path: &str) -> bool {
    !world.git(&["ls-tree", "main", path]).is_empty()
}

fn commit_own_work(world: &World) {
    if !is_on_main(world, "mine.txt") {
        world.write("mine.txt", "Mine\n");
        world.git(&["add", "mine.txt"]);
        world.git(&["commit", "-qm", "My own work"]);
    }
}

fn run_job(world: &World) {
    if !is_on_main(world, SIGN) {
        run(
            world,
            Kind::Quick,
            JOB,
            &writing(SIGN, "Welcome\n"),
            &in_worktree(),
        )
        .unwrap();
    }
}

/// Gives every command whose work is not on `main` yet. The job and the person's commit come in the middle of the
/// milestone's task.
fn evening_and_morning(world: &World) {
    let mut beside = world.beside(&world.root);
    beside.gsd = world.gsd.clone();
    let agent = Script::new(move |turn| {
        if turn.kind == "execute-task" {
            run_job(&beside);
            commit_own_work(&beside);
        }
        build_names(turn);
    });
    if !is_on_main(world, NAMES.0) {
        run(world, Kind::Milestone, GOAL, &agent, &in_worktree()).unwrap();
    }
    for id in ["M001", "Q001"] {
        let has_branch = !world
            .git(&["branch", "--list", &format!("*/{id}")])
            .is_empty();
        if has_branch {
            unattended::land(&world.gsd, Some(id), None).unwrap();
        }
    }
}

fn assert_all_landed(world: &World, state: &Path) {
    let state = state.display();
    let subjects = world.subjects("main");
    for start in ["feat(M001/S01):", "feat(Q001):", "My own work"] {
        let count = subjects
            .iter()
            .filter(|subject| subject.starts_with(start))
            .count();
        assert_eq!(count, 1, "{start} from {state}: {subjects:?}");
    }
    assert_eq!(
        world.git(&["status", "--porcelain", "--branch"]),
        "## main\n M README.md",
        "from {state}"
    );
    assert_eq!(world.read("README.md"), EDIT);
    assert_eq!(world.read(NAMES.0), NAMES.1);
    assert_eq!(world.status_of("M001"), "done", "from {state}");
    assert_eq!(
        world.git(&["worktree", "list"]).lines().count(),
        1,
        "from {state}"
    );
    // Five launches, and one more for each run that the crash cut off.
    let launches = world.gsd.launches().unwrap().len();
    assert!(
        (5..=7).contains(&launches),
        "{launches} launches from {state}"
    );
}

#[test]
fn two_worktree_runs_and_a_person_stopped_at_any_step_end_the_same() {
    let first = World::new();
    first.prefer("token_profile: budget");
    first.write("README.md", EDIT);
    // Worktrees know each other by full paths, so each state is put back in this one place.
    let site = first.scratch().join("site");
    std::fs::create_dir(&site).unwrap();
    std::fs::rename(&first.root, site.join("project")).unwrap();
    let mut world = first.beside(&site.join("project"));

    let states = states_within(&mut world, &site, evening_and_morning);
    assert_all_landed(&world, &site);
    assert!(states.len() > 100, "only {} states were seen", states.len());
    for state in &sample(&states) {
        std::fs::remove_dir_all(&site).unwrap();
        std::fs::rename(state, &site).unwrap();
        evening_and_morning(&world);
        assert_all_landed(&world, state);
    }
}
