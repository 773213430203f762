//! The files of a `z/a/b` folder, before it is known what `a` and `b` are.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::draft::LeftOut;
use crate::listing::{Extensions, signed_index};
use crate::order::Shift;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::io::Store;

const DEEPEST_ZOOM: i64 = 31;

/// One zoom's files: their numbers and extensions, in order.
pub(super) type Zoom = Vec<([u32; 2], Arc<str>)>;

/// The same, with the numbers that the names have.
pub(super) type Named = Vec<([i64; 2], Arc<str>)>;

/// The zooms that hold a tile, shifted so that no number is negative.
pub(super) fn list(
    store: &Store,
    prefix: &str,
    left_out: &mut LeftOut,
) -> Result<(BTreeMap<u32, Zoom>, Shift)> {
    let mut extensions = Extensions::default();
    let mut zooms = BTreeMap::new();
    for name in store.list(prefix).unwrap_or_default() {
        if let Some(zoom) = signed_index(&name).filter(|zoom| zoom.abs() <= DEEPEST_ZOOM) {
            let files = list_zoom(store, &format!("{prefix}{name}"), &mut extensions, left_out);
            zooms.extend((!files.is_empty()).then_some((zoom, files)));
        } else if name.bytes().all(|byte| byte.is_ascii_digit()) {
            left_out.note(format!("{prefix}{name}"));
        }
    }
    shifted(zooms).map_err(|error| error.at(store.describe(prefix)))
}

/// Moves the numbers up by whole tiles of the shallowest zoom, so that each tile keeps its parent.
pub(super) fn shifted(zooms: BTreeMap<i64, Named>) -> Result<(BTreeMap<u32, Zoom>, Shift)> {
    let too_far = || Error::limit("its tiles' numbers are too far apart; remove the stray files");
    let shallowest = zooms.keys().next().copied().unwrap_or(0);
    let deepest = zooms.keys().next_back().copied().unwrap_or(0);
    let first_zoom = shallowest.min(0);
    if deepest - first_zoom > DEEPEST_ZOOM {
        return Err(too_far());
    }
    let mut least = [0; 2];
    for (zoom, files) in &zooms {
        for (numbers, _) in files {
            least = [0, 1].map(|axis| least[axis].min(numbers[axis] >> (zoom - shallowest)));
        }
    }
    let shift = |numbers: [i64; 2], zoom: i64| {
        let [a, b] = [0, 1].map(|axis| {
            let number = numbers[axis].checked_sub(least[axis] << (zoom - shallowest))?;
            u32::try_from(number)
                .ok()
                .filter(|number| *number < u32::MAX)
        });
        a.zip(b).map(<[u32; 2]>::from).ok_or_else(too_far)
    };
    let mut moved = BTreeMap::new();
    for (zoom, files) in zooms {
        let files = files
            .into_iter()
            .map(|(numbers, extension)| Ok((shift(numbers, zoom)?, extension)));
        moved.insert((zoom - first_zoom) as u32, files.collect::<Result<_>>()?);
    }
    let shift = Shift {
        zoom: -first_zoom as u32,
        numbers: shift([0, 0], deepest)?,
    };
    Ok((moved, shift))
}

fn list_zoom(
    store: &Store,
    folder: &str,
    extensions: &mut Extensions,
    left_out: &mut LeftOut,
) -> Named {
    let mut files = Vec::new();
    for outer in store.list(folder).unwrap_or_default() {
        let inner_folder = format!("{folder}/{outer}");
        let Some(a) = signed_index(&outer) else {
            left_out.note(inner_folder);
            continue;
        };
        for name in store.list(&inner_folder).unwrap_or_default() {
            let (stem, extension) = name.split_once('.').unwrap_or_default();
            match signed_index(stem).and_then(|b| Some(([a, b], extensions.get(extension)?))) {
                Some(file) => files.push(file),
                None => left_out.note(format!("{inner_folder}/{name}")),
            }
        }
    }
    files.sort_unstable();
    files
}

/// One more than the greatest of each number.
pub(super) fn extent(files: &Zoom) -> [u32; 2] {
    [0, 1].map(|axis| {
        files
            .iter()
            .map(|(numbers, _)| numbers[axis] + 1)
            .max()
            .unwrap_or(0)
    })
}
