//! Writes PMTiles archives.
//!
//! Tiles arrive row by row and in the threads' order, but an archive is clustered along a Hilbert curve and must be
//! the same on every run. So they are spilled to a file first, and copied over in order at the end.
//!
//! A level's blobs and then the pages of hashes follow the last tile, within the section of the tiles' data, since other tools take anything after
//! that for damage.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use pmtiles::{Compression, PmTilesWriter, PmtError, TileCoord, TileType};

use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::codec::TileFormat;
use vastmap_core::grid::TileId;
use vastmap_map::{Manifest, Page, Tree};

pub(super) struct ArchiveWriter(Mutex<Spill>);

struct Spill {
    file: BufWriter<File>,
    length: u64,
    records: Vec<Record>,
    tree: Tree,
    pages: File,
    blobs: File,
}

struct Record {
    id: pmtiles::TileId,
    hash: [u64; 2],
    offset: u64,
    length: u32,
    repeated: bool,
}

fn failed(error: PmtError) -> Error {
    match error {
        PmtError::Reading(error) => error.into(),
        other => Error::limit(format!(
            "the archive cannot be written ({other}); slice to a folder"
        )),
    }
}

impl ArchiveWriter {
    pub(super) fn new(scratch: &Path, tree: Tree) -> io::Result<Self> {
        let file = BufWriter::with_capacity(1 << 16, File::create_new(scratch.join("tiles"))?);
        Ok(Self(Mutex::new(Spill {
            file,
            length: 0,
            records: Vec::new(),
            tree,
            pages: File::create_new(scratch.join("hashes"))?,
            blobs: File::create_new(scratch.join("blobs"))?,
        })))
    }

    pub(super) fn put_page(&self, page: Page, bytes: &[u8]) -> io::Result<()> {
        let spill = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        spill
            .pages
            .seek(SeekFrom::Start(spill.tree.place(page).start))?;
        spill.pages.write_all(bytes)
    }

    /// Returns its offset among the blobs.
    pub(super) fn put_blob(&self, bytes: &[u8]) -> io::Result<u64> {
        let blobs = &mut self.0.lock().unwrap_or_else(PoisonError::into_inner).blobs;
        let offset = blobs.stream_position()?;
        blobs.write_all(bytes).map(|()| offset)
    }

    pub(super) fn put(&self, zoom: u8, tile: TileId, bytes: &[u8], hash: u128) -> Result<()> {
        let id = TileCoord::new(zoom, tile.column, tile.row)
            .map_err(failed)?
            .into();
        let spill = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        spill.file.write_all(bytes)?;
        let hash = [hash as u64, (hash >> 64) as u64];
        spill.records.push(Record {
            id,
            hash,
            offset: spill.length,
            length: bytes.len() as u32,
            repeated: false,
        });
        spill.length += bytes.len() as u64;
        Ok(())
    }

    /// Returns the archive's size.
    pub(super) fn finish(
        self,
        path: &Path,
        format: TileFormat,
        deepest: u8,
        mut manifest: Manifest,
        cancel: &Cancel,
    ) -> Result<u64> {
        let Spill {
            file,
            mut records,
            mut pages,
            mut blobs,
            ..
        } = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut spilled = file.into_inner().map_err(io::IntoInnerError::into_error)?;
        let tile_bytes = share_equal_tiles(&mut records);
        manifest.hashes_at = Some(tile_bytes + blobs.stream_position()?);
        if let Some(parts) = &mut manifest.parts {
            parts.at = tile_bytes;
        }
        records.sort_unstable_by_key(|record| record.id.value());

        let file = File::options()
            .read(true)
            .write(true)
            .create_new(true)
            .open(path)?;
        let options = PmTilesWriter::new(tile_type(format))
            .tile_compression(Compression::None)
            .min_zoom(0)
            .max_zoom(deepest);
        let mut writer = options
            .metadata(manifest.to_json()?)
            .dedup_by_key()
            .create(&file)
            .map_err(failed)?;
        let mut bytes = Vec::new();
        for record in records {
            cancel.check()?;
            bytes.resize(record.length as usize, 0);
            spilled.seek(SeekFrom::Start(record.offset))?;
            spilled.read_exact(&mut bytes)?;
            let key = record.repeated.then_some(record.offset);
            writer
                .add_tile(record.id.into(), &bytes, key)
                .map_err(failed)?;
        }
        writer.finalize().map_err(failed)?;
        blobs.rewind()?;
        pages.rewind()?;
        append_to_tile_data(&file, blobs.chain(pages))?;
        Ok(file.metadata()?.len())
    }
}

/// Points equal tiles at one place in the spill, which is then their key. Returns the size of the distinct ones.
fn share_equal_tiles(records: &mut [Record]) -> u64 {
    let mut bytes = 0;
    records.sort_unstable_by_key(|record| record.hash);
    for equal in records.chunk_by_mut(|a, b| a.hash == b.hash) {
        bytes += u64::from(equal[0].length);
        let offset = equal[0].offset;
        let repeated = equal.len() > 1;
        for record in equal {
            record.offset = offset;
            record.repeated = repeated;
        }
    }
    bytes
}

fn tile_type(format: TileFormat) -> TileType {
    match format {
        TileFormat::Png => TileType::Png,
        TileFormat::Jpeg => TileType::Jpeg,
        TileFormat::Webp => TileType::Webp,
        _ => TileType::Unknown,
    }
}

/// The writer has put any leaf directories last, after the tiles, so they move up. Without any it gives them the offset 0,
/// which `pmtiles verify` rejects, and then they go where the tiles start.
fn append_to_tile_data(mut file: &File, mut more: impl Read) -> io::Result<()> {
    const LEAF_OFFSET: u64 = 40;
    let mut fields = [[0; 8]; 4];
    file.seek(SeekFrom::Start(LEAF_OFFSET))?;
    file.read_exact(fields.as_flattened_mut())?;
    let [leaf_offset, leaf_length, tile_offset, tile_length] = fields.map(u64::from_le_bytes);
    let tiles_end = tile_offset + tile_length;
    debug_assert!(leaf_length == 0 || leaf_offset == tiles_end);

    let mut leaves = Vec::new();
    file.seek(SeekFrom::Start(tiles_end))?;
    file.read_to_end(&mut leaves)?;
    file.seek(SeekFrom::Start(tiles_end))?;
    let added = io::copy(&mut more, &mut file)?;
    file.write_all(&leaves)?;

    let leaf_offset = if leaves.is_empty() {
        tile_offset
    } else {
        tiles_end + added
    };
    let fields = [leaf_offset, leaf_length, tile_offset, tile_length + added];
    file.seek(SeekFrom::Start(LEAF_OFFSET))?;
    file.write_all(fields.map(u64::to_le_bytes).as_flattened())
}
