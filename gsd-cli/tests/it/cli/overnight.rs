//! Unattended runs, as a person gives the commands. Their rules are tested in the engine.

use std::path::Path;

use super::*;

const GH: &str = r#"#!/bin/sh
case "$1 $2" in
"issue view") echo '{"number": 7, "title": "Greet guests by name", "body": "In title case.", "url": "https://example.com/7"}' ;;
"pr list") echo '[]' ;;
"pr create") cat > "$HOME/pull-request" && echo https://example.com/8 ;;
esac
"#;

fn finish_with(path: &str) -> String {
    deliver((path, "Welcome\n"))
}

#[test]
fn the_evening_and_the_morning_of_the_manual_can_be_followed() {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/overnight.md");
    let script = docs::blocks(&page, "sh run").concat();
    // A published crate has no docs folder.
    if script.is_empty() {
        return;
    }
    let cli = Cli::new();
    let bin = cli.scratch().join("bin");
    std::os::unix::fs::symlink(GSD, bin.join("gsd")).unwrap();
    write_program(&bin.join("gh"), GH);
    cli.git(&["clone", "-q", "--bare", ".", "../origin.git"]);
    cli.git(&["remote", "add", "origin", "../origin.git"]);
    cli.write_home("greeter.key", "a-made-up-key\n");

    let mut plan = roadmap("M001");
    plan["slices"].as_array_mut().unwrap().truncate(1);
    plan["secrets"] = json!([{"name": "GREETER_API_KEY", "purpose": "Looks up titles"}]);
    let mut tasks = slice_plan(S1);
    tasks["tasks"][0]["verify"] =
        json!([r#"test -n "$GREETER_API_KEY" && grep -q title greet/names.py"#]);
    let uat = json!([{"name": "Greet", "do": ["Greet Ada"], "expect": ["Hello, Ada"]}]);
    let closing = json!({"one_liner": "Greets", "narrative": "In.", "uat": uat});
    let criteria =
        json!([{"criterion": plan["success_criteria"][0], "met": true, "evidence": "Seen."}]);
    let verdict = json!({"verdict": "pass", "criteria": criteria});
    cli.on("plan-milestone", "M001", &manage("plan_milestone", &plan));
    cli.on("plan-slice", S1, &manage("plan_slice", &tasks));
    cli.on("execute-task", T1, &deliver(NAMES));
    cli.on("execute-task", T2, &deliver(HELLO));
    cli.on("complete-slice", S1, &manage("complete_slice", &closing));
    cli.on(
        "validate-milestone",
        "M001",
        &manage("validate_milestone", &verdict),
    );
    cli.on("quick-task", "Q001", &finish_with("card.txt"));

    let output = cli.program("sh").args(["-exc", &script]).output().unwrap();
    let transcript = cli.transcript("overnight.md", &output);
    assert!(output.status.success(), "{transcript}");
    assert!(
        transcript.contains("Pull request: https://example.com/8"),
        "{transcript}"
    );
    assert!(cli.read_home("pull-request").contains("Closes #7"));
    assert!(cli.read_home("gsd-night.log").contains("M001 is complete"));
    assert!(cli.has("card.txt") && cli.has(HELLO.0));
    assert_eq!(cli.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn the_controls_reach_worktree_runs_and_the_morning_screen_tells_news_once() {
    let cli = Cli::new();
    cli.on("quick-task", "Q001", &finish_with("sign.txt"));
    cli.on(
        "quick-task",
        "Q002",
        &manage("ask_user", &json!({"question": "Which ink?"})),
    );
    cli.run_all(&[
        "quick 'Add a sign' --worktree",
        "quick 'Set the ink' --worktree",
    ]);
    cli.on("quick-task", "Q002", &finish_with("ink.txt"));
    let transcript = cli.run_all(&[
        "",
        "log",
        "steer --for Q002 'Keep it short'",
        "answer Blue",
        "land Q001",
        "status",
    ]);
    assert_transcript!(transcript);

    assert_eq!(cli.json("quick").0, 0);
    let prompt = cli.last_prompt("quick-task", "Q002");
    assert!(prompt.contains("Blue") && prompt.contains("Keep it short"));
    assert!(cli.run("").contains("Since you last looked"));
    assert!(!cli.run("").contains("Since you last looked"));
}

#[test]
fn a_secret_comes_from_stdin_and_is_never_shown() {
    let cli = Cli::new();
    let mut transcript = cli.run_with_input("secret DOOR_KEY BELL_KEY", "open-sesame\nring-ring\n");
    transcript += &cli.run_all(&[
        "secret DOOR_KEY",
        "secret --remove BELL_KEY",
        "secret",
        "steer 'Say open-sesame'",
    ]);
    assert_transcript!(transcript);
}
