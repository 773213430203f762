//! A map's streamer, with a layer for each viewport and each preloaded place.

use std::collections::HashMap;

use godot::prelude::*;
use vastmap::{Alpha, Error, Event, LayerId, Map, Result, Stats, Streamer, TextureFormat};

use crate::item::{Item, Look};
use crate::lens::Lens;
use crate::textures::Texture;
use crate::viewports::Watcher;

pub(crate) struct Stream {
    // Before the streamer, so that no item outlives its textures.
    sights: HashMap<InstanceId, Sight>,
    preloads: HashMap<String, Preload>,
    streamer: Streamer<Texture>,
    /// Has no view, and keeps the tiles while no viewport does.
    keeper: LayerId,
    /// The map or its canvas, and that in its texture format.
    plain: Map,
    format: TextureFormat,
    shown: Map,
}

struct Sight {
    layer: LayerId,
    lens: Lens,
    item: Item,
}

struct Preload {
    layer: LayerId,
    /// Where it was at the last update.
    point: Vector2,
}

impl Stream {
    pub(crate) fn new(plain: &Map, format: TextureFormat) -> Result<Self> {
        let mut streamer = Streamer::builder().alpha(Alpha::Spread).build();
        let shown = in_format(plain, format);
        Ok(Self {
            sights: HashMap::new(),
            preloads: HashMap::new(),
            keeper: streamer.add(&shown)?,
            streamer,
            plain: plain.clone(),
            format,
            shown,
        })
    }

    pub(crate) fn show(&mut self, plain: &Map, format: TextureFormat) -> Result<()> {
        if self.plain == *plain && self.format == format {
            return Ok(());
        }
        let shown = in_format(plain, format);
        self.streamer.reload(self.keeper, &shown)?;
        self.plain = plain.clone();
        self.format = format;
        self.shown = shown;
        Ok(())
    }

    pub(crate) fn set_budget(&mut self, bytes: u64) -> Result<()> {
        self.streamer.set_budget(bytes)
    }

    pub(crate) fn aim(
        &mut self,
        node: &Gd<Node2D>,
        watchers: &[Watcher],
        wrap: [bool; 2],
    ) -> Result<()> {
        let is_watching = |id| watchers.iter().any(|watcher| watcher.viewport == id);
        for (_, sight) in self.sights.extract_if(|id, _| !is_watching(*id)) {
            self.streamer.remove(sight.layer);
        }
        for watcher in watchers {
            let (layer, mut item) = match self.sights.remove(&watcher.viewport) {
                Some(sight) => (sight.layer, sight.item),
                None => (self.streamer.add(&self.shown)?, Item::new()),
            };
            let lens = watcher.lens;
            self.streamer.set_wrap(layer, wrap);
            self.streamer.set_view(layer, lens.view());
            item.set_look(Look::of(node, watcher));
            self.sights
                .insert(watcher.viewport, Sight { layer, lens, item });
        }
        Ok(())
    }

    pub(crate) fn preload(&mut self, points: &HashMap<String, Vector2>, wrap: [bool; 2]) {
        for (_, gone) in self
            .preloads
            .extract_if(|name, _| !points.contains_key(name))
        {
            self.streamer.remove(gone.layer);
        }
        let Some(lens) = self.main_lens() else {
            return;
        };
        for (name, &point) in points {
            let view = lens.looking_at(point).view();
            let layer = match self.preloads.get(name) {
                Some(preload) => preload.layer,
                None => self.streamer.preload(self.keeper, view),
            };
            self.streamer.set_wrap(layer, wrap);
            self.streamer.set_view(layer, view);
            self.preloads.insert(name.clone(), Preload { layer, point });
        }
    }

    /// Returns why tiles failed.
    pub(crate) fn update(&mut self) -> Vec<Error> {
        self.streamer.update(Texture::of);
        for sight in self.sights.values_mut() {
            sight.item.draw(self.streamer.quads(sight.layer));
        }
        let events = self.streamer.events().iter();
        events
            .filter_map(|event| match event {
                Event::Failed { error, .. } => Some(error.clone()),
                _ => None,
            })
            .collect()
    }

    /// That of the largest viewport.
    pub(crate) fn main_lens(&self) -> Option<Lens> {
        let area = |lens: Lens| (lens.size.x * lens.size.y) as u64;
        let main = self
            .sights
            .iter()
            .max_by_key(|(id, sight)| (area(sight.lens), **id));
        main.map(|(_, sight)| sight.lens)
    }

    pub(crate) fn is_sharp(&self) -> bool {
        let mut sights = self.sights.values();
        sights.len() > 0 && sights.all(|sight| self.streamer.status(sight.layer).sharp)
    }

    pub(crate) fn progress(&self) -> f64 {
        let shares = self
            .sights
            .values()
            .map(|sight| self.progress_of(sight.layer));
        shares.fold(1.0, f64::min)
    }

    pub(crate) fn preload_progress(&self, name: &str, point: Vector2) -> f64 {
        match self.preloads.get(name) {
            _ if self.sights.is_empty() => 1.0,
            Some(preload) if preload.point == point => self.progress_of(preload.layer),
            _ => 0.0,
        }
    }

    pub(crate) fn stats(&self) -> Stats {
        self.streamer.stats()
    }

    /// What the budget has no room for is not waited for.
    fn progress_of(&self, layer: LayerId) -> f64 {
        let is_idle = self
            .streamer
            .next_update()
            .is_none_or(|pause| !pause.is_zero());
        if is_idle && self.streamer.stats().failed == 0 {
            return 1.0;
        }
        self.streamer.status(layer).progress
    }
}

fn in_format(plain: &Map, format: TextureFormat) -> Map {
    match format {
        TextureFormat::Rgba => plain.clone(),
        _ => plain.compressed(format),
    }
}
