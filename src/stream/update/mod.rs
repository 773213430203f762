//! One frame's work.

mod decide;
mod intake;
mod refresh;
mod request;

use std::time::Duration;

use super::streamer::Streamer;
use super::upload::{Closure, Tile, Uploader};
use crate::load::FeedId;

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
        for layer in &mut self.layers {
            layer.previous = layer.choice.tiles.clone();
        }
    }

    pub(super) fn step(&mut self, uploader: &mut impl Uploader<T>) {
        let now = self.executor.now();
        let has_moved = self.observe_cameras(now);
        self.close_unused_maps();
        self.follow_changes(false);
        let has_arrivals =
            self.receive(now) | self.upload_batches(uploader, now) | self.upload(uploader, now);
        // After the last batch is shown, so that the next one begins in the same frame.
        self.follow_changes(true);
        let is_dirty = self.take_dirt(now);

        if is_dirty || has_moved || has_arrivals {
            self.agenda.wake_at = None;
            self.pace_layers(now);
            let has_new_levels = self.choose_levels(now);
            let has_new_cover = self.cover(is_dirty);
            let has_new_prices = has_arrivals && self.plan.is_tight;
            self.plan(
                is_dirty || has_new_levels || has_new_cover || has_new_prices,
                now,
            );

            self.meet_budget(0, now);
            self.meet_caps(now);
            self.seat_tops(uploader, now);
            self.request(now);
        }
        self.expire(now);
        if self.agenda.is_dirty {
            // A top tile has come or a fallback has gone since the views were covered.
            self.cover(true);
        }
        self.hand_back(uploader);
        self.send_orders();
        self.totals.peak_bytes = self.totals.peak_bytes.max(self.residency.bytes());
    }

    /// The budget, less what is lent and what loads hold that may never come back.
    fn usable_budget(&self) -> u64 {
        self.residency
            .budget
            .saturating_sub(self.residency.lent + self.agenda.stuck_bytes)
    }

    /// Whether something besides the cameras and the arrivals calls for a new plan.
    fn take_dirt(&mut self, now: Duration) -> bool {
        let stuck_bytes = self.loads.stuck_bytes(now);
        let has_new_room =
            std::mem::replace(&mut self.agenda.stuck_bytes, stuck_bytes) != stuck_bytes;
        let times = [self.agenda.wake_at, self.agenda.refresh_at];
        let is_due = times.into_iter().flatten().any(|time| time <= now);
        std::mem::take(&mut self.agenda.is_dirty) || has_new_room || is_due
    }

    fn observe_cameras(&mut self, now: Duration) -> bool {
        let mut has_moved = std::mem::take(&mut self.agenda.has_moved);
        for layer in &mut self.layers {
            has_moved |= layer.observe(now);
        }
        has_moved
    }

    fn close_unused_maps(&mut self) {
        if !std::mem::take(&mut self.agenda.has_lost_layer) {
            return;
        }
        while let Some(feed) = self.unused_feed() {
            self.forget_loads_of(feed);
            self.residency.evict_feed(feed);
            self.feeds.close(feed);
        }
    }

    fn unused_feed(&self) -> Option<FeedId> {
        self.feeds
            .iter()
            .map(|feed| feed.id)
            .find(|feed| !self.is_shown(*feed))
    }

    fn expire(&mut self, now: Duration) {
        self.cancel_stragglers(now);
        if std::mem::take(&mut self.agenda.trim) {
            self.residency.evict_stale(Duration::ZERO, now);
            while self.residency.drop_spare() {}
        } else {
            self.residency.evict_stale(self.options.stale_after, now);
        }
    }

    fn send_orders(&mut self) {
        let mut orders = std::mem::take(&mut self.loads.orders);
        orders.garbage = self.residency.take_garbage();
        if !orders.is_empty() {
            self.executor.submit(orders);
        }
    }
}
