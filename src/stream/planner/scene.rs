//! What the planner looks at.

use std::time::Duration;

use crate::load::Failures;
use crate::stream::feed::Feeds;
use crate::stream::layer::Layer;
use crate::stream::residency::Tiles;

pub(in crate::stream) struct Scene<'a> {
    pub(in crate::stream) layers: &'a [Layer],
    pub(in crate::stream) feeds: &'a Feeds,
    pub(in crate::stream) tiles: &'a Tiles,
    pub(in crate::stream) failures: &'a Failures,
    pub(in crate::stream) prefetch: bool,
    pub(in crate::stream) now: Duration,
}

impl Scene<'_> {
    /// What tiles may take of `bytes`. One is kept free, so that a tile can always be loaded before the one that it
    /// replaces goes.
    pub(super) fn room_in(&self, bytes: u64) -> u64 {
        bytes.saturating_sub(self.feeds.largest_load_bytes())
    }
}
