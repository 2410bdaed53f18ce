//! The schemas of the two tools. They are sent with every request to a model, so they are kept lean.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::description::Fields;
use super::shape::is_required;
use super::{ActionKind, INSPECTIONS, Inspect};
use crate::UnitKind;

/// A tool as a model sees it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tool {
    /// `gsd_manage` or `gsd_verify`.
    pub name: &'static str,
    /// What it is for, and which fields each action takes.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Value,
}

/// Both tools, with only the actions that a launch of that kind may call, or with `None` all of them.
pub fn tools(launch: Option<UnitKind>) -> Vec<Tool> {
    let offered = launch.map_or_else(|| ActionKind::ALL.to_vec(), ActionKind::offered_to);
    let names: Vec<_> = offered.iter().map(|action| action.name()).collect();
    let schemas: Vec<_> = offered.iter().map(|action| action.schema()).collect();
    let usage: Vec<_> = offered
        .iter()
        .zip(&schemas)
        .map(|(action, schema)| usage(*action, schema))
        .collect();
    let manage = Tool {
        name: "gsd_manage",
        description: format!(
            "Reads and changes this project's plan; never edit .gsd/ yourself. Actions: {}.",
            usage.join("; ")
        ),
        schema: flatten(&names, &schemas),
    };
    let verify = Tool {
        name: "gsd_verify",
        description: "Checks code from its syntax tree and runs nothing. `files` checks existence, size, exports and \
                      stubs at once. Given no paths, each action checks the current task's must-haves."
            .to_owned(),
        schema: flatten(INSPECTIONS, [&of::<Inspect>()]),
    };
    vec![manage, verify]
}

/// The schema of one input, in the subset that every provider accepts: no references, unions of types or formats.
pub(super) fn of<T: JsonSchema>() -> Value {
    let generator = SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator();
    simplify(&generator.into_root_schema_for::<T>().to_value(), 0)
}

/// Keeps descriptions for top-level fields alone: the prompts explain the rest.
fn simplify(schema: &Value, depth: usize) -> Value {
    let mut plain = Map::new();
    let kind = schema["type"]
        .as_array()
        .and_then(|kinds| kinds.first())
        .unwrap_or(&schema["type"]);
    if kind.is_string() {
        plain.insert("type".into(), kind.clone());
    }
    if let Some(choices) = schema["oneOf"].as_array() {
        plain.insert("type".into(), "string".into());
        plain.insert(
            "enum".into(),
            choices
                .iter()
                .map(|choice| choice["const"].clone())
                .collect(),
        );
    }
    if let Some(choices) = schema["anyOf"].as_array() {
        plain.insert(
            "anyOf".into(),
            choices
                .iter()
                .map(|choice| simplify(choice, depth + 1))
                .collect(),
        );
    }
    if let Some(fields) = schema["properties"].as_object() {
        plain.insert(
            "properties".into(),
            fields
                .iter()
                .map(|(name, field)| (name, simplify(field, depth + 1)))
                .collect(),
        );
    }
    for key in ["items", "additionalProperties"] {
        if schema[key].is_object() {
            plain.insert(key.into(), simplify(&schema[key], depth + 1));
        }
    }
    let kept: &[&str] = if depth == 1 {
        &["required", "maximum", "description"]
    } else {
        &["required", "maximum"]
    };
    plain.extend(
        kept.iter()
            .filter_map(|key| Some(((*key).to_owned(), schema.get(key)?.clone()))),
    );
    Value::Object(plain)
}

/// Such as `record(kind, text, reason?)`.
fn usage(action: ActionKind, schema: &Value) -> String {
    if let Fields::Only(fields) = action.description().fields {
        return format!("{action}({fields})");
    }
    let mut fields = Vec::new();
    for name in schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(Map::keys)
    {
        let mark = if is_required(schema, name) { "" } else { "?" };
        fields.push(format!("{name}{mark}"));
    }
    format!("{action}({})", fields.join(", "))
}

/// One object with the fields of every action, since providers refuse a union at the top.
fn flatten<'a>(actions: &[&str], schemas: impl IntoIterator<Item = &'a Value>) -> Value {
    let mut properties = Map::new();
    properties.insert("action".into(), json!({"type": "string", "enum": actions}));
    for (name, field) in schemas
        .into_iter()
        .filter_map(|schema| schema["properties"].as_object())
        .flatten()
    {
        let field = abridge(field.clone());
        match properties.get_mut(name) {
            None => {
                properties.insert(name.clone(), field);
            }
            Some(known) => merge(known, field),
        }
    }
    if let Some(id) = properties.get_mut("id") {
        id["description"] = "A full id: M001, M001/S01, M001/S01/T01 or Q001".into();
    }
    json!({"type": "object", "properties": properties, "required": ["action"]})
}

/// Where two actions give one name to different things, or to lists of them, the field takes either.
fn merge(known: &mut Value, field: Value) {
    if known["type"] != field["type"] {
        *known = json!({"anyOf": [known.take(), field]});
        return;
    }
    let ours = &known["items"];
    let theirs = &field["items"];
    let listed = ours["anyOf"]
        .as_array()
        .is_some_and(|choices| choices.contains(theirs));
    if ours != theirs && !listed {
        known["items"] = json!({"anyOf": [ours, theirs]});
    }
}

/// Behaviour checks are rare and their schema is long, so the planning prompts spell it out instead.
fn abridge(mut schema: Value) -> Value {
    if schema["properties"].get("serve").is_some() {
        let list = json!({"type": "array", "items": {"type": "object"}});
        let text = json!({"type": "string"});
        return json!({"type": "object", "properties": {"serve": text, "url": text, "http": list, "browser": list}});
    }
    match &mut schema {
        Value::Object(fields) => {
            for field in fields.values_mut() {
                *field = abridge(field.take());
            }
        }
        Value::Array(items) => {
            for item in items {
                *item = abridge(item.take());
            }
        }
        _ => {}
    }
    schema
}
