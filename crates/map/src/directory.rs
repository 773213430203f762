//! PMTiles directories and tile ids.

use vastmap_core::base::error::{Error, Result};

/// Far above what any writer puts in one directory.
const MAX_ENTRIES: u64 = 1 << 18;

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub(super) id: u64,
    pub(super) offset: u64,
    pub(super) length: u32,
    /// The number of ids that share the tile; 0 for a leaf directory.
    pub(super) run: u32,
}

pub(super) fn damaged(cause: &str) -> Error {
    Error::damaged("PMTiles archive", cause)
}

/// The entries, which are never empty and whose ids rise.
pub(super) fn parse(bytes: &[u8]) -> Result<Vec<Entry>> {
    parse_columns(bytes).ok_or_else(|| damaged("a directory is not valid"))
}

fn parse_columns(bytes: &[u8]) -> Option<Vec<Entry>> {
    let mut input = bytes.iter();
    let mut varint = || {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = input.next()?;
            value |= u64::from(byte & 0x7F) << shift;
            if byte & 0x80 == 0 {
                return Some(value);
            }
        }
        None
    };
    let count =
        varint().filter(|count| (1..=MAX_ENTRIES.min(bytes.len() as u64 / 4)).contains(count))?;
    let mut entries = vec![Entry::default(); count as usize];
    let mut id = 0u64;
    for (index, entry) in entries.iter_mut().enumerate() {
        id = id.checked_add(varint().filter(|&step| step > 0 || index == 0)?)?;
        entry.id = id;
    }
    for entry in &mut entries {
        entry.run = varint()?.try_into().ok()?;
    }
    for entry in &mut entries {
        entry.length = varint()?.try_into().ok()?;
    }
    let mut end = None;
    for entry in &mut entries {
        entry.offset = varint()?.checked_sub(1).or(end)?;
        end = Some(entry.offset.checked_add(entry.length.into())?);
    }
    Some(entries)
}

/// The entry that holds `id`, or the leaf directory that may.
pub(super) fn find(entries: &[Entry], id: u64) -> Option<Entry> {
    let entry = entries[entries
        .partition_point(|entry| entry.id <= id)
        .checked_sub(1)?];
    (entry.run == 0 || id - entry.id < entry.run.into()).then_some(entry)
}

fn first_id(zoom: u8) -> u64 {
    ((1 << (2 * zoom)) - 1) / 3
}

/// The tile's place along the Hilbert curves of all zooms, for a zoom below 32.
pub(super) fn tile_id(zoom: u8, mut x: u32, mut y: u32) -> u64 {
    let mut id = first_id(zoom);
    for bit in (0..zoom).rev() {
        let right = x >> bit & 1;
        let down = y >> bit & 1;
        id += u64::from((3 * right) ^ down) << (2 * bit);
        if down == 0 {
            (x, y) = if right == 1 { (!y, !x) } else { (y, x) };
        }
    }
    id
}

/// The inverse of [`tile_id`].
pub(super) fn position(id: u64) -> Option<(u8, u32, u32)> {
    let zoom = (0..31).find(|&zoom| id < first_id(zoom + 1))?;
    let along = id - first_id(zoom);
    let mut x = 0u32;
    let mut y = 0u32;
    for bit in 0..zoom {
        let quadrant = (along >> (2 * bit) & 3) as u32;
        let right = quadrant >> 1;
        let down = (quadrant ^ quadrant >> 1) & 1;
        let last = (1 << bit) - 1;
        if down == 0 {
            (x, y) = if right == 1 {
                (last - y, last - x)
            } else {
                (y, x)
            };
        }
        (x, y) = (x + (right << bit), y + (down << bit));
    }
    Some((zoom, x, y))
}

/// Cuts an entry's run of ids into pieces that are each a square of one zoom. Returns their first ids and sides.
pub(super) fn blocks(entry: Entry) -> impl Iterator<Item = (u64, u32)> {
    let mut id = entry.id;
    let mut left = u64::from(entry.run);
    std::iter::from_fn(move || {
        // The curve fills each aligned square before it leaves it.
        let zoom = position(id).map_or(0, |(zoom, ..)| zoom);
        let aligned = (id - first_id(zoom)).trailing_zeros() / 2;
        let doublings = (left.checked_ilog2()? / 2).min(aligned).min(zoom.into());
        let first = id;
        id = id.saturating_add(1 << (2 * doublings));
        left = if position(first).is_some() {
            left - (1 << (2 * doublings))
        } else {
            0
        };
        Some((first, 1 << doublings))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tile_ids_equal_the_pmtiles_crates() {
        assert_eq!(tile_id(12, 3423, 1763), 19078479);
        let mut random = fastrand::Rng::with_seed(1);
        for zoom in (0..31).cycle().take(3000) {
            let x = random.u32(..1 << zoom);
            let y = random.u32(..1 << zoom);
            let id = pmtiles::TileId::from(pmtiles::TileCoord::new(zoom, x, y).unwrap()).value();
            assert_eq!(
                (tile_id(zoom, x, y), position(id)),
                (id, Some((zoom, x, y)))
            );
        }
    }
}
