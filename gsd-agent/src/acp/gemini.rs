//! How Gemini CLI is started.

use std::io::{self, Write};
use std::process::Command;

use tempfile::NamedTempFile;

use crate::launch::SERVER_NAME;
use crate::{Access, Account, Billing, Launch};

/// Since June 2026 Google refuses the logins of personal accounts.
pub(super) const LOGIN: &str = "set GEMINI_API_KEY, or run `gemini` to log in with Vertex AI or a Code Assist \
    licence; a personal Google account no longer works";

/// Adds the arguments for `launch`. The file that is returned must last until the program has started.
pub(super) fn configure(command: &mut Command, launch: &Launch) -> io::Result<NamedTempFile> {
    command.args(["--acp", "--approval-mode", "default"]);
    command.env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    if !launch.extras.allows_every_server() {
        let mut servers = vec![SERVER_NAME];
        servers.extend(launch.extras.mcp_servers.iter().map(String::as_str));
        command.args(["--allowed-mcp-server-names", &servers.join(",")]);
    }
    // It lists each folder in its prompt, which a launch that has a shell need not pay for.
    if launch.access == Access::ReadOnly {
        for folder in launch.package_folders.existing_sources() {
            command.arg("--include-directories").arg(folder);
        }
    }
    if let Some(model) = &launch.model {
        command.arg(format!("--model={model}"));
    }
    let mut file = tempfile::Builder::new()
        .prefix("gsd-")
        .suffix(".toml")
        .tempfile()?;
    file.write_all(policy(launch).as_bytes())?;
    // `--policy` would take the place of the user's own policies.
    command.arg("--admin-policy").arg(file.path());
    Ok(file)
}

/// It searches the web without asking, so only a policy can keep it from that.
fn policy(launch: &Launch) -> String {
    let mut denied = Vec::new();
    if !launch.extras.web {
        denied.extend(["google_web_search", "web_fetch"]);
    }
    if launch.extras.skills.is_empty() {
        denied.push("activate_skill");
    }
    let rule =
        |tool| format!("[[rule]]\ntoolName = \"{tool}\"\ndecision = \"deny\"\npriority = 100\n");
    denied.into_iter().map(rule).collect()
}

/// It does not say which account it uses, but a key is the usual one.
pub(super) fn account(launch: &Launch) -> Option<Account> {
    launch.variable("GEMINI_API_KEY")?;
    let description = "the API key from GEMINI_API_KEY, unless its settings choose a login";
    Some(Account::new(Billing::ApiKey, description))
}

/// Whether a name only tells Gemini how to choose a model, and so has no price.
///
/// Gemini counts the first request of a prompt under the model that it chose, and the rest under the alias.
pub(super) fn is_alias(model: &str) -> bool {
    matches!(model, "auto" | "pro" | "flash" | "flash-lite") || model.starts_with("auto-")
}
