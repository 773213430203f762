//! Text as people save it, and flat XML.

use std::borrow::Cow;
use std::str::FromStr;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use quick_xml::events::{BytesStart, Event};

use super::error::{Error, Result};

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    // Windows tools write UTF-16 without a mark too. Every format here starts with ASCII, whose zero byte shows it.
    let unmarked = match bytes {
        [_, 0, ..] => UTF_16LE,
        [0, _, ..] => UTF_16BE,
        _ => UTF_8,
    };
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((unmarked, 0));
    // `echo >>` adds one byte to a UTF-16 file.
    let odd_byte = if encoding == UTF_8 {
        0
    } else {
        bytes.len() % 2
    };
    let mut body = &bytes[mark_length..bytes.len() - odd_byte];
    // Each tool that a file has been through may have added a mark.
    while let Some(rest) = body
        .strip_prefix(&bytes[..mark_length])
        .filter(|_| mark_length > 0)
    {
        body = rest;
    }
    // encoding_rs would link the tables of every legacy encoding, which are a quarter of a browser build.
    let text = if encoding == UTF_8 {
        str::from_utf8(body).ok().map(Cow::from)
    } else {
        let unit = if encoding == UTF_16LE {
            u16::from_le_bytes
        } else {
            u16::from_be_bytes
        };
        let units: Vec<u16> = body.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).ok().map(Cow::from)
    };
    let is_utf_32 = |text: &str| text.chars().take(2).any(|character| character == '\0');
    text.filter(|text| !is_utf_32(text))
        .ok_or_else(|| Error::corrupt("the text is neither UTF-8 nor UTF-16; save it as UTF-8"))
}

/// An XML element's name and attributes, without namespaces.
#[derive(Clone)]
pub struct Element {
    pub name: String,
    attributes: Vec<(String, String)>,
}

impl Element {
    pub fn new(name: &str, attributes: Vec<(String, String)>) -> Self {
        Self {
            name: name.to_owned(),
            attributes,
        }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value.as_str())
    }

    pub fn optional<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        let value = self.text(key).map(|text| text.trim().parse());
        value.transpose().map_err(|_| self.unusable(key))
    }

    pub fn unusable(&self, key: &str) -> Error {
        const LONGEST: usize = 80;
        let text = self.text(key).unwrap_or_default();
        let text = text[..text.floor_char_boundary(LONGEST)].escape_debug();
        Error::corrupt(format!(
            "<{}> has {key}=\"{text}\", which is not a usable value",
            self.name
        ))
    }

    pub fn required<T: FromStr>(&self, key: &str) -> Result<T> {
        self.optional(key)?
            .ok_or_else(|| Error::corrupt(format!("<{}> lacks its {key} attribute", self.name)))
    }

    pub fn read(tag: &BytesStart<'_>) -> Result<Self, quick_xml::Error> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute?;
            let value = quick_xml::escape::unescape(&attribute.value)?.into_owned();
            attributes.push((attribute.key.local_name().as_ref().to_owned(), value));
        }
        Ok(Self {
            name: tag.local_name().as_ref().to_owned(),
            attributes,
        })
    }
}

impl Element {
    pub fn add(&mut self, key: &str, value: String) {
        self.attributes.push((key.to_owned(), value));
    }

    pub fn attribute_count(&self) -> usize {
        self.attributes.len()
    }

    /// Fails if an attribute has two values.
    pub fn checked(mut self) -> Result<Self> {
        self.attributes.sort_unstable();
        self.attributes.dedup();
        match self
            .attributes
            .windows(2)
            .find(|pair| pair[0].0 == pair[1].0)
        {
            Some(pair) => Err(Error::damaged(
                "XML",
                &format!("the attribute {} is repeated", pair[0].0),
            )),
            None => Ok(self),
        }
    }
}

/// Every element of a document, in order. Nothing recurses and no entity is expanded, so memory follows the input.
pub fn xml_elements(text: &str) -> Result<Vec<Element>> {
    let mut reader = quick_xml::Reader::from_str(text);
    let mut elements = Vec::new();
    let mut open = 0usize;
    let damaged = |cause| Error::damaged_by("XML", cause);
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::Start(tag) => {
                open += 1;
                elements.push(Element::read(&tag).map_err(damaged)?);
            }
            Event::Empty(tag) => elements.push(Element::read(&tag).map_err(damaged)?),
            Event::End(_) => open = open.saturating_sub(1),
            Event::Eof if open > 0 => {
                return Err(Error::damaged("XML", "an element is never closed"));
            }
            Event::Eof => return Ok(elements),
            _ => {}
        }
    }
}

/// A byte count for a message.
pub fn bytes(count: u64) -> String {
    let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
    let (unit, name) = units.into_iter().find(|u| count >= u.0).unwrap_or((1, "B"));
    format!(
        "{} {name}",
        (count as f64 / unit as f64 * 10.0).ceil() / 10.0
    )
}
