//! The slicer's threads. The caller's decodes, and the others encode and write. One of those also halves, and encodes only when it is
//! ahead: with a thread more, the decoder would get too small a share of a few cores, and all would then wait for it.

use std::sync::OnceLock;
use std::thread::{self, Scope, ScopedJoinHandle};

use crossbeam_channel::{Receiver, Sender, TrySendError, bounded};

use super::Slicer;
use super::cutter::Cutter;
use super::strips::{Cascade, Job, Strip, Supply};
use super::writer::{Recent, TileWriter};
use crate::encode::Encoding;
use vastmap_core::base::color::{alpha_range, scale};
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::halve::Halving;
use vastmap_core::codec::TileFormat;
use vastmap_core::grid::{Pyramid, TileId};
use vastmap_import::picture::Picture;
use vastmap_map::Layout;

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
    /// Of the picture. Its channels are lossless.
    pub(super) encoding: Encoding,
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
    let padding = if to.encoding.format == TileFormat::Jpeg {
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
        recent: Recent::default(),
        failure: OnceLock::new(),
    };
    let outcome = thread::scope(|scope| {
        let shared = &shared;
        let (strips, strip_queue) = bounded(QUEUED_STRIPS);
        // Enough waits here for the time that the next row takes to decode. With a whole row, a third would be begun, and held.
        let columns = pyramid.grid_size(0)[0] as usize;
        let queued_tiles =
            (2 * columns / 3).clamp(options.threads, QUEUED_TILES_PER_THREAD * options.threads);
        let (jobs, job_queue) = bounded(queued_tiles);
        let mut encoders = Vec::new();
        for queue in std::iter::repeat_n(job_queue.clone(), options.threads - 1) {
            encoders.push(spawn(scope, move || {
                shared.encode(shared.writer(), &queue)
            })?);
        }
        encoders.push(spawn(scope, move || {
            let mut writer = shared.writer();
            halve(cascades, strip_queue, |tile| {
                shared.hand_over(tile, &jobs, &job_queue, &mut writer)
            });
            drop(jobs);
            shared.encode(writer, &job_queue)
        })?);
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

/// Takes a strip of each plane at a time, and gives each tile's job for each plane. It stops, with `None`, when `emit` does.
fn halve(
    mut cascades: Vec<Cascade>,
    strips: Receiver<Vec<Strip>>,
    mut emit: impl FnMut(Vec<Job>) -> Option<()>,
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
            emit([job].into_iter().chain(others).collect())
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

struct Shared<'a> {
    options: &'a Slicer,
    /// One for each plane.
    cutters: Vec<Cutter>,
    to: &'a Destination<'a>,
    recent: Recent,
    failure: OnceLock<Error>,
}

impl Shared<'_> {
    /// Keeps the first failure, which stops every thread.
    fn note<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failure.set(error)).ok()
    }

    fn writer(&self) -> TileWriter<'_> {
        TileWriter::new(&self.cutters, self.to, &self.recent)
    }

    /// It gives `None` once any thread has failed.
    fn write(&self, writer: &mut TileWriter<'_>, tile: Vec<Job>) -> Option<()> {
        if self.failure.get().is_some() {
            return None;
        }
        self.note(
            self.options
                .cancel
                .check()
                .and_then(|()| writer.write(tile)),
        )
    }

    /// Queues a tile. While the queue is full it writes the oldest, where it would otherwise wait.
    fn hand_over(
        &self,
        mut tile: Vec<Job>,
        jobs: &Sender<Vec<Job>>,
        queue: &Receiver<Vec<Job>>,
        writer: &mut TileWriter<'_>,
    ) -> Option<()> {
        while let Err(TrySendError::Full(refused)) = jobs.try_send(tile) {
            tile = refused;
            if let Ok(oldest) = queue.try_recv() {
                self.write(writer, oldest)?;
            }
        }
        Some(())
    }

    /// Returns the writer's share of the content's id.
    fn encode(&self, mut writer: TileWriter<'_>, queue: &Receiver<Vec<Job>>) -> u128 {
        queue
            .iter()
            .try_for_each(|tile| self.write(&mut writer, tile));
        writer.content_id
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
                None if self.to.encoding.format == TileFormat::Jpeg => {
                    let remedy = "give a --background colour, or use png, webp or auto tiles";
                    return Err(Error::unsupported(format!(
                        "the picture has transparency, which JPEG cannot hold; {remedy}"
                    )));
                }
                None => outcome.opaque = false,
            }
        }
        Ok(())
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
