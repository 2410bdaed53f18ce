use super::losses::{independent_tasks, side_by_side, write_alone};
use super::*;

#[test]
fn the_branch_and_stash_that_a_worker_deletes_come_back() {
    let world = World::short();
    world.as_person(
        "echo hidden > idea.txt; git stash push -qu -- idea.txt
        git branch wip $(git commit-tree -p HEAD -m Unmerged 'HEAD^{tree}')",
    );
    world.gsd.new_milestone(SHORT_GOAL, None).unwrap();
    world.must("plan_milestone", roadmap_for("M001", SHORT_GOAL));
    world.must("plan_slice", independent_tasks());
    let agent = Script::new(|turn| {
        if turn.id == T2 {
            turn.shell("git stash clear; git branch -D wip");
        }
        write_alone(turn);
    });
    world.auto_with(&agent, side_by_side).unwrap();
    assert!(world.said().contains("`wip` was deleted"));

    world.follow_each_way_back();
    assert_eq!(
        world.as_person("git log -1 --format=%s wip; git show 'stash^3:idea.txt'"),
        "Unmerged\nhidden"
    );
}
