//! Going on with what a stop does not hold up.

use std::sync::Arc;

use super::fix::append_task;
use super::next::{awaited_by, awaited_by_slice, in_milestone, in_slice, is_under_way};
use super::{not_ready, ready_tasks};
use crate::model::{Status, Task};
use crate::{
    Check, Draft, Finding, ItemId, MilestoneId, Project, Refusal, Remedy, SliceRef, Unit, UnitKind,
};

/// The next unit that is for none of the `held` items, and waits for none of them. Work in the slice `current` comes
/// first, so that its branch is not left half done.
///
/// A held item holds everything inside it. A held task or slice holds only what depends on it.
pub fn next_around(
    project: &Project,
    only: Option<&MilestoneId>,
    current: Option<&SliceRef>,
    held: &[ItemId],
) -> Option<Unit> {
    let mut milestones: Vec<_> = project
        .milestones()
        .iter()
        .filter(|milestone| milestone.status == Status::Open)
        .map(|milestone| milestone.id.clone())
        .filter(|id| only.is_none_or(|only| only == id) && !held.contains(&id.into()))
        .collect();
    milestones.sort_by_key(|id| current.is_none_or(|current| current.milestone != *id));
    milestones
        .iter()
        .find_map(|id| in_milestone_around(project, id, current, held))
}

fn in_milestone_around(
    project: &Project,
    id: &MilestoneId,
    current: Option<&SliceRef>,
    held: &[ItemId],
) -> Option<Unit> {
    let has_errors = project.problems_for(Some(id)).iter().any(Finding::is_error);
    if has_errors || awaited_by(project, id).is_some() {
        return None;
    }
    if !held.iter().any(|item| item.milestone() == Some(id)) {
        return in_milestone(project, id).ok();
    }
    // A reassessment could replace the slice that is held, so it waits, and so do the slices that it may change.
    if project.trigger(&id.into()).is_some() {
        return None;
    }
    let mut ready: Vec<_> = project
        .roadmap(id)?
        .slices
        .iter()
        .filter(|slice| slice.status == Status::Open)
        .map(|slice| id.slice(&slice.id))
        .filter(|slice| !held.contains(&slice.into()) && awaited_by_slice(project, slice).is_none())
        .collect();
    ready.sort_by_key(|slice| (current != Some(slice), !is_under_way(project, slice)));
    ready
        .iter()
        .find_map(|slice| in_slice_around(project, slice, held))
}

fn in_slice_around(project: &Project, slice: &SliceRef, held: &[ItemId]) -> Option<Unit> {
    let unit = in_slice(project, slice);
    if project.hold(&unit.id).is_some() {
        return None;
    }
    if unit.kind != UnitKind::ExecuteTask {
        return project.hold(&unit.id).is_none().then_some(unit);
    }
    let mut tasks = ready_tasks(project, slice)
        .into_iter()
        .map(|task| ItemId::from(slice.task(&task)));
    let free = tasks.find(|task| !held.contains(task) && project.hold(task).is_none())?;
    Some(Unit::new(UnitKind::ExecuteTask, free))
}

/// The task that resolves the conflict markers which a merge of `trunk` has left in `paths`.
pub fn conflict_task(trunk: &str, paths: &[String]) -> Task {
    let quoted: Vec<_> = paths.iter().map(|path| Remedy::shell_word(path)).collect();
    let no_markers = format!(
        "! git --literal-pathspecs grep -n -E '^(<{{7}}|>{{7}}) ' -- {}",
        quoted.join(" ")
    );
    Task {
        title: format!("Resolve the conflicts with {trunk}"),
        goal: format!(
            "{trunk} has moved, and gsd has merged it into this branch with conflict markers left in {}. Edit each \
             conflict so that what both sides meant still holds, and remove the markers. Drop neither side's work, \
             and run no git command.",
            paths.join(", ")
        ),
        files: paths.to_vec(),
        verify: vec![Check::Command(no_markers)],
        ..Task::default()
    }
}

/// Gives a quick task the plan of [`conflict_task`].
pub fn set_conflict_task(draft: &mut Draft, id: &ItemId, trunk: &str, paths: &[String]) {
    draft.set_task(id, &conflict_task(trunk, paths));
}

/// Adds [`conflict_task`] to a slice, ahead of its open tasks, and returns its id.
pub fn add_conflict_task(
    draft: &mut Draft,
    id: &SliceRef,
    trunk: &str,
    paths: &[String],
) -> Result<ItemId, Refusal> {
    let plan = draft.slice_plan(id).filter(|plan| !plan.tasks.is_empty());
    let plan = plan.ok_or_else(|| not_ready(format!("{id} has no plan")))?;
    let task = append_task(
        draft,
        id,
        Arc::unwrap_or_clone(plan),
        &conflict_task(trunk, paths),
    );
    let mut plan = Arc::unwrap_or_clone(draft.slice_plan(id).unwrap_or_default());
    if let Some(first_open) = plan
        .tasks
        .iter()
        .position(|entry| entry.status == Status::Open)
    {
        plan.tasks[first_open..].rotate_right(1);
    }
    draft.set_slice_plan(id, &plan);
    Ok(task)
}
