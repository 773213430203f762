//! One tile's load, as the workers see it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_128;

use super::Key;
use super::cache::Picture;
use crate::base::cancel::Cancel;
use crate::base::color::{Alpha, alpha_range};
use crate::base::error::{Result, contain};
use crate::base::image::Image;
use crate::map::{Map, TileData};

/// What the game's thread can change about a load that is under way.
#[derive(Default)]
pub(super) struct Ticket {
    pub(super) cancel: Cancel,
    urgency: AtomicU32,
}

impl Ticket {
    pub(super) fn urgency(&self) -> f32 {
        f32::from_bits(self.urgency.load(Relaxed))
    }

    pub(super) fn set_urgency(&self, urgency: f32) {
        self.urgency.store(urgency.to_bits(), Relaxed);
    }
}

pub(super) struct Job {
    pub(super) key: Key,
    pub(super) map: Map,
    pub(super) ticket: Arc<Ticket>,
    pub(super) alpha: Alpha,
    /// Memory to decode into, if some was spare.
    pub(super) buffer: Vec<u8>,
    /// The time spent on it so far, outside queues.
    pub(super) took: Duration,
}

/// A tile's pixels, ready to be uploaded.
pub(super) struct Decoded {
    pub(super) image: Image,
    pub(super) picture: Picture,
    pub(super) opaque: bool,
}

pub(super) struct Done {
    pub(super) key: Key,
    pub(super) ticket: Arc<Ticket>,
    pub(super) took: Duration,
    /// `None` for a fully transparent tile.
    pub(super) result: Result<Option<Decoded>>,
}

impl Decoded {
    pub(super) fn new(mut image: Image, alpha: Alpha) -> Option<Self> {
        let (least, greatest) = alpha_range(image.pixels());
        if least < 255 {
            alpha.apply(image.pixels_mut());
        }
        let hash = (greatest > 0).then(|| xxh3_128(image.pixels()))?;
        Some(Self {
            picture: [hash as u64, (hash >> 64) as u64],
            opaque: least == 255,
            image,
        })
    }
}

impl Job {
    pub(super) fn is_cancelled(&self) -> bool {
        self.ticket.cancel.is_cancelled()
    }

    pub(super) fn delay(&self) -> Duration {
        contain("the delay", || Ok(self.map.delay(self.key.tile))).unwrap_or_default()
    }

    pub(super) fn fetch(&self) -> Result<TileData> {
        self.map.fetch(self.key.tile, &self.ticket.cancel)
    }

    pub(super) fn decode(self, data: Result<TileData>) -> Done {
        let Self {
            key,
            map,
            ticket,
            alpha,
            buffer,
            took,
        } = self;
        let image = data.and_then(|data| map.decode(key.tile, data, || buffer));
        Done {
            key,
            ticket,
            took,
            result: image.map(|image| Decoded::new(image?, alpha)),
        }
    }
}
