//! git's own record of one run, which shows what it is waiting on and whether it lived to remove its lock files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::scratch::{OWNER, Scratch, children, ignore_missing, modified};
use crate::{Error, Repo, Result};

const TRACE: &str = "trace";
/// Present if the traced run works on the user's index.
const LOCKS_INDEX: &str = "locks-index";
/// File times are coarser than the clock.
const CLOCK_SLACK: Duration = Duration::from_secs(2);
/// git takes a lock no later than this after the last thing it traced.
const TRACE_SLACK: Duration = Duration::from_secs(10);

pub(crate) struct Trace {
    scratch: Scratch,
    subcommand: &'static str,
}

impl Trace {
    pub(crate) fn new(repo: &Repo, subcommand: &'static str) -> Result<Self> {
        let scratch = repo.scratch()?;
        if matches!(subcommand, "reset" | "switch" | "write-tree") {
            scratch.write(LOCKS_INDEX, "")?;
        }
        Ok(Self {
            scratch,
            subcommand,
        })
    }

    pub(crate) fn folder(&self) -> &Path {
        self.scratch.path()
    }

    pub(crate) fn attach(&self, command: &mut Command) {
        command
            .env("GIT_TRACE2_EVENT", self.folder().join(TRACE))
            .env("GIT_TRACE2_EVENT_BRIEF", "1")
            .env_remove("GIT_TRACE2_PARENT_SID");
    }

    /// Whether git's latest child is a hook or the signing program, and still runs.
    pub(crate) fn waits_on_hook(&self) -> bool {
        let trace = fs::read(self.folder().join(TRACE)).unwrap_or_default();
        let trace = String::from_utf8_lossy(&trace);
        let latest = own_events(&trace)
            .rfind(|event| event.starts_with(r#"{"event":"child_"#))
            .unwrap_or_default();
        // The signing program has no class of its own. A long-running filter, such as that of LFS, is a `subprocess`.
        let may_be_signing = matches!(self.subcommand, "commit" | "merge")
            && !latest.contains(r#""child_class":"subprocess""#);
        latest.starts_with(r#"{"event":"child_start""#)
            && (may_be_signing || latest.contains(r#""child_class":"hook""#))
    }
}

impl Repo {
    /// Removes the lock files made while the git process traced in `folder` ran, unless it ended in good order.
    pub(crate) fn clear_locks_of(&self, folder: &Path, since: SystemTime) -> Result<()> {
        let trace = folder.join(TRACE);
        let Ok(events) = fs::read(&trace) else {
            return Ok(());
        };
        let Some((started, last_seen)) = modified(&folder.join(OWNER)).zip(modified(&trace)) else {
            return Ok(());
        };
        if !was_killed(&String::from_utf8_lossy(&events)) {
            return Ok(());
        }
        let lifetime =
            started.max(since.checked_sub(CLOCK_SLACK).unwrap_or(since))..=last_seen + TRACE_SLACK;
        for lock in self.lock_files() {
            let may_be_ours = !lock.ends_with("index.lock") || folder.join(LOCKS_INDEX).exists();
            if may_be_ours && modified(&lock).is_some_and(|made| lifetime.contains(&made)) {
                ignore_missing(fs::remove_file(&lock)).map_err(Error::io(&lock))?;
            }
        }
        Ok(())
    }

    /// The lock files that exist now, of the kinds that our commands take.
    pub(crate) fn lock_files(&self) -> Vec<PathBuf> {
        let own = &self.location.git_dir;
        let common = self.location.common_dir();
        let mut pending = vec![
            common.join("refs/heads"),
            common.join("refs/gsd"),
            common.join("packed-refs.lock"),
        ];
        pending.extend([own, &common].map(|dir| dir.join("reftable/tables.list.lock")));
        pending.extend(
            ["index", "HEAD", "ORIG_HEAD", "AUTO_MERGE", "MERGE_RR"]
                .map(|name| own.join(format!("{name}.lock"))),
        );
        let mut locks = Vec::new();
        while let Some(path) = pending.pop() {
            match path.symlink_metadata() {
                Ok(found) if found.is_dir() => pending.extend(children(&path)),
                Ok(_)
                    if path
                        .extension()
                        .is_some_and(|extension| extension == "lock") =>
                {
                    locks.push(path)
                }
                _ => {}
            }
        }
        locks
    }
}

/// The events of the outermost git. Those that it started have a `/` in their session id.
fn own_events(trace: &str) -> impl DoubleEndedIterator<Item = &str> {
    trace.lines().filter(|event| {
        event
            .split_once(r#""sid":""#)
            .and_then(|(_, rest)| rest.split('"').next())
            .is_some_and(|session| !session.contains('/'))
    })
}

/// Whether the outermost git of a trace began and never ended.
fn was_killed(trace: &str) -> bool {
    let count = |start: &str| {
        own_events(trace)
            .filter(|event| event.starts_with(start))
            .count()
    };
    count(r#"{"event":"start""#) > count(r#"{"event":"atexit""#)
}
