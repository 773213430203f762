//! Which part of a map has tiles.

use super::{Map, Tiles};
use vastmap_core::base::error::Result;
use vastmap_core::base::image::Region;
use vastmap_core::grid::{Pyramid, TileId};

/// What [`Map::coverage`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    /// The number of tiles that are stored, at all levels.
    pub tiles: u64,
    /// The smallest rectangle around the stored tiles of level 0, in map pixels. It is empty if there are none.
    pub region: Region,
}

/// Adds up squares of tiles.
struct Tally {
    pyramid: Pyramid,
    coverage: Coverage,
}

impl Map {
    /// Says where the tiles are, for another tool's set or archive that covers only part of its grid. This blocks while
    /// it reads an archive's directories. Any map whose tiles cannot be listed counts as full.
    ///
    /// # Errors
    /// When an archive's directories are damaged.
    pub fn coverage(&self) -> Result<Coverage> {
        let pyramid = self.pyramid();
        let mut tally = Tally {
            pyramid,
            coverage: Coverage {
                tiles: 0,
                region: Region::default(),
            },
        };
        if let Tiles::Folder(folder) = &self.0.tiles
            && let Some(listing) = folder.listing()
        {
            listing.tiles().for_each(|tile| tally.add(tile, 1));
        } else if let Tiles::Archive(archive) = &self.0.tiles
            && let Some(squares) = archive.stored_squares()
        {
            for square in squares {
                let (corner, side) = square?;
                tally.add(corner, side);
            }
        } else {
            return Ok(Coverage {
                tiles: pyramid.tile_count(),
                region: Region::new(0, 0, pyramid.width(), pyramid.height()),
            });
        }
        Ok(tally.coverage)
    }
}

impl Tally {
    fn add(&mut self, corner: TileId, side: u32) {
        let coverage = &mut self.coverage;
        coverage.tiles += u64::from(side).pow(2);
        if corner.level > 0 {
            return;
        }
        let far_corner = TileId::new(0, corner.column + side - 1, corner.row + side - 1);
        let area = self
            .pyramid
            .bounds(corner)
            .joined(self.pyramid.bounds(far_corner));
        let region = Region::new(
            area.left as u32,
            area.top as u32,
            area.width() as u32,
            area.height() as u32,
        );
        coverage.region = match coverage.region.width {
            0 => region,
            _ => coverage.region.joined(region),
        };
    }
}
