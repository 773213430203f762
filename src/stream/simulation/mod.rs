//! Random cameras, links, failures, budgets and layers, run through the shipping queue and checked on every frame.

mod camera;
mod gpu;
mod terrain;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use fastrand::Rng;

use self::camera::Camera;
use self::gpu::{Gpu, Texture};
use self::terrain::Terrain;
use crate::{LayerId, Map, Stats, Streamer, Throttle, Uploader, View};

const FRAME: Duration = Duration::from_micros(16_667);
const AMPLE_BUDGET: u64 = 16 << 20;

struct Simulation {
    random: Rng,
    is_stormy: Arc<AtomicBool>,
    throttles: [Throttle; 2],
    maps: Vec<(Terrain, Map)>,
    streamer: Streamer<Texture>,
    gpu: Gpu,
    has_bad_gpu: bool,
    cameras: Vec<Camera>,
    pins: Vec<LayerId>,
    /// What cancelled loads may still hold over the budget: it was lowered, or a new top tile had to go in.
    excess: u64,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let is_stormy = Arc::new(AtomicBool::new(true));
        let throttles = [
            Throttle::link(random.u64(500_000..20_000_000)),
            Throttle::serial(Duration::from_millis(random.u64(1..20))),
        ];
        let mut maps = Vec::new();
        for _ in 0..random.u32(1..4) {
            let terrain = Terrain::random(&mut random);
            maps.push((terrain, terrain.open(&mut random, &throttles, &is_stormy)));
        }
        let streamer = Streamer::builder()
            .deterministic(true)
            .stale_after(60 * FRAME)
            .upload_allowance(FRAME, [1, 8192, u64::MAX][random.usize(..3)])
            .build();
        let has_bad_gpu = random.u8(..4) == 0;
        let gpu = Gpu {
            made: 0,
            live: Default::default(),
            faults: has_bad_gpu.then(|| random.fork()),
        };
        Self {
            random,
            is_stormy,
            throttles,
            maps,
            streamer,
            gpu,
            has_bad_gpu,
            cameras: Vec::new(),
            pins: Vec::new(),
            excess: 0,
        }
    }

    fn run(mut self) -> Stats {
        for _ in 0..400 {
            self.act();
            for camera in &mut self.cameras {
                camera.wander(&mut self.random);
            }
            self.step();
        }
        self.is_stormy.store(false, SeqCst);
        self.gpu.faults = None;
        self.throttles
            .iter()
            .for_each(|throttle| throttle.set_speed(1.0));
        self.settle();
        self.streamer.set_budget(AMPLE_BUDGET).unwrap();
        self.settle();

        let stats = self.streamer.stats();
        self.clear_textures();
        assert!(self.gpu.live.is_empty() && self.gpu.made == stats.uploads);
        stats
    }

    fn act(&mut self) {
        let Some(first) = self.cameras.first() else {
            return self.add_camera();
        };
        let layer = first.layer;
        match self.random.u32(..200) {
            0..4 if self.cameras.len() < 4 => self.add_camera(),
            4 | 5 => {
                let camera = self
                    .cameras
                    .swap_remove(self.random.usize(..self.cameras.len()));
                self.streamer.remove(camera.layer);
            }
            6..10 => {
                self.streamer
                    .set_budget(20_000 + (1 << self.random.u32(..21)))
                    .unwrap();
                self.excess = u64::MAX;
            }
            10 => {
                let view = View::new([self.random.f64() * 999.0; 2], 1.0, [90, 90]);
                self.pins.push(self.streamer.preload(layer, view));
            }
            11 => self
                .pins
                .pop()
                .into_iter()
                .for_each(|pin| self.streamer.remove(pin)),
            12 => self.clear_textures(),
            13 => self.streamer.trim(),
            14 | 15 => {
                let (terrain, map) = &mut self.maps[first.map];
                *map = terrain.open(&mut self.random, &self.throttles, &self.is_stormy);
                self.streamer.reload(layer, map).unwrap();
                self.excess = u64::MAX;
            }
            16..20 => {
                let speed = [0.0, 0.1, 1.0, 10.0][self.random.usize(..4)];
                self.throttles[self.random.usize(..2)].set_speed(speed);
            }
            _ => {}
        }
    }

    fn add_camera(&mut self) {
        let index = self.random.usize(..self.maps.len());
        let (terrain, map) = &self.maps[index];
        let layer = self.streamer.add(map).unwrap();
        let camera = Camera::random(&mut self.random, layer, index, *terrain);
        self.streamer.set_wrap(layer, camera.wrap);
        self.cameras.push(camera);
        self.excess = u64::MAX;
    }

    fn clear_textures(&mut self) {
        for texture in self.streamer.clear_textures() {
            self.gpu.release(texture);
        }
        self.excess = u64::MAX;
    }

    fn step(&mut self) {
        for camera in &self.cameras {
            self.streamer.set_view(camera.layer, camera.view());
        }
        self.streamer.advance(FRAME);
        self.streamer.update_with(&mut self.gpu);
        self.check_books();
        for camera in &self.cameras {
            camera.check_quads(&self.streamer, &self.gpu);
            camera.check_cover(&self.streamer, self.has_bad_gpu);
        }
    }

    fn check_books(&mut self) {
        let Streamer {
            residency,
            loads,
            plan,
            ..
        } = &self.streamer;
        let leaving = loads.leaving_bytes();
        residency.check(loads.active_bytes() + leaving, leaving, |key| {
            plan.contains(key)
        });

        let stats = self.streamer.stats();
        assert_eq!(stats.texture_bytes, self.gpu.live.values().sum::<u64>());
        let excess = stats.bytes.saturating_sub(stats.budget);
        assert!(excess <= self.excess || self.has_bad_gpu, "{stats:?}");
        self.excess = excess;
    }

    /// Still cameras end idle at any budget, and sharp at one that holds them.
    fn settle(&mut self) {
        let has_settled = (0..9000).any(|_| {
            self.step();
            self.streamer.next_update().is_none()
        });
        assert!(has_settled, "{:?}", self.streamer);
        let is_ample = self.streamer.stats().budget == AMPLE_BUDGET;
        for camera in &self.cameras {
            let status = self.streamer.status(camera.layer);
            assert!(
                status.progress == 1.0 || (!is_ample && !status.has_fallback),
                "{status:?}"
            );
            assert!(
                status.sharp || (!is_ample && (status.coarsened || !status.has_fallback)),
                "{status:?}"
            );
        }
    }
}

#[test]
fn every_frame_is_covered_once_within_the_budget_and_every_texture_is_released_once() {
    let seeds = std::env::var("VASTMAP_SEEDS").map_or(30, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        Simulation::new(seed).run();
    }
}

#[test]
fn a_deterministic_streamer_replays_exactly() {
    assert_eq!(Simulation::new(1000).run(), Simulation::new(1000).run());
}
