//! Packs rectangles. It does no I/O and reads no clock.
//!
//! Inside, every rectangle and every page is larger by the padding. So padding follows each rectangle to its right
//! and below, and hangs over the page's edge.

mod groups;
mod llabf;
mod maxrects;
mod method;
mod pages;
mod problem;
mod search;
mod skyline;

use self::problem::{Item, Problem};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::{Image, Region};
use vastmap_core::base::names::{Effort, named};

/// The longest side of a page, which keeps every sum within its type.
const MAX_SIDE: u32 = 1 << 24;

/// How rectangles are arranged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// A local search over order, rotation and page width, which starts from the better of the other two.
    #[default]
    Search,
    /// Lowest-level, left-aligned best fit: a skyline packer with five rules.
    Llabf,
    /// Keeps every largest free rectangle, and so fills holes.
    MaxRects,
}

named!(
    Algorithm,
    "packing algorithm",
    Search = "search",
    Llabf = "llabf",
    MaxRects = "maxrects"
);

/// Arranges rectangles on pages of little area that are near square. The same sizes and options give the same result on any number of
/// cores, since the search is seeded and bounded by work.
///
/// ```
/// use vastmap::atlas::RectPacker;
///
/// let packing = RectPacker::new().width(64).padding(0).pack(&[[64, 16], [32, 48], [48, 32]])?;
/// assert_eq!(packing.pages, [[64, 64]]);
/// # Ok::<(), vastmap::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct RectPacker {
    algorithm: Algorithm,
    effort: Effort,
    width: Option<u32>,
    max_size: Option<u32>,
    power_of_two: bool,
    pub(super) padding: u32,
    pub(super) rotate: bool,
}

/// A rectangle to be placed.
pub(super) struct Wish {
    pub(super) size: [u32; 2],
    pub(super) may_turn: bool,
}

/// Where a [`RectPacker`] put things.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packing {
    /// Each page's size.
    pub pages: Vec<[u32; 2]>,
    /// Each rectangle's place, in the order that they were given.
    pub placements: Vec<Placement>,
}

/// One rectangle's place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// The index of its page.
    pub page: usize,
    /// What it covers there, without padding.
    pub region: Region,
    /// Whether it is turned by a quarter, so that its sides are swapped.
    pub rotated: bool,
}

impl Default for RectPacker {
    fn default() -> Self {
        Self {
            algorithm: Algorithm::Search,
            effort: Effort::Normal,
            width: None,
            max_size: None,
            power_of_two: false,
            padding: 2,
            rotate: true,
        }
    }
}

impl RectPacker {
    /// A packer that searches and rotates, with 2 px of padding on pages of at most 4096².
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the algorithm.
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// Sets how long the search goes on.
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// Fixes the pages' width. Their height is then free, unless a [`max_size`](Self::max_size) is set too.
    pub fn width(self, width: u32) -> Self {
        Self {
            width: Some(width),
            ..self
        }
    }

    /// Sets the longest side of a page. What does not fit goes on further pages.
    pub fn max_size(self, side: u32) -> Self {
        Self {
            max_size: Some(side),
            ..self
        }
    }

    /// Sets whether the pages' sides are powers of two.
    pub fn power_of_two(self, power_of_two: bool) -> Self {
        Self {
            power_of_two,
            ..self
        }
    }

    /// Sets the empty pixels between rectangles. There are none at a page's edge.
    pub fn padding(self, padding: u32) -> Self {
        Self { padding, ..self }
    }

    /// Sets whether rectangles may be turned by a quarter.
    pub fn rotate(self, rotate: bool) -> Self {
        Self { rotate, ..self }
    }

    /// Arranges rectangles of these sizes.
    ///
    /// # Errors
    /// When one is empty or fits no page, or the options do not go together.
    pub fn pack(&self, sizes: &[[u32; 2]]) -> Result<Packing> {
        let wishes: Vec<_> = sizes
            .iter()
            .map(|&size| Wish {
                size,
                may_turn: true,
            })
            .collect();
        self.pack_wishes(&wishes, &[], |index| format!("rectangle {index}"))
    }

    /// The same options, for pages that must be readable as pictures.
    pub(super) fn for_pictures(self) -> Result<Self> {
        if self
            .width
            .into_iter()
            .chain(self.max_size)
            .any(|side| !(1..=Image::MAX_SIDE).contains(&side))
        {
            return Err(Error::usage(format!(
                "a page's width and maximum size must be from 1 to {} px",
                Image::MAX_SIDE
            )));
        }
        Ok(Self {
            max_size: self.max_size.or(self.width.map(|_| Image::MAX_SIDE)),
            ..self
        })
    }

    /// Either there are no `groups`, or each rectangle is in one.
    pub(super) fn pack_wishes(
        &self,
        wishes: &[Wish],
        groups: &[Vec<u32>],
        name: impl Fn(usize) -> String,
    ) -> Result<Packing> {
        let limit @ [page_width, page_height] = self.limit()?;
        let mut items = Vec::new();
        for (index, wish) in wishes.iter().enumerate() {
            let [width, height] = wish.size;
            let may_turn = self.rotate && wish.may_turn;
            let fits = |width, height| Region::new(0, 0, width, height).fits(limit);
            if width == 0 || height == 0 {
                return Err(Error::usage(format!(
                    "{} is {width}×{height}, and so empty",
                    name(index)
                )));
            }
            if !(fits(width, height) || may_turn && fits(height, width)) {
                let name = name(index);
                return Err(Error::limit(format!(
                    "{name} needs {width}×{height} px, and a page is at most {page_width}×{page_height}; raise the width or the maximum size"
                )));
            }
            items.push(Item {
                width: width + self.padding,
                height: height + self.padding,
                index: index as u32,
                may_turn,
            });
        }
        let problem = Problem {
            items,
            limit: limit.map(|side| side + self.padding),
            fixed_width: self.width.is_some(),
            power_of_two: self.power_of_two,
            padding: self.padding,
        };
        Ok(pages::pack(&problem, groups, self.algorithm, self.effort))
    }

    pub(super) fn limit(&self) -> Result<[u32; 2]> {
        let side = self
            .max_size
            .unwrap_or(if self.width.is_some() { MAX_SIDE } else { 4096 });
        let width = self.width.unwrap_or(side);
        let problem = if !(1..=MAX_SIDE).contains(&side) || width == 0 {
            format!("a page's width and maximum size must be from 1 to {MAX_SIDE} px")
        } else if self.padding > 4096 {
            format!("the padding can be at most 4096 px, not {}", self.padding)
        } else if width > side {
            format!("the width, {width}, is above the maximum size, {side}")
        } else if self.power_of_two && self.width.is_some() && !width.is_power_of_two() {
            format!("the width, {width}, is not a power of two")
        } else {
            return Ok([width, side].map(|side| {
                if self.power_of_two {
                    1 << side.ilog2()
                } else {
                    side
                }
            }));
        };
        Err(Error::usage(problem))
    }
}
