//! OpenRaster: a flattened picture, and a PNG for each layer.

use super::area::Area;
use super::blend::{self, Blend};
use super::layers::{self, Content, Layer};
use super::plane::{NextRow, Plane};
use super::request::Request;
use super::stack;
use super::xml::Node;
use super::zipped::{Entry, Zipped};
use crate::picture::{Depth, Model, Opening, Picture};
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::image::widen_to_rgba;
use vastmap_core::base::text::Element;

pub(super) const STACK: &str = "stack.xml";
const NORMAL: &str = "svg:src-over";
const REMEDY: &str = "merge it into a plain layer, or flatten the picture";
/// A PNG decoder's buffers, besides its rows.
const DECODER_BYTES: u64 = 512 << 10;

struct Reading<'a> {
    file: &'a mut Zipped,
    opening: Opening,
    warnings: Vec<String>,
}

pub(super) fn open(file: &mut Zipped, request: &Request<'_>) -> Result<Picture<'static>> {
    let name = file.name.clone();
    let image = file.xml(STACK, request.max_memory).at(&name)?;
    let [width, height] = ["w", "h"].map(|key| image.element.required(key).at(&name));
    let size = [width?, height?];
    if request.layers.is_empty()
        && !(request.is_data() && has_looks(&image))
        && let Some(picture) = file.merged(size, request.opening)?
    {
        return Ok(picture);
    }

    let mut reading = Reading {
        file,
        opening: Opening {
            threads: 1,
            ..request.opening
        },
        warnings: Vec::new(),
    };
    let root = image.child("stack");
    let layers = reading.layers(root.map_or(&[], |root| &root.children))?;
    let drawn = layers::choose(layers, request, REMEDY).at(&name)?;
    if drawn.is_empty() && request.layers.is_empty() {
        let message =
            "it has no flattened picture and no visible layer; show one, or name it with --layer";
        return Err(Error::unsupported(message)).at(&name);
    }
    let stored = stack::compose(drawn, size, Model::Rgba, Depth::Eight);
    let mut picture = Picture::from_stored(stored, name, request.opening)?;
    picture.warnings.append(&mut reading.warnings);
    Ok(picture)
}

/// Whether a visible layer has an opacity or a blend mode, which the flattened picture then has in its values.
fn has_looks(node: &Node) -> bool {
    let element = &node.element;
    let is_faded = element
        .optional("opacity")
        .is_ok_and(|opacity| opacity.unwrap_or(1.0) < 1.0);
    let is_blended = element
        .text("composite-op")
        .is_some_and(|mode| mode != NORMAL);
    element.text("visibility") != Some("hidden")
        && (is_faded || is_blended || node.children.iter().any(has_looks))
}

impl Reading<'_> {
    /// The file lists them from the top down.
    fn layers(&mut self, nodes: &[Node]) -> Result<Vec<Layer>> {
        nodes.iter().rev().map(|node| self.layer(node)).collect()
    }

    fn layer(&mut self, node: &Node) -> Result<Layer> {
        let element = &node.element;
        let opacity: f32 = element
            .optional("opacity")
            .at(&self.file.name)?
            .unwrap_or(1.0);
        let operation = element.text("composite-op").unwrap_or(NORMAL);
        let blend = Blend::named(operation.trim_start_matches("svg:"));
        let mut obstacle = None;
        if element.text("alpha-preserve") == Some("true") {
            obstacle = Some("inherited alpha".into());
        }
        let is_png = |source: &str| source.to_ascii_lowercase().ends_with(".png");
        let content = match (node.name(), element.text("src")) {
            ("stack", _) => Content::Group {
                layers: self.layers(&node.children)?,
                is_isolated: element.text("isolation") != Some("auto")
                    || blend != Ok(Blend::Normal)
                    || opacity < 1.0,
            },
            ("layer", Some(source)) if is_png(source) => {
                Content::Pixels(self.plane(element, source)?)
            }
            _ => {
                obstacle = Some("text, vector shapes or a filter".into());
                Content::Pixels(Plane::none())
            }
        };
        Ok(Layer {
            name: element.text("name").unwrap_or_default().to_owned(),
            is_visible: element.text("visibility") != Some("hidden"),
            opacity: if opacity.is_nan() {
                1.0
            } else {
                opacity.clamp(0.0, 1.0)
            },
            blend,
            is_clipped: false,
            masks: Vec::new(),
            obstacle,
            content,
        })
    }

    fn plane(&mut self, element: &Element, source: &str) -> Result<Plane> {
        let [x, y] = ["x", "y"].map(|key| element.optional::<i32>(key).at(&self.file.name));
        let corner = [x?, y?].map(|place| i64::from(place.unwrap_or(0)));
        let entry = self.file.entry(source).at(&self.file.name)?;
        let opening = self.opening;
        let mut picture = entry.picture(opening)?;
        self.warnings.append(&mut picture.warnings);
        let area = Area::new(corner, picture.size.map(i64::from));
        let bytes = picture.held.bytes.saturating_add(DECODER_BYTES);
        Ok(Plane::new(area, bytes, move || rows_of(&entry, opening)))
    }
}

fn rows_of(entry: &Entry, opening: Opening) -> Result<NextRow> {
    let mut picture = entry.picture(opening)?;
    let width = picture.size[0] as usize;
    let mut bytes = vec![0; width * 4];
    Ok(Box::new(move |colors| {
        picture.read(&mut bytes[..width * picture.channels])?;
        widen_to_rgba(&mut bytes, width, picture.channels);
        for (color, pixel) in colors.iter_mut().zip(bytes.as_chunks().0) {
            *color = blend::from_bytes(*pixel);
        }
        Ok(())
    }))
}
