//! Keys and passwords that checks need.
//!
//! A planner declares them by name. Their values reach checks as environment variables, and are masked in everything
//! that gsd stores, shows or sends. [`Gsd::with_environment`] says where values are found.

mod dotenv;
mod mask;
mod store;

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

pub use dotenv::dotenv_value;
use gsd_core::{Blocked, Evidence, Finding, ItemId, Project, Refusal, RefusalKind, Secret, rules};
use gsd_verify::FileChange;
pub(crate) use mask::Mask;
use serde::Serialize;
use store::SecretStore;

use crate::unattended::{home_root, stable_hash};
use crate::workspace::Workspace;
use crate::{Error, Gsd, Result};

/// The same rule as for text that is only shaped like a key.
const RULE: &str = "secret";
/// In order of precedence.
const DOTENV_FILES: [&str; 2] = [".env.local", ".env"];
const MOST_DOTENV_BYTES: u64 = 1 << 20;
/// An environment variable cannot be much longer.
pub const MAX_VALUE_BYTES: usize = 64 << 10;

/// A secret, and whether it has a value. It does not hold the value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SecretStatus {
    /// Its name, and what the planner says it is for.
    #[serde(flatten)]
    pub secret: Secret,
    /// Where its value comes from. `None` while it is missing.
    pub source: Option<Source>,
}

/// Where the value of a secret comes from, in order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Source {
    /// [`set`].
    Stored,
    /// An environment variable.
    Environment,
    /// A `.env` file that git ignores.
    Dotenv,
    /// Nowhere: the person chose to go on without it.
    Skipped,
}

/// The mask as it was last made. Events are masked too often to read the values for each.
#[derive(Clone, Default)]
pub(crate) struct LatestMask(Arc<Mutex<Option<Arc<Mask>>>>);

struct Given {
    name: String,
    value: String,
    source: Source,
}

/// The secrets that are declared or stored.
pub fn list(gsd: &Gsd) -> Vec<SecretStatus> {
    let mut secrets = rules::declared_secrets(&gsd.project());
    let given = given(&gsd.workspace, &secrets);
    for Given { name, .. } in &given {
        if !secrets.iter().any(|secret| secret.name == *name) {
            secrets.push(Secret::new(name, ""));
        }
    }
    let status = |secret: Secret| SecretStatus {
        source: given
            .iter()
            .find(|given| given.name == secret.name)
            .map(|given| given.source),
        secret,
    };
    secrets.into_iter().map(status).collect()
}

/// Stores a value for every checkout of the project. The empty string means to go on without one.
pub fn set(gsd: &Gsd, name: &str, value: &str) -> Result<()> {
    let store = writable_store(&gsd.workspace, name)?;
    if value.len() > MAX_VALUE_BYTES || value.contains('\0') {
        let message = format!("the value of {name} is not text of at most {MAX_VALUE_BYTES} bytes");
        let hint = "Keep it in a file, and give that file's path as the value.";
        return Err(Refusal::of(RefusalKind::Invalid, message, hint).into());
    }
    store
        .set(name, value)
        .map_err(|error| unwritable(&store, error))
}

/// Deletes a stored value, and says whether there was one.
pub fn remove(gsd: &Gsd, name: &str) -> Result<bool> {
    let store = writable_store(&gsd.workspace, name)?;
    store
        .remove(name)
        .map_err(|error| unwritable(&store, error))
}

/// Refuses what cannot be the name of a secret, without repeating it: it may be the value.
pub fn require_name(name: &str) -> Result<()> {
    if Secret::is_valid_name(name) && gsd_verify::find_credential(name).is_none() {
        return Ok(());
    }
    let hint = "Give only an environment variable's name, as in `gsd secret PAYMENTS_API_KEY`. The value is then asked for, or read from stdin.";
    Err(Refusal::of(
        RefusalKind::Invalid,
        "that is not the name of a secret",
        hint,
    )
    .into())
}

/// The secrets of one project.
pub(crate) struct Secrets<'a> {
    workspace: &'a Workspace,
}

impl Workspace {
    pub(crate) fn secrets(&self) -> Secrets<'_> {
        Secrets { workspace: self }
    }
}

impl Secrets<'_> {
    /// The variables that give checks their secrets. Those from the environment are there already.
    pub(crate) fn variables(&self) -> Vec<(String, String)> {
        let given = given(
            self.workspace,
            &rules::declared_secrets(&self.workspace.project()),
        );
        self.remember_mask(&given);
        given
            .into_iter()
            .filter(|given| matches!(given.source, Source::Stored | Source::Dotenv))
            .map(|given| (given.name, given.value))
            .collect()
    }

    /// Hides the values as they were when last read.
    pub(crate) fn mask(&self) -> Arc<Mask> {
        let latest = self
            .workspace
            .environment
            .mask
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        latest.unwrap_or_else(|| self.fresh_mask())
    }

    /// Hides the values as they are now.
    pub(crate) fn fresh_mask(&self) -> Arc<Mask> {
        self.remember_mask(&given(
            self.workspace,
            &rules::declared_secrets(&self.workspace.project()),
        ))
    }

    fn remember_mask(&self, given: &[Given]) -> Arc<Mask> {
        let mask = Arc::new(Mask::new(
            given
                .iter()
                .map(|given| (given.name.as_str(), given.value.as_str())),
        ));
        *self
            .workspace
            .environment
            .mask
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = Some(Arc::clone(&mask));
        mask
    }

    /// The stop for the secrets that the milestone of `id` declares and that have no value.
    pub(crate) fn missing(&self, project: &Project, id: &ItemId) -> Option<Blocked> {
        let milestone = id.milestone()?;
        let declared = &project.roadmap(milestone)?.secrets;
        if declared.is_empty() {
            return None;
        }
        let given = given(self.workspace, declared);
        rules::missing_secrets(project, milestone, |name| {
            given.iter().any(|given| given.name == name)
        })
    }

    /// Refuses each changed file that has gained a secret's value, unless its shape has given it away already.
    pub(crate) fn refuse_in(&self, changes: &[FileChange], evidence: &mut Evidence) {
        let mask = self.mask();
        let holds_value = |bytes: &Option<Vec<u8>>| {
            bytes
                .as_ref()
                .is_some_and(|bytes| mask.finds(&String::from_utf8_lossy(bytes)))
        };
        for change in changes {
            let is_known = |finding: &Finding| finding.rule == RULE && finding.path == change.path;
            if holds_value(&change.after)
                && !holds_value(&change.before)
                && !evidence.findings.iter().any(is_known)
            {
                let finding = Finding::justifiable(
                    RULE,
                    &change.path,
                    "holds the value of one of the project's secrets",
                );
                evidence
                    .findings
                    .push(finding.with_remedy("Read it from its environment variable instead."));
            }
        }
    }

    /// Refuses a person's words that hold a credential, since they would be committed and sent to the model.
    pub(crate) fn require_none_in(&self, what: &str, text: &str) -> Result<()> {
        let found = match gsd_verify::find_credential(text) {
            Some(credential) => credential.kind,
            None if self.fresh_mask().finds(text) => "the value of a secret",
            None => return Ok(()),
        };
        let message =
            format!("the {what} holds {found}, which would be committed and sent to the model");
        let hint = "Nothing was written. Store the value with `gsd secret NAME`, which sets that variable for checks, and mention only the name.";
        Err(Refusal::of(RefusalKind::Invalid, message, hint).into())
    }
}

/// Every stored secret, and those of the `declared` that have a value elsewhere.
fn given(workspace: &Workspace, declared: &[Secret]) -> Vec<Given> {
    let stored = store(workspace)
        .map(|store| store.load())
        .unwrap_or_default();
    let (skipped, stored): (Vec<_>, Vec<_>) =
        stored.into_iter().partition(|(_, value)| value.is_empty());
    let mut given: Vec<_> = stored
        .into_iter()
        .map(|(name, value)| Given {
            name,
            value,
            source: Source::Stored,
        })
        .collect();
    let mut dotenv_files = None;
    for Secret { name, .. } in declared {
        if given.iter().any(|given| given.name == *name) {
            continue;
        }
        let found = from_environment(workspace, name)
            .map(|value| (value, Source::Environment))
            .or_else(|| {
                let files = dotenv_files.get_or_insert_with(|| ignored_dotenv_files(workspace));
                let mut values = files.iter().filter_map(|text| dotenv_value(text, name));
                Some((
                    values.find(|value| !value.is_empty() && !value.contains('\0'))?,
                    Source::Dotenv,
                ))
            });
        if let Some((value, source)) = found {
            given.push(Given {
                name: name.clone(),
                value,
                source,
            });
        }
    }
    for (name, value) in skipped {
        if !given.iter().any(|given| given.name == name) {
            given.push(Given {
                name,
                value,
                source: Source::Skipped,
            });
        }
    }
    given
}

/// A variable that is hidden from checks, such as the built-in agent's key, does not count.
fn from_environment(workspace: &Workspace, name: &str) -> Option<String> {
    if workspace
        .environment
        .hidden_variables
        .iter()
        .any(|hidden| hidden == name)
    {
        return None;
    }
    let value = match workspace
        .environment
        .variables
        .iter()
        .rfind(|(known, _)| known == name)
    {
        Some((_, value)) => value.as_str(),
        None => workspace.environment.own.get(name)?,
    };
    (!value.is_empty()).then(|| value.to_owned())
}

/// A worktree has no ignored files of its own, so the person's checkout is read too.
fn ignored_dotenv_files(workspace: &Workspace) -> Vec<String> {
    let mut texts = Vec::new();
    for root in [Some(workspace.root().to_owned()), home_root(workspace)]
        .into_iter()
        .flatten()
    {
        for name in DOTENV_FILES {
            let is_ignored = || {
                workspace
                    .repo_at(&root)
                    .is_ok_and(|repo| repo.is_ignored(name).unwrap_or(false))
            };
            let path = root.join(name);
            if path.is_file() && is_ignored() {
                texts.extend(read_capped(&path));
            }
        }
    }
    texts
}

/// A comment in another encoding must not hide the file's values.
fn read_capped(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    let mut start = File::open(path).ok()?.take(MOST_DOTENV_BYTES);
    start.read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// One folder for a project, whichever of its worktrees asks.
fn store(workspace: &Workspace) -> Option<SecretStore> {
    let project = crate::unattended::shared_folder(workspace)?;
    let folder = workspace.environment.own.state_folder()?.join("secrets");
    Some(SecretStore {
        folder: folder.join(stable_hash(&project.to_string_lossy())),
    })
}

fn writable_store(workspace: &Workspace, name: &str) -> Result<SecretStore> {
    workspace.require_person("secret")?;
    require_name(name)?;
    let top = workspace.repo()?.location().top.clone();
    store(workspace)
        .filter(|store| !store.folder.starts_with(&top))
        .ok_or_else(|| {
            let message = "there is no folder outside this repository to keep secrets in";
            let hint = format!("Set XDG_STATE_HOME to one, or set {name} in the environment.");
            Refusal::of(RefusalKind::Environment, message, hint).into()
        })
}

fn unwritable(store: &SecretStore, error: impl Display) -> Error {
    let message = format!("could not write in {}: {error}", store.folder.display());
    Refusal::of(
        RefusalKind::Io,
        message,
        "Fix the cause, or set the variable in the environment.",
    )
    .into()
}

#[cfg(test)]
mod tests {
    use super::{dotenv_value, read_capped};

    #[test]
    fn a_latin_1_comment_hides_no_value() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(".env");
        std::fs::write(&path, b"# caf\xe9\nKEY=value\n").unwrap();
        let text = read_capped(&path).unwrap();
        assert_eq!(dotenv_value(&text, "KEY").as_deref(), Some("value"));
    }
}
