//! A polygon as stamps.

use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::Image;

const LARGEST: f64 = 16384.0;
/// It is filled so many rows at a time.
const BAND: i64 = 256;

/// Each with its corner. There are none for a polygon without area or with a point that is not finite.
pub(super) fn stamps(
    points: &[[f64; 2]],
    color: [u8; 4],
) -> Result<impl Iterator<Item = (Image, [i64; 2])>> {
    let is_usable = points.len() >= 3 && points.as_flattened().iter().all(|at| at.abs() < 1e15);
    let [[left, right], [top, bottom]] = [0, 1].map(|axis| {
        let places = || points.iter().map(|point| point[axis]);
        if is_usable {
            [
                places().fold(f64::MAX, f64::min).floor(),
                places().fold(f64::MIN, f64::max).ceil(),
            ]
        } else {
            [0.0; 2]
        }
    });
    if (right - left).max(bottom - top) > LARGEST {
        return Err(Error::limit(
            "this polygon spans over 16,384 of the map's pixels; draw it in parts",
        ));
    }
    let [top, bottom] = [top as i64, bottom as i64];
    let bands = (top.div_euclid(BAND)..=bottom.div_euclid(BAND))
        .map(move |band| [band, band + 1].map(|band| (band * BAND).clamp(top, bottom)));
    Ok(bands
        .filter(move |[start, end]| start < end && left < right)
        .map(move |[start, end]| {
            let corner = [left as i64, start];
            (
                fill(
                    points,
                    corner,
                    [(right - left) as u32, (end - start) as u32],
                    color,
                ),
                corner,
            )
        }))
}

/// The pixels of a box whose centres lie within a polygon get a colour, and the others are transparent.
fn fill(
    polygon: &[[f64; 2]],
    corner: [i64; 2],
    [width, height]: [u32; 2],
    color: [u8; 4],
) -> Image {
    let first_after = |at: f64, side: u32| at.ceil().clamp(0.0, side.into()) as usize;
    let mut crossings = vec![Vec::new(); height as usize];
    for (a, b) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let [a, b] = [a, b].map(|point| [0, 1].map(|axis| point[axis] - corner[axis] as f64 - 0.5));
        let rows = crossings
            .iter_mut()
            .enumerate()
            .take(first_after(a[1].max(b[1]), height));
        for (y, row) in rows.skip(first_after(a[1].min(b[1]), height)) {
            row.push(first_after(
                a[0] + (b[0] - a[0]) * (y as f64 - a[1]) / (b[1] - a[1]),
                width,
            ));
        }
    }
    let mut image = Image::new(width, height);
    for (y, mut row) in (0..).zip(crossings) {
        row.sort_unstable();
        for &[start, end] in row.as_chunks().0 {
            image.row_mut(y).as_chunks_mut().0[start..end].fill(color);
        }
    }
    image
}
