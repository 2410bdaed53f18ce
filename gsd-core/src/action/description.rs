//! The facts that the table of actions gives, and what follows from them.

use std::fmt;

use super::ActionKind;
use crate::UnitKind;
use crate::unit::Stage;

/// What gsd needs to know to offer an action and to route a call of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ActionDescription {
    /// The name that it is called by.
    pub(super) name: &'static str,
    /// Which units may call it. Outside a launch, anyone may.
    pub(super) callers: Callers,
    /// What calling it does.
    pub effect: Effect,
    /// Which fields of its input it uses.
    pub(super) fields: Fields,
}

/// The units that may call an action. A unit's tool lists its actions in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Callers {
    /// The units whose description names it as their closing action.
    TheUnitItCloses,
    /// The units that write code.
    Builders,
    /// The units that write code. It is not listed, since the runner has already called it.
    BuildersUnlisted,
    /// Every unit but research, of which several may run at once.
    AllButScouts,
    /// Every unit.
    EveryUnit,
    /// No unit: only a person, or an agent that a person drives.
    NoUnit,
}

/// What calling an action does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// It changes nothing.
    Reads,
    /// It changes the project, and returns at once.
    Writes,
    /// It changes the project, and may first run checks or git hooks for minutes.
    RunsChecks,
}

/// The fields of an input that an action uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fields {
    /// All of them.
    All,
    /// Part of an input that it shares, as listed in the tool's description: `id, section?`.
    Only(&'static str),
}

impl ActionKind {
    /// The action that is called by `name`.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    /// The name that it is called by.
    pub(crate) fn name(self) -> &'static str {
        self.description().name
    }

    /// Whether it ends some kind of unit.
    pub fn closes_a_unit(self) -> bool {
        self.description().callers == Callers::TheUnitItCloses
    }

    /// Whether it ends a unit of this kind.
    pub fn closes(self, unit: UnitKind) -> bool {
        unit.description().closing_action == self
    }

    /// Whether a launch of this kind may call it.
    pub fn is_allowed_for(self, unit: UnitKind) -> bool {
        match self.description().callers {
            Callers::TheUnitItCloses => self.closes(unit),
            Callers::Builders | Callers::BuildersUnlisted => unit.writes_code(),
            Callers::AllButScouts => unit.description().stage != Stage::Research,
            Callers::EveryUnit => true,
            Callers::NoUnit => false,
        }
    }

    /// Whether, in a launch of this kind, a missing or short `id` means the unit's own.
    pub fn takes_id_of(self, unit: UnitKind) -> bool {
        self.closes(unit) || self.description().callers == Callers::Builders
    }

    /// The actions that the tool lists in a launch of this kind, its closing action first.
    pub(super) fn offered_to(unit: UnitKind) -> Vec<Self> {
        let mut offered = Self::ALL.to_vec();
        offered.retain(|action| action.is_allowed_for(unit));
        offered.retain(|action| action.description().callers != Callers::BuildersUnlisted);
        offered.sort_by_key(|action| action.description().callers);
        offered
    }
}

impl fmt::Display for ActionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::UnitKind;
    use crate::action::{Action, ActionKind};

    #[test]
    fn the_two_tables_agree_on_which_actions_close_a_unit() {
        for action in ActionKind::ALL {
            let is_named = UnitKind::ALL.iter().any(|unit| action.closes(*unit));
            assert_eq!(action.closes_a_unit(), is_named, "{action}");
        }
    }

    #[test]
    fn an_action_has_the_same_name_in_json() {
        for name in Action::NAMES {
            let (action, _) = Action::read(json!({"action": name})).unwrap();
            assert_eq!(serde_json::to_value(action).unwrap()["action"], *name);
        }
    }

    #[test]
    fn an_action_built_in_code_is_held_to_the_schema() {
        let faults_of = |action: Action| Action::read(json!(action)).unwrap().1;
        let faults = faults_of(Action::NewQuickTask(Default::default()));
        assert_eq!(faults[0].message, "`goal` is missing: give a string");

        let task = json!({"id": "T01", "title": "t", "goal": "g", "steps": ["s"], "files": ["f"],
            "artifacts": [{"path": "f"}], "verify": ["true", {"serve": "s", "url": "u"}]});
        let uat = json!({"name": "n", "do": ["d"], "expect": ["e"]});
        let plan = json!({"action": "plan_slice", "id": "M001/S01", "tasks": [task], "uat": [uat]});
        let (action, _) = Action::read(plan).unwrap();
        assert_eq!(faults_of(action), []);
    }
}
