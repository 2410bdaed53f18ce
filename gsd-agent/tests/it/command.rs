use std::time::Duration;

use gsd_agent::{CommandAgent, Ending, Event};

use crate::support::{Place, run, run_until};

fn ending(script: &str) -> Ending {
    run(&CommandAgent::new(script), &Place::new().launch(""))
        .0
        .ending
}

#[test]
fn gets_the_prompt_the_folder_and_the_environment() {
    let place = Place::new();
    let mut launch = place.launch(&"Déjà vu.\n".repeat(50_000));
    launch.env = vec![("UNIT".into(), "old".into()), ("UNIT".into(), "T01".into())];
    let (report, events) = run(
        &CommandAgent::new(r#"cat > prompt; printf '%s\r\n\377' "$UNIT""#),
        &launch,
    );
    assert_eq!((report.ending, report.usage), (Ending::Finished, None));
    assert_eq!(place.read("project/prompt"), launch.prompt);
    assert_eq!(
        events[1..],
        ["T01", "\u{fffd}"].map(|line| Event::Output { line: line.into() })
    );
}

#[test]
fn need_not_read_the_prompt_or_close_its_output() {
    let place = Place::new();
    let (report, _) = run(
        &CommandAgent::new("sleep 9999 <&0 & exit"),
        &place.launch(&"x".repeat(1 << 20)),
    );
    assert_eq!(report.ending, Ending::Finished);
}

#[test]
fn exit_codes_say_whose_trouble_it_is() {
    let reason = "the agent command exited with 3: no luck".to_owned();
    assert_eq!(
        ending("echo no luck >&2; exit 3"),
        Ending::Failed { reason }
    );
    assert!(matches!(
        ending("exit 75"),
        Ending::TryLater {
            until: None,
            quota: false,
            ..
        }
    ));
    assert!(
        matches!(ending("no-such-program"), Ending::Broken { reason, .. } if reason.contains("no-such-program"))
    );
    assert!(
        matches!(ending("kill -KILL $$"), Ending::Failed { reason } if reason.contains("signal"))
    );
}

#[test]
fn a_missing_folder_is_a_broken_environment() {
    let place = Place::new();
    let mut launch = place.launch("");
    launch.dir = place.path("gone");
    assert!(matches!(
        run(&CommandAgent::new("true"), &launch).0.ending,
        Ending::Broken { .. }
    ));
}

#[test]
fn silence_counts_only_after_the_first_output() {
    let place = Place::new();
    let mut launch = place.launch("");
    launch.idle_timeout = Duration::from_millis(10);
    assert_eq!(
        run(&CommandAgent::new("printf .; sleep 9999"), &launch)
            .0
            .ending,
        Ending::Idle
    );
    launch.timeout = Duration::from_millis(200);
    assert_eq!(
        run(&CommandAgent::new("sleep 9999"), &launch).0.ending,
        Ending::TimedOut
    );
}

#[test]
fn a_flood_of_output_does_not_hold_off_the_limit() {
    let place = Place::new();
    let mut launch = place.launch("");
    launch.timeout = Duration::from_millis(50);
    let report = run_until(&CommandAgent::new("yes"), &launch, |_| false);
    assert_eq!(report.ending, Ending::TimedOut);
}

#[test]
fn cancelling_lets_it_tidy_up_and_starts_nothing_more() {
    let place = Place::new();
    let launch = place.launch("");
    let agent = CommandAgent::new(
        "trap 'echo tidied >> log; exit' TERM; echo up; while :; do sleep 0.05; done",
    );
    for _ in 0..2 {
        let report = run_until(&agent, &launch, |event| {
            matches!(event, Event::Output { .. })
        });
        assert_eq!(report.ending, Ending::Interrupted);
    }
    assert_eq!(place.read("project/log"), "tidied\n");
}
