//! Plans, state and rules of gsd, over markdown files.
