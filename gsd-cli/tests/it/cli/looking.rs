//! The commands that only read.

use super::*;

#[test]
fn the_plan() {
    let cli = Cli::half_done();
    cli.must("plan_slice", slice_plan(S2));
    cli.write("deep/down/file", "");
    assert_transcript!(cli.run_all(&[
        "",
        "-C deep/down status",
        "status --json",
        "list",
        "list M001/S02 --json",
        "list --type plans",
        "list M001/S01 --type summaries --json",
        "show M001 --section 'Success Criteria'",
        "show M009",
        "show M009 --json",
    ]));
}

#[test]
fn the_history() {
    let cli = Cli::half_done();
    cli.must("record", json!({"kind": "decision", "text": "Names keep their accents", "reason": "Guests asked"}));
    assert_transcript!(cli.run_all(&[
        "recall accents",
        "recall zebra",
        "recall --what-uses tidy",
        "recall --pattern-for zebra --json",
        "template select M001/S01",
        "compile M001/S01/T01",
        "compile M001/S01/T01 --json",
    ]));
    assert_eq!(cli.json("history-digest").1["slices"][0]["id"], S1);
}

#[test]
fn a_prompt_is_printed_whole_or_explained() {
    let cli = Cli::planned();
    let (_, context) = cli.json("context");
    assert!(cli.run("context").contains(context["prompt"].as_str().unwrap()));
    let explained = cli.run("context --explain");
    assert!(context["sections"].as_array().unwrap().iter().all(|it| explained.contains(it["name"].as_str().unwrap())));
    let (code, refusal) = cli.json("context --budget 50");
    assert_eq!((code, &refusal["error"]["code"]), (1, &json!("context")));
}

#[test]
fn waves_of_tasks_and_of_slices() {
    let cli = Cli::planned();
    let mut plan = slice_plan(S1);
    let mut free = task("T03", "greet/bye.py", &["bye"]);
    (free["depends"], free["title"]) = (json!([]), json!("Say \"bye\" <now>"));
    plan["tasks"].as_array_mut().unwrap().push(free);
    cli.must("plan_slice", plan);
    assert_transcript!(cli.run_all(&["waves", "waves --mermaid", "waves M001 --json", "waves M001/S02"]));
}

#[test]
fn the_doctor_shows_the_line_and_fails_on_errors() {
    let cli = Cli::planned();
    let healthy = cli.run("doctor");
    let path = ".gsd/milestones/M001/M001-ROADMAP.md";
    cli.write(path, &cli.read(path).replace("depends:[S01]", "depends:[S09]"));
    fs::remove_file(cli.root.join(".gsd/.gitignore")).unwrap();
    assert_transcript!(healthy + "\n" + &cli.run_all(&["status", "doctor", "doctor --fix --json"]));
}

#[test]
fn manage_always_replies_in_json() {
    let cli = Cli::planned();
    let too_large = " ".repeat(2 * gsd_core::limits::MAX_ACTION_BYTES);
    let inputs = [
        ("manage status", ""),
        ("manage", r#"{"action": "record", "kind": "decision", "text": "Be brief"}"#),
        ("manage record", "not json"),
        ("manage record", "[]"),
        ("manage record", &too_large),
        ("-C nowhere manage status", "{}"),
        (
            "prune",
            r#"[{"role": "user", "content": "Old"}, {"role": "user", "content": "<!-- gsd:anchor M001 -->", "x": 1}]"#,
        ),
        ("prune", "{}"),
    ];
    assert_transcript!(inputs.map(|(arguments, input)| cli.run_with_input(arguments, input)).join("\n"));
}

#[test]
fn prune_keeps_numbers_as_they_were_written() {
    let history = r#"[{"role":"user","content":"Hi","p":0.9999999999999999,"n":18446744073709551616}]"#;
    assert!(Cli::new().run_with_input("prune", history).contains(history));
}
