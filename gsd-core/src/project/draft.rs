use std::ops::Deref;

use super::{Document, Project};
use crate::model::{
    Continue, Decision, Discussion, Knowledge, Notes, Requirement, Research, Roadmap, SlicePlan, Status, Summary, Task,
    Trigger, Uat, Validation,
};
use crate::{Edits, Finding, ItemId, MilestoneId, SliceRef};

/// Changes to a project, made in memory. Reading through it shows them.
///
/// After a `set_` call the file reads back as the value given. Roadmaps, slice plans, discussions, notes, UAT scripts
/// and registers are spliced: only what differs changes, in the file's own dialect and line endings. The rest are
/// written whole.
#[derive(Debug)]
#[must_use = "a draft changes nothing until its edits are applied"]
pub struct Draft {
    project: Project,
}

impl Deref for Draft {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Draft {
    /// The files that differ, or what kept a change from being made safely: text that is not UTF-8, a file past the
    /// size limit, an entry that cannot be found.
    pub fn finish(self) -> Result<Edits, Vec<Finding>> {
        todo!()
    }

    /// Adds what every project has and this one lacks, such as `.gsd/.gitignore`. It never replaces a file.
    pub fn scaffold(&mut self) {
        todo!()
    }

    /// Creates `PREFERENCES.md` with these commands and `PROJECT.md`, each unless it exists.
    pub fn create_preferences(&mut self, verification_commands: &[String]) {
        todo!()
    }

    /// Writes one of an item's files as given, or with `None` removes it.
    pub fn set_text(&mut self, id: &ItemId, document: Document, text: Option<String>) {
        todo!()
    }

    /// Ticks, unticks or skips a slice or task; parks, skips or reopens a milestone.
    /// A milestone or quick task is done by its summary alone.
    pub(crate) fn set_status(&mut self, id: &ItemId, status: Status, reason: &str) {
        todo!()
    }

    /// Sets the order in which milestones run.
    pub(crate) fn set_queue(&mut self, order: &[MilestoneId]) {
        todo!()
    }

    /// Records the branch that a milestone's work lands on.
    pub fn set_trunk(&mut self, id: &MilestoneId, branch: &str) {
        todo!()
    }

    pub(crate) fn set_roadmap(&mut self, id: &MilestoneId, roadmap: &Roadmap) {
        todo!()
    }

    pub(crate) fn set_slice_plan(&mut self, id: &SliceRef, plan: &SlicePlan) {
        todo!()
    }

    /// Makes a task or quick task read as `task`. A task's entry must already be in its slice's plan.
    pub(crate) fn set_task(&mut self, id: &ItemId, task: &Task) {
        todo!()
    }

    pub(crate) fn set_discussion(&mut self, id: &ItemId, discussion: &Discussion) {
        todo!()
    }

    pub(crate) fn set_research(&mut self, id: &ItemId, research: &Research) {
        todo!()
    }

    pub(crate) fn set_summary(&mut self, id: &ItemId, summary: &Summary) {
        todo!()
    }

    pub(crate) fn set_uat(&mut self, id: &SliceRef, uat: &Uat) {
        todo!()
    }

    pub(crate) fn set_validation(&mut self, id: &MilestoneId, validation: &Validation) {
        todo!()
    }

    /// Saves or removes where an unfinished task stands.
    pub fn set_continue(&mut self, id: &ItemId, note: Option<&Continue>) {
        todo!()
    }

    pub(crate) fn set_trigger(&mut self, id: &ItemId, trigger: Option<&Trigger>) {
        todo!()
    }

    /// Adds an entry to the log of a slice's replans or a milestone's reassessments.
    pub(crate) fn log_revision(&mut self, id: &ItemId, heading: &str, text: &str) {
        todo!()
    }

    pub(crate) fn set_notes(&mut self, id: Option<&ItemId>, notes: &Notes) {
        todo!()
    }

    /// Adds a row under a fresh id, which ends in `-tag` if there is one, and returns the id.
    pub(crate) fn add_decision(&mut self, decision: &Decision, tag: Option<&str>) -> String {
        todo!()
    }

    pub(crate) fn add_requirement(&mut self, requirement: &Requirement, tag: Option<&str>) -> String {
        todo!()
    }

    pub(crate) fn add_knowledge(&mut self, knowledge: &Knowledge, tag: Option<&str>) -> String {
        todo!()
    }
}
