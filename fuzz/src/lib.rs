//! What the fuzz targets do with whatever parses.

use std::io::{Cursor, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use vastmap::atlas::{Atlas, Origin, Packer};
use vastmap::{
    Cancel, Effort, Error, ErrorKind, Image, Map, Region, Result, Slicer, Streamer, Transport, View,
};

const TILE: &[u8] = include_bytes!("../../tests/fixtures/v1/grid-png/0/0_0.png");

/// The file `name`, and the same tile under every other name.
struct Files(&'static str, Vec<u8>);

impl Transport for Files {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        assert!(
            !name.contains("..") && !name.starts_with('/'),
            "{name} is outside the map"
        );
        let bytes = match name {
            _ if name == self.0 => self.1.as_slice(),
            _ if name.contains('0') => TILE,
            _ => return Err(Error::new(ErrorKind::NotFound, "no such file")),
        };
        let clip = |at: u64| at.min(bytes.len() as u64) as usize;
        Ok(bytes[clip(range.start)..clip(range.end)].to_vec())
    }
}

/// Opens a description, then reads and streams the map's far corner.
pub fn map(name: &'static str, bytes: &[u8]) -> Option<Map> {
    let map = Map::from_transport(Files(name, bytes.to_vec()), name).ok()?;
    let pyramid = map.pyramid();
    let [width, height] = pyramid.level_size(pyramid.levels() / 2);
    let _ = (
        pyramid.tile_count(),
        map.read_region(
            pyramid.levels() / 2,
            Region::new(width - 1, height - 1, 1, 1),
        ),
    );

    let mut streamer = Streamer::builder()
        .deterministic(true)
        .prefetch(false)
        .build();
    let layer = streamer.add(&map).ok()?;
    streamer.set_wrap(layer, [true, false]);
    streamer.set_view(layer, View::new(pyramid.size().map(f64::from), 1.0, [3, 3]));
    let _ = streamer.wait(layer, Duration::from_secs(1), |_| ());
    let _ = (
        streamer.quads(layer).count(),
        streamer.patches(layer).count(),
    );
    Some(map)
}

/// Parses `start` and `bytes` as one file, then uses every frame. The start keeps the fuzzer on one format.
pub fn atlas(start: &str, bytes: &[u8]) {
    let Ok(atlas) = Atlas::from_bytes(&[start.as_bytes(), bytes].concat()) else {
        return;
    };
    let _ = (
        atlas.occupancy(),
        atlas
            .tags()
            .map(|tag| atlas.animation(tag).len())
            .sum::<usize>(),
    );
    for frame in atlas.frames() {
        assert!(atlas.frame(frame.name()).is_some());
        let _ = (
            frame.quad(),
            frame.anchoring(),
            frame.uv(Origin::BottomLeft),
        );
    }
    if let Ok(atlas) = atlas.with_images(|_| Ok(Image::new(16, 16))) {
        // A frame may claim an original of 16,384² px, which is allowed, and slow.
        for frame in atlas
            .frames()
            .iter()
            .filter(|frame| frame.source_size().iter().all(|&side| side <= 512))
        {
            atlas.sprite(frame).unwrap();
        }
    }
}

/// Slices the first rows of a file, which may refer to `t.png`, and to itself as `name`. Its length chooses whether
/// a layer is asked for, and whether as data, props, objects or solid ground.
pub fn slice(name: &str, bytes: &[u8]) {
    const MOST_STRIPS: u32 = 4;
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join(name);
    std::fs::write(&input, bytes).unwrap();
    std::fs::write(folder.path().join("t.png"), TILE).unwrap();

    let cancel = Cancel::new();
    let strips = AtomicU32::new(0);
    let mut slicer = Slicer::new()
        .threads(1)
        .effort(Effort::Fast)
        .max_memory(32 << 20);
    slicer = slicer.cancel(cancel.clone()).on_progress(move |_| {
        if strips.fetch_add(1, Ordering::Relaxed) == MOST_STRIPS {
            cancel.cancel();
        }
    });
    slicer = match bytes.len() % 7 {
        0 => slicer,
        1 => slicer.layer("a"),
        2 => slicer.data(true),
        3 => slicer.layer("a").data(true),
        4 => slicer.props("a").channel("normal", "a"),
        5 => slicer.solid("a"),
        _ => slicer.objects("a"),
    };
    let _ = slicer.survey(&input);
    let _ = slicer.slice(input, folder.path().join("out.pmtiles"));
}

/// Slices a Krita file whose description is the text before the first zero byte, and whose every layer and mask is the rest.
pub fn krita(bytes: &[u8]) {
    let mut parts = bytes.splitn(2, |byte| *byte == 0);
    let [document, tiles] = [(); 2].map(|()| parts.next().unwrap_or_default());
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [
        ("maindoc.xml", document),
        ("a/layers/l", tiles),
        ("a/layers/l.pixelselection", tiles),
        ("a/layers/l.pixelselection.defaultpixel", b"\x80"),
    ] {
        archive
            .start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(content).unwrap();
    }
    slice("a.kra", &archive.finish().unwrap().into_inner());
}

/// Adds an Aseprite file to a packer, if its canvas is small enough to be quick.
pub fn sprite(bytes: &[u8]) {
    if let [_, _, _, _, _, _, _, 0, _, 0, _, 0, ..] = bytes {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join("a.aseprite");
        std::fs::write(&input, bytes).unwrap();
        let _ = Packer::new().add_file(input);
    }
}
