//! What each agent needs, and where.

use std::path::{MAIN_SEPARATOR, Path};

use gsd_core::Remedy;
use serde::Serialize;
use serde_json::json;

use super::entries::{Dialect, Entry};
use super::{Program, codex, commands, disk, entries};

const HOOK_TIMEOUT_SECONDS: u64 = 15;
/// opencode's own limit on a tool call, a minute, leaves little room over the wait before a `pending` reply.
const TOOL_TIMEOUT_MILLISECONDS: u64 = 600_000;

/// An agent that gsd can work inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Host {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// opencode.
    Opencode,
}

/// gsd's share of one file.
pub(super) enum Share {
    Whole(String),
    Json(Dialect, Vec<Entry>),
    CodexServer,
}

impl Host {
    /// Every agent that gsd can be installed into.
    pub const ALL: &[Self] = &[Self::Claude, Self::Codex, Self::Gemini, Self::Opencode];

    /// Its program's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
        }
    }

    /// Each file's path in the project, with gsd's share of it.
    pub(super) fn files(self, root: &Path, program: &str) -> Vec<(String, Share)> {
        let command = hook_command(program, MAIN_SEPARATOR);
        let hooks = |events: [&'static str; 3], timeout: u64| {
            events.map(|event| Entry::Hook {
                event,
                hook: json!({"type": "command", "command": command, "timeout": timeout}),
            })
        };
        let usual_hooks = hooks(["SessionStart", "PreCompact", "Stop"], HOOK_TIMEOUT_SECONDS);
        let strict = |entries| Share::Json(Dialect::Strict, entries);
        let settings = match self {
            Self::Claude => {
                let server = json!({"command": program, "args": ["mcp"], "alwaysLoad": true});
                let enabled = Entry::Listed {
                    list: "enabledMcpjsonServers",
                };
                vec![
                    (
                        ".mcp.json",
                        strict(vec![Entry::Server {
                            table: "mcpServers",
                            server,
                        }]),
                    ),
                    (
                        ".claude/settings.json",
                        strict([enabled].into_iter().chain(usual_hooks).collect()),
                    ),
                ]
            }
            Self::Codex => vec![
                (".codex/config.toml", Share::CodexServer),
                (".codex/hooks.json", strict(usual_hooks.into())),
            ],
            Self::Gemini => {
                let server = Entry::Server {
                    table: "mcpServers",
                    server: json!({"command": program, "args": ["mcp"]}),
                };
                let hooks = hooks(
                    ["BeforeAgent", "PreCompress", "AfterAgent"],
                    HOOK_TIMEOUT_SECONDS * 1000,
                );
                vec![(
                    ".gemini/settings.json",
                    Share::Json(
                        Dialect::Comments,
                        [server].into_iter().chain(hooks).collect(),
                    ),
                )]
            }
            Self::Opencode => {
                let server = json!({"type": "local", "command": [program, "mcp"], "timeout": TOOL_TIMEOUT_MILLISECONDS});
                // opencode writes this line into any file that lacks it, which would leave the file uncommitted.
                let schema = Entry::Schema {
                    address: "https://opencode.ai/config.json",
                };
                let entries = vec![
                    schema,
                    Entry::Server {
                        table: "mcp",
                        server,
                    },
                ];
                vec![
                    (
                        opencode_settings(root),
                        Share::Json(Dialect::Jsonc, entries),
                    ),
                    (
                        ".opencode/plugins/gsd.js",
                        Share::Whole(commands::plugin(program)),
                    ),
                ]
            }
        };
        let mut commands: Vec<_> = commands::commands(self).collect();
        if self == Self::Codex {
            commands.extend(commands::codex_policies());
        }
        let commands = commands
            .into_iter()
            .map(|(path, text)| (path, Share::Whole(text)));
        settings
            .into_iter()
            .map(|(path, share)| (path.to_owned(), share))
            .chain(commands)
            .collect()
    }

    /// What the person must agree to before the agent uses the files.
    pub fn trust(self) -> &'static str {
        match self {
            Self::Claude => {
                "Start `claude` here and trust the folder, so that it runs the gsd server and hooks."
            }
            Self::Codex => {
                "Start `codex` here, trust the project, then trust the three gsd hooks. Until then it ignores them."
            }
            Self::Gemini => {
                "Start `gemini` here and trust the folder, so that it runs the gsd server and hooks."
            }
            Self::Opencode => {
                "opencode runs the gsd server and plugin without asking, for anyone who opens this project with it."
            }
        }
    }

    /// The installed commands, as a person types them in this agent.
    pub fn commands(self) -> Vec<String> {
        let prefix = if self == Self::Codex { '$' } else { '/' };
        commands::names()
            .map(|name| format!("{prefix}{name}"))
            .into()
    }
}

/// On Windows, hooks may run in PowerShell, which takes a quoted program for a string. Backslashes would need quotes.
fn hook_command(program: &str, separator: char) -> String {
    let program = program.replace(separator, "/");
    format!("{} hook", Remedy::shell_word(&program))
}

/// opencode reads both files, so the one that already names gsd comes first.
fn opencode_settings(root: &Path) -> &'static str {
    let json = "opencode.json";
    let jsonc = "opencode.jsonc";
    match disk::read(&root.join(jsonc)) {
        Ok(Some(text)) if text.contains("\"gsd\"") || !root.join(json).exists() => jsonc,
        _ => json,
    }
}

impl Share {
    /// The file's text with this share in it, or why it cannot be understood.
    pub(super) fn added_to(&self, text: &str, program: &Program) -> Result<String, String> {
        match self {
            Self::Whole(whole) if text.replace("\r\n", "\n") == *whole => Ok(text.to_owned()),
            Self::Whole(whole) => Ok(whole.clone()),
            Self::Json(dialect, ours) => entries::add(text, *dialect, ours, program),
            Self::CodexServer => codex::add(text, program),
        }
    }

    /// The file's text without this share. `None` if that was all it held.
    pub(super) fn taken_from(
        &self,
        text: &str,
        program: &Program,
    ) -> Result<Option<String>, String> {
        match self {
            Self::Whole(_) => Ok(None),
            Self::Json(dialect, ours) => entries::remove(text, *dialect, ours, program),
            Self::CodexServer => codex::remove(text, program),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hooks_program_is_quoted_only_where_it_must_be() {
        assert_eq!(
            hook_command(r"C:\tools\gsd.exe", '\\'),
            "C:/tools/gsd.exe hook"
        );
        assert_eq!(hook_command("/my tools/gsd", '/'), "'/my tools/gsd' hook");
    }
}
