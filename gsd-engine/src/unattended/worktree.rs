//! Making a run's worktree, and clearing it away.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use gsd_core::ledger::Entry;
use gsd_core::{Edits, ItemId, Project, ProjectFile, Refusal, RefusalKind, Remedy, Role};

use super::branch_run::{BranchRun, BranchRuns, Worktree, branch_of, in_checkout, stable_hash};
use crate::launches::log;
use crate::runner::{lock, run_worktree_setup};
use crate::{Gsd, Result};

const NAME_WORDS: usize = 3;
const NAME_CHARS: usize = 30;

/// An unused folder beside the checkout, where relative paths to other projects still hold. If that cannot be written,
/// one in the user's state folder.
pub(super) fn choose_folder(gsd: &Gsd, goal: &str, taken: &[BranchRun]) -> Result<Worktree> {
    let repo = gsd.workspace.repo()?;
    let top = &repo.location().top;
    let name = format!(
        "{}.gsd-{}",
        top.file_name().unwrap_or_default().to_string_lossy(),
        slug(goal)
    );
    let state = gsd
        .workspace
        .environment
        .own
        .state_folder()
        .map(|folder| folder.join("worktrees"));
    let Some(parent) = [top.parent().map(Path::to_owned), state]
        .into_iter()
        .flatten()
        .find_map(writable)
    else {
        let message = format!("no worktree can be made beside {}", top.display());
        let hint = "Set XDG_STATE_HOME to a folder that can be written, or run without --worktree.";
        return Err(Refusal::of(RefusalKind::Io, message, hint).into());
    };
    let is_taken = |folder: &Path| {
        folder.symlink_metadata().is_ok()
            || taken
                .iter()
                .flat_map(|run| &run.worktree)
                .any(|known| known.top == folder)
    };
    let mut folder = parent.join(&name);
    let mut number = 1;
    while is_taken(&folder) {
        number += 1;
        folder = parent.join(format!("{name}-{number}"));
    }
    let root = folder.join(gsd.root().strip_prefix(top).unwrap_or(Path::new("")));
    Ok(Worktree {
        top: folder,
        root: root.components().collect(),
        ..Worktree::default()
    })
}

fn writable(folder: PathBuf) -> Option<PathBuf> {
    fs::create_dir_all(&folder).ok()?;
    tempfile::tempfile_in(&folder).ok()?;
    folder.canonicalize().ok()
}

fn slug(goal: &str) -> String {
    let words: Vec<_> = goal
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(NAME_WORDS)
        .collect();
    match words
        .join("-")
        .to_lowercase()
        .chars()
        .take(NAME_CHARS)
        .collect::<String>()
    {
        slug if slug.is_empty() => "run".to_owned(),
        slug => slug,
    }
}

/// Gives a new worktree the planning files that no commit holds: the settings, the registers and the `carried` item's.
/// Where plans are never committed, it gets every item's. From another branch than the trunk, it gets only the carried
/// files that it lacks.
pub(super) fn copy_plans(
    home: &Gsd,
    checkout: &Gsd,
    trunk: &str,
    carried: Option<&ItemId>,
) -> Result<BTreeMap<String, String>> {
    let repo = home.workspace.repo()?;
    let project = home.project();
    let there = checkout.project();
    let mut carried_files = carried.map(|id| project.files_of(id)).unwrap_or_default();
    let paths = if !repo.commits_own_folder()? || !project.preferences().git.commit_docs {
        planning_files(&project)
    } else if repo.head()?.branch.as_deref() == Some(trunk) {
        let mut paths = shared_files(&project);
        paths.extend(carried_files);
        paths
    } else {
        carried_files.retain(|path| there.read(path).is_none());
        carried_files
    };
    let mut edits = Edits::default();
    let mut copied = BTreeMap::new();
    for path in paths {
        if let Some(text) = project
            .read(&path)
            .filter(|text| there.read(&path).as_ref() != Some(text))
        {
            copied.insert(path.clone(), stable_hash(&text));
            edits.set(path, Some(text.to_string()));
        }
    }
    checkout.workspace.store.lock()?.apply(&edits)?;
    Ok(copied)
}

/// Every planning file that is not a view.
pub(super) fn planning_files(project: &Project) -> Vec<String> {
    let mut paths = shared_files(project);
    for milestone in project.milestones().iter() {
        paths.extend(project.files_of(&(&milestone.id).into()));
    }
    for id in project.quick_tasks() {
        paths.extend(project.files_of(&(&id).into()));
    }
    paths
}

fn shared_files(project: &Project) -> Vec<String> {
    let is_view = |path: &str| {
        matches!(
            project.role(path),
            Some(Role::Project(ProjectFile::State | ProjectFile::Report))
        )
    };
    project
        .shared_files()
        .into_iter()
        .filter(|path| !is_view(path))
        .collect()
}

/// The project in the run's worktree, ready for work. A worktree whose folder was deleted is made again.
pub(super) fn ready(home: &Gsd, run: &mut BranchRun, id: &ItemId) -> Result<Gsd> {
    let existing = run.open(home);
    let Some(worktree) = &mut run.worktree else {
        return Ok(home.clone());
    };
    let branch = branch_of(id);
    let checkout = match existing {
        Some(checkout) => checkout,
        None => {
            let repo = home.workspace.repo()?;
            let tip = repo.branch_tip(&branch)?.ok_or(gsd_git::Error::NotFound {
                name: branch.clone(),
            })?;
            repo.add_worktree(&worktree.top, &tip)?;
            let checkout = in_checkout(home, &worktree.root);
            copy_plans(home, &checkout, "", None)?;
            worktree.is_set_up = false;
            checkout
        }
    };
    if worktree.is_set_up {
        return Ok(checkout);
    }
    let _alone = lock::take(&checkout.workspace)?;
    let repo = checkout.workspace.repo()?;
    let head = repo.head()?;
    if let (None, Some(commit)) = (head.branch, head.commit) {
        if repo.branch_tip(&branch)?.is_none() {
            repo.create_branch(&branch, &commit)?;
        }
        repo.switch(&branch)?;
    }
    // A branch that was kept from an earlier run may never have had the item committed.
    if checkout.project().status(id).is_none() {
        let copied = copy_plans(home, &checkout, "", Some(id))?;
        worktree.copied.extend(copied);
    }
    // Read from the person's checkout, where they would fix it.
    run_worktree_setup(
        &home.workspace,
        checkout.root(),
        super::remedy::resume(id, Remedy::RUN_AGAIN),
    )?;
    worktree.is_set_up = true;
    BranchRuns::lock(&home.workspace)?.put(run)?;
    Ok(checkout)
}

/// Moves the run's launches to the person's ledger, and deletes its worktree after saving what no commit holds. Repeating
/// it after a crash is harmless.
pub(super) fn clear_away(home: &Gsd, run: &BranchRun) -> Result<()> {
    if let Some(checkout) = run.open(home) {
        adopt_launches(home, &checkout)?;
    }
    if let Some(worktree) = &run.worktree {
        let saved = home.workspace.repo()?.remove_worktree(&worktree.top)?;
        home.workspace.announce_saved(
            format!(
                "{} had uncommitted work, which was saved.",
                worktree.top.display()
            ),
            saved,
        );
    }
    Ok(())
}

fn adopt_launches(home: &Gsd, checkout: &Gsd) -> Result<()> {
    let writer = home.workspace.store.lock()?;
    let ledger = home.workspace.ledger()?;
    let mut number = ledger.next_number();
    for mut launch in checkout.launches()? {
        if ledger
            .launches()
            .iter()
            .any(|known| known.at == launch.at && known.unit == launch.unit)
        {
            continue;
        }
        log::copy(
            &checkout.workspace.store,
            launch.number,
            &home.workspace.store,
            number,
        );
        launch.number = number;
        writer.append(&Entry::Launched(launch))?;
        number += 1;
    }
    Ok(())
}
