//! Krita's files, of which the flattened picture is read.

use super::request::Request;
use super::xml::Node;
use super::zipped::Zipped;
use crate::picture::Picture;
use vastmap_core::base::error::{At, Error, Result};

pub(super) const DOCUMENT: &str = "maindoc.xml";

pub(super) fn open(file: &mut Zipped, request: &Request<'_>) -> Result<Picture<'static>> {
    if !request.layers.is_empty() {
        let message =
            "a Krita file's layers are not read; for --layer, save it as OpenRaster (.ora) or .psd";
        return Err(Error::unsupported(message)).at(&file.name);
    }
    let size = canvas_size(file, request).at(&file.name)?;
    let message = "it has no flattened picture of its canvas; save it from Krita as .kra, not as an archival .krz";
    let picture = file.merged(size, request.opening)?;
    picture.ok_or_else(|| Error::unsupported(message).at(&file.name))
}

fn canvas_size(file: &mut Zipped, request: &Request<'_>) -> Result<[u32; 2]> {
    let document = file.xml(DOCUMENT, request.max_memory)?;
    let image = document.child("IMAGE");
    let image = image.ok_or_else(|| Error::damaged("file", "it describes no image"))?;
    if let Some(layer) = layer_with_looks(image).filter(|_| request.is_data()) {
        return Err(Error::unsupported(format!(
            "the layer {:?} has an opacity or a blend mode, which changes the data in the flattened picture; \
             set it to 100% and Normal, or save the file as OpenRaster (.ora)",
            layer.element.text("name").unwrap_or_default()
        )));
    }
    Ok([
        image.element.required("width")?,
        image.element.required("height")?,
    ])
}

fn layer_with_looks(node: &Node) -> Option<&Node> {
    let differs =
        |key: &str, plain: &str| node.element.text(key).is_some_and(|value| value != plain);
    if node.element.text("visible") == Some("0") {
        None
    } else if node.name() == "layer"
        && (differs("opacity", "255") || differs("compositeop", "normal"))
    {
        Some(node)
    } else {
        node.children.iter().find_map(layer_with_looks)
    }
}
