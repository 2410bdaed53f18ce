//! A project's planning files, read on demand.
#![allow(unused_variables, clippy::todo)]

mod draft;

use std::path::PathBuf;
use std::sync::Arc;

pub use draft::Draft;

use crate::model::{
    Continue, Decision, Discussion, Knowledge, Milestone, Notes, Preferences, Requirement, Research, Roadmap,
    SlicePlan, Status, Summary, Task, Trigger, Uat, Validation,
};
use crate::{Finding, ItemId, MilestoneId, QuickId, SliceRef};

/// The folder that holds a project's state.
pub const STATE_DIR: &str = ".gsd";

/// The files that an item can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Document {
    /// A milestone's roadmap, or the plan of a slice or task.
    Plan,
    /// The goal and locked decisions of a milestone or slice.
    Context,
    /// The specification that a milestone was given.
    Spec,
    /// What a scout found.
    Research,
    /// What was delivered.
    Summary,
    /// A slice's script for a person.
    Uat,
    /// A milestone's verdict.
    Validation,
    /// A milestone's checks, run on request.
    Verification,
    /// A milestone's pull-request description.
    PullRequest,
    /// Steering, questions and answers of a milestone or quick task.
    Notes,
    /// Where an unfinished task stands.
    Continue,
    /// The call to replan a slice or reassess a milestone.
    Trigger,
    /// The log of a slice's replans, or of a milestone's reassessments.
    Revisions,
    /// A task's or slice's plan with its references inlined.
    Compiled,
}

/// A read-only view of `.gsd/`. Each file is read at most once, and only when asked for.
#[derive(Debug)]
pub struct Project {}

impl Project {
    /// The project rooted at that folder. Nothing is read yet.
    pub fn open(root: impl Into<PathBuf>) -> Self {
        todo!()
    }

    /// A project held in memory, as pairs of a path such as `.gsd/DECISIONS.md` and its text.
    pub fn from_files(files: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        todo!()
    }

    /// Starts a set of changes.
    pub fn draft(&self) -> Draft {
        todo!()
    }

    /// Whether there is a `.gsd/` at all.
    pub fn exists(&self) -> bool {
        todo!()
    }

    /// The text of any file under `.gsd/`, by its path from the project's root.
    pub fn read(&self, path: &str) -> Option<Arc<str>> {
        todo!()
    }

    /// The paths of all files under a folder of `.gsd/`, sorted.
    pub fn files_under(&self, folder: &str) -> Vec<String> {
        todo!()
    }

    /// The folder that holds an item's files, or would.
    pub fn folder(&self, id: &ItemId) -> String {
        todo!()
    }

    /// Where one of an item's files is, or would be written.
    pub fn path(&self, id: &ItemId, document: Document) -> String {
        todo!()
    }

    /// One of an item's files as written. A task with no plan file of its own gives its entry in the slice's plan.
    pub fn text(&self, id: &ItemId, document: Document) -> Option<Arc<str>> {
        todo!()
    }

    /// The settings; defaults stand in for whatever is missing or unreadable.
    pub fn preferences(&self) -> Arc<Preferences> {
        todo!()
    }

    /// Every milestone, in queue order. The plans of those that a summary closes are not read.
    pub fn milestones(&self) -> Arc<[Milestone]> {
        todo!()
    }

    /// Every quick task, oldest first.
    pub fn quick_tasks(&self) -> Vec<QuickId> {
        todo!()
    }

    /// Where an item stands, or `None` if there is no such item.
    pub fn status(&self, id: &ItemId) -> Option<Status> {
        todo!()
    }

    /// An item's title, or the empty string.
    pub fn title(&self, id: &ItemId) -> String {
        todo!()
    }

    /// A milestone's plan.
    pub fn roadmap(&self, id: &MilestoneId) -> Option<Arc<Roadmap>> {
        todo!()
    }

    /// The branch that a milestone's work lands on, once recorded.
    pub fn trunk(&self, id: &MilestoneId) -> Option<String> {
        todo!()
    }

    /// A slice's plan.
    pub fn slice_plan(&self, id: &SliceRef) -> Option<Arc<SlicePlan>> {
        todo!()
    }

    /// A task or quick task: its own plan file, together with what its entry in the slice's plan says.
    pub fn task(&self, id: &ItemId) -> Option<Arc<Task>> {
        todo!()
    }

    /// The goal and locked decisions of a milestone or slice.
    pub fn discussion(&self, id: &ItemId) -> Option<Arc<Discussion>> {
        todo!()
    }

    /// The research on a milestone or slice.
    pub fn research(&self, id: &ItemId) -> Option<Arc<Research>> {
        todo!()
    }

    /// What an item delivered.
    pub fn summary(&self, id: &ItemId) -> Option<Arc<Summary>> {
        todo!()
    }

    /// A slice's script for a person.
    pub fn uat(&self, id: &SliceRef) -> Option<Arc<Uat>> {
        todo!()
    }

    /// A milestone's latest verdict.
    pub fn validation(&self, id: &MilestoneId) -> Option<Arc<Validation>> {
        todo!()
    }

    /// Where an unfinished task or quick task stands.
    pub fn continue_here(&self, id: &ItemId) -> Option<Arc<Continue>> {
        todo!()
    }

    /// The unanswered call to replan a slice, or to reassess a milestone.
    pub fn trigger(&self, id: &ItemId) -> Option<Arc<Trigger>> {
        todo!()
    }

    /// The notes of the milestone or quick task that holds an item, or with `None` the project's own.
    pub fn notes(&self, id: Option<&ItemId>) -> Arc<Notes> {
        todo!()
    }

    /// The decision register, oldest first, superseded rows included.
    pub fn decisions(&self) -> Arc<[Decision]> {
        todo!()
    }

    /// The requirement register.
    pub fn requirements(&self) -> Arc<[Requirement]> {
        todo!()
    }

    /// The knowledge register.
    pub fn knowledge(&self) -> Arc<[Knowledge]> {
        todo!()
    }

    /// What is wrong with the settings and, given a milestone, with the files that its open work depends on.
    /// An error here stops any launch.
    pub fn problems_for(&self, active: Option<&MilestoneId>) -> Vec<Finding> {
        todo!()
    }

    /// Those problems, and as warnings the problems of every other roadmap and slice plan.
    pub fn problems(&self, active: Option<&MilestoneId>) -> Vec<Finding> {
        todo!()
    }
}

/// The text under a heading of a markdown document, matched without regard to case.
pub fn section(text: &str, heading: &str) -> Option<String> {
    todo!()
}

/// Every heading of a markdown document, in order.
pub fn headings(text: &str) -> Vec<String> {
    todo!()
}
