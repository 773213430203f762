//! Random cameras, latencies, failures, budgets and layers, checked on every frame.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use fastrand::Rng;
use vastmap::{
    Error, ErrorKind, LayerId, Map, Pyramid, Quad, Rect, Result, Stats, Streamer, Tile, TileId,
    Uploader, View,
};

use crate::support::{FRAME, map_of, marked};

/// The textures that exist, as their number and their bytes.
#[derive(Default)]
struct Gpu {
    made: u64,
    live: BTreeSet<(u64, u64)>,
}

type Texture = ((u64, u64), TileId);

impl Uploader<Texture> for Gpu {
    fn create(&mut self, tile: Tile<'_>) -> Result<Texture> {
        self.made += 1;
        self.live.insert((self.made, tile.pixels().len() as u64));
        Ok(((self.made, tile.pixels().len() as u64), tile.id()))
    }

    fn release(&mut self, (texture, _): Texture) {
        assert!(self.live.remove(&texture));
    }
}

struct Camera {
    layer: LayerId,
    size: [f64; 2],
    wrap: [bool; 2],
    center: [f64; 2],
    zoom: f64,
    /// In x, y and zoom, a frame.
    speed: [f64; 3],
    rotation: f64,
    viewport: [u32; 2],
}

impl Camera {
    fn view(&self) -> View {
        View::new(self.center, self.zoom, self.viewport).with_rotation(self.rotation)
    }

    fn wander(&mut self, random: &mut Rng) {
        match random.u32(..40) {
            0 => self.center = self.size.map(|side| (random.f64() * 1.4 - 0.2) * side),
            1 => self.zoom = (random.f64() * 6.0 - 4.0).exp2(),
            2..5 => self.speed = [20.0, 20.0, 0.1].map(|most| (random.f64() * 2.0 - 1.0) * most),
            5 => self.speed = [0.0; 3],
            _ => {}
        }
        self.center = [0, 1].map(|axis| self.center[axis] + self.speed[axis] / self.zoom);
        self.zoom = (self.zoom * self.speed[2].exp2()).clamp(0.06, 4.0);
    }

    /// Quads that do not overlap, and whose areas add up to the visible map's, cover it exactly once.
    fn check(&self, quads: &[Quad<'_, Texture>], gpu: &Gpu) {
        let overlap = |a: Rect, b: Rect| {
            (a.right.min(b.right) - a.left.max(b.left)).max(0.0)
                * (a.bottom.min(b.bottom) - a.top.max(b.top)).max(0.0)
        };
        let [(left, right), (top, bottom)] = [0, 1].map(|axis| {
            if self.wrap[axis] {
                (-1e12, 1e12)
            } else {
                (0.0, self.size[axis])
            }
        });
        let (seen, map) = (
            self.view().bounds(),
            Rect {
                left,
                top,
                right,
                bottom,
            },
        );
        let covered: f64 = quads.iter().map(|quad| overlap(quad.world, seen)).sum();
        assert!(
            (covered - overlap(seen, map)).abs() < 1e-4,
            "{covered} of {}",
            overlap(seen, map)
        );
        for (index, quad) in quads.iter().enumerate() {
            assert!(
                quads[..index]
                    .iter()
                    .all(|other| overlap(quad.world, other.world) == 0.0)
            );
            assert!(gpu.live.contains(&quad.texture.0) && quad.texture.1 == quad.tile);
            assert!(
                quad.uv.left >= 0.0
                    && quad.uv.top >= 0.0
                    && quad.uv.right <= 1.0
                    && quad.uv.bottom <= 1.0
            );
            assert_eq!(
                quad.source.width() * f64::from(1 << quad.tile.level),
                quad.world.width()
            );
        }
    }
}

fn flaky_map(pyramid: Pyramid, seed: u64, storm: &Arc<AtomicBool>) -> Map {
    let (storm, calls, slowest) = (storm.clone(), AtomicU64::new(seed), 1 + seed as u32 % 12);
    let map = map_of(pyramid, move |tile, _| {
        let fails = Some(tile) != pyramid.top()
            && storm.load(SeqCst)
            && Rng::with_seed(calls.fetch_add(1, SeqCst)).u8(..8) == 0;
        if fails {
            Err(Error::new(ErrorKind::Unavailable, "busy"))
        } else {
            Ok(marked(tile, pyramid.tile_size()))
        }
    });
    map.delayed(move |tile| FRAME * ((tile.column * 5 + tile.row * 3) % slowest))
}

fn simulate(seed: u64) -> Stats {
    let (mut random, storm, mut gpu) = (
        Rng::with_seed(seed),
        Arc::new(AtomicBool::new(true)),
        Gpu::default(),
    );
    let pyramid = |random: &mut Rng| {
        Pyramid::new(
            random.u32(200..2000),
            random.u32(200..2000),
            16 << random.u32(..2),
        )?
        .with_gutter(random.u32(..3))
    };
    let mut maps: Vec<_> = (0..random.u64(1..4))
        .map(|index| flaky_map(pyramid(&mut random).unwrap(), seed + index, &storm))
        .collect();
    let allowance = [1, 8192, u64::MAX][random.usize(..3)];
    let mut streamer = Streamer::builder()
        .deterministic(true)
        .stale_after(60 * FRAME)
        .upload_allowance(FRAME, allowance)
        .build();
    let (mut cameras, mut pins) = (Vec::<(usize, Camera)>::new(), Vec::new());

    for frame in 0..400 {
        match random.u32(..100) {
            _ if frame > 0 && random.bool() => {}
            action if cameras.is_empty() || (action < 4 && cameras.len() < 4) => {
                let index = random.usize(..maps.len());
                let (layer, size, wrap) = (
                    streamer.add(&maps[index]).unwrap(),
                    maps[index].pyramid().size().map(f64::from),
                    [random.bool(), random.bool()],
                );
                streamer.set_wrap(layer, wrap);
                let (rotation, viewport) = (
                    [0.0, random.f64()][random.usize(..2)],
                    [random.u32(1..100), random.u32(1..100)],
                );
                cameras.push((
                    index,
                    Camera {
                        layer,
                        size,
                        wrap,
                        center: [99.0; 2],
                        zoom: 1.0,
                        speed: [0.0; 3],
                        rotation,
                        viewport,
                    },
                ));
            }
            4 | 5 => streamer.remove(cameras.swap_remove(random.usize(..cameras.len())).1.layer),
            6..10 => streamer
                .set_budget(20_000 + (1 << random.u32(..21)))
                .unwrap(),
            10 => pins.push(streamer.preload(
                cameras[0].1.layer,
                View::new([random.f64() * 999.0; 2], 1.0, [90, 90]),
            )),
            11 => pins.pop().into_iter().for_each(|pin| streamer.remove(pin)),
            12 => streamer
                .clear_textures()
                .into_iter()
                .for_each(|texture| gpu.release(texture)),
            13 => streamer.trim(),
            14 | 15 => {
                let (index, camera) = &cameras[0];
                maps[*index] = flaky_map(maps[*index].pyramid(), random.u64(..99), &storm);
                streamer.reload(camera.layer, &maps[*index]).unwrap();
            }
            _ => {}
        }
        cameras
            .iter_mut()
            .for_each(|(_, camera)| camera.wander(&mut random));
        step(&mut streamer, &cameras, &mut gpu);
    }

    // A still camera ends idle at any budget, and sharp at one that holds it.
    storm.store(false, SeqCst);
    for budget in [streamer.stats().budget, 8 << 20] {
        streamer.set_budget(budget).unwrap();
        let settled = (0..9000).any(|_| {
            step(&mut streamer, &cameras, &mut gpu);
            streamer.next_update().is_none()
        });
        assert!(settled, "{streamer:?}");
        for status in cameras
            .iter()
            .map(|(_, camera)| streamer.status(camera.layer))
        {
            assert!(
                status.progress == 1.0 && (status.sharp || (status.coarsened && budget < 8 << 20)),
                "{status:?}"
            );
        }
    }
    let stats = streamer.stats();
    streamer
        .clear_textures()
        .into_iter()
        .for_each(|texture| gpu.release(texture));
    assert!(gpu.live.is_empty() && gpu.made == stats.uploads);
    stats
}

fn step(streamer: &mut Streamer<Texture>, cameras: &[(usize, Camera)], gpu: &mut Gpu) {
    cameras
        .iter()
        .for_each(|(_, camera)| streamer.set_view(camera.layer, camera.view()));
    streamer.advance(FRAME);
    streamer.update_with(gpu);
    let stats = streamer.stats();
    assert!(
        stats.bytes <= stats.budget
            && stats.texture_bytes == gpu.live.iter().map(|(_, bytes)| bytes).sum::<u64>(),
        "{stats:?}"
    );
    assert!(stats.bytes >= stats.texture_bytes + 1024 * stats.loading as u64);
    cameras.iter().for_each(|(_, camera)| {
        camera.check(&streamer.quads(camera.layer).collect::<Vec<_>>(), gpu)
    });
}

#[test]
fn every_frame_is_covered_once_within_the_budget_and_every_texture_is_released_once() {
    for seed in 0..std::env::var("VASTMAP_SEEDS").map_or(40, |seeds| seeds.parse().unwrap()) {
        println!("seed {seed}");
        simulate(seed);
    }
}

#[test]
fn a_deterministic_streamer_replays_exactly() {
    assert_eq!(simulate(1000), simulate(1000));
}
