//! An XML document as a tree of bounded depth and size.

use quick_xml::events::Event;

use super::choice::{DEEPEST_GROUP, too_deep};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::text::Element;

/// What an element and each of its attributes are taken to cost.
pub(crate) const ELEMENT_BYTES: u64 = 512;
const ATTRIBUTE_BYTES: u64 = 128;
/// The groups, and the few elements around and within them.
const DEEPEST: usize = DEEPEST_GROUP + 8;

pub(crate) struct Node {
    pub(crate) element: Element,
    pub(crate) children: Vec<Node>,
    pub(crate) text: String,
    /// Tiled's oldest encoding has an element for each cell. Those are kept as their numbers.
    pub(crate) cells: Vec<u32>,
}

impl Node {
    /// Returns the root.
    pub(crate) fn parse(text: &str, max_memory: u64) -> Result<Self> {
        let damaged = |cause| Error::damaged_by("XML", cause);
        let mut reader = quick_xml::Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        let mut open: Vec<Self> = Vec::new();
        let mut bytes = 0;
        loop {
            match (reader.read_event().map_err(damaged)?, open.last_mut()) {
                (Event::Start(tag), _) => {
                    open.push(Self::new(Element::read(&tag).map_err(damaged)?.checked()?))
                }
                (Event::Text(text), Some(node)) => node.text.push_str(&text),
                (Event::CData(text), Some(node)) => node.text.push_str(&text),
                (Event::GeneralRef(name), Some(node)) => {
                    let reference = format!("&{};", &*name);
                    node.text.push_str(
                        &quick_xml::escape::unescape(&reference)
                            .unwrap_or(reference.as_str().into()),
                    );
                }
                (Event::End(_), _) => match (open.pop(), open.last_mut()) {
                    (Some(root), None) => return Ok(root),
                    (Some(node), Some(parent)) => bytes += parent.adopt(node)?,
                    (None, _) => {}
                },
                (Event::Eof, _) => return Err(Error::damaged("XML", "it ends early")),
                _ => {}
            }
            if open.len() > DEEPEST {
                return Err(too_deep());
            }
            if bytes > max_memory {
                return Err(too_many_elements());
            }
        }
    }

    fn new(element: Element) -> Self {
        Self {
            element,
            children: Vec::new(),
            text: String::new(),
            cells: Vec::new(),
        }
    }

    /// Returns what that costs.
    fn adopt(&mut self, mut child: Self) -> Result<u64> {
        if child.name() == "tile" && matches!(self.name(), "data" | "chunk") {
            self.cells.push(child.element.optional("gid")?.unwrap_or(0));
            self.text.clear();
            return Ok(4);
        }
        let bytes = child.own_bytes();
        child.children.shrink_to_fit();
        self.children.push(child);
        Ok(bytes)
    }

    fn own_bytes(&self) -> u64 {
        ELEMENT_BYTES + ATTRIBUTE_BYTES * self.element.attributes().len() as u64
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.own_bytes()
            + self.text.len() as u64
            + self.children.iter().map(Self::bytes).sum::<u64>()
    }

    pub(crate) fn name(&self) -> &str {
        &self.element.name
    }

    /// An attribute, or nothing.
    pub(crate) fn word(&self, key: &str) -> &str {
        self.element.text(key).unwrap_or_default()
    }

    /// An attribute, or 0.
    pub(crate) fn whole(&self, key: &str) -> Result<i64> {
        Ok(self.element.optional::<i32>(key)?.unwrap_or(0).into())
    }

    pub(crate) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name() == name)
    }

    pub(crate) fn named(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children
            .iter()
            .filter(move |child| child.name() == name)
    }

    /// Takes the children of one name out.
    pub(crate) fn take(&mut self, name: &str) -> Vec<Self> {
        let named = self.children.extract_if(.., |child| child.name() == name);
        named.collect()
    }
}

pub(crate) fn too_many_elements() -> Error {
    Error::limit("it has more elements than fit the memory limit; raise --max-memory")
}
