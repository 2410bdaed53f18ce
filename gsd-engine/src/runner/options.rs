use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use gsd_agent::{Agent, Billing, PackageFolders, Prices};
use gsd_core::{MilestoneId, UnitKind};

use super::StageOptions;

/// How to run: with which agent, how far, and within what limits.
#[derive(Clone)]
#[non_exhaustive]
pub struct RunOptions {
    /// Does the work.
    pub agent: Arc<dyn Agent>,
    /// Stands in while another agent is out of quota.
    pub fallback: Option<Arc<dyn Agent>>,
    /// The `gsd` program, through which agents that are programs of their own report. An agent in this process needs
    /// none: it has [`Launch::tools`](gsd_agent::Launch::tools).
    pub program: Option<PathBuf>,
    /// The environment for that program as an MCP server, since some agents pass on little of their own.
    pub server_variables: Vec<(String, String)>,
    /// A goal to queue first.
    pub goal: Option<String>,
    /// The text of a specification that goes with the goal.
    pub spec: Option<String>,
    /// The one milestone to work on.
    pub milestone: Option<MilestoneId>,
    /// How far to go.
    pub until: Until,
    /// How many tasks may run side by side. The default is 1.
    pub jobs: usize,
    /// The most that this run may spend, in US dollars.
    pub budget_usd: Option<f64>,
    /// The most tokens that this run may use, sent and received.
    pub budget_tokens: Option<u64>,
    /// What tokens cost, for agents that report no cost. The default is [`Prices::shipped`].
    pub prices: Prices,
    /// The account that should pay, where Claude Code has both kinds; see [`Launch::billing`](gsd_agent::Launch::billing).
    pub(crate) billing: Option<Billing>,
    /// How each kind of unit is launched. One that is left out gets [`StageOptions::usual`].
    pub stages: BTreeMap<UnitKind, StageOptions>,
    /// Where package managers keep things outside the project.
    pub(crate) package_folders: PackageFolders,
    /// The model for every unit, in place of the project's `models`.
    pub model: Option<String>,
    /// The longest a launch may take. The default is an hour.
    pub timeout: Duration,
    /// The longest an agent may stay silent. The default is 15 minutes.
    pub idle_timeout: Duration,
    /// The longest an agent may go on after closing its unit or asking a question. The default is 30 seconds.
    pub grace: Duration,
    /// Run although tracked files have uncommitted changes. They stay out of gsd's commits.
    pub allow_dirty: bool,
    /// After a question or a failed unit, go on with what does not depend on it, and have an agent resolve conflicts
    /// with the trunk.
    pub keep_going: bool,
    /// Where the run's own budget starts, if it goes on from an earlier attempt.
    pub(crate) first_launch: Option<u32>,
}

/// How far a run goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Until {
    /// One unit.
    Unit,
    /// Until the milestone has a roadmap.
    Roadmap,
    /// Until a slice has landed.
    Slice,
    /// Until nothing is left to do.
    #[default]
    End,
}

impl RunOptions {
    /// A run to the end with this agent, one task at a time.
    pub fn new(agent: Arc<dyn Agent>) -> Self {
        Self {
            agent,
            fallback: None,
            program: None,
            server_variables: Vec::new(),
            goal: None,
            spec: None,
            milestone: None,
            until: Until::End,
            jobs: 1,
            budget_usd: None,
            budget_tokens: None,
            prices: Prices::shipped(),
            billing: None,
            stages: BTreeMap::new(),
            package_folders: PackageFolders::default(),
            model: None,
            timeout: Duration::from_hours(1),
            idle_timeout: Duration::from_mins(15),
            grace: Duration::from_secs(30),
            allow_dirty: false,
            keep_going: false,
            first_launch: None,
        }
    }
}

impl fmt::Debug for RunOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut options = f.debug_struct("RunOptions");
        options
            .field("agent", &self.agent.name())
            .field("until", &self.until)
            .field("jobs", &self.jobs)
            .finish_non_exhaustive()
    }
}
