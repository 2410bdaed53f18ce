//! `gsd mcp`, through the official client.

use std::io::{BufRead, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};

use super::*;

struct Client {
    service: RunningService<RoleClient, ()>,
    runtime: tokio::runtime::Runtime,
    server: Child,
}

impl Client {
    fn connect(cli: &Cli, arguments: &str) -> Self {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let end = || Stdio::from(OwnedFd::from(theirs.try_clone().unwrap()));
        let server = cli
            .gsd(arguments)
            .stdin(end())
            .stdout(end())
            .spawn()
            .unwrap();
        ours.set_nonblocking(true).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        let service = runtime
            .block_on(async { ().serve(tokio::net::UnixStream::from_std(ours).unwrap()).await });
        Self {
            service: service.unwrap(),
            runtime,
            server,
        }
    }

    /// The reply, which must be marked as an error exactly when it is a refusal.
    fn call(&self, tool: &'static str, arguments: Value) -> Value {
        let request =
            CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        let result = self
            .runtime
            .block_on(self.service.call_tool(request))
            .unwrap();
        let reply: Value =
            serde_json::from_str(&result.content[0].as_text().unwrap().text).unwrap();
        assert_eq!(result.is_error, Some(reply["ok"] == false), "{reply}");
        reply
    }

    fn disconnect(mut self) -> Option<i32> {
        self.runtime.block_on(self.service.cancel()).unwrap();
        drop(self.runtime);
        exit_code(&mut self.server)
    }
}

/// A started task whose check notes each of its runs, and ends when the test lets it.
fn with_slow_check() -> Cli {
    let cli = Cli::planned();
    let mut plan = slice_plan(S1);
    cli.write_home(
        "check",
        "echo $$ >> \"$HOME/runs\"\nuntil [ -e \"$HOME/go\" ]; do sleep 0.05; done\n",
    );
    plan["tasks"][0]["verify"] = json!(["sh \"$HOME/check\""]);
    cli.must("plan_slice", plan);
    cli.must("start_task", json!({"id": T1}));
    cli.write(NAMES.0, NAMES.1);
    cli
}

fn completion(one_liner: &str) -> Value {
    json!({"action": "complete_task", "id": T1, "one_liner": one_liner, "narrative": "As planned."})
}

#[test]
fn both_tools_are_listed_and_called() {
    let cli = Cli::new();
    let client = Client::connect(&cli, "mcp");
    let tools = client
        .runtime
        .block_on(client.service.list_all_tools())
        .unwrap();
    assert_eq!(
        tools
            .iter()
            .map(|tool| tool.name.as_ref())
            .collect::<Vec<_>>(),
        ["gsd_manage", "gsd_verify"]
    );
    assert!(
        tools
            .iter()
            .all(|tool| json!(tool)["_meta"]["anthropic/alwaysLoad"] == true)
    );

    let created = client.call(
        "gsd_manage",
        json!({"action": "new_milestone", "title": "Greet", "description": GOAL}),
    );
    assert_eq!(
        created["next"],
        json!({"kind": "plan-milestone", "id": "M001"})
    );
    assert_eq!(
        client.call("gsd_manage", json!({"action": "show", "id": "M009"}))["error"]["code"],
        "not_found"
    );
    cli.write(NAMES.0, NAMES.1);
    let listed = client.call(
        "gsd_verify",
        json!({"action": "exports", "paths": [NAMES.0]}),
    );
    assert_eq!(listed["files"][0]["exports"][0]["name"], "tidy");
    assert_eq!(
        client.call("gsd_other", json!({}))["error"]["code"],
        "unknown_tool"
    );
    assert_eq!(client.disconnect(), Some(0));
}

#[test]
fn a_slow_call_is_pending_and_a_reworded_repeat_joins_it() {
    let cli = with_slow_check();
    let client = Client::connect(&cli, "mcp --patience 0.2");
    for one_liner in ["The first wording", "Another wording"] {
        assert_eq!(
            client.call("gsd_manage", completion(one_liner))["error"]["code"],
            "pending"
        );
    }
    cli.write_home("go", "");
    let mut reply = Value::Null;
    wait_until("the call is answered", || {
        reply = client.call("gsd_manage", completion("A third wording"));
        reply["error"]["code"] != "pending"
    });
    assert_eq!(
        (&reply["ok"], &reply["next"]["id"]),
        (&json!(true), &json!(T2)),
        "{reply}"
    );
    assert_eq!(cli.read_home("runs").lines().count(), 1);
    assert_eq!(
        cli.subjects("HEAD").pop().unwrap(),
        "feat(M001/S01/T01): the first wording"
    );
    assert_eq!(client.disconnect(), Some(0));
}

#[test]
fn closing_stdin_ends_the_server_and_its_checks() {
    let cli = with_slow_check();
    let client = Client::connect(&cli, "mcp --patience 0.2");
    client.call("gsd_manage", completion("Names"));
    wait_until("the check runs", || cli.read_home("runs").ends_with('\n'));
    assert_eq!(client.disconnect(), Some(0));
    assert!(!is_alive(&cli.read_home("runs")));
    assert_eq!(cli.status_of(T1), "open");
}

#[test]
fn discovery_is_declined_so_that_clients_fall_back_to_initialize() {
    let cli = Cli::new();
    let mut server = cli.gsd("mcp").stdin(Stdio::piped()).spawn().unwrap();
    let (mut input, mut replies) = (
        server.stdin.take().unwrap(),
        BufReader::new(server.stdout.take().unwrap()).lines(),
    );
    let mut ask = |method: &str, params: Value| {
        writeln!(
            input,
            "{}",
            json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
        )
        .unwrap();
        serde_json::from_str::<Value>(&replies.next().unwrap().unwrap()).unwrap()
    };
    let client = json!({"name": "test", "version": "1"});
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": client,
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    assert_eq!(
        ask("server/discover", json!({"_meta": meta}))["error"]["code"],
        -32601
    );
    let opened = ask(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    );
    assert_eq!(opened["result"]["protocolVersion"], "2025-06-18");
    assert!(
        opened["result"]["instructions"]
            .as_str()
            .unwrap()
            .contains("gsd_manage")
    );
    drop(input);
    assert_eq!(exit_code(&mut server), Some(0));
}

#[test]
fn a_call_with_half_an_emoji_is_answered() {
    let cli = Cli::planned();
    let mut server = cli.gsd("mcp").stdin(Stdio::piped()).spawn().unwrap();
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let call = json!({"name": "gsd_manage", "arguments": {"action": "recall", "query": "HALF"}});
    for (method, params) in [("initialize", client), ("tools/call", call)] {
        let request =
            json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}).to_string();
        writeln!(
            server.stdin.as_ref().unwrap(),
            "{}",
            request.replace("HALF", r"\ud83d")
        )
        .unwrap();
    }
    // Stdin stays open until the reply, since closing it leaves a call only a little time.
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let reply = replies.nth(1).unwrap().unwrap();
    assert!(reply.contains("hits"), "{reply}");
    server.wait().unwrap();
}

#[test]
fn a_malformed_line_gets_a_parse_error_and_a_cancelled_call_stops_its_checks() {
    let cli = with_slow_check();
    let mut server = cli.gsd("mcp").stdin(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut reply = || serde_json::from_str::<Value>(&replies.next().unwrap().unwrap()).unwrap();
    writeln!(input, "{{\"jsonrpc\": ").unwrap();
    assert_eq!(reply()["error"]["code"], -32700);

    let mut send = |mut message: Value| {
        message["jsonrpc"] = json!("2.0");
        writeln!(input, "{message}").unwrap();
    };
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    send(json!({"id": 1, "method": "initialize", "params": client}));
    reply();
    let call = json!({"name": "gsd_manage", "arguments": completion("Names")});
    send(json!({"id": 2, "method": "tools/call", "params": call}));
    wait_until("the check runs", || cli.read_home("runs").ends_with('\n'));
    send(json!({"method": "notifications/cancelled", "params": {"requestId": 2}}));
    wait_until("the check is ended", || !is_alive(&cli.read_home("runs")));

    for params in [
        json!({"requestId": 99}),
        json!({"requestId": {}}),
        json!([]),
    ] {
        send(json!({"method": "notifications/cancelled", "params": params}));
    }
    send(json!({"id": 3, "method": "tools/list"}));
    let listed = reply();
    assert_eq!(
        listed["id"], 3,
        "a cancelled call gets no reply, nor does a notice"
    );
    let is_read_only =
        |index: usize| listed["result"]["tools"][index]["annotations"]["readOnlyHint"].clone();
    assert_eq!([is_read_only(0), is_read_only(1)], [false, true]);
    assert_eq!(cli.status_of(T1), "open");
    drop(input);
    assert_eq!(exit_code(&mut server), Some(0));
}
