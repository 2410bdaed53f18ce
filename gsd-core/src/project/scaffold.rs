//! The files that every project starts with.

use super::{Draft, ProjectFile};

pub(super) const GITIGNORE: &str = "\
# Generated views, and what is only of use on this computer.
/STATE.md
/report.html
/.local/
*.compiled.md
*-CONTINUE.md
continue.md
*.tmp

# GSD 2's runtime files.
/activity/
/audit/
/forensics/
/journal/
/parallel/
/runtime/
/worktrees/
/auto.lock
/completed-units*.json
/DISCUSSION-MANIFEST.json
/doctor-history.jsonl
/event-log.jsonl
/gsd.db*
/metrics.json
/state-manifest.json
";

pub(super) const GITATTRIBUTES: &str = "\
# The registers and notes only grow, so a merge keeps the entries of both sides.
/DECISIONS.md merge=union
/KNOWLEDGE.md merge=union
/REQUIREMENTS.md merge=union
/PROJECT.md merge=union
*NOTES.md merge=union
# So do the commands that milestones add. Two values for one setting are then an error.
/PREFERENCES.md merge=union
";

impl Draft {
    /// Has git keep both sides when it merges the notes or the settings, unless `.gitattributes` has a rule for them.
    pub(crate) fn merge_by_union(&mut self, pattern: &str) {
        let name = pattern.trim_start_matches(['*', '/']);
        self.change(&self.path_of(ProjectFile::GitAttributes), |old| {
            let old = old.filter(|old| !old.contains(name))?;
            let gap = if old.is_empty() || old.ends_with('\n') {
                ""
            } else {
                "\n"
            };
            Some(format!("{old}{gap}{pattern} merge=union\n"))
        });
    }
}

pub(super) const PROJECT: &str = "\
# Project

<!-- Say what this project is, who it is for, and what must stay true of it. Planners read this page. -->
";

/// Folders under `.gsd/` that hold no plans.
pub(crate) const RUNTIME_FOLDERS: [&str; 8] = [
    ".local",
    "activity",
    "audit",
    "forensics",
    "journal",
    "parallel",
    "runtime",
    "worktrees",
];
