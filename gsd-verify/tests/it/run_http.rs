use std::net::TcpListener;
use std::time::Duration;

use gsd_core::{Evidence, Tier, Verdict};
use gsd_verify::Verifier;
use serde_json::{Value, json};

use crate::run_site::{self, URL, checks};

fn requests(requests: &Value) -> Evidence {
    run_site::verify(json!({"http": requests}), |verifier| verifier)
}

fn serve(command: &str, url: &str) -> Evidence {
    Verifier::new(".").verify(&checks(&json!({"serve": command, "url": url})), &[])
}

#[test]
fn a_session_carries_its_cookies() {
    let evidence = requests(&json!([
        {"method": "post", "path": "/login", "json": {"method": "GET", "cookie": "session=1"}},
        {"method": "PUT", "path": "/echo", "body": {"a": 1}, "json": {"type": "application/json", "body": "{\"a\":1}"}},
        {"method": "POST", "path": "/echo", "body": "a=1", "headers": {"Content-Type": "a/b"}, "text": "\"a/b\""},
        {"path": "/login", "status": 303},
        {"path": "/logout"},
        {"path": "/echo", "json": {"cookie": null}},
        {"path": "/nowhere", "status": 404},
    ]));
    assert_eq!(
        (evidence.tier(), evidence.findings),
        (Some(Tier::Behavioural), vec![])
    );
}

#[test]
fn a_mismatch_shows_the_response_and_the_servers_output() {
    let evidence = requests(&json!([{"path": "/echo", "json": {"method": "PUT"}}]));
    insta::assert_snapshot!(evidence.findings[0], @r#"
    GET /echo: $.method is "GET", not "PUT". The response:
    {"method":"GET","query":"","cookie":null,"type":null,"body":""}
    `echo listening; echo $$ $GSD_PORT > started; exec sleep 600` printed:
    listening
    "#);
    for (request, expected) in [
        (json!({"path": "/nowhere"}), "the status is 404, not 2xx"),
        (
            json!({"path": "/echo", "text": "absent"}),
            "does not hold \"absent\"",
        ),
        (json!({"path": "/", "json": {}}), "is not JSON"),
        (json!({"path": "/go?"}), "redirects more than 10 times"),
    ] {
        let evidence = requests(&json!([request]));
        assert_eq!(evidence.verdict(), Verdict::Fail);
        assert!(
            evidence.findings[0].message.contains(expected),
            "{evidence:?}"
        );
    }
}

#[test]
fn neither_a_path_nor_a_redirect_leaves_the_server() {
    let neighbour = TcpListener::bind("127.0.0.1:0").unwrap();
    neighbour.set_nonblocking(true).unwrap();
    let elsewhere = format!("http://{}/", neighbour.local_addr().unwrap());
    for (path, rule) in [
        (format!("/go?{elsewhere}"), "behaviour-failed"),
        (elsewhere, "bad-check"),
    ] {
        let finding = requests(&json!([{"path": path}])).findings.remove(0);
        assert!(
            finding.rule == rule && finding.message.contains("is not on the server under test"),
            "{finding}"
        );
    }
    assert!(neighbour.accept().is_err());
}

#[test]
fn a_server_that_was_already_there_is_not_tested() {
    let squatter = TcpListener::bind("127.0.0.1:0").unwrap();
    let evidence = serve(
        "sleep 600",
        &format!("http://localhost:{}", squatter.local_addr().unwrap().port()),
    );
    assert_eq!(
        (evidence.verdict(), evidence.findings[0].rule.as_str()),
        (Verdict::Fail, "port-in-use")
    );
    assert!(evidence.broken_environment.is_some());
}

#[test]
fn a_server_that_does_not_start_fails_with_its_output() {
    let evidence = serve("echo no database; exit 2", URL);
    let message = &evidence.findings[0].message;
    assert!(
        message.contains("exited with code 2") && message.ends_with("answered:\nno database"),
        "{message}"
    );
    assert!(serve("no-such-program", URL).broken_environment.is_some());

    let silent = checks(&json!({"serve": "sleep 600", "url": URL}));
    let evidence = Verifier::new(".")
        .timeout(Duration::from_millis(50))
        .verify(&silent, &[]);
    assert_eq!(evidence.findings[0].rule, "server-failed");
}

#[test]
fn a_flow_without_a_browser_is_a_broken_environment() {
    let evidence = run_site::verify(json!({"browser": [{"open": "/"}]}), |verifier| {
        verifier.browser("/no/browser")
    });
    assert!(evidence.broken_environment.is_some());
}

#[test]
fn variables_reach_requests_and_stay_out_of_messages() {
    let with_token = |request: Value| {
        run_site::verify(json!({"http": [request]}), |verifier| {
            verifier.with_variables([("TOKEN", "hunter22")])
        })
    };
    let body = "${TOKEN} ${CARGO_PKG_NAME} ${NEVER_SET} ${1}";
    let sent = "hunter22 gsd-verify $";
    let evidence =
        with_token(json!({"method": "PUT", "path": "/echo", "body": body, "text": sent}));
    assert_eq!(evidence.findings, []);

    let evidence = with_token(json!({"path": "/echo?${TOKEN}${NEVER_SET}", "status": 500}));
    let message = &evidence.findings[0].message;
    assert!(
        !message.contains("hunter22") && message.contains("`NEVER_SET` is not set"),
        "{message}"
    );
}

#[test]
fn a_missing_browser_is_known_before_anything_runs() {
    let verifier = Verifier::new(".").browser("/no/browser");
    let cannot_run = |steps: Value| {
        let check =
            json!({"serve": "true", "url": "http://localhost:${GSD_PORT}", "browser": steps});
        verifier.cannot_run(&checks(&check).run[0])
    };
    assert!(cannot_run(json!([{"open": "/"}])).is_some());
    assert_eq!(cannot_run(json!([])), None);
}
