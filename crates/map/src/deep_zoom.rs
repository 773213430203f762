//! Deep Zoom descriptors: XML, or the JSON and JSONP that OpenSeadragon also takes.

use std::str::FromStr;
use std::sync::Arc;

use serde_json::Value;

use super::facts::Facts;
use super::folder::{Description, Folder};
use super::foreign;
use super::hashes::Hashes;
use super::layout::Layout;
use super::manifest::MAX_TEXT;
use vastmap_core::base::error::{At, Error, ErrorKind, Result};
use vastmap_core::base::names::Filter;
use vastmap_core::base::text::{self, Element};
use vastmap_core::codec::TileFormat;
use vastmap_core::grid::Pyramid;
use vastmap_core::io::{Caching, Store};

/// What vastmap knows besides is in comments, each with a key and its values.
const NOTE: &str = "<!-- vastmap ";

pub struct Descriptor {
    pub pyramid: Pyramid,
    pub extension: String,
    pub content_id: Option<String>,
    /// The root page of the tiles' hashes.
    pub hashes: Option<String>,
    pub filter: Option<Filter>,
    pub quality: Option<u8>,
    pub is_data: bool,
    /// Where it says that its tiles are.
    pub url: Option<String>,
}

impl Descriptor {
    /// Whether a file's first bytes look like one.
    pub fn starts(bytes: &[u8]) -> bool {
        let ascii = bytes.iter().filter(|byte| byte.is_ascii() && **byte != 0);
        let text: String = ascii.map(|byte| char::from(*byte)).collect();
        let names_size = text.contains("TileSize") || text.contains("/deepzoom/");
        TileFormat::sniff(bytes).is_none()
            && (text.contains("<Image") || (text.contains("Image") && names_size))
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = text::decode(bytes)?;
        let elements = match text.find('{') {
            Some(start) if !text.trim_start().starts_with('<') => json_elements(&text[start..])?,
            _ => text::xml_elements(&text)?,
        };
        if elements
            .first()
            .is_some_and(|root| root.name == "Collection")
        {
            return Err(Error::unsupported(
                "this is a Deep Zoom collection; name one of its images",
            ));
        }
        let image = find(&elements, "Image")?;
        let size = find(&elements, "Size")?;
        let extension: String = image.required("Format")?;
        // The extension becomes part of a path, so only the known ones pass.
        if !TileFormat::from_str(&extension).is_ok_and(|format| format != TileFormat::Auto) {
            let message = format!(
                "its tiles are \"{extension}\" files, which are not read; export it with PNG or JPEG tiles"
            );
            return Err(Error::unsupported(message));
        }
        let size = [whole_number(size, "Width")?, whole_number(size, "Height")?];
        let overlap = match image.text("Overlap") {
            Some(_) => whole_number(image, "Overlap")?,
            None => 0,
        };
        let pyramid = Pyramid::stepped(size, whole_number(image, "TileSize")?, overlap)?;
        let origin = note(&text, "origin").map_or(Ok([0; 2]), origin)?;
        Ok(Self {
            pyramid: pyramid.with_map_origin(origin),
            extension,
            content_id: note(&text, "content_id").map(str::to_owned),
            hashes: note(&text, "hashes").map(str::to_owned),
            filter: note(&text, "filter").and_then(|filter| filter.parse().ok()),
            quality: note(&text, "quality").and_then(|quality| quality.parse().ok()),
            is_data: note(&text, "data").is_some(),
            url: image
                .text("Url")
                .filter(|url| !url.is_empty())
                .map(str::to_owned),
        })
    }

    pub fn to_xml(&self) -> String {
        let [width, height] = self.pyramid.size();
        let step = self.pyramid.step();
        let overlap = self.pyramid.gutter();
        let extension = &self.extension;
        let [x, y] = self.pyramid.map_origin();
        let notes = [
            self.content_id
                .as_ref()
                .map(|id| format!("content_id {id}")),
            (self.filter == Some(Filter::Nearest)).then(|| "filter nearest".into()),
            self.quality.map(|quality| format!("quality {quality}")),
            self.is_data.then(|| "data true".into()),
            ([x, y] != [0; 2]).then(|| format!("origin {x} {y}")),
            self.hashes.as_ref().map(|root| format!("hashes {root}")),
        ];
        let comments = notes
            .iter()
            .flatten()
            .map(|note| format!("{NOTE}{note} -->\n"));
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
             <Image xmlns=\"http://schemas.microsoft.com/deepzoom/2008\" \
             Format=\"{extension}\" Overlap=\"{overlap}\" TileSize=\"{step}\">\n  \
             <Size Width=\"{width}\" Height=\"{height}\"/>\n</Image>\n{}",
            comments.collect::<String>()
        )
    }
}

fn note<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("{NOTE}{key} "))?;
    rest.split("-->").next().map(str::trim)
}

fn origin(values: &str) -> Result<[i64; 2]> {
    match values.split_once(' ').map(|(x, y)| (x.parse(), y.parse())) {
        Some((Ok(x), Ok(y))) => Ok([x, y]),
        _ => Err(Error::corrupt(
            "its origin is not two whole numbers; slice the map again",
        )),
    }
}

fn find<'a>(elements: &'a [Element], name: &str) -> Result<&'a Element> {
    let found = elements.iter().find(|element| element.name == name);
    found.ok_or_else(|| {
        Error::corrupt(format!(
            "there is no <{name}>, so this is not a Deep Zoom image; check the path"
        ))
    })
}

/// Some writers give a size as `600.0`.
fn whole_number(element: &Element, key: &str) -> Result<u32> {
    let number: f64 = element.required(key)?;
    if f64::from(number as u32) == number {
        return Ok(number as u32);
    }
    element.required(key)
}

/// The JSON mirrors the XML. What follows its one value is the end of a JSONP call.
fn json_elements(text: &str) -> Result<Vec<Element>> {
    let first = serde_json::Deserializer::from_str(text)
        .into_iter::<Value>()
        .next();
    let root = first
        .transpose()
        .map_err(|cause| Error::damaged_by("JSON", cause))?
        .unwrap_or_default();
    let objects = [("Image", &root["Image"]), ("Size", &root["Image"]["Size"])];
    let elements = objects.into_iter().filter_map(|(name, object)| {
        let attributes = object
            .as_object()?
            .iter()
            .filter_map(|(key, value)| match value {
                Value::String(text) => Some((key.clone(), text.clone())),
                Value::Number(number) => Some((key.clone(), number.to_string())),
                _ => None,
            });
        Some(Element::new(name, attributes.collect()))
    });
    Ok(elements.collect())
}

pub(super) async fn open(store: &Store, name: &str) -> Result<(Folder, Facts)> {
    let bytes = store
        .clone()
        .caching(Caching::Revalidate)
        .file(name, MAX_TEXT)
        .await?;
    open_with(store, name, bytes).await
}

/// `bytes` are the descriptor's.
pub(super) async fn open_with(
    store: &Store,
    name: &str,
    bytes: Vec<u8>,
) -> Result<(Folder, Facts)> {
    let descriptor = Descriptor::parse(&bytes).at(store.describe(name))?;
    if descriptor.hashes.is_some() {
        store.remember(name, &bytes).await;
    }
    let stored = descriptor.pyramid.down_to_one_texel();
    let hashes = descriptor
        .hashes
        .map(|root| Hashes::new(stored, &root).map(Arc::new));
    let folder = Folder {
        store: store.clone(),
        prefix: tile_prefix(store, name, descriptor.url.as_deref()),
        layout: Layout::DeepZoom,
        pyramid: descriptor.pyramid,
        deepest: stored.levels() - 1,
        extension: descriptor.extension,
        description: Some(Description {
            name: name.to_owned(),
            bytes: bytes.into(),
        }),
        planes: 1,
        hashes: hashes.transpose().at(store.describe(name))?,
        foreign: None,
    };
    if descriptor.content_id.is_some() {
        let format = folder.extension.parse()?;
        let facts = Facts {
            opaque: format == TileFormat::Jpeg,
            content_id: descriptor.content_id,
            filter: descriptor.filter,
            quality: descriptor.quality,
            is_data: descriptor.is_data,
            ..Facts::new(Layout::DeepZoom, format)
        };
        return Ok((folder, facts));
    }
    let (folder, facts) = foreign::levels::survey(folder).await?;
    let has_tiles = folder
        .foreign
        .as_ref()
        .is_some_and(|foreign| foreign.is_sparse);
    if let Some(url) = descriptor.url.filter(|_| !has_tiles) {
        let expected = store.describe(&folder.prefix);
        let message = format!(
            "its tiles are at \"{url}\", and are read only from beside it; copy them to {expected}"
        );
        return Err(Error::new(ErrorKind::NotFound, message)).at(store.describe(name));
    }
    Ok((folder, facts))
}

/// A stranger's `Url` is followed only within the descriptor's own folder. Of any other, the last part is tried there.
fn tile_prefix(store: &Store, name: &str, url: Option<&str>) -> String {
    let (folder, file_name) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
    let stem = file_name
        .rsplit_once('.')
        .map_or(file_name, |(stem, _)| stem);
    let usual = format!("{folder}{stem}_files/");
    let Some(url) = url.map(|url| url.trim_start_matches("./").trim_end_matches('/')) else {
        return usual;
    };
    let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.contains([':', '\\']);
    let is_inside = url.split('/').all(is_plain);
    let last = url.rsplit('/').next().filter(|last| is_plain(last));
    let Some(named) = (if is_inside { Some(url) } else { last }) else {
        return usual;
    };
    let named = format!("{folder}{named}/");
    let is_there = store
        .list(&named)
        .map_or(is_inside, |names| !names.is_empty());
    if is_there { named } else { usual }
}
