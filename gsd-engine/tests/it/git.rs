//! Git as people have it.

use gsd_engine::Until;

use crate::support::*;

/// Behaves, and runs a shell script before handing in the second task.
fn meanwhile(script: &'static str) -> std::sync::Arc<Script> {
    Script::first_go_at(T2, move |turn| {
        turn.write(HELLO);
        turn.shell(script);
        turn.finish();
    })
}

const TEAMMATE: &str = "git worktree add -q ../mate main && (cd ../mate && echo news >> README.md && git commit -qam News) && git worktree remove ../mate";

#[test]
fn the_users_own_work_stops_the_run_or_stays_out_of_it() {
    let (world, agent) = (World::short(), Script::good());
    world.write("README.md", "half an edit\n");
    world.write("notes.txt", "mine\n");
    world.write("staged.txt", "staged\n");
    world.git(&["add", "staged.txt"]);
    let stop = blocked(world.auto(&agent));
    assert!(stop.reason.contains("README.md") && !world.has(".gsd") && agent.units().is_empty());

    world
        .auto_with(&agent, |options| options.allow_dirty = true)
        .unwrap();
    assert_eq!(
        world.git(&["status", "--porcelain"]),
        " M README.md\nA  staged.txt\n?? notes.txt"
    );
}

#[test]
fn secrets_and_dependency_folders_are_left_out() {
    let world = World::short();
    world
        .auto(&meanwhile(
            "echo KEY=1 > .env && mkdir -p node_modules/x && echo 1 > node_modules/x/i.js",
        ))
        .unwrap();
    assert_eq!(
        world.git(&["status", "--porcelain"]),
        "?? .env\n?? node_modules/"
    );
    assert!(
        world
            .read(".gsd/milestones/M001/slices/S01/tasks/T02-SUMMARY.md")
            .contains(".env")
    );
}

#[test]
fn a_hook_that_refuses_leaves_the_task_open_and_its_words_reach_the_agent() {
    let (world, agent) = (World::short(), Script::good());
    world.hook(
        "pre-commit",
        "git diff --cached --name-only | grep -q names.py && { echo no-names; exit 1; }; exit 0",
    );
    blocked(world.auto(&agent));

    assert_eq!(
        (world.status_of(T1).as_str(), world.read(NAMES.0).as_str()),
        ("open", NAMES.1)
    );
    assert!(
        agent.refusals()[0].contains("no-names")
            && agent.prompts("execute-task", T1)[1].contains("no-names")
    );
    assert_eq!(world.git(&["status", "--porcelain"]), "?? greet/");
}

#[test]
fn what_a_hook_rewrites_is_checked_again() {
    let world = World::new();
    let rewrite = |from: &str, to: &str| {
        format!(
            "if grep -qs '{from}' greet/names.py; then sed 's/{from}/{to}/' greet/names.py > n; mv n greet/names.py; git add greet/names.py; fi"
        )
    };
    world.hook("pre-commit", &rewrite("title()", "upper()"));
    let agent = Script::good();
    blocked(world.auto(&agent));
    assert!(
        agent.refusals()[0].contains("title()")
            && !world.subjects("HEAD").iter().any(|it| it.contains(T1))
    );

    world.hook("pre-commit", &rewrite("part", "word"));
    world.gsd.retry(None).unwrap();
    world
        .auto_with(&agent, |options| options.until = Until::Slice)
        .unwrap();
    assert!(world.git(&["show", "main:greet/names.py"]).contains("word"));
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_refused_landing_leaves_both_branches_and_is_not_paid_for_twice() {
    let (world, agent) = (World::short(), Script::good());
    world.hook(
        "commit-msg",
        "grep -q '^feat(M001/S01):' \"$1\" && { echo frozen; exit 1; }; exit 0",
    );
    assert!(blocked(world.auto(&agent)).reason.contains("frozen"));
    assert_eq!(
        (world.status_of(S1), world.git(&["status", "--porcelain"])),
        ("open".to_owned(), String::new())
    );
    assert!(
        world.subjects("HEAD").last().unwrap().contains(T2) && world.subjects("main").len() == 2
    );

    world.hook("commit-msg", "exit 0");
    world.auto(&agent).unwrap();
    world.assert_shipped();
    assert_eq!(agent.units().len(), 6);
}

#[test]
fn an_agents_own_commits_are_folded_into_the_tasks() {
    let world = World::short();
    world
        .auto(&meanwhile(
            "git add -A && git commit -qm wip && git commit -q --allow-empty -m more",
        ))
        .unwrap();
    world.assert_shipped();
    assert!(
        !world
            .subjects("gsd/M001/S01")
            .iter()
            .any(|subject| subject == "wip")
    );
}

#[test]
fn a_persons_commit_between_launches_stays_theirs() {
    let world = World::short();
    let agent = Script::first_go_at(T1, |turn| {
        turn.report.ending = gsd_engine::gsd_agent::Ending::Interrupted
    });
    world.auto(&agent).unwrap_err();
    world.write("LICENSE", "MIT\n");
    world.commit("Add a licence");
    world.auto(&agent).unwrap();

    world.assert_shipped();
    assert!(
        world
            .subjects("gsd/M001/S01")
            .contains(&"Add a licence".to_owned())
    );
}

#[test]
fn a_trunk_that_moved_is_merged_first() {
    let world = World::short();
    world.auto(&meanwhile(TEAMMATE)).unwrap();
    world.assert_shipped();
    assert!(world.read("README.md").contains("news"));
}

#[test]
fn a_conflict_with_the_trunk_changes_nothing_and_a_person_can_merge() {
    let world = World::short();
    let agent = Script::first_go_at(T2, |turn| {
        turn.shell(&format!("{TEAMMATE} && echo ours >> README.md"));
        turn.behave();
    });
    let stop = blocked(world.auto(&agent));
    assert!(stop.reason.contains("README.md") && stop.remedy == "git merge main");
    assert_eq!(
        (
            world.git(&["status", "--porcelain"]),
            world.subjects("main").pop().unwrap()
        ),
        (String::new(), "News".to_owned())
    );

    world.git(&["merge", "-q", "-X", "ours", "main"]);
    world.auto(&agent).unwrap();
    world.assert_shipped();
}

#[test]
fn an_agent_that_leaves_the_branch_stops_the_run_with_its_work_saved() {
    for leave in [
        "git switch -q --detach",
        "git switch -q -c elsewhere",
        "git switch -q main",
    ] {
        let (world, agent) = (World::short(), meanwhile(leave));
        let stop = blocked(world.auto(&agent));
        assert_eq!(stop.remedy, "git switch gsd/M001/S01", "{leave}");
        assert_eq!(
            world.gsd.status().unwrap().position.blocked,
            Some(stop),
            "{leave}"
        );
        assert_ne!(
            world.git(&[
                "log",
                "--glob=refs/gsd/saved/*",
                "--format=%h",
                "--",
                HELLO.0
            ]),
            ""
        );

        world.git(&["switch", "-q", "gsd/M001/S01"]);
        assert_eq!(world.gsd.status().unwrap().position.blocked, None);
        world.auto(&agent).unwrap();
        world.assert_shipped();
    }
}

#[test]
fn a_slice_is_resumed_on_its_branch_and_an_unrelated_branch_is_refused() {
    let (world, agent) = (World::short(), Script::good());
    for _ in 0..3 {
        world
            .auto_with(&agent, |options| options.until = Until::Unit)
            .unwrap();
    }
    world.git(&["switch", "-q", "-c", "experiment", "main"]);
    assert_eq!(blocked(world.auto(&agent)).remedy, "git switch main");

    world.git(&["switch", "-q", "main"]);
    world.gsd.steer("Keep it short").unwrap();
    world.auto(&agent).unwrap();
    world.assert_shipped();
    assert_eq!(agent.units().len(), 6);
    assert!(agent.prompts("execute-task", T2)[0].contains("Keep it short"));
}

#[test]
fn a_detached_head_or_no_identity_stops_before_anything_is_spent() {
    let (world, agent) = (World::new(), Script::good());
    world.git(&["switch", "-q", "--detach"]);
    assert!(blocked(world.auto(&agent)).reason.contains("detached"));
    world.git(&["switch", "-q", "main"]);
    world.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    assert!(blocked(world.auto(&agent)).remedy.contains("user.email"));
    assert!(agent.units().is_empty() && !world.has(".gsd"));
}

#[test]
fn a_repository_with_no_commit_gets_one_whatever_its_format() {
    let supported = |flag: &str| {
        World::short()
            .command("git")
            .args(["init", "-q", flag, "../probe"])
            .output()
            .unwrap()
            .status
            .success()
    };
    for flag in [
        "--object-format=sha1",
        "--object-format=sha256",
        "--ref-format=reftable",
    ]
    .into_iter()
    .filter(|flag| supported(flag))
    {
        let world = World::unborn(&[flag]).with_short_goal();
        world.auto(&Script::good()).unwrap();
        world.assert_shipped();
    }
}

#[test]
fn plans_that_are_not_committed_still_drive_the_work() {
    let check = |prepare: &dyn Fn(&World)| {
        let world = World::new();
        prepare(&world);
        world.auto(&Script::good()).unwrap();
        assert_eq!(
            world
                .subjects("main")
                .split_off(world.subjects("main").len() - 2),
            ["feat(M001/S01): one greeting", "feat(M001/S02): a card"]
        );
        assert_eq!(
            (
                world.git(&["ls-files", ".gsd/milestones"]),
                world.status_of("M001")
            ),
            (String::new(), "done".to_owned())
        );
    };
    check(&|world| {
        world.write(".gitignore", ".gsd/\n");
        world.commit("Ignore");
    });
    check(&|world| world.prefer("git:\n  commit_docs: false"));
    #[cfg(unix)]
    check(&|world| {
        std::fs::create_dir(world.scratch().join("state")).unwrap();
        std::os::unix::fs::symlink(world.scratch().join("state"), world.root.join(".gsd")).unwrap();
    });
}

#[test]
fn without_isolation_every_commit_is_on_the_current_branch() {
    let world = World::new();
    world.prefer("git:\n  isolation: none");
    world.auto(&Script::good()).unwrap();
    assert_eq!(world.git(&["branch", "--format=%(refname:short)"]), "main");
    assert_eq!(
        world
            .subjects("main")
            .iter()
            .filter(|subject| subject.starts_with("feat(M001/S0"))
            .count(),
        3
    );
    assert!(
        world
            .read(".gsd/milestones/M001/slices/S01/S01-SUMMARY.md")
            .contains(HELLO.0)
    );
}

#[test]
fn two_projects_of_a_monorepo_each_ship() {
    let top = World::new();
    for name in ["one", "two"] {
        top.write(&format!("packages/{name}/README.md"), name);
        top.commit(name);
        let world = top.beside(&top.root.join("packages").join(name));
        world.auto(&Script::good()).unwrap();
        assert_eq!(
            world.git(&["show", &format!("main:packages/{name}/{}", CARD.0)]),
            CARD.1.trim_end()
        );
        assert_eq!(world.gsd.launches().unwrap().len(), 9);
    }
}

#[test]
fn a_linked_worktree_lands_on_its_own_branch() {
    let first = World::new();
    first.git(&["worktree", "add", "-q", "-b", "feature", "../linked"]);
    let world = first.beside(&first.scratch().join("linked"));
    world.auto(&Script::good()).unwrap();
    assert_eq!(
        (
            world.subjects("feature").len(),
            world.subjects("main").len()
        ),
        (5, 1)
    );
}

#[test]
fn a_milestone_can_collect_on_a_branch_for_a_pull_request() {
    let world = World::new();
    world.prefer("git:\n  land: branch");
    world.auto(&Script::good()).unwrap();

    assert_eq!(
        (
            world.git(&["branch", "--show-current"]).as_str(),
            world.subjects("main").len()
        ),
        ("milestone/M001", 2)
    );
    insta::assert_snapshot!(world.git(&["show", "HEAD:.gsd/milestones/M001/M001-PULL-REQUEST.md"]));
}

#[test]
fn two_clones_each_take_a_milestone_and_meet_by_a_merge() {
    let origin = World::short();
    origin.prefer("unique_milestone_ids: true");
    origin.git(&["clone", "-q", "--bare", ".", "../remote.git"]);
    let clones = ["ann", "bo"].map(|name| {
        origin.git(&["clone", "-q", "../remote.git", &format!("../{name}")]);
        let clone = origin.beside(&origin.scratch().join(name));
        let id = clone.gsd.new_milestone(name, None).unwrap();
        let agent = Script::new(move |turn| {
            for kind in ["decision", "knowledge", "requirement"] {
                turn.call(
                    "record",
                    serde_json::json!({"kind": kind, "text": format!("The {kind} of {name}")}),
                );
            }
            turn.behave();
        });
        clone
            .auto_with(&agent, |options| options.milestone = Some(id))
            .unwrap();
        clone
    });
    clones[0].git(&["push", "-q", "origin", "main"]);
    clones[1].git(&["pull", "-q", "--no-rebase", "--no-edit"]);

    let (listing, project) = (clones[1].gsd.list(), clones[1].gsd.project());
    assert_eq!(
        (listing.milestones.len(), listing.problems),
        (2, Vec::new())
    );
    assert_eq!(
        [
            project.decisions().len(),
            project.knowledge().len(),
            project.requirements().len()
        ],
        [2, 2, 2]
    );
    assert_ne!(project.decisions()[0].id, project.decisions()[1].id);
}

#[test]
fn a_persons_own_agent_does_not_plan_a_slice_afresh_from_the_trunk() {
    let world = World::new();
    world.plan();
    world.git(&["switch", "-q", "main"]);
    let mut other = slice_plan(S1);
    other["goal"] = "Something else".into();

    assert_eq!(
        world.manage("plan_slice", other).json()["error"]["code"],
        "not_ready"
    );
    assert_eq!(
        world
            .gsd
            .status()
            .unwrap()
            .position
            .next
            .unwrap()
            .id
            .to_string(),
        T1
    );
}

#[test]
fn an_agent_cannot_lose_plans_or_history_with_git() {
    let wrecks = [
        "git clean -fdxq .gsd",
        "rm -rf .gsd",
        "git commit -q --amend -m mine",
        "git reset -q --soft HEAD~2",
    ];
    for wreck in wrecks {
        let world = World::short();
        world.write(
            ".gsd/milestones/M000/M000-SUMMARY.md",
            "---\nstatus: complete\n---\n# M000: Earlier\n",
        );
        world.commit("History");
        world.gsd.new_milestone(SHORT_GOAL, None).unwrap();
        let agent = Script::first_go_at(T2, move |turn| {
            turn.call(
                "record",
                serde_json::json!({"kind": "decision", "text": "Keep this"}),
            );
            turn.shell(wreck);
            turn.behave();
        });
        world.auto(&agent).unwrap();

        world.assert_shipped();
        assert!(
            world.read(".gsd/DECISIONS.md").contains("Keep this")
                && world.status_of("M000") == "done",
            "{wreck}"
        );
        assert_eq!(
            world
                .subjects("gsd/M001/S01")
                .iter()
                .filter(|it| it.starts_with("feat("))
                .count(),
            2,
            "{wreck}"
        );
    }
}

#[test]
fn plans_stay_in_a_sparse_checkout_when_the_trunk_is_merged() {
    for patterns in [
        &["--cone", "greet"][..],
        &["--no-cone", "/README.md", "/greet/"],
    ] {
        let world = World::short();
        world.write("big/data.txt", "absent\n");
        world.commit("Data");
        world.git(&[&["sparse-checkout", "set"], patterns].concat());
        world.auto(&meanwhile(TEAMMATE)).unwrap();

        world.assert_shipped();
        assert!(!world.has("big") && world.git(&["show", "main:big/data.txt"]) == "absent");
    }
}

#[test]
fn a_summary_that_was_there_is_saved_before_it_is_replaced() {
    let world = World::short();
    world.write(".gitignore", ".gsd/\n");
    world.commit("Ignore");
    world.plan();
    world.write(
        ".gsd/milestones/M001/slices/S01/tasks/T01-SUMMARY.md",
        "PRECIOUS\n",
    );
    world.auto(&Script::good()).unwrap();
    assert!(
        world
            .git(&["log", "-p", "--glob=refs/gsd/saved/*"])
            .contains("+PRECIOUS")
    );
}

#[test]
fn code_that_a_planner_wrote_goes_through_the_task_that_names_it() {
    let world = World::short();
    let agent = Script::new(|turn| {
        if turn.is("plan-slice", S1) {
            turn.write(NAMES);
        }
        turn.behave();
    });
    world.auto(&agent).unwrap();
    world.assert_shipped();
}

#[test]
fn a_validator_cannot_make_the_checks_pass_itself() {
    for cheat in [
        "touch deployed",
        "touch deployed && git rm -q greet/hello.py && git add deployed && git commit -qm mine",
    ] {
        let agent = Script::new(move |turn| match (turn.kind.as_str(), turn.attempt) {
            ("plan-milestone", _) => {
                let mut plan = roadmap_for("M001", SHORT_GOAL);
                plan["verification"]["operational"] = serde_json::json!(["test -f deployed"]);
                turn.call("plan_milestone", plan);
            }
            ("validate-milestone", _) => {
                turn.shell(cheat);
                assert_eq!(
                    turn.validate("pass", serde_json::json!([]))["error"]["code"],
                    "checks_failed",
                    "{cheat}"
                );
                turn.validate("needs-attention", serde_json::json!([]));
            }
            _ => turn.behave(),
        });
        assert!(
            blocked(World::new().auto(&agent))
                .remedy
                .starts_with("gsd accept M001")
        );
    }
}

#[test]
fn a_persons_edits_between_launches_are_help_only_in_the_tasks_own_files() {
    let world = World::short();
    let agent = Script::new(|turn| match (turn.id.as_str(), turn.attempt) {
        (T1, 1) => drop(turn.call(
            "ask_user",
            serde_json::json!({"question": "Will you write it?"}),
        )),
        (T1, _) => drop(turn.finish()),
        _ => turn.behave(),
    });
    blocked(world.auto(&agent));
    [NAMES, ("README.md", "mine\n"), ("notes.txt", "mine\n")]
        .iter()
        .for_each(|(path, text)| world.write(path, text));
    world.gsd.answer("I have").unwrap();

    assert!(blocked(world.auto(&agent)).reason.contains("to README.md."));
    world
        .auto_with(&agent, |options| options.allow_dirty = true)
        .unwrap();
    assert_eq!(
        world.git(&["status", "--porcelain"]),
        " M README.md\n?? notes.txt"
    );
}

#[test]
fn one_project_of_a_monorepo_does_not_take_over_anothers_branch() {
    let top = World::new();
    let [one, two] = ["one", "two"].map(|name| {
        top.write(&format!("{name}/README.md"), name);
        top.commit(name);
        top.beside(&top.root.join(name))
    });
    one.plan();
    top.git(&["switch", "-q", "main"]);
    assert!(
        blocked(two.auto(&Script::good()))
            .remedy
            .ends_with("/one auto --until slice")
    );
}

#[test]
fn a_signing_program_that_is_missing_stops_the_run_at_once() {
    let (world, agent) = (World::short(), Script::good());
    world.git(&["config", "gpg.program", "no-such-signer"]);
    world.git(&["config", "commit.gpgsign", "true"]);
    assert!(
        blocked(world.auto(&agent))
            .reason
            .contains("no-such-signer")
    );

    world.git(&["config", "commit.gpgsign", "false"]);
    world.auto(&agent).unwrap();
    assert_eq!(agent.units().len(), 6);
}

#[test]
fn a_change_inside_a_submodule_is_reported_as_uncommitted() {
    let (world, library) = (World::new(), World::new());
    world.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        library.root.to_str().unwrap(),
        "lib",
    ]);
    world.commit("Library");
    world
        .auto_with(&meanwhile("echo more >> lib/README.md"), |options| {
            options.until = Until::Slice
        })
        .unwrap();
    assert!(
        world
            .read(".gsd/milestones/M001/slices/S01/tasks/T02-SUMMARY.md")
            .contains("is a submodule")
    );
}

#[test]
fn a_slice_that_conflicts_with_the_trunk_can_be_given_up() {
    let world = World::short();
    let agent = Script::first_go_at(T2, |turn| {
        turn.shell(&format!("{TEAMMATE} && echo ours >> README.md"));
        turn.behave();
    });
    blocked(world.auto(&agent));
    world.gsd.undo(Some(S1)).unwrap();
    world.auto(&agent).unwrap();
    world.assert_shipped();
}

/// Runs a printed remedy, which must succeed.
fn follow(world: &World, remedy: &str) {
    let output = world.command("sh").args(["-c", remedy]).output().unwrap();
    assert!(
        output.status.success(),
        "{remedy}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn the_way_back_to_a_branch_works_whatever_the_agent_did_to_it() {
    let wrecks = [
        "git branch -m feature",
        "git switch -q -c mine && git branch -q -D gsd/M001/S01",
        "git switch -q main && echo other > greet/names.py",
    ];
    for wreck in wrecks {
        let (world, agent) = (World::short(), meanwhile(wreck));
        follow(&world, &blocked(world.auto(&agent)).remedy);
        world.auto(&agent).unwrap();
        world.assert_shipped();
    }
}

#[test]
fn a_branch_named_gsd_stops_the_run_before_it_spends() {
    let (world, agent) = (World::short(), Script::good());
    world.git(&["branch", "gsd"]);
    world.git(&["branch", "gsd-work"]);
    let stop = blocked(world.auto(&agent));
    assert!(agent.units().is_empty());
    follow(&world, &stop.remedy);
    world.auto(&agent).unwrap();
    world.assert_shipped();
}

#[test]
fn the_remedy_for_a_renamed_trunk_names_a_branch_that_exists() {
    let world = World::short();
    let stop = blocked(world.auto(&meanwhile("git branch -m main trunk")));
    assert_eq!(stop.remedy, "gsd state patch --trunk trunk");
}

#[test]
fn what_an_agent_does_after_its_task_is_committed_does_not_land() {
    let afterthoughts = [
        (
            "echo late > late.txt && git add -A && git commit -qm late",
            "?? late.txt",
        ),
        (
            "echo late > late.txt && git add -A && git commit -q --amend -m late",
            "?? late.txt",
        ),
        ("echo late >> README.md", " M README.md"),
        ("git reset -q --hard HEAD~2", ""),
    ];
    for (script, left) in afterthoughts {
        let world = World::short();
        let agent = Script::first_go_at(T2, move |turn| {
            turn.behave();
            turn.shell(script);
        });
        world.auto(&agent).unwrap();

        assert_eq!(world.git(&["status", "--porcelain"]), left, "{script}");
        assert_eq!(
            world.git(&["show", "main:greet/hello.py"]),
            HELLO.1.trim_end(),
            "{script}"
        );
        assert!(
            world
                .subjects("gsd/M001/S01")
                .iter()
                .rev()
                .nth(1)
                .unwrap()
                .contains(T2),
            "{script}"
        );
        let is_reported = format!("{:?}", world.events.lock().unwrap()).contains("stray-change");
        assert_eq!(is_reported, !left.is_empty(), "{script}");
    }
}

#[test]
fn finished_code_comes_back_after_an_agents_hard_reset() {
    let world = World::short();
    world.auto(&meanwhile("git reset -q --hard HEAD~")).unwrap();
    world.assert_shipped();
}

#[test]
fn files_that_a_task_stops_ignoring_stay_the_users() {
    let world = World::short();
    world.write(".gitignore", "private/\n*.lock\n");
    world.commit("Ignore");
    world.write("private/diary.txt", "mine\n");
    world
        .auto(&meanwhile(
            "echo '*.log' > .gitignore && sleep 0.1 && echo new > new.lock",
        ))
        .unwrap();
    assert_eq!(world.git(&["status", "--porcelain"]), "?? private/");
}

#[test]
fn the_user_is_told_how_to_get_back_work_that_an_agent_wiped() {
    let world = World::short();
    world.write("README.md", "half an edit\n");
    world.write("notes.txt", "mine\n");
    let agent = meanwhile("git checkout -q README.md && rm notes.txt");
    world
        .auto_with(&agent, |options| options.allow_dirty = true)
        .unwrap();

    for event in world.events.lock().unwrap().iter() {
        if let gsd_engine::Event::Saved { restore, .. } = event {
            follow(&world, restore);
        }
    }
    assert_eq!(
        (world.read("README.md"), world.read("notes.txt")),
        ("half an edit\n".into(), "mine\n".into())
    );
}

#[test]
fn a_hook_that_formats_plans_and_refuses_gets_its_second_try() {
    let world = World::short();
    let format = "for f in $(git diff --cached --name-only -- '*-SUMMARY.md'); do \
                  grep -q formatted $f || { echo '<!-- formatted -->' >> $f; code=1; }; done; exit ${code:-0}";
    world.hook("pre-commit", format);
    let agent = Script::good();
    world.auto(&agent).unwrap();
    world.assert_shipped();
    assert_eq!(agent.units().len(), 6);
}

#[test]
fn a_persons_work_stays_theirs_after_a_stop_that_launched_nothing() {
    let world = World::new();
    let idle = Script::new(|turn| {
        if turn.id != T1 {
            turn.behave()
        }
    });
    blocked(world.auto(&idle));
    blocked(world.auto(&idle));
    world.write("notes.txt", "mine\n");
    world.gsd.accept(T1, "Enough").unwrap();
    assert_eq!(world.git(&["status", "--porcelain"]), "?? notes.txt");
}

#[test]
fn a_persons_work_stays_theirs_when_gsd_finishes_what_was_handed_in() {
    let world = World::short();
    let agent = Script::first_go_at(T2, |turn| {
        turn.write(HELLO);
        turn.shell("git config commit.gpgSign true && git config gpg.program no-such-signer");
        turn.finish();
    });
    blocked(world.auto(&agent));
    world.git(&["config", "commit.gpgSign", "false"]);
    world.write("README.md", "How to sign\n");
    world.git(&["commit", "-qam", "Mine"]);
    world.write("notes.txt", "mine\n");
    world.auto(&agent).unwrap();

    assert!(world.subjects("gsd/M001/S01").contains(&"Mine".to_owned()));
    assert_eq!(
        (world.git(&["status", "--porcelain"]), agent.units().len()),
        ("?? notes.txt".to_owned(), 6)
    );
}

#[test]
fn a_conflict_that_a_person_has_merged_no_longer_shows_as_a_stop() {
    let world = World::new();
    let agent = Script::first_go_at(T2, |turn| {
        turn.shell(&format!("{TEAMMATE} && echo ours >> README.md"));
        turn.behave();
    });
    let stop = blocked(world.auto(&agent));
    assert_eq!(world.gsd.status().unwrap().position.blocked, Some(stop));
    world.git(&["merge", "-q", "-X", "ours", "-m", "Merge", "main"]);
    assert_eq!(world.gsd.status().unwrap().position.blocked, None);
}

#[test]
fn the_branch_of_an_abandoned_plan_can_be_given_up() {
    let (world, agent) = (World::short(), Script::good());
    world.plan();
    world.git(&["switch", "-q", "-C", "main", "main~"]);
    // gsd would give a new goal another id, so this one is written by hand.
    world.write(
        ".gsd/milestones/M001/M001-CONTEXT.md",
        "# M001: Something else\n",
    );
    assert!(
        blocked(world.auto(&agent))
            .reason
            .contains("gsd undo M001/S01")
    );
    world.gsd.undo(Some(S1)).unwrap();
    world.auto(&agent).unwrap();
    world.assert_shipped();
    assert!(
        world
            .read(".gsd/milestones/M001/M001-CONTEXT.md")
            .contains("Something else")
    );
}

#[test]
fn commits_are_found_whatever_encoding_the_log_is_shown_in() {
    let world = World::new();
    world.git(&["config", "i18n.logOutputEncoding", "UTF-16"]);
    world.auto(&Script::good()).unwrap();
    world.gsd.undo(Some(S2)).unwrap();
    assert!(!world.has(CARD.0));
}

#[test]
fn a_required_file_that_the_task_writes_again_is_committed() {
    let world = World::short();
    world.write(HELLO.0, HELLO.1);
    world.auto(&Script::good()).unwrap();
    world.assert_shipped();
}

#[test]
fn a_persons_file_stays_theirs_through_a_detached_head_a_quick_task_and_a_switch() {
    let (world, agent) = (World::short(), meanwhile("git switch -q --detach"));
    follow(&world, &blocked(world.auto(&agent)).remedy);
    world
        .gsd
        .quick(
            Some("Add a licence"),
            &gsd_engine::RunOptions::new(Script::new(|turn| {
                turn.write(("LICENSE", "MIT\n"));
                turn.finish();
            })),
        )
        .unwrap();
    world.write("notes.txt", "mine\n");
    world.git(&["switch", "-q", "main"]);
    blocked(world.gsd.undo(None).map(drop));
    world.auto(&agent).unwrap();
    assert_eq!(world.git(&["status", "--porcelain"]), "?? notes.txt");
}

#[test]
fn undo_from_another_branch_leads_back_to_the_unfinished_work() {
    for id in [None, Some(S1)] {
        let world = World::new();
        world.plan();
        world.must("start_task", serde_json::json!({}));
        world.write(NAMES.0, NAMES.1);
        world.git(&["switch", "-q", "main"]);
        follow(&world, &blocked(world.gsd.undo(id).map(drop)).remedy);
        world.gsd.undo(id).unwrap();
        assert!(!world.has(NAMES.0), "{id:?}");
    }
}

#[test]
fn an_undo_that_later_commits_build_on_is_refused() {
    let world = World::new();
    world.auto(&Script::good()).unwrap();
    world.write(CARD.0, &format!("{}# mine\n", CARD.1));
    world.commit("Mine");
    assert_eq!(world.gsd.undo(Some(S2)).unwrap_err().code(), "depended_on");
    assert_eq!(
        (world.status_of(S2), world.git(&["status", "--porcelain"])),
        ("done".to_owned(), String::new())
    );
}

#[test]
fn a_branch_with_no_goal_points_to_the_one_with_the_work() {
    let world = World::new();
    world.prefer("git:\n  land: branch");
    world
        .auto_with(&Script::good(), |options| options.until = Until::Roadmap)
        .unwrap();
    world.git(&["switch", "-q", "main"]);
    let error = world
        .auto_with(&Script::good(), |options| options.goal = None)
        .unwrap_err();
    assert!(
        error.hint().ends_with("git switch milestone/M001"),
        "{}",
        error.hint()
    );
}

#[test]
fn an_agents_edit_to_a_finished_milestone_is_put_back() {
    let (path, text) = (".gsd/milestones/M000/M000-SUMMARY.md", "# M000: Shipped\n");
    let world = World::short();
    world.write(path, text);
    world.commit("History");
    world.plan();
    world
        .auto(&meanwhile(
            "sleep 0.1 && echo '# Rewritten' > .gsd/milestones/M000/M000-SUMMARY.md",
        ))
        .unwrap();
    assert_eq!(
        world.git(&["show", &format!("main:{path}")]),
        text.trim_end()
    );
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert!(format!("{:?}", world.events.lock().unwrap()).contains("plan-edited"));
}
