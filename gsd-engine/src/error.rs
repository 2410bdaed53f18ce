use gsd_core::{Blocked, Finding, Refusal, RefusalKind, Remedy, RunCommand, StoreError};

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something did not happen. [`Error::hint`] says what to do next.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request is wrong, or its checks fail.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// Only a person can go on.
    #[error(transparent)]
    Blocked(#[from] Blocked),
    /// A signal, [`Gsd::stop`](crate::Gsd::stop) or the caller stopped it.
    #[error("interrupted")]
    Interrupted,
    /// A file could not be read or written.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// git failed.
    #[error(transparent)]
    Git(gsd_git::Error),
    /// A prompt could not be made.
    #[error(transparent)]
    Context(#[from] gsd_context::Error),
    /// There is no agent to launch.
    #[error(transparent)]
    Agent(#[from] gsd_agent::Error),
}

impl Error {
    /// A stable name for the kind of error.
    pub fn code(&self) -> &str {
        match self {
            Self::Refused(refusal) => &refusal.code,
            Self::Blocked(_) => "blocked",
            Self::Interrupted => "interrupted",
            Self::Store(_) => "io",
            Self::Git(_) => "git",
            Self::Context(_) => "context",
            Self::Agent(_) => "agent",
        }
    }

    /// What to do next. For [`Error::Blocked`] it is a command line.
    pub fn hint(&self) -> String {
        match self {
            Self::Refused(refusal) => refusal.hint.clone(),
            Self::Blocked(blocked) => blocked.remedy.clone(),
            Self::Interrupted => "Nothing is lost: the same command goes on from here.".to_owned(),
            Self::Store(error) => error.remedy().to_owned(),
            Self::Git(error) => sentence(&error.remedy()),
            Self::Context(error) => error.remedy(),
            Self::Agent(error) => sentence(&error.remedy()),
        }
    }

    /// Everything that is wrong, where there is a list.
    pub fn findings(&self) -> &[Finding] {
        match self {
            Self::Refused(refusal) => &refusal.findings,
            _ => &[],
        }
    }

    /// 10 if it needs a person, 11 if interrupted, else 1.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Blocked(_) => 10,
            Self::Interrupted => 11,
            _ => 1,
        }
    }

    /// The kind of refusal, if it is one.
    pub fn refusal_kind(&self) -> Option<RefusalKind> {
        match self {
            Self::Refused(refusal) => Some(refusal.kind()),
            _ => None,
        }
    }

    /// The same error, for a run that `command` continues and `gsd auto` would not.
    pub(crate) fn resumed_by(self, command: RunCommand) -> Self {
        match self {
            Self::Blocked(blocked) => blocked.resumed_by(command).into(),
            other => other,
        }
    }

    pub(crate) fn refused(
        kind: RefusalKind,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Self {
        Refusal::of(kind, message, hint).into()
    }

    pub(crate) fn blocked(reason: impl Into<String>, remedy: Remedy) -> Self {
        Blocked::until(reason, remedy).into()
    }

    pub(crate) fn launch_ended(number: u32) -> Self {
        let message = format!("launch {number} has ended");
        Self::refused(RefusalKind::LaunchEnded, message, "Stop now.")
    }
}

/// A remedy that was written to follow a semicolon, made to stand alone.
pub(crate) fn sentence(phrase: &str) -> String {
    let mut characters = phrase.trim_end_matches('.').chars();
    let Some(first) = characters.next() else {
        return String::new();
    };
    format!("{}{}.", first.to_uppercase(), characters.as_str())
}

/// A state of the repository that only a person can change becomes a stop, with the command for it.
impl From<gsd_git::Error> for Error {
    fn from(error: gsd_git::Error) -> Self {
        use gsd_git::Error as Git;
        let mut reason = error.to_string();
        let remedy = match &error {
            Git::Interrupted => return Self::Interrupted,
            Git::WrongBranch { expected, .. } => Remedy::Switch(expected.clone()),
            Git::Busy { operation } => {
                if operation != "bisect" {
                    reason += ": finish it, or abort it";
                }
                Remedy::Abort(operation.clone())
            }
            Git::NoIdentity => Remedy::SetIdentity,
            Git::CheckedOutElsewhere { path, .. } => {
                Remedy::DetachWorktree(path.to_string_lossy().into_owned())
            }
            Git::InTheWay { .. } | Git::Locked { .. } | Git::CannotSign { .. } => {
                reason = format!("{error}; {}", error.remedy());
                Remedy::RUN_AGAIN
            }
            _ => return Self::Git(error),
        };
        Self::blocked(reason, remedy)
    }
}

/// What kept a draft from being finished.
impl From<Vec<Finding>> for Error {
    fn from(findings: Vec<Finding>) -> Self {
        let message = match findings.first() {
            Some(first) => first.to_string(),
            None => "a file could not be changed".to_owned(),
        };
        let hint = "Nothing was written. `gsd doctor` shows each problem and its remedy.";
        Refusal::of(RefusalKind::Unwritable, message, hint)
            .with_findings(findings)
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::Error;

    #[test]
    fn the_hints_of_git_and_of_agents_are_sentences() {
        let of_git = Error::from(gsd_git::Error::NoCommit);
        let of_agent = Error::from(gsd_agent::Error::NoneFound);
        for (error, start) in [(of_git, "Run `git commit"), (of_agent, "Install one")] {
            let hint = error.hint();
            assert!(hint.starts_with(start) && hint.ends_with('.'), "{hint}");
        }
    }
}
