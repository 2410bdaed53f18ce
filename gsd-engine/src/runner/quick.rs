//! Running one small job outside any milestone.

use std::sync::Arc;

use gsd_core::model::{Status, Task};
use gsd_core::{ItemId, Project, QuickId, RefusalKind, RunCommand, Unit, UnitKind, rules};

use super::{RunOptions, Runner, last_stop};
use crate::actions::new_work::{self, QuickKind};
use crate::branches::slice_of;
use crate::queries::status::question_of_quick_task;
use crate::workspace::Workspace;
use crate::{Error, Result};

/// A goal is given whole in every prompt. A longer one, such as a log, is kept as the specification.
const MAX_GOAL_BYTES: usize = 8000;

pub(crate) fn quick(
    workspace: &Workspace,
    kind: QuickKind,
    goal: Option<&str>,
    options: &RunOptions,
) -> Result<QuickId> {
    let (goal, spec) = goal_and_spec(kind, goal, options.spec.as_deref());
    let resumed = latest_open(&workspace.project(), kind, goal);
    if goal.is_none() && resumed.is_none() {
        return Err(nothing_to_do(kind));
    }
    let result = Runner::run(workspace, options, |runner| {
        let on_slice = workspace
            .branch_from_head_file()
            .as_deref()
            .and_then(slice_of);
        runner.preflight(goal, |task| {
            // A slice's unfinished task is shelved for a new job.
            let is_shelved =
                resumed.is_none() && on_slice.is_some() && task.slice() == on_slice.as_ref();
            is_shelved || resumed.as_ref().is_some_and(|id| *task == id.into())
        })?;
        runner.require_readable()?;
        let id = match goal {
            // For a goal that is open already, this gives its id again.
            Some(goal) => new_work::add_quick_task(&runner.workspace, kind, goal, spec)?,
            None => resumed.clone().ok_or_else(|| nothing_to_do(kind))?,
        };
        runner.run_quick_task(&id)?;
        (runner.workspace).write(|journal| journal.branches().end_detour())?;
        Ok(id)
    });
    let command = match kind {
        QuickKind::Job => RunCommand::Quick,
        QuickKind::BugFix => RunCommand::Fix,
    };
    last_stop::remember(workspace, command, result)
}

/// Goes on with one quick task, unless it is closed.
pub(crate) fn resume_quick(
    workspace: &Workspace,
    id: &QuickId,
    options: &RunOptions,
) -> Result<()> {
    let result = Runner::run(workspace, options, |runner| {
        // Read under the lock: after a crash, a task can look done until its commit is made or taken back.
        let (item, status) = rules::find(&workspace.project(), &id.to_string())?;
        if status != Status::Open {
            return Ok(());
        }
        runner.preflight(None, |task| *task == item)?;
        runner.require_readable()?;
        runner.run_quick_task(id)
    });
    last_stop::remember(workspace, RunCommand::QuickTask(id.clone()), result)
}

/// The goal and the specification as they are kept, where either may stand in for the other.
pub(crate) fn goal_and_spec<'a>(
    kind: QuickKind,
    goal: Option<&'a str>,
    mut spec: Option<&'a str>,
) -> (Option<&'a str>, Option<&'a str>) {
    let mut goal = goal.filter(|goal| !goal.trim().is_empty());
    if spec.is_none() {
        spec = goal.take_if(|goal| goal.len() > MAX_GOAL_BYTES);
    }
    (goal.or_else(|| kind.goal_in(spec?)), spec)
}

fn nothing_to_do(kind: QuickKind) -> Error {
    match kind {
        QuickKind::Job => Error::refused(
            RefusalKind::NoGoal,
            "there is no job to do",
            "Give one: gsd quick \"Fix the typo in the README\"",
        ),
        QuickKind::BugFix => Error::refused(
            RefusalKind::NoGoal,
            "there is no bug to fix",
            "Describe one: gsd fix \"An empty cart crashes the checkout\"",
        ),
    }
}

/// The latest open quick task with this goal, or with `None` the latest of this kind. A fix is also a job.
fn latest_open(project: &Project, kind: QuickKind, goal: Option<&str>) -> Option<QuickId> {
    project.quick_tasks().into_iter().rfind(|id| {
        let id = ItemId::from(id);
        let is_wanted = |task: Arc<Task>| match goal {
            Some(goal) => task.goal == goal,
            None => kind == QuickKind::Job || task.bug.is_some(),
        };
        project.status(&id) == Some(Status::Open) && project.task(&id).is_some_and(is_wanted)
    })
}

impl Runner<'_> {
    fn run_quick_task(&self, id: &QuickId) -> Result<()> {
        let unit = Unit::new(UnitKind::QuickTask, id);
        let project = self.workspace.project();
        let is_bug = project
            .task(&unit.id)
            .is_some_and(|task| task.bug.is_some());
        if !is_bug && rules::checks_for(&project, &unit.id).is_empty() {
            self.workspace.note(
                "The project has no `verification_commands`, so this job will be unproven. \
                 `gsd init` proposes some.",
            );
        }
        loop {
            let project = self.workspace.project();
            if project.status(&unit.id) != Some(Status::Open) {
                return Ok(());
            }
            if let Some(stop) = question_of_quick_task(&self.workspace, &project, &unit.id) {
                return Err(stop.into());
            }
            rules::ready_task(&project, &unit.id)?;
            self.work_on(&unit)?;
        }
    }
}
