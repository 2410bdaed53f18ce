//! Each bad start gets one message with the way out, before anything is spent.

use super::*;

fn without_agent(cli: &Cli, arguments: &str) -> String {
    cli.transcript(
        arguments,
        &cli.gsd(arguments)
            .env_remove("GSD_AGENT_CMD")
            .output()
            .unwrap(),
    )
}

#[test]
fn no_git() {
    let cli = Cli::new();
    fs::remove_dir_all(cli.root.join(".git")).unwrap();
    assert_transcript!(
        ["", "auto Greet", "quick Greet"]
            .map(|it| without_agent(&cli, it))
            .join("\n")
    );
    assert!(!cli.has(".gsd"));
}

#[test]
fn no_agent() {
    let cli = Cli::new();
    let commands = [
        "auto Greet",
        "auto Greet --agent codex",
        "auto Greet --agent api",
        "auto Greet --agent-cmd ''",
    ];
    assert_transcript!(commands.map(|it| without_agent(&cli, it)).join("\n"));
    assert!(!cli.has(".gsd"));
}

#[test]
fn no_goal() {
    let cli = Cli::new();
    let commands = [
        "",
        "auto",
        "next",
        "quick",
        "discuss",
        "auto --spec missing.md",
        "status",
        "list",
    ];
    assert_transcript!(commands.map(|it| without_agent(&cli, it)).join("\n"));
    assert!(!cli.has(".gsd"));
}

#[test]
fn dirty_tree() {
    let cli = Cli::new();
    cli.write("README.md", "Half an edit\n");
    assert_transcript!(cli.run_all(&[
        "auto 'Greet guests'",
        "auto --spec README.md",
        "quick -- 'Tidy names'"
    ]));
    assert!(cli.gsd.launches().unwrap().is_empty());

    cli.on("quick-task", "Q001", &deliver(NAMES));
    let remedy = cli.json("quick 'Tidy names'").1["error"]["hint"]
        .as_str()
        .unwrap()
        .replacen("gsd ", "", 1);
    assert!(cli.run(&remedy).ends_with("--- exit 0\n"));
}

#[test]
fn nothing_left_to_do_needs_no_agent() {
    let cli = Cli::new();
    cli.auto(&Script::good()).unwrap();
    assert_transcript!(
        ["auto", "status"]
            .map(|it| without_agent(&cli, it))
            .join("\n")
    );
}

#[test]
fn plans_of_gsd_1_lead_to_migrate() {
    let cli = Cli::new();
    cli.write(
        ".planning/ROADMAP.md",
        "# Roadmap\n\n### Phase 1: Greet\n\n**Goal**: Say hello\n",
    );
    assert_transcript!(cli.run_all(&["", "auto", "init", "migrate --dry-run", "migrate", ""]));
}

#[test]
fn a_mistyped_flag_is_not_a_goal() {
    let cli = Cli::new();
    assert_transcript!(cli.run_all(&[
        "auto --alow-dirty",
        "auto --jobs 0",
        "auto --budget lots --json",
        "-C nowhere list"
    ]));
    assert!(!cli.has(".gsd"));
}

#[test]
fn help_leads_with_five_commands() {
    let help = Cli::new().run("--help");
    let first_group = help
        .split("\n\n")
        .find(|block| block.starts_with("Start here:"))
        .unwrap();
    let names: Vec<_> = first_group
        .lines()
        .skip(1)
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    assert_eq!(names, ["auto", "fix", "quick", "status", "verify"]);
    assert!(
        help.contains("Examples:") && help.ends_with("--- exit 0\n"),
        "{help}"
    );
}

#[test]
fn the_short_help_fits_a_small_terminal() {
    let output = Cli::new().gsd("-h").output().unwrap();
    let help = String::from_utf8(output.stdout).unwrap();
    let rows: usize = help
        .lines()
        .map(|line| line.len().div_ceil(80).max(1))
        .sum();
    assert!(
        rows < 24 && help.contains("verify change") && help.contains("completions"),
        "{help}"
    );
}
