//! Deep Zoom descriptors.

use super::folder::Folder;
use super::manifest::MAX_TEXT;
use super::{Layout, Map};
use crate::base::error::{At, Error, Result};
use crate::base::text;
use crate::codec::TileFormat;
use crate::grid::Pyramid;
use crate::io::Store;

const CONTENT_ID: &str = "<!-- vastmap content_id ";

pub(crate) struct Descriptor {
    pub(crate) pyramid: Pyramid,
    pub(crate) extension: String,
    pub(crate) content_id: Option<String>,
}

impl Descriptor {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        let xml = text::decode(bytes)?;
        let elements = text::xml_elements(&xml)?;
        let find = |name: &str| {
            let lacking = || {
                Error::corrupt(format!(
                    "there is no <{name}>, so this is not a Deep Zoom image; check the path"
                ))
            };
            elements
                .iter()
                .find(|element| element.name == name)
                .ok_or_else(lacking)
        };
        let (image, size) = (find("Image")?, find("Size")?);
        let extension: String = image.required("Format")?;
        // The extension becomes part of a path, so only the known ones pass.
        extension
            .parse::<TileFormat>()
            .map_err(|error| Error::unsupported(error.to_string()))?;
        let size = [size.required("Width")?, size.required("Height")?];
        let pyramid = Pyramid::stepped(
            size,
            image.required("TileSize")?,
            image.optional("Overlap")?.unwrap_or(0),
        )?;
        let content_id = xml
            .split_once(CONTENT_ID)
            .and_then(|(_, rest)| rest.split_whitespace().next());
        Ok(Self {
            pyramid,
            extension,
            content_id: content_id.map(str::to_owned),
        })
    }

    #[cfg(feature = "slice")]
    pub(crate) fn to_xml(&self) -> String {
        let Self {
            pyramid,
            extension,
            content_id,
        } = self;
        let ([width, height], step, overlap) = (pyramid.size(), pyramid.step(), pyramid.gutter());
        let content_id = content_id
            .as_ref()
            .map(|id| format!("{CONTENT_ID}{id} -->\n"))
            .unwrap_or_default();
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
             <Image xmlns=\"http://schemas.microsoft.com/deepzoom/2008\" \
             Format=\"{extension}\" Overlap=\"{overlap}\" TileSize=\"{step}\">\n  \
             <Size Width=\"{width}\" Height=\"{height}\"/>\n</Image>\n{content_id}"
        )
    }
}

pub(super) fn open(store: Store, name: &str) -> Result<Map> {
    let descriptor = Descriptor::parse(&store.file(name, MAX_TEXT)?).at(store.describe(name))?;
    let Descriptor {
        mut pyramid,
        extension,
        content_id,
    } = descriptor;
    let prefix = format!(
        "{}_files/",
        name.rsplit_once('.').map_or(name, |(stem, _)| stem)
    );

    // The descriptor does not say whether libvips left out the smallest levels and numbered the rest from 0.
    let has = |level: u8| store.exists(&format!("{prefix}{level}/0_0.{extension}"));
    let (mut deepest, levels) = (pyramid.down_to_one_texel().levels() - 1, pyramid.levels());
    if content_id.is_none() && !has(deepest)? && !(deepest > levels && has(deepest - 1)?) {
        if has(levels - 1)? {
            deepest = levels - 1;
        } else if has(0)? {
            (deepest, pyramid) = (0, pyramid.with_levels(1));
        }
    }
    Folder {
        store,
        prefix,
        layout: Layout::DeepZoom,
        pyramid,
        deepest,
        extension,
        sparse: false,
    }
    .into_foreign_map(content_id)
}
