//! `gsd verify change`.

use super::*;

const CHECK: &str = "sh tests/test_limit.sh";

/// A change that raises a limit, and its test's expectation with it.
fn raised_limit() -> Cli {
    let cli = Cli::new();
    let set_limit = |limit: u8| {
        cli.write("limit.txt", &format!("{limit}\n"));
        cli.write(
            "tests/test_limit.sh",
            &format!("grep -qx {limit} limit.txt\n"),
        );
    };
    set_limit(3);
    cli.commit("A limit");
    set_limit(4);
    cli
}

#[test]
fn any_change_goes_through_the_gate() {
    let cli = raised_limit();
    let justify = "--justify 'yardstick-changed tests/test_limit.sh: The limit rose'";
    insta::assert_snapshot!(cli.run_all(&[
        &format!("verify change --check '{CHECK}'"),
        &format!("verify change --check '{CHECK}' {justify}"),
        "verify change",
        "verify change --since nowhere",
    ]));
    let sarif = cli
        .gsd(&format!("verify change --check '{CHECK}' --format sarif"))
        .output()
        .unwrap();
    let log: Value = serde_json::from_slice(&sarif.stdout).unwrap();
    assert_eq!(log["runs"][0]["results"][0]["ruleId"], "yardstick-changed");
    assert!(!cli.has(".gsd"));
}

#[test]
fn a_kill_in_mid_experiment_leaves_the_work_as_it_was() {
    let cli = raised_limit();
    let test = cli.read("tests/test_limit.sh");
    // The check's parent is gsd, and it fails only while the old test is in place.
    let check = format!("{CHECK} || kill -9 $PPID");
    let mut gsd = cli.command(GSD);
    let killed = gsd
        .args(["verify", "change", "--check", &check])
        .output()
        .unwrap();
    assert_eq!(killed.status.code(), None);
    wait_until("the test is put back", || {
        cli.read("tests/test_limit.sh") == test
    });
    assert!(cli.gsd("verify change").status().unwrap().success());
    assert!(!cli.has(".git/gsd-experiment"));
}

#[test]
fn verify_with_no_item_leads_to_verify_change() {
    let cli = Cli::new();
    for arguments in ["verify", "verify main"] {
        let transcript = cli.run(arguments);
        assert!(transcript.contains("`gsd verify change`"), "{transcript}");
    }
}
