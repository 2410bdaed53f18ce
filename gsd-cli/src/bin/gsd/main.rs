//! The `gsd` binary.

fn main() {}
