//! The checks among the steps of a project's CI.

use serde_yaml::{Mapping, Value};

use super::classify::{Proposal, Purpose, Toolchain, purpose_of};
use super::folder::{Folder, is_plain_path, parse_yaml};

const WORKFLOW_FOLDERS: [&str; 3] = [
    ".github/workflows",
    ".forgejo/workflows",
    ".gitea/workflows",
];
const PIPELINES: [&str; 6] = [
    ".gitlab-ci.yml",
    ".circleci/config.yml",
    ".travis.yml",
    ".woodpecker.yml",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
];
const MAX_WORKFLOWS: usize = 100;
/// The keys under which those services keep shell commands.
const SCRIPT_KEYS: [&str; 5] = ["run", "script", "command", "commands", "bash"];
/// Actions that stand for one command.
const ACTIONS: [(&str, &str, Purpose, Toolchain); 3] = [
    (
        "golangci/golangci-lint-action",
        "golangci-lint run",
        Purpose::Lint,
        Toolchain::Go,
    ),
    (
        "astral-sh/ruff-action",
        "ruff check",
        Purpose::Lint,
        Toolchain::Python,
    ),
    (
        "psf/black",
        "black --check .",
        Purpose::Format,
        Toolchain::Python,
    ),
];

pub(super) fn proposals(root: &Folder) -> Vec<Proposal> {
    let mut found = Vec::new();
    for folder in WORKFLOW_FOLDERS {
        let names = root.names_in(folder).into_iter().take(MAX_WORKFLOWS);
        for name in names.filter(|name| name.ends_with(".yml") || name.ends_with(".yaml")) {
            let workflow = parse_yaml(&root.read(&format!("{folder}/{name}")));
            if guards_changes(&workflow["on"]) {
                collect(&workflow, "", &mut found);
            }
        }
    }
    for name in PIPELINES {
        collect(&parse_yaml(&root.read(name)), "", &mut found);
    }
    // CI may have checked out another repository there.
    found.retain(|proposal| !root.names_in(&proposal.folder).is_empty());
    found
}

/// Whether a workflow runs on ordinary changes, and not only on a release or a schedule.
fn guards_changes(triggers: &Value) -> bool {
    let is_change = |name: &Value| {
        matches!(
            name.as_str(),
            Some("push" | "pull_request" | "merge_group" | "workflow_call")
        )
    };
    match triggers {
        Value::Sequence(names) => names.iter().any(is_change),
        Value::Mapping(events) => events.iter().any(|(name, filter)| {
            is_change(name) && (filter["tags"].is_null() || !filter["branches"].is_null())
        }),
        name => is_change(name),
    }
}

/// Walks jobs and steps, whatever a service calls them.
fn collect(value: &Value, folder: &str, found: &mut Vec<Proposal>) {
    let map = match value {
        Value::Mapping(map) if !is_skipped(value) => map,
        Value::Sequence(items) => {
            for item in items {
                collect(item, folder, found);
            }
            return;
        }
        _ => return,
    };
    let own_folder = [
        &value["working-directory"],
        &value["working_directory"],
        &value["defaults"]["run"]["working-directory"],
    ];
    // CircleCI's `~/project` is where the checkout is.
    let own_folder = own_folder
        .into_iter()
        .find_map(Value::as_str)
        .filter(|path| !path.starts_with('~'));
    let Some(folder) = join("", own_folder.unwrap_or(folder)) else {
        return;
    };
    found.extend(from_action(value, &folder));
    found.extend(from_scripts(map, &folder));
    for (key, inner) in map {
        if !matches!(
            key.as_str(),
            Some("with" | "env" | "strategy" | "on" | "deploy")
        ) {
            collect(inner, &folder, found);
        }
    }
}

/// Whether a job or step may fail, deploys, or needs more than a checkout and `sh`.
fn is_skipped(step: &Value) -> bool {
    let starts = |key: &str, starts: &[&str]| {
        step[key]
            .as_str()
            .is_some_and(|text| starts.iter().any(|start| text.starts_with(start)))
    };
    let deploys = step["environment"].is_string() || !step["environment"]["name"].is_null();
    step["continue-on-error"] == true
        || step["allow_failure"] == true
        || step["when"] == "manual"
        || deploys
        || (!step["services"].is_null() && step["jobs"].is_null())
        || starts("runs-on", &["windows"])
        || starts("shell", &["pwsh", "powershell", "cmd", "python"])
}

fn from_action(step: &Value, folder: &str) -> Option<Proposal> {
    let name = step["uses"].as_str()?.split('@').next()?;
    let (_, command, purpose, toolchain) =
        ACTIONS.into_iter().find(|(action, ..)| *action == name)?;
    Some(Proposal::new(command, folder, purpose, toolchain))
}

fn from_scripts(step: &Mapping, folder: &str) -> Vec<Proposal> {
    let mut lines = Vec::new();
    for script in SCRIPT_KEYS.iter().filter_map(|key| step.get(key)) {
        lines.extend(script.as_str());
        lines.extend(
            script
                .as_sequence()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str),
        );
    }
    let script = lines.join("\n").replace("\\\n", " ").replace('\t', " ");
    let commands = script
        .lines()
        .flat_map(|line| line.split(" #").next().unwrap_or_default().split("&&"));
    let commands = commands.map(|command| command.split_whitespace().collect::<Vec<_>>().join(" "));
    let commands: Vec<String> = commands
        .filter(|command| !command.is_empty() && !command.starts_with('#'))
        .collect();
    if commands.iter().any(|command| is_fragment(command)) {
        return Vec::new();
    }
    // A step named "Lint" vouches for its one command; one named "Prepare the tests" does not.
    let name = step.get("name").and_then(Value::as_str).unwrap_or_default();
    let first_word = name
        .split_whitespace()
        .find(|word| !word.eq_ignore_ascii_case("run"));
    let hint = purpose_of(
        first_word
            .into_iter()
            .filter(|word| !word.eq_ignore_ascii_case("check")),
    );
    let hint = hint.filter(|_| commands.len() == 1);

    let mut folder = folder.to_owned();
    let mut found = Vec::new();
    for command in &commands {
        match command.strip_prefix("cd ").map(|path| join(&folder, path)) {
            Some(Some(inner)) => folder = inner,
            Some(None) => break,
            None => found.extend(Proposal::from_ci(command, &folder, hint)),
        }
    }
    found
}

/// Whether a command belongs to a loop, a branch, a subshell, a here-document or a quotation. The script's other
/// commands then mean nothing alone either.
fn is_fragment(command: &str) -> bool {
    let count = |mark: char| command.matches(mark).count();
    ["if ", "for ", "while ", "until ", "case "]
        .iter()
        .any(|word| command.starts_with(word))
        || command.contains("<<")
        || count('(') != count(')')
        || count('{') != count('}')
        || !count('"').is_multiple_of(2)
        || !count('\'').is_multiple_of(2)
}

/// `None` if the path is not plainly a folder of the project.
fn join(folder: &str, path: &str) -> Option<String> {
    let joined = crate::paths::join(folder, path).filter(|_| !path.starts_with('/'))?;
    is_plain_path(&joined).then_some(joined)
}
