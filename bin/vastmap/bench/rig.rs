//! A streamer as the options describe it, behind the link or disk that they describe.

use std::thread::sleep;
use std::time::{Duration, Instant};

use vastmap::{
    Cancel, Event, LayerId, Map, Result, Streamer, Throttle, Tile, TileData, TileId, TileSource,
    Uploader, View,
};

use super::args::{Args, Loader};

/// The blocking loader gives a frame up after this long.
const LONGEST_FRAME: Duration = Duration::from_secs(1);
const MOST_STAGING: u64 = 1 << 30;

pub(super) struct Rig {
    pub(super) streamer: Streamer<Vec<u8>>,
    pub(super) layer: LayerId,
    pin: Option<LayerId>,
    buffers: Buffers,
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
    pub(super) fn new(map: &Map, args: &Args) -> Result<Self> {
        let latency = Duration::from_millis(args.latency_ms.into());
        let serial = args
            .serial_ms
            .map(|ms| Throttle::serial(Duration::from_secs_f64(ms / 1000.0)));
        let throttle = args.link.map(Throttle::link).or(serial);
        let is_blocking = args.loader == Loader::Blocking;
        // A throttle holds reads back inside the streamer, so with one the game's thread waits for the workers.
        let is_inline = is_blocking && throttle.is_none();
        let slowed = match throttle {
            Some(throttle) => map.delayed(move |_| latency).throttled(&throttle),
            None if is_inline => Map::from_source(map.pyramid(), Blocking(map.clone(), latency)),
            None => map.delayed(move |_| latency),
        };
        let slowed = slowed.compressed(args.texture);
        let mut streamer = Streamer::builder()
            .budget(args.budget)
            .prefetch(args.loader == Loader::Predict)
            .deterministic(is_inline)
            .build();
        let layer = streamer.add(&slowed)?;
        streamer.set_wrap(layer, [true; 2]);

        let side = map.pyramid().tile_size();
        let tile_bytes = slowed.texture_format().bytes(side, side) as usize;
        let buffers = Buffers {
            free: vec![vec![1; tile_bytes]; args.budget.min(MOST_STAGING) as usize / tile_bytes],
            spent: Duration::ZERO,
        };
        Ok(Self {
            streamer,
            layer,
            pin: None,
            buffers,
            is_blocking,
        })
    }

    pub(super) fn frame(&mut self, view: View, preload: Option<View>) -> Result<Timing> {
        let began = Instant::now();
        self.streamer.set_view(self.layer, view);
        if let Some(next) = preload {
            let pin = *self
                .pin
                .get_or_insert_with(|| self.streamer.preload(self.layer, next));
            self.streamer.set_view(pin, next);
        }
        if self.is_blocking {
            // A tile that fails is among the events.
            let _ = self
                .streamer
                .wait_with(self.layer, LONGEST_FRAME, &mut self.buffers);
        } else {
            self.streamer.update_with(&mut self.buffers);
        }
        let timing = Timing {
            update: began.elapsed(),
            uploads: std::mem::take(&mut self.buffers.spent),
        };
        for event in self.streamer.events() {
            match event {
                Event::Failed { error, .. } if error.is_passing() => complain!("warning: {error}"),
                Event::Failed { error, .. } => return Err(error.clone()),
                _ => {}
            }
        }
        Ok(timing)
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
