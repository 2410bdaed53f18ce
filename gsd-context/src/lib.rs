//! Prompts under a token budget, summaries, recall and pruning for gsd.

mod anchor;
mod prune;

pub use prune::prune;
