//! Tool calls that may take longer than a client will wait.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use gsd_agent::Tools;
use gsd_core::action::{ActionKind, Effect};
use gsd_core::{Refusal, RefusalKind, STATE_DIR};
use gsd_git::{Oid, Repo};
use gsd_process::Cancel;
use serde_json::Value;

use crate::{Error, Gsd, Reply};

/// The fields of a closing action that only describe the work. A model that repeats a call often rewords them.
const WORDING: [&str; 2] = ["one_liner", "narrative"];

/// Runs the tool calls of one client, for a server whose client gives up on slow replies.
///
/// A call that outlasts `patience` is answered `pending`, and goes on running. Making the same call again waits for
/// that run. Any other call, and the same call after the files have changed, gets an answer of its own.
#[derive(Debug)]
pub struct ToolCalls {
    patience: Duration,
    /// The calls whose replies have not been collected.
    open: Mutex<Vec<OpenCall>>,
}

#[derive(Debug)]
struct OpenCall {
    tool: String,
    arguments: Value,
    /// The full id of the item that it was for when it began.
    item: Option<String>,
    progress: Arc<Progress>,
    cancel: Cancel,
    worker: JoinHandle<()>,
}

#[derive(Debug, Default)]
struct Progress {
    state: Mutex<State>,
    finished: Condvar,
}

#[derive(Debug, Default)]
struct State {
    was_pending: bool,
    reply: Option<Value>,
    /// The files as they were when a pending call finished.
    files: Option<Oid>,
}

impl ToolCalls {
    /// Calls will be answered within `patience`.
    pub fn new(patience: Duration) -> Self {
        Self {
            patience,
            open: Mutex::default(),
        }
    }

    /// The reply of `gsd_manage` or `gsd_verify`, or the error `pending`. Nothing begins if `gsd` is already cancelled.
    pub fn call(&self, gsd: &Gsd, tool: &str, arguments: Value) -> Value {
        if let Err(error) = gsd.workspace.require_not_cancelled() {
            return Reply::from(&error).into();
        }
        let progress = self.start_or_join(gsd, tool, arguments);
        let (mut state, _) = progress
            .finished
            .wait_timeout_while(lock(&progress.state), self.patience, |state| {
                state.reply.is_none()
            })
            .unwrap_or_else(PoisonError::into_inner);
        let Some(reply) = state.reply.clone() else {
            state.was_pending = true;
            let hint = "Change nothing, and make the same call again: it waits for the same run.";
            return refusal(RefusalKind::Pending, "the checks are still running", hint);
        };
        drop(state);
        lock(&self.open).retain(|call| !Arc::ptr_eq(&call.progress, &progress));
        reply
    }

    /// Stops the call that these arguments began or joined. Its checks are ended, and it closes nothing.
    pub fn cancel(&self, tool: &str, arguments: &Value) {
        for call in lock(&self.open).iter() {
            if call.is_repeated_by(tool, arguments) {
                call.cancel.cancel();
            }
        }
    }

    /// Whether any call is still running.
    pub fn is_busy(&self) -> bool {
        lock(&self.open)
            .iter()
            .any(|call| !call.worker.is_finished())
    }

    /// Waits for the calls that are still running. Cancel them first to make that quick.
    pub fn wait(&self) {
        let open = std::mem::take(&mut *lock(&self.open));
        for call in open {
            let _ = call.worker.join();
        }
    }

    fn start_or_join(&self, gsd: &Gsd, tool: &str, arguments: Value) -> Arc<Progress> {
        let mut open = lock(&self.open);
        open.retain(|call| !call.is_outdated(gsd));
        if let Some(call) = open
            .iter()
            .find(|call| call.is_repeated_by(tool, &arguments) && !call.cancel.is_cancelled())
        {
            return Arc::clone(&call.progress);
        }
        let item = runs_checks(&arguments)
            .then(|| gsd.item_or_current(arguments["id"].as_str()).ok())
            .flatten();
        let progress = Arc::new(Progress::default());
        let cancel = gsd.workspace.cancel.child();
        let worker = thread::spawn({
            let gsd = gsd.clone().with_cancel(cancel.clone());
            let tool = tool.to_owned();
            let arguments = arguments.clone();
            let progress = Arc::clone(&progress);
            move || progress.run(&gsd, &tool, arguments)
        });
        open.push(OpenCall {
            tool: tool.to_owned(),
            arguments,
            item: item.map(|id| id.to_string()),
            progress: Arc::clone(&progress),
            cancel,
            worker,
        });
        progress
    }
}

impl Progress {
    fn run(&self, gsd: &Gsd, tool: &str, arguments: Value) {
        let call = std::panic::AssertUnwindSafe(|| gsd.call(tool, arguments));
        let reply = std::panic::catch_unwind(call).unwrap_or_else(|_| {
            refusal(
                RefusalKind::Internal,
                "the call crashed",
                "Please report this as a bug.",
            )
        });
        let mut state = lock(&self.state);
        if state.was_pending {
            state.files = snapshot(gsd);
        }
        state.reply = Some(reply);
        self.finished.notify_all();
    }
}

impl OpenCall {
    /// Whether its reply is about files that have changed since.
    fn is_outdated(&self, gsd: &Gsd) -> bool {
        let files = lock(&self.progress.state).files.clone();
        files.is_some() && files != snapshot(gsd)
    }

    fn is_repeated_by(&self, tool: &str, arguments: &Value) -> bool {
        if self.tool != tool {
            return false;
        }
        let Some(item) = &self.item else {
            return self.arguments == *arguments;
        };
        let id = arguments["id"].as_str().unwrap_or_default().trim();
        let is_same_item = id.is_empty() || id == item || item.ends_with(&format!("/{id}"));
        is_same_item && substance(&self.arguments) == substance(arguments)
    }
}

fn runs_checks(arguments: &Value) -> bool {
    let kind = arguments["action"].as_str().and_then(ActionKind::named);
    kind.is_some_and(|kind| kind.description().effect == Effect::RunsChecks)
}

/// The arguments without the id and the wording.
fn substance(arguments: &Value) -> Value {
    let mut arguments = arguments.clone();
    if let Some(fields) = arguments.as_object_mut() {
        fields.retain(|name, _| name != "id" && !WORDING.contains(&name.as_str()));
    }
    arguments
}

fn snapshot(gsd: &Gsd) -> Option<Oid> {
    Repo::open(gsd.root(), STATE_DIR)
        .ok()?
        .snapshot()
        .ok()
        .map(|snapshot| snapshot.code)
}

fn refusal(kind: RefusalKind, message: &str, hint: &str) -> Value {
    Reply::from(&Error::from(Refusal::of(kind, message, hint))).into()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
