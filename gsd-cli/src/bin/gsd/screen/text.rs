//! Styled text, fitted to a terminal. Only [`printable`] text can be put into it.

use std::fmt::Display;
use std::ops::Add;

use console::{Style, measure_text_width, strip_ansi_codes, truncate_str};

/// Below this, wrapping and clipping would leave nothing to read.
const MIN_WIDTH: usize = 16;
const GUTTER: usize = 2;

/// `text` with nothing that a terminal would obey: no escape sequence, control character or change of direction.
pub(crate) fn printable(text: &str) -> String {
    if !text.contains(is_unprintable) {
        return text.to_owned();
    }
    let text = strip_ansi_codes(text).replace("\r\n", "\n");
    let shown = |character| {
        if is_unprintable(character) {
            char::REPLACEMENT_CHARACTER
        } else {
            character
        }
    };
    text.trim_end_matches('\r').chars().map(shown).collect()
}

pub(super) fn is_unprintable(character: char) -> bool {
    let turns_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    turns_text || character.is_control() && !matches!(character, '\n' | '\t')
}

/// Pieces of styled text, joined with `+`.
#[derive(Clone, Default)]
pub(crate) struct Line {
    indent: usize,
    spans: Vec<(Style, String)>,
}

pub(crate) fn plain(text: impl Display) -> Line {
    Line::styled(Style::new(), text)
}

pub(crate) fn bold(text: impl Display) -> Line {
    Line::styled(Style::new().bold(), text)
}

pub(crate) fn dim(text: impl Display) -> Line {
    Line::styled(Style::new().dim(), text)
}

pub(crate) fn red(text: impl Display) -> Line {
    Line::styled(Style::new().red().bold(), text)
}

pub(crate) fn green(text: impl Display) -> Line {
    Line::styled(Style::new().green(), text)
}

pub(crate) fn yellow(text: impl Display) -> Line {
    Line::styled(Style::new().yellow(), text)
}

pub(crate) fn cyan(text: impl Display) -> Line {
    Line::styled(Style::new().cyan(), text)
}

impl Line {
    fn styled(style: Style, text: impl Display) -> Self {
        Self {
            indent: 0,
            spans: vec![(style, printable(&text.to_string()))],
        }
    }

    /// The same line, with all its rows moved to the right.
    pub(crate) fn indent(self, columns: usize) -> Self {
        Self {
            indent: self.indent + columns,
            ..self
        }
    }

    fn width(&self) -> usize {
        self.spans
            .iter()
            .map(|(_, text)| measure_text_width(text))
            .sum()
    }

    fn on_one_row(mut self) -> Self {
        for (_, text) in self
            .spans
            .iter_mut()
            .filter(|(_, text)| text.contains(['\n', '\t']))
        {
            *text = text.replace(['\n', '\t'], " ");
        }
        self
    }

    /// Breaks at each newline, and given a `room` also between words.
    fn rows(&self, colour: bool, room: Option<usize>) -> Vec<String> {
        let is_break = |character| character == '\n' || character == ' ' && room.is_some();
        let pieces = self
            .spans
            .iter()
            .flat_map(|(style, text)| text.split_inclusive(is_break).map(move |it| (style, it)));
        let mut rows = Vec::new();
        let mut row = String::new();
        let mut used = 0;
        // A word may be made of pieces in several styles. Code in backticks is one word, so that it can be copied.
        let mut is_code = false;
        let ends_word = |(_, piece): &(&Style, &str)| {
            is_code ^= piece.matches('`').count() % 2 == 1;
            is_code &= !piece.ends_with('\n');
            !is_code && piece.ends_with(is_break)
        };
        for word in pieces.collect::<Vec<_>>().split_inclusive(ends_word) {
            if let Some(room) = room {
                let whole: String = word.iter().map(|(_, piece)| *piece).collect();
                if used > GUTTER && used + measure_text_width(whole.trim_end()) > room {
                    rows.push(std::mem::replace(&mut row, " ".repeat(GUTTER)));
                    used = GUTTER;
                }
                used += measure_text_width(&whole);
            }
            for (style, piece) in word {
                // Spaces stay unstyled, so that those at the end of a row can be trimmed.
                let (letters, spaces) = piece.split_at(piece.trim_end_matches([' ', '\n']).len());
                if !letters.is_empty() {
                    row += &(*style)
                        .clone()
                        .force_styling(colour)
                        .apply_to(letters)
                        .to_string();
                }
                row += spaces.trim_end_matches('\n');
                if piece.ends_with('\n') {
                    rows.push(std::mem::take(&mut row));
                    used = 0;
                }
            }
        }
        if !row.is_empty() || rows.is_empty() {
            rows.push(row);
        }
        rows
    }
}

impl<T: Display> From<T> for Line {
    fn from(text: T) -> Self {
        plain(text)
    }
}

impl<T: Into<Line>> Add<T> for Line {
    type Output = Self;

    fn add(mut self, more: T) -> Self {
        self.spans.extend(more.into().spans);
        self
    }
}

/// What becomes of a line that is wider than the terminal. In a pipe, nothing.
enum Fit {
    Wrap,
    /// It is cut, to leave room for this ending.
    Clip(Line),
    Verbatim,
}

/// Lines to print.
#[derive(Default)]
pub(crate) struct Text(Vec<(Fit, Line)>);

impl Text {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    /// Prose, which wraps between words.
    pub(crate) fn line(&mut self, line: impl Into<Line>) {
        self.0.push((Fit::Wrap, line.into()));
    }

    /// One row, cut at the terminal's edge.
    pub(crate) fn clipped(&mut self, line: impl Into<Line>) {
        self.clipped_before(line, Line::default());
    }

    /// One row, cut so that its `ending` is still seen.
    pub(crate) fn clipped_before(&mut self, line: impl Into<Line>, ending: Line) {
        self.0
            .push((Fit::Clip(ending.on_one_row()), line.into().on_one_row()));
    }

    /// Code, files and anything else that may be copied.
    pub(crate) fn verbatim(&mut self, line: impl Into<Line>) {
        self.0.push((Fit::Verbatim, line.into()));
    }

    /// What to do next. It wraps, unless it may end in a bare command.
    pub(crate) fn advice(&mut self, line: Line) {
        let words: String = line.spans.iter().map(|(_, text)| text.as_str()).collect();
        if words.contains('`') || words.ends_with('.') {
            self.line(line);
        } else {
            self.verbatim(line);
        }
    }

    /// The way out of an error.
    pub(crate) fn hint(&mut self, hint: impl Display) {
        self.advice(bold("hint") + ": " + plain(hint));
    }

    /// A command to paste, after a label.
    pub(crate) fn command(&mut self, label: &str, command: impl Display) {
        self.verbatim(plain(label) + " " + cyan(command));
    }

    pub(crate) fn append(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    /// An empty line, unless at the top.
    pub(crate) fn gap(&mut self) {
        if !self.0.is_empty() {
            self.verbatim("");
        }
    }

    /// Rows in aligned columns. The widest belongs last, where a narrow terminal cuts it.
    pub(crate) fn table(&mut self, indent: usize, rows: impl IntoIterator<Item = Vec<Line>>) {
        let rows: Vec<Vec<Line>> = rows
            .into_iter()
            .map(|row| row.into_iter().map(Line::on_one_row).collect())
            .collect();
        let columns = rows.iter().map(Vec::len).max().unwrap_or_default();
        let widest = |column| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(Line::width)
                .max()
                .unwrap_or_default()
        };
        let widths: Vec<usize> = (0..columns).map(widest).collect();
        for row in rows {
            let cells = row
                .into_iter()
                .zip(&widths)
                .filter(|(_, width)| **width > 0)
                .map(|(cell, width)| {
                    let padding = " ".repeat(width + GUTTER - cell.width());
                    cell + padding
                });
            self.clipped(cells.fold(Line::default(), Line::add).indent(indent));
        }
    }

    pub(super) fn render(&self, colour: bool, width: Option<usize>) -> String {
        let mut rendered = String::new();
        for (fit, line) in &self.0 {
            let room = |taken: usize| {
                width.map(|width| width.saturating_sub(line.indent + taken).max(MIN_WIDTH))
            };
            let rows = match fit {
                Fit::Verbatim => line.rows(colour, None),
                Fit::Wrap => line
                    .rows(colour, room(0))
                    .iter()
                    .map(|row| row.trim_end().to_owned())
                    .collect(),
                Fit::Clip(ending) => {
                    let whole = line.rows(colour, None).concat();
                    let row = truncate_str(
                        whole.trim_end(),
                        room(ending.width()).unwrap_or(usize::MAX),
                        "…",
                    );
                    vec![row.into_owned() + &ending.rows(colour, None).concat()]
                }
            };
            for row in rows {
                let indent = if row.is_empty() { 0 } else { line.indent };
                rendered.extend([" ".repeat(indent).as_str(), &row, "\n"]);
            }
        }
        rendered
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn prose_wraps_rows_are_clipped_and_commands_stay_whole() {
        let mut text = Text::new();
        text.line(bold("one two") + " three four (" + red("five") + ") six seven");
        text.clipped("one two three\nfour five six seven");
        text.command("Next:", "gsd accept M001 --reason 'Seen by hand'");
        assert_eq!(
            text.render(false, Some(20)),
            "one two three four\n  (five) six seven\none two three four …\nNext: gsd accept M001 --reason 'Seen by hand'\n"
        );
    }

    #[test]
    fn a_hint_wraps_around_its_commands() {
        let mut text = Text::new();
        text.hint("Then run `gsd doctor --fix`, and wait.");
        text.hint("Give one: gsd auto 'A goal'");
        assert_eq!(
            text.render(false, Some(24)),
            "hint: Then run\n  `gsd doctor --fix`,\n  and wait.\nhint: Give one: gsd auto 'A goal'\n"
        );
    }

    #[test]
    fn escape_sequences_are_dropped_and_other_controls_are_marked() {
        assert_eq!(
            printable("\x1b[31mred\x1b[0m\r\nbell\x07 \u{202e}é\t"),
            "red\nbell\u{fffd} \u{fffd}é\t"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn no_control_character_is_rendered(raw in "[\\x00-\\x20\\x7f-\\x9f\\[\\];a-z0-9漢\u{202e}]{0,60}", width in 0..50_usize) {
            let mut text = Text::new();
            text.line(&raw);
            text.clipped(red(&raw));
            text.verbatim(&raw);
            text.table(2, [vec![plain(&raw), dim(&raw)]]);
            prop_assert!(!text.render(false, Some(width)).contains(is_unprintable));
        }
    }
}
