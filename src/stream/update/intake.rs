//! Takes finished loads in, and makes textures of them.

use std::time::Duration;

use crate::load::{Key, Payload, Texels};
use crate::stream::layer::LayerId;
use crate::stream::loads::Ready;
use crate::stream::stats::Event;
use crate::stream::streamer::Streamer;
use crate::stream::upload::{Tile, Uploader};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::host::host;
use vastmap_core::base::task::finish;
use vastmap_core::codec::TextureFormat;
use vastmap_core::grid::TileId;

impl<T> Streamer<T> {
    /// Returns whether a load has ended, or given its room back.
    pub(super) fn receive(&mut self, now: Duration) -> bool {
        let mut has_news = false;
        while let Some(done) = self.executor.poll() {
            self.totals.reads += 1;
            if done.is_for_stage {
                self.for_stage.push(done);
                continue;
            }
            if !self.loads.expects(done.key, &done.ticket) {
                has_news |= self.loads.see_off(&done.ticket, &mut self.residency);
                if let Ok(Payload::Texels(texels)) = done.result {
                    self.residency.discard(texels.into_data());
                }
                continue;
            }
            has_news = true;
            self.feeds[done.key.feed].note_load(&done);
            match done.result {
                Ok(payload) => self.loads.deliver(done.key, payload),
                Err(error) => {
                    self.loads.end(done.key, &mut self.residency);
                    self.fail(done.key, error.is_passing(), error, now);
                }
            }
        }
        has_news
    }

    /// Makes decoded tiles resident, the most urgent first, within the allowance. Returns whether there were any.
    pub(super) fn upload(&mut self, uploader: &mut impl Uploader<T>, now: Duration) -> bool {
        if !self.has_uploads() {
            return false;
        }
        self.loads.sort_ready();
        let began = self.executor.now();
        let mut uploaded = 0;
        while self.residency.fits(0)
            && self.may_upload(uploaded, began)
            && let Some(ready) = self
                .loads
                .next_ready(|key| !self.feeds[key.feed].batch.contains(key.tile))
        {
            uploaded += self.take_in(ready, uploader, now);
        }
        true
    }

    /// Whether a decoded tile waits that is in no batch.
    pub(in crate::stream) fn has_uploads(&self) -> bool {
        self.loads
            .has_ready(|key| !self.feeds[key.feed].batch.contains(key.tile))
    }

    /// Ends a load by making its tile resident. Returns the bytes that were uploaded.
    pub(super) fn take_in(
        &mut self,
        ready: Ready,
        uploader: &mut impl Uploader<T>,
        now: Duration,
    ) -> u64 {
        let key = ready.key;
        let is_first = self.residency.tiles.get(key).is_none();
        let bytes = self.admit(key, &ready.payload, uploader, now);
        if ready.is_outdated {
            self.outdate_tile(key);
        }
        self.residency.free(ready.reservation);
        let feed = &mut self.feeds[key.feed];
        if is_first {
            feed.note_arrival(bytes > 0);
        }
        if let Payload::Texels(texels) = ready.payload {
            if feed.is_encoded && texels.format == TextureFormat::Rgba {
                self.residency.recycle(texels.into_data());
            } else {
                self.residency.discard(texels.into_data());
            }
        }
        bytes
    }

    fn may_upload(&self, uploaded: u64, began: Duration) -> bool {
        let has_bytes_left = uploaded < self.options.upload_bytes;
        uploaded == 0 || (has_bytes_left && self.executor.now() - began < self.options.upload_time)
    }

    /// Uploads the top tiles that were decoded when their maps were opened, whatever the allowance.
    pub(super) fn seat_tops(&mut self, uploader: &mut impl Uploader<T>, now: Duration) {
        while let Some((key, payload)) = self.next_top(now) {
            self.loads.cancel(key, &mut self.residency, now);
            self.meet_budget(self.feeds[key.feed].tile_bytes(), now);
            self.admit(key, &payload, uploader, now);
            if self.feeds[key.feed].map().changes().has_any() {
                self.residency.tiles.outdate_one(key);
            }
            self.agenda.is_dirty = true;
        }
    }

    /// That of a map which has changed since it was opened is good only while there is none.
    fn next_top(&self, now: Duration) -> Option<(Key, Payload)> {
        self.feeds.iter().find_map(|feed| {
            let is_wanting = |key: &Key| match self.residency.tiles.get(*key) {
                Some(resident) => resident.is_outdated && !feed.map().changes().has_any(),
                None => true,
            };
            let key = feed.top().filter(is_wanting)?;
            self.failures
                .allowed_from(key, true)
                .filter(|time| *time <= now)?;
            let map = feed.map();
            // A page's worker compresses, and so that goes the way of any other tile.
            let image = map
                .decoded_top()
                .filter(|_| host().is_none() || map.texture_format() == TextureFormat::Rgba)?;
            let payload = Payload::new(
                image.cloned(),
                map.top_channels().to_vec(),
                map.pyramid().tile_size(),
                feed.source.form,
            );
            Some((key, finish(payload).ok()?))
        })
    }

    /// Makes a tile resident. Returns the bytes that were uploaded for it.
    fn admit(
        &mut self,
        key: Key,
        payload: &Payload,
        uploader: &mut impl Uploader<T>,
        now: Duration,
    ) -> u64 {
        let texels = match payload {
            Payload::Texels(texels) => Some(texels),
            _ => None,
        };
        let new = texels.filter(|texels| self.residency.texture(texels.digest).is_none());
        let bytes = new.map_or(0, Texels::bytes);
        if let Some(texels) = new
            && let Err(error) = self.make_texture(key, texels, uploader)
        {
            let error = error.at(format_args!("the texture for tile {}", key.tile));
            self.fail(key, true, error, now);
            return bytes;
        }
        self.residency
            .insert(key, texels.map(|texels| texels.digest), now);
        if !self.plan.contains(key) {
            self.residency.tiles.mark_unwanted(key, now);
        }
        self.failures.forget(key);
        self.totals.tiles_loaded += 1;
        self.tell(key, |layer, tile| Event::Loaded { layer, tile });
        bytes
    }

    fn make_texture(
        &mut self,
        key: Key,
        texels: &Texels,
        uploader: &mut impl Uploader<T>,
    ) -> Result<()> {
        // For a moment, the pixels and their texture both exist.
        self.residency.evict_for(texels.bytes());
        self.hand_back(uploader);
        let source = self.feeds[key.feed].source.clone();
        let channels = texels
            .channels
            .iter()
            .zip(source.map.channels())
            .map(|(texels, name)| (texels, Some(name.as_str())));
        let mut planes = Vec::with_capacity(1 + texels.channels.len());
        for (texels, channel) in [(texels, None)].into_iter().chain(channels) {
            let tile = Tile {
                id: key.tile,
                texels,
                channel,
            };
            let texture = uploader.create(tile).or_else(|_| {
                self.residency.evict_for(u64::MAX);
                self.hand_back(uploader);
                uploader.create(tile)
            });
            match texture {
                Ok(texture) => planes.push(texture),
                Err(error) => {
                    planes
                        .into_iter()
                        .for_each(|texture| uploader.release(texture));
                    return Err(error);
                }
            }
        }
        self.residency
            .add_texture(texels.digest, planes, texels.bytes());
        self.totals.uploads += 1;
        Ok(())
    }

    /// Gives the uploader the textures that are no longer used, and reports the evictions.
    pub(super) fn hand_back(&mut self, uploader: &mut impl Uploader<T>) {
        for texture in self.residency.released.drain(..) {
            uploader.release(texture);
        }
        let mut evicted = std::mem::take(&mut self.residency.evicted);
        self.totals.evictions += evicted.len() as u64;
        for key in evicted.drain(..) {
            self.tell(key, |layer, tile| Event::Evicted { layer, tile });
        }
        self.residency.evicted = evicted;
    }

    fn fail(&mut self, key: Key, is_passing: bool, error: Error, now: Duration) {
        self.agenda.is_dirty = true;
        // An old version stands in for a tile that is on its way, and not for one that is lost.
        if !is_passing && !self.residency.tiles.is_current(key) {
            self.residency.evict(key);
        }
        if self.failures.note(key, error.clone(), is_passing, now) {
            self.tell(key, |layer, tile| Event::Failed { layer, tile, error });
        }
    }

    fn tell(&mut self, key: Key, event: impl FnOnce(LayerId, TileId) -> Event) {
        let layer = self.layers.iter().find(|layer| layer.feed == key.feed);
        self.events
            .extend(layer.map(|layer| event(layer.id, key.tile)));
    }
}
