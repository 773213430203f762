//! The viewer's camera: dragging, inertia, keys and eased zoom.

use vastmap::View;

const MAX_ZOOM: f64 = 64.0;
/// Screen pixels a second, on the keys.
const KEY_SPEED: f64 = 900.0;
/// The seconds in which a glide, and a zoom, cover most of their way.
const GLIDE: f64 = 0.3;
const EASE: f64 = 0.06;

pub struct Camera {
    center: [f64; 2],
    zoom: f64,
    pub viewport: [u32; 2],
    pub map_size: [u32; 2],
    /// In screen pixels a second.
    pub glide: [f64; 2],
    pub held: bool,
    /// From −1 to 1 on each axis.
    pub steering: [f64; 2],
    /// The zoom that is being eased to, and the screen point that stays put meanwhile.
    goal: Option<(f64, [f64; 2])>,
}

impl Camera {
    pub fn new(viewport: [u32; 2]) -> Self {
        Self {
            center: [0.0; 2],
            zoom: 1.0,
            viewport,
            map_size: [1, 1],
            glide: [0.0; 2],
            held: false,
            steering: [0.0; 2],
            goal: None,
        }
    }

    pub fn view(&self) -> View {
        // At a whole zoom, a corner on a whole screen pixel keeps the picture crisp.
        let snap = |axis: usize| {
            let half = f64::from(self.viewport[axis]) / 2.0;
            ((self.center[axis] * self.zoom - half).round() + half) / self.zoom
        };
        View::new(
            if self.zoom.fract() == 0.0 {
                [snap(0), snap(1)]
            } else {
                self.center
            },
            self.zoom,
            self.viewport,
        )
    }

    pub fn middle(&self) -> [f64; 2] {
        self.viewport.map(|side| f64::from(side) / 2.0)
    }

    pub fn fit(&mut self) {
        let view = View::fit(self.map_size, self.viewport);
        self.jump(view.center(), view.zoom().min(MAX_ZOOM));
    }

    pub fn jump(&mut self, center: [f64; 2], zoom: f64) {
        (self.center, self.zoom, self.glide, self.goal) = (center, zoom, [0.0; 2], None);
    }

    /// Moves the camera by screen pixels, keeping the map under its middle.
    pub fn pan(&mut self, by: [f64; 2]) {
        self.center = [0, 1].map(|axis| {
            (self.center[axis] + by[axis] / self.zoom).clamp(0.0, self.map_size[axis].into())
        });
    }

    pub fn zoom_by(&mut self, doublings: f64, at: [f64; 2]) {
        self.zoom_to(
            self.goal.map_or(self.zoom, |(zoom, _)| zoom) * doublings.exp2(),
            at,
        );
    }

    pub fn zoom_to(&mut self, zoom: f64, at: [f64; 2]) {
        let least = (View::fit(self.map_size, self.viewport).zoom() / 4.0).min(1.0);
        let zoom = if (zoom - zoom.round()).abs() < 1e-9 * zoom {
            zoom.round()
        } else {
            zoom
        };
        self.goal = Some((zoom.clamp(least, MAX_ZOOM), at)).filter(|(zoom, _)| *zoom > 0.0);
    }

    pub fn is_moving(&self) -> bool {
        self.goal.is_some() || self.steering != [0.0; 2] || (!self.held && self.glide != [0.0; 2])
    }

    pub fn advance(&mut self, seconds: f64) {
        self.pan(self.steering.map(|share| share * KEY_SPEED * seconds));
        if !self.held {
            let kept = (-seconds / GLIDE).exp();
            self.pan(self.glide.map(|speed| speed * GLIDE * (1.0 - kept)));
            self.glide = if self.glide[0].hypot(self.glide[1]) < 20.0 {
                [0.0; 2]
            } else {
                self.glide.map(|speed| speed * kept)
            };
        }
        if let Some((goal, at)) = self.goal {
            let left = (self.zoom / goal).log2() * (-seconds / EASE).exp();
            let zoom = if left.abs() < 0.002 {
                goal
            } else {
                goal * left.exp2()
            };
            let middle = self.middle();
            let growth = zoom / self.zoom - 1.0;
            self.zoom = zoom;
            self.pan([0, 1].map(|axis| (at[axis] - middle[axis]) * growth));
            self.goal = self.goal.filter(|_| zoom != goal);
        }
    }
}
