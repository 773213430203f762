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

/// How far a map that wraps is taken to reach. Beyond it, f64 no longer tells one pixel from the next.
const ENDLESS: f64 = 1e15;

/// The pixels of a map, or of its repeats, that a line passes through, each with how far along the line it is entered, from 0 to 1.
///
/// Each shares a side with the last, so no ray slips between two pixels that meet at a corner.
pub(super) fn pixels_along(
    from: [f64; 2],
    to: [f64; 2],
    size: [u32; 2],
    wrap: [bool; 2],
) -> impl Iterator<Item = ([i64; 2], f64)> {
    let way = [to[0] - from[0], to[1] - from[1]];
    let extents = [0, 1].map(|axis| {
        if wrap[axis] {
            [-ENDLESS, ENDLESS]
        } else {
            [0.0, size[axis].into()]
        }
    });
    let pixel_at = move |point: [f64; 2]| {
        [0, 1].map(|axis| {
            point[axis]
                .floor()
                .clamp(extents[axis][0], extents[axis][1] - 1.0) as i64
        })
    };
    let ends = clip(from, way, extents);
    let [start, end] = ends.unwrap_or_default();
    let last = pixel_at(if end == 1.0 {
        to
    } else {
        point_at(from, to, end)
    });
    let first = ends.map(|_| (pixel_at(point_at(from, to, start)), start));
    std::iter::successors(first, move |&(mut pixel, _): &([i64; 2], f64)| {
        let crossing = |axis: usize| {
            let edge = pixel[axis] + i64::from(last[axis] > pixel[axis]);
            (axis, (edge as f64 - from[axis]) / way[axis])
        };
        let open = (0..2).filter(|axis| pixel[*axis] != last[*axis]);
        let (axis, share) = open.map(crossing).min_by(|a, b| a.1.total_cmp(&b.1))?;
        pixel[axis] += (last[axis] - pixel[axis]).signum();
        Some((pixel, share))
    })
}

pub(super) fn point_at(from: [f64; 2], to: [f64; 2], share: f64) -> [f64; 2] {
    [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
}

/// The shares of the way between which a line is on the map.
fn clip(from: [f64; 2], way: [f64; 2], extents: [[f64; 2]; 2]) -> Option<[f64; 2]> {
    let mut start = 0.0f64;
    let mut end = 1.0f64;
    let mut starts_inside = true;
    for axis in 0..2 {
        let [low, high] = extents[axis];
        let is_inside = (low..high).contains(&from[axis]);
        starts_inside &= is_inside;
        if !way[axis].is_finite() || (way[axis] == 0.0 && !is_inside) {
            return None;
        }
        if way[axis] != 0.0 {
            let [near, far] = [low, high].map(|edge| (edge - from[axis]) / way[axis]);
            start = start.max(near.min(far));
            end = end.min(near.max(far));
        }
    }
    (starts_inside || start < end).then_some([start, end])
}
