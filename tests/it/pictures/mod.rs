//! Picture files as tools really write them.

mod jpeg;
mod png;
mod tiff;

use std::error::Error as _;

use tempfile::tempdir;
use vastmap::{ErrorKind, Image, Map, Result, Slicer, TileFormat};

use crate::support::{difference, level, linear_ramp, noise};

/// What the slicer reads in a file, and its warnings.
fn read(bytes: &[u8]) -> Result<(Image, Vec<String>)> {
    let folder = tempdir().unwrap();
    let input = folder.path().join("input");
    std::fs::write(&input, bytes).unwrap();
    let slicer = Slicer::new()
        .format(TileFormat::Qoi)
        .threads(1)
        .max_memory(8 << 20);
    let sliced = slicer.slice(input, folder.path().join("m"))?;
    Ok((level(&Map::open(sliced.path).unwrap(), 0), sliced.warnings))
}

fn png_of(picture: &Image) -> Vec<u8> {
    let folder = tempdir().unwrap();
    picture.save_png(folder.path().join("a.png")).unwrap();
    std::fs::read(folder.path().join("a.png")).unwrap()
}

#[test]
fn a_profile_is_applied_before_16_bits_are_narrowed() {
    let (file, expected) = linear_ramp();
    assert!(difference(&read(&file).unwrap().0, &expected) <= 1);
}

#[test]
fn a_known_format_that_is_not_read_is_named_and_not_called_damaged() {
    let png = png_of(&noise(4, 4, false, 1));
    let apple = [
        &png[..8],
        b"\0\0\0\x04CgBI\x50\0\x20\x06\x2C\xB8\x77\x66",
        &png[8..],
    ]
    .concat();
    for (file, name) in [
        (&apple[..], "Apple"),
        (b"DDS \x7C\0\0\0", "DDS"),
        (b"\0\0\0\x1Cftypavif", "AVIF"),
    ] {
        for error in [read(file).unwrap_err(), Image::decode(file).unwrap_err()] {
            assert!(
                error.kind() == ErrorKind::Unsupported && error.to_string().contains(name),
                "{error}"
            );
        }
    }
}

#[test]
fn no_damage_shows_a_debug_value_and_the_decoders_error_is_the_source() {
    let picture = noise(8, 8, false, 1);
    for file in [png_of(&picture), jpeg::encode(&picture, false)] {
        let mut sources = 0;
        for position in 4..file.len() {
            let mut damaged = file.clone();
            damaged[position] ^= 0x51;
            if let Err(error) = Image::decode(&damaged) {
                assert!(!error.to_string().contains(['{', '"', '[']), "{error}");
                sources += usize::from(error.source().is_some());
            }
        }
        assert!(sources > 20);
    }
    let absent = Image::open("there is no such file").unwrap_err();
    assert!(absent.source().unwrap().is::<std::io::Error>());
}
