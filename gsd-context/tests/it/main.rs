//! Tests of `gsd-context` through its public API.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod budget;
mod compile;
mod digest;
mod fixture;
mod prompts;
mod prune;
mod recall;
mod resume;
mod summaries;
mod templates;
