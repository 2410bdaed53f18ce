//! Runs one shell command and says what its ending means.

use std::io;

use gsd_core::{Finding, Masking};
use gsd_process::Ending;

use super::excerpt::{plain, quoting};
use super::{Outcome, Runner, empty_run, failed_tests, missing};

pub(super) fn run(runner: &Runner, line: &str) -> Outcome {
    if line.trim().is_empty() {
        return Outcome::found(Finding::warning(
            "empty-command",
            "",
            "an empty command proves nothing",
        ));
    }
    let finished = match gsd_process::run(runner.shell(line), &runner.limits(), &runner.cancel) {
        Ok(finished) => finished,
        Err(error) => return not_started(runner, line, &error),
    };
    let output = runner.redacted(plain(&finished.output));
    let failure = |rule: &str, what: String| {
        Finding::error(rule, "", quoting(format!("`{line}` {what}"), &output))
    };
    let code = match finished.ending {
        Ending::Exited(code) => code,
        Ending::Cancelled => return Outcome::INTERRUPTED,
        Ending::Signalled => {
            return Outcome::found(failure(
                "command-failed",
                "was ended by a signal".to_owned(),
            ));
        }
        Ending::TimedOut => {
            let remedy = "A check must exit by itself. If this one is only slow, raise `verification_timeout`.";
            let finding = failure(
                "timeout",
                format!("was stopped at its time limit of {:?}", runner.timeout),
            );
            return Outcome::found(finding.with_remedy(remedy));
        }
    };

    let outcome = if let Some(outcome) = missing::program(runner, line, code, &output) {
        outcome
    } else if !finished.truncated && empty_run::found_no_tests(&output, code == 0) {
        let finding = if code == 0 {
            Finding::warning(
                "no-tests",
                "",
                format!("`{line}` ran no tests, so it proves nothing"),
            )
        } else {
            failure(
                "no-tests",
                format!("found no tests and exited with code {code}"),
            )
        };
        Outcome::found(finding.with_remedy("Add a test that this command runs."))
    } else if code == 0 {
        unless_masked(line, &output)
    } else {
        Outcome::found(failure(
            "command-failed",
            format!("exited with code {code}"),
        ))
    };
    outcome.exited(code, output)
}

/// A command that cannot fail proves nothing by exiting 0, though its output may still show a failure.
fn unless_masked(line: &str, output: &str) -> Outcome {
    let Some(masking) = Masking::of(line) else {
        return Outcome::PASSED;
    };
    if empty_run::ran_tests(output) && failed_tests::reported_in(output) {
        let message = quoting(format!("`{line}` {masking}, and tests failed"), output);
        return Outcome::found(Finding::error("command-failed", "", message));
    }
    let message = format!("`{line}` {masking}, so it proves nothing");
    let finding = Finding::warning("cannot-fail", "", message);
    Outcome::found(finding.with_remedy("Drop that part of the command."))
}

pub(super) fn not_started(runner: &Runner, line: &str, error: &io::Error) -> Outcome {
    let problem = format!(
        "`{line}` could not be started in {}: {error}",
        runner.root.display()
    );
    match error.kind() {
        io::ErrorKind::InvalidInput | io::ErrorKind::ArgumentListTooLong => Outcome::found(
            Finding::error("bad-check", "", problem)
                .with_remedy("Correct the command in the plan."),
        ),
        _ => Outcome::broken(
            problem,
            "Make sure that the folder exists and that the system's shell runs.",
        ),
    }
}
