//! Text as people save it, and flat XML.

use std::borrow::Cow;
use std::str::FromStr;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use quick_xml::events::{BytesStart, Event};

use super::error::{Error, Result};

/// Decodes UTF-8, or UTF-16 that has a byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let body = &bytes[mark_length..];
    // `Encoding::decode` would link the tables of every legacy encoding, which are a quarter of a browser build.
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
    let message = "the text is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8";
    text.filter(|text| !text.contains('\0'))
        .ok_or_else(|| Error::corrupt(message))
}

/// The name of the root of an XML or HTML document that begins with `start`, in lower case. `None` if it is no such document.
pub fn root_name(start: &[u8]) -> Option<String> {
    let mut reader = quick_xml::Reader::from_str(start.utf8_chunks().next()?.valid());
    reader.config_mut().trim_text(true);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => {
                return Some(tag.local_name().as_ref().to_ascii_lowercase());
            }
            Event::DocType(words) => {
                return Some(words.split_whitespace().next()?.to_ascii_lowercase());
            }
            Event::Decl(_) | Event::PI(_) | Event::Comment(_) => {}
            _ => return None,
        }
    }
}

/// An XML element's name and attributes, without namespaces.
#[derive(Clone)]
pub struct Element {
    pub name: String,
    attributes: Vec<(Box<str>, Box<str>)>,
}

impl Element {
    pub fn new(name: &str, attributes: Vec<(String, String)>) -> Self {
        Self {
            name: name.to_owned(),
            attributes: attributes
                .into_iter()
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
        }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(name, _)| **name == *key)
            .map(|(_, value)| &**value)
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
            attributes.push((attribute.key.local_name().as_ref().into(), value.into()));
        }
        // A level may have a million elements.
        attributes.shrink_to_fit();
        Ok(Self {
            name: tag.local_name().as_ref().to_owned(),
            attributes,
        })
    }

    pub fn attributes(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.attributes
            .iter()
            .map(|(key, value)| (&**key, &**value))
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
    let tenths = (u128::from(count) * 10).div_ceil(unit.into()) as u64;
    match tenths % 10 {
        0 => format!("{} {name}", tenths / 10),
        tenth => format!("{}.{tenth} {name}", tenths / 10),
    }
}
