//! Open work that another tool or a person has marked as halted, blocked or the like. It is neither done nor due.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Document, Draft, Project};
use crate::format::items::{self, Listed};
use crate::format::splice;
use crate::format::status_words::{Stated, file_status, frontmatter_word};
use crate::model::Status;
use crate::{Finding, ItemId, SliceId, TaskId};

/// The frontmatter key that holds an item, with the reason.
pub(crate) const ON_HOLD: &str = "on_hold";

const DOCUMENTS: [Document; 3] = [Document::Plan, Document::Context, Document::Summary];

/// Why an open item waits for a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hold {
    pub id: ItemId,
    /// The words that say so.
    pub mark: String,
    pub path: String,
}

/// The mark of each held item that a file lists.
struct Marks<Id>(BTreeMap<Id, String>);

impl Project {
    /// What holds an item, or the slice or milestone that it is part of.
    pub(crate) fn hold(&self, id: &ItemId) -> Option<Hold> {
        let milestone = id.milestone().map(ItemId::from);
        let slice = id.slice().map(ItemId::from);
        let mut levels = milestone.iter().chain(&slice).chain([id]);
        levels.find_map(|level| self.own_hold(level))
    }

    pub(super) fn own_hold(&self, id: &ItemId) -> Option<Hold> {
        let hold = |mark: &str, path| Hold {
            id: id.clone(),
            mark: mark.to_owned(),
            path,
        };
        if let Some((parent, mark)) = self.listed_mark(id) {
            return Some(hold(&mark, self.path(&parent, Document::Plan)));
        }
        DOCUMENTS.into_iter().find_map(|document| {
            let path = self.path(id, document);
            let text = self.read(&path)?;
            Some(hold(file_mark(&text)?, path))
        })
    }

    /// The item whose plan lists this one, and the mark that holds it there.
    fn listed_mark(&self, id: &ItemId) -> Option<(ItemId, String)> {
        match id {
            ItemId::Slice(id) => {
                let parent = ItemId::from(&id.milestone);
                let mark = self.marks::<SliceId>(&parent).0.get(&id.slice)?.clone();
                Some((parent, mark))
            }
            ItemId::Task(id) => {
                let parent = ItemId::from(&id.slice);
                let mark = self.marks::<TaskId>(&parent).0.get(&id.task)?.clone();
                Some((parent, mark))
            }
            ItemId::Milestone(_) | ItemId::Quick(_) => None,
        }
    }

    fn marks<Id: Listed + Send + Sync + 'static>(&self, parent: &ItemId) -> Arc<Marks<Id>> {
        self.cached(Some(parent), || {
            Marks(items::holds(
                &self.text(parent, Document::Plan).unwrap_or_default(),
            ))
        })
    }

    /// A warning for a ticked item whose summary sets it aside. The box decides, since reading the summary of
    /// all finished work would make every query slow.
    pub(crate) fn mark_beside_ticked_box(&self, id: &ItemId) -> Option<Finding> {
        let summary = self.read(&self.path(id, Document::Summary))?;
        let mark = file_mark(&summary)?;
        let message = format!(
            "the summary of {id} says \"{mark}\", but its box is ticked, so it counts as done"
        );
        let warning = self.at_box(id, "done-but-set-aside", message);
        Some(warning.with_remedy("untick it to put it on hold, or correct the summary"))
    }

    /// What a summary that would close its milestone or quick task really says of it.
    pub(super) fn status_by_summary(&self, id: &ItemId, summary: &str) -> Status {
        let is_ticked = || {
            let roadmap = id
                .milestone()
                .and_then(|id| self.roadmap(id))
                .unwrap_or_default();
            roadmap.slices.iter().all(|slice| slice.status.is_closed())
        };
        match file_status(summary).map_or(Stated::Done, Stated::of) {
            Stated::Done => Status::Done,
            Stated::Dropped => Status::Skipped,
            Stated::Unknown if is_ticked() => Status::Done,
            Stated::Due | Stated::Failed | Stated::Stopped | Stated::Unknown => Status::Open,
        }
    }
}

fn file_mark(text: &str) -> Option<&str> {
    let status = file_status(text).filter(|word| Stated::of(word).is_set_aside());
    frontmatter_word(text, ON_HOLD).or(status)
}

impl Draft {
    /// Removes every mark that says an item is halted, blocked or the like, so that it is due again.
    pub fn release_hold(&mut self, id: &ItemId) {
        if let Some((parent, _)) = self.listed_mark(id) {
            self.change(&self.path(&parent, Document::Plan), |old| match id {
                ItemId::Task(id) => Some(items::release(old?, &id.task)),
                _ => Some(items::release(old?, &id.slice()?.slice)),
            });
        }
        for document in DOCUMENTS {
            let path = self.path(id, document);
            if self
                .read(&path)
                .is_none_or(|text| file_mark(&text).is_none())
            {
                continue;
            }
            self.change(&path, |old| {
                let text = splice::set_key(old?, ON_HOLD, None);
                if file_mark(&text).is_none() {
                    return Some(text);
                }
                // This also overrules a `Status:` line in the body.
                Some(splice::set_key(&text, "status", Some("active".to_owned())))
            });
        }
    }
}
