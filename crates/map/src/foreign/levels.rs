//! Finds the levels of another tool's Deep Zoom image. Its descriptor does not say whether libvips left out the smallest
//! ones and numbered the rest from 0, or left out blank tiles.

use super::draft::{Draft, LeftOut, read_picture};
use crate::facts::Facts;
use crate::folder::Folder;
use crate::listing::{Extensions, index};
use crate::probe::Probe;
use vastmap_core::base::error::Result;
use vastmap_core::grid::TileId;
use vastmap_core::io::Store;

pub(crate) async fn survey(folder: Folder) -> Result<(Folder, Facts)> {
    let store = folder.store.clone();
    let mut probe = Probe::new(&store);
    let mut draft = Draft::new(folder);
    // If no tile is there at all, the map is not blank but lost.
    let has_tiles = find_numbering(&mut probe, &mut draft.folder).await?;
    probe.confirm().await?;
    draft.foreign().is_sparse = has_tiles;
    list(&store, &mut draft);
    draft.finish()
}

/// Returns whether it saw a tile.
async fn find_numbering(probe: &mut Probe<'_>, folder: &mut Folder) -> Result<bool> {
    let levels = folder.pyramid.levels();
    let deepest = folder.deepest;
    let is_complete = has_level(probe, folder, deepest).await?
        || (deepest > levels && has_level(probe, folder, deepest - 1).await?)
        || starts_at_one_pixel(folder).await;
    if is_complete {
        return Ok(true);
    }
    if has_level(probe, folder, levels - 1).await? {
        folder.deepest = levels - 1;
        return Ok(true);
    }
    if !has_level(probe, folder, 0).await? {
        return Ok(false);
    }
    if first_tile_size(folder).await == Some(folder.pyramid.level_size(levels - 1)) {
        folder.deepest = levels - 1;
    } else {
        folder.deepest = 0;
        folder.pyramid = folder.pyramid.with_levels(1);
    }
    Ok(true)
}

async fn has_level(probe: &mut Probe<'_>, folder: &Folder, number: u8) -> Result<bool> {
    let level = format!("{}{number}", folder.prefix);
    match folder.store.list(&level) {
        Some(names) => Ok(names
            .iter()
            .any(|name| name.starts_with(|first: char| first.is_ascii_digit()))),
        None => {
            probe
                .exists(&format!("{level}/0_0.{}", folder.extension))
                .await
        }
    }
}

async fn starts_at_one_pixel(folder: &Folder) -> bool {
    first_tile_size(folder).await == Some([1, 1])
}

async fn first_tile_size(folder: &Folder) -> Option<[u32; 2]> {
    let name = format!("{}0/0_0.{}", folder.prefix, folder.extension);
    Some(read_picture(&folder.store, &name).await.ok()?.size())
}

fn list(store: &Store, draft: &mut Draft) {
    let folder = &draft.folder;
    let mut extensions = Extensions::default();
    let mut left_out = LeftOut::default();
    let mut files = Vec::new();
    for level in 0..folder.pyramid.levels() {
        let level_folder = format!("{}{}", folder.prefix, folder.deepest - level);
        for name in store.list(&level_folder).unwrap_or_default() {
            let (stem, extension) = name.split_once('.').unwrap_or_default();
            let tile = parse(level, stem).filter(|tile| folder.pyramid.contains(*tile));
            match tile.zip(extensions.get(extension)) {
                Some(file) => files.push(file),
                None => left_out.note(format!("{level_folder}/{name}")),
            }
        }
    }
    if !files.is_empty() {
        draft.list(files, left_out);
    } else if store.list(&folder.prefix).is_some() {
        draft.foreign().is_sparse = false;
    }
}

fn parse(level: u8, stem: &str) -> Option<TileId> {
    let (column, row) = stem.split_once('_')?;
    Some(TileId::new(level, index(column)?, index(row)?))
}
