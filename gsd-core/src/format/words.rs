//! Small tests on words and characters, which every reader shares.

/// Signs that an item is done.
pub(crate) const TICKS: &[char] = &['✅', '✓', '✔', '☑'];

/// The unit variant of an enum that serialises under this name.
pub(crate) fn variant_named<T: serde::de::DeserializeOwned>(name: &str) -> Option<T> {
    T::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(name)).ok()
}

/// The rest of `text`, if it starts with this ASCII prefix in any case, and with spaces of any kind.
pub(crate) fn strip_prefix_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let mut rest = text.chars();
    let matches = |wanted: char| {
        rest.next()
            .is_some_and(|c| c.eq_ignore_ascii_case(&wanted) || wanted == ' ' && c.is_whitespace())
    };
    prefix.chars().all(matches).then_some(rest.as_str())
}

/// The first run of letters, in lower case.
pub(crate) fn first_word(text: &str) -> String {
    text.chars()
        .skip_while(|c| !c.is_alphabetic())
        .take_while(|c| c.is_alphabetic())
        .collect::<String>()
        .to_lowercase()
}

/// Whether text only says that there is nothing to say, as `(none)` or `None specified.`
pub(crate) fn is_filler(text: &str) -> bool {
    const FILLERS: &[&str] = &[
        "",
        "none",
        "n/a",
        "nothing",
        "tbd",
        "none specified",
        "none provided",
        "not provided",
        "none yet",
        "none identified",
        "none discovered",
        "no deviations",
        "complete the planned slice outcomes",
        "verify the task outcome with the slice-level checks",
        "run the task and slice verification checks for this slice",
        "update the implementation and proof artifacts needed for this task",
    ];
    let bare = text.trim_matches(|c: char| c.is_whitespace() || "()[].-—–_*".contains(c));
    FILLERS
        .iter()
        .any(|filler| filler.eq_ignore_ascii_case(bare))
}

/// Characters that editors, terminals or git would change or hide.
pub(crate) fn is_unprintable(character: char) -> bool {
    character.is_control() && character != '\t'
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

/// The text before a final `✅`, `✅ Done`, `(Complete)`, `[x]` or `— DONE`, any of which may have a date.
pub(crate) fn before_final_tick(text: &str) -> Option<&str> {
    let word_after = |at: usize| text[at..].trim_matches(|c: char| !c.is_alphabetic());
    let says_done = |at: &usize| {
        ["done", "complete", "completed"]
            .iter()
            .any(|w| w.eq_ignore_ascii_case(word_after(*at)))
    };
    let tick = text
        .rfind(TICKS)
        .filter(|at| word_after(*at).is_empty() || says_done(at));
    let is_box = |at: &usize| text[*at..].eq_ignore_ascii_case("[x]");
    let bracket = text
        .rfind(['(', '['])
        .filter(|at| text.ends_with([')', ']']) && (says_done(at) || is_box(at)));
    // In small letters the word may be part of the title.
    let dash = text
        .rmatch_indices(['—', '–', '-'])
        .find(|(at, dash)| text[..*at].ends_with(' ') && text[at + dash.len()..].starts_with(' '))
        .map(|(at, _)| at - 1);
    let leads_tick = |at: usize| {
        tick.and_then(|tick| text.get(at..tick))
            .is_some_and(|gap| !gap.contains(char::is_alphabetic))
    };
    let dash = dash.filter(|at| {
        says_done(at) && (leads_tick(*at) || !word_after(*at).contains(char::is_lowercase))
    });
    let start = [tick, bracket, dash]
        .into_iter()
        .flatten()
        .filter(|at| !text[*at..].contains('`'))
        .min()?;
    Some(text[..start].trim_end())
}
