//! A layer's entities as objects.

use serde_json::Value as Json;

use super::model::Layer;
use crate::scene::level::json::Tint;
use crate::scene::level::object::{Object, Shape, Value, corners};

/// `corner` is where the layer's (0, 0) lies, and `path` what it is called.
pub(super) fn objects(layer: Layer, level: &str, corner: [i64; 2], path: &str) -> Vec<Object> {
    let corner = corner.map(|place| place as f64);
    let cell_side = layer.grid_size.0 as f64;
    let middle_of =
        |cell: [f64; 2]| [0, 1].map(|axis| corner[axis] + (cell[axis] + 0.5) * cell_side);
    let objects = layer
        .entity_instances
        .into_iter()
        .enumerate()
        .map(|(number, entity)| {
            let size = [entity.width.0, entity.height.0];
            let top_left = [0, 1]
                .map(|axis| corner[axis] + entity.px[axis].0 - entity.pivot[axis].0 * size[axis]);
            let fields = entity.field_instances.into_iter();
            Object {
                id: entity
                    .iid
                    .unwrap_or_else(|| format!("{level}/{}#{number}", layer.identifier)),
                name: String::new(),
                class: entity.identifier,
                layer: path.to_owned(),
                shape: Shape::Rectangle,
                points: corners(top_left, size),
                is_visible: true,
                properties: fields
                    .map(|field| {
                        (
                            field.identifier,
                            value(&field.kind, field.value, &middle_of),
                        )
                    })
                    .collect(),
            }
        });
    objects.collect()
}

fn value(kind: &str, json: Json, middle_of: &impl Fn([f64; 2]) -> [f64; 2]) -> Value {
    let typed = match (kind, &json) {
        (_, Json::Array(items)) => {
            let kind = kind.trim_start_matches("Array<").trim_end_matches('>');
            Some(Value::List(
                items
                    .iter()
                    .map(|item| value(kind, item.clone(), middle_of))
                    .collect(),
            ))
        }
        ("Float", Json::Number(number)) => number.as_f64().map(Value::Float),
        ("Color", Json::String(text)) => {
            Tint::parse(text).and_then(|tint| tint.0).map(Value::Color)
        }
        ("FilePath", Json::String(path)) => Some(Value::File(path.clone())),
        ("EntityRef", _) => json["entityIid"]
            .as_str()
            .map(|id| Value::Object(id.to_owned())),
        ("Point", _) => json["cx"]
            .as_f64()
            .zip(json["cy"].as_f64())
            .map(|cell| Value::Point(middle_of(cell.into()))),
        _ => None,
    };
    typed.unwrap_or_else(|| Value::of_json(json))
}
