//! Runs an item's checks: the static ones, then commands and behaviour checks.

mod attempt;
#[cfg(feature = "http")]
mod behaviour;
mod claim;
mod command;
mod empty_run;
mod excerpt;
mod failed_tests;
mod missing;
mod outcome;
mod port;
mod propose;
mod runner;
mod waiver;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use gsd_core::{Artifact, Check, CheckRun, Checks, Evidence, Finding, Link, Tier, Verdict};
use gsd_process::Cancel;

use crate::{Assignment, FileChange, Report, Sources};
pub use attempt::{Attempt, AttemptResult};
pub use claim::Claim;
use outcome::Outcome;
pub use propose::propose_commands;
use runner::Runner;

/// Once the verdict is a failure, further checks only add to the report, so none starts after this long.
const TIME_AFTER_FAILURE: Duration = Duration::from_secs(60);

type Observer<'a> = Box<dyn Fn(&Check) + 'a>;

/// Runs an item's checks in one folder and records what happened.
///
/// ```
/// use gsd_core::{Check, Checks, Verdict};
/// use gsd_verify::Verifier;
///
/// let mut checks = Checks::default();
/// checks.run.push(Check::Command("exit 3".into()));
/// let evidence = Verifier::new(".").verify(&checks, &[]);
/// assert_eq!(evidence.verdict(), Verdict::Fail);
/// assert_eq!(evidence.checks[0].exit_code, Some(3));
/// ```
#[must_use = "a verifier checks nothing until `verify` is called"]
pub struct Verifier<'a> {
    runner: Runner,
    passed: Vec<Check>,
    assignment: Option<Assignment>,
    on_check: Option<Observer<'a>>,
}

impl<'a> Verifier<'a> {
    /// A verifier for the project in that folder. Commands inherit this process's environment.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self {
            runner: Runner::new(root.into()),
            passed: Vec::new(),
            assignment: None,
            on_check: None,
        }
    }

    /// Passes what checks print through `redact`, before any of it is cut or quoted.
    pub fn redacting(mut self, redact: impl Fn(&mut String) + Send + Sync + 'static) -> Self {
        self.runner.redact = std::sync::Arc::new(redact);
        self
    }

    /// The time limit of each command or behaviour check. The default is ten minutes.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.runner.timeout = timeout;
        self
    }

    /// Stops the run, which then has an error under the rule `interrupted`.
    pub fn cancel(mut self, cancel: Cancel) -> Self {
        self.runner.cancel = cancel;
        self
    }

    /// The `PATH` of commands, which is also where a browser is looked for.
    pub fn search_path(mut self, search_path: impl Into<OsString>) -> Self {
        self.runner.search_path = Some(search_path.into());
        self
    }

    /// Keeps these environment variables from commands.
    pub fn without_variables(
        mut self,
        names: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        self.runner
            .variables
            .extend(names.into_iter().map(|name| (name.into(), None)));
        self
    }

    /// Sets these environment variables for commands.
    pub fn with_variables(
        mut self,
        pairs: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        self.runner.variables.extend(
            pairs
                .into_iter()
                .map(|(name, value)| (name.into(), Some(value.into()))),
        );
        self
    }

    /// The Chromium or Chrome program for browser flows.
    pub fn browser(mut self, program: impl Into<PathBuf>) -> Self {
        self.runner.browser = Some(program.into());
        self
    }

    /// Checks that have already passed on this very tree. They are recorded as reused, and not run.
    pub fn passed(mut self, checks: impl IntoIterator<Item = Check>) -> Self {
        self.passed.extend(checks);
        self
    }

    /// What the change was asked to do. With it, the facts about the diff that need a reason are reported too.
    pub fn assignment(mut self, assignment: Assignment) -> Self {
        self.assignment = Some(assignment);
        self
    }

    /// Calls `observer` just before each command or behaviour check runs.
    pub fn on_check(mut self, observer: impl Fn(&Check) + 'a) -> Self {
        self.on_check = Some(Box::new(observer));
        self
    }

    /// Checks files and links, reviews `changes` for stubs and weakened tests, then runs the rest in order.
    ///
    /// A failure does not end the run, so that one report holds every fault. But once something has failed and a
    /// minute has gone by, no further check starts: each gets a `not-run` warning and no [`CheckRun`].
    /// [`Evidence::tree`] is left for the caller.
    pub fn verify(&self, checks: &Checks, changes: &[FileChange]) -> Evidence {
        let mut evidence = Evidence::default();
        self.check_sources(checks, changes, &mut evidence);
        self.run_all(checks, TIME_AFTER_FAILURE, &mut evidence);
        if self.runner.cancel.is_cancelled() {
            let finding = Finding::error("interrupted", "", "the checks were interrupted");
            evidence
                .findings
                .push(finding.with_remedy("Run them again."));
        }
        remove_repeats(&mut evidence.findings);
        remove_repeats(&mut evidence.allowed);
        evidence
    }

    /// Runs one check by itself, whether or not it has passed before, and says how far it got.
    pub fn attempt(&self, check: &Check) -> Attempt {
        self.attempt_within(check, self.runner.timeout)
    }

    pub(crate) fn attempt_within(&self, check: &Check, limit: Duration) -> Attempt {
        let mut runner = self.runner.clone();
        runner.timeout = runner.timeout.min(limit);
        let started = Instant::now();
        run_check(runner, check).into_attempt(started.elapsed())
    }

    pub(crate) fn time_limit(&self) -> Duration {
        self.runner.timeout
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.runner.cancel.is_cancelled()
    }

    /// An error if this machine lacks the browser that a check needs, or this build a feature. Nothing is run.
    pub fn cannot_run(&self, check: &Check) -> Option<Finding> {
        match check {
            Check::Command(_) => None,
            #[cfg(feature = "http")]
            Check::Behaviour(behaviour) => {
                behaviour::missing_browser(&self.runner, behaviour)?.into_finding()
            }
            _ => Outcome::missing_feature("behaviour checks", "http").into_finding(),
        }
    }

    fn check_sources(&self, checks: &Checks, changes: &[FileChange], evidence: &mut Evidence) {
        let sources = Sources::new(&self.runner.root);
        for artifact in &checks.artifacts {
            record_static(
                describe_artifact(artifact),
                sources.check_artifact(artifact),
                evidence,
            );
        }
        for link in &checks.links {
            record_static(describe_link(link), sources.check_link(link), evidence);
        }
        let review = match &self.assignment {
            Some(assignment) => assignment.review(&sources, checks, changes),
            None => sources.review(changes, &checks.removes_tests),
        };
        // A required export that is a stub has been reported already, in other words.
        let place = |finding: &Finding| (finding.path.clone(), finding.line, finding.rule.clone());
        let known: BTreeSet<_> = evidence
            .findings
            .iter()
            .filter(|finding| finding.is_error())
            .map(place)
            .collect();
        evidence.findings.extend(
            review
                .findings
                .into_iter()
                .filter(|finding| !known.contains(&place(finding))),
        );
        evidence.allowed.extend(review.allowed);
        for artifact in &checks.guessed_artifacts {
            let findings = sources.check_artifact(artifact).findings;
            evidence
                .findings
                .extend(findings.into_iter().map(Finding::into_warning));
        }
    }

    fn run_all(&self, checks: &Checks, time_after_failure: Duration, evidence: &mut Evidence) {
        let started = Instant::now();
        let mut passed_here = Vec::new();
        for check in &checks.run {
            if self.runner.cancel.is_cancelled() || evidence.broken_environment.is_some() {
                break;
            }
            if self.passed.contains(check) || passed_here.contains(&check) {
                evidence.checks.push(reused(check));
            } else if started.elapsed() >= time_after_failure
                && evidence.findings.iter().any(Finding::is_error)
            {
                let message = format!(
                    "`{}` was not run, because other checks had already failed",
                    check.label()
                );
                evidence
                    .findings
                    .push(Finding::warning("not-run", "", message));
            } else {
                let outcome = self.run_one(check);
                if outcome.is_pass() {
                    passed_here.push(check);
                }
                outcome.record(check, checks, evidence);
            }
        }
    }

    fn run_one(&self, check: &Check) -> Outcome {
        if let Some(observer) = &self.on_check {
            observer(check);
        }
        run_check(self.runner.clone(), check)
    }
}

fn run_check(mut runner: Runner, check: &Check) -> Outcome {
    let _scratch = match runner.reserve_resources() {
        Ok(scratch) => scratch,
        Err(error) => {
            let problem = format!("no temporary folder could be made for a check: {error}");
            return Outcome::broken(
                problem,
                "Make sure that the system's temporary folder is writable.",
            );
        }
    };
    match check {
        Check::Command(line) => command::run(&runner, line),
        #[cfg(feature = "http")]
        Check::Behaviour(behaviour) => behaviour::run(&runner, behaviour),
        _ => Outcome::missing_feature("behaviour checks", "http"),
    }
}

impl fmt::Debug for Verifier<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The variables may hold secrets.
        f.debug_struct("Verifier")
            .field("root", &self.runner.root)
            .finish_non_exhaustive()
    }
}

fn record_static(check: String, report: Report, evidence: &mut Evidence) {
    let verdict = if report.findings.iter().any(Finding::is_error) {
        Verdict::Fail
    } else if report.proved {
        Verdict::Pass
    } else {
        Verdict::Unproven
    };
    evidence
        .checks
        .push(CheckRun::new(check, Tier::Static, verdict));
    evidence.findings.extend(report.findings);
    evidence.allowed.extend(report.allowed);
}

fn reused(check: &Check) -> CheckRun {
    let mut run = CheckRun::new(check.label(), outcome::tier(check), Verdict::Pass);
    run.exit_code = matches!(check, Check::Command(_)).then_some(0);
    run.reused = true;
    run
}

fn describe_artifact(artifact: &Artifact) -> String {
    let mut claims = Vec::new();
    if !artifact.exports.is_empty() {
        claims.push(format!("exports {}", artifact.exports.join(", ")));
    }
    claims.extend(
        artifact
            .min_lines
            .map(|lines| format!("has at least {lines} code lines")),
    );
    claims.extend(
        artifact
            .contains
            .iter()
            .map(|text| format!("contains {text:?}")),
    );
    if claims.is_empty() {
        claims.push("exists".to_owned());
    }
    format!("{} {}", artifact.path, claims.join("; "))
}

fn describe_link(link: &Link) -> String {
    let Link { from, to, .. } = link;
    match (&link.pattern, &link.symbol) {
        (Some(pattern), _) => format!("{from} reaches {to} through /{pattern}/"),
        (None, Some(symbol)) => format!("{from} uses {symbol} from {to}"),
        (None, None) => format!("{from} imports {to}"),
    }
}

/// Keeps the first of each finding, and drops a warning that an error says too.
fn remove_repeats(findings: &mut Vec<Finding>) {
    let key = |finding: &Finding| {
        (
            finding.path.clone(),
            finding.line,
            finding.rule.clone(),
            finding.message.clone(),
        )
    };
    let errors: BTreeSet<_> = findings
        .iter()
        .filter(|finding| finding.is_error())
        .map(key)
        .collect();
    let mut seen = BTreeSet::new();
    findings.retain(|finding| {
        (finding.is_error() || !errors.contains(&key(finding))) && seen.insert(key(finding))
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn once_time_is_up_only_a_failure_stops_later_checks() {
        let mut checks = Checks::default();
        checks.run = ["exit 0", "exit 1", "exit 2"]
            .map(|line| Check::Command(line.into()))
            .into();
        let mut evidence = Evidence::default();
        Verifier::new(".").run_all(&checks, Duration::ZERO, &mut evidence);

        assert_eq!(
            evidence
                .checks
                .iter()
                .map(|run| run.check.as_str())
                .collect::<Vec<_>>(),
            ["exit 0", "exit 1"]
        );
        let rules: Vec<_> = evidence
            .findings
            .iter()
            .map(|finding| finding.rule.as_str())
            .collect();
        assert_eq!(rules, ["command-failed", "not-run"]);
    }
}
