//! An editor's entities and shapes, in one form for all editors.

mod plain;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::plain::PlainProperties;
use crate::base::image::Image;
use crate::base::names::named;
use crate::grid::Rect;

/// In the editor's order.
pub type Properties = Vec<(String, Value)>;

/// An entity or a shape of a level: a spawn point, a trigger, a door. Its places are map pixels.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Object {
    /// No other object of the map has it, and it stays the same over a patch. It is the editor's own, where that has one. In a Tiled
    /// world, its map's file and a `#` come first.
    pub id: String,
    /// It may be empty, and need not be unique.
    pub name: String,
    /// Tiled's class, or LDtk's entity.
    pub class: String,
    /// Its layer's path.
    pub layer: String,
    /// What its points stand for.
    pub shape: Shape,
    /// A point, a polygon's or a line's points, or else its box's corners, clockwise from the top left. The box may be turned or skewed.
    pub points: Vec<[f64; 2]>,
    /// Whether it is switched on in the editor.
    pub is_visible: bool,
    /// With those of its template, its tile and its class.
    pub properties: Properties,
    /// The picture that the editor shows for it.
    pub tile: Option<ObjectTile>,
}

/// An [`Object`]'s picture.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ObjectTile {
    /// Its tileset's name, which is empty for a painted layer.
    pub tileset: String,
    /// Its number in that tileset.
    pub id: u32,
    /// With straight alpha, and flipped as in the editor. It fills the object's box.
    pub image: Arc<Image>,
}

/// The form of an [`Object`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// One point.
    Point,
    /// Its box.
    Rectangle,
    /// The ellipse within its box.
    Ellipse,
    /// A rectangle whose shorter sides are half circles.
    Capsule,
    /// A closed line.
    Polygon,
    /// An open line.
    Polyline,
    /// A picture in its box.
    Tile,
    /// Its words are its property `text`.
    Text,
}

named!(
    Shape,
    "shape",
    Point = "point",
    Rectangle = "rectangle",
    Ellipse = "ellipse",
    Capsule = "capsule",
    Polygon = "polygon",
    Polyline = "polyline",
    Tile = "tile",
    Text = "text"
);

/// The value of an [`Object`]'s property.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Value {
    /// It is not set.
    Null,
    /// Yes or no.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// Any other number.
    Float(f64),
    /// A text, or the name of an enum's value.
    String(String),
    /// RGBA.
    Color([u8; 4]),
    /// A path, as the editor has it.
    File(String),
    /// Another object's id.
    Object(String),
    /// A place in map pixels.
    Point([f64; 2]),
    /// Several values.
    List(Vec<Value>),
    /// Named members.
    Class(Properties),
}

impl Object {
    #[doc(hidden)]
    pub fn new(id: String, layer: String, shape: Shape, points: Vec<[f64; 2]>) -> Self {
        Self {
            id,
            name: String::new(),
            class: String::new(),
            layer,
            shape,
            points,
            is_visible: true,
            properties: Vec::new(),
            tile: None,
        }
    }

    /// The upright rectangle around its points.
    pub fn bounds(&self) -> Rect {
        let points = self.points.iter().map(|point| Rect::square(*point, 0.0));
        points.reduce(Rect::joined).unwrap_or_default()
    }

    /// The value of one of its properties.
    pub fn property(&self, name: &str) -> Option<&Value> {
        let (_, value) = self.properties.iter().find(|(own, _)| own == name)?;
        Some(value)
    }

    /// Shorter ids come first, so that numbers are in their order.
    #[doc(hidden)]
    pub fn compare_ids(&self, other: &Self) -> std::cmp::Ordering {
        (self.id.len(), &self.id).cmp(&(other.id.len(), &other.id))
    }

    /// The memory that it takes, without its picture.
    #[doc(hidden)]
    pub fn bytes(&self) -> u64 {
        let texts = self.id.len() + self.name.len() + self.class.len() + self.layer.len();
        (size_of::<Self>() + texts + size_of_val(&self.points[..])) as u64
            + bytes_of(&self.properties)
    }
}

impl ObjectTile {
    /// The longest side of its picture. An object with a larger one is stored without it.
    pub const MAX_SIDE: u32 = 2048;

    #[doc(hidden)]
    pub fn new(tileset: String, id: u32, image: Arc<Image>) -> Self {
        Self { tileset, id, image }
    }
}

impl Value {
    /// An int or a float.
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    /// A string, a file's path or an object's id.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) | Self::File(text) | Self::Object(text) => Some(text),
            _ => None,
        }
    }

    fn bytes(&self) -> u64 {
        let within = match self {
            Self::List(items) => items.iter().map(Self::bytes).sum(),
            Self::Class(members) => bytes_of(members),
            other => other.as_str().map_or(0, str::len) as u64,
        };
        size_of::<Self>() as u64 + within
    }
}

pub fn bytes_of(properties: &Properties) -> u64 {
    properties
        .iter()
        .map(|(name, value)| (size_of::<String>() + name.len()) as u64 + value.bytes())
        .sum()
}
