//! The records of one cell, or of one bucket of the index, which are stored as gzipped JSON.

use std::io::{Read, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cells::is_cell;
use super::damaged;
use super::objects::{IndexEntry, Query, StoredObject};
use super::props::{Piece, Prop, StoredProps};
use super::table::{Key, Kind};
use crate::Map;
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::grid::{Rect, TileId};
use vastmap_core::object::Object;

/// The most that a page's text may take, and the pictures of its objects.
const LARGEST_TEXT: u64 = 32 << 20;
pub const MOST_PICTURE_BYTES: u64 = 256 << 20;
/// A [`PageKey`] travels as a tile, with its kind in the level's upper bits.
const KIND_SHIFT: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PageKey {
    pub kind: Kind,
    pub tile: TileId,
}

/// Only the list of its kind has anything.
#[derive(Debug, Default)]
pub struct Page {
    /// Each with its bounds.
    pub objects: Vec<(Rect, Arc<Object>)>,
    pub props: Vec<Prop>,
    index: Vec<IndexEntry>,
    #[cfg(feature = "solid")]
    pub solid: super::solid::SolidPage,
    /// What it takes in memory, and took to read.
    pub bytes: u64,
    pub stored_bytes: usize,
}

impl PageKey {
    pub fn of_bucket(query: &Query, buckets: u32) -> Self {
        Self {
            kind: Kind::Index,
            tile: TileId::new(0, query.hash() % buckets, 0),
        }
    }

    pub fn to_tile(self) -> TileId {
        TileId {
            level: (self.kind as u8) << KIND_SHIFT | self.tile.level,
            ..self.tile
        }
    }

    pub fn of_tile(tile: TileId) -> Self {
        Self {
            kind: Kind::of(tile.level >> KIND_SHIFT).unwrap_or(Kind::Objects),
            tile: TileId {
                level: tile.level % (1 << KIND_SHIFT),
                ..tile
            },
        }
    }
}

impl Page {
    /// The pages that a bucket of the index lists for a query, each once.
    pub fn pages_for(&self, query: &Query) -> Vec<PageKey> {
        let hash = query.hash();
        let listed = self.index.iter().filter(|entry| entry.0 == hash);
        let cells = listed
            .map(|&(_, grid, column, row)| TileId::new(grid, column, row))
            .filter(|cell| is_cell(*cell));
        let mut keys: Vec<_> = cells
            .map(|tile| PageKey {
                kind: Kind::Objects,
                tile,
            })
            .collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

/// A page's bytes.
pub fn pack(records: &impl Serialize) -> Result<Vec<u8>> {
    let text = serde_json::to_vec(records).map_err(|cause| Error::usage(cause.to_string()))?;
    if text.len() as u64 > LARGEST_TEXT {
        return Err(Error::limit(
            "the objects or props within 1,024 px of each other take over 32 MiB; store fewer layers of them",
        ));
    }
    let mut packed = GzEncoder::new(Vec::new(), Compression::default());
    packed.write_all(&text)?;
    Ok(packed.finish()?)
}

fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let mut text = Vec::new();
    let read = GzDecoder::new(bytes)
        .take(LARGEST_TEXT)
        .read_to_end(&mut text);
    read.map_err(|cause| damaged("a page does not unpack").caused_by(cause))?;
    serde_json::from_slice(&text).map_err(|cause| damaged("a page makes no sense").caused_by(cause))
}

impl Map {
    pub(super) async fn read_page(&self, key: PageKey, cancel: &Cancel) -> Result<Page> {
        let Some(bytes) = self.blob(Key::new(key.kind, key.tile), cancel).await? else {
            return Ok(Page::default());
        };
        let page = match key.kind {
            Kind::Objects => self.objects_page(&bytes, cancel).await,
            Kind::Props => self.props_page(&bytes),
            #[cfg(feature = "solid")]
            Kind::Solid => super::solid::SolidPage::decode(key.tile, &bytes).map(|solid| Page {
                bytes: solid.bytes(),
                solid,
                ..Page::default()
            }),
            #[cfg(not(feature = "solid"))]
            Kind::Solid => Ok(Page::default()),
            _ => unpack(&bytes).map(|index: Vec<IndexEntry>| Page {
                bytes: size_of_val(&index[..]) as u64,
                index,
                ..Page::default()
            }),
        };
        Ok(Page {
            stored_bytes: bytes.len(),
            ..page.map_err(|error| self.name_damage(error))?
        })
    }

    async fn objects_page(&self, bytes: &[u8], cancel: &Cancel) -> Result<Page> {
        let mut page = Page::default();
        let mut pictures = FxHashMap::default();
        let mut picture_bytes = 0;
        for stored in unpack::<Vec<StoredObject>>(bytes)? {
            let picture = stored.tile.as_ref().map(|(.., picture)| *picture);
            if let Some(picture) = picture.filter(|picture| !pictures.contains_key(picture)) {
                let image = self
                    .object_picture(Key::of_picture(picture), cancel)
                    .await?;
                picture_bytes += image.pixels().len() as u64;
                pictures.insert(picture, image);
            }
            if picture_bytes > MOST_PICTURE_BYTES || stored.points.is_empty() {
                return Err(damaged("an object is impossible"));
            }
            let object = stored.into_object(picture.map(|picture| pictures[&picture].clone()));
            page.bytes += object.bytes() + size_of::<(Rect, Arc<Object>)>() as u64;
            page.objects.push((object.bounds(), object.into()));
        }
        page.bytes += picture_bytes;
        Ok(page)
    }

    fn props_page(&self, bytes: &[u8]) -> Result<Page> {
        let map_size = self
            .contents()
            .map_or([0; 2], |contents| contents.pyramid.size());
        let props = unpack::<StoredProps>(bytes)?
            .into_props(map_size)
            .ok_or_else(|| damaged("a prop is impossible"))?;
        let mut counted = FxHashSet::default();
        let pictures = props
            .iter()
            .map(|prop| &prop.picture)
            .filter(|picture| counted.insert(Arc::as_ptr(picture).addr()));
        let picture_bytes: usize = pictures
            .map(|picture| {
                size_of_val(&**picture) + picture.pieces().count() * 2 * size_of::<Piece>()
            })
            .sum();
        Ok(Page {
            bytes: (size_of_val(&props[..]) + picture_bytes) as u64,
            props,
            ..Page::default()
        })
    }
}
