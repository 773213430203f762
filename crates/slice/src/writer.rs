//! One thread's way from a tile's rows to its stored file.

use std::sync::{Arc, Mutex, PoisonError};

use lru::LruCache;
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::cutter::Cutter;
use super::pipeline::Destination;
use super::strips::Job;
use crate::encode::{Encoder, Encoding, Pixels};
use vastmap_core::base::color::alpha_range;
use vastmap_core::base::error::Result;
use vastmap_map::parts::channels;

/// How much encoded data is kept for tiles that may come again.
const REMEMBERED_BYTES: usize = 1 << 20;
const BYTES_PER_ENTRY: usize = 128;

pub(super) struct TileWriter<'a> {
    /// One for each plane, as are the encoders and the files.
    cutters: &'a [Cutter],
    encoders: Vec<(Encoding, Encoder)>,
    files: Vec<Vec<u8>>,
    pixels: Vec<u8>,
    to: &'a Destination<'a>,
    recent: &'a Recent,
    /// The sum of its tiles' hashes: a sum, so that the threads' order does not matter.
    pub(super) content_id: u128,
}

/// By the hash of their pixels.
type Files = LruCache<u128, Arc<[u8]>>;

/// All threads' latest files, and their total size.
pub(super) struct Recent(Mutex<(Files, usize)>);

impl<'a> TileWriter<'a> {
    pub(super) fn new(cutters: &'a [Cutter], to: &'a Destination<'a>, recent: &'a Recent) -> Self {
        let encodings = [to.encoding].into_iter().chain(std::iter::repeat_n(
            to.encoding.lossless(),
            cutters.len() - 1,
        ));
        Self {
            cutters,
            encoders: encodings
                .map(|encoding| (encoding, Encoder::new(encoding)))
                .collect(),
            files: vec![Vec::new(); cutters.len()],
            pixels: Vec::new(),
            to,
            recent,
            content_id: 0,
        }
    }

    /// Takes one tile's job for each plane.
    pub(super) fn write(&mut self, jobs: Vec<Job>) -> Result<()> {
        let tile = jobs[0].tile;
        for (plane, job) in jobs.into_iter().enumerate() {
            let pixels = self.cutters[plane].cut(job, &mut self.pixels);
            if plane == 0
                && self.to.is_sparse
                && pixels.channels == 4
                && alpha_range(pixels.bytes).1 == 0
            {
                return Ok(());
            }
            let ((encoding, encoder), file) = (&mut self.encoders[plane], &mut self.files[plane]);
            let key = key_of(pixels, *encoding);
            match self.recent.get(key) {
                Some(known) => known.as_ref().clone_into(file),
                None => {
                    encoder.encode(pixels, file)?;
                    self.recent.add(key, file);
                }
            }
        }
        let (file, of_channels) = self.files.split_at_mut(1);
        channels::append(&mut file[0], of_channels.iter().map(Vec::as_slice));
        let hash = xxh3_128(&file[0]);
        (self.to.put)(tile, &file[0], hash)?;
        let place =
            u64::from(tile.level) << 58 ^ u64::from(tile.column) << 29 ^ u64::from(tile.row);
        self.content_id = self
            .content_id
            .wrapping_add(xxh3_128_with_seed(&hash.to_le_bytes(), place));
        Ok(())
    }
}

/// A lossless channel may have the very pixels of a lossy picture.
fn key_of(pixels: Pixels<'_>, encoding: Encoding) -> u128 {
    let shape = u128::from(pixels.size[0]) << 8
        | u128::from(encoding.quality.is_some()) << 4
        | pixels.channels as u128;
    xxh3_128(pixels.bytes) ^ shape
}

impl Default for Recent {
    fn default() -> Self {
        Self(Mutex::new((LruCache::unbounded(), 0)))
    }
}

impl Recent {
    fn get(&self, key: u128) -> Option<Arc<[u8]>> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .0
            .get(&key)
            .cloned()
    }

    fn add(&self, key: u128, file: &[u8]) {
        let file = Arc::<[u8]>::from(file);
        let (files, total) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if files.put(key, file.clone()).is_none() {
            *total += file.len() + BYTES_PER_ENTRY;
        }
        while *total > REMEMBERED_BYTES && files.len() > 1 {
            *total -= files
                .pop_lru()
                .map_or(0, |(_, oldest)| oldest.len() + BYTES_PER_ENTRY);
        }
    }
}
