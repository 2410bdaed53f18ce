use std::thread;
use std::time::{Duration, Instant};

use gsd_git::Error;
use gsd_process::Cancel;

use crate::merges::slice;
use crate::project::{Project, message};

const HANG: &str = "echo $$ > $HOME/hook; exec sleep 600";

/// Runs `action`, and cancels as soon as a hook has written its process id.
fn cancelled_in_hook<T>(project: &mut Project, action: impl FnOnce(&Project) -> T) -> T {
    let cancel = Cancel::new();
    project.repo = project.repo.clone().with_cancel(cancel.clone());
    let marker = project.home().join("hook");
    thread::spawn(move || {
        while !marker.metadata().is_ok_and(|file| file.len() > 0) {
            thread::sleep(Duration::from_millis(10));
        }
        cancel.cancel();
    });
    action(project)
}

#[test]
fn cancelling_ends_a_hook_and_later_commands_still_work() {
    let mut project = slice();
    let before = project.visible_state();
    project.hook("pre-commit", HANG);
    let squashed = cancelled_in_hook(&mut project, |project| {
        project.repo.squash("slice", "main", &message())
    });
    assert!(matches!(squashed, Err(Error::Interrupted)), "{squashed:?}");
    assert_eq!(project.visible_state(), before);
    // The hook was signalled along with git, but only git was waited for.
    let hook_state = || project.sh("ps -o stat= -p $(cat $HOME/hook) | grep -v Z || true");
    let started = Instant::now();
    while !hook_state().is_empty() {
        assert!(started.elapsed().as_secs() < 60, "the hook still runs");
        thread::sleep(Duration::from_millis(10));
    }

    project.hook("pre-commit", "true");
    project.task("echo more > b.txt").unwrap();
}

#[test]
fn a_cancelled_merge_is_undone() {
    let mut project = slice();
    project.commit_elsewhere("main", "echo news > NEWS");
    let before = project.visible_state();
    project.hook("commit-msg", HANG);
    let merged = cancelled_in_hook(&mut project, |project| {
        project.repo.merge("main", &message())
    });
    assert!(matches!(merged, Err(Error::Interrupted)), "{merged:?}");
    assert_eq!(project.visible_state(), before);
}

#[test]
fn a_commit_that_was_made_counts_though_its_last_hook_is_cancelled() {
    let mut project = slice();
    project.hook("post-commit", HANG);
    let committed = cancelled_in_hook(&mut project, |project| project.task("echo new > new.txt"));
    assert_eq!(
        project.repo.files_of(&committed.unwrap().id).unwrap(),
        ["new.txt"]
    );
}
