//! Text as people save it, and flat XML.

use std::borrow::Cow;
use std::str::FromStr;

use quick_xml::events::{BytesStart, Event};

use super::error::{Error, Result};

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let unreadable = || Error::corrupt("the text is neither UTF-8 nor UTF-16; save it as UTF-8");
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units = bytes.as_chunks().0.iter().map(|pair| unit(*pair));
        char::decode_utf16(units)
            .collect::<Result<String, _>>()
            .map(Cow::Owned)
            .map_err(|_| unreadable())
    };
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, ..] | [_, 0, 0, 0, ..] => Err(unreadable()),
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [_, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, _, ..] => utf16(bytes, u16::from_be_bytes),
        _ => std::str::from_utf8(bytes)
            .map(|text| text.trim_start_matches('\u{feff}').into())
            .map_err(|_| unreadable()),
    }
}

/// An XML element's name and attributes, without namespaces.
pub(crate) struct Element {
    pub(crate) name: String,
    attributes: Vec<(String, String)>,
}

impl Element {
    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value.as_str())
    }

    pub(crate) fn optional<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        let bad = |text| {
            Error::corrupt(format!(
                "<{}> has {key}=\"{text}\", which is not a usable value",
                self.name
            ))
        };
        self.text(key)
            .map(|text| text.trim().parse().map_err(|_| bad(text)))
            .transpose()
    }

    pub(crate) fn required<T: FromStr>(&self, key: &str) -> Result<T> {
        self.optional(key)?
            .ok_or_else(|| Error::corrupt(format!("<{}> lacks its {key} attribute", self.name)))
    }

    fn read(tag: &BytesStart<'_>) -> Result<Self, quick_xml::Error> {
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

/// Every element of a document, in order. Nothing recurses and no entity is expanded, so memory follows the input.
pub(crate) fn xml_elements(text: &str) -> Result<Vec<Element>> {
    let mut reader = quick_xml::Reader::from_str(text);
    let (mut elements, mut open) = (Vec::new(), 0usize);
    let damaged = |cause| Error::damaged("XML", cause);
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
pub(crate) fn bytes(count: u64) -> String {
    let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
    let (unit, name) = units.into_iter().find(|u| count >= u.0).unwrap_or((1, "B"));
    format!(
        "{} {name}",
        (count as f64 / unit as f64 * 10.0).ceil() / 10.0
    )
}
