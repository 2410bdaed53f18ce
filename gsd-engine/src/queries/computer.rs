//! What a planner can rely on here: the toolchains that are installed, and what this build can check.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use gsd_core::Check;
use gsd_process::{Ending, Limits};
use gsd_verify::{Sources, Verifier};
use serde_json::{Value, json};

use crate::workspace::Workspace;

struct Toolchain {
    program: &'static str,
    argument: &'static str,
    /// Files at the top of a project that uses it.
    manifests: &'static [&'static str],
}

/// A project with none of these manifests is told of the first few, to choose among.
const TOOLCHAINS: &[Toolchain] = &[
    Toolchain {
        program: "python3",
        argument: "--version",
        manifests: &["pyproject.toml", "setup.py", "requirements.txt"],
    },
    Toolchain {
        program: "node",
        argument: "--version",
        manifests: &["package.json"],
    },
    Toolchain {
        program: "rustc",
        argument: "--version",
        manifests: &["Cargo.toml"],
    },
    Toolchain {
        program: "go",
        argument: "version",
        manifests: &["go.mod", "go.work"],
    },
    Toolchain {
        program: "java",
        argument: "-version",
        manifests: &["pom.xml", "build.gradle", "build.gradle.kts"],
    },
    Toolchain {
        program: "dotnet",
        argument: "--version",
        manifests: &["global.json", "Directory.Build.props"],
    },
    Toolchain {
        program: "ruby",
        argument: "--version",
        manifests: &["Gemfile"],
    },
];
const FOR_A_NEW_PROJECT: usize = 4;
const LIMITS: Limits = Limits {
    timeout: Duration::from_secs(10),
    output_cap: 1000,
};

/// What each program has said. Behind a version manager, asking takes longer than the rest of a prompt.
static VERSIONS: Mutex<BTreeMap<PathBuf, String>> = Mutex::new(BTreeMap::new());

/// Such as `node 22.1.0`, for each that the project uses and that is installed. None if `PATH` was not given.
pub(super) fn toolchains(workspace: &Workspace) -> Vec<String> {
    let is_used = |toolchain: &&Toolchain| {
        toolchain
            .manifests
            .iter()
            .any(|name| workspace.root().join(name).is_file())
    };
    let mut wanted: Vec<&Toolchain> = TOOLCHAINS.iter().filter(is_used).collect();
    if wanted.is_empty() {
        wanted.extend(TOOLCHAINS.iter().take(FOR_A_NEW_PROJECT));
    }
    wanted
        .into_iter()
        .filter_map(|toolchain| version(workspace, toolchain))
        .collect()
}

/// Reading a prompt must run nothing that the repository supplies: no program from it, and none that it configures.
fn version(workspace: &Workspace, toolchain: &Toolchain) -> Option<String> {
    let top = workspace
        .location
        .as_ref()
        .map_or(workspace.root(), |location| &location.top);
    let program = find_outside(workspace, toolchain.program, top)?;
    let versions = || VERSIONS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = versions().get(&program) {
        return Some(known.clone());
    }
    let mut command = Command::new(&program);
    command
        .arg(toolchain.argument)
        .current_dir(top.ancestors().last()?);
    for name in &workspace.environment.hidden_variables {
        command.env_remove(name);
    }
    let finished = gsd_process::run(command, &LIMITS, &workspace.cancel).ok()?;
    let number =
        version_number(&finished.output).filter(|_| finished.ending == Ending::Exited(0))?;
    let version = format!("{} {number}", toolchain.program);
    versions().insert(program, version.clone());
    Some(version)
}

fn find_outside(workspace: &Workspace, program: &str, top: &Path) -> Option<PathBuf> {
    let folders = std::env::split_paths(workspace.environment.search_path.as_ref()?);
    let is_outside = |folder: &PathBuf| {
        folder.is_absolute()
            && folder
                .canonicalize()
                .is_ok_and(|real| !real.starts_with(top))
    };
    gsd_process::find_program(
        program,
        &std::env::join_paths(folders.filter(is_outside)).ok()?,
    )
}

fn version_number(output: &str) -> Option<&str> {
    let numbers = output.split(|next: char| !next.is_ascii_digit() && next != '.');
    numbers
        .map(|number| number.trim_matches('.'))
        .find(|number| number.contains('.'))
}

/// What this build can check, in sentences.
pub(super) fn abilities(workspace: &Workspace) -> Vec<String> {
    let languages = Sources::languages();
    let code = if languages.is_empty() {
        "Exports, links and stubs only roughly, from text.".to_owned()
    } else {
        format!(
            "Exports, links and stubs in {}; in other languages only roughly, so rely on commands.",
            languages.join(", ")
        )
    };
    let servers = if !can_run(workspace, json!([])) {
        "This build has no server checks, so give only commands."
    } else if can_run(workspace, json!([{"open": "/"}])) {
        "Servers, by `http` and `browser` steps."
    } else {
        "Servers, by `http` steps; `browser` steps cannot run here."
    };
    vec![code, servers.to_owned()]
}

/// Whether a server check with these browser steps could run. Nothing is started.
fn can_run(workspace: &Workspace, browser: Value) -> bool {
    let mut verifier = Verifier::new(workspace.root());
    if let Some(search_path) = &workspace.environment.search_path {
        verifier = verifier.search_path(search_path);
    }
    let check = serde_json::from_value(json!({"serve": "", "url": "", "browser": browser}));
    check.is_ok_and(|check| verifier.cannot_run(&Check::Behaviour(check)).is_none())
}

#[cfg(test)]
mod tests {
    use super::version_number;

    #[test]
    fn each_tools_way_of_saying_its_version_is_read() {
        for (output, expected) in [
            ("Python 3.12.1\n", Some("3.12.1")),
            ("v22.1.0\n", Some("22.1.0")),
            ("go version go1.23.4 linux/amd64", Some("1.23.4")),
            ("openjdk version \"21.0.2\" 2024-01-16", Some("21.0.2")),
            ("No runtime is present.", None),
        ] {
            assert_eq!(version_number(output), expected);
        }
    }
}
