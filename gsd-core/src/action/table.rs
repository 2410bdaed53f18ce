//! The one table that describes each action of `gsd_manage`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::description::{ActionDescription, Callers, Effect, Fields};
use super::input::*;
use super::{decode, schema};
use crate::{Finding, Refusal};

/// Declares [`Action`] and everything that must list its variants, so that none can be left out.
macro_rules! actions {
    ($(
        #[doc = $help:literal]
        $name:ident => $variant:ident($input:ty) {
            callers: $callers:expr,
            effect: $effect:expr,
            fields: $fields:expr,
            id: $id:expr,
        }
    )*) => {
        /// One call of `gsd_manage`.
        ///
        /// To build one, start from its input's default:
        ///
        /// ```
        /// use gsd_core::action::{Action, NewQuickTask};
        ///
        /// let mut input = NewQuickTask::default();
        /// input.goal = "Round prices to cents".to_owned();
        /// let action = Action::NewQuickTask(input);
        /// assert_eq!(action.name(), "new_quick_task");
        /// ```
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(tag = "action", rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Action {
            $(#[doc = $help] $variant($input),)*
        }

        /// An [`Action`] without its input.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ActionKind {
            $(#[doc = $help] $variant,)*
        }

        /// One method for each action: the exhaustive `match` that other crates cannot write.
        ///
        /// It gains a method with each new action, so it is for gsd's own crates and is not stable.
        #[doc(hidden)]
        pub trait ActionHandler {
            /// What each method returns.
            type Output;

            $(#[doc = $help] fn $name(self, input: &$input) -> Self::Output;)*
        }

        impl Action {
            /// The name of every action.
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            /// Which action it is.
            pub fn kind(&self) -> ActionKind {
                match self {
                    $(Self::$variant(_) => ActionKind::$variant,)*
                }
            }

            /// The id that it names, as written.
            pub fn id(&self) -> Option<&str> {
                match self {
                    $(Self::$variant(input) => {
                        let id: fn(&$input) -> Option<&str> = $id;
                        id(input)
                    })*
                }
            }

            /// Calls the handler's method for this action.
            #[doc(hidden)]
            pub fn dispatch<H: ActionHandler>(&self, handler: H) -> H::Output {
                match self {
                    $(Self::$variant(input) => handler.$name(input),)*
                }
            }
        }

        impl ActionKind {
            /// Every action.
            pub(super) const ALL: &[Self] = &[$(Self::$variant),*];

            /// The facts about this action. For gsd's own crates, and not stable.
            #[doc(hidden)]
            pub fn description(self) -> ActionDescription {
                match self {
                    $(Self::$variant => ActionDescription {
                        name: stringify!($name),
                        callers: $callers,
                        effect: $effect,
                        fields: $fields,
                    },)*
                }
            }

            pub(super) fn schema(self) -> Value {
                match self {
                    $(Self::$variant => schema::of::<$input>(),)*
                }
            }

            pub(super) fn decode(
                self,
                fields: Value,
                faults: &mut Vec<Finding>,
            ) -> Result<Action, Refusal> {
                match self {
                    $(Self::$variant => decode(fields, faults).map(Action::$variant),)*
                }
            }
        }
    };
}

actions! {
    /// Where things stand.
    status => Status(Lookup) {
        callers: Callers::EveryUnit,
        effect: Effect::Reads,
        fields: Fields::Only(""),
        id: |input| input.id.as_deref(),
    }
    /// One item's file.
    show => Show(Lookup) {
        callers: Callers::EveryUnit,
        effect: Effect::Reads,
        fields: Fields::Only("id, section?"),
        id: |input| input.id.as_deref(),
    }
    /// A unit's prompt.
    context => Context(Lookup) {
        callers: Callers::EveryUnit,
        effect: Effect::Reads,
        fields: Fields::Only("id?, section?"),
        id: |input| input.id.as_deref(),
    }
    /// Searches earlier work.
    recall => Recall(Lookup) {
        callers: Callers::EveryUnit,
        effect: Effect::Reads,
        fields: Fields::Only("query"),
        id: |input| input.id.as_deref(),
    }
    /// Ranks source files and tests for a job.
    locate => Locate(Lookup) {
        callers: Callers::EveryUnit,
        effect: Effect::Reads,
        fields: Fields::Only("query"),
        id: |input| input.id.as_deref(),
    }
    /// Queues a goal.
    new_milestone => NewMilestone(NewMilestone) {
        callers: Callers::NoUnit,
        effect: Effect::Writes,
        fields: Fields::All,
        id: |_| None,
    }
    /// Opens a small job outside any milestone.
    new_quick_task => NewQuickTask(NewQuickTask) {
        callers: Callers::NoUnit,
        effect: Effect::Writes,
        fields: Fields::All,
        id: |_| None,
    }
    /// Locks the decisions of a discussion.
    save_context => SaveContext(SaveContext) {
        callers: Callers::TheUnitItCloses,
        effect: Effect::RunsChecks,
        fields: Fields::All,
        id: |input| Some(&input.id),
    }
    /// Keeps what a scout found.
    save_research => SaveResearch(SaveResearch) {
        callers: Callers::TheUnitItCloses,
        effect: Effect::RunsChecks,
        fields: Fields::All,
        id: |input| Some(&input.id),
    }
    /// Writes a roadmap.
    plan_milestone => PlanMilestone(PlanMilestone) {
        callers: Callers::TheUnitItCloses,
        effect: Effect::RunsChecks,
        fields: Fields::All,
        id: |input| Some(&input.id),
    }
    /// Writes or revises a slice's plan.
    plan_slice => PlanSlice(PlanSlice) {
        callers: Callers::TheUnitItCloses,
        effect: Effect::RunsChecks,
        fields: Fields::All,
        id: |input| Some(&input.id),
    }
    /// Confirms or replaces the open slices.
    reassess_roadmap => ReassessRoadmap(ReassessRoadmap) {
        callers: Callers::TheUnitItCloses,
        effect: Effect::RunsChecks,
        fields: Fields::All,
        id: |input| Some(&input.id),
    }
    /// Records a task's checks and takes its checkpoint.
    start_task => StartTask(Lookup) {
        callers: Callers::BuildersUnlisted,
        effect: Effect::RunsChecks,
        fields: Fields::Only("id?"),
        id: |input| input.id.as_deref(),
    }
    /// Verifies and commits a task, or reports a blocker.
    complete_task => CompleteTask(CompleteTask) {
        callers: Callers::TheUnitItCloses,
        effect: Effect::RunsChecks,
        fields: Fields::All,
        id: |input| Some(&input.id),
    }
    /// Says where an unfinished task stands.
    save_continue => SaveContinue(SaveContinue) {
        callers: Callers::Builders,
        effect: Effect::Writes,
        fields: Fields::All,
        id: |input| Some(&input.id),
    }
    /// Adds to a register.
    record => Record(Record) {
        callers: Callers::AllButScouts,
        effect: Effect::Writes,
        fields: Fields::All,
        id: |_| None,
    }
    /// Asks a person.
    ask_user => AskUser(AskUser) {
        callers: Callers::AllButScouts,
        effect: Effect::Writes,
        fields: Fields::All,
        id: |_| None,
    }
    /// Verifies and lands a slice.
    complete_slice => CompleteSlice(CompleteSlice) {
        callers: Callers::TheUnitItCloses,
        effect: Effect::RunsChecks,
        fields: Fields::All,
        id: |input| Some(&input.id),
    }
    /// Judges a milestone.
    validate_milestone => ValidateMilestone(ValidateMilestone) {
        callers: Callers::TheUnitItCloses,
        effect: Effect::RunsChecks,
        fields: Fields::All,
        id: |input| Some(&input.id),
    }
    /// Undoes a task or a slice.
    rollback => Rollback(Rollback) {
        callers: Callers::Builders,
        effect: Effect::Writes,
        fields: Fields::All,
        id: |input| Some(&input.id),
    }
}
