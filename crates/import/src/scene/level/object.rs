//! What the readers do with objects: placing them, inheriting properties, and outlining their shapes.

use std::f64::consts::TAU;

pub(crate) use vastmap_core::object::{Object, ObjectTile, Properties, Shape, Value};

/// How far a polygon may stray from the curve that it stands for, in pixels.
const FLATNESS: f64 = 0.05;
const MOST_CURVE_POINTS: f64 = 1024.0;
/// What one edge of a filled shape takes.
pub(crate) const EDGE_BYTES: u64 = 80;

/// The corners of a box.
pub(crate) fn corners([left, top]: [f64; 2], [width, height]: [f64; 2]) -> Vec<[f64; 2]> {
    vec![
        [left, top],
        [left + width, top],
        [left + width, top + height],
        [left, top + height],
    ]
}

/// Adds `own` to the properties that are inherited, of which it replaces those of the same names. A class's members are merged too.
pub(crate) fn merge(properties: &mut Properties, own: &Properties) {
    let places: rustc_hash::FxHashMap<String, usize> = properties
        .iter()
        .map(|(name, _)| name.clone())
        .zip(0..)
        .collect();
    for (name, value) in own {
        match (
            places.get(name).map(|place| &mut properties[*place].1),
            value,
        ) {
            (Some(Value::Class(members)), Value::Class(own)) => merge(members, own),
            (Some(inherited), _) => *inherited = value.clone(),
            (None, _) => properties.push((name.clone(), value.clone())),
        }
    }
}

pub(crate) fn move_by(object: &mut Object, [x, y]: [f64; 2]) {
    let shift = |point: &mut [f64; 2]| *point = [point[0] + x, point[1] + y];
    object.points.iter_mut().for_each(shift);
    for_each_value(&mut object.properties, &mut |value| {
        if let Value::Point(point) = value {
            shift(point);
        }
    });
}

/// Also those within lists and classes.
pub(crate) fn for_each_value(properties: &mut Properties, visit: &mut impl FnMut(&mut Value)) {
    fn descend(value: &mut Value, visit: &mut impl FnMut(&mut Value)) {
        match value {
            Value::List(items) => items.iter_mut().for_each(|item| descend(item, visit)),
            Value::Class(members) => for_each_value(members, visit),
            _ => visit(value),
        }
    }
    properties
        .iter_mut()
        .for_each(|(_, value)| descend(value, visit));
}

/// The polygon around what it covers. `None` if it covers nothing, or is a picture or a text.
pub(crate) fn outline(object: &Object) -> Option<Vec<[f64; 2]>> {
    match (object.shape, &object.points[..]) {
        (Shape::Rectangle | Shape::Polygon, points) => Some(points.to_vec()),
        (Shape::Ellipse | Shape::Capsule, &[first, second, _, last]) => {
            let [across, down] =
                [second, last].map(|corner| [corner[0] - first[0], corner[1] - first[1]]);
            let sides = [across, down].map(|[x, y]| x.hypot(y));
            let radii = match object.shape {
                Shape::Capsule => sides.map(|side| sides[0].min(sides[1]) / 2.0 / side),
                _ => [0.5; 2],
            };
            let in_pixels = |[x, y]: [f64; 2]| {
                [0, 1].map(|axis| first[axis] + x * across[axis] + y * down[axis])
            };
            let has_area = sides[0] > 0.0 && sides[1] > 0.0;
            has_area.then(|| {
                rounded_square(radii, sides[0].max(sides[1]))
                    .map(in_pixels)
                    .collect()
            })
        }
        _ => None,
    }
}

/// What the figure of its filled shape takes.
pub(crate) fn figure_bytes(object: &Object) -> u64 {
    outline(object).map_or(object.points.len(), |outline| outline.len()) as u64 * EDGE_BYTES
}

/// The square from 0 to 1 with corners of these radii, finely enough for it to be `length` pixels long.
fn rounded_square(radii: [f64; 2], length: f64) -> impl Iterator<Item = [f64; 2]> {
    let steps = (TAU * (length / 16.0 / FLATNESS).sqrt()).clamp(16.0, MOST_CURVE_POINTS) as u32 / 4;
    [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]]
        .into_iter()
        .zip(0..)
        .flat_map(move |(signs, quarter): ([f64; 2], u32)| {
            (0..=steps).map(move |step| {
                let (sine, cosine) = (TAU / 4.0
                    * (f64::from(quarter) + f64::from(step) / f64::from(steps)))
                .sin_cos();
                [0, 1].map(|axis| {
                    0.5 + signs[axis] * (0.5 - radii[axis]) + radii[axis] * [cosine, sine][axis]
                })
            })
        })
}

/// By its JSON type alone.
pub(crate) fn value_of_json(json: serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match json {
        Json::Null => Value::Null,
        Json::Bool(flag) => Value::Bool(flag),
        Json::Number(number) => number
            .as_i64()
            .map_or(Value::Float(number.as_f64().unwrap_or(0.0)), Value::Int),
        Json::String(text) => Value::String(text),
        Json::Array(items) => Value::List(items.into_iter().map(value_of_json).collect()),
        Json::Object(members) => Value::Class(
            members
                .into_iter()
                .map(|(name, value)| (name, value_of_json(value)))
                .collect(),
        ),
    }
}
