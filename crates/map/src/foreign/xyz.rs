//! `z/a/b` folders that have no manifest: XYZ, TMS, and libvips' `z/y/x`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::draft::{Draft, LeftOut, find_extension, read_picture, zoom_pattern};
use super::evidence::Evidence;
use super::zoom_folders::{self, Zoom, extent};
use crate::facts::Facts;
use crate::folder::Folder;
use crate::layout::Layout;
use crate::order::{Order, Shift};
use crate::probe::Probe;
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::grid::TileId;
use vastmap_core::io::Store;

/// The files that a tool leaves beside its zooms, and the order that it writes.
const MARKERS: [(&str, Order); 2] = [
    ("tilemapresource.xml", Order::TMS),
    ("blank.png", Order::ZYX),
];
/// At most so many parents of each zoom are compared with their children, and so many in all.
const PARENTS_PER_ZOOM: usize = 4;
const MOST_PARENTS: usize = 12;
const QUARTERS: [[u32; 2]; 4] = [[0, 0], [1, 0], [0, 1], [1, 1]];

/// What a folder holds.
struct Survey<'a> {
    store: &'a Store,
    prefix: &'a str,
    /// The zooms that follow on each other down to the deepest.
    shallowest: u32,
    deepest: u32,
    /// That of the deepest zoom.
    extent: [u32; 2],
    extension: Arc<str>,
    /// `None` where the store cannot list them.
    files: Option<BTreeMap<u32, Zoom>>,
    shift: Shift,
    left_out: LeftOut,
}

pub(crate) async fn open(probe: &mut Probe<'_>, prefix: &str) -> Result<Option<(Folder, Facts)>> {
    let survey = match probe.store.list(prefix) {
        Some(_) => Survey::by_listing(probe.store, prefix)?,
        None => Survey::by_asking(probe, prefix).await?,
    };
    let Some(survey) = survey else {
        return Ok(None);
    };
    let (order, remark) = survey.find_order(probe).await?;
    let mut draft = survey.draft(order)?;
    if let Some(remark) = remark {
        draft.warn(&remark);
    }
    let pattern = zoom_pattern(
        prefix,
        survey.shift.zoom_name(survey.deepest),
        order,
        &survey.extension,
    );
    match survey.files {
        Some(files) => {
            // The first listing finds tiles to measure. Measuring can cost levels, whose files are then left out.
            let mut trial = Draft::new(draft.folder.clone());
            list(&mut trial, &files, LeftOut::default());
            trial.measure(&pattern).await?;
            draft.folder.pyramid = trial.folder.pyramid;
            list(&mut draft, &files, survey.left_out);
        }
        None => {
            draft.note_unlisted(&survey.extension);
            draft.foreign().is_sparse = true;
            draft.measure(&pattern).await?;
        }
    }
    draft.finish().map(Some)
}

/// Gives each file its tile.
fn list(draft: &mut Draft, files: &BTreeMap<u32, Zoom>, mut left_out: LeftOut) {
    let folder = &draft.folder;
    let pyramid = folder.pyramid;
    let shift = folder
        .foreign
        .as_ref()
        .map(|foreign| foreign.shift)
        .unwrap_or_default();
    let mut tiles = Vec::new();
    for (zoom, files) in files {
        let level = folder.deepest - *zoom as u8;
        // Zooms above the top tile add nothing.
        if level >= pyramid.levels() && pyramid.top().is_some() {
            continue;
        }
        for ([a, b], extension) in files {
            let place = folder.order().place([*a, *b], pyramid.grid_size(level)[1]);
            let tile = place.map(|[column, row]| TileId::new(level, column, row));
            match tile.filter(|tile| pyramid.contains(*tile)) {
                Some(tile) => tiles.push((tile, extension.clone())),
                None => {
                    let path = shift.path(*zoom, folder.deepest.into(), [*a, *b]);
                    left_out.note(format!("{}{path}.{extension}", folder.prefix));
                }
            }
        }
    }
    draft.list(tiles, left_out);
}

impl<'a> Survey<'a> {
    fn by_listing(store: &'a Store, prefix: &'a str) -> Result<Option<Self>> {
        let mut left_out = LeftOut::default();
        let (files, shift) = zoom_folders::list(store, prefix, &mut left_out)?;
        let (Some((&first, coarsest)), Some((&deepest, finest))) =
            (files.first_key_value(), files.last_key_value())
        else {
            return Ok(None);
        };
        let extension = finest[0].1.clone();
        let [first_extent, last_extent] = [coarsest, finest].map(extent);
        if coarsest.len() > 2 * finest.len() && first_extent.iter().max() > last_extent.iter().max()
        {
            let pattern = store.describe(&zoom_pattern(
                prefix,
                shift.zoom_name(first),
                Order::XYZ,
                &coarsest[0].1,
            ));
            let message = format!(
                "its levels get smaller as their numbers rise, unlike XYZ; slice the mosaic '{pattern}'"
            );
            return Err(Error::unsupported(message)).at(store.describe(prefix));
        }
        let unbroken = (0..=deepest)
            .rev()
            .take_while(|zoom| files.contains_key(zoom));
        Ok(Some(Self {
            store,
            prefix,
            shallowest: unbroken.last().unwrap_or(deepest),
            deepest,
            extent: last_extent,
            extension,
            files: Some(files),
            shift,
            left_out,
        }))
    }

    async fn by_asking<'p: 'a>(probe: &mut Probe<'p>, prefix: &'a str) -> Result<Option<Self>> {
        let Some(top_extension) = find_extension(probe, &format!("{prefix}0/0/0")).await? else {
            return Ok(None);
        };
        let deepest = probe
            .count(|zoom| format!("{prefix}{zoom}/0/0"), top_extension)
            .await?
            .min(32)
            - 1;
        let extension = find_extension(probe, &format!("{prefix}{deepest}/0/0"))
            .await?
            .unwrap_or(top_extension);
        let outer = probe
            .count(|a| format!("{prefix}{deepest}/{a}/0"), extension)
            .await?;
        let inner = probe
            .count(|b| format!("{prefix}{deepest}/0/{b}"), extension)
            .await?;
        Ok(Some(Self {
            store: probe.store,
            prefix,
            shallowest: 0,
            deepest,
            extent: [outer, inner],
            extension: extension.into(),
            files: None,
            shift: Shift::default(),
            left_out: LeftOut::default(),
        }))
    }

    /// The order, and what the user should know of how it was found.
    async fn find_order(&self, probe: &mut Probe<'_>) -> Result<(Order, Option<String>)> {
        if self.extent == [1, 1] {
            return Ok((Order::XYZ, None));
        }
        let candidates = self.weigh_pixels().await;
        if let [order] = candidates[..] {
            let remark =
                format!("its tiles are read as z/{order}, which is how they match their parents");
            return Ok((order, (order != Order::XYZ).then_some(remark)));
        }
        for (marker, order) in MARKERS {
            if candidates.contains(&order)
                && probe.exists(&format!("{}{marker}", self.prefix)).await?
            {
                return Ok((
                    order,
                    Some(format!(
                        "its tiles are read as z/{order}, since it has a {marker}"
                    )),
                ));
            }
        }
        let order = candidates[0];
        let other = self.store.describe(&zoom_pattern(
            self.prefix,
            self.shift.zoom_name(self.deepest),
            candidates[1],
            &self.extension,
        ));
        let name = if order == Order::XYZ {
            "XYZ"
        } else {
            "the order"
        };
        let remark = format!(
            "nothing shows the order of its tiles, so {name} z/{order} is assumed; \
             if the picture is scrambled, slice a mosaic such as '{other}'"
        );
        Ok((order, Some(remark)))
    }

    async fn weigh_pixels(&self) -> Vec<Order> {
        let mut evidence = Evidence::default();
        let zooms = (self.shallowest..self.deepest).rev();
        let parents = zooms.flat_map(|zoom| {
            self.parents(zoom)
                .into_iter()
                .map(move |numbers| (zoom, numbers))
        });
        for (zoom, [a, b]) in parents.take(MOST_PARENTS) {
            let Some(parent) = self.picture(zoom, [a, b]).await else {
                continue;
            };
            for offsets in QUARTERS {
                let numbers = [
                    a.saturating_mul(2) | offsets[0],
                    b.saturating_mul(2) | offsets[1],
                ];
                if let Some(child) = self.picture(zoom + 1, numbers).await {
                    evidence.add(&parent, &child, offsets);
                }
            }
            if evidence.candidates().len() == 1 {
                break;
            }
        }
        evidence.candidates()
    }

    /// A few tiles of a zoom, spread over it.
    fn parents(&self, zoom: u32) -> Vec<[u32; 2]> {
        let Some(files) = &self.files else {
            return vec![
                self.extent
                    .map(|count| ((count - 1) / 2) >> (self.deepest - zoom)),
            ];
        };
        let step = files[&zoom].len().div_ceil(PARENTS_PER_ZOOM);
        let spread = files[&zoom].iter().skip(step / 2).step_by(step);
        spread.map(|(numbers, _)| *numbers).collect()
    }

    async fn picture(
        &self,
        zoom: u32,
        [a, b]: [u32; 2],
    ) -> Option<vastmap_core::base::image::Image> {
        let extension = match &self.files {
            Some(files) => {
                let files = &files[&zoom];
                &files[files
                    .binary_search_by_key(&[a, b], |(numbers, _)| *numbers)
                    .ok()?]
                .1
            }
            None => &self.extension,
        };
        let name = format!(
            "{}{}.{extension}",
            self.prefix,
            self.shift.path(zoom, self.deepest, [a, b])
        );
        read_picture(self.store, &name).await.ok()
    }

    fn draft(&self, order: Order) -> Result<Draft> {
        let grid = order.swapped(self.extent);
        let mut levels = self.deepest - self.shallowest + 1;
        if order.is_flipped {
            // Levels are lined up at the top here and at the bottom there, which agrees while the rows halve evenly.
            levels = levels.min(grid[1].trailing_zeros() + 1);
        }
        let mut draft = Draft::of_grid(self.store, self.prefix, Layout::Xyz, grid)?;
        draft.folder.pyramid = draft.folder.pyramid.with_levels(levels as u8);
        draft.folder.deepest = self.deepest as u8;
        draft.foreign().order = order;
        draft.foreign().shift = self.shift;
        Ok(draft)
    }
}
