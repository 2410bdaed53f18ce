//! A view that is shown again whenever it changes.

use console::Term;
use serde::Serialize;

use super::{Stream, Text, json_line};

pub(crate) struct Watch {
    json: bool,
    /// What was shown last: on a screen its rows, elsewhere its JSON.
    shown: String,
}

impl Watch {
    pub(crate) fn new(json: bool) -> Self {
        Self { json, shown: String::new() }
    }

    /// Redraws in place on a screen, and elsewhere prints again if `value` has changed. `false` once no one is reading.
    pub(crate) fn show(&mut self, value: &impl Serialize, describe: impl FnOnce(&mut Text)) -> bool {
        let mut text = Text::new();
        if !self.json && Stream::Out.is_screen() {
            describe(&mut text);
            return self.redraw(&text).is_ok();
        }
        let state = serde_json::to_string(value).unwrap_or_default();
        if state == self.shown {
            return true;
        }
        if !self.shown.is_empty() {
            text.verbatim("");
        }
        self.shown = state;
        let sent = if self.json {
            json_line(value)
        } else {
            describe(&mut text);
            Stream::Out.send(&Stream::Out.render(&text))
        };
        sent.is_ok()
    }

    fn redraw(&mut self, text: &Text) -> std::io::Result<()> {
        let term = Term::buffered_stdout();
        let (height, width) = term.size();
        let rows_of = |line: &str| console::measure_text_width(line).div_ceil(width.max(1).into()).max(1);
        // Rows that scroll off the top could not be drawn over, and what is under way is at the bottom.
        let (rendered, mut room) = (Stream::Out.render(text), usize::from(height).saturating_sub(1));
        let fits = |line: &&str| room.checked_sub(rows_of(line)).map(|left| room = left).is_some();
        let fitting = rendered.split_inclusive('\n').rev().map(str::trim_end).take_while(fits).collect::<Vec<_>>();
        let rows: String = fitting.iter().rev().flat_map(|line| [line, "\n"]).collect();
        if rows != self.shown {
            term.clear_last_lines(self.shown.lines().map(rows_of).sum())?;
            term.write_str(&rows)?;
            self.shown = rows;
        }
        term.flush()
    }
}
