//! The demo's flight, for as long as nobody steers.

use super::camera::Camera;

/// The seconds of a swing in x, in y and in zoom. They share no factor, so the way keeps changing.
const PERIODS: [f64; 3] = [19.0, 13.0, 29.0];
/// The share of the map's side that the camera swings to each side of the middle.
const REACH: f64 = 0.36;
/// The doublings that it zooms out by.
const DEPTH: f64 = 0.8;
/// The seconds in which it gets from its start on to that way.
const TAKE_OFF: f64 = 5.0;

pub struct Tour {
    start: [f64; 2],
    seconds: f64,
}

impl Tour {
    pub fn from(start: [f64; 2]) -> Self {
        Self {
            start,
            seconds: 0.0,
        }
    }

    pub fn advance(&mut self, camera: &mut Camera, seconds: f64) {
        self.seconds += seconds;
        let phases = PERIODS.map(|period| std::f64::consts::TAU * self.seconds / period);
        let share = (self.seconds / TAKE_OFF).min(1.0);
        let eased = share * share * (3.0 - 2.0 * share);
        let center = [0, 1].map(|axis| {
            let on_way = f64::from(camera.map_size[axis]) * (0.5 + REACH * phases[axis].sin());
            self.start[axis] + (on_way - self.start[axis]) * eased
        });
        let doublings = DEPTH * (phases[2].cos() - 1.0) / 2.0;
        camera.jump(center, doublings.exp2());
    }
}
