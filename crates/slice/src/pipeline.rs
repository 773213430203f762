//! The slicer's threads: the caller's decodes, one halves, and the others encode and write.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, Scope, ScopedJoinHandle};

use crossbeam_channel::{Receiver, Sender, bounded};
use lru::LruCache;
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::Slicer;
use super::cutter::Cutter;
use super::strips::{Cascade, Job, Strip, Supply};
use crate::encode::{Encoder, Pixels};
use vastmap_core::base::color::{alpha_range, scale};
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::halve::Halving;
use vastmap_core::codec::TileFormat;
use vastmap_core::grid::{Pyramid, TileId};
use vastmap_import::picture::Picture;
use vastmap_map::Layout;
use vastmap_map::parts::channels;

/// How much encoded data is kept for tiles that may come again.
const REMEMBERED_BYTES: usize = 1 << 20;
const DEFAULT_QUALITY: u8 = 85;
const QUEUED_STRIPS: usize = 2;
/// Enough to keep an encoder busy. More would only hold a wide picture's rows for longer.
const QUEUED_TILES_PER_THREAD: usize = 32;

/// The picture, or one of its channels.
pub(super) struct Plane<'a> {
    pub(super) picture: Picture<'a>,
    pub(super) halving: Halving,
}

/// Where the tiles go.
pub(super) struct Destination<'a> {
    pub(super) pyramid: Pyramid,
    pub(super) layout: Layout,
    pub(super) is_data: bool,
    /// Whether transparent tiles are left out.
    pub(super) is_sparse: bool,
    pub(super) put: &'a PutTile<'a>,
}

/// Takes a tile's bytes and their hash.
pub(super) type PutTile<'a> = dyn Fn(TileId, &[u8], u128) -> Result<()> + Sync + 'a;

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

/// The first plane is the picture.
pub(super) fn run(
    options: &Slicer,
    planes: &mut [Plane<'_>],
    to: &Destination<'_>,
) -> Result<Outcome> {
    let pyramid = to.pyramid;
    let [r, g, b] = options.background.unwrap_or_default();
    let padding = if options.format == TileFormat::Jpeg {
        [r, g, b, 255]
    } else {
        [0; 4]
    };
    let cutter = |(number, plane): (usize, &Plane<'_>)| Cutter {
        pyramid,
        layout: to.layout,
        channels: plane.picture.channels,
        padding: if number == 0 { padding } else { [0; 4] },
    };
    let most_channels = planes
        .iter()
        .map(|plane| plane.picture.channels)
        .max()
        .unwrap_or(4);
    let cascades = planes.iter().map(|plane| {
        Cascade::new(
            pyramid,
            plane.picture.channels,
            most_channels,
            plane.halving,
        )
    });
    let cascades: Vec<Cascade> = cascades.collect();
    let shared = Shared {
        options,
        cutters: planes.iter().enumerate().map(cutter).collect(),
        to,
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
        spawn(scope, move || halve(cascades, &strip_queue, &jobs))?;
        let outcome = shared
            .note(shared.decode(planes, most_channels, strips))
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

/// Takes a strip of each plane at a time, and gives each tile's job for each plane. It stops, with `None`, when the encoders have.
fn halve(
    mut cascades: Vec<Cascade>,
    strips: &Receiver<Vec<Strip>>,
    jobs: &Sender<Vec<Job>>,
) -> Option<()> {
    let (picture, channels) = cascades.split_first_mut()?;
    for strips in strips {
        let mut strips = strips.into_iter();
        let first = strips.next()?;
        let mut of_channels = Vec::new();
        for (cascade, strip) in channels.iter_mut().zip(strips) {
            let mut ready = Vec::new();
            cascade.push(strip, |job| {
                ready.push(job);
                Some(())
            })?;
            of_channels.push(ready.into_iter());
        }
        picture.push(first, |job| {
            let others = of_channels.iter_mut().filter_map(Iterator::next);
            jobs.send([job].into_iter().chain(others).collect()).ok()
        })?;
    }
    Some(())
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
    /// One for each plane.
    cutters: Vec<Cutter>,
    to: &'a Destination<'a>,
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
        planes: &mut [Plane<'_>],
        most_channels: usize,
        queue: Sender<Vec<Strip>>,
    ) -> Result<Outcome> {
        let mut outcome = Outcome {
            opaque: true,
            is_empty: planes[0].picture.channels == 4,
            content_id: 0,
        };
        let supply = |plane: &Plane<'_>| {
            Supply::new(&self.to.pyramid, 0, plane.picture.channels, most_channels)
        };
        let mut supplies: Vec<Supply> = planes.iter().map(supply).collect();
        while let Some(mut strips) = supplies
            .iter_mut()
            .map(Iterator::next)
            .collect::<Option<Vec<Strip>>>()
        {
            self.options.cancel.check()?;
            for (plane, strip) in planes.iter_mut().zip(&mut strips) {
                plane.picture.read(&mut strip.bytes)?;
            }
            let picture = &planes[0].picture;
            if picture.channels == 4 {
                self.inspect(&mut strips[0].bytes, &mut outcome)
                    .at(&picture.name)?;
            }
            let share = f64::from(strips[0].rows.end) / f64::from(picture.size[1]);
            if self.failure.get().is_some() || queue.send(strips).is_err() {
                break;
            }
            if let Some(report) = &self.options.on_progress {
                report(share);
            }
        }
        Ok(outcome)
    }

    /// Notes the transparency of some RGBA rows of the picture, or lays them on the background.
    fn inspect(&self, pixels: &mut [u8], outcome: &mut Outcome) -> Result<()> {
        // Data may lie under an alpha of 0.
        outcome.is_empty = outcome.is_empty
            && if self.to.is_data {
                pixels.iter().all(|byte| *byte == 0)
            } else {
                alpha_range(pixels).1 == 0
            };
        if outcome.opaque && alpha_range(pixels).0 < 255 {
            match self.options.background {
                Some(background) => flatten(pixels, background),
                None if self.options.format == TileFormat::Jpeg => {
                    let remedy = "give a --background colour, or use png or webp tiles";
                    return Err(Error::unsupported(format!(
                        "the picture has transparency, which JPEG cannot hold; {remedy}"
                    )));
                }
                None => outcome.opaque = false,
            }
        }
        Ok(())
    }

    /// Returns the sum of its tiles' hashes: a sum, so that the threads' order does not matter.
    fn encode(&self, jobs: &Receiver<Vec<Job>>) -> u128 {
        let Slicer {
            format,
            quality,
            effort,
            ..
        } = *self.options;
        let formats = [format]
            .into_iter()
            .chain(std::iter::repeat(self.options.lossless_format()))
            .take(self.cutters.len());
        let mut encoders: Vec<_> = formats
            .map(|format| {
                (
                    format,
                    Encoder::new(format, quality.unwrap_or(DEFAULT_QUALITY), effort),
                )
            })
            .collect();
        let mut files = vec![Vec::new(); self.cutters.len()];
        let mut pixels = Vec::new();
        let mut write = |jobs: Vec<Job>| {
            self.options.cancel.check()?;
            let tile = jobs[0].tile;
            for (number, job) in jobs.into_iter().enumerate() {
                let pixels = self.cutters[number].cut(job, &mut pixels);
                if number == 0
                    && self.to.is_sparse
                    && pixels.channels == 4
                    && alpha_range(pixels.bytes).1 == 0
                {
                    return Ok(0);
                }
                let (format, encoder) = &mut encoders[number];
                self.encode_once(pixels, *format, encoder, &mut files[number])?;
            }
            let (bytes, others) = files.split_at_mut(1);
            channels::append(&mut bytes[0], others.iter().map(Vec::as_slice));
            let hash = xxh3_128(&bytes[0]);
            (self.to.put)(tile, &bytes[0], hash)?;
            let place =
                u64::from(tile.level) << 58 ^ u64::from(tile.column) << 29 ^ u64::from(tile.row);
            Ok(xxh3_128_with_seed(&hash.to_le_bytes(), place))
        };
        let jobs = jobs.iter().take_while(|_| self.failure.get().is_none());
        jobs.map_while(|jobs| self.note(write(jobs)))
            .fold(0, u128::wrapping_add)
    }

    /// Takes the bytes of an equal tile, if one was encoded a short while ago.
    fn encode_once(
        &self,
        pixels: Pixels<'_>,
        format: TileFormat,
        encoder: &mut Encoder,
        file: &mut Vec<u8>,
    ) -> Result<()> {
        let key = xxh3_128(pixels.bytes)
            ^ (u128::from(pixels.size[0]) << 8 | (format as u128) << 4 | pixels.channels as u128);
        let known = self
            .known
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .0
            .get(&key)
            .cloned();
        match known {
            Some(known) => known.as_ref().clone_into(file),
            None => {
                encoder.encode(pixels, file)?;
                self.remember(key, file);
            }
        }
        Ok(())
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

/// Lays RGBA pixels on a colour.
pub(super) fn flatten(pixels: &mut [u8], background: [u8; 3]) {
    for pixel in pixels.as_chunks_mut::<4>().0 {
        let over = |i: usize| {
            scale(pixel[i], pixel[3]).saturating_add(scale(background[i], 255 - pixel[3]))
        };
        *pixel = [over(0), over(1), over(2), 255];
    }
}
