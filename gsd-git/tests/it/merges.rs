use gsd_git::Error;

use crate::project::{Project, message};

/// On branch `slice`, which changed the top of `a.txt`, with work of the user's lying around.
pub(crate) fn slice() -> Project {
    let project = Project::new();
    project.repo.start_branch("slice", "main").unwrap();
    project.task("(echo top; seq 9) > a.txt").unwrap();
    project
        .sh("echo staged >> b.txt; git add b.txt; echo unstaged >> b.txt; echo mine > notes.txt");
    project
}

#[test]
fn a_merge_combines_edits_to_one_file() {
    let project = slice();
    assert!(!project.repo.merge("main", &message()).unwrap());
    project.commit_elsewhere("main", "echo bottom >> a.txt");
    assert!(project.repo.merge("main", &message()).unwrap());
    assert_eq!(project.sh("head -1 a.txt; tail -1 a.txt"), "top\nbottom");
    assert_eq!(project.status(), "MM b.txt\n?? notes.txt");
}

#[test]
fn a_merge_that_cannot_be_made_changes_nothing() {
    for (theirs, expected) in [
        ("echo other > a.txt", "changes conflict in a.txt"),
        (
            "rm a.txt; mkdir a.txt; echo x > a.txt/x",
            "changes conflict in a.txt",
        ),
        (
            "echo other > b.txt",
            "uncommitted work would be overwritten in b.txt",
        ),
        (
            "echo other > notes.txt",
            "uncommitted work would be overwritten in notes.txt",
        ),
        (
            "echo other > local.cfg; git add -f local.cfg",
            "uncommitted work would be overwritten in local.cfg",
        ),
        (
            "echo bottom >> a.txt; rm .gsd/PLAN.md; echo x | tee new .env; git add -f .env",
            "not-today",
        ),
    ] {
        let project = slice();
        project.commit_elsewhere("main", theirs);
        project.sh("printf 'local.cfg\\n.env\\n' > .git/info/exclude; echo mine > local.cfg");
        project.hook("commit-msg", "echo not-today; exit 1");
        let before = project.visible_state();
        let error = project
            .repo
            .merge("main", &message())
            .unwrap_err()
            .to_string();
        assert!(error.contains(expected) && !error.contains('~'), "{error}");
        assert_eq!(project.visible_state(), before, "{theirs}");
    }
}

#[test]
fn a_persons_merge_is_left_alone() {
    let project = Project::new();
    project.sh("git switch -qc side; echo x > x; git add x; git commit -qm x; git switch -q main; git merge --no-ff --no-commit side");
    let before = project.visible_state();
    project.repo.abort_merge().unwrap();
    assert!(matches!(
        project.repo.merge("side", &message()),
        Err(Error::Busy { .. })
    ));
    assert_eq!(project.visible_state(), before);
}

#[test]
fn a_squash_leaves_the_trees_cached_in_the_index() {
    let project = slice();
    // This drops the top folder's tree, as each of gsd's commits does.
    project.sh("git reset -q HEAD~ -- a.txt; git reset -q -- a.txt");
    let is_cached = || {
        let index = std::fs::read(project.repo.location().git_dir.join("index")).unwrap();
        let extension = index.windows(4).position(|it| it == b"TREE").unwrap();
        // Its size and the top folder's empty name come before the count of entries, which is -1 without a tree.
        index[extension + 9] != b'-'
    };
    assert!(!is_cached());
    project.repo.squash("slice", "main", &message()).unwrap();
    assert!(is_cached());
}

#[test]
fn a_refused_squash_changes_nothing() {
    let project = slice();
    project.hook(
        "pre-commit",
        r#"echo "not on $(git branch --show-current)"; exit 1"#,
    );
    let before = project.visible_state();
    assert!(
        matches!(project.repo.squash("slice", "main", &message()), Err(Error::Refused { output }) if output == "not on main")
    );
    assert_eq!(project.visible_state(), before);
}

#[test]
fn a_squash_never_drops_a_commit_of_the_trunk_or_moves_it_under_another_worktree() {
    let project = slice();
    project.commit_elsewhere("main", "echo news > NEWS");
    assert!(matches!(
        project.repo.squash("slice", "main", &message()),
        Err(Error::NotContained { .. })
    ));
    project.sh("git worktree add -q ../linked main");
    assert!(matches!(
        project.repo.squash("slice", "main", &message()),
        Err(Error::CheckedOutElsewhere { .. })
    ));
}

#[test]
fn a_squash_reports_what_a_hook_rewrote() {
    let project = slice();
    project.hook("pre-commit", "echo formatted > a.txt; git add a.txt");
    assert_eq!(
        project
            .repo
            .squash("slice", "main", &message())
            .unwrap()
            .rewritten,
        ["a.txt"]
    );
    assert_eq!(project.status(), "MM b.txt\n?? notes.txt");
    assert_eq!(
        project.sh("git rev-parse --abbrev-ref HEAD @{-1}"),
        "main\nslice"
    );
}
