//! Where the benchmark's camera is at each moment.

use vastmap::View;

/// The seconds before anything is measured.
pub const WARM_UP: f64 = 1.0;
pub const JUMP_SECONDS: f64 = 2.0;
const TURN_SECONDS: f64 = 0.5;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Kind {
    /// To the right, drifting down so that each lap is fresh ground
    Pan,
    /// Down and to the right
    Diagonal,
    /// In a new random direction every half second
    Turns,
    /// Between --zoom and a quarter of it on a fixed centre, doubling each second
    Zoom,
    /// A teleport every 2 s
    Jumps,
}

pub struct Path {
    pub kind: Kind,
    pub map_size: [f64; 2],
    pub viewport: [u32; 2],
    pub speed: f64,
    pub zoom: f64,
    pub shake: f64,
    pub step_hz: Option<f64>,
}

impl Path {
    pub fn view(&self, seconds: f64) -> View {
        // The allowance keeps a step that falls on a frame from slipping to the next by a rounding error.
        let seconds = self
            .step_hz
            .map_or(seconds, |hz| (seconds * hz + 1e-9).floor() / hz);
        let travelled = self.travelled(seconds);
        let shaken = self.shaken(seconds);
        let center = [0, 1].map(|axis| self.map_size[axis] / 2.0 + travelled[axis] + shaken[axis]);
        let zoom = if self.kind == Kind::Zoom {
            ((seconds % 4.0 - 2.0).abs() - 2.0).exp2()
        } else {
            1.0
        };
        View::new(center, zoom * self.zoom, self.viewport)
    }

    fn travelled(&self, seconds: f64) -> [f64; 2] {
        match self.kind {
            Kind::Pan => {
                let drift = (f64::from(self.viewport[1]) + 1024.0) / self.zoom / self.map_size[0];
                self.leg(drift.atan().min(0.25), seconds)
            }
            Kind::Diagonal => self.leg(0.7, seconds),
            Kind::Turns => self.turns(seconds),
            Kind::Zoom => [0.0; 2],
            Kind::Jumps => {
                // Irrational steps spread the destinations evenly.
                let jumps = (seconds / JUMP_SECONDS).floor();
                [0, 1].map(|axis| (jumps * [0.755, 0.570][axis]).fract() * self.map_size[axis])
            }
        }
    }

    fn turns(&self, seconds: f64) -> [f64; 2] {
        let mut place = [0.0; 2];
        for turn in 0..=(seconds / TURN_SECONDS) as u64 {
            let angle = fastrand::Rng::with_seed(turn).f64() * std::f64::consts::TAU;
            let leg = self.leg(
                angle,
                (seconds - turn as f64 * TURN_SECONDS).min(TURN_SECONDS),
            );
            place = [0, 1].map(|axis| place[axis] + leg[axis]);
        }
        place
    }

    fn leg(&self, angle: f64, seconds: f64) -> [f64; 2] {
        [angle.cos(), angle.sin()].map(|share| share * self.speed / self.zoom * seconds)
    }

    fn shaken(&self, seconds: f64) -> [f64; 2] {
        let reach = if seconds < WARM_UP { 0.0 } else { self.shake };
        let mut random = fastrand::Rng::with_seed(seconds.to_bits());
        [random.f64(), random.f64()].map(|share| (2.0 * share - 1.0) * reach / self.zoom)
    }
}
