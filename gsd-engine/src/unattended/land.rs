//! Bringing a finished run's branch to the trunk.
//!
//! The trunk is merged into the branch and the result is checked there. The trunk then only moves forward, to the very
//! commit that was checked. Each step can be repeated, so after a crash the same command goes on.

use gsd_core::model::Status;
use gsd_core::{Blocked, Edits, ItemId, Refusal, RefusalKind, Remedy, Verdict, rules};
use gsd_git::{Message, Oid, Repo};
use serde::Serialize;

use super::branch_run::{BranchRun, BranchRuns, branch_of, item_of, outermost, stable_hash};
use super::{Kind, delivery_stop, home, remedy, start, worktree};
use crate::branches::slice_of;
use crate::gate::require_environment;
use crate::runner::lock;
use crate::{Error, Gsd, Result, RunOptions};

/// How often the trunk may move, or conflict, while the branch is being checked.
const ATTEMPTS: usize = 4;

/// Work that is now on the trunk.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Landing {
    /// The milestone or quick task.
    pub id: ItemId,
    /// The trunk.
    pub branch: String,
    /// The trunk's tip.
    pub commit: String,
    /// What the checks said. `None` if the trunk had the work already.
    pub verdict: Option<Verdict>,
}

/// Lands a finished milestone or quick task, or with `None` the only one, and clears its worktree away.
///
/// With a `resolver`, a conflict with the trunk becomes a quick task for that agent. Otherwise it is a stop.
pub fn land(gsd: &Gsd, id: Option<&str>, resolver: Option<&RunOptions>) -> Result<Landing> {
    gsd.require_person("land")?;
    let (mut run, id) = choose(gsd, id)?;
    let home = home(gsd);
    let result = land_run(&home, &mut run, &id, resolver);
    if let Err(error) = &result {
        // The stop matters more than a failure to record it.
        let _ = delivery_stop::record_landing(&home, &run, &id, error);
    }
    result
}

fn land_run(
    home: &Gsd,
    run: &mut BranchRun,
    id: &ItemId,
    resolver: Option<&RunOptions>,
) -> Result<Landing> {
    if is_only_left_to_clear(home, run, id)? {
        return finish(home, run, id, None);
    }
    if !run.is_finished(home)? {
        return Err(not_finished(id));
    }
    let checkout = worktree::ready(home, run, id)?;
    let lander = Lander {
        home,
        checkout: &checkout,
        run,
        id,
        branch: branch_of(id),
    };
    lander.land(resolver).map_err(|error| match error {
        Error::Blocked(blocked) => lander.resumed_by_landing(blocked).into(),
        other => other,
    })
}

/// Whether the trunk has the work and no checkout is on its branch, as after a crash late in landing.
fn is_only_left_to_clear(home: &Gsd, run: &BranchRun, id: &ItemId) -> Result<bool> {
    let repo = home.workspace.repo()?;
    let is_on_trunk = repo.head()?.branch.as_ref() == Some(&run.trunk);
    if run.open(home).is_some() || !is_on_trunk || home.project().status(id) != Some(Status::Done) {
        return Ok(false);
    }
    match repo.branch_tip(&branch_of(id))? {
        Some(commit) => Ok(repo.is_ancestor(&commit, &tip(&repo, &run.trunk)?)?),
        None => Ok(true),
    }
}

/// Clears away the worktree, the branch and the record of a run whose work is on the trunk.
fn finish(home: &Gsd, run: &BranchRun, id: &ItemId, verdict: Option<Verdict>) -> Result<Landing> {
    let repo = home.workspace.repo()?;
    worktree::clear_away(home, run)?;
    if repo.branch_tip(&branch_of(id))?.is_some() {
        repo.archive_branch(&branch_of(id))?;
    }
    BranchRuns::lock(&home.workspace)?.remove(run)?;
    home.workspace.write(|journal| {
        journal.mark_plans_changed();
        Ok(())
    })?;
    Ok(Landing {
        id: id.clone(),
        branch: run.trunk.clone(),
        commit: tip(&repo, &run.trunk)?.to_string(),
        verdict,
    })
}

/// Gives up on a run, finished or not. Its worktree is saved and cleared away, and its branches stay.
pub fn discard(gsd: &Gsd, id: &str) -> Result<ItemId> {
    gsd.require_person("land")?;
    let (run, id) = choose(gsd, Some(id))?;
    let home = home(gsd);
    let checkout = run.open(&home);
    if let Some(checkout) = &checkout {
        super::stop_waiting(&checkout.workspace);
    }
    let _alone = checkout
        .as_ref()
        .map(|checkout| lock::take(&checkout.workspace))
        .transpose()?;
    worktree::clear_away(&home, &run)?;
    BranchRuns::lock(&home.workspace)?.remove(&run)?;
    Ok(id)
}

/// The run that a command means. A branch that has no record, as with `git.land: branch`, counts too.
pub(super) fn choose(gsd: &Gsd, id: Option<&str>) -> Result<(BranchRun, ItemId)> {
    let repo = gsd.workspace.repo()?;
    let runs = BranchRuns::read(&gsd.workspace)?;
    let recorded: Vec<_> = runs
        .iter()
        .filter(|run| !run.is_gone(gsd))
        .filter_map(|run| run.id.clone())
        .collect();
    let here = gsd
        .workspace
        .lookup()
        .milestone_of_branch()
        .map(ItemId::from)
        .or(repo.head()?.branch.as_deref().and_then(item_of));
    let id = match (id, here, recorded.as_slice()) {
        (Some(id), ..) => {
            let parsed = id.trim().parse::<ItemId>();
            outermost(&parsed.map_err(|error| {
                Refusal::of(
                    RefusalKind::BadId,
                    error.to_string(),
                    "`gsd status` shows the runs.",
                )
            })?)
        }
        (None, Some(id), _) => id,
        (None, None, [only]) => only.clone(),
        (None, None, []) => return Err(no_run("no work is")),
        (None, None, several) => {
            let ids: Vec<_> = several.iter().map(ToString::to_string).collect();
            let hint = format!("Name one of {}.", ids.join(", "));
            return Err(Refusal::of(
                RefusalKind::Invalid,
                "several runs have branches of their own",
                hint,
            )
            .into());
        }
    };
    if let Some(run) = runs.iter().find(|run| run.is_for(&id)) {
        return Ok((run.clone(), id));
    }
    if repo.branch_tip(&branch_of(&id))?.is_none() {
        return Err(no_run(&format!("{id} is not")));
    }
    let run = BranchRun {
        id: Some(id.clone()),
        trunk: start::trunk(gsd, &runs)?,
        home: gsd.root().to_owned(),
        ..BranchRun::default()
    };
    Ok((run, id))
}

fn no_run(subject: &str) -> Error {
    let hint = "`gsd status` shows the runs that were started with --worktree or --pr.";
    Refusal::of(
        RefusalKind::NotFound,
        format!("{subject} on a branch of its own"),
        hint,
    )
    .into()
}

fn not_finished(id: &ItemId) -> Error {
    let hint = format!(
        "Go on with `{}`, or give it up with `gsd land {id} --discard`.",
        remedy::resume(id, Remedy::RUN_AGAIN)
    );
    Refusal::of(RefusalKind::NotReady, format!("{id} is not finished"), hint).into()
}

/// The branches of an item's slices that have begun and not landed.
pub(super) fn open_slice_branches(checkout: &Gsd, id: &ItemId) -> Result<Vec<String>> {
    let project = checkout.project();
    let mut branches = checkout.workspace.repo()?.branches()?;
    branches.retain(|branch| {
        let slice = slice_of(branch).map(ItemId::from);
        slice.is_some_and(|slice| {
            id.contains(&slice) && project.status(&slice) == Some(Status::Open)
        })
    });
    Ok(branches)
}

struct Lander<'a> {
    home: &'a Gsd,
    checkout: &'a Gsd,
    run: &'a BranchRun,
    id: &'a ItemId,
    branch: String,
}

impl Lander<'_> {
    fn land(&self, resolver: Option<&RunOptions>) -> Result<Landing> {
        if self.run.worktree.is_none() {
            start::check_out(self.home, self.id)?;
        }
        for _ in 0..ATTEMPTS {
            self.finish_resolving(resolver)?;
            let _alone = lock::take(&self.checkout.workspace)?;
            self.require_finished()?;
            let repo = self.checkout.workspace.repo()?;
            let mut verdict = None;
            if !self.is_on_trunk(&repo)? {
                self.set_aside_edits(&repo)?;
                if !self.merge_trunk(&repo, resolver)? {
                    continue;
                }
                verdict = Some(self.check()?);
                match self.advance_trunk(&tip(&repo, &self.branch)?) {
                    Err(Error::Git(gsd_git::Error::NotContained { .. })) => continue,
                    advanced => advanced?,
                }
            }
            let home_repo = self.home.workspace.repo()?;
            match self.run.worktree {
                Some(_) => self.bring_back_plans(&home_repo)?,
                None => home_repo.switch(&self.run.trunk)?,
            }
            return finish(self.home, self.run, self.id, verdict);
        }
        let reason = format!(
            "{} kept moving while {} was being checked",
            self.run.trunk, self.id
        );
        Err(Blocked::until(reason, Remedy::RUN_AGAIN).into())
    }

    fn require_finished(&self) -> Result<()> {
        let status = self.checkout.project().status(self.id);
        if status == Some(Status::Done) {
            return self
                .checkout
                .workspace
                .write(|journal| journal.branches().require_on(&self.branch));
        }
        Err(not_finished(self.id))
    }

    fn is_on_trunk(&self, repo: &Repo) -> Result<bool> {
        let is_contained =
            repo.is_ancestor(&tip(repo, &self.branch)?, &tip(repo, &self.run.trunk)?)?;
        // A squash on the code host leaves no ancestry to go by.
        Ok(is_contained
            || self.run.pull_request.is_some() && self.run.is_merged(self.home, repo)?)
    }

    /// The checks must see what will land, and nothing else.
    fn set_aside_edits(&self, repo: &Repo) -> Result<()> {
        let dirty = repo.dirty_tracked()?;
        if dirty.is_empty() {
            return Ok(());
        }
        if self.run.worktree.is_none() {
            let reason = format!(
                "there are uncommitted changes to {}. Commit them, or set them aside",
                dirty.join(", ")
            );
            return Err(Blocked::until(reason, Remedy::Stash(dirty)).into());
        }
        let committed = repo.snapshot_of(&tip(repo, &self.branch)?)?;
        let without = repo.graft(&repo.snapshot()?, &committed, &dirty)?;
        let what = format!(
            "Uncommitted changes to {} in the worktree were saved, and do not land.",
            dirty.join(", ")
        );
        self.home
            .workspace
            .announce_saved(what, repo.restore(&self.branch, &without)?);
        Ok(())
    }

    /// `false` if conflicts were left for a quick task to resolve.
    fn merge_trunk(&self, repo: &Repo, resolver: Option<&RunOptions>) -> Result<bool> {
        let trunk = &self.run.trunk;
        let message = Message::new("chore", self.id.to_string(), format!("Merge {trunk}"));
        let conflicts = self.checkout.workspace.write(|journal| {
            // Later work on the milestone, such as a fix or an undo, belongs on the trunk.
            if let Some(milestone) = self.id.milestone() {
                journal.change(|draft| draft.set_trunk(milestone, trunk))?;
            }
            journal.commit_plans(self.id, &self.branch, &format!("Hand over to {trunk}"))?;
            match journal.repo()?.merge(trunk, &message) {
                Ok(_) => Ok(None),
                Err(gsd_git::Error::Conflict { paths }) => Ok(Some(paths)),
                Err(error) => Err(error.into()),
            }
        })?;
        let Some(paths) = conflicts else {
            return Ok(true);
        };
        let by_hand = Remedy::Merge(trunk.clone());
        let reason = format!("{} conflicts with {trunk} in {}", self.id, paths.join(", "));
        let Some(marked) = repo.merge_with_markers(&self.branch, trunk, &message)? else {
            let reason = format!(
                "{reason}. Merge it by hand and commit, then run `gsd land {}`",
                self.id
            );
            return Err(Blocked::until(reason, by_hand).into());
        };
        if resolver.is_none() {
            let by_hand = self.resumed_by_landing(Blocked::until("", by_hand)).remedy;
            let reason = format!(
                "{reason}. Have an agent resolve that, or do it yourself with `{by_hand}` and land again"
            );
            return Err(Blocked::until(reason, Remedy::LandWithAgent(self.id.clone())).into());
        }
        // The task comes first, so that no crash leaves markers that nothing will remove.
        let task = rules::conflict_task(trunk, &marked.paths);
        let quick = Kind::Quick.queue(self.checkout, &task.goal, None)?;
        self.checkout.workspace.write(|journal| {
            journal
                .change(|draft| rules::set_conflict_task(draft, &quick, trunk, &marked.paths))?;
            Ok(journal.repo()?.fast_forward(&self.branch, &marked.commit)?)
        })?;
        Ok(false)
    }

    /// Runs the task that resolves conflicts, if one is open.
    fn finish_resolving(&self, resolver: Option<&RunOptions>) -> Result<()> {
        let project = self.checkout.project();
        let title = rules::conflict_task(&self.run.trunk, &[]).title;
        let is_resolving =
            |id: &ItemId| project.status(id) == Some(Status::Open) && project.title(id) == title;
        let Some(open) = project
            .quick_tasks()
            .iter()
            .map(ItemId::from)
            .find(is_resolving)
        else {
            return Ok(());
        };
        let Some(options) = resolver else {
            let reason = format!(
                "{open} has not finished resolving the conflicts with {}",
                self.run.trunk
            );
            return Err(Blocked::until(reason, Remedy::LandWithAgent(self.id.clone())).into());
        };
        let task = project.task(&open).unwrap_or_default();
        self.checkout.quick(Some(&task.goal), options).map(drop)
    }

    fn check(&self) -> Result<Verdict> {
        let project = self.checkout.project();
        let checks = match self.id.milestone() {
            Some(milestone) => rules::audit_checks(&project, milestone),
            None => rules::checks_for(&project, self.id),
        };
        let commit = self
            .checkout
            .workspace
            .gate()
            .check_commit(self.id, &checks, None)?;
        let evidence = commit.checked.evidence;
        require_environment(&evidence)?;
        if evidence.verdict() != Verdict::Fail {
            return Ok(evidence.verdict());
        }
        let message = format!(
            "{} fails its checks together with {}, so nothing landed",
            self.id, self.run.trunk
        );
        let hint = format!(
            "Fix it on {} in {}, by hand or with `gsd quick`. Then run `gsd land {}`.",
            self.branch,
            self.checkout.root().display(),
            self.id
        );
        Err(Refusal::of(RefusalKind::ChecksFailed, message, hint)
            .with_findings(evidence.findings)
            .into())
    }

    fn advance_trunk(&self, commit: &Oid) -> Result<()> {
        let trunk = &self.run.trunk;
        let repo = self.home.workspace.repo()?;
        if repo.head()?.branch.as_ref() != Some(trunk) {
            return Ok(repo.fast_forward(trunk, commit)?);
        }
        let _alone = lock::take(&self.home.workspace)?;
        let writer = self.home.workspace.store.lock()?;
        let (cleared, kept) = self.plans_in_the_way(&repo, commit)?;
        let undo = writer.undo_of(&cleared)?;
        let texts: Vec<_> = undo
            .iter()
            .filter_map(|(path, text)| Some((path, text?)))
            .collect();
        if !texts.is_empty() {
            repo.save_files("plans before landing", &texts)?;
        }
        writer.apply(&cleared)?;
        let advanced = repo
            .with_lock(writer.share_lock()?)
            .fast_forward(trunk, commit);
        writer.apply(if advanced.is_ok() { &kept } else { &undo })?;
        Ok(advanced?)
    }

    /// The person's uncommitted planning files that the branch also has, because the worktree was given copies: the
    /// edits that clear them out of git's way, and those that put back what the person has changed since.
    fn plans_in_the_way(&self, repo: &Repo, commit: &Oid) -> Result<(Edits, Edits)> {
        let head = tip(repo, &self.run.trunk)?;
        let paths = repo.own_changes(&repo.snapshot_of(&head)?, &repo.snapshot_of(commit)?)?;
        let as_text = |files: Vec<Option<Vec<u8>>>| {
            files
                .into_iter()
                .map(|bytes| String::from_utf8(bytes?).ok())
        };
        let versions = as_text(repo.read_committed(&head, &paths)?)
            .zip(as_text(repo.read_committed(commit, &paths)?));
        let project = self.home.project();
        let mut cleared = Edits::default();
        let mut kept = Edits::default();
        for (path, (committed, incoming)) in paths.iter().zip(versions) {
            let Some(own) = project
                .read(path)
                .filter(|own| committed.as_deref() != Some(own))
            else {
                continue;
            };
            if self.was_copied(path, &own) || incoming.as_deref() == Some(&own) {
                cleared.set(path, committed);
            } else if incoming.is_some_and(|incoming| self.was_copied(path, &incoming)) {
                cleared.set(path, committed);
                kept.set(path, Some(own.to_string()));
            }
        }
        Ok((cleared, kept))
    }

    fn was_copied(&self, path: &str, text: &str) -> bool {
        let hash = self
            .run
            .worktree
            .as_ref()
            .and_then(|worktree| worktree.copied.get(path));
        hash == Some(&stable_hash(text))
    }

    /// Where plans are not committed, git has not carried them.
    fn bring_back_plans(&self, repo: &Repo) -> Result<()> {
        let theirs = self.checkout.project();
        if repo.commits_own_folder()? && theirs.preferences().git.commit_docs {
            return Ok(());
        }
        let writer = self.home.workspace.store.lock()?;
        let ours = self.home.project();
        let mut edits = Edits::default();
        let mut clashing = Vec::new();
        for path in worktree::planning_files(&theirs) {
            let Some(text) = theirs
                .read(&path)
                .filter(|text| !self.was_copied(&path, text))
            else {
                continue;
            };
            match ours.read(&path) {
                Some(own) if own == text => {}
                Some(own) if !self.was_copied(&path, &own) => {
                    clashing.push((path, text.to_string()))
                }
                _ => edits.set(path, Some(text.to_string())),
            }
        }
        if !clashing.is_empty() {
            let paths: Vec<_> = clashing.iter().map(|(path, _)| path.as_str()).collect();
            let what = format!(
                "Both checkouts changed {}. Yours are kept, and the worktree's were saved.",
                paths.join(", ")
            );
            self.home
                .workspace
                .announce_saved(what, repo.save_files("plans of a worktree", &clashing)?);
        }
        Ok(writer.apply(&edits)?)
    }

    /// A stop in which running again means landing again, with a remedy that works from the person's checkout.
    fn resumed_by_landing(&self, blocked: Blocked) -> Blocked {
        match blocked.typed_remedy() {
            Remedy::Run { .. } => Blocked::until(blocked.reason, Remedy::Land(self.id.clone())),
            Remedy::Merge(_) | Remedy::Switch(_) | Remedy::Retry(_) | Remedy::Answer(_)
                if self.run.worktree.is_some() =>
            {
                let folder = self.checkout.root().display().to_string();
                let remedy = Box::new(blocked.typed_remedy());
                Blocked::until(blocked.reason, Remedy::InFolder { folder, remedy })
            }
            _ => blocked,
        }
    }
}

fn tip(repo: &Repo, branch: &str) -> Result<Oid> {
    Ok(repo
        .branch_tip(branch)?
        .ok_or_else(|| gsd_git::Error::NotFound {
            name: branch.to_owned(),
        })?)
}
