//! Flies the camera in real time and judges each frame.

use std::thread::sleep;
use std::time::{Duration, Instant};

use vastmap::{
    Cancel, Event, LayerId, Map, Result, Stats, Streamer, Tile, TileData, TileId, TileSource,
    Uploader, View,
};

use super::path::{JUMP_SECONDS, Kind, Path};
use super::{Args, Loader};

const WARM_UP: f64 = 1.0;
const FRAME: f64 = 1.0 / 60.0;

#[derive(Default)]
pub struct Tally {
    pub frames: u64,
    pub sharp_frames: u64,
    pub blank_frames: u64,
    pub frames_to_sharp_max: u64,
    pub updates: Vec<Duration>,
    /// Every update, less the time in the uploader.
    pub updates_without_uploads: Vec<Duration>,
    /// The updates that uploaded nothing.
    pub quiet_updates: Vec<Duration>,
    pub peak_bytes: u64,
    pub tiles_loaded: u64,
    pub tiles_drawn: u64,
    pub evictions: u64,
}

/// Stands in for a GPU's staging memory.
struct Buffers {
    free: Vec<Vec<u8>>,
    spent: Duration,
}

impl Uploader<Vec<u8>> for Buffers {
    fn create(&mut self, tile: Tile<'_>) -> Result<Vec<u8>> {
        let (began, mut buffer) = (Instant::now(), self.free.pop().unwrap_or_default());
        buffer.clear();
        buffer.extend_from_slice(tile.pixels());
        self.spent += began.elapsed();
        Ok(buffer)
    }

    fn release(&mut self, buffer: Vec<u8>) {
        self.free.push(buffer);
    }
}

/// Makes whichever thread asks for a tile wait for it.
struct Blocking(Map, Duration);

impl TileSource for Blocking {
    fn load(&self, tile: TileId, _: &Cancel) -> Result<TileData> {
        sleep(self.1);
        self.0.read_tile(tile).map(TileData::Pixels)
    }
}

pub fn fly(map: &Map, args: &Args) -> Result<Tally> {
    let (pyramid, latency) = (map.pyramid(), Duration::from_millis(args.latency_ms.into()));
    let blocking = args.loader == Loader::Blocking;
    let mut streamer = Streamer::builder()
        .budget(args.budget)
        .prefetch(args.loader == Loader::Predict)
        .deterministic(blocking)
        .build();
    let slowed = if blocking {
        Map::from_source(pyramid, Blocking(map.clone(), latency))
    } else {
        map.delayed(move |_| latency)
    };
    let layer = streamer.add(&slowed)?;
    streamer.set_wrap(layer, [true; 2]);
    let tile_bytes = pyramid.tile_size().pow(2) as usize * 4;
    let free = vec![vec![1; tile_bytes]; args.budget.min(1 << 30) as usize / tile_bytes];
    let mut buffers = Buffers {
        free,
        spent: Duration::ZERO,
    };
    let path = Path {
        kind: args.path,
        map_size: pyramid.size().map(f64::from),
        viewport: args.viewport,
        speed: args.speed,
    };

    let (mut tally, mut at_warm_up, mut blurred, mut pin) =
        (Tally::default(), Stats::default(), 0, None);
    let (start, mut frame) = (Instant::now(), 0.0);
    while frame * FRAME < WARM_UP + args.seconds {
        let (seconds, view) = (frame * FRAME, path.view(frame * FRAME));
        let began = Instant::now();
        streamer.set_view(layer, view);
        if args.preload && args.path == Kind::Jumps {
            let pin = *pin.get_or_insert_with(|| streamer.preload(layer, view));
            streamer.set_view(pin, path.view(seconds + JUMP_SECONDS / 2.0));
        }
        if blocking {
            // A tile that fails is among the events.
            let _ = streamer.wait_with(layer, Duration::from_secs(1), &mut buffers);
        } else {
            streamer.update_with(&mut buffers);
        }
        let (took, uploading) = (began.elapsed(), std::mem::take(&mut buffers.spent));

        for event in streamer.events() {
            match event {
                Event::Failed { error, .. } if error.is_passing() => eprintln!("warning: {error}"),
                Event::Failed { error, .. } => return Err(error.clone()),
                _ => {}
            }
        }
        let (sharp, blank) = judge(&streamer, layer, map, &view);
        tally.blank_frames += u64::from(blank);
        if seconds < WARM_UP {
            at_warm_up = streamer.stats();
        } else {
            blurred = if sharp { 0 } else { blurred + 1 };
            tally.frames += 1;
            tally.sharp_frames += u64::from(sharp);
            tally.frames_to_sharp_max = tally.frames_to_sharp_max.max(blurred);
            tally.updates.push(took);
            tally
                .updates_without_uploads
                .push(took.saturating_sub(uploading));
            tally
                .quiet_updates
                .extend(uploading.is_zero().then_some(took));
        }

        // As with vertical sync, a late frame misses its turns and the camera moves on.
        let next = (start.elapsed().as_secs_f64() / FRAME)
            .ceil()
            .max(frame + 1.0);
        streamer.advance(Duration::from_secs_f64((next - frame) * FRAME));
        sleep(Duration::from_secs_f64(next * FRAME).saturating_sub(start.elapsed()));
        frame = next;
    }
    let stats = streamer.stats();
    Ok(Tally {
        peak_bytes: stats.peak_bytes,
        tiles_loaded: stats.tiles_loaded - at_warm_up.tiles_loaded,
        tiles_drawn: stats.tiles_drawn - at_warm_up.tiles_drawn,
        evictions: stats.evictions - at_warm_up.evictions,
        ..tally
    })
}

/// Whether a frame is sharp, and whether it is blank, from the screen area that its quads cover.
fn judge(streamer: &Streamer<Vec<u8>>, layer: LayerId, map: &Map, view: &View) -> (bool, bool) {
    let (seen, level) = (view.bounds(), map.pyramid().level_for(view.zoom()));
    let (mut uncovered, mut blurred) = (seen.width() * seen.height(), 0.0);
    for quad in streamer.quads(layer) {
        let width = quad.world.right.min(seen.right) - quad.world.left.max(seen.left);
        let height = quad.world.bottom.min(seen.bottom) - quad.world.top.max(seen.top);
        let area = width.max(0.0) * height.max(0.0);
        uncovered -= area;
        blurred += if quad.tile.level == level { 0.0 } else { area };
    }
    match (uncovered < 0.01, map.is_opaque()) {
        (true, _) => (blurred == 0.0, false),
        (false, true) => (false, true),
        // Transparent tiles have no quads, so only the streamer can tell them from holes.
        (false, false) => (
            blurred == 0.0 && streamer.status(layer).sharp,
            streamer.status(layer).blank,
        ),
    }
}
