//! A map's level 0 as a picture, and its objects and props as they are.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::image::Region;
use vastmap_import::picture::{Held, Picture, from_bands};
use vastmap_import::scene::lifted::{Cutout, Lifted};
use vastmap_map::Map;

/// A new map has a tile in every cell. So a grid of more than this many cells is cut down to the region that has tiles,
/// if that is at most this part of it.
const SMALL_GRID: u64 = 1 << 10;
const SMALL_PART: u64 = 4;
/// A region of more than this many cells is refused if it has more than this many for each stored tile.
const LARGE_GRID: u64 = 1 << 16;
const MOST_CELLS_PER_TILE: u64 = 1000;

pub(super) fn picture(map: &Map, name: String) -> Result<Picture<'static>> {
    let mut warnings = map.warnings().to_vec();
    let region = region_to_slice(map).at(&name)?;
    let Region {
        x,
        y,
        width,
        height,
    } = region;
    if [width, height] != map.pyramid().size() {
        warnings.push(format!(
            "{name}: only the region {x},{y},{width},{height} has tiles, so the new map is of that region alone"
        ));
    }
    let mut bands = map.bands(0, region);
    Ok(Picture {
        name,
        size: [width, height],
        channels: 4,
        warnings,
        held: Held {
            bytes: u64::from(width) * u64::from(map.pyramid().step()) * 4,
            reason: None,
        },
        rows: from_bands(move || Ok(bands.next().transpose()?.unwrap_or_default().into_pixels())),
    })
}

pub(super) fn lifted(map: &Map) -> Option<Lifted> {
    let map = Some(map.clone()).filter(|map| map.object_count() + map.prop_count() > 0)?;
    Some(Box::new(move |sink| {
        map.objects(None)?
            .into_iter()
            .try_for_each(|object| sink.object(object))?;
        let frames_of = map.frame_reader();
        let mut numbers = FxHashMap::default();
        for prop in map.props(None)? {
            let picture = match numbers.entry(prop.picture.clone()) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(sink.picture(frames_of(&prop)?)?),
            };
            let foot = (!prop.is_flat).then_some(prop.foot);
            sink.prop(Cutout {
                id: prop.id.0,
                layer: prop.layer,
                object: prop.object,
                bounds: prop.bounds,
                foot,
                picture,
            })?;
        }
        Ok(())
    }))
}

fn region_to_slice(map: &Map) -> Result<Region> {
    let pyramid = map.pyramid();
    let whole = Region::new(0, 0, pyramid.width(), pyramid.height());
    let cells = |region: Region| {
        u64::from(region.width.div_ceil(pyramid.step()))
            * u64::from(region.height.div_ceil(pyramid.step()))
    };
    if cells(whole) <= SMALL_GRID {
        return Ok(whole);
    }
    let coverage = map.coverage()?;
    let covered = cells(coverage.region);
    if covered == 0 {
        return Err(Error::unsupported(
            "its finest level has no tile; join a coarser level",
        ));
    }
    if covered > LARGE_GRID && covered / MOST_CELLS_PER_TILE > coverage.tiles {
        let message = format!(
            "its {} tiles are scattered over {covered} cells, which a new map would all store; join a region of it",
            coverage.tiles
        );
        return Err(Error::limit(message));
    }
    Ok(if covered <= cells(whole) / SMALL_PART {
        coverage.region
    } else {
        whole
    })
}
