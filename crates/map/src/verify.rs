//! Checks every tile of a map.

use std::sync::{Mutex, PoisonError};

use super::folder::Folder;
use super::layout::Levels;
use super::{Map, Tiles};
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{Error, ErrorKind, Result};
use vastmap_core::base::parallel;
use vastmap_core::base::task::finish;
use vastmap_core::codec::apart::Fidelity;
use vastmap_core::grid::TileId;

/// A manifest can claim more tiles than could ever be looked for.
const MAX_FAULTS: usize = 100_000;

/// A tile that cannot be loaded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// Which one.
    pub tile: TileId,
    /// Why, with the name of its file.
    pub error: Error,
}

/// What [`Map::verify`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verification {
    /// The number of tiles that were checked, with the pages and pictures of its objects and props.
    pub tiles: u64,
    /// Those that are missing, undecodable, of the wrong size or not as their hashes say, in order.
    pub faults: Vec<Fault>,
    /// Whether the check stopped early, at 100,000 faults.
    pub stopped_early: bool,
}

impl Map {
    /// Reads every tile, channel, object and prop, checks its hash if the map lists one, and decodes it, on all cores.
    ///
    /// # Errors
    /// When an archive's directories are damaged, so that its tiles cannot be listed, or the map is replaced meanwhile.
    pub fn verify(&self) -> Result<Verification> {
        match (&self.0.tiles, &self.0.facts) {
            // Web viewers read the levels above the top tile. Other tools may leave those out, but vastmap does not.
            (Tiles::Folder(folder), Some(facts))
                if facts.layout.traits().levels == Levels::ToOneTexel
                    && facts.content_id.is_some() =>
            {
                let pyramid = facts.layout.stored(folder.pyramid);
                let deeper = Folder {
                    pyramid,
                    ..Folder::clone(folder)
                };
                Self::without_top(pyramid, Tiles::Folder(deeper.into()), Some(facts.clone()))
                    .check_tiles()
            }
            _ => self.check_tiles(),
        }
    }

    /// A sparse map's grid may be far too large to walk.
    fn stored_tiles(&self) -> Box<dyn Iterator<Item = Result<TileId>> + Send + '_> {
        if let Tiles::Archive(archive) = &self.0.tiles
            && let Some(tiles) = archive.stored_tiles()
        {
            return Box::new(tiles);
        }
        if let Tiles::Folder(folder) = &self.0.tiles
            && let Some(listing) = folder.listing()
        {
            return Box::new(listing.tiles().map(Ok));
        }
        let pyramid = self.pyramid();
        let levels = (0..pyramid.levels()).flat_map(move |level| pyramid.tiles(level).iter());
        Box::new(levels.map(Ok))
    }

    fn check_tile(&self, tile: TileId) -> Result<()> {
        let data = finish(self.fetch(tile, &Cancel::new()))?;
        finish(self.decode_planes(tile, data, Fidelity::Exact)).map(drop)
    }

    fn check_tiles(&self) -> Result<Verification> {
        let tiles = self.stored_tiles();
        let found = Mutex::new(Verification::default());
        let lock = || found.lock().unwrap_or_else(PoisonError::into_inner);
        let note = |tile: TileId, outcome: Result<()>| {
            let fault = match outcome {
                Err(error) if error.kind() == ErrorKind::Replaced => return Err(error),
                outcome => outcome.err().map(|error| Fault { tile, error }),
            };
            let mut found = lock();
            found.tiles += 1;
            found.faults.extend(fault);
            found.stopped_early = found.faults.len() >= MAX_FAULTS;
            Ok(!found.stopped_early)
        };
        parallel::try_for_each(tiles.take_while(|_| !lock().stopped_early), |tile| {
            let tile = tile?;
            note(tile, self.check_tile(tile)).map(drop)
        })?;
        self.check_blobs(note)?;
        let mut found = std::mem::take(&mut *lock());
        found.faults.sort_by_key(|fault| fault.tile);
        Ok(found)
    }
}
