#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(vastmap_fuzz::map("map.json", bytes)));
