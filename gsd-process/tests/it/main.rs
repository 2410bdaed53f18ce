//! Tests of gsd-process with real processes.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cancel;
#[cfg(unix)]
mod program;
#[cfg(unix)]
mod run;
#[cfg(target_os = "linux")]
mod tree;
