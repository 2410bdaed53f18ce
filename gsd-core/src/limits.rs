//! The sizes past which input is refused. Below them, time and memory are linear.

/// The largest planning file.
pub const MAX_FILE_BYTES: usize = 4 * 1024 * 1024;

/// The largest frontmatter.
pub const MAX_FRONTMATTER_BYTES: usize = 256 * 1024;

/// The deepest nesting in frontmatter.
pub const MAX_FRONTMATTER_DEPTH: usize = 32;

/// The largest action.
pub const MAX_ACTION_BYTES: usize = 1024 * 1024;
