//! The HTTP transport, against a small server on loopback.

mod answers;
mod cache;
mod hops;
mod patches;
mod server;
mod streaming;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use tempfile::{TempDir, tempdir};
use vastmap::{ErrorKind, Http, Layout, Map, Slicer, TileId};

use self::server::{file, response, serve};
use crate::support::{level, noise, slice};

const TILE: TileId = TileId::new(0, 1, 1);

fn site() -> TempDir {
    let folder = tempdir().unwrap();
    for (layout, name) in [
        (Layout::Grid, "my grid"),
        (Layout::Xyz, "xyz"),
        (Layout::DeepZoom, "m.dzi"),
        (Layout::PmTiles, "m.pmtiles"),
    ] {
        slice(
            &Slicer::new().tile_size(32).layout(layout),
            &noise(128, 96, false, 1),
            &folder.path().join(name),
        )
        .unwrap();
    }
    folder
}

#[test]
fn every_layout_opens_by_url_over_kept_connections() {
    let site = site();
    let (url, connections) =
        serve(
            move |head| match head.split(' ').nth(1).unwrap().strip_prefix("/old") {
                Some(path) => response("302 Found", &format!("Location: {path}\r\n"), b""),
                None => file(site.path(), head, 0),
            },
        );
    for name in [
        "my%20grid",
        "my grid/map.json",
        "xyz/",
        "m.dzi",
        "m.pmtiles?key=1",
        "old/m.pmtiles",
    ] {
        let map = Map::open(format!("{url}/{name}")).unwrap();
        assert!(level(&map, 0) == noise(128, 96, false, 1), "{name}");
        let before = connections.load(SeqCst);
        (0..20).for_each(|_| drop(map.read_tile(TILE).unwrap()));
        assert_eq!(connections.load(SeqCst), before, "{name}");
    }
    assert_eq!(
        Map::open(format!("{url}/nothing")).unwrap_err().kind(),
        ErrorKind::NotFound
    );
}

#[test]
fn headers_are_sent() {
    let site = site();
    let (url, _) = serve(move |head| {
        if head.contains("x-key: 7") {
            file(site.path(), head, 0)
        } else {
            response("403 Forbidden", "", b"")
        }
    });
    assert_eq!(
        Map::open(format!("{url}/xyz")).unwrap_err().kind(),
        ErrorKind::Refused
    );
    assert!(
        Map::from_transport(Http::new(&url).header("X-Key", "7"), "xyz")
            .unwrap()
            .read_tile(TILE)
            .is_ok()
    );
}

#[test]
fn lasting_and_passing_failures_are_told_apart() {
    type Answer = fn() -> Vec<u8>;
    let answers: [(Answer, ErrorKind); 7] = [
        (|| response("404 Not Found", "", b""), ErrorKind::NotFound),
        (|| response("503 Busy", "", b""), ErrorKind::Unavailable),
        (
            || response("429 Slow Down", "Retry-After: 7\r\n", b""),
            ErrorKind::Unavailable,
        ),
        (Vec::new, ErrorKind::Unavailable),
        (
            || b"HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\nand then silence".to_vec(),
            ErrorKind::Unavailable,
        ),
        (
            || response("200 OK", "", &vec![0; 3 << 20]),
            ErrorKind::Limit,
        ),
        (
            || response("302 Found", "Location: 1_1.png\r\n", b""),
            ErrorKind::Refused,
        ),
    ];
    for (answer, kind) in answers {
        let site = site();
        let (url, _) = serve(move |head| {
            if head.contains("1_1.png") {
                answer()
            } else {
                file(site.path(), head, 0)
            }
        });
        let error = Map::from_transport(Http::new(&url).timeout(Duration::from_secs(3)), "my grid")
            .unwrap()
            .read_tile(TILE)
            .unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert!(error.to_string().contains("0/1_1.png"));
    }
}

#[test]
fn a_server_that_ignores_range_is_named() {
    let site = site();
    let (url, _) = serve(move |head| file(site.path(), &head.replace("range:", "other:"), 0));
    assert!(
        Map::open(format!("{url}/m.pmtiles"))
            .unwrap_err()
            .to_string()
            .contains("ignores Range")
    );
}

#[test]
fn a_new_etag_means_a_new_archive_only_if_its_description_has_changed() {
    let (site, version) = (site(), Arc::new(AtomicUsize::new(0)));
    let path = site.path().join("m.pmtiles");
    let tag = version.clone();
    let (url, _) = serve(move |head| file(site.path(), head, tag.load(SeqCst)));
    let map = Map::open(format!("{url}/m.pmtiles")).unwrap();
    version.store(1, SeqCst);
    map.read_tile(TILE).unwrap();

    let mut bytes = std::fs::read(&path).unwrap();
    let metadata = u64::from_le_bytes(bytes[24..32].try_into().unwrap());
    bytes[metadata as usize + 30] ^= 1;
    std::fs::write(path, bytes).unwrap();
    version.store(2, SeqCst);
    assert_eq!(map.read_tile(TILE).unwrap_err().kind(), ErrorKind::Replaced);
}
