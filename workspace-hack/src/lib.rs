//! Turns on the features that the tests' dependencies turn on in the program's own.
//!
//! Without it, `cargo test` after `cargo run` would compile those dependencies again, and all of gsd with them.
//! `.ci/run lint` names any that is missing here.
