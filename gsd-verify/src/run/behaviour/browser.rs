//! Finds and starts a headless browser for one flow.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use gsd_core::BrowserStep;
use gsd_process::{find_program, is_root};

use super::page::Page;
use super::tab::{Endpoint, Tab};
use super::{Address, Background, Fault, POLL};
use crate::run::Runner;
use crate::run::excerpt::{plain, quoting};

const LAUNCH: Duration = Duration::from_secs(60);

const PROGRAMS: [&str; 9] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
];

const FLAGS: [&str; 14] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--password-store=basic",
    "--use-mock-keychain",
    "--window-size=1280,900",
    "--remote-debugging-port=0",
    // Neither a redirect nor anything on a page reaches another machine.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1",
];

/// Takes the steps in a browser with a new, empty profile.
pub(super) fn follow(
    runner: &Runner,
    address: &Address,
    steps: &[BrowserStep],
    server: &Background,
) -> Result<(), Fault> {
    let program = locate(runner).map_err(Fault::Broken)?;
    let unusable = |error: &dyn std::fmt::Display| {
        Fault::Broken(format!("{} did not start: {error}", program.display()))
    };
    let profile = tempfile::tempdir().map_err(|error| unusable(&error))?;

    let mut command = runner.prepare(Command::new(&program));
    command
        .args(FLAGS)
        .arg(format!("--user-data-dir={}", profile.path().display()));
    command
        .args(is_root().then_some("--no-sandbox"))
        .arg("about:blank");
    let process = Background::start(runner, command).map_err(|error| unusable(&error))?;
    let Some(endpoint) = wait_for_endpoint(runner, profile.path(), &process) else {
        let output = process.stop().map_err(|error| unusable(&error))?.output;
        return Err(unusable(&quoting(
            "it opened no debugging port".to_owned(),
            &plain(&output),
        )));
    };
    let tab = Tab::open(&endpoint).map_err(|error| unusable(&error))?;
    let page = Page {
        tab,
        address,
        server,
    };

    for (step, number) in steps.iter().zip(1..) {
        if let Err(problem) = page.take(step) {
            return Err(Fault::Unmet(format!(
                "browser step {number}: {problem}{}",
                page.describe()
            )));
        }
    }
    Ok(())
}

pub(super) fn locate(runner: &Runner) -> Result<PathBuf, String> {
    let search_path = runner.search_path.clone().unwrap_or_default();
    match &runner.browser {
        Some(given) => find_program(&given.to_string_lossy(), &search_path)
            .ok_or_else(|| format!("the browser {} is not a program", given.display())),
        None => PROGRAMS
            .iter()
            .find_map(|name| find_program(name, &search_path))
            .ok_or_else(|| {
                "a browser check needs Chromium or Chrome, and neither is on PATH".to_owned()
            }),
    }
}

/// The browser writes its port and its endpoint's path into the profile once it listens.
fn wait_for_endpoint(runner: &Runner, profile: &Path, process: &Background) -> Option<Endpoint> {
    let started = Instant::now();
    while !process.has_ended() && started.elapsed() < LAUNCH {
        let written = fs::read_to_string(profile.join("DevToolsActivePort")).unwrap_or_default();
        if let [port, path] = written.lines().collect::<Vec<_>>()[..] {
            return Some(Endpoint {
                port: port.parse().ok()?,
                path: path.to_owned(),
            });
        }
        runner.cancel.sleep(POLL);
    }
    None
}
