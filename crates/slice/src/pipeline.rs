//! The slicer's threads: the caller's decodes, one halves, and the others encode and write.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, Scope, ScopedJoinHandle};

use crossbeam_channel::{Receiver, Sender, bounded};
use lru::LruCache;
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::Slicer;
use super::cutter::Cutter;
use super::output::Output;
use super::recipe::Recipe;
use super::strips::{Cascade, Job, Strip, Supply};
use crate::encode::Encoder;
use vastmap_core::base::color::{alpha_range, scale};
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::halve::Halving;
use vastmap_core::codec::TileFormat;
use vastmap_core::grid::Pyramid;
use vastmap_import::picture::Picture;

/// How much encoded data is kept for tiles that may come again.
const REMEMBERED_BYTES: usize = 1 << 20;
const DEFAULT_QUALITY: u8 = 85;
const QUEUED_STRIPS: usize = 2;
/// Enough to keep an encoder busy. More would only hold a wide picture's rows for longer.
const QUEUED_TILES_PER_THREAD: usize = 32;

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) opaque: bool,
    /// Whether the picture has nothing at all.
    pub(super) is_empty: bool,
    pub(super) content_id: u128,
}

/// The most that the rows in flight take: two rows of tiles at level 0, and as much again above it.
pub(super) fn memory(pyramid: &Pyramid, channels: usize, threads: usize) -> u64 {
    let rows = (4 * u64::from(pyramid.tile_size())).min(3 * u64::from(pyramid.height()));
    u64::from(pyramid.width()) * rows * channels as u64
        + 4 * (pyramid.tile_bytes() * threads) as u64
}

pub(super) fn run(
    options: &Slicer,
    input: &mut Picture<'_>,
    recipe: &Recipe,
    output: &Output,
) -> Result<Outcome> {
    let layout = recipe.layout;
    let pyramid = layout.stored(recipe.pyramid);
    let [r, g, b] = options.background.unwrap_or_default();
    let padding = if options.format == TileFormat::Jpeg {
        [r, g, b, 255]
    } else {
        [0; 4]
    };
    let channels = input.channels;
    let cutter = Cutter {
        pyramid,
        layout,
        channels,
        padding,
    };
    let shared = Shared {
        options,
        cutter,
        output,
        known: Mutex::new((LruCache::unbounded(), 0)),
        failure: OnceLock::new(),
    };
    let outcome = thread::scope(|scope| {
        let shared = &shared;
        let (strips, strip_queue) = bounded(QUEUED_STRIPS);
        // Up to a row of tiles waits here, so the next row is decoded while this one is encoded.
        let columns = pyramid.grid_size(0)[0] as usize;
        let queued_tiles = columns.min(QUEUED_TILES_PER_THREAD * options.threads);
        let (jobs, job_queue) = bounded(queued_tiles + options.threads);
        let encoders = std::iter::repeat_n(job_queue, options.threads)
            .map(|queue| spawn(scope, move || shared.encode(&queue)));
        let encoders = encoders.collect::<Result<Vec<_>>>()?;
        spawn(scope, move || {
            let halving = Halving::new(recipe.filter, recipe.is_data);
            let mut cascade = Cascade::new(pyramid, channels, halving);
            strip_queue
                .iter()
                .try_for_each(|strip| cascade.push(strip, |job| jobs.send(job).ok()))
        })?;
        let outcome = shared
            .note(shared.decode(input, recipe.is_data, strips))
            .unwrap_or_default();
        let sums = encoders.into_iter().map(|thread| {
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        Ok(Outcome {
            content_id: sums.fold(0, u128::wrapping_add),
            ..outcome
        })
    });
    shared.failure.into_inner().map_or(outcome, Err)
}

fn spawn<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl FnOnce() -> T + Send + 's,
) -> Result<ScopedJoinHandle<'s, T>> {
    thread::Builder::new()
        .name("vastmap slicer".into())
        .spawn_scoped(scope, work)
        .at("starting a thread")
}

/// Recent encodings by the hash of their pixels, and their total size.
type Known = (LruCache<u128, Arc<[u8]>>, usize);

struct Shared<'a> {
    options: &'a Slicer,
    cutter: Cutter,
    output: &'a Output,
    known: Mutex<Known>,
    failure: OnceLock<Error>,
}

impl Shared<'_> {
    /// Keeps the first failure, which stops every thread.
    fn note<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failure.set(error)).ok()
    }

    /// Returns what it saw of the picture.
    fn decode(
        &self,
        input: &mut Picture<'_>,
        is_data: bool,
        strips: Sender<Strip>,
    ) -> Result<Outcome> {
        let mut opaque = true;
        let mut is_empty = input.channels == 4;
        for mut strip in Supply::new(&self.cutter.pyramid, 0, input.channels) {
            self.options.cancel.check()?;
            input.read(&mut strip.bytes)?;
            // Data may lie under an alpha of 0.
            is_empty = is_empty
                && if is_data {
                    strip.bytes.iter().all(|byte| *byte == 0)
                } else {
                    alpha_range(&strip.bytes).1 == 0
                };
            if input.channels == 4 && opaque && alpha_range(&strip.bytes).0 < 255 {
                match self.options.background {
                    Some(background) => flatten(&mut strip.bytes, background),
                    None if self.options.format == TileFormat::Jpeg => {
                        let remedy = "give a --background colour, or use png or webp tiles";
                        return Err(Error::unsupported(format!(
                            "the picture has transparency, which JPEG cannot hold; {remedy}"
                        )))
                        .at(&input.name);
                    }
                    None => opaque = false,
                }
            }
            let share = f64::from(strip.rows.end) / f64::from(input.size[1]);
            if self.failure.get().is_some() || strips.send(strip).is_err() {
                break;
            }
            if let Some(report) = &self.options.on_progress {
                report(share);
            }
        }
        Ok(Outcome {
            opaque,
            is_empty,
            content_id: 0,
        })
    }

    /// Returns the sum of its tiles' hashes: a sum, so that the threads' order does not matter.
    fn encode(&self, jobs: &Receiver<Job>) -> u128 {
        let mut encoder = Encoder::new(
            self.options.format,
            self.options.quality.unwrap_or(DEFAULT_QUALITY),
            self.options.effort,
        );
        let mut pixels = Vec::new();
        let mut encoded = Vec::new();
        let mut write = |job: Job| {
            self.options.cancel.check()?;
            let tile = job.tile;
            let pixels = self.cutter.cut(job, &mut pixels);
            let key = xxh3_128(pixels.bytes)
                ^ (u128::from(pixels.size[0]) << 8 | pixels.channels as u128);
            let known = self
                .known
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .0
                .get(&key)
                .cloned();
            if known.is_none() {
                encoder.encode(pixels, &mut encoded)?;
                self.remember(key, &encoded);
            }
            let bytes = known.as_deref().unwrap_or(&encoded);
            let hash = xxh3_128(bytes);
            self.output.put(tile, bytes, hash)?;
            let place =
                u64::from(tile.level) << 58 ^ u64::from(tile.column) << 29 ^ u64::from(tile.row);
            Ok(xxh3_128_with_seed(&hash.to_le_bytes(), place))
        };
        let jobs = jobs.iter().take_while(|_| self.failure.get().is_none());
        jobs.map_while(|job| self.note(write(job)))
            .fold(0, u128::wrapping_add)
    }

    fn remember(&self, key: u128, encoded: &[u8]) {
        const OVERHEAD: usize = 128;
        let encoded = Arc::<[u8]>::from(encoded);
        let (cache, total) = &mut *self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if cache.put(key, encoded.clone()).is_none() {
            *total += encoded.len() + OVERHEAD;
        }
        while *total > REMEMBERED_BYTES && cache.len() > 1 {
            *total -= cache
                .pop_lru()
                .map_or(0, |(_, oldest)| oldest.len() + OVERHEAD);
        }
    }
}

fn flatten(pixels: &mut [u8], background: [u8; 3]) {
    for pixel in pixels.as_chunks_mut::<4>().0 {
        let over = |i: usize| {
            scale(pixel[i], pixel[3]).saturating_add(scale(background[i], 255 - pixel[3]))
        };
        *pixel = [over(0), over(1), over(2), 255];
    }
}
