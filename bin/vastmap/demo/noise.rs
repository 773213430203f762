//! Repeatable randomness over the plane.

/// From 0 to 1.
pub fn hash(x: i32, y: i32, seed: u32) -> f32 {
    let mut mixed = (x as u32).wrapping_mul(0x85EB_CA6B)
        ^ (y as u32).wrapping_mul(0xC2B2_AE35)
        ^ seed.wrapping_mul(0x27D4_EB2F);
    mixed = (mixed ^ mixed >> 15).wrapping_mul(0x2C1B_3C6D);
    mixed = (mixed ^ mixed >> 13).wrapping_mul(0x297A_2D39);
    (mixed >> 8) as f32 / (1 << 24) as f32
}

pub fn lerp(a: f32, b: f32, share: f32) -> f32 {
    a + (b - a) * share
}

/// 0 at `from`, 1 at `to`, and an S between.
pub fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// Smooth bumps about one unit apart, from −1 to 1.
pub fn bumps(x: f32, y: f32, seed: u32) -> f32 {
    let column = x as i32 - i32::from(x < 0.0);
    let row = y as i32 - i32::from(y < 0.0);
    let across = ramp(0.0, 1.0, x - column as f32);
    let down = ramp(0.0, 1.0, y - row as f32);
    let along = |row| lerp(hash(column, row, seed), hash(column + 1, row, seed), across);
    lerp(along(row), along(row + 1), down) * 2.0 - 1.0
}

/// The sum of ever finer and fainter bumps, each passed through `shape`. Turning them hides the lattice.
pub fn layers(mut x: f32, mut y: f32, seed: u32, count: u32, shape: impl Fn(f32) -> f32) -> f32 {
    let mut sum = 0.0;
    let mut weight = 0.5;
    for layer in 0..count {
        sum += weight * shape(bumps(x, y, seed + layer));
        (x, y, weight) = (
            1.6 * x + 1.2 * y + 7.3,
            1.6 * y - 1.2 * x + 3.1,
            weight * 0.5,
        );
    }
    sum
}
