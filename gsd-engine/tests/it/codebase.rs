//! Finding code, the caches behind that, and what a project remembers.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use gsd_engine::SteerOptions;
use gsd_engine::gsd_core::{Document, rules};
use serde_json::json;

use crate::support::{Script, World};

const INDEX: &str = ".git/gsd/root/cache/locate";

fn located(world: &World, job: &str) -> Vec<String> {
    let found = world.gsd.locate(job, 5).unwrap();
    found.files.into_iter().map(|file| file.path).collect()
}

/// Writes a file that looks old enough for the index to trust its time.
fn write_old(world: &World, path: &str, text: &str) {
    world.write(path, text);
    let file = File::options()
        .write(true)
        .open(world.root.join(path))
        .unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30))
        .unwrap();
}

#[test]
fn the_index_follows_files_and_commits_and_is_never_needed() {
    let world = World::new();
    write_old(&world, "oven.py", "def bake(): pass\n");
    world.commit("Warm the bread");
    assert_eq!(located(&world, "bake"), ["oven.py"]);
    assert_eq!(located(&world, "bread"), ["oven.py"]);
    assert!(world.root.join(INDEX).is_dir() && !world.has(".gsd"));

    write_old(&world, "oven.py", "def roast(): pass\n");
    world.write("tray.py", "def bake(): pass\n");
    assert_eq!(located(&world, "bake"), ["tray.py"]);
    world.git(&["commit", "-q", "--amend", "-am", "Cook the dinner"]);
    assert!(located(&world, "bread").is_empty());

    let warm = world.gsd.locate("dinner to bake", 5).unwrap();
    assert_eq!(warm.files.len(), 2);
    for part in fs::read_dir(world.root.join(INDEX)).unwrap() {
        fs::write(part.unwrap().path(), "damaged").unwrap();
    }
    assert_eq!(world.gsd.locate("dinner to bake", 5).unwrap(), warm);
    fs::remove_dir_all(world.root.join(".git/gsd")).unwrap();
    world.write(".git/gsd", "a file where the folder would be");
    assert_eq!(world.gsd.locate("dinner to bake", 5).unwrap(), warm);
}

#[test]
fn a_project_in_a_subfolder_has_its_own_paths_in_history() {
    let world = World::new();
    world.write("kitchen/oven.py", "heat = 1\n");
    world.write("garden/shed.py", "tools = 1\n");
    world.commit("Warm the bread");
    let kitchen = world.beside(&world.root.join("kitchen"));
    assert_eq!(
        kitchen.must("locate", json!({"query": "bread"}))["files"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(located(&kitchen, "bread"), ["oven.py"]);
}

#[test]
#[cfg(unix)]
fn reading_a_prompt_writes_no_index_and_runs_no_program_of_the_repositorys() {
    let world = World::new();
    world.write("package.json", "{}");
    world.gsd.new_milestone("Greet people", None).unwrap();
    let folders = [world.root.join("bin"), world.scratch().join("bin")];
    for (folder, version) in folders.iter().zip(["v1.1.1", "v2.2.2"]) {
        crate::support::write_program(
            &folder.join("node"),
            &format!("#!/bin/sh\necho {version}\n"),
        );
    }
    let gsd = world
        .gsd
        .clone()
        .with_search_path(std::env::join_paths(folders).unwrap());
    assert!(
        gsd.context(None, None)
            .unwrap()
            .prompt
            .contains("Installed: node 2.2.2\n")
    );
    assert!(!world.root.join(INDEX).exists());
}

#[test]
fn steering_can_put_a_replan_before_the_next_task() {
    let world = World::new();
    world.plan();
    let mut options = SteerOptions::default();
    options.replan = true;
    options.replaces = vec!["D009".to_owned()];
    assert!(world.gsd.steer_with("Greet in Welsh", &options).is_err());
    assert!(
        !world
            .gsd
            .context(None, None)
            .unwrap()
            .prompt
            .contains("Welsh")
    );

    options.replaces.clear();
    world.gsd.steer_with("Greet in Welsh", &options).unwrap();
    let prompt = world.gsd.context(None, None).unwrap();
    assert_eq!(prompt.kind.name(), "replan-slice");
    assert!(
        prompt
            .prompt
            .contains("the plan to follow it: Greet in Welsh")
    );
}

#[test]
fn init_keeps_the_settings_and_adds_only_when_asked() {
    let world = World::new();
    world.prefer("verification_commands: [./own]");
    world.write("go.mod", "");
    let done = world.gsd.init().unwrap();
    assert_eq!(done.verification_commands, ["./own"]);
    assert_eq!(
        world.gsd.add_verification_commands(&done.proposed).unwrap(),
        ["./own", "go test ./..."]
    );
}

#[cfg(feature = "api")]
mod meaning {
    use std::io::{BufRead, BufReader, Read, Write};
    use std::net::TcpListener;
    use std::thread::{self, JoinHandle};

    use gsd_engine::settings::{Environment, UserSettings};
    use serde_json::{Value, json};

    use crate::support::World;

    /// Answers so many requests, with one vector for words about money and another for the rest.
    fn serve(listener: TcpListener, requests: usize) -> JoinHandle<Vec<Value>> {
        thread::spawn(move || {
            let mut inputs = Vec::new();
            for stream in listener.incoming().take(requests) {
                let mut stream = BufReader::new(stream.unwrap());
                let head: Vec<String> = (&mut stream)
                    .lines()
                    .map(|line| line.unwrap().to_lowercase())
                    .take_while(|line| !line.is_empty())
                    .collect();
                assert!(
                    head[0].starts_with("post /v1/embeddings ")
                        && head.contains(&"authorization: bearer k".to_owned())
                );
                let length = head
                    .iter()
                    .find_map(|line| line.strip_prefix("content-length: "))
                    .unwrap();
                let mut body = vec![0; length.parse().unwrap()];
                stream.read_exact(&mut body).unwrap();
                let input = serde_json::from_slice::<Value>(&body).unwrap()["input"].take();
                let rows = input.as_array().unwrap().iter().map(|text| {
                    let is_money = ["amounts", "price"]
                        .iter()
                        .any(|word| text.to_string().contains(word));
                    json!({"embedding": if is_money { [1, 0] } else { [0, 1] }})
                });
                let answer = json!({"data": rows.collect::<Vec<_>>()}).to_string();
                write!(
                    stream.get_mut(),
                    "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{answer}",
                    answer.len()
                )
                .unwrap();
                inputs.push(input);
            }
            inputs
        })
    }

    #[test]
    fn vectors_are_asked_for_once_and_without_the_server_words_still_match() {
        let world = World::new();
        world.write(
            ".gsd/KNOWLEDGE.md",
            "- parsePrice takes commas\n- Logs rotate daily\n",
        );
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let text = format!(
            "[embeddings]\nbase_url = 'http://{}/v1'\nkey_variable = 'KEY'",
            listener.local_addr().unwrap()
        );
        let settings = UserSettings::parse("config.toml", &text).unwrap();
        let gsd = world
            .gsd
            .clone()
            .with_embeddings(&settings, &Environment::new([("KEY", "k")]));
        let server = serve(listener.try_clone().unwrap(), 3);

        for _ in 0..2 {
            let found = gsd.recall("read amounts", 5);
            assert!(found.by_meaning, "{:?}", found.note);
            assert_eq!(
                found.hits.iter().map(|hit| &hit.text).collect::<Vec<_>>(),
                ["parsePrice takes commas"]
            );
        }
        assert_eq!(server.join().unwrap()[2], json!(["read amounts"]));

        // It hangs up but keeps its port, which another test's server could otherwise be given.
        thread::spawn(move || {
            for stream in listener.incoming() {
                drop(stream);
            }
        });
        let found = gsd.recall("logs", 5);
        assert!(!found.by_meaning && found.note.unwrap().contains("cannot be reached"));
        assert_eq!(found.hits[0].text, "Logs rotate daily");
    }
}

#[test]
fn a_finished_milestones_attention_is_cached_until_one_of_its_files_changes() {
    const CACHE: &str = ".git/gsd/root/cache/attention.json";
    let world = World::short();
    world.auto(&Script::good()).unwrap();
    let project = world.gsd.project();
    let task = "M001/S01/T01".parse().unwrap();
    let summary = project.path(&task, Document::Summary);
    let original = world.read(&summary);
    let with_issue = |issue: &str| format!("{original}\n## Known Issues\n\n- {issue}\n");
    world.write(&summary, &with_issue("Too slow"));
    for path in project.files_of(&"M001".parse().unwrap()) {
        write_old(&world, &path, &world.read(&path));
    }
    let is_listed = |message: &str| {
        let items = world.gsd.status().unwrap().attention;
        items.iter().any(|item| item.message == message)
    };
    let _ = fs::remove_file(world.root.join(CACHE));
    assert!(is_listed("Too slow") && !world.has(CACHE));

    world.must("new_quick_task", json!({"goal": "Tidy up"}));
    world.must("start_task", json!({"id": "Q001"}));
    let uncached = rules::attention(&world.gsd.project());
    assert_eq!(world.gsd.status().unwrap().attention, uncached);
    world.write(CACHE, &world.read(CACHE).replace("Too slow", "Cached"));
    assert!(is_listed("Cached"));

    write_old(&world, &summary, &with_issue("Far too slow"));
    assert!(is_listed("Far too slow") && !is_listed("Cached"));
    world.write(CACHE, "damaged");
    assert!(is_listed("Far too slow"));
}

#[test]
fn starting_a_task_by_hand_keeps_the_index_and_a_prompt_alone_does_not() {
    let world = World::short();
    world.plan();
    world.gsd.context(None, None).unwrap();
    assert!(!world.has(INDEX));
    world.must("start_task", json!({}));
    assert!(world.has(INDEX));
}
