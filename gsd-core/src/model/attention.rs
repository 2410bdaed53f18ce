//! What a person should look at.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::ItemId;

/// Enough hex digits that two items of one project all but never share an id.
const ID_DIGITS: usize = 8;

/// One thing that a person should look at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attention {
    /// What `gsd attention --seen` takes. It is made from the other fields, so new facts get a new id.
    pub id: String,
    /// What sort of thing it is.
    pub kind: AttentionKind,
    /// The milestone, slice or task that it concerns.
    pub item: ItemId,
    /// The facts.
    pub message: String,
}

impl Attention {
    /// An item, with the id that follows from its facts.
    pub(crate) fn new(kind: AttentionKind, item: ItemId, message: impl Into<String>) -> Self {
        let message = message.into();
        let facts = format!("{kind}\n{item}\n{message}");
        let mut id = sha1_smol::Sha1::from(facts).digest().to_string();
        id.truncate(ID_DIGITS);
        Self {
            id,
            kind,
            item,
            message,
        }
    }
}

/// The sorts of [`Attention`], most serious first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum AttentionKind {
    /// An agent's question, which holds up work.
    Question,
    /// A success criterion that the validator found unmet.
    Unmet,
    /// A UAT case that failed, and whose fix has not landed.
    FailedUat,
    /// A reviewer's finding that no task is fixing.
    Finding,
    /// Work or checks that a person accepted although they failed.
    Waiver,
    /// A quality gate that an agent flagged.
    Flag,
    /// An agent's reason for something that the gate would have refused.
    Justification,
    /// Work that no check proved.
    Unproven,
    /// A check that failed and then passed on the same code.
    Flaky,
    /// Changes that the task's plan did not name.
    BeyondPlan,
    /// What a builder knows to be wrong or missing.
    KnownIssue,
    /// UAT cases that nobody has tried.
    Uat,
}

impl fmt::Display for AttentionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = serde_json::to_value(self).unwrap_or_default();
        f.pad(name.as_str().unwrap_or_default())
    }
}
