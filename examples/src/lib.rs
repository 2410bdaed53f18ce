//! Programs that use gsd as a library. Run one with `cargo run -p gsd-examples --example NAME`.

/// Compiles and runs the Rust in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct Embedding;
