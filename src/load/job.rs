//! One tile's load, as the workers see it: a read, then a decoding.

use std::sync::Arc;
use std::time::Duration;

use super::key::Key;
use super::link::Link;
use super::payload::{Form, Payload};
use super::source::Source;
use super::spares::Spares;
use super::ticket::Ticket;
use vastmap_core::base::error::{Error, ErrorKind, Result, contain};
use vastmap_core::base::task::finish;
use vastmap_core::codec::TextureFormat;
use vastmap_map::TileData;

/// Like a real request, a [delayed](crate::Map::delayed) one keeps its place on the link when it is cancelled. Only
/// after this long does it give that up.
pub(super) const LONGEST_CANCELLED_DELAY: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct Job {
    key: Key,
    pub(super) source: Arc<Source>,
    pub(super) ticket: Arc<Ticket>,
    /// Whether it has claimed its ticket's memory.
    has_memory: bool,
}

/// A job whose read is over.
pub(super) struct Fetched {
    pub(super) job: Job,
    pub(super) data: Result<TileData>,
}

/// A job that a worker has let go of.
pub(crate) struct Done {
    pub(crate) key: Key,
    pub(crate) ticket: Arc<Ticket>,
    pub(crate) result: Result<Payload>,
    /// Whether a stage ordered it, for a sampler or for a level's pages.
    pub(crate) is_for_stage: bool,
    /// Whether it was decoded, and so could have used a spare buffer.
    pub(crate) was_encoded: bool,
    pub(crate) decode_time: Duration,
    /// The estimate for its source's link, with this read in it.
    pub(crate) link: Link,
}

impl Job {
    pub(crate) fn new(key: Key, source: Arc<Source>, ticket: Arc<Ticket>) -> Self {
        Self {
            key,
            source,
            ticket,
            has_memory: false,
        }
    }

    pub(super) fn begin(&mut self) {
        self.ticket.begin();
        // A read that a throttle models takes its share of the link even if it is cancelled during its delay.
        self.has_memory = self.source.map.throttle().is_some() && self.ticket.claim();
    }

    pub(super) fn delay(&self) -> Duration {
        contain("the delay", || Ok(self.source.map.delay(self.key.tile))).unwrap_or_default()
    }

    #[cfg(target_os = "unknown")]
    pub(super) async fn read(self) -> Fetched {
        let data = self.data().await;
        Fetched { job: self, data }
    }

    /// Reads on this thread.
    pub(super) fn fetch(self) -> Fetched {
        let data = finish(self.data());
        Fetched { job: self, data }
    }

    async fn data(&self) -> Result<TileData> {
        if !(self.has_memory || self.ticket.claim()) {
            return Err(cancelled());
        }
        let version = self.source.version();
        version.fetch(self.key.tile, self.ticket.flag()).await
    }
}

impl Fetched {
    /// The bytes that were read.
    pub(super) fn bytes(&self) -> usize {
        match &self.data {
            Ok(TileData::Encoded(bytes)) => bytes.len(),
            Ok(TileData::Pixels(image) | TileData::Planes(image, _)) => image.pixels().len(),
            Ok(TileData::Page(page)) => page.stored_bytes,
            _ => 0,
        }
    }

    /// Whether decoding is more than passing the result on.
    pub(super) fn needs_decoder(&self) -> bool {
        self.bytes() > 0 && !self.job.ticket.is_cancelled()
    }

    pub(super) fn decode(self, link: Link, spares: &Spares) -> Done {
        let Job {
            key,
            source,
            ticket,
            ..
        } = self.job;
        let was_encoded = matches!(self.data, Ok(TileData::Encoded(_)));
        let tile_bytes = source.map.pyramid().tile_bytes();
        let spare = || {
            // Spare buffers are kept for RGBA textures. Any other form would use them up.
            let is_plain = matches!(source.form, Form::Texture(TextureFormat::Rgba, _));
            is_plain
                .then(|| spares.take())
                .flatten()
                .filter(|buffer| buffer.len() == tile_bytes)
                .unwrap_or_default()
        };
        let data = if ticket.is_cancelled() {
            Err(cancelled())
        } else {
            self.data
        };
        let map = &source.map;
        let result = data.and_then(|data| {
            let channels = match (source.form, &data) {
                (_, TileData::Page(page)) => return Ok(Payload::Page(page.clone())),
                (Form::Texture(..), _) => map.decode_channels(key.tile, &data)?,
                _ => Vec::new(),
            };
            let image = map.decode(key.tile, data, spare)?;
            Ok(Payload::new(
                image,
                channels,
                map.pyramid().tile_size(),
                source.form,
            ))
        });
        let result = result.map_err(|error| map.weigh(error));
        Done {
            key,
            ticket,
            result,
            is_for_stage: !matches!(source.form, Form::Texture(..)),
            was_encoded,
            decode_time: Duration::ZERO,
            link,
        }
    }
}

pub(super) fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "the tile is no longer wanted")
}
