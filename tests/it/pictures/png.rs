//! Our PNG reader, held to the png crate.

use std::io::{Cursor, Write};

use tempfile::tempdir;
use vastmap::{Image, Map, Slicer, TileFormat};

use super::read;
use crate::support::level;

/// A PNG whose rows have random filters and residuals, and whose data is cut into chunks anywhere.
struct Parts {
    size: [u32; 2],
    channels: usize,
    stream: Vec<u8>,
}

impl Parts {
    fn new(random: &mut fastrand::Rng, size: [u32; 2]) -> Self {
        let channels = random.usize(3..=4);
        let spread = 1 << random.u32(..=8);
        let compression = flate2::Compression::new(random.u32(..=6));
        let mut stream = flate2::write::ZlibEncoder::new(Vec::new(), compression);
        for _ in 0..size[1] {
            let mut row = vec![random.u8(..5)];
            row.extend((0..size[0] as usize * channels).map(|_| random.u32(..spread) as u8));
            stream.write_all(&row).unwrap();
        }
        Self {
            size,
            channels,
            stream: stream.finish().unwrap(),
        }
    }

    fn file(&self, random: &mut fastrand::Rng) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.size[0], self.size[1]);
        encoder.set_color([png::ColorType::Rgb, png::ColorType::Rgba][self.channels - 3]);
        let mut writer = encoder.write_header().unwrap();
        writer
            .write_chunk(png::chunk::tEXt, b"Title\0IDAT")
            .unwrap();
        let mut rest = self.stream.as_slice();
        while !rest.is_empty() {
            let chunk = rest.split_off(..random.usize(..=rest.len())).unwrap();
            writer.write_chunk(png::chunk::IDAT, chunk).unwrap();
        }
        drop(writer);
        file
    }
}

fn by_the_crate(file: &[u8]) -> Option<Image> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::ALPHA);
    let mut reader = decoder.read_info().ok()?;
    let mut pixels = vec![0; reader.output_buffer_size()?];
    let frame = reader.next_frame(&mut pixels).ok()?;
    if frame.color_type == png::ColorType::Rgb {
        pixels = pixels
            .chunks(3)
            .flat_map(|rgb| [rgb[0], rgb[1], rgb[2], 255])
            .collect();
    }
    Image::from_pixels(frame.width, frame.height, pixels).ok()
}

#[test]
fn any_filters_and_chunks_give_the_crates_pixels() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..200 {
        let size = [random.u32(1..80), random.u32(1..50)];
        let file = Parts::new(&mut random, size).file(&mut random);
        let expected = by_the_crate(&file).unwrap();
        assert!(Image::decode(&file).unwrap() == expected, "round {round}");
        assert!(round % 10 > 0 || read(&file).unwrap().0 == expected);
    }
}

#[test]
fn a_png_that_is_inflated_on_another_thread_is_exact_or_refused() {
    let mut random = fastrand::Rng::with_seed(2);
    let file = Parts::new(&mut random, [900, 211]).file(&mut random);
    let folder = tempdir().unwrap();
    let input = folder.path().join("a.png");
    let slicer = Slicer::new().format(TileFormat::Qoi).threads(3);

    std::fs::write(&input, &file).unwrap();
    let sliced = slicer.slice(&input, folder.path().join("m")).unwrap();
    assert!(level(&Map::open(sliced.path).unwrap(), 0) == by_the_crate(&file).unwrap());

    std::fs::write(&input, &file[..file.len() * 3 / 4]).unwrap();
    let error = slicer.slice(&input, folder.path().join("m")).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("a.png: the PNG is damaged or cut short"),
        "{error}"
    );
}

#[test]
fn a_changed_byte_is_refused_or_changes_no_pixel() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..5 {
        let file = Parts::new(&mut random, [9, 20]).file(&mut random);
        let expected = Image::decode(&file).unwrap();
        for position in 0..file.len() {
            let mut damaged = file.clone();
            damaged[position] ^= 1 << random.u8(..8);
            for file in [&damaged, &file[..position]] {
                assert!(
                    Image::decode(file)
                        .ok()
                        .is_none_or(|found| found == expected),
                    "{position}"
                );
            }
        }
    }
}

#[test]
fn damage_behind_sound_checksums_gives_the_crates_pixels_or_an_error() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut both_read = 0;
    for round in 0..3000 {
        let mut parts = Parts::new(&mut random, [11, 18]);
        let position = random.usize(..parts.stream.len());
        parts.stream[position] = random.u8(..);
        let file = parts.file(&mut random);
        match (Image::decode(&file), by_the_crate(&file)) {
            (Ok(found), Some(expected)) => {
                assert!(found == expected, "round {round}");
                both_read += 1;
            }
            (Err(error), _) => assert!(!error.to_string().contains("panicked"), "{error}"),
            // The crate also minds what follows the last row.
            (Ok(_), None) => {
                let mut rows = vec![0; 18 * (1 + 11 * parts.channels)];
                let mut zlib = flate2::Decompress::new(false);
                let _ =
                    zlib.decompress(&parts.stream[2..], &mut rows, flate2::FlushDecompress::None);
                assert_eq!(zlib.total_out(), rows.len() as u64, "round {round}");
            }
        }
    }
    assert!(both_read > 300);
}
