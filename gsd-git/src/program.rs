//! The one place that runs `git`. Callers read exit codes and machine formats, never messages.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use gsd_process::Stuck;

use crate::trace::Trace;
use crate::{Error, Oid, Repo, Result};

/// The first version with `merge-tree --write-tree`, which finds conflicts without touching a file.
pub(crate) const MINIMUM_VERSION: (u32, u32) = (2, 38);

/// How much of what git or a hook printed is kept for an error.
const OUTPUT_LIMIT: usize = 8_000;

/// How long a hook may go on after a cancel, so that the quick ones which clean-up triggers can finish.
const CANCEL_GRACE: Duration = Duration::from_secs(1);

/// Variables that would point git at another repository or change how it reads our arguments. A caller that is itself
/// run by a hook has some of them set.
const NOT_INHERITED: [&str; 12] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

fn command_in(dir: &Path) -> Command {
    let mut command = Command::new("git");
    for name in NOT_INHERITED {
        command.env_remove(name);
    }
    // `LC_ALL=C` would also change the character set that hooks and filters work in.
    command.envs([
        ("LANGUAGE", "C"),
        ("LC_MESSAGES", "C"),
        ("GIT_TERMINAL_PROMPT", "0"),
        ("GIT_EDITOR", ":"),
    ]);
    command.current_dir(dir).stdin(Stdio::null());
    gsd_process::detach(&mut command);
    command
}

fn cannot_run(source: io::Error) -> Error {
    match source.kind() {
        io::ErrorKind::NotFound => Error::GitMissing,
        _ => Error::Io {
            path: "git".into(),
            source,
        },
    }
}

fn run_outside_a_repository(dir: &Path, name: &'static str, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = command_in(dir)
        .arg(name)
        .args(arguments)
        .output()
        .map_err(cannot_run)?;
    Outcome {
        name,
        code: output.status.code(),
        stuck: None,
        stdout: output.stdout,
        stderr: output.stderr,
    }
    .success()
}

pub(crate) fn require_version() -> Result<()> {
    static IS_NEW_ENOUGH: OnceLock<()> = OnceLock::new();
    if IS_NEW_ENOUGH.get().is_none() {
        let output = run_outside_a_repository(Path::new("/"), "version", &[])?;
        check_version(&String::from_utf8_lossy(&output))?;
        IS_NEW_ENOUGH.get_or_init(|| ());
    }
    Ok(())
}

fn check_version(line: &str) -> Result<()> {
    let found = line.split_whitespace().nth(2).unwrap_or_default();
    let mut numbers = found.split('.').map(str::parse::<u32>);
    match (numbers.next(), numbers.next()) {
        (Some(Ok(major)), Some(Ok(minor))) if (major, minor) < MINIMUM_VERSION => {
            Err(Error::GitTooOld {
                found: found.into(),
            })
        }
        _ => Ok(()),
    }
}

pub(crate) fn init(dir: &Path, branch: &str) -> Result<()> {
    run_outside_a_repository(dir, "init", &["--quiet", "--initial-branch", branch]).map(drop)
}

/// One run of git, at the top of the working tree.
#[must_use]
pub(crate) struct Git<'a> {
    repo: &'a Repo,
    name: &'static str,
    command: Command,
    arguments: Vec<OsString>,
    input: Option<Vec<u8>>,
    mutates: bool,
}

impl Repo {
    /// A command that sees the repository's settings as they are.
    pub(crate) fn git_plain(&self, name: &'static str) -> Git<'_> {
        let mut command = command_in(&self.location.top);
        command.envs(self.env.iter().map(|(name, value)| (name, value)));
        Git {
            repo: self,
            name,
            command,
            arguments: Vec::new(),
            input: None,
            mutates: false,
        }
    }

    /// A command that changes refs, the user's index or their files. Hooks run.
    pub(crate) fn git_write(&self, name: &'static str) -> Git<'_> {
        Git {
            mutates: true,
            ..self.git_plain(name)
        }
    }

    /// A command that adds objects or changes a private index at most. No hook runs.
    pub(crate) fn git_private(&self, name: &'static str) -> Git<'_> {
        self.git_plain(name)
            .without_hooks()
            .env("GIT_OPTIONAL_LOCKS", "0")
    }

    /// A command that writes nothing, and runs none of the repository's programs that git lets us turn off.
    pub(crate) fn git_read(&self, name: &'static str) -> Git<'_> {
        self.git_private(name)
            .setting("core.fsmonitor=false")
            .env("GIT_NO_LAZY_FETCH", "1")
    }
}

impl Git<'_> {
    pub(crate) fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.arguments.push(argument.as_ref().into());
        self
    }

    pub(crate) fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(
            arguments
                .into_iter()
                .map(|argument| argument.as_ref().into()),
        );
        self
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// For a command that commits or moves a branch, which an agent may have asked for.
    pub(crate) fn with_persons_name(self) -> Result<Self> {
        Ok(match self.repo.unmarked_committer()? {
            Some((variable, name)) => self.env(variable, name),
            None => self,
        })
    }

    pub(crate) fn setting(mut self, setting: impl AsRef<OsStr>) -> Self {
        self.command.arg("-c").arg(setting);
        self
    }

    pub(crate) fn without_hooks(self) -> Self {
        // Git LFS installs its hooks wherever this points, so it must not be a path inside the working tree.
        let nowhere = if cfg!(unix) {
            "/dev/null".into()
        } else {
            self.repo.scratch_root().join("no-hooks")
        };
        self.setting(format!("core.hooksPath={}", nowhere.display()))
    }

    /// Uses this file in place of the user's index.
    pub(crate) fn index(self, file: &Path) -> Self {
        // Garbage collection that sees this index would take the user's staged files for garbage.
        self.env("GIT_INDEX_FILE", file)
            .setting("core.splitIndex=false")
            .setting("maintenance.auto=false")
    }

    /// For commands that would load the whole index without needing it.
    pub(crate) fn without_index(self) -> Self {
        let absent = self.repo.scratch_root().join("no-index");
        self.index(&absent)
    }

    /// Standard input, in place of the lock that a command which mutates would get there.
    pub(crate) fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    /// Runs it, and fails unless it exits with 0.
    pub(crate) fn run(self) -> Result<Vec<u8>> {
        self.outcome()?.success()
    }

    /// Runs a command that prints one object id.
    pub(crate) fn id(self) -> Result<Oid> {
        Oid::from_hex(&self.run()?)
    }

    /// Runs a command whose exit code 1 means "no".
    pub(crate) fn answer(self) -> Result<Option<Vec<u8>>> {
        let outcome = self.outcome()?;
        if outcome.code == Some(1) {
            Ok(None)
        } else {
            outcome.success().map(Some)
        }
    }

    /// Runs it, whatever its exit code.
    ///
    /// Its streams are files, not pipes: git and its hooks then survive our death without a `SIGPIPE` or half their
    /// input, and a daemon that a hook starts cannot keep us waiting.
    pub(crate) fn outcome(self) -> Result<Outcome> {
        let repo = self.repo;
        let name = self.name;
        let stdout = repo.stream(&[])?;
        let stderr = repo.stream(&[])?;
        let stdin = match (&self.input, &repo.lock) {
            (Some(input), _) => repo.stream(input)?.into(),
            (None, Some(lock)) if self.mutates => lock.file.try_clone().map_err(cannot_run)?.into(),
            (None, _) => Stdio::null(),
        };
        let trace = self.mutates.then(|| Trace::new(repo, name)).transpose()?;
        let mut command = self.into_command();
        if let Some(trace) = &trace {
            trace.attach(&mut command);
        }
        command
            .stdin(stdin)
            .stdout(stdout.try_clone().map_err(cannot_run)?);
        command.stderr(stderr.try_clone().map_err(cannot_run)?);
        let mut child = command.spawn().map_err(|error| repo.not_started(error))?;
        let stuck = repo.supervise(&mut child, trace.as_ref());
        let code = child.wait().map_err(cannot_run)?.code();
        if let Some(trace) = &trace
            && code.is_none()
        {
            repo.clear_locks_of(trace.folder(), std::time::UNIX_EPOCH)?;
        }
        Ok(Outcome {
            name,
            code,
            stuck,
            stdout: contents(stdout)?,
            stderr: contents(stderr)?,
        })
    }

    /// Starts a command that answers one request at a time.
    pub(crate) fn batch(self) -> Result<Batch> {
        let repo = self.repo;
        let name = self.name;
        let stderr = repo.stream(&[])?;
        let mut command = self.into_command();
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone().map_err(cannot_run)?);
        let mut child = command.spawn().map_err(|error| repo.not_started(error))?;
        let replies = BufReader::new(child.stdout.take().ok_or_else(|| Error::unreadable(name))?);
        Ok(Batch {
            name,
            child,
            replies,
            stderr,
        })
    }

    fn into_command(mut self) -> Command {
        self.command.arg(self.name).args(self.arguments);
        self.command
    }
}

impl Repo {
    /// Waits for git, and ends it if it is stuck, or cancelled while in a hook.
    fn supervise(&self, git: &mut Child, trace: Option<&Trace>) -> Option<Stuck> {
        let mut waiting_since = None;
        let should_stop = || {
            if !self.cancel.is_cancelled() || !trace.is_some_and(Trace::waits_on_hook) {
                waiting_since = None;
                return false;
            }
            waiting_since.get_or_insert_with(Instant::now).elapsed() > CANCEL_GRACE
        };
        gsd_process::supervise_until(git, self.time_limit, should_stop)
            .ok()
            .flatten()
    }

    /// A file with no name. The system's folder for those may be read-only, and so may the git directory.
    fn stream(&self, content: &[u8]) -> Result<File> {
        let create = || {
            let mut file =
                tempfile::tempfile().or_else(|_| tempfile::tempfile_in(&self.location.git_dir))?;
            file.write_all(content)?;
            file.rewind()?;
            Ok(file)
        };
        create().map_err(Error::io(&self.location.git_dir))
    }

    fn not_started(&self, error: io::Error) -> Error {
        if self.location.top.is_dir() {
            cannot_run(error)
        } else {
            Error::NotARepository {
                path: self.location.top.clone(),
            }
        }
    }
}

fn contents(mut file: impl Read + Seek) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()
        .and_then(|()| file.read_to_end(&mut bytes))
        .map_err(cannot_run)?;
    Ok(bytes)
}

pub(crate) struct Outcome {
    name: &'static str,
    /// `None` if a signal ended it.
    pub(crate) code: Option<i32>,
    pub(crate) stuck: Option<Stuck>,
    pub(crate) stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Outcome {
    pub(crate) fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    pub(crate) fn success(self) -> Result<Vec<u8>> {
        if self.succeeded() {
            Ok(self.stdout)
        } else {
            Err(self.failure())
        }
    }

    pub(crate) fn was_cancelled(&self) -> bool {
        self.stuck == Some(Stuck::Stopped)
    }

    pub(crate) fn failure(&self) -> Error {
        if self.was_cancelled() {
            return Error::Interrupted;
        }
        Error::Failed {
            command: self.name.into(),
            output: self.output(),
        }
    }

    /// What it printed, for a person to read.
    pub(crate) fn output(&self) -> String {
        let printed =
            capped(String::from_utf8_lossy(&[&self.stdout[..], &self.stderr].concat()).trim());
        let ending = match (self.stuck, self.code) {
            (Some(Stuck::OnTerminal), _) => {
                "it was ended because a hook or the signing program asked a question on the terminal".into()
            }
            (Some(_), _) => "it was ended because it took too long".into(),
            (None, None) => "it was killed".into(),
            (None, Some(code)) if printed.is_empty() => format!("it exited with {code} and printed nothing"),
            (None, Some(_)) => String::new(),
        };
        format!("{printed}\n{ending}").trim().into()
    }
}

/// Keeps both ends: tools put the cause first or last.
fn capped(text: &str) -> String {
    if text.len() <= OUTPUT_LIMIT {
        return text.into();
    }
    let start = text
        .get(..text.floor_char_boundary(OUTPUT_LIMIT / 2))
        .unwrap_or_default();
    let end = text
        .get(text.ceil_char_boundary(text.len() - OUTPUT_LIMIT / 2)..)
        .unwrap_or_default();
    format!(
        "{start}\n[{} bytes left out]\n{end}",
        text.len() - start.len() - end.len()
    )
}

/// A running git that answers one request at a time.
pub(crate) struct Batch {
    name: &'static str,
    child: Child,
    replies: BufReader<ChildStdout>,
    stderr: File,
}

impl Batch {
    pub(crate) fn ask<T>(
        &mut self,
        request: &[u8],
        read_reply: impl FnOnce(&mut BufReader<ChildStdout>) -> Option<T>,
    ) -> Result<T> {
        let sent = self
            .child
            .stdin
            .as_mut()
            .is_some_and(|stdin| stdin.write_all(request).is_ok());
        if sent && let Some(reply) = read_reply(&mut self.replies) {
            return Ok(reply);
        }
        let outcome = Outcome {
            name: self.name,
            code: self.finish(),
            stuck: None,
            stdout: Vec::new(),
            stderr: contents(&self.stderr)?,
        };
        Err(outcome.failure())
    }

    fn finish(&mut self) -> Option<i32> {
        drop(self.child.stdin.take());
        io::copy(&mut self.replies, &mut io::sink()).ok();
        self.child.wait().ok()?.code()
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.finish();
    }
}

/// The records of `-z` output.
pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|&byte| byte == 0)
        .filter(|record| !record.is_empty())
}

/// Output in which each line is a commit's id, a space, and some text.
pub(crate) fn commit_lines(output: &[u8]) -> Result<Vec<(Oid, String)>> {
    let mut commits = Vec::new();
    for line in String::from_utf8_lossy(output).lines() {
        let (id, text) = line.split_once(' ').unwrap_or((line, ""));
        commits.push((id.parse()?, text.to_owned()));
    }
    Ok(commits)
}

/// Records as `-z` input.
pub(crate) fn terminated(records: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut input = Vec::new();
    for record in records {
        input.extend_from_slice(record.as_ref());
        input.push(0);
    }
    input
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_version_known_to_be_old_is_refused() {
        assert!(
            matches!(check_version("git version 2.34.1\n"), Err(Error::GitTooOld { found }) if found == "2.34.1")
        );
        for line in [
            "git version 2.39.5 (Apple Git-154)",
            "git version 2.47.0.windows.1",
            "git version 3.0.0",
            "?",
        ] {
            assert!(check_version(line).is_ok(), "{line}");
        }
    }

    #[test]
    fn long_output_keeps_both_ends() {
        let kept = capped(&format!("first{}last", "é".repeat(OUTPUT_LIMIT)));
        assert!(
            kept.starts_with("first") && kept.ends_with("last") && kept.len() < OUTPUT_LIMIT + 50
        );
    }
}
