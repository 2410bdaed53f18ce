use std::time::Duration;

use gsd_git::{Content, Error};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::project::{Project, available, message};

#[test]
fn a_refusal_keeps_the_hooks_words_and_the_work() {
    let project = Project::new();
    project.hook(
        "pre-commit",
        "git diff --cached --name-only -- '*.py' | grep -q money && { echo no-money; seq 99999; exit 1; }; exit 0",
    );
    let Err(Error::Refused { output }) = project.task("echo 1 > money.py") else {
        panic!("not refused")
    };
    assert!(output.starts_with("no-money") && output.ends_with("99999") && output.len() < 9_000);
    assert_eq!(
        project.sh("git log --format=%s; git status --porcelain"),
        "seed\n?? money.py"
    );
}

#[test]
fn files_that_a_hook_rewrites_are_reported() {
    let project = Project::new();
    project.sh("echo mine >> b.txt");
    project.hook(
        "pre-commit",
        "echo formatted > one.txt; git add one.txt; echo formatted > two.txt; echo x >> .gsd/PLAN.md",
    );
    let commit = project
        .task("echo raw | tee one.txt two.txt three.txt")
        .unwrap();
    assert_eq!(commit.rewritten, ["one.txt", "two.txt"]);
    assert_eq!(
        project.sh("git show HEAD:one.txt HEAD:two.txt"),
        "formatted\nraw"
    );
    assert_eq!(project.status(), " M .gsd/PLAN.md\n M b.txt\n M two.txt");
}

#[test]
fn the_commit_holds_what_was_verified_and_not_what_came_later() {
    let project = Project::new();
    let checkpoint = project.repo.snapshot().unwrap();
    project.sh("echo verified > a.txt");
    let verified = project.repo.snapshot().unwrap();
    project.sh("echo later > a.txt; echo later > .gsd/PLAN.md");
    project
        .repo
        .commit(
            "main",
            &message(),
            Content {
                code: Some((&checkpoint, &verified)),
                own_folder: false,
            },
        )
        .unwrap();
    assert_eq!(project.sh("git show HEAD:a.txt"), "verified");
    assert_eq!(project.status(), " M .gsd/PLAN.md\n M a.txt");
}

#[test]
fn a_staged_version_that_must_make_way_is_saved() {
    let project = Project::new();
    project.sh("echo only-staged > a.txt; git add a.txt; echo on-disk > a.txt");
    let saved = project.task("echo task > a.txt").unwrap().saved.unwrap();
    assert_eq!(project.status(), "");
    assert_eq!(
        project.sh(&format!("{}; cat a.txt", saved.how_to_restore)),
        "only-staged"
    );
}

#[test]
fn no_garbage_collection_mistakes_staged_work_for_garbage() {
    let project = Project::new();
    project.sh("git repack -q; git commit -qm more --allow-empty; git repack -q; echo staged > s; git add s; rm s
        git config gc.autoPackLimit 1; git config gc.autoDetach false; git config gc.pruneExpire now");
    project.task("echo x > x").unwrap();
    assert_eq!(project.sh("git show :s"), "staged");
}

#[test]
fn ignored_files_of_the_own_folder_are_not_added() {
    let project = Project::new();
    let commit = project
        .task("echo STATE.md > .gsd/.gitignore; echo view > .gsd/STATE.md; rm .gsd/PLAN.md")
        .unwrap();
    assert_eq!(
        project.repo.files_of(&commit.id).unwrap(),
        [".gsd/.gitignore", ".gsd/PLAN.md"]
    );
    let empty = project.task("true").unwrap();
    assert!(empty.id != commit.id && project.repo.files_of(&empty.id).unwrap().is_empty());
}

#[test]
fn odd_names_are_neither_lost_nor_taken_for_patterns() {
    let project = Project::new();
    project.sh("echo staged >> a.txt; git add a.txt");
    let checkpoint = project.repo.snapshot().unwrap();
    // Some file systems take no name that is not UTF-8.
    let commit = project
        .task(r#"for name in '*.txt' ':!x' '[a].txt' '-n' ' two  words ' 'é"\' "$(printf 'tab\tline\nend')"; do echo odd > "./$name"; done
            echo odd > "$(printf 'caf\351')" || true"#)
        .unwrap();
    let files = project.repo.files_of(&commit.id).unwrap();
    assert_eq!(
        files.len(),
        std::fs::read_dir(&project.root).unwrap().count() - 4
    );
    assert!(
        files
            .iter()
            .all(|file| project.repo.path_of(file).unwrap().exists())
    );
    let contents = project
        .repo
        .read_files(&project.repo.snapshot().unwrap(), &files)
        .unwrap();
    assert!(
        contents
            .iter()
            .all(|content| content.as_deref() == Some(b"odd\n"))
    );
    assert_eq!(project.status(), "M  a.txt");

    project.repo.retreat("main", &checkpoint.head).unwrap();
    project.repo.restore("main", &checkpoint).unwrap();
    assert_eq!(project.status(), "M  a.txt");
}

#[test]
fn nothing_is_committed_in_the_wrong_place_or_without_an_identity() {
    let project = Project::new();
    let commit = |branch| {
        project
            .repo
            .commit(branch, &message(), Content::default())
            .unwrap_err()
    };
    assert_eq!(
        commit("gsd/M001/S01").remedy(),
        "run `git switch gsd/M001/S01`"
    );
    project.sh("git switch -q --detach");
    assert!(matches!(
        commit("main"),
        Error::WrongBranch { found: None, .. }
    ));
    project.sh("git switch -q main; touch .git/refs/heads/main.lock");
    assert!(matches!(commit("main"), Error::Locked { .. }));

    let nameless = project.with_env("GIT_AUTHOR_NAME", "");
    assert!(matches!(
        nameless.repo.require_identity(),
        Err(Error::NoIdentity)
    ));
    assert!(matches!(nameless.task("true"), Err(Error::NoIdentity)));
    nameless.repo.save("still possible").unwrap();
}

#[test]
fn commits_are_found_by_their_exact_trailer() {
    let project = Project::new();
    project.hook("commit-msg", r#"printf '\nSee the tracker.\n' >> "$1""#);
    let commit = |message| {
        project
            .repo
            .commit("main", &message, Content::default())
            .unwrap()
            .id
    };
    let first = commit(message().trailer("Gsd-Task", "T1"));
    commit(message().trailer("Gsd-Task", "T10"));
    commit(message().body("Gsd-Task: T1"));
    let last = commit(message().body("# Why\n\n---").trailer("Gsd-Task", "T1"));
    let found = project.repo.find_commits("main", "Gsd-Task", "T1").unwrap();
    assert_eq!(
        found.iter().map(|commit| &commit.id).collect::<Vec<_>>(),
        [&last, &first]
    );
    assert_eq!(found[0].trailer("gsd-task"), Some("T1"));
    assert_eq!(
        project
            .repo
            .find_commits("absent", "Gsd-Task", "T1")
            .unwrap(),
        []
    );
}

#[test]
fn a_hook_that_never_ends_is_ended() {
    let mut project = Project::new();
    project.hook("pre-commit", "echo waiting; sleep 600");
    project.repo = project.repo.with_time_limit(Duration::from_secs(3));
    let mut result = project.task("true");
    // The limit is on every git command, so a stall can end one that comes before the hook.
    if matches!(&result, Err(Error::Failed { output, .. }) if output.ends_with("took too long")) {
        result = project.task("true");
    }
    assert!(matches!(result, Err(Error::Refused { output }) if output.ends_with("took too long")));
}

#[test]
fn a_hook_that_waits_for_the_terminal_is_ended() {
    let project = Project::new();
    // What the system does when a background process reads from the terminal. It spares a group that nobody could resume.
    project.hook("pre-commit", "kill -s TTIN 0; exit 1");
    if available("! grep -q '^SigIgn:.*[13579bdf].....$' /proc/self/status") {
        assert!(
            matches!(project.task("true"), Err(Error::Refused { output }) if output.contains("terminal"))
        );
    }
}

/// Commands over so few names that files, folders and links keep replacing each other.
fn edits() -> impl Strategy<Value = String> {
    let edit = ("[xy](/[xy]){0,2}", 0..7, 0..3).prop_map(|(path, action, content)| match action {
        0 => format!("rm -rf {path} 2>/dev/null || true"),
        1 => format!("room {path}; ln -s missing{content} {path}"),
        2 => format!("room {path}; echo {content} > {path}; chmod +x {path}"),
        3 => "git add -A".to_owned(),
        _ => format!("room {path}; echo {content} > {path}"),
    });
    let room = r#"room() { for up in "${1%%/*}" "${1%/*}"; do test -d $up || rm -f $up; done; mkdir -p $(dirname $1); rm -rf $1; }"#;
    prop::collection::vec(edit, 1..6).prop_map(move |edits| format!("{room}\n{}", edits.join("\n")))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, max_shrink_iters: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn snapshots_commits_and_rollbacks_agree_with_git(history in edits(), task in edits(), discarded in edits()) {
        let project = Project::new();
        let on_disk = || project.sh("export GIT_INDEX_FILE=$HOME/index; rm -f $GIT_INDEX_FILE; git add -A; git write-tree");
        project.sh(&format!("{history}; git add -A; git commit -qm history --allow-empty"));

        project.task(&task).unwrap();
        prop_assert_eq!(project.sh("git rev-parse HEAD^{tree}"), on_disk());
        prop_assert_eq!(project.sh("git diff --name-only --diff-filter=d HEAD; git ls-files --others"), "");

        let checkpoint = project.repo.snapshot().unwrap();
        project.sh(&discarded);
        prop_assert_eq!(project.repo.snapshot().unwrap().tree.to_string(), on_disk());
        project.repo.restore("main", &checkpoint).unwrap();
        prop_assert_eq!(checkpoint.tree.to_string(), on_disk());
        prop_assert_eq!(project.status(), "");
    }
}
