use super::*;

fn visible_state(world: &World) -> String {
    world.as_person("git branch -v; git status --porcelain; cat greet/*")
}

#[test]
fn a_run_on_a_parked_milestone_leaves_anothers_task_alone() {
    let world = World::in_mid_task();
    let later = world.gsd.new_milestone("Later", None).unwrap();
    world.gsd.park(Some("M002"), "").unwrap();
    let before = visible_state(&world);
    let _ = world.auto_with(&Script::good(), |options| options.milestone = Some(later));
    assert_eq!(visible_state(&world), before);
}

#[test]
fn a_refused_undo_changes_nothing() {
    let edit = "echo '# more' >> greet/names.py";
    let refusing_hook =
        "printf '#!/bin/sh\\nexit 1' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg";
    for script in [
        &format!("{edit}; git commit -qam More"),
        edit,
        refusing_hook,
    ] {
        let world = World::short();
        world.plan();
        world.one_unit(&Script::good()).unwrap();
        world.as_person(script);
        world.must("start_task", json!({}));
        world.write(HELLO.0, DRAFT);
        let before = visible_state(&world);
        world.gsd.undo(Some(T1)).unwrap_err();
        assert_eq!(visible_state(&world), before, "{script}");
        assert_eq!(world.gsd.status().unwrap().started.len(), 1);
    }
}

#[test]
fn skipping_and_undoing_a_slice_waives_nothing() {
    let world = World::new();
    let agent = Script::good();
    world
        .auto_with(&agent, |options| options.until = Until::Slice)
        .unwrap();
    world.as_person("git rm -q greet/hello.py; git commit -qm Remove");
    world.gsd.skip(S2, "Later").unwrap();
    world.gsd.undo(Some(S2)).unwrap();
    assert!(
        blocked(world.auto(&agent))
            .reason
            .contains("relies on code that is not there")
    );
}
