//! Tells a map that was replaced from one that is damaged.
//!
//! Under its reader, a new version shows as a wrong hash, a missing tile or a directory that makes no sense. Only then is the
//! description read again, so a sound map pays nothing.

use std::sync::atomic::Ordering::Relaxed;

use super::{Map, Tiles};
use crate::base::cancel::Cancel;
use crate::base::error::{Error, ErrorKind};

impl Map {
    /// Whether a read has found that another version has taken its place on the disk or the server. The tiles that the two
    /// share still load, and the others fail as [`Replaced`](ErrorKind::Replaced). This never waits.
    pub fn is_replaced(&self) -> bool {
        match &self.0.tiles {
            Tiles::Custom(supplier) => supplier.ground().is_some_and(Self::is_replaced),
            _ => self.0.is_replaced.load(Relaxed),
        }
    }

    /// The true cause of a tile's failure.
    pub(super) async fn diagnose(&self, error: Error, cancel: &Cancel) -> Error {
        let place = match (&self.0.tiles, error.kind()) {
            (_, ErrorKind::Unavailable | ErrorKind::Cancelled) | (Tiles::Custom(_), _) => {
                return error;
            }
            (Tiles::Folder(folder), _) => {
                folder.store.describe(folder.prefix.trim_end_matches('/'))
            }
            (Tiles::Archive(archive), _) => archive.describe(),
        };
        let verdict = match &self.0.tiles {
            _ if self.is_replaced() || error.kind() == ErrorKind::Replaced => Ok(true),
            // A server that turns a request away is not asked another.
            _ if error.kind() == ErrorKind::Refused => Ok(false),
            Tiles::Folder(folder) if folder.is_being_swapped() => {
                return Error::new(
                    ErrorKind::Unavailable,
                    "the map is being replaced; try again",
                )
                .at(place);
            }
            Tiles::Folder(folder) => folder.is_replaced(cancel).await,
            Tiles::Archive(archive) => archive.is_replaced(cancel).await,
            Tiles::Custom(_) => Ok(false),
        };
        match verdict {
            Ok(false) => return error,
            Err(doubt) if doubt.is_passing() => return doubt,
            Err(doubt) if doubt.kind() != ErrorKind::Replaced => return error,
            _ => self.0.is_replaced.store(true, Relaxed),
        }
        Error::replaced().at(place)
    }
}
