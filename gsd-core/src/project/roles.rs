//! What each path under `.gsd/` is for. Other crates ask here, and never spell out a planning path themselves.

use super::flat::PHASES;
use super::layout::{self, MILESTONES, QUICK};
use super::{Document, Project, STATE_DIR};
use crate::{ItemId, MilestoneId, QuickId, SliceId, TaskId};

const TEMPLATES: &str = ".gsd/templates";

/// The files at the top of `.gsd/`, which belong to no one item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProjectFile {
    /// The settings.
    Preferences,
    /// The order in which milestones run.
    QueueOrder,
    /// Steering, questions and answers for the whole project.
    Notes,
    /// What git leaves out of `.gsd/`.
    GitIgnore,
    /// How git merges the registers.
    GitAttributes,
    /// What the project is, for planners.
    Project,
    /// The decision register.
    Decisions,
    /// The knowledge register.
    Knowledge,
    /// The requirement register.
    Requirements,
    /// The directions that GSD 2 recorded.
    Overrides,
    /// The flat layout's list of milestones.
    MilestoneList,
    /// The generated view of where the project stands.
    State,
    /// The generated HTML report.
    Report,
}

impl ProjectFile {
    const ALL: [Self; 13] = [
        Self::Preferences,
        Self::QueueOrder,
        Self::Notes,
        Self::GitIgnore,
        Self::GitAttributes,
        Self::Project,
        Self::Decisions,
        Self::Knowledge,
        Self::Requirements,
        Self::Overrides,
        Self::MilestoneList,
        Self::State,
        Self::Report,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Preferences => "PREFERENCES.md",
            Self::QueueOrder => "QUEUE-ORDER.json",
            Self::Notes => "NOTES.md",
            Self::GitIgnore => ".gitignore",
            Self::GitAttributes => ".gitattributes",
            Self::Project => "PROJECT.md",
            Self::Decisions => "DECISIONS.md",
            Self::Knowledge => "KNOWLEDGE.md",
            Self::Requirements => "REQUIREMENTS.md",
            Self::Overrides => "OVERRIDES.md",
            Self::MilestoneList => "ROADMAP.md",
            Self::State => "STATE.md",
            Self::Report => "report.html",
        }
    }

    /// Whether it directs what gsd does, so that an agent must not change it at all.
    pub fn is_setting(self) -> bool {
        matches!(
            self,
            Self::Preferences
                | Self::QueueOrder
                | Self::Notes
                | Self::GitIgnore
                | Self::GitAttributes
                | Self::MilestoneList
        )
    }

    /// Whether it records what is known, so that adding to it does no harm.
    pub fn is_register(self) -> bool {
        matches!(
            self,
            Self::Project | Self::Decisions | Self::Knowledge | Self::Requirements
        )
    }
}

/// What a path under `.gsd/` is for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// One of the files at the top.
    Project(ProjectFile),
    /// A prompt template that stands in for a built-in one.
    Template,
    /// One of an item's documents.
    Document(ItemId, Document),
    /// Another Markdown or JSON file kept with an item, such as its metadata or a person's notes.
    Record(ItemId),
    /// Any other file kept with an item, such as a screenshot.
    Attachment(ItemId),
    /// Anything else under `.gsd/`, such as another tool's runtime files.
    Other,
}

impl Role {
    /// The item that the file belongs to.
    pub fn item(&self) -> Option<&ItemId> {
        match self {
            Self::Document(id, _) | Self::Record(id) | Self::Attachment(id) => Some(id),
            Self::Project(_) | Self::Template | Self::Other => None,
        }
    }

    /// Whether it is a plan, record or template that only gsd may change while an agent runs.
    pub fn is_plan(&self) -> bool {
        match self {
            Self::Document(_, document) => *document != Document::Compiled,
            Self::Record(_) | Self::Template => true,
            Self::Project(_) | Self::Attachment(_) | Self::Other => false,
        }
    }

    /// Whether a person or an agent may have written in it by hand, so that it is saved before gsd replaces it.
    pub fn is_authored(&self) -> bool {
        match self {
            // A roadmap is edited in place, and never replaced.
            Self::Document(ItemId::Milestone(_), Document::Plan) => false,
            Self::Document(_, document) => matches!(
                document,
                Document::Plan | Document::Summary | Document::Uat | Document::Validation
            ),
            _ => false,
        }
    }
}

/// Whether a path from the project's root is `.gsd` or under it, in any letter case.
pub fn is_planning_path(path: &str) -> bool {
    strip_folder(path, STATE_DIR).is_some() || path.eq_ignore_ascii_case(STATE_DIR)
}

impl Project {
    /// What a path from the project's root is for, in any letter case, or `None` if it is outside `.gsd/`.
    /// The file need not exist.
    pub fn role(&self, path: &str) -> Option<Role> {
        let name = strip_folder(path, STATE_DIR)?;
        let is_named = |file: &ProjectFile| file.name().eq_ignore_ascii_case(name);
        if let Some(file) = ProjectFile::ALL.into_iter().find(is_named) {
            return Some(Role::Project(file));
        }
        if strip_folder(path, TEMPLATES).is_some() && has_ending(path, ".md") {
            return Some(Role::Template);
        }
        let Some((id, document)) = self.owner(path) else {
            return Some(Role::Other);
        };
        Some(match document {
            Some(document) => Role::Document(id, document),
            None if has_ending(name, ".md") || has_ending(name, ".json") => Role::Record(id),
            None => Role::Attachment(id),
        })
    }

    /// Whether a path belongs to an item, or to a part of it.
    pub fn belongs_to(&self, path: &str, id: &ItemId) -> bool {
        let owner = nested_owner(path).or_else(|| Some(self.flat_owner(path)?.0));
        owner.is_some_and(|owner| id.contains(&owner))
    }

    /// The paths of all the files of an item and of its parts, sorted.
    pub fn files_of(&self, id: &ItemId) -> Vec<String> {
        let folders = match self.flat_milestone(id) {
            Some(milestone) => self.flat_folders(milestone),
            None => vec![self.folder(id)],
        };
        let mut files: Vec<String> = folders
            .iter()
            .flat_map(|folder| self.files_under(folder))
            .collect();
        files.sort();
        files.retain(|path| self.belongs_to(path, id));
        files
    }

    /// Where one of the files at the top is, or would be written.
    pub fn path_of(&self, file: ProjectFile) -> String {
        self.root_file(file.name())
    }

    /// The paths of the files at the top that exist, in every spelling that is there, and of the project's templates.
    pub fn shared_files(&self) -> Vec<String> {
        let listing = self.list(STATE_DIR);
        let mut files: Vec<String> = listing
            .keys()
            .map(|name| format!("{STATE_DIR}/{name}"))
            .filter(|path| self.has(path))
            .collect();
        files.extend(self.files_under(TEMPLATES));
        files.retain(|path| matches!(self.role(path), Some(Role::Project(_) | Role::Template)));
        files
    }

    /// Where the project's own version of a prompt template is, or would be.
    pub fn template_path(&self, name: &str) -> String {
        format!("{TEMPLATES}/{name}.md")
    }

    /// Whether `.gsd/` has a folder for milestones, in either layout. GSD 2's folder of user settings, `~/.gsd`, has
    /// none, which tells it from a project.
    pub fn has_milestone_folder(&self) -> bool {
        let listing = self.list(STATE_DIR);
        let is_folder = |path: &str| {
            strip_folder(path, STATE_DIR).and_then(|name| listing.get(name)) == Some(&true)
        };
        is_folder(MILESTONES) || is_folder(PHASES)
    }

    /// The smallest item that a path belongs to, and which of its documents that is.
    fn owner(&self, path: &str) -> Option<(ItemId, Option<Document>)> {
        let Some(id) = nested_owner(path) else {
            return self.flat_owner(path);
        };
        let document = layout::document_named(&id, path.rsplit('/').next()?);
        Some((id, document))
    }
}

fn nested_owner(path: &str) -> Option<ItemId> {
    if let Some(rest) = strip_folder(path, QUICK) {
        let (folder, _) = rest.split_once('/')?;
        return layout::id_of_folder::<QuickId>(folder).map(ItemId::from);
    }
    let (folder, rest) = strip_folder(path, MILESTONES)?.split_once('/')?;
    let milestone = layout::id_of_folder::<MilestoneId>(folder)?;
    Some(nested_part(&milestone, rest).unwrap_or_else(|| milestone.into()))
}

/// The slice or task that a path within a milestone's folder belongs to.
fn nested_part(milestone: &MilestoneId, path: &str) -> Option<ItemId> {
    let (folder, rest) = strip_folder(path, "slices")?.split_once('/')?;
    let slice = milestone.slice(&layout::id_of_folder::<SliceId>(folder)?);
    let task = strip_folder(rest, "tasks").and_then(layout::id_of_folder::<TaskId>);
    Some(match task {
        Some(task) => slice.task(&task).into(),
        None => slice.into(),
    })
}

/// The rest of a path after a folder that it starts with, in any letter case.
pub(super) fn strip_folder<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let (start, rest) = path.split_at_checked(folder.len())?;
    rest.strip_prefix('/')
        .filter(|_| start.eq_ignore_ascii_case(folder))
}

fn has_ending(name: &str, ending: &str) -> bool {
    layout::strip_ending(name, ending).is_some()
}
