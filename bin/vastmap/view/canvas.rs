//! Rectangles and text on a frame.

use font8x8::legacy::{BASIC_LEGACY, LATIN_LEGACY};

pub type Color = [u8; 4];

pub const WHITE: Color = [240, 240, 240, 255];
pub const PANEL: Color = [14, 16, 22, 215];
pub const LINE_HEIGHT: f64 = 12.0;

/// Its units are `scale` physical pixels, so that text keeps its size on a dense screen.
pub struct Canvas<'a> {
    pub pixels: &'a mut [[u8; 4]],
    pub viewport: [u32; 2],
    pub scale: f64,
}

impl Canvas<'_> {
    pub fn size(&self) -> [f64; 2] {
        self.viewport.map(|side| f64::from(side) / self.scale)
    }

    pub fn fill(&mut self, [x, y, width, height]: [f64; 4], color: Color) {
        let span = |start: f64, length: f64, side: u32| {
            let [start, end] = [start, start + length.max(0.0)]
                .map(|at| ((at * self.scale).round() as usize).min(side as usize));
            start..end
        };
        let columns = span(x, width, self.viewport[0]);
        let alpha = u16::from(color[3]);
        for row in span(y, height, self.viewport[1]) {
            for pixel in &mut self.pixels[row * self.viewport[0] as usize..][columns.clone()] {
                for (value, new) in pixel[..3].iter_mut().zip(color) {
                    *value =
                        ((u16::from(*value) * (255 - alpha) + u16::from(new) * alpha) / 255) as u8;
                }
            }
        }
    }

    pub fn outline(&mut self, [x, y, width, height]: [f64; 4], color: Color) {
        for side in [
            [x, y, width, 1.0],
            [x, y + height, width + 1.0, 1.0],
            [x, y, 1.0, height],
            [x + width, y, 1.0, height],
        ] {
            self.fill(side, color);
        }
    }

    pub fn line(&mut self, from: [f64; 2], to: [f64; 2], color: Color) {
        // Steps go along the longer axis, and only as far as that is on the canvas.
        let axis = usize::from((to[1] - from[1]).abs() > (to[0] - from[0]).abs());
        let slope = (to[1 - axis] - from[1 - axis]) / (to[axis] - from[axis]);
        let [first, last] = [from[axis].min(to[axis]), from[axis].max(to[axis])]
            .map(|at| at.clamp(0.0, self.size()[axis]) as u32);
        for along in (first..last).map(f64::from) {
            let mut dot = [along; 2];
            dot[1 - axis] = from[1 - axis] + (along - from[axis]) * slope;
            self.fill([dot[0], dot[1], 1.0, 1.0], color);
        }
    }

    pub fn text(&mut self, [x, y]: [f64; 2], text: &str, color: Color) {
        for (index, letter) in text.chars().enumerate() {
            let latin = || LATIN_LEGACY.get((letter as usize).checked_sub(0xA0)?);
            let glyph = BASIC_LEGACY
                .get(letter as usize)
                .or_else(latin)
                .unwrap_or(&BASIC_LEGACY[usize::from(b'?')]);
            for dot in (0..64).filter(|dot| glyph[dot / 8] >> (dot % 8) & 1 == 1) {
                self.fill(
                    [
                        x + (index * 8 + dot % 8) as f64,
                        y + (dot / 8) as f64,
                        1.0,
                        1.0,
                    ],
                    color,
                );
            }
        }
    }

    /// Lines of text on a panel. `anchor` is the share of the panel that lies left of and above `at`.
    pub fn label(&mut self, at: [f64; 2], anchor: [f64; 2], lines: &[impl AsRef<str>]) {
        let letters = lines
            .iter()
            .map(|line| line.as_ref().chars().count())
            .max()
            .unwrap_or(0);
        let size = [
            letters as f64 * 8.0 + 8.0,
            lines.len() as f64 * LINE_HEIGHT + 4.0,
        ];
        let [x, y] = [0, 1].map(|axis| (at[axis] - size[axis] * anchor[axis]).round());
        self.fill([x, y, size[0], size[1]], PANEL);
        for (index, line) in lines.iter().enumerate() {
            self.text(
                [x + 4.0, y + 4.0 + index as f64 * LINE_HEIGHT],
                line.as_ref(),
                WHITE,
            );
        }
    }
}
