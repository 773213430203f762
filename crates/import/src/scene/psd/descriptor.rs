//! Photoshop's descriptors: trees of keyed values, in which it stores a layer's effects.

use super::cursor::{Cursor, damaged};
use vastmap_core::base::error::Result;

const DEEPEST: usize = 16;
const MOST_VALUES: usize = 1 << 16;

/// What is not needed of a value is passed over.
pub(super) enum Value {
    Object(Descriptor),
    List(Vec<Value>),
    Number(f64),
    Flag(bool),
    /// One of an enumeration.
    Word(String),
    Other,
}

pub(super) struct Descriptor {
    pub(super) class: String,
    pub(super) items: Vec<(String, Value)>,
}

struct Parser {
    data: Cursor,
    values_left: usize,
}

impl Descriptor {
    pub(super) fn read(data: Cursor) -> Result<Self> {
        Parser {
            data,
            values_left: MOST_VALUES,
        }
        .descriptor(0)
    }

    fn get(&self, key: &str) -> Option<&Value> {
        self.items
            .iter()
            .find(|(own, _)| own == key)
            .map(|(_, value)| value)
    }

    pub(super) fn flag(&self, key: &str) -> Option<bool> {
        match self.get(key)? {
            Value::Flag(flag) => Some(*flag),
            _ => None,
        }
    }

    pub(super) fn number(&self, key: &str) -> Option<f32> {
        match self.get(key)? {
            Value::Number(number) => Some(*number as f32).filter(|number| number.is_finite()),
            _ => None,
        }
    }

    pub(super) fn word(&self, key: &str) -> Option<&str> {
        match self.get(key)? {
            Value::Word(word) => Some(word),
            _ => None,
        }
    }

    pub(super) fn object(&self, key: &str) -> Option<&Self> {
        self.get(key)?.objects().next()
    }
}

impl Value {
    /// Itself if it is an object, or those that it lists.
    pub(super) fn objects(&self) -> impl DoubleEndedIterator<Item = &Descriptor> {
        let values = match self {
            Self::List(values) => values,
            one => std::slice::from_ref(one),
        };
        values.iter().filter_map(|value| match value {
            Self::Object(object) => Some(object),
            _ => None,
        })
    }
}

impl Parser {
    fn descriptor(&mut self, depth: usize) -> Result<Descriptor> {
        self.skip_list(2)?;
        let class = self.key()?;
        let mut items = Vec::new();
        for _ in 0..self.data.u32()? {
            items.push((self.key()?, self.value(depth)?));
        }
        Ok(Descriptor { class, items })
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        if depth > DEEPEST || self.values_left == 0 {
            return Err(damaged("a layer's effects are impossibly many"));
        }
        self.values_left -= 1;
        Ok(match &self.data.bytes()? {
            b"Objc" | b"GlbO" => Value::Object(self.descriptor(depth + 1)?),
            b"VlLs" => Value::List(
                (0..self.data.u32()?)
                    .map(|_| self.value(depth + 1))
                    .collect::<Result<_>>()?,
            ),
            b"doub" => Value::Number(f64::from_be_bytes(self.data.bytes()?)),
            b"long" => Value::Number(i32::from_be_bytes(self.data.bytes()?).into()),
            b"comp" => Value::Number(i64::from_be_bytes(self.data.bytes()?) as f64),
            b"bool" => Value::Flag(self.data.u8()? != 0),
            b"UntF" => {
                self.data.take(4)?;
                Value::Number(f64::from_be_bytes(self.data.bytes()?))
            }
            b"enum" => {
                self.key()?;
                Value::Word(self.key()?)
            }
            b"TEXT" => self.skip_list(2)?,
            b"tdta" | b"alis" | b"Pth " => self.skip_list(1)?,
            b"UnFl" => {
                self.data.take(4)?;
                self.skip_list(8)?
            }
            b"type" | b"GlbC" => {
                self.skip_list(2)?;
                self.key()?;
                Value::Other
            }
            _ => return Err(damaged("a layer's effects have a value of an unknown type")),
        })
    }

    /// Four letters, unless it gives a length.
    fn key(&mut self) -> Result<String> {
        let length = self.data.u32()?;
        let bytes = self
            .data
            .take(if length == 0 { 4 } else { length.into() })?
            .into_bytes()?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn skip_list(&mut self, bytes_each: u64) -> Result<Value> {
        let count = self.data.u32()?;
        self.data.take(u64::from(count) * bytes_each)?;
        Ok(Value::Other)
    }
}
