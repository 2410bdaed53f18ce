use super::*;

const COMMIT_MINE: &str = "echo mine > mine.txt; git add mine.txt; git commit -qm Mine";
const COMMIT_WIP: &str = "echo wip > wip.txt; git add wip.txt; git commit -qm wip";

/// `main` has an unpushed commit, and its remote has a teammate's.
fn behind_a_remote() -> World {
    let world = World::new();
    world.as_person(
        "git clone -q . ../origin; git remote add origin ../origin; git fetch -q; git branch -qu origin/main
        echo x > local.txt; git add .; git commit -qm Unpushed
        cd ../origin; echo news > NEWS; git add .; git commit -qm News",
    );
    world
}

#[test]
fn a_persons_commit_during_a_launch_stays_theirs() {
    let mine = outside(COMMIT_MINE);
    for (script, of_job) in [
        (mine.clone(), "job.txt"),
        (format!("{mine}; {COMMIT_WIP}"), "job.txt\nwip.txt"),
        (format!("{mine}; git reset -q --hard HEAD~"), "job.txt"),
    ] {
        let world = World::short();
        world.quick_job(&script);
        assert_eq!(world.subjects("main")[..2], ["Start", "Mine"], "{script}");
        assert_eq!(world.files_of("HEAD"), of_job, "{script}");
        assert_eq!(world.git(&["log", "--format=%cn"]), "Test\nTest\nTest");
        assert_eq!(world.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn a_persons_pull_during_a_launch_stays_theirs() {
    for pull in ["git pull -q --rebase", "git pull -q --no-rebase --no-edit"] {
        let world = behind_a_remote();
        world.quick_job(&outside(pull));
        assert_eq!(world.files_of("HEAD"), "job.txt", "{pull}");
        assert_eq!(world.git(&["rev-list", "main..origin/main"]), "");
        assert!(!world.git(&["show", "HEAD"]).contains("NEWS"), "{pull}");
    }
}

#[test]
fn a_pull_during_a_task_of_a_persons_own_agent_stays_theirs() {
    let world = behind_a_remote();
    world.must("new_quick_task", json!({"goal": "Do a job"}));
    world.must("start_task", json!({"id": "Q001"}));
    world.as_person("git pull -q --rebase; echo job > job.txt");
    world.must(
        "complete_task",
        json!({"id": "Q001", "one_liner": "Did it", "narrative": "Done."}),
    );
    assert_eq!(world.files_of("HEAD"), "job.txt");
    assert!(!world.git(&["show", "HEAD"]).contains("NEWS"));
}

#[test]
fn an_unrelated_commit_during_a_task_of_a_persons_own_agent_is_not_folded() {
    let world = World::in_mid_task();
    world.as_person(COMMIT_MINE);
    world.write(HELLO.0, HELLO.1);
    world.as_person("git add greet; git commit -qm wip");
    world.must(
        "complete_task",
        json!({"id": T2, "one_liner": "Did it", "narrative": "Done."}),
    );
    assert_eq!(
        [world.files_of("HEAD~"), world.files_of("HEAD")],
        ["mine.txt", HELLO.0]
    );
}

#[test]
fn a_quick_job_during_a_paused_slice_reaches_the_trunk_and_the_slice() {
    let world = World::in_mid_task();
    world.quick_job("true");
    assert_eq!(world.files_of("main"), "job.txt");
    assert_eq!(world.git(&["branch", "--show-current"]), "gsd/M001/S01");
    assert_eq!(
        [world.read("job.txt"), world.read(HELLO.0)],
        ["Q001\n", DRAFT]
    );

    world.one_unit(&Script::good()).unwrap();
    assert_eq!(world.files_of("HEAD"), HELLO.0);
}

#[test]
fn a_trunk_that_is_checked_out_elsewhere_gets_the_work() {
    let world = World::new();
    world.plan();
    world.as_person("git worktree add -q ../other main; cd ../other; echo fix > FIX; git add .; git commit -qm Fix; echo mine >> README.md");
    world.auto(&Script::good()).unwrap();

    let other = world.beside(&world.scratch().join("other"));
    assert_eq!(
        [other.read(CARD.0), other.status_of("M001")],
        [CARD.1, "done"]
    );
    assert_eq!(other.git(&["status", "--porcelain"]), " M README.md");
    assert!(world.has("FIX"));
}

#[test]
fn a_trunk_that_cannot_be_fast_forwarded_is_left_alone_with_a_way_on() {
    let world = World::new();
    world.plan();
    world.git(&["worktree", "add", "-q", "../other", "main"]);
    let other = world.beside(&world.scratch().join("other"));
    other.write(HELLO.0, DRAFT);
    let tip = world.git(&["rev-parse", "main"]);
    world
        .auto_with(&Script::good(), |options| options.until = Until::Slice)
        .unwrap();

    assert_eq!(world.git(&["rev-parse", "main"]), tip);
    assert_eq!(other.read(HELLO.0), DRAFT);
    let merge = "git merge milestone/M001";
    assert!(world.said().contains(merge), "{}", world.said());
    other.as_person(&format!("rm -r greet; {merge}"));
    assert_eq!(other.read(HELLO.0), HELLO.1);
}

#[test]
fn steering_on_the_slice_and_on_the_trunk_both_reach_the_agent() {
    let world = World::new();
    let agent = Script::good();
    world.plan();
    world.gsd.steer("Be polite").unwrap();
    world.one_unit(&agent).unwrap();
    world.git(&["switch", "-q", "main"]);
    world.gsd.steer("Be brief").unwrap();
    world.one_unit(&agent).unwrap();
    let prompt = &agent.prompts("execute-task", T2)[0];
    assert!(prompt.contains("Be polite") && prompt.contains("Be brief"));
}
