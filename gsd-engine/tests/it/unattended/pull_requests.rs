//! From an issue to a pull request, with a bare repository as the remote and a script as `gh`.

use std::fs;

use gsd_engine::gsd_core::RefusalKind;

use super::*;

/// Keeps its one pull request in `$HOME`, and replies as `gh` does.
const GH: &str = r#"#!/bin/sh
cd "$HOME" && echo "$*" >> calls
test -e logged-out && exit 4
case "$1 $2" in
"issue view") echo '{"number": 12, "title": "Tidy $(touch ran) names", "body": "In title case.", "url": "https://example.com/12", "comments": []}' ;;
"pr list") cat open 2> /dev/null || echo '[]' ;;
"pr create")
    test -e refusing && echo 'Pull requests are turned off' >&2 && exit 1
    test -e slow && echo yes > waiting && exec sleep 60
    cat > body
    case "$*" in *--draft) draft=true ;; *) draft=false ;; esac
    echo "[{\"number\": 13, \"url\": \"https://example.com/13\", \"isDraft\": $draft, \"body\": \"$(head -n 1 body)\"}]" > open
    echo https://example.com/13 ;;
"pr edit") cat > body ;;
esac
"#;

fn with_gh(mut world: World) -> World {
    let bin = world.scratch().join("bin");
    write_program(&bin.join("gh"), GH);
    let search_path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
    world.gsd = world
        .gsd
        .with_search_path(search_path)
        .with_variables([("GH_TOKEN", "made-up")]);
    world
}

fn with_remote() -> World {
    let world = with_gh(World::new());
    world.git(&["clone", "-q", "--bare", ".", "../origin.git"]);
    world.git(&["remote", "add", "origin", "../origin.git"]);
    world
}

fn from_issue() -> Unattended {
    let mut how = Unattended::default();
    how.issue = Some(12);
    how.pull_request = true;
    how
}

fn kept(world: &World, file: &str) -> String {
    fs::read_to_string(world.scratch().join("home").join(file)).unwrap_or_default()
}

fn on_remote(world: &World, branch: &str) -> String {
    world.git(&["--git-dir=../origin.git", "rev-parse", branch])
}

fn refs_and_changes(world: &World) -> [String; 2] {
    [
        world.git(&["for-each-ref"]),
        world.git(&["status", "--porcelain"]),
    ]
}

#[test]
fn an_issue_becomes_one_pull_request_however_often_it_is_run() {
    let world = with_remote();
    let trunk = on_remote(&world, "main");
    let agent = Script::new(|turn| {
        turn.shell(r#"test -z "$GH_TOKEN""#);
        if turn.kind != "execute-task" {
            return build_names(turn);
        }
        turn.write(NAMES);
        turn.call("complete_task", json!({"one_liner": "Tidy names", "narrative": "Done.", "known_issues": ["Hyphens are lost"]}));
    });
    for _ in 0..2 {
        run(&world, Kind::Milestone, "", &agent, &from_issue()).unwrap();
    }
    assert!(agent.prompts("plan-milestone", "M001")[0].contains("In title case."));
    assert_eq!(agent.units().len(), 5);
    let calls = kept(&world, "calls");
    assert_eq!(
        calls
            .matches("pr create --head milestone/M001 --base main")
            .count(),
        1
    );
    assert_eq!(calls.matches("pr edit 13").count(), 1);
    insta::assert_snapshot!(kept(&world, "body"));
    assert_eq!(
        on_remote(&world, "milestone/M001"),
        world.git(&["rev-parse", "HEAD"])
    );
    assert_eq!(on_remote(&world, "main"), trunk);
    assert_eq!(world.git(&["rev-parse", "main"]), trunk);
    assert!(!world.has("ran"));
}

#[test]
fn unfinished_work_is_a_draft_that_another_clone_finishes() {
    let world = with_remote();
    let failing = Script::new(|turn| {
        if turn.kind != "execute-task" {
            build_names(turn);
        }
    });
    blocked(run(&world, Kind::Milestone, "", &failing, &from_issue()));
    assert!(!kept(&world, "calls").contains("pr create"));
    unattended::open_pull_request(&world.gsd, None).unwrap();
    assert!(kept(&world, "calls").contains("--draft"));

    world.git(&["clone", "-q", "../origin.git", "../clone"]);
    let clone = with_gh(world.beside(&world.scratch().join("clone")));
    let agent = Script::new(|turn| build_names(turn));
    run(&clone, Kind::Milestone, "", &agent, &from_issue()).unwrap();
    assert_eq!(agent.units()[0], format!("execute-task {T1}"));
    assert!(kept(&world, "calls").ends_with("pr ready 13\n"));
}

#[test]
fn a_quick_task_gets_a_branch_and_a_push_is_never_forced() {
    let world = with_remote();
    let mut how = from_issue();
    how.worktree = true;
    run(&world, Kind::Quick, "", &writing("a.txt", "a\n"), &how).unwrap();
    assert!(kept(&world, "body").ends_with("Closes #12\n"));

    world.write("theirs.txt", "A reviewer's\n");
    world.commit("Review");
    world.git(&["push", "-q", "--force", "origin", "main:quick/Q001"]);
    let before = refs_and_changes(&world);
    let error = unattended::open_pull_request(&world.gsd, Some("Q001")).unwrap_err();
    assert!(error.hint().contains("git pull"), "{error}");
    assert_eq!(refs_and_changes(&world), before);
    let stop = shown_stop(&world).unwrap();
    assert!(stop.reason.contains("git pull"), "{stop}");
    assert_eq!(stop.remedy, "gsd pr Q001");
    assert_eq!(
        on_remote(&world, "quick/Q001"),
        world.git(&["rev-parse", "main"])
    );
}

#[test]
fn status_shows_what_keeps_finished_work_from_its_pull_request_or_the_trunk() {
    let world = with_remote();
    let refusing = world.scratch().join("home/refusing");
    write(&refusing, "");
    let agent = writing("a.txt", "a\n");
    run(&world, Kind::Quick, "", &agent, &from_issue()).unwrap_err();
    let stop = shown_stop(&world).unwrap();
    assert!(stop.reason.contains("turned off"), "{stop}");
    assert_eq!(stop.remedy, "gsd pr Q001");

    fs::remove_file(refusing).unwrap();
    let slow = world.scratch().join("home/slow");
    write(&slow, "");
    let cancel = gsd_process::Cancel::new();
    let interruptible = world.gsd.clone().with_cancel(cancel.clone());
    std::thread::scope(|scope| {
        scope.spawn(|| unattended::open_pull_request(&interruptible, Some("Q001")).is_ok());
        wait_until("gh is waiting", || !kept(&world, "waiting").is_empty());
        cancel.cancel();
    });
    let stop = shown_stop(&world).unwrap();
    assert!(stop.reason.contains("interrupted"), "{stop}");

    fs::remove_file(slow).unwrap();
    unattended::open_pull_request(&world.gsd, Some("Q001")).unwrap();
    assert_eq!(shown_stop(&world), None);

    world.write("a.txt", "edited\n");
    let before = refs_and_changes(&world);
    let stop = blocked(unattended::land(&world.gsd, Some("Q001"), None).map(drop));
    assert_eq!(refs_and_changes(&world), before);
    assert_eq!(shown_stop(&world), Some(stop));
    world.git(&["stash", "-q"]);
    assert_landing_stop_is_past(&world);
}

#[test]
fn a_missing_remote_program_or_login_is_found_before_anything_is_written() {
    let no_remote = with_gh(World::new());
    let mut no_program = with_remote();
    no_program.gsd = no_program
        .gsd
        .clone()
        .with_search_path(no_program.scratch());
    let no_login = with_remote();
    write(&no_login.scratch().join("home/logged-out"), "");
    for (world, expected) in [
        (no_remote, "no remote"),
        (no_program, "not on PATH"),
        (no_login, "not logged in"),
    ] {
        let error = run(&world, Kind::Milestone, "", &Script::good(), &from_issue()).unwrap_err();
        assert_eq!(error.refusal_kind(), Some(RefusalKind::Environment));
        assert!(error.to_string().contains(expected), "{error}");
        assert!(!world.has(".gsd"));
    }
}

#[test]
fn a_dirty_tree_stops_a_run_before_it_has_a_goal_or_a_branch() {
    let world = with_remote();
    world.write("README.md", "Half an edit\n");
    let before = refs_and_changes(&world);
    let agent = writing("a.txt", "a\n");
    let stop = blocked(run(&world, Kind::Quick, "", &agent, &from_issue()));
    assert_eq!(stop.remedy, "gsd quick --allow-dirty --issue 12 --pr");
    assert_eq!(refs_and_changes(&world), before);
    assert_eq!(shown_stop(&world), Some(stop));
}

#[test]
fn a_refusal_to_land_unfinished_work_leaves_the_trunk_checked_out() {
    let world = with_remote();
    let agent = asking("Which font?");
    blocked(run(&world, Kind::Quick, "", &agent, &from_issue()));
    world.git(&["switch", "-q", "main"]);
    let error = unattended::land(&world.gsd, Some("Q001"), None).unwrap_err();
    assert_eq!(error.refusal_kind(), Some(RefusalKind::NotReady));
    assert_eq!(world.git(&["branch", "--show-current"]), "main");
}

#[test]
fn finished_work_waits_for_its_pull_request_on_any_branch_until_the_trunk_has_it() {
    let world = with_remote();
    let agent = asking("Which font?");
    blocked(run(&world, Kind::Quick, "", &agent, &from_issue()));
    world.gsd.answer("Serif").unwrap();
    run(&world, Kind::Quick, "Q001", &agent, &Unattended::default()).unwrap();
    assert_eq!(shown_stop(&world).unwrap().remedy, "gsd pr Q001");

    write(&world.scratch().join("home/refusing"), "");
    unattended::open_pull_request(&world.gsd, Some("Q001")).unwrap_err();
    world.git(&["switch", "-q", "main"]);
    let stop = shown_stop(&world).unwrap();
    assert!(stop.reason.contains("turned off"), "{stop}");
    assert_eq!(stop.remedy, "git switch quick/Q001 && gsd pr Q001");

    world.git(&["merge", "-q", "quick/Q001"]);
    assert_eq!(shown_stop(&world), None);
}
