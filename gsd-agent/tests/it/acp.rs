use gsd_agent::{Access, Acp, Ending, Error, Event, ToolServer};
use serde_json::{Value, json};

use crate::support::{Place, run, run_until};

/// `hear` logs a line from the client; `answer` replies to it if it was a request. Then a session is opened.
const OPENING: &str = r#"
    hear() { read -r line; printf '%s\n' "$line" >> heard; }
    id() { printf '%s' "$line" | sed -E 's/.*"id":("[^"]*"|[0-9]+).*/\1/'; }
    say() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
    answer() { hear; say "\"id\":$(id),$1"; }
    update() { say '"method":"session/update","params":{"sessionId":"s","update":{'"$1"'}}'; }
    echo 'a banner'
    answer '"result":{"protocolVersion":1}'
    answer '"result":{"sessionId":"s","configOptions":[{"id":"llm","name":"Model","category":"model","type":"select","currentValue":"small","options":[]}]}'
"#;

fn agent(place: &Place, script: &str) -> Acp {
    place.program("some-agent", &format!("{OPENING}{script}\nsleep 9999"));
    Acp::command("some-agent --acp", place.path("bin").as_os_str()).unwrap()
}

fn heard(place: &Place) -> Vec<Value> {
    place
        .read("project/heard")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn holds_a_session_and_answers_by_access() {
    let place = Place::new();
    let script = r#"
        answer '"result":{"configOptions":[]}'
        hear; turn=$(id)
        options='[{"optionId":"ever","name":"","kind":"allow_always"},{"optionId":"yes","name":"","kind":"allow_once"},{"optionId":"no","name":"","kind":"reject_once"}]'
        for kind in execute edit; do
            update '"sessionUpdate":"tool_call","toolCallId":"'$kind'","title":"Do it","kind":"'$kind'"'
            say '"id":1,"method":"session/request_permission","params":{"sessionId":"s","options":'"$options"',"toolCall":{"toolCallId":"'$kind'"}}'
            hear
        done
        update '"sessionUpdate":"something_new"'
        for word in All ' done'; do
            update '"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'"$word"'"}'
        done
        say '"id":'$turn',"result":{"stopReason":"end_turn"}'
    "#;
    let mut launch = place.launch("/plan it");
    launch.access = Access::Inspect;
    launch.model = Some("big".into());
    let program = place.program("tools", r#"echo '{"id":0,"result":{}}'"#);
    launch
        .tool_server
        .insert(ToolServer::new(program, ["mcp"]))
        .env
        .push(("A".into(), "b".into()));
    let (report, events) = run(&agent(&place, script), &launch);

    assert_eq!(
        (report.ending, report.model.as_deref()),
        (Ending::Finished, Some("big"))
    );
    // The shell may report on its stderr that it was ended.
    assert_eq!(
        events
            .iter()
            .rfind(|event| !matches!(event, Event::Output { .. })),
        Some(&Event::Text {
            text: "All done".into()
        })
    );
    let heard = heard(&place);
    assert_eq!(
        heard[1]["params"]["mcpServers"][0]["env"],
        json!([{ "name": "A", "value": "b" }])
    );
    assert_eq!(
        (
            &heard[2]["params"]["configId"],
            &heard[2]["params"]["value"]
        ),
        (&json!("llm"), &json!("big"))
    );
    assert_eq!(
        heard[3]["params"]["prompt"][0]["text"],
        "Instructions:\n/plan it"
    );
    assert_eq!(
        [4, 5].map(|index| &heard[index]["result"]["outcome"]["optionId"]),
        ["yes", "no"]
    );
}

#[test]
fn a_cancelled_turn_keeps_its_usage() {
    let place = Place::new();
    let script = r#"
        hear; turn=$(id); echo working; hear
        say '"id":'$turn',"result":{"stopReason":"cancelled","usage":{"inputTokens":5,"cachedReadTokens":20,"outputTokens":1,"totalTokens":26}}'
    "#;
    let working = Event::Output {
        line: "working".into(),
    };
    let report = run_until(&agent(&place, script), &place.launch("Go."), |event| {
        *event == working
    });
    assert_eq!(
        (report.ending, report.usage.unwrap().input_tokens),
        (Ending::Interrupted, 25)
    );
    assert_eq!(heard(&place)[3]["method"], "session/cancel");
}

#[test]
fn a_reported_cost_is_held_to_the_budget() {
    let place = Place::new();
    let script = r#"hear; update '"sessionUpdate":"usage_update","used":1,"size":9,"cost":{"amount":2,"currency":"USD"}'; hear; exit"#;
    let mut launch = place.launch("Go.");
    launch.budget_usd = Some(1.0);
    assert_eq!(
        run(&agent(&place, script), &launch).0.ending,
        Ending::OverBudget
    );
}

#[test]
fn a_refused_model_or_a_dead_tool_server_is_a_broken_environment() {
    let place = Place::new();
    let agent = agent(
        &place,
        r#"answer '"error":{"code":-32602,"message":"never heard of it"}'"#,
    );
    let mut launch = place.launch("Go.");
    launch.model = Some("huge".into());
    assert!(
        matches!(run(&agent, &launch).0.ending, Ending::Broken { reason, .. } if reason.contains("huge"))
    );

    let program = place.program("tools", "echo no project >&2; exit 1");
    launch.tool_server = Some(ToolServer::new(program, [""; 0]));
    assert!(
        matches!(run(&agent, &launch).0.ending, Ending::Broken { reason, .. } if reason.ends_with("no project"))
    );
}

#[test]
fn a_bad_command_line_is_refused() {
    for line in ["", "agent 'open"] {
        assert!(matches!(
            Acp::command(line, "".as_ref()),
            Err(Error::BadCommand { .. })
        ));
    }
    assert!(matches!(
        Acp::command("agent", "".as_ref()),
        Err(Error::NotInstalled { .. })
    ));
}
