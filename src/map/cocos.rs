//! cocos folders that have no manifest.

use super::folder::{self, EXTENSIONS, Folder, index};
use super::probe::Probe;
use super::{Layout, Map};
use crate::base::error::{At, Result};

struct Survey {
    /// A tile that exists.
    first: [u32; 2],
    grid: [u32; 2],
    extension: String,
}

/// The x, the y and the extension in `map<x>_<y>.<ext>`.
fn position(name: &str) -> Option<([u32; 2], &str)> {
    let (stem, extension) = name.strip_prefix("map")?.split_once('.')?;
    let (x, y) = stem.split_once('_')?;
    Some(([index(x)?, index(y)?], extension)).filter(|_| EXTENSIONS.contains(&extension))
}

pub(super) async fn open(probe: &mut Probe<'_>, prefix: &str) -> Result<Option<Map>> {
    let store = probe.store;
    let survey = match store.list(prefix) {
        Some(names) => survey_names(&names),
        None => survey_by_asking(probe, prefix).await?,
    };
    let Some(survey) = survey else {
        return Ok(None);
    };
    let first_name = name(prefix, survey.first, &survey.extension);
    let side = folder::side_of_file(store, &first_name).await?;
    let pyramid = folder::pyramid_of(survey.grid, side).at(store.describe(prefix))?;
    let folder = Folder {
        store: store.clone(),
        prefix: prefix.to_owned(),
        layout: Layout::Cocos,
        pyramid: pyramid.anchored_at_bottom(),
        deepest: 0,
        extension: survey.extension,
        sparse: false,
    };
    folder.into_foreign_map(None).await.map(Some)
}

fn name(prefix: &str, [x, y]: [u32; 2], extension: &str) -> String {
    format!("{prefix}map{x}_{y}.{extension}")
}

fn survey_names(names: &[String]) -> Option<Survey> {
    let tiles = names.iter().filter_map(|name| position(name));
    let (first, extension) = tiles.clone().min()?;
    let mut grid = [0; 2];
    for ([x, y], _) in tiles.filter(|(_, other)| *other == extension) {
        grid = [grid[0].max(x + 1), grid[1].max(y + 1)];
    }
    Some(Survey {
        first,
        grid,
        extension: extension.to_owned(),
    })
}

async fn survey_by_asking(probe: &mut Probe<'_>, prefix: &str) -> Result<Option<Survey>> {
    let Some(extension) = folder::probe_extension(probe, &format!("{prefix}map0_0")).await? else {
        return Ok(None);
    };
    let columns = probe.count(|x| name(prefix, [x, 0], extension)).await?;
    let rows = probe.count(|y| name(prefix, [0, y], extension)).await?;
    Ok(Some(Survey {
        first: [0, 0],
        grid: [columns, rows],
        extension: extension.to_owned(),
    }))
}
