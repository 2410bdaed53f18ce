//! `uat`: a person tries a finished slice.

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::Args;
use gsd_cli::{Error, Gsd, Result, advice};
use gsd_core::model::{self, UatCase, UatResult};
use gsd_core::{Document, MilestoneId, RefusalKind, SliceRef};
use gsd_process::Cancel;
use serde_json::{Value, json};

use crate::app::{App, refused, signals};
use crate::screen::{self, Line, Person, Text, bold, dim, green, plain, red};

/// Try a finished slice by hand; what fails becomes fix work
///
/// At a terminal it asks about each case. Elsewhere it prints the script, and --pass and --fail record results.
#[derive(Args)]
#[command(after_help = "Examples:
  gsd uat M001
  gsd uat M001/S01 --pass 1 --fail 2 --note \"The total has no currency sign\"")]
pub(crate) struct Uat {
    /// A slice, or a milestone for all its slices; left out, the latest slice with cases to try
    id: Option<String>,
    /// Record that these cases passed
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pass: Vec<NonZeroUsize>,
    /// Record that these cases failed
    #[arg(long, value_name = "N", value_delimiter = ',', requires = "note")]
    fail: Vec<NonZeroUsize>,
    /// What happened instead: once, or once for each failure
    #[arg(
        long,
        value_name = "TEXT",
        allow_hyphen_values = true,
        requires = "fail"
    )]
    note: Vec<String>,
}

impl Uat {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        let gsd = app.gsd_for(self.id.as_deref())?;
        let interrupt = signals()?;
        let slice = advice::slice_to_try(&gsd, self.id.as_deref())?;
        let is_milestone = self
            .id
            .as_ref()
            .is_some_and(|id| id.trim().parse::<MilestoneId>().is_ok());
        let script = || gsd.project().uat(&slice).unwrap_or_default();
        let mut results = self.given()?;
        let is_walk = results.is_empty() && !app.json && screen::Stream::Out.is_terminal();
        let person = Person::at_terminal(&interrupt).filter(|_| is_walk);
        if is_milestone && results.is_empty() {
            return whole_milestone(app, &gsd, &slice, person.as_ref(), &interrupt);
        }
        if let Some(person) = &person {
            results = walk(person, &slice, &script()).results;
        }
        let fix = if results.is_empty() {
            None
        } else {
            gsd.record_uat(&slice, &results)?
        };

        let script = script();
        let code = app.print(&reply(&gsd, &slice, fix.as_ref()), |text| {
            if person.is_none() && results.is_empty() {
                print_script(text, &slice, &script);
            }
            conclude(text, &script.cases, fix.as_slice());
        })?;
        Ok(unless_interrupted(code, &interrupt))
    }

    /// The results on the command line, each by its case's index.
    fn given(&self) -> Result<Vec<(usize, UatResult)>> {
        if let Some(both) = self.pass.iter().find(|number| self.fail.contains(number)) {
            return Err(refused(
                RefusalKind::Invalid,
                format!("case {both} cannot both pass and fail"),
                "Give it one result.",
            ));
        }
        if self.note.len() > 1 && self.note.len() != self.fail.len() {
            return Err(refused(
                RefusalKind::Invalid,
                "the notes do not match the failures",
                "Give one --note, or one for each.",
            ));
        }
        let passes = self.pass.iter().map(|number| (number, UatResult::Pass));
        let failures = self
            .fail
            .iter()
            .zip(self.note.iter().cloned().map(UatResult::Fail).cycle());
        Ok(passes
            .chain(failures)
            .map(|(number, result)| (number.get() - 1, result))
            .collect())
    }
}

/// Every slice's script in turn. `latest` is the slice that `--pass` and `--fail` would apply to.
fn whole_milestone(
    app: &App,
    gsd: &Gsd,
    latest: &SliceRef,
    person: Option<&Person>,
    interrupt: &Cancel,
) -> Result<ExitCode> {
    let slices = advice::slices_to_try(gsd, &latest.milestone);
    let script = |slice: &SliceRef| gsd.project().uat(slice).unwrap_or_default();
    let is_rerun = slices
        .iter()
        .all(|slice| script(slice).cases.iter().all(has_passed));
    let mut fixes = Vec::new();
    for slice in &slices {
        let Some(person) = person else { break };
        if !is_rerun && script(slice).cases.iter().all(has_passed) {
            continue;
        }
        let walked = walk(person, slice, &script(slice));
        if !walked.results.is_empty() {
            fixes.extend(gsd.record_uat(slice, &walked.results)?);
        }
        if !walked.is_finished {
            break;
        }
    }

    let mut whole = reply(gsd, latest, None);
    whole["slices"] = slices.iter().map(|slice| reply(gsd, slice, None)).collect();
    let code = app.print(&whole, |text| {
        let mut cases = Vec::new();
        for slice in &slices {
            let script = script(slice);
            if person.is_none() {
                print_script(text, slice, &script);
                text.gap();
            }
            cases.extend(script.cases.iter().cloned());
        }
        conclude(text, &cases, &fixes);
    })?;
    Ok(unless_interrupted(code, interrupt))
}

fn reply(gsd: &Gsd, slice: &SliceRef, fix: Option<&SliceRef>) -> Value {
    let project = gsd.project();
    let script = project.uat(slice).unwrap_or_default();
    let path = project.path(&slice.into(), Document::Uat);
    json!({"ok": true, "id": slice, "path": path, "title": script.title, "cases": script.cases, "fix": fix})
}

fn print_script(text: &mut Text, slice: &SliceRef, script: &model::Uat) {
    introduce(text, slice, script);
    for (index, case) in script.cases.iter().enumerate() {
        describe(text, index, case);
    }
    text.gap();
    let command = format!("gsd uat {slice} --pass N --fail N --note TEXT");
    text.command("To record results:", command);
}

fn conclude(text: &mut Text, cases: &[UatCase], fixes: &[SliceRef]) {
    text.line(tally(cases));
    for fix in fixes {
        text.line(format!("{fix} will fix what failed."));
    }
    if !fixes.is_empty() {
        text.command("Next:", "gsd auto");
    }
}

fn unless_interrupted(code: ExitCode, interrupt: &Cancel) -> ExitCode {
    if interrupt.is_cancelled() {
        return Error::Interrupted.exit_code().into();
    }
    code
}

fn has_passed(case: &UatCase) -> bool {
    case.result == Some(UatResult::Pass)
}

/// What a person said of one script.
#[derive(Default)]
struct Walked {
    results: Vec<(usize, UatResult)>,
    /// They did not quit before its end.
    is_finished: bool,
}

/// Asks about the cases that have not passed, or when all have, about all of them again.
fn walk(person: &Person, slice: &SliceRef, script: &model::Uat) -> Walked {
    let is_rerun = script.cases.iter().all(has_passed);
    let ask = |question: &str| {
        let mut text = Text::new();
        text.line(bold(question));
        person.ask(&text)
    };
    let mut opening = Text::new();
    introduce(&mut opening, slice, script);
    screen::tell(&opening);

    let mut walked = Walked::default();
    for (index, case) in script
        .cases
        .iter()
        .enumerate()
        .filter(|(_, case)| is_rerun || !has_passed(case))
    {
        let mut text = Text::new();
        describe(&mut text, index, case);
        screen::tell(&text);
        let result = loop {
            match ask("Did it work? (y)es, (n)o, (s)kip or (q)uit")
                .map(|typed| typed.trim().to_lowercase())
                .as_deref()
            {
                Some("y" | "yes") => break Some(UatResult::Pass),
                Some("n" | "no") => match ask("What happened instead?") {
                    Some(seen) => break Some(UatResult::Fail(seen)),
                    None => return walked,
                },
                Some("s" | "skip") => break None,
                Some("q" | "quit") | None => return walked,
                Some(_) => {}
            }
        };
        walked.results.extend(result.map(|result| (index, result)));
    }
    walked.is_finished = true;
    walked
}

fn introduce(text: &mut Text, slice: &SliceRef, script: &model::Uat) {
    text.line(bold(format!("{slice} {}", script.title)));
    if !script.demo.is_empty() {
        text.line(&script.demo);
    }
}

fn describe(text: &mut Text, index: usize, case: &UatCase) {
    let result = match &case.result {
        Some(UatResult::Pass) => green("passed"),
        Some(UatResult::Fail(seen)) => red("failed") + ": " + seen,
        _ => Line::default(),
    };
    text.verbatim("");
    text.line(bold(format!("{}. {}", index + 1, case.name)) + "  " + result);
    for step in &case.steps {
        text.verbatim((dim("Do: ") + step).indent(2));
    }
    for expected in &case.expect {
        text.line((dim("Expect: ") + expected).indent(2));
    }
}

fn tally(cases: &[UatCase]) -> Line {
    let passed = cases
        .iter()
        .filter(|case| case.result == Some(UatResult::Pass))
        .count();
    let untried = cases.iter().filter(|case| case.result.is_none()).count();
    plain(format!(
        "{passed} passed, {} failed, {untried} to try.",
        cases.len() - passed - untried
    ))
}
