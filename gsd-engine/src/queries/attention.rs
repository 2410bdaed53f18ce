//! What needs a person in one checkout. A finished milestone has many files that seldom change, so its items are cached.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::SystemTime;

use gsd_core::model::Attention;
use gsd_core::{MilestoneId, Project, rules};
use serde::{Deserialize, Serialize};

use super::cache::{Cache, cache_path, save, stamp};
use crate::workspace::Workspace;

const CACHE: &str = "attention.json";

type Milestones = BTreeMap<MilestoneId, Cached>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Cached {
    /// Of all the milestone's files, when the items were read from them.
    stamp: u64,
    items: Vec<Attention>,
}

/// All that a person has not marked as seen, most serious first.
pub(crate) fn unseen(workspace: &Workspace, project: &Project) -> Vec<Attention> {
    gather(workspace, project, Cache::ReadOnly)
}

/// For commands that write anyway, since `status` and the like may not.
pub(crate) fn update_cache(workspace: &Workspace) {
    // A new view, so that nothing which is cached was read before the stamps' clock started.
    gather(workspace, &workspace.project(), Cache::Update);
}

fn gather(workspace: &Workspace, project: &Project, cache: Cache) -> Vec<Attention> {
    // A file that changes from here on gets no stamp.
    let now = SystemTime::now();
    let path = cache_path(workspace, CACHE);
    let bytes = path.as_ref().and_then(|path| fs::read(path).ok());
    let stored: Milestones = bytes
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default();

    let mut current = Milestones::new();
    let items = rules::attention_with(project, |id, read| {
        let known = stored.get(id);
        if known.is_none() && cache == Cache::ReadOnly {
            return read();
        }
        let Some(stamp) = stamp_of(workspace, project, id, now) else {
            return read();
        };
        let items = match known {
            Some(known) if known.stamp == stamp => known.items.clone(),
            _ => read(),
        };
        let cached = Cached {
            stamp,
            items: items.clone(),
        };
        current.insert(id.clone(), cached);
        items
    });

    if let Some(path) = path.filter(|_| cache == Cache::Update && current != stored)
        && let Ok(bytes) = serde_json::to_vec(&current)
    {
        let _ = save(&path, &bytes);
    }
    items
}

/// A value that changes whenever any file of a milestone does; `None` if that cannot be promised.
fn stamp_of(
    workspace: &Workspace,
    project: &Project,
    id: &MilestoneId,
    now: SystemTime,
) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    // Another version may find other items in the same files.
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    for path in project.files_of(&id.into()) {
        stamp(&workspace.root().join(&path), now)?.hash(&mut hasher);
        path.hash(&mut hasher);
    }
    Some(hasher.finish())
}
