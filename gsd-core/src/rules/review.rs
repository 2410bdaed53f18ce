//! What becomes of a reviewer's findings: a fix task for those that gsd saw hold, and a person for the rest.

use super::faults::{Faults, plain};
use super::fix::append_task;
use super::notes::edit_notes;
use super::roadmap::headline;
use super::{Accepted, gates, not_ready};
use crate::action::{CompleteSlice, FindingInput};
use crate::model::{ReviewFinding, SlicePlan, Status, Task};
use crate::{Check, Codebase, Draft, Finding, ItemId, Project, Refusal, SliceRef};

/// Each may cost two runs of a command.
const MAX_FINDINGS: usize = 30;

/// What running a finding's `check` showed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Proof {
    /// The finding has no check.
    NoCheck,
    /// The check passed, so it does not show the fault.
    Passed,
    /// The check failed for this reason, which is not the fault.
    Broken(String),
    /// The check failed because of the code, with this output.
    Failed(String),
}

/// A reviewer's finding, with what its check showed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TestedFinding {
    /// As the reviewer sent it.
    pub finding: FindingInput,
    /// What its check showed.
    proof: Proof,
}

impl TestedFinding {
    /// A finding with that result.
    pub fn new(finding: FindingInput, proof: Proof) -> Self {
        Self { finding, proof }
    }

    /// Whether gsd saw the fault.
    pub fn is_proven(&self) -> bool {
        matches!(self.proof, Proof::Failed(_))
    }
}

impl FindingInput {
    /// Its check, unless that is missing or blank.
    pub fn command(&self) -> Option<&str> {
        self.check
            .as_deref()
            .filter(|check| !check.trim().is_empty())
    }

    /// The same, in the form that replies and events use.
    pub fn to_warning(&self) -> Finding {
        let mut finding = Finding::warning("review", plain(&self.path), self.message.trim());
        finding.line = self.line;
        finding
    }

    fn place(&self) -> String {
        match self.line {
            Some(line) => format!("{}:{line}", plain(&self.path)),
            None => plain(&self.path).to_owned(),
        }
    }
}

/// Refuses a review whose input is wrong, before any of its checks runs.
pub fn check_review(code: &dyn Codebase, input: &CompleteSlice) -> Result<(), Refusal> {
    let mut faults = Faults::new(code);
    faults
        .found
        .extend(gates::misplaced(gates::AT_CLOSING, &input.gates));
    if input.findings.len() > MAX_FINDINGS {
        let message = format!("`findings` may hold {MAX_FINDINGS}: send the most serious");
        faults.error("input", message);
    }
    for finding in &input.findings {
        faults.path("findings", &finding.path);
        if finding.command().is_some_and(|check| check.contains('\0')) {
            faults.error("bad-check", "findings: a `check` holds a NUL");
        }
    }
    Accepted::unless_errors(faults.found).map(drop)
}

/// Leaves findings for a person, each in place of an earlier copy. One that a finished task has fixed is dropped.
pub fn record_findings(draft: &mut Draft, slice: &SliceRef, tested: &[TestedFinding]) {
    let mut open = Vec::new();
    for TestedFinding { finding, proof } in tested {
        let result = match proof {
            Proof::NoCheck => None,
            Proof::Passed if was_fixed(draft, slice, finding) => continue,
            Proof::Passed => Some("its check passes".to_owned()),
            Proof::Broken(why) => Some(format!("its check is broken: {why}")),
            Proof::Failed(_) => Some("its check fails, and no task has fixed it".to_owned()),
        };
        open.push(ReviewFinding {
            slice: slice.clone(),
            place: finding.place(),
            message: finding.message.trim().to_owned(),
            check: finding.command().map(str::to_owned),
            result,
        });
    }
    if open.is_empty() {
        return;
    }
    edit_notes(draft, Some(&slice.into()), |notes| {
        for new in open {
            let same = |known: &&mut ReviewFinding| {
                known.slice == *slice && known.message == new.message && known.place == new.place
            };
            match notes.findings.iter_mut().find(same) {
                Some(known) => *known = new,
                None => notes.findings.push(new),
            }
        }
    });
}

/// Appends one task that carries the proven findings and their checks, and leaves the others for a person.
pub fn add_review_fix_task(
    draft: &mut Draft,
    slice: &SliceRef,
    tested: &[TestedFinding],
) -> Result<ItemId, Refusal> {
    let plan = draft
        .slice_plan(slice)
        .ok_or_else(|| not_ready(format!("{slice} has no plan")))?;
    let mut task = Task {
        title: "Fix what the review found".to_owned(),
        goal: format!(
            "The review of {slice} found the faults below, each with a command that fails because of it. Fix each \
             cause for all inputs, not only the command's, and add a test where the project has tests."
        ),
        ..Task::default()
    };
    let mut proven = Vec::new();
    let mut others = Vec::new();
    for one in tested {
        let (Proof::Failed(output), Some(command)) = (&one.proof, one.finding.command()) else {
            others.push(one.clone());
            continue;
        };
        let finding = &one.finding;
        let fault = format!(
            "{}: {}\n\n{output}",
            finding.place(),
            finding.message.trim()
        );
        task.fixes.push(fault.trim_end().to_owned());
        add_once(&mut task.verify, Check::Command(command.to_owned()));
        add_once(&mut task.files, plain(&finding.path).to_owned());
        proven.push(finding);
    }
    if let [only] = proven.as_slice() {
        task.title = headline(&format!("Fix: {}", only.message.trim()));
    }
    forget_findings(draft, slice, |known| {
        let is_same = |finding: &&FindingInput| {
            finding.message.trim() == known.message && finding.place() == known.place
        };
        proven.iter().any(is_same)
    });
    record_findings(draft, slice, &others);
    Ok(append_task(draft, slice, SlicePlan::clone(&plan), &task))
}

/// Drops those findings of a slice that no longer apply.
pub(super) fn forget_findings(
    draft: &mut Draft,
    slice: &SliceRef,
    is_obsolete: impl Fn(&ReviewFinding) -> bool,
) {
    let item = ItemId::from(slice);
    let goes = |known: &ReviewFinding| known.slice == *slice && is_obsolete(known);
    if draft.notes(Some(&item)).findings.iter().any(goes) {
        edit_notes(draft, Some(&item), |notes| {
            notes.findings.retain(|known| !goes(known))
        });
    }
}

/// Whether a finished fix task of the slice carried this finding's check.
fn was_fixed(project: &Project, slice: &SliceRef, finding: &FindingInput) -> bool {
    let check = Check::Command(finding.command().unwrap_or_default().to_owned());
    let plan = project.slice_plan(slice).unwrap_or_default();
    plan.tasks
        .iter()
        .filter(|entry| entry.status == Status::Done)
        .filter_map(|entry| project.task(&slice.task(&entry.id).into()))
        .any(|task| !task.fixes.is_empty() && task.verify.contains(&check))
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
