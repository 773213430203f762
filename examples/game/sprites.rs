//! Draws an atlas frame from its quad, as a GPU would.

use vastmap::Image;
use vastmap::atlas::Frame;

use crate::window::SIZE;

/// Puts the middle of the original, untrimmed sprite on `at`.
pub fn draw(screen: &mut [u8], frame: &Frame, page: &Image, at: [f64; 2], scale: f32) {
    let quad = frame.quad();
    let place = |point: [f32; 2]| {
        [0, 1].map(|axis| {
            (at[axis] as f32 + (point[axis] - frame.source_size()[axis] as f32 / 2.0) * scale)
                .round()
        })
    };
    let [left, top] = place(quad.positions[0]);
    let [right, bottom] = place(quad.positions[2]);
    let [origin, across, _, down] = quad.uvs;
    for y in top as u32..(bottom as u32).min(SIZE[1]) {
        for x in left as u32..(right as u32).min(SIZE[0]) {
            let s = (x as f32 + 0.5 - left) / (right - left);
            let t = (y as f32 + 0.5 - top) / (bottom - top);
            let uv = |axis: usize| {
                origin[axis] + s * (across[axis] - origin[axis]) + t * (down[axis] - origin[axis])
            };
            let texel = page.pixel(
                (uv(0) * page.width() as f32) as u32,
                (uv(1) * page.height() as f32) as u32,
            );
            if texel[3] > 0 {
                screen.as_chunks_mut().0[(y * SIZE[0] + x) as usize] = texel;
            }
        }
    }
}
