//! Reads PMTiles 3 archives.

use std::io::Read;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use xxhash_rust::xxh3::xxh3_64;

use super::archive_header::{Header, SIGNATURE};
use super::archive_start::{FIRST_READ, Start};
use super::directory::{self, Entry, damaged};
use super::facts::Facts;
use super::folder::largest_file;
use super::hashes::{Hashes, Page, read_checked};
use super::manifest::Manifest;
use super::pages::Pages;
use super::parts::table::{Blob, LARGEST_BLOB};
use super::{Layout, Map, TileData, Tiles};
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::chunk::LAYOUTS;
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::host::host;
use vastmap_core::base::task::finish;
use vastmap_core::codec::apart::{self, Fidelity};
use vastmap_core::codec::{Expect, TileFormat};
use vastmap_core::grid::{Pyramid, TileId};
use vastmap_core::io::{Caching, Store};

/// The largest directory or metadata, packed or unpacked.
const MAX_SECTION: u64 = 8 << 20;
const MAX_DEPTH: usize = 4;

pub(super) struct Archive {
    pub(super) store: Store,
    pub(super) name: String,
    header: Header,
    root: Arc<[Entry]>,
    leaves: Pages<Entry>,
    pub(super) hashes: Option<Hashes>,
    /// The hashes of the file's start and of its metadata. One of them differs in any other version.
    start_hash: u64,
    metadata_hash: u64,
    /// Of the file that had its name on disk at the last look.
    modified: Mutex<Option<SystemTime>>,
    largest_tile: u64,
    /// Whether an absent tile is empty, as it is in other tools' archives.
    sparse: bool,
}

/// A walk through the directories, in the order of the tiles' ids.
struct Walk<'a> {
    archive: &'a Archive,
    /// From the root down: each directory, and its next entry.
    path: Vec<(Arc<[Entry]>, usize)>,
    least_id: u64,
}

pub(super) async fn open(store: Store, name: &str) -> Result<Map> {
    let store = store.watching();
    let start = Start::read(&store, name).await?;
    open_with(store, name, start).await
}

/// `store` is the one that `start` came from.
pub(super) async fn open_with(store: Store, name: &str, start: Start) -> Result<Map> {
    let place = store.describe(name);
    let header = Header::parse(&start.bytes).at(&place)?;
    let root = section(&store, name, &header, &header.root, &start.bytes).await?;
    let mut archive = Archive {
        store,
        name: name.to_owned(),
        header,
        root: directory::parse(&root).at(&place)?.into(),
        leaves: Pages::default(),
        hashes: None,
        start_hash: xxh3_64(&start.bytes),
        metadata_hash: xxh3_64(&start.metadata),
        modified: Mutex::default(),
        largest_tile: largest_file(Pyramid::MAX_TILE),
        sparse: true,
    };
    let manifest = own_manifest(&start.metadata).await.at(&place)?;
    archive.sparse = manifest.is_none();
    let (pyramid, facts) = match manifest {
        Some(manifest) => {
            let hashes_at = manifest.hashes_at;
            let (pyramid, facts, hashes) = manifest.resolve().at(&place)?;
            // A tool that rewrites an archive keeps the metadata and drops the pages, which no directory names.
            let data = &archive.header.tiles;
            archive.hashes = hashes.filter(|hashes| {
                hashes_at.is_some()
                    && (data.end - data.start).checked_sub(hashes.tree.bytes()) == hashes_at
            });
            if facts.contents.is_some() && archive.hashes.is_none() {
                return Err(damaged(
                    "another tool has rewritten it, and dropped its objects and props",
                ))
                .at(place);
            }
            (pyramid, facts)
        }
        None => LAYOUTS.wait_for(|| archive.survey()).await?,
    };
    let agrees = facts.layout == Layout::PmTiles && pyramid.levels() == archive.header.zooms[1] + 1;
    if !archive.sparse && !agrees {
        return Err(damaged("its metadata and its header disagree")).at(place);
    }
    archive.largest_tile = largest_file(pyramid.tile_size()) * (1 + facts.channels.len() as u64);
    if archive.hashes.is_some() {
        start.remember(&archive.store, name).await;
    }
    Ok(Map::assemble(pyramid, Tiles::Archive(Arc::new(archive)), facts).await)
}

async fn own_manifest(metadata: &[u8]) -> Result<Option<Manifest>> {
    if !Manifest::is_marked(metadata) {
        return Ok(None);
    }
    Manifest::read(metadata).await
}

impl Archive {
    pub(super) fn describe(&self) -> String {
        self.store.describe(&self.name)
    }

    pub(super) async fn fetch(&self, tile: TileId, cancel: &Cancel) -> Result<TileData> {
        let id = directory::tile_id(self.header.zooms[1] - tile.level, tile.column, tile.row);
        let entry = self.descend(|entries| directory::find(entries, id), cancel);
        match entry.await? {
            Some(entry) => {
                let hash = self.hash_of(tile, cancel).await?;
                let place = || format!("{}, tile {tile}", self.describe());
                let bytes = read_checked(
                    self.store.until(cancel),
                    hash,
                    |store| self.tile(entry, store),
                    place,
                );
                bytes.await.map(TileData::Encoded)
            }
            None if self.sparse => Ok(TileData::Empty),
            None => {
                let message = format!("tile {tile} is missing; slice the map again");
                Err(Error::corrupt(message)).at(self.describe())
            }
        }
    }

    /// `first` is where the blobs begin among the tiles' data.
    pub(super) async fn blob(&self, first: u64, blob: Blob, cancel: &Cancel) -> Result<Vec<u8>> {
        let entry = Entry {
            id: 0,
            offset: first.saturating_add(blob.offset),
            length: blob.length,
            run: 1,
        };
        let range = self.locate(entry, &self.header.tiles)?;
        let read = |store| self.read(range.clone(), LARGEST_BLOB.into(), store);
        read_checked(self.store.until(cancel), Some(blob.hash), read, || {
            format!("{}, {}", self.describe(), blob.name())
        })
        .await
    }

    /// Whether the file of its name now describes other tiles.
    pub(super) async fn is_replaced(&self, cancel: &Cancel) -> Result<bool> {
        let store = self
            .store
            .by_name()
            .until(cancel)
            .caching(Caching::Revalidate);
        let start = store.range(&self.name, 0..FIRST_READ).await?;
        if xxh3_64(&start) != self.start_hash {
            // A server that is down may send a notice in its place.
            return Ok(start.starts_with(SIGNATURE));
        }
        Ok(xxh3_64(
            &section(
                &store,
                &self.name,
                &self.header,
                &self.header.metadata,
                &start,
            )
            .await?,
        ) != self.metadata_hash)
    }

    /// Whether the file of its name on disk has another time than at the last call.
    pub(super) fn is_touched(&self) -> bool {
        let modified = self
            .path()
            .and_then(|path| path.metadata().ok()?.modified().ok());
        let mut last = self.modified.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut *last, modified) != modified
    }

    async fn hash_of(&self, tile: TileId, cancel: &Cancel) -> Result<Option<u64>> {
        let Some(hashes) = &self.hashes else {
            return Ok(None);
        };
        let first = self.header.tiles.end - hashes.tree.bytes();
        let read_page = |page: Page, hash: u64| {
            let Range { start, end } = hashes.tree.place(page);
            let read = move |store| self.read(first + start..first + end, MAX_SECTION, store);
            read_checked(self.store.until(cancel), Some(hash), read, move || {
                format!("{}, {}", self.describe(), page.name())
            })
        };
        hashes.of(tile, read_page).await.map(Some)
    }

    pub(super) fn path(&self) -> Option<PathBuf> {
        self.store.path(&self.name)
    }

    /// One tile for each entry, if the archive need not hold every tile.
    pub(super) fn stored_tiles(&self) -> Option<impl Iterator<Item = Result<TileId>> + Send> {
        Some(self.entries()?.map(|entry| self.tile_at(entry?.id)))
    }

    /// Every tile of such an archive, as squares: each one's top left tile, and its side.
    pub(super) fn stored_squares(&self) -> Option<impl Iterator<Item = Result<(TileId, u32)>>> {
        let squares = self.entries()?.flat_map(|entry| {
            let blocks = entry.iter().flat_map(|entry| directory::blocks(*entry));
            let squares: Vec<_> = blocks.map(|(id, side)| self.square_at(id, side)).collect();
            squares.into_iter().chain(entry.err().map(Err))
        });
        Some(squares)
    }

    fn entries(&self) -> Option<impl Iterator<Item = Result<Entry>> + Send> {
        let mut walk = Walk {
            archive: self,
            path: vec![(self.root.clone(), 0)],
            least_id: 0,
        };
        let entries = std::iter::from_fn(move || finish(walk.next()).transpose());
        self.sparse.then_some(entries)
    }

    fn tile_at(&self, id: u64) -> Result<TileId> {
        let [shallowest, deepest] = self.header.zooms;
        match directory::position(id) {
            Some((zoom, column, row)) if (shallowest..=deepest).contains(&zoom) => {
                Ok(TileId::new(deepest - zoom, column, row))
            }
            _ => Err(damaged("a tile lies outside its zoom range")).at(self.describe()),
        }
    }

    fn square_at(&self, id: u64, side: u32) -> Result<(TileId, u32)> {
        let TileId { level, column, row } = self.tile_at(id)?;
        Ok((
            TileId::new(level, column - column % side, row - row % side),
            side,
        ))
    }

    /// Sizes another tool's archive from its header and its first tile.
    async fn survey(&self) -> Result<(Pyramid, Facts)> {
        let place = self.describe();
        let cancel = Cancel::new();
        let first = match self
            .descend(|entries| entries.first().copied(), &cancel)
            .await?
        {
            Some(entry) => self.tile(entry, self.store.clone()).await?,
            None => Vec::new(),
        };
        let Some(format) = TileFormat::sniff(&first) else {
            let kind = if self.header.has_vector_tiles {
                "vector tiles"
            } else {
                "tiles of another kind"
            };
            let message = format!("the archive holds {kind}; use one of PNG, JPEG or WebP");
            return Err(Error::unsupported(message)).at(place);
        };
        let [shallowest, deepest] = self.header.zooms;
        let image = apart::decode(
            &first,
            Expect::AtMost(Pyramid::MAX_TILE),
            Fidelity::Exact,
            Vec::new,
        )
        .await;
        let [side, height] = image.at(&place)?.size();
        if side != height {
            let message = format!("its tiles are {side}×{height}, and only square ones are read");
            return Err(Error::unsupported(message)).at(place);
        }
        let pyramid =
            Pyramid::stepped([side.saturating_mul(1 << deepest); 2], side, 0).at(place)?;
        let facts = Facts::new(Layout::PmTiles, format);
        Ok((pyramid.with_levels(deepest - shallowest + 1), facts))
    }

    /// Follows `pick` through the directories to a tile.
    async fn descend(
        &self,
        pick: impl Fn(&[Entry]) -> Option<Entry>,
        cancel: &Cancel,
    ) -> Result<Option<Entry>> {
        let mut entries = self.root.clone();
        for _ in 0..MAX_DEPTH {
            match pick(&entries) {
                Some(entry) if entry.run == 0 => entries = self.leaf(entry, cancel).await?,
                found => return Ok(found),
            }
        }
        Err(damaged("its directories nest too deeply")).at(self.describe())
    }

    async fn leaf(&self, entry: Entry, cancel: &Cancel) -> Result<Arc<[Entry]>> {
        let read = async {
            let range = self.locate(entry, &self.header.leaves)?;
            // A leaf has no hash, so the cache knows it by the archive's version.
            let label = format!(
                "{} {:x} {:x} {}",
                self.name, self.start_hash, self.metadata_hash, range.start
            );
            let store = self.store.until(cancel).watching();
            let (bytes, is_new) = match store.recall(&label).await {
                Some(bytes) => (bytes, false),
                None => (self.read(range, MAX_SECTION, store.clone()).await?, true),
            };
            let entries = unpack(
                bytes.clone(),
                self.header.directory_compression,
                MAX_SECTION,
            )
            .await
            .and_then(|bytes| directory::parse(&bytes))
            .at(self.describe())?;
            if is_new && self.hashes.is_some() {
                store.remember(&label, &bytes).await;
            }
            Ok(entries)
        };
        self.leaves.get_or_read(entry.offset, read).await
    }

    async fn tile(&self, entry: Entry, store: Store) -> Result<Vec<u8>> {
        let range = self.locate(entry, &self.header.tiles)?;
        let bytes = self.read(range, self.largest_tile, store).await?;
        unpack(bytes, self.header.tile_compression, self.largest_tile)
            .await
            .map_err(|error| error.at(self.describe()))
    }

    fn locate(&self, entry: Entry, section: &Range<u64>) -> Result<Range<u64>> {
        let start = section.start.saturating_add(entry.offset);
        let end = start.saturating_add(entry.length.into());
        if end > section.end {
            return Err(damaged("an entry points outside its section")).at(self.describe());
        }
        Ok(start..end)
    }

    async fn read(&self, range: Range<u64>, most: u64, store: Store) -> Result<Vec<u8>> {
        read_exactly(&store, &self.name, range, most).await
    }
}

/// The root directory or the metadata, which `start` usually holds.
pub(super) async fn section(
    store: &Store,
    name: &str,
    header: &Header,
    range: &Range<u64>,
    start: &[u8],
) -> Result<Vec<u8>> {
    let bytes = if range.end <= start.len() as u64 {
        start[range.start as usize..range.end as usize].to_vec()
    } else {
        read_exactly(
            &store.clone().caching(Caching::Revalidate),
            name,
            range.clone(),
            MAX_SECTION,
        )
        .await?
    };
    unpack(bytes, header.directory_compression, MAX_SECTION)
        .await
        .at(store.describe(name))
}

async fn read_exactly(store: &Store, name: &str, range: Range<u64>, most: u64) -> Result<Vec<u8>> {
    let length = range.end - range.start;
    if length > most {
        return Err(damaged(&format!("a part claims {length} bytes"))).at(store.describe(name));
    }
    let bytes = store.range(name, range).await?;
    if bytes.len() as u64 != length {
        return Err(damaged("it ends too soon")).at(store.describe(name));
    }
    Ok(bytes)
}

impl Walk<'_> {
    async fn next(&mut self) -> Result<Option<Entry>> {
        while let Some((entries, index)) = self.path.last_mut() {
            let Some(&entry) = entries.get(*index) else {
                self.path.pop();
                continue;
            };
            *index += 1;
            // Rising ids also mean that no leaf is walked twice.
            if entry.id < self.least_id || self.path.len() > MAX_DEPTH {
                return Err(damaged("its directories overlap")).at(self.archive.describe());
            }
            if entry.run > 0 {
                self.least_id = entry.id.saturating_add(entry.run.into());
                return Ok(Some(entry));
            }
            let leaf = self.archive.leaf(entry, &Cancel::new()).await?;
            self.path.push((leaf, 0));
        }
        Ok(None)
    }
}

fn gunzip(packed: &[u8], most: u64) -> Result<Vec<u8>> {
    let mut plain = Vec::new();
    match flate2::bufread::GzDecoder::new(packed)
        .take(most + 1)
        .read_to_end(&mut plain)
    {
        Ok(length) if length as u64 <= most => Ok(plain),
        Ok(_) => Err(damaged(&format!(
            "a part unpacks to more than {most} bytes"
        ))),
        Err(cause) => Err(Error::damaged_by("PMTiles archive", cause)),
    }
}

async fn unpack(bytes: Vec<u8>, compression: u8, most: u64) -> Result<Vec<u8>> {
    match compression {
        _ if bytes.is_empty() => Ok(bytes),
        0 | 1 => Ok(bytes),
        2 => {
            if let Some(host) = host()
                && let Some(plain) = host.gunzip(&bytes, most).await
            {
                return Ok(plain);
            }
            LAYOUTS.call(|| gunzip(&bytes, most)).await
        }
        _ => {
            let method = ["Brotli", "Zstandard"]
                .get(usize::from(compression) - 3)
                .unwrap_or(&"an unknown method");
            Err(Error::unsupported(format!(
                "the archive is compressed with {method}; write it with gzip or none"
            )))
        }
    }
}
