//! The commands, each with its arguments beside its code.

pub(crate) mod controls;
pub(crate) mod discuss;
pub(crate) mod doctor;
pub(crate) mod headless;
pub(crate) mod history;
pub(crate) mod ledger;
pub(crate) mod look;
pub(crate) mod manage;
pub(crate) mod manual;
pub(crate) mod mcp;
pub(crate) mod prompts;
mod remedy;
pub(crate) mod run;
pub(crate) mod setup;
pub(crate) mod shaping;
pub(crate) mod state;
pub(crate) mod status;
pub(crate) mod uat;
pub(crate) mod verify;
pub(crate) mod waves;

mod values;
