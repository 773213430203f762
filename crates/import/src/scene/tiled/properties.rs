//! Tiled's custom properties, from its JSON and from its XML.

use serde::Deserialize;
use serde_json::Value as Json;

use crate::scene::level::json::Tint;
use crate::scene::level::object::{Properties, Value, value_of_json};
use crate::scene::xml::Node;

#[derive(Default, Deserialize)]
#[serde(from = "Json")]
pub(super) struct PropertyList {
    pub(super) values: Properties,
    /// Those that are of a class, with its name.
    pub(super) classes: Vec<(String, String)>,
}

impl From<Json> for PropertyList {
    fn from(json: Json) -> Self {
        let mut list = Self::default();
        match json {
            Json::Array(entries) => {
                for entry in entries {
                    let Some(name) = entry["name"].as_str().map(str::to_owned) else {
                        continue;
                    };
                    let class = entry["propertytype"]
                        .as_str()
                        .unwrap_or_default()
                        .to_owned();
                    list.push(name, class, of_json(entry));
                }
            }
            // Before Tiled 1.2.
            Json::Object(table) => list.values.extend(
                table
                    .into_iter()
                    .map(|(name, value)| (name, value_of_json(value))),
            ),
            _ => {}
        }
        list
    }
}

impl PropertyList {
    /// Those of an element.
    pub(super) fn of_xml(owner: &Node) -> Self {
        let mut list = Self::default();
        for property in owner
            .named("properties")
            .flat_map(|list| list.named("property"))
        {
            list.push(
                property.word("name").to_owned(),
                property.word("propertytype").to_owned(),
                of_xml(property),
            );
        }
        list
    }

    fn push(&mut self, name: String, class: String, value: Value) {
        if matches!(value, Value::Class(_)) {
            self.classes.push((name.clone(), class));
        }
        self.values.push((name, value));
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
        (_, value) => value_of_json(value),
    }
}

fn of_xml(property: &Node) -> Value {
    match property.word("type") {
        "class" => Value::Class(PropertyList::of_xml(property).values),
        "list" => Value::List(property.named("item").map(of_xml).collect()),
        // A text of several lines is the element's content.
        kind => typed(
            kind,
            property.element.text("value").unwrap_or(&property.text),
        ),
    }
}

/// A text that is not of its type stays a text.
pub(super) fn typed(kind: &str, text: &str) -> Value {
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
