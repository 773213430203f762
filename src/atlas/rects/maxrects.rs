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
}

pub(super) fn pack(items: &[Item], [right, bottom]: [u32; 2], layout: &mut Layout) {
    let shortest = items
        .iter()
        .map(|item| item.width.min(item.height))
        .min()
        .unwrap_or(1);
    let mut free = vec![Free {
        left: 0,
        top: 0,
        right,
        bottom,
    }];
    let (mut pieces, mut touching) = (Vec::with_capacity(32), Vec::with_capacity(32));
    for &item in items {
        layout.work += 20 + 3 * free.len() as u64;
        // The way that an item comes in has a say: it is turned only to lie at least half its excess higher.
        let handicap = item.width.abs_diff(item.height) / 2;
        let mut best = None::<((u32, u32), u32, Item)>;
        for (item, handicap) in [(item, 0), (item.turned(), handicap)]
            .into_iter()
            .take(1 + usize::from(item.may_turn))
        {
            for room in free.iter().filter(|room| room.takes(item)) {
                let rank = (
                    room.top + item.height + handicap + handicap / 2 * 3,
                    room.left,
                );
                if best.is_none_or(|(best, ..)| rank < best) {
                    best = Some((rank, room.top, item));
                }
            }
        }
        let Some(((_, left), top, item)) = best else {
            continue;
        };
        layout.place([left, top], item);

        let used = Free {
            left,
            top,
            right: left + item.width,
            bottom: top + item.height,
        };
        pieces.clear();
        touching.clear();
        free.retain(|&room| {
            if (room.left > used.right)
                | (room.right < used.left)
                | (room.top > used.bottom)
                | (room.bottom < used.top)
            {
                return true;
            }
            if room.left == used.right
                || room.right == used.left
                || room.top == used.bottom
                || room.bottom == used.top
            {
                touching.push(room);
                return true;
            }
            let sides = [
                Free {
                    right: used.left,
                    ..room
                },
                Free {
                    left: used.right,
                    ..room
                },
                Free {
                    bottom: used.top,
                    ..room
                },
                Free {
                    top: used.bottom,
                    ..room
                },
            ];
            pieces.extend(sides.into_iter().filter(|side| {
                side.right >= side.left + shortest && side.bottom >= side.top + shortest
            }));
            false
        });
        // A new piece borders on the item, so only another that does can contain it.
        layout.work += 60 + 2 * (pieces.len() * (pieces.len() + touching.len())) as u64;
        while let Some(piece) = pieces.pop() {
            if !pieces
                .iter()
                .chain(&touching)
                .any(|other| other.contains(&piece))
            {
                free.push(piece);
                touching.push(piece);
            }
        }
    }
}
