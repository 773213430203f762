//! Walking and blasting.

use crate::land::Land;
use crate::window::Input;

/// From the middle of the sprite to its feet, on the screen.
pub const HALF_HEIGHT: f64 = 22.0;
const SPEED: f64 = 260.0;
const STRIDE: f64 = 16.0;
const SECONDS_BETWEEN_BLASTS: f64 = 0.4;

#[derive(Default)]
pub struct Hero {
    pub feet: [f64; 2],
    pub is_walking: bool,
    heading: [f64; 2],
    /// Since the last footprint.
    walked: f64,
    is_on_left_foot: bool,
    next_blast: f64,
}

impl Hero {
    pub fn walk(&mut self, input: &Input, land: &mut Land) {
        let [x, y] = input.direction();
        self.is_walking = [x, y] != [0.0; 2];
        if !self.is_walking {
            return;
        }
        self.heading = [x, y].map(|part| part / x.hypot(y));
        let before = self.feet;
        // One axis at a time, so that the hero slides along a wall.
        for axis in 0..2 {
            let mut to = self.feet;
            to[axis] += self.heading[axis] * SPEED * input.seconds;
            if land.is_free(self.feet, to) {
                self.feet = to;
            }
        }
        self.walked += (self.feet[0] - before[0]).hypot(self.feet[1] - before[1]);
        if self.walked >= STRIDE {
            self.leave_footprint(land);
        }
    }

    /// Returns whether that made a crater.
    pub fn blast(&mut self, time: f64, land: &mut Land) -> bool {
        if time < self.next_blast {
            return false;
        }
        self.next_blast = time + SECONDS_BETWEEN_BLASTS;
        land.blast(self.feet, self.heading)
    }

    fn leave_footprint(&mut self, land: &mut Land) {
        self.walked = 0.0;
        self.is_on_left_foot = !self.is_on_left_foot;
        let aside = if self.is_on_left_foot { 4.0 } else { -4.0 };
        let [x, y] = self.feet;
        land.tread([x + aside * self.heading[1], y - aside * self.heading[0]]);
    }
}
