//! Tests of the engine and the binary, on real git repositories.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod milestone;
mod support;
