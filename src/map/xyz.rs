//! XYZ folders that have no manifest.

use super::folder::{self, EXTENSIONS, Folder, index};
use super::probe::Probe;
use super::{Layout, Map};
use crate::base::error::{At, Result};
use crate::io::Store;

struct Survey {
    zooms: [u32; 2],
    grid: [u32; 2],
    /// The name of a tile that exists.
    sample: String,
}

pub(super) async fn open(probe: &mut Probe<'_>, prefix: &str) -> Result<Option<Map>> {
    let store = probe.store;
    let survey = if store.list(prefix).is_some() {
        list(store, prefix)
    } else {
        ask(probe, prefix).await?
    };
    let Some(Survey {
        zooms: [shallowest, deepest],
        grid,
        sample,
    }) = survey
    else {
        return Ok(None);
    };
    let side = folder::side_of_file(store, &sample).await?;
    let levels = (deepest - shallowest + 1) as u8;
    let folder = Folder {
        store: store.clone(),
        prefix: prefix.to_owned(),
        layout: Layout::Xyz,
        pyramid: folder::pyramid_of(grid, side)
            .at(store.describe(prefix))?
            .with_levels(levels),
        deepest: deepest as u8,
        extension: sample.rsplit('.').next().unwrap_or_default().to_owned(),
        sparse: true,
    };
    folder.into_foreign_map(None).await.map(Some)
}

fn list(store: &Store, prefix: &str) -> Option<Survey> {
    let names = |folder: String| store.list(&folder).unwrap_or_default();
    let numbers = |folder: String| {
        names(folder)
            .iter()
            .filter_map(|name| index(name))
            .collect::<Vec<_>>()
    };
    let zooms = numbers(prefix.to_owned());
    let deepest = zooms.iter().copied().filter(|&z| z < 32).max()?;
    let shallowest = (0..=deepest)
        .rev()
        .take_while(|z| zooms.contains(z))
        .last()?;
    let (mut grid, mut sample) = ([0, 0], None::<String>);
    for x in numbers(format!("{prefix}{deepest}")) {
        for name in names(format!("{prefix}{deepest}/{x}")) {
            let row = name
                .split_once('.')
                .filter(|(_, extension)| EXTENSIONS.contains(extension));
            let Some(y) = row.and_then(|(y, _)| index(y)) else {
                continue;
            };
            grid = [grid[0].max(x + 1), grid[1].max(y + 1)];
            let name = format!("{prefix}{deepest}/{x}/{name}");
            if sample.as_ref().is_none_or(|least| name < *least) {
                sample = Some(name);
            }
        }
    }
    Some(Survey {
        zooms: [shallowest, deepest],
        grid,
        sample: sample?,
    })
}

async fn ask(probe: &mut Probe<'_>, prefix: &str) -> Result<Option<Survey>> {
    let Some(extension) = folder::probe_extension(probe, &format!("{prefix}0/0/0")).await? else {
        return Ok(None);
    };
    let name = |z, x, y| format!("{prefix}{z}/{x}/{y}.{extension}");
    let deepest = probe.count(|z| name(z, 0, 0)).await?.min(32) - 1;
    let columns = probe.count(|x| name(deepest, x, 0)).await?;
    let rows = probe.count(|y| name(deepest, 0, y)).await?;
    Ok(Some(Survey {
        zooms: [0, deepest],
        grid: [columns, rows],
        sample: name(deepest, 0, 0),
    }))
}
