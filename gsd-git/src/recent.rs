//! Reads many commits at once, for a search of the history.

use std::collections::HashMap;

use crate::program::{commit_lines, records};
use crate::{Oid, Repo, Result};

impl Repo {
    /// The id and subject of the last `count` commits that lead to `tip`, newest first, without merges.
    pub fn recent_commits(&self, tip: &Oid, count: u16) -> Result<Vec<(Oid, String)>> {
        let log = self
            .git_read("rev-list")
            .args([
                "--no-merges",
                "--pretty=oneline",
                "--no-abbrev-commit",
                "--encoding=UTF-8",
            ])
            .args([&format!("--max-count={count}"), tip.as_str(), "--"])
            .run()?;
        commit_lines(&log)
    }

    /// [`files_of`](Self::files_of) for many commits in one run of git. Merges and first commits get no entry.
    pub fn files_of_each(&self, commits: &[Oid]) -> Result<HashMap<Oid, Vec<String>>> {
        let mut files: HashMap<Oid, Vec<String>> = HashMap::new();
        if commits.is_empty() {
            return Ok(files);
        }
        let input: String = commits.iter().map(|id| format!("{id}\n")).collect();
        let output = self
            .git_read("diff-tree")
            .without_index()
            .args(["--stdin", "-r", "-z", "--raw", "--no-renames"])
            .input(input)
            .run()?;
        let mut records = records(&output);
        let mut commit = None;
        while let Some(record) = records.next() {
            if !record.starts_with(b":") {
                commit = Some(Oid::from_hex(record)?);
            } else if let Some(path) = records.next()
                && let Some(commit) = &commit
            {
                files
                    .entry(commit.clone())
                    .or_default()
                    .push(self.shown(path));
            }
        }
        Ok(files)
    }
}
