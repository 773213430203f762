//! Where the benchmark's camera is at each moment.

use vastmap::View;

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
    /// Between 1 and 0.25 on a fixed centre, doubling each second
    Zoom,
    /// A teleport every 2 s
    Jumps,
}

pub struct Path {
    pub kind: Kind,
    pub map_size: [f64; 2],
    pub viewport: [u32; 2],
    pub speed: f64,
}

impl Path {
    pub fn view(&self, seconds: f64) -> View {
        let [width, height] = self.map_size;
        let heading = |angle: f64, seconds: f64| {
            [angle.cos(), angle.sin()].map(|share| share * self.speed * seconds)
        };
        let [x, y] = match self.kind {
            Kind::Pan => heading(
                ((f64::from(self.viewport[1]) + 1024.0) / width)
                    .atan()
                    .min(0.25),
                seconds,
            ),
            Kind::Diagonal => heading(0.7, seconds),
            Kind::Turns => (0..=(seconds / TURN_SECONDS) as u64).fold([0.0; 2], |[x, y], leg| {
                let angle = fastrand::Rng::with_seed(leg).f64() * std::f64::consts::TAU;
                let [dx, dy] = heading(
                    angle,
                    (seconds - leg as f64 * TURN_SECONDS).min(TURN_SECONDS),
                );
                [x + dx, y + dy]
            }),
            Kind::Zoom => [0.0; 2],
            // Irrational steps spread the destinations evenly.
            Kind::Jumps => [(0.755, width), (0.570, height)]
                .map(|(step, side)| ((seconds / JUMP_SECONDS).floor() * step).fract() * side),
        };
        let zoom = if self.kind == Kind::Zoom {
            ((seconds % 4.0 - 2.0).abs() - 2.0).exp2()
        } else {
            1.0
        };
        View::new([width / 2.0 + x, height / 2.0 + y], zoom, self.viewport)
    }
}
