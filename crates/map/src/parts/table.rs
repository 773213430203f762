//! Finds a blob by its key.
//!
//! The table is a tree of sorted pages, each of which is a blob itself, so the root's hash vouches for all. A page ends where the
//! hash of a key says so. A patch that adds a key so changes only the pages on the way to it.

use xxhash_rust::xxh3::xxh3_64;

use super::{Description, damaged};
use crate::pages::Pages;
use vastmap_core::base::error::Result;
use vastmap_core::grid::TileId;

pub const LARGEST_BLOB: u32 = 64 << 20;
const FOLDER: &str = "parts";
const KEY_BYTES: usize = 10;
const ENTRY_BYTES: usize = KEY_BYTES + 20;
/// The entries of a page: at least, about as many more, and at most.
const SHORTEST_PAGE: usize = 32;
const USUAL_PAGE: u64 = 224;
const LONGEST_PAGE: usize = 1024;
const SOLID_GROUP: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Objects = 0,
    Index = 1,
    Props = 2,
    Picture = 3,
    Sheet = 4,
    Far = 5,
    Solid = 6,
}

/// A kind, a level, a row and a column, in the order that they sort by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key([u8; KEY_BYTES]);

#[derive(Clone, Copy)]
pub struct Blob {
    pub hash: u64,
    /// Among an archive's blobs. It is 0 in a folder.
    pub offset: u64,
    pub length: u32,
}

/// Above the leaves, its key is the first of the page that it points to.
#[derive(Clone, Copy)]
pub struct Entry {
    pub key: Key,
    pub blob: Blob,
}

pub(super) struct Table {
    root: Blob,
    depth: u8,
    pages: Pages<Entry>,
}

impl Kind {
    pub(super) fn of(number: u8) -> Option<Self> {
        let all = [
            Self::Objects,
            Self::Index,
            Self::Props,
            Self::Picture,
            Self::Sheet,
            Self::Far,
            Self::Solid,
        ];
        all.get(usize::from(number)).copied()
    }
}

impl Key {
    pub fn new(kind: Kind, tile: TileId) -> Self {
        let mut bytes = [0; KEY_BYTES];
        bytes[..2].copy_from_slice(&[kind as u8, tile.level]);
        bytes[2..6].copy_from_slice(&tile.row.to_be_bytes());
        bytes[6..].copy_from_slice(&tile.column.to_be_bytes());
        Self(bytes)
    }

    /// That of an object's picture, by its hash.
    pub fn of_picture(hash: u64) -> Self {
        Self::new(
            Kind::Picture,
            TileId::new(0, hash as u32, (hash >> 32) as u32),
        )
    }

    /// `None` for one of a later version.
    pub(super) fn kind(self) -> Option<Kind> {
        Kind::of(self.0[0])
    }

    pub(super) fn tile(self) -> TileId {
        let [_, level, a, b, c, d, e, f, g, h] = self.0;
        TileId::new(
            level,
            u32::from_be_bytes([e, f, g, h]),
            u32::from_be_bytes([a, b, c, d]),
        )
    }

    pub fn hash(self) -> u64 {
        xxh3_64(&self.0)
    }
}

impl Blob {
    /// Its path under the folder of tiles.
    pub fn name(self) -> String {
        format!("{FOLDER}/{:016x}.bin", self.hash)
    }

    pub(crate) fn is_name(name: &str) -> bool {
        let digits = name
            .strip_prefix(FOLDER)
            .and_then(|rest| rest.strip_prefix('/')?.strip_suffix(".bin"));
        digits.is_some_and(|digits| {
            digits.len() == 16 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
        })
    }
}

/// Stores the pages of a table of sorted entries, and notes its root in `description`.
pub fn write(
    mut entries: Vec<Entry>,
    description: &mut Description,
    mut store: impl FnMut(&[u8]) -> Result<Blob>,
) -> Result<()> {
    debug_assert!(!entries.is_empty() && entries.is_sorted_by_key(|entry| entry.key));
    description.depth = 0;
    while description.depth == 0 || entries.len() > 1 {
        description.depth += 1;
        let mut above = Vec::new();
        let mut rest = &entries[..];
        while !rest.is_empty() {
            let page;
            (page, rest) = rest.split_at(page_length(rest, description.depth));
            above.push(Entry {
                key: page[0].key,
                blob: store(&to_bytes(page))?,
            });
        }
        entries = above;
    }
    let root = entries[0].blob;
    description.root = format!("{:016x}", root.hash);
    description.root_offset = root.offset;
    description.root_length = root.length;
    Ok(())
}

fn page_length(entries: &[Entry], depth: u8) -> usize {
    let begins_page = |index: usize| {
        let [before, own] = [entries[index - 1].key, entries[index].key];
        // A path reads a few tiles of each group that it crosses, so a page has little besides one group.
        let group_of = |key: Key| (key.tile().row, key.tile().column / SOLID_GROUP);
        let begins_group =
            depth == 1 && own.kind() == Some(Kind::Solid) && group_of(own) != group_of(before);
        begins_group
            || own
                .hash()
                .rotate_left(8 * u32::from(depth))
                .is_multiple_of(USUAL_PAGE)
    };
    let most = entries.len().min(LONGEST_PAGE);
    (SHORTEST_PAGE..most)
        .find(|index| begins_page(*index))
        .unwrap_or(most)
}

fn to_bytes(page: &[Entry]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(page.len() * ENTRY_BYTES);
    for Entry { key, blob } in page {
        bytes.extend(key.0);
        bytes.extend(blob.hash.to_le_bytes());
        bytes.extend(blob.offset.to_le_bytes());
        bytes.extend(blob.length.to_le_bytes());
    }
    bytes
}

fn parse(bytes: &[u8]) -> Result<Vec<Entry>> {
    let (records, rest) = bytes.as_chunks::<ENTRY_BYTES>();
    let entries: Option<Vec<Entry>> = records
        .iter()
        .take(LONGEST_PAGE + 1)
        .map(|record| parse_entry(record))
        .collect();
    let is_sound = |entries: &Vec<Entry>| {
        rest.is_empty()
            && (1..=LONGEST_PAGE).contains(&entries.len())
            && entries.is_sorted_by(|a, b| a.key < b.key)
    };
    entries
        .filter(is_sound)
        .ok_or_else(|| damaged("a page of their table makes no sense"))
}

fn parse_entry(record: &[u8]) -> Option<Entry> {
    let (key, rest) = record.split_first_chunk()?;
    let (hash, rest) = rest.split_first_chunk()?;
    let (offset, length) = rest.split_first_chunk()?;
    let blob = Blob {
        hash: u64::from_le_bytes(*hash),
        offset: u64::from_le_bytes(*offset),
        length: u32::from_le_bytes(length.try_into().ok()?),
    };
    (blob.length <= LARGEST_BLOB).then_some(Entry {
        key: Key(*key),
        blob,
    })
}

impl Table {
    pub(super) fn new(description: &Description) -> Result<Self> {
        let hash = u64::from_str_radix(&description.root, 16)
            .ok()
            .filter(|_| description.root_length <= LARGEST_BLOB);
        Ok(Self {
            root: Blob {
                hash: hash.ok_or_else(|| damaged("the manifest does not say where they are"))?,
                offset: description.root_offset,
                length: description.root_length,
            },
            depth: description.depth,
            pages: Pages::default(),
        })
    }

    pub(super) async fn find<Reading: Future<Output = Result<Vec<u8>>>>(
        &self,
        key: Key,
        read: impl Fn(Blob) -> Reading,
    ) -> Result<Option<Blob>> {
        let mut found = Entry {
            key,
            blob: self.root,
        };
        for _ in 0..self.depth {
            let page = self
                .pages
                .get_or_read(found.blob.hash, async { parse(&read(found.blob).await?) })
                .await?;
            match page[..page.partition_point(|entry| entry.key <= key)].last() {
                Some(entry) => found = *entry,
                None => return Ok(None),
            }
        }
        Ok((found.key == key).then_some(found.blob))
    }

    pub(super) fn walk(&self) -> Walk {
        Walk {
            waiting: vec![(self.root, self.depth)],
            last: None,
        }
    }
}

/// The leaves of a table, in order.
pub(super) struct Walk {
    waiting: Vec<(Blob, u8)>,
    last: Option<Key>,
}

impl Walk {
    /// Its entries. After a page that cannot be read, it goes on with the next.
    pub(super) async fn next_leaf<Reading: Future<Output = Result<Vec<u8>>>>(
        &mut self,
        read: impl Fn(Blob) -> Reading,
    ) -> Result<Option<Vec<Entry>>> {
        while let Some((blob, depth)) = self.waiting.pop() {
            let page = parse(&read(blob).await?)?;
            if depth > 1 {
                self.waiting
                    .extend(page.iter().rev().map(|entry| (entry.blob, depth - 1)));
                continue;
            }
            // Rising keys also mean that no leaf is walked twice.
            if self.last >= Some(page[0].key) {
                self.waiting.clear();
                return Err(damaged("the pages of their table overlap"));
            }
            self.last = page.last().map(|entry| entry.key);
            return Ok(Some(page));
        }
        Ok(None)
    }
}
