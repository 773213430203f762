//! The quadtree of paint.

use std::sync::{Arc, OnceLock};

use super::block::{Block, Paint, SIDE};
use super::brush::Stroke;
use super::plane::OVERHEAD;
use vastmap_core::base::image::Region;

/// Clones share their parts.
#[derive(Clone)]
pub(super) enum Node {
    /// Of any size. Its paint [is plain](super::block::is_plain).
    Plain(Paint),
    Leaf(Arc<Part<Block>>),
    /// Its quarters, row by row.
    Branch(Arc<Part<[Node; 4]>>),
}

pub(super) struct Part<T> {
    pub(super) content: T,
    /// What it comes to in the next level, once a worker has needed that.
    pub(super) halved: OnceLock<Block>,
}

/// A node's square: [`SIDE`] texels of the level that is its height.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) height: u8,
    pub(super) column: u32,
    pub(super) row: u32,
}

impl Place {
    /// It is as high as any pyramid of that size, so a save does not depend on the size of a tile.
    pub(super) fn root([width, height]: [u32; 2]) -> Self {
        Self {
            height: width.max(height).next_power_of_two().ilog2() as u8,
            column: 0,
            row: 0,
        }
    }

    pub(super) fn quarters(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|quarter| Self {
            height: self.height - 1,
            column: 2 * self.column + quarter % 2,
            row: 2 * self.row + quarter / 2,
        })
    }

    /// In pixels of level 0.
    pub(super) fn side(self) -> u64 {
        (SIDE as u64) << self.height
    }

    /// The part of a region of a level that lies in it. The level is at most one above its height.
    pub(super) fn part_of(self, region: Region, level: u8) -> Option<Region> {
        let side = self.side() >> level;
        let span = |index: u32, start: u32, end: u32| {
            let first = (u64::from(index) * side).max(start.into());
            let last = ((u64::from(index) + 1) * side).min(end.into());
            (first < last).then(|| (first as u32, (last - first) as u32))
        };
        let (x, width) = span(self.column, region.x, region.right())?;
        let (y, height) = span(self.row, region.y, region.bottom())?;
        Some(Region::new(x, y, width, height))
    }

    fn quarter_with(self, leaf: Self) -> usize {
        let bit = |index: u32| (index >> (self.height - 1) & 1) as usize;
        2 * bit(leaf.row) + bit(leaf.column)
    }
}

impl<T> Part<T> {
    fn new(content: T) -> Arc<Self> {
        Arc::new(Self {
            content,
            halved: OnceLock::new(),
        })
    }

    /// For content that is the same in another form.
    fn with(&self, content: T) -> Arc<Self> {
        Arc::new(Self {
            content,
            halved: self.halved.clone(),
        })
    }

    fn own_bytes(&self) -> u64 {
        OVERHEAD + size_of::<Self>() as u64 + self.halved.get().map_or(0, Block::heap_bytes)
    }
}

impl Node {
    pub(super) fn leaf(block: Block) -> Self {
        block
            .plain()
            .map_or_else(|| Self::Leaf(Part::new(block)), Self::Plain)
    }

    pub(super) fn branch(quarters: [Self; 4]) -> Self {
        match quarters.each_ref().map(Self::plain) {
            [Some(first), others @ ..] if others == [Some(first); 3] => Self::Plain(first),
            _ => Self::Branch(Part::new(quarters)),
        }
    }

    pub(super) fn plain(&self) -> Option<Paint> {
        match self {
            Self::Plain(paint) => Some(*paint),
            _ => None,
        }
    }

    /// The leaf or the plain node that holds a pixel.
    pub(super) fn at(&self, place: Place, [x, y]: [u32; 2]) -> &Self {
        let Self::Branch(branch) = self else {
            return self;
        };
        let quarter = place.quarter_with(Place {
            height: 0,
            column: x / SIDE as u32,
            row: y / SIDE as u32,
        });
        branch.content[quarter].at(place.quarters()[quarter], [x, y])
    }

    /// The same square, above height 0, with each quarter changed.
    pub(super) fn with_quarters(
        &self,
        place: Place,
        change: impl Fn(&Self, Place) -> Self,
    ) -> Self {
        let places = place.quarters();
        Self::branch([0, 1, 2, 3].map(|quarter| match self {
            Self::Branch(branch) => change(&branch.content[quarter], places[quarter]),
            plain => change(plain, places[quarter]),
        }))
    }

    /// `None` if the stroke changes nothing. `changed` hears of each block that it does, with the stroke's part of that.
    pub(super) fn painted(
        &self,
        place: Place,
        stroke: &Stroke<'_>,
        changed: &mut impl FnMut(Place, Region, &Self),
    ) -> Option<Self> {
        let region = place.part_of(stroke.region, 0)?;
        let block = match self {
            Self::Leaf(leaf) => stroke.apply(&leaf.content, region)?,
            Self::Plain(paint) if place.height == 0 => {
                stroke.apply(&Block::filled(*paint), region)?
            }
            Self::Plain(paint) => {
                return Self::painted_quarters(
                    &[*paint; 4].map(Self::Plain),
                    place,
                    stroke,
                    changed,
                );
            }
            Self::Branch(branch) => {
                return Self::painted_quarters(&branch.content, place, stroke, changed);
            }
        };
        Some(Self::leaf(block)).inspect(|leaf| changed(place, region, leaf))
    }

    fn painted_quarters(
        quarters: &[Self; 4],
        place: Place,
        stroke: &Stroke<'_>,
        changed: &mut impl FnMut(Place, Region, &Self),
    ) -> Option<Self> {
        let places = place.quarters();
        let mut new =
            [0, 1, 2, 3].map(|quarter| quarters[quarter].painted(places[quarter], stroke, changed));
        if new.iter().all(Option::is_none) {
            return None;
        }
        let all = [0, 1, 2, 3].map(|quarter| {
            new[quarter]
                .take()
                .unwrap_or_else(|| quarters[quarter].clone())
        });
        Some(Self::branch(all))
    }

    /// The same, with one leaf packed.
    pub(super) fn cooled(&self, place: Place, leaf: Place) -> Self {
        match self {
            Self::Plain(_) => self.clone(),
            Self::Leaf(own) => Self::Leaf(own.with(own.content.packed(SIDE))),
            Self::Branch(branch) => {
                let quarter = place.quarter_with(leaf);
                let mut quarters = branch.content.clone();
                quarters[quarter] = quarters[quarter].cooled(place.quarters()[quarter], leaf);
                Self::Branch(branch.with(quarters))
            }
        }
    }

    pub(super) fn heap_bytes(&self) -> u64 {
        match self {
            Self::Plain(_) => 0,
            Self::Leaf(leaf) => leaf.own_bytes() + leaf.content.heap_bytes(),
            Self::Branch(branch) => {
                branch.own_bytes() + branch.content.iter().map(Self::heap_bytes).sum::<u64>()
            }
        }
    }

    /// Whether all of a region of a level has this paint.
    pub(super) fn is_all(&self, paint: Paint, place: Place, region: Region, level: u8) -> bool {
        match self {
            _ if place.part_of(region, level).is_none() => true,
            Self::Plain(own) => *own == paint,
            Self::Branch(branch) if place.height >= level => {
                let mut quarters = branch.content.iter().zip(place.quarters());
                quarters.all(|(node, place)| node.is_all(paint, place, region, level))
            }
            _ => false,
        }
    }
}
