//! What the fuzz targets share: a small project, and the properties that hold for every file.

use gsd_core::{Codebase, Edits, Finding, ItemId, MilestoneId, Outline, Project, SliceRef};

pub const ROADMAP: &str = ".gsd/milestones/M001/M001-ROADMAP.md";
pub const SLICE_PLAN: &str = ".gsd/milestones/M001/slices/S01/S01-PLAN.md";
pub const TASK_PLAN: &str = ".gsd/milestones/M001/slices/S01/tasks/T01-PLAN.md";
pub const TASK_SUMMARY: &str = ".gsd/milestones/M001/slices/S01/tasks/T01-SUMMARY.md";

const FILES: [(&str, &str); 2] = [
    (
        ROADMAP,
        "# M001: Shop\n\n## Slices\n\n- [ ] **S01: Cart** `risk:low` `depends:[]`\n",
    ),
    (
        SLICE_PLAN,
        "# S01: Cart\n\n## Tasks\n\n- [ ] **T01: Total**\n",
    ),
];

/// A project of one open task, with these files added or replaced.
pub fn project_with<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Project {
    Project::from_files(
        FILES
            .into_iter()
            .chain(files)
            .collect::<std::collections::BTreeMap<_, _>>(),
    )
}

/// The project as it would be read afresh once the edits are on disk.
pub fn applied(project: &Project, edits: &Edits) -> Project {
    let kept = project
        .files_under(".gsd")
        .into_iter()
        .filter(|path| edits.get(path).is_none());
    let kept = kept.filter_map(|path| Some((path.clone(), project.read(&path)?.to_string())));
    let written = edits
        .iter()
        .filter_map(|(path, text)| Some((path.to_owned(), text?.to_owned())));
    Project::from_files(kept.chain(written))
}

pub fn milestone() -> MilestoneId {
    MilestoneId::new(1, None)
}

pub fn slice() -> SliceRef {
    "M001/S01".parse().unwrap()
}

pub fn task() -> ItemId {
    "M001/S01/T01".parse().unwrap()
}

/// The text as an editor on Windows would save it, unless it has such marks already.
pub fn as_on_windows(text: &str) -> Option<String> {
    (!text.contains(['\r', '\u{feff}'])).then(|| format!("\u{feff}{}", text.replace('\n', "\r\n")))
}

/// A file before and after a change, with a line of `=====` between them. Without one, the file was empty.
pub fn before_and_after(text: &str) -> (&str, &str) {
    text.split_once("=====\n").unwrap_or(("", text))
}

pub fn line_count(text: &str) -> usize {
    text.matches(['\n', '\r']).count() + 1
}

pub fn errors(project: &Project) -> Vec<Finding> {
    project
        .problems_for(Some(&milestone()))
        .into_iter()
        .filter(Finding::is_error)
        .collect()
}

/// Reads `text` as the file at `path`. Its problems lie within it, and a byte-order mark and CRLF change nothing.
pub fn check_reading<T: PartialEq + std::fmt::Debug>(
    path: &str,
    text: &str,
    read: impl Fn(&Project) -> T,
) -> Project {
    let project = project_with([(path, text)]);
    let (value, problems) = (read(&project), project.problems(Some(&milestone())));
    for problem in problems.iter().filter(|problem| problem.path == path) {
        assert!(
            problem
                .line
                .is_none_or(|line| (1..=line_count(text)).contains(&(line as usize))),
            "{problem}"
        );
    }
    if let Some(windows) = as_on_windows(text) {
        let other = project_with([(path, windows.as_str())]);
        assert_eq!(value, read(&other));
        assert_eq!(problems, other.problems(Some(&milestone())));
    }
    project
}

/// Skips an item, and checks that the edit touches few lines of its file. `None` if it is refused.
pub fn skip(project: &Project, id: &ItemId, path: &str) -> Option<Project> {
    let mut draft = project.draft();
    gsd_core::rules::skip(&mut draft, id, "not needed").ok()?;
    let after = applied(project, &draft.finish().ok()?);
    let (old, new) = (project.read(path)?, after.read(path)?);
    let mut unmatched: Vec<&str> = new.split(['\n', '\r']).collect();
    let lost = old.split(['\n', '\r']).filter(|line| {
        unmatched
            .iter()
            .position(|other| other == line)
            .map(|at| unmatched.swap_remove(at))
            .is_none()
    });
    assert!(
        lost.count() <= 1,
        "more than the item's own line changed:\n{new}"
    );
    Some(after)
}

/// A code base with no files.
pub struct NoCode;

impl Codebase for NoCode {
    fn files(&self) -> Vec<String> {
        Vec::new()
    }

    fn read(&self, _: &str) -> Option<String> {
        None
    }

    fn outline(&self, _: &str) -> Option<Outline> {
        None
    }
}
