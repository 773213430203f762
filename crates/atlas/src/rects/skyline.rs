//! The upper outline of what has been placed, filled from its lowest gap.

use super::problem::{Item, Layout};

#[derive(Clone, Copy)]
struct Segment {
    x: u32,
    y: u32,
    width: u32,
}

pub(super) struct Skyline {
    segments: Vec<Segment>,
    height: u32,
}

/// The lowest segment, the leftmost on a tie.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    index: usize,
    pub(super) width: u32,
    /// How far above it the page ends, and its neighbours do. The page's side reaches to the page's end.
    pub(super) room: u32,
    pub(super) left: u32,
    pub(super) right: u32,
}

impl Gap {
    pub(super) fn takes(&self, item: Item) -> bool {
        item.width <= self.width && item.height <= self.room
    }
}

impl Skyline {
    pub(super) fn new([width, height]: [u32; 2]) -> Self {
        let mut segments = Vec::with_capacity(32);
        segments.push(Segment { x: 0, y: 0, width });
        Self { segments, height }
    }

    /// `None` once the page is full.
    pub(super) fn lowest(&self, layout: &mut Layout) -> Option<Gap> {
        layout.work += 30 + self.segments.len() as u64;
        let (index, &Segment { y, width, .. }) = self
            .segments
            .iter()
            .enumerate()
            .min_by_key(|(_, segment)| segment.y)?;
        let rise = |index: usize| {
            self.segments
                .get(index)
                .map_or(self.height, |segment| segment.y)
                - y
        };
        (y < self.height).then(|| Gap {
            index,
            width,
            room: self.height - y,
            left: rise(index.wrapping_sub(1)),
            right: rise(index + 1),
        })
    }

    pub(super) fn place(&mut self, gap: Gap, item: Item, at_left: bool, layout: &mut Layout) {
        let Segment { x, y, width } = self.segments[gap.index];
        let mut index = gap.index;
        let rest = width - item.width;
        let (item_x, rest_x) = if at_left {
            (x, x + item.width)
        } else {
            (x + rest, x)
        };
        layout.place([item_x, y], item);
        self.segments[index] = Segment {
            x: item_x,
            y: y + item.height,
            width: item.width,
        };
        if rest > 0 {
            self.segments.insert(
                index + usize::from(at_left),
                Segment {
                    x: rest_x,
                    y,
                    width: rest,
                },
            );
            index += usize::from(!at_left);
        }
        self.merge(index);
    }

    /// Gives a gap up: it rises to its lower neighbour.
    pub(super) fn raise(&mut self, gap: Gap) {
        self.segments[gap.index].y += gap.left.min(gap.right);
        self.merge(gap.index);
    }

    fn merge(&mut self, index: usize) {
        for right in [index + 1, index] {
            if right > 0
                && self
                    .segments
                    .get(right)
                    .is_some_and(|segment| segment.y == self.segments[right - 1].y)
            {
                self.segments[right - 1].width += self.segments.remove(right).width;
            }
        }
    }
}

/// Fills each gap with the first of the items that match the most of its sides, against its taller neighbour.
pub(super) fn pack_snugly(items: &[Item], page: [u32; 2], layout: &mut Layout) {
    let mut skyline = Skyline::new(page);
    let mut waiting = items.to_vec();
    let least_widths = items.iter().map(|item| item.least_width());
    let narrowest = least_widths.min().unwrap_or(0);
    while !waiting.is_empty()
        && let Some(gap) = skyline.lowest(layout)
    {
        if gap.width >= narrowest
            && let Some((index, item)) = snuggest(&waiting, gap, &mut layout.work)
        {
            waiting.remove(index);
            skyline.place(gap, item, gap.left >= gap.right, layout);
        } else {
            skyline.raise(gap);
        }
    }
}

/// Which sides of a gap an item matches, from the worst to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    TooLarge,
    Loose,
    TallerSide,
    Width,
    WidthAndLowerSide,
    WidthAndTallerSide,
}

impl Fit {
    fn of(item: Item, gap: Gap) -> Self {
        let taller = gap.left.max(gap.right);
        let lower = gap.left.min(gap.right);
        match (item.width == gap.width, item.height) {
            _ if !gap.takes(item) => Self::TooLarge,
            (true, height) if height == taller => Self::WidthAndTallerSide,
            (true, height) if height == lower => Self::WidthAndLowerSide,
            (true, _) => Self::Width,
            (false, height) if height == taller => Self::TallerSide,
            (false, _) => Self::Loose,
        }
    }
}

/// The first item with the best fit: its place in the list, and the way that it lies.
fn snuggest(waiting: &[Item], gap: Gap, work: &mut u64) -> Option<(usize, Item)> {
    let taller = gap.left.max(gap.right);
    let matches = |side: u32| (side == gap.width) | (side == taller);
    let mut best = None;
    let mut best_fit = Fit::TooLarge;
    for (index, &item) in waiting.iter().enumerate() {
        *work += 2;
        // Once something fits, only an item with a matching side can do better.
        if best.is_some() && !(matches(item.width) | matches(item.height)) {
            continue;
        }
        for item in item.ways() {
            let fit = Fit::of(item, gap);
            if fit > best_fit {
                best = Some((index, item));
                best_fit = fit;
            }
        }
        if best_fit == Fit::WidthAndTallerSide {
            break;
        }
    }
    best
}
