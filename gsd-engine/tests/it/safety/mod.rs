//! No work is lost, and no dead end is met, beside a person who goes on using the repository.

mod bounds;
mod commits;
mod guard;
mod ids;
mod losses;
mod people;
mod refs;
mod refusals;
mod shared_refs;
mod shown;

use std::sync::Arc;

use gsd_engine::{Error, Event, RunOptions, Until};
use serde_json::json;

use crate::support::*;

impl World {
    /// Runs a shell script as a person, which must succeed.
    fn as_person(&self, script: &str) -> String {
        let output = self.command("sh").args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8_lossy(&output.stdout)
            .trim_end()
            .to_owned()
    }

    /// Everything that gsd has said.
    fn said(&self) -> String {
        format!("{:?}", self.events.lock().unwrap())
    }

    /// Runs each command that gsd gave for getting something back.
    fn follow_each_way_back(&self) {
        for event in self.events.lock().unwrap().iter() {
            if let Event::Saved { restore, .. } = event {
                self.as_person(restore);
            }
        }
    }

    fn one_unit(&self, agent: &Arc<Script>) -> Result<(), Error> {
        self.auto_with(agent, |options| {
            options.until = Until::Unit;
            options.allow_dirty = true;
        })
    }

    /// A quick job whose agent runs a script, and writes `job.txt`.
    fn quick_job(&self, script: &str) -> String {
        let script = format!("{script}; echo $GSD_UNIT_ID > job.txt");
        let mut options = RunOptions::new(Script::new(move |turn| {
            turn.shell(&script);
            turn.finish();
        }));
        options.allow_dirty = true;
        self.gsd
            .quick(Some("Do a job"), &options)
            .unwrap()
            .to_string()
    }

    fn files_of(&self, revision: &str) -> String {
        self.git(&["show", "--name-only", "--format=", revision, "--", ":!.gsd"])
    }

    /// The first slice is planned, its first task is done, and its second has a draft.
    fn in_mid_task() -> Self {
        let world = Self::new();
        world.plan();
        world.one_unit(&Script::good()).unwrap();
        world.must("start_task", json!({}));
        world.write(HELLO.0, DRAFT);
        world
    }
}

const DRAFT: &str = "# half of it\n";

/// What a person types in another terminal while an agent runs.
fn outside(script: &str) -> String {
    format!("(unset GIT_COMMITTER_NAME; {script})")
}

/// Leaves a draft and a question on the first launch of the first task.
fn asks_first() -> Arc<Script> {
    Script::first_go_at(T1, |turn| {
        turn.write((NAMES.0, DRAFT));
        turn.call("ask_user", json!({"question": "Which language?"}));
    })
}
