//! What a stage does about solid ground without that feature: nothing.

use std::time::Duration;

use super::events::StageEvent;
use super::pages::PageCache;
use super::views::PreloadId;
use super::{MapId, Stage};
use crate::stream::Streamer;

#[derive(Default)]
pub(super) struct SolidGround {}

impl SolidGround {
    pub(super) fn start_over<T>(&mut self, _: MapId, _: &mut Streamer<T>, _: &mut Vec<StageEvent>) {
    }

    pub(super) fn progress(&self, _: Option<PreloadId>) -> f64 {
        1.0
    }

    pub(super) fn pages(&mut self) -> Option<&mut PageCache> {
        None
    }

    pub(super) fn bytes(&self) -> u64 {
        0
    }

    pub(super) fn next_update(&self, _: Duration) -> Option<Duration> {
        None
    }
}

impl<T> Stage<T> {
    pub(super) fn follow_solid(&mut self, _: MapId) {}

    pub(super) fn update_solid(&mut self) {}
}
