//! The `gsd` program, run as people and agents run it.

mod agents;
mod attention;
mod change;
mod code;
mod docs;
mod first_run;
mod looking;
mod mcp;
mod overnight;
mod runs;
#[cfg(target_os = "linux")]
mod signals;
mod steering;
#[cfg(target_os = "linux")]
mod terminal;

use std::io::Write;
use std::ops::Deref;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::*;

const GSD: &str = env!("CARGO_BIN_EXE_gsd");
/// All that is on a test's PATH, so that no real agent is ever found.
const PROGRAMS: [&str; 11] = [
    "git", "sh", "cat", "grep", "mkdir", "ps", "script", "setsid", "sleep", "stty", "tr",
];

/// Keeps each prompt, then runs the script that the test has left for the unit.
const AGENT: &str = r#"unit="$HOME/units/$GSD_UNIT_KIND/$GSD_UNIT_ID"
mkdir -p "$unit" && cat > "$unit/prompt" && . "$unit/script"
"#;

/// A project, the binary, and an agent that is a shell script.
struct Cli(World);

impl Deref for Cli {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl Cli {
    fn new() -> Self {
        let cli = Self(World::new());
        let bin = cli.scratch().join("bin");
        fs::create_dir(&bin).unwrap();
        for name in PROGRAMS {
            if let Some(program) = gsd_process::find_program(name, &env::var_os("PATH").unwrap()) {
                std::os::unix::fs::symlink(program, bin.join(name)).unwrap();
            }
        }
        cli.write_home("agent", AGENT);
        cli
    }

    /// With a roadmap, and a plan for its first slice.
    fn planned() -> Self {
        let cli = Self::new();
        cli.plan();
        cli
    }

    /// With the first slice landed.
    fn half_done() -> Self {
        let cli = Self::new();
        cli.auto_with(&Script::good(), |options| {
            options.until = gsd_cli::Until::Slice
        })
        .unwrap();
        cli
    }

    fn write_home(&self, path: &str, text: &str) {
        write(&self.scratch().join("home").join(path), text);
    }

    fn read_home(&self, path: &str) -> String {
        fs::read_to_string(self.scratch().join("home").join(path)).unwrap_or_default()
    }

    /// Gives the agent its shell script for a unit.
    fn on(&self, kind: &str, id: &str, script: &str) {
        self.write_home(&format!("units/{kind}/{id}/script"), script);
    }

    fn last_prompt(&self, kind: &str, id: &str) -> String {
        self.read_home(&format!("units/{kind}/{id}/prompt"))
    }

    fn program(&self, program: &str) -> Command {
        let mut command = self.command(program);
        command
            .env("PATH", self.scratch().join("bin"))
            .env("GSD_AGENT_CMD", "sh \"$HOME/agent\"");
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// `gsd`, with its arguments split as a shell would.
    fn gsd(&self, arguments: &str) -> Command {
        let mut command = self.program(GSD);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    fn run(&self, arguments: &str) -> String {
        self.transcript(arguments, &self.gsd(arguments).output().unwrap())
    }

    fn run_all(&self, commands: &[&str]) -> String {
        commands
            .iter()
            .map(|arguments| self.run(arguments))
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn run_with_input(&self, arguments: &str, input: &str) -> String {
        let mut child = self.gsd(arguments).stdin(Stdio::piped()).spawn().unwrap();
        // gsd may stop reading before the end.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        self.transcript(arguments, &child.wait_with_output().unwrap())
    }

    /// The exit code, and the last line of stdout as JSON.
    fn json(&self, arguments: &str) -> (i32, Value) {
        let output = self.gsd(arguments).arg("--json").output().unwrap();
        let last = String::from_utf8(output.stdout)
            .unwrap()
            .lines()
            .last()
            .map(serde_json::from_str);
        (output.status.code().unwrap(), last.unwrap().unwrap())
    }

    fn transcript(&self, arguments: &str, output: &Output) -> String {
        let mut transcript = format!(
            "$ gsd {arguments}\n{}",
            String::from_utf8_lossy(&output.stdout)
        );
        if !output.stderr.is_empty() {
            transcript += &format!("--- stderr\n{}", String::from_utf8_lossy(&output.stderr));
        }
        transcript += &format!("--- exit {}\n", output.status.code().unwrap());
        transcript.replace(&self.scratch().display().to_string(), "[tmp]")
    }
}

/// Snapshots a transcript, less what differs from one run to the next.
macro_rules! assert_transcript {
    ($transcript:expr) => {
        let filters = vec![
            (r"\b(\d+m)?\d+s\b *", "[time] "),
            (r"Time +", "Time "),
            (r"\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d)? UTC", "[date]"),
            (r"\b[A-Z][a-z]{2} \d\d \d\d:\d\d", "[date]"),
            (r"1048576 bytes", "[1 MiB]"),
            (r"refs/gsd/\S+", "[ref]"),
            (r"\b[0-9a-f]{7,40}\b", "[commit]"),
            (r"\[time\] ([,)\n])", "[time]$1"),
        ];
        let transcript = $transcript;
        insta::with_settings!({filters => filters, omit_expression => true}, {insta::assert_snapshot!(transcript)});
    };
}
use assert_transcript;

/// Shell that sends an action.
fn manage(action: &str, fields: &Value) -> String {
    format!("\"$GSD_BIN\" manage {action} > \"$HOME/reply\" <<'END'\n{fields}\nEND\n")
}

/// Shell that writes a file, and hands in the task.
fn deliver((path, code): (&str, &str)) -> String {
    let report = json!({"one_liner": format!("Wrote {path}"), "narrative": "As planned."});
    format!(
        "mkdir -p greet\ncat > {path} <<'END'\n{code}END\n{}",
        manage("complete_task", &report)
    )
}

fn wait_until(what: &str, mut has_happened: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if has_happened() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("gave up waiting until {what}");
}

fn exit_code(child: &mut Child) -> Option<i32> {
    wait_until("gsd exits", || child.try_wait().unwrap().is_some());
    child.wait().unwrap().code()
}

fn is_alive(pid: &str) -> bool {
    let state = fs::read_to_string(format!("/proc/{}/stat", pid.trim())).unwrap_or_default();
    state
        .rsplit_once(") ")
        .is_some_and(|(_, fields)| !fields.starts_with('Z'))
}
