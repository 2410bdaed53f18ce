//! `mcp`: the two tools, served over stdio.

use std::collections::HashMap;
use std::io::Write;
use std::pin::pin;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use clap::Args;
use gsd_cli::{Gsd, Reply, Result, ToolCalls};
use gsd_process::Cancel;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CancelledNotificationParam,
    ClientJsonRpcMessage, ContentBlock, DiscoverResult, ErrorCode, Implementation, ListToolsResult,
    MetaObject, PaginatedRequestParams, RequestId, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader};

use tokio::time::timeout;

use super::values;
use crate::app::{App, io_error, signals};
use crate::input::without_lone_surrogates;

const INSTRUCTIONS: &str = "gsd keeps this project's plan, runs its checks and makes its commits. Report through \
    gsd_manage, and never edit .gsd/ or commit yourself. gsd_verify checks code and changes nothing.";
const PIPE_BYTES: usize = 64 << 10;
const SIGNAL_POLL: Duration = Duration::from_millis(100);

/// Serve gsd_manage and gsd_verify to an MCP client on stdio
#[derive(Args)]
pub(crate) struct Mcp {
    /// How long a call may take before the reply is `pending`. Most clients give up at 60 seconds
    #[arg(long, hide = true, env = "GSD_MCP_PATIENCE", default_value = "45", value_parser = values::seconds)]
    patience: Duration,
}

impl Mcp {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        let server = Server {
            app: app.clone(),
            cancel: signals()?,
            calls: Arc::new(ToolCalls::new(self.patience)),
            unanswered: Arc::default(),
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build();
        let runtime = runtime.map_err(|error| io_error("start the server", error))?;
        let served = runtime.block_on(async {
            let mut serving = pin!(server.clone().serve_stdio());
            while !server.cancel.is_cancelled() {
                if let Ok(served) = timeout(SIGNAL_POLL, &mut serving).await {
                    return served;
                }
            }
            Ok(())
        });
        // A read of stdin cannot be cancelled, so it is not waited for.
        runtime.shutdown_background();
        server.cancel.cancel();
        server.calls.wait();
        served.map(|()| ExitCode::SUCCESS)
    }
}

/// rmcp drops a line that it cannot parse, and the client would wait for ever for its reply.
fn repaired(input: impl AsyncRead + Send + Unpin + 'static) -> impl AsyncRead + Send + Unpin {
    let (mut writer, reader) = tokio::io::duplex(PIPE_BYTES);
    tokio::spawn(async move {
        let mut lines = BufReader::new(input).split(b'\n');
        while let Ok(Some(line)) = lines.next_segment().await {
            let line = String::from_utf8_lossy(&line) + "\n";
            let line = without_lone_surrogates(line.trim_start_matches('\u{feff}').as_bytes());
            if line.trim_ascii().is_empty() || is_malformed_notification(&line) {
                continue;
            }
            if let Err(error) = serde_json::from_slice::<IgnoredAny>(&line) {
                report_parse_error(&error);
            } else if writer.write_all(&line).await.is_err() {
                break;
            }
        }
    });
    reader
}

/// rmcp would answer it with an error, and a notification must get no answer.
fn is_malformed_notification(line: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Envelope {
        id: Option<IgnoredAny>,
        method: Option<String>,
    }
    let is_notification = serde_json::from_slice::<Envelope>(line)
        .is_ok_and(|message| message.id.is_none() && message.method.is_some());
    is_notification && serde_json::from_slice::<ClientJsonRpcMessage>(line).is_err()
}

/// rmcp writes each of its messages under stdout's lock too, so the two cannot mix.
fn report_parse_error(error: &serde_json::Error) {
    let error = json!({"code": ErrorCode::PARSE_ERROR, "message": format!("Parse error: {error}")});
    let line = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string() + "\n";
    // A client that has gone needs no answer.
    let _ = std::io::stdout().write_all(line.as_bytes());
}

/// Clients decide by these whether to ask before a call. `gsd_manage` runs a plan's checks, which can do anything.
fn annotations(tool: &str) -> ToolAnnotations {
    let only_reads = tool == "gsd_verify";
    ToolAnnotations::new()
        .read_only(only_reads)
        .idempotent(only_reads)
        .destructive(!only_reads)
        .open_world(!only_reads)
}

#[derive(Clone)]
struct Server {
    app: App,
    cancel: Cancel,
    calls: Arc<ToolCalls>,
    unanswered: Arc<Mutex<Unanswered>>,
}

/// The requests that the client could still cancel. Identical ones share a call.
#[derive(Default)]
struct Unanswered(HashMap<RequestId, Arc<Call>>);

struct Call {
    tool: String,
    arguments: Value,
    /// Made as the request arrives, since its cancellation may come before its work has begun.
    cancel: Cancel,
}

impl Unanswered {
    /// Returns the flag that cancels the request's work.
    fn add(&mut self, id: RequestId, call: Call) -> Cancel {
        let same = self
            .0
            .values()
            .find(|other| other.tool == call.tool && other.arguments == call.arguments);
        let call = same.cloned().unwrap_or_else(|| Arc::new(call));
        let cancel = call.cancel.clone();
        self.0.insert(id, call);
        cancel
    }

    /// Returns the request's call, unless another request still waits for it.
    fn remove(&mut self, id: &RequestId) -> Option<Call> {
        self.0.remove(id).and_then(Arc::into_inner)
    }
}

impl Server {
    fn unanswered(&self) -> MutexGuard<'_, Unanswered> {
        self.unanswered
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    async fn serve_stdio(self) -> Result<()> {
        let (stdin, stdout) = rmcp::transport::stdio();
        match self.serve((repaired(stdin), stdout)).await {
            Ok(service) => service
                .waiting()
                .await
                .map(drop)
                .map_err(|error| io_error("serve MCP", error)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io_error("serve MCP", error)),
        }
    }

    /// Opened afresh for each call, since the project may have been created or moved in between.
    fn gsd(&self) -> Result<Gsd> {
        Ok(self.app.gsd()?.for_tools().with_cancel(self.cancel.clone()))
    }

    async fn reply_to(&self, tool: String, arguments: Value, cancel: Cancel) -> Value {
        let gsd = match self.gsd() {
            Ok(gsd) => gsd.with_cancel(cancel),
            Err(error) => return Reply::from(&error).into(),
        };
        let calls = Arc::clone(&self.calls);
        tokio::task::spawn_blocking(move || calls.call(&gsd, &tool, arguments))
            .await
            .unwrap_or_else(|error| Reply::from(&io_error("carry out the call", error)).into())
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("gsd", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    /// Claude Code and Codex open with this, and on this error fall back to `initialize`.
    async fn discover(&self, _: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        Err(ErrorData::new(
            ErrorCode::METHOD_NOT_FOUND,
            "server/discover",
            None,
        ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let gsd = self
            .gsd()
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        let tools = gsd.tools().into_iter().map(|tool| {
            // Without this, Claude Code hides the tool behind a search.
            let meta = MetaObject(Map::from_iter([(
                "anthropic/alwaysLoad".to_owned(),
                true.into(),
            )]));
            Tool::new(
                tool.name,
                tool.description,
                tool.schema.as_object().cloned().unwrap_or_default(),
            )
            .with_meta(meta)
            .with_annotations(annotations(tool.name))
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    /// A client that only ran out of time will make the call again, and should then find its checks under way.
    async fn on_cancelled(
        &self,
        notice: CancelledNotificationParam,
        _: NotificationContext<RoleServer>,
    ) {
        let reason = notice.reason.unwrap_or_default().to_lowercase();
        let has_timed_out = reason.contains("timeout") || reason.contains("timed out");
        let call = notice
            .request_id
            .and_then(|id| self.unanswered().remove(&id));
        if let Some(call) = call.filter(|_| !has_timed_out) {
            call.cancel.cancel();
            // It may have joined a run that an earlier request began.
            self.calls.cancel(&call.tool, &call.arguments);
        }
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = request.name.to_string();
        let arguments = Value::from(request.arguments.unwrap_or_default());
        let call = Call {
            tool: tool.clone(),
            arguments: arguments.clone(),
            cancel: self.cancel.child(),
        };
        let cancel = self.unanswered().add(context.id.clone(), call);
        let reply = self.reply_to(tool, arguments, cancel).await;
        self.unanswered().remove(&context.id);
        let content = vec![ContentBlock::text(reply.to_string())];
        Ok(if reply["ok"] == true {
            CallToolResult::success(content)
        } else {
            CallToolResult::error(content)
        }
        .into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_given_up_only_with_the_last_request_for_it() {
        let mut unanswered = Unanswered::default();
        let mut add = |id, action: &str| {
            let call = Call {
                tool: "gsd_manage".to_owned(),
                arguments: json!({"action": action}),
                cancel: Cancel::new(),
            };
            unanswered.add(RequestId::Number(id), call)
        };
        let flags = [
            add(1, "complete_task"),
            add(2, "complete_task"),
            add(3, "status"),
        ];

        assert!(unanswered.remove(&RequestId::Number(9)).is_none());
        assert!(unanswered.remove(&RequestId::Number(1)).is_none());
        let call = unanswered.remove(&RequestId::Number(2)).unwrap();
        call.cancel.cancel();
        assert_eq!(flags.map(|flag| flag.is_cancelled()), [true, true, false]);
    }
}
