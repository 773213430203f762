//! The z of a map's props, and of the actors among them. All lie within one unit above the map.

/// Flat props lie below this, and the others from here up.
const UPRIGHT: f64 = 0.25;
/// A map that wraps in y sorts so many pixels to each side of its top edge.
const ENDLESS: f64 = 1_048_576.0;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Depths {
    pub(crate) ground: f32,
    /// `None` if the map wraps in y.
    pub(crate) height: Option<f64>,
}

impl Depths {
    pub(crate) fn of_flat(self, order: f64) -> f32 {
        self.above(UPRIGHT * (order + 1.0) / (order + 1024.0))
    }

    /// `y` is the map's. The range has room for what stands off the map.
    pub(crate) fn of_upright(self, y: f64) -> f32 {
        let share = match self.height {
            Some(height) => (y + height / 2.0) / (2.0 * height),
            None => (y + ENDLESS) / (2.0 * ENDLESS),
        };
        self.above(UPRIGHT + (1.0 - UPRIGHT) * share.clamp(0.0, 0.999))
    }

    fn above(self, rise: f64) -> f32 {
        (f64::from(self.ground) + rise) as f32
    }
}
