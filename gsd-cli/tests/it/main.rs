//! Tests of the engine and the binary, on real git repositories.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod agents;
#[cfg(all(unix, feature = "cli"))]
mod cli;
mod controls;
mod crashes;
#[cfg(unix)]
mod demo;
mod gate;
mod git;
mod hook;
mod install;
mod limits;
mod milestone;
mod model;
mod pipeline;
mod report;
mod support;
