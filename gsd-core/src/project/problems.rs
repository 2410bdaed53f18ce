//! What is wrong with a project's files, and how much each fault matters now.

use super::disk::Loaded;
use super::documents::{PREFERENCES, Reading};
use super::{Document, Project};
use crate::format::{self, frontmatter, line_number};
use crate::graph::{GraphFault, faults};
use crate::model::{Slice, SlicePlan, Status};
use crate::{Finding, ItemId, MilestoneId, SliceId, SliceRef, TaskId};

/// Whose tasks and discussions are read. A waiting slice's can be left until its turn, which keeps `status` quick.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    NoSlice,
    ReadySlices,
    OpenSlices,
}

impl Project {
    /// What is wrong with the settings and, given a milestone, with the files that its open work depends on.
    /// An error here stops any launch.
    pub fn problems_for(&self, active: Option<&MilestoneId>) -> Vec<Finding> {
        self.active_problems(active, Reach::ReadySlices)
    }

    fn active_problems(&self, active: Option<&MilestoneId>, reach: Reach) -> Vec<Finding> {
        let mut found = self.problems_in(&self.read_preferences(), || self.root_file(PREFERENCES));
        found.extend(self.queue_order().err());
        found.extend(self.doubled_milestones());
        found.extend(self.problems_in(&self.read_notes(None), || self.notes_path(None)));
        if let Some(id) = active {
            let item = ItemId::from(id);
            found.extend(self.problems_in(&self.read_discussion(&item), || {
                self.path(&item, Document::Context)
            }));
            found.extend(self.problems_in(&self.read_notes(Some(&item)), || {
                self.notes_path(Some(&item))
            }));
            found.extend(self.reading_problem(&self.path(&item, Document::Summary)));
            found.extend(self.plan_problems(id, reach));
        }
        found
    }

    /// Those problems, and as warnings the problems of every other roadmap, slice plan and quick task.
    pub fn problems(&self, active: Option<&MilestoneId>) -> Vec<Finding> {
        let mut found = self.active_problems(active, Reach::OpenSlices);
        for milestone in self
            .milestones()
            .iter()
            .filter(|milestone| Some(&milestone.id) != active)
        {
            found.extend(
                self.plan_problems(&milestone.id, Reach::NoSlice)
                    .into_iter()
                    .map(Finding::into_warning),
            );
        }
        for quick in self.quick_tasks().into_iter().map(ItemId::from) {
            found.extend(
                self.task_problems(&quick)
                    .into_iter()
                    .map(Finding::into_warning),
            );
        }
        found
    }

    /// Milestones that have files in both layouts, as when git brings back what GSD 2 had moved.
    fn doubled_milestones(&self) -> Vec<Finding> {
        let phases = self.phases();
        let doubled = phases.folders.keys().filter(|id| self.has_nested_files(id));
        let warning = |id: &MilestoneId| {
            let item = ItemId::from(id);
            let message = format!(
                "{id} is also in {}, and only that is read",
                self.folder(&item)
            );
            Finding::warning("both-layouts", self.nested_folder(&item), message)
                .with_remedy("move over whatever is newer here, and remove this folder")
        };
        doubled.map(warning).collect()
    }

    /// What is wrong with the plan file of a task or quick task.
    pub(crate) fn task_problems(&self, id: &ItemId) -> Vec<Finding> {
        self.problems_in(&self.read_task(id), || self.path(id, Document::Plan))
    }

    /// Why a file could not be read as it stands.
    pub(crate) fn reading_problem(&self, path: &str) -> Option<Finding> {
        match self.load(path) {
            Loaded::Refused(problem) => Some(Finding::clone(&problem)),
            Loaded::Converted(_) => Some(not_utf8(path).into_warning()),
            Loaded::Missing | Loaded::Text(_) => None,
        }
    }

    fn problems_in<T>(&self, reading: &Reading<T>, path: impl FnOnce() -> String) -> Vec<Finding> {
        let path = path();
        let parsed = reading.iter().flat_map(|parsed| &parsed.problems);
        let mut found: Vec<Finding> = parsed
            .map(|problem| Finding {
                path: path.clone(),
                ..problem.clone()
            })
            .collect();
        found.extend(self.reading_problem(&path));
        found
    }

    fn plan_problems(&self, id: &MilestoneId, reach: Reach) -> Vec<Finding> {
        let mut found = self.problems_in(&self.read_roadmap(id), || {
            self.path(&id.into(), Document::Plan)
        });
        for slice in self.roadmap(id).iter().flat_map(|roadmap| &roadmap.slices) {
            let full = id.slice(&slice.id);
            let own = self.problems_in(&self.read_slice_plan(&full), || {
                self.path(&(&full).into(), Document::Plan)
            });
            if slice.status.is_closed() {
                found.extend(own.into_iter().map(Finding::into_warning));
            } else {
                found.extend(own);
                let is_open =
                    |other: &SliceId| self.status(&id.slice(other).into()) == Some(Status::Open);
                if reach == Reach::OpenSlices
                    || reach == Reach::ReadySlices && !slice.depends.iter().any(is_open)
                {
                    found.extend(self.open_slice_problems(&full, slice));
                }
            }
        }
        found
    }

    fn open_slice_problems(&self, id: &SliceRef, slice: &Slice) -> Vec<Finding> {
        let item = ItemId::from(id);
        let mut found = self.problems_in(&self.read_discussion(&item), || {
            self.path(&item, Document::Context)
        });
        found.extend(self.summary_beside_open_box(&item));
        let mut unknown = slice
            .depends_elsewhere
            .iter()
            .filter(|other| self.status(other).is_none());
        // A range may name a great many.
        if let Some(other) = unknown.next() {
            let more = if unknown.next().is_some() {
                ", and on others that do not"
            } else {
                ""
            };
            let message = format!(
                "{} depends on {other}, which does not exist{more}",
                slice.id
            );
            found.push(
                self.at_box(&item, "unknown-dependency", message)
                    .with_remedy("correct or remove the dependency"),
            );
        }
        let Some(plan) = self.slice_plan(id) else {
            return found;
        };
        for entry in plan.tasks.iter().filter(|entry| !entry.status.is_closed()) {
            let task = ItemId::from(id.task(&entry.id));
            found.extend(self.summary_beside_open_box(&task));
            found.extend(self.task_problems(&task));
        }
        for entry in plan
            .tasks
            .iter()
            .filter(|entry| entry.status == Status::Done)
        {
            found.extend(self.mark_beside_ticked_box(&id.task(&entry.id).into()));
        }
        found.extend(self.task_graph_problems(id, &plan));
        found
    }

    pub(crate) fn summary_beside_open_box(&self, id: &ItemId) -> Option<Finding> {
        self.has(&self.path(id, Document::Summary)).then(|| {
            let message = format!("{id} has a summary, but its box is open, so it counts as open");
            self.at_box(id, "open-with-summary", message)
                .with_remedy("tick the box if the work is done")
        })
    }

    /// A warning on the line that lists a slice or task.
    pub(crate) fn at_box(&self, id: &ItemId, rule: &str, message: String) -> Finding {
        let (parent, line) = match id {
            ItemId::Slice(id) => {
                let parent = ItemId::from(&id.milestone);
                (
                    parent.clone(),
                    self.lines_of_items::<SliceId>(&parent)
                        .get(&id.slice)
                        .copied(),
                )
            }
            ItemId::Task(id) => {
                let parent = ItemId::from(&id.slice);
                (
                    parent.clone(),
                    self.lines_of_items::<TaskId>(&parent)
                        .get(&id.task)
                        .copied(),
                )
            }
            ItemId::Milestone(_) | ItemId::Quick(_) => (id.clone(), None),
        };
        Finding {
            line: line.map(line_number),
            ..Finding::warning(rule, self.path(&parent, Document::Plan), message)
        }
    }

    fn lines_of_items<Id>(
        &self,
        parent: &ItemId,
    ) -> std::sync::Arc<std::collections::BTreeMap<Id, usize>>
    where
        Id: format::items::Listed + Send + Sync + 'static,
    {
        self.cached(Some(parent), || {
            format::items::lines(&self.text(parent, Document::Plan).unwrap_or_default())
        })
    }

    fn task_graph_problems(&self, id: &SliceRef, plan: &SlicePlan) -> Vec<Finding> {
        let mut previous = None;
        let nodes = plan.tasks.iter().map(|entry| {
            let before = previous.replace(entry.id.clone());
            let task = (!entry.status.is_closed())
                .then(|| self.task(&id.task(&entry.id).into()))
                .flatten();
            // A task with a wave follows that, and not the task before it.
            let implied =
                |wave: Option<u32>| before.into_iter().filter(|_| wave.is_none()).collect();
            (
                entry.id.clone(),
                task.map(|task| task.depends.clone().unwrap_or_else(|| implied(task.wave)))
                    .unwrap_or_default(),
            )
        });
        let problem = |fault: GraphFault<TaskId>| {
            let (rule, task) = match &fault {
                GraphFault::Duplicate(task) => ("duplicate-id", task),
                GraphFault::Unknown { id, .. } => ("unknown-dependency", id),
                GraphFault::Cycle(tasks) => ("dependency-cycle", tasks.first()?),
            };
            let path = self.path(&id.task(task).into(), Document::Plan);
            let line = self
                .read(&path)
                .and_then(|text| Some(frontmatter::locate(&text)?.line_of("depends", None)));
            let problem = Finding::error(rule, path, fault.to_string())
                .with_remedy("correct `depends` in the frontmatter");
            Some(problem.at(line_number(line.unwrap_or(0))))
        };
        faults(&nodes.collect::<Vec<_>>())
            .into_iter()
            .filter_map(problem)
            .collect()
    }
}

pub(super) fn not_utf8(path: &str) -> Finding {
    Finding::error(
        "not-utf8",
        path,
        "the file is not UTF-8, so gsd can read it but not change it",
    )
    .with_remedy("save it as UTF-8")
}
