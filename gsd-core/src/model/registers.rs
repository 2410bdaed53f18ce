//! What holds across milestones.

use serde::Serialize;

/// A row of `DECISIONS.md`. Rows are only ever added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Decision {
    /// Such as `D001`.
    pub id: String,
    /// The item during which it was made.
    pub when: String,
    /// What was decided; where the file has a topic and a choice, both.
    pub text: String,
    /// Why.
    pub reason: String,
    /// `human` or `agent`.
    pub made_by: String,
    /// The id of the decision that it replaces.
    pub supersedes: Option<String>,
}

/// An entry of `REQUIREMENTS.md`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Requirement {
    /// Such as `R001` or `AUTH-01`.
    pub id: String,
    /// What is required.
    pub text: String,
    /// Why it matters.
    pub reason: String,
    /// The section it is in.
    pub status: RequirementStatus,
}

/// Where a requirement stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RequirementStatus {
    /// Some slice should cover it.
    #[default]
    Active,
    /// Shown to be met.
    Validated,
    /// For later.
    Deferred,
    /// Not to be built.
    OutOfScope,
}

/// An entry of `KNOWLEDGE.md`: a table row, a bullet, or a heading with its text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Knowledge {
    /// Such as `K001`; empty where the file gives none.
    pub id: String,
    /// What was learnt.
    pub text: String,
    /// Why it holds.
    pub reason: String,
    /// It describes a convention to follow.
    pub is_pattern: bool,
}
