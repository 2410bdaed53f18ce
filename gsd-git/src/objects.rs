//! The one place that uses libgit2: to read, and to store objects. The program answers whatever libgit2 cannot: repositories with
//! reftable or SHA-256, and objects that a partial clone has yet to fetch.

use std::fmt;
use std::io::{BufRead, Read};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::program::Batch;
use crate::tree::{Edits, Entry};
use crate::{Error, Oid, Repo, Result, paths};

pub(crate) struct Objects<'a> {
    repo: &'a Repo,
    library: Option<git2::Repository>,
    program: Option<Batch>,
}

/// Handles to use again, since opening one reads all of git's settings. Refs are still read from the disk each time.
#[derive(Default)]
pub(crate) struct Handles(Mutex<Vec<git2::Repository>>);

impl Handles {
    fn idle(&self) -> MutexGuard<'_, Vec<git2::Repository>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Handles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handles").finish_non_exhaustive()
    }
}

impl Repo {
    pub(crate) fn objects(&self) -> Objects<'_> {
        let flags = git2::RepositoryOpenFlags::NO_SEARCH | git2::RepositoryOpenFlags::BARE;
        let open = || git2::Repository::open_ext(&self.location.git_dir, flags, [""; 0]).ok();
        let idle = self
            .lock
            .as_ref()
            .and_then(|lock| lock.handles.idle().pop());
        Objects {
            repo: self,
            library: idle.or_else(open),
            program: None,
        }
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        if let Some(lock) = &self.repo.lock {
            lock.handles.idle().extend(self.library.take());
        }
    }
}

pub(crate) fn is_valid_ref(name: &str) -> bool {
    git2::Reference::is_valid_name(name)
}

fn library_id(id: &Oid) -> Option<git2::Oid> {
    git2::Oid::from_str(id.as_str()).ok()
}

impl Objects<'_> {
    /// The content of an object.
    pub(crate) fn read(&mut self, id: &Oid) -> Result<Vec<u8>> {
        let by_library = || {
            let store = self.library.as_ref()?.odb().ok()?;
            let object = store.read(library_id(id)?).ok()?;
            Some(object.data().to_vec())
        };
        if let Some(content) = by_library() {
            return Ok(content);
        }
        let program = match &mut self.program {
            Some(running) => running,
            unstarted => unstarted.insert(
                self.repo
                    .git_private("cat-file")
                    .arg("--batch=%(objectsize)")
                    .batch()?,
            ),
        };
        let content = program.ask(format!("{id}\n").as_bytes(), |replies| {
            let mut header = String::new();
            replies.read_line(&mut header).ok()?;
            if header.ends_with(" missing\n") {
                return Some(None);
            }
            let mut content = Vec::new();
            replies
                .take(header.trim().parse().ok()?)
                .read_to_end(&mut content)
                .ok()?;
            replies.read_exact(&mut [0]).ok()?;
            Some(Some(content))
        })?;
        content.ok_or_else(|| Error::NotFound {
            name: id.to_string(),
        })
    }

    /// How many bytes an object has.
    pub(crate) fn size(&mut self, id: &Oid) -> Result<u64> {
        let by_library = || {
            let store = self.library.as_ref()?.odb().ok()?;
            let (size, _) = store.read_header(library_id(id)?).ok()?;
            Some(size)
        };
        let size = match by_library() {
            Some(size) => size,
            None => self.read(id)?.len(),
        };
        Ok(u64::try_from(size).unwrap_or(u64::MAX))
    }

    pub(crate) fn has(&mut self, id: &Oid) -> Result<bool> {
        match self.read(id) {
            Ok(_) => Ok(true),
            Err(Error::NotFound { .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }

    pub(crate) fn has_library(&self) -> bool {
        self.library.is_some()
    }

    /// Stores a tree, unless only the program can.
    pub(crate) fn write_tree(&self, content: &[u8]) -> Option<Oid> {
        self.write(git2::ObjectType::Tree, content)
    }

    /// Stores a commit, unless only the program can.
    pub(crate) fn write_commit(&self, content: &[u8]) -> Option<Oid> {
        self.write(git2::ObjectType::Commit, content)
    }

    fn write(&self, kind: git2::ObjectType, content: &[u8]) -> Option<Oid> {
        let library = self.library.as_ref()?;
        // libgit2 would not give new folders the permissions that this setting asks for.
        if library
            .config()
            .ok()?
            .get_entry("core.sharedRepository")
            .is_ok()
        {
            return None;
        }
        let id = library.odb().ok()?.write(kind, content).ok()?;
        Some(Oid::from_raw(id.as_bytes()))
    }

    /// The entries of an index file, unless only the program can read it.
    pub(crate) fn index_entries(&self, file: &Path) -> Option<Edits> {
        self.library.as_ref()?;
        let index = git2::Index::open(file).ok()?;
        let entries = index.iter().map(|entry| {
            let id = Oid::from_raw(entry.id.as_bytes());
            (
                entry.path,
                Some(Entry {
                    mode: entry.mode,
                    id,
                }),
            )
        });
        Some(entries.collect())
    }

    /// The refs in a folder such as `refs/heads/`, with what they point at. Symbolic ones may be left out.
    pub(crate) fn refs_under(&self, folder: &str) -> Result<Vec<(String, Oid)>> {
        let by_library = || {
            let mut refs = Vec::new();
            for found in self
                .library
                .as_ref()?
                .references_glob(&format!("{folder}*"))
                .ok()?
            {
                let found = found.ok()?;
                let name = paths::to_text(found.name_bytes());
                refs.extend(
                    found
                        .target()
                        .map(|id| (name, Oid::from_raw(id.as_bytes()))),
                );
            }
            Some(refs)
        };
        if let Some(refs) = by_library() {
            return Ok(refs);
        }
        let list = self
            .repo
            .git_read("for-each-ref")
            .args(["--format=%(refname) %(objectname)", folder])
            .run()?;
        let list = paths::to_text(&list);
        let lines = list.lines().filter_map(|line| line.split_once(' '));
        lines
            .map(|(name, id)| Ok((name.to_owned(), id.parse()?)))
            .collect()
    }

    /// The ref that HEAD names, unless it is detached.
    pub(crate) fn head_ref(&self) -> Result<Option<Vec<u8>>> {
        if let Some(head) = self
            .library
            .as_ref()
            .and_then(|library| library.find_reference("HEAD").ok())
        {
            return Ok(head.symbolic_target_bytes().map(<[u8]>::to_vec));
        }
        let name = self
            .repo
            .git_read("symbolic-ref")
            .args(["--quiet", "HEAD"])
            .answer()?;
        Ok(name.map(|name| name.trim_ascii().to_vec()))
    }

    /// What a ref, given by its full name, points at.
    pub(crate) fn target(&self, name: &str) -> Result<Option<Oid>> {
        match self
            .library
            .as_ref()
            .map(|library| library.refname_to_id(name))
        {
            Some(Ok(id)) => Ok(Some(Oid::from_raw(id.as_bytes()))),
            Some(Err(error)) if error.code() == git2::ErrorCode::NotFound => Ok(None),
            _ => self.repo.parse_revision(name),
        }
    }

    pub(crate) fn is_ancestor(&self, ancestor: &Oid, descendant: &Oid) -> Result<bool> {
        let by_library = || {
            self.library
                .as_ref()?
                .graph_descendant_of(library_id(descendant)?, library_id(ancestor)?)
                .ok()
        };
        if ancestor == descendant {
            return Ok(true);
        }
        if let Some(answer) = by_library() {
            return Ok(answer);
        }
        let program = self.repo.git_read("merge-base").args([
            "--is-ancestor",
            ancestor.as_str(),
            descendant.as_str(),
        ]);
        Ok(program.answer()?.is_some())
    }
}
