//! How opencode is started, and what it used.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::launch::SERVER_NAME;
use crate::supervise::query;
use crate::text::count;
use crate::{Access, Launch, Usage};

pub(super) const LOGIN: &str = "log in with `opencode auth login`, or correct the provider's key";
/// How the result of a call starts if a permission rule denied it.
pub(super) const DENIED: &str = "The user has specified a rule";

pub(super) fn configure(command: &mut Command, launch: &Launch) {
    // Only its log tells of retries and of a server that failed.
    command.args(["acp", "--print-logs", "--log-level", "WARN"]);
    command.env("OPENCODE_PERMISSION", permissions(launch).to_string());
    command.env("OPENCODE_DISABLE_AUTOCOMPACT", "1");
}

/// opencode allows nearly everything without asking, so these rules take away. The last that matches wins.
fn permissions(launch: &Launch) -> Value {
    let extras = &launch.extras;
    let mut rules = json!({});
    let mut add = |tools: &str, rule: Value| rules[after_the_users(tools)] = rule;
    if !extras.allows_every_server() {
        // A server's tools are called `SERVER_TOOL`.
        add("*_*", json!("deny"));
        for server in extras
            .mcp_servers
            .iter()
            .map(String::as_str)
            .chain([SERVER_NAME])
        {
            add(&tools_of(server), json!("allow"));
        }
    }
    for (tool, is_allowed) in [
        ("task", false),
        ("question", false),
        ("webfetch", extras.web),
        ("websearch", extras.web),
        ("bash", launch.access >= Access::Inspect),
    ] {
        if !is_allowed {
            add(tool, json!("deny"));
        }
    }
    if !extras.allows_every_skill() {
        add("skill", allowing_only(extras.skills.iter().cloned()));
    }
    // This opens the folders to both reading and writing, so edits outside the project have a rule of their own.
    let sources = launch.package_folders.existing_sources();
    let sources = sources.map(|folder| folder.join("*").display().to_string());
    add("external_directory", allowing_only(sources));
    if launch.access == Access::Edit {
        add("edit", json!({ "../*": "deny" }));
    } else {
        add("edit", json!("deny"));
    }
    rules
}

/// A key for the same tools that is not in the user's settings. One that is there would keep its place among them,
/// and lose to a later rule. A closing ` *` is optional to opencode, and no tool has a space in its name.
fn after_the_users(tools: &str) -> String {
    format!("{tools} *")
}

/// The pattern for a server's tools, whose names have `_` for any unusual character.
fn tools_of(server: &str) -> String {
    let is_unusual = |c: char| !c.is_ascii_alphanumeric() && c != '-';
    format!("{}_*", server.replace(is_unusual, "_"))
}

fn allowing_only(patterns: impl Iterator<Item = String>) -> Value {
    let mut rules = json!({ "*": "deny" });
    for pattern in patterns {
        rules[pattern] = json!("allow");
    }
    rules
}

/// What a whole session used, from opencode's own records. Over the protocol it gives only its last request's tokens.
pub(super) fn session_usage(program: &Path, session: &str, launch: &Launch) -> Option<Usage> {
    if launch.cancel.is_cancelled()
        || !session
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_')
    {
        return None;
    }
    let mut command = Command::new(program);
    command.args([
        "db",
        "--format",
        "json",
        &format!("select * from session where id = '{session}'"),
    ]);
    let rows = query(command, launch)?;
    let row = rows.get(0)?;
    let cached_tokens = count(&row["tokens_cache_read"]);
    let cache_write_tokens = count(&row["tokens_cache_write"]);
    let uncached = row["tokens_input"].as_u64()?;
    let usage = Usage {
        input_tokens: uncached
            .saturating_add(cached_tokens)
            .saturating_add(cache_write_tokens),
        output_tokens: count(&row["tokens_output"]).saturating_add(count(&row["tokens_reasoning"])),
        cached_tokens,
        cache_write_tokens,
        cost_usd: row["cost"].as_f64(),
    };
    (usage.total_tokens() > 0).then_some(usage)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::NoTools;

    #[test]
    fn a_task_reads_dependencies_and_named_servers_whatever_the_users_rules_are_called() {
        let registry = tempfile::tempdir().unwrap();
        let mut launch = Launch::new("", "project", Arc::new(NoTools));
        launch.access = Access::Edit;
        launch.extras.mcp_servers = vec!["docs.rs".to_owned()];
        launch.package_folders.sources = vec![registry.path().to_owned()];
        let rules = permissions(&launch);
        let mut keys = rules.as_object().unwrap().keys();
        assert!(keys.all(|key| key.ends_with(" *")));
        assert_eq!(rules["docs_rs_* *"], "allow");
        let sources = registry.path().join("*").display().to_string();
        assert_eq!(rules["external_directory *"][sources], "allow");
        assert_eq!(rules["edit *"], json!({ "../*": "deny" }));
    }
}
