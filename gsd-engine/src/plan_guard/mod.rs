//! While an agent runs, only gsd may change plans and settings.
//!
//! Their texts are recorded at the end of each write. Any that differ at the start of the next are
//! saved, and put back, unless a person has committed them.

mod finished;
mod people;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use gsd_core::{Edits, Finding, ItemId, Project, Role};
use gsd_git::Oid;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::journal::{Journal, written_after};

const RECORD: &str = "guard.json";

/// The text of each file, by its path.
type Texts = BTreeMap<String, String>;
/// The same, where a file may have no text.
type Versions = BTreeMap<String, Option<String>>;

#[derive(Serialize, Deserialize)]
struct Record {
    #[serde(rename = "raised")]
    at: SystemTime,
    /// What was checked out: after a switch, some files rightly differ.
    branch: Option<String>,
    commit: Option<Oid>,
    /// The folders of all milestones, finished or not, by which a new one is told.
    milestones: BTreeSet<String>,
    /// The files of unfinished work, and the shared ones. Finished milestones are too many to keep.
    files: Texts,
    /// The files of finished slices, whose texts are in `commit`. Reading them for each record would make
    /// every task of a milestone slower than the last.
    #[serde(default)]
    finished: BTreeSet<String>,
    /// The files that may differ from `commit`, each with its text if that is readable and not in `files`.
    #[serde(default)]
    uncommitted: Versions,
}

/// What the next record can take over from the last.
pub(crate) struct Listing {
    commit: Option<Oid>,
    finished: BTreeSet<String>,
    uncommitted: BTreeSet<String>,
}

pub(crate) struct PlanGuard<'a> {
    journal: &'a mut Journal,
}

impl<'a> PlanGuard<'a> {
    pub(crate) fn new(journal: &'a mut Journal) -> Self {
        Self { journal }
    }

    /// Takes the files as they are now for the truth, if an agent is running.
    pub(crate) fn record(&mut self, last: Option<Listing>) -> Result<()> {
        let launches = &self.journal.work().launches;
        if launches.is_empty() {
            return Ok(());
        }
        let project = self.journal.project();
        let mut items: BTreeSet<_> = launches.iter().map(|it| top_item(&it.unit.id)).collect();
        let mut milestones = BTreeSet::new();
        for milestone in project.milestones().iter() {
            let id = ItemId::from(&milestone.id);
            milestones.insert(project.folder(&id));
            if !milestone.status.is_closed() {
                items.insert(id);
            }
        }
        let head = self.journal.workspace.repo()?.head()?;
        let mut uncommitted = match &last {
            Some(last) => last.uncommitted.clone(),
            None if head.commit.is_some() => self.find_uncommitted()?,
            None => BTreeSet::new(),
        };
        uncommitted.extend(self.journal.written().iter().cloned());
        let finished = match last {
            Some(last) if last.commit == head.commit && !self.journal.plans_changed() => {
                last.finished
            }
            _ => self.committed_slices(&project, &items, head.commit.as_ref())?,
        };
        let at = SystemTime::now();
        let files = self.read_guarded(&project, &items, &finished);
        let record = Record {
            at,
            branch: head.branch,
            commit: head.commit,
            milestones,
            uncommitted: self.read_uncommitted(&project, uncommitted, &files),
            files,
            finished,
        };
        Ok(self.journal.writer().keep(RECORD, &record)?)
    }

    /// Puts back whatever differs from the record. With `died_at` the runner is dead, and what was
    /// written since is a person's edit.
    pub(crate) fn revert_tampering(
        &mut self,
        died_at: Option<SystemTime>,
    ) -> Result<Option<Listing>> {
        let Some(record) = self.journal.workspace.store.kept::<Record>(RECORD)? else {
            return Ok(None);
        };
        let repo = self.journal.workspace.repo()?;
        let head = repo.head()?;
        let mut persons = Versions::new();
        if head.branch.is_some() && head.branch == record.branch {
            persons = match self.persons_versions(&repo, &record) {
                // Since the runner died, git may have pruned the commit on record.
                Err(_) if died_at.is_some() => Versions::new(),
                versions => versions?,
            };
            self.restore(&record, &persons, &[], died_at)?;
        } else if let Some(before) = &record.commit
            && let Some(after) = &head.commit
            && died_at.is_none()
        {
            let switched = self.journal.repo()?.own_changes_between(before, after)?;
            self.restore(&record, &persons, &switched, None)?;
        }
        self.journal.writer().forget(RECORD)?;
        Ok(Some(Listing {
            commit: record.commit,
            finished: record.finished,
            uncommitted: record
                .uncommitted
                .into_keys()
                .chain(persons.into_keys())
                .collect(),
        }))
    }

    /// `persons` overrule the record. `switched` are the files that git changed, in going to another branch.
    fn restore(
        &mut self,
        record: &Record,
        persons: &Versions,
        switched: &[String],
        died_at: Option<SystemTime>,
    ) -> Result<()> {
        let project = self.journal.project();
        let mut guarded: BTreeSet<_> = (record.files.keys())
            .filter_map(|path| owner(&project, path))
            .collect();
        let mut finished = Vec::new();
        for milestone in project.milestones().iter() {
            let id = ItemId::from(&milestone.id);
            let is_new = !record.milestones.contains(&project.folder(&id));
            if is_new {
                guarded.insert(id);
            } else if !guarded.contains(&id) {
                finished.push(id);
            }
        }
        let mut now = self.read_guarded(&project, &guarded, &record.finished);
        let mut expected = self.rewritten_since(&project, &finished, record)?;
        expected.extend(record.files.clone());
        let root = self.journal.workspace.root();
        for (path, version) in persons {
            let is_watched =
                expected.remove(path).is_some() || project.role(path).is_some_and(is_guarded);
            if is_watched && let Some(text) = version {
                expected.insert(path.clone(), text.clone());
            }
        }
        for path in expected.keys() {
            if !now.contains_key(path)
                && let Some(text) = read_text(root, &project, path)
            {
                now.insert(path.clone(), text);
            }
        }

        let tampered: BTreeSet<&String> = (now.keys().chain(expected.keys()))
            .filter(|path| {
                !is_intact(
                    growth_of(&project, path),
                    expected.get(*path),
                    now.get(*path),
                )
            })
            .filter(|path| !switched.contains(path) && !written_after(&root.join(path), died_at))
            .collect();
        let edited: Vec<_> = (tampered.iter())
            .filter_map(|path| Some((*path, now.get(*path)?)))
            .collect();
        if !edited.is_empty() {
            let saved = self.journal.repo()?.save_files("plan-edits", &edited)?;
            self.journal
                .workspace
                .announce_saved("Edits made to plans during a launch were set aside.", saved);
        }
        let mut edits = Edits::default();
        // Whatever deleted files on record may have taken others too.
        if edited.len() < tampered.len() {
            edits = self.restore_deleted(&project, &guarded)?;
        }
        for path in tampered {
            edits.set(path, expected.get(path).cloned());
            let message = "was changed during a launch, and has been put back";
            let finding = Finding::warning("plan-edited", path, message)
                .with_remedy("Only gsd's actions change plans while an agent runs.");
            self.journal.workspace.warn(finding);
        }
        self.journal.apply(&edits)
    }

    /// The edits that bring back the committed planning files which are gone and not on record.
    fn restore_deleted(&mut self, project: &Project, guarded: &BTreeSet<ItemId>) -> Result<Edits> {
        let repo = self.journal.repo()?;
        let now = repo.snapshot()?;
        let root = self.journal.workspace.root();
        let is_on_record = |path: &str| match owner(project, path) {
            Some(id) => guarded.contains(&id),
            None => project.role(path) == Some(Role::Template),
        };
        let mut paths = repo.own_changes_between(&now.head, &now.tree)?;
        paths.retain(|path| !is_on_record(path) && !root.join(path).exists());
        let mut edits = Edits::default();
        for (path, bytes) in paths.iter().zip(repo.read_committed(&now.head, &paths)?) {
            edits.set(path, bytes.and_then(|bytes| String::from_utf8(bytes).ok()));
        }
        Ok(edits)
    }

    fn read_guarded(
        &self,
        project: &Project,
        items: &BTreeSet<ItemId>,
        except: &BTreeSet<String>,
    ) -> Texts {
        let of_items = items.iter().flat_map(|id| project.files_of(id));
        let mut texts = Texts::new();
        for path in of_items
            .chain(project.shared_files())
            .filter(|path| !except.contains(path))
        {
            if project.role(&path).is_some_and(is_guarded)
                && let Some(text) = read_text(self.journal.workspace.root(), project, &path)
            {
                texts.insert(path, text);
            }
        }
        texts
    }
}

fn read_text(root: &Path, project: &Project, path: &str) -> Option<String> {
    let on_disk = root.join(path);
    if !on_disk.is_file() {
        return None;
    }
    // A file in another encoding counts as a plan too.
    let decoded = || project.read(path).map(|text| text.to_string());
    fs::read_to_string(on_disk).ok().or_else(decoded)
}

fn is_guarded(role: Role) -> bool {
    match role {
        Role::Project(file) => file.is_setting() || file.is_register(),
        other => other.is_plan(),
    }
}

fn growth_of(project: &Project, path: &str) -> Growth {
    match project.role(path) {
        Some(Role::Project(file)) if file.is_register() => Growth::Allowed,
        _ => Growth::Forbidden,
    }
}

/// Whether an agent may add to the end of a file. Adding to a register by hand does no harm.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Growth {
    Allowed,
    Forbidden,
}

fn is_intact(growth: Growth, expected: Option<&String>, now: Option<&String>) -> bool {
    match now {
        Some(text) if growth == Growth::Allowed => expected.is_none_or(|it| text.starts_with(it)),
        _ => expected == now,
    }
}

/// The milestone or quick task that a path belongs to.
fn owner(project: &Project, path: &str) -> Option<ItemId> {
    project.role(path)?.item().map(top_item)
}

fn top_item(id: &ItemId) -> ItemId {
    id.milestone().map_or_else(|| id.clone(), ItemId::from)
}
