//! `map.json`.

use serde::{Deserialize, Deserializer, Serialize};

use super::facts::Facts;
use super::hashes::Hashes;
use super::layout::Layout;
use super::parts::{Contents, Description, channels};
use vastmap_core::base::chunk::LEVELS;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::host::host;
use vastmap_core::base::text;
use vastmap_core::codec::TileFormat;
use vastmap_core::grid::Pyramid;

pub const MANIFEST: &str = "map.json";
/// The largest manifest or descriptor that is read.
pub(super) const MAX_TEXT: u64 = 1 << 20;

/// The keys in their written order. Unknown ones are ignored.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub vastmap: u64,
    pub layout: String,
    pub width: u32,
    pub height: u32,
    pub tile_size: u32,
    #[serde(default)]
    pub gutter: u32,
    pub levels: u8,
    pub format: String,
    /// Of WebP or mixed tiles, if those are lossy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quality: Option<u8>,
    #[serde(default)]
    pub filter: String,
    #[serde(default)]
    pub opaque: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub data: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: [i64; 2],
    #[serde(default, skip_serializing_if = "is_default")]
    pub channels: Vec<String>,
    /// Its objects and props.
    #[serde(
        default,
        deserialize_with = "parts_in_chunk",
        skip_serializing_if = "Option::is_none"
    )]
    pub parts: Option<Description>,
    pub content_id: Option<String>,
    /// In an archive, where the other pages of hashes begin among the tiles' data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hashes_at: Option<u64>,
    /// The root page of the tiles' hashes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hashes: Option<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn parts_in_chunk<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Description>, D::Error> {
    LEVELS.run(|| Option::deserialize(json)).unwrap_or(Ok(None))
}

impl Manifest {
    /// The newest format version.
    const VERSION: u64 = 3;

    /// The lowest version that can describe a map. `is_level` is whether it has channels, objects or props.
    pub fn version_for(layout: Layout, gutter: u32, format: TileFormat, is_level: bool) -> u64 {
        if is_level || format == TileFormat::Auto {
            3
        } else if layout == Layout::PmTiles && gutter > 0 {
            2
        } else {
            1
        }
    }

    /// Whether a text claims to be one. Other tools' metadata need not even be JSON.
    pub(super) fn is_marked(bytes: &[u8]) -> bool {
        bytes.windows(9).any(|word| word == b"\"vastmap\"")
    }

    /// The same as [`parse`](Self::parse), once a page has the code that a level needs.
    pub(super) async fn read(bytes: &[u8]) -> Result<Option<Self>> {
        if host().is_some() && text::decode(bytes)?.contains("\"parts\"") {
            LEVELS.load().await?;
        }
        Self::parse(bytes)
    }

    /// `None` for JSON that is not ours.
    pub fn parse(bytes: &[u8]) -> Result<Option<Self>> {
        let damaged = |cause: serde_json::Error| {
            Error::corrupt(format!(
                "the manifest is damaged ({cause}); slice the map again"
            ))
            .caused_by(cause)
        };
        let json: serde_json::Value =
            serde_json::from_str(&text::decode(bytes)?).map_err(damaged)?;
        // The version comes first, since a newer one may have changed any other key.
        match json.get("vastmap").map(serde_json::Value::as_u64) {
            None => Ok(None),
            Some(Some(version)) if version > Self::VERSION => Err(Error::unsupported(format!(
                "the map has format version {version}, and this vastmap reads up to {}; update vastmap",
                Self::VERSION
            ))),
            Some(_) => Self::deserialize(json).map(Some).map_err(damaged),
        }
    }

    pub fn to_json(&self) -> Result<String> {
        let json =
            serde_json::to_string_pretty(self).map_err(|cause| Error::usage(cause.to_string()))?;
        Ok(json + "\n")
    }

    pub(super) fn resolve(self) -> Result<(Pyramid, Facts, Option<Hashes>)> {
        let wrong = |cause: String| Error::corrupt(format!("the manifest is wrong: {cause}"));
        let usable = |error: Error| wrong(error.to_string());
        let layout: Layout = self.layout.parse().map_err(usable)?;
        let whole = Pyramid::new(self.width, self.height, self.tile_size)
            .and_then(|p| p.with_gutter(self.gutter));
        let whole = whole.map_err(usable)?.with_map_origin(self.origin);
        let pyramid = layout.streamed(whole, self.levels);
        if pyramid.levels() != self.levels || (self.gutter > 0 && !layout.traits().takes_gutter) {
            let Self { levels, gutter, .. } = self;
            return Err(wrong(format!(
                "this {layout} map cannot have {levels} levels and gutter {gutter}; slice it again"
            )));
        }
        let format = self.format.parse().map_err(usable)?;
        channels::check_names(&self.channels).map_err(usable)?;
        if (self.parts.is_some() || !self.channels.is_empty()) && !layout.takes_parts() {
            return Err(wrong(format!(
                "a {layout} map cannot have channels, objects or props; slice it again"
            )));
        }
        let contents = self
            .parts
            .and_then(|description| LEVELS.run(|| Contents::new(description, pyramid)))
            .transpose()?;
        let facts = Facts {
            channels: self.channels,
            contents: contents.map(Into::into),
            filter: self.filter.parse().ok(),
            quality: self.quality,
            is_data: self.data,
            opaque: self.opaque,
            content_id: self.content_id,
            ..Facts::new(layout, format)
        };
        let hashes = self
            .hashes
            .map(|root| Hashes::new(pyramid, &root))
            .transpose()?;
        Ok((pyramid, facts, hashes))
    }
}
