//! Notices that a folder without hashes is replaced while it is being read whole, which would give a mixture of two maps.
//!
//! Any other map needs none of this: a tile of another version fails its hash, an archive on disk is held open, and a
//! server says when one changes.

use std::sync::Arc;

use same_file::Handle;

use super::folder::Folder;
use super::{Map, Tiles};
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::task::finish;

/// While the folder's handle is open, no later folder can be taken for the same one, even if it has the same tiles again.
pub struct Vigil(Option<(Arc<Folder>, Option<Handle>)>);

impl Vigil {
    pub fn begin(map: &Map) -> Result<Self> {
        let vigil = Self(match &map.0.tiles {
            Tiles::Folder(folder) if folder.hashes.is_none() => {
                Some((folder.clone(), handle_of(folder)))
            }
            _ => None,
        });
        vigil.check()?;
        Ok(vigil)
    }

    /// Fails if what has been read since the beginning may be of two maps.
    pub fn check(&self) -> Result<()> {
        let Some((folder, handle)) = &self.0 else {
            return Ok(());
        };
        if handle_of(folder) != *handle
            || folder.is_being_swapped()
            || finish(folder.is_replaced(&Cancel::new()))?
        {
            return Err(
                Error::replaced().at(folder.store.describe(folder.prefix.trim_end_matches('/')))
            );
        }
        Ok(())
    }
}

fn handle_of(folder: &Folder) -> Option<Handle> {
    Handle::from_path(folder.path()?.join(".")).ok()
}
