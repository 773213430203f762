//! A huge map of caves and forest, whose picture is its solid ground.

use std::fs::File;
use std::io::{BufWriter, Error, Write};
use std::path::{Path, PathBuf};

use vastmap::{Result, Slicer};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub const SIDE: u32 = 32768;
/// The rock's noise: each octave's cell side and weight.
const OCTAVES: [(u32, f32); 3] = [(256, 1.0), (64, 0.3), (16, 0.05)];
/// Each square of this side is caves or forest, and in a forest each of that side has at most one trunk.
const LAND: u32 = 4096;
const PLOT: u32 = 64;

/// From 0 to 1.
fn chance(cell: [u32; 2], seed: u32) -> f32 {
    (xxh3_64_with_seed(cell.map(u32::to_le_bytes).as_flattened(), seed.into()) >> 40) as f32
        / (1 << 24) as f32
}

fn solid_row(y: u32) -> Vec<bool> {
    let ease = |share: f32| share * share * (3.0 - 2.0 * share);
    let mut heights = vec![0.0; SIDE as usize];
    for (side, weight) in OCTAVES {
        let down = ease((y % side) as f32 / side as f32);
        let at = |column: u32| {
            chance([column, y / side], side) * (1.0 - down)
                + chance([column, y / side + 1], side) * down
        };
        for (column, heights) in (0..).zip(heights.chunks_mut(side as usize)) {
            let (left, right) = (at(column), at(column + 1));
            for (x, height) in heights.iter_mut().enumerate() {
                *height += weight * (left + (right - left) * ease(x as f32 / side as f32) - 0.5);
            }
        }
    }
    let mut row: Vec<bool> = heights.iter().map(|height| *height > 0.08).collect();
    for (column, plot) in (0..).zip(row.chunks_mut(PLOT as usize)) {
        if chance([column * PLOT / LAND, y / LAND], 1) < 0.5 {
            let [radius, left, top, luck] =
                [2, 3, 4, 5].map(|seed| chance([column, y / PLOT], seed));
            let radius = 5.0 + 11.0 * radius;
            let [middle_x, middle_y] =
                [left, top].map(|share| radius + share * (PLOT as f32 - 2.0 * radius));
            for (x, pixel) in plot.iter_mut().enumerate() {
                *pixel = luck < 0.7
                    && (x as f32 - middle_x).powi(2) + ((y % PLOT) as f32 - middle_y).powi(2)
                        < radius * radius;
            }
        }
    }
    row
}

/// It is made if it is not there.
pub fn map_in(folder: &Path) -> Result<PathBuf> {
    let (picture, map) = (folder.join("caves.png"), folder.join("caves"));
    if map.exists() {
        return Ok(map);
    }
    std::fs::create_dir_all(folder)?;
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(&picture)?), SIDE, SIDE);
    encoder.set_depth(png::BitDepth::One);
    let mut rows = encoder
        .write_header()
        .and_then(png::Writer::into_stream_writer)
        .map_err(Error::other)?;
    for y in 0..SIDE {
        let bytes: Vec<u8> = solid_row(y)
            .chunks(8)
            .map(|pixels| {
                pixels
                    .iter()
                    .fold(0, |byte, is_solid| byte << 1 | u8::from(!is_solid))
            })
            .collect();
        rows.write_all(&bytes)?;
    }
    rows.finish().map_err(Error::other)?;
    Ok(Slicer::new()
        .solid(picture.to_string_lossy())
        .slice(&picture, map)?
        .path)
}
