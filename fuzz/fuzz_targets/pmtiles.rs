#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let small =
        vastmap_fuzz::map("m.pmtiles", bytes).filter(|map| map.pyramid().tile_count() < 400);
    drop(small.map(|map| map.verify()));
});
