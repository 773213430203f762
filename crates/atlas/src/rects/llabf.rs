//! Lowest-level, left-aligned best fit.

use rustc_hash::FxHashMap;

use super::problem::{Item, Layout};
use super::skyline::{Gap, Skyline};

/// How many items that fit the last rule looks at.
const NEXT_FEW: usize = 8;

pub(super) fn pack(items: &[Item], page: [u32; 2], layout: &mut Layout) {
    let mut waiting = Waiting {
        items: items.to_vec(),
        widths: FxHashMap::default(),
    };
    items.iter().for_each(|&item| waiting.count(item, 1));
    let mut skyline = Skyline::new(page);
    while !waiting.items.is_empty()
        && let Some(gap) = skyline.lowest(layout)
    {
        layout.work += 3 * waiting.items.len() as u64;
        match waiting.choose(gap) {
            Some((index, item)) => {
                waiting.items.remove(index);
                waiting.count(item, -1);
                skyline.place(gap, item, true, layout);
            }
            None => skyline.raise(gap),
        }
    }
}

struct Waiting {
    items: Vec<Item>,
    /// How many of the items can lie with each width.
    widths: FxHashMap<u32, i32>,
}

impl Waiting {
    fn count(&mut self, item: Item, change: i32) {
        *self.widths.entry(item.width).or_default() += change;
        if item.may_turn && item.height != item.width {
            *self.widths.entry(item.height).or_default() += change;
        }
    }

    /// The five rules, in their order.
    fn choose(&self, gap: Gap) -> Option<(usize, Item)> {
        let as_wide = || {
            self.fitting(gap, Some(gap.width))
                .filter(|(_, item)| item.width == gap.width)
        };
        let has_partner = |item: Item| {
            let rest = gap.width - item.width;
            let itself = i32::from(item.width == rest || (item.may_turn && item.height == rest));
            self.widths.get(&rest).is_some_and(|&count| count > itself)
        };
        let full_fit =
            || as_wide().find(|(_, item)| item.height == gap.left || item.height == gap.right);
        let width_fit = || largest(as_wide(), |_| true);
        let height_fit = || {
            self.fitting(gap, Some(gap.left))
                .find(|(_, item)| item.height == gap.left)
        };
        let joint_width_fit = || largest(self.fitting(gap, None), has_partner);
        let placeable = || largest(self.fitting(gap, None).take(NEXT_FEW), |_| true);
        full_fit()
            .or_else(width_fit)
            .or_else(height_fit)
            .or_else(joint_width_fit)
            .or_else(placeable)
    }

    /// Each way that an item fits the gap, in order; only of the items with a side of `side`, if that is given.
    fn fitting(&self, gap: Gap, side: Option<u32>) -> impl Iterator<Item = (usize, Item)> {
        let items = self.items.iter().enumerate().filter(move |(_, item)| {
            side.is_none_or(|side| (item.width == side) | (item.height == side))
        });
        let ways = items.flat_map(|(index, item)| item.ways().map(move |way| (index, way)));
        ways.filter(move |&(_, item)| gap.takes(item))
    }
}

/// The first of the largest that pass `test`.
fn largest(
    items: impl Iterator<Item = (usize, Item)>,
    test: impl Fn(Item) -> bool,
) -> Option<(usize, Item)> {
    items.fold(None, |best: Option<(usize, Item)>, next| {
        if best.is_none_or(|best| next.1.area() > best.1.area()) && test(next.1) {
            Some(next)
        } else {
            best
        }
    })
}
