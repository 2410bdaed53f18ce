use gsd_git::{Backup, LeftOutReason, Loss};

use crate::project::Project;

/// Runs a script under a backup, and gives the names of what it destroyed, after following each way back.
fn destroyed(project: &Project, backup: &mut Backup, script: &str) -> Vec<String> {
    *backup = project.repo.back_up(backup, |_| false).unwrap().0;
    project.sh(script);
    let losses = project.repo.losses(backup).unwrap();
    project.repo.release_backup().unwrap();
    let mut names = Vec::new();
    for loss in losses {
        let (lost, saved) = match loss {
            Loss::Files(paths, saved) => (paths, Some(saved)),
            Loss::Commits(name, saved) => (vec![name], Some(saved)),
            Loss::PutBack(paths) => (paths, None),
            other => panic!("{other:?}"),
        };
        names.extend(lost);
        if let Some(saved) = saved {
            project.sh(&saved.how_to_restore);
        }
    }
    names.sort();
    names
}

fn with_private_work() -> Project {
    let project = Project::new();
    project.sh("printf '.env\\nlocal/\\nnode_modules/\\n' > .gitignore; git add .; git commit -qm ignore
        mkdir local node_modules; echo KEY=hush > .env; echo hush > tls.key; echo db > local/db; echo x > node_modules/x
        echo mine >> a.txt; echo notes > notes.txt; echo old > .gsd/OLD.md");
    project
}

#[test]
fn all_that_a_wipe_destroys_comes_back_and_no_secret_enters_git() {
    let project = with_private_work();
    let lost = destroyed(
        &project,
        &mut Backup::default(),
        "git reset -q --hard; git clean -qfdx; git gc -q --prune=now",
    );
    assert_eq!(
        lost,
        [
            ".env",
            ".gsd/OLD.md",
            "a.txt",
            "local/db",
            "notes.txt",
            "tls.key"
        ]
    );
    assert_eq!(
        project.sh("cat .env tls.key local/db notes.txt .gsd/OLD.md; tail -1 a.txt"),
        "KEY=hush\nhush\ndb\nnotes\nold\nmine"
    );
    assert_eq!(
        project.sh("git cat-file --batch-all-objects --batch | grep -ac hush || true"),
        "0"
    );
    assert_eq!(project.sh("git for-each-ref refs/gsd/checkpoints"), "");
}

#[test]
fn overwriting_is_a_loss_and_adding_is_not() {
    let project = with_private_work();
    let mut backup = Backup::default();
    let adds = "echo more | tee -a .env a.txt notes.txt local/db; echo built > local/out";
    assert!(destroyed(&project, &mut backup, adds).is_empty());
    let overwrites = "echo other | tee .env a.txt; rm local/out";
    assert_eq!(
        destroyed(&project, &mut backup, overwrites),
        [".env", "a.txt"]
    );
    assert_eq!(project.sh("cat .env"), "KEY=hush\nmore");
}

#[test]
fn staged_versions_branches_and_stashes_are_watched() {
    let project = Project::new();
    project.sh("git switch -qc idea; git commit -q --allow-empty -m idea; git switch -q main; git branch merged
        echo hidden > a.txt; git stash -q; echo staged > b.txt; git add b.txt; echo b > b.txt");
    let mut backup = Backup::default();
    assert!(destroyed(&project, &mut backup, "true").is_empty());
    let lost = destroyed(
        &project,
        &mut backup,
        "git branch -qD idea merged; git stash clear; git reset -q",
    );
    assert_eq!(lost, ["b.txt", "idea", "stash"]);
    assert_eq!(
        project.sh("git log -1 --format=%s idea; git show stash:a.txt; cat b.txt"),
        "idea\nhidden\nstaged"
    );
}

#[test]
fn a_huge_new_file_is_left_out_and_still_saved_from_deletion() {
    let project = Project::new();
    let log = std::fs::File::create(project.root.join("server.log")).unwrap();
    log.set_len(60_000_000).unwrap();
    let left_out = project.repo.snapshot().unwrap().left_out;
    assert_eq!(
        (left_out[0].path.as_str(), left_out[0].reason),
        ("server.log", LeftOutReason::TooLarge)
    );
    assert_eq!(
        destroyed(&project, &mut Backup::default(), "rm server.log"),
        ["server.log"]
    );
}

#[test]
fn a_tag_that_alone_held_its_commits_comes_back() {
    let project = Project::new();
    project.sh("git tag merged; git switch -q --detach; git commit -q --allow-empty -m one; git tag light
        git switch -q --detach main; git commit -q --allow-empty -m two; git tag -am note noted; git switch -q main
        git tag blob HEAD:a.txt");
    let script = "git tag -d merged light noted blob";
    let lost = destroyed(&project, &mut Backup::default(), script);
    assert_eq!(lost, ["light", "noted"]);
    assert_eq!(
        project.sh("git log -1 --format=%s light; git log -1 --format=%s noted"),
        "one\ntwo"
    );
}

#[test]
fn edits_that_the_index_hides_come_back() {
    // Only the program can read a split index.
    for index in ["--no-split-index", "--split-index"] {
        let project = Project::new();
        project.sh(&format!(
            "mkdir absent; echo c | tee absent/c.txt clean.txt; git add .; git commit -qm more
            git update-index --skip-worktree absent/c.txt b.txt clean.txt; git update-index --assume-unchanged a.txt
            git update-index {index}; rm -r absent; echo mine | tee a.txt b.txt"
        ));
        let mut backup = Backup::default();
        let lost = destroyed(
            &project,
            &mut backup,
            "echo other | tee a.txt b.txt clean.txt",
        );
        assert_eq!(lost, ["a.txt", "b.txt"], "{index}");
        assert_eq!(project.sh("cat a.txt b.txt"), "mine\nmine");
        // Once lost, they are still not taken for build output.
        assert_eq!(destroyed(&project, &mut backup, "rm a.txt"), ["a.txt"]);
    }
}
