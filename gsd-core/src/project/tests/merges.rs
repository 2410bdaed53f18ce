//! Registers that two branches each create or add to merge into files that read correctly.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Project;
use crate::model::{Decision, Knowledge, Requirement, RequirementStatus};

fn git(root: &Path, arguments: &[&str]) {
    let output = Command::new("git")
        .current_dir(root)
        .env_clear()
        .envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "SYSTEMROOT"))
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
        .args(arguments)
        .output()
        .unwrap();
    assert!(output.status.success(), "git {arguments:?}: {output:?}");
}

/// Adds two entries to each register and commits, returning them as they should read.
fn add_entries(root: &Path, tag: &str, statuses: [RequirementStatus; 2]) -> Vec<String> {
    let mut draft = Project::open(root).draft();
    let mut added = Vec::new();
    draft.scaffold();
    for status in statuses {
        let text = format!("{status:?} from {tag}");
        let reason = "the same reason".to_owned();
        let mut decision = Decision {
            text: text.clone(),
            reason: reason.clone(),
            ..Decision::default()
        };
        decision.id = draft.add_decision(&decision, Some(tag));
        let mut requirement = Requirement {
            id: String::new(),
            text: text.clone(),
            reason: reason.clone(),
            status,
        };
        requirement.id = draft.add_requirement(&requirement, Some(tag));
        let is_pattern = status == RequirementStatus::Deferred;
        let mut knowledge = Knowledge {
            id: String::new(),
            text,
            reason,
            is_pattern,
        };
        knowledge.id = draft.add_knowledge(&knowledge, Some(tag));
        added.extend([
            format!("{decision:?}"),
            format!("{requirement:?}"),
            format!("{knowledge:?}"),
        ]);
    }
    fs::create_dir_all(root.join(".gsd")).unwrap();
    for (path, text) in draft.finish().unwrap().iter() {
        fs::write(root.join(path), text.unwrap()).unwrap();
    }
    git(root, &["add", "-A"]);
    git(root, &["commit", "-m", tag]);
    added
}

#[test]
fn registers_merge_whether_created_or_extended() {
    use RequirementStatus::{Active, Deferred};
    for (ours, theirs) in [
        ([Active, Active], [Active, Active]),
        ([Active, Deferred], [Deferred, Active]),
        ([Active; 2], [Deferred; 2]),
    ] {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path();
        git(root, &["init", "-b", "main"]);
        git(root, &["commit", "--allow-empty", "-m", "Start"]);
        let mut expected = Vec::new();
        for _created_then_extended in 0..2 {
            git(root, &["switch", "-C", "other"]);
            expected.extend(add_entries(root, "bbbbbb", theirs));
            git(root, &["switch", "main"]);
            expected.extend(add_entries(root, "aaaaaa", ours));
            git(root, &["merge", "--no-edit", "other"]);

            let project = Project::open(root);
            let mut read: Vec<String> = project
                .decisions()
                .iter()
                .map(|entry| format!("{entry:?}"))
                .collect();
            read.extend(
                project
                    .requirements()
                    .iter()
                    .map(|entry| format!("{entry:?}")),
            );
            read.extend(project.knowledge().iter().map(|entry| format!("{entry:?}")));
            read.sort();
            expected.sort();
            assert_eq!(read, expected);
        }
    }
}

/// Changes the project's notes and commits.
fn note(root: &Path, change: impl FnOnce(&mut crate::Draft)) {
    let mut draft = Project::open(root).draft();
    change(&mut draft);
    for (path, text) in draft.finish().unwrap().iter() {
        fs::write(root.join(path), text.unwrap()).unwrap();
    }
    git(root, &["add", "-A"]);
    git(root, &["commit", "-m", "Note"]);
}

#[test]
fn steering_from_two_branches_merges_even_under_older_attributes() {
    use crate::rules::{StateField, patch_state, steer};
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path();
    git(root, &["init", "-b", "main"]);
    fs::create_dir(root.join(".gsd")).unwrap();
    fs::write(
        root.join(".gsd/.gitattributes"),
        "/DECISIONS.md merge=union",
    )
    .unwrap();
    note(root, |_| {});
    for [ours, theirs] in [["One", "Two"], ["Three", "Four"]] {
        git(root, &["switch", "-C", "other"]);
        note(root, |draft| steer(draft, None, theirs).unwrap());
        git(root, &["switch", "main"]);
        note(root, |draft| {
            patch_state(draft, StateField::Focus, ours);
            steer(draft, None, ours).unwrap();
        });
        git(root, &["merge", "--no-edit", "other"]);
    }
    let notes = Project::open(root).notes(None);
    let mut steering = notes.steering.clone();
    steering.sort();
    assert_eq!(steering, ["Four", "One", "Three", "Two"]);
    assert_eq!(notes.focus, "Three");
}

#[test]
fn commands_from_two_branches_merge_and_two_values_of_a_setting_are_an_error() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path();
    git(root, &["init", "-b", "main"]);
    fs::create_dir(root.join(".gsd")).unwrap();
    note(root, |draft| draft.scaffold());
    let on_both = |change: &dyn Fn(&str), [ours, theirs]: [&str; 2]| {
        git(root, &["switch", "-C", "other"]);
        change(theirs);
        git(root, &["switch", "main"]);
        change(ours);
        git(root, &["merge", "--no-edit", "other"]);
    };

    let add = |command: &str| {
        note(root, |draft| {
            draft.add_verification_commands(&[command.into()])
        })
    };
    on_both(&add, ["make a", "make b"]);
    on_both(&add, ["make c", "make d"]);
    let project = Project::open(root);
    assert_eq!(
        project.preferences().verification_commands,
        ["make a", "make b", "make c", "make d"]
    );
    assert_eq!(project.problems_for(None), []);

    let set = |ceiling: &str| {
        let settings = format!("---\nbudget_ceiling: {ceiling}\n---\n");
        fs::write(root.join(".gsd/PREFERENCES.md"), settings).unwrap();
        note(root, |_| {});
    };
    on_both(&set, ["5", "50"]);
    assert!(Project::open(root).problems_for(None)[0].is_error());
}
