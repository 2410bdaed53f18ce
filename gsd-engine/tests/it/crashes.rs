//! The process may die, or the disk fill up, at any instant.
//!
//! This test binary stands in for three of the C library's calls, which is how it gets to act before every write that
//! the engine makes, with no hook in the engine itself. A `git` script on `PATH` does the same before every git step.
//! A copy of the project taken then is exactly what SIGKILL would have left.
#![cfg(all(target_os = "linux", target_env = "gnu"))]
#![allow(unsafe_code)]

mod worktrees;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::support::*;

const AT_FDCWD: c_int = -100;
const ENOSPC: c_int = 28;

/// Objects are only ever added, and scratch files hold no state.
const STATELESS_FOLDERS: [&str; 2] = [".git/objects", "gsd-git"];

/// Gets the name of the call, and says whether it may go ahead.
type BeforeWrite = Box<dyn FnMut(&str) -> bool>;

thread_local! {
    static BEFORE_WRITE: RefCell<Option<BeforeWrite>> = const { RefCell::new(None) };
}

unsafe extern "C" {
    fn renameat(
        from_folder: c_int,
        from: *const c_char,
        to_folder: c_int,
        to: *const c_char,
    ) -> c_int;
    fn unlinkat(folder: c_int, path: *const c_char, flags: c_int) -> c_int;
    safe fn fsync(file: c_int) -> c_int;
    safe fn __errno_location() -> *mut c_int;
}

fn intercept(name: &str, call: impl FnOnce() -> c_int) -> c_int {
    let ask =
        |before: &RefCell<Option<BeforeWrite>>| Some(before.try_borrow_mut().ok()?.as_mut()?(name));
    if BEFORE_WRITE.try_with(ask).ok().flatten() != Some(false) {
        return call();
    }
    // SAFETY: the pointer is this thread's own `errno`.
    unsafe { *__errno_location() = ENOSPC };
    -1
}

/// A write to such a path needs no look of its own: the next other write sees what it leaves.
fn is_stateless(path: &CStr) -> bool {
    let path = path.to_string_lossy();
    let is_within = |folder: &str| path.contains(&format!("/{folder}/"));
    path.ends_with(".gsd.tmp") || STATELESS_FOLDERS.into_iter().any(is_within)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rename(from: *const c_char, to: *const c_char) -> c_int {
    // SAFETY: the caller's arguments are passed on to the same call in its more general form.
    let call = || unsafe { renameat(AT_FDCWD, from, AT_FDCWD, to) };
    // SAFETY: the caller passes a C string.
    let name = unsafe { CStr::from_ptr(to) };
    if is_stateless(name) {
        call()
    } else {
        intercept("rename", call)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn unlink(path: *const c_char) -> c_int {
    // SAFETY: as for `rename`.
    let call = || unsafe { unlinkat(AT_FDCWD, path, 0) };
    // SAFETY: as for `rename`.
    let name = unsafe { CStr::from_ptr(path) };
    if is_stateless(name) {
        call()
    } else {
        intercept("unlink", call)
    }
}

#[unsafe(no_mangle)]
extern "C" fn fdatasync(file: c_int) -> c_int {
    intercept("sync", || fsync(file))
}

fn intercepting<T>(before: impl FnMut(&str) -> bool + 'static, body: impl FnOnce() -> T) -> T {
    BEFORE_WRITE.set(Some(Box::new(before)));
    let result = body();
    BEFORE_WRITE.set(None);
    result
}

/// Each different state that the project passes through while `body` runs.
fn states_during(world: &mut World, body: impl FnOnce(&World)) -> Vec<PathBuf> {
    let root = world.root.clone();
    states_within(world, &root, body)
}

/// The same for all that is in `folder`.
fn states_within(world: &mut World, folder: &Path, body: impl FnOnce(&World)) -> Vec<PathBuf> {
    let (bin, copies) = (world.scratch().join("bin"), world.scratch().join("copies"));
    let search_path = std::env::var("PATH").unwrap();
    // Logs and the other temporary files in the git directory do not make a state new either.
    let mut ignored = "-name logs -o -path '*/.git/gsd-*' -o -path '*/.git/*.tmp'".to_owned();
    for stateless in STATELESS_FOLDERS {
        ignored += &format!(" -o -path '*/{stateless}'");
    }
    let listing =
        format!("find . \\( {ignored} \\) -prune -o -type f -exec cksum {{}} + | sort | cksum");
    let order = world.scratch().join("order");
    let copy = format!(
        "cd {folder:?} && set -- $({listing}) && to={copies:?}/$1 && {{ test -d \"$to\" || {{ cp -a . \"$to\" && echo $1 >> {order:?}; }}; }}"
    );
    let git = gsd_process::find_program("git", search_path.as_ref()).unwrap();
    let reads = "case \" $* \" in *' rev-'*|*' cat-file '*|*' diff-tree '*|*' for-each-ref '*|*' status '*|*' ls-'*|*' check-ignore '*) false;; esac";
    write_program(
        &bin.join("git"),
        &format!("#!/bin/sh\n{reads} && ({copy})\nexec {git:?} \"$@\"\n"),
    );
    std::fs::create_dir(&copies).unwrap();

    let plain = world.gsd.clone();
    world.gsd = plain
        .clone()
        .with_variables([("PATH", format!("{}:{search_path}", bin.display()))]);
    intercepting(
        move |_| {
            Command::new("sh")
                .args(["-c", &copy])
                .status()
                .unwrap()
                .success()
        },
        || body(world),
    );
    world.gsd = plain;
    let order = std::fs::read_to_string(order).unwrap();
    order.lines().map(|name| copies.join(name)).collect()
}

/// The states of a whole run to resume from.
fn sample(states: &[PathBuf]) -> Vec<PathBuf> {
    let step = if is_thorough() { 1 } else { 15 };
    states.iter().step_by(step).cloned().collect()
}

/// The files and history that a person would see.
fn outcome(world: &World) -> BTreeMap<String, String> {
    let mut seen = BTreeMap::from([(
        "status".to_owned(),
        world.git(&["status", "--porcelain", "--branch"]),
    )]);
    for branch in world.git(&["branch", "--format=%(refname:short)"]).lines() {
        seen.insert(branch.to_owned(), world.subjects(branch).join("\n"));
    }
    // The day may turn while the test runs.
    let files = world.git(&["grep", "--no-color", "-v", "^completed_at:", "HEAD"]);
    seen.insert("files".to_owned(), files);
    seen
}

fn resume_each(world: &World, states: &[PathBuf], resume: impl Fn(&World) + Sync) {
    let expected = outcome(world);
    let check = |state: &Path| {
        let copy = world.beside(state);
        resume(&copy);
        assert_eq!(outcome(&copy), expected, "from {}", state.display());
    };
    std::thread::scope(|scope| {
        for share in states.chunks(states.len().div_ceil(2)) {
            scope.spawn(|| share.iter().for_each(|state| check(state)));
        }
    });
}

#[test]
fn a_milestone_stopped_at_any_step_ends_the_same() {
    let mut world = World::short();
    let states = states_during(&mut world, |world| world.auto(&Script::good()).unwrap());
    assert!(states.len() > 100, "only {} states were seen", states.len());
    resume_each(&world, &sample(&states), |copy| {
        copy.auto(&Script::good()).unwrap();
        assert!(
            copy.gsd.launches().unwrap().len() <= 7,
            "a crash costs one launch at most"
        );
    });
}

#[test]
fn an_undo_stopped_at_any_step_ends_the_same() {
    let mut world = World::short();
    world.auto(&Script::good()).unwrap();
    let states = states_during(&mut world, |world| drop(world.gsd.undo(Some(S1)).unwrap()));
    assert!(states.len() > 10, "only {} states were seen", states.len());
    resume_each(&world, &states, |copy| {
        copy.gsd.retry(None).unwrap();
        if copy.status_of(S1) == "done" {
            copy.gsd.undo(Some(S1)).unwrap();
        }
    });
}

#[test]
fn a_full_disk_at_any_write_leaves_a_task_open_or_done_and_never_between() {
    let world = World::new();
    world.plan();
    world.must("start_task", json!({}));
    world.write(NAMES.0, NAMES.1);
    let done = json!({"id": T1, "one_liner": "Names are tidied", "narrative": "Wrote it."});
    for room in 0.. {
        let folder = world.scratch().join(format!("copy-{room}"));
        assert!(
            world
                .command("cp")
                .arg("-a")
                .arg(&world.root)
                .arg(&folder)
                .status()
                .unwrap()
                .success()
        );
        let (copy, mut writes) = (world.beside(&folder), 0);
        let has_room = move |call: &str| {
            writes += usize::from(call == "sync");
            call != "sync" || writes <= room
        };
        let reply = intercepting(has_room, || copy.manage("complete_task", done.clone()));
        if reply.is_ok() {
            assert!(room > 3);
            break;
        }
        assert_eq!(reply.json()["error"]["code"], "io", "{}", reply.json());
        assert_eq!(
            copy.status_of(T1) == "done",
            copy.subjects("HEAD").last().unwrap().contains(T1),
            "with room for {room}"
        );

        copy.must("complete_task", done.clone());
        assert_eq!(
            copy.subjects("HEAD")
                .iter()
                .filter(|subject| subject.contains(T1))
                .count(),
            1
        );
        assert_eq!(copy.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn after_a_crash_an_agents_commit_is_folded_and_a_persons_later_edit_counts() {
    let world = World::new();
    let crashed = world.scratch().join("crashed");
    let agent = Script::first_go_at(T1, |turn| {
        turn.write(NAMES);
        turn.write(("greet/extra.py", "def extra(name):\n    pass\n"));
        turn.shell("git add -A && git commit -qm wip && cp -a . ../crashed");
        turn.report.ending = gsd_engine::gsd_agent::Ending::Interrupted;
    });
    world.auto(&agent).unwrap_err();

    let (copy, now) = (world.beside(&crashed), std::time::SystemTime::now());
    let set_time = |path: &str, time| {
        std::fs::File::open(crashed.join(path))
            .unwrap()
            .set_modified(time)
            .unwrap()
    };
    set_time(".git/gsd/root/runner.lock", now);
    copy.write(".gsd/PREFERENCES.md", "---\nbudget_ceiling: 5\n---\n");
    copy.write("notes.txt", "mine\n");
    for path in [".gsd/PREFERENCES.md", "notes.txt"] {
        set_time(path, now + std::time::Duration::from_secs(60));
    }
    let agent = Script::good();
    blocked(copy.auto(&agent));

    assert!(
        agent.refusals()[0].contains("extra") && !copy.subjects("HEAD").contains(&"wip".to_owned())
    );
    assert_eq!(copy.gsd.project().preferences().budget_ceiling, Some(5.0));
    copy.gsd.undo(Some(T1)).unwrap();
    assert!(copy.has("notes.txt") && !copy.has("greet/extra.py"));
}
