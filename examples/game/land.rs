//! What the hero changes and feels: footprints on the ground, rocks that block and can be blasted, and the fog.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use vastmap::{Blend, Canvas, Cast, ErrorKind, Image, Map, Region, Result, Sampler};

use crate::art;

const FOG: [u8; 4] = [10, 14, 28, 240];
const SIGHT: u32 = 600;
const CRATER: u32 = 90;
/// How far a blast flies.
const REACH: f64 = 240.0;
const SAVES: [&str; 3] = ["ground", "rocks", "fog"];

pub struct Land {
    pub ground: Canvas,
    /// Its alpha is the collision mask.
    pub rocks: Canvas,
    pub fog: Canvas,
    walls: Sampler,
    light: Image,
    folder: PathBuf,
    saving: Option<JoinHandle<Result<()>>>,
}

fn is_wall(pixel: [u8; 4]) -> bool {
    pixel[3] >= 128
}

fn draw_centred(canvas: &mut Canvas, stamp: &Image, [x, y]: [f64; 2], blend: Blend) {
    let left = x as i64 - i64::from(stamp.width() / 2);
    let top = y as i64 - i64::from(stamp.height() / 2);
    canvas.draw(stamp, [left, top], blend);
}

impl Land {
    /// Carries on from the saves in `folder`, if there are any.
    pub fn open(world: &Map, folder: &Path) -> Result<Self> {
        let mut canvases = [
            Canvas::over(world),
            Canvas::over(&art::rocks(world.pyramid())),
            Canvas::filled(world.pyramid(), FOG),
        ];
        for (canvas, name) in canvases.iter_mut().zip(SAVES) {
            match canvas.restore(folder.join(name)) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                result => result?,
            }
        }
        let [ground, rocks, fog] = canvases;
        Ok(Self {
            walls: Sampler::new(&rocks.map(), 4 << 20),
            ground,
            rocks,
            fog,
            light: art::disc(SIGHT, 90.0, [0, 0, 0, 255]),
            folder: folder.to_owned(),
            saving: None,
        })
    }

    /// Lifts the fog around the hero, and keeps the rocks within reach loaded.
    pub fn look_around(&mut self, hero: [f64; 2]) {
        draw_centred(&mut self.fog, &self.light, hero, Blend::Erase);
        let [left, top] = hero.map(|at| (at - REACH) as u32);
        let side = 2 * REACH as u32 + 2;
        self.walls.keep(Region::new(left, top, side, side));
    }

    /// Ground that is still loading is not walked on.
    pub fn is_free(&self, from: [f64; 2], to: [f64; 2]) -> bool {
        self.walls.cast(from, to, is_wall) == Cast::Clear
    }

    pub fn tread(&mut self, foot: [f64; 2]) {
        let print = art::disc(7, 2.0, [50, 34, 20, 170]);
        draw_centred(&mut self.ground, &print, foot, Blend::Over);
    }

    pub fn clear_rocks(&mut self, middle: [f64; 2]) {
        let hole = art::disc(CRATER, 1.5, [0, 0, 0, 255]);
        draw_centred(&mut self.rocks, &hole, middle, Blend::Erase);
    }

    /// Makes a crater in the first rock ahead. Returns whether there was one.
    pub fn blast(&mut self, from: [f64; 2], heading: [f64; 2]) -> bool {
        let to = [0, 1].map(|axis| from[axis] + REACH * heading[axis]);
        let Cast::Hit { point, .. } = self.walls.cast(from, to, is_wall) else {
            return false;
        };
        self.clear_rocks(point);
        let soot = art::disc(CRATER + 16, 30.0, [34, 24, 20, 220]);
        draw_centred(&mut self.ground, &soot, point, Blend::Over);
        true
    }

    /// Begins to save on another thread, unless the last save is still being written.
    pub fn save(&mut self) -> Result<()> {
        if let Some(saving) = self.saving.take_if(|saving| saving.is_finished()) {
            saving.join().expect("saving does not panic")?;
        }
        if self.saving.is_none() {
            let snapshots = [&self.ground, &self.rocks, &self.fog].map(Canvas::snapshot);
            let paths = SAVES.map(|name| self.folder.join(name));
            self.saving = Some(std::thread::spawn(move || {
                let mut saves = snapshots.iter().zip(paths);
                saves.try_for_each(|(snapshot, path)| snapshot.save(path))
            }));
        }
        Ok(())
    }
}
