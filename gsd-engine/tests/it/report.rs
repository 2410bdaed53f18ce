//! The report, read as text and in a browser.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use gsd_engine::gsd_agent::Usage;
use gsd_engine::report;
use gsd_process::{Cancel, Ending, Limits, find_program};
use serde_json::json;

use crate::support::{NAMES, S1, Script, T1, T2, World, roadmap, slice_plan};

const HOSTILE: &str = "\"'></title></svg></style><img id=hostile src=x onerror=alert(1)><script>document.title='ran'</script>{{ 6 * 7 }}";

/// The words of the page's body, with one space between them.
fn words(page: &Path) -> String {
    let html = fs::read_to_string(page).unwrap().replace("&#x2f;", "/");
    let texts = html
        .split_once("<body>")
        .unwrap()
        .1
        .split('<')
        .map(|part| part.rsplit('>').next().unwrap());
    texts
        .flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}

fn assert_says(page: &Path, expected: &[&str]) {
    let words = words(page);
    for phrase in expected {
        assert!(words.contains(phrase), "no `{phrase}` in: {words}");
    }
}

/// The document as Chromium builds it, or `None` where there is no Chromium and this is not CI.
fn in_browser(world: &World, page: &Path) -> Option<String> {
    let search_path = std::env::var_os("PATH").unwrap();
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let Some(chromium) = names
        .into_iter()
        .find_map(|name| find_program(name, &search_path))
    else {
        assert!(
            std::env::var_os("CI").is_none(),
            "CI must have chromium on PATH"
        );
        // The test harness would hide `eprintln!`.
        let _ = writeln!(
            io::stderr(),
            "The report was not opened in a browser: chromium is not on PATH."
        );
        return None;
    };
    let mut command = world.command(chromium.to_str().unwrap());
    command.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--dump-dom",
    ]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    command.args(gsd_process::is_root().then_some("--no-sandbox"));
    command
        .arg(format!(
            "--user-data-dir={}",
            world.scratch().join("browser").display()
        ))
        .arg(page);
    let limits = Limits {
        timeout: Duration::from_mins(3),
        output_cap: 1 << 22,
    };
    let finished = gsd_process::run(command, &limits, &Cancel::new()).unwrap();
    assert_eq!(finished.ending, Ending::Exited(0), "{}", finished.output);
    Some(finished.output)
}

#[test]
fn a_run_is_shown_with_its_evidence_and_what_is_known_of_its_cost() {
    let world = World::new();
    let agent = Script::new(|turn| {
        if turn.is("execute-task", T1) {
            turn.call(
                "record",
                json!({"kind": "decision", "text": "Names are title case", "reason": "Politeness"}),
            );
            let usage = Usage::new(12_345, 0, Some(1.25));
            turn.report.usage = Some(usage);
        }
        if !(turn.is("execute-task", T2) && turn.attempt == 1) {
            turn.behave();
        }
    });
    world.auto(&agent).unwrap();

    let page = report::write(&world.gsd).unwrap();
    assert_eq!(page, world.root.join(".gsd/report.html"));
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert_says(
        &page,
        &[
            "Proved by checks 3 of 3",
            "S01 · pass One greeting",
            "greet/names.py command, exit 0",
            "Not finished: the agent left without calling",
            "$1.25 so far, and an unknown amount for 9 of the 10 launches",
            "12,345",
            "D001 Names are title case Politeness",
            "Expect It exits 0",
        ],
    );
    assert_eq!(
        fs::read_to_string(&page)
            .unwrap()
            .matches("class=\"edge\"")
            .count(),
        1
    );
}

#[test]
fn an_empty_project_says_how_to_start() {
    let world = World::new();
    let page = world.scratch().join("empty.html");
    fs::write(&page, report::render(&world.gsd).unwrap()).unwrap();
    assert_says(&page, &["Nothing is planned yet", "gsd auto"]);
    assert!(report::write(&world.gsd).is_err() && !world.has(".gsd"));
}

#[test]
fn another_tools_claims_are_not_shown_as_evidence() {
    let world = World::new();
    let slices = "- [ ] **S01: One** `depends:[S02]`\n- [ ] **S02: Two** `depends:[S01,S09]`\n";
    world.write(
        ".gsd/milestones/M001/M001-ROADMAP.md",
        &format!("# M001: Old\n\n## Slices\n\n{slices}"),
    );
    world.write(
        ".gsd/milestones/M001/slices/S01/S01-PLAN.md",
        "# S01: One\n\n## Tasks\n\n- [x] **T01: First**\n",
    );
    let summary = "---\nverification_result: passed\n---\n\n# T01: First\n\n**Did it**\n";
    world.write(
        ".gsd/milestones/M001/slices/S01/tasks/T01-SUMMARY.md",
        summary,
    );
    world.commit("Plans");

    assert_says(
        &report::write(&world.gsd).unwrap(),
        &[
            "Proved by checks 0 of 1",
            "gsd has no record of checks for this task",
            "Cost unknown",
            "No launch is recorded",
            "cycle",
        ],
    );
    assert_eq!(world.git(&["status", "--porcelain"]), "?? .gsd/.gitignore");
}

#[test]
fn experiments_are_shown_with_the_checks() {
    let world = World::new();
    world.write(
        ".gsd/milestones/M001/M001-ROADMAP.md",
        "# M001: Old\n\n## Slices\n\n- [ ] **S01: One** `depends:[]`\n",
    );
    world.write(
        ".gsd/milestones/M001/slices/S01/S01-PLAN.md",
        "# S01: One\n\n## Tasks\n\n- [x] **T01: First**\n",
    );
    let summary = "---\ngsd_format: 1\nverification_result: pass\n---\n\n\
        # T01: First\n\n**Did it**\n\n## Verification Evidence\n\n\
        - pass (command, exit 0): `sh test.sh`\n\
        - experiment red-first held on `cart.py`: `sh test.sh` fails with the old source\n";
    world.write(
        ".gsd/milestones/M001/slices/S01/tasks/T01-SUMMARY.md",
        summary,
    );

    assert_says(
        &report::write(&world.gsd).unwrap(),
        &["held sh test.sh fails with the old source Experiment red-first on cart.py"],
    );
}

#[cfg(unix)]
#[test]
fn a_link_in_its_place_is_not_followed() {
    let world = World::new();
    world.plan();
    std::os::unix::fs::symlink("../README.md", world.root.join(".gsd/report.html")).unwrap();
    assert_says(
        &report::write(&world.gsd).unwrap(),
        &["Due: execute-task M001/S01/T01"],
    );
    assert_eq!(world.read("README.md"), "# Greetings\n");
}

#[test]
fn text_from_files_stays_text_in_a_browser() {
    let world = World::new();
    let marked = |place: &str| format!("{place}{HOSTILE} `{HOSTILE}` **b{HOSTILE}** \u{202e}");
    world.gsd.new_milestone("Greet", None).unwrap();
    world.must(
        "save_context",
        json!({"id": "M001", "decisions": [{"decision": marked("locked")}]}),
    );
    world.must(
        "record",
        json!({"kind": "decision", "text": marked("decision"), "reason": marked("reason")}),
    );
    let mut roadmap = roadmap("M001");
    let mut plan = slice_plan(S1);
    roadmap["title"] = marked("milestone").into();
    roadmap["vision"] = marked("vision").into();
    roadmap["slices"][0] =
        json!({"id": "S01", "title": marked("slice"), "risk": "low", "demo": marked("demo")});
    roadmap["slices"][1]["consumes"] = json!([]);
    world.must("plan_milestone", roadmap);
    plan["tasks"].as_array_mut().unwrap().truncate(1);
    plan["tasks"][0]["title"] = marked("task").into();
    plan["tasks"][0]["verify"] = json!([format!("test -f {} # command{HOSTILE}", NAMES.0)]);
    world.must("plan_slice", plan);
    world.must("start_task", json!({"id": T1}));
    world.write(NAMES.0, NAMES.1);
    world.must(
        "complete_task",
        json!({"id": T1, "one_liner": marked("summary"), "narrative": "Done."}),
    );
    let uat =
        json!([{"name": marked("case"), "do": [marked("step")], "expect": [marked("expect")]}]);
    world.must(
        "complete_slice",
        json!({"id": S1, "one_liner": "Done", "narrative": "Done.", "uat": uat}),
    );

    let page = report::write(&world.gsd).unwrap();
    let html = fs::read_to_string(&page).unwrap();
    assert!(html.contains("content=\"default-src 'none';") && !html.contains('\u{202e}'));
    assert!(
        html.split("href=\"")
            .skip(1)
            .all(|target| target.starts_with('#'))
    );

    let Some(dom) = in_browser(&world, &page) else {
        return;
    };
    assert!(!dom.contains("<img") && !dom.contains("<script"), "{dom}");
    let as_text = HOSTILE.replace('<', "&lt;").replace('>', "&gt;");
    for place in
        "locked decision reason milestone vision slice demo task command summary case step expect"
            .split(' ')
    {
        assert!(
            dom.contains(&format!("{place}{as_text}")),
            "the {place} is not there as text:\n{dom}"
        );
    }
}
