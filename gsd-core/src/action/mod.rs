//! The actions of the two tools: their inputs, how they are read, and the schemas derived from the same types.

mod description;
mod input;
mod schema;
mod shape;
mod table;

#[doc(hidden)]
pub use description::{ActionDescription, Effect};
pub use input::*;
pub use schema::{Tool, tools};
use serde::de::DeserializeOwned;
use serde_json::Value;
#[doc(hidden)]
pub use table::ActionHandler;
pub use table::{Action, ActionKind};

use crate::{Finding, Refusal, RefusalKind, UnitKind};

/// The actions of `gsd_verify`.
const INSPECTIONS: &[&str] = &["files", "exports", "imports", "stubs"];

impl Action {
    /// Reads one flat object with an `action`.
    ///
    /// Faults of shape are returned beside the action, whose faulty parts are left empty, so that one refusal can also
    /// list what is wrong with the rest. An action with faults must not be carried out.
    pub fn read(arguments: Value) -> Result<(Self, Vec<Finding>), Refusal> {
        let (name, fields) = split(arguments, Self::NAMES)?;
        let kind = ActionKind::named(&name).ok_or_else(|| unknown_action(&name, Self::NAMES))?;
        let mut faults = Vec::new();
        let action = kind.decode(fields, &mut faults)?;
        Ok((action, faults))
    }

    /// The name that it is called by.
    pub fn name(&self) -> &'static str {
        self.kind().name()
    }

    /// The actions that a launch of this kind may call.
    pub fn offered_to(kind: UnitKind) -> Vec<&'static str> {
        let offered = ActionKind::offered_to(kind);
        offered.into_iter().map(ActionKind::name).collect()
    }

    /// Whether it changes nothing.
    pub fn only_reads(&self) -> bool {
        self.kind().description().effect == Effect::Reads
    }
}

impl Inspect {
    /// Reads a call of `gsd_verify`: the name of its action, and its input.
    pub fn read(arguments: Value) -> Result<(String, Self), Refusal> {
        let (name, fields) = split(arguments, INSPECTIONS)?;
        let mut faults = Vec::new();
        let input = decode(fields, &mut faults)?;
        if faults.is_empty() {
            Ok((name, input))
        } else {
            Err(Refusal::invalid(faults))
        }
    }
}

fn split(arguments: Value, names: &[&str]) -> Result<(String, Value), Refusal> {
    let Value::Object(mut fields) = arguments else {
        return Err(Refusal::of(
            RefusalKind::Invalid,
            "the input is not a JSON object",
            "Send one flat object.",
        ));
    };
    match fields.shift_remove("action") {
        Some(Value::String(name)) if names.contains(&name.as_str()) => {
            Ok((name, Value::Object(fields)))
        }
        Some(Value::String(name)) => Err(unknown_action(&name, names)),
        _ => Err(Refusal::of(
            RefusalKind::Invalid,
            "the input names no `action`",
            format!("Use one of: {}.", names.join(", ")),
        )),
    }
}

fn unknown_action(name: &str, names: &[&str]) -> Refusal {
    let message = format!("there is no action `{}`", shape::excerpt(name));
    Refusal::of(
        RefusalKind::UnknownAction,
        message,
        format!("Use one of: {}.", names.join(", ")),
    )
}

fn decode<T: DeserializeOwned + schemars::JsonSchema>(
    fields: Value,
    faults: &mut Vec<Finding>,
) -> Result<T, Refusal> {
    let conforming = shape::conform(fields, &schema::of::<T>(), faults);
    serde_json::from_value(conforming).map_err(|error| {
        faults.push(Finding::error("input", "", error.to_string()));
        Refusal::invalid(std::mem::take(faults))
    })
}
