//! From Tiled's XML to the model.

use std::cell::Cell;

use serde::de::value::{Error as ValueError, MapDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::model::{
    Cells, Chunk, Collisions, Document, Image, Layer, LayerType, Map, Object, Template, Text, Tile,
    Tileset,
};
use super::properties::PropertyList;
use crate::scene::level::json::{Flag, Point, Tint};
use crate::scene::level::sheet::from_base64;
use crate::scene::xml::Node;
use vastmap_core::base::error::{Error, Result};

pub(super) fn document(mut root: Node) -> Result<Document> {
    Ok(match root.name() {
        "map" => {
            let tilesets = each(root.take("tileset"), tileset)?;
            let map: Map = fields(&root)?;
            Document::Map(Box::new(Map {
                tilesets,
                layers: layers(root)?,
                ..map
            }))
        }
        "tileset" => Document::Tileset(Box::new(tileset(root)?)),
        "template" => {
            let own = root
                .take("object")
                .pop()
                .ok_or_else(|| Error::damaged("template", "it has no object"))?;
            Document::Template(Box::new(Template {
                tileset: each(root.take("tileset"), tileset)?.pop(),
                object: object(own)?,
            }))
        }
        _ => return Err(super::not_a("map")),
    })
}

fn each<T>(nodes: Vec<Node>, read: impl Fn(Node) -> Result<T>) -> Result<Vec<T>> {
    nodes.into_iter().map(read).collect()
}

fn layers(group: Node) -> Result<Vec<Layer>> {
    let typed = group
        .children
        .into_iter()
        .filter_map(|node| match node.name() {
            "layer" => Some((LayerType::TileLayer, node)),
            "objectgroup" => Some((LayerType::ObjectGroup, node)),
            "imagelayer" => Some((LayerType::ImageLayer, node)),
            "group" => Some((LayerType::Group, node)),
            _ => None,
        });
    typed.map(|(kind, node)| layer(kind, node)).collect()
}

fn layer(r#type: LayerType, mut node: Node) -> Result<Layer> {
    let mut layer = Layer {
        r#type,
        ..fields(&node)?
    };
    (layer.image, layer.transparentcolor) = image(&node)?;
    layer.objects = each(node.take("object"), object)?;
    if let Some(mut data) = node.take("data").pop() {
        layer.encoding = data.element.text("encoding").map(str::to_owned);
        layer.compression = data.element.text("compression").map(str::to_owned);
        layer.chunks = each(data.take("chunk"), |chunk| {
            let place: Chunk = fields(&chunk)?;
            Ok(Chunk {
                data: cells(chunk),
                ..place
            })
        })?;
        layer.data = cells(data);
    }
    layer.layers = layers(node)?;
    Ok(layer)
}

fn cells(holder: Node) -> Cells {
    if holder.text.trim().is_empty() {
        Cells::Numbers(holder.cells)
    } else {
        Cells::Text(holder.text)
    }
}

fn object(node: Node) -> Result<Object> {
    let has = |name: &str| Flag(node.child(name).is_some());
    Ok(Object {
        point: has("point"),
        ellipse: has("ellipse"),
        capsule: has("capsule"),
        polygon: node.child("polygon").map(points).transpose()?,
        polyline: node.child("polyline").map(points).transpose()?,
        text: node.child("text").map(|text| Text {
            text: text.text.clone(),
        }),
        properties: PropertyList::of_xml(&node),
        ..fields(&node)?
    })
}

/// From `x,y x,y`.
fn points(node: &Node) -> Result<Vec<Point>> {
    let point = |pair: &str| {
        let (x, y) = pair.split_once(',')?;
        let [x, y] = [x, y].map(|number| serde::Deserialize::deserialize(Attribute(number)).ok());
        Some(Point { x: x?, y: y? })
    };
    let points: Option<_> = node.word("points").split_whitespace().map(point).collect();
    points.ok_or_else(|| node.element.unusable("points"))
}

fn tileset(mut node: Node) -> Result<Tileset> {
    let (image, transparentcolor) = image(&node)?;
    Ok(Tileset {
        image,
        transparentcolor,
        tileoffset: node
            .child("tileoffset")
            .map(fields)
            .transpose()?
            .unwrap_or_default(),
        grid: node
            .child("grid")
            .map(fields)
            .transpose()?
            .unwrap_or_default(),
        tiles: node
            .take("tile")
            .into_iter()
            .map(tile)
            .collect::<Result<_>>()?,
        ..fields(&node)?
    })
}

fn tile(mut node: Node) -> Result<Tile> {
    let shapes = node
        .take("objectgroup")
        .pop()
        .map(|mut group| each(group.take("object"), object));
    let (image, transparentcolor) = image(&node)?;
    let frames = node
        .named("animation")
        .flat_map(|animation| animation.named("frame"));
    Ok(Tile {
        image,
        transparentcolor,
        objectgroup: shapes.transpose()?.map(|objects| Collisions { objects }),
        animation: frames.map(fields).collect::<Result<_>>()?,
        properties: PropertyList::of_xml(&node),
        ..fields(&node)?
    })
}

/// With the colour that stands for transparency.
fn image(owner: &Node) -> Result<(Option<Image>, Tint)> {
    let Some(node) = owner.child("image") else {
        return Ok((None, Tint(None)));
    };
    let image = match (node.word("source"), node.child("data")) {
        ("", Some(data)) => Image::Embedded(from_base64(&data.text)?.into()),
        (name, _) => Image::Named(name.to_owned()),
    };
    Ok((
        Some(image),
        Tint::parse(node.word("trans")).ok_or_else(|| node.element.unusable("trans"))?,
    ))
}

/// The fields that an element's attributes give.
fn fields<T: DeserializeOwned>(node: &Node) -> Result<T> {
    let last_key = Cell::new("");
    let attributes = node
        .element
        .attributes()
        .inspect(|(key, _)| last_key.set(key));
    let reader = MapDeserializer::<_, ValueError>::new(
        attributes.map(|(key, value)| (key, Attribute(value))),
    );
    T::deserialize(reader).map_err(|_| node.element.unusable(last_key.get()))
}

/// A text that may stand for an option or an enumeration too.
struct Attribute<'a>(&'a str);

impl<'de> IntoDeserializer<'de> for Attribute<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Attribute<'_> {
    type Error = ValueError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        visitor.visit_str(self.0)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        visitor.visit_some(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        visitor.visit_enum(self.0.into_deserializer())
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq tuple
        tuple_struct map struct identifier ignored_any
    }
}
