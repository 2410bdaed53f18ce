//! Sends each action to the code that carries it out. The compiler names any action missing here.

use gsd_core::action::{
    Action, ActionHandler, AskUser, CompleteSlice, CompleteTask, Lookup, NewMilestone,
    NewQuickTask, PlanMilestone, PlanSlice, ReassessRoadmap, Record, Rollback, SaveContext,
    SaveContinue, SaveResearch, ValidateMilestone,
};
use gsd_core::{RefusalKind, Unit, UnitKind, rules};
use serde_json::json;

use super::new_work::QuickKind;
use super::{Success, milestone, new_work, planning, slice, task, undo};
use crate::queries::cache::Cache;
use crate::queries::{locate, prompt, recall, show, status};
use crate::workspace::{Workspace, random_tag};
use crate::{Error, Result};

const RECALL_HITS: usize = 8;
const LOCATED_FILES: usize = 6;

/// Carries out an action that has already been admitted.
pub(crate) fn carry_out(workspace: &Workspace, action: &Action) -> Result<Success> {
    action.dispatch(Handler(workspace))
}

struct Handler<'a>(&'a Workspace);

impl ActionHandler for Handler<'_> {
    type Output = Result<Success>;

    fn status(self, _: &Lookup) -> Self::Output {
        Success::with(&status::of(self.0)?)
    }

    fn show(self, input: &Lookup) -> Self::Output {
        let id = self.0.lookup().item_or_current(input.id.as_deref())?;
        Success::with(&show::item(
            &self.0.project(),
            id,
            input.section.as_deref(),
        )?)
    }

    fn context(self, input: &Lookup) -> Self::Output {
        let id = input.id.as_deref();
        let lookup = self.0.lookup();
        let unit = match input.section.as_deref() {
            Some("discuss") => Unit::new(UnitKind::Discuss, lookup.item_to_discuss(id)?),
            _ => lookup.unit_or_current(id)?,
        };
        Success::with(&prompt::of(self.0, &unit, None, Cache::ReadOnly)?)
    }

    fn recall(self, input: &Lookup) -> Self::Output {
        let Some(query) = &input.query else {
            return Err(Error::refused(
                RefusalKind::Invalid,
                "`query` is missing",
                "Give words to search for.",
            ));
        };
        Success::with(&recall::recall(self.0, query, RECALL_HITS))
    }

    fn locate(self, input: &Lookup) -> Self::Output {
        let job = input.query.as_deref().unwrap_or_default();
        Success::with(&locate::locate(self.0, job, LOCATED_FILES)?)
    }

    fn new_milestone(self, input: &NewMilestone) -> Self::Output {
        let id = new_work::add_milestone(self.0, input, None)?;
        Success::with(&json!({"id": id}))
    }

    fn new_quick_task(self, input: &NewQuickTask) -> Self::Output {
        let kind = if input.bug {
            QuickKind::BugFix
        } else {
            QuickKind::Job
        };
        let id = new_work::add_quick_task(self.0, kind, &input.goal, None)?;
        Success::with(&json!({"id": id, "next": Unit::new(UnitKind::QuickTask, &id)}))
    }

    fn save_context(self, input: &SaveContext) -> Self::Output {
        self.0
            .write(|journal| planning::save_context(journal, input))
    }

    fn save_research(self, input: &SaveResearch) -> Self::Output {
        self.0
            .write(|journal| planning::save_research(journal, input))
    }

    fn plan_milestone(self, input: &PlanMilestone) -> Self::Output {
        self.0
            .write(|journal| planning::plan_milestone(journal, input))
    }

    fn plan_slice(self, input: &PlanSlice) -> Self::Output {
        self.0.write(|journal| planning::plan_slice(journal, input))
    }

    fn reassess_roadmap(self, input: &ReassessRoadmap) -> Self::Output {
        self.0
            .write(|journal| planning::reassess_roadmap(journal, input))
    }

    fn start_task(self, input: &Lookup) -> Self::Output {
        task::start(self.0, input.id.as_deref())
    }

    fn complete_task(self, input: &CompleteTask) -> Self::Output {
        task::complete(self.0, input, None)
    }

    fn save_continue(self, input: &SaveContinue) -> Self::Output {
        self.0
            .edit(|draft| Ok(rules::save_continue(draft, input)?))?;
        Ok(Success::default())
    }

    fn record(self, input: &Record) -> Self::Output {
        let during = self.0.lookup().item_or_current(None).ok();
        let tag = random_tag();
        let id = (self.0).edit(|draft| Ok(rules::record(draft, input, during.as_ref(), &tag)?))?;
        Success::with(&json!({"id": id}))
    }

    fn ask_user(self, input: &AskUser) -> Self::Output {
        self.0.write(|journal| planning::ask_user(journal, input))
    }

    fn complete_slice(self, input: &CompleteSlice) -> Self::Output {
        slice::complete(self.0, input, None)
    }

    fn validate_milestone(self, input: &ValidateMilestone) -> Self::Output {
        milestone::validate(self.0, input)
    }

    fn rollback(self, input: &Rollback) -> Self::Output {
        undo::rollback(self.0, &input.id)?;
        Ok(Success::default())
    }
}
