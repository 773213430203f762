//! Pictures, sources and folders for the tests.
#![allow(dead_code, reason = "some helpers serve only some features")]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use vastmap::{
    Cancel, Image, Map, Pyramid, Region, Result, Streamer, TileData, TileId, TileSource,
};

pub const FRAME: Duration = Duration::from_micros(16_667);
pub const LONG: Duration = Duration::from_secs(60);

pub fn noise(width: u32, height: u32, alpha: bool, seed: u64) -> Image {
    let mut random = fastrand::Rng::with_seed(seed);
    Image::from_fn(width, height, |_, _| {
        let [r, g, b, a] = random.u32(..).to_le_bytes();
        [
            r,
            g,
            b,
            if alpha {
                [0, 255, a, a][random.usize(..4)]
            } else {
                255
            },
        ]
    })
}

pub fn gradient(width: u32, height: u32) -> Image {
    Image::from_fn(width, height, |x, y| {
        [
            (x * 255 / width) as u8,
            (y * 255 / height) as u8,
            ((x + y) * 255 / (width + height)) as u8,
            255,
        ]
    })
}

pub fn level(map: &Map, level: u8) -> Image {
    let [width, height] = map.pyramid().level_size(level);
    map.read_region(level, Region::new(0, 0, width, height))
        .unwrap()
}

pub fn difference(a: &Image, b: &Image) -> u8 {
    assert_eq!(a.size(), b.size());
    a.pixels()
        .iter()
        .zip(b.pixels())
        .map(|(a, b)| a.abs_diff(*b))
        .max()
        .unwrap()
}

#[cfg(feature = "slice")]
pub fn slice(slicer: &vastmap::Slicer, picture: &Image, output: &Path) -> Result<Map> {
    let fill = |first_row: u32, rows: &mut [u8]| {
        rows.copy_from_slice(
            &picture.pixels()[(first_row * picture.width()) as usize * 4..][..rows.len()],
        );
        Ok(())
    };
    slicer.slice_rows(picture.size(), fill, output)?;
    Map::open(output)
}

/// Every file under a folder, by its relative name.
pub fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap())
    {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            found.extend(
                files(&entry.path())
                    .into_iter()
                    .map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)),
            );
        } else {
            found.insert(name, std::fs::read(entry.path()).unwrap());
        }
    }
    found
}

pub fn corpus(name: &str) -> PathBuf {
    let path =
        Path::new(&std::env::var_os("VASTMAP_CORPUS").expect("set VASTMAP_CORPUS")).join(name);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// Updates a streamer on real threads until `is_done`.
pub fn update_until(
    streamer: &mut Streamer<TileId>,
    mut is_done: impl FnMut(&Streamer<TileId>) -> bool,
) {
    let began = std::time::Instant::now();
    loop {
        streamer.update(|tile| tile.id());
        if is_done(streamer) {
            return;
        }
        assert!(began.elapsed() < LONG, "{streamer:?}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub struct Source<F>(pub F);

impl<F: Fn(TileId, &Cancel) -> Result<TileData> + Send + Sync + 'static> TileSource for Source<F> {
    fn load(&self, tile: TileId, cancel: &Cancel) -> Result<TileData> {
        self.0(tile, cancel)
    }
}

pub fn map_of(
    pyramid: Pyramid,
    load: impl Fn(TileId, &Cancel) -> Result<TileData> + Send + Sync + 'static,
) -> Map {
    Map::from_source(pyramid, Source(load))
}

/// An opaque tile whose colour is its id.
pub fn marked(tile: TileId, side: u32) -> TileData {
    let (column, row) = (tile.column.to_le_bytes(), tile.row.to_le_bytes());
    let pixels = [
        [column[0], row[0], tile.level, 255],
        [column[1], row[1], column[2] ^ row[2], 255],
    ];
    TileData::Pixels(
        Image::from_pixels(
            side,
            side,
            pixels.as_flattened().repeat((side * side / 2) as usize),
        )
        .unwrap(),
    )
}

pub fn marked_map(width: u32, height: u32, side: u32) -> Map {
    map_of(
        Pyramid::new(width, height, side).unwrap(),
        move |tile, _| Ok(marked(tile, side)),
    )
}
