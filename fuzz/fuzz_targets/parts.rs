#![no_main]

//! The input is a level's parts, between zero bytes: its reach, its pages of objects, of the index and of props, and one more piece.
//! That is tried as a page of the table, as the end of a tile with channels, and as a save of props. All get hashes that fit, which
//! no fuzzer would find.

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use vastmap::{
    CameraId, Error, ErrorKind, Map, MapSettings, Query, Rect, Region, Result, Stage, Transport,
    View,
};
use xxhash_rust::xxh3::xxh3_64;

const TILE: &[u8] = include_bytes!("../../tests/fixtures/v3/level/0/0_0.png");
static SHEET: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, 256, 256)
        .write_header()
        .unwrap();
    writer.write_image_data(&[99; 256 * 256]).unwrap();
    writer.finish().unwrap();
    file
});

struct Files(HashMap<String, Vec<u8>>);

impl Transport for Files {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let tile = name.ends_with(".png").then_some(TILE);
        let bytes = self.0.get(name).map(Vec::as_slice).or(tile);
        let bytes = bytes.ok_or_else(|| Error::new(ErrorKind::NotFound, "no such file"))?;
        let clip = |at: u64| at.min(bytes.len() as u64) as usize;
        Ok(bytes[clip(range.start)..clip(range.end)].to_vec())
    }
}

fn gzip(text: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    packed.write_all(text).unwrap();
    packed.finish().unwrap()
}

fn open(reach: &str, pages: [&[u8]; 3], last: &[u8]) -> Result<Map> {
    let mut files = HashMap::new();
    let mut store = |blob: Vec<u8>| {
        let (hash, length) = (xxh3_64(&blob), blob.len() as u32);
        files.insert(format!("parts/{hash:016x}.bin"), blob);
        (hash, length)
    };
    let blobs = pages
        .map(gzip)
        .into_iter()
        .chain([SHEET.clone(), SHEET.clone()]);
    let mut table = Vec::new();
    for (kind, blob) in (0..).zip(blobs) {
        let (hash, length) = store(blob);
        table.extend(
            [
                &[kind][..],
                &[0; 9],
                &hash.to_le_bytes(),
                &[0; 8],
                &length.to_le_bytes(),
            ]
            .concat(),
        );
    }
    if last.len().is_multiple_of(30) {
        table.extend(last);
    }
    let (root, length) = store(table);
    let manifest = format!(
        r#"{{"vastmap":3,"layout":"grid","width":60,"height":12,"tile_size":16,"gutter":1,"levels":4,"format":"png",
        "channels":["normal"],"parts":{{"root":"{root:016x}","root_length":{length},"depth":1,
        "objects":{{"count":1,"reach":{reach},"buckets":1}},"props":{{"count":1,"reach":{reach},"pictures":1,"sheets":1}}}}}}"#
    );
    files.insert("map.json".into(), manifest.into_bytes());
    files.insert("0/1_0.png".into(), [TILE, last].concat());
    Map::from_transport(Files(files), "map.json")
}

fn play(map: Map, records: &[u8]) {
    let mut save = [b"vastprop\x01\0\0\0", records].concat();
    save.extend(xxh3_64(&save).to_le_bytes());
    let mut stage = Stage::builder().deterministic(true).build();
    let level = stage.add(MapSettings::new(map));
    stage.restore_props(level, &save);
    stage.find(level, Query::Name("start".into()));
    for frame in 0..16 {
        let zoom = if frame < 10 { 1.0 } else { 0.2 };
        stage.set_camera(
            CameraId::MAIN,
            View::new([30.0, 6.0], zoom, [64, 16]).into(),
        );
        stage.advance(Duration::from_millis(40));
        stage.update(|_| ());
        stage.fade_props(level, Rect::square([20.0, 3.0], 3.0), 0.5);
        if let Some(prop) = stage
            .props_in(level, Rect::square([40.0, 6.0], 9.0))
            .first()
        {
            stage.remove_prop(level, prop.id);
        }
        let _ = stage.props(level, CameraId::MAIN).count();
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut pieces = bytes.splitn(5, |byte| *byte == 0);
    let [reach, objects, index, props, last] = [(); 5].map(|()| pieces.next().unwrap_or_default());
    if let Ok(map) = open(
        &String::from_utf8_lossy(reach),
        [objects, index, props],
        last,
    ) {
        let _ = (
            map.objects(None),
            map.with_props().read_region(0, Region::new(0, 0, 28, 12)),
        );
        play(map, last);
    }
});
