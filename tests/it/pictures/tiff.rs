//! A few kinds of each TIFF feature, from a writer of our own. `tests/outside` has the matrix of other tools' files.

use std::io::Write;

use vastmap::{ErrorKind, Image, Region};

use super::read;
use crate::support::{difference, noise};

const LZW: u32 = 5;
const DEFLATE: u32 = 8;

/// An 8-bit RGB picture with one more band, which holds the picture's alpha.
#[derive(Clone, Copy)]
struct Kind {
    compression: u32,
    has_predictor: bool,
    is_planar: bool,
    /// The side of a tile, or else the picture is one strip.
    tile: Option<u32>,
    extra_sample: u32,
    is_bit_reversed: bool,
}

const PLAIN: Kind = Kind {
    compression: 1,
    has_predictor: false,
    is_planar: false,
    tile: None,
    extra_sample: 2,
    is_bit_reversed: false,
};

impl Kind {
    fn write(self, picture: &Image, more_tags: &[(u16, u32)]) -> Vec<u8> {
        let [width, height] = picture.size();
        let [chunk_width, chunk_height] = self.tile.map_or([width, height], |side| [side; 2]);
        let planes: &[&[usize]] = if self.is_planar {
            &[&[0], &[1], &[2], &[3]]
        } else {
            &[&[0, 1, 2, 3]]
        };
        let mut file = b"II*\0\0\0\0\0".to_vec();
        let mut offsets = Vec::new();
        let mut counts = Vec::new();
        for channels in planes {
            for y in (0..height).step_by(chunk_height as usize) {
                for x in (0..width).step_by(chunk_width as usize) {
                    let chunk = self.chunk(
                        picture,
                        Region::new(x, y, chunk_width, chunk_height),
                        channels,
                    );
                    offsets.push(if chunk.is_empty() {
                        0
                    } else {
                        file.len() as u32
                    });
                    counts.push(chunk.len() as u32);
                    file.extend(chunk);
                }
            }
        }
        let mut single = more_tags.to_vec();
        single.extend([
            (256, width),
            (257, height),
            (258, 8),
            (259, self.compression),
            (262, 2),
            (277, 4),
        ]);
        single.extend([
            (266, 1 + u32::from(self.is_bit_reversed)),
            (284, 1 + u32::from(self.is_planar)),
        ]);
        single.extend([
            (317, 1 + u32::from(self.has_predictor)),
            (338, self.extra_sample),
        ]);
        single.extend(
            self.tile
                .iter()
                .flat_map(|side| [(322, *side), (323, *side)]),
        );
        let mut tags: Vec<_> = single
            .into_iter()
            .map(|(tag, value)| (tag, vec![value]))
            .collect();
        let list_tags = if self.tile.is_some() {
            [324, 325]
        } else {
            [273, 279]
        };
        tags.extend(list_tags.into_iter().zip([offsets, counts]));
        with_directory(file, &tags)
    }

    /// Nothing for a chunk of zeros, as GDAL leaves it out.
    fn chunk(self, picture: &Image, region: Region, channels: &[usize]) -> Vec<u8> {
        let mut samples = Vec::new();
        for y in region.y..region.y + region.height {
            let mut left = [0; 4];
            for x in region.x..region.x + region.width {
                let pixel = if x < picture.width() && y < picture.height() {
                    picture.pixel(x, y)
                } else {
                    [0; 4]
                };
                samples.extend(
                    channels
                        .iter()
                        .map(|channel| pixel[*channel].wrapping_sub(left[*channel])),
                );
                left = if self.has_predictor { pixel } else { left };
            }
        }
        let stored = match self.compression {
            _ if samples.iter().all(|sample| *sample == 0) => Vec::new(),
            LZW => weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8)
                .encode(&samples)
                .unwrap(),
            DEFLATE => {
                let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
                encoder.write_all(&samples).unwrap();
                encoder.finish().unwrap()
            }
            _ => samples,
        };
        stored
            .iter()
            .map(|byte| {
                if self.is_bit_reversed {
                    byte.reverse_bits()
                } else {
                    *byte
                }
            })
            .collect()
    }
}

fn with_directory(mut file: Vec<u8>, tags: &[(u16, Vec<u32>)]) -> Vec<u8> {
    const LONG: u16 = 4;
    let mut directory = (tags.len() as u16).to_le_bytes().to_vec();
    for (tag, values) in tags {
        let field = if let [value] = values[..] {
            value
        } else {
            file.len() as u32
        };
        file.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        directory.extend([*tag, LONG].map(u16::to_le_bytes).as_flattened());
        directory.extend(
            [values.len() as u32, field]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
    }
    let start = file.len() as u32;
    file[4..8].copy_from_slice(&start.to_le_bytes());
    [file, directory, vec![0; 4]].concat()
}

#[test]
fn every_storage_gives_the_same_pixels() {
    // Flat runs, as in pixel art, and a corner that is left out.
    let colors = noise(53, 37, true, 1);
    let picture = Image::from_fn(53, 37, |x, y| {
        if x.max(y) < 16 {
            [0; 4]
        } else {
            colors.pixel(x / 5, y / 5)
        }
    });
    for (compression, has_predictor) in [(1, false), (LZW, false), (LZW, true), (DEFLATE, true)] {
        for options in 0..8 {
            let kind = Kind {
                compression,
                has_predictor,
                is_planar: options & 1 != 0,
                tile: (options & 2 != 0).then_some(16),
                is_bit_reversed: options & 4 != 0,
                ..PLAIN
            };
            let (found, warnings) = read(&kind.write(&picture, &[])).unwrap();
            assert!(
                found == picture && warnings.len() == usize::from(kind.tile.is_some()),
                "{compression} {options}"
            );
        }
    }
}

#[test]
fn an_extra_sample_is_alpha_only_if_it_says_so() {
    let picture = Image::from_fn(9, 9, |x, y| [x as u8 * 10, y as u8 * 10, 40, 128]);
    let unspecified = Kind {
        extra_sample: 0,
        compression: LZW,
        has_predictor: true,
        ..PLAIN
    };
    let (found, warnings) = read(&unspecified.write(&picture, &[])).unwrap();
    assert!(found == Image::from_fn(9, 9, |x, y| [x as u8 * 10, y as u8 * 10, 40, 255]));
    assert!(warnings[0].contains("3 of its 4 bands"));

    let premultiplied = Kind {
        extra_sample: 1,
        ..PLAIN
    };
    let (found, _) = read(&premultiplied.write(&picture, &[])).unwrap();
    assert!(
        difference(
            &found,
            &Image::from_fn(9, 9, |x, y| [x as u8 * 20, y as u8 * 20, 80, 128])
        ) <= 1
    );
}

#[test]
fn one_strip_that_is_larger_than_the_memory_limit_streams() {
    let picture = Image::from_fn(600, 4000, |x, y| [x as u8, y as u8, (y >> 8) as u8, 255]);
    for compression in [1, LZW] {
        assert!(
            read(
                &Kind {
                    compression,
                    ..PLAIN
                }
                .write(&picture, &[])
            )
            .unwrap()
            .0 == picture
        );
    }
}

#[test]
fn a_kind_that_is_not_read_is_named() {
    for (tag, words) in [
        ((259, 34925), "LZMA"),
        ((262, 8), "Lab"),
        ((339, 2), "signed"),
        ((262, 6), "subsampled"),
    ] {
        let error = read(&PLAIN.write(&noise(4, 4, false, 1), &[tag])).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.to_string().contains(words),
            "{error}"
        );
    }
}

#[test]
fn damage_anywhere_does_no_harm() {
    let kind = Kind {
        compression: LZW,
        has_predictor: true,
        tile: Some(16),
        ..PLAIN
    };
    let file = kind.write(&Image::from_fn(20, 9, |x, _| [x as u8, 1, 2, 255]), &[]);
    for position in 0..file.len() {
        for change in [0x01, 0xFF] {
            let mut damaged = file.clone();
            damaged[position] ^= change;
            if let Err(error) = read(&damaged) {
                assert!(
                    !error.to_string().contains("panicked"),
                    "{position}: {error}"
                );
            }
        }
    }
}
