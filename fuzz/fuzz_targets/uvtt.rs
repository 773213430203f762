#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| vastmap_fuzz::slice("a.uvtt", bytes));
