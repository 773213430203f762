//! OpenRaster: a flattened picture, and a PNG for each layer.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::area::Area;
use super::blend::{Blend, unknown_mode};
use super::krita;
use super::painting::{self, Content, Layer, Mode, Painting, Plane, PlaneSource, Tree};
use super::request::Request;
use super::xml::Node;
use super::zipped::Zipped;
use crate::picture::{Depth, Model, Opening, Picture};
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::text::Element;

pub(super) const STACK: &str = "stack.xml";
const REMEDY: &str = "merge it into a plain layer, or flatten the picture";
/// A PNG decoder's buffers, besides its rows.
const DECODER_BYTES: u64 = 512 << 10;

struct Reading<'a> {
    file: &'a mut Zipped,
    opening: Opening,
    /// Those of the layers that are drawn.
    warnings: Rc<RefCell<BTreeSet<String>>>,
}

pub(super) fn open(file: &mut Zipped, request: &Request<'_>) -> Result<Picture<'static>> {
    let name = file.name.clone();
    let mut reading = Reading::new(file, request);
    let (size, layers) = reading.tree(request.max_memory).at(&name)?;
    let warnings = reading.warnings;
    if request.selection.is_whole()
        && !(request.is_data() && painting::have_looks(&layers))
        && let Some(picture) = file.merged(size, request.opening)?
    {
        return Ok(picture);
    }
    let stack =
        painting::choose(&layers, request.selection, request.is_data(), REMEDY).at(&name)?;
    if stack.is_empty() && request.selection.is_whole() {
        let message =
            "it has no flattened picture and no visible layer; show one, or name it with --layer";
        return Err(Error::unsupported(message)).at(&name);
    }
    let stored = painting::compose(stack, size, Model::Rgba, Depth::Eight);
    let mut picture = Picture::from_stored(stored, name.clone(), request.opening)?;
    picture.warnings.extend(
        warnings
            .take()
            .iter()
            .map(|warning| format!("{name}: {warning}")),
    );
    Ok(picture)
}

pub(super) fn tree(file: &mut Zipped, request: &Request<'_>) -> Result<Tree> {
    Reading::new(file, request).tree(request.max_memory)
}

pub(super) fn painting(file: &mut Zipped, request: &Request<'_>) -> Result<Painting> {
    let (size, layers) = tree(file, request)?;
    Ok(Painting {
        size,
        layers,
        model: Model::Rgba,
        depth: Depth::Eight,
        profile: None,
        remedy: REMEDY,
    })
}

/// Krita writes its own names for the modes that the standard lacks.
fn mode(operation: &str) -> Mode {
    let blend = match operation.split_once(':') {
        Some(("krita", name)) => krita::blend(name),
        Some(("svg", name)) => Blend::named(name),
        _ => Blend::named(operation),
    };
    blend.ok_or_else(|| unknown_mode(operation))
}

impl<'a> Reading<'a> {
    fn new(file: &'a mut Zipped, request: &Request<'_>) -> Self {
        Self {
            file,
            opening: Opening {
                threads: 1,
                ..request.opening
            },
            warnings: Rc::default(),
        }
    }

    fn tree(&mut self, max_memory: u64) -> Result<Tree> {
        let image = self.file.xml(STACK, max_memory)?;
        let size = super::zipped::canvas_size(&image.element, ["w", "h"])?;
        Ok((
            size,
            self.layers(image.child("stack").map_or(&[], |root| &root.children))?,
        ))
    }

    /// The file lists them from the top down.
    fn layers(&mut self, nodes: &[Node]) -> Result<Vec<Layer>> {
        nodes.iter().rev().map(|node| self.layer(node)).collect()
    }

    fn layer(&mut self, node: &Node) -> Result<Layer> {
        let element = &node.element;
        let opacity = element
            .optional::<f32>("opacity")?
            .filter(|opacity| !opacity.is_nan());
        let opacity = opacity.map_or(1.0, |opacity| opacity.clamp(0.0, 1.0));
        let mode = mode(element.text("composite-op").unwrap_or("svg:src-over"));
        let is_png = |source: &str| source.to_ascii_lowercase().ends_with(".png");
        let mut obstacle = None;
        let content = match (node.name(), element.text("src")) {
            ("stack", _) => Content::Group {
                layers: self.layers(&node.children)?,
                is_isolated: element.text("isolation") != Some("auto")
                    || mode != Ok(Blend::Normal)
                    || opacity < 1.0,
            },
            ("layer", Some(source)) if is_png(source) => {
                Content::Pixels(self.plane(element, source)?)
            }
            _ => {
                obstacle = Some("text, vector shapes or a filter".into());
                Content::Pixels(PlaneSource::none())
            }
        };
        Ok(Layer {
            is_visible: element.text("visibility") != Some("hidden"),
            inherits_alpha: element.text("alpha-preserve") == Some("true"),
            opacity,
            mode,
            obstacle,
            ..Layer::plain(element.text("name").unwrap_or_default(), content)
        })
    }

    fn plane(&mut self, element: &Element, source: &str) -> Result<PlaneSource> {
        let corner = [element.optional::<i32>("x")?, element.optional("y")?]
            .map(|place| i64::from(place.unwrap_or(0)));
        let entry = self.file.entry(source);
        let (opening, warnings) = (self.opening, self.warnings.clone());
        Ok(PlaneSource::new(move || {
            let entry = entry.clone()?;
            let picture = entry.picture(opening)?;
            warnings.borrow_mut().extend(picture.warnings);
            let area = Area::new(corner, picture.size.map(i64::from));
            let bytes = picture.held.bytes.saturating_add(DECODER_BYTES);
            Ok(Plane::new(area, bytes, move || {
                Ok(Plane::rows_of(entry.picture(opening)?))
            }))
        }))
    }
}
