//! Starts a project's server and uses it as a client would.

mod address;
mod background;
#[cfg(feature = "browser")]
mod browser;
mod http;
mod json;
#[cfg(feature = "browser")]
mod page;
#[cfg(feature = "browser")]
mod tab;
mod variables;

use std::time::{Duration, Instant};

use gsd_core::{Behaviour, Finding, Request};
use gsd_process::{Ending, Finished};

use super::excerpt::{plain, quoting};
use super::{Outcome, Runner, command, missing};
use address::Address;
use background::Background;
use http::Client;
use variables::Variables;

/// A server that listens on another port than its check says would otherwise use up the whole time limit.
const STARTUP: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(50);

#[cfg(feature = "browser")]
const INSTALL_BROWSER: &str = "Install Chromium or Chrome and put it on PATH, then run gsd again.";

/// Why a session with the server ended early.
enum Fault {
    /// It never answered.
    NotReady,
    /// A request or browser step did not go as expected.
    Unmet(String),
    /// The browser cannot be used on this machine.
    #[cfg(feature = "browser")]
    Broken(String),
}

pub(super) fn run(runner: &Runner, behaviour: &Behaviour) -> Outcome {
    let mut variables = Variables::new(runner);
    let expanded = variables.expand_check(behaviour);
    run_expanded(runner, &expanded).reworded(|message| runner.redacted(variables.explain(message)))
}

/// A broken environment, if the check has browser steps and there is no browser for them.
#[cfg(feature = "browser")]
pub(super) fn missing_browser(runner: &Runner, behaviour: &Behaviour) -> Option<Outcome> {
    behaviour.browser.first()?;
    let problem = browser::locate(runner).err()?;
    Some(Outcome::broken(problem, INSTALL_BROWSER))
}

#[cfg(not(feature = "browser"))]
pub(super) fn missing_browser(_: &Runner, behaviour: &Behaviour) -> Option<Outcome> {
    behaviour.browser.first()?;
    Some(Outcome::missing_feature("browser checks", "browser"))
}

fn run_expanded(runner: &Runner, behaviour: &Behaviour) -> Outcome {
    let address = match validate(behaviour) {
        Ok(address) => address,
        Err(problem) => {
            let finding = Finding::error("bad-check", "", problem);
            return Outcome::found(finding.with_remedy("Correct the check in the plan."));
        }
    };
    if let Some(outcome) = missing_browser(runner, behaviour) {
        return outcome;
    }
    if address.listener().is_some() {
        let message = format!(
            "something already listens at {}, so the check would not test this code",
            behaviour.url
        );
        let remedy = "Stop that server, or have the check use `${GSD_PORT}`, which is always free.";
        return Outcome::broken_under("port-in-use", message, remedy);
    }

    let session = Background::start(runner, runner.shell(&behaviour.serve)).and_then(|server| {
        let result = use_server(runner, behaviour, &address, &server);
        Ok((result, server.stop()?))
    });
    match session {
        Err(error) => command::not_started(runner, &behaviour.serve, &error),
        Ok((Ok(()), _)) => Outcome::PASSED,
        Ok(_) if runner.cancel.is_cancelled() => Outcome::INTERRUPTED,
        Ok((Err(fault), server)) => explain(runner, behaviour, fault, &server),
    }
}

/// Refuses, before anything starts, a check that would reach beyond its own server.
fn validate(behaviour: &Behaviour) -> Result<Address, String> {
    let address = Address::parse(&behaviour.url)?;
    let requests = behaviour.http.iter().map(|request| &request.path);
    for path in requests.chain(
        behaviour
            .browser
            .iter()
            .filter_map(|step| step.open.as_ref()),
    ) {
        address.resolve(address.path(), path)?;
    }
    if behaviour
        .browser
        .first()
        .is_some_and(|step| step.open.is_none())
    {
        return Err("the first browser step must `open` a page".to_owned());
    }
    Ok(address)
}

fn use_server(
    runner: &Runner,
    behaviour: &Behaviour,
    address: &Address,
    server: &Background,
) -> Result<(), Fault> {
    let mut client = wait_until_ready(runner, address, server).ok_or(Fault::NotReady)?;
    if behaviour.http.is_empty() && behaviour.browser.is_empty() {
        let mut request = Request::default();
        address.path().clone_into(&mut request.path);
        return client.check(&request).map_err(Fault::Unmet);
    }
    for request in &behaviour.http {
        client.check(request).map_err(Fault::Unmet)?;
    }
    #[cfg(feature = "browser")]
    if !behaviour.browser.is_empty() {
        browser::follow(runner, address, &behaviour.browser, server)?;
    }
    Ok(())
}

fn wait_until_ready<'a>(
    runner: &Runner,
    address: &'a Address,
    server: &Background,
) -> Option<Client<'a>> {
    let started = Instant::now();
    while !server.has_ended() && started.elapsed() < STARTUP {
        let client = address
            .listener()
            .map(|socket| Client::new(address, socket));
        if let Some(client) = client.filter(Client::is_ready) {
            return Some(client);
        }
        runner.cancel.sleep(POLL);
    }
    None
}

fn explain(runner: &Runner, behaviour: &Behaviour, fault: Fault, server: &Finished) -> Outcome {
    let Behaviour { serve, url, .. } = behaviour;
    let output = runner.redacted(plain(&server.output));
    let ending = match server.ending {
        Ending::Exited(code) => format!("exited with code {code}"),
        Ending::Signalled => "was ended by a signal".to_owned(),
        Ending::TimedOut => format!("was stopped at the time limit of {:?}", runner.timeout),
        Ending::Cancelled => String::new(),
    };
    let finding = match fault {
        Fault::NotReady => {
            if let Ending::Exited(code) = server.ending
                && let Some(outcome) = missing::program(runner, serve, code, &output)
            {
                return outcome;
            }
            let ending = if ending.is_empty() {
                format!("was given up after {STARTUP:?}")
            } else {
                ending
            };
            Finding::error(
                "server-failed",
                "",
                quoting(format!("`{serve}` {ending} before {url} answered"), &output),
            )
            .with_remedy("The command must stay in the foreground and listen at that address.")
        }
        Fault::Unmet(mut message) => {
            if !ending.is_empty() {
                message += &quoting(format!("\n`{serve}` {ending}"), &output);
            } else if !output.trim().is_empty() {
                message += &quoting(format!("\n`{serve}` printed"), &output);
            }
            Finding::error("behaviour-failed", "", message)
        }
        #[cfg(feature = "browser")]
        Fault::Broken(problem) => {
            return Outcome::broken(problem, INSTALL_BROWSER);
        }
    };
    Outcome::found(finding)
}
