//! A stage or a streamer as the options describe it, behind the link or disk that they describe.

use std::thread::sleep;
use std::time::{Duration, Instant};

use vastmap::{
    CameraId, Cancel, Error, ErrorKind, Event, LayerId, Map, MapId, MapSettings, PreloadId, Result,
    Stage, Streamer, Throttle, Tile, TileData, TileId, TileSource, Uploader, View,
};

use super::args::{Args, Loader};

/// The blocking loader gives a frame up after this long.
const LONGEST_FRAME: Duration = Duration::from_secs(1);
const MOST_STAGING: u64 = 1 << 30;

pub(super) struct Rig {
    driver: Driver,
    buffers: Buffers,
}

enum Driver {
    Staged(Box<Staged>),
    Bare(Box<Bare>),
}

struct Staged {
    stage: Stage<Vec<u8>>,
    maps: Vec<MapId>,
    preload: Option<PreloadId>,
}

struct Bare {
    streamer: Streamer<Vec<u8>>,
    /// Each map's, with that of its preload.
    layers: Vec<(LayerId, Option<LayerId>)>,
    is_blocking: bool,
}

/// The time that one update took, and the part of it that was spent in the uploader.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub(super) update: Duration,
    pub(super) uploads: Duration,
}

/// Stands in for a GPU's staging memory.
struct Buffers {
    free: Vec<Vec<u8>>,
    spent: Duration,
}

/// Makes whichever thread asks for a tile wait for it.
struct Blocking(Map, Duration);

impl Rig {
    pub(super) fn new(maps: &[Map], args: &Args) -> Result<Self> {
        let latency = Duration::from_millis(args.latency_ms.into());
        let serial = args
            .serial_ms
            .map(|ms| Throttle::serial(Duration::from_secs_f64(ms / 1000.0)));
        let throttle = args.link.map(Throttle::link).or(serial);
        let is_blocking = args.loader == Loader::Blocking;
        // A throttle holds reads back inside the streamer, so with one the game's thread waits for the workers.
        let is_inline = is_blocking && throttle.is_none();
        let slow = |map: &Map| match &throttle {
            Some(throttle) => map.delayed(move |_| latency).throttled(throttle),
            None if is_inline => Map::from_source(map.pyramid(), Blocking(map.clone(), latency)),
            None => map.delayed(move |_| latency),
        };
        let slowed: Vec<Map> = maps
            .iter()
            .map(|map| slow(map).compressed(args.texture))
            .collect();
        let prefetch = args.loader == Loader::Predict;
        let driver = if is_blocking || args.bare {
            let mut streamer = Streamer::builder()
                .budget(args.budget)
                .prefetch(prefetch)
                .deterministic(is_inline)
                .build();
            let mut layers = Vec::new();
            for map in &slowed {
                let layer = streamer.add(map)?;
                streamer.set_wrap(layer, [true; 2]);
                layers.push((layer, None));
            }
            Driver::Bare(Box::new(Bare {
                streamer,
                layers,
                is_blocking,
            }))
        } else {
            let mut stage = Stage::builder()
                .budget(args.budget)
                .prefetch(prefetch)
                .build();
            let add = |map: &Map| {
                let mut settings = MapSettings::new(map.clone());
                settings.wrap = [true; 2];
                settings.budget = Some(args.budget);
                stage.add(settings)
            };
            let maps = slowed.iter().map(add).collect();
            Driver::Staged(Box::new(Staged {
                stage,
                maps,
                preload: None,
            }))
        };

        let side = maps[0].pyramid().tile_size();
        let tile_bytes = slowed[0].texture_format().bytes(side, side) as usize;
        let buffers = Buffers {
            free: vec![vec![1; tile_bytes]; args.budget.min(MOST_STAGING) as usize / tile_bytes],
            spent: Duration::ZERO,
        };
        Ok(Self { driver, buffers })
    }

    pub(super) fn streamer(&self) -> &Streamer<Vec<u8>> {
        match &self.driver {
            Driver::Staged(staged) => staged.stage.streamer(),
            Driver::Bare(bare) => &bare.streamer,
        }
    }

    /// The camera's layer of a map, after a frame.
    pub(super) fn layer(&self, index: usize) -> Result<LayerId> {
        match &self.driver {
            Driver::Bare(bare) => Ok(bare.layers[index].0),
            Driver::Staged(staged) => staged
                .stage
                .layer(staged.maps[index], CameraId::MAIN)
                .ok_or_else(|| {
                    let blind = || {
                        Error::new(
                            ErrorKind::Usage,
                            "the camera sees nothing; check --zoom and --viewport",
                        )
                    };
                    staged
                        .stage
                        .error(staged.maps[index])
                        .cloned()
                        .unwrap_or_else(blind)
                }),
        }
    }

    pub(super) fn advance(&mut self, time: Duration) {
        if let Driver::Bare(bare) = &mut self.driver {
            bare.streamer.advance(time);
        }
    }

    pub(super) fn frame(&mut self, view: View, preload: Option<View>) -> Result<Timing> {
        let began = Instant::now();
        match &mut self.driver {
            Driver::Staged(staged) => staged.update(view, preload, &mut self.buffers),
            Driver::Bare(bare) => bare.update(view, preload, &mut self.buffers),
        }
        let timing = Timing {
            update: began.elapsed(),
            uploads: std::mem::take(&mut self.buffers.spent),
        };
        for event in self.streamer().events() {
            match event {
                Event::Failed { error, .. } if error.is_passing() => complain!("warning: {error}"),
                Event::Failed { error, .. } => return Err(error.clone()),
                _ => {}
            }
        }
        Ok(timing)
    }
}

impl Staged {
    fn update(&mut self, view: View, preload: Option<View>, buffers: &mut Buffers) {
        self.stage.set_camera(CameraId::MAIN, view.into());
        if let Some(next) = preload {
            let preload = *self
                .preload
                .get_or_insert_with(|| self.stage.preload(None, next.center()));
            self.stage.move_preload(preload, next.center());
        }
        self.stage.update_with(buffers);
    }
}

impl Bare {
    fn update(&mut self, view: View, preload: Option<View>, buffers: &mut Buffers) {
        for (layer, pin) in &mut self.layers {
            self.streamer.set_view(*layer, view);
            if let Some(next) = preload {
                let pin = *pin.get_or_insert_with(|| self.streamer.preload(*layer, next));
                self.streamer.set_view(pin, next);
            }
        }
        if self.is_blocking {
            for (layer, _) in &self.layers {
                // A tile that fails is among the events.
                let _ = self.streamer.wait_with(*layer, LONGEST_FRAME, buffers);
            }
        } else {
            self.streamer.update_with(buffers);
        }
    }
}

impl Uploader<Vec<u8>> for Buffers {
    fn create(&mut self, tile: Tile<'_>) -> Result<Vec<u8>> {
        let began = Instant::now();
        let mut buffer = self.free.pop().unwrap_or_default();
        buffer.clear();
        buffer.extend_from_slice(tile.data());
        self.spent += began.elapsed();
        Ok(buffer)
    }

    fn release(&mut self, buffer: Vec<u8>) {
        self.free.push(buffer);
    }
}

impl TileSource for Blocking {
    fn load(&self, tile: TileId, _: &Cancel) -> Result<TileData> {
        sleep(self.1);
        self.0.read_tile(tile).map(TileData::Pixels)
    }
}
