//! Takes a goal to verified, merged code by driving the coding agent you already have.
