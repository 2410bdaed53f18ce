//! The files of finished work are too many to read at each write. A commit holds their texts, apart from
//! the few that are uncommitted, and their times tell which to compare.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{Duration, SystemTime};

use gsd_core::model::Status;
use gsd_core::{Document, ItemId, Project};
use gsd_git::Oid;

use super::{PlanGuard, Record, Texts, Versions, owner, read_text};
use crate::Result;

/// How far a file's time may lag behind the clock.
const FINE_TICK: Duration = Duration::from_millis(20);
/// The same, on a file system that keeps whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

impl PlanGuard<'_> {
    /// The files of these items' finished slices, where a commit holds those slices.
    pub(super) fn committed_slices(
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

    /// The planning files that are uncommitted as a launch begins.
    pub(super) fn find_uncommitted(&mut self) -> Result<BTreeSet<String>> {
        let repo = self.journal.repo()?;
        let now = match self.journal.backed_up.take() {
            Some(snapshot) => snapshot,
            None => repo.snapshot()?,
        };
        let paths = repo.own_changes_between(&now.head, &now.tree)?;
        Ok(paths.into_iter().collect())
    }

    /// The texts of these uncommitted files, except those that `recorded` has.
    pub(super) fn read_uncommitted(
        &self,
        project: &Project,
        paths: BTreeSet<String>,
        recorded: &Texts,
    ) -> Versions {
        let root = self.journal.workspace.root();
        // Where plans are never committed, this would read all of them at each write.
        let are_few = project.preferences().git.commit_docs;
        let mut versions = Versions::new();
        for path in paths {
            let mut text = None;
            if are_few && !recorded.contains_key(&path) && owner(project, &path).is_some() {
                text = fs::read_to_string(root.join(&path)).ok();
            }
            versions.insert(path, text);
        }
        versions
    }

    /// The earlier texts of those files of finished milestones and slices that may have been written or
    /// deleted since the record.
    pub(super) fn rewritten_since(
        &mut self,
        project: &Project,
        finished: &[ItemId],
        record: &Record,
    ) -> Result<Texts> {
        let root = self.journal.workspace.root().to_owned();
        let is_finished =
            |path: &str| owner(project, path).is_some_and(|id| finished.contains(&id));
        // A listing lacks the files that were deleted.
        let uncommitted = record.uncommitted.keys().filter(|path| is_finished(path));
        let rewritten = (finished.iter())
            .flat_map(|id| project.files_of(id))
            .chain(record.finished.iter().cloned())
            .chain(uncommitted.cloned())
            .filter(|path| may_have_changed(&root.join(path), record.at));
        let mut texts = Texts::new();
        let mut paths = Vec::new();
        for path in rewritten {
            match record.uncommitted.get(&path) {
                Some(Some(text)) => {
                    texts.insert(path, text.clone());
                }
                Some(None) => {}
                None => paths.push(path),
            }
        }
        let Some(commit) = record.commit.as_ref().filter(|_| !paths.is_empty()) else {
            return Ok(texts);
        };
        let committed = self.journal.repo()?.read_committed(commit, &paths)?;
        for (path, bytes) in paths.into_iter().zip(committed) {
            if let Some(text) = bytes.and_then(|bytes| String::from_utf8(bytes).ok()) {
                let on_disk = read_text(&root, project, &path);
                texts.insert(path, as_checked_out(text, on_disk.as_deref()));
            }
        }
        Ok(texts)
    }
}

/// A committed text, or the one on disk if that differs only by the line ends that git may give it.
pub(super) fn as_checked_out(committed: String, on_disk: Option<&str>) -> String {
    match on_disk {
        Some(text) if text.replace("\r\n", "\n") == committed => text.to_owned(),
        _ => committed,
    }
}

/// Whether a file is gone, or its times allow that it was written or replaced after `time`.
fn may_have_changed(file: &Path, time: SystemTime) -> bool {
    let Ok(metadata) = file.metadata() else {
        return true;
    };
    let Some(changed) = modified_at(&metadata).max(replaced_at(&metadata)) else {
        return true;
    };
    let tick = match changed.subsec_nanos() {
        0 => COARSE_TICK,
        _ => FINE_TICK,
    };
    changed.saturating_add(tick) >= since_epoch(time)
}

fn modified_at(metadata: &Metadata) -> Option<Duration> {
    metadata.modified().ok().map(since_epoch)
}

/// `mv` and `cp -p` keep a file's modification time, but not this one.
#[cfg(unix)]
fn replaced_at(metadata: &Metadata) -> Option<Duration> {
    use std::os::unix::fs::MetadataExt;

    let seconds = u64::try_from(metadata.ctime()).ok()?;
    let nanoseconds = u64::try_from(metadata.ctime_nsec()).ok()?;
    Duration::from_secs(seconds).checked_add(Duration::from_nanos(nanoseconds))
}

#[cfg(not(unix))]
fn replaced_at(metadata: &Metadata) -> Option<Duration> {
    metadata.created().ok().map(since_epoch)
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default()
}
