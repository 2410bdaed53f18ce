//! Tests of the binary, on real git repositories.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod agents;
mod any_conduct;
#[cfg(all(unix, feature = "cli"))]
mod cli;
#[cfg(unix)]
mod demo;
mod hook;
mod install;
mod report;
#[allow(dead_code, reason = "shared with the tests of the engine")]
#[path = "../../../gsd-engine/tests/it/support/mod.rs"]
mod support;
