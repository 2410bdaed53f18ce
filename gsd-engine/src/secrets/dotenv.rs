//! Reads `.env` files. Nothing in them is expanded or run.

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The value that the text of a `.env` file gives `name`. Of several the last counts.
#[doc(hidden)]
pub fn dotenv_value(text: &str, name: &str) -> Option<String> {
    let mut found = None;
    let mut rest = text.trim_start_matches('\u{feff}');
    while !rest.is_empty() {
        let (line, next) = rest.split_once('\n').unwrap_or((rest, ""));
        let assignment = line
            .split_once('=')
            .filter(|(key, _)| !key.trim_start().starts_with('#'));
        let Some((key, unquoted)) = assignment else {
            rest = next;
            continue;
        };
        let after_key = rest[key.len() + 1..].trim_start_matches([' ', '\t']);
        let (value, after) = quoted(after_key).unwrap_or_else(|| (on_one_line(unquoted), next));
        let words: Vec<&str> = key.split_whitespace().collect();
        if words == [name] || words == ["export", name] {
            found = Some(value);
        }
        rest = after;
    }
    found
}

/// A value in quotes, which may span lines, and the text from the line after it.
///
/// Only a comment may follow the closing quote. Otherwise a quote that was left open would be closed by the one that
/// opens a later value.
fn quoted(text: &str) -> Option<(String, &str)> {
    let mut characters = text.char_indices();
    let (_, quote) = characters
        .next()
        .filter(|(_, first)| QUOTES.contains(first))?;
    let mut value = String::new();
    while let Some((at, character)) = characters.next() {
        match character {
            _ if character == quote => {
                let rest = &text[at + 1..];
                let (trailing, after) = rest.split_once('\n').unwrap_or((rest, ""));
                let trailing = trailing.trim();
                let is_closed = trailing.is_empty() || trailing.starts_with('#');
                return is_closed.then(|| (value.replace("\r\n", "\n"), after));
            }
            '\\' if quote == '"' => match characters.next()?.1 {
                'n' => value.push('\n'),
                escaped @ ('"' | '\\' | '$') => value.push(escaped),
                other => value.extend(['\\', other]),
            },
            _ => value.push(character),
        }
    }
    None
}

/// A value that ends with its line. Quotes around the whole of it are dropped, as in `'it's'`.
fn on_one_line(text: &str) -> String {
    let value = without_comment(text);
    let inside = |quote: char| value.strip_prefix(quote)?.strip_suffix(quote);
    QUOTES
        .into_iter()
        .find_map(inside)
        .unwrap_or(value)
        .to_owned()
}

fn without_comment(value: &str) -> &str {
    let mut marks = value.match_indices('#').map(|(at, _)| at);
    let comment = marks.find(|at| value[..*at].ends_with([' ', '\t']));
    value[..comment.unwrap_or(value.len())].trim()
}

#[cfg(test)]
mod tests {
    use super::dotenv_value;

    #[test]
    fn the_usual_forms_are_read() {
        for (text, expected) in [
            ("KEY=plain", Some("plain")),
            ("\u{feff}export KEY = a=b # note\r\n", Some("a=b")),
            ("KEY='a #b $HOME'\n", Some("a #b $HOME")),
            ("KEY=\"one\\ntwo\nthree\" # note", Some("one\ntwo\nthree")),
            ("export\tKEY=a#b\t# note", Some("a#b")),
            ("KEY=old\nKEY=new", Some("new")),
            ("KEY=\"unclosed", Some("\"unclosed")),
            ("OPEN=\"unclosed\nKEY=\"next\"", Some("next")),
            ("KEY='unclosed\nOTHER='next'", Some("'unclosed")),
            ("KEY=`'a' and \"b\" #c` # note", Some("'a' and \"b\" #c")),
            ("KEY=`one\r\ntwo`\r\n", Some("one\ntwo")),
            ("KEY='it's'", Some("it's")),
            ("KEY=\"a\" b", Some("\"a\" b")),
            ("KEY=\"", Some("\"")),
            ("# KEY=off\nMY_KEY=other", None),
            ("PEM=\"\nKEY=inside\n\"", None),
        ] {
            assert_eq!(dotenv_value(text, "KEY").as_deref(), expected, "{text}");
        }
    }
}
