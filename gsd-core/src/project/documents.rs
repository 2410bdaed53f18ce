//! What each file says.

use std::sync::Arc;

use super::layout::holder;
use super::{Document, Project};
use crate::format::{self, Parsed, handoff, registers};
use crate::model::{
    Continue, Decision, Discussion, Knowledge, Notes, Preferences, Requirement, Research, Roadmap,
    SlicePlan, Summary, Task, Trigger, Uat, Validation,
};
use crate::{ItemId, MilestoneId, SliceRef, TaskRef};

pub(super) const PREFERENCES: &str = "PREFERENCES.md";
pub(super) const DECISIONS: &str = "DECISIONS.md";
pub(super) const REQUIREMENTS: &str = "REQUIREMENTS.md";
pub(super) const KNOWLEDGE: &str = "KNOWLEDGE.md";
pub(super) const OVERRIDES: &str = "OVERRIDES.md";
pub(super) const META: &str = "META.json";
pub(super) const TRUNK_KEY: &str = "integrationBranch";

/// A file as read, or `None` if it is missing or unreadable.
pub(super) type Reading<T> = Arc<Option<Parsed<T>>>;

fn value<T>(reading: &Reading<T>) -> Option<Arc<T>> {
    Option::as_ref(reading).map(|parsed| parsed.value.clone())
}

impl Project {
    fn reading<T: Send + Sync + 'static>(
        &self,
        id: &ItemId,
        document: Document,
        read: impl FnOnce(&str) -> Parsed<T>,
    ) -> Reading<T> {
        self.cached(Some(id), || {
            // The path tells the layout, which decides how a roadmap is read.
            let path = self.path(id, document);
            let text = self.read(&path)?;
            Some(
                self.readings
                    .of(Some(id), &[&path.into(), &text], || read(&text)),
            )
        })
    }

    pub(super) fn read_preferences(&self) -> Reading<Preferences> {
        self.cached(None, || {
            let text = self.read(&self.root_file(PREFERENCES))?;
            Some(
                self.readings
                    .of(None, &[&text], || format::preferences::read(&text)),
            )
        })
    }

    pub(super) fn read_roadmap(&self, id: &MilestoneId) -> Reading<Roadmap> {
        self.reading(&id.into(), Document::Plan, |text| {
            if self.is_flat(id) {
                format::roadmap::read_flat(text, id)
            } else {
                format::roadmap::read(text, id)
            }
        })
    }

    pub(super) fn read_slice_plan(&self, id: &SliceRef) -> Reading<SlicePlan> {
        self.reading(&id.into(), Document::Plan, format::plan::read)
    }

    pub(super) fn read_discussion(&self, id: &ItemId) -> Reading<Discussion> {
        self.reading(id, Document::Context, format::discussion::read)
    }

    pub(super) fn read_notes(&self, id: Option<&ItemId>) -> Reading<Notes> {
        self.cached(id.map(holder).as_ref(), || {
            self.read(&self.notes_path(id))
                .map(|text| format::notes::read(&text))
        })
    }

    pub(super) fn read_task(&self, id: &ItemId) -> Reading<Task> {
        self.cached(Some(id), || {
            let text = self.read(&self.path(id, Document::Plan));
            match id {
                ItemId::Quick(_) => Some(format::task::read(&text?, None)),
                ItemId::Task(task) => {
                    let plan = self.plan_text(&task.slice);
                    let entries = self.entries_in(&task.slice, &plan);
                    let entry = entries.get(&task.task)?;
                    let text = text.unwrap_or_default();
                    let read = || format::task::read(&text, Some(entry));
                    Some(self.readings.of(Some(id), &[&text, &plan], read))
                }
                ItemId::Milestone(_) | ItemId::Slice(_) => None,
            }
        })
    }

    /// What a slice's plan says of each task.
    fn entries_in(&self, id: &SliceRef, plan: &Arc<str>) -> Arc<format::task::Entries> {
        let read = || Arc::new(format::task::entries(plan));
        self.readings.of(Some(&id.into()), &[plan], read)
    }

    fn plan_text(&self, id: &SliceRef) -> Arc<str> {
        let path = self.path(&id.into(), Document::Plan);
        self.read(&path).unwrap_or_default()
    }

    /// One of an item's files as written. A task with no plan file of its own gives its entry in the slice's plan.
    pub fn text(&self, id: &ItemId, document: Document) -> Option<Arc<str>> {
        self.read(&self.path(id, document))
            .or_else(|| match (id, document) {
                (ItemId::Task(task), Document::Plan) => Some(
                    self.entries_in(&task.slice, &self.plan_text(&task.slice))
                        .get(&task.task)?
                        .source
                        .as_str()
                        .into(),
                ),
                (ItemId::Task(task), Document::Continue) => self
                    .slice_continue(task)
                    .or_else(|| self.milestone_continue(task)),
                _ => None,
            })
    }

    /// GSD 2's continue file for a whole slice, if it is about this task.
    fn slice_continue(&self, task: &TaskRef) -> Option<Arc<str>> {
        let text = self.read(&self.path(&ItemId::from(&task.slice), Document::Continue))?;
        let plan = self.slice_plan(&task.slice)?;
        let first_open = plan.tasks.iter().find(|entry| !entry.status.is_closed());
        let about = handoff::continued_task(&text).or_else(|| Some(first_open?.id.clone()))?;
        (about == task.task).then_some(text)
    }

    /// GSD 2's continue file for a whole milestone, if it names this task.
    pub(super) fn milestone_continue(&self, task: &TaskRef) -> Option<Arc<str>> {
        let text = self.read(&self.path(&(&task.slice.milestone).into(), Document::Continue))?;
        let (front, _) = format::frontmatter::Frontmatter::read(&text);
        let is_named = front.text("slice")?.parse().as_ref() == Ok(&task.slice.slice)
            && handoff::continued_task(&text)? == task.task;
        is_named.then_some(text)
    }

    /// The milestones that must be finished before this one starts.
    pub fn depends_on(&self, id: &MilestoneId) -> Vec<MilestoneId> {
        let discussion = self.discussion(&id.into()).unwrap_or_default();
        let mut ids = discussion.depends_on.clone();
        if let Some((_, listed)) = self.phases().listed.get(id) {
            let more = listed
                .depends_on
                .iter()
                .filter(|other| !discussion.depends_on.contains(other));
            ids.extend(more.cloned());
        }
        ids
    }

    /// The settings; defaults stand in for whatever is missing or unreadable.
    pub fn preferences(&self) -> Arc<Preferences> {
        value(&self.read_preferences()).unwrap_or_default()
    }

    /// An item's title, or the empty string.
    pub fn title(&self, id: &ItemId) -> String {
        let given = |title: &String| !title.is_empty();
        let title = match id {
            ItemId::Milestone(milestone) => {
                let planned = self
                    .roadmap(milestone)
                    .map(|roadmap| roadmap.title.clone())
                    .filter(given);
                let discussed = || {
                    self.discussion(id)
                        .map(|discussion| discussion.title.clone())
                        .filter(given)
                };
                planned
                    .or_else(discussed)
                    .or_else(|| Some(self.phases().listed.get(milestone)?.1.title.clone()))
                    .or_else(|| self.summary(id).map(|summary| summary.title.clone()))
            }
            ItemId::Slice(id) => self.of_slice(id, |slice| slice.title.clone()),
            ItemId::Task(id) => self.of_task(id, |task| task.title.clone()),
            ItemId::Quick(_) => self.task(id).map(|task| task.title.clone()),
        };
        title.unwrap_or_default()
    }

    /// A milestone's plan.
    pub fn roadmap(&self, id: &MilestoneId) -> Option<Arc<Roadmap>> {
        value(&self.read_roadmap(id))
    }

    /// The branch that a milestone's work lands on, once recorded.
    pub fn trunk(&self, id: &MilestoneId) -> Option<String> {
        let text = self.read(&self.file(&id.into(), META))?;
        let meta: serde_json::Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        meta.get(TRUNK_KEY)?
            .as_str()
            .filter(|branch| !branch.is_empty())
            .map(str::to_owned)
    }

    /// A slice's plan.
    pub fn slice_plan(&self, id: &SliceRef) -> Option<Arc<SlicePlan>> {
        value(&self.read_slice_plan(id))
    }

    /// A task or quick task: its own plan file, together with what its entry in the slice's plan says.
    pub fn task(&self, id: &ItemId) -> Option<Arc<Task>> {
        value(&self.read_task(id))
    }

    /// The goal and locked decisions of a milestone or slice.
    pub fn discussion(&self, id: &ItemId) -> Option<Arc<Discussion>> {
        value(&self.read_discussion(id))
    }

    /// The research on a milestone or slice.
    pub fn research(&self, id: &ItemId) -> Option<Arc<Research>> {
        value(&self.reading(id, Document::Research, handoff::read_research))
    }

    /// What an item delivered.
    pub fn summary(&self, id: &ItemId) -> Option<Arc<Summary>> {
        value(&self.reading(id, Document::Summary, format::summary::read))
    }

    /// A slice's script for a person.
    pub fn uat(&self, id: &SliceRef) -> Option<Arc<Uat>> {
        value(&self.reading(&id.into(), Document::Uat, format::uat::read))
    }

    /// A milestone's latest verdict.
    pub fn validation(&self, id: &MilestoneId) -> Option<Arc<Validation>> {
        value(&self.reading(&id.into(), Document::Validation, format::validation::read))
    }

    /// Where an unfinished task or quick task stands.
    pub fn continue_here(&self, id: &ItemId) -> Option<Arc<Continue>> {
        self.text(id, Document::Continue)
            .map(|text| handoff::read_continue(&text).value)
    }

    /// The unanswered call to replan a slice, or to reassess a milestone.
    pub fn trigger(&self, id: &ItemId) -> Option<Arc<Trigger>> {
        let text = self.text(id, Document::Trigger)?;
        // GSD 2 leaves its trigger in place after the replan.
        let is_spent = !handoff::is_own(&text) && self.has(&self.path(id, Document::Revisions));
        (!is_spent).then(|| handoff::read_trigger(&text).value)
    }

    /// The notes of the milestone or quick task that holds an item, or with `None` the project's own.
    pub fn notes(&self, id: Option<&ItemId>) -> Arc<Notes> {
        let mut notes = value(&self.read_notes(id)).unwrap_or_default();
        if id.is_none() {
            Arc::make_mut(&mut notes)
                .steering
                .splice(..0, self.overrides());
        }
        notes
    }

    /// The directions that GSD 2 recorded and has not resolved.
    pub(super) fn overrides(&self) -> Vec<String> {
        self.read(&self.root_file(OVERRIDES))
            .map(|text| format::notes::overrides(&text))
            .unwrap_or_default()
    }

    /// The decision register, oldest first, superseded rows included.
    pub fn decisions(&self) -> Arc<[Decision]> {
        self.register(DECISIONS, registers::read_decisions)
    }

    /// The requirement register.
    pub fn requirements(&self) -> Arc<[Requirement]> {
        self.register(REQUIREMENTS, registers::read_requirements)
    }

    /// The knowledge register.
    pub fn knowledge(&self) -> Arc<[Knowledge]> {
        self.register(KNOWLEDGE, registers::read_knowledge)
    }

    fn register<T: Send + Sync + 'static>(&self, name: &str, read: fn(&str) -> Vec<T>) -> Arc<[T]> {
        let entries = || {
            self.read(&self.root_file(name))
                .map(|text| read(&text))
                .unwrap_or_default()
        };
        Arc::clone(&self.cached(None, || Arc::<[T]>::from(entries())))
    }
}
