//! Asks the planner and the covers, and carries their answers over to the layers, the tiles and the loads.

use std::time::Duration;

use crate::load::{Key, Urgency};
use crate::stream::layer::Layer;
use crate::stream::pace::{Pace, Strain};
use crate::stream::planner::Scene;
use crate::stream::streamer::Streamer;

/// Beyond this many failures, only those of wanted tiles are remembered.
const MOST_FAILURES: usize = 1 << 16;

/// Borrows only the fields that a [`Scene`] shows, so that the planner can be borrowed beside them.
macro_rules! scene {
    ($streamer:ident, $now:ident) => {
        Scene {
            layers: &$streamer.layers,
            feeds: &$streamer.feeds,
            tiles: &$streamer.residency.tiles,
            failures: &$streamer.failures,
            prefetch: $streamer.options.prefetch,
            now: $now,
        }
    };
}

impl<T> Streamer<T> {
    pub(super) fn pace_layers(&mut self, now: Duration) {
        self.inflows.clear();
        for layer in &self.layers {
            let link = self.feeds[layer.feed].source.link;
            *self.inflows.entry(link).or_default() += layer.inflow(layer.choice.level);
        }
        for index in 0..self.layers.len() {
            let strain = self.strain(&self.layers[index]);
            let layer = &mut self.layers[index];
            match strain {
                Some(strain) => layer.pace.observe(&strain, layer.camera.view, now),
                None => layer.pace = Pace::default(),
            }
        }
    }

    /// `None` where the link is no concern.
    fn strain(&self, layer: &Layer) -> Option<Strain> {
        let feed = &self.feeds[layer.feed];
        let is_travelling = !layer.motion.is_at_rest() && layer.motion.reach > 0.0;
        let capacity = feed
            .link
            .capacity()
            .filter(|_| is_travelling && !layer.is_awaited)?;
        let inflow = self.inflows[&feed.source.link];
        let level = layer.choice.level;
        let extra_if_finer = layer.inflow(level.saturating_sub(1)) - layer.inflow(level);
        Some(Strain {
            load: inflow / capacity,
            finer_load: (inflow + extra_if_finer) / capacity,
            capacity,
            is_blurred: !layer.cover.is_complete
                && layer.keys().any(|key| self.loads.ticket(key).is_some()),
            can_coarsen: level < layer.last_level(),
            prefetches: self.options.prefetch,
        })
    }

    /// Returns whether any layer's tiles have changed.
    pub(super) fn choose_levels(&mut self, now: Duration) -> bool {
        let required = |layer: &Layer| {
            layer
                .demands
                .iter()
                .filter(|demand| demand.is_required)
                .count() as u64
                * layer.tile_bytes
        };
        let budget = self
            .usable_budget()
            .saturating_sub(self.layers.iter().map(required).sum());
        let choices = self.levels.choose(&scene!(self, now), budget);
        let mut has_changed = false;
        for (layer, choice) in self.layers.iter_mut().zip(choices) {
            has_changed |= layer.adopt(choice, now);
            if layer.choice.is_coarsened && layer.patient_until() > now {
                self.agenda.wake_by(layer.patient_until());
            }
        }
        has_changed
    }

    /// Returns whether any cover was made again.
    pub(super) fn cover(&mut self, is_forced: bool) -> bool {
        let mut has_changed = false;
        for layer in &mut self.layers {
            if !layer.refresh_cover(&self.residency.tiles, is_forced) {
                continue;
            }
            has_changed = true;
            for piece in &layer.cover.pieces {
                let is_first_time = self.residency.tiles.mark_drawn(layer.key(piece.tile));
                self.totals.tiles_drawn += u64::from(is_first_time);
            }
        }
        has_changed
    }

    /// Plans again if `is_forced`, or if the cameras are going somewhere that the last plan does not hold.
    pub(super) fn plan(&mut self, is_forced: bool, now: Duration) {
        let scene = scene!(self, now);
        if !(self.planner.look_ahead(&scene) || is_forced) {
            return;
        }
        let budget = self.usable_budget();
        std::mem::swap(&mut self.plan, &mut self.old_plan);
        self.planner.plan(&scene, budget, &mut self.plan);
        self.note_wants(now);
        self.let_go_of_the_unwanted(now);
        if self.failures.len() > MOST_FAILURES {
            self.failures.retain(|key| self.plan.contains(key));
        }
    }

    /// Sorts the wanted tiles into resident, loading and missing.
    fn note_wants(&mut self, now: Duration) {
        let mut missing = std::mem::take(&mut self.agenda.missing);
        missing.clear();
        self.agenda.refresh_at = None;
        for want in self.plan.wants() {
            if self.residency.tiles.mark_wanted(want.key) {
                continue;
            }
            let (want, due) = self.as_refresh(want, now);
            match self.loads.ticket(want.key) {
                Some(ticket) => ticket.set_urgency(want.urgency),
                None if want.urgency == Urgency::UNWANTED => {}
                None if due > now => {
                    self.agenda.refresh_at =
                        Some(self.agenda.refresh_at.map_or(due, |sooner| sooner.min(due)))
                }
                None => missing.push(want),
            }
        }
        missing.sort_unstable_by(|a, b| a.urgency.compare(b.urgency).then(a.key.cmp(&b.key)));
        self.agenda.missing = missing;
        self.agenda
            .finishing
            .retain(|(key, _)| !self.plan.contains(*key));
    }

    fn let_go_of_the_unwanted(&mut self, now: Duration) {
        let old_plan = std::mem::take(&mut self.old_plan);
        for want in old_plan.wants() {
            if !self.plan.contains(want.key) {
                self.residency.tiles.mark_unwanted(want.key, now);
                self.let_go_of_load(want.key, now);
            }
        }
        self.old_plan = old_plan;
    }

    /// A read that has begun close to a view may finish: the camera could turn back, and the link has paid for part of it.
    fn let_go_of_load(&mut self, key: Key, now: Duration) {
        let Some(ticket) = self.loads.ticket(key) else {
            return;
        };
        if ticket.has_begun() && self.layers.iter().any(|layer| layer.is_near(key)) {
            ticket.set_urgency(Urgency::UNWANTED);
            self.agenda.finishing.push((key, now));
        } else {
            self.cancel(key, now);
        }
    }
}
