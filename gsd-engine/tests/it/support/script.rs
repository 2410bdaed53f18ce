use std::sync::{Arc, Mutex};

use gsd_engine::gsd_agent::{Abilities, Agent, Ending, Event, Launch, Report};
use serde_json::{Value, json};

pub(crate) const GOAL: &str = "Greet guests by name";
/// A goal for which the scripted planner plans only the first slice.
pub(crate) const SHORT_GOAL: &str = "Greet one guest by name";
pub(crate) const S1: &str = "M001/S01";
pub(crate) const S2: &str = "M001/S02";
pub(crate) const T1: &str = "M001/S01/T01";
pub(crate) const T2: &str = "M001/S01/T02";
pub(crate) const T3: &str = "M001/S02/T01";

pub(crate) const NAMES: (&str, &str) = (
    "greet/names.py",
    "def tidy(name):\n    return name.strip().title()\n\n\ndef initials(name):\n    return [part[0] for part in name.split()]\n",
);
pub(crate) const HELLO: (&str, &str) = (
    "greet/hello.py",
    "from greet.names import tidy\n\n\ndef hello(name):\n    return 'Hello, ' + tidy(name)\n",
);
pub(crate) const CARD: (&str, &str) = (
    "greet/card.py",
    "from greet.hello import hello\n\n\ndef card(guests):\n    return [hello(guest) for guest in guests]\n",
);
pub(crate) const CODE: [(&str, &str); 3] = [NAMES, HELLO, CARD];

pub(crate) fn roadmap(id: &str) -> Value {
    json!({
        "id": id, "title": "Greetings", "vision": GOAL, "success_criteria": ["A card greets each guest"],
        "slices": [
            {"id": "S01", "title": "One greeting", "risk": "low", "demo": "A guest is greeted", "produces": [
                {"path": NAMES.0, "exports": ["tidy", "initials"]}, {"path": HELLO.0, "exports": ["hello"]}]},
            {"id": "S02", "title": "A card", "risk": "low", "demo": "A card lists the guests", "depends": ["S01"],
             "produces": [{"path": CARD.0, "exports": ["card"]}],
             "consumes": [{"from": "S01", "path": HELLO.0, "exports": ["hello"]}]},
        ],
    })
}

/// The roadmap that the scripted planner gives for a goal, or for a prompt that holds it.
pub(crate) fn roadmap_for(id: &str, goal: &str) -> Value {
    let mut plan = roadmap(id);
    if goal.contains(SHORT_GOAL) {
        plan["slices"].as_array_mut().unwrap().truncate(1);
    }
    plan
}

pub(crate) fn task(id: &str, path: &str, exports: &[&str]) -> Value {
    json!({
        "id": id, "title": format!("Write {path}"), "goal": format!("Provide {}", exports.join(", ")),
        "steps": ["Write it"], "files": [path], "artifacts": [{"path": path, "exports": exports}],
    })
}

pub(crate) fn slice_plan(id: &str) -> Value {
    let tasks = if id.ends_with("S01") {
        let (mut names, mut hello) = (
            task("T01", NAMES.0, &["tidy", "initials"]),
            task("T02", HELLO.0, &["hello"]),
        );
        names["verify"] = json!(["grep -q 'title()' greet/names.py"]);
        hello["links"] = json!([{"from": HELLO.0, "to": NAMES.0, "symbol": "tidy"}]);
        json!([names, hello])
    } else {
        json!([task("T01", CARD.0, &["card"])])
    };
    json!({"id": id, "goal": "Deliver the demo", "tasks": tasks})
}

/// One launch, as the scripted agent sees it.
pub(crate) struct Turn<'a> {
    pub(crate) launch: &'a Launch,
    pub(crate) kind: String,
    pub(crate) id: String,
    /// Which launch of this unit it is, from 1.
    pub(crate) attempt: usize,
    /// What the launch ends with; the script may change it.
    pub(crate) report: Report,
    replies: &'a Mutex<Vec<Value>>,
}

impl Turn<'_> {
    pub(crate) fn is(&self, kind: &str, id: &str) -> bool {
        self.kind == kind && self.id == id
    }

    pub(crate) fn call(&self, action: &str, mut fields: Value) -> Value {
        fields["action"] = action.into();
        let reply = self.launch.tools.call("gsd_manage", fields);
        self.replies.lock().unwrap().push(reply.clone());
        reply
    }

    pub(crate) fn write(&self, (path, text): (&str, &str)) {
        super::write(&self.launch.dir.join(path), text);
    }

    /// Runs a shell command in the working folder, which must succeed.
    pub(crate) fn shell(&self, script: &str) {
        let mut command = gsd_process::shell(script);
        let output = command
            .current_dir(&self.launch.dir)
            .envs(self.launch.env.iter().cloned())
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{script}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }

    pub(crate) fn finish(&self) -> Value {
        self.call(
            "complete_task",
            json!({"id": self.id, "one_liner": format!("Built {}", self.id), "narrative": "Wrote it."}),
        )
    }

    pub(crate) fn write_planned_code(&self) {
        let files = match self.id.split_once('/').map(|(_, rest)| rest) {
            Some("S01/T01") => &[NAMES][..],
            Some("S01/T02") => &[HELLO],
            _ => &CODE,
        };
        let is_written = |(path, text): &(&str, &str)| {
            std::fs::read_to_string(self.launch.dir.join(path)).is_ok_and(|it| it == *text)
        };
        // The gate refuses a task that changes nothing.
        if files.iter().all(is_written) {
            self.shell(
                "test -n \"$(git --no-optional-locks status --porcelain -- greet)\" || echo $GSD_UNIT_ID >> greet/CHANGES.md",
            );
        }
        for file in files {
            self.write(*file);
        }
    }

    pub(crate) fn validate(&self, verdict: &str, slices: Value) -> Value {
        let criteria = json!([{"criterion": "A card greets each guest", "met": verdict == "pass", "evidence": "Seen."}]);
        self.call(
            "validate_milestone",
            json!({"id": self.id, "verdict": verdict, "criteria": criteria, "slices": slices}),
        )
    }

    /// Does the unit as a good agent would.
    pub(crate) fn behave(&self) {
        match self.kind.as_str() {
            "plan-milestone" => {
                self.call("plan_milestone", roadmap_for(&self.id, &self.launch.prompt))
            }
            "research-slice" => self.call(
                "save_research",
                json!({"id": self.id, "findings": "The package is empty."}),
            ),
            "plan-slice" => self.call("plan_slice", slice_plan(&self.id)),
            "check-plan" => self.call("plan_slice", json!({"id": self.id, "unchanged": true})),
            "execute-task" | "quick-task" => {
                self.write_planned_code();
                self.finish()
            }
            "complete-slice" => {
                let uat = json!([{"name": "Import", "do": ["Run python3 -c 'import greet.hello'"], "expect": ["It exits 0"]}]);
                let one_liner = format!("Shipped {}", self.id);
                self.call(
                    "complete_slice",
                    json!({"id": self.id, "one_liner": one_liner, "narrative": "All in.", "uat": uat}),
                )
            }
            "reassess-roadmap" => self.call(
                "reassess_roadmap",
                json!({"id": self.id, "reason": "Nothing has changed."}),
            ),
            "validate-milestone" => self.validate("pass", json!([])),
            other => panic!("the script does not know {other}"),
        };
    }
}

/// An agent in this process that follows a closure.
pub(crate) struct Script {
    name: &'static str,
    act: Box<dyn Fn(&mut Turn) + Send + Sync>,
    /// The kind, id and prompt of each launch.
    launches: Mutex<Vec<(String, String, String)>>,
    replies: Mutex<Vec<Value>>,
}

impl Script {
    pub(crate) fn new(act: impl Fn(&mut Turn) + Send + Sync + 'static) -> Arc<Self> {
        Self::named("script", act)
    }

    pub(crate) fn named(
        name: &'static str,
        act: impl Fn(&mut Turn) + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self {
            name,
            act: Box::new(act),
            launches: Mutex::default(),
            replies: Mutex::default(),
        })
    }

    pub(crate) fn good() -> Arc<Self> {
        Self::new(|turn| turn.behave())
    }

    /// Behaves, except on the first launch of one task.
    pub(crate) fn first_go_at(
        id: &'static str,
        act: impl Fn(&mut Turn) + Send + Sync + 'static,
    ) -> Arc<Self> {
        Self::new(move |turn| {
            if turn.is("execute-task", id) && turn.attempt == 1 {
                act(turn)
            } else {
                turn.behave()
            }
        })
    }

    /// Each launch so far, as `kind id`.
    pub(crate) fn units(&self) -> Vec<String> {
        self.launches
            .lock()
            .unwrap()
            .iter()
            .map(|(kind, id, _)| format!("{kind} {id}"))
            .collect()
    }

    /// The prompts of the launches of one unit.
    pub(crate) fn prompts(&self, kind: &str, id: &str) -> Vec<String> {
        let launches = self.launches.lock().unwrap();
        launches
            .iter()
            .filter(|launch| launch.0 == kind && launch.1 == id)
            .map(|launch| launch.2.clone())
            .collect()
    }

    /// Every refusal so far, as JSON text.
    pub(crate) fn refusals(&self) -> Vec<String> {
        self.replies
            .lock()
            .unwrap()
            .iter()
            .filter(|reply| reply["ok"] == false)
            .map(Value::to_string)
            .collect()
    }
}

impl Agent for Script {
    fn name(&self) -> &str {
        self.name
    }

    fn abilities(&self) -> Abilities {
        Abilities::with_tools(&[])
    }

    fn run(&self, launch: &Launch, _: &mut dyn FnMut(Event)) -> Report {
        let variable = |name: &str| {
            launch
                .env
                .iter()
                .find(|(known, _)| known == name)
                .unwrap()
                .1
                .clone()
        };
        let (kind, id) = (variable("GSD_UNIT_KIND"), variable("GSD_UNIT_ID"));
        self.launches
            .lock()
            .unwrap()
            .push((kind.clone(), id.clone(), launch.prompt.clone()));
        let attempt = self.prompts(&kind, &id).len();
        let mut turn = Turn {
            launch,
            kind,
            id,
            attempt,
            report: Report::new(Ending::Finished),
            replies: &self.replies,
        };
        (self.act)(&mut turn);
        turn.report
    }
}
