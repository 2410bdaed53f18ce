//! Reads what an ACP agent prints.

use std::mem;

use serde_json::Value;

use super::calls::Calls;
use super::{Preset, gemini, opencode};
use crate::launch::SERVER_NAME;
use crate::provider_error::{classify, server_failed};
use crate::state::{Driver, Exit, LaunchState};
use crate::text::{self, count, items, string};
use crate::{Ending, Event, Usage};

/// The protocol's error code for "log in first".
const AUTH_REQUIRED: i64 = -32000;
/// A message that grows longer than this is passed on in parts.
const MAX_MESSAGE_BYTES: usize = 64 * 1024;

pub(crate) struct Reader {
    name: String,
    preset: Option<Preset>,
    /// The model asked for.
    model: Option<String>,
    calls: Calls,
    /// The chunks of the message being received.
    message: String,
    has_used_server: bool,
    cost_usd: Option<f64>,
    pub(super) session_id: Option<String>,
    /// Whether any MCP server but ours may be loaded.
    pub(super) has_other_servers: bool,
}

impl Reader {
    pub(crate) fn new(name: &str, preset: Option<Preset>, model: Option<String>) -> Self {
        Self {
            name: name.to_owned(),
            preset,
            model,
            calls: Calls::default(),
            message: String::new(),
            has_used_server: false,
            cost_usd: None,
            session_id: None,
            has_other_servers: false,
        }
    }

    pub(super) fn calls(&self) -> Calls {
        self.calls.clone()
    }

    /// Passes on the message received so far.
    pub(super) fn flush(&mut self, state: &mut LaunchState) {
        state.emit(Event::Text {
            text: mem::take(&mut self.message),
        });
    }

    fn read_update(&mut self, update: &Value, state: &mut LaunchState) {
        match string(&update["sessionUpdate"]) {
            "agent_message_chunk" => {
                state.model_answered();
                self.message.push_str(string(&update["content"]["text"]));
                if self.message.len() > MAX_MESSAGE_BYTES {
                    self.flush(state);
                }
            }
            "agent_thought_chunk" => state.model_answered(),
            "tool_call" | "tool_call_update" => self.read_call(update, state),
            // Gemini gives the size of each request with its reply. Their sum stands in until it states its use.
            "usage_update" if self.preset == Some(Preset::Gemini) => {
                let request = Usage::new(count(&update["used"]), 0, None);
                state.emit(Event::Usage(state.usage.unwrap_or_default() + request));
            }
            "usage_update" if update["cost"]["currency"] == "USD" => {
                self.cost_usd = update["cost"]["amount"].as_f64();
                // Zero with no tokens to go with it is what opencode says of a request that was cut short.
                if self.cost_usd > Some(0.0) {
                    state.emit(Event::Usage(Usage {
                        cost_usd: self.cost_usd,
                        ..state.usage.unwrap_or_default()
                    }));
                }
            }
            _ => {}
        }
    }

    fn read_call(&mut self, call: &Value, state: &mut LaunchState) {
        self.flush(state);
        for event in self.calls.update(call) {
            self.has_used_server |=
                matches!(&event, Event::ToolCall { name, .. } if name.starts_with(SERVER_NAME));
            state.emit(event);
        }
    }

    fn read_result(&mut self, result: &Value, state: &mut LaunchState) {
        if let Some(id) = result["sessionId"].as_str() {
            self.session_id = Some(id.to_owned());
            let option = items(&result["configOptions"])
                .iter()
                .find(|option| option["category"] == "model");
            let current = option.map_or(
                &result["models"]["currentModelId"],
                |option| &option["currentValue"],
            );
            state.emit(Event::Started {
                model: self.model.clone().or(current.as_str().map(str::to_owned)),
            });
        }
        let Some(stop_reason) = result["stopReason"].as_str() else {
            return;
        };
        self.flush(state);
        let used = tokens(&result["usage"]);
        if used != Usage::default() {
            state.emit(Event::Usage(Usage {
                cost_usd: self.cost_usd,
                ..used
            }));
        }
        // Gemini may choose its models for itself, and names them only here.
        let by_model = items(&result["_meta"]["quota"]["model_usage"]).iter();
        let named = by_model.filter(|usage| !gemini::is_alias(string(&usage["model"])));
        let busiest = named.max_by_key(|usage| count(&usage["token_count"]["input_tokens"]));
        if let Some(model) = busiest.and_then(|usage| usage["model"].as_str()) {
            state.model = Some(model.to_owned());
        }
        state.ending = Some(match stop_reason {
            "end_turn" => Ending::Finished,
            "max_tokens" => Ending::Overflow,
            other => Ending::Failed {
                reason: text::reason(&format!(
                    "{} stopped: {}",
                    self.name,
                    other.replace('_', " ")
                )),
            },
        });
    }

    fn read_error(&mut self, error: &Value, state: &mut LaunchState) {
        self.flush(state);
        // Gemini gives the HTTP status as the code, and at times the provider's whole reply as the message.
        let status = match error["code"].as_i64() {
            Some(AUTH_REQUIRED) => Some(401),
            _ => error["code"]
                .as_u64()
                .filter(|code| (400..600).contains(code)),
        };
        let message = text::provider_message(string(&error["message"]));
        let details = [
            &error["data"]["details"],
            &error["data"]["errorName"],
            &error["data"],
        ];
        let message = match details.into_iter().find_map(Value::as_str) {
            Some(detail) => format!("{message} ({detail})"),
            None => message,
        };
        let message = message.strip_prefix("Internal error: ").unwrap_or(&message);
        let ending = classify(status, message, &self.login(), &state.now);
        state.ending = Some(match ending {
            // Gemini logs in while it opens the session, and Google's refusal has no status.
            Ending::Failed { reason }
                if self.preset == Some(Preset::Gemini) && !state.has_started =>
            {
                Ending::broken(&reason, gemini::LOGIN)
            }
            ending => ending,
        });
    }

    fn login(&self) -> String {
        match self.preset {
            Some(Preset::Gemini) => gemini::LOGIN.to_owned(),
            Some(Preset::Opencode) => opencode::LOGIN.to_owned(),
            None => format!("log in to {}, or correct its key", self.name),
        }
    }
}

impl Driver for Reader {
    fn read(&mut self, line: &str, state: &mut LaunchState) {
        let Ok(message @ Value::Object(_)) = serde_json::from_str(line) else {
            return state.output(line);
        };
        match string(&message["method"]) {
            "session/update" => self.read_update(&message["params"]["update"], state),
            "session/request_permission" => self.read_call(&message["params"]["toolCall"], state),
            "" if message["error"].is_object() && !message["id"].is_null() => {
                self.read_error(&message["error"], state)
            }
            "" => self.read_result(&message["result"], state),
            _ => {}
        }
    }

    /// The protocol has no word for retries or for a server that failed, but the agents' logs do. Gemini holds its
    /// log back until it exits.
    fn read_stderr(&mut self, line: &str, state: &mut LaunchState) {
        let has = |phrase: &str| line.contains(phrase);
        match self.preset {
            // It does not say which server has them.
            Some(Preset::Gemini)
                if has("MCP issues detected")
                    && !self.has_used_server
                    && !self.has_other_servers =>
            {
                state.stop(server_failed(&self.name, "it reports MCP issues"));
            }
            Some(Preset::Opencode)
                if has("server unavailable") && has(&format!(" key={SERVER_NAME} ")) =>
            {
                state.stop(server_failed(&self.name, "it failed to start"));
            }
            Some(Preset::Opencode) if has(r#"message="stream error""#) && has(" small=false ") => {
                let error = line
                    .split_once("error.error=")
                    .map_or(line, |(_, error)| error.trim_matches('"'));
                let error = error.strip_prefix("AI_APICallError: ").unwrap_or(error);
                if state.ending.is_none()
                    && matches!(
                        classify(None, error, "", &state.now),
                        Ending::TryLater { .. }
                    )
                {
                    state.retry(error);
                }
            }
            // Stack traces and dumps.
            Some(_) if line.starts_with([' ', '}']) => {}
            _ => state.output(line),
        }
    }

    fn exited(&self, exit: &Exit, state: &LaunchState) -> Ending {
        exit.unexpected_ending(&self.name, state)
    }
}

/// Agents differ on whether cached tokens are part of the input. The total tells.
fn tokens(usage: &Value) -> Usage {
    let [input, output, thought, read, written, total] = [
        "inputTokens",
        "outputTokens",
        "thoughtTokens",
        "cachedReadTokens",
        "cachedWriteTokens",
        "totalTokens",
    ]
    .map(|key| count(&usage[key]));
    let with_cached = input.saturating_add(read).saturating_add(written);
    Usage {
        input_tokens: if total >= with_cached.saturating_add(output) {
            with_cached
        } else {
            input
        },
        output_tokens: output.saturating_add(thought),
        cached_tokens: read,
        cache_write_tokens: written,
        cost_usd: None,
    }
}
