//! Every milestone, slice and task, as a tree.

use gsd_core::model::{self, Status as ItemStatus};
use gsd_core::{Finding, MilestoneId, Project, SliceId};
use rayon::prelude::*;
use serde::Serialize;

use crate::workspace::Workspace;

/// Every milestone, slice and task.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// In queue order.
    pub milestones: Vec<ListedMilestone>,
    /// What is wrong with their files.
    pub problems: Vec<Finding>,
}

/// A milestone with its slices.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ListedMilestone {
    /// Its id.
    pub id: MilestoneId,
    /// Its title.
    pub title: String,
    /// Where it stands.
    pub status: ItemStatus,
    /// As its roadmap lists them.
    pub slices: Vec<ListedSlice>,
}

/// A slice with its tasks.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ListedSlice {
    /// Its id in the milestone.
    pub id: SliceId,
    /// Its title.
    pub title: String,
    /// Where it stands.
    pub status: ItemStatus,
    /// What comes first: short ids in this milestone, full ones elsewhere.
    pub depends: Vec<String>,
    /// As its plan lists them.
    pub tasks: Vec<ListedTask>,
}

/// A task's line in its slice's plan.
pub type ListedTask = model::TaskEntry;

pub(crate) fn all(workspace: &Workspace) -> Listing {
    let project = workspace.project();
    let current = workspace.lookup().position_in(&project, None).milestone;
    let milestones = project.milestones();
    Listing {
        milestones: milestones
            .par_iter()
            .map(|it| milestone(&project, it))
            .collect(),
        problems: project.problems(current.as_ref()),
    }
}

pub(crate) fn milestone(project: &Project, milestone: &model::Milestone) -> ListedMilestone {
    let id = &milestone.id;
    let roadmap = project.roadmap(id).unwrap_or_default();
    ListedMilestone {
        id: id.clone(),
        title: project.title(&id.into()),
        status: milestone.status,
        slices: roadmap
            .slices
            .iter()
            .map(|it| slice(project, id, it))
            .collect(),
    }
}

fn slice(project: &Project, milestone: &MilestoneId, slice: &model::Slice) -> ListedSlice {
    let here = slice.depends.iter().map(ToString::to_string);
    let elsewhere = slice.depends_elsewhere.iter().map(ToString::to_string);
    let plan = project.slice_plan(&milestone.slice(&slice.id));
    ListedSlice {
        id: slice.id.clone(),
        title: slice.title.clone(),
        status: slice.status,
        depends: here.chain(elsewhere).collect(),
        tasks: plan.map(|plan| plan.tasks.clone()).unwrap_or_default(),
    }
}
