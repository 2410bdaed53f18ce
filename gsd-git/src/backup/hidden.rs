//! Edits that `git status` does not show, since their files are flagged `skip-worktree` or `assume-unchanged`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::{self, Metadata};

use super::copies::LARGEST_COPY;
use crate::objects::Objects;
use crate::paths::{self, GitPath};
use crate::snapshot::Scan;
use crate::{Oid, Repo, Result, index, program};

/// How many flagged files are read, the last written first. With `core.ignoreStat`, every file is flagged.
const MOST_READ: usize = 500;

struct Flagged {
    path: GitPath,
    indexed: Oid,
    on_disk: Metadata,
}

impl Repo {
    /// The flagged files that differ from the index, and that the scan has missed.
    pub(super) fn hidden_edits(&self, scan: &Scan) -> Result<BTreeMap<GitPath, Metadata>> {
        let mut flagged = self.flagged_on_disk()?;
        // In a sparse checkout, git does look at the flagged files that are present.
        flagged.retain(|file| match scan.on_disk.get(&file.path) {
            Some(Some(scanned)) => scanned.id == file.indexed,
            _ => true,
        });
        flagged.sort_by_key(|file| Reverse(file.on_disk.modified().ok()));
        flagged.truncate(MOST_READ);
        let mut objects = self.objects();
        flagged.retain(|file| self.may_be_edited(&mut objects, file));
        let edited = flagged.into_iter().map(|file| (file.path, file.on_disk));
        Ok(edited.collect())
    }

    fn flagged_on_disk(&self) -> Result<Vec<Flagged>> {
        let mut present = Vec::new();
        // A sparse checkout lacks whole folders, whose files follow each other in the index.
        let mut absent_folder: Option<GitPath> = None;
        for (path, indexed) in self.flagged_in_index()? {
            if let Some(folder) = &absent_folder
                && paths::within(&path, folder)
            {
                continue;
            }
            let Ok(on_disk) = self.on_disk(&path).symlink_metadata() else {
                absent_folder = paths::folders(&path)
                    .find(|folder| !self.on_disk(folder).exists())
                    .map(<[u8]>::to_vec);
                continue;
            };
            if on_disk.is_file() {
                present.push(Flagged {
                    path,
                    indexed,
                    on_disk,
                });
            }
        }
        Ok(present)
    }

    fn flagged_in_index(&self) -> Result<Vec<(GitPath, Oid)>> {
        let listing = self
            .git_read("ls-files")
            .args(["-v", "--stage", "--sparse", "-z"])
            .run()?;
        let mut flagged = Vec::new();
        for record in program::records(&listing) {
            // `S` stands for `skip-worktree`, and any small letter for `assume-unchanged`.
            if let [b'S' | b'a'..=b'z', b' ', rest @ ..] = record
                && let (path, Some(entry)) = index::parse_entry(rest)?
            {
                flagged.push((path, entry.id));
            }
        }
        Ok(flagged)
    }

    /// Line ends do not count, since a checkout may convert them.
    fn may_be_edited(&self, objects: &mut Objects<'_>, file: &Flagged) -> bool {
        if file.on_disk.len() > LARGEST_COPY {
            return true;
        }
        let Ok(mut indexed) = objects.read(&file.indexed) else {
            return true;
        };
        let Ok(mut now) = fs::read(self.on_disk(&file.path)) else {
            return true;
        };
        indexed.retain(|byte| *byte != b'\r');
        now.retain(|byte| *byte != b'\r');
        indexed != now
    }
}
