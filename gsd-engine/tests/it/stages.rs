//! Each stage gets its own agent, models and abilities, and what it spends is known.

use std::sync::{Arc, Mutex};

use gsd_engine::gsd_agent::{Account, Billing, CommandAgent, Denial, Effort, Price, Usage};
use gsd_engine::gsd_core::UnitKind;
use gsd_engine::settings::{AgentChoice, AgentChooser, Environment, Overrides, UserSettings};
use gsd_engine::{Event, RunOptions, StageOptions, Until};
use serde_json::json;

use crate::support::*;

fn options(settings: &str, overrides: Overrides) -> RunOptions {
    let settings = UserSettings::parse("config.toml", settings).unwrap();
    let environment = Environment::new([("PATH", "")]);
    let chooser = AgentChooser::new(settings, overrides, environment);
    chooser.prepare(&World::new().gsd).unwrap().1
}

fn notes(world: &World) -> Vec<String> {
    let events = world.events.lock().unwrap();
    let note = |event: &Event| match event {
        Event::Note { message, .. } => Some(message.clone()),
        _ => None,
    };
    events.iter().filter_map(note).collect()
}

fn planned() -> World {
    let world = World::new();
    world.plan();
    world
}

const STAGES: &str = "
    agent_cmd = 'build'
    effort = 'low'
    skills = ['style']
    [stages.execution]
    model = ['small', 'large']
    [stages.quick-task]
    skills = []
    [stages.completion]
    agent_cmd = 'review'
    model = 'critic'
    effort = 'high'
";

#[test]
fn a_kinds_settings_come_before_its_stages_and_those_before_the_top_level() {
    let stages = options(STAGES, Overrides::default()).stages;
    let task = &stages[&UnitKind::ExecuteTask];
    assert!(task.agent.is_none() && !task.extras.web);
    assert_eq!(task.effort, Some(Effort::Low));
    assert_eq!(task.extras.skills, ["style"]);
    let quick = &stages[&UnitKind::QuickTask];
    assert_eq!(quick.models, ["small", "large"]);
    assert!(quick.extras.skills.is_empty());
    let review = &stages[&UnitKind::CompleteSlice];
    assert!(review.agent.is_some());
    assert_eq!(review.effort, Some(Effort::High));
    assert!(stages[&UnitKind::ResearchSlice].extras.web);
    assert!(
        !options("agent_cmd = 'a'\nweb = false", Overrides::default()).stages
            [&UnitKind::ResearchSlice]
            .extras
            .web
    );
}

#[test]
fn a_choice_for_one_run_comes_before_the_stages() {
    let mut overrides = Overrides::default();
    overrides.model = Some("chosen".to_owned());
    let stages = options(STAGES, overrides.clone()).stages;
    assert!(stages[&UnitKind::ExecuteTask].models.is_empty());
    assert_eq!(stages[&UnitKind::CompleteSlice].models, ["critic"]);

    overrides.agent = Some(AgentChoice::Command("other".to_owned()));
    let review = &options(STAGES, overrides).stages[&UnitKind::CompleteSlice];
    assert!(review.agent.is_none() && review.models.is_empty());
}

#[test]
fn faults_in_stages_and_prices_are_named() {
    let text = "[stages.building]\nweb = true\n[stages.planning]\neffort = 'lots'\nskills = [1]\n\
        [prices.half]\ninput = 1\n[prices.free]\ninput = -1\noutput = 0\n";
    let error = UserSettings::parse("config.toml", text).unwrap_err();
    let lines: Vec<String> = error.findings().iter().map(ToString::to_string).collect();
    insta::assert_snapshot!(lines.join("\n"));

    let text = "[prices.gpt-9.1]\ninput = 2\noutput = 8.5\ncache_read = 0.25";
    let mut expected = Price::new(2.0, 8.5);
    expected.cache_read = 0.25;
    let prices = UserSettings::parse("config.toml", text).unwrap().prices();
    assert_eq!(prices.of("gpt-9.1"), Some(expected));
}

#[test]
fn a_unit_climbs_its_ladder_and_another_agent_reviews() {
    let world = World::new();
    world.prefer("models:\n  default: usual\n  execution: [small, large]");
    world.plan();
    let models = Arc::new(Mutex::new(Vec::new()));
    let named = |name| {
        let models = Arc::clone(&models);
        Script::named(name, move |turn| {
            let model = turn.launch.model.as_deref().unwrap_or("its own");
            models.lock().unwrap().push(format!("{name}: {model}"));
            if turn.id != T1 || turn.attempt == 3 {
                turn.behave();
            }
        })
    };
    let mut review = StageOptions::usual(UnitKind::CompleteSlice);
    review.agent = Some(named("reviewer"));
    let run = world.auto_with(&named("builder"), |options| {
        options.until = Until::Slice;
        options.stages.insert(UnitKind::CompleteSlice, review);
    });
    run.unwrap();
    let expected = [
        "builder: small",
        "builder: large",
        "builder: large",
        "builder: small",
        "reviewer: its own",
    ];
    assert_eq!(*models.lock().unwrap(), expected);
}

#[test]
fn tokens_bind_a_run_and_prices_turn_them_into_labelled_dollars() {
    let world = planned();
    let agent = Script::new(|turn| {
        assert_eq!(turn.launch.budget_tokens, Some(1000));
        turn.report.usage = Some(Usage::new(900, 100, None));
        turn.report.model = Some("house".to_owned());
        turn.report.account = Some(Account::new(Billing::Subscription, "a plan"));
        turn.behave();
    });
    let stop = blocked(world.auto_with(&agent, |options| {
        options.budget_tokens = Some(1000);
        options.prices.insert("house", Price::new(1000.0, 6000.0));
    }));
    assert_eq!(stop.remedy, "gsd auto --token-budget 2000");
    let total = world.gsd.cost().unwrap().total;
    assert_eq!(total.cost_usd, Some(1.5));
    assert_eq!(
        total.caveat().unwrap(),
        "estimated; at list prices, on a subscription"
    );
}

#[test]
fn a_budget_that_cannot_bind_says_so_before_the_first_launch() {
    let world = planned();
    let mut options = RunOptions::new(Arc::new(CommandAgent::new("exit 127")));
    options.budget_usd = Some(5.0);
    blocked(world.gsd.run(&options));
    let events = world.events.lock().unwrap();
    let note = events.iter().position(
        |it| matches!(it, Event::Note { message, .. } if message.contains("cannot bind")),
    );
    let launch = events
        .iter()
        .position(|it| matches!(it, Event::Launched { .. }));
    assert!(note.is_some() && note < launch, "{events:?}");
}

#[test]
fn a_model_with_no_price_is_named_once() {
    let world = planned();
    let agent = Script::new(|turn| {
        turn.report.usage = Some(Usage::new(900, 100, None));
        turn.report.model = Some("unheard-of".to_owned());
    });
    blocked(world.auto_with(&agent, |options| options.budget_usd = Some(5.0)));
    assert_eq!(
        notes(&world)
            .iter()
            .filter(|note| note.contains("`unheard-of`"))
            .count(),
        1
    );
}

#[test]
fn a_denied_tool_is_not_taken_for_bad_work() {
    let world = World::new();
    world.prefer("models:\n  execution: [small, large]");
    world.plan();
    let agent = Script::new(|turn| {
        assert_eq!(turn.launch.model.as_deref(), Some("small"));
        turn.report.denials = vec![Denial::new("Read", "/opt/sdk/api.h")];
    });
    let stop = blocked(world.auto(&agent));
    assert!(
        stop.reason.contains("denied: Read /opt/sdk/api.h"),
        "{stop}"
    );
    let prompts = agent.prompts("execute-task", T1);
    assert_eq!(prompts.len(), 2);
    assert!(prompts[1].contains("/opt/sdk/api.h"));
}

#[test]
fn the_doctor_wants_an_answer_from_the_tools() {
    let world = World::new();
    let check = |command: &str| {
        let options = RunOptions::new(Arc::new(CommandAgent::new(command)));
        world.gsd.check_agents(&options).unwrap().remove(0)
    };
    assert!(check("cat .gsd/milestones/*/*").is_ok());
    assert!(!check("echo All is well").is_ok());
    assert!(
        json!(check("exit 127"))["remedy"]
            .as_str()
            .unwrap()
            .starts_with("Install")
    );
    assert!(!world.has(".gsd"));
}
