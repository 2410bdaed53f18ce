//! While an agent runs, only gsd may change plans and settings.
//!
//! Their texts are recorded at the end of each write. Any that differ at the start of the next are
//! saved, and put back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::SystemTime;

use gsd_core::model::Status;
use gsd_core::{Document, Edits, Finding, ItemId, Project, Role};
use gsd_git::Oid;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::journal::{Journal, written_after};

const RECORD: &str = "guard.json";

/// The text of each file, by its path.
type Texts = BTreeMap<String, String>;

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
}

/// The files of the finished slices at one commit, as the last record listed them.
pub(crate) struct FinishedFiles {
    commit: Option<Oid>,
    paths: BTreeSet<String>,
}

pub(crate) struct PlanGuard<'a> {
    journal: &'a mut Journal,
}

impl<'a> PlanGuard<'a> {
    pub(crate) fn new(journal: &'a mut Journal) -> Self {
        Self { journal }
    }

    /// Takes the files as they are now for the truth, if an agent is running. `unchanged` spares listing
    /// the finished files again, after a write that changed no plan.
    pub(crate) fn record(&mut self, unchanged: Option<FinishedFiles>) -> Result<()> {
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
        let finished = match unchanged {
            Some(files) if files.commit == head.commit => files.paths,
            _ => self.committed_slices(&project, &items, head.commit.as_ref())?,
        };
        let record = Record {
            at: SystemTime::now(),
            branch: head.branch,
            commit: head.commit,
            milestones,
            files: self.read_guarded(&project, &items, &finished),
            finished,
        };
        Ok(self.journal.writer().keep(RECORD, &record)?)
    }

    /// Puts back whatever differs from the record. With `died_at` the runner is dead, and what was
    /// written since is a person's edit.
    pub(crate) fn revert_tampering(
        &mut self,
        died_at: Option<SystemTime>,
    ) -> Result<Option<FinishedFiles>> {
        let Some(record) = self.journal.workspace.store.kept::<Record>(RECORD)? else {
            return Ok(None);
        };
        let head = self.journal.workspace.repo()?.head()?;
        if head.branch.is_some() && head.branch == record.branch {
            self.restore(&record, &[], died_at)?;
        } else if let Some(before) = &record.commit
            && let Some(after) = &head.commit
            && died_at.is_none()
        {
            let repo = self.journal.repo()?;
            let switched =
                repo.own_changes(&repo.snapshot_of(before)?, &repo.snapshot_of(after)?)?;
            self.restore(&record, &switched, None)?;
        }
        self.journal.writer().forget(RECORD)?;
        Ok(Some(FinishedFiles {
            commit: record.commit,
            paths: record.finished,
        }))
    }

    /// The files of these items' finished slices, where a commit holds those slices.
    fn committed_slices(
        &mut self,
        project: &Project,
        items: &BTreeSet<ItemId>,
        commit: Option<&Oid>,
    ) -> Result<BTreeSet<String>> {
        let mut files = BTreeSet::new();
        let Some(commit) = commit.filter(|_| project.preferences().git.commit_docs) else {
            return Ok(files);
        };
        let repo = self.journal.repo()?;
        for milestone in items.iter().filter_map(ItemId::milestone) {
            let roadmap = project.roadmap(milestone).unwrap_or_default();
            let done = roadmap.slices.iter().filter(|it| it.status == Status::Done);
            let done: Vec<_> = done
                .map(|it| ItemId::from(milestone.slice(&it.id)))
                .collect();
            let summaries: Vec<_> = done
                .iter()
                .map(|id| project.path(id, Document::Summary))
                .collect();
            for (id, summary) in done.iter().zip(repo.read_committed(commit, &summaries)?) {
                if summary.is_some() {
                    files.extend(project.files_of(id));
                }
            }
        }
        Ok(files)
    }

    /// `switched` are the files that git changed, in going to another branch.
    fn restore(
        &mut self,
        record: &Record,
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
        for path in expected.keys() {
            if let Some(text) = project.read(path) {
                now.insert(path.clone(), text.to_string());
            }
        }
        expected.extend(record.files.clone());

        let root = self.journal.workspace.root();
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

    /// The committed texts of those files of finished milestones and slices that were written or deleted
    /// since the record.
    fn rewritten_since(
        &mut self,
        project: &Project,
        finished: &[ItemId],
        record: &Record,
    ) -> Result<Texts> {
        let root = self.journal.workspace.root();
        let paths: Vec<String> = (finished.iter())
            .flat_map(|id| project.files_of(id))
            .chain(record.finished.iter().cloned())
            .filter(|path| {
                let written = root.join(path).metadata().and_then(|it| it.modified());
                !written.is_ok_and(|written| written <= record.at)
            })
            .collect();
        let Some(commit) = record.commit.as_ref().filter(|_| !paths.is_empty()) else {
            return Ok(Texts::new());
        };
        let committed = self.journal.repo()?.read_committed(commit, &paths)?;
        let texts = (paths.into_iter().zip(committed))
            .filter_map(|(path, bytes)| Some((path, String::from_utf8(bytes?).ok()?)));
        Ok(texts.collect())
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
        let mut paths = repo.own_changes(&repo.snapshot_of(&now.head)?, &now)?;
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
            let on_disk = self.journal.workspace.root().join(&path);
            if !project.role(&path).is_some_and(is_guarded) || !on_disk.is_file() {
                continue;
            }
            // A file in another encoding counts as a plan too.
            let decoded = || project.read(&path).map(|text| text.to_string());
            if let Some(text) = fs::read_to_string(on_disk).ok().or_else(decoded) {
                texts.insert(path, text);
            }
        }
        texts
    }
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
