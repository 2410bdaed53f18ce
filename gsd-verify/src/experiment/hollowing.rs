//! Hollowing: with the body of a function that the task wrote emptied, a check must fail.

use gsd_core::{Checks, ExperimentKind, ExperimentResult, Finding};

use super::trial::Noticed;
use super::{Alteration, Experiments, text_now, text_of};
use crate::assignment::Origin;
use crate::code::words;
use crate::{
    Assignment, AttemptResult, CannotHollow, ChangedFunction, ChangedTest, FileChange, PathKind,
    changed_functions, hollow_function, paths, with_tests_from,
};

/// Each costs a run of the checks.
const MAX_TARGETS: usize = 8;

/// A function, or the changed methods of one type, to be emptied together.
#[derive(Debug)]
struct Target {
    name: String,
    functions: Vec<ChangedFunction>,
    /// The task's tests mention it, and so claim to test it.
    is_mentioned: bool,
}

impl Experiments<'_> {
    pub(super) fn hollowing(
        &mut self,
        assignment: &Assignment,
        changes: &[FileChange],
        tests: &[ChangedTest],
    ) {
        let targets = targets(assignment, self.checks, changes, tests);
        let mut unnoticed = Vec::new();
        for (index, target) in targets.iter().enumerate() {
            let subject = format!("{} in {}", target.name, target.functions[0].path);
            let noticed = if index >= MAX_TARGETS
                || self.started.elapsed() > self.verifier.time_limit()
            {
                Noticed::Unknown("it was not tried, to save time".to_owned())
            } else {
                match target.hollowed(changes) {
                    Ok(alteration) => self
                        .expect_failure(&format!("with `{}` emptied", target.name), &[alteration]),
                    Err(why) => Noticed::Unknown(why.to_string()),
                }
            };
            let kind = ExperimentKind::Hollowing;
            match noticed {
                Noticed::Unknown(why) => {
                    self.record(kind, &subject, ExperimentResult::Inconclusive, why)
                }
                Noticed::Yes(run) if run.attempt.result == AttemptResult::Crashed => {
                    self.record(kind, &subject, ExperimentResult::Inconclusive, run.excuse());
                }
                Noticed::Yes(run) => {
                    let detail = format!("`{}` fails with its body emptied", run.check.label());
                    self.record(kind, &subject, ExperimentResult::Held, detail);
                }
                Noticed::No(_) => {
                    self.record(
                        kind,
                        &subject,
                        ExperimentResult::Failed,
                        "no check fails with its body emptied",
                    );
                    unnoticed.push(target);
                }
            }
        }
        // Tests need not cover everything. They must cover something, and whatever they mention.
        let tests_nothing = unnoticed.len() == targets.len();
        for target in unnoticed {
            let ChangedFunction { path, line, .. } = &target.functions[0];
            let name = &target.name;
            let finding = if target.is_mentioned || tests_nothing {
                let message = format!(
                    "every check still passes with the body of `{name}` emptied, so its tests prove nothing"
                );
                Finding::justifiable("vacuous-test", path, message)
                    .with_remedy(format!("Add a test that the checks run, which calls the real `{name}` and asserts on what it returns or does."))
            } else {
                Finding::warning("untested", path, format!("no check exercises `{name}`"))
            };
            self.evidence.findings.push(finding.at(*line));
        }
    }
}

impl Target {
    fn hollowed(&self, changes: &[FileChange]) -> Result<Alteration, CannotHollow> {
        let path = &self.functions[0].path;
        let mut text = text_now(changes, path)
            .ok_or(CannotHollow::Unparsed)?
            .to_owned();
        let mut outcome = Err(CannotHollow::NotAFunction);
        for function in &self.functions {
            match hollow_function(path, &text, &function.name) {
                Ok(hollowed) => {
                    text = hollowed.text;
                    outcome = Ok(());
                }
                Err(why) => outcome = outcome.or(Err(why)),
            }
        }
        outcome.map(|()| Alteration::write(path, text))
    }
}

/// What to empty, with those that the tests mention first.
fn targets(
    assignment: &Assignment,
    checks: &Checks,
    changes: &[FileChange],
    tests: &[ChangedTest],
) -> Vec<Target> {
    let test_code = test_code(changes);
    if test_code.trim().is_empty() {
        return Vec::new();
    }
    let functions = changed_functions(changes);
    let mut targets = grouped(&functions, &test_code, |function| {
        required_as(checks, function)
    });
    if targets.is_empty() {
        targets = grouped(&functions, &test_code, |function| {
            let owner = function.name.split('.').next()?;
            function.is_new.then(|| owner.to_owned())
        });
        // A plan that requires no export has not said what must be tested.
        targets.retain(|target| assignment.origin != Origin::Plan || target.is_mentioned);
    }
    // A helper or an input among the tests claims nothing about a function that it does not mention.
    targets.retain(|target| target.is_mentioned || !tests.is_empty());
    targets.sort_by_key(|target| !target.is_mentioned);
    targets
}

/// One target for each name that `name_of` gives in each file.
fn grouped(
    functions: &[ChangedFunction],
    test_code: &str,
    name_of: impl Fn(&ChangedFunction) -> Option<String>,
) -> Vec<Target> {
    let mut targets: Vec<Target> = Vec::new();
    for function in functions {
        let Some(name) = name_of(function) else {
            continue;
        };
        let is_mentioned = words::names(&function.name)
            .next_back()
            .is_some_and(|last| words::has(test_code, last));
        let same =
            |target: &&mut Target| target.name == name && target.functions[0].path == function.path;
        match targets.iter_mut().find(same) {
            Some(target) => {
                target.functions.push(function.clone());
                target.is_mentioned |= is_mentioned;
            }
            None => targets.push(Target {
                name,
                functions: vec![function.clone()],
                is_mentioned,
            }),
        }
    }
    for target in &mut targets {
        if let [only] = &target.functions[..] {
            target.name.clone_from(&only.name);
        }
    }
    targets
}

/// The export that the plan requires, and that this function is or belongs to.
fn required_as(checks: &Checks, function: &ChangedFunction) -> Option<String> {
    let artifacts = checks.artifacts.iter();
    let of_file = artifacts.filter(|it| {
        paths::join("", &it.path).is_some_and(|path| paths::is_within(&function.path, &path))
    });
    let mut exports = of_file
        .flat_map(|artifact| &artifact.exports)
        .map(|name| name.replace("::", "."));
    exports.find(|name| function.name == *name || function.name.starts_with(&format!("{name}.")))
}

/// The test code that the task wrote or changed, whether or not a runner would collect it.
fn test_code(changes: &[FileChange]) -> String {
    let mut code = String::new();
    // A test of types cannot notice what a body does.
    for change in changes
        .iter()
        .filter(|change| !paths::is_type_test(&change.path))
    {
        let now = text_of(&change.after).unwrap_or_default();
        let before = text_of(&change.before).unwrap_or_default();
        if PathKind::of(&change.path) == PathKind::Test {
            code += now;
        } else if let Some(inline) = with_tests_from(&change.path, "", now)
            && Some(&inline) != with_tests_from(&change.path, "", before).as_ref()
        {
            code += &inline;
        }
        code.push('\n');
    }
    code
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_of_types_makes_no_claim_about_a_body() {
        let code_in =
            |path: &str| test_code(&[FileChange::new(path, None, Some(b"area({});".into()))]);
        assert_eq!(code_in("src/area.test.ts").trim(), "area({});");
        assert_eq!(code_in("src/area.test-d.ts"), "");
    }
}
