//! Which layers are drawn: those that the editor shows, or those that are asked for by name.

use rustc_hash::FxHashSet;

use super::contents::{LayerKind, WorkingLayer};
use vastmap_core::base::error::{Error, ErrorKind, Result};

pub(crate) const DEEPEST_GROUP: usize = 48;
const LONGEST_NAME: usize = 256;
const MOST_LISTED: usize = 200;
const MOST_SURVEYED: usize = 1 << 16;

pub(crate) struct Choice<'a> {
    wanted: &'a [String],
    is_found: Vec<bool>,
    /// Whether the layers are only listed.
    is_survey: bool,
    /// Each path once, from the bottom up, with a group before its layers.
    met: Vec<WorkingLayer>,
    paths: FxHashSet<String>,
}

/// A layer's or a group's place in the tree.
#[derive(Clone)]
pub(crate) struct Place {
    /// Its groups' names and its own, with slashes between.
    pub(crate) path: String,
    /// A group that is not drawn may still hold a layer that is.
    pub(crate) is_drawn: bool,
    /// Whether it was itself asked for.
    pub(crate) is_named: bool,
}

impl<'a> Choice<'a> {
    pub(crate) fn new(wanted: &'a [String]) -> Self {
        Self {
            wanted,
            is_found: vec![false; wanted.len()],
            is_survey: false,
            met: Vec::new(),
            paths: FxHashSet::default(),
        }
    }

    /// Draws nothing.
    pub(crate) fn survey() -> Self {
        Self {
            is_survey: true,
            ..Self::new(&[])
        }
    }

    pub(crate) fn is_survey(&self) -> bool {
        self.is_survey
    }

    pub(crate) fn into_layers(self) -> Vec<WorkingLayer> {
        self.met
    }

    pub(crate) fn root(&self) -> Place {
        Place {
            path: String::new(),
            is_drawn: self.wanted.is_empty() && !self.is_survey,
            is_named: false,
        }
    }

    pub(crate) fn visit(
        &mut self,
        group: &Place,
        name: &str,
        kind: LayerKind,
        is_visible: bool,
    ) -> Place {
        let name = &name[..name.floor_char_boundary(LONGEST_NAME)];
        let slash = if group.path.is_empty() { "" } else { "/" };
        let path = format!("{}{slash}{name}", group.path);
        let mut is_named = false;
        for (wanted, is_found) in self.wanted.iter().zip(&mut self.is_found) {
            let groups = path.strip_suffix(wanted.as_str());
            if groups.is_some_and(|groups| groups.is_empty() || groups.ends_with('/'))
                && wanted.len() >= name.len()
            {
                *is_found = true;
                is_named = true;
            }
        }
        let most = if self.is_survey {
            MOST_SURVEYED
        } else {
            MOST_LISTED + 1
        };
        if self.met.len() < most && self.paths.insert(path.clone()) {
            self.met.push(WorkingLayer {
                path: path.clone(),
                kind,
                is_visible,
                objects: 0,
            });
        }
        Place {
            path,
            is_drawn: is_named || (group.is_drawn && is_visible),
            is_named,
        }
    }

    /// Fails if a name was not met.
    pub(crate) fn check(&self) -> Result<()> {
        let Some(missing) = self.is_found.iter().position(|is_found| !is_found) else {
            return Ok(());
        };
        let names: Vec<String> = self
            .met
            .iter()
            .take(MOST_LISTED)
            .map(|layer| quoted(&layer.path))
            .collect();
        let remedy = match self.met.len() {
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
    pub(crate) fn describe(&self) -> String {
        format!("layer {}", quoted(&self.path))
    }

    /// `obstacle` is what it has that is not drawn.
    pub(crate) fn refusal(&self, obstacle: &str, remedy: &str) -> Error {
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

pub(crate) fn too_deep() -> Error {
    Error::limit(format!(
        "its groups are nested over {DEEPEST_GROUP} deep; ungroup some"
    ))
}
