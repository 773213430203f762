//! What becomes of each layer: it is drawn on the ground, as the editor shows it or because it is named; it gives props or objects; or
//! it is left out.

use rustc_hash::FxHashSet;

use super::contents::{LayerKind, WorkingLayer};
use super::request::Selection;
use vastmap_core::base::error::{Error, ErrorKind, Result};

pub(crate) const DEEPEST_GROUP: usize = 48;
const LONGEST_NAME: usize = 256;
const MOST_LISTED: usize = 200;
const MOST_SURVEYED: usize = 1 << 16;

pub(crate) struct Choice<'a> {
    selection: Selection<'a>,
    /// The names that no layer has had yet.
    missing: Vec<&'a str>,
    /// The kind of layer that gives objects.
    object_kind: LayerKind,
    /// A layer of another kind that was named for its objects.
    misnamed: Option<String>,
    /// Whether the layers are only listed.
    is_survey: bool,
    draws_pixels: bool,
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
    pub(crate) gives_props: bool,
    pub(crate) gives_objects: bool,
    /// Whether it or its group is named to be left out.
    pub(crate) is_left_out: bool,
}

impl<'a> Choice<'a> {
    pub(crate) fn new(selection: Selection<'a>, object_kind: LayerKind) -> Self {
        let lists = [
            selection.layers,
            selection.without,
            selection.props,
            selection.objects,
        ];
        Self {
            selection,
            missing: lists.into_iter().flatten().map(String::as_str).collect(),
            object_kind,
            misnamed: None,
            is_survey: false,
            draws_pixels: false,
            met: Vec::new(),
            paths: FxHashSet::default(),
        }
    }

    /// Draws nothing.
    pub(crate) fn survey() -> Self {
        Self {
            is_survey: true,
            ..Self::new(Selection::default(), LayerKind::Objects)
        }
    }

    pub(crate) fn into_layers(self) -> Vec<WorkingLayer> {
        self.met
    }

    pub(crate) fn root(&self) -> Place {
        Place {
            path: String::new(),
            is_drawn: self.selection.layers.is_empty() && !self.is_survey,
            is_named: false,
            gives_props: false,
            gives_objects: false,
            is_left_out: false,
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
        let is_its = |wanted: &str| {
            let groups = path
                .strip_suffix(wanted)
                .filter(|_| wanted.len() >= name.len());
            groups.is_some_and(|groups| groups.is_empty() || groups.ends_with('/'))
        };
        self.missing.retain(|wanted| !is_its(wanted));
        let Selection {
            layers,
            without,
            props,
            objects,
        } = self.selection;
        let [is_named, is_unwanted, for_props, for_objects] = [layers, without, props, objects]
            .map(|names| names.iter().any(|wanted| is_its(wanted)));
        let may_have_objects = kind == self.object_kind || kind == LayerKind::Group;
        if for_objects && !may_have_objects {
            self.misnamed = Some(path.clone());
        }
        let is_chosen =
            |itself: bool, by_group: bool| !is_unwanted && (itself || (by_group && is_visible));
        let gives_objects = is_chosen(for_objects, group.gives_objects) && may_have_objects;
        // A layer that is named for one use is not given another by its group.
        let gives_props = is_chosen(for_props, group.gives_props && !is_named && !for_objects);
        let is_taken = gives_props || (gives_objects && kind != LayerKind::Group);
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
        let is_drawn = is_chosen(is_named, group.is_drawn) && !is_taken;
        self.draws_pixels |= is_drawn && kind == LayerKind::Pixels;
        Place {
            path,
            is_drawn,
            is_named: is_named && !is_taken && !is_unwanted,
            gives_props,
            gives_objects,
            is_left_out: is_unwanted || group.is_left_out,
        }
    }

    /// Whether a layer of pixels is among those that are drawn.
    pub(crate) fn draws_pixels(&self) -> bool {
        self.draws_pixels
    }

    /// Fails if a name was not met.
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(path) = &self.misnamed {
            let message = format!(
                "layer {} has no objects; name an object layer, or for cut-outs use --props",
                quoted(path)
            );
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        let Some(missing) = self.missing.first() else {
            return Ok(());
        };
        let names: Vec<String> = self
            .met
            .iter()
            .take(MOST_LISTED)
            .map(|layer| quoted(&layer.path))
            .collect();
        let remedy = match self.met.len() {
            0 => "it has none, so leave out the option that names it".into(),
            1..=MOST_LISTED => format!("choose from {}", names.join(", ")),
            _ => format!("choose from {} and others", names.join(", ")),
        };
        let sought = if missing.contains('.') {
            "layer or file"
        } else {
            "layer"
        };
        let message = format!("there is no {sought} {}; {remedy}", quoted(missing));
        Err(Error::new(ErrorKind::NotFound, message))
    }
}

impl Place {
    pub(crate) fn needs_pixels(&self) -> bool {
        self.is_drawn || self.gives_props
    }

    /// Whether an option keeps it off the ground.
    pub(crate) fn is_taken(&self) -> bool {
        !self.is_drawn && (self.is_left_out || self.gives_props || self.gives_objects)
    }

    /// A prop is drawn as a plain sprite.
    pub(crate) fn refusal_to_blend(&self) -> Error {
        Error::unsupported(format!(
            "{} has a blend mode, which a prop cannot have; set it to normal, or name only the other layers with --props",
            self.describe()
        ))
    }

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
