//! Snapshots, commits, squashes and rollbacks for gsd that lose no work.
