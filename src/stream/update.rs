//! One frame's work.

use std::time::Duration;

use super::cover::cover;
use super::job::Decoded;
use super::planner::Want;
use super::upload::Closure;
use super::{Event, Key, Streamer, Tile, Uploader};
use crate::base::error::Error;

/// Transparent and identical tiles take no room, so their number is limited apart from the budget.
const MAX_UNWANTED: usize = 1 << 14;
const MAX_FAILURES: usize = 1 << 16;
/// The most loads for one map at once, for prefetching and for what is in view. The dispatcher searches them.
const MAX_LOADS: [usize; 2] = [256, 1024];
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// A streamer in the middle of an update.
struct Frame<'a, T, U> {
    streamer: &'a mut Streamer<T>,
    uploader: &'a mut U,
    now: Duration,
    /// Whether a tile came or went since the views were covered.
    cover_is_stale: bool,
}

impl<T> Streamer<T> {
    /// Does one frame's work: takes in finished tiles, decides what to draw, and asks for what will be needed.
    /// `make_texture` runs once for each distinct picture. This never touches a file, decodes or waits.
    pub fn update(&mut self, make_texture: impl FnMut(Tile<'_>) -> T) {
        self.update_with(&mut Closure(make_texture));
    }

    /// Like [`update`](Self::update), for textures whose making can fail or that must be handed back.
    pub fn update_with(&mut self, uploader: &mut impl Uploader<T>) {
        self.begin();
        self.step(uploader);
    }

    /// Forgets what the last update had to tell.
    pub(super) fn begin(&mut self) {
        self.events.clear();
        self.layers
            .iter_mut()
            .for_each(|layer| layer.previous = layer.visible.clone());
    }

    pub(super) fn step(&mut self, uploader: &mut impl Uploader<T>) {
        let mut frame = Frame {
            now: self.clock.now(),
            streamer: self,
            uploader,
            cover_is_stale: false,
        };
        frame.observe_cameras();
        frame.receive();
        if frame.has_news() {
            frame.drop_unused_maps();
            frame.require_what_is_seen();
            frame.upload();
            frame.cover();
            frame.look_ahead();
            frame.let_go_of_the_unwanted();
            frame.meet_budget(0);
            frame.seat_tops();
            frame.request();
            if frame.cover_is_stale {
                frame.cover();
                frame.streamer.dirty = true;
            }
        }
        frame.expire();
        self.loads.flush();
        self.totals.peak_bytes = self.totals.peak_bytes.max(self.used());
    }

    pub(super) fn used(&self) -> u64 {
        self.cache.bytes() + self.loads.bytes()
    }
}

impl<T, U: Uploader<T>> Frame<'_, T, U> {
    fn observe_cameras(&mut self) {
        for layer in self
            .streamer
            .layers
            .iter_mut()
            .filter(|layer| !layer.hidden)
        {
            let periods =
                [0, 1].map(|axis| layer.wrap[axis].then(|| layer.pyramid.size()[axis].into()));
            self.streamer.dirty |= layer.motion.observe(layer.view, self.now, periods);
        }
    }

    fn receive(&mut self) {
        while let Some(done) = self.streamer.loads.poll(self.now) {
            let Streamer {
                loads,
                feeds,
                dirty,
                ..
            } = self.streamer;
            let (Some(load), Some(feed)) = (
                loads.active.get_mut(&done.key),
                feeds.iter_mut().find(|feed| feed.id == done.key.feed),
            ) else {
                continue;
            };
            *dirty = true;
            match done.result {
                Ok(decoded) => {
                    feed.observe_latency(done.took);
                    load.decoded = Some(decoded);
                }
                Err(error) => {
                    let pause = error.retry_after().unwrap_or_default().min(LONGEST_PAUSE);
                    feed.paused_until = feed.paused_until.max(self.now + pause);
                    loads.end(done.key);
                    self.fail(done.key, error.is_passing(), error);
                }
            }
        }
    }

    fn has_news(&mut self) -> bool {
        std::mem::take(&mut self.streamer.dirty)
            | self
                .streamer
                .retry_at
                .take_if(|at| *at <= self.now)
                .is_some()
    }

    fn drop_unused_maps(&mut self) {
        while let Some(index) = self.streamer.feeds.iter().position(|feed| {
            self.streamer
                .layers
                .iter()
                .all(|layer| layer.feed != feed.id)
        }) {
            let feed = self.streamer.feeds.remove(index).id;
            self.streamer.loads.forget(feed);
            for key in self
                .streamer
                .cache
                .keys()
                .filter(|key| key.feed == feed)
                .collect::<Vec<_>>()
            {
                self.evict(key);
            }
        }
    }

    fn require_what_is_seen(&mut self) {
        let Streamer {
            plan,
            feeds,
            layers,
            options,
            ..
        } = self.streamer;
        plan.require(feeds, layers, options.budget);
        self.streamer.missing.clear();
        self.note_wants(0);
    }

    fn look_ahead(&mut self) {
        let Streamer {
            plan,
            feeds,
            layers,
            options,
            loads,
            ..
        } = self.streamer;
        plan.look_ahead(feeds, layers, options.prefetch, |key| {
            loads.failures.contains_key(&key)
        });
        self.note_wants(self.streamer.plan.required);
    }

    /// Sorts the wants from `first` on into resident, loading and missing.
    fn note_wants(&mut self, first: usize) {
        let Streamer {
            plan,
            cache,
            loads,
            missing,
            ..
        } = self.streamer;
        for (index, want) in plan.wants.iter().enumerate().skip(first) {
            if !cache.mark_wanted(want.key) {
                match loads.active.get(&want.key) {
                    Some(load) => load.ticket.set_urgency(want.urgency),
                    None => missing.push((*want, index < plan.required)),
                }
            }
        }
    }

    /// Makes textures of decoded tiles, the most urgent first, within the allowance.
    fn upload(&mut self) {
        let mut ready = std::mem::take(&mut self.streamer.scratch);
        let decoded = self
            .streamer
            .loads
            .active
            .iter()
            .filter(|(_, load)| load.decoded.is_some());
        ready.extend(decoded.map(|(&key, load)| Want {
            key,
            urgency: load.ticket.urgency(),
        }));
        ready.sort_unstable_by(|a, b| a.urgency.total_cmp(&b.urgency).then(a.key.cmp(&b.key)));
        let (start, mut bytes) = (self.streamer.clock.now(), 0);
        for Want { key, .. } in ready.drain(..) {
            let Streamer { options, clock, .. } = &*self.streamer;
            let spent = bytes > 0
                && (bytes >= options.upload_bytes || clock.now() - start >= options.upload_time);
            if spent || self.streamer.used() > options.budget {
                self.streamer.dirty = true;
                break;
            }
            let decoded = self
                .streamer
                .loads
                .end(key)
                .and_then(|load| load.decoded)
                .flatten();
            bytes += self.admit(key, decoded.as_ref());
            let Some(buffer) = decoded.map(|decoded| decoded.image.into_pixels()) else {
                continue;
            };
            if self.streamer.loads.wants_spare() && self.evict_unwanted_for(buffer.len() as u64) {
                self.streamer.loads.keep_spare(buffer);
            } else {
                self.streamer.loads.discard(buffer);
            }
        }
        self.streamer.scratch = ready;
    }

    /// Makes a tile resident. Returns the bytes that were uploaded for it.
    fn admit(&mut self, key: Key, decoded: Option<&Decoded>) -> u64 {
        let mut bytes = 0;
        if let Some(decoded) =
            decoded.filter(|decoded| self.streamer.cache.texture(decoded.picture).is_none())
        {
            let tile = Tile {
                id: key.tile,
                image: &decoded.image,
                opaque: decoded.opaque,
                alpha: self.streamer.options.alpha,
            };
            bytes = tile.pixels().len() as u64;
            let texture = self.uploader.create(tile).or_else(|_| {
                self.evict_unwanted_for(u64::MAX);
                self.uploader.create(tile)
            });
            match texture {
                Ok(texture) => self
                    .streamer
                    .cache
                    .add_texture(decoded.picture, texture, bytes),
                Err(error) => {
                    self.fail(
                        key,
                        true,
                        error.at(format_args!("the texture for tile {}", key.tile)),
                    );
                    self.streamer.dirty = true;
                    return bytes;
                }
            }
            self.streamer.totals.uploads += 1;
        }
        if let Some(replaced) = self
            .streamer
            .cache
            .insert(key, decoded.map(|decoded| decoded.picture))
        {
            self.uploader.release(replaced);
        }
        self.streamer.loads.failures.remove(&key);
        self.streamer.totals.tiles_loaded += 1;
        self.tell(key, |layer, tile| Event::Loaded { layer, tile });
        bytes
    }

    fn cover(&mut self) {
        let Streamer {
            layers,
            cache,
            plan,
            totals,
            ..
        } = self.streamer;
        totals.tiles_drawn += layers
            .iter_mut()
            .map(|layer| cover(layer, cache, plan))
            .sum::<u64>();
        for &key in &plan.fallbacks {
            cache.mark_wanted(key);
        }
        self.cover_is_stale = false;
    }

    fn let_go_of_the_unwanted(&mut self) {
        let Streamer {
            plan,
            cache,
            loads,
            totals,
            ..
        } = self.streamer;
        for &key in plan.wanted_before.difference(&plan.wanted) {
            cache.mark_unwanted(key, self.now);
            totals.cancellations += u64::from(loads.cancel(key));
        }
        if loads.failures.len() > MAX_FAILURES {
            loads.failures.retain(|key, _| plan.wanted.contains(key));
        }
    }

    /// Frees `extra` bytes whatever it takes: unwanted tiles and spare buffers, then loads, and last of all fallbacks.
    fn meet_budget(&mut self, extra: u64) {
        while !self.make_room(extra) {
            let loads = self
                .streamer
                .loads
                .active
                .iter()
                .map(|(key, load)| (*key, load.ticket.urgency()));
            if let Some((key, _)) = loads.max_by(|a, b| a.1.total_cmp(&b.1)) {
                self.streamer.loads.cancel(key);
                self.streamer.totals.cancellations += 1;
                self.streamer.dirty = true;
            } else if !self.shed_fallback() {
                return;
            }
        }
    }

    /// Uploads the top tiles that were decoded when their maps were opened, whatever the allowance.
    fn seat_tops(&mut self) {
        for index in 0..self.streamer.feeds.len() {
            let Streamer {
                feeds,
                cache,
                loads,
                options,
                ..
            } = &*self.streamer;
            let due = |key: &Key| {
                !cache.is_current(*key) && loads.allowed_from(*key).is_some_and(|at| at <= self.now)
            };
            let (Some(key), Some(image)) = (
                feeds[index].top().filter(due),
                feeds[index].map.decoded_top(),
            ) else {
                continue;
            };
            let decoded = image.and_then(|image| Decoded::new(image.clone(), options.alpha));
            self.meet_budget(feeds[index].tile_bytes());
            self.admit(key, decoded.as_ref());
            self.cover_is_stale = true;
        }
    }

    /// Starts loading the missing tiles, the most urgent first, as far as there is room.
    fn request(&mut self) {
        let mut missing = std::mem::take(&mut self.streamer.missing);
        missing.sort_unstable_by(|a, b| a.0.urgency.total_cmp(&b.0.urgency));
        let Streamer {
            feeds,
            loads,
            retry_at,
            ..
        } = self.streamer;
        feeds.iter_mut().for_each(|feed| {
            feed.in_flight = loads
                .active
                .keys()
                .filter(|key| key.feed == feed.id)
                .count()
        });
        *retry_at = None;
        for (want, required) in missing.drain(..) {
            let Streamer {
                feeds,
                loads,
                cache,
                retry_at,
                ..
            } = self.streamer;
            let Some(index) = feeds.iter().position(|feed| feed.id == want.key.feed) else {
                continue;
            };
            let Some(from) = loads
                .allowed_from(want.key)
                .filter(|_| !cache.is_current(want.key))
            else {
                continue;
            };
            let (from, in_flight, bytes) = (
                from.max(feeds[index].paused_until),
                feeds[index].in_flight,
                feeds[index].tile_bytes(),
            );
            if from > self.now {
                *retry_at = Some(retry_at.map_or(from, |at| at.min(from)));
                continue;
            }
            if in_flight >= MAX_LOADS[usize::from(required)] {
                continue;
            }
            let mut has_room = loads.has_spare(bytes) || self.make_room(bytes);
            // Fallbacks leave as their replacements arrive. One goes sooner only if nothing could arrive otherwise.
            while !has_room && required && in_flight == 0 && self.shed_fallback() {
                has_room = self.make_room(bytes);
            }
            if has_room {
                self.streamer
                    .loads
                    .start(&self.streamer.feeds[index], want, self.now);
                self.streamer.feeds[index].in_flight += 1;
            }
        }
        self.streamer.missing = missing;
    }

    fn expire(&mut self) {
        let trim = std::mem::take(&mut self.streamer.trim);
        while let Some((key, since)) = self.streamer.cache.stalest()
            && (trim
                || self.now - since >= self.streamer.options.stale_after
                || self.streamer.cache.counts().1 > MAX_UNWANTED)
        {
            self.evict(key);
        }
        while trim && self.streamer.loads.drop_spare() {}
    }

    fn fits(&self, extra: u64) -> bool {
        self.streamer.used().saturating_add(extra) <= self.streamer.options.budget
    }

    fn make_room(&mut self, extra: u64) -> bool {
        while !self.evict_unwanted_for(extra) && self.streamer.loads.drop_spare() {}
        self.fits(extra)
    }

    fn evict_unwanted_for(&mut self, extra: u64) -> bool {
        while !self.fits(extra) {
            let Some((key, _)) = self.streamer.cache.stalest() else {
                return false;
            };
            self.evict(key);
        }
        true
    }

    /// Gives up the finest fallback, which covers the least.
    fn shed_fallback(&mut self) -> bool {
        let plan = &mut self.streamer.plan;
        let Some(index) =
            (0..plan.fallbacks.len()).min_by_key(|&index| plan.fallbacks[index].tile.level)
        else {
            return false;
        };
        let key = plan.fallbacks.swap_remove(index);
        plan.wanted.remove(&key);
        self.evict(key);
        self.cover_is_stale = true;
        true
    }

    fn evict(&mut self, key: Key) {
        if let Some(texture) = self.streamer.cache.remove(key) {
            self.uploader.release(texture);
        }
        self.streamer.totals.evictions += 1;
        self.tell(key, |layer, tile| Event::Evicted { layer, tile });
    }

    fn fail(&mut self, key: Key, passing: bool, error: Error) {
        if self
            .streamer
            .loads
            .fail(key, error.clone(), passing, self.now)
        {
            self.tell(key, |layer, tile| Event::Failed { layer, tile, error });
        }
    }

    fn tell(&mut self, key: Key, event: impl FnOnce(super::LayerId, crate::TileId) -> Event) {
        let layer = self
            .streamer
            .layers
            .iter()
            .find(|layer| layer.feed == key.feed);
        self.streamer
            .events
            .extend(layer.map(|layer| event(layer.id, key.tile)));
    }
}
