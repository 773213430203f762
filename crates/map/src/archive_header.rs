//! The first bytes of a PMTiles 3 archive.

use std::ops::Range;

use super::directory::damaged;
use vastmap_core::base::error::{Error, Result};

pub(super) const SIGNATURE: &[u8] = b"PMTiles";
const LENGTH: usize = 127;
const VECTOR_TILES: u8 = 1;
const DEEPEST_ZOOM: u8 = 30;

pub(super) struct Header {
    pub(super) root: Range<u64>,
    pub(super) metadata: Range<u64>,
    pub(super) leaves: Range<u64>,
    pub(super) tiles: Range<u64>,
    pub(super) directory_compression: u8,
    pub(super) tile_compression: u8,
    pub(super) has_vector_tiles: bool,
    /// The shallowest and the deepest.
    pub(super) zooms: [u8; 2],
}

impl Header {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        if !bytes.starts_with(SIGNATURE) {
            return Err(Error::corrupt(
                "this is not a PMTiles archive; check the path",
            ));
        }
        let bytes: &[u8; LENGTH] = bytes
            .first_chunk()
            .ok_or_else(|| damaged("the header is incomplete"))?;
        let version = bytes[7];
        if version != 3 {
            return Err(Error::unsupported(format!(
                "this is PMTiles version {version}; convert it to version 3"
            )));
        }
        let zooms = [bytes[100], bytes[101]];
        if zooms[0] > zooms[1] || zooms[1] > DEEPEST_ZOOM {
            return Err(damaged("the zoom range is not valid"));
        }
        Ok(Self {
            root: section(bytes, 8)?,
            metadata: section(bytes, 24)?,
            leaves: section(bytes, 40)?,
            tiles: section(bytes, 56)?,
            directory_compression: bytes[97],
            tile_compression: bytes[98],
            has_vector_tiles: bytes[99] == VECTOR_TILES,
            zooms,
        })
    }

    /// The least length of a file that holds every section.
    pub(super) fn file_length(&self) -> u64 {
        let sections = [&self.root, &self.metadata, &self.leaves, &self.tiles];
        let filled = sections.iter().filter(|section| !section.is_empty());
        filled.map(|section| section.end).max().unwrap_or(0)
    }
}

/// The section whose offset and length stand at `position`.
fn section(bytes: &[u8; LENGTH], position: usize) -> Result<Range<u64>> {
    let (numbers, _) = bytes[position..].as_chunks();
    let start = u64::from_le_bytes(numbers[0]);
    let length = u64::from_le_bytes(numbers[1]);
    match start.checked_add(length) {
        Some(end) if end < 1 << 62 => Ok(start..end),
        _ => Err(damaged("a section lies outside any file")),
    }
}
