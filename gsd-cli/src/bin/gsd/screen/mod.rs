//! Everything that reaches stdout or stderr.

pub(crate) mod figures;
pub(crate) mod findings;
pub(crate) mod messages;
pub(crate) mod progress;

mod ask;
pub(crate) mod attention;
mod footer;
mod live;
mod text;
mod watch;

use std::fmt::Write as _;
use std::io::{self, ErrorKind, IsTerminal, Write};

pub(crate) use ask::Person;
use console::Term;
use serde::Serialize;
use serde_json::Value;
pub(crate) use text::{Line, Text, bold, cyan, dim, green, plain, printable, red, yellow};
pub(crate) use watch::Watch;

use crate::app::variable;

#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Out,
    Err,
}

impl Stream {
    pub(crate) fn is_terminal(self) -> bool {
        match self {
            Self::Out => io::stdout().is_terminal(),
            Self::Err => io::stderr().is_terminal(),
        }
    }

    /// Whether lines can be redrawn in place.
    pub(crate) fn is_screen(self) -> bool {
        self.is_terminal() && variable("TERM").map_or(cfg!(windows), |name| name != "dumb")
    }

    /// Writes `text` in one go. A reader that has gone away is no error.
    pub(crate) fn print(self, text: &Text) -> io::Result<()> {
        unless_unread(self.send(&self.render(text)))
    }

    fn render(self, text: &Text) -> String {
        let term = match self {
            Self::Out => Term::stdout(),
            Self::Err => Term::stderr(),
        };
        let colour = self.is_screen()
            && variable("NO_COLOR").is_none()
            && term.features().colors_supported();
        text.render(
            colour,
            term.size_checked().map(|(_, columns)| columns.into()),
        )
    }

    fn send(self, rendered: &str) -> io::Result<()> {
        let write =
            |to: &mut dyn Write| to.write_all(rendered.as_bytes()).and_then(|()| to.flush());
        match self {
            Self::Out => write(&mut io::stdout().lock()),
            Self::Err => write(&mut io::stderr().lock()),
        }
    }
}

fn unless_unread(sent: io::Result<()>) -> io::Result<()> {
    sent.or_else(|error| {
        if error.kind() == ErrorKind::BrokenPipe {
            Ok(())
        } else {
            Err(error)
        }
    })
}

/// Writes to stderr, whose failure there is nowhere to report.
pub(crate) fn tell(text: &Text) {
    let _ = Stream::Err.print(text);
}

/// Indented for a person, and on one line for a program.
pub(crate) fn json_document(value: &impl Serialize) -> io::Result<()> {
    let is_for_person = Stream::Out.is_terminal();
    unless_unread(if is_for_person {
        write_json(serde_json::to_string_pretty(value)?)
    } else {
        json_line(value)
    })
}

/// Copies the fields of one JSON object into another.
pub(crate) fn merge_fields(object: &mut Value, more: Value) {
    if let (Some(fields), Value::Object(more)) = (object.as_object_mut(), more) {
        fields.extend(more);
    }
}

fn json_line(value: &impl Serialize) -> io::Result<()> {
    write_json(serde_json::to_string(value)?)
}

/// JSON allows some control characters raw. As escapes they mean the same, and do nothing to a terminal.
fn write_json(json: String) -> io::Result<()> {
    if json.is_ascii() && !json.contains('\x7f') {
        return Stream::Out.send(&(json + "\n"));
    }
    let mut escaped = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        if text::is_unprintable(character) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    Stream::Out.send(&(escaped + "\n"))
}
