//! Reads Tiled's JSON into the tree that its XML gives, so that one reader serves both.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::scene::xml::{ATTRIBUTE_BYTES, ELEMENT_BYTES, Node, too_many_elements};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::text::Element;

/// The keys that hold objects, and what XML calls those. Any other list or object is skipped.
const NESTED: [(&str, &str); 11] = [
    ("animation", "frame"),
    ("chunks", "chunk"),
    ("data", "data"),
    ("layers", "layer"),
    ("maps", "member"),
    ("object", "object"),
    ("objects", "object"),
    ("patterns", "pattern"),
    ("tileoffset", "tileoffset"),
    ("tileset", "tileset"),
    ("tilesets", "tileset"),
];

enum Value {
    Nothing,
    Text(String),
    Object(Node),
    List {
        objects: Vec<Node>,
        numbers: Vec<u32>,
    },
}

#[derive(Clone, Copy)]
struct Seed<'a> {
    /// What its objects are called. `None` skips them.
    name: Option<&'static str>,
    /// Whether an object here is an old tileset's table of tiles by their ids.
    is_table: bool,
    /// `None` once it has run out.
    bytes_left: &'a Cell<Option<u64>>,
}

pub(super) fn parse(text: &str, max_memory: u64) -> Result<Node> {
    let bytes_left = Cell::new(Some(max_memory));
    let seed = Seed {
        name: Some("root"),
        is_table: false,
        bytes_left: &bytes_left,
    };
    let mut reader = serde_json::Deserializer::from_str(text);
    let root = seed.deserialize(&mut reader);
    match root.and_then(|root| reader.end().map(|()| root)) {
        Ok(Value::Object(root)) => Ok(root),
        Ok(_) => Ok(Node::new(Element::new("root", Vec::new()))),
        Err(_) if bytes_left.get().is_none() => Err(too_many_elements()),
        Err(cause) => Err(Error::damaged_by("JSON", cause)),
    }
}

impl Seed<'_> {
    fn spend<E: de::Error>(self, bytes: u64) -> Result<(), E> {
        let left = self
            .bytes_left
            .get()
            .and_then(|left| left.checked_sub(bytes));
        self.bytes_left.set(left);
        left.map(drop).ok_or_else(|| E::custom("too large"))
    }

    fn under(self, key: &str) -> Self {
        let is_table = key == "tiles";
        let nested = NESTED
            .iter()
            .find(|(known, _)| *known == key)
            .map(|(_, name)| *name);
        Self {
            name: if is_table || self.is_table {
                Some("tile")
            } else {
                nested
            },
            is_table,
            ..self
        }
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, reader: D) -> Result<Value, D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seed<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Nothing)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Text(value.to_string()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Text(value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(Value::Text(value.to_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value::Text(value.to_string()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(Value::Text(value.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let mut objects = Vec::new();
        let mut numbers = Vec::new();
        match self.name {
            None => drop(IgnoredAny.visit_seq(list)?),
            Some("data") => {
                while let Some(number) = list.next_element()? {
                    self.spend(4)?;
                    numbers.push(number);
                }
            }
            Some(_) => {
                let seed = Self {
                    is_table: false,
                    ..self
                };
                while let Some(value) = list.next_element_seed(seed)? {
                    let Value::Object(object) = value else {
                        return Err(de::Error::custom(
                            "a list holds something other than objects",
                        ));
                    };
                    objects.push(object);
                }
            }
        }
        Ok(Value::List { objects, numbers })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let Some(name) = self.name else {
            return IgnoredAny.visit_map(entries).map(|_| Value::Nothing);
        };
        self.spend(ELEMENT_BYTES)?;
        let mut node = Node::new(Element::new(name, Vec::new()));
        let mut keys = rustc_hash::FxHashSet::default();
        while let Some(key) = entries.next_key::<String>()? {
            self.spend(ATTRIBUTE_BYTES)?;
            if !keys.insert(key.clone()) {
                return Err(de::Error::custom(format!(
                    "the key {} is repeated",
                    key.escape_debug()
                )));
            }
            let mut value = entries.next_value_seed(self.under(&key))?;
            if let (true, Value::Object(tile)) = (self.is_table, &mut value) {
                tile.element.add("id", key.clone());
            }
            put(&mut node, key, value);
        }
        Ok(if self.is_table {
            Value::List {
                objects: node.children,
                numbers: Vec::new(),
            }
        } else {
            Value::Object(as_xml_has_it(node))
        })
    }
}

fn put(node: &mut Node, key: String, value: Value) {
    match (key.as_str(), value) {
        (_, Value::Nothing) => {}
        ("data", Value::Text(text)) => node.text = text,
        (_, Value::Text(text)) => node.element.add(&key, text),
        (_, Value::Object(child)) => node.children.push(child),
        ("data", Value::List { numbers, .. }) => node.cells = numbers,
        ("animation", Value::List { objects, .. }) => node.children.push(Node {
            children: objects,
            ..Node::new(Element::new("animation", Vec::new()))
        }),
        (_, Value::List { mut objects, .. }) => node.children.append(&mut objects),
    }
}

fn as_xml_has_it(mut node: Node) -> Node {
    let name = match (node.name(), node.word("type")) {
        ("layer", "tilelayer") => "layer",
        ("layer", other) => other,
        ("root", kind @ ("map" | "world" | "tileset" | "template")) => kind,
        ("root", _) if node.element.text("orientation").is_some() => "map",
        ("root", _) if node.child("member").or(node.child("pattern")).is_some() => "world",
        ("root", _) if node.child("object").is_some() => "template",
        ("root", _) if node.element.text("tilewidth").is_some() => "tileset",
        (name, _) => name,
    };
    node.element.name = name.to_owned();
    if !node.word("image").is_empty() {
        let image = moved_down(
            &node,
            "image",
            [("image", "source"), ("transparentcolor", "trans")],
        );
        node.children.push(image);
    }
    if node.name() == "layer" {
        let mut data = moved_down(
            &node,
            "data",
            [("encoding", "encoding"), ("compression", "compression")],
        );
        data.text = std::mem::take(&mut node.text);
        data.cells = std::mem::take(&mut node.cells);
        data.children = node.take("chunk");
        node.children.push(data);
    }
    node
}

/// An element with some of a node's attributes, under other keys.
fn moved_down(node: &Node, name: &str, keys: [(&str, &str); 2]) -> Node {
    let attributes = keys.map(|(old, new)| (new.to_owned(), node.word(old).to_owned()));
    Node::new(Element::new(name, attributes.into()))
}
