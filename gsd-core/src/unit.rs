//! Units of agent work, and the one table that describes each kind.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::ItemId;
use crate::action::ActionKind;
use crate::rules::Phase;

/// One piece of agent work, ended by one action.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Unit {
    /// What is to be done.
    pub kind: UnitKind,
    /// What it is done to.
    pub id: ItemId,
}

impl Unit {
    /// That kind of work on that item.
    pub fn new(kind: UnitKind, id: impl Into<ItemId>) -> Self {
        Self {
            kind,
            id: id.into(),
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.id)
    }
}

/// Declares [`UnitKind`] and everything that must list its variants, so that none can be left out.
macro_rules! unit_kinds {
    ($($(#[$doc:meta])* $variant:ident, $field:ident => $description:expr;)*) => {
        /// The kinds of agent work.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        #[non_exhaustive]
        pub enum UnitKind {
            $($(#[$doc])* $variant,)*
        }

        /// One value for each kind of unit: the exhaustive `match` that other crates cannot write.
        ///
        /// It gains a field with each new kind, so it is for gsd's own crates and is not stable.
        #[doc(hidden)]
        #[derive(Clone, Copy, Debug)]
        pub struct PerUnitKind<T> {
            $($(#[$doc])* pub $field: T,)*
        }

        impl UnitKind {
            /// Every kind, in the order of a milestone.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The facts about this kind. For gsd's own crates, and not stable.
            #[doc(hidden)]
            pub const fn description(self) -> UnitDescription {
                match self {
                    $(Self::$variant => $description,)*
                }
            }

            /// This kind's value.
            #[doc(hidden)]
            pub fn select<T>(self, values: PerUnitKind<T>) -> T {
                match self {
                    $(Self::$variant => values.$field,)*
                }
            }
        }
    };
}

unit_kinds! {
    /// Interview a person about a milestone or slice.
    Discuss, discuss => UnitDescription {
        name: "discuss",
        scope: Scope::MilestoneOrSlice,
        stage: Stage::Discuss,
        closing_action: ActionKind::SaveContext,
        preparation: Preparation::None,
        advice: Advice::None,
        headless_phase: "pre-planning",
    };
    /// Divide a milestone into slices.
    PlanMilestone, plan_milestone => UnitDescription {
        name: "plan-milestone",
        scope: Scope::Milestone,
        stage: Stage::Planning,
        closing_action: ActionKind::PlanMilestone,
        preparation: Preparation::None,
        advice: Advice::Uncovered,
        headless_phase: "pre-planning",
    };
    /// Scout the code before a slice is planned.
    ResearchSlice, research_slice => UnitDescription {
        name: "research-slice",
        scope: Scope::Slice,
        stage: Stage::Research,
        closing_action: ActionKind::SaveResearch,
        preparation: Preparation::CheckConsumed,
        advice: Advice::None,
        headless_phase: "planning",
    };
    /// Divide a slice into tasks.
    PlanSlice, plan_slice => UnitDescription {
        name: "plan-slice",
        scope: Scope::Slice,
        stage: Stage::Planning,
        closing_action: ActionKind::PlanSlice,
        preparation: Preparation::CheckConsumed,
        advice: Advice::MissingConsumed,
        headless_phase: "planning",
    };
    /// Review a slice's plan.
    CheckPlan, check_plan => UnitDescription {
        name: "check-plan",
        scope: Scope::Slice,
        stage: Stage::Planning,
        closing_action: ActionKind::PlanSlice,
        preparation: Preparation::None,
        advice: Advice::PlanWarnings,
        headless_phase: "planning",
    };
    /// Do one task.
    ExecuteTask, execute_task => UnitDescription {
        name: "execute-task",
        scope: Scope::Task,
        stage: Stage::Execution,
        closing_action: ActionKind::CompleteTask,
        preparation: Preparation::StartTask,
        advice: Advice::None,
        headless_phase: "executing",
    };
    /// Replace a slice's open tasks after a blocker.
    ReplanSlice, replan_slice => UnitDescription {
        name: "replan-slice",
        scope: Scope::Slice,
        stage: Stage::Planning,
        closing_action: ActionKind::PlanSlice,
        preparation: Preparation::None,
        advice: Advice::None,
        headless_phase: "replanning-slice",
    };
    /// Review a slice's work, and write its summary and UAT script.
    CompleteSlice, complete_slice => UnitDescription {
        name: "complete-slice",
        scope: Scope::Slice,
        stage: Stage::Completion,
        closing_action: ActionKind::CompleteSlice,
        preparation: Preparation::CheckSlice,
        advice: Advice::None,
        headless_phase: "summarizing",
    };
    /// Reconsider a milestone's open slices.
    ReassessRoadmap, reassess_roadmap => UnitDescription {
        name: "reassess-roadmap",
        scope: Scope::Milestone,
        stage: Stage::Planning,
        closing_action: ActionKind::ReassessRoadmap,
        preparation: Preparation::None,
        advice: Advice::Uncovered,
        headless_phase: "planning",
    };
    /// Judge a milestone against its success criteria.
    ValidateMilestone, validate_milestone => UnitDescription {
        name: "validate-milestone",
        scope: Scope::Milestone,
        stage: Stage::Validation,
        closing_action: ActionKind::ValidateMilestone,
        preparation: Preparation::CheckMilestone,
        advice: Advice::Uncovered,
        headless_phase: "validating-milestone",
    };
    /// Do one small job outside any milestone.
    QuickTask, quick_task => UnitDescription {
        name: "quick-task",
        scope: Scope::QuickTask,
        stage: Stage::Execution,
        closing_action: ActionKind::CompleteTask,
        preparation: Preparation::StartTask,
        advice: Advice::None,
        headless_phase: "executing",
    };
}

impl UnitKind {
    /// The name used in JSON, settings and `GSD_UNIT_KIND`.
    pub const fn name(self) -> &'static str {
        self.description().name
    }

    /// The action that ends a unit of this kind.
    pub fn closing_action(self) -> &'static str {
        self.description().closing_action.name()
    }

    /// Whether the agent is meant to change code.
    pub fn writes_code(self) -> bool {
        self.description().stage == Stage::Execution
    }
}

impl fmt::Display for UnitKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What gsd needs to know to run a kind of unit. Its prompt is described in `gsd-context`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnitDescription {
    /// The name used in JSON, settings and `GSD_UNIT_KIND`.
    name: &'static str,
    /// What it works on.
    pub scope: Scope,
    /// The sort of work, which decides its model, its access to files and the project's phase.
    pub stage: Stage,
    /// The action that ends it.
    pub(crate) closing_action: ActionKind,
    /// What the runner does before launching it.
    pub preparation: Preparation,
    /// What gsd works out for its prompt.
    pub advice: Advice,
    /// GSD 2's name for the phase in which it is due, which `gsd headless query` reports.
    pub headless_phase: &'static str,
}

/// The items that a kind of unit works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// A milestone.
    Milestone,
    /// A slice.
    Slice,
    /// A milestone or a slice.
    MilestoneOrSlice,
    /// A task of a slice.
    Task,
    /// A task outside any milestone.
    QuickTask,
}

impl Scope {
    /// Whether `id` is such an item.
    pub fn includes(self, id: &ItemId) -> bool {
        match id {
            ItemId::Milestone(_) => matches!(self, Self::Milestone | Self::MilestoneOrSlice),
            ItemId::Slice(_) => matches!(self, Self::Slice | Self::MilestoneOrSlice),
            ItemId::Task(_) => self == Self::Task,
            ItemId::Quick(_) => self == Self::QuickTask,
        }
    }
}

/// A sort of work that several kinds of unit may share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Talking with a person.
    Discuss,
    /// Reading code for a planner.
    Research,
    /// Writing or checking plans.
    Planning,
    /// Writing code.
    Execution,
    /// Reviewing and closing a slice.
    Completion,
    /// Judging a milestone.
    Validation,
}

impl Stage {
    /// Its key in the `models` setting.
    pub fn name(self) -> &'static str {
        match self {
            Self::Discuss => "discuss",
            Self::Research => "research",
            Self::Planning => "planning",
            Self::Execution => "execution",
            Self::Completion => "completion",
            Self::Validation => "validation",
        }
    }

    /// The project's phase while such a unit is due.
    pub fn phase(self) -> Phase {
        match self {
            Self::Discuss | Self::Research | Self::Planning => Phase::Planning,
            Self::Execution => Phase::Executing,
            Self::Completion | Self::Validation => Phase::Closing,
        }
    }

    /// What its agent may do in the project.
    pub fn permission(self) -> Permission {
        match self {
            Self::Discuss | Self::Research | Self::Planning => Permission::Read,
            Self::Completion | Self::Validation => Permission::RunCommands,
            Self::Execution => Permission::Edit,
        }
    }
}

/// What an agent may do in the project. Each includes the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Permission {
    /// Read files.
    Read,
    /// Run commands.
    RunCommands,
    /// Edit files.
    Edit,
}

/// What the runner does before it launches a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preparation {
    /// Nothing.
    None,
    /// Checks that the exports which the slice consumes exist.
    CheckConsumed,
    /// Records the task's checks and takes its checkpoint.
    StartTask,
    /// Runs the slice's checks.
    CheckSlice,
    /// Runs the milestone's checks.
    CheckMilestone,
}

/// What gsd works out from the plans and the code, for a unit's prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    /// Nothing.
    None,
    /// The requirements and decisions that no slice covers.
    Uncovered,
    /// The warnings about the slice's plan.
    PlanWarnings,
    /// The exports that the slice consumes and that do not exist.
    MissingConsumed,
}

#[cfg(test)]
mod tests {
    use super::UnitKind;

    #[test]
    fn a_kind_has_the_same_name_in_json() {
        for kind in UnitKind::ALL {
            assert_eq!(serde_json::to_value(kind).unwrap(), kind.name());
        }
    }
}
