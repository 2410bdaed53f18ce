use super::*;

fn next_id(world: &World) -> String {
    world
        .gsd
        .new_milestone("Another goal", None)
        .unwrap()
        .to_string()
}

#[test]
fn a_goal_on_another_branch_keeps_its_id() {
    let world = World::new();
    world.git(&["switch", "-qc", "first"]);
    world.gsd.new_milestone(GOAL, None).unwrap();
    assert_eq!(world.quick_job("true"), "Q001");
    world.git(&["switch", "-q", "main"]);
    // A clone has no ledger, and knows the branch only as a remote one.
    world.git(&["clone", "-q", ".", "../clone"]);
    let clone = world.beside(&world.scratch().join("clone"));
    assert_eq!(next_id(&world), "M002");
    assert_eq!(next_id(&clone), "M002");
    assert_eq!(clone.quick_job("true"), "Q002");
}

#[test]
fn a_goal_in_another_worktree_keeps_its_id_though_plans_are_ignored() {
    let world = World::new();
    world.write(".gitignore", ".gsd/\n");
    world.commit("Ignore");
    world.git(&["worktree", "add", "-qb", "first", "../first"]);
    let first = world.beside(&world.scratch().join("first"));
    first.plan();
    assert_eq!(next_id(&world), "M002");

    // Only the slice's branch is left of it now.
    world.as_person("git worktree remove --force ../first; rm -r .gsd");
    assert_eq!(next_id(&world), "M002");
}

#[test]
fn goals_on_two_branches_each_land_on_their_own() {
    let world = World::new();
    for (branch, slice) in [("first", S1), ("second", "M002/S01")] {
        world.git(&["switch", "-qc", branch, "main"]);
        world
            .auto_with(&Script::good(), |options| options.until = Until::Slice)
            .unwrap();
        let mut landings = world.subjects(branch);
        landings.retain(|subject| subject.starts_with("feat("));
        assert_eq!(landings, [format!("feat({slice}): one greeting")]);
    }
}

#[test]
fn a_goal_in_the_flat_layout_keeps_its_id() {
    let world = World::new();
    world.write(
        ".gsd/phases/01-greetings/01-ROADMAP.md",
        "# M001: Greetings\n\n## Slices\n\n- [x] **S01: Names**\n",
    );
    assert_eq!(next_id(&world), "M002");
}
