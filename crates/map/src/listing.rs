//! The tiles that another tool's folder was seen to hold.

use std::sync::Arc;

use vastmap_core::grid::TileId;

/// The spellings that other tools give their tiles.
pub(super) const EXTENSIONS: [&str; 4] = ["png", "jpg", "jpeg", "webp"];

/// Each tile and its file's extension, in order.
pub(super) struct Listing(Vec<(TileId, Arc<str>)>);

/// Keeps one copy of each spelling of an extension.
#[derive(Default)]
pub(super) struct Extensions(Vec<Arc<str>>);

impl Listing {
    /// Also returns the files that are not used because their tile has another.
    pub(super) fn new(mut files: Vec<(TileId, Arc<str>)>) -> (Self, Vec<(TileId, Arc<str>)>) {
        // PNG wins, since that is the one with the transparency.
        let rank = |extension: &str| {
            EXTENSIONS
                .iter()
                .position(|known| known.eq_ignore_ascii_case(extension))
        };
        files.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0)
                .then_with(|| (rank(&a.1), &a.1).cmp(&(rank(&b.1), &b.1)))
        });
        let mut twins = Vec::new();
        files.dedup_by(|later, first| {
            let is_twin = later.0 == first.0;
            twins.extend(is_twin.then(|| later.clone()));
            is_twin
        });
        (Self(files), twins)
    }

    pub(super) fn tiles(&self) -> impl ExactSizeIterator<Item = TileId> + Clone {
        self.0.iter().map(|(tile, _)| *tile)
    }

    pub(super) fn extension_of(&self, tile: TileId) -> Option<&str> {
        let index = self
            .0
            .binary_search_by_key(&tile, |(other, _)| *other)
            .ok()?;
        Some(&self.0[index].1)
    }

    pub(super) fn has_only(&self, extension: &str) -> bool {
        self.0.iter().all(|(_, other)| **other == *extension)
    }
}

impl Extensions {
    /// `None` for one that no tile has.
    pub(super) fn get(&mut self, extension: &str) -> Option<Arc<str>> {
        if let Some(known) = self.0.iter().find(|known| ***known == *extension) {
            return Some(known.clone());
        }
        let is_tile = EXTENSIONS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(extension));
        is_tile.then(|| self.0.push_mut(extension.into()).clone())
    }
}

/// A number as tile names spell it: digits, with no leading zero.
pub(super) fn index(text: &str) -> Option<u32> {
    let is_plain =
        text.bytes().all(|byte| byte.is_ascii_digit()) && (text == "0" || !text.starts_with('0'));
    text.parse()
        .ok()
        .filter(|number| is_plain && *number < u32::MAX)
}

/// The same, or with a minus sign.
pub(super) fn signed_index(text: &str) -> Option<i64> {
    match text.strip_prefix('-') {
        Some(digits) => index(digits)
            .filter(|number| *number > 0)
            .map(|number| -i64::from(number)),
        None => index(text).map(i64::from),
    }
}
