//! Goes down a picture with the items that touch the current rows. An item is dropped after its last row, and so is all that it holds.

use std::collections::BTreeMap;
use std::ops::Range;

pub struct Sweep<T> {
    /// The last of them is the first to begin.
    waiting: Vec<Entry<T>>,
    /// By their places in the order of drawing.
    begun: BTreeMap<usize, Entry<T>>,
}

struct Entry<T> {
    place: usize,
    rows: Range<i64>,
    item: T,
}

impl<T> Sweep<T> {
    /// The items come in the order of drawing, each with its rows.
    pub fn new(items: impl IntoIterator<Item = (Range<i64>, T)>) -> Self {
        let entries = items
            .into_iter()
            .enumerate()
            .map(|(place, (rows, item))| Entry { place, rows, item });
        let mut waiting: Vec<_> = entries.filter(|entry| !entry.rows.is_empty()).collect();
        waiting.sort_unstable_by_key(|entry| std::cmp::Reverse(entry.rows.start));
        Self {
            waiting,
            begun: BTreeMap::new(),
        }
    }

    /// The items that touch `rows`, which must not go back up.
    pub fn at(&mut self, rows: Range<i64>) -> impl Iterator<Item = &mut T> {
        while let Some(entry) = self.waiting.pop_if(|entry| entry.rows.start < rows.end) {
            self.begun.insert(entry.place, entry);
        }
        self.begun.retain(|_, entry| entry.rows.end > rows.start);
        self.begun.values_mut().map(|entry| &mut entry.item)
    }
}

/// The most bytes that are held at any one row, of items that each hold some over their rows.
pub(crate) fn peak_bytes(items: impl IntoIterator<Item = (Range<i64>, u64)>) -> u64 {
    let mut changes = Vec::new();
    for (rows, bytes) in items
        .into_iter()
        .filter(|(rows, bytes)| !rows.is_empty() && *bytes > 0)
    {
        changes.extend([
            (rows.start, i128::from(bytes)),
            (rows.end, -i128::from(bytes)),
        ]);
    }
    changes.sort_unstable();
    let mut held = 0;
    let mut peak = 0;
    for (_, change) in changes {
        held += change;
        peak = peak.max(held);
    }
    peak.try_into().unwrap_or(u64::MAX)
}
