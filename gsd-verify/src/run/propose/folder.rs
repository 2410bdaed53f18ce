//! Bounded reading of a project's settings files.

use std::fs;
use std::path::{Path, PathBuf};

use serde_yaml::Value;

const MAX_BYTES: u64 = 1 << 20;
/// The YAML parser takes quadratic time on brackets, and copies what each alias names.
const MAX_YAML_BYTES: usize = 200_000;
const MAX_BRACKETS: usize = 4000;
const MAX_ALIASES: usize = 100;
const MAX_MEMBERS: usize = 200;
/// These hold manifests that are not the product's.
const NOT_MEMBERS: &[&str] = &[
    "benches",
    "docs",
    "examples",
    "fixtures",
    "fuzz",
    "node_modules",
    "samples",
    "target",
    "templates",
    "test",
    "testdata",
    "tests",
    "third_party",
    "vendor",
    "venv",
];

/// The project's root, or a folder in it.
pub(super) struct Folder {
    on_disk: PathBuf,
    /// From the root; empty for the root.
    pub(super) path: String,
}

impl Folder {
    pub(super) fn root(root: &Path) -> Self {
        Self {
            on_disk: root.to_owned(),
            path: String::new(),
        }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.on_disk.join(name).is_file()
    }

    /// Empty if the file is missing or too large.
    pub(super) fn read(&self, name: &str) -> String {
        let path = self.on_disk.join(name);
        if !fs::metadata(&path).is_ok_and(|file| file.is_file() && file.len() <= MAX_BYTES) {
            return String::new();
        }
        let bytes = fs::read(path).unwrap_or_default();
        String::from_utf8_lossy(&bytes)
            .trim_start_matches('\u{feff}')
            .to_owned()
    }

    /// The text of the first of these files that exists.
    pub(super) fn read_any(&self, names: &[&str]) -> String {
        names
            .iter()
            .find(|name| self.has(name))
            .map(|name| self.read(name))
            .unwrap_or_default()
    }

    pub(super) fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.on_disk.join(folder))
            .into_iter()
            .flatten()
            .flatten();
        let mut names: Vec<_> = entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.sort();
        names
    }

    /// The folders, one and two levels down, that may be projects of their own.
    pub(super) fn members(&self) -> Vec<Self> {
        let mut members = Vec::new();
        for child in self.children() {
            if child.has_manifest() {
                members.push(child);
            } else {
                members.extend(child.children().into_iter().filter(Self::has_manifest));
            }
        }
        members.truncate(MAX_MEMBERS);
        members
    }

    fn children(&self) -> Vec<Self> {
        let mut names = self.names_in(".");
        names.retain(|name| {
            is_plain_path(name) && !name.starts_with('.') && !NOT_MEMBERS.contains(&name.as_str())
        });
        let children = names.into_iter().map(|name| Self {
            on_disk: self.on_disk.join(&name),
            path: format!("{}/{name}", self.path)
                .trim_start_matches('/')
                .to_owned(),
        });
        children
            .filter(|child| child.on_disk.symlink_metadata().is_ok_and(|it| it.is_dir()))
            .collect()
    }

    fn has_manifest(&self) -> bool {
        [
            "package.json",
            "pyproject.toml",
            "Cargo.toml",
            "go.mod",
            "pom.xml",
        ]
        .iter()
        .any(|name| self.has(name))
    }
}

/// Whether a path stays in the project and needs no quoting in a shell.
pub(super) fn is_plain_path(path: &str) -> bool {
    !path.starts_with(['/', '-'])
        && !path.contains("..")
        && path
            .chars()
            .all(|letter| letter.is_alphanumeric() || "._-/@".contains(letter))
}

/// Null if the text is not YAML, or would be costly to parse.
pub(super) fn parse_yaml(text: &str) -> Value {
    let aliases = text.as_bytes().windows(2).filter(|pair| {
        pair[0] == b'*' && (pair[1].is_ascii_alphanumeric() || b"_-".contains(&pair[1]))
    });
    if text.len() > MAX_YAML_BYTES
        || text.matches(['[', '{']).count() > MAX_BRACKETS
        || aliases.count() > MAX_ALIASES
    {
        return Value::Null;
    }
    let mut value: Value = serde_yaml::from_str(text).unwrap_or_default();
    // A job may take `allow_failure` or `services` from another, with `<<`. A faulty merge leaves the rest readable.
    let _ = value.apply_merge();
    value
}
