//! Replays what the real programs printed when run against a scripted model: Claude Code 2.1.358, Codex 0.177.3,
//! Gemini CLI 0.72.0 and opencode 1.19.5. Lines from stderr start with `! `. Paths, ids and bulky fields are trimmed.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use crate::state::{Driver, Exit, LaunchState};
use crate::{Ending, Event, Launch, NAMES, NoTools, Report, ToolServer, claude, codex};

fn reader(agent: &str) -> Box<dyn Driver> {
    #[cfg(feature = "acp")]
    use crate::acp::{Preset, reader::Reader};
    let mut launch = Launch::new("", "/project", Arc::new(NoTools));
    launch.tool_server = Some(ToolServer::new("gsd", ["mcp"]));
    match agent {
        "claude" => Box::new(claude::Reader::new(&launch)),
        "codex" => Box::new(codex::Reader::default()),
        #[cfg(feature = "acp")]
        "gemini" => Box::new(Reader::new(agent, Some(Preset::Gemini), None)),
        #[cfg(feature = "acp")]
        "opencode" => Box::new(Reader::new(agent, Some(Preset::Opencode), None)),
        _ => panic!("no reader for {agent}"),
    }
}

fn recording(agent: &str, case: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(format!("src/recorded/fixtures/{agent}-{case}.txt"));
    fs::read_to_string(path).unwrap()
}

fn read(agent: &str, lines: &str) -> (Box<dyn Driver>, LaunchState) {
    let mut reader = reader(agent);
    let mut state = LaunchState::new("2026-12-25T04:00:00Z[UTC]".parse().unwrap());
    for line in lines.lines() {
        match line.strip_prefix("! ") {
            Some(line) => reader.read_stderr(line, &mut state),
            None => reader.read(line, &mut state),
        }
    }
    (reader, state)
}

fn replay(agent: &str, case: &str) -> (Report, Vec<Event>) {
    let lines = recording(agent, case);
    let (reader, state) = read(agent, &lines);
    let stderr_tail = lines
        .lines()
        .filter_map(|line| line.strip_prefix("! "))
        .collect();
    let events = state.events.clone();
    let exit = Exit {
        code: Some(1),
        stderr_tail,
    };
    (state.close(|state| reader.exited(&exit, state)), events)
}

#[test]
fn work_is_told_as_it_happens() {
    for agent in NAMES {
        let (report, events) = replay(agent, "work");
        let lines: String = events
            .iter()
            .map(|event| serde_json::to_string(event).unwrap() + "\n")
            .collect();
        insta::assert_snapshot!(*agent, lines + &serde_json::to_string(&report).unwrap());
    }
}

#[test]
fn provider_errors_are_typed() {
    for agent in NAMES {
        let ending = |case| replay(agent, case).0.ending;
        assert!(
            matches!(ending("401"), Ending::Broken { remedy, .. } if remedy.contains("log in")),
            "{agent}"
        );
        assert!(
            matches!(ending("429"), Ending::TryLater { quota: false, .. }),
            "{agent}"
        );
        assert!(
            matches!(ending("500"), Ending::TryLater { quota: false, .. }),
            "{agent}"
        );
        assert!(
            matches!(ending("quota"), Ending::TryLater { quota: true, .. }),
            "{agent}"
        );
        assert_eq!(ending("overflow"), Ending::Overflow, "{agent}");
    }
}

#[test]
fn a_bad_login_is_not_retried_to_the_end() {
    for agent in ["claude", "codex"] {
        assert!(
            matches!(
                read(agent, &recording(agent, "401")).1.stop,
                Some(Ending::Broken { .. })
            ),
            "{agent}"
        );
    }
}

#[test]
fn stated_resets_are_kept() {
    for (agent, reset) in [
        ("claude", "2026-12-25T12:00:00Z"),
        ("codex", "2026-12-25T05:07:00Z"),
    ] {
        assert!(
            matches!(replay(agent, "quota").0.ending, Ending::TryLater { until, .. } if until == reset.parse().ok())
        );
    }
}

#[test]
fn a_missing_login_or_server_is_a_broken_environment() {
    let cases = [
        ("claude", "no-login"),
        ("codex", "no-login"),
        ("gemini", "no-login"),
    ];
    for (agent, case) in cases.into_iter().filter(|(agent, _)| NAMES.contains(agent)) {
        assert!(
            matches!(replay(agent, case).0.ending, Ending::Broken { .. }),
            "{agent}"
        );
    }
    for agent in NAMES {
        let ending = replay(agent, "no-server").0.ending;
        assert!(
            matches!(ending, Ending::Broken { reason, .. } if reason.contains("tool server")),
            "{agent}"
        );
    }
}

#[cfg(feature = "acp")]
#[test]
fn a_refused_personal_login_to_gemini_names_what_works() {
    let message = "This client is no longer supported for Gemini Code Assist for individuals.";
    for code in [-32000, -32603] {
        let line = serde_json::json!({ "id": 1, "error": { "code": code, "message": message } });
        let ending = read("gemini", &line.to_string()).1.ending;
        assert!(
            matches!(ending, Some(Ending::Broken { remedy, .. }) if remedy.starts_with("set GEMINI_API_KEY"))
        );
    }
}

#[test]
fn claude_stops_at_the_budget_and_says_what_it_spent() {
    let report = replay("claude", "budget").0;
    assert_eq!(
        (report.ending, report.usage.unwrap().cost_usd),
        (Ending::OverBudget, Some(0.005))
    );
}

#[cfg(feature = "acp")]
#[test]
fn a_cost_of_zero_with_no_tokens_is_unknown() {
    assert_eq!(replay("opencode", "500").0.usage, None);
}

#[test]
fn time_lost_to_retries_is_not_the_works_fault() {
    let retry = r#"{"type":"error","message":"Reconnecting... (waiting for the network)"}"#;
    let answer = r#"{"type":"item.completed","item":{"type":"agent_message","text":"Back."}}"#;
    for (lines, is_retrying) in [
        (retry.to_owned(), true),
        (format!("{retry}\n{answer}"), false),
    ] {
        let mut state = read("codex", &lines).1;
        state.stop(Ending::TimedOut);
        assert_eq!(
            matches!(state.stop, Some(Ending::TryLater { .. })),
            is_retrying
        );
    }
    assert!(matches!(
        read("codex", &[retry; 20].join("\n")).1.stop,
        Some(Ending::TryLater { .. })
    ));
}

#[test]
fn lines_of_the_wrong_shape_end_nothing() {
    let odd = r#"
        [1]
        {"type":7,"method":[],"result":"x"}
        {"type":"assistant","message":{"content":{"a":1},"usage":{"input_tokens":-1}}}
        {"type":"item.started","item":[]}
        {"method":"session/update","params":{"update":{"sessionUpdate":"tool_call","title":9}}}
        {"method":"session/request_permission","params":3}
        {"type":"resu"#;
    for agent in NAMES {
        let state = read(agent, odd).1;
        assert_eq!((state.ending, state.stop), (None, None), "{agent}");
    }
}

#[cfg(feature = "acp")]
#[test]
fn the_model_that_gemini_chose_counts_and_not_its_alias() {
    let line = serde_json::json!({"id": 1, "result": {"stopReason": "end_turn", "_meta": {"quota": {"model_usage": [
        {"model": "gemini-3.8-flash", "token_count": {"input_tokens": 1000}},
        {"model": "auto", "token_count": {"input_tokens": 4000}},
    ]}}}});
    let model = read("gemini", &line.to_string()).1.model;
    assert_eq!(model.as_deref(), Some("gemini-3.8-flash"));
}
