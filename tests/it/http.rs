//! The HTTP transport, against a small server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use tempfile::{TempDir, tempdir};
use vastmap::{ErrorKind, Http, Layout, Map, Slicer, TileId};

use crate::support::{level, noise, slice};

const TILE: TileId = TileId::new(0, 1, 1);

/// `answer` gets a request's head in lower case, and returns the raw response; an empty one drops the connection.
/// Returns the base URL and the number of connections.
fn serve(answer: impl Fn(&str) -> Vec<u8> + Send + Sync + 'static) -> (String, Arc<AtomicUsize>) {
    let (listener, answer, connections) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        Arc::new(answer),
        Arc::new(AtomicUsize::new(0)),
    );
    let (url, count) = (
        format!("http://{}", listener.local_addr().unwrap()),
        connections.clone(),
    );
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            count.fetch_add(1, SeqCst);
            let (answer, mut lines) = (
                answer.clone(),
                BufReader::new(stream.try_clone().unwrap())
                    .lines()
                    .map_while(Result::ok),
            );
            std::thread::spawn(move || {
                loop {
                    let head = lines
                        .by_ref()
                        .take_while(|line| !line.is_empty())
                        .collect::<Vec<_>>()
                        .join("\n")
                        .to_lowercase();
                    let response = if head.is_empty() {
                        Vec::new()
                    } else {
                        answer(&head)
                    };
                    if response.is_empty() || stream.write_all(&response).is_err() {
                        break;
                    }
                }
            });
        }
    });
    (url, connections)
}

fn response(status: &str, headers: &str, body: &[u8]) -> Vec<u8> {
    [
        format!(
            "HTTP/1.1 {status}\r\n{headers}Content-Length: {}\r\n\r\n",
            body.len()
        )
        .as_bytes(),
        body,
    ]
    .concat()
}

fn file(root: &Path, head: &str, tag: usize) -> Vec<u8> {
    let name = head.split([' ', '?']).nth(1).unwrap()[1..].replace("%20", " ");
    let Ok(bytes) = std::fs::read(root.join(name)) else {
        return response("404 Not Found", "", b"no");
    };
    let Some(range) = head
        .lines()
        .find_map(|line| line.strip_prefix("range: bytes="))
    else {
        return response("200 OK", "", &bytes);
    };
    let (first, last) = range.split_once('-').unwrap();
    let (first, last) = (
        first.parse().unwrap(),
        last.parse::<usize>().unwrap().min(bytes.len() - 1),
    );
    response(
        "206 Partial Content",
        &format!(
            "ETag: \"{tag}\"\r\nContent-Range: bytes {first}-{last}/{}\r\n",
            bytes.len()
        ),
        &bytes[first..=last],
    )
}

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
    let answers: [(Answer, ErrorKind, Option<u64>); 7] = [
        (
            || response("404 Not Found", "", b""),
            ErrorKind::NotFound,
            None,
        ),
        (
            || response("503 Busy", "", b""),
            ErrorKind::Unavailable,
            None,
        ),
        (
            || response("429 Slow Down", "Retry-After: 7\r\n", b""),
            ErrorKind::Unavailable,
            Some(7),
        ),
        (Vec::new, ErrorKind::Unavailable, None),
        (
            || b"HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\nand then silence".to_vec(),
            ErrorKind::Unavailable,
            None,
        ),
        (
            || response("200 OK", "", &vec![0; 3 << 20]),
            ErrorKind::Limit,
            None,
        ),
        (
            || response("302 Found", "Location: 1_1.png\r\n", b""),
            ErrorKind::Refused,
            None,
        ),
    ];
    for (answer, kind, retry_after) in answers {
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
        assert_eq!(
            (error.kind(), error.retry_after().map(|time| time.as_secs())),
            (kind, retry_after),
            "{error}"
        );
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
fn an_archive_replaced_in_mid_stream_is_named() {
    let (site, version) = (site(), Arc::new(AtomicUsize::new(0)));
    let tag = version.clone();
    let (url, _) = serve(move |head| file(site.path(), head, tag.load(SeqCst)));
    let map = Map::open(format!("{url}/m.pmtiles")).unwrap();
    version.store(1, SeqCst);
    assert!(
        map.read_tile(TILE)
            .unwrap_err()
            .to_string()
            .contains("replaced on the server")
    );
}
