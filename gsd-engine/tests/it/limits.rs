//! Spending is bounded, and trouble outside a task is not blamed on it.

use gsd_engine::gsd_agent::{Ending, Usage};
use gsd_engine::gsd_core::Blocked;
use gsd_engine::unattended::{self, Kind, Unattended};
use gsd_engine::{Error, Patch, RunOptions, Until};
use serde_json::json;

use crate::support::*;

fn count(agent: &Script, kind: &str) -> usize {
    agent
        .units()
        .iter()
        .filter(|unit| unit.starts_with(kind))
        .count()
}

fn shown_stop(world: &World) -> Option<Blocked> {
    world.gsd.status().unwrap().position.blocked
}

fn costing(dollars: f64) -> std::sync::Arc<Script> {
    Script::new(move |turn| {
        turn.report.usage = Some(Usage::new(1000, 50, Some(dollars)));
        turn.behave();
    })
}

#[test]
fn a_unit_gets_three_launches_across_restarts() {
    let world = World::short();
    let agent = Script::new(|turn| {
        if turn.id != T1 || turn.attempt > 3 {
            turn.behave()
        }
    });
    let stop = blocked(world.auto(&agent));
    assert_eq!(blocked(world.auto(&agent)), stop);
    assert_eq!(world.gsd.status().unwrap().position.blocked, Some(stop));
    assert_eq!(
        (count(&agent, "execute-task"), world.status_of(T1).as_str()),
        (3, "open")
    );

    world.gsd.retry(Some(T1)).unwrap();
    world.auto(&agent).unwrap();
    world.assert_shipped();
}

#[test]
fn new_task_ids_buy_no_more_replans() {
    let agent = Script::new(|turn| match turn.kind.as_str() {
        "execute-task" => {
            turn.call(
                "complete_task",
                json!({"one_liner": "No", "narrative": "It cannot be done.", "blocker_discovered": true}),
            );
        }
        "replan-slice" => {
            let mut plan = slice_plan(S1);
            (plan["tasks"][0]["id"], plan["tasks"][1]["id"]) = (
                json!(format!("T{}1", turn.attempt)),
                json!(format!("T{}2", turn.attempt)),
            );
            turn.call("plan_slice", plan);
        }
        _ => turn.behave(),
    });
    assert_eq!(
        blocked(World::short().auto(&agent)).remedy,
        "gsd retry M001/S01"
    );
    assert_eq!(
        (count(&agent, "replan-slice"), count(&agent, "execute-task")),
        (3, 4)
    );
}

#[test]
fn a_slice_gets_three_fix_tasks() {
    let world = World::short();
    // It passes for a task and fails for the slice, so each fix task seems to have mended it.
    let agent = Script::new(|turn| {
        if turn.kind == "plan-slice" {
            let mut plan = slice_plan(&turn.id);
            plan["verify"] = json!([
                "test ! -f .gsd/milestones/M001/slices/S01/S01-PLAN.md || rm ../mended || ! echo x >> churn"
            ]);
            turn.call("plan_slice", plan);
        } else if turn.kind == "execute-task" && turn.id.as_str() > T2 {
            turn.shell("touch ../mended");
            turn.finish();
            turn.shell("echo x >> churn");
        } else {
            turn.behave();
        }
    });
    let stop = blocked(world.auto(&agent));
    assert!(stop.reason.contains("3 fix tasks"), "{stop}");
    assert_eq!(count(&agent, "execute-task"), 5);
    world.gsd.accept(S1, "the check is flaky").unwrap();
    assert_eq!(world.status_of(S1), "done");
}

#[test]
fn a_milestone_gets_two_rounds_of_remediation() {
    let world = World::new();
    let agent = Script::new(|turn| {
        if turn.kind != "validate-milestone" {
            return turn.behave();
        }
        let id = format!("S1{}", turn.attempt);
        turn.validate(
            "needs-remediation",
            json!([{"id": id, "title": "More", "risk": "low", "demo": "More works"}]),
        );
    });
    let stop = blocked(world.auto(&agent));
    assert!(stop.remedy.starts_with("gsd accept M001"), "{stop:?}");
    assert_eq!(
        (
            count(&agent, "validate-milestone"),
            count(&agent, "complete-slice")
        ),
        (3, 4)
    );
}

#[test]
fn reassessment_cannot_add_slices_for_ever() {
    let agent = Script::new(|turn| match turn.kind.as_str() {
        "complete-slice" => {
            turn.call(
                "complete_slice",
                json!({"one_liner": "Done", "narrative": "Done.", "uat": [], "reassess": turn.id != S1}),
            );
        }
        "reassess-roadmap" => {
            let slices = json!([{"id": format!("S1{}", turn.attempt), "title": "More", "risk": "low", "demo": "More works"}]);
            turn.call(
                "reassess_roadmap",
                json!({"reason": "There is always more.", "slices": slices}),
            );
        }
        _ => turn.behave(),
    });
    assert_eq!(blocked(World::new().auto(&agent)).remedy, "gsd retry M001");
    assert_eq!(count(&agent, "complete-slice"), 5);
}

#[test]
fn a_budget_stops_before_the_next_launch_and_reaches_the_agent() {
    let world = World::new();
    let offered = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let seen = offered.clone();
    let agent = Script::new(move |turn| {
        seen.lock().unwrap().push(turn.launch.budget_usd);
        turn.report.usage = Some(Usage::new(0, 0, Some(1.0)));
        turn.behave();
    });
    let stop = blocked(world.auto_with(&agent, |options| options.budget_usd = Some(2.5)));
    assert_eq!(*offered.lock().unwrap(), [Some(2.5), Some(1.5), Some(0.5)]);
    assert_eq!(stop.remedy, "gsd auto --budget 2.5");
    world.git(&["branch", "unrelated"]);
    assert_eq!(shown_stop(&world), Some(stop));

    world
        .auto_with(&agent, |options| options.until = Until::Unit)
        .unwrap();
    assert_eq!(shown_stop(&world), None);
}

#[test]
fn status_shows_the_spent_budget_of_a_quick_task_or_a_discussion() {
    let world = World::new();
    world.gsd.new_milestone(GOAL, None).unwrap();
    let mut options = RunOptions::new(Script::new(|turn| {
        turn.report.usage = Some(Usage::new(1000, 50, None));
    }));
    options.budget_tokens = Some(1000);

    let stop = blocked(world.gsd.discuss(None, &options, |_, _| None).map(drop));
    assert!(
        stop.remedy.starts_with("gsd discuss M001 --token-budget"),
        "{stop:?}"
    );
    assert_eq!(shown_stop(&world), Some(stop));

    let stop = blocked(world.gsd.quick(Some("Greet"), &options).map(drop));
    assert!(
        stop.remedy.starts_with("gsd quick --token-budget"),
        "{stop:?}"
    );
    assert_eq!(shown_stop(&world), Some(stop));
}

#[test]
fn status_shows_what_stopped_a_worktree_run() {
    let world = World::new();
    world.gsd.new_milestone(GOAL, None).unwrap();
    let mut options = RunOptions::new(Script::new(|turn| {
        turn.report.usage = Some(Usage::new(0, 0, Some(1.0)));
    }));
    options.goal = Some("Greet".to_owned());
    options.budget_usd = Some(1.0);
    let mut how = Unattended::default();
    how.worktree = true;
    for setup in ["exit 3", "exit 0"] {
        world.prefer(&format!("worktree_setup: {setup}"));
        let stop = blocked(unattended::run(&world.gsd, Kind::Quick, &options, &how));
        let run = unattended::worktree_runs(&world.gsd).unwrap().remove(0);
        assert_eq!(run.status.position.blocked, Some(stop), "{setup}");
    }
}

#[test]
fn status_shows_an_error_that_ended_a_run() {
    let world = World::new();
    world.prefer("context_budget: 1000");
    world
        .gsd
        .new_milestone(&"Greet each guest. ".repeat(400), None)
        .unwrap();
    let error = world.auto(&Script::good()).unwrap_err();
    let stop = shown_stop(&world).unwrap();
    assert!(stop.reason.contains(&error.to_string()), "{stop:?}");
    assert_eq!(stop.remedy, "gsd auto");
}

#[test]
fn a_ceiling_holds_across_runs_until_it_is_raised() {
    let (world, agent) = (World::short(), costing(1.0));
    world.prefer("budget_ceiling: 2 # dollars\ntoken_profile: balanced");
    let stop = blocked(world.auto(&agent));
    assert_eq!(blocked(world.auto(&agent)), stop);
    assert_eq!(
        (agent.units().len(), stop.remedy.as_str()),
        (2, "gsd state patch --budget-ceiling 5")
    );

    let mut patch = Patch::default();
    patch.budget_ceiling = Some(50.0);
    world.gsd.patch(&patch).unwrap();
    world.auto(&agent).unwrap();
    world.assert_shipped();
}

#[test]
fn cost_is_broken_down_and_projected_and_unknown_stays_unknown() {
    let world = World::new();
    world
        .auto_with(&Script::good(), |options| options.until = Until::Roadmap)
        .unwrap();
    let cost = world.gsd.cost().unwrap();
    assert_eq!(
        (
            cost.total.cost_usd,
            cost.total.unknown_cost,
            cost.projected_usd
        ),
        (None, 1, None)
    );

    world
        .auto_with(&costing(0.5), |options| options.until = Until::Slice)
        .unwrap();
    let cost = world.gsd.cost().unwrap();
    assert_eq!(
        (
            cost.by_slice[S1].cost_usd,
            cost.by_kind["execute-task"].launches
        ),
        (Some(2.0), 2)
    );
    assert_eq!(
        (cost.remaining_launches, cost.projected_usd),
        (6, Some(3.0))
    );
}

#[test]
fn being_told_to_try_later_costs_no_attempt() {
    let world = World::short();
    let agent = Script::new(|turn| match (turn.id.as_str(), turn.attempt) {
        (T1, 1 | 3) => {
            turn.report.ending = Ending::TryLater {
                reason: "busy".to_owned(),
                until: None,
                quota: false,
            }
        }
        (T1, 2 | 4) => {}
        _ => turn.behave(),
    });
    world.auto(&agent).unwrap();
    assert_eq!(
        world
            .events
            .lock()
            .unwrap()
            .iter()
            .filter(|event| matches!(event, gsd_engine::Event::Waiting { .. }))
            .count()
            .min(1),
        1
    );
    assert_eq!(agent.prompts("execute-task", T1).len(), 5);
}

#[test]
fn a_fallback_stands_in_while_the_quota_is_out() {
    let world = World::short();
    let until = jiff::Timestamp::now()
        .checked_add(jiff::SignedDuration::from_hours(3))
        .ok();
    let first = Script::new(move |turn| {
        turn.report.ending = Ending::TryLater {
            reason: "quota".to_owned(),
            until,
            quota: true,
        }
    });
    world
        .auto_with(&first, |options| {
            options.fallback = Some(Script::named("other", |turn| turn.behave()))
        })
        .unwrap();
    world.assert_shipped();
    assert_eq!(first.units().len(), 1);
}

#[test]
fn a_bad_login_stops_at_once_and_costs_no_attempt() {
    let world = World::short();
    let broken = Script::new(|turn| {
        turn.report.ending = Ending::Broken {
            reason: "401".to_owned(),
            remedy: "log in".to_owned(),
        }
    });
    for launches in 1..=4 {
        assert_eq!(blocked(world.auto(&broken)).reason, "401; log in");
        assert_eq!(broken.units().len(), launches);
    }
    world.auto(&Script::good()).unwrap();
}

#[test]
fn an_overflow_resumes_from_continue_here_which_goes_when_the_task_closes() {
    let world = World::short();
    let agent = Script::first_go_at(T1, |turn| {
        turn.call(
            "save_continue",
            json!({"completed": ["tidy"], "remaining": ["initials"], "next_action": "Split on spaces"}),
        );
        turn.write(("greet/draft.py", "DRAFT = 1\n"));
        turn.report.ending = Ending::Overflow;
    });
    world.auto(&agent).unwrap();

    let resumed = &agent.prompts("execute-task", T1)[1];
    assert!(resumed.contains("Split on spaces") && resumed.contains("greet/draft.py"));
    assert!(!agent.prompts("execute-task", T2)[0].contains("Split on spaces"));
    assert!(
        !world
            .gsd
            .project()
            .files_under(".gsd")
            .iter()
            .any(|path| path.contains("CONTINUE"))
    );
}

#[test]
fn a_second_runner_is_refused_while_readers_and_writers_go_on() {
    let world = World::short();
    let outside = world.gsd.clone();
    let agent = Script::first_go_at(T1, move |turn| {
        let second = outside.run(&RunOptions::new(Script::good()));
        assert!(matches!(second, Err(Error::Refused(refusal)) if refusal.code == "busy"));
        assert_eq!(
            outside.status().unwrap().launches[0].unit.id.to_string(),
            T1
        );
        outside.steer("Never shorten a name").unwrap();
        turn.behave();
    });
    world.auto(&agent).unwrap();
    world.assert_shipped();
    assert!(agent.prompts("execute-task", T2)[0].contains("Never shorten a name"));
}

#[test]
fn writers_side_by_side_lose_nothing() {
    let world = World::new();
    world.plan();
    let record = |n: usize| {
        world.must(
            "record",
            json!({"kind": "decision", "text": format!("Choice {n}.")}),
        )["id"]
            .to_string()
    };
    let ids: std::collections::BTreeSet<_> = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..12).map(|n| scope.spawn(move || record(n))).collect();
        writers
            .into_iter()
            .map(|writer| writer.join().unwrap())
            .collect()
    });
    assert_eq!((ids.len(), world.gsd.project().decisions().len()), (12, 12));
}

#[test]
fn quick_tasks_on_different_branches_share_no_id() {
    let (world, options) = (World::short(), RunOptions::new(Script::good()));
    for nth in 1..=4 {
        world.git(&["switch", "-q", "-c", &format!("feature-{nth}"), "main"]);
        assert_eq!(
            world.gsd.quick(Some("Greet"), &options).unwrap().number(),
            nth
        );
    }
}

#[test]
fn a_new_milestone_inherits_nothing_from_an_earlier_one_of_its_id() {
    let (world, idle) = (World::short(), Script::new(|_| {}));
    blocked(world.auto(&idle));
    // The same goal again is the same milestone.
    blocked(world.auto_with(&idle, |options| options.goal = Some(GOAL.to_owned())));
    assert_eq!(idle.units().len(), 3);

    std::fs::remove_dir_all(world.root.join(".gsd")).unwrap();
    world.auto(&Script::good()).unwrap();
    world.assert_shipped();
}
