//! Walks along a line, pixel by pixel.

/// What a [ray](crate::Sampler::cast) met.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cast {
    /// A pixel that meets the test.
    #[non_exhaustive]
    Hit {
        /// Its column and row.
        pixel: [u32; 2],
        /// Its RGBA.
        color: [u8; 4],
        /// Where the ray enters it.
        point: [f64; 2],
    },
    /// No such pixel.
    Clear,
    /// This pixel, which is not loaded, before any such.
    Unloaded([u32; 2]),
}

/// The pixels of a map that a line passes through, each with how far along the line it is entered, from 0 to 1.
///
/// Each shares a side with the last, so no ray slips between two pixels that meet at a corner.
pub(super) fn pixels_along(
    from: [f64; 2],
    to: [f64; 2],
    size: [u32; 2],
) -> impl Iterator<Item = ([u32; 2], f64)> {
    let way = [0, 1].map(|axis| to[axis] - from[axis]);
    let pixel_at =
        move |point: [f64; 2]| [0, 1].map(|axis| (point[axis] as u32).min(size[axis] - 1));
    let ends = clip(from, way, size);
    let [start, end] = ends.unwrap_or_default();
    let last = pixel_at(if end == 1.0 {
        to
    } else {
        point_at(from, to, end)
    });
    let first = ends.map(|_| (pixel_at(point_at(from, to, start)), start));
    std::iter::successors(first, move |&(mut pixel, _): &([u32; 2], f64)| {
        let crossing = |axis: usize| {
            let edge = f64::from(pixel[axis]) + f64::from(last[axis] > pixel[axis]);
            (axis, (edge - from[axis]) / way[axis])
        };
        let open = (0..2).filter(|axis| pixel[*axis] != last[*axis]);
        let (axis, share) = open.map(crossing).min_by(|a, b| a.1.total_cmp(&b.1))?;
        pixel[axis] = if last[axis] > pixel[axis] {
            pixel[axis] + 1
        } else {
            pixel[axis] - 1
        };
        Some((pixel, share))
    })
}

pub(super) fn point_at(from: [f64; 2], to: [f64; 2], share: f64) -> [f64; 2] {
    [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
}

/// The shares of the way between which a line is on the map.
fn clip(from: [f64; 2], way: [f64; 2], size: [u32; 2]) -> Option<[f64; 2]> {
    let mut start = 0.0f64;
    let mut end = 1.0f64;
    let mut starts_inside = true;
    for axis in 0..2 {
        let side = f64::from(size[axis]);
        let is_inside = (0.0..side).contains(&from[axis]);
        starts_inside &= is_inside;
        if !way[axis].is_finite() || (way[axis] == 0.0 && !is_inside) {
            return None;
        }
        if way[axis] != 0.0 {
            let [near, far] = [0.0, side].map(|edge| (edge - from[axis]) / way[axis]);
            start = start.max(near.min(far));
            end = end.min(near.max(far));
        }
    }
    (starts_inside || start < end).then_some([start, end])
}
