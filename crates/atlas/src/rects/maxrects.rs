//! MaxRects: keeps every largest free rectangle, and puts each item where its lower edge is highest.

use super::problem::{Item, Layout};

#[derive(Clone, Copy)]
struct Free {
    left: u32,
    top: u32,
    right: u32,
    bottom: u32,
}

impl Free {
    fn contains(&self, other: &Self) -> bool {
        (self.left <= other.left)
            & (self.top <= other.top)
            & (self.right >= other.right)
            & (self.bottom >= other.bottom)
    }

    fn takes(&self, item: Item) -> bool {
        (self.right - self.left >= item.width) & (self.bottom - self.top >= item.height)
    }

    fn is_apart_from(&self, other: &Self) -> bool {
        (self.left > other.right)
            | (self.right < other.left)
            | (self.top > other.bottom)
            | (self.bottom < other.top)
    }

    /// For two that are not apart.
    fn only_touches(&self, other: &Self) -> bool {
        self.left == other.right
            || self.right == other.left
            || self.top == other.bottom
            || self.bottom == other.top
    }

    /// What is left on each side of `used`. Some may be inside out.
    fn around(self, used: Self) -> [Self; 4] {
        [
            Self {
                right: used.left,
                ..self
            },
            Self {
                left: used.right,
                ..self
            },
            Self {
                bottom: used.top,
                ..self
            },
            Self {
                top: used.bottom,
                ..self
            },
        ]
    }

    fn has_sides_of(&self, least: u32) -> bool {
        self.right >= self.left + least && self.bottom >= self.top + least
    }
}

/// A page's free rectangles.
struct Rooms {
    free: Vec<Free>,
    /// The shortest side of any item. A narrower room is dropped.
    shortest: u32,
    /// Scratch lists: the new rooms, and the others that border on the last item.
    pieces: Vec<Free>,
    touching: Vec<Free>,
}

pub(super) fn pack(items: &[Item], [right, bottom]: [u32; 2], layout: &mut Layout) {
    let short_sides = items.iter().map(|item| item.width.min(item.height));
    let mut rooms = Rooms {
        free: vec![Free {
            left: 0,
            top: 0,
            right,
            bottom,
        }],
        shortest: short_sides.min().unwrap_or(1),
        pieces: Vec::with_capacity(32),
        touching: Vec::with_capacity(32),
    };
    for &item in items {
        layout.work += 20 + 3 * rooms.free.len() as u64;
        let Some(([left, top], item)) = rooms.best_place(item) else {
            continue;
        };
        layout.place([left, top], item);
        rooms.split_around(Free {
            left,
            top,
            right: left + item.width,
            bottom: top + item.height,
        });
        let comparisons = rooms.pieces.len() * (rooms.pieces.len() + rooms.touching.len());
        layout.work += 60 + 2 * comparisons as u64;
        rooms.keep_largest_pieces();
    }
}

impl Rooms {
    /// The corner, and the item as it lies there.
    fn best_place(&self, item: Item) -> Option<([u32; 2], Item)> {
        // The way that an item comes in has a say: it is turned only to lie well higher.
        let half_excess = item.width.abs_diff(item.height) / 2;
        let ways = [
            (item, 0),
            (item.turned(), half_excess + half_excess / 2 * 3),
        ];
        let mut best = None;
        let mut best_rank = (u32::MAX, u32::MAX);
        for (item, handicap) in ways.into_iter().take(1 + usize::from(item.may_turn)) {
            for room in self.free.iter().filter(|room| room.takes(item)) {
                let rank = (room.top + item.height + handicap, room.left);
                if rank < best_rank {
                    best_rank = rank;
                    best = Some(([room.left, room.top], item));
                }
            }
        }
        best
    }

    fn split_around(&mut self, used: Free) {
        self.pieces.clear();
        self.touching.clear();
        self.free.retain(|&room| {
            if room.is_apart_from(&used) {
                return true;
            }
            if room.only_touches(&used) {
                self.touching.push(room);
                return true;
            }
            let sides = room.around(used).into_iter();
            self.pieces
                .extend(sides.filter(|side| side.has_sides_of(self.shortest)));
            false
        });
    }

    /// A new piece borders on the item, so only another that does can contain it.
    fn keep_largest_pieces(&mut self) {
        while let Some(piece) = self.pieces.pop() {
            let mut others = self.pieces.iter().chain(&self.touching);
            if !others.any(|other| other.contains(&piece)) {
                self.free.push(piece);
                self.touching.push(piece);
            }
        }
    }
}
