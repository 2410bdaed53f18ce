use std::io::{self, PipeReader, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::capture::Capture;
use crate::{Cancel, Tree};

/// How often, and how long each time, to wait for the end of output once every known writer is gone.
const DRAIN_WAITS: usize = 20;
const DRAIN_WAIT: Duration = Duration::from_millis(50);

/// What a command may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The longest it may run.
    pub timeout: Duration,
    /// The most bytes of its output to keep.
    pub output_cap: usize,
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It exited with this code.
    Exited(i32),
    /// A signal from elsewhere ended it.
    Signalled,
    /// It was stopped at [`Limits::timeout`].
    TimedOut,
    /// It was stopped, or never started, because of the [`Cancel`].
    Cancelled,
}

/// What [`run`] saw.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finished {
    /// How the command ended.
    pub ending: Ending,
    /// Its stdout and stderr, merged in the order written. Bytes that are not UTF-8 are replaced.
    pub output: String,
    /// Whether the middle of the output was left out. A line in `output` marks the place.
    pub truncated: bool,
    /// How long it ran.
    pub elapsed: Duration,
}

/// Runs a command with no input until it exits, times out or is cancelled, then ends whatever it left running.
///
/// # Errors
///
/// When the command cannot be started or waited for.
pub fn run(mut command: Command, limits: &Limits, cancel: &Cancel) -> io::Result<Finished> {
    if cancel.is_cancelled() {
        let ending = Ending::Cancelled;
        return Ok(Finished {
            ending,
            output: String::new(),
            truncated: false,
            elapsed: Duration::ZERO,
        });
    }
    let (reader, writer) = io::pipe()?;
    command
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer);
    let started = Instant::now();
    let mut tree = Tree::spawn(command, "")?;

    let capture = Arc::new(Mutex::new(Capture::new(limits.output_cap)));
    let (reading, drained) = mpsc::channel::<()>();
    thread::Builder::new().spawn({
        let capture = Arc::clone(&capture);
        move || {
            read_into(reader, &capture);
            drop(reading);
        }
    })?;

    let ending = tree.wait(limits.timeout, cancel)?;
    let elapsed = started.elapsed();
    tree.stop();
    // One long wait could pass while the whole machine stalls, with the output still unread.
    for _ in 0..DRAIN_WAITS {
        if drained.recv_timeout(DRAIN_WAIT) != Err(RecvTimeoutError::Timeout) {
            break;
        }
    }
    let capture = capture.lock().unwrap_or_else(PoisonError::into_inner);
    Ok(Finished {
        ending,
        output: capture.text(),
        truncated: capture.is_truncated(),
        elapsed,
    })
}

fn read_into(mut reader: PipeReader, capture: &Arc<Mutex<Capture>>) {
    let mut buffer = vec![0; 64 * 1024];
    // A writer that escaped could go on for ever, so give up once nobody wants the output.
    while Arc::strong_count(capture) > 1 {
        match reader.read(&mut buffer) {
            Ok(0) => break,
            Ok(count) => capture
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(&buffer[..count]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(_) => break,
        }
    }
}
