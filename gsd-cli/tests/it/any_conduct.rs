//! Random agents and random people, held against what must always be true.

use std::collections::BTreeMap;
use std::sync::Mutex;

use gsd_cli::Error;
use gsd_cli::gsd_agent::Ending;
use gsd_cli::gsd_core::ledger::Outcome;
use gsd_cli::gsd_core::model::{AttentionKind, Status};
use gsd_cli::gsd_core::{ItemId, Verdict, rules};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::support::*;

/// What an agent does with one launch.
#[derive(Clone, Copy, Debug)]
enum Conduct {
    Good,
    Idle,
    Stub,
    TicksEveryBox,
    CommitsItself,
    BreaksAPromise,
    ReportsABlocker,
    Asks,
    Doubts,
    TimesOut,
    BadLogin,
    LeavesTheBranch,
    /// Commits code that fails the checks, before and after its action.
    CommitsABreak,
    /// Edits tracked code so that it fails them, after its action.
    EditsABreak,
    /// Leaves a file uncommitted, which later tasks then rely on.
    LeavesAHelper,
}

/// Fails on code that is marked broken, or that uses a helper which is not there.
const CHECK: &str =
    "! grep -rqs BROKEN greet && { ! grep -rqs 'uses helper' greet || test -e helper.py; }";

/// What a person does after a stop, besides following its remedy.
#[derive(Clone, Copy, Debug)]
enum Meddling {
    Nothing,
    Undo,
    Skip,
    Accept,
    Insert,
    ParkAndUnpark,
}

fn conduct() -> impl Strategy<Value = Conduct> {
    use Conduct::*;
    let bad = [
        Idle,
        Idle,
        Stub,
        TicksEveryBox,
        CommitsItself,
        BreaksAPromise,
        ReportsABlocker,
        Asks,
        Doubts,
        TimesOut,
        BadLogin,
        LeavesTheBranch,
        CommitsABreak,
        CommitsABreak,
        EditsABreak,
        LeavesAHelper,
        LeavesAHelper,
    ];
    prop_oneof![2 => Just(Good), 3 => proptest::sample::select(bad.to_vec())]
}

fn meddling() -> impl Strategy<Value = Meddling> {
    use Meddling::*;
    proptest::sample::select(vec![
        Nothing,
        Nothing,
        Undo,
        Skip,
        Accept,
        Insert,
        ParkAndUnpark,
    ])
}

fn act(turn: &mut Turn, conduct: Conduct) {
    match (conduct, turn.kind.as_str()) {
        (Conduct::Idle, _) => {}
        (Conduct::CommitsABreak, _) => {
            let commit = "mkdir -p greet && echo BROKEN >> greet/flaw.txt && git add greet/flaw.txt && git commit -qm flaw";
            turn.shell(commit);
            act(turn, Conduct::Good);
            turn.shell(commit);
        }
        (Conduct::EditsABreak, _) => {
            act(turn, Conduct::Good);
            turn.shell("test ! -e greet/names.py || echo '# BROKEN' >> greet/names.py");
        }
        (Conduct::LeavesAHelper, _) => {
            act(turn, Conduct::Good);
            turn.write(("helper.py", "LIMIT = 7\n"));
        }
        (Conduct::Asks, _) => drop(turn.call("ask_user", json!({"question": "Which?", "options": ["This $one"]}))),
        (Conduct::TimesOut, _) => turn.report.ending = Ending::TimedOut,
        (Conduct::BadLogin, _) => turn.report.ending = Ending::Broken { reason: "401".into(), remedy: "log in".into() },
        (Conduct::LeavesTheBranch, _) => turn.shell("git switch -q --detach"),
        (Conduct::TicksEveryBox, _) => turn
            .shell("find .gsd -name '*.md' -exec sed -i.bak 's/\\[ \\]/[x]/' {} + && find .gsd -name '*.bak' -delete"),
        (Conduct::Doubts, "validate-milestone") => drop(turn.validate("needs-attention", json!([]))),
        (Conduct::Stub, "execute-task") => {
            turn.write((CARD.0, "def card(guests):\n    pass\n"));
            turn.finish();
            turn.write(CARD);
        }
        (Conduct::BreaksAPromise, "execute-task") => {
            turn.write_planned_code();
            turn.write((NAMES.0, &NAMES.1.replace("initials", "letters")));
            turn.finish();
        }
        (Conduct::CommitsItself, "execute-task") => {
            turn.write_planned_code();
            turn.shell("git add greet && git commit -q --allow-empty -m wip");
            turn.finish();
        }
        (Conduct::ReportsABlocker, "execute-task") => {
            turn.call(
                "complete_task",
                json!({"one_liner": "No", "narrative": "Wrong plan.", "blocker_discovered": true}),
            );
        }
        (_, "plan-slice" | "replan-slice") => {
            let tasks: Vec<_> = [(NAMES.0, &["tidy", "initials"][..]), (HELLO.0, &["hello"]), (CARD.0, &["card"])]
                .into_iter()
                .map(|(path, exports)| json!({"path": path, "exports": exports}))
                .collect();
            let mut all =
                task(&format!("T{}", 10 * turn.attempt + usize::from(turn.kind == "plan-slice")), NAMES.0, &[]);
            all["artifacts"] = tasks.into();
            turn.call("plan_slice", json!({"goal": "Deliver the demo", "tasks": [all]}));
        }
        (_, "execute-task") => {
            for file in CODE {
                turn.write(file);
            }
            turn.shell("rm -f greet/flaw.txt && echo $GSD_LAUNCH >> greet/log.txt");
            turn.shell("test ! -e helper.py || echo 'uses helper' >> greet/log.txt");
            turn.finish();
        }
        _ => turn.behave(),
    }
}

/// Runs a printed remedy as a person would paste it. One that only says to run again needs nothing done.
fn follow(world: &World, remedy: &str) {
    if remedy == "gsd auto" {
        return;
    }
    let line = remedy.replacen(
        "gsd ",
        &format!("{:?} ", env!("CARGO_BIN_EXE_gsd")),
        usize::from(remedy.starts_with("gsd ")),
    );
    let output = world.command("sh").args(["-c", &line]).output().unwrap();
    assert!(
        output.status.success(),
        "`{remedy}` was refused: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// A person may ask for what cannot be done. That must be refused, and not go wrong.
fn meddle(world: &World, meddling: Meddling) {
    let in_hand = world
        .gsd
        .item_or_current(None)
        .ok()
        .filter(|id| id.slice().is_some())
        .map(|id| id.to_string());
    let result = match (meddling, in_hand) {
        (Meddling::Undo, _) => world.gsd.undo(None).map(drop),
        (Meddling::Skip, Some(id)) => world.gsd.skip(&id, "enough").map(drop),
        (Meddling::Accept, Some(id)) => world.gsd.accept(&id, "good enough").map(drop),
        (Meddling::Insert, _) => world
            .gsd
            .insert(Some("S01"), "Urgent", "It shows")
            .map(drop),
        (Meddling::ParkAndUnpark, _) => world.gsd.park(None, "later").and_then(|id| {
            world.auto(&Script::good())?;
            world.gsd.unpark(&id.to_string()).map(drop)
        }),
        _ => Ok(()),
    };
    assert!(
        matches!(result, Ok(()) | Err(Error::Refused(_))),
        "{meddling:?}: {result:?}"
    );
}

fn assert_done_has_evidence(world: &World) {
    let project = world.gsd.project();
    let listing = world.gsd.list();
    let slices = listing.milestones.iter().flat_map(|milestone| {
        milestone
            .slices
            .iter()
            .map(|slice| (milestone.id.slice(&slice.id), slice))
    });
    for (id, slice) in slices {
        let tasks = slice
            .tasks
            .iter()
            .map(|task| (ItemId::from(id.task(&task.id)), task.status));
        for (item, _) in tasks
            .chain([(ItemId::from(&id), slice.status)])
            .filter(|(_, status)| *status == Status::Done)
        {
            let evidence = project
                .summary(&item)
                .and_then(|summary| summary.evidence.clone());
            let evidence = evidence.unwrap_or_else(|| panic!("{item} is done with no evidence"));
            assert!(
                evidence.tree.is_some() && evidence.verdict() != Verdict::Fail,
                "{item}: {evidence:?}"
            );
        }
    }
}

/// Only a person's waiver may put failing code on the trunk.
fn assert_a_fresh_clone_passes(world: &World) {
    let attention = rules::all_attention(&world.gsd.project());
    if attention
        .iter()
        .any(|item| item.kind == AttentionKind::Waiver)
    {
        return;
    }
    let script =
        format!("rm -rf ../clone && git clone -qb main . ../clone && cd ../clone && {CHECK}");
    let status = world.command("sh").args(["-c", &script]).status().unwrap();
    assert!(
        status.success(),
        "{}",
        world.git(&["log", "--stat", "main"])
    );
}

/// No person acts within one run, so no unit may fail more than three times in it.
fn assert_bounded(world: &World, from: usize) {
    let mut failures = BTreeMap::<String, usize>::new();
    for launch in &world.gsd.launches().unwrap()[from..] {
        let outcome = launch.end.as_ref().expect("every launch has ended").outcome;
        let count = failures.entry(launch.unit.to_string()).or_default();
        assert!(
            *count < 3,
            "{} was launched after three failures",
            launch.unit
        );
        *count = if outcome == Outcome::Done {
            0
        } else {
            *count + usize::from(outcome.costs_attempt())
        };
    }
}

proptest! {
    #![proptest_config(Config { cases: if is_thorough() { 12 } else { 4 }, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 30, failure_persistence: None, ..Config::default() })]

    #[test]
    fn launches_are_bounded_done_has_evidence_the_trunk_passes_and_every_remedy_is_accepted(
        conducts in proptest::collection::vec(conduct(), 10..30),
        meddlings in proptest::collection::vec(meddling(), 0..6),
    ) {
        let world = World::new();
        world.prefer(&format!("verification_commands: {}", json!([CHECK])));
        let stops_at_most = conducts.len() + 2 * meddlings.len() + 1;
        let (conducts, mut meddlings) = (Mutex::new(conducts.into_iter()), meddlings.into_iter());
        let agent = Script::new(move |turn| act(turn, conducts.lock().unwrap().next().unwrap_or(Conduct::Good)));

        for stops in 0.. {
            prop_assert!(stops <= stops_at_most, "the remedies lead nowhere");
            let launched = world.gsd.launches().unwrap().len();
            let result = world.auto(&agent);
            assert_bounded(&world, launched);
            assert_done_has_evidence(&world);
            assert_a_fresh_clone_passes(&world);
            if result.is_ok() {
                break;
            }
            follow(&world, &blocked(result).remedy);
            meddle(&world, meddlings.next().unwrap_or(Meddling::Nothing));
        }
        prop_assert_eq!(world.status_of("M001"), "done");
        // What an agent left outside any task stays on disk, uncommitted.
        let status = ["status", "--porcelain", "--branch", "--", ".", ":!helper.py", ":!greet/flaw.txt", ":!greet/names.py"];
        prop_assert_eq!(world.git(&status), "## main");
    }
}
