//! Tells a map that was replaced from one that is damaged.
//!
//! Under its reader, a new version shows as a wrong hash, a missing tile or a directory that makes no sense. Only then is the
//! description read again, so a sound map on a server pays nothing. Two kinds of map on disk never fail in that way, and are
//! asked after each read: a folder without hashes, and an archive that is held open.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::facts::Facts;
use super::{Map, Tiles};
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{At, Error, ErrorKind, Result};

/// A place and a content id.
type Version = (String, String);

/// It holds no memory once no map is open, so that the library can be unloaded.
static FLAGS: Mutex<Vec<(Version, Weak<Flag>)>> = Mutex::new(Vec::new());

/// Raised once a read has found a map replaced. All the maps that have one version of one place open share it, so that fog
/// hears what its ground has found.
#[derive(Default)]
pub(super) struct Flag(AtomicBool);

impl Flag {
    pub(super) fn of(tiles: &Tiles, facts: Option<&Facts>) -> Arc<Self> {
        let key = tiles
            .place()
            .and_then(|place| Some((place, facts?.content_id.clone()?)));
        let Some(key) = key else {
            return Arc::default();
        };
        let mut flags = FLAGS.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = flags
            .extract_if(.., |(known, _)| *known == key)
            .next()
            .and_then(|(_, flag)| flag.upgrade());
        let flag = match &earlier {
            Some(earlier) if !earlier.0.load(Relaxed) => earlier.clone(),
            _ => Arc::default(),
        };
        flags.push((key, Arc::downgrade(&flag)));
        // Dropping `earlier` may take the lock.
        drop(flags);
        flag
    }
}

impl Drop for Flag {
    fn drop(&mut self) {
        let mut flags = FLAGS.lock().unwrap_or_else(PoisonError::into_inner);
        flags.retain(|(_, flag)| flag.strong_count() > 0);
        if flags.is_empty() {
            *flags = Vec::new();
        }
    }
}

impl Tiles {
    pub(super) fn place(&self) -> Option<String> {
        match self {
            Self::Folder(folder) => {
                Some(folder.store.describe(folder.prefix.trim_end_matches('/')))
            }
            Self::Archive(archive) => Some(archive.describe()),
            Self::Custom(_) => None,
        }
    }
}

impl Map {
    /// Whether a read has found that another version has taken its place on the disk or the server. The tiles that are
    /// still to be had load on, and the others fail as [`Replaced`](ErrorKind::Replaced). This never waits.
    pub fn is_replaced(&self) -> bool {
        match &self.0.tiles {
            Tiles::Custom(supplier) => supplier.ground().is_some_and(Self::is_replaced),
            _ => self.0.is_replaced.0.load(Relaxed),
        }
    }

    /// Follows a read that went well. Fails if its tile may be of another version.
    pub(super) async fn look_out(&self, cancel: &Cancel) -> Result<()> {
        match &self.0.tiles {
            Tiles::Folder(folder) if folder.hashes.is_none() && folder.path().is_some() => {
                if folder.is_being_swapped() {
                    return Err(being_replaced()).at(self.0.tiles.place().unwrap_or_default());
                }
                if folder.is_replaced(cancel).await? {
                    return Err(Error::replaced());
                }
            }
            Tiles::Archive(archive) if archive.is_touched() => {
                let is_replaced = archive.is_replaced(cancel).await.unwrap_or(false);
                self.0.is_replaced.0.fetch_or(is_replaced, Relaxed);
            }
            _ => {}
        }
        Ok(())
    }

    /// The true cause of a tile's failure.
    pub(super) async fn diagnose(&self, error: Error, cancel: &Cancel) -> Error {
        let Some(place) = self.0.tiles.place().filter(|_| !error.is_passing()) else {
            return error;
        };
        let verdict = match &self.0.tiles {
            _ if self.is_replaced() || error.kind() == ErrorKind::Replaced => Ok(true),
            // A server that turns a request away is not asked another.
            _ if error.kind() == ErrorKind::Refused && !error.is_hidden() => Ok(false),
            Tiles::Folder(folder) if folder.is_being_swapped() => {
                return being_replaced().at(place);
            }
            Tiles::Folder(folder) => folder.is_replaced(cancel).await,
            Tiles::Archive(archive) => archive.is_replaced(cancel).await,
            Tiles::Custom(_) => Ok(false),
        };
        match verdict {
            Ok(false) => return error,
            // The page could read its description before, so the server's settings are not the cause.
            Err(doubt) if doubt.is_hidden() => {
                return Error::new(
                    ErrorKind::Unavailable,
                    "the server has stopped serving the map; try again later",
                )
                .at(place);
            }
            Err(doubt) if doubt.is_passing() => return doubt,
            Err(doubt) if doubt.kind() != ErrorKind::Replaced => return error,
            _ => self.0.is_replaced.0.store(true, Relaxed),
        }
        Error::replaced().at(place)
    }
}

fn being_replaced() -> Error {
    Error::new(
        ErrorKind::Unavailable,
        "the map is being replaced; try again",
    )
}
