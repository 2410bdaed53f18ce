//! The commands, each with its arguments beside its code.

pub(crate) mod controls;
pub(crate) mod history;
pub(crate) mod ledger;
pub(crate) mod look;
pub(crate) mod manage;
pub(crate) mod mcp;
pub(crate) mod prompts;
pub(crate) mod run;
pub(crate) mod setup;
pub(crate) mod shaping;
pub(crate) mod state;
pub(crate) mod status;
pub(crate) mod verify;

mod values;
