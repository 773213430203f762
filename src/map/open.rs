//! Recognises a map's layout.

use std::path::Path;

use super::folder::Folder;
use super::manifest::{MANIFEST, MAX_TEXT, Manifest};
use super::{Layout, Map, archive, cocos, deep_zoom, xyz};
use crate::base::error::{At, Error, ErrorKind, Result, if_found};
use crate::base::text;
use crate::codec::TileFormat;
use crate::io::{OpenFile, SWAP_MARKER, Store, url_of, work_folder};

pub(super) fn at(location: &Path) -> Result<Map> {
    let (store, name) = Store::around(location)?;
    if url_of(location).is_some() {
        return within(store, &name, None);
    }
    let folder = location
        .parent()
        .filter(|_| name == MANIFEST)
        .unwrap_or(location);
    let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    if work_folder(&real).join(SWAP_MARKER).exists() {
        let message = "replacing this map was interrupted, or is under way; slice to it again, which finishes the swap";
        return Err(Error::new(ErrorKind::Unavailable, message)).at(location.display());
    }
    within(store, &name, Some(location))
}

/// Opens `name` in a store; `path` is the same place, if it is on disk.
pub(super) fn within(store: Store, name: &str, path: Option<&Path>) -> Result<Map> {
    let open_archive = |store: Store| match path.filter(|path| path.is_file()) {
        Some(path) => archive::open(store.through(OpenFile::open(path)?), name),
        None => archive::open(store, name),
    };
    if path.is_none_or(|path| !path.is_dir()) {
        match name
            .rsplit_once('.')
            .map(|(_, extension)| extension.to_ascii_lowercase())
            .as_deref()
        {
            Some("pmtiles") => return open_archive(store),
            Some("dzi") => return deep_zoom::open(store, name),
            _ => {}
        }
    }

    let folder = name
        .strip_suffix(MANIFEST)
        .filter(|rest| rest.is_empty() || rest.ends_with('/'))
        .unwrap_or(name);
    let prefix = if folder.is_empty() {
        String::new()
    } else {
        format!("{}/", folder.trim_end_matches('/'))
    };
    if let Some(map) = with_manifest(&store, &prefix)? {
        return Ok(map);
    }
    let place = store.describe(name);
    let start = store.head(name, 512).unwrap_or_default();
    if start.starts_with(archive::SIGNATURE) {
        return open_archive(store);
    }
    if text::decode(&start).is_ok_and(|text| text.contains("<Image")) {
        return deep_zoom::open(store, name);
    }
    if TileFormat::sniff(&start).is_some() {
        return Err(Error::unsupported(
            "this is a picture, not a map; cut it with `vastmap slice` first",
        ))
        .at(place);
    }
    for open in [cocos::open, xyz::open] {
        if let Some(map) = open(&store, &prefix)? {
            return Ok(map);
        }
    }
    let message = match path.map(std::fs::metadata) {
        Some(Err(error)) => return Err(error).at(place),
        _ => {
            "this is not a map; name a .pmtiles or .dzi file or a folder with map.json, XYZ or cocos tiles, \
             or make one with `vastmap slice`"
        }
    };
    Err(Error::new(ErrorKind::NotFound, message)).at(place)
}

fn with_manifest(store: &Store, prefix: &str) -> Result<Option<Map>> {
    let name = format!("{prefix}{MANIFEST}");
    let place = store.describe(&name);
    let Some(bytes) = if_found(store.file(&name, MAX_TEXT))? else {
        return Ok(None);
    };
    let Some(manifest) = Manifest::parse(&bytes).at(&place)? else {
        return Ok(None);
    };
    let (pyramid, facts) = manifest.resolve().at(&place)?;
    let layout = facts.layout;
    if matches!(layout, Layout::DeepZoom | Layout::PmTiles) {
        return Err(Error::corrupt(format!(
            "a folder cannot have the {layout} layout; slice the map again"
        )))
        .at(place);
    }
    let (store, prefix, extension) = (
        store.clone(),
        prefix.to_owned(),
        facts.format.extension().to_owned(),
    );
    let folder = Folder {
        store,
        prefix,
        layout,
        pyramid,
        deepest: pyramid.levels() - 1,
        extension,
        sparse: false,
    };
    Ok(Some(folder.into_map(facts)))
}
