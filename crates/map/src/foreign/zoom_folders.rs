//! The files of a `z/a/b` folder, before it is known what `a` and `b` are.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::draft::LeftOut;
use crate::listing::{Extensions, index};
use vastmap_core::io::Store;

const DEEPEST_ZOOM: u32 = 31;

/// One zoom's files: their numbers and extensions, in order.
pub(super) type Zoom = Vec<([u32; 2], Arc<str>)>;

/// The zooms that hold a tile.
pub(super) fn list(store: &Store, prefix: &str, left_out: &mut LeftOut) -> BTreeMap<u32, Zoom> {
    let mut extensions = Extensions::default();
    let mut zooms = BTreeMap::new();
    for name in store.list(prefix).unwrap_or_default() {
        if let Some(zoom) = index(&name).filter(|zoom| *zoom <= DEEPEST_ZOOM) {
            let files = list_zoom(store, &format!("{prefix}{name}"), &mut extensions, left_out);
            zooms.extend((!files.is_empty()).then_some((zoom, files)));
        } else if name.bytes().all(|byte| byte.is_ascii_digit()) {
            left_out.note(format!("{prefix}{name}"));
        }
    }
    zooms
}

fn list_zoom(
    store: &Store,
    folder: &str,
    extensions: &mut Extensions,
    left_out: &mut LeftOut,
) -> Zoom {
    let mut files = Vec::new();
    for outer in store.list(folder).unwrap_or_default() {
        let inner_folder = format!("{folder}/{outer}");
        let Some(a) = index(&outer) else {
            left_out.note(inner_folder);
            continue;
        };
        for name in store.list(&inner_folder).unwrap_or_default() {
            let (stem, extension) = name.split_once('.').unwrap_or_default();
            match index(stem).and_then(|b| Some(([a, b], extensions.get(extension)?))) {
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
