//! Blocking until a layer is loaded.

use std::time::Duration;

use super::layer::Layer;
use super::upload::Closure;
use super::{LayerId, Streamer, Tile, Uploader};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text;

/// Short enough to notice a retry that falls due.
const POLL: Duration = Duration::from_millis(20);

impl<T> Streamer<T> {
    /// Updates until every tile of a layer's view is there, for a loading screen or a screenshot. It counts as one
    /// update. A deterministic streamer moves its own clock on as it waits.
    ///
    /// # Errors
    /// When the time is up ([`Unavailable`](ErrorKind::Unavailable)), the view does not fit the budget
    /// ([`Limit`](ErrorKind::Limit)), or a tile has failed for good. What could be loaded is drawn all the same.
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
        let deadline = self.clock.now().saturating_add(timeout);
        self.begin();
        loop {
            self.step(uploader);
            let (now, Some(layer)) = (self.clock.now(), self.layer(layer)) else {
                return Ok(());
            };
            let lacking = || {
                layer
                    .visible
                    .iter()
                    .map(|tile| layer.key(tile))
                    .filter(|&key| !self.cache.is_current(key))
            };
            // A pin can lack room only because fallbacks hold it, and those leave once the shown layers are loaded.
            let room_may_come =
                layer.hidden && !self.plan.fallbacks.is_empty() && !self.loads.active.is_empty();
            let coming = |key| {
                self.loads.allowed_from(key).is_some()
                    && (room_may_come || self.plan.wanted.contains(&key))
            };
            let (unfinished, failure) = (
                lacking().any(coming),
                lacking().find_map(|key| self.loads.failures.get(&key)),
            );
            if !unfinished || now >= deadline {
                return match failure {
                    Some(failure) => Err(failure.error.clone()),
                    None if unfinished => Err(timed_out(lacking().count(), timeout)),
                    None if lacking().next().is_some() || is_cut_down(layer) => {
                        Err(too_large(self.options.budget))
                    }
                    None => Ok(()),
                };
            }
            if !self.dirty {
                let passed = self.loads.wait(now, POLL.min(deadline - now));
                self.advance(passed);
            }
        }
    }
}

fn is_cut_down(layer: &Layer) -> bool {
    layer.visible.len() != layer.needed(layer.asked_level()).len() || layer.coarsened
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
