//! Whether a runner reports failed tests, and which.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::empty_run::{any_line, counts_in};

/// No more than this many failures are listed without a name.
const MAX_UNNAMED: usize = 1000;

/// Summaries. The groups of each add up to the number of failures.
const COUNT_LINES: &[&str] = &[
    // cargo test, and nextest
    r"test result: FAILED\. \d+ passed; (\d+) failed",
    r"Summary \[.*\] .* (\d+) failed",
    // node --test
    r"(?:# |ℹ )fail (\d+)$",
    // pytest, Jest, Vitest, Mocha, Bun, Deno, Playwright, Jasmine, RSpec, ExUnit and Gradle
    concat!(
        r"(?:Tests:?|Test Suites:|Test Files|=+|FAILED \|)? *(?:\d+ [a-z ]+(?:,| \|) )*",
        r"(\d+) (?:fail|failed|failing|failures?)(?:$|,| \|| \(| in \d)",
    ),
    r"=* *(?:\d+ [a-z ]+, )*(\d+) errors? in [\d.]+s",
    // unittest
    r"FAILED \((?:failures|errors)=(\d+)(?:, errors=(\d+))?",
    // Maven Surefire
    r"(?:\[\w+\] )?Tests run: \d+, Failures: (\d+)(?:, Errors: (\d+))?",
    // dotnet test
    r"Failed!\s+- Failed:\s+(\d+)",
    // PHPUnit
    r"Tests: \d+, Assertions: \d+(?:, Errors: (\d+))?(?:, Failures: (\d+))?",
    // CTest
    r"\d+% tests passed, (\d+) tests? failed",
];

/// Lines that tell of a failed test without counting.
const VERDICT_LINES: &[&str] = &[r"test result: FAILED", r"FAILED[ (]", r"--- FAIL:"];

/// How other runners count failures. A test's own title may read so too.
const HINT: &str = r"\b[1-9]\d* (?:failed|failing|failures?)\b";

/// One line of each runner's report. The groups make up the test's name, without times or numbers that
/// change from run to run. The first pattern that fits a line decides.
const FAILURE_LINES: &[&str] = &[
    // unittest
    r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+ \(.*)$",
    // pytest
    r"^(?:FAILED|ERROR) ((?:\S[^:]*\.py::)?[^\s(\[]+(?:\[.*?\])?)(?: - .*)?$",
    r"^(SUBFAILED.*? \S+::\S+)(?: - .*)?$",
    // cargo test
    r"^test (.+?)(?: \(line \d+\))? \.\.\. FAILED$",
    r"^---- (.+?)(?: \(line \d+\))? stdout ----$",
    // cargo nextest
    r"^\s*(?:TRY \d+ )?(?:FAIL|ABORT|SIG[A-Z]+|TIMEOUT) \[\s*[\d.]+s\] (?:\([^)]*\) )?(.+)$",
    // go test, where a package can fail outside any test, and two can use one name
    r"^\s*--- FAIL: (\S+)",
    r"^FAIL\s+(\S+ \[(?:build|setup) failed\])$",
    r"^FAIL\s+(\S+)\s+[\d.]+s$",
    // TAP, and node --test
    r"^\s*not ok \d+ (?:- )?((?:\\#|[^#])+)$",
    r"^\s*✖ (.+) \([\d.]+ms\)$",
    // Jest, which heads its captured logs in the same way
    r"^\s*● (?:Console|(.+))$",
    // Vitest
    r"^\s*FAIL\s+(\S.* (?:> .+|\[ .+ \]))$",
    // Jest's files, since all that cannot load get the same title
    r"^\s*FAIL +(\S.*\.[cm]?[jt]sx?)(?: \(.*\))?$",
    // Bun
    r"^\(fail\) (.+?)(?: \[[\d.]+m?s\])?$",
    // Playwright
    r"^\s*\d+\) (.+?):\d+:\d+( › .+?)(?: ─+)?$",
    // Mocha, RSpec, PHPUnit and ExUnit
    r"^\s*\d+\) (.+)$",
    // Maven Surefire
    r"^\[ERROR\] Tests run: ",
    r"^\[ERROR\] (\S.*?)\s+(?:-- )?Time elapsed: .*<<< (?:FAILURE|ERROR)!$",
    // Gradle
    r"^(\S+ > .+) FAILED$",
    // dotnet test
    r"^\s+Failed (\S.*) \[[^\]]*\]$",
    // CTest
    r"^\t *\d+ - .+ \((?:Skipped|Disabled)\)",
    r"^\t *\d+ - (.+) \([^()]+\)[^()]*$",
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let compiled = FAILURE_LINES.iter().map(|pattern| Regex::new(pattern));
    compiled.filter_map(Result::ok).collect()
});

static COUNTS: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| any_line(COUNT_LINES));
static VERDICTS: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| any_line(VERDICT_LINES));
static HINTS: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| Regex::new(HINT));

/// Whether a known runner says that a test failed.
pub(super) fn reported_in(output: &str) -> bool {
    counted_in(output) > 0 || VERDICTS.as_ref().is_ok_and(|lines| lines.is_match(output))
}

/// Whether any words suggest it. That is enough to sort a failure, but not to fail a check.
pub(super) fn hinted_in(output: &str) -> bool {
    reported_in(output) || HINTS.as_ref().is_ok_and(|words| words.is_match(output))
}

/// The fewest tests that failed. Summaries are not added up, since one may include another.
fn counted_in(output: &str) -> usize {
    let Ok(summaries) = &*COUNTS else {
        return 0;
    };
    let totals = summaries.captures_iter(output).map(|summary| {
        let counts = counts_in(&summary);
        counts.into_iter().fold(0, usize::saturating_add)
    });
    totals.max().unwrap_or(0)
}

/// Sorted, and each once. It is empty if the output names none.
///
/// Tests may share a name, or fail in a line that is not known here. So that none hides behind another's waiver,
/// the list is filled up to the runner's own count.
pub(super) fn named_in(output: &str) -> Vec<String> {
    let mut names: BTreeSet<String> = final_lines(output).filter_map(name_on).collect();
    if !names.is_empty() {
        let unnamed = counted_in(output).saturating_sub(names.len());
        let numbers = 1..=unnamed.min(MAX_UNNAMED);
        names.extend(numbers.map(|number| format!("unnamed failure {number}")));
    }
    names.into_iter().collect()
}

/// Leaves out the lines that only look like failures.
fn final_lines(output: &str) -> impl Iterator<Item = &str> {
    let mut is_after_summary = false;
    let mut is_pending = false;
    output.lines().map(str::trim_end).filter(move |line| {
        // RSpec and Jasmine number their pending tests as they do their failures.
        if line.starts_with("Pending:") {
            is_pending = true;
        } else if *line == "Failures:" || line.starts_with("Finished in ") {
            is_pending = false;
        }
        let is_numbered = line
            .trim_start()
            .starts_with(|first: char| first.is_ascii_digit());
        // Before nextest's summary, a try that failed may be followed by one that passes.
        is_after_summary |= line.trim_start().starts_with("Summary [");
        let is_early_try = !is_after_summary && line.trim_start().starts_with("TRY ");
        !(is_early_try || (is_pending && is_numbered))
    })
}

fn name_on(line: &str) -> Option<String> {
    let captures = PATTERNS.iter().find_map(|pattern| pattern.captures(line))?;
    let groups = captures.iter().skip(1).flatten();
    let name: String = groups.map(|group| group.as_str()).collect();
    let name = name.trim();
    (!name.is_empty()).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::{FAILURE_LINES, PATTERNS, hinted_in, named_in, reported_in};

    #[test]
    fn each_runners_failures_are_named_without_times() {
        assert_eq!(PATTERNS.len(), FAILURE_LINES.len());
        for (output, name) in [
            (
                "FAIL: test_sum (t.Cart.test_sum)\nFAILED (failures=1)",
                "test_sum (t.Cart.test_sum)",
            ),
            (
                "FAILED t/a.py::test_sum[1 - 2] - assert 1 == 2",
                "t/a.py::test_sum[1 - 2]",
            ),
            ("ERROR t/a.py - ImportError: no", "t/a.py"),
            (
                "test a::sum ... FAILED\ntest a::tax ... ok\n---- a::sum stdout ----",
                "a::sum",
            ),
            ("test src/a.rs - sum (line 4) ... FAILED", "src/a.rs - sum"),
            ("        FAIL [   0.004s] (1/3) shop a::sum", "shop a::sum"),
            ("    --- FAIL: TestSum/empty (0.00s)\nFAIL", "TestSum/empty"),
            ("FAIL\tshop/tax [build failed]", "shop/tax [build failed]"),
            ("not ok 3 - adds up\nnot ok 4 - later # TODO", "adds up"),
            ("✖ adds up (1.25ms)\n✖ failing tests:", "adds up"),
            ("  ● Cart › adds up\n  ● Console", "Cart › adds up"),
            (
                " FAIL  a.test.ts > cart > adds up",
                "a.test.ts > cart > adds up",
            ),
            ("(fail) cart > adds up [0.31ms]", "cart > adds up"),
            ("  1) CartTest::testSum", "CartTest::testSum"),
            ("Pending:\n  1) tax\nFailures:\n  1) sum", "sum"),
            (
                "[ERROR] a.CartTest.sum -- Time elapsed: 0.01 s <<< FAILURE!",
                "a.CartTest.sum",
            ),
            ("CartTest > sum() FAILED", "CartTest > sum()"),
            ("  Failed Shop.CartTests.Sum [12 ms]", "Shop.CartTests.Sum"),
            ("\t  2 - sum (Failed)", "sum"),
            (
                "\t  1 - tax (Skipped)\n\t  2 - a sum (Subprocess aborted) unit",
                "a sum",
            ),
            ("UNEXPECTED SUCCESS: test_sum (t.Cart)", "test_sum (t.Cart)"),
            ("FAILED t/a b.py::test_sum - assert 0", "t/a b.py::test_sum"),
            (
                "SUBFAILED(i=1) a.py::test_sum - no",
                "SUBFAILED(i=1) a.py::test_sum",
            ),
            ("panic: in init\nFAIL\tshop/tax\t0.1s", "shop/tax"),
            ("not ok 2 - bug \\#1", "bug \\#1"),
            ("FAIL src/a.test.js (5.1 s)", "src/a.test.js"),
            (" FAIL  |unit| a.test.ts > sum", "|unit| a.test.ts > sum"),
            (
                "  1) a.spec.js:4:7 › cart › sum ─────",
                "a.spec.js › cart › sum",
            ),
            (
                "[ERROR] Tests run: 1, Failures: 1, Time elapsed: 1 s <<< FAILURE!\n[ERROR] T.sum(int, int)[1] -- Time elapsed: 1 s <<< FAILURE!",
                "T.sum(int, int)[1]",
            ),
            (
                "  TRY 1 FAIL [ 0.1s] (───) shop flaky\n Summary [ 1s] 2 tests run: 1 passed, 1 failed\n  TRY 2 FAIL [ 0.1s] (2/2) shop sum",
                "shop sum",
            ),
        ] {
            assert_eq!(named_in(output), [name], "{output}");
        }
    }

    #[test]
    fn a_failure_that_shares_a_name_is_still_listed() {
        let output = "(fail) sum\n(fail) sum\n 2 fail\n";
        assert_eq!(named_in(output), ["sum", "unnamed failure 1"]);
        assert_eq!(named_in(" 2 fail\n"), [""; 0]);
    }

    #[test]
    fn a_summary_reports_failures_and_a_title_does_not() {
        for output in [
            "== 7 failed, 2 passed in 0.15s ==",
            "2 passed, 1 error in 0.15s",
            "web:test: Tests:       1 failed, 4 passed, 5 total",
            "      Tests  1 failed | 4 passed (5)",
            "  1 failing",
            "ℹ fail 4",
            "5 examples, 1 failure",
            "4 tests completed, 1 failed",
            "[ERROR] Tests run: 2, Failures: 0, Errors: 1, Skipped: 0",
            "Failed!  - Failed:     1, Passed:     2",
            "Tests: 5, Assertions: 9, Failures: 1.",
            "75% tests passed, 1 tests failed out of 4",
            "--- FAIL: TestSum (0.00s)",
        ] {
            assert!(reported_in(output), "{output}");
        }
        let passing = "  ✔ locks after 3 failed logins\n  1 passing (2ms)\n# fail 0";
        assert!(!reported_in(passing) && hinted_in(passing));
    }

    #[test]
    fn a_compiler_or_linter_names_no_test() {
        let output = "error[E0425]: cannot find value\na.py:3:1: F401 unused import\nFAILED\n";
        assert_eq!(named_in(output), [""; 0]);
    }
}
