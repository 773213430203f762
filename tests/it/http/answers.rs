//! The ways in which real hosts differ from a textbook server.

use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use flate2::{Compression, write::GzEncoder};
use tempfile::{TempDir, tempdir};
use vastmap::{ErrorKind, Http, Image, Layout, Map, Slicer, Transport};

use super::server::{contents, file, range, response, serve, serve_with};
use super::{TILE, site};
use crate::support::{level, noise, slice};

const PAGE: &[u8] = b"\n<!DOCTYPE html><title>Back soon</title>";

fn site_without_manifests() -> TempDir {
    let site = site();
    let cocos = Slicer::new().tile_size(32).layout(Layout::Cocos);
    slice(
        &cocos,
        &noise(128, 96, false, 1),
        &site.path().join("cocos"),
    )
    .unwrap();
    for folder in ["xyz", "cocos"] {
        std::fs::remove_file(site.path().join(folder).join("map.json")).unwrap();
    }
    site
}

/// An archive that ends within the first range that is asked for, and its picture.
fn small_archive() -> (TempDir, Image) {
    let folder = tempdir().unwrap();
    let picture = noise(40, 30, false, 2);
    let path = folder.path().join("m.pmtiles");
    slice(&Slicer::new().tile_size(16), &picture, &path).unwrap();
    // The slicer pads the root directory, which other tools do not.
    let padded = std::fs::read(&path).unwrap();
    let mut bytes = padded[..127].to_vec();
    for field in [8, 24, 40, 56] {
        let (numbers, _) = padded[field..].as_chunks();
        let [start, length] = [0, 1].map(|index| u64::from_le_bytes(numbers[index]) as usize);
        let moved_to = bytes.len() as u64;
        bytes[field..field + 8].copy_from_slice(&moved_to.to_le_bytes());
        bytes.extend(&padded[start..start + length]);
    }
    assert!(bytes.len() < 16384);
    std::fs::write(path, bytes).unwrap();
    (folder, picture)
}

fn file_or(root: &Path, head: &str, absent: Vec<u8>) -> Vec<u8> {
    contents(root, head).map_or(absent, |_| file(root, head, 0))
}

#[test]
fn a_layout_is_recognised_where_an_absent_file_is_a_403_or_a_page() {
    for (status, body) in [("403 Forbidden", &b""[..]), ("200 OK", PAGE)] {
        let site = site_without_manifests();
        let (url, _) = serve(move |head| file_or(site.path(), head, response(status, "", body)));
        for name in ["xyz", "cocos", "my grid", "m.dzi"] {
            let map = Map::open(format!("{url}/{name}")).unwrap();
            assert!(level(&map, 0) == noise(128, 96, false, 1), "{name}");
        }
        let error = Map::open(format!("{url}/nothing")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Refused);
    }
}

#[test]
fn a_brief_403_is_not_taken_for_the_edge_of_the_map() {
    for absent in ["403 Forbidden", "404 Not Found"] {
        let site = site_without_manifests();
        let has_refused = AtomicBool::new(false);
        let (url, _) = serve(move |head| {
            if head.contains("/map2_0.png ") && !has_refused.swap(true, SeqCst) {
                return response("403 Forbidden", "", b"");
            }
            file_or(site.path(), head, response(absent, "", b""))
        });
        let error = Map::open(format!("{url}/cocos")).unwrap_err();
        assert!(error.to_string().contains("map2_0.png"), "{error}");
        let map = Map::open(format!("{url}/cocos")).unwrap();
        assert_eq!(map.pyramid().size(), [128, 96]);
    }
}

#[test]
fn files_that_are_stored_gzipped_are_read() {
    let site = site();
    let (url, _) = serve(move |head| match contents(site.path(), head) {
        Some(bytes) if !head.contains("accept-encoding: identity") => {
            let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
            packed.write_all(&bytes).unwrap();
            response(
                "200 OK",
                "Content-Encoding: gzip\r\n",
                &packed.finish().unwrap(),
            )
        }
        _ => file(site.path(), head, 0),
    });
    for name in ["my grid", "m.dzi", "m.pmtiles"] {
        let map = Map::open(format!("{url}/{name}")).unwrap();
        assert!(level(&map, 0) == noise(128, 96, false, 1), "{name}");
    }
}

#[test]
fn a_small_archive_opens_where_a_range_past_its_end_is_a_416() {
    for states_length in [true, false] {
        let (folder, picture) = small_archive();
        let (url, _) = serve(move |head| {
            let length = contents(folder.path(), head).unwrap().len();
            if range(head).is_none_or(|[_, last]| last < length) {
                return file(folder.path(), head, 0);
            }
            let header = format!("Content-Range: bytes */{length}\r\n");
            let header = if states_length { &header } else { "" };
            response("416 Range Not Satisfiable", header, b"too far")
        });
        assert!(level(&Map::open(format!("{url}/m.pmtiles")).unwrap(), 0) == picture);
    }
}

#[test]
fn a_small_archive_needs_no_ranges() {
    let (folder, picture) = small_archive();
    let (url, _) =
        serve(move |head| response("200 OK", "", &contents(folder.path(), head).unwrap()));
    assert!(level(&Map::open(format!("{url}/m.pmtiles")).unwrap(), 0) == picture);
}

#[test]
fn a_200_that_carries_just_the_range_is_read() {
    for states_range in [true, false] {
        let site = site();
        let (url, _) = serve(move |head| {
            let bytes = contents(site.path(), head).unwrap();
            let [first, last] = range(head).unwrap();
            let header = format!("Content-Range: bytes {first}-{last}/{}\r\n", bytes.len());
            let header = if states_range { &header } else { "" };
            response("200 OK", header, &bytes[first..=last])
        });
        let map = Map::open(format!("{url}/m.pmtiles")).unwrap();
        assert!(level(&map, 0) == noise(128, 96, false, 1));
    }
}

#[test]
fn another_range_than_was_asked_for_is_refused() {
    let header = "Content-Range: bytes 0-3/99\r\n";
    let (url, _) = serve(move |_| response("206 Partial Content", header, b"abcd"));
    let error = Http::new(&url).read("file", 4..8).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
}

#[test]
fn a_download_that_makes_progress_outlasts_the_timeout() {
    let (url, _) = serve_with(None, |_, stream| {
        response("200 OK", "", &[7; 20]).chunks(2).all(|piece| {
            std::thread::sleep(Duration::from_millis(100));
            stream.write_all(piece).is_ok()
        })
    });
    let http = Http::new(&url).timeout(Duration::from_secs(2));
    assert_eq!(http.read_all("file", 99).unwrap(), [7; 20]);
}

#[test]
fn a_web_page_in_place_of_a_tile_is_named() {
    let site = site();
    let (url, _) = serve(move |head| match head.contains("1_1.png") {
        true => response("200 OK", "", PAGE),
        false => file(site.path(), head, 0),
    });
    let map = Map::open(format!("{url}/my grid")).unwrap();
    let message = map.read_tile(TILE).unwrap_err().to_string();
    assert!(message.contains("0/1_1.png") && message.contains("web page"));
}

#[test]
fn a_wrong_url_on_a_one_page_site_is_not_taken_for_a_damaged_map() {
    let pages = [
        "<script type=\"module\" src=\"/@vite/client\"></script>\n<body></body>",
        "\u{feff}<!doctype html><title>Game</title>",
        "<!-- A licence that is longer than all the bytes which are read to see whether a file is there. -->\r\n<html>",
        "<BODY style=\"margin:0\">",
    ];
    for page in pages {
        let (url, _) = serve(move |_| response("200 OK", "", page.as_bytes()));
        let message = Map::open(format!("{url}/typo")).unwrap_err().to_string();
        assert!(message.contains("web page"), "{message}");
    }
}

#[test]
fn xml_that_starts_as_a_web_page_might_is_served_as_a_file() {
    let files = [
        "<plist version=\"1.0\"/>",
        "<!DOCTYPE plist><plist/>",
        "<!-- <html> --><Image/>",
    ];
    for text in files {
        let (url, _) = serve(move |_| response("200 OK", "", text.as_bytes()));
        let message = Map::open(format!("{url}/m.dzi")).unwrap_err().to_string();
        assert!(!message.contains("web page"), "{message}");
    }
}

#[test]
fn a_password_is_sent_and_is_in_no_message() {
    let site = site();
    std::fs::remove_file(site.path().join("my grid/0/1_1.png")).unwrap();
    let (url, _) = serve(move |head| match head.contains("authorization: basic ") {
        true => file(site.path(), head, 0),
        false => response("401 Unauthorized", "", b""),
    });
    let with = |password: &str| url.replace("://", &format!("://ann:{password}@"));
    let base = with("hunter2");
    let map = Map::open(format!("{base}/my grid")).unwrap();
    let mut texts = vec![
        map.read_tile(TILE).unwrap_err().to_string(),
        format!("{:?}", Http::new(&base)),
        Slicer::new().slice(&base, &base).unwrap_err().to_string(),
    ];
    for base in [
        "hunter2",
        "hunter2@hunter2",
        "hunter2/hunter2",
        "hunter2#hunter2",
    ]
    .map(with)
    {
        texts.push(
            Map::open(format!("{base}/nothing"))
                .unwrap_err()
                .to_string(),
        );
        texts.push(
            Image::open(format!("{base}/a.png"))
                .unwrap_err()
                .to_string(),
        );
    }
    #[cfg(feature = "cli")]
    for command in ["verify", "info"] {
        let mut vastmap = crate::support::vastmap_command();
        let output = vastmap.arg(command).arg(format!("{base}/my grid")).output();
        let output = output.unwrap();
        texts.push(String::from_utf8([output.stdout, output.stderr].concat()).unwrap());
    }
    assert!(texts[0].contains("***@127.0.0.1"), "{}", texts[0]);
    for text in texts {
        assert!(!text.contains("hunter2"), "{text}");
    }
}
