//! What Tiled's files say. The fields have the names of its JSON, which its XML has as attributes; `xml` adds the rest.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};

use super::properties::PropertyList;
use crate::scene::level::files::beside;
use crate::scene::level::json::{Count, Flag, Number, Point, Tint, Whole};
use crate::scene::level::sheet::{Place, Source};
use vastmap_core::base::error::{Error, Result};

const LONGEST_TILE: u32 = 1 << 16;

pub(super) enum Document {
    Map(Box<Map>),
    World(World),
    Tileset(Box<Tileset>),
    Template(Box<Template>),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Map {
    pub(super) orientation: String,
    pub(super) renderorder: RenderOrder,
    pub(super) staggeraxis: Axis,
    pub(super) staggerindex: Parity,
    pub(super) hexsidelength: Whole,
    pub(super) width: Whole,
    pub(super) height: Whole,
    pub(super) tilewidth: Count,
    pub(super) tileheight: Count,
    pub(super) infinite: Flag,
    pub(super) tilesets: Vec<Tileset>,
    pub(super) layers: Vec<Layer>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum RenderOrder {
    #[default]
    #[serde(alias = "")]
    RightDown,
    RightUp,
    LeftDown,
    LeftUp,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Axis {
    X,
    #[default]
    #[serde(alias = "")]
    Y,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Parity {
    #[default]
    #[serde(alias = "")]
    Odd,
    Even,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Layer {
    pub(super) r#type: LayerType,
    pub(super) name: String,
    pub(super) visible: Option<Flag>,
    pub(super) opacity: Option<Number>,
    pub(super) tintcolor: Tint,
    pub(super) mode: Option<String>,
    pub(super) offsetx: Number,
    pub(super) offsety: Number,
    /// In cells, or for an old image layer in pixels.
    pub(super) x: Number,
    pub(super) y: Number,
    // A tile layer's.
    pub(super) width: Whole,
    pub(super) height: Whole,
    pub(super) encoding: Option<String>,
    pub(super) compression: Option<String>,
    pub(super) data: Cells,
    pub(super) chunks: Vec<Chunk>,
    // An object layer's.
    pub(super) draworder: DrawOrder,
    pub(super) objects: Vec<Object>,
    // An image layer's.
    pub(super) image: Option<Image>,
    pub(super) transparentcolor: Tint,
    pub(super) repeatx: Flag,
    pub(super) repeaty: Flag,
    // A group's.
    pub(super) layers: Vec<Layer>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum LayerType {
    #[default]
    TileLayer,
    ObjectGroup,
    ImageLayer,
    Group,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum DrawOrder {
    #[default]
    #[serde(alias = "")]
    TopDown,
    Index,
}

/// Numbers, or a text in their layer's encoding.
pub(super) enum Cells {
    Numbers(Vec<u32>),
    Text(String),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Chunk {
    pub(super) x: Whole,
    pub(super) y: Whole,
    pub(super) width: Whole,
    pub(super) height: Whole,
    pub(super) data: Cells,
}

/// What it leaves out, its template may give.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Object {
    pub(super) id: Count,
    pub(super) template: Option<String>,
    pub(super) name: Option<String>,
    /// Its class, which Tiled 1.9 alone wrote as `class`.
    pub(super) r#type: Option<String>,
    pub(super) class: Option<String>,
    pub(super) gid: Option<Count>,
    pub(super) x: Number,
    pub(super) y: Number,
    pub(super) width: Option<Number>,
    pub(super) height: Option<Number>,
    pub(super) rotation: Option<Number>,
    pub(super) opacity: Option<Number>,
    pub(super) visible: Option<Flag>,
    pub(super) point: Flag,
    pub(super) ellipse: Flag,
    pub(super) capsule: Flag,
    pub(super) polygon: Option<Vec<Point>>,
    pub(super) polyline: Option<Vec<Point>>,
    pub(super) text: Option<Text>,
    pub(super) properties: PropertyList,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Text {
    pub(super) text: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tileset {
    pub(super) firstgid: Option<Count>,
    /// The file that has all the rest.
    pub(super) source: Option<String>,
    pub(super) name: String,
    pub(super) tilewidth: Count,
    pub(super) tileheight: Count,
    pub(super) margin: Count,
    pub(super) spacing: Count,
    pub(super) columns: Count,
    pub(super) image: Option<Image>,
    pub(super) transparentcolor: Tint,
    pub(super) tileoffset: Offset,
    pub(super) grid: Grid,
    pub(super) objectalignment: Alignment,
    pub(super) tilerendersize: String,
    pub(super) fillmode: String,
    pub(super) tiles: Tiles,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Offset {
    pub(super) x: Number,
    pub(super) y: Number,
}

/// What a tileset's collision shapes are drawn on.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Grid {
    pub(super) orientation: String,
    pub(super) width: Number,
    pub(super) height: Number,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Alignment {
    #[default]
    #[serde(alias = "")]
    Unspecified,
    TopLeft,
    Top,
    TopRight,
    Left,
    Center,
    Right,
    BottomLeft,
    Bottom,
    BottomRight,
}

/// The tiles that a tileset says more of, by their ids.
#[derive(Default)]
pub(super) struct Tiles(pub(super) BTreeMap<u32, Tile>);

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tile {
    pub(super) id: Count,
    pub(super) r#type: Option<String>,
    pub(super) class: Option<String>,
    pub(super) image: Option<Image>,
    pub(super) transparentcolor: Tint,
    /// The part of its image that it is.
    pub(super) x: Count,
    pub(super) y: Count,
    pub(super) width: Count,
    pub(super) height: Count,
    pub(super) animation: Vec<Frame>,
    pub(super) objectgroup: Option<Collisions>,
    pub(super) properties: PropertyList,
}

/// A tile's collision shapes.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Collisions {
    pub(super) objects: Vec<Object>,
}

#[derive(Deserialize)]
pub(super) struct Frame {
    pub(super) tileid: Count,
    #[serde(default)]
    pub(super) duration: Count,
}

#[derive(Deserialize)]
#[serde(from = "String")]
pub(super) enum Image {
    Named(String),
    Embedded(Arc<[u8]>),
}

#[derive(Deserialize)]
pub(super) struct Template {
    pub(super) tileset: Option<Tileset>,
    pub(super) object: Object,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct World {
    pub(super) maps: Vec<Member>,
    pub(super) patterns: Vec<Pattern>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Member {
    pub(super) file_name: String,
    #[serde(default)]
    pub(super) x: Whole,
    #[serde(default)]
    pub(super) y: Whole,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Pattern {
    pub(super) regexp: String,
    pub(super) multiplier_x: Option<Whole>,
    pub(super) multiplier_y: Option<Whole>,
    pub(super) offset_x: Whole,
    pub(super) offset_y: Whole,
}

/// Fails unless both sides are usable.
pub(super) fn tile_size(width: Count, height: Count) -> Result<[u32; 2]> {
    for (key, Count(side)) in [("tilewidth", width), ("tileheight", height)] {
        if !(1..=LONGEST_TILE).contains(&side) {
            return Err(Error::corrupt(format!(
                "its {key} is {side} or missing, and must be from 1 to {LONGEST_TILE}; set it in Tiled"
            )));
        }
    }
    Ok([width.0, height.0])
}

/// The picture of a tileset, a tile or an image layer in `file`, if it has one.
pub(super) fn source_of(image: Option<&Image>, transparent: Tint, file: &Path) -> Option<Source> {
    let place = match image? {
        Image::Named(name) if name.is_empty() => return None,
        Image::Named(name) => Place::File(beside(file, name)),
        Image::Embedded(bytes) => Place::Embedded(bytes.clone()),
    };
    Some(Source {
        place,
        transparent: transparent.0,
    })
}

impl From<String> for Image {
    fn from(name: String) -> Self {
        Self::Named(name)
    }
}

impl Default for Cells {
    fn default() -> Self {
        Self::Numbers(Vec::new())
    }
}

impl FromIterator<Tile> for Tiles {
    fn from_iter<T: IntoIterator<Item = Tile>>(tiles: T) -> Self {
        Self(tiles.into_iter().map(|tile| (tile.id.0, tile)).collect())
    }
}

// An untagged enum would hold each number several times over while it chose, so these two choose by the first token.

impl<'de> Deserialize<'de> for Cells {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Cells {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cells")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        Ok(Self::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Self::Numbers)
    }
}

impl<'de> Deserialize<'de> for Tiles {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Tiles {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("tiles")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
        Vec::<Tile>::deserialize(SeqAccessDeserializer::new(list)).map(Self::from_iter)
    }

    /// Before Tiled 1.2.
    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self, A::Error> {
        BTreeMap::deserialize(MapAccessDeserializer::new(table)).map(Self)
    }
}
