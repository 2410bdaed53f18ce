//! What happened in each launch: its prompt, and its events one to a line.

use std::fs::{self, File, OpenOptions};
use std::io::{Read, Write};
use std::path::PathBuf;

use gsd_core::ledger::Launch;
use gsd_core::{RefusalKind, Store};
use serde::Serialize;
use serde_json::Value;

use crate::{Error, Event, Result};

/// How much of an agent's activity one launch logs, and how much of any one text.
const ACTIVITY_BYTES: u64 = 4_000_000;
const TEXT_BYTES: usize = 16_000;
const ALL_LOGS_BYTES: u64 = 200_000_000;
/// How many launches go by between two looks at the size of all logs.
const PRUNE_EVERY: u32 = 10;

/// One launch, in full.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LaunchLog {
    /// Its entry in the ledger.
    pub launch: Launch,
    /// What it was told.
    pub prompt: String,
    /// What happened, in order.
    pub events: Vec<Event>,
}

pub(crate) fn read(store: &Store, number: u32) -> Result<LaunchLog> {
    let ledger = store.ledger()?;
    let Some(launch) = ledger.launches().iter().find(|it| it.number == number) else {
        return Err(Error::refused(
            RefusalKind::NotFound,
            format!("there is no launch {number}"),
            "`gsd log` lists them.",
        ));
    };
    Ok(LaunchLog {
        launch: launch.clone(),
        prompt: fs::read_to_string(path(store, number, "prompt.md")).unwrap_or_default(),
        events: Tail::new(store, number).read(),
    })
}

/// Starts a launch's log. Logs only inform, so a failure to write one stops nothing.
pub(crate) fn begin(store: &Store, launch: u32, prompt: &str) {
    let _ = fs::create_dir_all(store.local().join("logs"));
    let _ = fs::write(path(store, launch, "prompt.md"), prompt);
    let _ = fs::write(path(store, launch, "jsonl"), "");
    if launch.is_multiple_of(PRUNE_EVERY) {
        prune(store, launch, ALL_LOGS_BYTES);
    }
}

/// One write to a file in append mode, so that lines from several processes do not mix.
pub(crate) fn append(store: &Store, launch: u32, event: &Event) {
    let path = path(store, launch, "jsonl");
    let Ok(mut file) = OpenOptions::new().append(true).open(path) else {
        return;
    };
    let size = file.metadata().map_or(0, |it| it.len());
    if size > room_for(event) {
        return;
    }
    let mut lines = line_of(event);
    if size <= ACTIVITY_BYTES && size + lines.len() as u64 > ACTIVITY_BYTES {
        let message = "This launch's log is full, so what the agent does next is not shown.".into();
        lines.extend(line_of(&Event::Note { message }));
    }
    let _ = file.write_all(&lines);
}

/// The size of log past which an event is dropped. What an agent says gives way to what it spends, and
/// that to gsd's own events.
fn room_for(event: &Event) -> u64 {
    match event {
        Event::Activity {
            activity: gsd_agent::Event::Usage(_),
            ..
        } => 2 * ACTIVITY_BYTES,
        Event::Activity { .. } => ACTIVITY_BYTES,
        Event::Refused { .. } | Event::Checking { .. } => 3 * ACTIVITY_BYTES,
        _ => 4 * ACTIVITY_BYTES,
    }
}

fn line_of(event: &Event) -> Vec<u8> {
    let mut line = serde_json::to_vec(event).unwrap_or_default();
    if line.len() > TEXT_BYTES && matches!(event, Event::Activity { .. }) {
        let mut value = serde_json::to_value(event).unwrap_or_default();
        shorten(&mut value);
        line = value.to_string().into_bytes();
    }
    line.push(b'\n');
    line
}

fn shorten(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > TEXT_BYTES => {
            text.truncate(text.floor_char_boundary(TEXT_BYTES));
            text.push('…');
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                shorten(field);
            }
        }
        _ => {}
    }
}

/// Deletes the oldest launches' files once the newer ones have used up `room`, in bytes.
fn prune(store: &Store, latest: u32, room: u64) {
    let mut total = 0;
    for launch in (1..latest).rev() {
        for ending in ["jsonl", "prompt.md"] {
            let file = path(store, launch, ending);
            total += file.metadata().map_or(0, |it| it.len());
            if total > room {
                let _ = fs::remove_file(file);
            }
        }
    }
}

/// Copies a launch's log to another checkout's, under another number.
pub(crate) fn copy(from: &Store, launch: u32, to: &Store, number: u32) {
    let _ = fs::create_dir_all(to.local().join("logs"));
    for ending in ["prompt.md", "jsonl"] {
        let _ = fs::copy(path(from, launch, ending), path(to, number, ending));
    }
}

fn path(store: &Store, launch: u32, ending: &str) -> PathBuf {
    let name = format!("{launch:05}.{ending}");
    store.local().join("logs").join(name)
}

/// Follows a log as it grows.
pub(crate) struct Tail {
    file: Option<File>,
    unfinished: Vec<u8>,
}

impl Tail {
    pub(crate) fn new(store: &Store, launch: u32) -> Self {
        Self {
            file: File::open(path(store, launch, "jsonl")).ok(),
            unfinished: Vec::new(),
        }
    }

    /// The events added since the last call.
    pub(crate) fn read(&mut self) -> Vec<Event> {
        if let Some(file) = &mut self.file {
            let _ = file.read_to_end(&mut self.unfinished);
        }
        let Some(last_newline) = self.unfinished.iter().rposition(|byte| *byte == b'\n') else {
            return Vec::new();
        };
        let lines: Vec<u8> = self.unfinished.drain(..=last_newline).collect();
        lines
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_logs_go_once_the_newer_ones_fill_the_room() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(folder.path(), folder.path().join("local"));
        for launch in 1..=4 {
            begin(&store, launch, "ten bytes.");
        }
        prune(&store, 4, 25);
        let is_kept = |launch| path(&store, launch, "prompt.md").exists();
        assert_eq!([1, 2, 3, 4].map(is_kept), [false, true, true, true]);
    }
}
