//! One frame's work.

use super::events::StageEvent;
use super::node::Node;
use super::source::MapSource;
use super::{MapId, Stage};
use crate::stream::{Closure, Event, Tile, Uploader};
use vastmap_core::base::chunk::{LEVELS, SAMPLERS};
use vastmap_core::base::error::ErrorKind;
use vastmap_map::parts::props::SHEET_SIDE;

const DEFAULT_BUDGET: u64 = 128 << 20;

impl<T> Stage<T> {
    /// Does one frame's work for every map. `make_texture` runs once for each distinct picture. This never waits.
    pub fn update(&mut self, make_texture: impl FnMut(Tile<'_>) -> T) {
        self.update_with(&mut Closure(make_texture));
    }

    /// Like [`update`](Self::update), for textures whose making can fail or that must be handed back.
    pub fn update_with(&mut self, uploader: &mut impl Uploader<T>) {
        self.open_sources();
        self.for_each_map(Self::follow_source);
        self.size_budget();
        self.for_each_map(Self::aim);
        self.set_caps();
        self.lend_memory();

        self.streamer.update_with(uploader);

        for done in self.streamer.take_ordered() {
            let mut done = Some(done);
            LEVELS.run(|| done = done.take().and_then(|done| self.receive_page(done)));
            SAMPLERS.run(|| done.map(|done| self.receive_sample(done)));
        }
        LEVELS.run(|| {
            self.update_levels();
            self.update_solid();
        });
        SAMPLERS.run(|| self.for_each_map(Self::answer_requests));
        self.report_tile_failures();
        self.for_each_map(Self::report_progress);
        self.events.clear();
        std::mem::swap(&mut self.events, &mut self.pending);
        self.is_dirty = false;
    }

    fn for_each_map(&mut self, step: impl Fn(&mut Self, MapId)) {
        for index in 0..self.nodes.len() {
            if let Some((&id, _)) = self.nodes.get_indexed(index) {
                step(self, id);
            }
        }
    }

    fn open_sources(&mut self) {
        let is_watched = |source: &MapSource| {
            let mut all = self.nodes.values().map(|node| &node.settings);
            all.any(|settings| settings.hot_reload && settings.source == *source)
        };
        self.sources.update(
            is_watched,
            self.streamer.is_deterministic(),
            self.streamer.now(),
        );
    }

    fn size_budget(&mut self) {
        let mut asked = DEFAULT_BUDGET;
        let mut tops = 0;
        let mut largest_tile = 0;
        for node in self.nodes.values() {
            let for_sampler = node.settings.sampler_budget.unwrap_or(0).saturating_mul(2);
            asked = asked
                .max(for_sampler)
                .max(node.settings.budget.unwrap_or(0));
            let Some(map) = &node.map else { continue };
            let planes = 1 + map.channels().len() as u64;
            let tile_bytes = planes * map.pyramid().tile_bytes() as u64;
            // The far levels' top tile, and a sheet at least.
            let sheet_bytes = if map.prop_count() > 0 {
                planes * 4 * u64::from(SHEET_SIDE).pow(2)
            } else {
                0
            };
            tops += tile_bytes
                + if sheet_bytes > 0 {
                    tile_bytes + sheet_bytes
                } else {
                    0
                };
            largest_tile = largest_tile.max(tile_bytes).max(sheet_bytes);
        }
        let budget = self.budget.unwrap_or(asked).max(tops + largest_tile);
        // It can fall short only of what a map that is about to be replaced still has. The next update then sets it.
        if budget != self.streamer.budget() {
            let _ = self.streamer.set_budget(budget);
        }
    }

    /// Maps that share their tiles have the largest of their caps.
    fn set_caps(&mut self) {
        self.caps.clear();
        for node in self.nodes.values() {
            if let Some(feed) = node
                .views
                .shown
                .as_ref()
                .and_then(|shown| self.streamer.feed_of(shown.keeper))
            {
                let cap = self.caps.entry(feed).or_default();
                *cap = node.settings.budget.unwrap_or(u64::MAX).max(*cap);
            }
        }
        for (feed, cap) in &self.caps {
            self.streamer.set_cap(*feed, *cap);
        }
    }

    fn report_tile_failures(&mut self) {
        for event in self.streamer.events() {
            let Event::Failed { layer, error, .. } = event else {
                continue;
            };
            // A replaced map is opened again, or else reported once.
            if error.kind() == ErrorKind::Replaced {
                continue;
            }
            let feed = self.streamer.feed_of(*layer);
            for (id, node) in &self.nodes {
                let of_ground = node
                    .views
                    .shown
                    .as_ref()
                    .and_then(|shown| self.streamer.feed_of(shown.keeper));
                if of_ground
                    .into_iter()
                    .chain(node.level.feeds(&self.streamer))
                    .any(|own| Some(own) == feed)
                {
                    self.pending.push(StageEvent::Failed(*id, error.clone()));
                }
            }
        }
    }

    fn report_progress(&mut self, id: MapId) {
        let progress = self.measured_progress(&self.nodes[&id]);
        let node = self
            .nodes
            .get_mut(&id)
            .filter(|node| !node.settings.source.is_none());
        let Some(Node { told, views, .. }) = node else {
            return;
        };
        let has_jumped = std::mem::take(&mut views.has_jumped);
        if std::mem::replace(&mut told.progress, progress) != progress {
            self.pending.push(StageEvent::Progress(id, progress));
        }
        let was_loaded = std::mem::replace(&mut told.is_loaded, progress == 1.0);
        if told.is_loaded && (has_jumped || !was_loaded) {
            self.pending.push(StageEvent::Loaded(id));
        }
    }
}
