//! Deep Zoom descriptors.

use super::folder::Folder;
use super::manifest::MAX_TEXT;
use super::probe::Probe;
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

pub(super) async fn open(store: Store, name: &str) -> Result<Map> {
    let bytes = store.file(name, MAX_TEXT).await?;
    let descriptor = Descriptor::parse(&bytes).at(store.describe(name))?;
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let mut folder = Folder {
        store,
        prefix: format!("{stem}_files/"),
        layout: Layout::DeepZoom,
        pyramid: descriptor.pyramid,
        deepest: descriptor.pyramid.down_to_one_texel().levels() - 1,
        extension: descriptor.extension,
        sparse: false,
    };
    if descriptor.content_id.is_none() {
        find_levels(&mut folder).await?;
    }
    folder.into_foreign_map(descriptor.content_id).await
}

/// The descriptor does not say whether libvips left out the smallest levels and numbered the rest from 0.
async fn find_levels(folder: &mut Folder) -> Result<()> {
    let store = folder.store.clone();
    let mut probe = Probe::new(&store);
    let levels = folder.pyramid.levels();
    let deepest = folder.deepest;
    let is_complete = has_level(&mut probe, folder, deepest).await?
        || (deepest > levels && has_level(&mut probe, folder, deepest - 1).await?);
    if is_complete {
        return Ok(());
    }
    if has_level(&mut probe, folder, levels - 1).await? {
        folder.deepest = levels - 1;
    } else if has_level(&mut probe, folder, 0).await? {
        folder.deepest = 0;
        folder.pyramid = folder.pyramid.with_levels(1);
    }
    probe.confirm().await
}

async fn has_level(probe: &mut Probe<'_>, folder: &Folder, level: u8) -> Result<bool> {
    let name = format!("{}{level}/0_0.{}", folder.prefix, folder.extension);
    probe.exists(&name).await
}
