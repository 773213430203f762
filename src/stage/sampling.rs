//! A map's exact pixels, in world space. The samplers load through the streamer's executor, and borrow from its budget.

use std::time::Duration;

use super::events::StageEvent;
use super::node::Node;
use super::{MapId, Stage};
use crate::load::Done;
use crate::sample::{PixelReader, Stop};
use vastmap_core::base::chunk::SAMPLERS;
use vastmap_core::base::error::{Error, ErrorKind, Result};
use vastmap_core::base::image::{Image, Region};
use vastmap_core::base::text;
use vastmap_core::grid::Rect;
use vastmap_map::Map;

/// The samplers borrow in steps of this part of the budget, since each change makes the streamer plan again.
const LOAN_STEPS: u64 = 64;

/// Names a [request for a region](Stage::request_region), or a [search](Stage::find).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReadId(pub u64);

/// What a [ray](Stage::cast) met.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WorldCast {
    /// A pixel that meets the test.
    #[non_exhaustive]
    Hit {
        /// Its column and row on the map.
        pixel: [u32; 2],
        /// Its RGBA.
        color: [u8; 4],
        /// Where the ray enters it, in the world.
        point: [f64; 2],
    },
    /// No such pixel.
    Clear,
    /// A pixel that is not loaded, before any such.
    #[non_exhaustive]
    Unloaded {
        /// Its column and row on the map, or zeros until that is open.
        pixel: [u32; 2],
        /// Where the ray enters it, in the world.
        point: [f64; 2],
    },
}

/// One map's sampler.
#[derive(Default)]
pub(super) struct Sampling {
    /// What it reads. The reader is made when it is first needed.
    picture: Option<Map>,
    reader: Option<PixelReader>,
    /// Areas of the world.
    requests: Vec<(ReadId, Rect)>,
    /// Set while what is kept does not fit.
    shortage: Option<Error>,
}

impl Sampling {
    pub(super) fn follow(&mut self, picture: Option<Map>, wrap: [bool; 2]) {
        if self.picture != picture {
            self.forget_pixels();
            self.picture = picture;
        }
        if let Some(reader) = &mut self.reader {
            reader.wrap = wrap;
        }
    }

    pub(super) fn forget_pixels(&mut self) {
        self.picture = None;
        self.reader = None;
        self.shortage = None;
    }

    pub(super) fn bytes(&self) -> u64 {
        self.reader.as_ref().map_or(0, PixelReader::bytes)
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.requests.is_empty() || self.reader.as_ref().is_some_and(PixelReader::is_busy)
    }
}

impl<T> Stage<T> {
    /// Asks for a map's exact pixels in an area of the world. Call it on each frame for each area that matters. Returns whether all
    /// of it is loaded and up to date.
    ///
    /// Only what has not been kept for a quarter of a second makes room for something else. When the areas do not fit together,
    /// those that came first are answered, and an [event](StageEvent::Failed) names the budget.
    pub fn keep(&mut self, id: MapId, area: Rect) -> bool {
        // An edge counts too, so that a point on it can be sampled.
        let pixels = self.area_on_map(id, area).map(|area| Rect {
            right: area.right.floor() + 1.0,
            bottom: area.bottom.floor() + 1.0,
            ..area
        });
        pixels
            .zip(self.reader(id))
            .is_some_and(|(pixels, reader)| reader.keep(pixels))
    }

    /// The RGBA of a map at a point of the world, as it is stored and with all that was drawn up to now. `None` if that is off the
    /// map or not loaded.
    pub fn sample(&self, id: MapId, point: [f64; 2]) -> Option<[u8; 4]> {
        let reader = self.nodes.get(&id)?.sampling.reader.as_ref()?;
        let pixel = self
            .to_map(id, point)
            .filter(|pixel| pixel.iter().all(|at| at.is_finite()))?;
        reader.get(pixel.map(|at| at.floor() as i64))
    }

    /// Whether a pointer at a point of the world is on a map's picture, where that has at least this alpha. It keeps the pixel
    /// there, and until that is loaded only a map that is known to be opaque is hit.
    pub fn hits(&mut self, id: MapId, point: [f64; 2], least_alpha: u8) -> bool {
        let Some((node, [x, y])) = self.nodes.get(&id).zip(self.to_map(id, point)) else {
            return false;
        };
        let Some(picture) = node.picture() else {
            return false;
        };
        let whole = Rect::from(Region::new(
            0,
            0,
            picture.pyramid().width(),
            picture.pyramid().height(),
        ));
        let is_within = |area: Rect, wrap: [bool; 2]| {
            (wrap[0] || (area.left..area.right).contains(&x))
                && (wrap[1] || (area.top..area.bottom).contains(&y))
        };
        let is_cropped = node
            .settings
            .framing
            .crop
            .is_some_and(|crop| !is_within(crop, [false; 2]));
        if is_cropped || !is_within(whole, node.settings.wrap) {
            return false;
        }
        if picture.is_opaque() || least_alpha == 0 {
            return true;
        }
        self.keep(id, Rect::square(point, 0.0));
        self.sample(id, point)
            .is_some_and(|pixel| pixel[3] >= least_alpha)
    }

    /// Finds the first pixel of a map from one point of the world to another whose RGBA meets `test`, as
    /// [a sampler does](crate::Sampler::cast).
    pub fn cast(
        &self,
        id: MapId,
        from: [f64; 2],
        to: [f64; 2],
        test: impl FnMut([u8; 4]) -> bool,
    ) -> WorldCast {
        let node = self.nodes.get(&id);
        let reader = node.and_then(|node| node.sampling.reader.as_ref());
        let Some((reader, to_world)) =
            reader.zip(node.and_then(|node| node.placement(&self.cameras)))
        else {
            return WorldCast::Unloaded {
                pixel: [0; 2],
                point: from,
            };
        };
        let to_map = to_world.inverse();
        let Some(Stop {
            pixel,
            color,
            point,
        }) = reader.cast(to_map.apply(from), to_map.apply(to), test)
        else {
            return WorldCast::Clear;
        };
        let point = to_world.apply(point);
        match color {
            Some(color) => WorldCast::Hit {
                pixel,
                color,
                point,
            },
            None => WorldCast::Unloaded { pixel, point },
        }
    }

    /// The pixels of a map that a kept area of the world touches, as a picture along the map's axes. `None` if some of them are not
    /// loaded, or they would take over 1 GiB. What is off the map is zeros.
    pub fn region(&self, id: MapId, area: Rect) -> Option<Image> {
        self.nodes
            .get(&id)?
            .sampling
            .reader
            .as_ref()?
            .read(self.pixels_in(id, area)?)
    }

    /// Keeps an area until it is loaded, and then gives its [region](Self::region) or its failure as [an event](StageEvent::Region).
    /// That always comes, unless the map is removed first.
    pub fn request_region(&mut self, id: MapId, area: Rect) -> ReadId {
        let read = ReadId(self.new_id());
        if let Some(node) = self.nodes.get_mut(&id) {
            node.sampling.requests.push((read, area));
        }
        read
    }

    /// Why one of a map's kept tiles is not loaded: it has failed, or what is kept does not fit.
    pub fn sampler_failure(&self, id: MapId) -> Option<&Error> {
        let sampling = &self.nodes.get(&id)?.sampling;
        sampling
            .reader
            .as_ref()?
            .failure()
            .or(sampling.shortage.as_ref())
    }

    pub(super) fn area_on_map(&self, id: MapId, area: Rect) -> Option<Rect> {
        Some(
            self.nodes
                .get(&id)?
                .placement(&self.cameras)?
                .inverse()
                .bounds_of(area),
        )
    }

    /// The whole pixels of a map that an area of the world touches.
    fn pixels_in(&self, id: MapId, area: Rect) -> Option<Rect> {
        // So that an area of whole pixels stays that, with an f32's rounding in the transform.
        const SLACK: f64 = 1e-3;
        let pixels = self.area_on_map(id, area)?;
        Some(Rect {
            left: (pixels.left + SLACK).floor(),
            top: (pixels.top + SLACK).floor(),
            right: (pixels.right - SLACK).ceil(),
            bottom: (pixels.bottom - SLACK).ceil(),
        })
    }

    fn reader(&mut self, id: MapId) -> Option<&mut PixelReader> {
        let Node {
            sampling, settings, ..
        } = self.nodes.get_mut(&id)?;
        let picture = sampling.picture.as_ref()?;
        Some(sampling.reader.get_or_insert_with(|| {
            let mut reader =
                PixelReader::new(self.streamer.new_feed_id(), picture, self.lease_clock);
            reader.wrap = settings.wrap;
            reader
        }))
    }

    /// Takes from the streamer's budget what the samplers and the pages need.
    pub(super) fn lend_memory(&mut self) {
        self.lease_clock.tick(self.streamer.now());
        let budget = self.streamer.budget();
        let lendable = budget.saturating_sub(self.streamer.least_bytes());
        let page_bytes: u64 = self
            .nodes
            .values()
            .map(|node| node.level.page_bytes() + node.solid.bytes())
            .sum();
        let share = (budget / 2).min(lendable.saturating_sub(page_bytes));
        let used = SAMPLERS
            .run(|| self.request_samples(share))
            .unwrap_or_default();

        let step = (budget / LOAN_STEPS).max(1);
        let most = (share + page_bytes).min(lendable);
        let loan = (used + page_bytes).next_multiple_of(step).min(most);
        if loan > self.streamer.lent()
            || loan + step < self.streamer.lent()
            || loan == 0
            || self.streamer.lent() > most
        {
            self.streamer.lend(loan);
        }
    }

    /// Gives each sampler its room, and passes its loads on to the streamer. Returns the bytes that they take of their `share`.
    fn request_samples(&mut self, share: u64) -> u64 {
        let budget = self.streamer.budget();
        let readers = || {
            self.nodes
                .values()
                .filter_map(|node| node.sampling.reader.as_ref())
        };
        let is_crowded = self.streamer.lacks_room() || readers().any(PixelReader::is_full);
        let stale_after = if is_crowded {
            Duration::ZERO
        } else {
            self.streamer.stale_after()
        };
        let mut used: u64 = readers().map(PixelReader::bytes).sum();

        for (
            id,
            Node {
                sampling, settings, ..
            },
        ) in &mut self.nodes
        {
            let Some(reader) = &mut sampling.reader else {
                continue;
            };
            used -= reader.bytes();
            let cap = settings
                .sampler_budget
                .map(|cap| cap.max(2 * reader.tile_bytes()));
            let room = share.saturating_sub(used).min(cap.unwrap_or(u64::MAX));
            reader.set_clock(self.lease_clock);
            reader.evict_stale(stale_after);
            reader.set_budget(room);
            self.streamer.order(reader.request());
            used += reader.bytes();

            if !reader.is_short() {
                sampling.shortage = None;
            } else if sampling.shortage.is_none() {
                let error = over_budget(
                    settings.sampler_budget.filter(|_| cap == Some(room)),
                    budget,
                );
                self.pending.push(StageEvent::Failed(*id, error.clone()));
                sampling.shortage = Some(error);
            }
        }
        used
    }

    pub(super) fn receive_sample(&mut self, done: Done) {
        let mut readers = self
            .nodes
            .iter_mut()
            .filter_map(|(id, node)| Some((*id, node.sampling.reader.as_mut()?)));
        if let Some((id, reader)) = readers.find(|(_, reader)| reader.id == done.key.feed) {
            let failure = reader
                .receive(done)
                .filter(|error| error.kind() != ErrorKind::Replaced);
            self.pending
                .extend(failure.map(|error| StageEvent::Failed(id, error)));
        }
    }

    /// Keeps the regions that were asked for, and gives out those that are there.
    pub(super) fn answer_requests(&mut self, id: MapId) {
        let requests = self
            .nodes
            .get_mut(&id)
            .map(|node| std::mem::take(&mut node.sampling.requests));
        for (read, area) in requests.unwrap_or_default() {
            if let Some(answer) = self.try_to_read(id, area).transpose() {
                self.pending.push(StageEvent::Region(id, read, answer));
            } else if let Some(node) = self.nodes.get_mut(&id) {
                node.sampling.requests.push((read, area));
            }
        }
    }

    /// `None` while it is on its way.
    fn try_to_read(&mut self, id: MapId, area: Rect) -> Result<Option<Image>> {
        let node = &self.nodes[&id];
        let source = self.sources.get(&node.settings.source);
        let is_mended_soon = source.is_coming();
        if node.map.is_none() && !is_mended_soon {
            return Err(source
                .error
                .clone()
                .unwrap_or_else(|| Error::usage("this map has no source; set one")));
        }
        let shortage = node.sampling.shortage.clone();
        let Some((pixels, reader)) = self.pixels_in(id, area).zip(self.reader(id)) else {
            return Ok(None);
        };
        reader.check_size(pixels)?;
        if reader.keep(pixels) {
            return Ok(reader.read(pixels));
        }
        match reader.failure_in(pixels, true).cloned().or(shortage) {
            Some(error) if !is_mended_soon => Err(error),
            _ => Ok(None),
        }
    }
}

/// `cap` is the map's own limit, if that is the one that was reached.
fn over_budget(cap: Option<u64>, budget: u64) -> Error {
    let limit = match cap {
        Some(cap) => format!("this map's sampler budget of {}", text::bytes(cap)),
        None => format!(
            "the samplers' half of the budget of {} for all maps",
            text::bytes(budget)
        ),
    };
    Error::limit(format!(
        "the kept regions do not fit {limit}; raise that, or keep less"
    ))
}
