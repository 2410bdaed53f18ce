//! Plans, state and rules of gsd, over markdown files.

pub mod action;
pub mod doctor;
pub mod ledger;
pub mod limits;
pub mod migrate;
pub mod model;
pub mod rules;
pub mod views;

mod check;
mod edits;
mod evidence;
mod finding;
mod format;
mod graph;
mod id;
mod lenient;
mod outline;
mod project;
mod refusal;
mod store;
mod unit;

pub use check::{Artifact, Behaviour, BrowserStep, Check, Checks, Link, Request};
pub use edits::Edits;
pub use evidence::{CheckRun, Evidence, Tier, Verdict};
pub use finding::{Finding, Severity};
pub use id::{BadId, ItemId, MilestoneId, QuickId, SliceId, SliceRef, TaskId, TaskRef};
pub use outline::{Codebase, Export, Import, Outline};
pub use project::{Document, Draft, Project, STATE_DIR, headings, section};
pub use refusal::{Blocked, Refusal};
pub use store::{Store, StoreError, Writer};
pub use unit::{Unit, UnitKind};
