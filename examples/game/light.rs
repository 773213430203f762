//! Lights a frame with lamps and a normal map, as the other engines' examples do in a shader.

use crate::window::SIZE;

const DUSK: [f32; 3] = [0.58, 0.6, 0.8];
const LAMP: [f32; 3] = [1.3, 0.8, 0.3];
const REACH: f32 = 280.0;
const HEIGHT: f32 = 70.0;

/// The lamps are places on the screen.
pub fn shine(lamps: &[[f64; 2]], normals: &[u8], frame: &mut [u8]) {
    let width = SIZE[0] as usize;
    let rows = frame
        .as_chunks_mut::<4>()
        .0
        .chunks_mut(width)
        .zip(normals.as_chunks::<4>().0.chunks(width));
    for (y, (pixels, normals)) in rows.enumerate() {
        let mut brightness = vec![0.0; width];
        for lamp in lamps {
            let (lamp_x, up) = (lamp[0] as f32, y as f32 - lamp[1] as f32);
            let half_span = (REACH * REACH - up * up).max(0.0).sqrt();
            for x in (lamp_x - half_span) as usize..width.min((lamp_x + half_span) as usize) {
                brightness[x] += brightness_of(normals[x], lamp_x - x as f32, up);
            }
        }
        for (pixel, brightness) in pixels.iter_mut().zip(brightness) {
            for channel in 0..3 {
                pixel[channel] = (f32::from(pixel[channel])
                    * (DUSK[channel] + LAMP[channel] * brightness))
                    as u8;
            }
        }
    }
}

/// For a lamp that is so far to the right and up.
fn brightness_of([red, green, blue, _]: [u8; 4], right: f32, up: f32) -> f32 {
    let signed = |value: u8| f32::from(value) / 127.5 - 1.0;
    let squared = right * right + up * up;
    let facing = (signed(red) * right + signed(green) * up + signed(blue) * HEIGHT)
        / (squared + HEIGHT * HEIGHT).sqrt();
    facing.max(0.0) * (1.0 - squared.sqrt() / REACH).max(0.0)
}
