//! Where and how the processes of a check are started.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use gsd_process::{Cancel, Limits};
use tempfile::TempDir;

use super::port;

/// Enough to see every test binary's count in a large workspace. Only an excerpt is ever shown.
const OUTPUT_CAP: usize = 4 << 20;

/// Where bash is looked for when the search path lacks it.
const SYSTEM_PATH: &str = "/bin:/usr/bin:/usr/local/bin";

pub(super) const PORT_VARIABLE: &str = "GSD_PORT";
const SCRATCH_VARIABLE: &str = "GSD_SCRATCH";

type Redact = Arc<dyn Fn(&mut String) + Send + Sync>;

#[derive(Clone)]
pub(super) struct Runner {
    pub(super) root: PathBuf,
    pub(super) timeout: Duration,
    pub(super) cancel: Cancel,
    pub(super) search_path: Option<OsString>,
    /// Applied in order; `None` removes the variable.
    pub(super) variables: Vec<(OsString, Option<OsString>)>,
    pub(super) browser: Option<PathBuf>,
    pub(super) redact: Redact,
}

impl Runner {
    pub(super) fn new(root: PathBuf) -> Self {
        Self {
            root,
            timeout: Duration::from_secs(600),
            cancel: Cancel::new(),
            search_path: None,
            // `CI` makes test runners exit where they would watch for changes.
            variables: vec![
                ("CI".into(), Some("true".into())),
                ("FORCE_COLOR".into(), None),
            ],
            browser: None,
            redact: Arc::new(|_| {}),
        }
    }

    /// Gives one run of a check a free port, and an empty folder that lasts until it is dropped.
    pub(super) fn reserve_resources(&mut self) -> io::Result<TempDir> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("gsd-check-");
        // `TMPDIR` may name a folder that is missing or read-only.
        let scratch = builder.tempdir().or_else(|_| builder.tempdir_in("/tmp"))?;
        self.variables
            .push((SCRATCH_VARIABLE.into(), Some(scratch.path().into())));
        // A sandbox may forbid sockets, which only matters to a check that needs one.
        let port = port::choose().map(|port| port.to_string().into());
        self.variables.push((PORT_VARIABLE.into(), port));
        Ok(scratch)
    }

    /// Checks run in bash where there is one, since that is the shell in which agents try them.
    pub(super) fn shell(&self, line: &str) -> Command {
        let Some(bash) = self.bash() else {
            return self.prepare(gsd_process::shell(line));
        };
        let mut command = Command::new(bash);
        command.args(["--norc", "-c", line, "bash"]);
        self.prepare(command)
    }

    fn bash(&self) -> Option<PathBuf> {
        // The `bash` on a Windows PATH may be that of another system, WSL.
        if cfg!(windows) {
            return None;
        }
        let given = self.search_path.as_deref();
        let mut search_paths = given.into_iter().chain([OsStr::new(SYSTEM_PATH)]);
        search_paths.find_map(|search_path| gsd_process::find_program("bash", search_path))
    }

    pub(super) fn prepare(&self, mut command: Command) -> Command {
        command.current_dir(&self.root);
        if let Some(search_path) = &self.search_path {
            command.env("PATH", search_path);
        }
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// The text without the secrets in it.
    pub(super) fn redacted(&self, mut text: String) -> String {
        (self.redact)(&mut text);
        text
    }

    pub(super) fn limits(&self) -> Limits {
        Limits {
            timeout: self.timeout,
            output_cap: OUTPUT_CAP,
        }
    }
}
