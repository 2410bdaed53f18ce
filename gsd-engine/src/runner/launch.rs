//! The one place where an agent is started, and only after the ledger has it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use gsd_agent::{Access, Agent, Report, ToolServer};
use gsd_context::{Angle, Channel, Prompt};
use gsd_core::ledger::{self, Entry, Outcome};
use gsd_core::{Evidence, Permission, Unit};
use gsd_verify::Sources;
use jiff::Timestamp;

use super::Runner;
use super::admission::Admitted;
use super::grace::Grace;
use super::lock::while_polling;
use crate::launches::log::{self, Tail};
use crate::launches::{LaunchState, RunningLaunch};
use crate::listener::Listener;
use crate::queries::prompt;
use crate::workers::Worker;
use crate::workspace::{Workspace, random_tag};
use crate::{Event, Gsd, LaunchVariable, Result};

const LOG_POLL: Duration = Duration::from_millis(40);
/// Lines of an agent's raw output that are logged; one that prints for ever must not fill the disk.
const OUTPUT_LINES: usize = 5_000;

/// A unit, with what one launch of it needs.
#[derive(Clone)]
pub(super) struct Job {
    pub(super) unit: Unit,
    pub(super) branch: String,
    pub(super) angle: Option<Angle>,
    pub(super) worker: Option<Worker>,
    /// What the item's checks showed just before.
    pub(super) evidence: Option<Evidence>,
    /// How many launches share what is left of the budget.
    pub(super) sharing: usize,
}

impl Job {
    pub(super) fn new(unit: &Unit, branch: &str) -> Self {
        Self {
            unit: unit.clone(),
            branch: branch.to_owned(),
            angle: None,
            worker: None,
            evidence: None,
            sharing: 1,
        }
    }

    pub(super) fn lane(&self) -> Option<&'static str> {
        self.angle.map(Angle::name)
    }
}

impl Runner<'_> {
    pub(super) fn launch(&self, job: &Job) -> Result<Outcome> {
        let admitted = self.admit(job)?;
        self.check_budgets_bind(job.unit.kind);
        let agent = admitted.agent.as_ref();
        let mask = self.workspace.secrets().fresh_mask();
        let mut prompt = self.prompt(job, agent)?;
        mask.text(&mut prompt.prompt);
        self.workspace.require_not_cancelled()?;
        let agent_mark = self.workspace.repo()?.agent_variable()?;
        let started_at = Timestamp::now();
        let running = self.record_start(job, agent, &prompt, started_at)?;
        self.workspace.emit(Event::Launched {
            launch: running.number,
            unit: job.unit.clone(),
            title: self.workspace.project().title(&job.unit.id),
            lane: running.lane.clone(),
            attempt: admitted.attempt,
            agent: agent.name().to_owned(),
            prompt_tokens: prompt.tokens,
        });

        let mut launch = self.describe(job, &running, &admitted, prompt);
        launch.env.push(agent_mark);
        let mut report = self.supervise(agent, &launch, &running);
        report.model = report.model.or(launch.model);
        self.quota_wait.observe(&admitted, &report.ending);

        let ended = self.end_launch(&running, report)?;
        self.note_unpriced(&ended.end);
        let outcome = ended.end.outcome;
        self.workspace.emit(Event::Ended {
            launch: running.number,
            unit: job.unit.clone(),
            seconds: ended.end.at.duration_since(started_at).as_secs_f64(),
            end: ended.end,
        });
        self.workspace.require_not_cancelled()?;
        match ended.stop {
            Some(stop) => Err(stop),
            None => Ok(outcome),
        }
    }

    fn prompt(&self, job: &Job, agent: &dyn Agent) -> Result<Prompt> {
        let project = self.workspace.project();
        let abilities = agent.abilities();
        let mut request = prompt::request(&self.workspace, &project, &job.unit)?;
        request.channel = if abilities.has_tools {
            Channel::Tools
        } else {
            Channel::Shell
        };
        request.loaded_rule_files = abilities.rule_files;
        request.launched = true;
        request.started = true;
        request.angle = job.angle;
        request.evidence.clone_from(&job.evidence);
        let code = Sources::new(self.folder_of(job));
        Ok(gsd_context::assemble(&project, &code, &request)?)
    }

    /// Writes the launch to the ledger and to the record of work in flight.
    fn record_start(
        &self,
        job: &Job,
        agent: &dyn Agent,
        prompt: &Prompt,
        at: Timestamp,
    ) -> Result<RunningLaunch> {
        self.workspace.write(|journal| {
            let mut before = None;
            if job.worker.is_none() {
                let now = journal.launches().back_up(&job.unit)?;
                // Where several share the checkout, a change cannot be put down to one of them.
                before = (!job.unit.kind.writes_code() && job.sharing == 1).then_some(now);
            } else {
                journal.launches().back_up_refs()?;
            }
            let number = journal.ledger()?.next_number();
            let running = RunningLaunch {
                number,
                unit: job.unit.clone(),
                lane: job.lane().map(str::to_owned),
                branch: job.branch.clone(),
                tip: journal.repo()?.branch_tip(&job.branch)?,
                before,
                tag: format!("launch-{number}-{}{}", random_tag(), random_tag()),
                worker: job.worker.clone(),
                state: LaunchState::Working,
            };
            let mut entry = ledger::Launch::new(number, job.unit.clone(), agent.name(), at);
            entry.lane.clone_from(&running.lane);
            journal.append(&Entry::Launched(entry))?;
            log::begin(&self.workspace.store, number, &prompt.prompt);
            journal.update(|work| work.launches.add(running.clone()))?;
            Ok(running)
        })
    }

    /// All that the agent is told.
    fn describe(
        &self,
        job: &Job,
        running: &RunningLaunch,
        admitted: &Admitted,
        prompt: Prompt,
    ) -> gsd_agent::Launch {
        let workspace = self.workspace_of(running);
        let tools = Gsd { workspace };
        let mut launch =
            gsd_agent::Launch::new(prompt.prompt, self.folder_of(job), Arc::new(tools));
        launch.model = admitted.model.clone();
        launch.env = self.variables_for(job, running.number, launch.model.as_deref());
        launch.tool_server = self.tool_server(&launch.env);
        launch.access = match job.unit.kind.description().stage.permission() {
            Permission::Read => Access::ReadOnly,
            Permission::RunCommands => Access::Inspect,
            Permission::Edit => Access::Edit,
        };
        self.options.configure(&mut launch, job.unit.kind);
        launch.budget_usd = admitted.dollars;
        launch.budget_tokens = admitted.tokens;
        launch.tag = running.tag.clone();
        launch.cancel = self.workspace.cancel.child();
        launch
    }

    fn variables_for(&self, job: &Job, number: u32, model: Option<&str>) -> Vec<(String, String)> {
        let mut variables = self.workspace.environment.variables.clone();
        let mut set = |variable: LaunchVariable, value: &dyn std::fmt::Display| {
            variables.push((variable.name().to_owned(), value.to_string()));
        };
        if let Some(program) = &self.options.program {
            set(LaunchVariable::Program, &program.display());
        }
        set(LaunchVariable::Project, &self.workspace.root().display());
        set(LaunchVariable::WorkDir, &self.folder_of(job).display());
        set(LaunchVariable::Launch, &number);
        set(LaunchVariable::UnitKind, &job.unit.kind);
        set(LaunchVariable::UnitId, &job.unit.id);
        if let Some(model) = model {
            set(LaunchVariable::Model, &model);
        }
        variables
    }

    /// `gsd mcp`, for an agent that is a program of its own.
    fn tool_server(&self, variables: &[(String, String)]) -> Option<ToolServer> {
        let mut server = ToolServer::new(self.options.program.clone()?, ["mcp"]);
        server.env.clone_from(&self.options.server_variables);
        (server.env).retain(|(name, _)| variables.iter().all(|(own, _)| own != name));
        server.env.extend_from_slice(variables);
        Some(server)
    }

    fn folder_of<'a>(&'a self, job: &'a Job) -> &'a Path {
        match &job.worker {
            Some(worker) => &worker.root,
            None => self.workspace.root(),
        }
    }

    /// The project as the launch's agent has it. Its events reach the listener through the log, as
    /// another process's do.
    fn workspace_of(&self, running: &RunningLaunch) -> Workspace {
        Workspace {
            launch: Some(running.number),
            channel: Channel::Tools,
            listener: Listener::default(),
            ..self.workspace.clone()
        }
    }

    fn supervise(
        &self,
        agent: &dyn Agent,
        launch: &gsd_agent::Launch,
        running: &RunningLaunch,
    ) -> Report {
        let inside = self.workspace_of(running);
        let mut tail = Tail::new(&self.workspace.store, running.number);
        let mut grace = Grace::new(running.number, self.options.grace);
        let forward_events = || {
            for event in tail.read() {
                self.workspace.emit(event);
            }
            grace.enforce(&self.workspace, &launch.cancel);
        };
        let mut output_lines = 0;
        let mut on_activity = |activity: gsd_agent::Event| {
            self.note_activity(agent, &activity);
            if activity == gsd_agent::Event::Compacted {
                let why = "the agent compacted its context";
                // The launch goes on whether or not the note can be written.
                let _ = inside.write(|journal| journal.launches().save_progress(running, why));
            }
            if matches!(activity, gsd_agent::Event::Output { .. }) {
                output_lines += 1;
                if output_lines > OUTPUT_LINES {
                    return;
                }
            }
            inside.emit(Event::Activity {
                launch: running.number,
                activity,
            });
        };
        while_polling(LOG_POLL, forward_events, || {
            agent.run(launch, &mut on_activity)
        })
    }
}
