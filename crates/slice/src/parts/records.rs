//! Writes the pages of objects and of props, each for one cell, and the index of the objects.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::collector::{Props, RankedProp};
use crate::Slicer;
use crate::encode::Encoder;
use crate::output::Blobs;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::parallel;
use vastmap_core::grid::TileId;
use vastmap_core::object::Object;
use vastmap_map::parts::cells::Reach;
use vastmap_map::parts::objects::{IndexEntry, StoredObject};
use vastmap_map::parts::props::StoredProps;
use vastmap_map::parts::table::{Key, Kind};
use vastmap_map::parts::{MOST_PICTURE_BYTES, ObjectFacts, PropFacts, Query, pack};

/// About so many objects share a page of the index.
const OBJECTS_PER_BUCKET: usize = 512;

pub(super) fn write_objects(
    objects: Vec<Object>,
    map_size: [u32; 2],
    options: &Slicer,
    blobs: &Blobs,
) -> Result<Option<ObjectFacts>> {
    if objects.is_empty() {
        return Ok(None);
    }
    let buckets = objects
        .len()
        .div_ceil(OBJECTS_PER_BUCKET)
        .next_power_of_two() as u32;
    let mut facts = ObjectFacts {
        count: objects.len() as u64,
        reach: Reach::default(),
        buckets,
    };
    let pictures = write_pictures(&objects, options, blobs)?;
    let mut cells: BTreeMap<TileId, Vec<Object>> = BTreeMap::new();
    let mut index: BTreeMap<u32, BTreeSet<IndexEntry>> = BTreeMap::new();
    for object in objects {
        let cell = facts.reach.add(object.bounds(), map_size);
        for hash in Query::all_for(&object).map(|query| query.hash()) {
            index.entry(hash % buckets).or_default().insert((
                hash,
                cell.level,
                cell.column,
                cell.row,
            ));
        }
        cells.entry(cell).or_default().push(object);
    }
    parallel::try_for_each_on(options.threads, cells.into_iter(), |(cell, objects)| {
        options.cancel.check()?;
        check_pictures(&objects)?;
        let stored = objects.into_iter().map(|object| {
            let picture = object
                .tile
                .as_ref()
                .map(|tile| pictures[&Arc::as_ptr(&tile.image).addr()]);
            StoredObject::new(object, picture)
        });
        blobs.put(
            Key::new(Kind::Objects, cell),
            &pack(&stored.collect::<Vec<_>>())?,
        )
    })?;
    parallel::try_for_each_on(options.threads, index.into_iter(), |(bucket, entries)| {
        blobs.put(
            Key::new(Kind::Index, TileId::new(0, bucket, 0)),
            &pack(&entries)?,
        )
    })?;
    Ok(Some(facts))
}

/// Returns their keys, by their addresses.
fn write_pictures(
    objects: &[Object],
    options: &Slicer,
    blobs: &Blobs,
) -> Result<FxHashMap<usize, u64>> {
    let mut encoder = Encoder::new(options.encoding().lossless());
    let mut keys = FxHashMap::default();
    let mut written = FxHashSet::default();
    for image in objects
        .iter()
        .filter_map(|object| Some(&object.tile.as_ref()?.image))
    {
        if keys.contains_key(&Arc::as_ptr(image).addr()) {
            continue;
        }
        let bytes = encoder.encode_image(image)?;
        let key = xxh3_64(&bytes);
        keys.insert(Arc::as_ptr(image).addr(), key);
        if written.insert(key) {
            blobs.put(Key::of_picture(key), &bytes)?;
        }
    }
    Ok(keys)
}

/// A page is loaded with its pictures.
fn check_pictures(objects: &[Object]) -> Result<()> {
    let mut counted = FxHashSet::default();
    let images = objects
        .iter()
        .filter_map(|object| Some(&object.tile.as_ref()?.image));
    let bytes: usize = images
        .filter(|image| counted.insert(Arc::as_ptr(image)))
        .map(|image| image.pixels().len())
        .sum();
    if bytes as u64 <= MOST_PICTURE_BYTES {
        return Ok(());
    }
    Err(Error::limit(
        "the pictures of the objects within 1,024 px of each other take over 256 MiB; store those layers with --props",
    ))
}

pub(super) fn write_props(
    props: &Props,
    sheets: u64,
    map_size: [u32; 2],
    options: &Slicer,
    blobs: &Blobs,
) -> Result<PropFacts> {
    let mut reach = Reach::default();
    let mut cells: BTreeMap<TileId, Vec<&RankedProp>> = BTreeMap::new();
    for ranked in &props.list {
        cells
            .entry(reach.add(ranked.prop.bounds.into(), map_size))
            .or_default()
            .push(ranked);
    }
    let pictures = &props.pictures;
    parallel::try_for_each_on(options.threads, cells.into_iter(), |(cell, list)| {
        options.cancel.check()?;
        let mut page = StoredProps::default();
        let (mut picture_numbers, mut layer_numbers) = (FxHashMap::default(), FxHashMap::default());
        for RankedProp { prop, rank } in list {
            let picture = *picture_numbers
                .entry(prop.picture)
                .or_insert_with(|| push(&mut page.pictures, pictures[prop.picture].clone()));
            let layer = *layer_numbers
                .entry(&prop.layer)
                .or_insert_with(|| push(&mut page.layers, prop.layer.to_string()));
            page.props.push((
                prop.id,
                [prop.bounds.x, prop.bounds.y],
                prop.foot,
                *rank,
                picture,
                layer,
                prop.object.clone(),
            ));
        }
        blobs.put(Key::new(Kind::Props, cell), &pack(&page)?)
    })?;
    Ok(PropFacts {
        count: props.list.len() as u64,
        reach,
        pictures: pictures.len() as u64,
        sheets,
    })
}

/// Returns its index.
fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}
