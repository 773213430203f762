#![no_main]

use vastmap::{Blend, Canvas, Image, Pyramid};

const HEADER: usize = 44;

// The input is a save's sheets. It gets a header and a checksum that fit, which no fuzzer would find.
libfuzzer_sys::fuzz_target!(|sheets: &[u8]| {
    let pyramid = Pyramid::new(200, 150, 64).unwrap();
    let mut canvas = Canvas::filled(pyramid, [10, 20, 30, 255]);
    let _ = canvas.restore_bytes(sheets);
    let mut save = [&canvas.snapshot().to_bytes()[..HEADER], sheets].concat();
    // Version 3 reads all of version 2, and then changes to the solid ground.
    save[8] = 3;
    save.extend(xxhash_rust::xxh3::xxh3_64(&save).to_le_bytes());
    if canvas.restore_bytes(&save).is_err() {
        return;
    }
    let stamp = Image::from_fn(9, 9, |x, _| [1, 2, 3, 28 * x as u8]);
    canvas.draw(&stamp, [60, 60], Blend::Over);
    let top = pyramid.top().unwrap();
    let before = canvas.map().read_tile(top).unwrap();
    canvas.restore_bytes(&canvas.snapshot().to_bytes()).unwrap();
    assert!(canvas.map().read_tile(top).unwrap() == before);
});
