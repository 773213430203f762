//! Recognises a map's layout.

use std::path::Path;
use std::sync::Arc;

use super::archive_start::Start;
use super::deep_zoom::Descriptor;
use super::facts::Facts;
use super::folder::{Description, Folder};
use super::foreign::{cocos, unread, xyz};
use super::manifest::{MANIFEST, MAX_TEXT, Manifest};
use super::probe::Probe;
use super::{Layout, Map, archive, archive_header, deep_zoom};
use vastmap_core::base::chunk::LAYOUTS;
use vastmap_core::base::error::{At, Error, ErrorKind, Result};
use vastmap_core::base::location::url_of;
use vastmap_core::codec::{TileFormat, other_format};
use vastmap_core::io::{OpenFile, Store, is_being_swapped};

/// Whether a file, whatever its name, is an archive or describes tiles.
pub fn describes_tiles(file: &Path, start: &[u8]) -> bool {
    let is_description = |bytes: Vec<u8>| {
        let is_manifest =
            file.ends_with(MANIFEST) && matches!(Manifest::parse(&bytes), Ok(Some(_)));
        is_manifest || Descriptor::parse(&bytes).is_ok()
    };
    start.starts_with(archive_header::SIGNATURE)
        || file
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("dzi"))
        || small_file(file).is_some_and(is_description)
        || unread::refusal(file).is_some()
}

/// `None` unless it is a regular file that could be a description by its size.
pub(super) fn small_file(path: &Path) -> Option<Vec<u8>> {
    let facts = std::fs::metadata(path).ok()?;
    (facts.is_file() && facts.len() <= MAX_TEXT).then(|| std::fs::read(path).ok())?
}

pub(super) async fn at(location: &Path) -> Result<Map> {
    let (store, name) = Store::around(location)?;
    if url_of(location).is_some() {
        return within(store, &name, None).await;
    }
    let folder = location
        .parent()
        .filter(|_| name == MANIFEST)
        .unwrap_or(location);
    if is_being_swapped(folder) {
        let message = "replacing this map was interrupted, or is under way; slice to it again, which finishes the swap";
        return Err(Error::new(ErrorKind::Unavailable, message)).at(location.display());
    }
    let map = within(store, &name, Some(location)).await;
    map.map_err(|error| unread::refusal(location).unwrap_or(error))
}

/// Opens `name` in a store; `path` is the same place, if it is on disk.
pub(super) async fn within(store: Store, name: &str, path: Option<&Path>) -> Result<Map> {
    // An error page mostly lacks the headers for CORS, so a page tells an outage from a wrong setting only by waiting.
    #[cfg(target_os = "unknown")]
    let mut pauses = [1, 2, 4].into_iter().map(std::time::Duration::from_secs);
    #[cfg_attr(not(target_os = "unknown"), expect(clippy::never_loop))]
    loop {
        let error = match attempt(store.clone().watching(), name, path).await {
            Err(error) if error.kind() == ErrorKind::Unavailable || error.is_hidden() => error,
            outcome => return outcome,
        };
        if let Some(outcome) = as_last_seen(&store, name).await {
            return outcome;
        }
        #[cfg(target_os = "unknown")]
        if let Some(time) = pauses.next().filter(|_| error.is_hidden()) {
            vastmap_core::io::pause(time).await;
            continue;
        }
        return Err(error);
    }
}

/// From the cache of downloads, for a server that is out of reach.
async fn as_last_seen(store: &Store, name: &str) -> Option<Result<Map>> {
    let mut store = store.clone();
    store.was_offline = true;
    let store = &store;
    if let Some(start) = Start::recall(store, name).await {
        return Some(archive::open_with(store.clone(), name, start).await);
    }
    if let Some(bytes) = store
        .recall(name)
        .await
        .filter(|bytes| !Manifest::is_marked(bytes))
    {
        return Some(
            match LAYOUTS
                .wait_for(|| deep_zoom::open_with(store, name, bytes))
                .await
            {
                Ok(found) => Ok(Map::of_folder(found).await),
                Err(error) => Err(error),
            },
        );
    }
    let prefix = folder_prefix(name);
    let bytes = store.recall(&format!("{prefix}{MANIFEST}")).await?;
    open_folder(store, &prefix, bytes).await.transpose()
}

async fn attempt(store: Store, name: &str, path: Option<&Path>) -> Result<Map> {
    if path.is_none_or(|path| !path.is_dir()) {
        let (_, extension) = name.rsplit_once('.').unwrap_or_default();
        if extension.eq_ignore_ascii_case("pmtiles") {
            return open_archive(&store, name, path).await;
        }
        if extension.eq_ignore_ascii_case("dzi") {
            let found = LAYOUTS.wait_for(|| deep_zoom::open(&store, name)).await?;
            return Ok(Map::of_folder(found).await);
        }
    }
    let mut probe = Probe::new(&store);
    if let Some(map) = recognise(&mut probe, name, path).await? {
        probe.confirm().await?;
        return Ok(map);
    }
    if let Some(refusal) = probe.into_refusal() {
        return Err(refusal);
    }
    let place = store.describe(name);
    if let Some(Err(error)) = path.map(std::fs::metadata) {
        return Err(error).at(place);
    }
    let doubt = if path.is_some() {
        ""
    } else {
        ", or nothing is there; check the path"
    };
    let remedy = "name a .pmtiles or .dzi file or a folder with map.json, XYZ or cocos tiles, \
                   or make one with `vastmap slice`";
    Err(Error::new(
        ErrorKind::NotFound,
        format!("this is not a map of tiles{doubt}; {remedy}"),
    ))
    .at(place)
}

/// Goes by the content, for a name that says nothing.
async fn recognise(probe: &mut Probe<'_>, name: &str, path: Option<&Path>) -> Result<Option<Map>> {
    let store = probe.store;
    let prefix = folder_prefix(name);
    if let Some(bytes) = probe.file(&format!("{prefix}{MANIFEST}"), MAX_TEXT).await?
        && let Some(map) = open_folder(store, &prefix, bytes).await?
    {
        return Ok(Some(map));
    }
    let start = store.head(name, 512).await.unwrap_or_default();
    if start.starts_with(archive_header::SIGNATURE) {
        return open_archive(store, name, path).await.map(Some);
    }
    match LAYOUTS
        .wait_for(|| recognise_foreign(probe, name, &start))
        .await?
    {
        Some(found) => Ok(Some(Map::of_folder(found).await)),
        None => Ok(None),
    }
}

/// `start` is that of the file `name`, if there is one.
async fn recognise_foreign(
    probe: &mut Probe<'_>,
    name: &str,
    start: &[u8],
) -> Result<Option<(Folder, Facts)>> {
    let (store, prefix) = (probe.store, folder_prefix(name));
    if Descriptor::starts(start) {
        return deep_zoom::open(store, name).await.map(Some);
    }
    if TileFormat::sniff(start).is_some() {
        let message = "this is a picture, not a map; cut it with `vastmap slice` first";
        return Err(Error::unsupported(message)).at(store.describe(name));
    }
    if let Some(refusal) = other_format(start) {
        return Err(refusal).at(store.describe(name));
    }
    match cocos::open(probe, &prefix).await? {
        Some(found) => Ok(Some(found)),
        None => xyz::open(probe, &prefix).await,
    }
}

/// What goes before the names in a folder, which may be given by its manifest.
fn folder_prefix(name: &str) -> String {
    let folder = name
        .strip_suffix(MANIFEST)
        .filter(|rest| rest.is_empty() || rest.ends_with('/'))
        .unwrap_or(name);
    if folder.is_empty() {
        return String::new();
    }
    format!("{}/", folder.trim_end_matches('/'))
}

async fn open_archive(store: &Store, name: &str, path: Option<&Path>) -> Result<Map> {
    let store = match path.filter(|path| path.is_file()) {
        Some(path) => store.through(OpenFile::open(path)?),
        None => store.clone(),
    };
    archive::open(store, name).await
}

/// `None` if `bytes` are not our manifest.
async fn open_folder(store: &Store, prefix: &str, bytes: Vec<u8>) -> Result<Option<Map>> {
    let name = format!("{prefix}{MANIFEST}");
    let place = store.describe(&name);
    let Some(manifest) = Manifest::read(&bytes).await.at(&place)? else {
        return Ok(None);
    };
    let (pyramid, facts, hashes) = manifest.resolve().at(&place)?;
    let layout = facts.layout;
    if matches!(layout, Layout::DeepZoom | Layout::PmTiles) {
        let message = format!("a folder cannot have the {layout} layout; slice the map again");
        return Err(Error::corrupt(message)).at(place);
    }
    if hashes.is_some() {
        store.remember(&name, &bytes).await;
    }
    let folder = Folder {
        store: store.clone(),
        prefix: prefix.to_owned(),
        layout,
        pyramid,
        deepest: pyramid.levels() - 1,
        extension: facts.format.extension().to_owned(),
        planes: 1 + facts.channels.len() as u64,
        description: Some(Description {
            name,
            bytes: bytes.into(),
        }),
        hashes: hashes.map(Arc::new),
        foreign: None,
    };
    Ok(Some(Map::of_folder((folder, facts)).await))
}
