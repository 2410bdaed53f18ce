//! Checks what will land, and not merely what lies on disk.
//!
//! Whatever no commit holds is set aside while the checks run, whoever wrote it. So the tree that
//! reaches the trunk is the tree on which they passed.

use std::time::SystemTime;

use gsd_core::{Blocked, Checks, Finding, ItemId, Remedy, Verdict};
use gsd_git::{Repo, Snapshot};
use gsd_verify::{Alteration, PathKind, UncommittedKind};

use super::{Checked, EarlierPasses, Gate, Run, uncommitted};
use crate::Result;
use crate::checkpoints::changed_paths;
use crate::launches::all_stray_changes;

/// What the checks showed on the tree that will land.
pub(crate) struct CheckedCommit {
    pub(crate) checked: Checked,
    /// If the checks pass only with a person's uncommitted changes, which no agent may commit.
    pub(crate) stop: Option<Blocked>,
}

/// The files that the working tree has otherwise than the commit will.
#[derive(Default)]
struct Uncommitted {
    /// Left by a unit that commits no code, or after its task's commit.
    strays: Vec<String>,
    /// Written since the milestone began, where git ignores them.
    ignored: Vec<String>,
    /// The rest, which are a person's.
    persons: Vec<String>,
}

impl Gate<'_> {
    /// Checks HEAD, together with the changes since `checkpoint` if those are about to be committed.
    pub(crate) fn check_commit(
        &self,
        id: &ItemId,
        checks: &Checks,
        checkpoint: Option<&Snapshot>,
    ) -> Result<CheckedCommit> {
        let repo = self.workspace.repo()?;
        let on_disk = || self.check(&repo, id, checks, checkpoint);
        let (now, uncommitted) = {
            let _lock = self.hold_tree(&repo)?;
            let now = repo.snapshot()?;
            let uncommitted = self.uncommitted(&repo, id, &now, checkpoint)?;
            (now, uncommitted)
        };
        if checks.is_empty() || uncommitted.is_empty() {
            let checked = on_disk()?;
            return Ok(CheckedCommit {
                checked,
                stop: None,
            });
        }

        let mut checked = match self.check_without(&repo, id, checks, checkpoint, &uncommitted)? {
            Ok(checked) => Checked {
                snapshot: now,
                ..checked
            },
            Err(why) => {
                let mut checked = on_disk()?;
                let message = format!("the checks saw uncommitted files, since {why}");
                (checked.evidence.findings).push(Finding::warning("not-committed", "", message));
                checked
            }
        };
        let mut stop = None;
        let has_failed = checked.evidence.verdict() == Verdict::Fail;
        if has_failed && on_disk()?.evidence.verdict() != Verdict::Fail {
            checked.evidence.findings.extend(uncommitted.findings());
            stop = uncommitted.stop(id);
        }
        Ok(CheckedCommit { checked, stop })
    }

    /// For a task that has passed its checks on disk: the stop, if they fail on its commit alone.
    pub(crate) fn missing_from_commit(
        &self,
        id: &ItemId,
        checks: &Checks,
        checkpoint: &Snapshot,
    ) -> Result<Option<Blocked>> {
        let matters = |it: &Uncommitted| !checks.is_empty() && !it.is_empty();
        let Some((Verdict::Fail, mut uncommitted)) =
            self.verdict_as_committed(id, checks, Some(checkpoint), matters)?
        else {
            return Ok(None);
        };
        // No fix task will follow, so it is for the person to commit an agent's leftovers too.
        uncommitted.persons.append(&mut uncommitted.strays);
        Ok(uncommitted.stop(id))
    }

    /// For checks that fail on disk: whether they pass once what is uncommitted is set aside.
    pub(super) fn passes_as_committed(&self, id: &ItemId, checks: &Checks) -> Result<bool> {
        let matters = |it: &Uncommitted| it.of_agents().next().is_some();
        let found = self.verdict_as_committed(id, checks, None, matters)?;
        Ok(found.is_some_and(|(verdict, _)| verdict != Verdict::Fail))
    }

    /// The verdict without what is uncommitted, and what that is. `None` unless it `matters` and can be set aside.
    fn verdict_as_committed(
        &self,
        id: &ItemId,
        checks: &Checks,
        checkpoint: Option<&Snapshot>,
        matters: impl FnOnce(&Uncommitted) -> bool,
    ) -> Result<Option<(Verdict, Uncommitted)>> {
        let repo = self.workspace.repo()?;
        let uncommitted = self.uncommitted(&repo, id, &repo.snapshot()?, checkpoint)?;
        if !matters(&uncommitted) {
            return Ok(None);
        }
        let checked = self.check_without(&repo, id, checks, None, &uncommitted)?;
        Ok(checked.ok().map(|it| (it.evidence.verdict(), uncommitted)))
    }

    /// The inner error says why the files could not be set aside.
    fn check_without(
        &self,
        repo: &Repo,
        id: &ItemId,
        checks: &Checks,
        checkpoint: Option<&Snapshot>,
        uncommitted: &Uncommitted,
    ) -> Result<Result<Checked, String>> {
        let head = repo.head()?.commit.ok_or(gsd_git::Error::NoCommit)?;
        let committed = repo.snapshot_of(&head)?;
        let visible = [uncommitted.strays.as_slice(), &uncommitted.persons].concat();
        let mut alterations = alterations_towards(repo, &committed, &visible)?;
        alterations.extend(uncommitted.ignored.iter().map(Alteration::remove));
        // Otherwise setting them aside would look like a part of the change.
        let checkpoint = checkpoint
            .map(|it| repo.graft(it, &committed, &visible))
            .transpose()?;
        let run = Run {
            repo,
            id,
            checks,
            checkpoint: checkpoint.as_ref(),
            earlier: EarlierPasses::Reuse,
            without: &uncommitted.ignored,
        };
        let result = self.on_altered_tree(repo, &alterations, || self.check_held(&run))?;
        match result {
            Ok(checked) => Ok(Ok(checked?.for_the_record())),
            Err(why) => Ok(Err(why)),
        }
    }

    fn uncommitted(
        &self,
        repo: &Repo,
        id: &ItemId,
        now: &Snapshot,
        checkpoint: Option<&Snapshot>,
    ) -> Result<Uncommitted> {
        let committed = repo.snapshot_of(&now.head)?;
        let mut paths = changed_paths(repo, &committed, now)?;
        if let Some(checkpoint) = checkpoint {
            let about_to_be_committed = changed_paths(repo, checkpoint, now)?;
            paths.retain(|path| !about_to_be_committed.contains(path));
        }
        let strays = all_stray_changes(&self.workspace.work()?, repo, now)?;
        let contents = repo.read_files(&committed, &paths)?;
        let mut uncommitted = Uncommitted::default();
        for (path, content) in paths.into_iter().zip(contents) {
            let on_disk = repo.path_of(&path)?.symlink_metadata();
            if on_disk.is_ok_and(|found| !found.is_file()) {
                continue;
            }
            if strays.contains(&path) {
                uncommitted.strays.push(path);
            } else if checks_may_read(&path, content.is_some()) {
                uncommitted.persons.push(path);
            }
        }
        if let Some(since) = self.first_launch_of_milestone(id)? {
            let written = uncommitted::written_since(repo, now, since, &[])?.into_iter();
            let of_work = written.filter(|file| file.kind == UncommittedKind::Work);
            uncommitted.ignored = of_work.map(|file| file.path).collect();
        }
        Ok(uncommitted)
    }

    fn first_launch_of_milestone(&self, id: &ItemId) -> Result<Option<SystemTime>> {
        let Some(milestone) = id.milestone() else {
            return Ok(None);
        };
        let ledger = self.workspace.ledger()?;
        let mut launches = ledger.launches().iter();
        let first = launches.find(|launch| launch.unit.id.milestone() == Some(milestone));
        let since_epoch = first.map(|launch| launch.at.as_duration().unsigned_abs());
        Ok(since_epoch.and_then(|time| SystemTime::UNIX_EPOCH.checked_add(time)))
    }
}

impl Uncommitted {
    fn is_empty(&self) -> bool {
        self.of_agents().next().is_none() && self.persons.is_empty()
    }

    fn of_agents(&self) -> impl Iterator<Item = &String> {
        self.strays.iter().chain(&self.ignored)
    }

    /// For checks that pass with these files and fail without them. A fix task takes over the files
    /// that the errors name, so a person's are named only once no agent's could be the cause.
    fn findings(&self) -> Vec<Finding> {
        let message =
            "is in no commit as it stands, and the checks fail without the uncommitted files";
        let error = |path: &String| Finding::error("not-committed", path, message);
        let remedy = "If the work needs it, review it and keep it where git does not ignore it. Otherwise revert it.";
        let of_agents: Vec<_> = self
            .of_agents()
            .map(|it| error(it).with_remedy(remedy))
            .collect();
        if of_agents.is_empty() {
            return self.persons.iter().map(error).collect();
        }
        of_agents
    }

    fn stop(&self, id: &ItemId) -> Option<Blocked> {
        if self.of_agents().next().is_some() {
            return None;
        }
        let reason = format!(
            "the checks of {id} pass only with your uncommitted changes to {}. Commit those that it needs",
            self.persons.join(", ")
        );
        let commit = Remedy::Commit {
            id: id.clone(),
            paths: self.persons.clone(),
        };
        Some(Blocked::until(reason, commit))
    }
}

/// A person's files are moved only where a check could depend on them: not their prose, and not the
/// data or media that they keep untracked.
fn checks_may_read(path: &str, is_tracked: bool) -> bool {
    match PathKind::of(path) {
        PathKind::Docs => false,
        PathKind::Other => is_tracked,
        _ => true,
    }
}

/// The alterations that make these files what they are in `snapshot`.
pub(super) fn alterations_towards(
    repo: &Repo,
    snapshot: &Snapshot,
    paths: &[String],
) -> Result<Vec<Alteration>> {
    let contents = repo.read_files(snapshot, paths)?;
    let alterations = paths
        .iter()
        .zip(contents)
        .map(|(path, content)| match content {
            Some(content) => Alteration::write(path, content),
            None => Alteration::remove(path),
        });
    Ok(alterations.collect())
}
