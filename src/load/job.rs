//! One tile's load, as the workers see it: a read, then a decoding.

use std::sync::Arc;
use std::time::Duration;

use super::key::Key;
use super::link::Link;
use super::payload::{Form, Payload};
use super::source::Source;
use super::spares::Spares;
use super::ticket::Ticket;
use vastmap_core::base::color::Alpha;
use vastmap_core::base::error::{Error, ErrorKind, Result, contain};
use vastmap_core::base::task::finish;
use vastmap_core::codec::TextureFormat;
use vastmap_core::codec::apart::Fidelity;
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

    async fn payload(&self, data: Result<TileData>, spares: &Spares) -> Result<Payload> {
        let result = match data {
            _ if self.ticket.is_cancelled() => Err(cancelled()),
            Ok(TileData::Page(page)) => Ok(Payload::Page(page)),
            Ok(data) => self.picture(data, spares).await,
            Err(error) => Err(error),
        };
        result.map_err(|error| self.source.map.weigh(error))
    }

    async fn picture(&self, data: TileData, spares: &Spares) -> Result<Payload> {
        let (map, form, tile) = (&self.source.map, self.source.form, self.key.tile);
        let spare = || {
            // Spare buffers are kept for RGBA textures. Any other form would use them up.
            let is_plain = matches!(form, Form::Texture(TextureFormat::Rgba, _));
            let buffer = is_plain.then(|| spares.take()).flatten();
            buffer
                .filter(|buffer| buffer.len() == map.pyramid().tile_bytes())
                .unwrap_or_default()
        };
        let (channels, is_shown) = match form {
            Form::Texture(_, style) => (
                map.decode_channels(tile, &data).await?,
                style.alpha == Alpha::Premultiplied || map.is_opaque(),
            ),
            _ => (Vec::new(), false),
        };
        let fidelity = if is_shown {
            Fidelity::Shown
        } else {
            Fidelity::Exact
        };
        let image = map.decode(tile, data, fidelity, spare).await?;
        Payload::new(image, channels, map.pyramid().tile_size(), form).await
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

    /// Decodes on this thread.
    pub(super) fn decode(self, link: Link, spares: &Spares) -> Done {
        let (done, job) = (self.unfinished(link), self.job);
        Done {
            result: finish(job.payload(self.data, spares)),
            ..done
        }
    }

    #[cfg(target_os = "unknown")]
    pub(super) async fn decode_apart(self, link: Link, spares: Spares) -> Done {
        let (done, job) = (self.unfinished(link), self.job);
        Done {
            result: job.payload(self.data, &spares).await,
            ..done
        }
    }

    fn unfinished(&self, link: Link) -> Done {
        Done {
            key: self.job.key,
            ticket: self.job.ticket.clone(),
            result: Ok(Payload::Empty),
            is_for_stage: !matches!(self.job.source.form, Form::Texture(..)),
            was_encoded: matches!(self.data, Ok(TileData::Encoded(_))),
            decode_time: Duration::ZERO,
            link,
        }
    }
}

pub(super) fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "the tile is no longer wanted")
}
