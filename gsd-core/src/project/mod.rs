//! A project's planning files, read on demand.

mod disk;
mod documents;
mod draft;
mod elsewhere;
mod entries;
mod flat;
mod holds;
mod layout;
mod memory;
mod problems;
mod queue;
mod readings;
mod roles;
mod scaffold;
#[cfg(test)]
mod tests;

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use disk::{Disk, Listing, Loaded, lock};
pub use draft::Draft;
pub use elsewhere::holds_user_settings;
pub(crate) use holds::ON_HOLD;
pub(crate) use layout::MILESTONES;
pub(crate) use readings::Readings;
pub use roles::{ProjectFile, Role, is_planning_path};
pub(crate) use scaffold::RUNTIME_FOLDERS;

use crate::ItemId;
use crate::format::markdown::{Doc, Heading, without_id};

/// The folder that holds a project's state.
pub const STATE_DIR: &str = ".gsd";

/// The files that an item can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Document {
    /// A milestone's roadmap, or the plan of a slice or task.
    Plan,
    /// The goal and locked decisions of a milestone or slice.
    Context,
    /// The specification that a milestone was given.
    Spec,
    /// What a scout found.
    Research,
    /// What was delivered.
    Summary,
    /// A slice's script for a person.
    Uat,
    /// A milestone's verdict.
    Validation,
    /// A milestone's checks, run on request.
    Verification,
    /// A milestone's pull-request description.
    PullRequest,
    /// Steering, questions and answers of a milestone or quick task.
    Notes,
    /// Where an unfinished task stands.
    Continue,
    /// The call to replan a slice or reassess a milestone.
    Trigger,
    /// The log of a slice's replans, or of a milestone's reassessments.
    Revisions,
    /// A task's or slice's plan with its references inlined.
    Compiled,
}

impl Document {
    const ALL: [Self; 14] = [
        Self::Plan,
        Self::Context,
        Self::Spec,
        Self::Research,
        Self::Summary,
        Self::Uat,
        Self::Validation,
        Self::Verification,
        Self::PullRequest,
        Self::Notes,
        Self::Continue,
        Self::Trigger,
        Self::Revisions,
        Self::Compiled,
    ];
}

/// Files that stand in front of the disk's: a new text, or `None` for one that is removed.
type Staged = BTreeMap<String, Option<Arc<str>>>;

/// What has been worked out so far, by its type and the item that it is about.
type Derived = HashMap<(TypeId, Option<ItemId>), Arc<dyn Any + Send + Sync>>;

/// A read-only view of `.gsd/`. Each file is read at most once, and only when asked for.
#[derive(Debug)]
pub struct Project {
    disk: Option<Arc<Disk>>,
    staged: Staged,
    derived: Mutex<Derived>,
    readings: Readings,
}

impl Project {
    /// The project rooted at that folder. Nothing is read yet.
    pub fn open(root: impl Into<PathBuf>) -> Self {
        Self::open_with(root.into(), Readings::default())
    }

    pub(crate) fn open_with(root: PathBuf, readings: Readings) -> Self {
        Self {
            disk: Some(Arc::new(Disk::new(root))),
            staged: Staged::new(),
            derived: Mutex::default(),
            readings,
        }
    }

    /// A project held in memory, as pairs of a path such as `.gsd/DECISIONS.md` and its text.
    pub fn from_files(
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        let staged = files
            .into_iter()
            .map(|(path, text)| (path.into(), Some(Arc::from(text.into()))))
            .collect();
        Self {
            disk: None,
            staged,
            derived: Mutex::default(),
            readings: Readings::default(),
        }
    }

    /// Starts a set of changes.
    pub fn draft(&self) -> Draft {
        Draft::new(Self {
            disk: self.disk.clone(),
            staged: self.staged.clone(),
            derived: Mutex::default(),
            readings: self.readings.clone(),
        })
    }

    /// Whether there is a `.gsd/` at all.
    pub fn exists(&self) -> bool {
        self.disk
            .as_ref()
            .is_some_and(|disk| disk.is_folder(STATE_DIR))
            || !self.list(STATE_DIR).is_empty()
    }

    /// The text of any file under `.gsd/`, by its path from the project's root.
    pub fn read(&self, path: &str) -> Option<Arc<str>> {
        self.load(path).text()
    }

    /// The paths of all files under a folder of `.gsd/`, sorted.
    pub fn files_under(&self, folder: &str) -> Vec<String> {
        let mut files = Vec::new();
        let mut folders = vec![folder.trim_end_matches('/').to_owned()];
        while let Some(folder) = folders.pop() {
            for (name, is_folder) in self.list(&folder).iter() {
                let path = format!("{folder}/{name}");
                if !is_folder {
                    files.push(path);
                } else if !self.disk.as_ref().is_some_and(|disk| disk.is_link(&path)) {
                    folders.push(path);
                }
            }
        }
        files.sort();
        files
    }

    fn load(&self, path: &str) -> Loaded {
        match self.staged.get(path) {
            Some(Some(text)) if text.len() > crate::limits::MAX_FILE_BYTES => {
                Loaded::Refused(disk::too_large(path).into())
            }
            Some(text) => text.clone().map_or(Loaded::Missing, Loaded::Text),
            None => self
                .disk
                .as_ref()
                .map_or(Loaded::Missing, |disk| disk.load(path)),
        }
    }

    /// The text of a file of the repository that is outside `.gsd/`. A link is not followed.
    pub(crate) fn read_outside(&self, path: &str) -> Option<Arc<str>> {
        match self.staged.get(path) {
            Some(text) => text.clone(),
            None => self.disk.as_ref()?.read_outside(path),
        }
    }

    /// Whether there is a file at a path, even one that cannot be read.
    pub(crate) fn has(&self, path: &str) -> bool {
        self.staged.get(path).map_or_else(
            || self.disk.as_ref().is_some_and(|disk| disk.has(path)),
            Option::is_some,
        )
    }

    pub(crate) fn list(&self, folder: &str) -> Arc<Listing> {
        let mut listing = self
            .disk
            .as_ref()
            .map(|disk| disk.list(folder))
            .unwrap_or_default();
        let prefix = [folder, "/"].concat();
        let staged = self
            .staged
            .range(prefix.clone()..)
            .map_while(|(path, text)| Some((path.strip_prefix(&prefix)?, text)));
        for (rest, text) in staged {
            match (rest.split_once('/'), text) {
                (Some((name, _)), Some(_)) => {
                    Arc::make_mut(&mut listing).insert(name.to_owned(), true)
                }
                (None, Some(_)) => Arc::make_mut(&mut listing).insert(rest.to_owned(), false),
                (None, None) => Arc::make_mut(&mut listing).remove(rest),
                (Some(_), None) => None,
            };
        }
        listing
    }

    /// The value of this type for an item, made on first use. No lock is held while it is made.
    fn cached<T: Any + Send + Sync>(
        &self,
        id: Option<&ItemId>,
        make: impl FnOnce() -> T,
    ) -> Arc<T> {
        let key = (TypeId::of::<T>(), id.cloned());
        let known = lock(&self.derived).get(&key).cloned();
        known
            .and_then(|value| value.downcast().ok())
            .unwrap_or_else(|| {
                let value = Arc::new(make());
                lock(&self.derived).insert(key, value.clone());
                value
            })
    }
}

/// The text under a heading of a markdown document, matched without regard to case.
pub fn section(text: &str, heading: &str) -> Option<String> {
    let doc = Doc::parse(text);
    let wanted = heading.trim_start_matches('#').trim().to_lowercase();
    let is_exact = |heading: &&Heading| heading.text.to_lowercase() == wanted;
    let is_near = |heading: &&Heading| {
        heading.is(&[&wanted]) || without_id(heading.text).to_lowercase() == wanted
    };
    let found = doc
        .headings
        .iter()
        .find(is_exact)
        .or_else(|| doc.headings.iter().find(is_near))?;
    Some(
        doc.under(found)
            .trimmed()
            .lines()
            .map(|(_, line)| line.text)
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

/// Every heading of a markdown document, in order.
pub fn headings(text: &str) -> Vec<String> {
    Doc::parse(text)
        .headings
        .iter()
        .map(|heading| heading.text.to_owned())
        .collect()
}
