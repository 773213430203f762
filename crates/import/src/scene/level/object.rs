//! An editor's entities and shapes, in one form for all editors.

use std::f64::consts::TAU;

/// How far a polygon may stray from the curve that it stands for, in pixels.
const FLATNESS: f64 = 0.05;
const MOST_CURVE_POINTS: f64 = 1024.0;

/// In the editor's order.
pub type Properties = Vec<(String, Value)>;

#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// The editor's own. In a Tiled world, its map's file and a `#` come first.
    pub id: String,
    pub name: String,
    pub class: String,
    /// Its layer's path.
    pub layer: String,
    pub shape: Shape,
    /// A point, a polygon's or a line's points, or else its box's corners, clockwise from the top left. The box may be turned or skewed.
    pub points: Vec<[f64; 2]>,
    pub is_visible: bool,
    pub properties: Properties,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Point,
    Rectangle,
    Ellipse,
    /// A rectangle whose shorter sides are half circles.
    Capsule,
    Polygon,
    Polyline,
    Tile,
    /// Its words are its property `text`.
    Text,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(String),
    /// RGBA.
    Color([u8; 4]),
    /// A path, as the editor has it.
    File(String),
    /// Another object's id.
    Object(String),
    /// In the same pixels as its object's points.
    Point([f64; 2]),
    List(Vec<Value>),
    Class(Properties),
}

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

pub(crate) fn bytes_of(properties: &Properties) -> u64 {
    properties
        .iter()
        .map(|(name, value)| (size_of::<String>() + name.len()) as u64 + value.bytes())
        .sum()
}

impl Object {
    pub(crate) fn move_by(&mut self, [x, y]: [f64; 2]) {
        let shift = |point: &mut [f64; 2]| *point = [point[0] + x, point[1] + y];
        self.points.iter_mut().for_each(shift);
        self.for_each_value(&mut |value| {
            if let Value::Point(point) = value {
                shift(point);
            }
        });
    }

    /// Also those within lists and classes.
    pub(crate) fn for_each_value(&mut self, visit: &mut impl FnMut(&mut Value)) {
        self.properties
            .iter_mut()
            .for_each(|(_, value)| value.for_each(visit));
    }

    /// The polygon around what it covers. `None` if it covers nothing, or is a picture or a text.
    pub(crate) fn outline(&self) -> Option<Vec<[f64; 2]>> {
        match (self.shape, &self.points[..]) {
            (Shape::Rectangle | Shape::Polygon, points) => Some(points.to_vec()),
            (Shape::Ellipse | Shape::Capsule, &[first, second, _, last]) => {
                let [across, down] =
                    [second, last].map(|corner| [corner[0] - first[0], corner[1] - first[1]]);
                let sides = [across, down].map(|[x, y]| x.hypot(y));
                let radii = match self.shape {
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

    /// What it takes in memory, with the figure that it may become.
    pub(crate) fn bytes(&self) -> u64 {
        const EDGE_BYTES: usize = 80;
        let texts = [&self.id, &self.name, &self.class, &self.layer].map(String::len);
        let points = self
            .outline()
            .map_or(self.points.len(), |outline| outline.len());
        (size_of::<Self>() + texts.iter().sum::<usize>() + points * EDGE_BYTES) as u64
            + bytes_of(&self.properties)
    }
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

impl Value {
    /// By its JSON type alone.
    pub(crate) fn of_json(json: serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(flag),
            Json::Number(number) => number
                .as_i64()
                .map_or(Self::Float(number.as_f64().unwrap_or(0.0)), Self::Int),
            Json::String(text) => Self::String(text),
            Json::Array(items) => Self::List(items.into_iter().map(Self::of_json).collect()),
            Json::Object(members) => Self::Class(
                members
                    .into_iter()
                    .map(|(name, value)| (name, Self::of_json(value)))
                    .collect(),
            ),
        }
    }

    fn for_each(&mut self, visit: &mut impl FnMut(&mut Self)) {
        match self {
            Self::List(items) => items.iter_mut().for_each(|item| item.for_each(visit)),
            Self::Class(members) => members
                .iter_mut()
                .for_each(|(_, member)| member.for_each(visit)),
            _ => visit(self),
        }
    }

    fn bytes(&self) -> u64 {
        let within = match self {
            Self::String(text) | Self::File(text) | Self::Object(text) => text.len() as u64,
            Self::List(items) => items.iter().map(Self::bytes).sum(),
            Self::Class(members) => bytes_of(members),
            _ => 0,
        };
        size_of::<Self>() as u64 + within
    }
}
