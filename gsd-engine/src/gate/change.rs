//! The gate on any branch or working tree, with no plan and no project.

use std::time::Instant;

use gsd_core::{Check, Checks, Evidence, Finding, Justification};
use gsd_git::{Oid, Repo};
use gsd_verify::Assignment;

use super::experiments::Trial;
use super::{Checked, Gate, diff};
use crate::Result;

/// The key of a commit's trailer that gives a reason.
const JUSTIFY_TRAILER: &str = "Justify";
/// Where a branch is taken to have come from, unless told otherwise.
const TRUNKS: [&str; 3] = ["origin/HEAD", "main", "master"];
const MAX_COMMITS: usize = 1000;

/// What [`Gsd::verify_change`](crate::Gsd::verify_change) is to judge, and by what.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ChangeOptions {
    /// The revision that the change branched from. `None` for the trunk, or on the trunk for its last commit.
    pub since: Option<String>,
    /// Shell commands that must pass. If there are none, the project's `verification_commands` and `slice_commands`.
    pub checks: Vec<String>,
    /// Reasons for justifiable errors, besides those in the `Justify` trailers of the change's commits.
    pub justify: Vec<Justification>,
}

impl Gate<'_> {
    pub(crate) fn verify_change(&self, options: &ChangeOptions) -> Result<Evidence> {
        let repo = self.workspace.repo()?;
        let checks = self.checks_of(options);
        let lock = self.hold_tree(&repo)?;
        let snapshot = repo.snapshot()?;
        let base = self.base_of(&repo, &snapshot.head, options.since.as_deref())?;
        let before = repo.snapshot_of(&base)?;
        let mut changes = diff::between(&repo, &before, &snapshot)?;
        changes.retain(|change| !change.path.starts_with("../"));

        let started = Instant::now();
        let verifier = self
            .silent_verifier(&repo.root())
            .assignment(Assignment::unknown());
        let mut evidence = verifier.verify(&checks, &changes);
        drop(lock);
        self.workspace.require_not_cancelled()?;
        evidence.tree = Some(snapshot.code.to_string());
        if changes.is_empty() {
            evidence
                .findings
                .push(Finding::warning("no-change", "", "nothing has changed"));
        } else if checks.run.is_empty() {
            evidence.findings.push(self.no_checks());
        }

        let mut checked = Checked {
            evidence,
            snapshot,
            changed: changes.into_iter().map(|change| change.path).collect(),
            elapsed: started.elapsed(),
        };
        let trial = Trial {
            repo: &repo,
            id: None,
            checks: &checks,
            change: Some((Assignment::unknown(), &before)),
            since: repo
                .commit_info(&base)?
                .committed_at
                .filter(|_| !checked.changed.is_empty()),
            also_uncommitted: &[],
        };
        self.experiment(&trial, &mut checked)?;
        // With no task to date it, an ignored file may be the person's own, and older than the change.
        for finding in &mut checked.evidence.findings {
            finding.justifiable |= finding.is_error() && finding.rule == "not-committed";
        }
        checked.evidence.justify(&options.justify);
        checked
            .evidence
            .justify(&trailers(&repo, &base, &checked.snapshot.head)?);
        Ok(checked.evidence)
    }

    fn checks_of(&self, options: &ChangeOptions) -> Checks {
        let project = self.workspace.project();
        let mut commands = options.checks.clone();
        if commands.is_empty() {
            commands.clone_from(&project.preferences().verification_commands);
            commands.extend(project.preferences().slice_commands.clone());
        }
        let mut checks = Checks::default();
        checks.run = commands.into_iter().map(Check::Command).collect();
        checks
    }

    /// The last commit that `head` shares with `since`, so that later work there is not taken for undone here.
    fn base_of(&self, repo: &Repo, head: &Oid, since: Option<&str>) -> Result<Oid> {
        if let Some(name) = since {
            let not_found = || gsd_git::Error::NotFound {
                name: name.to_owned(),
            };
            let commit = repo.parse_revision(name)?.ok_or_else(not_found)?;
            // A shallow clone may hold no commit that the two share.
            return Ok(repo.merge_base(&commit, head)?.unwrap_or(commit));
        }
        let configured = self
            .workspace
            .project()
            .preferences()
            .git
            .main_branch
            .clone();
        let trunks: Vec<&str> = configured.as_deref().into_iter().chain(TRUNKS).collect();
        let branch = repo.head()?.branch;
        if branch
            .as_deref()
            .is_some_and(|branch| trunks.contains(&branch))
        {
            return Ok(head.clone());
        }
        for trunk in trunks {
            if let Some(tip) = repo.parse_revision(trunk)?
                && let Some(base) = repo.merge_base(&tip, head)?
            {
                return Ok(base);
            }
        }
        Ok(head.clone())
    }

    fn no_checks(&self) -> Finding {
        let proposed = gsd_verify::propose_commands(self.workspace.root());
        let example = proposed.last().map_or("CMD", String::as_str);
        let message = "no command was given, so only the diff was reviewed";
        Finding::warning("no-checks", "", message)
            .with_remedy(format!("Name the tests, as with `--check '{example}'`."))
    }
}

/// The reasons in the trailers of the commits that `head` has and `base` has not.
fn trailers(repo: &Repo, base: &Oid, head: &Oid) -> Result<Vec<Justification>> {
    let mut justifications = Vec::new();
    let mut seen = Vec::new();
    let mut pending = vec![head.clone()];
    while let Some(commit) = pending.pop() {
        if seen.len() >= MAX_COMMITS || seen.contains(&commit) || commit == *base {
            continue;
        }
        // A shallow clone lacks the parents of its oldest commits.
        let Ok(info) = repo.commit_info(&commit) else {
            continue;
        };
        if repo.is_ancestor(&commit, base)? {
            continue;
        }
        let reasons = info
            .trailers
            .iter()
            .filter(|(key, _)| key.eq_ignore_ascii_case(JUSTIFY_TRAILER));
        justifications.extend(reasons.filter_map(|(_, text)| text.parse().ok()));
        pending.extend(info.parents);
        seen.push(commit);
    }
    Ok(justifications)
}
