//! What the game makes of the level's objects.

use std::collections::VecDeque;
use std::sync::Arc;

use vastmap::{Image, MapId, Object, Path, PathId, Rect, Stage, Texture, View};

use crate::window::SIZE;

pub const RADIUS: f64 = 8.0;
const VILLAGER_SPEED: f64 = 70.0;

/// An object's picture, at a place.
pub struct Figure {
    pub picture: Arc<Image>,
    pub feet: [f64; 2],
}

/// Walks from lamp to lamp, or as near as the walls allow.
pub struct Villager {
    pub figure: Figure,
    next_lamp: usize,
    search: Option<PathId>,
    route: VecDeque<[f64; 2]>,
}

pub fn distance(from: [f64; 2], to: [f64; 2]) -> f64 {
    (to[0] - from[0]).hypot(to[1] - from[1])
}

impl Figure {
    pub fn of(object: &Object) -> Option<Self> {
        Some(Self {
            picture: object.tile.as_ref()?.image.clone(),
            feet: [object.bounds().center()[0], object.bounds().bottom],
        })
    }

    pub fn bounds(&self) -> Rect {
        let ([x, y], [width, height]) = (self.feet, self.picture.size().map(f64::from));
        Rect {
            left: x - width / 2.0,
            top: y - height,
            right: x + width / 2.0,
            bottom: y,
        }
    }

    pub fn draw(&self, view: &View, frame: &mut [u8]) {
        let [left, top] = view
            .to_screen([self.bounds().left, self.bounds().top])
            .map(|at| at.round() as i32);
        for row in 0..self.picture.height() {
            for column in 0..self.picture.width() {
                let [red, green, blue, alpha] = self.picture.pixel(column, row);
                // What is left of the frame or above it wraps round, to far beyond it.
                let (x, y) = (
                    column.wrapping_add_signed(left),
                    row.wrapping_add_signed(top),
                );
                if alpha >= 128 && x < SIZE[0] && y < SIZE[1] {
                    frame.as_chunks_mut().0[(y * SIZE[0] + x) as usize] = [red, green, blue, 255];
                }
            }
        }
    }
}

impl Villager {
    pub fn of(object: &Object) -> Option<Self> {
        Some(Self {
            figure: Figure::of(object)?,
            next_lamp: object.id.parse().unwrap_or(0),
            search: None,
            route: VecDeque::new(),
        })
    }

    pub fn walk(
        &mut self,
        seconds: f64,
        stage: &mut Stage<Texture>,
        level: MapId,
        lamps: &[[f64; 2]],
    ) {
        let feet = self.figure.feet;
        if let Some(&next) = self.route.front() {
            let share = (VILLAGER_SPEED * seconds / distance(feet, next)).min(1.0);
            self.figure.feet = [
                feet[0] + share * (next[0] - feet[0]),
                feet[1] + share * (next[1] - feet[1]),
            ];
            if share == 1.0 {
                self.route.pop_front();
            }
        } else if self.search.is_none() {
            self.next_lamp = (self.next_lamp + 1) % lamps.len();
            self.search = Some(stage.find_path(level, feet, lamps[self.next_lamp], RADIUS));
        }
    }

    pub fn hear(&mut self, search: PathId, path: &Path) {
        if self.search == Some(search) {
            self.search = None;
            self.route.extend(&path.points);
        }
    }
}
