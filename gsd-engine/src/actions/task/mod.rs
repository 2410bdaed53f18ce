//! Starting and completing a task. It is checked, then committed, and only then done.

mod checking;
mod committing;
mod extent;

use std::ops::ControlFlow;

use gsd_core::action::{Action, CompleteTask};
use gsd_core::model::Status;
use gsd_core::{ItemId, RefusalKind, rules};
use serde_json::json;

use super::Success;
use crate::checkpoints::Start;
use crate::journal::{Journal, OnHookRewrite};
use crate::launches::LaunchState;
use crate::queries::cache::Cache;
use crate::queries::{attention, prompt};
use crate::workers::{Worker, WorkerResult};
use crate::workspace::Workspace;
use crate::{Error, Result};

/// A task that is being handed in.
struct Completion<'a> {
    workspace: &'a Workspace,
    id: ItemId,
    input: &'a CompleteTask,
    /// Why a person closes the task whatever its checks say.
    waiver: Option<&'a str>,
}

/// Where a task's work lies.
enum Checkout {
    Main,
    Worker(Box<Worker>),
}

pub(super) fn start(workspace: &Workspace, id: Option<&str>) -> Result<Success> {
    let id = workspace.lookup().item_or_current(id)?;
    let (id, _) = rules::find_task(&workspace.project(), &id.to_string())?;
    // In a launch the runner has started it.
    if workspace.launch.is_none() {
        rules::ready_task(&workspace.project(), &id)?;
        if let Some(stop) = workspace.secrets().missing(&workspace.project(), &id) {
            return Err(stop.into());
        }
        workspace.write(|journal| {
            journal.repo()?.require_identity()?;
            journal.branches().current()
        })?;
        workspace.gate().require_baseline(&id)?;
        workspace.write(|journal| {
            journal.branches().check_out(&id)?;
            rules::ready_task(&journal.project(), &id)?;
            journal.checkpoints().start(&id, Start::BeforeWork)?;
            journal.checkpoints().resume(&id)?;
            journal.workers().apply(&id)
        })?;
        attention::update_cache(workspace);
    }
    let unit = rules::unit_for(&workspace.project(), &id);
    let prompt = prompt::of(workspace, &unit, None, Cache::Update)?;
    Success::with(&json!({"id": id, "prompt": prompt.prompt, "tokens": prompt.tokens}))
}

/// With a `waiver`, a person closes the task whatever its checks say.
pub(crate) fn complete(
    workspace: &Workspace,
    input: &CompleteTask,
    waiver: Option<&str>,
) -> Result<Success> {
    let (id, submitted) = workspace.write(|journal| {
        let (id, _) = rules::find_task(&journal.project(), &input.id)?;
        let submitted = submit(journal, &id, input, waiver)?;
        Ok((id, submitted))
    })?;
    let completion = Completion {
        workspace,
        id,
        input,
        waiver,
    };
    match submitted {
        ControlFlow::Break(success) => Ok(success),
        ControlFlow::Continue(Checkout::Worker(worker)) => completion.hand_in(&worker),
        ControlFlow::Continue(Checkout::Main) => {
            let result = completion.check_and_commit();
            let success = workspace.gate().settle_submission(&completion.id, result)?;
            // A run goes back by itself, once the launch has ended.
            if completion.id.milestone().is_none() && workspace.work()?.launches.is_empty() {
                workspace.write(|journal| journal.branches().end_detour())?;
            }
            Ok(success)
        }
    }
}

/// Does what must be done before the checks run. It breaks with the reply if none need run.
fn submit(
    journal: &mut Journal,
    id: &ItemId,
    input: &CompleteTask,
    waiver: Option<&str>,
) -> Result<ControlFlow<Success, Checkout>> {
    let project = journal.project();
    let launch = journal.launches().own();
    let worker_results = &journal.work().worker_results;
    let is_handed_in = launch.is_some() && worker_results.finished(id).is_some();
    if project.status(id) == Some(Status::Done) || is_handed_in {
        journal.launches().close_own()?;
        let verdict = project.summary(id).and_then(|summary| summary.verdict);
        return Success::with(&json!({"id": id, "verdict": verdict})).map(ControlFlow::Break);
    }
    if input.blocker_discovered {
        return report_blocker(journal, id, input).map(ControlFlow::Break);
    }
    rules::ready_task(&project, id)?;
    if let Some(worker) = launch.and_then(|launch| launch.worker) {
        return Ok(ControlFlow::Continue(Checkout::Worker(Box::new(worker))));
    }

    // A worker's changes are not in this checkout yet.
    let start = match worker_results.get(id) {
        Some(_) => Start::BeforeWork,
        None => Start::AfterWork,
    };
    let task = journal.checkpoints().start(id, start)?;
    journal.workers().apply(id)?;
    if waiver.is_some() {
        journal.checkpoints().resume_all()?;
    } else {
        let action = Action::CompleteTask(input.clone());
        journal.update(|work| work.submissions.submit(id, action))?;
        journal.checkpoints().uncommit(&task)?;
    }
    Ok(ControlFlow::Continue(Checkout::Main))
}

fn report_blocker(journal: &mut Journal, id: &ItemId, input: &CompleteTask) -> Result<Success> {
    journal.edit(|draft| Ok(rules::report_blocker(draft, id, input)?))?;
    journal.launches().close_own()?;
    journal
        .launches()
        .set_own_state(LaunchState::ReportedBlocker)?;
    journal
        .workspace
        .note(format!("{id} reported a blocker: {}", input.one_liner));
    Success::with(&json!({"id": id, "blocker_discovered": true}))
}

impl Completion<'_> {
    fn check_and_commit(&self) -> Result<Success> {
        if let Some(success) = self.commit(self.check()?, OnHookRewrite::RevertStep)? {
            return Ok(success);
        }
        self.workspace
            .note("A hook changed files, so the checks run once more.");
        let success = self.commit(self.check()?, OnHookRewrite::Keep)?;
        Ok(success.unwrap_or_default())
    }

    /// A parallel worker's task is checked in its own checkout, then left for the runner to apply,
    /// check and commit.
    fn hand_in(&self, worker: &Worker) -> Result<Success> {
        let repo = self.workspace.repo_at(&worker.root)?;
        let gate = self.workspace.gate();
        let mut checks = worker.checks.clone();
        rules::add_reproduction(&mut checks, self.input);
        let mut checked = gate.check(&repo, &self.id, &checks, Some(&worker.start))?;
        // Its ignored files never reach the main checkout, where the checks run again.
        self.test_the_tests(&repo, &checks, &worker.start, None, &mut checked)?;
        self.workspace.write(|journal| {
            // Only to refuse now what the runner would refuse later.
            drop(self.closing_edits(&worker.root, &checked)?);
            journal.workers().store(WorkerResult {
                id: self.id.clone(),
                start: worker.start.clone(),
                end: checked.snapshot.clone(),
                report: Some(self.input.clone()),
            })?;
            journal.launches().close_own()
        })?;
        let fields = json!({"id": self.id, "verdict": checked.evidence.verdict()});
        Ok(Success::with(&fields)?.with_warnings(checked.evidence.findings))
    }

    fn closed_meanwhile(&self) -> Error {
        Error::refused(
            RefusalKind::NotReady,
            format!("{} was closed or undone meanwhile", self.id),
            "`gsd status` shows what comes next.",
        )
    }
}
