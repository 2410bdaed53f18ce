//! Slices and tasks as the rows of a table.

use std::str::FromStr;

use super::head::{BLANKS, Head, Part};
use crate::format::status_words::Stated;
use crate::format::table;
use crate::format::words::{TICKS, first_word};
use crate::model::Status;

/// How the names of two columns start. The Done column is known in any language by its marks.
const RISK: [&str; 8] = [
    "risk", "risq", "risc", "risi", "riesgo", "riziko", "риск", "风险",
];
const DEPENDS: [&str; 12] = [
    "depend",
    "deps",
    "requires",
    "needs",
    "blocked by",
    "prereq",
    "dépend",
    "abhäng",
    "závis",
    "bağıml",
    "завис",
    "依赖",
];

/// Which column holds what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Columns {
    pub count: usize,
    pub id: usize,
    pub title: Option<usize>,
    pub risk: Option<usize>,
    pub depends: Option<usize>,
    pub done: Option<usize>,
    pub demo: Option<usize>,
}

/// The cells of one row that have a meaning.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row<'a> {
    pub columns: Columns,
    pub risk: Option<&'a str>,
    pub depends: Option<&'a str>,
    pub done: Option<&'a str>,
    pub demo: Option<&'a str>,
}

impl Columns {
    pub(super) fn of(header: &[String]) -> Self {
        let find = |names: &[&str]| table::column(header, names);
        let id = header
            .iter()
            .position(|name| name == "id" || name.ends_with(" id"))
            .unwrap_or(0);
        let is_done = |name: &String| name == "done" || name.starts_with(TICKS);
        let is_title = |at: &usize| {
            *at != id
                && ["slice", "task", "title", "name"]
                    .iter()
                    .any(|n| header[*at].starts_with(n))
        };
        let mut columns = Self {
            count: header.len(),
            id,
            title: (0..header.len()).find(is_title),
            risk: find(&RISK),
            depends: find(&DEPENDS).or_else(|| {
                header
                    .iter()
                    .position(|name| name.trim_end_matches('.') == "dep")
            }),
            // Beside a status, `Completed` is a date.
            done: header
                .iter()
                .position(is_done)
                .or_else(|| find(&["status", "state", "complete"])),
            demo: find(&["after", "demo"]),
        };
        let taken = [columns.risk, columns.depends, columns.done, columns.demo];
        columns.title = columns
            .title
            .or(Some(id + 1).filter(|at| *at < header.len() && !taken.contains(&Some(*at))));
        columns
    }

    /// Reads a row under its header. One that has lost its header is read as GSD 2's, if it has a mark where those do.
    pub(super) fn read_under<Id: FromStr>(
        header: Option<Self>,
        line: &str,
    ) -> Option<(Head<'_, Id>, Row<'_>)> {
        let usual = Self {
            count: 6,
            id: 0,
            title: Some(1),
            risk: Some(2),
            depends: Some(3),
            done: Some(4),
            demo: Some(5),
        };
        match header {
            Some(columns) => columns.read(line),
            None => usual
                .read(line)
                .filter(|(_, row)| row.done.is_some_and(is_sign)),
        }
    }

    fn read<'a, Id: FromStr>(mut self, line: &'a str) -> Option<(Head<'a, Id>, Row<'a>)> {
        let cells = table::cells(line);
        let header = self;
        let parse = |column: usize| Head::<Id>::parse(cells.get(column)?);
        // The first column may only number the rows, or hold their marks.
        if self.id == 0
            && (self.done == Some(0) || cells.first().is_some_and(|cell| is_sign(cell)))
            && parse(0).is_none()
        {
            self.id = 1;
        }
        let numbered = || cells.first()?.parse::<u32>().ok().and_then(|_| parse(1));
        let mut head = parse(self.id).or_else(numbered)?;
        // Headers in another language: the marks tell which column is which.
        self.done = self.done.or_else(|| {
            cells
                .iter()
                .position(|cell| is_sign(cell))
                .filter(|at| *at < self.count)
        });
        let is_usual = self.risk.is_none_or(|at| at == 2) && self.depends.is_none_or(|at| at == 3);
        let is_foreign = self.risk.or(self.depends).is_none() || header.done.is_none() && is_usual;
        if self.count == 6 && self.done == Some(4) && is_foreign {
            self.risk = Some(2);
            self.depends = Some(3);
            self.demo = Some(5);
        }

        // A short row has lost a cell somewhere, and only its mark is sure.
        if cells.len() < self.count && self.done.is_some() {
            self.done = cells.iter().position(|cell| is_sign(cell)).or(self.done);
            self.risk = self.risk.filter(|risk| Some(*risk) != self.done);
            self.demo = self.demo.filter(|demo| Some(*demo) != self.done);
            self.depends = self.depends.filter(|depends| Some(*depends) != self.done);
        }

        // Stray pipes add cells. Those before the mark belong to the title, and the rest to the last column.
        let extra = cells.len().saturating_sub(self.count);
        let shift = match (self.title, self.done) {
            (Some(title), Some(done)) if title < done => (0..=extra)
                .find(|shift| cells.get(done + shift).is_some_and(|cell| is_sign(cell)))
                .unwrap_or(0),
            _ => 0,
        };
        let cell = |column: Option<usize>| {
            let column = column?;
            let first = column + if Some(column) > self.title { shift } else { 0 };
            let last = match column {
                _ if column + 1 == self.count && Some(column) != self.done => column + extra,
                _ if Some(column) == self.title => column + shift,
                _ => first,
            };
            let offset = |part: &str| part.as_ptr().addr() - line.as_ptr().addr();
            let first = cells.get(first)?;
            let last = cells.get(last)?;
            line.get(offset(first)..offset(last) + last.len())
        };
        if let Some(title) = cell(self.title).filter(|_| head.title.is_empty()) {
            let unbold = title
                .strip_prefix("**")
                .and_then(|rest| rest.strip_suffix("**"));
            head.take_tags(
                unbold
                    .filter(|inner| !inner.contains("**"))
                    .unwrap_or(title),
                Part::FromTitle,
            );
        }

        Some((
            head,
            Row {
                columns: if cells.len() < header.count {
                    header
                } else {
                    self
                },
                risk: cell(self.risk),
                depends: cell(self.depends),
                done: cell(self.done),
                demo: cell(self.demo),
            },
        ))
    }
}

fn is_sign(cell: &str) -> bool {
    let is_emoji =
        (cell.starts_with(TICKS) || cell.starts_with(BLANKS)) && cell.chars().count() <= 2;
    is_emoji || ["[ ]", "[x]", "[X]", "✅ skipped"].contains(&cell)
}

/// What a Done cell says, if that is clear.
pub(super) fn status_of(cell: &str) -> Option<Status> {
    let cell = cell.trim_matches(['*', '`', '_']);
    let word = first_word(cell);
    match word.as_str() {
        _ if word == "skipped"
            || cell.to_lowercase().ends_with(" skipped")
                && cell.len() <= "complete skipped".len()
            || cell.starts_with('⏭') =>
        {
            Some(Status::Skipped)
        }
        _ if Stated::of(cell) == Stated::Dropped => Some(Status::Skipped),
        _ if Stated::of(cell) == Stated::Stopped => Some(Status::Open),
        _ if cell.starts_with(TICKS) => Some(Status::Done),
        _ if cell.starts_with(BLANKS) => Some(Status::Open),
        // A date, `100%` or a coloured dot may well mean done.
        "" => cell
            .chars()
            .all(|c| c.is_whitespace() || "-–—[]✗✘○·".contains(c))
            .then_some(Status::Open),
        "x" | "yes" | "true" => Some(Status::Done),
        "no" | "false" => Some(Status::Open),
        _ => match Stated::of(cell) {
            Stated::Done => Some(Status::Done),
            Stated::Due | Stated::Failed | Stated::Stopped => Some(Status::Open),
            Stated::Dropped => Some(Status::Skipped),
            Stated::Unknown => None,
        },
    }
}

/// The Done cell for a status, in the style of a cell that is there.
pub(super) fn mark_for(status: Status, like: &str) -> String {
    let word = first_word(like);
    let (done, open) = match word.as_str() {
        _ if like.starts_with('[') => ("[x]", "[ ]"),
        _ if word.is_empty() || !like.starts_with(char::is_alphabetic) => ("✅", "⬜"),
        _ => ("done", "pending"),
    };
    match status {
        Status::Done => done.to_owned(),
        // GSD 2 passes over a row only if it reads as done.
        Status::Skipped => format!("{done} skipped"),
        Status::Open | Status::Parked => open.to_owned(),
    }
}
