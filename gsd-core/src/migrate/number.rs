//! The numbers of phases and plans, as 1.x writes them in names.

use super::text::regex;
use crate::SliceId;

/// A phase keeps its number as a slice: `7.1` is `S07.1`.
pub(super) fn phase_id(number: &str) -> Option<SliceId> {
    format!("S{number}").parse().ok()
}

/// 1.x keeps ideas for later under the numbers 999.1, 999.2 and so on.
pub(super) fn is_backlog(phase: &SliceId) -> bool {
    phase.number() == 999
}

/// The phase that a name starts with, and the rest: `02.1-hotfix`, `phase-12`, `CK-01-setup`, `03-01-PLAN.md`.
pub(super) fn leading_phase(name: &str) -> Option<(SliceId, &str)> {
    let pattern = regex!(r"^(?:(?i:phase)[-_ ]?|[A-Z][A-Z0-9]{0,9}-)?([0-9]+[A-Za-z]?(?:\.[0-9]+)*)(?:[-_ .:]|$)");
    let found = pattern.captures(name)?;
    Some((phase_id(&found[1])?, &name[found.get(0)?.end()..]))
}

/// A plan's number within its phase: 2 for `03-02-PLAN.md`, and none for `03-PLAN.md`.
pub(super) fn plan_number(name: &str) -> Option<u32> {
    let (_, rest) = leading_phase(name)?;
    regex!(r"^([0-9]{1,4})(?:[^0-9A-Za-z]|$)").captures(rest)?[1].parse().ok()
}

/// The phases in a text such as `Phases 2-4 and Phase 7.1`, each as a range.
pub(super) fn phase_ranges(text: &str) -> Vec<(SliceId, SliceId)> {
    let text = regex!(r"\([^()]*\)").replace_all(text, " ");
    let lists = regex!(r"(?:(?i:phases?)[ -]*|^)(?:[0-9]+[A-Za-z]?(?:\.[0-9]+)*(?:[ ,&+/、–-]|and )*)+");
    let item = regex!(r"([0-9]+[A-Za-z]?(?:\.[0-9]+)*)(?: ?[-–] ?([0-9]+[A-Za-z]?(?:\.[0-9]+)*))?");
    let items = lists.find_iter(&text).flat_map(|list| item.captures_iter(list.as_str()));
    items.filter_map(|found| phase_id(&found[1]).zip(phase_id(found.get(2).or(found.get(1))?.as_str()))).collect()
}
