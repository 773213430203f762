//! A game that does anything at any time, held against a model that knows every pixel.

use std::collections::HashMap;
use std::time::Duration;

use fastrand::Rng;
use vastmap::{
    Blend, CameraId, CanvasSettings, Filter, Map, MapId, MapSettings, Rect, Stats, Throttle,
};

use super::{Game, MAIN, TILE, camera, counted, picture, square};

const SIZE: [u32; 2] = [700, 500];
const AMPLE: u64 = 4000 * TILE;

struct Model {
    id: MapId,
    settings: MapSettings,
    source: usize,
    paint: HashMap<[i64; 2], [u8; 4]>,
}

struct Simulation {
    random: Rng,
    game: Game,
    sources: Vec<Map>,
    models: Vec<Model>,
    cameras: [[f64; 2]; 2],
    actors: [[f64; 2]; 6],
}

impl Model {
    fn onto_map(&self, pixel: [i64; 2]) -> Option<[i64; 2]> {
        let place = |axis: usize| {
            let side = i64::from(SIZE[axis]);
            (self.settings.wrap[axis] || (0..side).contains(&pixel[axis]))
                .then(|| pixel[axis].rem_euclid(side))
        };
        Some([place(0)?, place(1)?])
    }

    fn pixel(&self, point: [f64; 2]) -> Option<[u8; 4]> {
        let [x, y] = self.onto_map(point.map(|at| at.floor() as i64))?;
        Some(self.paint.get(&[x, y]).copied().unwrap_or(picture(
            self.source as u8,
            x as u32,
            y as u32,
        )))
    }
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let link = Throttle::link(random.u64(5_000_000..50_000_000));
        let sources = (0..3).map(|seed| {
            let delay = Duration::from_millis(random.u64(..60));
            counted(SIZE, move |x, y| picture(seed, x, y))
                .0
                .delayed(move |_| delay)
                .throttled(&link)
        });
        Self {
            sources: sources.collect(),
            random,
            game: Game::new(),
            models: Vec::new(),
            cameras: [[200.0; 2]; 2],
            actors: [[100.0; 2]; 6],
        }
    }

    fn run(mut self) -> Stats {
        for _ in 0..300 {
            self.act();
            self.step();
        }
        self.settle(false);
        self.game.stage.set_budget(Some(AMPLE));
        for model in &mut self.models {
            model.settings.budget = None;
            self.game.stage.set(model.id, model.settings.clone());
        }
        self.settle(true);
        let stats = self.game.stage.stats();
        for model in &self.models {
            self.game.stage.remove(model.id);
        }
        self.game.until(|stage| stage.next_update().is_none());
        assert_eq!(self.game.stage.stats().texture_bytes, 0);
        stats
    }

    fn point(&mut self) -> [f64; 2] {
        SIZE.map(|side| (self.random.f64() * 1.4 - 0.2) * f64::from(side))
    }

    fn act(&mut self) {
        let source = self.random.usize(..self.sources.len());
        if self.models.is_empty() || (self.models.len() < 4 && self.random.u8(..30) == 0) {
            let mut settings = MapSettings::new(self.sources[source].clone());
            settings.canvas = self.random.bool().then(CanvasSettings::over);
            let id = self.game.stage.add(settings.clone());
            self.models.push(Model {
                id,
                settings,
                source,
                paint: HashMap::new(),
            });
        }
        let point = self.point();
        let index = self.random.usize(..self.models.len());
        let (model, random, stage) = (
            &mut self.models[index],
            &mut self.random,
            &mut self.game.stage,
        );
        match random.u8(..100) {
            0 => return stage.remove(self.models.swap_remove(index).id),
            1 | 2 if source != model.source => {
                model.settings.source = self.sources[source].clone().into();
                model.source = source;
                model.paint.clear();
            }
            3 | 4 => model.settings.wrap = [random.bool(), random.bool()],
            5 | 6 => model.settings.budget = random.bool().then(|| random.u64(2..80) * TILE),
            7 => model.settings.filter = random.bool().then_some(Filter::Nearest),
            8 | 9 => stage.set_budget(Some(random.u64(..300) * TILE)),
            10 => drop(stage.clear_textures()),
            11 => _ = stage.preload(random.bool().then_some(model.id), point),
            12..15 => self.cameras[random.usize(..2)] = point,
            15..25 => self.actors[random.usize(..6)] = point,
            25..50 if model.settings.canvas.is_some() => {
                let center = [self.actors[0], self.cameras[0]][random.usize(..2)].map(f64::round);
                let (radius, color) = (random.i64(1..25), [random.u8(..), random.u8(..), 7, 255]);
                stage.draw(
                    model.id,
                    &square(2 * radius as u32, color),
                    center,
                    Blend::Replace,
                );
                for y in -radius..radius {
                    for x in -radius..radius {
                        let pixel = model.onto_map([center[0] as i64 + x, center[1] as i64 + y]);
                        model.paint.extend(pixel.map(|pixel| (pixel, color)));
                    }
                }
            }
            _ => self.cameras[0][0] += 3.0,
        }
        stage.set(model.id, model.settings.clone());
    }

    /// Returns whether every actor has its ground.
    fn step(&mut self) -> bool {
        let mut has_ground = true;
        for model in &self.models {
            for actor in self.actors {
                let is_kept = self.game.stage.keep(model.id, Rect::square(actor, 20.0));
                let point = actor.map(|at| at + 40.0 * self.random.f64() - 20.0);
                let answer = self.game.stage.sample(model.id, point);
                assert!(
                    answer == model.pixel(point) || (answer.is_none() && !is_kept),
                    "{point:?}"
                );
                has_ground &= is_kept;
            }
        }
        for (id, center) in (0..).zip(self.cameras) {
            self.game.stage.set_camera(CameraId(id), camera(center));
        }
        self.game.frame();
        let stats = self.game.stage.stats();
        assert!(stats.texture_bytes <= stats.budget, "{stats:?}");
        has_ground
    }

    /// Loading ends at any budget, and with the right picture at one that holds it.
    fn settle(&mut self, is_ample: bool) {
        let has_ended = (0..3000).any(|_| {
            let has_ground = self.step();
            let stage = &self.game.stage;
            let is_right = |model: &Model| has_ground && stage.is_sharp(model.id);
            self.models
                .iter()
                .all(|model| stage.is_loaded(model.id) && (!is_ample || is_right(model)))
        });
        assert!(has_ended, "{:?}", self.game.stage);
        for model in self.models.iter().filter(|_| is_ample) {
            for _ in 0..200 {
                let point = self.cameras[0].map(|at| at + 110.0 * self.random.f64() - 55.0);
                assert_eq!(
                    self.game.shown(model.id, MAIN, point),
                    model.pixel(point),
                    "{point:?}"
                );
            }
        }
    }
}

#[test]
fn every_answer_is_right_and_loading_always_ends() {
    let seeds = std::env::var("VASTMAP_SEEDS").map_or(30, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        Simulation::new(seed).run();
    }
}

#[test]
fn a_deterministic_stage_replays_exactly() {
    assert_eq!(Simulation::new(1000).run(), Simulation::new(1000).run());
}
