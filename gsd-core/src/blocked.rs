//! Stops that need a person, and the commands that end them.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{ItemId, MilestoneId, QuickId};

/// Why only a person can go on, and how.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{reason}")]
#[non_exhaustive]
pub struct Blocked {
    /// What is in the way.
    pub reason: String,
    /// A command line that will be accepted.
    pub remedy: String,
    /// Absent where the remedy was given as text. Boxed to keep every `Result` small.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    typed_remedy: Option<Box<Remedy>>,
}

impl Blocked {
    /// A stop that `remedy` ends.
    pub fn until(reason: impl Into<String>, remedy: Remedy) -> Self {
        Self {
            reason: reason.into(),
            remedy: remedy.to_string(),
            typed_remedy: Some(Box::new(remedy)),
        }
    }

    /// A stop whose remedy is any command line.
    pub fn new(reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            remedy: remedy.into(),
            typed_remedy: None,
        }
    }

    /// The remedy, as a value to match on.
    pub fn typed_remedy(&self) -> Remedy {
        match &self.typed_remedy {
            Some(remedy) => Remedy::clone(remedy),
            None => Remedy::Shell(self.remedy.clone()),
        }
    }

    /// The same stop, for a run that `command` continues and `gsd auto` would not.
    #[must_use]
    pub fn resumed_by(self, command: RunCommand) -> Self {
        match self.typed_remedy() {
            Remedy::Run {
                command: RunCommand::Auto,
                option,
            } => Self::until(self.reason, Remedy::Run { command, option }),
            _ => self,
        }
    }
}

/// What a person does to end a stop. It displays as a shell command line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "with", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Remedy {
    /// Run again.
    Run {
        /// The command that runs.
        command: RunCommand,
        /// An option that gets it past the stop.
        option: Option<RunOption>,
    },
    /// Finish the slice of another project in this repository, which is in that folder.
    FinishSliceIn(String),
    /// Give an item more launches.
    Retry(ItemId),
    /// Answer the waiting question, with this suggested answer or by leaving it to the agent.
    Answer(Option<String>),
    /// The same for the question of this item, where others wait too.
    AnswerFor {
        /// The item.
        id: ItemId,
        /// The suggested answer.
        answer: Option<String>,
    },
    /// Bring this finished work to the trunk.
    Land(ItemId),
    /// Have an agent resolve the conflicts between this finished work and the trunk, and land it.
    LandWithAgent(ItemId),
    /// Give the values of these secrets.
    GiveSecrets(Vec<String>),
    /// Do something in the worktree in this folder.
    InFolder {
        /// The folder.
        folder: String,
        /// What to do there.
        remedy: Box<Remedy>,
    },
    /// Accept a milestone as it is.
    Accept(ItemId),
    /// Go on although the project's checks already fail.
    AcceptBaseline,
    /// Look at the problems in the planning files.
    Doctor,
    /// Skip an item.
    Skip(ItemId),
    /// Take up a parked milestone.
    Unpark(MilestoneId),
    /// Move a milestone to the front of the queue.
    Queue(MilestoneId),
    /// Set `budget_ceiling` to this many US dollars.
    RaiseCeiling(u64),
    /// Make this branch the trunk.
    SetTrunk(String),
    /// Set git's user name and email.
    SetIdentity,
    /// Abort this git operation, such as `merge` or `bisect`.
    Abort(String),
    /// Merge this branch.
    Merge(String),
    /// Check out this branch.
    Switch(String),
    /// Create a branch and check it out.
    SwitchToNew {
        /// Its name.
        branch: String,
        /// The commit that it starts at, if not `HEAD`.
        start: Option<String>,
    },
    /// Create this branch at `HEAD`.
    CreateBranch(String),
    /// Rename a branch.
    RenameBranch {
        /// Its name.
        from: String,
        /// Its new name.
        to: String,
    },
    /// Detach the `HEAD` of the worktree in this folder.
    DetachWorktree(String),
    /// Stash these paths.
    Stash(Vec<String>),
    /// Commit a person's files, which the checks of an item need.
    Commit {
        /// The item.
        id: ItemId,
        /// The files.
        paths: Vec<String>,
    },
    /// Take back a finished item.
    Undo(ItemId),
    /// Each of these in turn.
    Sequence(Vec<Remedy>),
    /// Any other command line.
    Shell(String),
}

/// The commands that launch agents.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RunCommand {
    /// `gsd auto`.
    Auto,
    /// `gsd quick`.
    Quick,
    /// `gsd fix`.
    Fix,
    /// `gsd discuss ID`.
    Discuss(ItemId),
    /// `gsd auto --milestone ID`.
    Milestone(MilestoneId),
    /// `gsd quick ID`.
    QuickTask(QuickId),
}

/// An option that gets a run past a stop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RunOption {
    /// `--allow-dirty`.
    AllowDirty {
        /// The run's goal, which was not queued and so must be given again.
        goal: Option<String>,
    },
    /// `--budget`, here in US cents.
    BudgetCents(u64),
    /// `--token-budget`.
    TokenBudget(u64),
    /// `--jobs`.
    Jobs(u32),
}

impl Remedy {
    /// `gsd auto`.
    pub const RUN_AGAIN: Self = Self::Run {
        command: RunCommand::Auto,
        option: None,
    };

    /// `gsd auto` with one option.
    pub fn run_with(option: RunOption) -> Self {
        Self::Run {
            command: RunCommand::Auto,
            option: Some(option),
        }
    }

    /// `text` as one shell word, for gsd's own crates where a message quotes a command.
    #[doc(hidden)]
    pub fn shell_word(text: &str) -> Cow<'_, str> {
        quote(text)
    }
}

impl RunCommand {
    /// The subcommand, such as `auto`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Auto | Self::Milestone(_) => "auto",
            Self::Quick | Self::QuickTask(_) => "quick",
            Self::Fix => "fix",
            Self::Discuss(_) => "discuss",
        }
    }
}

impl RunOption {
    /// The flag, such as `--budget`.
    pub fn flag(&self) -> &'static str {
        match self {
            Self::AllowDirty { .. } => "--allow-dirty",
            Self::BudgetCents(_) => "--budget",
            Self::TokenBudget(_) => "--token-budget",
            Self::Jobs(_) => "--jobs",
        }
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Run { command, option } => match option {
                Some(option) => write!(f, "{command} {option}"),
                None => write!(f, "{command}"),
            },
            Self::FinishSliceIn(folder) => write!(f, "gsd -C {} auto --until slice", quote(folder)),
            Self::Retry(id) => write!(f, "gsd retry {id}"),
            Self::Answer(Some(answer)) => write!(f, "gsd answer {}", quote(answer)),
            Self::Answer(None) => f.write_str("gsd answer \"Use your best judgement\""),
            Self::AnswerFor { id, answer } => {
                let answer = answer.as_deref().unwrap_or("Use your best judgement");
                write!(f, "gsd answer --for {id} {}", quote(answer))
            }
            Self::Land(id) => write!(f, "gsd land {id}"),
            Self::LandWithAgent(id) => write!(f, "gsd land {id} --keep-going"),
            Self::GiveSecrets(names) => write!(f, "gsd secret {}", names.join(" ")),
            Self::InFolder { folder, remedy } => write!(f, "(cd {} && {remedy})", quote(folder)),
            Self::Accept(id) => write!(f, "gsd accept {id} --reason \"Reviewed and accepted\""),
            Self::AcceptBaseline => {
                f.write_str("gsd accept baseline --reason \"They failed before this work\"")
            }
            Self::Doctor => f.write_str("gsd doctor"),
            Self::Skip(id) => write!(f, "gsd skip {id}"),
            Self::Unpark(id) => write!(f, "gsd unpark {id}"),
            Self::Queue(id) => write!(f, "gsd queue {id}"),
            Self::RaiseCeiling(dollars) => write!(f, "gsd state patch --budget-ceiling {dollars}"),
            Self::SetTrunk(branch) => write!(f, "gsd state patch --trunk {}", quote(branch)),
            Self::SetIdentity => f.write_str(
                "git config user.name \"Your Name\" && git config user.email you@example.com",
            ),
            Self::Abort(operation) if operation == "bisect" => f.write_str("git bisect reset"),
            Self::Abort(operation) => write!(f, "git {operation} --abort"),
            Self::Merge(branch) => write!(f, "git merge {}", quote(branch)),
            Self::Switch(branch) => write!(f, "git switch {}", quote(branch)),
            Self::SwitchToNew { branch, start } => match start {
                Some(start) => write!(f, "git switch -c {} {}", quote(branch), quote(start)),
                None => write!(f, "git switch -c {}", quote(branch)),
            },
            Self::CreateBranch(branch) => write!(f, "git branch {}", quote(branch)),
            Self::RenameBranch { from, to } => {
                write!(f, "git branch -m {} {}", quote(from), quote(to))
            }
            Self::DetachWorktree(folder) => write!(f, "git -C {} switch --detach", quote(folder)),
            Self::Stash(paths) => write!(f, "git stash push --all -- {}", quote_all(paths)),
            Self::Commit { id, paths } => {
                let paths = quote_all(paths);
                write!(
                    f,
                    "git add -- {paths} && git commit -m 'Add what {id} needs' -- {paths}"
                )
            }
            Self::Undo(id) => write!(f, "gsd undo {id}"),
            Self::Sequence(steps) => {
                let steps: Vec<_> = steps.iter().map(ToString::to_string).collect();
                f.write_str(&steps.join(" && "))
            }
            Self::Shell(line) => f.write_str(line),
        }
    }
}

impl fmt::Display for RunCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto | Self::Quick | Self::Fix => write!(f, "gsd {}", self.name()),
            Self::Milestone(id) => write!(f, "gsd {} --milestone {id}", self.name()),
            Self::QuickTask(id) => write!(f, "gsd {} {id}", self.name()),
            Self::Discuss(id) => write!(f, "gsd {} {id}", self.name()),
        }
    }
}

impl fmt::Display for RunOption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flag = self.flag();
        match self {
            Self::AllowDirty { goal: None } => f.write_str(flag),
            Self::AllowDirty { goal: Some(goal) } => write!(f, "{} {flag}", quote(goal)),
            Self::BudgetCents(cents) => write!(f, "{flag} {}", *cents as f64 / 100.0),
            Self::TokenBudget(tokens) => write!(f, "{flag} {tokens}"),
            Self::Jobs(jobs) => write!(f, "{flag} {jobs}"),
        }
    }
}

/// `text` as one shell word. A NUL cannot be quoted, and no argument can hold one.
fn quote(text: &str) -> Cow<'_, str> {
    shlex::try_quote(text).unwrap_or(Cow::Borrowed(text))
}

fn quote_all(words: &[String]) -> String {
    let words: Vec<_> = words.iter().map(|word| quote(word)).collect();
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::{Blocked, Remedy, RunCommand, RunOption};

    #[test]
    fn a_stop_stored_without_a_typed_remedy_still_reads() {
        let stored = r#"{"reason": "it is dirty", "remedy": "gsd auto --allow-dirty"}"#;
        let blocked: Blocked = serde_json::from_str(stored).unwrap();
        assert_eq!(blocked.typed_remedy().to_string(), "gsd auto --allow-dirty");
    }

    #[test]
    fn a_remedy_is_quoted_for_the_shell_and_survives_storage() {
        let stash = Remedy::Stash(vec!["my notes.txt".to_owned()]);
        let remedy = Remedy::Sequence(vec![stash, Remedy::Switch("main".to_owned())]);
        let blocked = Blocked::until("files are in the way", remedy);
        assert_eq!(
            blocked.remedy,
            "git stash push --all -- 'my notes.txt' && git switch main"
        );
        let stored = serde_json::to_string(&blocked).unwrap();
        assert_eq!(serde_json::from_str::<Blocked>(&stored).unwrap(), blocked);
    }

    #[test]
    fn only_a_run_is_resumed_by_another_command() {
        let resumed = |remedy| {
            Blocked::until("", remedy)
                .resumed_by(RunCommand::Quick)
                .remedy
        };
        let budget = Remedy::run_with(RunOption::BudgetCents(250));
        assert_eq!(resumed(budget), "gsd quick --budget 2.5");
        let answer = Remedy::Answer(Some("use gsd auto".to_owned()));
        assert_eq!(resumed(answer), "gsd answer 'use gsd auto'");
    }
}
