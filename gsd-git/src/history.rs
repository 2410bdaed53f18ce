use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::objects::Objects;
use crate::tree::Edits;
use crate::{Error, Oid, Repo, Result, message};

/// A commit, as read from history.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommitInfo {
    /// Its id.
    pub id: Oid,
    /// Its parents, the first one first.
    pub parents: Vec<Oid>,
    /// The first line of its message.
    pub subject: String,
    /// Its trailers as keys and values, in order.
    pub trailers: Vec<(String, String)>,
    /// When it was committed, if it says.
    pub committed_at: Option<SystemTime>,
    pub(crate) tree: Oid,
}

impl CommitInfo {
    /// The value of the last trailer with this key, in any letter case.
    pub fn trailer(&self, key: &str) -> Option<&str> {
        self.trailers
            .iter()
            .rev()
            .find(|(found, _)| found.eq_ignore_ascii_case(key))
            .map(|(_, value)| value.as_str())
    }
}

impl Objects<'_> {
    pub(crate) fn commit(&mut self, id: &Oid) -> Result<CommitInfo> {
        let raw = self.read(id)?;
        let text = String::from_utf8_lossy(&raw);
        let (headers, message) = text.split_once("\n\n").unwrap_or((&text, ""));
        let ids = |field| {
            headers
                .lines()
                .filter_map(move |line| line.strip_prefix(field)?.parse::<Oid>().ok())
        };
        let committed_at = || {
            let committer = headers
                .lines()
                .find(|line| line.starts_with("committer "))?;
            let seconds = committer.rsplit(' ').nth(1)?.parse().ok()?;
            UNIX_EPOCH.checked_add(Duration::from_secs(seconds))
        };
        Ok(CommitInfo {
            committed_at: committed_at(),
            id: id.clone(),
            tree: ids("tree ").next().ok_or_else(|| Error::Invalid {
                what: "commit",
                text: id.to_string(),
            })?,
            parents: ids("parent ").collect(),
            subject: message.lines().next().unwrap_or_default().into(),
            trailers: message::trailers_in(message),
        })
    }
}

impl Repo {
    /// Reads one commit.
    pub fn commit_info(&self, id: &Oid) -> Result<CommitInfo> {
        self.objects().commit(id)
    }

    /// The commits on a branch that have this trailer with exactly this value, newest first. A branch that does not
    /// exist has none.
    pub fn find_commits(
        &self,
        branch: &str,
        trailer_key: &str,
        value: &str,
    ) -> Result<Vec<CommitInfo>> {
        let Some(tip) = self.branch_tip(branch)? else {
            return Ok(Vec::new());
        };
        let (key, value) = message::clean_trailer(trailer_key, value);
        let search = self.git_read("rev-list").args([
            "--date-order",
            "--fixed-strings",
            "--regexp-ignore-case",
        ]);
        // Messages are searched in the encoding that they would be shown in.
        let search = search.arg("--encoding=UTF-8");
        let candidates = search
            .args([&format!("--grep={key}: {value}"), tip.as_str(), "--"])
            .run()?;
        let mut objects = self.objects();
        let mut found = Vec::new();
        for id in String::from_utf8_lossy(&candidates).lines() {
            let commit = objects.commit(&id.parse()?)?;
            if commit
                .trailers
                .iter()
                .any(|trailer| trailer.0.eq_ignore_ascii_case(&key) && trailer.1 == value)
            {
                found.push(commit);
            }
        }
        Ok(found)
    }

    /// The commits that lead to `tip` and not to `base`, oldest first, without merges.
    pub fn commits_between(&self, base: &Oid, tip: &Oid) -> Result<Vec<CommitInfo>> {
        let range = format!("{base}..{tip}");
        let ids = self
            .git_read("rev-list")
            .args(["--no-merges", "--date-order", "--reverse", &range, "--"])
            .run()?;
        let mut objects = self.objects();
        let mut commits = Vec::new();
        for id in String::from_utf8_lossy(&ids).lines() {
            commits.push(objects.commit(&id.parse()?)?);
        }
        Ok(commits)
    }

    /// The paths that a commit changed from its first parent, those in the own folder included.
    pub fn files_of(&self, commit: &Oid) -> Result<Vec<String>> {
        let differences = self.differences(&self.tree_before(commit)?, commit)?;
        Ok(self.listed(differences.iter().map(|difference| &difference.path)))
    }

    pub(crate) fn tree_before(&self, commit: &Oid) -> Result<Oid> {
        let mut trees = self.trees();
        match trees.objects.commit(commit)?.parents.first() {
            Some(parent) => trees.of_commit(parent),
            None => trees.edit(None, &Edits::new()),
        }
    }

    /// The last `count` commits of the current branch, one a line, for a person to read.
    pub fn log_text(&self, count: usize) -> Result<String> {
        let Some(head) = self.objects().target("HEAD")? else {
            return Ok(String::new());
        };
        let count = format!("--max-count={}", i32::try_from(count).unwrap_or(i32::MAX));
        let log = self
            .git_read("rev-list")
            .args(["--oneline", "--encoding=UTF-8", &count, head.as_str(), "--"])
            .run()?;
        Ok(String::from_utf8_lossy(&log).replace(
            |character: char| character.is_control() && character != '\n',
            " ",
        ))
    }
}
