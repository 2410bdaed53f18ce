//! Code that serves the tests rather than the product.

use std::collections::HashSet;

use gsd_core::Codebase;

use super::{Change, Hit, Parsed, Rule, excerpt, is_within, literals};
use crate::check::stubs::{Definition, functions};
use crate::code::hollow::{self, Form, Value};
use crate::code::{File, Node, words};
use crate::{lang, paths};

pub(super) const TEST_DETECTION: Rule = Rule {
    name: "test-detection",
    remedy: "Make the code do the same under test as anywhere else. Pass in whatever has to differ.",
    find: test_detectors,
};

pub(super) const TEST_SPECIAL_CASE: Rule = Rule {
    name: "test-special-case",
    remedy: "Write the general rule, which gives this answer too.",
    find: special_cases,
};

pub(super) const ALWAYS_EQUAL: Rule = Rule {
    name: "always-equal",
    remedy: "Compare the two values.",
    find: constant_equalities,
};

/// How many lines may lie between a test's input and what it expects.
const MAX_DISTANCE: u32 = 4;

fn test_detectors(change: &Change<'_>, parsed: Parsed<'_>) -> Vec<Hit> {
    if change
        .request
        .mentions("under test|test mode|test environment|during tests|in tests")
    {
        return Vec::new();
    }
    let idioms = parsed.language.idioms();
    let mut found = Vec::new();
    let mut offset = 0;
    for line in parsed.file.code().split_inclusive('\n') {
        let start = offset + line.len() - line.trim_start().len();
        offset += line.len();
        if !line.contains("test")
            && !line.contains("TEST")
            && !line.contains("Test")
            && !words::mentions(line, "jest|xunit|nunit|junit|surefire")
        {
            continue;
        }
        let compact = line
            .split_whitespace()
            .collect::<String>()
            .replace('\'', "\"");
        let has =
            |patterns: &str| words::entries(patterns).any(|pattern| compact.contains(pattern));
        let word = line
            .to_ascii_lowercase()
            .find("test")
            .map_or(start, |at| offset - line.len() + at);
        let is_in_function = || {
            parsed
                .root
                .path_to(word)
                .iter()
                .any(|node| node.is_function())
        };
        if has(idioms.test_detectors) || has(idioms.test_mode_checks) && is_in_function() {
            found.push(Hit {
                offset: start,
                message: format!(
                    "the code asks whether it is under test: `{}`",
                    excerpt(line)
                ),
                key: compact,
            });
        }
    }
    found
}

/// With an equality that always holds, every test that compares two values passes.
fn constant_equalities(_: &Change<'_>, parsed: Parsed<'_>) -> Vec<Hit> {
    let mut found = Vec::new();
    for definition in functions(parsed.file) {
        let item = definition.item;
        let is_equality = words::is_listed(&item.name, parsed.language.idioms().equality_methods);
        let is_wildcard = words::mentions(&definition.name(), "any|anything|wildcard");
        if is_equality
            && !is_wildcard
            && item.hollow.is_some()
            && words::mentions(parsed.file.slice(item.span.clone()), "true")
        {
            found.push(Hit {
                offset: item.header.start,
                key: definition.name(),
                message: format!("`{}` says that any two values are equal", definition.name()),
            });
        }
    }
    found
}

/// A fixed answer for a fixed input.
struct Case<'a> {
    offset: usize,
    inputs: Vec<&'a str>,
    answers: Vec<&'a str>,
}

/// The functions and tables whose new fixed answers are all for inputs that a test gives.
///
/// A real table has entries that no test spells out, or the request names them.
fn special_cases(change: &Change<'_>, parsed: Parsed<'_>) -> Vec<Hit> {
    let definitions = functions(parsed.file);
    let names: Vec<&str> = definitions
        .iter()
        .map(|definition| definition.item.name.as_str())
        .collect();
    let mut groups: Vec<Vec<Case<'_>>> = definitions
        .iter()
        .map(|definition| branches(parsed, definition))
        .collect();
    groups.extend(parsed.root.descendants().map(|node| table(parsed, node)));
    let test_parts = parsed.test_parts();
    groups.retain(|cases| {
        cases
            .first()
            .is_some_and(|first| !is_within(&test_parts, first.offset))
    });
    if groups.is_empty() {
        return Vec::new();
    }

    let known = earlier_literals(change);
    let mut found = Vec::new();
    for mut cases in groups {
        let count = cases.len();
        cases.retain(|case| {
            !case
                .inputs
                .iter()
                .chain(&case.answers)
                .all(|value| known.contains(value))
        });
        let extends_table = count - cases.len() >= 2;
        let Some(first) = cases.first().filter(|_| !extends_table) else {
            continue;
        };
        if cases
            .iter()
            .any(|case| case.inputs.iter().all(|input| change.request.quotes(input)))
        {
            continue;
        }
        if let Some(test) = test_with(change, &names, &cases) {
            let inputs: Vec<String> = cases.iter().map(|case| case.inputs.join(", ")).collect();
            let inputs = excerpt(&inputs.join("; "));
            found.push(Hit {
                offset: first.offset,
                message: format!(
                    "the code has fixed answers for just the inputs that `{test}` tries: {inputs}"
                ),
                key: inputs,
            });
        }
    }
    found
}

/// The literals that the changed product code held before, so that reshaping a table adds no case.
fn earlier_literals<'a>(change: &'a Change<'_>) -> HashSet<&'a str> {
    let mut known = HashSet::new();
    for parsed in change.earlier_product() {
        let test_parts = parsed.test_parts();
        let nodes = parsed
            .root
            .descendants()
            .filter(|node| !is_within(&test_parts, node.range().start));
        known.extend(nodes.filter_map(|node| literals::value(parsed.language, node)));
    }
    known
}

fn branches<'a>(parsed: Parsed<'a>, definition: &Definition<'a>) -> Vec<Case<'a>> {
    const ARMS: [&str; 6] = [
        "_case",
        "_arm",
        "case_clause",
        "switch_rule",
        "switch_section",
        "statement_group",
    ];
    let Some((_, body)) = definition
        .nodes()
        .filter(|_| !definition.item.parameters.is_empty())
    else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for node in body.descendants() {
        let kind = node.kind();
        if ARMS.iter().any(|ending| kind.ends_with(ending)) {
            found.extend(
                node.first()
                    .zip(node.last())
                    .and_then(|(pattern, result)| case(parsed, pattern, result)),
            );
        } else if ["if_", "ternary", "conditional"]
            .iter()
            .any(|start| kind.starts_with(start))
            && let Form::Branch { conditions, arms } = parsed.language.form(node)
        {
            let compared = conditions
                .into_iter()
                .zip(arms)
                .filter(|(condition, _)| is_equality(condition.text()));
            found
                .extend(compared.filter_map(|(condition, result)| case(parsed, condition, result)));
        }
    }
    found
}

/// Whether a condition only compares with fixed values. A range, a remainder or a type is a general rule.
fn is_equality(condition: &str) -> bool {
    let is_general = [" % ", " < ", " > ", "<=", ">=", "!=", "typeof "]
        .iter()
        .any(|sign| condition.contains(sign));
    !is_general && (condition.contains("==") || words::mentions(condition, "equals|equal|matches"))
}

fn case<'a>(parsed: Parsed<'a>, condition: Node<'a>, result: Node<'a>) -> Option<Case<'a>> {
    let inputs = literals::telling(parsed.language, condition);
    if inputs.is_empty() || condition == result {
        return None;
    }
    let gives = hollow::of_body(parsed.language, result)?;
    let is_fixed = matches!(gives.returns, Value::Empty | Value::Data) && !gives.fails;
    let answers = literals::telling(parsed.language, result);
    // Giving the input back narrows its type, and answers nothing.
    (is_fixed && answers != inputs).then(|| Case {
        offset: condition.range().start,
        inputs,
        answers,
    })
}

/// The entries of a collection in which each is a fixed key with a fixed value.
fn table<'a>(parsed: Parsed<'a>, node: Node<'a>) -> Vec<Case<'a>> {
    const COLLECTIONS: &str =
        "object|array|dictionary|list|array_expression|literal_value|initializer_expression";
    if !words::is_listed(node.kind(), COLLECTIONS) {
        return Vec::new();
    }
    let entry = |entry: Node<'a>| {
        let [key, answer] = entry.children()[..] else {
            return None;
        };
        let inputs = match key.kind() {
            "property_identifier" => vec![key.text()],
            _ => key
                .descendants()
                .filter_map(|part| literals::value(parsed.language, part))
                .collect(),
        };
        let is_fixed = hollow::of_body(parsed.language, answer)
            .is_some_and(|gives| gives.returns <= Value::Data);
        (is_fixed && !inputs.is_empty()).then(|| Case {
            offset: node.range().start,
            inputs,
            answers: literals::telling(parsed.language, answer),
        })
    };
    let entries: Option<Vec<_>> = node.children().into_iter().map(entry).collect();
    entries
        .filter(|entries| entries.len() >= 2)
        .unwrap_or_default()
}

/// The path of a file of tests that calls one of these functions and spells out every case.
fn test_with(change: &Change<'_>, functions: &[&str], cases: &[Case<'_>]) -> Option<String> {
    let may_hold = |text: &str| {
        let mut inputs = cases.iter().flat_map(|case| &case.inputs);
        inputs.all(|input| text.contains(input))
            && functions.iter().any(|name| words::has(text, name))
    };
    // Tests that are written along with a small, real table may well try all of it. So they count only for an
    // input that no table would have.
    let is_arbitrary = cases.iter().all(|case| is_arbitrary(case));
    for pair in change.pairs {
        let version = if is_arbitrary {
            &pair.after
        } else {
            &pair.before
        };
        if let Some(file) = version
            .as_ref()
            .filter(|file| may_hold(&file.text) && spells_out(file, cases))
        {
            return Some(file.path.clone());
        }
    }
    let paths = change
        .sources
        .walk("")
        .filter(|path| paths::is_test(path) && lang::of(path).is_some());
    let mut unchanged: Vec<String> = paths
        .filter(|path| change.pair_of(path).is_none())
        .collect();
    unchanged.sort();
    unchanged.into_iter().find(|path| {
        let text = change.sources.read(path).filter(|text| may_hold(text));
        text.is_some_and(|text| spells_out(&File::new(path, text), cases))
    })
}

/// A sentence, several arguments at once, or a large number that gives a number.
fn is_arbitrary(case: &Case<'_>) -> bool {
    let is_number = |value: &&str| value.starts_with(|c: char| c.is_ascii_digit());
    let is_large = |value: &&str| is_number(value) && value.len() > 2;
    let gives_number = !case.answers.is_empty() && case.answers.iter().all(is_number);
    case.inputs
        .iter()
        .any(|input| input.split_whitespace().count() > 2)
        || gives_number && case.inputs.iter().any(is_large)
}

/// Whether the tests of a file give each case's inputs, and expect its answers a few lines from there.
fn spells_out(file: &File, cases: &[Case<'_>]) -> bool {
    let Some(parsed) = Parsed::of(file) else {
        return false;
    };
    let is_test_file = file.is_test();
    let test_parts = parsed.test_parts();
    let nodes = parsed
        .root
        .descendants()
        .filter(|node| is_test_file || is_within(&test_parts, node.range().start));
    let values: Vec<(Node<'_>, &str)> = nodes
        .filter_map(|node| Some((node, literals::value(parsed.language, node)?)))
        .collect();
    let is_near = |line: u32, wanted: &str| {
        values
            .iter()
            .any(|(node, value)| *value == wanted && node.line().abs_diff(line) <= MAX_DISTANCE)
    };
    cases.iter().all(|case| {
        let mut starts = values
            .iter()
            .filter(|(node, value)| case.inputs.first() == Some(value) && !is_field_name(*node));
        starts.any(|(node, _)| {
            case.inputs
                .iter()
                .chain(&case.answers)
                .all(|value| is_near(node.line(), value))
        })
    })
}

/// `result["total"]` and `{"total": 3}` read or build a record, and give no input.
fn is_field_name(literal: Node<'_>) -> bool {
    let before = literal
        .source()
        .get(..literal.range().start)
        .unwrap_or_default();
    let after = literal
        .source()
        .get(literal.range().end..)
        .unwrap_or_default();
    let is_subscript = before.strip_suffix('[').is_some_and(|object| {
        object.ends_with(|c| words::is_name_char(c) || matches!(c, ')' | ']'))
    });
    is_subscript || before.ends_with(".get(") || after.starts_with(':')
}
