//! `secret`: the values that checks need, kept outside the project.

use std::io::{self, IsTerminal, Read};
use std::process::ExitCode;

use clap::Args;
use gsd_cli::secrets::{self, MAX_VALUE_BYTES, Source};
use gsd_cli::{Error, Gsd, Result};
use gsd_core::{RefusalKind, Secret as Declared};
use serde_json::json;

use super::controls::confirm;
use crate::app::{App, io_error, refused, signals};
use crate::screen::{Person, Text, bold, dim, green, plain, yellow};

/// Give a secret that checks need, or list them
///
/// At a terminal it asks for each value without showing it. Otherwise it reads stdin: all of it for one name, and a line
/// each for several. Values are kept outside the project, reach checks as variables, and are masked everywhere else.
#[derive(Args)]
#[command(after_help = "Examples:
  gsd secret PAYMENTS_API_KEY
  gsd secret SIGNING_KEY < key.pem")]
pub(crate) struct Secret {
    /// The environment variables; left out, list the secrets
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Go on without a value
    #[arg(long, requires = "names", conflicts_with = "remove")]
    skip: bool,
    /// Delete the stored value
    #[arg(long, requires = "names")]
    remove: bool,
}

impl Secret {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        let gsd = app.gsd()?;
        if self.names.is_empty() {
            return list(app, &gsd);
        }
        gsd.require_person("secret")?;
        for name in &self.names {
            secrets::require_name(name)?;
        }
        let names = self.names.join(", ");
        if self.remove {
            for name in &self.names {
                secrets::remove(&gsd, name)?;
            }
            return confirm(
                app,
                &gsd,
                json!({"removed": self.names}),
                format!("No value is stored for {names} now."),
            );
        }
        let values = if self.skip {
            vec![String::new(); self.names.len()]
        } else {
            self.read_values(&gsd)?
        };
        for (name, value) in self.names.iter().zip(values) {
            secrets::set(&gsd, name, &value)?;
        }
        let sentence = if self.skip {
            format!("Checks will run without {names}.")
        } else {
            format!("Stored {names}.")
        };
        confirm(app, &gsd, json!({"names": self.names}), sentence)
    }

    fn read_values(&self, gsd: &Gsd) -> Result<Vec<String>> {
        let mut values = Vec::new();
        // Signals are caught only for a prompt: they must still end a read from a pipe.
        if io::stdin().is_terminal()
            && let Some(person) = Person::at_terminal(&signals()?)
        {
            let known = secrets::list(gsd);
            for name in &self.names {
                let declared = known
                    .iter()
                    .map(|known| known.secret.clone())
                    .find(|known| known.name == *name);
                let declared = declared.unwrap_or_else(|| Declared::new(name, ""));
                match ask(&person, &declared) {
                    Some(value) => values.push(value),
                    None if person.has_interrupted() => return Err(Error::Interrupted),
                    None => break,
                }
            }
        } else {
            let limit = (MAX_VALUE_BYTES + 2) * self.names.len();
            let input = io::read_to_string(io::stdin().take(limit as u64 + 1))
                .map_err(|error| io_error("read stdin", error))?;
            match self.names.as_slice() {
                [_] => values.push(input.trim_end_matches(['\r', '\n']).to_owned()),
                _ => values.extend(input.lines().map(str::to_owned)),
            }
        }
        if values.len() == self.names.len() && values.iter().all(|value| !value.trim().is_empty()) {
            return Ok(values);
        }
        Err(refused(
            RefusalKind::Invalid,
            "each name needs one value, so nothing was stored",
            "Type it at the prompt, or give it on stdin. `--skip` goes on without one.",
        ))
    }
}

/// Asks at the terminal, without showing what is typed. `None` for Enter alone, or Ctrl-C.
pub(super) fn ask(person: &Person, secret: &Declared) -> Option<String> {
    let mut text = Text::new();
    text.line(bold(&secret.name) + "  " + &secret.purpose);
    text.line(dim(
        "Paste its value, which is not shown. Enter alone leaves it for later.",
    ));
    let typed = person.ask_in_secret(&text)?;
    (!typed.trim().is_empty()).then_some(typed)
}

fn list(app: &App, gsd: &Gsd) -> Result<ExitCode> {
    let mut all = secrets::list(gsd);
    for run in gsd_cli::unattended::worktree_runs(gsd)? {
        for status in secrets::list(&run.gsd) {
            all.retain(|known| known.secret.name != status.secret.name);
            all.push(status);
        }
    }
    app.print(&json!({"ok": true, "secrets": all}), |text| {
        if all.is_empty() {
            text.line("No secret is declared or stored.");
        }
        let rows = all.iter().map(|status| {
            let source = match status.source {
                None => yellow("missing"),
                Some(Source::Skipped) => dim("skipped"),
                Some(Source::Environment) => green("in the environment"),
                Some(Source::Dotenv) => green("in .env"),
                Some(_) => green("stored"),
            };
            vec![
                bold(&status.secret.name),
                source,
                plain(&status.secret.purpose),
            ]
        });
        text.table(0, rows);
    })
}
