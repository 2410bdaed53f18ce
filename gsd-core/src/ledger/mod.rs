//! The record of every launch, and the limits that follow from it. It holds no progress.

mod admit;
mod budget;
mod cost;

use std::ops::Not;

pub use admit::{Admission, Allowance};
pub use budget::Budget;
pub use cost::{Cost, Spend};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{ItemId, Unit};

/// One line of the ledger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "entry", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Entry {
    /// An agent is about to start.
    Launched(Launch),
    /// It has ended.
    Ended {
        /// Its [`Launch::number`].
        number: u32,
        /// How.
        end: End,
    },
    /// An item drew on one of its allowances.
    Drew {
        /// Which.
        allowance: Allowance,
        /// The slice or milestone.
        id: ItemId,
    },
    /// A person renewed the launches and allowances of an item and all within it.
    Granted {
        /// The item.
        id: ItemId,
    },
    /// An item starts afresh, as after an undo. Its launches and allowances are renewed, and no retry of it counts.
    Reset {
        /// The item.
        id: ItemId,
    },
}

/// One start of an agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Launch {
    /// Counted from 1.
    pub number: u32,
    /// What it was to do.
    pub unit: Unit,
    /// Which of several side-by-side launches of one unit it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lane: Option<String>,
    /// The agent's name.
    pub agent: String,
    /// When it started.
    pub at: Timestamp,
    /// `None` while it runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end: Option<End>,
}

impl Launch {
    /// A launch that starts `at`; [`Ledger::next_number`] gives its number.
    pub fn new(number: u32, unit: Unit, agent: impl Into<String>, at: Timestamp) -> Self {
        Self {
            number,
            unit,
            lane: None,
            agent: agent.into(),
            at,
            end: None,
        }
    }

    fn outcome(&self) -> Option<Outcome> {
        self.end.as_ref().map(|end| end.outcome)
    }

    fn is_of(&self, unit: &Unit, lane: Option<&str>) -> bool {
        self.unit == *unit && self.lane.as_deref() == lane
    }

    /// One that is still running counts.
    fn is_attempt(&self) -> bool {
        self.outcome().is_none_or(Outcome::costs_attempt)
    }

    /// How long it ran, once it has ended.
    pub fn seconds(&self) -> Option<f64> {
        self.end
            .as_ref()
            .map(|end| end.at.duration_since(self.at).as_secs_f64().max(0.0))
    }
}

/// How a launch ended, and what it used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct End {
    /// When.
    pub at: Timestamp,
    /// How.
    pub outcome: Outcome,
    /// In words, where there is more to say.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// When the provider said to come back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
    /// Whether the provider said that a quota is spent, which may take a day to renew.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub quota: bool,
    /// The tool calls that were not allowed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub denied: Vec<String>,
    /// The model, where known.
    pub model: Option<String>,
    /// Tokens sent, where known.
    pub input_tokens: Option<u64>,
    /// Tokens received, where known.
    pub output_tokens: Option<u64>,
    /// The part of `input_tokens` that was read from the provider's cache, where there is any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cached_tokens: Option<u64>,
    /// In US dollars, where the agent reports it or the model has a price.
    pub cost_usd: Option<f64>,
    /// Whether the cost was worked out from tokens and a price, and not reported.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub estimated: bool,
    /// Whether a subscription paid, so that the cost is a list price and no charge.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub subscription: bool,
}

impl End {
    /// An end of which nothing else is known.
    pub fn new(outcome: Outcome, at: Timestamp) -> Self {
        Self {
            at,
            outcome,
            detail: String::new(),
            until: None,
            quota: false,
            denied: Vec::new(),
            model: None,
            input_tokens: None,
            output_tokens: None,
            cached_tokens: None,
            cost_usd: None,
            estimated: false,
            subscription: false,
        }
    }
}

/// How a launch ended, judged by the state it left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// Its closing action was accepted.
    Done,
    /// It reported that the plan or a check is wrong, and left its task open.
    Blocker,
    /// It asked a person.
    Asked,
    /// It left without its closing action being accepted.
    Failed,
    /// It ran past its time limit.
    TimedOut,
    /// It fell silent.
    Idle,
    /// Its context filled up.
    Overflow,
    /// gsd died while it ran.
    Crashed,
    /// Its work clashed with a task that ran beside it.
    Conflict,
    /// It reached the budget.
    OverBudget,
    /// A rate limit, a quota or an outage.
    TryLater,
    /// A bad login, a missing program or the like.
    Broken,
    /// A person stopped it.
    Interrupted,
    /// It gave up after a tool call was not allowed.
    Denied,
}

impl Outcome {
    /// Whether it uses up one of the unit's launches. The others each wait for a person, or have a bound of their own.
    pub fn costs_attempt(self) -> bool {
        matches!(
            self,
            Self::Done
                | Self::Blocker
                | Self::Failed
                | Self::TimedOut
                | Self::Idle
                | Self::Overflow
                | Self::Crashed
        )
    }

    /// Whether the model had its chance and did not finish.
    fn is_models_failure(self) -> bool {
        matches!(
            self,
            Self::Failed | Self::TimedOut | Self::Idle | Self::Overflow
        )
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Done => "done",
            Self::Blocker => "reported a blocker",
            Self::Asked => "asked a question",
            Self::Failed => "not finished",
            Self::TimedOut => "timed out",
            Self::Idle => "fell silent",
            Self::Overflow => "ran out of context",
            Self::Crashed => "cut off by a crash",
            Self::Conflict => "clashed with another task",
            Self::OverBudget => "over budget",
            Self::TryLater => "told to try later",
            Self::Broken => "could not run",
            Self::Interrupted => "interrupted",
            Self::Denied => "denied a tool",
        })
    }
}

/// Every entry so far.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    launches: Vec<Launch>,
    draws: Vec<(Allowance, ItemId)>,
    /// Each with the number of launches made before it.
    grants: Vec<(ItemId, usize)>,
    retried: Vec<ItemId>,
}

impl Ledger {
    /// Reads one entry a line. A line that a crash cut short is skipped.
    pub fn parse(text: &str) -> Self {
        let mut ledger = Self::default();
        ledger.add_lines(text);
        ledger
    }

    pub(crate) fn add_lines(&mut self, text: &str) {
        for line in text.lines() {
            if let Ok(entry) = serde_json::from_str(line) {
                self.add(entry);
            }
        }
    }

    /// Takes in one more entry.
    pub fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Launched(launch) => self.launches.push(launch),
            Entry::Ended { number, end } => {
                if let Some(launch) = self
                    .launches
                    .iter_mut()
                    .rfind(|launch| launch.number == number)
                {
                    launch.end = Some(end);
                }
            }
            Entry::Drew { allowance, id } => self.draws.push((allowance, id)),
            Entry::Granted { id } => {
                self.retried.push(id.clone());
                self.renew(id);
            }
            Entry::Reset { id } => {
                self.retried.retain(|retried| !id.contains(retried));
                self.renew(id);
            }
        }
    }

    fn renew(&mut self, id: ItemId) {
        self.draws.retain(|(_, drawn)| !id.contains(drawn));
        self.grants.push((id, self.launches.len()));
    }

    /// Oldest first.
    pub fn launches(&self) -> &[Launch] {
        &self.launches
    }

    /// The number for the next launch.
    pub fn next_number(&self) -> u32 {
        self.launches
            .last()
            .map_or(1, |last| last.number.saturating_add(1))
    }
}
