use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{self, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use gsd_process::{Cancel, Ending, Tree, detach, end_tagged, shell};

/// Starts one sleeper for each way of slipping out of sight. Each prints its id once it has.
const SCATTER: &str = r#"
    sleeper='echo $$; exec sleep 9999'
    sh -c "$sleeper" &
    (setsid sh -c "$sleeper" &)
    env -i setsid sh -c "$sleeper" &
    (env -i sh -c "$sleeper" &)
    sh -c "trap '' TERM; $sleeper" &
    wait
"#;
const SLEEPERS: usize = 5;

fn spawn(script: &str, tag: &str) -> Tree {
    let mut command = shell(script);
    command.stdout(Stdio::piped());
    Tree::spawn(command, tag).unwrap()
}

fn read_ids(output: impl Read, count: usize) -> Vec<u32> {
    let lines = BufReader::new(output).lines().map(Result::unwrap);
    let ids: Vec<u32> = lines
        .filter_map(|line| line.rsplit(' ').next()?.parse().ok())
        .take(count)
        .collect();
    assert_eq!(ids.len(), count);
    ids
}

/// Waits until each has become `sleep`, since a process shows no environment while it changes program.
fn read_sleepers(output: impl Read, count: usize) -> Vec<u32> {
    let ids = read_ids(output, count);
    wait_until("the sleepers sleep", || ids.iter().all(is_asleep));
    ids
}

fn wait_until(what: &str, has_happened: impl Fn() -> bool) {
    for _ in 0..6000 {
        if has_happened() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("gave up waiting until {what}");
}

fn is_asleep(id: &u32) -> bool {
    fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| stat.contains("(sleep) S "))
}

fn is_running(id: &u32) -> bool {
    fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn stopping_ends_every_descendant_and_nothing_else() {
    let mut neighbour = spawn("sleep 9999", "shared tag");
    let mut tree = spawn(SCATTER, "shared tag");
    let sleepers = read_sleepers(tree.take_stdout().unwrap(), SLEEPERS);
    assert!(sleepers.iter().all(is_running));
    drop(tree);
    assert!(!sleepers.iter().any(is_running));
    assert_eq!(neighbour.try_wait().unwrap(), None);
}

#[test]
fn a_child_may_tidy_up_before_it_goes() {
    let mut tree = spawn(
        "trap 'exit 7' TERM; echo $$; while :; do sleep 0.05; done",
        "",
    );
    read_ids(tree.take_stdout().unwrap(), 1);
    tree.stop();
    assert_eq!(tree.try_wait().unwrap().unwrap().code(), Some(7));
}

#[test]
fn descendants_outlive_the_child_until_the_tree_is_stopped() {
    let mut tree = spawn("setsid sh -c 'echo $$; exec sleep 9999' &", "");
    let sleepers = read_sleepers(tree.take_stdout().unwrap(), 1);
    assert_eq!(
        tree.wait(Duration::MAX, &Cancel::new()).unwrap(),
        Ending::Exited(0)
    );
    assert!(is_running(&sleepers[0]));
    tree.stop();
    assert!(!is_running(&sleepers[0]));
}

#[test]
fn a_tag_ends_only_its_own_trees() {
    let tag = format!("launch {}", process::id());
    let mut other = spawn("sleep 9999", &format!("{tag}0"));
    let mut tree = spawn(SCATTER, &tag);
    let sleepers = read_sleepers(tree.take_stdout().unwrap(), SLEEPERS);
    assert_eq!(end_tagged(""), 0);
    assert!(end_tagged(&tag) > SLEEPERS);
    assert!(!sleepers.iter().any(is_running));
    assert_eq!(other.try_wait().unwrap(), None);
}

/// Runs the test called `name` again in a process of its own, where it supervises a tree until it is signalled.
fn supervisor(name: &str) -> (process::Child, Vec<u32>) {
    const ROLE: &str = "GSD_TEST_SUPERVISOR";
    if env::var_os(ROLE).is_some() {
        let cancel = Cancel::on_signals().unwrap();
        let mut tree = spawn(SCATTER, "");
        // Passed on from here, so that no signal comes before the tree is fully guarded.
        let mut stdout = io::stdout();
        for id in read_ids(tree.take_stdout().unwrap(), SLEEPERS) {
            writeln!(stdout, "{id}").unwrap();
        }
        let ending = tree.wait(Duration::MAX, &cancel).unwrap();
        drop(tree);
        #[allow(clippy::exit)]
        process::exit(if ending == Ending::Cancelled { 11 } else { 1 });
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(["--exact", name])
        .env(ROLE, "1")
        .stdout(Stdio::piped());
    detach(&mut command);
    let mut child = command.spawn().unwrap();
    let sleepers = read_sleepers(child.stdout.as_mut().unwrap(), SLEEPERS);
    (child, sleepers)
}

fn signal_group(child: &process::Child, signal: &str) {
    assert!(
        shell(&format!("kill -s {signal} -- -{}", child.id()))
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn the_tree_dies_with_a_killed_supervisor() {
    let (mut child, sleepers) = supervisor("tree::the_tree_dies_with_a_killed_supervisor");
    signal_group(&child, "KILL");
    child.wait().unwrap();
    wait_until("the sleepers end", || !sleepers.iter().any(is_running));
}

#[test]
fn a_signal_cancels() {
    let (mut child, sleepers) = supervisor("tree::a_signal_cancels");
    signal_group(&child, "TERM");
    assert_eq!(child.wait().unwrap().code(), Some(11));
    assert!(!sleepers.iter().any(is_running));
}
