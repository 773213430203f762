//! Follows the changes to the maps.
//!
//! A load that is under way when its tile changes is left to finish, and is followed by another. So a tile that changes on
//! every frame goes on showing recent states, however long a load takes.

use std::time::Duration;

use crate::grid::TileRange;
use crate::load::{FeedId, Key, Urgency};
use crate::stream::planner::{Role, Want};
use crate::stream::streamer::Streamer;

/// A tile that is not in view is loaded again at most this often.
const UNSEEN_PAUSE: Duration = Duration::from_millis(250);

impl<T> Streamer<T> {
    pub(super) fn follow_changes(&mut self) {
        for (feed, regions) in self.feeds.take_changes() {
            let pyramid = self.feeds[feed].map().pyramid();
            for region in regions {
                (0..pyramid.levels())
                    .for_each(|level| self.outdate(feed, &pyramid.showing(level, region)));
            }
        }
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
