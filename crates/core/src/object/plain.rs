//! Objects as scripts want them: a property is its bare value, with no word of its type.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Object, Value};

/// Serializes as a map from names to bare values.
pub struct PlainProperties<'a>(pub &'a [(String, Value)]);

struct PlainValue<'a>(&'a Value);

#[derive(serde::Serialize)]
struct PlainTile<'a> {
    tileset: &'a str,
    id: u32,
    width: u32,
    height: u32,
}

/// As `vastmap objects --json` prints it, without its picture's pixels.
impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bounds = self.bounds();
        let tile = self.tile.as_ref().map(|tile| PlainTile {
            tileset: &tile.tileset,
            id: tile.id,
            width: tile.image.width(),
            height: tile.image.height(),
        });
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", &self.id)?;
        map.serialize_entry("name", &self.name)?;
        map.serialize_entry("class", &self.class)?;
        map.serialize_entry("layer", &self.layer)?;
        map.serialize_entry("shape", &self.shape)?;
        map.serialize_entry(
            "bounds",
            &[bounds.left, bounds.top, bounds.width(), bounds.height()],
        )?;
        map.serialize_entry("points", &self.points)?;
        map.serialize_entry("visible", &self.is_visible)?;
        map.serialize_entry("tile", &tile)?;
        map.serialize_entry("properties", &PlainProperties(&self.properties))?;
        map.end()
    }
}

impl Serialize for PlainProperties<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, PlainValue(value))))
    }
}

impl Serialize for PlainValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Null => serializer.serialize_none(),
            Value::Bool(value) => value.serialize(serializer),
            Value::Int(value) => value.serialize(serializer),
            Value::Float(value) => value.serialize(serializer),
            Value::String(text) | Value::File(text) | Value::Object(text) => {
                text.serialize(serializer)
            }
            Value::Color([r, g, b, 255]) => {
                serializer.collect_str(&format_args!("#{r:02x}{g:02x}{b:02x}"))
            }
            Value::Color(color) => {
                serializer.collect_str(&format_args!("#{:08x}", u32::from_be_bytes(*color)))
            }
            Value::Point(point) => point.serialize(serializer),
            Value::List(items) => serializer.collect_seq(items.iter().map(PlainValue)),
            Value::Class(members) => PlainProperties(members).serialize(serializer),
        }
    }
}
