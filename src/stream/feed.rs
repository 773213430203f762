//! The maps that a streamer shows, and what it has learnt of each.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::batch::Batch;
use crate::load::{Done, FeedId, Form, Key, Link, Source, Style};
use vastmap_core::base::image::Region;
use vastmap_map::{Map, Seen};

/// The novelty is a mean over about this many tiles.
const NOVELTY_MEMORY: f64 = 16.0;

/// A map that some layer shows.
pub(super) struct Feed {
    pub(super) id: FeedId,
    pub(super) source: Arc<Source>,
    pub(super) style: Style,
    /// The most bytes that its tiles may take, within the budget.
    pub(super) cap: Option<u64>,
    seen: Seen,
    pub(super) batch: Batch,
    pub(super) link: Link,
    /// Whether its tiles come encoded, so that a used buffer is worth keeping for the next.
    pub(super) is_encoded: bool,
    decode_seconds: f64,
    /// The share of its tiles that need a texture of their own, and how many tiles that is known from.
    novelty: f64,
    novelty_count: f64,
}

impl Feed {
    pub(super) fn new(id: FeedId, map: &Map, style: Style, link: Link) -> Self {
        let seen = map.changes().now();
        let source = Source::new(map, Form::Texture(map.texture_format(), style), link);
        source.freeze();
        Self {
            id,
            source: Arc::new(source),
            style,
            cap: None,
            seen,
            batch: Batch::default(),
            link,
            is_encoded: false,
            decode_seconds: 0.0,
            novelty: if looks_plain(map) { 0.0 } else { 1.0 },
            novelty_count: 1.0,
        }
    }

    pub(super) fn map(&self) -> &Map {
        &self.source.map
    }

    pub(super) fn has_changed(&self) -> bool {
        self.map().changes().now() != self.seen
    }

    /// The changes since the last call. A canvas's tiles are from then on made with exactly those.
    pub(super) fn take_changes(&mut self) -> Vec<Region> {
        // Another thread may draw between the two steps, but cannot keep the game here.
        const TRIES: usize = 4;
        let mut regions = Vec::new();
        for _ in 0..TRIES {
            let map = &self.source.map;
            regions.extend(map.changes().take(&mut self.seen, map.pyramid().size()));
            self.source.freeze();
            if !self.has_changed() {
                break;
            }
        }
        regions
    }

    /// What its tiles may take under its cap. One is kept free, as in the whole budget.
    pub(super) fn room(&self) -> Option<u64> {
        Some(self.cap?.saturating_sub(self.source.load_bytes()))
    }

    pub(super) fn tile_bytes(&self) -> u64 {
        self.map().texture_bytes()
    }

    pub(super) fn top(&self) -> Option<Key> {
        let tile = self.map().pyramid().top()?;
        Some(Key {
            feed: self.id,
            tile,
        })
    }

    /// Seconds from starting to read a tile to having its pixels, without the time in queues.
    pub(super) fn latency(&self) -> f64 {
        self.link.latency() + self.decode_seconds
    }

    pub(super) fn novelty(&self) -> f64 {
        self.novelty
    }

    pub(super) fn note_load(&mut self, done: &Done) {
        self.link = done.link;
        self.is_encoded |= done.was_encoded;
        if done.result.is_ok() {
            self.decode_seconds += (done.decode_time.as_secs_f64() - self.decode_seconds) * 0.1;
        }
    }

    pub(super) fn note_arrival(&mut self, needed_texture: bool) {
        self.novelty_count = (self.novelty_count + 1.0).min(NOVELTY_MEMORY);
        self.novelty += (f64::from(needed_texture) - self.novelty) / self.novelty_count;
    }
}

/// Whether the top tile is empty or of one colour, as the others then tend to be.
fn looks_plain(map: &Map) -> bool {
    map.decoded_top().is_some_and(|top| {
        let (texels, _) = top.map_or(&[][..], |image| image.pixels()).as_chunks::<4>();
        texels.iter().all(|texel| *texel == texels[0])
    })
}

/// Indexing by a layer's feed cannot fail: a feed goes only after its last layer.
#[derive(Default)]
pub(super) struct Feeds {
    feeds: Vec<Feed>,
    made: u32,
}

impl Feeds {
    pub(super) fn open(&mut self, map: &Map, style: Style, link: Link) -> FeedId {
        let id = self.new_id();
        self.feeds.push(Feed::new(id, map, style, link));
        id
    }

    pub(super) fn new_id(&mut self) -> FeedId {
        self.made += 1;
        FeedId(self.made)
    }

    pub(super) fn len(&self) -> usize {
        self.feeds.len()
    }

    pub(super) fn get(&self, id: FeedId) -> Option<&Feed> {
        let position = self.feeds.binary_search_by_key(&id, |feed| feed.id);
        Some(&self.feeds[position.ok()?])
    }

    /// For a walk that changes the streamer as it goes.
    pub(super) fn id_at(&self, position: usize) -> FeedId {
        self.feeds[position].id
    }

    pub(super) fn close(&mut self, id: FeedId) {
        self.feeds.retain(|feed| feed.id != id);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Feed> + Clone {
        self.feeds.iter()
    }

    pub(super) fn largest_load_bytes(&self) -> u64 {
        self.iter()
            .map(|feed| feed.source.load_bytes())
            .max()
            .unwrap_or(0)
    }

    pub(super) fn position(&self, id: FeedId) -> usize {
        let position = self.feeds.binary_search_by_key(&id, |feed| feed.id);
        position.expect("a feed outlives its layers and loads")
    }
}

impl Index<FeedId> for Feeds {
    type Output = Feed;

    fn index(&self, id: FeedId) -> &Feed {
        &self.feeds[self.position(id)]
    }
}

impl IndexMut<FeedId> for Feeds {
    fn index_mut(&mut self, id: FeedId) -> &mut Feed {
        let position = self.position(id);
        &mut self.feeds[position]
    }
}
