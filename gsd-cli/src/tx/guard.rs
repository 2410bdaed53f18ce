//! While an agent runs, only gsd may change plans and settings. Between turns their texts are kept on record, and any
//! that differ at the next turn are set aside.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use gsd_core::{Edits, Finding, ItemId};
use serde::{Deserialize, Serialize};

use super::Tx;
use crate::Result;

const RECORD: &str = "guard.json";
const SETTINGS: [&str; 2] = [".gsd/PREFERENCES.md", ".gsd/QUEUE-ORDER.json"];
const TEMPLATES: &str = ".gsd/templates";

#[derive(Serialize, Deserialize)]
struct Guard {
    /// The content of git's `HEAD` file: after a switch of branch the files rightly differ.
    head: Option<String>,
    folders: BTreeSet<String>,
    files: BTreeMap<String, String>,
}

impl Tx<'_> {
    pub(super) fn raise_guard(&self) -> Result<()> {
        if self.work.launches.is_empty() {
            return Ok(());
        }
        let project = self.project();
        let holder = |id: &ItemId| id.milestone().map_or_else(|| id.clone(), ItemId::from);
        let mut folders: BTreeSet<_> =
            self.work.launches.iter().map(|live| project.folder(&holder(&live.unit.id))).collect();
        folders.insert(TEMPLATES.to_owned());
        let guard = Guard { head: self.gsd.head_file(), files: self.guarded_files(&folders), folders };
        Ok(self.writer.keep(RECORD, &guard)?)
    }

    pub(super) fn enforce_guard(&mut self) -> Result<()> {
        if let Some(guard) = self.gsd.store.kept::<Guard>(RECORD)? {
            if guard.head == self.gsd.head_file() {
                self.set_aside(&guard)?;
            }
            self.writer.forget(RECORD)?;
        }
        self.guarded = true;
        Ok(())
    }

    fn set_aside(&mut self, guard: &Guard) -> Result<()> {
        let now = self.guarded_files(&guard.folders);
        let paths: BTreeSet<_> =
            now.keys().chain(guard.files.keys()).filter(|path| now.get(*path) != guard.files.get(*path)).collect();
        let edited: Vec<_> = paths.iter().filter_map(|path| Some((*path, now.get(*path)?))).collect();
        if !edited.is_empty() {
            let saved = self.repo()?.save_files("plan-edits", &edited)?;
            self.gsd.saved("Edits made to plans during a launch were set aside.", saved);
        }
        let mut back = Edits::default();
        for path in paths {
            back.set(path, guard.files.get(path).cloned());
            let finding = Finding::warning("plan-edited", path, "was changed during a launch, and has been put back");
            self.gsd.warn(finding.with_remedy("Only gsd's actions change plans while an agent runs."));
        }
        self.apply(&back)
    }

    fn guarded_files(&self, folders: &BTreeSet<String>) -> BTreeMap<String, String> {
        let project = self.project();
        let listed = folders.iter().flat_map(|folder| project.files_under(folder)).chain(SETTINGS.map(str::to_owned));
        let is_guarded =
            |path: &String| (path.ends_with(".md") || path.ends_with(".json")) && !path.ends_with(".compiled.md");
        let read = |path: String| {
            let place = self.gsd.root().join(&path);
            Some((path, place.is_file().then(|| fs::read_to_string(place).ok())??))
        };
        listed.filter(is_guarded).filter_map(read).collect()
    }
}
