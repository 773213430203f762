//! A tile as a prop: its frames, and drawing several of them into one picture.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use xxhash_rust::xxh3::Xxh3;

use super::figure::Band;
use super::paint::Paint;
use super::stamp::Stamp;
use crate::scene::area::{Area, EVERYWHERE};
use crate::scene::lifted::Frames;
use vastmap_core::base::error::Result;
use vastmap_core::base::image::Image;

/// What a stored picture may have.
const MOST_FRAMES: usize = 256;

pub(crate) struct Look {
    /// Each with its milliseconds.
    frames: Vec<(Stamp, u32)>,
    pub(crate) area: Area,
    /// Where the editor says that it stands, from the top of its area.
    pub(crate) foot: Option<f64>,
    /// The same for those that draw the same pixels.
    key: u64,
    runs: OnceCell<Vec<(i64, Range<i64>)>>,
}

/// A look at its place.
#[derive(Clone)]
pub(crate) struct Laid {
    pub(crate) look: Rc<Look>,
    pub(crate) at: [i64; 2],
    pub(crate) paint: Paint,
}

impl Look {
    /// `foot` is in the pixels of the first frame's tile.
    pub(crate) fn new(frames: Vec<(Stamp, u32)>, foot: Option<f64>) -> Rc<Self> {
        let area = frames
            .iter()
            .map(|(stamp, _)| stamp.area.clone())
            .fold(Area::default(), Area::joined);
        let mut key = Xxh3::new();
        for (stamp, milliseconds) in &frames {
            // Props are drawn before the ground, in no order of rows.
            stamp.piece.sheet.use_in(&EVERYWHERE);
            stamp.identify(area.corner(), &mut key);
            milliseconds.hash(&mut key);
        }
        let (first, _) = &frames[0];
        let stretch = first.area.size()[1] as f64 / first.piece.size[1].max(1) as f64;
        Rc::new(Self {
            foot: foot.map(|foot| foot * stretch),
            key: key.finish(),
            area,
            frames,
            runs: OnceCell::new(),
        })
    }

    pub(crate) fn is_animated(&self) -> bool {
        self.frames.len() > 1 && self.period() > 0
    }

    pub(crate) fn key(&self) -> u64 {
        self.key
    }

    /// Its first frame, over its area.
    pub(crate) fn image(&self) -> Result<Image> {
        self.frame(&self.frames[0].0)
    }

    /// Where any frame has something visible: rows, with some of their columns.
    pub(crate) fn runs(&self) -> Result<&[(i64, Range<i64>)]> {
        if let Some(runs) = self.runs.get() {
            return Ok(runs);
        }
        let mut runs = Vec::new();
        for (stamp, _) in &self.frames {
            let image = self.frame(stamp)?;
            for (y, row) in self.area.rows.clone().zip(0..) {
                let mut x = self.area.columns.start;
                for run in image
                    .row(row)
                    .as_chunks::<4>()
                    .0
                    .chunk_by(|a, b| (a[3] > 0) == (b[3] > 0))
                {
                    runs.extend((run[0][3] > 0).then_some((y, x..x + run.len() as i64)));
                    x += run.len() as i64;
                }
            }
        }
        runs.sort_unstable_by_key(|(y, columns)| (*y, columns.start, columns.end));
        runs.dedup();
        Ok(self.runs.get_or_init(|| runs))
    }

    fn frame(&self, stamp: &Stamp) -> Result<Image> {
        let mut band = Band::over(self.area.clone());
        stamp.lay([0, 0], &Paint::PLAIN, &self.area, &mut band)?;
        band.into_image()
    }

    fn period(&self) -> u64 {
        self.frames
            .iter()
            .map(|(_, milliseconds)| u64::from(*milliseconds))
            .sum()
    }

    /// When each frame begins, for ever.
    fn changes(&self) -> impl Iterator<Item = u64> {
        let durations = self
            .frames
            .iter()
            .cycle()
            .map(|(_, milliseconds)| u64::from(*milliseconds))
            .filter(|duration| *duration > 0);
        durations.scan(0, |time, duration| {
            Some(std::mem::replace(time, *time + duration))
        })
    }

    fn stamp_at(&self, time: u64) -> &Stamp {
        let mut passed = time % self.period().max(1);
        let is_shown = |(_, milliseconds): &&(Stamp, u32)| {
            passed
                .checked_sub((*milliseconds).into())
                .map(|later| passed = later)
                .is_none()
        };
        &self
            .frames
            .iter()
            .find(is_shown)
            .unwrap_or(&self.frames[0])
            .0
    }
}

impl Laid {
    pub(crate) fn area(&self) -> Area {
        self.look.area.moved(self.at)
    }
}

/// The same for tiles that draw the same pixels in their areas, which spares drawing them again.
pub(crate) fn recipe(tiles: &[Laid], area: &Area) -> u128 {
    let mut key = Xxh3::new();
    area.size().hash(&mut key);
    for tile in tiles {
        let [x, y] = tile.area().corner();
        (tile.look.key, x - area.columns.start, y - area.rows.start).hash(&mut key);
        (tile.paint.opacity.to_bits(), tile.paint.tint).hash(&mut key);
    }
    key.digest128()
}

/// When the tiles' picture changes, and last of all when it repeats.
pub(crate) fn timeline(tiles: &[Laid]) -> Vec<u64> {
    let animated = || {
        tiles
            .iter()
            .map(|tile| &tile.look)
            .filter(|look| look.is_animated())
    };
    let Some(longest) = animated().map(|look| look.period()).max() else {
        return vec![0, 0];
    };
    // Animations that would take too long to meet again start over with the longest.
    let mut periods = (1..=16).map(|times| times * longest);
    let period = periods
        .find(|period| animated().all(|look| period.is_multiple_of(look.period())))
        .unwrap_or(longest);
    let changes: BTreeSet<u64> = animated()
        .flat_map(|look| {
            look.changes()
                .take(MOST_FRAMES)
                .take_while(|time| *time < period)
        })
        .collect();
    changes
        .into_iter()
        .take(MOST_FRAMES)
        .chain([period])
        .collect()
}

pub(crate) fn draw(tiles: &[Laid], area: &Area, timeline: &[u64]) -> Result<Frames> {
    let mut frames = Vec::new();
    for times in timeline.windows(2) {
        let mut band = Band::over(area.clone());
        for tile in tiles {
            tile.look
                .stamp_at(times[0])
                .lay(tile.at, &tile.paint, area, &mut band)?;
        }
        frames.push((
            band.into_image()?,
            (times[1] - times[0]).try_into().unwrap_or(u32::MAX),
        ));
    }
    Ok(frames)
}
