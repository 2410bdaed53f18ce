//! Questions for the person at the terminal.

use std::io::{self, IsTerminal};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use console::Term;
use gsd_process::Cancel;

use super::{Stream, Text, tell};

const SIGNAL_POLL: Duration = Duration::from_millis(50);

/// Someone at a terminal. Piped input is never taken for a person's answer.
pub(crate) struct Person {
    interrupt: Cancel,
}

impl Person {
    pub(crate) fn at_terminal(interrupt: &Cancel) -> Option<Self> {
        io::stdin().is_terminal().then(|| Self {
            interrupt: interrupt.clone(),
        })
    }

    /// The line that they type, without its ending. `None` on Ctrl-C or Ctrl-D.
    pub(crate) fn ask(&self, question: &Text) -> Option<String> {
        self.prompt(question, || io::stdin().lines().next()?.ok())
    }

    /// The same, without showing what they type.
    pub(crate) fn ask_in_secret(&self, question: &Text) -> Option<String> {
        let line = self.prompt(question, || Term::stderr().read_secure_line().ok());
        if line.is_none() && cfg!(unix) {
            // A read that was abandoned never turns the echo on again, and not every shell does.
            let _ = Command::new("stty").arg("echo").status();
        }
        line
    }

    /// Whether they have pressed Ctrl-C.
    pub(crate) fn has_interrupted(&self) -> bool {
        self.interrupt.is_cancelled()
    }

    fn prompt(&self, question: &Text, read: fn() -> Option<String>) -> Option<String> {
        tell(question);
        let _ = Stream::Err.send("> ");
        // A signal does not end a read, so the read is left to a thread that can be abandoned.
        let (sender, typed) = mpsc::channel();
        std::thread::spawn(move || sender.send(read()));
        let line = loop {
            match typed.recv_timeout(SIGNAL_POLL) {
                Err(RecvTimeoutError::Timeout) if !self.has_interrupted() => {}
                line => break line.ok().flatten(),
            }
        };
        if line.is_none() {
            let _ = Stream::Err.send("\n");
        }
        line
    }
}
