//! A map that is patched under its players, behind the caches that real sites have.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use tempfile::tempdir;
use vastmap::{
    ErrorKind, Event, Image, Layout, Map, Region, Sampler, Slicer, Streamer, TileId, View,
};

use super::server::{contents, file, range, response, serve};
use crate::support::{LONG, files, level, noise, slice, update_until};

/// With 16 px tiles it has seven levels, and several pages of hashes.
const WIDTH: u32 = 800;
const HEIGHT: u32 = 56;
const PATCHED: [u32; 2] = [500, 24];
const NAMES: [&str; 3] = ["world", "world.dzi", "world.pmtiles"];

/// Each URL, and the size of its answer.
type Downloads = Arc<Mutex<Vec<(String, usize)>>>;

fn picture(is_patched: bool) -> Image {
    let mut picture = noise(WIDTH, HEIGHT, false, 1);
    if is_patched {
        for (x, y) in (0..4).flat_map(|y| (0..4).map(move |x| (x, y))) {
            picture.set_pixel(PATCHED[0] - x, PATCHED[1] - y, [255; 4]);
        }
    }
    picture
}

fn publish(path: &Path, is_patched: bool) -> Map {
    slice(&Slicer::new().tile_size(16), &picture(is_patched), path).unwrap()
}

fn target(head: &str) -> &str {
    head.split(' ').nth(1).unwrap()
}

/// A cache that keeps every file for ever under `key`, unless `obeys` lets a request for a fresh one through. Returns the URL
/// and what it has fetched from the origin.
fn cache(root: PathBuf, key: fn(&str) -> &str, obeys: fn(&str) -> bool) -> (String, Downloads) {
    let fetched = Downloads::default();
    let log = fetched.clone();
    let kept = Mutex::new(HashMap::new());
    let (url, _) = serve(move |head| {
        let mut kept = kept.lock().unwrap();
        let key = key(target(head)).to_owned();
        if !kept.contains_key(&key) || (obeys(&key) && head.contains("cache-control: no-cache")) {
            let answer = file(&root, head, 0);
            log.lock().unwrap().push((key.clone(), answer.len()));
            kept.insert(key.clone(), answer);
        }
        kept[&key].clone()
    });
    (url, fetched)
}

fn without_query(url: &str) -> &str {
    url.split('?').next().unwrap()
}

#[test]
fn a_returning_player_gets_the_whole_patch_and_downloads_little_else() {
    for name in ["world", "world.dzi"] {
        let site = tempdir().unwrap();
        publish(&site.path().join(name), false);
        let before = files(site.path());
        let (url, fetched) = cache(site.path().into(), |url| url, |_| true);
        let visit = || Map::open(format!("{url}/{name}")).unwrap();
        assert!(visit().verify().unwrap().faults.is_empty());

        publish(&site.path().join(name), true);
        fetched.lock().unwrap().clear();
        let map = visit();
        assert!(level(&map, 0) == picture(true) && map.verify().unwrap().faults.is_empty());
        let changed = files(site.path())
            .into_iter()
            .filter(|(name, bytes)| before[name] != *bytes);
        let changed: BTreeSet<_> = changed.map(|(name, _)| format!("/{name}")).collect();
        let fetched = fetched.lock().unwrap();
        assert!(
            fetched
                .iter()
                .map(|(url, _)| without_query(url).to_owned())
                .collect::<BTreeSet<_>>()
                == changed
        );
        let overhead: usize = fetched
            .iter()
            .filter(|(url, _)| !url.contains(".png"))
            .map(|(_, bytes)| bytes)
            .sum();
        assert!(
            fetched.len() == changed.len() && overhead < 20_000,
            "{overhead}"
        );
    }
}

#[test]
fn a_cache_that_ignores_queries_is_made_to_reload_or_else_named() {
    for is_obedient in [true, false] {
        let site = tempdir().unwrap();
        publish(&site.path().join("world"), false);
        let obeys = if is_obedient {
            |_: &str| true
        } else {
            |url: &str| url.ends_with(".json")
        };
        let (url, _) = cache(site.path().into(), without_query, obeys);
        let read = || {
            Map::open(format!("{url}/world"))
                .unwrap()
                .read_region(0, Region::new(0, 0, WIDTH, HEIGHT))
        };
        assert!(read().unwrap() == picture(false));
        publish(&site.path().join("world"), true);
        match read() {
            Ok(seen) => assert!(is_obedient && seen == picture(true)),
            Err(error) => assert!(!is_obedient && error.to_string().contains("CDN"), "{error}"),
        }
    }
}

#[test]
fn a_map_that_is_replaced_while_open_says_so_and_gives_no_tile_of_the_new_version() {
    for (name, is_served) in NAMES
        .into_iter()
        .flat_map(|name| [(name, false), (name, true)])
    {
        let site = tempdir().unwrap();
        let path = site.path().join(name);
        let root = site.path().to_owned();
        let (url, _) = serve(move |head| file(&root, head, 0));
        let location = if is_served {
            format!("{url}/{name}").into()
        } else {
            path.clone()
        };
        publish(&path, false);
        let map = Map::open(&location).unwrap();
        if name.ends_with(".pmtiles") {
            // An updater writes into the file. A new slice would leave its open readers the old one.
            publish(&site.path().join("next.pmtiles"), true);
            std::fs::write(
                &path,
                std::fs::read(site.path().join("next.pmtiles")).unwrap(),
            )
            .unwrap();
        } else {
            publish(&path, true);
        }

        let mut streamer = Streamer::new();
        let layer = streamer.add(&map).unwrap();
        streamer.set_view(layer, View::new(PATCHED.map(f64::from), 1.0, [8, 8]));
        let [column, row] = PATCHED.map(|at| at / map.pyramid().step());
        update_until(&mut streamer, |streamer| {
            streamer.events().iter().any(|event| matches!(event, Event::Failed { error, .. } if error.kind() == ErrorKind::Replaced))
        });
        assert!(map.is_replaced(), "{name}");
        assert_eq!(
            map.read_tile(TileId::new(0, column, row))
                .unwrap_err()
                .kind(),
            ErrorKind::Replaced
        );
        assert_eq!(map.verify().unwrap_err().kind(), ErrorKind::Replaced);
        let mut sampler = Sampler::new(&map, 1 << 20);
        let _ = sampler.wait(Region::new(PATCHED[0], PATCHED[1], 1, 1), LONG);
        assert!(
            sampler.get(PATCHED[0], PATCHED[1]).is_none()
                && sampler.failure().unwrap().kind() == ErrorKind::Replaced
        );
        let new = Map::open(&location).unwrap();
        assert!(level(&new, 0) == picture(true));
        streamer.set_view(layer, View::new([8.0; 2], 1.0, [8, 8]));
        streamer.reload(layer, &new).unwrap();
        assert!(
            streamer
                .quads(layer)
                .all(|quad| Some(quad.tile) == new.pyramid().top())
        );
    }
}

#[test]
fn verify_names_a_sound_tile_of_another_version_in_every_layout() {
    for layout in [Layout::Grid, Layout::Cocos, Layout::Xyz, Layout::DeepZoom] {
        let site = tempdir().unwrap();
        let slicer = Slicer::new().tile_size(16).layout(layout);
        let path = site.path().join(if layout == Layout::DeepZoom {
            "world.dzi"
        } else {
            "world"
        });
        slice(&slicer, &noise(300, 40, false, 1), &path).unwrap();
        let (name, stale) = files(site.path())
            .into_iter()
            .find(|(name, _)| name.ends_with(".png"))
            .unwrap();
        let map = slice(&slicer, &noise(300, 40, false, 2), &path).unwrap();
        std::fs::write(site.path().join(&name), stale).unwrap();
        let faults = map.verify().unwrap().faults;
        assert!(
            faults.len() == 1 && faults[0].error.to_string().contains("hash"),
            "{layout}"
        );
        assert!(!map.is_replaced());
    }
}

#[test]
fn mirrors_new_etags_and_short_ranges_give_the_whole_archive() {
    let site = tempdir().unwrap();
    let picture = noise(150, 150, false, 1);
    slice(
        &Slicer::new().tile_size(64),
        &picture,
        &site.path().join("world.pmtiles"),
    )
    .unwrap();
    for (tags, most, shows_range) in [
        (2, usize::MAX, true),
        (usize::MAX, usize::MAX, true),
        (1, 3000, true),
        (2, 3000, false),
    ] {
        let root = site.path().to_owned();
        let turn = AtomicUsize::new(0);
        let (url, _) = serve(move |head| {
            let bytes = contents(&root, head).unwrap();
            let [first, last] = range(head).unwrap();
            let last = last.min(bytes.len() - 1).min(first.saturating_add(most));
            let mut headers = format!("ETag: \"{}\"\r\n", turn.fetch_add(1, SeqCst) % tags);
            if shows_range {
                headers += &format!("Content-Range: bytes {first}-{last}/{}\r\n", bytes.len());
            }
            response("206 Partial Content", &headers, &bytes[first..=last])
        });
        assert!(level(&Map::open(format!("{url}/world.pmtiles")).unwrap(), 0) == picture);
    }
}

#[test]
fn a_server_that_objects_to_a_hash_in_the_url_is_asked_without() {
    for (status, query) in [("404 Not Found", ""), ("403 Forbidden", "?signature=1")] {
        let site = tempdir().unwrap();
        publish(&site.path().join("world"), false);
        let objections = Arc::new(AtomicUsize::new(0));
        let counted = objections.clone();
        let (url, _) = serve(move |head| {
            if target(head).contains("xxh3") {
                counted.fetch_add(1, SeqCst);
                return response(status, "", b"");
            }
            file(site.path(), head, 0)
        });
        assert!(level(&Map::open(format!("{url}/world{query}")).unwrap(), 0) == picture(false));
        assert_eq!(objections.load(SeqCst), 1);
    }
}
