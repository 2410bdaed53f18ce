//! Having an agent interview a person.

use gsd_core::ledger::Outcome;
use gsd_core::model::Question;
use gsd_core::{ItemId, Remedy, RunCommand, Unit, UnitKind, rules};
use gsd_process::Cancel;

use super::launch::Job;
use super::{RunOptions, Runner, last_stop};
use crate::Result;
use crate::journal::LastStop;
use crate::workspace::Workspace;

pub(crate) fn discuss(
    workspace: &Workspace,
    id: &ItemId,
    options: &RunOptions,
    mut ask: impl FnMut(&Question, &Cancel) -> Option<String>,
) -> Result<()> {
    let unit = Unit::new(UnitKind::Discuss, id.clone());
    let result = Runner::run(workspace, options, |runner| {
        let branch = runner.workspace.write(|journal| {
            if journal
                .work()
                .last_stop
                .as_ref()
                .is_some_and(stopped_a_discussion)
            {
                journal.update(|work| work.last_stop = None)?;
            }
            journal.branches().current()
        })?;
        runner.require_readable()?;
        loop {
            answer_questions(&runner.workspace, id, &mut ask)?;
            if runner.launch(&Job::new(&unit, &branch))? == Outcome::Done {
                return Ok(());
            }
        }
    });
    last_stop::remember(workspace, RunCommand::Discuss(id.clone()), result)
}

/// A discussion gets past an earlier discussion's stop, and past no other.
fn stopped_a_discussion(stop: &LastStop) -> bool {
    matches!(
        stop.blocked.typed_remedy(),
        Remedy::Run {
            command: RunCommand::Discuss(_),
            ..
        }
    )
}

/// Puts each waiting question to the person, and stops at one that gets no answer.
fn answer_questions(
    workspace: &Workspace,
    id: &ItemId,
    mut ask: impl FnMut(&Question, &Cancel) -> Option<String>,
) -> Result<()> {
    while let Some(question) = rules::waiting_question(&workspace.project(), id) {
        let answer = ask(&question, &workspace.cancel);
        workspace.require_not_cancelled()?;
        if let Some(answer) = answer.filter(|answer| !answer.trim().is_empty()) {
            workspace.edit(|draft| Ok(rules::answer(draft, id, &answer)?))?;
        } else if let Some(stop) = rules::open_question(&workspace.project(), id) {
            return Err(stop.into());
        }
    }
    Ok(())
}
