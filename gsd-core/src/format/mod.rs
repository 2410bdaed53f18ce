//! The readers and writers of each kind of file. They are pure: text in, values and problems out.
//!
//! The modules are listed in layers, and none uses a later layer.

// Words and lines.
mod lines;
pub(crate) mod literal;
mod problem;
mod shell;
mod unescape;
mod words;

// Markdown, YAML and JSON.
pub(crate) mod escape;
pub(crate) mod frontmatter;
pub(crate) mod json;
pub(crate) mod markdown;
mod page;
mod parsed;
pub(crate) mod remarks;
pub(crate) mod repair;
pub(crate) mod splice;
pub(crate) mod status_words;
pub(crate) mod table;

// Parts that several kinds of file share.
mod boundary;
pub(crate) mod checks;
mod depends;
mod evidence;
mod gates;
pub(crate) mod items;
mod secrets;

// Kinds of file.
pub(crate) mod discussion;
pub(crate) mod handoff;
pub(crate) mod milestone_list;
pub(crate) mod notes;
pub(crate) mod plan;
pub(crate) mod preferences;
pub(crate) mod project_page;
pub(crate) mod registers;
pub(crate) mod roadmap;
pub(crate) mod summary;
pub(crate) mod task;
pub(crate) mod uat;
pub(crate) mod validation;

pub(crate) use parsed::{Parsed, file_problems};

pub(crate) use problem::line_number;
pub(crate) use shell::looks_like_prose;
pub(crate) use words::is_filler;
