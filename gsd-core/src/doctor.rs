//! Looks over every planning file, and fixes what can be fixed without a guess.
//!
//! ```
//! use gsd_core::{Project, doctor};
//!
//! let roadmap = "# M001: Shop\n\n## Slices\n\n- [ ] **S01: Cart** `depends:[S09]`\n";
//! let project = Project::from_files([(".gsd/milestones/M001/M001-ROADMAP.md", roadmap)]);
//! let found = doctor::diagnose(&project, Some(&"M001".parse()?));
//! assert_eq!(found[0].finding.rule, "unknown-dependency");
//! assert_eq!(found[0].source_line.as_deref(), Some("- [ ] **S01: Cart** `depends:[S09]`"));
//! # Ok::<(), gsd_core::BadId>(())
//! ```

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::format::markdown::{Doc, lines_of};
use crate::format::{self, line_number, repair};
use crate::model::Status;
use crate::project::{MILESTONES, RUNTIME_FOLDERS};
use crate::{
    Document, Draft, Finding, ItemId, MilestoneId, Project, STATE_DIR, SliceId, SliceRef, TaskId,
    migrate,
};

/// A source line is cut to this many characters.
const MAX_SOURCE_LINE: usize = 240;

/// Folders where gsd or GSD 2 keeps files as they were.
const COPIES: [&str; 2] = ["imported", "quarantine"];

/// The files that agents take their rules from, and that GSD 1.x writes to.
const RULE_FILES: [&str; 4] = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "GEMINI.md"];

/// One problem, as a person is shown it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// What is wrong, where, and what to do.
    pub finding: Finding,
    /// The line that it is on.
    pub source_line: Option<String>,
    /// [`repair`] fixes it.
    pub fixable: bool,
}

impl Diagnosis {
    /// A problem outside the planning files, which whoever found it can repair.
    pub fn fixable(finding: Finding) -> Self {
        Self {
            finding,
            source_line: None,
            fixable: true,
        }
    }
}

/// Every problem of a project, errors first. Only what would stop a launch in the `active` milestone is an error.
pub fn diagnose(project: &Project, active: Option<&MilestoneId>) -> Vec<Diagnosis> {
    let mut found = project.problems(active);
    let files = planning_files(project);
    for milestone in project.milestones().iter() {
        found.extend(milestone_problems(project, &milestone.id));
    }
    found.extend(strays(project));
    found.extend(repeated_register_ids(project));
    found.extend(missing_scaffold(project));
    found.extend(generated_rules(project));
    let fenced: BTreeSet<String> = found
        .iter()
        .filter(|at| at.rule == "broken-fence")
        .map(|at| at.path.clone())
        .collect();
    for path in &files {
        found.extend(project.reading_problem(path).map(Finding::into_warning));
        let Some(text) = project.read(path) else {
            continue;
        };
        let problems = format::file_problems(&text)
            .into_iter()
            .chain(repair::flaws(&text));
        // A plan's own reader says more about such a fence.
        let problems = problems.chain(repair::open_fence(&text).filter(|_| !fenced.contains(path)));
        found.extend(problems.map(|problem| Finding {
            path: path.clone(),
            ..problem.into_warning()
        }));
    }
    // A fault that was found twice is kept as it was found first, when it may be an error.
    let mut seen = BTreeSet::new();
    found.retain(|problem| {
        seen.insert((problem.path.clone(), problem.line, problem.message.clone()))
    });
    found.retain(|problem| {
        problem.rule != repair::RECOVERED || problem.path != project.root_file("PREFERENCES.md")
    });
    found.sort_by(|a, b| (a.severity, &a.path, a.line).cmp(&(b.severity, &b.path, b.line)));

    let fixable: BTreeSet<(String, String)> = repair(project)
        .1
        .into_iter()
        .map(|done| (done.path, done.rule))
        .collect();
    let mut diagnoses = Vec::new();
    for group in found.chunk_by(|a, b| a.path == b.path) {
        let text = group
            .first()
            .and_then(|first| {
                if RULE_FILES.contains(&first.path.as_str()) {
                    project.read_outside(&first.path)
                } else {
                    project.read(&first.path)
                }
            })
            .unwrap_or_default();
        let lines: Vec<&str> = lines_of(&text).collect();
        diagnoses.extend(group.iter().map(|finding| {
            let line = finding
                .line
                .and_then(|number| lines.get(usize::try_from(number).ok()?.checked_sub(1)?));
            Diagnosis {
                finding: finding.clone(),
                source_line: line.map(|line| line.chars().take(MAX_SOURCE_LINE).collect()),
                fixable: fixable.contains(&(finding.path.clone(), finding.rule.clone())),
            }
        }));
    }
    diagnoses
}

/// The safe repairs, and the problems that they fix: missing git settings are added, near-YAML is quoted, and a
/// literal `\n` becomes a line break. None of them changes where any work stands.
pub fn repair(project: &Project) -> (Draft, Vec<Finding>) {
    let mut draft = project.draft();
    let mut fixed = missing_scaffold(project);
    if !fixed.is_empty() {
        draft.scaffold();
    }
    for path in planning_files(project) {
        let Some(original) = project
            .read(&path)
            .filter(|_| project.reading_problem(&path).is_none())
        else {
            continue;
        };
        let name = path.rsplit('/').next().unwrap_or_default().to_uppercase();
        if name == "PREFERENCES.MD" || !format::file_problems(&original).is_empty() {
            continue;
        }
        // New lines in these could become boxes, commands or a verdict.
        let decides = ["ROADMAP", "PLAN", "VALIDATION", "NOTES"]
            .iter()
            .any(|kind| name.contains(kind));
        let mut text = original.to_string();
        for flaw in repair::flaws(&original) {
            let repaired = match flaw.rule.as_str() {
                repair::RECOVERED => repair::quote_frontmatter(&text),
                _ if decides => None,
                _ => repair::break_lines(&text),
            };
            let is_harmless = |new: &String| {
                format::summary::closes(new) == format::summary::closes(&original)
                    && format::file_problems(new).is_empty()
            };
            if let Some(repaired) = repaired
                .filter(is_harmless)
                .filter(|new| new.len() <= crate::limits::MAX_FILE_BYTES)
            {
                text = repaired;
                fixed.push(Finding {
                    path: path.clone(),
                    ..flaw
                });
            }
        }
        if text != *original {
            draft.put(&path, Some(text));
        }
    }
    (draft, fixed)
}

fn planning_files(project: &Project) -> Vec<String> {
    let mut files = Vec::new();
    for (name, is_folder) in project.list(STATE_DIR).iter() {
        let path = format!("{STATE_DIR}/{name}");
        match is_folder {
            true if RUNTIME_FOLDERS.contains(&name.as_str()) || COPIES.contains(&name.as_str()) => {
            }
            true => files.extend(project.files_under(&path)),
            false => files.push(path),
        }
    }
    let is_generated = |path: &str| {
        path.ends_with(".compiled.md") || path.ends_with("/STATE.md") || path.ends_with("-SPEC.md")
    };
    files.retain(|path| path.ends_with(".md") && !is_generated(path));
    files
}

fn missing_scaffold(project: &Project) -> Vec<Finding> {
    let files = [
        (".gitignore", "generated files would be committed"),
        (".gitattributes", "the registers would conflict in a merge"),
    ];
    let missing = files
        .into_iter()
        .map(|(name, harm)| (project.root_file(name), harm));
    let missing = missing
        .filter(|(path, _)| project.exists() && !project.has(path))
        .map(|(path, harm)| {
            Finding::warning(
                "missing-git-settings",
                path,
                format!("the file is missing, so {harm}"),
            )
            .with_remedy("run `gsd doctor --fix`")
        });
    missing.collect()
}

/// Prompts leave these rules out, but an agent also reads such a file by itself.
fn generated_rules(project: &Project) -> Vec<Finding> {
    let mut found = Vec::new();
    for path in RULE_FILES {
        let text = project.read_outside(path).unwrap_or_default();
        for lines in migrate::generated_rules(&Doc::parse(&text)) {
            let first = line_number(lines.start);
            let message = "GSD 1.x generated these rules, which forbid edits outside its own commands, so an agent may refuse gsd's tasks";
            let remedy = format!("delete lines {first} to {}", lines.end);
            found.push(
                Finding::warning("old-workflow-rules", path, message)
                    .at(first)
                    .with_remedy(remedy),
            );
        }
    }
    found
}

/// Where boxes and files disagree.
fn milestone_problems(project: &Project, id: &MilestoneId) -> Vec<Finding> {
    let item = ItemId::from(id);
    let mut found = Vec::new();
    let depends_on = project
        .discussion(&item)
        .unwrap_or_default()
        .depends_on
        .clone();
    for other in depends_on
        .iter()
        .filter(|other| project.status(&(*other).into()).is_none())
    {
        let message = format!("{id} depends on {other}, which does not exist");
        let problem = Finding::warning(
            "unknown-dependency",
            project.path(&item, Document::Context),
            message,
        );
        found.push(problem.with_remedy("correct `depends_on` in the frontmatter"));
    }
    let roadmap = project.roadmap(id).unwrap_or_default();
    for slice in &roadmap.slices {
        let full = id.slice(&slice.id);
        found.extend(box_against_summary(project, &(&full).into(), slice.status));
        found.extend(slice_problems(project, &full, slice.status));
    }
    // GSD 2 keeps the files of skipped work there, but leaves it out of the plans.
    if project.is_flat(id) {
        return found;
    }
    let listed: BTreeSet<&SliceId> = roadmap.slices.iter().map(|slice| &slice.id).collect();
    let slices = project.folder(&item) + "/slices";
    found.extend(misfiled_plans(project, id, &listed));
    for (name, _) in project
        .list(&slices)
        .iter()
        .filter(|(_, is_folder)| **is_folder)
    {
        let path = format!("{slices}/{name}");
        let is_listed = leading_id::<SliceId>(name).is_some_and(|slice| listed.contains(&slice));
        if !is_listed && !project.files_under(&path).is_empty() {
            let problem = Finding::warning(
                "stray-file",
                path,
                format!("the roadmap of {id} lists no such slice"),
            );
            found.push(problem.with_remedy("add the slice to the roadmap, or remove the folder"));
        }
    }
    found
}

/// A slice whose plan is filed elsewhere in its milestone looks unplanned, and would be planned again.
fn misfiled_plans(
    project: &Project,
    id: &MilestoneId,
    listed: &BTreeSet<&SliceId>,
) -> Vec<Finding> {
    let misfiled = |path: String| {
        let name = path.rsplit('/').next()?.strip_suffix("-PLAN.md")?;
        let slice = name
            .rsplit('-')
            .next()?
            .parse()
            .ok()
            .filter(|slice: &SliceId| listed.contains(slice))?;
        let home = Some(project.path(&id.slice(&slice).into(), Document::Plan))
            .filter(|home| !project.has(home))?;
        let message = format!("this plan is not in the folder of {slice}, so it is not read");
        Some(
            Finding::warning("stray-file", path, message).with_remedy(format!("move it to {home}")),
        )
    };
    project
        .files_under(&project.folder(&id.into()))
        .into_iter()
        .filter_map(misfiled)
        .collect()
}

fn slice_problems(project: &Project, id: &SliceRef, status: Status) -> Vec<Finding> {
    let plan = project.slice_plan(id).unwrap_or_default();
    let mut found = Vec::new();
    for task in &plan.tasks {
        let item = ItemId::from(id.task(&task.id));
        if status == Status::Done && !task.status.is_closed() {
            let problem = project.at_box(
                &item,
                "open-in-done-slice",
                format!("{item} is open, but its slice is done"),
            );
            found.push(
                problem.with_remedy(
                    "tick the task if it was done, or untick the slice to have it run",
                ),
            );
        } else {
            found.extend(box_against_summary(project, &item, task.status));
        }
    }
    if project.is_flat(&id.milestone) {
        return found;
    }
    let listed: BTreeSet<&TaskId> = plan.tasks.iter().map(|task| &task.id).collect();
    let tasks = project.folder(&id.into()) + "/tasks";
    for name in project
        .list(&tasks)
        .keys()
        .filter(|name| name.ends_with("-SUMMARY.md") || name.ends_with("-PLAN.md"))
    {
        if leading_id::<TaskId>(name).is_some_and(|task| !listed.contains(&task)) {
            let problem = Finding::warning(
                "stray-file",
                format!("{tasks}/{name}"),
                format!("the plan of {id} lists no such task"),
            );
            found.push(problem.with_remedy("add the task to the plan, or remove the file"));
        }
    }
    found
}

fn leading_id<Id: std::str::FromStr>(name: &str) -> Option<Id> {
    name.split('-').next()?.parse().ok()
}

fn box_against_summary(project: &Project, id: &ItemId, status: Status) -> Option<Finding> {
    match status {
        Status::Open => project.summary_beside_open_box(id),
        // The flat layout often keeps a task's summary only in GSD 2's database.
        Status::Done if matches!(id, ItemId::Task(task) if project.is_flat(&task.slice.milestone)) => {
            project.mark_beside_ticked_box(id)
        }
        Status::Done if !project.has(&project.path(id, Document::Summary)) => {
            let message = format!(
                "{id} is ticked but has no summary, so later work will know only its title"
            );
            Some(
                project
                    .at_box(id, "done-without-summary", message)
                    .with_remedy("write one, or untick it if it is not done"),
            )
        }
        Status::Done => project.mark_beside_ticked_box(id),
        _ => None,
    }
}

/// What is in `milestones/` and belongs to no milestone.
fn strays(project: &Project) -> Vec<Finding> {
    let known: BTreeSet<String> = project
        .milestones()
        .iter()
        .map(|at| project.nested_folder(&(&at.id).into()))
        .collect();
    let listing = project.list(MILESTONES);
    let strays = listing.iter().filter(|(name, _)| !name.starts_with(['.', '_'])).filter_map(|(name, is_folder)| {
        let path = format!("{MILESTONES}/{name}");
        let (message, remedy) = match is_folder {
            false => ("this file is in no milestone's folder, so it is not read", "move it there, or remove it"),
            true if known.contains(&path) || project.files_under(&path).is_empty() => return None,
            true => (
                "this folder is not read as a milestone",
                "give it an id of its own, such as M007, and a ROADMAP or CONTEXT file named after that",
            ),
        };
        Some(Finding::warning("stray-file", path, message).with_remedy(remedy))
    });
    strays.collect()
}

/// Two clones without `unique_milestone_ids` give out the same ids, and a merge keeps both.
fn repeated_register_ids(project: &Project) -> Vec<Finding> {
    let registers: [(&str, Vec<String>); 3] = [
        (
            "DECISIONS.md",
            project
                .decisions()
                .iter()
                .map(|entry| entry.id.clone())
                .collect(),
        ),
        (
            "REQUIREMENTS.md",
            project
                .requirements()
                .iter()
                .map(|entry| entry.id.clone())
                .collect(),
        ),
        (
            "KNOWLEDGE.md",
            project
                .knowledge()
                .iter()
                .map(|entry| entry.id.clone())
                .collect(),
        ),
    ];
    let mut found = Vec::new();
    for (name, ids) in registers {
        let path = project.root_file(name);
        let text = project.read(&path).unwrap_or_default();
        let first_words = lines_of(&text).map(|line| {
            line.split(['|', '#', ' ', '*', ':'])
                .find(|word| word.len() > 1)
        });
        let last_lines: BTreeMap<&str, usize> = first_words
            .enumerate()
            .filter_map(|(at, word)| Some((word?, at)))
            .collect();
        let mut seen = BTreeSet::new();
        for id in ids.iter().filter(|id| !id.is_empty() && !seen.insert(*id)) {
            let problem = Finding::warning("duplicate-id", &path, format!("more than one entry has the id {id}"))
                .with_remedy("renumber one; `unique_milestone_ids: true` keeps clones from giving out the same id");
            found.push(Finding {
                line: last_lines.get(id.as_str()).copied().map(line_number),
                ..problem
            });
        }
    }
    found
}
