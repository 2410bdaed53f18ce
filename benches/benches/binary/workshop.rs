//! A throwaway repository in which programs are run and timed, away from the user's settings.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use gsd_benches::write;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Housekeeping is off, since it would run behind whatever is being timed.
const GIT_SETTINGS: &str =
    "[user]\nname = Bench\nemail = bench@example.com\n[maintenance]\nauto = false\n";

pub(crate) struct Workshop {
    pub(crate) root: PathBuf,
    program: PathBuf,
    home: TempDir,
}

pub(crate) struct Ran {
    pub(crate) stdout: String,
    pub(crate) time: Duration,
}

impl Workshop {
    pub(crate) fn new(program: &Path) -> Self {
        let home = tempfile::tempdir().unwrap();
        let shop = Self {
            root: home.path().join("project"),
            program: program.to_owned(),
            home,
        };
        write(&shop.home.path().join(".gitconfig"), GIT_SETTINGS);
        fs::create_dir(&shop.root).unwrap();
        shop.git(&["init", "--quiet", "--initial-branch=main"]);
        shop
    }

    /// Commits and packs that many files, 25 to a folder.
    pub(crate) fn fill(&self, files: usize) {
        for number in 0..files {
            let path = format!(
                "package{}/module{}/file{number}.py",
                number / 1000,
                number / 25
            );
            write(&self.root.join(path), &format!("value = {number}\n"));
        }
        // Under this profile gsd closes a slice itself, so every launch is a task.
        write(
            &self.root.join(".gsd/PREFERENCES.md"),
            "---\ntoken_profile: budget\n---\n",
        );
        self.git(&["-c", "core.bigFileThreshold=1", "add", "."]);
        self.git(&["commit", "--quiet", "--message", "Start"]);
        self.git(&["repack", "-adq", "--window=0"]);
        // git rereads files that are as new as the index, which would slow both sides down.
        std::thread::sleep(Duration::from_secs(1));
        self.git(&["status"]);
    }

    /// Plans one slice of independent tasks, each of which must leave a file named after it.
    pub(crate) fn plan(&self, tasks: usize) {
        self.plan_milestone(1);
        self.plan_slice(1, tasks);
    }

    pub(crate) fn plan_milestone(&self, slices: usize) {
        self.manage("new_milestone", &json!({"title": "Files"}));
        let slice = |number| {
            let id = format!("S{number:02}");
            json!({"id": id, "title": "Write files", "risk": "low", "demo": "the files are there"})
        };
        let slices: Vec<_> = (1..=slices).map(slice).collect();
        let roadmap = json!({"id": "M001", "title": "Files", "vision": "Files.", "success_criteria": ["Files"], "slices": slices});
        self.manage("plan_milestone", &roadmap);
    }

    pub(crate) fn plan_slice(&self, slice: usize, tasks: usize) {
        let tasks = (1..=tasks).map(|number| {
            let id = format!("T{number:02}");
            let path = format!("M001/S{slice:02}/{id}.txt");
            json!({
                "id": id, "title": format!("Write {path}"), "goal": "It exists.", "steps": ["Write it"], "depends": [],
                "files": [path], "artifacts": [{"path": path}],
            })
        });
        self.manage(
            "plan_slice",
            &json!({"id": format!("M001/S{slice:02}"), "goal": "Files.", "tasks": tasks.collect::<Vec<_>>()}),
        );
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Ran {
        run(self.command("git").args(arguments))
    }

    pub(crate) fn gsd(&self, arguments: &[&str]) -> Ran {
        run(self.command(&self.program).args(arguments))
    }

    /// Runs any other program, which is the first word.
    pub(crate) fn other(&self, words: &[&str]) -> Ran {
        run(self.command(words[0]).args(&words[1..]))
    }

    pub(crate) fn manage(&self, action: &str, input: &Value) -> Ran {
        let input = self.input(&input.to_string());
        run(self
            .command(&self.program)
            .args(["manage", action])
            .stdin(input))
    }

    /// Adds the commits of a `git fast-import` stream.
    pub(crate) fn import(&self, stream: &str) {
        let input = self.input(stream);
        run(self
            .command("git")
            .args(["fast-import", "--quiet"])
            .stdin(input));
    }

    fn input(&self, text: &str) -> File {
        let file = self.home.path().join("input");
        write(&file, text);
        File::open(file).unwrap()
    }

    /// The peak resident memory of one run of gsd, if GNU time is there to tell.
    pub(crate) fn peak_megabytes(&self, arguments: &[&str]) -> Option<f64> {
        let output = self
            .command("time")
            .args(["-f", "%M"])
            .arg(&self.program)
            .args(arguments)
            .output()
            .ok()?;
        let kibibytes: f64 = String::from_utf8_lossy(&output.stderr)
            .lines()
            .last()?
            .parse()
            .ok()?;
        Some(kibibytes * 1024.0 / 1e6)
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap());
        command
            .env("HOME", self.home.path())
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }
}

fn run(command: &mut Command) -> Ran {
    let started = Instant::now();
    let output = command.output().unwrap();
    let time = started.elapsed();
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(
        output.status.success(),
        "{command:?}\n{stdout}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ran { stdout, time }
}
