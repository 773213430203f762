//! cocos folders that have no manifest.

use std::sync::Arc;

use super::draft::{Draft, LeftOut, find_extension};
use super::zoom_folders::{extent, shifted};
use crate::facts::Facts;
use crate::folder::Folder;
use crate::layout::Layout;
use crate::listing::{Extensions, signed_index};
use crate::probe::Probe;
use vastmap_core::base::error::{At, Result};
use vastmap_core::grid::TileId;
use vastmap_core::io::Store;

pub(crate) async fn open(probe: &mut Probe<'_>, prefix: &str) -> Result<Option<(Folder, Facts)>> {
    let draft = match probe.store.list(prefix) {
        Some(names) => from_names(probe.store, prefix, names)?,
        None => by_asking(probe, prefix).await?,
    };
    let Some(mut draft) = draft else {
        return Ok(None);
    };
    draft
        .measure(&format!(
            "{prefix}map{{x}}_{{-y}}.{}",
            draft.folder.extension
        ))
        .await?;
    draft.finish().map(Some)
}

fn from_names(store: &Store, prefix: &str, names: Vec<String>) -> Result<Option<Draft>> {
    let mut extensions = Extensions::default();
    let mut left_out = LeftOut::default();
    let mut files = Vec::new();
    for name in names {
        let is_numbered =
            |rest: &str| rest.starts_with(|first: char| first == '-' || first.is_ascii_digit());
        if let Some(([x, y], extension)) = parse(&name, &mut extensions) {
            files.push(([x, y], extension));
        } else if name.strip_prefix("map").is_some_and(is_numbered) {
            left_out.note(format!("{prefix}{name}"));
        }
    }
    if files.is_empty() {
        return Ok(None);
    }
    let (zooms, shift) = shifted([(0, files)].into()).at(store.describe(prefix))?;
    let files = zooms.into_values().next().unwrap_or_default();
    let grid = extent(&files);
    let mut draft = one_level(store, prefix, grid)?;
    draft.foreign().shift = shift;
    let tiles = files
        .into_iter()
        .map(|([x, y], extension)| (TileId::new(0, x, grid[1] - 1 - y), extension));
    draft.list(tiles.collect(), left_out);
    Ok(Some(draft))
}

/// The x, the y and the extension in `map<x>_<y>.<ext>`.
fn parse(name: &str, extensions: &mut Extensions) -> Option<([i64; 2], Arc<str>)> {
    let (stem, extension) = name.strip_prefix("map")?.split_once('.')?;
    let (x, y) = stem.split_once('_')?;
    Some((
        [signed_index(x)?, signed_index(y)?],
        extensions.get(extension)?,
    ))
}

async fn by_asking(probe: &mut Probe<'_>, prefix: &str) -> Result<Option<Draft>> {
    let Some(extension) = find_extension(probe, &format!("{prefix}map0_0")).await? else {
        return Ok(None);
    };
    let columns = probe
        .count(|x| format!("{prefix}map{x}_0"), extension)
        .await?;
    let rows = probe
        .count(|y| format!("{prefix}map0_{y}"), extension)
        .await?;
    let mut draft = one_level(probe.store, prefix, [columns, rows])?;
    draft.note_unlisted(extension);
    Ok(Some(draft))
}

fn one_level(store: &Store, prefix: &str, grid: [u32; 2]) -> Result<Draft> {
    let mut draft = Draft::of_grid(store, prefix, Layout::Cocos, grid)?;
    draft.folder.pyramid = draft.folder.pyramid.with_levels(1);
    Ok(draft)
}
