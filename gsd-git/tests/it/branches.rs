use gsd_git::{Error, Location, Repo};

use crate::project::Project;

#[test]
fn a_repository_is_found_from_a_subfolder_and_through_a_git_file() {
    let project = Project::new();
    project.sh("git worktree add -q --detach ../linked");
    let found = Location::find(project.root.join(".gsd")).unwrap();
    assert_eq!(
        (&found.top, &found.git_dir),
        (&project.root, &project.root.join(".git"))
    );
    let linked = Location::find(project.home().join("linked")).unwrap();
    assert_eq!(
        (linked.common_dir(), linked.git_dir),
        (
            found.git_dir.clone(),
            found.git_dir.join("worktrees/linked")
        )
    );
}

#[test]
fn bad_setups_and_names_are_named() {
    let project = Project::new();
    if Location::find(project.home()).is_none() {
        assert!(matches!(
            Repo::open(project.home(), ".gsd"),
            Err(Error::NotARepository { .. })
        ));
    }
    assert!(matches!(
        Repo::open(&project.root, "../plans"),
        Err(Error::Invalid { .. })
    ));
    for name in ["--force", "a..b", "", "a\0b", "@{-1}", "HEAD"] {
        assert!(
            matches!(project.repo.switch(name), Err(Error::Invalid { .. })),
            "{name}"
        );
    }
    assert!(matches!(
        project.repo.switch("absent"),
        Err(Error::NotFound { .. })
    ));
    assert!(matches!(
        project.with_env("PATH", "/nonexistent").repo.snapshot(),
        Err(Error::GitMissing)
    ));
}

#[test]
fn switching_creates_a_branch_from_its_one_remote() {
    let project = Project::new();
    project.sh("git branch gsd/M001/S01; git clone -q . ../clone");
    let clone = project.moved_to("../clone");
    assert_eq!(clone.repo.branch_tip("gsd/M001/S01").unwrap(), None);
    assert!(
        clone.repo.remote_tip("gsd/M001/S01").unwrap().is_some()
            && clone.repo.remote_tip("S01").unwrap().is_none()
    );
    clone.hook("post-checkout", "exit 1");
    clone.repo.switch("gsd/M001/S01").unwrap();
    assert_eq!(
        clone.sh("git rev-parse --abbrev-ref HEAD @{upstream}"),
        "gsd/M001/S01\norigin/gsd/M001/S01"
    );
}

#[test]
fn switching_overwrites_nothing() {
    let project = Project::new();
    project.sh("git branch other");
    project.commit_elsewhere("other", "echo theirs | tee a.txt local.cfg");
    project.sh("echo local.cfg > .git/info/exclude; echo mine > local.cfg");
    assert!(
        matches!(project.repo.switch("other"), Err(Error::InTheWay { paths }) if paths == ["local.cfg"])
    );
    project.sh("echo mine > a.txt");
    assert!(
        matches!(project.repo.start_branch("new", "other"), Err(Error::InTheWay { paths }) if paths.len() == 2)
    );
    project.sh("git worktree add -q ../linked other");
    assert!(
        matches!(project.repo.switch("other"), Err(Error::CheckedOutElsewhere { path, .. }) if path.ends_with("linked"))
    );
    assert!(matches!(
        project.repo.archive_branch("other"),
        Err(Error::CheckedOutElsewhere { .. })
    ));
}

#[test]
fn an_archived_branch_comes_back_by_the_printed_command() {
    let project = Project::new();
    project.sh("git branch gsd/M001/S01");
    let saved = project.repo.archive_branch("gsd/M001/S01").unwrap();
    assert_eq!(project.repo.branch_tip("gsd/M001/S01").unwrap(), None);
    project.sh(&saved.how_to_restore);
    assert_eq!(
        project.repo.branch_tip("gsd/M001/S01").unwrap(),
        project.repo.head().unwrap().commit
    );
}

#[test]
fn an_agents_commits_are_folded_and_saved() {
    let project = Project::new();
    let base = project.repo.head().unwrap().commit.unwrap();
    assert_eq!(project.repo.fold_commits("main", &base).unwrap(), None);
    project.sh("echo x > x; git add x; git commit -qm one; git rm -q b.txt; git commit -qm two");
    let saved = project.repo.fold_commits("main", &base).unwrap().unwrap();
    assert_eq!(project.status(), " D b.txt\n?? x");
    assert_eq!(
        project.sh(&format!(
            "{}; git log --branches --topo-order --format=%s",
            saved.how_to_restore
        )),
        "two\none\nseed"
    );
}

#[test]
fn merged_published_or_rewritten_history_is_not_folded() {
    for script in [
        "git switch -qc side; git commit -qm side --allow-empty; git switch -q main; git merge -q --no-ff side",
        "git commit -qm one --allow-empty; git update-ref refs/remotes/origin/main HEAD; git commit -qm two --allow-empty",
        "git commit -q --amend -m other",
    ] {
        let project = Project::new();
        let base = project.repo.head().unwrap().commit.unwrap();
        project.sh(script);
        let before = project.visible_state();
        assert_eq!(project.repo.fold_commits("main", &base).unwrap(), None);
        assert_eq!(project.visible_state(), before);
    }
}

#[test]
fn own_folders_are_found_in_every_stash() {
    let project = Project::new();
    project.sh("mkdir -p .gsd/goals/untracked; echo 1 > .gsd/goals/untracked/goal; git stash -qu
        mkdir -p .gsd/goals/staged; echo 2 > .gsd/goals/staged/goal; git add .; git stash -q; rm -rf .gsd/goals");
    let found = project.repo.own_folders_anywhere().unwrap();
    assert_eq!(
        Vec::from_iter(found),
        [".gsd/goals/staged", ".gsd/goals/untracked"]
    );
}
