#![no_main]

//! The input is a query, a wall, and an overview that need not agree with the ground.

use std::io::Write;
use std::sync::Arc;

use vastmap_solid::bits::Bits;
use vastmap_solid::borders::Overview;
use vastmap_solid::path::{Need, Progress, Search, Store};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Bits::from_bytes(bytes);
    let Some(([x0, y0, x1, y1, radius, walls @ ..], overview)) = bytes.split_first_chunk::<12>()
    else {
        return;
    };
    let mut packed = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::none());
    packed.write_all(overview).unwrap();
    let overview = Arc::new(Overview::from_bytes(&packed.finish().unwrap()).unwrap_or_default());
    let mut bits = Bits::CLEAR;
    let [x, top, bottom, y, left, right, stride] = walls.map(usize::from);
    (top..=bottom).for_each(|y| bits.set(x, y, true));
    (left..=right)
        .step_by(stride + 1)
        .for_each(|x| bits.set(x, y, true));
    let (bits, store) = (Arc::new(bits), Arc::new(Store::new([1200, 700], 0)));
    let [from, to] = [[x0, y0], [x1, y1]].map(|[x, y]| [f64::from(*x) * 4.7, f64::from(*y) * 2.75]);
    let mut search = Search::new(&store, from, to, f64::from(*radius) / 4.0);
    loop {
        match search.advance() {
            Progress::Busy => {}
            Progress::Done(_) => return,
            Progress::Needs(needs) => needs.into_iter().for_each(|need| match need {
                Need::Tile(tile) => store.put_tile(tile, bits.clone()),
                Need::Overview(place) => store.put_overview(place, overview.clone()),
            }),
        }
    }
});
