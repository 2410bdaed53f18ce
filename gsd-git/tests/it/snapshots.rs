use gsd_git::{ChangeKind, Error, Snapshot};

use crate::project::Project;

#[test]
fn a_snapshot_changes_nothing_and_runs_no_hook() {
    let project = Project::new();
    project.sh("echo new > new.txt; echo more >> a.txt; touch b.txt");
    for hook in ["post-index-change", "reference-transaction", "pre-commit"] {
        project.hook(hook, "touch $HOME/ran");
    }
    let before = project.sh("cksum .git/index");
    let snapshot = project.repo.snapshot().unwrap();
    let reference = project.repo.save_checkpoint("M001/S01", &snapshot).unwrap();
    project
        .repo
        .save_checkpoint("M001/S01/T01", &snapshot)
        .unwrap();
    assert_eq!(
        project.sh("test ! -e $HOME/ran; cksum .git/index; ls .git/gsd-git"),
        before
    );
    assert_eq!(project.sh(&format!("git show {reference}:new.txt")), "new");
}

#[test]
fn reading_writes_nothing_and_runs_no_monitor() {
    let project = Project::new();
    project.hook("monitor", "touch $HOME/ran");
    project.sh(
        "git config core.fsmonitor .git/hooks/monitor; touch a.txt; echo new > new.txt; echo KEY=1 > .env; rm b.txt",
    );
    let listing = "test ! -e $HOME/ran; find .git -type f -exec cksum {} + | sort; ls .git";
    let before = project.sh(listing);
    let repo = &project.repo;
    assert_eq!(repo.dirty_tracked().unwrap(), ["b.txt"]);
    assert_eq!(repo.changed_since("HEAD").unwrap(), ["b.txt", "new.txt"]);
    assert!(
        repo.commits_own_folder().unwrap()
            && repo.log_text(usize::MAX).unwrap().ends_with(" seed\n")
    );
    assert!(matches!(
        repo.changed_since("--output=x"),
        Err(Error::NotFound { .. })
    ));
    assert_eq!(project.sh(listing), before);
}

#[test]
fn the_code_id_ignores_the_own_folder() {
    let project = Project::new();
    let clean = project.repo.snapshot().unwrap();
    assert_eq!(clean, project.repo.snapshot_of(&clean.head).unwrap());
    assert!(!project.repo.own_folder_changed().unwrap());
    project.sh("echo more > .gsd/NEW.md");
    let planned = project.repo.snapshot().unwrap();
    assert!(
        planned.tree != clean.tree
            && planned.code == clean.code
            && project.repo.own_folder_changed().unwrap()
    );
    project.sh("echo code > .gsdx");
    assert_ne!(project.repo.snapshot().unwrap().code, clean.code);
}

#[test]
fn secrets_and_dependencies_are_left_out_unless_tracked() {
    let project = Project::new();
    project.sh(
        "mkdir -p vendor/node_modules; touch vendor/node_modules/old.js test.pem; git add .; git commit -qm vendored",
    );
    let before = project.repo.snapshot().unwrap();
    project.sh("mkdir -p node_modules/x py/__pycache__ env target/debug src/target
        touch node_modules/x/i.js py/__pycache__/m.pyc env/pyvenv.cfg Cargo.toml target/debug/app src/target/mod.rs
        touch .env .env.example id_rsa vendor/node_modules/new.js; echo new > test.pem; git add .env; git init -q nested");
    let after = project.repo.snapshot().unwrap();
    let left_out: Vec<_> = after
        .left_out
        .iter()
        .map(|file| format!("{} {}", file.path, file.reason))
        .collect();
    insta::assert_snapshot!(left_out.join("\n"), @r"
    .env looks like a secret
    env looks like dependencies or a cache
    id_rsa looks like a secret
    nested is a git repository of its own
    node_modules looks like dependencies or a cache
    py/__pycache__ looks like dependencies or a cache
    target looks like dependencies or a cache
    ");
    let kept: Vec<_> = project
        .repo
        .changes(&before, &after)
        .unwrap()
        .into_iter()
        .map(|change| change.path)
        .collect();
    assert_eq!(
        kept,
        [
            ".env.example",
            "Cargo.toml",
            "src/target/mod.rs",
            "test.pem",
            "vendor/node_modules/new.js"
        ]
    );
    assert_eq!(
        serde_json::from_str::<Snapshot>(&serde_json::to_string(&after).unwrap()).unwrap(),
        after
    );
}

#[test]
fn changes_have_kinds() {
    let project = Project::new();
    project.sh("echo gone > c.txt");
    let before = project.repo.snapshot().unwrap();
    project.sh("mv a.txt moved.txt; chmod +x b.txt; rm c.txt; mv .gsd/PLAN.md plan.md");
    let changes = project
        .repo
        .changes(&before, &project.repo.snapshot().unwrap())
        .unwrap();
    assert_eq!(
        changes
            .iter()
            .map(|change| (change.path.as_str(), change.kind.clone()))
            .collect::<Vec<_>>(),
        [
            ("b.txt", ChangeKind::Modified),
            ("c.txt", ChangeKind::Deleted),
            (
                "moved.txt",
                ChangeKind::Renamed {
                    from: "a.txt".into()
                }
            ),
            ("plan.md", ChangeKind::Added),
        ]
    );
}

#[test]
fn modes_come_from_the_index_where_the_file_system_has_none() {
    let project = Project::new();
    project.sh(
        "git config core.fileMode false; git update-index --chmod=+x a.txt; git commit -qm script",
    );
    project.task("echo more >> a.txt").unwrap();
    assert!(project.sh("git ls-tree HEAD a.txt").starts_with("100755"));
}

#[test]
fn a_persons_commit_is_taken_into_the_checkpoint() {
    let project = Project::new();
    project.sh("echo mine > notes.txt");
    let checkpoint = project.repo.snapshot().unwrap();
    project.sh("echo task > task.txt; echo fix >> a.txt; git rm -q b.txt; git commit -qam fix");
    let advanced = project.repo.advance(&checkpoint).unwrap();
    let now = project.repo.snapshot().unwrap();
    assert_eq!(advanced.head, now.head);
    assert_eq!(
        project
            .repo
            .changes(&advanced, &now)
            .unwrap()
            .iter()
            .map(|change| &change.path)
            .collect::<Vec<_>>(),
        ["task.txt"]
    );
}

#[test]
fn conflicted_files_are_taken_as_they_are_on_disk() {
    let project = Project::new();
    project.sh(
        "git switch -qc other; echo x > b.txt; git commit -qam x; git switch -q main; echo y > b.txt; git commit -qam y
        git merge other || true",
    );
    let saved = project.repo.save("conflict").unwrap();
    assert!(
        project
            .sh(&format!("git show {}:b.txt", saved.reference))
            .contains("=======")
    );
    assert!(
        matches!(project.repo.require_on("main"), Err(Error::Busy { operation }) if operation == "merge")
    );
}

#[test]
fn a_staged_repository_is_left_out_until_gitmodules_names_it() {
    let project = Project::new();
    project
        .task("git init -q lib; git -C lib commit -q --allow-empty -m start; git add -A")
        .unwrap();
    assert_eq!(project.sh("git ls-tree HEAD lib"), "");
    assert!(project.repo.dirty_tracked().unwrap().is_empty());
    let left_out = project.repo.snapshot().unwrap().left_out;
    assert_eq!(left_out[0].path, "lib");
    assert_eq!(left_out[0].reason, gsd_git::LeftOutReason::NestedRepository);

    project
        .task("git config --file .gitmodules submodule.other.path lib")
        .unwrap();
    assert!(project.sh("git ls-tree HEAD lib").starts_with("160000"));
}

#[test]
fn a_users_keys_and_settings_are_not_committed_with_the_plans() {
    let project = Project::new();
    let script = "mkdir agent .gsd/agent; touch agent/settings.json .gsd/agent-notes.md
        touch .gsd/agent/auth.json .gsd/agent/settings.json .gsd/defaults.json; git add .gsd/agent/auth.json";
    project.task(script).unwrap();
    assert_eq!(
        project.sh("git show --name-only --format="),
        ".gsd/agent-notes.md\nagent/settings.json"
    );
    assert_eq!(project.repo.snapshot().unwrap().left_out.len(), 3);
}

#[test]
fn a_tracked_or_staged_file_is_named_when_it_first_passes_the_limit() {
    let project = Project::new();
    let grow = |name: &str, size: u64| {
        let file = std::fs::File::create(project.root.join(name)).unwrap();
        file.set_len(size).unwrap();
    };
    let before = project.repo.snapshot().unwrap();
    grow("a.txt", 50_000_001);
    grow("staged.log", 50_000_001);
    project.sh("git add staged.log; echo more >> b.txt");
    let after = project.repo.snapshot().unwrap();
    let large = project.repo.newly_large(&before, &after).unwrap();
    assert_eq!(large, ["a.txt", "staged.log"]);

    project.sh("git commit -qam large");
    grow("a.txt", 50_000_002);
    let later = project.repo.snapshot().unwrap();
    assert!(project.repo.newly_large(&after, &later).unwrap().is_empty());
}
