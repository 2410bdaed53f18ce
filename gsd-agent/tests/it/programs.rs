//! Finding the agents' programs, and what they are started with.

use gsd_agent::{Access, Billing, Claude, Ending, Error, Event, ToolServer, detect, named};

use crate::support::{Place, run, run_until};

#[test]
fn finds_agents_in_order_or_says_what_to_do() {
    let place = Place::new();
    let bin = place.path("bin").into_os_string();
    assert_eq!(detect(&bin).err(), Some(Error::NoneFound));
    assert!(
        named("codex", &bin)
            .err()
            .unwrap()
            .remedy()
            .contains("npm install -g @openai/codex")
    );
    assert!(
        named("clod", &bin)
            .err()
            .unwrap()
            .remedy()
            .contains("claude, codex")
    );
    for name in ["codex", "claude"] {
        place.program(name, "");
        assert_eq!(detect(&bin).unwrap().name(), name);
    }
}

#[cfg(feature = "acp")]
#[test]
fn each_gets_only_what_its_access_needs() {
    let place = Place::new();
    let mut seen = String::new();
    for name in gsd_agent::NAMES {
        place.program(
            name,
            r#"echo "$@" ${OPENCODE_PERMISSION:+"$OPENCODE_PERMISSION"} > started; echo unknown flag >&2; exit 2"#,
        );
        let agent = named(name, place.path("bin").as_os_str()).unwrap();
        for access in [Access::ReadOnly, Access::Inspect, Access::Edit] {
            let mut launch = place.launch("Go.");
            launch.access = access;
            launch.extras.web = access == Access::ReadOnly;
            launch.package_folders.sources = vec![place.path("bin"), place.path("missing")];
            launch.package_folders.caches = vec![place.path("cache")];
            launch.env = vec![("OPENCODE_PERMISSION".into(), String::new())];
            let args = ["-c", r#"echo '{"id":0}'"#];
            let env = vec![("TOKEN".into(), "hush".into())];
            launch
                .tool_server
                .insert(ToolServer::new("/bin/sh", args))
                .env = env;
            if access == Access::Edit {
                launch.model = Some("big".into());
                launch.budget_usd = Some(1.5);
                launch.effort = Some(gsd_agent::Effort::High);
                launch.extras.mcp_servers = vec!["docs".into()];
                launch.extras.skills = vec!["style".into()];
            }
            let ending = run(&*agent, &launch).0.ending;
            assert!(
                matches!(&ending, Ending::Broken { reason, .. } if reason.ends_with("unknown flag")),
                "{ending:?}"
            );
            seen += &format!("{name}, {access:?}: {}", place.read("project/started"));
        }
    }
    assert!(!seen.contains("hush"));
    assert!(place.path("cache").is_dir());
    let seen = seen.replace(place.path("").to_str().unwrap(), "[tmp]/");
    insta::with_settings!({filters => vec![(r"\S+\.toml", "[policy]")]}, {
        insta::assert_snapshot!(seen);
    });
}

#[test]
fn claude_is_asked_for_its_cost_before_it_is_stopped() {
    let place = Place::new();
    let script = r#"
        read -r initialize; read -r prompt; printf '%s' "$prompt" > prompt
        echo '{"type":"system","subtype":"init","model":"m"}'
        read -r interrupt
        echo '{"type":"result","is_error":true,"total_cost_usd":0.5,"modelUsage":{"m":{"inputTokens":7}}}'
    "#;
    let claude = Claude::new(place.program("claude", script));
    let report = run_until(&claude, &place.launch("/help @file"), |event| {
        matches!(event, Event::Started { .. })
    });
    assert_eq!(report.ending, Ending::Interrupted);
    assert_eq!(
        report
            .usage
            .map(|usage| (usage.input_tokens, usage.cost_usd)),
        Some((7, Some(0.5)))
    );
    let prompt = r#"{"type":"user","message":{"role":"user","content":"/help @file"},"client_composed":true}"#;
    assert_eq!(place.read("project/prompt"), prompt);
}

#[test]
fn a_stray_key_does_not_pay_for_a_subscriber() {
    let seen_key = |login: &str, billing, address: &str| {
        let place = Place::new();
        let script = format!(
            r#"[ "$1" = auth ] && exec echo '{{"authMethod":"{login}"}}'; printf %s "$ANTHROPIC_API_KEY" > key"#
        );
        let mut launch = place.launch("Go.");
        launch.billing = billing;
        launch.env = vec![
            ("ANTHROPIC_API_KEY".into(), "stray".into()),
            ("ANTHROPIC_BASE_URL".into(), address.into()),
        ];
        run(&Claude::new(place.program("claude", &script)), &launch);
        place.read("project/key")
    };
    assert_eq!(seen_key("claude.ai", None, ""), "");
    assert_eq!(seen_key("none", None, ""), "stray");
    assert_eq!(seen_key("claude.ai", Some(Billing::ApiKey), ""), "stray");
    assert_eq!(seen_key("claude.ai", None, "http://gateway.test"), "stray");
    assert_eq!(
        seen_key(
            "claude.ai",
            Some(Billing::Subscription),
            "http://gateway.test"
        ),
        ""
    );
}

#[test]
fn a_token_budget_stops_an_agent_that_counts_as_it_goes() {
    let place = Place::new();
    let script = r#"
        read -r initialize; read -r prompt
        echo '{"type":"system","subtype":"init","model":"m"}'
        echo '{"type":"assistant","message":{"id":"1","usage":{"input_tokens":600}}}'
        read -r interrupt
        echo '{"type":"result","is_error":true,"permission_denials":[{"tool_name":"Read","tool_input":{"file_path":"/x"}}]}'
    "#;
    let mut launch = place.launch("Go.");
    launch.budget_tokens = Some(500);
    let report = run(&Claude::new(place.program("claude", script)), &launch).0;
    assert_eq!(report.ending, Ending::OverBudget);
    assert_eq!(report.denials[0].to_string(), "Read /x");
}
