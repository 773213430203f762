//! Reads a level's JSON into a typed model, and the plain values that all the models have.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny, Visitor};

use crate::scene::xml::{ELEMENT_BYTES, too_many_elements};
use vastmap_core::base::error::{Error, Result};

/// No position, offset or size is larger.
const FARTHEST: f64 = (1u64 << 31) as f64;

/// What a JSON file describes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    TiledMap,
    TiledWorld,
    TiledTileset,
    TiledTemplate,
    LdtkProject,
    LdtkLevel,
    Vtt,
}

/// The keys that tell. Old files do not give their type.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Root {
    r#type: Option<serde_json::Value>,
    orientation: Option<IgnoredAny>,
    maps: Option<IgnoredAny>,
    patterns: Option<IgnoredAny>,
    object: Option<IgnoredAny>,
    tilewidth: Option<IgnoredAny>,
    defs: Option<IgnoredAny>,
    layer_instances: Option<IgnoredAny>,
    resolution: Option<IgnoredAny>,
}

impl Subject {
    pub(crate) fn of(text: &str) -> Result<Self> {
        let unknown = || {
            Error::unsupported(
                "this is not a Tiled map, an LDtk project or a Universal VTT map; name a file that one of those editors saved",
            )
        };
        if text.trim_start().starts_with('[') {
            return Err(unknown());
        }
        let root: Root = serde_json::from_str(text).map_err(damaged)?;
        Ok(match root.r#type.as_ref().and_then(|name| name.as_str()) {
            Some("map") => Self::TiledMap,
            Some("world") => Self::TiledWorld,
            Some("tileset") => Self::TiledTileset,
            Some("template") => Self::TiledTemplate,
            _ if root.defs.is_some() => Self::LdtkProject,
            _ if root.layer_instances.is_some() => Self::LdtkLevel,
            _ if root.orientation.is_some() => Self::TiledMap,
            _ if root.resolution.is_some() => Self::Vtt,
            _ if root.maps.or(root.patterns).is_some() => Self::TiledWorld,
            _ if root.object.is_some() => Self::TiledTemplate,
            _ if root.tilewidth.is_some() => Self::TiledTileset,
            _ => return Err(unknown()),
        })
    }
}

/// What a model of `text` is taken to cost: an element for each object, and a number for each comma.
pub(crate) fn model_bytes(text: &str) -> u64 {
    let count = |letter: u8| text.bytes().filter(|byte| *byte == letter).count() as u64;
    count(b'{') * ELEMENT_BYTES / 2 + count(b',') * 4
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str, room: u64) -> Result<T> {
    if model_bytes(text) > room {
        return Err(too_many_elements());
    }
    serde_json::from_str(text).map_err(damaged)
}

fn damaged(cause: serde_json::Error) -> Error {
    let text = cause.to_string();
    // A wrong value is quoted, and may be of any length.
    let fault = if text.len() <= 200 {
        text
    } else {
        format!("a value is unusable at line {}", cause.line())
    };
    Error::damaged("JSON", &fault).caused_by(cause)
}

/// A value as any writer may give it. XML has only text.
enum Scalar {
    Null,
    Number(f64),
    Text(String),
}

/// A position, an offset or a size.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "Scalar")]
pub(crate) struct Number(pub(crate) f64);

/// The same without a fraction.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "Scalar")]
pub(crate) struct Whole(pub(crate) i64);

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "Scalar")]
pub(crate) struct Count(pub(crate) u32);

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "Scalar")]
pub(crate) struct Flag(pub(crate) bool);

/// RGBA, from `#RRGGBB` or `#AARRGGBB`, or from nothing.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "Scalar")]
pub(crate) struct Tint(pub(crate) Option<[u8; 4]>);

#[derive(Clone, Copy, Default, Deserialize)]
pub(crate) struct Point {
    pub(crate) x: Number,
    pub(crate) y: Number,
}

impl Point {
    pub(crate) fn pair(self) -> [f64; 2] {
        [self.x.0, self.y.0]
    }
}

impl Scalar {
    fn number(self) -> Option<f64> {
        match self {
            Self::Null => Some(0.0),
            Self::Number(number) => Some(number),
            Self::Text(text) => text.trim().parse().ok(),
        }
    }
}

impl TryFrom<Scalar> for Number {
    type Error = &'static str;

    fn try_from(value: Scalar) -> Result<Self, Self::Error> {
        value
            .number()
            .filter(|number| number.abs() <= FARTHEST)
            .map(Self)
            .ok_or("a number is not usable")
    }
}

impl TryFrom<Scalar> for Whole {
    type Error = &'static str;

    fn try_from(value: Scalar) -> Result<Self, Self::Error> {
        let number = value
            .number()
            .filter(|number| f64::from(*number as i32) == *number);
        number
            .map(|number| Self(number as i64))
            .ok_or("a whole number is not usable")
    }
}

impl TryFrom<Scalar> for Count {
    type Error = &'static str;

    fn try_from(value: Scalar) -> Result<Self, Self::Error> {
        let number = value
            .number()
            .filter(|number| f64::from(*number as u32) == *number);
        number
            .map(|number| Self(number as u32))
            .ok_or("a count or an id is not usable")
    }
}

impl TryFrom<Scalar> for Flag {
    type Error = &'static str;

    fn try_from(value: Scalar) -> Result<Self, Self::Error> {
        match value {
            Scalar::Text(text) if text == "true" || text == "false" => Ok(Self(text == "true")),
            value => value
                .number()
                .filter(|number| [0.0, 1.0].contains(number))
                .map(|number| Self(number == 1.0))
                .ok_or("a switch is neither on nor off"),
        }
    }
}

impl TryFrom<Scalar> for Tint {
    type Error = &'static str;

    fn try_from(value: Scalar) -> Result<Self, Self::Error> {
        match value {
            Scalar::Null => Some(Self(None)),
            Scalar::Text(text) => Self::parse(&text),
            Scalar::Number(_) => None,
        }
        .ok_or("a colour is not usable")
    }
}

impl Tint {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let digits = text.trim_start_matches('#');
        match (digits.len(), u32::from_str_radix(digits, 16)) {
            (0, _) => Some(Self(None)),
            (6, Ok(rgb)) => Some(Self(Some((rgb << 8 | 0xFF).to_be_bytes()))),
            (8, Ok(argb)) => Some(Self(Some(argb.rotate_left(8).to_be_bytes()))),
            _ => None,
        }
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_any(ScalarVisitor)
    }
}

struct ScalarVisitor;

impl Visitor<'_> for ScalarVisitor {
    type Value = Scalar;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a plain value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Scalar, E> {
        Ok(Scalar::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Scalar, E> {
        Ok(Scalar::Text(value.to_string()))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Scalar, E> {
        Ok(Scalar::Number(value as f64))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Scalar, E> {
        Ok(Scalar::Number(value as f64))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Scalar, E> {
        Ok(Scalar::Number(value))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Scalar, E> {
        Ok(Scalar::Text(value.to_owned()))
    }
}
