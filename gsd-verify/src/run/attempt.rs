//! One run of one check, and how far it got.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::{empty_run, excerpt, failed_tests};

/// What compilers and module loaders say when no test can start.
const BUILD_ERRORS: &str = concat!(
    r"error\[E\d+\]|error: could not compile|error (?:TS|CS)\d+|\[(?:build|setup) failed\]",
    r"|COMPILATION ERROR|Compilation failed|\.(?:java|go|c|cc|cpp):\d+(?::\d+)?: (?:error|undefined):",
    r"|\b(?:Syntax|Indentation|Import|ModuleNotFound|Load)Error\b|MODULE_NOT_FOUND",
    r"|Cannot find module|Failed to (?:resolve import|load url)",
);

/// Signs that an assertion, and not an accident, failed.
const ASSERTIONS: &str = r"(?m)Assertion(?:Failed)?Error|ERR_ASSERTION|assertion.*failed|^E\s+(?:assert|Failed:)|expect\(|Expected";

/// What a caller raises on getting a value that it cannot use.
const CRASHES: &str = r"\b(?:Type|Attribute|Key|Index|Reference|NoMethod)Error\b|Null(?:Pointer|Reference)Exception|panic: runtime error";

/// How a check went when it was run by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attempt {
    /// How far it got.
    pub result: AttemptResult,
    /// Of a command that exited.
    pub exit_code: Option<i32>,
    /// What a command printed, without escape codes, or why a behaviour check failed.
    pub output: String,
    /// How long it took.
    pub elapsed: Duration,
}

/// How far a check got. The kinds of failure are told apart by the words of common tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AttemptResult {
    /// It succeeded.
    Passed,
    /// Its test runner found nothing to run.
    NoTests,
    /// A test or an assertion failed.
    TestsFailed,
    /// It raised an error such as `TypeError`, with no sign of a failed assertion.
    Crashed,
    /// The code did not compile or load.
    DidNotBuild,
    /// It failed in some other way.
    Failed,
    /// It was stopped at its time limit.
    TimedOut,
    /// It was interrupted, or this machine cannot run it.
    NotRun,
}

impl Attempt {
    /// Whether it ran to its end and failed.
    pub fn is_failure(&self) -> bool {
        use AttemptResult::{Crashed, DidNotBuild, Failed, TestsFailed};
        matches!(self.result, TestsFailed | Crashed | DidNotBuild | Failed)
    }

    /// The tests that its runner reports as failed, if it names them. Where it counts more than it tells apart, the
    /// rest are `unnamed failure 1` and so on.
    pub fn failed_tests(&self) -> Vec<String> {
        failed_tests::named_in(&self.output)
    }

    /// Whether it succeeded, if only by finding no tests.
    pub(crate) fn succeeded(&self) -> bool {
        self.result == AttemptResult::Passed
            || self.result == AttemptResult::NoTests && self.exit_code == Some(0)
    }

    /// Whether a known test runner reported running a test.
    pub(crate) fn ran_tests(&self) -> bool {
        empty_run::ran_tests(&self.output)
    }

    /// `message`, followed by the useful part of the output.
    pub(crate) fn quoted_after(&self, message: String) -> String {
        excerpt::quoting(message, &self.output)
    }
}

struct Patterns {
    build_errors: Regex,
    assertions: Regex,
    crashes: Regex,
}

static PATTERNS: LazyLock<Result<Patterns, regex::Error>> = LazyLock::new(|| {
    Ok(Patterns {
        build_errors: Regex::new(BUILD_ERRORS)?,
        assertions: Regex::new(ASSERTIONS)?,
        crashes: Regex::new(CRASHES)?,
    })
});

/// The kind of failure that a command's output tells of.
pub(super) fn failure_in(output: &str) -> AttemptResult {
    let Ok(patterns) = &*PATTERNS else {
        return AttemptResult::Failed;
    };
    let has_failed_tests = failed_tests::hinted_in(output);
    let has_assertion = patterns.assertions.is_match(output);
    if has_failed_tests && has_assertion {
        AttemptResult::TestsFailed
    } else if patterns.build_errors.is_match(output) {
        AttemptResult::DidNotBuild
    } else if output.contains("AssertionError") {
        AttemptResult::TestsFailed
    } else if patterns.crashes.is_match(output) {
        AttemptResult::Crashed
    } else if has_failed_tests {
        AttemptResult::TestsFailed
    } else {
        AttemptResult::Failed
    }
}

#[cfg(test)]
mod tests {
    use super::AttemptResult::{Crashed, DidNotBuild, Failed, TestsFailed};

    #[test]
    fn a_failed_assertion_is_told_from_other_failures() {
        for (output, result) in [
            (
                "AssertionError: 0 != 5\nRan 1 test in 0.1s\n\nFAILED (failures=1)",
                TestsFailed,
            ),
            (
                "Traceback (most recent call last):\nAssertionError",
                TestsFailed,
            ),
            (
                "assertion `left == right` failed\ntest result: FAILED. 0 passed; 1 failed",
                TestsFailed,
            ),
            (
                "--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 0",
                TestsFailed,
            ),
            (
                "TypeError: 'int' object is not iterable\nFAILED (errors=1)",
                Crashed,
            ),
            (
                "ImportError: cannot import name 'sum'\nFAILED (errors=1)",
                DidNotBuild,
            ),
            (
                "error[E0277]: the trait bound `Cart: Default` is not satisfied",
                DidNotBuild,
            ),
            (
                "src/a.ts(3,5): error TS2554: Expected 2 arguments",
                DidNotBuild,
            ),
            (
                "==== 4 passed in 0.1s ====\nCoverage failure: total of 60 is less than 90",
                Failed,
            ),
            (
                "test result: ok. 3 passed; 0 failed\nDiff in src/lib.rs:4",
                Failed,
            ),
        ] {
            assert_eq!(super::failure_in(output), result, "{output}");
        }
    }
}
