//! A throwaway git project, and a scripted agent that builds a small greeting library in it.

mod script;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex};

use gsd_engine::gsd_core::Blocked;
use gsd_engine::{Error, Event, Gsd, Reply, RunOptions};
pub(crate) use script::*;
use serde_json::Value;
use tempfile::TempDir;

/// The folders of the programs that checks use here. The whole `PATH` would have each planner's prompt wait for the
/// version of every toolchain, and each `python3` for a version manager's shim.
static SEARCH_PATH: LazyLock<OsString> = LazyLock::new(|| {
    let whole = std::env::var_os("PATH").unwrap();
    if cfg!(windows) {
        return whole;
    }
    let python = Command::new("python3")
        .args(["-c", "import sys; print(sys.executable, end='')"])
        .output();
    let python = python.map(|output| gsd_process::path_from_bytes(&output.stdout));
    let others = ["git", "grep", "sh"].map(|name| gsd_process::find_program(name, &whole).unwrap());
    let programs: Vec<_> = python.into_iter().chain(others).collect();
    std::env::join_paths(programs.iter().filter_map(|program| program.parent())).unwrap()
});

pub(crate) struct World {
    pub(crate) root: PathBuf,
    pub(crate) gsd: Gsd,
    pub(crate) events: Arc<Mutex<Vec<Event>>>,
    goal: &'static str,
    scratch: Arc<TempDir>,
}

impl World {
    /// A repository on `main` with one commit.
    pub(crate) fn new() -> Self {
        let world = Self::unborn(&[]);
        world.write("README.md", "# Greetings\n");
        world.commit("Start");
        world
    }

    /// The same, with a goal of one slice and not two, for a test to which the second adds nothing.
    pub(crate) fn short() -> Self {
        Self::new().with_short_goal()
    }

    pub(crate) fn with_short_goal(self) -> Self {
        Self {
            goal: SHORT_GOAL,
            ..self
        }
    }

    /// A repository with no commit, made with these arguments to `git init`.
    pub(crate) fn unborn(arguments: &[&str]) -> Self {
        prefer_memory();
        let scratch = Arc::new(tempfile::tempdir().unwrap());
        let base = scratch.path().canonicalize().unwrap();
        write(
            &base.join("home/.gitconfig"),
            "[user]\nname = Test\nemail = test@example.com\n",
        );
        fs::create_dir(base.join("project")).unwrap();
        Self::at(&scratch, &base.join("project"))
            .git(&[&["init", "-q", "-b", "main"], arguments].concat());
        Self::at(&scratch, &base.join("project"))
    }

    /// The project in another folder of the same scratch space, such as a clone or a subfolder.
    pub(crate) fn beside(&self, root: &Path) -> Self {
        Self {
            goal: self.goal,
            ..Self::at(&self.scratch, root)
        }
    }

    fn at(scratch: &Arc<TempDir>, root: &Path) -> Self {
        let events = Arc::new(Mutex::new(Vec::new()));
        let heard = Arc::clone(&events);
        let gsd = Gsd::open(root)
            .unwrap()
            .with_variables(variables(scratch.path()));
        let gsd = gsd.with_search_path(&*SEARCH_PATH);
        let gsd = gsd.with_listener(move |event| heard.lock().unwrap().push(event.clone()));
        Self {
            root: root.to_owned(),
            gsd,
            events,
            goal: GOAL,
            scratch: Arc::clone(scratch),
        }
    }

    /// A folder outside the project.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.scratch.path().canonicalize().unwrap()
    }

    /// A program to run in the project, with nothing of this machine's environment but `PATH`.
    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .envs(variables(self.scratch.path()));
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> String {
        let output = self.command("git").args(arguments).output().unwrap();
        assert!(
            output.status.success(),
            "git {arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout)
            .trim_end()
            .to_owned()
    }

    pub(crate) fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "-m", message]);
    }

    /// Oldest first.
    pub(crate) fn subjects(&self, revision: &str) -> Vec<String> {
        self.git(&["log", "--reverse", "--format=%s", revision, "--"])
            .lines()
            .map(str::to_owned)
            .collect()
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        write(&self.root.join(path), text);
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    /// Commits `PREFERENCES.md` with this frontmatter.
    pub(crate) fn prefer(&self, yaml: &str) {
        self.write(".gsd/PREFERENCES.md", &format!("---\n{yaml}\n---\n"));
        self.commit("Settings");
    }

    pub(crate) fn hook(&self, name: &str, script: &str) {
        let path = self
            .root
            .join(self.git(&["rev-parse", "--git-path", &format!("hooks/{name}")]));
        write_program(&path, &format!("#!/bin/sh\n{script}\n"));
    }

    pub(crate) fn manage(&self, action: &str, mut fields: Value) -> Reply {
        fields["action"] = action.into();
        self.gsd.manage(fields)
    }

    pub(crate) fn must(&self, action: &str, fields: Value) -> Value {
        let reply = self.manage(action, fields);
        assert!(reply.is_ok(), "{action}: {}", reply.json());
        reply.into()
    }

    /// Plans the milestone and its first slice, as a person's own agent would.
    pub(crate) fn plan(&self) {
        self.gsd.new_milestone(self.goal, None).unwrap();
        self.must("plan_milestone", roadmap_for("M001", self.goal));
        self.must("plan_slice", slice_plan(S1));
    }

    /// Runs to the end, queueing the goal if nothing is queued.
    pub(crate) fn auto(&self, agent: &Arc<Script>) -> Result<(), Error> {
        self.auto_with(agent, |_| {})
    }

    pub(crate) fn auto_with(
        &self,
        agent: &Arc<Script>,
        adjust: impl FnOnce(&mut RunOptions),
    ) -> Result<(), Error> {
        let mut options = RunOptions::new(agent.clone());
        options.goal = self
            .gsd
            .project()
            .milestones()
            .is_empty()
            .then(|| self.goal.to_owned());
        adjust(&mut options);
        self.gsd.run(&options)
    }

    /// `open`, `done`, `skipped`, `parked`, or `missing`.
    pub(crate) fn status_of(&self, id: &str) -> String {
        self.gsd
            .project()
            .status(&id.parse().unwrap())
            .map_or("missing".to_owned(), |status| status.to_string())
    }

    /// The milestone is complete, on `main`, with each slice as one commit and nothing left uncommitted.
    pub(crate) fn assert_shipped(&self) {
        assert_eq!(
            self.gsd.status().unwrap().position.phase.to_string(),
            "complete"
        );
        assert_eq!(self.git(&["branch", "--show-current"]), "main");
        let (code, slices) = match self.goal {
            SHORT_GOAL => (&[NAMES, HELLO][..], &[S1][..]),
            _ => (&CODE[..], &[S1, S2][..]),
        };
        for (path, text) in code {
            assert_eq!(
                self.git(&["show", &format!("main:./{path}")]),
                text.trim_end(),
                "{path}"
            );
        }
        for slice in slices {
            let landings = self
                .subjects("main")
                .into_iter()
                .filter(|it| it.starts_with(&format!("feat({slice}):")));
            assert_eq!(landings.count(), 1, "{slice}");
        }
        assert_eq!(self.git(&["status", "--porcelain"]), "");
    }
}

/// Whether the tests that try many cases should try them all, which takes minutes. `.ci/run thorough` asks for that.
pub(crate) fn is_thorough() -> bool {
    std::env::var_os("GSD_TEST_THOROUGH").is_some()
}

/// The stop that ended a run.
pub(crate) fn blocked(result: Result<(), Error>) -> Blocked {
    match result {
        Err(Error::Blocked(blocked)) => blocked,
        other => panic!("expected a stop for a person, got {other:?}"),
    }
}

pub(crate) fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Writes a script that is to be run.
pub(crate) fn write_program(path: &Path, text: &str) {
    if cfg!(windows) {
        return write(path, text);
    }
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    // Written by another process, or a test that forks meanwhile would hold it open and make it "busy".
    let mut writer = gsd_process::shell(r#"printf %s "$1" > "$2""#);
    writer.args(["sh", text]).arg(path);
    assert!(writer.status().unwrap().success());
    gsd_process::make_executable(path).unwrap();
}

/// Puts temporary files in memory where programs may be run from there, since gsd waits for the disk at every write.
fn prefer_memory() {
    let mounts = fs::read_to_string("/proc/mounts").unwrap_or_default();
    let memory = mounts.lines().rfind(|mount| mount.contains(" /dev/shm "));
    if memory.is_some_and(|mount| !mount.contains("noexec")) {
        let _ = tempfile::env::override_temp_dir(Path::new("/dev/shm"));
    }
}

fn variables(scratch: &Path) -> [(&'static str, String); 4] {
    let home = |path: &str| scratch.join("home").join(path).display().to_string();
    [
        ("HOME", home("")),
        ("XDG_CONFIG_HOME", home(".config")),
        ("GIT_CONFIG_GLOBAL", home(".gitconfig")),
        ("GIT_CONFIG_NOSYSTEM", "1".to_owned()),
    ]
}
