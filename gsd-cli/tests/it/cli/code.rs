//! `verify`, for items and for any code.

use super::*;

const HOLLOW: &str = "def send(card):\n    raise NotImplementedError\n";

fn with_code(cli: Cli) -> Cli {
    CODE.iter().for_each(|(path, code)| cli.write(path, code));
    cli.write("post/send.py", HOLLOW);
    cli
}

fn finding_paths(cli: &Cli, arguments: &str) -> Vec<String> {
    let (_, reply) = cli.json(arguments);
    reply["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["rule"], it["path"]).replace('"', ""))
        .collect()
}

#[test]
fn an_item_fails_passes_or_is_unproven() {
    let cli = Cli::planned();
    cli.write(NAMES.0, "def tidy(name):\n    return name.strip()\n");
    let failing = cli.run_all(&["verify", "verify exports"]);
    cli.write(NAMES.0, NAMES.1);
    assert_transcript!(
        failing + "\n" + &cli.run_all(&["verify --fresh", "verify", "verify files", "verify M001"])
    );
    let (code, reply) = cli.json("verify M001/S01/T01");
    assert_eq!(
        (code, &reply["ok"], &reply["verdict"], &reply["findings"]),
        (0, &json!(true), &json!("pass"), &json!([]))
    );
}

#[test]
fn a_missing_program_is_reported_once() {
    let cli = Cli::planned();
    cli.prefer("verification_commands: [no-such-program]");
    cli.write(NAMES.0, NAMES.1);
    let transcript = cli.run("verify M001/S01/T01");
    assert_eq!(
        transcript.matches("which is not on PATH").count(),
        1,
        "{transcript}"
    );
}

#[test]
fn static_checks_need_no_project() {
    let cli = with_code(Cli::new());
    assert_transcript!(cli.run_all(&[
        "verify stubs",
        "verify stubs greet --json",
        "verify exports greet/names.py --expect initial",
        "verify exports greet/hello.py missing.py --json",
        "verify files post/send.py --expect send --json",
        "verify imports greet/hello.py greet/names.py --symbol tidy",
        "verify imports greet/card.py greet/names.py",
        "verify imports",
    ]));
    assert!(!cli.has(".gsd"));
}

#[test]
fn paths_are_typed_from_the_working_folder_and_shown_from_the_project() {
    let cli = with_code(Cli::new());
    let absolute = format!(
        "-C greet verify stubs '{}'",
        cli.root.join("post").display()
    );
    assert_eq!(
        finding_paths(&cli, "-C greet verify stubs ../post"),
        ["stub ../post/send.py"]
    );
    assert_eq!(finding_paths(&cli, &absolute), ["stub ../post/send.py"]);
    assert_eq!(
        finding_paths(&cli, "-C post verify stubs ."),
        ["stub send.py"]
    );
    assert_eq!(
        finding_paths(
            &cli,
            "-C greet verify imports hello.py names.py --symbol tidy"
        ),
        [""; 0]
    );
    assert_eq!(
        finding_paths(&cli, "verify stubs ../home"),
        ["outside-project ../home"]
    );

    cli.gsd.init().unwrap();
    assert_eq!(
        finding_paths(&cli, "-C post verify stubs send.py"),
        ["stub post/send.py"]
    );
    assert_eq!(finding_paths(&cli, &absolute), ["stub post/send.py"]);

    fs::remove_dir_all(cli.root.join(".git")).unwrap();
    fs::remove_dir_all(cli.root.join(".gsd")).unwrap();
    assert_eq!(
        finding_paths(&cli, "-C greet verify stubs ../post"),
        ["stub ../post/send.py"]
    );
}

#[test]
fn since_a_revision_only_new_stubs_count() {
    let cli = with_code(Cli::new());
    cli.commit("An old stub");
    cli.write("post/stamp.py", &HOLLOW.replace("send", "stamp"));
    assert_eq!(
        finding_paths(&cli, "verify stubs --since HEAD"),
        ["stub post/stamp.py"]
    );
    assert_eq!(
        finding_paths(&cli, "-C post verify stubs . --since HEAD"),
        ["stub stamp.py"]
    );
    assert_eq!(
        finding_paths(&cli, "verify stubs greet --since HEAD"),
        [""; 0]
    );
    let (code, sarif) = cli.json("verify stubs . --since HEAD --format sarif");
    assert_eq!(
        (code, &sarif["runs"][0]["results"][0]["ruleId"]),
        (1, &json!("stub"))
    );
    let (_, sarif) = cli.json("-C post verify stubs . --since HEAD --format sarif");
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "post/stamp.py");
}
