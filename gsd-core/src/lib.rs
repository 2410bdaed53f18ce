//! Plans, state and rules of gsd, over markdown files.

mod check;
mod evidence;
mod finding;
mod id;
mod lenient;
mod outline;
mod unit;

pub use check::{Artifact, Behaviour, BrowserStep, Check, Checks, Link, Request};
pub use evidence::{CheckRun, Evidence, Tier, Verdict};
pub use finding::{Finding, Severity};
pub use id::{BadId, ItemId, MilestoneId, QuickId, SliceId, SliceRef, TaskId, TaskRef};
pub use outline::{Codebase, Export, Import, Outline};
pub use unit::{Unit, UnitKind};
