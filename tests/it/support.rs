//! Pictures, sources and folders for the tests.
#![allow(dead_code, reason = "some helpers serve only some features")]

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use vastmap::{
    Cancel, Error, ErrorKind, Image, Map, Pyramid, Region, Result, Streamer, TileData, TileId,
    TileSource, Transport,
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

/// Files that cannot be listed, as on a server.
pub struct Pak(pub BTreeMap<String, Vec<u8>>);

impl Transport for Pak {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let file = self
            .0
            .get(name)
            .ok_or_else(|| Error::new(ErrorKind::NotFound, "not in the pak"))?;
        Ok(file
            .iter()
            .skip(range.start as usize)
            .take((range.end - range.start) as usize)
            .copied()
            .collect())
    }
}

/// A 16-bit PNG of every sRGB grey in linear light, with its profile, and those greys.
#[cfg(feature = "slice")]
pub fn linear_ramp() -> (Vec<u8>, Image) {
    let mut profile = moxcms::ColorProfile::new_srgb();
    let linear = Some(moxcms::ToneReprCurve::Lut(Vec::new()));
    profile.red_trc = linear.clone();
    profile.green_trc = linear.clone();
    profile.blue_trc = linear;
    profile.cicp = None;
    let samples = (0..=255).flat_map(|grey| {
        let share = f64::from(grey) / 255.0;
        let light = if share <= 0.04045 {
            share / 12.92
        } else {
            ((share + 0.055) / 1.055).powf(2.4)
        };
        let sample = (light * 65535.0).round() as u16;
        [sample, sample, sample, 0x8080]
            .map(u16::to_be_bytes)
            .concat()
    });
    let mut info = png::Info::with_size(256, 1);
    info.color_type = png::ColorType::Rgba;
    info.bit_depth = png::BitDepth::Sixteen;
    info.icc_profile = Some(profile.encode().unwrap().into());
    let mut file = Vec::new();
    let mut writer = png::Encoder::with_info(&mut file, info)
        .unwrap()
        .write_header()
        .unwrap();
    writer
        .write_image_data(&samples.collect::<Vec<u8>>())
        .unwrap();
    writer.finish().unwrap();
    (
        file,
        Image::from_fn(256, 1, |x, _| [x as u8, x as u8, x as u8, 128]),
    )
}

/// The built command, under the emulator that runs these tests if there is one.
#[cfg(feature = "cli")]
pub fn vastmap_command() -> std::process::Command {
    let program = env!("CARGO_BIN_EXE_vastmap");
    let Some(emulator) = std::env::var_os("VASTMAP_TEST_EMULATOR") else {
        return std::process::Command::new(program);
    };
    let mut command = std::process::Command::new(emulator);
    command.arg(program);
    command
}
