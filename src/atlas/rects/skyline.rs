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
    let narrowest = items
        .iter()
        .map(|item| {
            if item.may_turn {
                item.width.min(item.height)
            } else {
                item.width
            }
        })
        .min()
        .unwrap_or(0);
    while !waiting.is_empty()
        && let Some(gap) = skyline.lowest(layout)
    {
        let taller = gap.left.max(gap.right);
        let lower = gap.left.min(gap.right);
        let score = |item: Item| match (item.width == gap.width, item.height) {
            (true, height) if height == taller => 5,
            (true, height) if height == lower => 4,
            (true, _) => 3,
            (false, height) if height == taller => 2,
            (false, _) => 1,
        };
        let mut best = None;
        let mut best_score = 0;
        for (index, &item) in waiting
            .iter()
            .enumerate()
            .take_while(|_| gap.width >= narrowest)
        {
            layout.work += 2;
            // Once something fits, only an item with a matching side can do better.
            let matches = |side: u32| (side == gap.width) | (side == taller);
            if best_score > 0 && !(matches(item.width) | matches(item.height)) {
                continue;
            }
            for item in item.ways() {
                if gap.takes(item) && score(item) > best_score {
                    (best, best_score) = (Some((index, item)), score(item));
                }
            }
            if best_score == 5 {
                break;
            }
        }
        match best {
            Some((index, item)) => {
                waiting.remove(index);
                skyline.place(gap, item, gap.left >= gap.right, layout);
            }
            None => skyline.raise(gap),
        }
    }
}
