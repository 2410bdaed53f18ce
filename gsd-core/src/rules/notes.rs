//! Decisions, research, questions and other things said along the way.

use super::faults::Faults;
use super::roadmap::tag_if_unique;
use super::{Accepted, find, find_task, memory, not_ready, require_open, wrong_kind};
use crate::action::{AskUser, Record, RecordKind, SaveContext, SaveContinue, SaveResearch};
use crate::model::{
    Continue, Decision, Discussion, Knowledge, LockedDecision, Notes, Question, Requirement,
    RequirementStatus, Research, Status,
};
use crate::{
    Blocked, Codebase, Draft, Finding, ItemId, Project, Refusal, RefusalKind, Remedy, SliceRef,
    Unit,
};

/// Adds to the locked decisions of a milestone or slice. With `all_assumed`, no person was asked about any of them.
pub fn save_context(
    draft: &mut Draft,
    input: &SaveContext,
    all_assumed: bool,
) -> Result<(), Refusal> {
    let id = milestone_or_slice(draft, &input.id)?;
    let untitled = || Discussion {
        title: draft.title(&id),
        ..Discussion::default()
    };
    let mut discussion = draft
        .discussion(&id)
        .map_or_else(untitled, |known| Discussion::clone(&known));
    for new in &input.decisions {
        if discussion
            .decisions
            .iter()
            .any(|known| known.decision == new.decision)
        {
            continue;
        }
        let numbers = discussion
            .decisions
            .iter()
            .filter_map(|known| known.id.strip_prefix('C')?.parse::<u32>().ok());
        discussion.decisions.push(LockedDecision {
            id: format!("C{:02}", numbers.max().unwrap_or(0).saturating_add(1)),
            decision: new.decision.clone(),
            reason: new.reason.clone(),
            assumed: new.assumed || all_assumed,
        });
    }
    add_new(&mut discussion.deferred, &input.deferred);
    add_new(&mut discussion.discretion, &input.discretion);
    draft.scaffold();
    draft.set_discussion(&id, &discussion);
    Ok(())
}

/// Adds to the research on a milestone or slice, under the name of the scout's angle if it had one.
pub fn save_research(
    draft: &mut Draft,
    code: &dyn Codebase,
    input: &SaveResearch,
    angle: Option<&str>,
) -> Result<Accepted, Refusal> {
    let id = milestone_or_slice(draft, &input.id)?;
    let mut faults = Faults::new(code);
    for path in &input.files {
        faults.path("files", path);
    }
    let accepted = Accepted::unless_errors(faults.found)?;

    let mut research = Research::clone(&draft.research(&id).unwrap_or_default());
    let part = angle.map_or_else(
        || input.findings.clone(),
        |angle| format!("### Angle: {angle}\n\n{}", input.findings),
    );
    if research.findings.is_empty() {
        research.findings = part;
    } else if !research.findings.contains(&part) {
        research.findings = format!("{}\n\n{part}", research.findings);
    }
    add_new(&mut research.files, &input.files);
    draft.scaffold();
    draft.set_research(&id, &research);
    Ok(accepted)
}

/// Saves where an open task stands.
pub fn save_continue(draft: &mut Draft, input: &SaveContinue) -> Result<(), Refusal> {
    let (id, status) = find_task(draft, &input.id)?;
    require_open(&id, status)?;
    let SaveContinue {
        completed,
        remaining,
        next_action,
        decisions,
        watch_out,
        ..
    } = input.clone();
    draft.scaffold();
    draft.set_continue(
        &id,
        Some(&Continue {
            completed,
            remaining,
            decisions,
            watch_out,
            next_action,
            automatic: false,
        }),
    );
    Ok(())
}

/// Adds to a register, unless the entry is there, and returns its id. `during` is the item in hand.
pub fn record(
    draft: &mut Draft,
    input: &Record,
    during: Option<&ItemId>,
    tag: &str,
) -> Result<String, Refusal> {
    let tag = tag_if_unique(draft, tag);
    let text = input.text.clone();
    let reason = input.reason.clone();
    let supersedes = input.replaces.clone().filter(|id| !id.trim().is_empty());
    if let Some(old) = &supersedes
        && input.kind == RecordKind::Decision
        && memory::find_locked(draft, old, during).is_some()
    {
        let Some(direction) = memory::steering_like(draft, &text) else {
            let message = format!(
                "`{old}` is locked, so only the person's steering can replace it: give that word for word as `text`, or ask them"
            );
            return Err(Refusal::invalid(vec![Finding::error("input", "", message)]));
        };
        return memory::replace_decision(draft, old, &direction, during);
    }
    if let Some(old) = &supersedes
        && (input.kind != RecordKind::Decision
            || !draft.decisions().iter().any(|known| known.id == *old))
    {
        let fault = format!(
            "`replaces` must be the id of a decision, and `kind` must be `decision`; `{old}` will not do"
        );
        return Err(Refusal::invalid(vec![Finding::error("input", "", fault)]));
    }
    draft.scaffold();
    Ok(match input.kind {
        RecordKind::Decision => {
            let when = during.map(ToString::to_string).unwrap_or_default();
            let decision = Decision {
                when,
                text,
                reason,
                supersedes,
                made_by: "agent".to_owned(),
                id: String::new(),
            };
            add_decision(draft, &decision, tag)
        }
        RecordKind::Knowledge => {
            let known = draft
                .knowledge()
                .iter()
                .find(|known| known.text == text)
                .map(|known| known.id.clone());
            known.unwrap_or_else(|| {
                draft.add_knowledge(
                    &Knowledge {
                        text,
                        reason,
                        ..Knowledge::default()
                    },
                    tag,
                )
            })
        }
        RecordKind::Requirement | RecordKind::Deferred => {
            let status = if input.kind == RecordKind::Deferred {
                RequirementStatus::Deferred
            } else {
                RequirementStatus::Active
            };
            let known = draft.requirements();
            let known = known
                .iter()
                .find(|known| known.text == text && known.status == status)
                .map(|known| known.id.clone());
            known.unwrap_or_else(|| {
                draft.add_requirement(
                    &Requirement {
                        text,
                        reason,
                        status,
                        id: String::new(),
                    },
                    tag,
                )
            })
        }
    })
}

pub(super) fn add_decision(draft: &mut Draft, decision: &Decision, tag: Option<&str>) -> String {
    let all = draft.decisions();
    let is_current = |known: &&Decision| {
        !all.iter()
            .any(|later| later.supersedes.as_ref() == Some(&known.id))
    };
    let same = all
        .iter()
        .filter(|known| known.text == decision.text && known.supersedes == decision.supersedes)
        .find(is_current);
    same.map(|known| known.id.clone())
        .unwrap_or_else(|| draft.add_decision(decision, tag))
}

/// Puts a question to a person. Its milestone or quick task is blocked until they answer.
pub fn ask(draft: &mut Draft, unit: &Unit, input: &AskUser) {
    add_question(draft, unit, &input.question, &input.options);
}

pub(super) fn add_question(draft: &mut Draft, unit: &Unit, question: &str, options: &[String]) {
    let question = Question {
        unit: unit.clone(),
        question: question.to_owned(),
        options: options.to_vec(),
        answer: None,
    };
    edit_notes(draft, Some(&unit.id), |notes| {
        if !notes.questions.contains(&question) {
            notes.questions.push(question);
        }
    });
}

/// The oldest question that still waits in the milestone or quick task that holds `id`.
pub fn waiting_question(project: &Project, id: &ItemId) -> Option<Question> {
    project
        .notes(Some(id))
        .questions
        .iter()
        .find(|question| is_waiting(project, question))
        .cloned()
}

/// That question, as a stop.
pub fn open_question(project: &Project, id: &ItemId) -> Option<Blocked> {
    let Question {
        unit,
        question,
        options,
        ..
    } = waiting_question(project, id)?;
    let choices = if options.is_empty() {
        String::new()
    } else {
        format!(" (suggested: {})", options.join(" / "))
    };
    let example = options
        .first()
        .filter(|option| !option.trim().is_empty() && !option.starts_with('-'));
    Some(Blocked::until(
        format!("{unit} asks: {question}{choices}"),
        Remedy::Answer(example.cloned()),
    ))
}

/// Refuses to close work on an item while a question about it waits.
pub fn require_answered(project: &Project, id: &ItemId) -> Result<(), Refusal> {
    let notes = project.notes(Some(id));
    match notes
        .questions
        .iter()
        .find(|question| question.unit.id == *id && is_waiting(project, question))
    {
        Some(waiting) => Err(Refusal::of(
            RefusalKind::Waiting,
            format!("{id} waits for a person to answer: {}", waiting.question),
            "Stop until they have, with `gsd answer`.",
        )),
        None => Ok(()),
    }
}

/// A question about work that has since closed or gone needs no answer.
pub(super) fn is_waiting(project: &Project, question: &Question) -> bool {
    let is_open = |id: &ItemId| project.status(id) == Some(Status::Open);
    let id = &question.unit.id;
    // A task's plan is on its slice's branch, and its question may have been carried to the trunk.
    let is_on_its_branch =
        || matches!(id, ItemId::Task(task) if project.slice_plan(&task.slice).is_none());
    question.answer.is_none()
        && (is_open(id) || is_on_its_branch())
        && id.slice().is_none_or(|slice| is_open(&slice.into()))
}

/// Every question that waits in the milestone or quick task that holds `id`, oldest first.
pub fn waiting_questions(project: &Project, id: &ItemId) -> Vec<Question> {
    let mut questions = project.notes(Some(id)).questions.clone();
    questions.retain(|question| is_waiting(project, question));
    questions
}

/// Drops the unanswered questions about an item and its parts, whose work is being thrown away.
pub fn withdraw_questions(draft: &mut Draft, id: &ItemId) {
    let is_withdrawn =
        |question: &Question| question.answer.is_none() && id.contains(&question.unit.id);
    if draft.notes(Some(id)).questions.iter().any(is_withdrawn) {
        edit_notes(draft, Some(id), |notes| {
            notes.questions.retain(|question| !is_withdrawn(question))
        });
    }
}

/// Answers the oldest waiting question about `id`, or else in the milestone that holds it, and returns it.
pub fn answer(draft: &mut Draft, id: &ItemId, text: &str) -> Result<Question, Refusal> {
    require_text(text, "answer")?;
    let waiting = waiting_questions(draft, id);
    let own = waiting
        .iter()
        .find(|question| id.contains(&question.unit.id));
    let asked = own
        .or(waiting.first())
        .cloned()
        .ok_or_else(|| not_ready("no question is waiting for an answer"))?;
    edit_notes(draft, Some(id), |notes| {
        let waiting = notes
            .questions
            .iter_mut()
            .filter(|question| **question == asked);
        for question in waiting {
            question.answer = Some(text.to_owned());
        }
    });
    Ok(Question {
        answer: Some(text.to_owned()),
        ..asked
    })
}

/// Gives a direction to every later unit of the milestone that holds `id`, or with `None` of the project.
pub fn steer(draft: &mut Draft, id: Option<&ItemId>, text: &str) -> Result<(), Refusal> {
    require_text(text, "direction")?;
    edit_notes(draft, id, |notes| {
        add_new(&mut notes.steering, &[text.to_owned()])
    });
    Ok(())
}

/// Lets the milestone or quick task that holds `id` go on although these commands fail.
pub fn waive_baseline(draft: &mut Draft, id: &ItemId, commands: &[String], reason: &str) {
    edit_notes(draft, Some(id), |notes| {
        add_new(&mut notes.waived_commands, commands);
        reason.clone_into(&mut notes.waiver_reason);
    });
}

/// Limits the waiver of their commands to these tests.
pub fn limit_waiver(draft: &mut Draft, id: &ItemId, tests: &[crate::WaivedTest]) {
    edit_notes(draft, Some(id), |notes| {
        let is_renewed = |command: &String| tests.iter().any(|new| new.command == *command);
        notes.waived_tests.retain(|old| !is_renewed(&old.command));
        notes.waived_tests.extend_from_slice(tests);
    });
}

/// A fact about the whole project that a person sets in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StateField {
    /// What matters most now.
    Focus,
    /// Anything worth knowing.
    Notes,
    /// What is in the way.
    Blockers,
}

/// Sets one such fact; the empty string clears it.
pub fn patch_state(draft: &mut Draft, field: StateField, value: &str) {
    edit_notes(draft, None, |notes| {
        let slot = match field {
            StateField::Focus => &mut notes.focus,
            StateField::Notes => &mut notes.notes,
            StateField::Blockers => &mut notes.blockers,
        };
        value.clone_into(slot);
    });
}

/// Withdraws the call for a replan that `task` made.
pub(super) fn withdraw_trigger(draft: &mut Draft, slice: &SliceRef, task: &ItemId) {
    if draft
        .trigger(&slice.into())
        .is_some_and(|trigger| trigger.from.as_ref() == Some(task))
    {
        draft.set_trigger(&slice.into(), None);
    }
}

pub(super) fn edit_notes(draft: &mut Draft, id: Option<&ItemId>, edit: impl FnOnce(&mut Notes)) {
    let mut notes = Notes::clone(&draft.notes(id));
    edit(&mut notes);
    draft.scaffold();
    draft.merge_by_union("*NOTES.md");
    draft.set_notes(id, &notes);
}

fn add_new(list: &mut Vec<String>, more: &[String]) {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}

pub(super) fn require_text(text: &str, what: &str) -> Result<(), Refusal> {
    if text.trim().is_empty() {
        return Err(Refusal::of(
            RefusalKind::Invalid,
            format!("the {what} is empty"),
            "Say it in words, in quotes.",
        ));
    }
    Ok(())
}

fn milestone_or_slice(project: &Project, text: &str) -> Result<ItemId, Refusal> {
    match find(project, text)? {
        (id @ (ItemId::Milestone(_) | ItemId::Slice(_)), _) => Ok(id),
        (other, _) => Err(wrong_kind(
            &other,
            "a milestone or slice",
            "M001 or M001/S01",
        )),
    }
}
