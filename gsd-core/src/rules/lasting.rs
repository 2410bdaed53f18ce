//! Checks that outlive their task: at every later landing of the milestone, and then in the project.

use super::checks::{recorded_verdict, retired};
use super::faults::plain;
use super::notes::edit_notes;
use crate::model::{RetiredCheck, Status, Superseded};
use crate::{Check, Draft, ItemId, MilestoneId, Project, SliceRef, Verdict};

/// A check that gsd saw pass when an item closed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EarlierCheck {
    /// The task or slice whose plan declares it.
    pub item: ItemId,
    /// The check.
    pub check: Check,
}

/// The checks of a milestone's finished tasks and slices that must go on passing, oldest first.
pub fn earlier_checks(project: &Project, milestone: &MilestoneId) -> Vec<EarlierCheck> {
    let mut earlier = Vec::new();
    for entry in &project.roadmap(milestone).unwrap_or_default().slices {
        let slice = milestone.slice(&entry.id);
        let is_waived = recorded_verdict(project, &(&slice).into()) == Some(Verdict::Waived);
        if entry.status != Status::Skipped && !is_waived {
            earlier.extend(passed_in_slice(project, &slice));
        }
    }
    let superseded = retired(project, milestone);
    let retired_checks = retired_checks(project, milestone);
    earlier.retain(|EarlierCheck { check, .. }| {
        let label = check.label();
        !retired_checks
            .iter()
            .any(|it| it.check.trim() == label.trim())
            && !superseded.iter().any(|entry| mentions(&label, entry))
    });
    earlier
}

/// The commands that gsd adopted for the project and that this milestone has retired. A command that
/// a person chose is theirs alone to remove.
pub(super) fn retired_project_commands(project: &Project, milestone: &MilestoneId) -> Vec<String> {
    let retired = retired_checks(project, milestone).into_iter();
    let mut commands: Vec<_> = retired.map(|retired| retired.check).collect();
    commands.retain(|command| was_adopted(project, command));
    commands
}

/// Whether a plan of `milestone` may retire the check with this label.
pub(super) fn can_retire(project: &Project, milestone: &MilestoneId, label: &str) -> bool {
    let is_named = |check: &Check| check.label().trim() == label.trim();
    let roadmap = project.roadmap(milestone).unwrap_or_default();
    let mut passed = (roadmap.slices.iter())
        .flat_map(|slice| passed_in_slice(project, &milestone.slice(&slice.id)));
    passed.any(|earlier| is_named(&earlier.check)) || was_adopted(project, label)
}

/// Makes a finished milestone's lasting commands the project's, and drops those that it retired.
pub fn adopt_lasting_commands(draft: &mut Draft, milestone: &MilestoneId) -> Vec<String> {
    let preferences = draft.preferences();
    let retired = retired_project_commands(draft, milestone);
    let mut commands = preferences.verification_commands.clone();
    commands.retain(|command| !retired.contains(command));

    let mut adopted = Vec::new();
    for command in lasting_commands(draft, milestone) {
        let is_known = commands.contains(&command) || preferences.slice_commands.contains(&command);
        if !is_known && !retired.contains(&command) {
            commands.push(command.clone());
            adopted.push(command);
        }
    }
    if commands != preferences.verification_commands {
        draft.set_verification_commands(&commands);
    }
    if !adopted.is_empty() {
        draft.merge_by_union("/PREFERENCES.md");
        edit_notes(draft, Some(&milestone.into()), |notes| {
            notes.adopted_commands.extend(adopted.clone());
        });
    }
    adopted
}

/// Takes back the commands adopted from a milestone, since the work that they check is being undone.
pub(super) fn drop_adopted_commands(draft: &mut Draft, milestone: &MilestoneId) {
    let id = ItemId::from(milestone);
    let adopted = draft.notes(Some(&id)).adopted_commands.clone();
    if adopted.is_empty() {
        return;
    }
    let mut commands = draft.preferences().verification_commands.clone();
    commands.retain(|command| !adopted.contains(command));
    draft.set_verification_commands(&commands);
    edit_notes(draft, Some(&id), |notes| notes.adopted_commands.clear());
}

/// The roadmap's contract and integration commands. A project that would still have none takes the
/// slices' commands, or failing those the tasks'.
fn lasting_commands(project: &Project, milestone: &MilestoneId) -> Vec<String> {
    let roadmap = project.roadmap(milestone).unwrap_or_default();
    let verification = &roadmap.verification;
    let of_roadmap = commands_among(
        verification
            .contract
            .iter()
            .chain(&verification.integration),
    );
    let preferences = project.preferences();
    let is_guarded =
        !preferences.verification_commands.is_empty() || !preferences.slice_commands.is_empty();
    if !of_roadmap.is_empty() || is_guarded {
        return of_roadmap;
    }
    let earlier = earlier_checks(project, milestone);
    let of_slices = earlier
        .iter()
        .filter(|it| matches!(it.item, ItemId::Slice(_)));
    let of_slices = commands_among(of_slices.map(|it| &it.check));
    if !of_slices.is_empty() {
        return of_slices;
    }
    commands_among(earlier.iter().map(|it| &it.check))
}

fn commands_among<'a>(checks: impl Iterator<Item = &'a Check>) -> Vec<String> {
    let commands = checks.filter_map(|check| match check {
        Check::Command(command) => Some(command.clone()),
        Check::Behaviour(_) => None,
    });
    commands.collect()
}

fn passed_in_slice(project: &Project, slice: &SliceRef) -> Vec<EarlierCheck> {
    let plan = project.slice_plan(slice).unwrap_or_default();
    let mut passed = Vec::new();
    for entry in plan.tasks.iter().filter(|it| it.status == Status::Done) {
        let id = ItemId::from(slice.task(&entry.id));
        if let Some(task) = project.task(&id) {
            passed.extend(seen_to_pass(project, &id, &task.verify));
        }
    }
    passed.extend(seen_to_pass(project, &slice.into(), &plan.verify));
    passed
}

/// Another tool's work may never have passed its checks, so only gsd's own evidence counts.
fn seen_to_pass(project: &Project, id: &ItemId, declared: &[Check]) -> Vec<EarlierCheck> {
    if declared.is_empty() {
        return Vec::new();
    }
    let summary = project.summary(id);
    let Some(evidence) = summary.as_ref().and_then(|it| it.evidence.as_ref()) else {
        return Vec::new();
    };
    let has_passed = |check: &&Check| {
        let label = check.label();
        (evidence.checks.iter()).any(|run| run.check == label && run.verdict == Verdict::Pass)
    };
    let earlier = |check: &Check| EarlierCheck {
        item: id.clone(),
        check: check.clone(),
    };
    declared.iter().filter(has_passed).map(earlier).collect()
}

fn retired_checks(project: &Project, milestone: &MilestoneId) -> Vec<RetiredCheck> {
    let roadmap = project.roadmap(milestone).unwrap_or_default();
    (roadmap.slices.iter())
        .filter(|slice| slice.status != Status::Skipped)
        .filter_map(|slice| project.slice_plan(&milestone.slice(&slice.id)))
        .flat_map(|plan| plan.retires.clone())
        .collect()
}

fn was_adopted(project: &Project, command: &str) -> bool {
    project.milestones().iter().any(|milestone| {
        let notes = project.notes(Some(&(&milestone.id).into()));
        notes.adopted_commands.iter().any(|it| it == command)
    })
}

/// Whether a check names a retired export, or a wholly retired file by its path or as a module. Such a
/// check goes with the promise that it proved.
fn mentions(label: &str, retired: &Superseded) -> bool {
    let is_word_part = |letter: char| letter.is_alphanumeric() || letter == '_';
    let has_word = |word: &str| {
        label.match_indices(word).any(|(at, _)| {
            !label[..at].ends_with(is_word_part)
                && !label[at + word.len()..].starts_with(is_word_part)
        })
    };
    if !retired.exports.is_empty() {
        return retired.exports.iter().any(|name| has_word(name));
    }
    let path = plain(&retired.path);
    let module = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    !module.is_empty() && (has_word(module) || has_word(&module.replace('/', ".")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_goes_with_the_export_or_file_that_it_names() {
        let retired = |exports: &[&str]| Superseded {
            path: "shop/tax.py".to_owned(),
            exports: exports.iter().map(ToString::to_string).collect(),
            reason: String::new(),
        };
        let check = "python3 -c 'from shop.tax import vat_rate'";
        assert!(mentions(check, &retired(&["vat_rate"])));
        assert!(!mentions(check, &retired(&["vat"])));
        assert!(mentions(check, &retired(&[])));
        assert!(mentions("python3 shop/tax.py", &retired(&[])));
        assert!(!mentions("python3 shop/taxes.py", &retired(&[])));
    }
}
