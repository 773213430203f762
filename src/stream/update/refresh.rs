//! Follows the changes to the maps.
//!
//! A load that is under way when its tile changes is left to finish, and is followed by another. So a tile that changes on
//! every frame goes on showing recent states, however long a load takes. A canvas's tiles in view go in
//! [batches](crate::stream::batch).

use std::time::Duration;

use crate::load::{FeedId, Key, Urgency};
use crate::stream::planner::{Role, Want};
use crate::stream::streamer::Streamer;
use crate::stream::upload::Uploader;
use vastmap_core::grid::TileRange;

/// A tile that is not in view is loaded again at most this often.
const UNSEEN_PAUSE: Duration = Duration::from_millis(250);

impl<T> Streamer<T> {
    /// Follows the canvases, or else the other maps.
    pub(super) fn follow_changes(&mut self, of_canvases: bool) {
        for position in 0..self.feeds.len() {
            let id = self.feeds.id_at(position);
            let feed = &mut self.feeds[id];
            if !feed.has_changed()
                || feed.batch.is_open()
                || feed.map().overlay().is_some() != of_canvases
            {
                continue;
            }
            let pyramid = feed.map().pyramid();
            for region in feed.take_changes() {
                for level in 0..pyramid.levels() {
                    self.outdate(id, &pyramid.showing(level, region));
                }
            }
        }
    }

    /// Shows each batch whose tiles are all made, whatever the allowance. Returns whether there was one.
    pub(super) fn upload_batches(
        &mut self,
        uploader: &mut impl Uploader<T>,
        now: Duration,
    ) -> bool {
        let mut has_any = false;
        for position in 0..self.feeds.len() {
            let feed = self.feeds.id_at(position);
            let batch = &self.feeds[feed].batch;
            if !batch.is_open()
                || !batch.is_due(|tile| self.loads.is_under_way(Key { feed, tile }), now)
            {
                continue;
            }
            while let Some(ready) = self
                .loads
                .next_ready(|key| key.feed == feed && self.feeds[feed].batch.contains(key.tile))
            {
                self.take_in(ready, uploader, now);
            }
            self.feeds[feed].batch.close();
            self.agenda.is_dirty = true;
            has_any = true;
        }
        has_any
    }

    fn outdate(&mut self, feed: FeedId, tiles: &TileRange) {
        let known = self.residency.tiles.len() + self.loads.len() + self.failures.len();
        if tiles.len() <= known as u64 {
            return tiles
                .iter()
                .for_each(|tile| self.note_change(Key { feed, tile }));
        }
        let loading = self.loads.tickets().map(|(key, _)| key);
        let keys = self
            .residency
            .tiles
            .keys()
            .chain(loading)
            .chain(self.failures.keys());
        let mut changed: Vec<Key> = keys
            .filter(|key| key.feed == feed && tiles.contains(key.tile))
            .collect();
        changed.sort_unstable();
        changed.into_iter().for_each(|key| self.note_change(key));
    }

    fn note_change(&mut self, key: Key) {
        self.loads.outdate(key);
        self.failures.forget(key);
        self.outdate_tile(key);
        let is_canvas = self.feeds[key.feed].map().overlay().is_some();
        if is_canvas && self.residency.tiles.get(key).is_some() && self.is_in_view(key) {
            // An earlier state that is still on its way would only delay this one.
            self.cancel(key, self.executor.now());
            self.feeds[key.feed]
                .batch
                .add(key.tile, self.executor.now());
        }
    }

    fn is_in_view(&self, key: Key) -> bool {
        let mut layers = self
            .layers
            .iter()
            .filter(|layer| layer.feed == key.feed && !layer.is_hidden);
        layers.any(|layer| layer.choice.tiles.contains(key.tile))
    }

    pub(super) fn outdate_tile(&mut self, key: Key) {
        if self.plan.contains(key) {
            self.residency.tiles.outdate_one(key);
            self.agenda.is_dirty = true;
        } else {
            // It would show its old state for a moment when it came back into view.
            self.residency.evict(key);
        }
    }

    /// A want for a tile that has an older state to show, with the urgency that is left, and when it may be loaded.
    ///
    /// Those in view take turns by their age. Otherwise the most urgent could take all the room and all the reads, by
    /// changing on every frame.
    pub(super) fn as_refresh(&self, want: Want, now: Duration) -> (Want, Duration) {
        let Some(resident) = self.residency.tiles.get(want.key) else {
            return (want, now);
        };
        let is_seen = self
            .layers
            .iter()
            .any(|layer| layer.feed == want.key.feed && layer.choice.tiles.contains(want.key.tile));
        let urgency = match want.role {
            _ if self.feeds[want.key.feed].batch.contains(want.key.tile) => Urgency::EDIT,
            Role::Required => Urgency::of_refresh(now.saturating_sub(resident.since)),
            _ => want.urgency,
        };
        let due = if is_seen {
            now
        } else {
            resident.since + UNSEEN_PAUSE
        };
        (Want { urgency, ..want }, due)
    }
}
