//! The solid ground, a row of its tiles at a time. What is all open is not stored.

use std::sync::{Mutex, PoisonError};

use crate::Slicer;
use crate::input::Marking;
use crate::output::Blobs;
use vastmap_core::base::error::Result;
use vastmap_core::base::parallel;
use vastmap_map::Solid;
use vastmap_map::parts::table::{Key, Kind};
use vastmap_solid::bits::{Bits, SIDE, region_of, tile_count};
use vastmap_solid::borders::{Borders, OVERVIEW_SIDE, Overview};
use vastmap_solid::path::Need;

const WORDS: usize = SIDE / 64;

pub(crate) enum SolidSource {
    Marked(Vec<Marking>),
    /// That of an input that is a map.
    Stored(Solid),
}

/// Returns how many pixels are solid.
pub(super) fn write(
    mut source: SolidSource,
    size: [u32; 2],
    options: &Slicer,
    blobs: &Blobs,
) -> Result<u64> {
    let [columns, rows] = tile_count(size);
    let put = |need: Need, bytes: Vec<u8>| blobs.put(Key::new(Kind::Solid, need.place()), &bytes);
    let overviews = Mutex::new(Vec::new());
    let lock = || overviews.lock().unwrap_or_else(PoisonError::into_inner);
    let mut count = 0;
    for row in 0..rows {
        options.cancel.check()?;
        lock().resize_with(columns.div_ceil(OVERVIEW_SIDE) as usize, Overview::default);
        let band = source.band(row, size)?;
        count += band
            .iter()
            .flat_map(|bits| bits.0.as_flattened())
            .map(|word| u64::from(word.count_ones()))
            .sum::<u64>();
        parallel::try_for_each_on(options.threads, (0..).zip(&band), |(column, bits)| {
            let tile = [column, row];
            let borders = Borders::of_tile(bits, tile, size);
            lock()[Overview::of(tile)[0] as usize].set(tile, borders);
            if *bits == Bits::CLEAR {
                Ok(())
            } else {
                put(Need::Tile(tile), bits.to_bytes()?)
            }
        })?;
        if (row + 1) % OVERVIEW_SIDE == 0 || row + 1 == rows {
            for (column, overview) in (0..).zip(std::mem::take(&mut *lock())) {
                // The first is stored in any case, since a table cannot be empty.
                let place = [column, row / OVERVIEW_SIDE];
                if place == [0, 0] || overview != Overview::default() {
                    put(Need::Overview(place), overview.to_bytes()?)?;
                }
            }
        }
    }
    Ok(count)
}

impl SolidSource {
    fn band(&mut self, row: u32, size: [u32; 2]) -> Result<Vec<Bits>> {
        let [columns, _] = tile_count(size);
        let markings = match self {
            Self::Stored(solid) => {
                return (0..columns)
                    .map(|column| Ok(Bits::clone(&*solid.tile([column, row])?)))
                    .collect();
            }
            Self::Marked(markings) => markings,
        };
        let width = size[0] as usize;
        let has_walkable = markings.iter().any(|marking| marking.is_walkable);
        let mut band = vec![Bits::CLEAR; columns as usize];
        for y in 0..region_of([0, row], size).height as usize {
            let [mut solid, mut walkable] = [0, if has_walkable { 0 } else { u64::MAX }]
                .map(|word| vec![word; width.div_ceil(64)]);
            for marking in markings.iter_mut() {
                let words = if marking.is_walkable {
                    &mut walkable
                } else {
                    &mut solid
                };
                marking.read_row(|index, word| words[index] |= word)?;
            }
            for (index, (solid, walkable)) in solid.into_iter().zip(walkable).enumerate() {
                let on_map = u64::MAX >> (64 * index + 64).saturating_sub(width);
                band[index / WORDS].0[y][index % WORDS] = (solid | !walkable) & on_map;
            }
        }
        Ok(band)
    }
}
