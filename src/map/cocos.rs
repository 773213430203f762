//! cocos folders that have no manifest.

use super::folder::{self, EXTENSIONS, Folder, index};
use super::{Layout, Map};
use crate::base::error::{At, Result};
use crate::io::Store;

/// The x, the y and the extension in `map<x>_<y>.<ext>`.
fn position(name: &str) -> Option<([u32; 2], &str)> {
    let (stem, extension) = name.strip_prefix("map")?.split_once('.')?;
    let (x, y) = stem.split_once('_')?;
    Some(([index(x)?, index(y)?], extension)).filter(|_| EXTENSIONS.contains(&extension))
}

pub(super) fn open(store: &Store, prefix: &str) -> Result<Option<Map>> {
    let name = |[x, y]: [u32; 2], extension: &str| format!("{prefix}map{x}_{y}.{extension}");
    let (first, extension, grid) = if let Some(names) = store.list(prefix) {
        let tiles = || names.iter().filter_map(|name| position(name));
        let Some((first, extension)) = tiles().min() else {
            return Ok(None);
        };
        let last = tiles()
            .filter(|tile| tile.1 == extension)
            .fold(first, |[x, y], (at, _)| [x.max(at[0]), y.max(at[1])]);
        (first, extension.to_owned(), last.map(|index| index + 1))
    } else {
        let Some(extension) = folder::probe_extension(store, &format!("{prefix}map0_0"))? else {
            return Ok(None);
        };
        let columns = folder::count_files(store, |x| name([x, 0], extension))?;
        (
            [0, 0],
            extension.to_owned(),
            [
                columns,
                folder::count_files(store, |y| name([0, y], extension))?,
            ],
        )
    };
    let side = folder::side_of_file(store, &name(first, &extension))?;
    let pyramid = folder::pyramid_of(grid, side)
        .at(store.describe(prefix))?
        .anchored_at_bottom();
    let (store, prefix) = (store.clone(), prefix.to_owned());
    let folder = Folder {
        store,
        prefix,
        layout: Layout::Cocos,
        pyramid,
        deepest: 0,
        extension,
        sparse: false,
    };
    folder.into_foreign_map(None).map(Some)
}
