//! Tiled's custom properties, from its JSON and from its XML.

use serde::Deserialize;
use serde_json::Value as Json;

use crate::scene::level::json::Tint;
use crate::scene::level::object::{Properties, Value};
use crate::scene::xml::Node;

#[derive(Default, Deserialize)]
#[serde(from = "Json")]
pub(super) struct PropertyList(pub(super) Properties);

impl From<Json> for PropertyList {
    fn from(json: Json) -> Self {
        Self(match json {
            Json::Array(list) => list
                .into_iter()
                .filter_map(|entry| Some((entry["name"].as_str()?.to_owned(), of_json(entry))))
                .collect(),
            // Before Tiled 1.2.
            Json::Object(table) => table
                .into_iter()
                .map(|(name, value)| (name, Value::of_json(value)))
                .collect(),
            _ => Vec::new(),
        })
    }
}

impl PropertyList {
    /// Those of an element.
    pub(super) fn of_xml(owner: &Node) -> Self {
        let list = owner
            .named("properties")
            .flat_map(|list| list.named("property"));
        Self(
            list.map(|property| (property.word("name").to_owned(), of_xml(property)))
                .collect(),
        )
    }
}

fn of_json(entry: Json) -> Value {
    let Json::Object(mut entry) = entry else {
        return Value::Null;
    };
    let value = entry.remove("value").unwrap_or_default();
    match (
        entry.get("type").and_then(Json::as_str).unwrap_or_default(),
        value,
    ) {
        ("list", Json::Array(items)) => Value::List(items.into_iter().map(of_json).collect()),
        (kind, Json::String(text)) => typed(kind, &text),
        (kind @ ("float" | "object"), Json::Number(number)) => typed(kind, &number.to_string()),
        (_, value) => Value::of_json(value),
    }
}

fn of_xml(property: &Node) -> Value {
    match property.word("type") {
        "class" => Value::Class(PropertyList::of_xml(property).0),
        "list" => Value::List(property.named("item").map(of_xml).collect()),
        // A text of several lines is the element's content.
        kind => typed(
            kind,
            property.element.text("value").unwrap_or(&property.text),
        ),
    }
}

/// A text that is not of its type stays a text.
fn typed(kind: &str, text: &str) -> Value {
    let value = match kind {
        "bool" => text.parse().ok().map(Value::Bool),
        "int" => text.parse().ok().map(Value::Int),
        "float" => text
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
            .map(Value::Float),
        "color" => Tint::parse(text).map(|tint| tint.0.map_or(Value::Null, Value::Color)),
        "file" => Some(Value::File(text.to_owned())),
        "object" if matches!(text, "0" | "") => Some(Value::Null),
        "object" => Some(Value::Object(text.to_owned())),
        _ => None,
    };
    value.unwrap_or_else(|| Value::String(text.to_owned()))
}
