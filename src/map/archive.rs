//! Reads PMTiles 3 archives.

use std::io::Read;
use std::num::NonZero;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use lru::LruCache;

use super::directory::{self, Entry, damaged};
use super::folder::{largest_file, pyramid_of, side_of};
use super::manifest::Manifest;
use super::{Facts, Layout, Map, TileData, Tiles};
use crate::base::error::{At, Error, Result};
use crate::codec::TileFormat;
use crate::grid::{Pyramid, TileId};
use crate::io::Store;

pub(super) const SIGNATURE: &[u8] = b"PMTiles";
const HEADER: usize = 127;
/// The header and the root directory lie within this many bytes.
const FIRST_READ: u64 = 16384;
/// The largest directory or metadata, packed or unpacked.
const MAX_SECTION: u64 = 8 << 20;
const MAX_DEPTH: usize = 4;
const CACHED_LEAVES: NonZero<usize> = NonZero::new(32).unwrap();

/// Locked while it is read, so that the loads that wait for one leaf make one request.
type Leaf = Arc<Mutex<Option<Arc<[Entry]>>>>;

pub(super) struct Archive {
    store: Store,
    name: String,
    header: Header,
    root: Arc<[Entry]>,
    leaves: Mutex<LruCache<u64, Leaf>>,
    largest_tile: u64,
    /// Whether an absent tile is empty, as it is in other tools' archives.
    sparse: bool,
}

struct Header {
    root: Range<u64>,
    metadata: Range<u64>,
    leaves: Range<u64>,
    tiles: Range<u64>,
    directory_compression: u8,
    tile_compression: u8,
    tile_type: u8,
    zooms: [u8; 2],
}

impl Header {
    fn parse(bytes: &[u8]) -> Result<Self> {
        if !bytes.starts_with(SIGNATURE) {
            return Err(Error::corrupt(
                "this is not a PMTiles archive; check the path",
            ));
        }
        let bytes: &[u8; HEADER] = bytes
            .first_chunk()
            .ok_or_else(|| damaged("the header is incomplete"))?;
        if bytes[7] != 3 {
            return Err(Error::unsupported(format!(
                "this is PMTiles version {}; convert it to version 3",
                bytes[7]
            )));
        }
        let number = |index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]);
        let section = |index: usize| {
            let end = number(index)
                .checked_add(number(index + 1))
                .filter(|&end| end < 1 << 62);
            end.map(|end| number(index)..end)
                .ok_or_else(|| damaged("a section lies outside any file"))
        };
        let [
            directory_compression,
            tile_compression,
            tile_type,
            shallowest,
            deepest,
        ] = [97, 98, 99, 100, 101].map(|at| bytes[at]);
        if shallowest > deepest || deepest > 30 {
            return Err(damaged("the zoom range is not valid"));
        }
        let (root, metadata, leaves, tiles) = (section(1)?, section(3)?, section(5)?, section(7)?);
        Ok(Self {
            root,
            metadata,
            leaves,
            tiles,
            directory_compression,
            tile_compression,
            tile_type,
            zooms: [shallowest, deepest],
        })
    }
}

pub(super) fn open(store: Store, name: &str) -> Result<Map> {
    let place = store.describe(name);
    let start = store.range(name, 0..FIRST_READ)?;
    let header = Header::parse(&start).at(&place)?;
    let sections = [
        &header.root,
        &header.metadata,
        &header.leaves,
        &header.tiles,
    ];
    let end = sections
        .iter()
        .filter(|section| !section.is_empty())
        .map(|section| section.end)
        .max()
        .unwrap_or(0);
    if end > start.len() as u64 && store.range(name, end - 1..end)?.is_empty() {
        return Err(damaged(&format!("it should have {end} bytes"))).at(place);
    }

    let leaves = Mutex::new(LruCache::new(CACHED_LEAVES));
    let largest_tile = largest_file(Pyramid::MAX_TILE);
    let mut archive = Archive {
        store,
        name: name.to_owned(),
        header,
        root: [].into(),
        leaves,
        largest_tile,
        sparse: true,
    };
    let section = |range: &Range<u64>| {
        let known = start
            .get(range.start as usize..range.end as usize)
            .map(|bytes| Ok(bytes.to_vec()));
        let bytes = known.unwrap_or_else(|| archive.read(range.clone(), MAX_SECTION))?;
        unpack(bytes, archive.header.directory_compression, MAX_SECTION).at(&place)
    };
    let (root, metadata) = (
        section(&archive.header.root)?,
        section(&archive.header.metadata)?,
    );
    archive.root = directory::parse(&root).at(&place)?.into();

    let ours = metadata.windows(9).any(|word| word == b"\"vastmap\"");
    let manifest = if ours {
        Manifest::parse(&metadata).at(&place)?
    } else {
        None
    };
    archive.sparse = manifest.is_none();
    let (pyramid, facts) = match manifest {
        Some(manifest) => manifest.resolve().at(&place)?,
        None => archive.survey()?,
    };
    if !archive.sparse
        && (facts.layout != Layout::PmTiles || pyramid.levels() != archive.header.zooms[1] + 1)
    {
        return Err(damaged("its metadata and its header disagree")).at(place);
    }
    archive.largest_tile = largest_file(pyramid.tile_size());
    Ok(Map::assemble(
        pyramid,
        Tiles::Archive(Arc::new(archive)),
        Some(facts),
    ))
}

impl Archive {
    pub(super) fn describe(&self) -> String {
        self.store.describe(&self.name)
    }

    pub(super) fn fetch(&self, tile: TileId) -> Result<TileData> {
        let id = directory::tile_id(self.header.zooms[1] - tile.level, tile.column, tile.row);
        match self.descend(|entries| directory::find(entries, id))? {
            Some(entry) => self.tile(entry).map(TileData::Encoded),
            None if self.sparse => Ok(TileData::Empty),
            None => Err(Error::corrupt(format!(
                "tile {tile} is missing; slice the map again"
            )))
            .at(self.describe()),
        }
    }

    /// One tile for each entry, if the archive need not hold every tile: its grid may be far too large to walk.
    pub(super) fn stored_tiles(&self) -> Option<impl Iterator<Item = Result<TileId>> + Send> {
        let (mut path, mut least_id) = (vec![(self.root.clone(), 0)], 0);
        let mut next = move || {
            while let Some((entries, index)) = path.last_mut() {
                let Some(&entry) = entries.get(*index) else {
                    path.pop();
                    continue;
                };
                *index += 1;
                // Rising ids also mean that no leaf is walked twice.
                if entry.id < least_id || path.len() > MAX_DEPTH {
                    return Err(damaged("its directories overlap")).at(self.describe());
                }
                if entry.run == 0 {
                    path.push((self.leaf(entry)?, 0));
                    continue;
                }
                least_id = entry.id.saturating_add(entry.run.into());
                let [shallowest, deepest] = self.header.zooms;
                return match directory::position(entry.id)
                    .filter(|(zoom, ..)| (shallowest..=deepest).contains(zoom))
                {
                    Some((zoom, column, row)) => Ok(Some(TileId::new(deepest - zoom, column, row))),
                    None => Err(damaged("a tile lies outside its zoom range")).at(self.describe()),
                };
            }
            Ok(None)
        };
        self.sparse
            .then(|| std::iter::from_fn(move || next().transpose()))
    }

    /// Sizes another tool's archive from its header and its first tile.
    fn survey(&self) -> Result<(Pyramid, Facts)> {
        let place = self.describe();
        let first = self
            .descend(|entries| entries.first().copied())?
            .map(|entry| self.tile(entry))
            .transpose()?;
        let first = first.unwrap_or_default();
        let Some(format) = TileFormat::sniff(&first) else {
            let kind = if self.header.tile_type == 1 {
                "vector tiles"
            } else {
                "tiles of another kind"
            };
            return Err(Error::unsupported(format!(
                "the archive holds {kind}; use one of PNG, JPEG or WebP"
            )))
            .at(place);
        };
        let [shallowest, deepest] = self.header.zooms;
        let pyramid = side_of(&first)
            .and_then(|side| pyramid_of([1 << deepest; 2], side))
            .at(place)?;
        let facts = Facts {
            layout: Layout::PmTiles,
            format,
            opaque: false,
            content_id: None,
        };
        Ok((pyramid.with_levels(deepest - shallowest + 1), facts))
    }

    /// Follows `pick` through the directories to a tile.
    fn descend(&self, pick: impl Fn(&[Entry]) -> Option<Entry>) -> Result<Option<Entry>> {
        let mut entries = self.root.clone();
        for _ in 0..MAX_DEPTH {
            match pick(&entries) {
                Some(entry) if entry.run == 0 => entries = self.leaf(entry)?,
                found => return Ok(found),
            }
        }
        Err(damaged("its directories nest too deeply")).at(self.describe())
    }

    fn leaf(&self, entry: Entry) -> Result<Arc<[Entry]>> {
        let leaf = self
            .leaves
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get_or_insert(entry.offset, Leaf::default)
            .clone();
        let mut leaf = leaf.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(entries) = &*leaf {
            return Ok(entries.clone());
        }
        let bytes = self.blob(
            &self.header.leaves,
            entry,
            self.header.directory_compression,
            MAX_SECTION,
        )?;
        Ok(leaf
            .insert(directory::parse(&bytes).at(self.describe())?.into())
            .clone())
    }

    fn tile(&self, entry: Entry) -> Result<Vec<u8>> {
        self.blob(
            &self.header.tiles,
            entry,
            self.header.tile_compression,
            self.largest_tile,
        )
    }

    fn blob(
        &self,
        section: &Range<u64>,
        entry: Entry,
        compression: u8,
        most: u64,
    ) -> Result<Vec<u8>> {
        let start = section.start.saturating_add(entry.offset);
        let end = start.saturating_add(entry.length.into());
        if end > section.end {
            return Err(damaged("an entry points outside its section")).at(self.describe());
        }
        unpack(self.read(start..end, most)?, compression, most)
            .or_else(|error| Err(error).at(self.describe()))
    }

    fn read(&self, range: Range<u64>, most: u64) -> Result<Vec<u8>> {
        let length = range.end - range.start;
        if length > most {
            return Err(damaged(&format!("a part claims {length} bytes"))).at(self.describe());
        }
        let bytes = self.store.range(&self.name, range)?;
        if bytes.len() as u64 == length {
            Ok(bytes)
        } else {
            Err(damaged("it ends too soon")).at(self.describe())
        }
    }
}

fn unpack(bytes: Vec<u8>, compression: u8, most: u64) -> Result<Vec<u8>> {
    match compression {
        _ if bytes.is_empty() => Ok(bytes),
        0 | 1 => Ok(bytes),
        2 => {
            let mut plain = Vec::new();
            match flate2::bufread::GzDecoder::new(bytes.as_slice())
                .take(most + 1)
                .read_to_end(&mut plain)
            {
                Ok(length) if length as u64 <= most => Ok(plain),
                Ok(_) => Err(damaged(&format!(
                    "a part unpacks to more than {most} bytes"
                ))),
                Err(cause) => Err(damaged(&cause.to_string())),
            }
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
