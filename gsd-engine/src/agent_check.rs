//! Proves that an agent is set up, with one tiny launch.
//!
//! The agent starts in the project, so that its settings there apply. Its tools are those of a scratch project, so
//! nothing that it does can touch the real plan, and the launch is in no ledger.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use gsd_agent::{Access, Account, Agent, Ending, Event, Extras, Launch, ToolServer};
use gsd_core::ledger::{End, Outcome};
use gsd_core::{RefusalKind, UnitKind};
use gsd_process::{Cancel, Limits};
use jiff::Timestamp;
use serde::Serialize;

use crate::error::sentence;
use crate::runner::record_cost;
use crate::workspace::{Workspace, random_tag};
use crate::{Error, Gsd, LaunchVariable, Result, RunOptions};

const TIMEOUT: Duration = Duration::from_mins(3);
/// Several times what two requests take with any agent's own prompt.
const TOKEN_BUDGET: u64 = 150_000;
const VERSION_LIMITS: Limits = Limits {
    timeout: Duration::from_mins(2),
    output_cap: 4096,
};

const CALL_THE_TOOL: &str = "This is a test of the connection. Call the tool `gsd_manage` once, with \
    {\"action\": \"status\"}. Then reply with the title of the milestone, and do nothing else.";
const RUN_THE_COMMAND: &str = "This is a test of the connection. Run `echo '{}' | \"$GSD_BIN\" manage status` once. \
    Then print the title of the milestone, and do nothing else.";

/// What one tiny launch showed of an agent.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AgentCheck {
    /// The agent's name.
    pub agent: String,
    /// Its program, if it has one.
    pub program: Option<PathBuf>,
    /// What the program says to `--version`.
    pub version: Option<String>,
    /// Whether the model answered, which shows that the login works.
    pub logged_in: bool,
    /// Who pays, if the agent says.
    pub account: Option<Account>,
    /// Whether the model called gsd, and got an answer.
    pub tools_answer: bool,
    /// How the launch ended, with its model, tokens and cost.
    pub end: End,
    /// What to do, if it does not work. What is wrong is the `detail` of `end`.
    pub remedy: Option<String>,
}

impl AgentCheck {
    /// Whether the agent is fit to run.
    pub fn is_ok(&self) -> bool {
        self.end.outcome == Outcome::Done
    }
}

/// Checks each agent that a run with these options could launch.
pub(crate) fn check_all(workspace: &Workspace, options: &RunOptions) -> Result<Vec<AgentCheck>> {
    let project = workspace.project();
    let mut agents: Vec<(&Arc<dyn Agent>, UnitKind, Option<String>)> = Vec::new();
    // Tasks come first, as their agent is the one that matters most.
    for &kind in [UnitKind::ExecuteTask].iter().chain(UnitKind::ALL) {
        let agent = options.agent_for(kind);
        if !agents.iter().any(|(other, ..)| Arc::ptr_eq(other, agent)) {
            let model = options
                .ladder(kind, &project.preferences())
                .into_iter()
                .next();
            agents.push((agent, kind, model));
        }
    }
    if let Some(fallback) = &options.fallback {
        agents.push((fallback, UnitKind::ExecuteTask, None));
    }
    let mut checks = Vec::new();
    for (agent, kind, model) in agents {
        let scratch = Scratch::new()?;
        let mut launch = scratch.launch(workspace, options, agent.as_ref());
        options.configure(&mut launch, kind);
        launch.model = model;
        launch.extras = Extras::default();
        launch.timeout = launch.timeout.min(TIMEOUT);
        checks.push(check(agent.as_ref(), &launch, &scratch.title));
        workspace.require_not_cancelled()?;
    }
    Ok(checks)
}

/// A project with one milestone, whose title nobody could guess.
struct Scratch {
    folder: tempfile::TempDir,
    gsd: Gsd,
    title: String,
}

impl Scratch {
    fn new() -> Result<Self> {
        let folder = tempfile::tempdir().map_err(|error| {
            let message = format!("could not make a temporary folder: {error}");
            Error::refused(
                RefusalKind::Io,
                message,
                "Check TMPDIR, and run the command again.",
            )
        })?;
        let gsd = Gsd::open(folder.path())?.for_tools();
        let title = format!("Check{}", random_tag());
        gsd.new_milestone(&title, None)?;
        Ok(Self { folder, gsd, title })
    }

    fn launch(&self, workspace: &Workspace, options: &RunOptions, agent: &dyn Agent) -> Launch {
        let tools = Arc::new(self.gsd.clone());
        let mut launch = if agent.abilities().has_tools {
            Launch::new(CALL_THE_TOOL, workspace.root(), tools)
        } else {
            // The command finds its project by its folder.
            Launch::new(RUN_THE_COMMAND, self.folder.path(), tools)
        };
        launch.access = Access::ReadOnly;
        launch.budget_tokens = Some(TOKEN_BUDGET);
        launch.cancel = workspace.cancel.clone();
        launch.env.clone_from(&workspace.environment.variables);
        if let Some(program) = &options.program {
            let variable = LaunchVariable::Program.name().to_owned();
            launch.env.push((variable, program.display().to_string()));
            let folder = self.folder.path().to_string_lossy();
            let mut server = ToolServer::new(program, ["-C", &folder, "mcp"]);
            server.env.clone_from(&options.server_variables);
            launch.tool_server = Some(server);
        }
        launch
    }
}

fn check(agent: &dyn Agent, launch: &Launch, title: &str) -> AgentCheck {
    let setup = agent.setup(launch);
    let mut seen = Seen::default();
    let mut report = agent.run(launch, &mut |event| seen.observe(&event, title));
    report.model = report.model.or(launch.model.clone());

    let mut end = End::new(Outcome::Done, Timestamp::now());
    record_cost(&mut end, &report, &launch.prices);
    let mut remedy = None;
    if let Some((problem, advice)) = diagnose(&report.ending, &seen) {
        end.outcome = Outcome::Broken;
        end.detail = problem;
        remedy = Some(sentence(&advice));
    }
    AgentCheck {
        agent: agent.name().to_owned(),
        version: setup
            .program
            .as_deref()
            .and_then(|program| version(program, &launch.cancel)),
        program: setup.program,
        logged_in: seen.model_answered || seen.tools_answered,
        account: report.account,
        tools_answer: seen.tools_answered,
        end,
        remedy,
    }
}

#[derive(Default)]
struct Seen {
    model_answered: bool,
    is_calling_gsd: bool,
    tools_answered: bool,
}

impl Seen {
    fn observe(&mut self, event: &Event, title: &str) {
        match event {
            Event::ToolCall { name, .. } => {
                self.model_answered = true;
                self.is_calling_gsd = name.starts_with("gsd_");
            }
            Event::ToolResult { ok } => self.tools_answered |= *ok && self.is_calling_gsd,
            Event::Text { text } => {
                self.model_answered = true;
                self.tools_answered |= text.contains(title);
            }
            Event::Output { line } => self.tools_answered |= line.contains(title),
            _ => {}
        }
    }
}

/// What is wrong, and what to do about it.
fn diagnose(ending: &Ending, seen: &Seen) -> Option<(String, String)> {
    let advice = match ending {
        Ending::Finished if seen.tools_answered => return None,
        Ending::Finished => {
            let problem = "the agent finished without an answer from gsd's tools";
            let advice = "check that the model can call tools, and that the agent's settings do not deny them";
            return Some((problem.to_owned(), advice.to_owned()));
        }
        Ending::Broken { remedy, .. } => remedy,
        Ending::TryLater { .. } => {
            "check the connection and the account's limits, and try again later"
        }
        _ => "check that the agent works by itself",
    };
    Some((ending.to_string(), advice.to_owned()))
}

fn version(program: &Path, cancel: &Cancel) -> Option<String> {
    let mut command = Command::new(program);
    command.arg("--version");
    let finished = gsd_process::run(command, &VERSION_LIMITS, cancel).ok()?;
    let has_number = |line: &&str| line.contains(|c: char| c.is_ascii_digit());
    let line = finished.output.lines().rfind(has_number)?;
    (finished.ending == gsd_process::Ending::Exited(0)).then(|| line.trim().to_owned())
}
