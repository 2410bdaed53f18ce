//! Runs checks on a tree, and says what they showed. No lock is held while they run.

mod altered;
mod baseline;
mod blame;
mod change;
pub(crate) mod diff;
pub(crate) mod experiments;
mod findings;
mod flaky;
mod inspect;
mod landing;
mod machine;
mod passes;
mod submissions;
mod uncommitted;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use change::ChangeOptions;
use gsd_core::{Blocked, Checks, Evidence, Finding, ItemId, Remedy, Tier, Verdict, rules};
use gsd_git::{LeftOutReason, Repo, Snapshot};
use gsd_verify::Verifier;
pub(crate) use landing::CheckedCommit;
use passes::Passes;
pub(crate) use submissions::{Failures, Submissions};

use crate::workspace::Workspace;
use crate::{Event, Result};

/// How much of a failure's text goes into a one-paragraph stop.
const REASON_CHARS: usize = 1500;

pub(crate) struct Gate<'a> {
    workspace: &'a Workspace,
}

/// Whether a check that has passed on the same tree is run again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EarlierPasses {
    Reuse,
    Ignore,
}

pub(crate) struct Checked {
    pub(crate) evidence: Evidence,
    /// The tree that the evidence is about.
    pub(crate) snapshot: Snapshot,
    /// The files that differ from the checkpoint.
    pub(crate) changed: Vec<String>,
    /// How long the checks took.
    pub(crate) elapsed: Duration,
}

impl Checked {
    /// What goes on record is that a check passed on this tree, and not the accident of when.
    fn for_the_record(mut self) -> Self {
        for run in &mut self.evidence.checks {
            run.reused = false;
        }
        self
    }
}

/// One run of an item's checks.
struct Run<'a> {
    repo: &'a Repo,
    id: &'a ItemId,
    checks: &'a Checks,
    /// The diff since then is reviewed.
    checkpoint: Option<&'a Snapshot>,
    earlier: EarlierPasses,
    /// The ignored files that have been set aside.
    without: &'a [String],
}

/// Where an item is being worked on, and what it is held to.
struct Subject {
    root: PathBuf,
    checks: Checks,
    /// If it has begun.
    checkpoint: Option<Snapshot>,
}

impl Workspace {
    pub(crate) fn gate(&self) -> Gate<'_> {
        Gate { workspace: self }
    }
}

impl Gate<'_> {
    /// Runs all the checks of an item, and closes nothing. A milestone's cover its finished slices.
    pub(crate) fn verify(&self, id: &ItemId, earlier: EarlierPasses) -> Result<Evidence> {
        let mut subject = self.subject(id)?;
        if let ItemId::Milestone(milestone) = id {
            subject.checks = rules::audit_checks(&self.workspace.project(), milestone);
        }
        if self.workspace.location.is_some() {
            let repo = self.workspace.repo_at(&subject.root)?;
            if repo.head().is_ok_and(|head| head.commit.is_some()) {
                let checkpoint = subject.checkpoint.as_ref();
                let checked = self.check_once(&repo, id, &subject.checks, checkpoint, earlier)?;
                return Ok(checked.evidence);
            }
        }
        let evidence = self
            .verifier(&subject.root, id)
            .verify(&subject.checks, &[]);
        self.workspace.require_not_cancelled()?;
        Ok(evidence)
    }

    /// Checks the working tree. Where the checks themselves change it, say by writing a lock file,
    /// they run once more, so that the tree which gets committed is one that they ran on.
    pub(crate) fn check(
        &self,
        repo: &Repo,
        id: &ItemId,
        checks: &Checks,
        checkpoint: Option<&Snapshot>,
    ) -> Result<Checked> {
        let mut checked = self.check_once(repo, id, checks, checkpoint, EarlierPasses::Reuse)?;
        let evidence = &checked.evidence;
        let ran_commands =
            (evidence.checks.iter()).any(|run| run.tier > Tier::Static && !run.reused);
        let may_commit = checkpoint.is_some() && evidence.verdict() != Verdict::Fail;
        if ran_commands && may_commit && repo.snapshot()?.code != checked.snapshot.code {
            checked = self.check_once(repo, id, checks, checkpoint, EarlierPasses::Reuse)?;
        }
        Ok(checked.for_the_record())
    }

    fn check_once(
        &self,
        repo: &Repo,
        id: &ItemId,
        checks: &Checks,
        checkpoint: Option<&Snapshot>,
        earlier: EarlierPasses,
    ) -> Result<Checked> {
        let _lock = self.hold_tree(repo)?;
        self.check_held(&Run {
            repo,
            id,
            checks,
            checkpoint,
            earlier,
            without: &[],
        })
    }

    /// The caller holds a lock on the working tree.
    fn check_held(&self, run: &Run) -> Result<Checked> {
        let Run {
            repo,
            id,
            checks,
            checkpoint,
            earlier,
            without,
        } = *run;
        let store = &self.workspace.store;
        let snapshot = repo.snapshot()?;
        let changes = match checkpoint {
            Some(checkpoint) => diff::between(repo, checkpoint, &snapshot)?,
            None => Vec::new(),
        };
        let mut passes = match earlier {
            EarlierPasses::Reuse => Passes::load(store, &snapshot.code, without),
            EarlierPasses::Ignore => Passes::none(&snapshot.code, without),
        };
        let verify = |passes: &Passes| {
            let mut verifier = self.verifier(&repo.root(), id);
            if checkpoint.is_some()
                && let Some(assignment) = experiments::assignment(&self.workspace.project(), id)
            {
                verifier = verifier.assignment(assignment);
            }
            verifier
                .passed(passes.checks().to_vec())
                .verify(checks, &changes)
        };
        let started = Instant::now();
        let mut evidence = verify(&passes);
        let elapsed = started.elapsed();
        let mut newly_passed = passes.add(&checks.run, &evidence);
        if flaky::is_worth_repeating(&evidence) && repo.snapshot()?.code == snapshot.code {
            let first = evidence;
            evidence = verify(&passes);
            newly_passed += passes.add(&checks.run, &evidence);
            passes.add_flaky(flaky::warnings(&first, &evidence));
        }
        evidence.findings.extend_from_slice(passes.flaky());
        self.workspace.require_not_cancelled()?;
        evidence.tree = Some(snapshot.code.to_string());

        let is_news = newly_passed > 0 || earlier == EarlierPasses::Ignore;
        // A worker's checkout has ignored files of its own, so its passes say nothing of the main one.
        if is_news && repo.root() == self.workspace.root() {
            passes.save(store)?;
        }
        if let Some(checkpoint) = checkpoint {
            evidence
                .findings
                .extend(newly_left_out(checkpoint, &snapshot));
            for path in repo.newly_large(checkpoint, &snapshot)? {
                let message = "is now over 50 MB, and code hosts may refuse a commit that holds it";
                (evidence.findings).push(Finding::warning("large-file", path, message));
            }
            self.workspace.secrets().refuse_in(&changes, &mut evidence);
        }
        Ok(Checked {
            evidence,
            snapshot,
            changed: changes.into_iter().map(|change| change.path).collect(),
            elapsed,
        })
    }

    /// A verifier with the project's settings and environment. After using it, call
    /// [`Workspace::require_not_cancelled`].
    fn verifier<'a>(&'a self, root: &Path, id: &'a ItemId) -> Verifier<'a> {
        self.silent_verifier(root).on_check(|check| {
            self.workspace.emit(Event::Checking {
                id: id.clone(),
                check: check.label(),
            });
        })
    }

    /// The same, without a report of each check as it starts.
    fn silent_verifier<'a>(&self, root: &Path) -> Verifier<'a> {
        let environment = &self.workspace.environment;
        let timeout = self.workspace.project().preferences().verification_timeout;
        let secrets = self.workspace.secrets().variables();
        let mask = self.workspace.secrets().mask();
        let mut verifier = Verifier::new(root)
            .timeout(Duration::from_secs(timeout))
            .cancel(self.workspace.cancel.clone())
            .with_variables(environment.variables.iter().cloned())
            .without_variables(&environment.hidden_variables)
            .with_variables(secrets)
            .redacting(move |text| mask.text(text));
        if let Some(search_path) = &environment.search_path {
            verifier = verifier.search_path(search_path);
        }
        verifier
    }

    /// A task that has begun is held to the checks recorded at its start.
    fn subject(&self, id: &ItemId) -> Result<Subject> {
        let work = self.workspace.work()?;
        let launch = self.workspace.launch.and_then(|it| work.launches.get(it));
        let own_launch = launch.filter(|launch| launch.unit.id == *id);
        if let Some(worker) = own_launch.and_then(|launch| launch.worker.clone()) {
            return Ok(Subject {
                root: worker.root,
                checks: worker.checks,
                checkpoint: Some(worker.start),
            });
        }
        let task = work.started.get(id);
        let recorded = task.and_then(|task| task.checks.clone());
        Ok(Subject {
            root: self.workspace.root().to_owned(),
            checks: recorded.unwrap_or_else(|| rules::checks_for(&self.workspace.project(), id)),
            checkpoint: task.map(|task| task.checkpoint.clone()),
        })
    }
}

/// Warnings about the files that no commit will hold, and that were not there at the checkpoint.
fn newly_left_out(checkpoint: &Snapshot, now: &Snapshot) -> Vec<Finding> {
    let mut warnings = Vec::new();
    for file in &now.left_out {
        if checkpoint.left_out.iter().any(|it| it.path == file.path) {
            continue;
        }
        let message = format!("{}, so it is left out of the commit", file.reason);
        let remedy = if file.reason == LeftOutReason::NestedRepository {
            "Add it to .gitignore, or make it a submodule with `git submodule add`."
        } else {
            "Add it to .gitignore, or commit it yourself if it belongs in the repository."
        };
        warnings.push(Finding::warning("left-out", &file.path, message).with_remedy(remedy));
    }
    warnings
}

/// Stops for a fault of the machine's.
pub(crate) fn require_environment(evidence: &Evidence) -> Result<(), Blocked> {
    match &evidence.broken_environment {
        Some(reason) => Err(Blocked::until(reason, Remedy::RUN_AGAIN)),
        None => Ok(()),
    }
}

/// The errors in evidence, short enough for a stop's reason.
pub(crate) fn errors_in(evidence: &Evidence) -> String {
    let errors = evidence.findings.iter().filter(|it| it.is_error());
    let lines: Vec<_> = errors.map(ToString::to_string).collect();
    lines.join("\n").chars().take(REASON_CHARS).collect()
}
