//! Fills the cache with a region of a map, ahead of need.

use std::fmt;
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};

use rustc_hash::FxHashSet;

use super::parts::table::Blob;
use super::{Map, Tiles, open};
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::handoff::{Taker, take_ready};
use vastmap_core::base::image::Region;
use vastmap_core::base::task::begin;
use vastmap_core::base::text;
use vastmap_core::grid::{Rect, TileId};
use vastmap_core::io::cache::on_disk;

/// Few, so that the tiles in view keep a share of the link.
const PARALLEL_READS: usize = 6;
const THREAD: &str = "vastmap download";

/// A region on its way into the [cache](crate::Map::download). Ask it on each frame, or `.await` it on any runtime. Dropping it stops it,
/// and what has come stays.
#[must_use]
pub struct Download {
    outcome: Taker<Result<()>>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    cancel: Cancel,
    done: AtomicU64,
    /// Zero until it is known.
    total: AtomicU64,
}

enum File {
    Tile(TileId),
    Blob(Blob),
}

type Files = Mutex<Box<dyn Iterator<Item = File> + Send>>;

impl Map {
    /// Begins to fetch all that lies in an area of its pixels into the [cache of downloads](vastmap_core::DownloadCache): the tiles of
    /// every level, objects, props and solid ground. What is there already is not fetched again. For a map that is not on a server,
    /// there is nothing to do.
    ///
    /// It fails if there is no cache, if the area does not fit it, or at the first file that cannot be had.
    pub fn download(&self, area: Rect) -> Download {
        let (map, shared) = (self.bottom().clone(), Arc::<Shared>::default());
        let own = shared.clone();
        let work = async move || {
            map.fill_cache(area, &own).await?;
            own.total.fetch_max(1, Relaxed);
            own.done.store(u64::MAX, Relaxed);
            Ok(())
        };
        Download {
            outcome: begin(THREAD, work),
            shared,
        }
    }

    async fn fill_cache(&self, area: Rect, shared: &Arc<Shared>) -> Result<()> {
        let (store, name) = match &self.0.tiles {
            Tiles::Folder(folder) => (
                &folder.store,
                folder.description.as_ref().map_or("", |own| &own.name),
            ),
            Tiles::Archive(archive) => (&archive.store, archive.name.as_str()),
            Tiles::Custom(_) => return Ok(()),
        };
        let Some(place) = self.0.tiles.place().filter(|_| store.server().is_some()) else {
            return Ok(());
        };
        if !self.has_hashes() {
            return Err(Error::unsupported(
                "its tiles have no hashes to be kept by; slice it again",
            ))
            .at(place);
        }
        let cache = store
            .cache()
            .ok_or_else(|| {
                Error::usage(
                    "there is no cache to download it into; turn the cache of downloads on first",
                )
            })
            .at(place)?;
        shared
            .cancel
            .receipt()
            .insist(Box::new(within(cache.room())));

        // An open map has its description and pages of its indexes in memory, and the cache may have dropped those since.
        let mut store = store.clone();
        store.was_offline = false;
        let fresh = open::within(store, name, None).await?;
        if fresh.content_id() != self.content_id() {
            return Err(Error::replaced());
        }
        fresh.read_region_files(area, shared).await
    }

    async fn read_region_files(&self, area: Rect, shared: &Arc<Shared>) -> Result<()> {
        let pyramid = self.pyramid();
        let Some(region) = pixels_of(area, pyramid.size()) else {
            return Ok(());
        };
        let blobs = self.blobs_in(region.into(), &shared.cancel).await?;
        let levels: Vec<_> = (0..pyramid.levels())
            .rev()
            .map(|level| pyramid.showing(level, region))
            .collect();
        shared.total.store(
            blobs.len() as u64 + levels.iter().map(|tiles| tiles.len()).sum::<u64>(),
            Relaxed,
        );
        let tiles = levels
            .into_iter()
            .flat_map(|tiles| tiles.iter())
            .map(File::Tile);
        let files: Arc<Files> = Arc::new(Mutex::new(Box::new(
            tiles.chain(blobs.into_iter().map(File::Blob)),
        )));

        let readers = [(); PARALLEL_READS].map(|()| {
            let (map, files, shared) = (self.clone(), files.clone(), shared.clone());
            begin(THREAD, async move || map.read_files(&files, &shared).await)
        });
        let mut outcome = Ok(());
        for reader in readers {
            outcome = outcome.and(reader.await.unwrap_or_else(|| Err(no_thread())));
        }
        outcome
    }

    /// Its failure takes the other files away from all readers.
    async fn read_files(&self, files: &Files, shared: &Shared) -> Result<()> {
        let lock = || files.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let Some(file) = lock().next().filter(|_| !shared.cancel.is_cancelled()) else {
                return Ok(());
            };
            let outcome = match file {
                File::Tile(tile) => self.fetch(tile, &shared.cancel).await.map(drop),
                File::Blob(blob) => self.read_blob(blob, &shared.cancel).await.map(drop),
            };
            outcome.inspect_err(|_| *lock() = Box::new(std::iter::empty()))?;
            shared.done.fetch_add(1, Relaxed);
        }
    }
}

/// Counts each distinct file once. Beyond the room, the download would push its own first tiles out.
fn within(room: u64) -> impl Fn(u64, u64) -> Result<()> {
    let ledger = Mutex::new((FxHashSet::default(), 0));
    move |hash, length| {
        let (seen, bytes) = &mut *ledger.lock().unwrap_or_else(PoisonError::into_inner);
        *bytes += if seen.insert(hash) {
            on_disk(length)
        } else {
            0
        };
        if *bytes > room {
            let room = text::bytes(room);
            return Err(Error::limit(format!(
                "the region takes more than the {room} that the cache can hold; choose a smaller one, or raise the cache's size"
            )));
        }
        Ok(())
    }
}

/// `None` if it touches none of the map.
fn pixels_of(area: Rect, [width, height]: [u32; 2]) -> Option<Region> {
    let [left, top] = [area.left, area.top].map(|edge| edge.floor() as u32);
    let [right, bottom] = [
        (area.right.ceil() as u32).min(width),
        (area.bottom.ceil() as u32).min(height),
    ];
    (left < right && top < bottom).then(|| Region::new(left, top, right - left, bottom - top))
}

fn no_thread() -> Error {
    Error::limit("a thread for the download could not start; close other programs, and try again")
}

impl Download {
    /// The share of its files that are in the cache.
    pub fn progress(&self) -> f64 {
        let total = self.shared.total.load(Relaxed);
        self.shared.done.load(Relaxed).min(total) as f64 / total.max(1) as f64
    }

    /// How it has ended, once that is known, and only once. This never waits.
    pub fn take(&mut self) -> Option<Result<()>> {
        take_ready(self)
    }
}

impl Future for Download {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let outcome = std::task::ready!(Pin::new(&mut self.outcome).poll(context));
        Poll::Ready(outcome.unwrap_or_else(|| Err(no_thread())))
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        self.shared.cancel.cancel();
    }
}

impl fmt::Debug for Download {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Download")
            .field("progress", &self.progress())
            .finish()
    }
}
