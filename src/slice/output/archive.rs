//! Writes PMTiles archives.
//!
//! Tiles arrive row by row and in the threads' order, but an archive is clustered along a Hilbert curve and must be
//! the same on every run. So they are spilled to a file first, and copied over in order at the end.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use pmtiles::{Compression, PmTilesWriter, PmtError, TileCoord, TileType};

use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result};
use crate::codec::TileFormat;
use crate::grid::TileId;

pub(super) struct ArchiveWriter(Mutex<Spill>);

struct Spill {
    file: BufWriter<File>,
    length: u64,
    records: Vec<Record>,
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
    pub(super) fn new(scratch: &Path) -> io::Result<Self> {
        let file = BufWriter::with_capacity(1 << 16, File::create_new(scratch.join("tiles"))?);
        Ok(Self(Mutex::new(Spill {
            file,
            length: 0,
            records: Vec::new(),
        })))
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
        metadata: String,
        cancel: &Cancel,
    ) -> Result<u64> {
        let Spill {
            file, mut records, ..
        } = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut spilled = file.into_inner().map_err(io::IntoInnerError::into_error)?;
        share_equal_tiles(&mut records);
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
            .metadata(metadata)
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
        place_empty_leaves(&file)?;
        Ok(file.metadata()?.len())
    }
}

/// Points equal tiles at one place in the spill, which is then their key.
fn share_equal_tiles(records: &mut [Record]) {
    records.sort_unstable_by_key(|record| record.hash);
    for equal in records.chunk_by_mut(|a, b| a.hash == b.hash) {
        let offset = equal[0].offset;
        let repeated = equal.len() > 1;
        for record in equal {
            record.offset = offset;
            record.repeated = repeated;
        }
    }
}

fn tile_type(format: TileFormat) -> TileType {
    match format {
        TileFormat::Png => TileType::Png,
        TileFormat::Jpeg => TileType::Jpeg,
        TileFormat::Webp => TileType::Webp,
        TileFormat::Qoi => TileType::Unknown,
    }
}

/// An archive without leaf directories gets the offset 0 for them, which `pmtiles verify` rejects. They go where the
/// tiles start.
fn place_empty_leaves(mut file: &File) -> io::Result<()> {
    const LEAF_OFFSET: u64 = 40;
    let mut fields = [[0; 8]; 3];
    file.seek(SeekFrom::Start(LEAF_OFFSET))?;
    file.read_exact(fields.as_flattened_mut())?;
    let [leaf_offset, _leaf_length, tile_offset] = fields;
    if leaf_offset == [0; 8] {
        file.seek(SeekFrom::Start(LEAF_OFFSET))?;
        file.write_all(&tile_offset)?;
    }
    Ok(())
}
