use std::fs;
use std::path::{Component, Path, PathBuf};

/// Where `path`, taken from `dir`, really leads, provided that it stays inside `dir`. It need not exist yet.
pub(crate) fn resolve(dir: &Path, path: &Path) -> Option<PathBuf> {
    let root = dir.canonicalize().ok()?;
    let mut real = root.clone();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            Component::Prefix(_) | Component::RootDir => real.push(component),
            Component::Normal(name) => {
                real.push(name);
                // A link that leads nowhere fails here, as it must: writing to it would create its target.
                if fs::symlink_metadata(&real).is_ok() {
                    real = real.canonicalize().ok()?;
                }
            }
        }
    }
    real.starts_with(&root).then_some(real)
}
