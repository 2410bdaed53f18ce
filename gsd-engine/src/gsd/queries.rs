//! The methods that only read.

use gsd_context::{Located, Prompt};
use gsd_core::ledger::{Cost, Launch};
use gsd_core::model::{self, Question};
use gsd_core::{ItemId, MilestoneId, Unit, rules};
use gsd_verify::Report;

use crate::gate::diff;
use crate::launches::log;
use crate::queries::cache::Cache;
use crate::queries::{listing, locate, prompt, recall, show, status};
use crate::settings::{Environment, UserSettings};
use crate::{Gsd, LaunchLog, ListedMilestone, Listing, Recalled, Result, Shown, Status};

const DEFAULT_EMBEDDING_MODEL: &str = "text-embedding-3-small";

impl Gsd {
    /// Where the project stands, and what comes next.
    pub fn status(&self) -> Result<Status> {
        status::of(&self.workspace)
    }

    /// Every milestone, slice and task.
    pub fn list(&self) -> Listing {
        listing::all(&self.workspace)
    }

    /// One milestone's slices and tasks.
    pub fn list_milestone(&self, id: &MilestoneId) -> Option<ListedMilestone> {
        let project = self.project();
        let milestones = project.milestones();
        let milestone = milestones.iter().find(|milestone| milestone.id == *id)?;
        Some(listing::milestone(&project, milestone))
    }

    /// An item's plan, or with `None` that of the current one. `section` names another of its files,
    /// or a heading.
    pub fn show(&self, id: Option<&str>, section: Option<&str>) -> Result<Shown> {
        show::item(&self.project(), self.item_or_current(id)?, section)
    }

    /// The prompt of the next unit, or of the unit that would work on `id`.
    pub fn context(&self, id: Option<&str>, budget: Option<usize>) -> Result<Prompt> {
        self.prompt_for(&self.workspace.lookup().unit_or_current(id)?, budget)
    }

    /// The prompt of any unit, whether or not it is due.
    pub fn prompt_for(&self, unit: &Unit, budget: Option<usize>) -> Result<Prompt> {
        prompt::of(&self.workspace, unit, budget, Cache::ReadOnly)
    }

    /// The source files and the tests that best match a job in words, at most `limit` of each.
    ///
    /// It needs no project. It keeps an index under the git directory, and works without one.
    pub fn locate(&self, job: &str, limit: usize) -> Result<Located> {
        locate::locate(&self.workspace, job, limit)
    }

    /// The summaries, research, decisions, knowledge and requirements that best match a query.
    pub fn recall(&self, query: &str, limit: usize) -> Recalled {
        recall::recall(&self.workspace, query, limit)
    }

    /// Lets [`recall`](Self::recall) match by meaning too, if the user's settings name an embeddings server.
    #[must_use]
    pub fn with_embeddings(mut self, settings: &UserSettings, environment: &Environment) -> Self {
        let table = &settings.embeddings;
        let key = table
            .key_variable
            .as_ref()
            .and_then(|name| environment.get(name));
        self.workspace.environment.embeddings =
            table.base_url.clone().map(|base_url| recall::Server {
                base_url,
                model: table
                    .model
                    .clone()
                    .unwrap_or_else(|| DEFAULT_EMBEDDING_MODEL.to_owned()),
                key: key.map(str::to_owned),
            });
        self
    }

    /// What the launches have cost, and what the rest should.
    pub fn cost(&self) -> Result<Cost> {
        let remaining = rules::remaining_launches(&self.project());
        Ok(self.workspace.ledger()?.cost(remaining))
    }

    /// Every launch so far, oldest first.
    pub fn launches(&self) -> Result<Vec<Launch>> {
        Ok(self.workspace.ledger()?.launches().to_vec())
    }

    /// What happened in one launch, or has so far.
    pub fn log(&self, number: u32) -> Result<LaunchLog> {
        log::read(&self.workspace.store, number)
    }

    /// The item that `id` names, with its status. `S02`, `S02/T01` and `T01` are taken within the
    /// current work.
    pub fn find(&self, id: &str) -> Result<(ItemId, model::Status)> {
        self.workspace.lookup().find(id)
    }

    /// The item that `id` names, or with `None` the current one.
    pub fn item_or_current(&self, id: Option<&str>) -> Result<ItemId> {
        self.workspace.lookup().item_or_current(id)
    }

    /// The oldest question that waits for a person.
    pub fn question(&self) -> Option<Question> {
        self.workspace.lookup().waiting_question()
    }

    /// Reviews what has changed since a revision, committed or not, as a task's diff would be.
    pub fn review_since(&self, revision: &str) -> Result<Report> {
        let sources = self.sources();
        let changes = diff::since(&self.workspace.repo()?, &sources, revision)?;
        Ok(sources.review(&changes, &[]))
    }
}
