//! One slice or task as it is written, and what its lines say.

use std::fmt::Display;
use std::str::FromStr;

use super::head::{self, Head};
use super::rows::{self, Row};
use crate::format::frontmatter::VERSION_KEY;
use crate::format::markdown::{Kind, Span, after_label, after_marker, without_id};
use crate::format::status_words::{self, Stated};
use crate::format::words::TICKS;
use crate::format::{escape, remarks, table, unescape};
use crate::model::Status;
use crate::{SliceId, TaskId};

/// The id of a slice or of a task.
pub(crate) trait Listed: FromStr + Display + Ord + Clone {
    /// `slice` or `task`.
    const NOUN: &str;
    /// The heading that they are listed under.
    const SECTION: &str;
    /// A well-formed line.
    const EXAMPLE: &str;
    /// The tags that the flat layout lists them between, if it does.
    const TAGS: Option<(&str, &str)>;

    fn leading_number(&self) -> u32;
}

impl Listed for SliceId {
    const NOUN: &str = "slice";
    const SECTION: &str = "Slices";
    const EXAMPLE: &str = "- [ ] **S01: Title**";
    const TAGS: Option<(&str, &str)> = None;

    fn leading_number(&self) -> u32 {
        self.number()
    }
}

impl Listed for TaskId {
    const NOUN: &str = "task";
    const SECTION: &str = "Tasks";
    const EXAMPLE: &str = "- [ ] **T01: Title**";
    const TAGS: Option<(&str, &str)> = Some(("<tasks>", "</tasks>"));

    fn leading_number(&self) -> u32 {
        self.number()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Form<'a> {
    Checkbox,
    Row(Row<'a>),
    Heading { level: usize },
}

/// How surely a line's form makes it an item and not a mention of one, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    BareRow,
    BareHeading,
    TitledHeading,
    Checkbox,
    RowWithMark,
    BoldCheckbox,
}

/// A slice or task as it is written.
#[derive(Clone, Debug)]
pub(crate) struct Item<'a, Id> {
    pub head: Head<'a, Id>,
    pub form: Form<'a>,
    /// Its first line, and all that describes it.
    pub span: Span<'a>,
    /// It is under a heading that speaks of slices, or of tasks.
    pub(super) at_home: bool,
}

impl<'a, Id> Item<'a, Id> {
    pub(crate) fn title(&self) -> String {
        let raw = without_id(self.head.title);
        if matches!(self.form, Form::Row(_)) {
            table::read(raw)
        } else {
            unescape::title(raw)
        }
    }

    pub(crate) fn status(&self) -> Status {
        self.stated_status().unwrap_or_default()
    }

    /// `None` for a mark that is not understood.
    pub(super) fn stated_status(&self) -> Option<Status> {
        let status = match (self.form, self.head.checkbox.map(str::trim)) {
            (
                Form::Row(Row {
                    done: Some(cell), ..
                }),
                _,
            ) => rows::status_of(cell)?,
            (_, Some("")) => Status::Open,
            (_, Some(mark)) if mark.eq_ignore_ascii_case("x") || mark.starts_with(TICKS) => {
                Status::Done
            }
            (_, Some(_)) => return None,
            (Form::Heading { .. }, None) if !self.head.ticks.is_empty() => Status::Done,
            (_, None) => self
                .status_field()
                .map_or(Some(Status::Open), rows::status_of)?,
        };
        Some(
            if status == Status::Done
                && (self.head.tag("skipped").is_some() || self.remark().is_some())
            {
                Status::Skipped
            } else {
                status
            },
        )
    }

    /// What stands for the box of an item that has none: a Done cell, or a `Status:` line under a heading.
    pub(super) fn status_field(&self) -> Option<&'a str> {
        match self.form {
            Form::Row(row) => row.done,
            Form::Heading { .. } if self.head.checkbox.is_none() && self.head.ticks.is_empty() => {
                self.field(&["Status"])
                    .map(|(_, text)| text)
                    .filter(|text| !text.is_empty())
            }
            _ => None,
        }
    }

    /// The words that keep an open item from being due. Each is a slice of the source.
    pub(super) fn hold(&self) -> Option<&'a str> {
        let is_paused = |cell: &&str| Stated::of(cell).is_set_aside() || cell.starts_with('⏸');
        let line = self.first_line();
        let is_struck =
            line.matches("~~").count() >= 2 && line.find("~~") < line.find(char::is_numeric);
        self.written_status()
            .filter(is_paused)
            .or_else(|| self.remark())
            .or(is_struck.then_some(line.trim()))
    }

    /// A Done cell, or a `Status:` line, even under an item that has a box.
    pub(super) fn written_status(&self) -> Option<&'a str> {
        self.status_field()
            .or_else(|| Some(self.field(&["Status"])?.1))
    }

    /// A remark such as `(DEFERRED)`. gsd writes none, so in its own files that is part of the title.
    pub(super) fn remark(&self) -> Option<&'a str> {
        let text = match self.form {
            Form::Row(_) => self.head.title,
            Form::Checkbox | Form::Heading { .. } => self.first_line(),
        };
        remarks::in_line(text)
            .or_else(|| remarks::label(self.head.title))
            .filter(|_| status_words::frontmatter_word(self.span.doc.text, VERSION_KEY).is_none())
    }

    pub(super) fn first_line(&self) -> &'a str {
        self.span.doc.lines[self.span.start].text
    }

    /// The lines after the first.
    pub(crate) fn body(&self) -> Span<'a> {
        self.span.doc.span(self.span.start + 1..self.span.end)
    }

    /// A field below the first line, with the index of its own.
    fn field(&self, labels: &[&str]) -> Option<(usize, &'a str)> {
        let mut lines = self
            .body()
            .lines()
            .filter(|(_, line)| matches!(line.kind, Kind::Text | Kind::Bullet));
        lines.find_map(|(index, line)| {
            let text = after_marker(line.text)
                .unwrap_or(line.text)
                .trim_start()
                .trim_start_matches('>');
            Some((
                index,
                fields(text)
                    .into_iter()
                    .find_map(|at| labels.iter().find_map(|label| after_label(at, label)))?,
            ))
        })
    }

    /// The source of the list that follows a label with nothing after it.
    fn list_under(&self, label: usize) -> Option<&'a str> {
        let doc = self.span.doc;
        let least = doc.lines[label].indent() + usize::from(doc.lines[label].kind == Kind::Bullet);
        let below = doc
            .span(label + 1..self.span.end)
            .lines()
            .map(|(_, line)| line);
        let list = below.skip_while(|line| line.kind == Kind::Blank);
        let mut entries =
            list.map_while(|line| after_marker(line.text).filter(|_| line.indent() >= least));
        let first = entries.next()?;
        doc.text
            .get(doc.range_of(first).start..doc.range_of(entries.last().unwrap_or(first)).end)
    }

    /// The source of `risk`, `depends` or `covers`: a tag, else a cell, else a tag or a labelled line below.
    pub(crate) fn attribute(&self, key: &str) -> Option<&'a str> {
        let labels: &[&str] = match key {
            "risk" => &["Risk"],
            "depends" => &["Depends on", "Depends", "Dependencies"],
            _ => &[],
        };
        let wrapped = || {
            let (_, next) = self
                .body()
                .lines()
                .find(|(_, line)| line.kind != Kind::Blank)?;
            head::tag_in(next.text, key)
                .filter(|_| next.kind == Kind::Text && !next.text.trim_start().starts_with('>'))
        };
        let below = || match self.field(labels)? {
            (label, text) if text.is_empty() => self.list_under(label).or(Some(text)),
            (_, text) => Some(text),
        };
        let cell = match (self.form, key) {
            (Form::Row(row), "risk") => row.risk,
            (Form::Row(row), "depends") => row.depends,
            _ => None,
        };
        self.head
            .tag(key)
            .map(|tag| tag.value)
            .or(cell)
            .or_else(wrapped)
            .or_else(below)
    }

    /// The source of a slice's demo sentence.
    pub(super) fn demo_source(&self) -> Option<&'a str> {
        if let Form::Row(row) = self.form {
            return row.demo;
        }
        let lines = || {
            self.body()
                .lines()
                .filter(|(_, line)| matches!(line.kind, Kind::Text | Kind::Bullet))
        };
        let quoted = |text: &'a str| text.trim_start().strip_prefix('>').map(str::trim);
        let labelled = lines().find_map(|(_, line)| {
            let text = quoted(line.text)
                .or_else(|| after_marker(line.text))
                .unwrap_or(line.text);
            after_label(text, "After this").or_else(|| after_label(text, "Demo"))
        });
        labelled.or_else(|| {
            lines()
                .filter_map(|(_, line)| quoted(line.text))
                .next_back()
        })
    }

    pub(crate) fn demo(&self) -> String {
        let raw = self.demo_source().unwrap_or_default();
        if matches!(self.form, Form::Row(_)) {
            table::read(raw)
        } else {
            escape::read(raw)
        }
    }

    /// A bold line with a box is an item wherever it stands.
    pub(super) fn is_unmistakable(&self) -> bool {
        matches!(self.form, Form::Checkbox) && self.head.bold && self.head.separated
    }

    pub(super) fn certainty(&self) -> Certainty {
        match self.form {
            Form::Checkbox if self.is_unmistakable() => Certainty::BoldCheckbox,
            Form::Row(Row { done: Some(_), .. }) => Certainty::RowWithMark,
            Form::Checkbox => Certainty::Checkbox,
            Form::Heading { .. } if self.head.checkbox.is_some() || self.head.separated => {
                Certainty::TitledHeading
            }
            Form::Heading { .. } => Certainty::BareHeading,
            Form::Row(_) => Certainty::BareRow,
        }
    }

    /// It has a box or a mark, and stands where items are listed or cannot be anything else.
    pub(super) fn is_in_a_list(&self) -> bool {
        self.is_unmistakable() || self.at_home && self.certainty() >= Certainty::Checkbox
    }

    /// Of two lines with one id, the one that ranks higher is the item, and the other mentions it.
    pub(super) fn rank(&self) -> (bool, Certainty, bool) {
        (self.is_in_a_list(), self.certainty(), self.at_home)
    }
}

/// The fields of a line such as `**Risk:** low | **Depends:** S01`; none, unless it starts with one.
fn fields(line: &str) -> Vec<&str> {
    const LABELS: [&str; 6] = [
        "Risk",
        "Depends on",
        "Depends",
        "Dependencies",
        "Status",
        "Estimate",
    ];
    let is_field = |text: &str| {
        LABELS
            .iter()
            .any(|label| after_label(text, label).is_some())
    };
    let mut fields = Vec::new();
    let mut start = 0;
    let mut at = 0;
    let mut parts = line.split_inclusive(['|', '·']).peekable();
    if parts.peek().is_some_and(|first| is_field(first)) {
        for part in parts {
            if at > 0 && is_field(part) {
                fields.push(line[start..at].trim_end_matches(['|', '·']));
                start = at;
            }
            at += part.len();
        }
        fields.push(&line[start..]);
    }
    fields
}
