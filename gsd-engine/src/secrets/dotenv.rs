//! Reads `.env` files. Nothing in them is expanded or run.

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
        let (value, after) = quoted(after_key).unwrap_or_else(|| (without_comment(unquoted), next));
        let words: Vec<&str> = key.split_whitespace().collect();
        if words == [name] || words == ["export", name] {
            found = Some(value);
        }
        rest = after;
    }
    found
}

/// A value in quotes, which may span lines, and the text from the line after it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let mut characters = text.char_indices();
    let (_, quote) = characters
        .next()
        .filter(|(_, first)| matches!(first, '"' | '\''))?;
    let mut value = String::new();
    while let Some((at, character)) = characters.next() {
        match character {
            _ if character == quote => {
                let (_, after) = text[at..].split_once('\n').unwrap_or_default();
                return Some((value.replace("\r\n", "\n"), after));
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

fn without_comment(value: &str) -> String {
    let mut marks = value.match_indices('#').map(|(at, _)| at);
    let comment = marks.find(|at| value[..*at].ends_with([' ', '\t']));
    value[..comment.unwrap_or(value.len())].trim().to_owned()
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
            ("# KEY=off\nMY_KEY=other", None),
            ("PEM=\"\nKEY=inside\n\"", None),
        ] {
            assert_eq!(dotenv_value(text, "KEY").as_deref(), expected, "{text}");
        }
    }
}
