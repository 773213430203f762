//! A figure that walks among the props, for a designer to see what it passes behind.

use vastmap::View;

use super::canvas::{Canvas, Color};

/// Map pixels a second.
pub const SPEED: f64 = 160.0;
const DARK: Color = [24, 20, 28, 255];
const SKIN: Color = [250, 208, 160, 255];
const COAT: Color = [230, 40, 150, 255];
/// In map pixels from between its feet, from the back to the front.
const PARTS: [([f64; 4], Color); 6] = [
    ([-5.0, -32.0, 10.0, 10.0], DARK),
    ([-8.0, -23.0, 16.0, 15.0], DARK),
    ([-5.0, -9.0, 4.0, 9.0], DARK),
    ([1.0, -9.0, 4.0, 9.0], DARK),
    ([-4.0, -31.0, 8.0, 8.0], SKIN),
    ([-7.0, -22.0, 14.0, 13.0], COAT),
];

pub struct Figure {
    /// In the stack's pixels.
    pub feet: [f64; 2],
}

impl Figure {
    pub fn walk(&mut self, steering: [f64; 2], seconds: f64, map_size: [u32; 2]) {
        self.feet = [0, 1].map(|axis| {
            (self.feet[axis] + steering[axis] * SPEED * seconds).clamp(0.0, map_size[axis].into())
        });
    }

    pub fn draw(&self, view: View, canvas: &mut Canvas<'_>) {
        let scale = view.zoom() / canvas.scale;
        let [left, top] = view.to_screen(self.feet).map(|place| place / canvas.scale);
        for ([x, y, width, height], color) in PARTS {
            canvas.fill(
                [
                    left + x * scale,
                    top + y * scale,
                    width * scale,
                    height * scale,
                ],
                color,
            );
        }
    }
}
