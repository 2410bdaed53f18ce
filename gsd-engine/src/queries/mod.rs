//! Looking things up. Nothing here writes but caches, and nothing runs a program of the repository's.

pub(crate) mod attention;
pub(crate) mod cache;
pub(crate) mod changes;
mod computer;
pub(crate) mod listing;
pub(crate) mod locate;
mod lookup;
pub(crate) mod prompt;
pub(crate) mod recall;
pub(crate) mod show;
pub(crate) mod status;
#[cfg(feature = "api")]
mod vectors;
