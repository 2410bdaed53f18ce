//! Recognises a test runner's report that it ran nothing.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Lines of runners that treat an empty run as a success.
const EMPTY_AND_SUCCEEDED: &[&str] = &[
    r"test result: ok\. 0 passed; 0 failed",           // cargo
    r"(?:# |ℹ )pass 0$",                               // node --test
    r"0 passing\b",                                    // mocha
    r"No test(?:s| files) found, exiting with code 0", // jest, vitest
    r"Tests:?\s+(?:\d+ (?:skipped|todo)[ ,|]*)+(?:\d+ total|\(\d+\))$", // jest, vitest
    r"=*\s*\d+ skipped(?:, \d+ (?:deselected|warnings?))* in \d", // pytest
    r"=*\s*\d+(?:/\d+)? tests? collected(?: \(.*\))? in \d", // pytest --collect-only
    r"(?:\?|ok)\s+\S+\s.*\[no (?:test files|tests to run)\]", // go
    r"\S+\s+coverage: 0\.0% of statements$",           // go -cover
    r"0 pass$|ok \| 0 passed|\d+ skipped$",            // bun, deno, playwright
    r"Skipped!\s+- Failed:\s+0, Passed:\s+0,",         // dotnet
    r"No test (?:is available|matches the given testcase filter)", // dotnet
    r"(?:\[\w+\] )?(?:No tests to run\.|Tests are skipped\.|Tests run: 0,)", // maven
    r"> Task \S*:test (?:NO-SOURCE|SKIPPED)",          // gradle
    r"0 (?:examples|specs), 0 failures",               // rspec, jasmine
    r"No tests were found!!!",                         // ctest
    r"There are no tests to run",                      // mix
];

/// Lines of runners that have, or can be given, an exit code for an empty run.
const EMPTY_AND_FAILED: &[&str] = &[
    r"error: no tests to run|Summary \[.*\] 0 tests run", // nextest
    r"=*\s*(?:no tests ran|\d+ deselected(?:, \d+ warnings?)?|\d+ warnings?) in \d", // pytest
    r"Ran 0 tests in \d",                                 // unittest
    r"No test(?:s| files) found, exiting with code 1",    // jest, vitest
    r"(?i:error): No test(?:s| files| modules) found",    // mocha, playwright, deno
    r"No tests found!|No specs found$|No tests executed!", // bun, jasmine, phpunit
    r"error: regex .* matched 0 tests\.",                 // bun
    r"The following filters did not match any test files", // bun
    r"Could not find '[^']*'$",                           // node --test
    r"no packages to test$",                              // go
    r"Test run summary: Zero tests ran",                  // dotnet
    r"\[ERROR\].*No tests (?:matching pattern .* )?were executed!", // maven
    r"> No tests found for given includes|> .* did not discover any tests", // gradle
];

/// Lines that show that some test did run, whether it passed or not.
const SOME_RAN: &[&str] = &[
    r"test result: (?:ok\. [1-9]|FAILED)",
    r"Summary \[.*\] [1-9]\d*(?:/\d+)? tests? run",
    r"(?:# |ℹ )(?:pass|fail) [1-9]",
    r"(?:Tests:?|=+|FAILED \|)?\s*(?:\d+ (?:tests? )?\w+(?:,| \|) )*[1-9]\d* (?:pass|x?passed|passing|fail|x?failed|failing)\b",
    r"Ran [1-9]\d* tests? in ",
    // unittest counts a skipped class or subtest among the skips but not among the tests.
    r"[.s]*(?:s\.|\.s)[.s]*$|test.* \.\.\. ok$",
    r"ok \| [1-9]\d* passed",
    r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?:\s+coverage:[^\[\n]*)?$|--- (?:PASS|FAIL):",
    r"(?:Passed|Failed)!\s+- Failed:|Total tests: [1-9]|Test summary: total: [1-9]",
    r"(?:\[\w+\] )?Tests run: [1-9]",
    r"> Task \S*:\w*[tT]est(?: UP-TO-DATE| FROM-CACHE| FAILED)?$\n(?:[^\n]*\n)*?BUILD SUCCESSFUL",
    r"(?:\d+ \w+, )*[1-9]\d* (?:example|spec|test|doctest)s?, \d+ failures?|\d+% tests passed",
    r"OK \([1-9]|Tests: [1-9]\d*, Assertions: ",
];

/// Summaries that count skipped tests as run. Each captures the totals, then the skipped.
const TOTAL_AND_SKIPPED: &[&str] = &[
    r"Ran (\d+) tests? in \S+\s+OK \(skipped=(\d+)\)", // unittest
    r"Tests run: (\d+), Failures: 0, Errors: 0, Skipped: (\d+)", // maven
    r"(?:(\d+) doctests?, )?(\d+) (?:example|spec|test)s?, 0 failures, (\d+) (?:pending|skipped|excluded)", // rspec, jasmine, mix
    r"Test summary: total: (\d+), failed: 0, succeeded: 0, skipped: (\d+)", // dotnet
    r"Total tests: (\d+)\s+Skipped: (\d+)",                                 // dotnet
    r"Tests: (\d+), Assertions: 0, Skipped: (\d+)",                         // phpunit
];

/// Finds a line that starts with one of the patterns.
pub(super) fn any_line(patterns: &[&str]) -> Result<Regex, regex::Error> {
    // Monorepo tools put the package's name before each line, as in `web:test: `.
    Regex::new(&format!(
        r"(?m)^(?:\S+(?: test)?: )?[ \t]*(?:{})",
        patterns.join("|")
    ))
}

struct Patterns {
    total_and_skipped: Regex,
    go_package: Regex,
    go_empty_package: Regex,
    succeeded: Regex,
    failed: Regex,
    some_ran: Regex,
}

static PATTERNS: LazyLock<Result<Patterns, regex::Error>> = LazyLock::new(|| {
    Ok(Patterns {
        total_and_skipped: Regex::new(&TOTAL_AND_SKIPPED.join("|"))?,
        go_package: Regex::new(r"(?m)^ok\s.*$")?,
        // Given no package, Go leaves `[no tests to run]` off the line that says `ok`.
        go_empty_package: Regex::new(
            r"testing: warning: no tests to run\nPASS\n(?:coverage:.*\n)?ok\s.*",
        )?,
        succeeded: any_line(EMPTY_AND_SUCCEEDED)?,
        failed: any_line(EMPTY_AND_FAILED)?,
        some_ran: any_line(SOME_RAN)?,
    })
});

/// Whether an empty run explains this output and ending.
///
/// In `node --test && eslint .` it does not explain a failure, since that runner would have exited 0.
pub(super) fn found_no_tests(output: &str, succeeded: bool) -> bool {
    let Ok(patterns) = &*PATTERNS else {
        return false;
    };
    let rest = without_skipped_runs(patterns, output);
    let skipped_all = rest.len() < output.len();
    let reported = patterns.failed.is_match(output)
        || succeeded && (skipped_all || patterns.succeeded.is_match(output));
    reported && !patterns.some_ran.is_match(&rest)
}

/// Whether the output shows that some test ran.
pub(super) fn ran_tests(output: &str) -> bool {
    PATTERNS.as_ref().is_ok_and(|patterns| {
        patterns
            .some_ran
            .is_match(&without_skipped_runs(patterns, output))
    })
}

/// The output without the summaries of runs in which every test was skipped.
fn without_skipped_runs(patterns: &Patterns, output: &str) -> String {
    let rest = patterns.go_empty_package.replace_all(output, "");
    let rest = patterns
        .total_and_skipped
        .replace_all(&rest, |summary: &Captures<'_>| {
            let mut counts = counts_in(summary);
            let skipped = counts.pop().unwrap_or(0);
            if skipped >= counts.into_iter().fold(0, usize::saturating_add) {
                String::new()
            } else {
                summary.get(0).map_or("", |all| all.as_str()).to_owned()
            }
        });
    // Go says `ok` of a package whose tests were all skipped; only `-v` shows the difference.
    if output.contains("--- SKIP:") && !output.contains("--- PASS:") {
        return patterns.go_package.replace_all(&rest, "").into_owned();
    }
    rest.into_owned()
}

/// The numbers that a summary's pattern captured.
pub(super) fn counts_in(summary: &Captures<'_>) -> Vec<usize> {
    let groups = summary.iter().skip(1).flatten();
    groups
        .filter_map(|count| count.as_str().parse().ok())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::found_no_tests;

    const CARGO_EMPTY: &str =
        "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored; 3 filtered out\n";

    #[test]
    fn empty_runs_that_succeed() {
        for output in [
            CARGO_EMPTY,
            "ℹ tests 0\nℹ suites 0\nℹ pass 0\nℹ fail 0",
            "1..0\n# tests 0\n# pass 0\n# fail 0",
            "\n  0 passing (1ms)\n",
            "No tests found, exiting with code 0",
            "web:test: No test files found, exiting with code 0",
            "Tests:       2 skipped, 2 total",
            "      Tests  2 skipped (2)",
            "======= 2 skipped in 0.01s =======",
            "Ran 0 tests in 0.000s\n\nOK",
            "ss\n-----\nRan 2 tests in 0.000s\n\nOK (skipped=2)",
            "\texample.com/a\t\tcoverage: 0.0% of statements",
            "=== RUN   TestA\n--- SKIP: TestA (0.00s)\nPASS\nok  \texample.com/a\t0.002s",
            "[WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 2",
            "2 examples, 0 failures, 2 pending",
            "Ran 0 of 5 specs\n0 specs, 0 failures",
            "1 doctest, 2 tests, 0 failures, 3 excluded",
            "Tests: 2, Assertions: 0, Skipped: 2.",
            "t.py::test_sum\n\n1/9 tests collected (8 deselected) in 0.02s",
            "testing: warning: no tests to run\nPASS\nok  \texample.com/a\t0.002s",
            "Skipped! - Failed:     0, Passed:     0, Skipped:     2",
            " 0 pass\n 2 skip\n 0 fail\nRan 2 tests across 1 file.",
            "?   \texample.com/a\t[no test files]\nok  \texample.com/b\t0.002s [no tests to run]",
            "No test is available in /app/bin/App.dll.",
            "[INFO] No tests to run.\n[INFO] BUILD SUCCESS",
            "> Task :compileTestJava NO-SOURCE\n> Task :test NO-SOURCE\n\nBUILD SUCCESSFUL in 1s",
        ] {
            assert!(found_no_tests(output, true), "{output}");
        }
    }

    #[test]
    fn empty_runs_that_fail() {
        for output in [
            "     Summary [   0.000s] 0 tests run: 0 passed, 0 skipped\nerror: no tests to run",
            "collected 0 items\n\n===== no tests ran in 0.01s =====",
            "3 deselected in 0.01s",
            "error: regex \"sum\" matched 0 tests. Searched 1 file",
            "The following filters did not match any test files:\n sum",
            "Ran 0 tests in 0.000s\n\nNO TESTS RAN",
            "No tests found, exiting with code 1",
            "Error: No test files found: \"test\"",
            "> Task :test FAILED\n> No tests found for given includes: [Cart]\nBUILD FAILED",
        ] {
            assert!(found_no_tests(output, false), "{output}");
        }
    }

    #[test]
    fn one_test_anywhere_is_a_real_run() {
        for output in [
            "test result: ok. 10 passed; 0 failed; 0 ignored",
            "ok  \texample.com/b\t(cached)",
            "ok  \texample.com/b\t0.01s\tcoverage: 80.0% of statements",
            "# pass 3",
            "8 deselected, 1 xpassed in 0.05s",
            "1 doctest, 2 tests, 0 failures, 2 excluded",
            "Tests: 5, Assertions: 9, Skipped: 1.",
            "4 tests completed, 1 failed",
            "FAILED | 1 passed | 1 failed (9ms)",
            "  12 passing (4ms)",
            "Tests:       1 skipped, 4 passed, 5 total",
            "      Tests  4 passed (4)",
            "==== 4 passed, 1 skipped in 0.1s ====",
            "Ran 1 test in 0.1s",
            "Ran 10 tests in 0.1s\n\nOK (skipped=9)",
            "s.\n-----\nRan 1 test in 0.1s\n\nOK (skipped=1)",
            "ok  \texample.com/b\t0.01s\tcoverage: 0.0% of statements",
            "--- SKIP: TestA (0.00s)\n--- PASS: TestB (0.00s)\nok  \texample.com/a\t0.002s",
            "[WARNING] Tests run: 12, Failures: 0, Errors: 0, Skipped: 2",
            "Passed!  - Failed:     0, Passed:     3",
            "[INFO] Tests run: 4, Failures: 0",
            "> Task :app:test\n\nBUILD SUCCESSFUL in 2s",
        ] {
            assert!(
                !found_no_tests(&format!("{CARGO_EMPTY}{output}\n"), true),
                "{output}"
            );
        }
    }

    #[test]
    fn other_failures_are_not_excused() {
        for output in [
            "# pass 0\n# fail 0\nsrc/a.js: 'x' is never used",
            "?   \texample.com/a\t[no test files]\nFAIL\texample.com/b [build failed]",
            "collected 0 items / 1 error\n===== 1 error in 0.05s =====",
            "  0 passing (1ms)\n  1 failing",
        ] {
            assert!(!found_no_tests(output, false), "{output}");
        }
    }
}
