//! Raw deflate, with a bound.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use vastmap_core::base::error::{Error, Result};

pub(crate) fn pack(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut packed = DeflateEncoder::new(Vec::new(), Compression::default());
    packed.write_all(bytes)?;
    Ok(packed.finish()?)
}

/// It gives one byte more than `most` if there is more.
pub(crate) fn unpack(packed: &[u8], most: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = DeflateDecoder::new(packed)
        .take(most as u64 + 1)
        .read_to_end(&mut bytes);
    read.map_err(|cause| damaged().caused_by(cause))?;
    Ok(bytes)
}

pub(crate) fn damaged() -> Error {
    Error::corrupt("its solid ground is damaged; slice the map again")
}
