//! Prompts under a token budget, summaries, recall and pruning for gsd.
