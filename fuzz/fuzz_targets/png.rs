//! Our PNG reader against the png crate. The input is a shape and a zlib stream, which get sound chunks around them.

#![no_main]

use std::io::Cursor;

use vastmap::Image;

fn file(width: u8, height: u8, has_alpha: bool, stream: &[u8]) -> Option<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width.into(), height.into());
    encoder.set_color([png::ColorType::Rgb, png::ColorType::Rgba][usize::from(has_alpha)]);
    let mut writer = encoder.write_header().ok()?;
    writer.write_chunk(png::chunk::IDAT, stream).ok()?;
    drop(writer);
    Some(file)
}

fn by_the_crate(file: &[u8]) -> Option<Vec<u8>> {
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().ok()?;
    let mut pixels = vec![0; reader.output_buffer_size()?];
    reader.next_frame(&mut pixels).ok()?;
    Some(pixels)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let &[width, height, alpha, ref stream @ ..] = bytes else {
        return;
    };
    let channels = 3 + usize::from(alpha % 2);
    let Some(file) = file(width, height, channels == 4, stream) else {
        return;
    };
    if let (Ok(ours), Some(theirs)) = (Image::decode(&file), by_the_crate(&file)) {
        let pixels = ours.pixels().chunks(4);
        assert!(pixels.flat_map(|pixel| &pixel[..channels]).eq(&theirs));
    }
});
