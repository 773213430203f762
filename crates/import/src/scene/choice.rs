//! Which layers are drawn: those that the editor shows, or those that are asked for by name.

use vastmap_core::base::error::{Error, ErrorKind, Result};

pub(super) const DEEPEST_GROUP: usize = 48;
const LONGEST_NAME: usize = 256;
const MOST_LISTED: usize = 200;

pub(super) struct Choice<'a> {
    wanted: &'a [String],
    is_found: Vec<bool>,
    /// The first layers' paths, for a message.
    known: Vec<String>,
}

/// A layer's or a group's place in the tree.
pub(super) struct Place {
    /// Its groups' names and its own, with slashes between.
    path: String,
    /// A group that is not drawn may still hold a layer that is.
    pub(super) is_drawn: bool,
}

impl<'a> Choice<'a> {
    pub(super) fn new(wanted: &'a [String]) -> Self {
        Self {
            wanted,
            is_found: vec![false; wanted.len()],
            known: Vec::new(),
        }
    }

    pub(super) fn root(&self) -> Place {
        Place {
            path: String::new(),
            is_drawn: self.wanted.is_empty(),
        }
    }

    pub(super) fn visit(&mut self, group: &Place, name: &str, is_visible: bool) -> Place {
        let name = &name[..name.floor_char_boundary(LONGEST_NAME)];
        let slash = if group.path.is_empty() { "" } else { "/" };
        let path = format!("{}{slash}{name}", group.path);
        let mut is_drawn = group.is_drawn && is_visible;
        for (wanted, is_found) in self.wanted.iter().zip(&mut self.is_found) {
            let groups = path.strip_suffix(wanted.as_str());
            let is_named = groups.is_some_and(|groups| groups.is_empty() || groups.ends_with('/'));
            if is_named && wanted.len() >= name.len() {
                *is_found = true;
                is_drawn = true;
            }
        }
        if self.known.len() <= MOST_LISTED && !self.known.contains(&path) {
            self.known.push(path.clone());
        }
        Place { path, is_drawn }
    }

    /// Fails if a name was not met.
    pub(super) fn check(&self) -> Result<()> {
        let Some(missing) = self.is_found.iter().position(|is_found| !is_found) else {
            return Ok(());
        };
        let names: Vec<String> = self
            .known
            .iter()
            .take(MOST_LISTED)
            .map(|path| quoted(path))
            .collect();
        let remedy = match self.known.len() {
            0 => "it has none, so leave out --layer".into(),
            1..=MOST_LISTED => format!("choose from {}", names.join(", ")),
            _ => format!("choose from {} and others", names.join(", ")),
        };
        let message = format!(
            "there is no layer {}; {remedy}",
            quoted(&self.wanted[missing])
        );
        Err(Error::new(ErrorKind::NotFound, message))
    }
}

impl Place {
    pub(super) fn describe(&self) -> String {
        format!("layer {}", quoted(&self.path))
    }

    /// `obstacle` is what it has that is not drawn.
    pub(super) fn refusal(&self, obstacle: &str, remedy: &str) -> Error {
        Error::unsupported(format!(
            "{} has {obstacle}, which vastmap does not draw; {remedy}",
            self.describe()
        ))
    }
}

/// No control character of a name reaches the terminal.
fn quoted(name: &str) -> String {
    format!("'{}'", name.replace(char::is_control, "\u{FFFD}"))
}

pub(super) fn too_deep() -> Error {
    Error::limit(format!(
        "its groups are nested over {DEEPEST_GROUP} deep; ungroup some"
    ))
}
