//! Blocking until a layer is loaded.

use std::time::Duration;

use super::layer::{Layer, LayerId};
use super::streamer::Streamer;
use super::upload::{Closure, Tile, Uploader};
use crate::load::Key;
use vastmap_core::base::error::{Error, ErrorKind, Result};
use vastmap_core::base::text;

/// Short enough to notice a retry that falls due.
const POLL: Duration = Duration::from_millis(20);

impl<T> Streamer<T> {
    /// Updates until every tile of a layer's view is there, for a loading screen or a screenshot. It counts as one
    /// update. A deterministic streamer moves its own clock on as it waits.
    ///
    /// # Errors
    /// When the time is up ([`Unavailable`](ErrorKind::Unavailable)), the view does not fit the budget
    /// ([`Limit`](ErrorKind::Limit)), or a tile has failed for good. What could be loaded is drawn all the same.
    /// Always in a browser, unless the streamer is deterministic.
    pub fn wait(
        &mut self,
        layer: LayerId,
        timeout: Duration,
        make_texture: impl FnMut(Tile<'_>) -> T,
    ) -> Result<()> {
        self.wait_with(layer, timeout, &mut Closure(make_texture))
    }

    /// Like [`wait`](Self::wait), with an [`Uploader`].
    ///
    /// # Errors
    /// As for [`wait`](Self::wait).
    pub fn wait_with(
        &mut self,
        layer: LayerId,
        timeout: Duration,
        uploader: &mut impl Uploader<T>,
    ) -> Result<()> {
        self.executor.check_waiting()?;
        let deadline = self.executor.now().saturating_add(timeout);
        self.begin();
        self.set_awaited(layer, true);
        let result = loop {
            self.step(uploader);
            let Some(layer) = self.layer(layer) else {
                break Ok(());
            };
            let left = deadline.saturating_sub(self.executor.now());
            if !self.is_coming(layer) || left.is_zero() {
                break self.verdict(layer, timeout);
            }
            if !self.agenda.is_dirty && !self.has_uploads() {
                self.executor.wait(POLL.min(left));
            }
        };
        self.set_awaited(layer, false);
        result
    }

    fn set_awaited(&mut self, id: LayerId, is_awaited: bool) {
        if let Some(layer) = self.layers.iter_mut().find(|layer| layer.id == id) {
            layer.is_awaited = is_awaited;
            self.agenda.has_moved |= is_awaited;
        }
    }

    fn lacking(&self, layer: &Layer) -> impl Iterator<Item = Key> {
        layer
            .keys()
            .filter(|key| !self.residency.tiles.is_current(*key))
    }

    /// Whether waiting can bring any more of a layer.
    fn is_coming(&self, layer: &Layer) -> bool {
        // Room is freed as other tiles arrive: fallbacks leave, and tiles turn out to be empty or the same.
        let is_busy = self.loads.len() > 0 || self.loads.leaving_bytes() > self.agenda.stuck_bytes;
        let room_may_come = is_busy || self.agenda.is_dirty;
        let mut awaited = self
            .lacking(layer)
            .filter(|key| !self.failures.is_lost(*key));
        awaited.any(|key| room_may_come || self.plan.contains(key))
            || (room_may_come && is_cut_down(layer))
    }

    fn verdict(&self, layer: &Layer, timeout: Duration) -> Result<()> {
        let lacking = self.lacking(layer).count();
        if let Some(error) = self.lacking(layer).find_map(|key| self.failures.error(key)) {
            Err(error.clone())
        } else if self.lacking(layer).any(|key| self.plan.contains(key)) {
            Err(timed_out(lacking, timeout))
        } else if lacking > 0 || is_cut_down(layer) {
            Err(too_large(self.residency.budget))
        } else {
            Ok(())
        }
    }
}

fn is_cut_down(layer: &Layer) -> bool {
    layer.choice.is_coarsened || layer.choice.tiles.len() != layer.needed(layer.asked_level()).len()
}

fn timed_out(lacking: usize, timeout: Duration) -> Error {
    Error::new(
        ErrorKind::Unavailable,
        format!("{lacking} tiles are still loading after {timeout:?}; wait longer"),
    )
}

fn too_large(budget: u64) -> Error {
    Error::limit(format!(
        "the view does not fit the budget of {}; raise it, or use a smaller viewport",
        text::bytes(budget)
    ))
}
