//! Benchmarks for gsd.
