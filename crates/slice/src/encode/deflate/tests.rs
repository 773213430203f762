//! Holds both directions to zlib-rs, and inflating to libdeflate's streams too.

use std::io::{Read, Write};

use fearless_simd::Level;
use flate2::{Compression, read::ZlibDecoder, write::ZlibEncoder};

use super::{RepeatCoder, ResidualCoder};
use vastmap_core::base::simd::every_level;
use vastmap_core::codec::deflate::Inflater;

/// Noise of any spread, runs, and copies from near and far.
fn varied_bytes(random: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0];
    let widest = random.u32(1..=8);
    let longest = [4, 20, 600][random.usize(..3)];
    while bytes.len() < length {
        let spread = 1u32 << random.u32(..=widest);
        let distance = random.usize(1..=bytes.len().min(1 << random.clone().u32(..16)));
        let kind = random.u8(..3);
        for _ in 0..random.usize(..longest) {
            bytes.push(match kind {
                0 => random.u32(..spread).wrapping_sub(spread / 2) as u8,
                1 => bytes[bytes.len() - distance],
                _ => 0,
            });
        }
    }
    bytes.truncate(length);
    bytes
}

fn deflated(random: &mut fastrand::Rng, bytes: &[u8]) -> Vec<u8> {
    if random.bool() {
        let level = libdeflater::CompressionLvl::new(random.i32(0..=10)).unwrap();
        let mut compressor = libdeflater::Compressor::new(level);
        let mut stream = vec![0; compressor.zlib_compress_bound(bytes.len())];
        let length = compressor.zlib_compress(bytes, &mut stream).unwrap();
        stream.truncate(length);
        return stream;
    }
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(random.u32(0..=9)));
    for piece in bytes.chunks(bytes.len() / random.usize(1..9) + 1) {
        encoder.write_all(piece).unwrap();
        encoder.flush().unwrap();
    }
    encoder.finish().unwrap()
}

fn inflated(level: Level, stream: &[u8], length: usize, piece: usize) -> Option<Vec<u8>> {
    let mut inflater = Inflater::new(level, stream, length as u64);
    let mut bytes = vec![0; length];
    for piece in bytes.chunks_mut(piece) {
        inflater.fill(piece).ok()?;
    }
    Some(bytes)
}

#[test]
fn other_encoders_streams_inflate_to_their_bytes() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..150 {
        let length = random.usize(1..[40, 5000, 400_000][round % 3]);
        let bytes = varied_bytes(&mut random, length);
        let stream = deflated(&mut random, &bytes);
        for level in every_level() {
            let found = inflated(level, &stream, length, random.usize(1..=length));
            assert!(found.as_ref() == Some(&bytes), "round {round}, {level:?}");
        }
    }
}

#[test]
fn a_stream_that_is_cut_short_never_gives_other_bytes() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..30 {
        let bytes = varied_bytes(&mut random, 1500);
        let stream = deflated(&mut random, &bytes);
        assert_eq!(inflated(Level::new(), &stream, 1501, 99), None);
        for end in 0..stream.len() {
            let found = inflated(Level::new(), &stream[..end], 1500, 99);
            assert!(found.is_none_or(|found| found == bytes));
        }
    }
}

#[test]
fn a_damaged_stream_gives_what_zlib_gives_or_is_refused_as_by_zlib() {
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..6000 {
        let bytes = varied_bytes(&mut random, 2000);
        let mut stream = deflated(&mut random, &bytes);
        let place = random.usize(2..stream.len());
        stream[place] ^= 1 << random.u8(..8);

        let mut theirs = flate2::Decompress::new(false);
        let mut expected = vec![0; 2000];
        let status = theirs.decompress(&stream[2..], &mut expected, flate2::FlushDecompress::None);
        match inflated(Level::new(), &stream, 2000, 2000) {
            Some(found) => assert!(theirs.total_out() == 2000 && found == expected, "{round}"),
            // We may look one match past the last byte, so zlib gets room for that.
            None if status.is_ok() && theirs.total_out() == 2000 => {
                let rest = &stream[2 + theirs.total_in() as usize..];
                let more = theirs.decompress(rest, &mut [0; 4], flate2::FlushDecompress::None);
                assert!(more.is_err() || rest.len() < 8, "{round}");
            }
            None => {}
        }
    }
}

#[test]
fn coded_residuals_inflate_with_zlib() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut coder = ResidualCoder::new();
    for round in 0..200 {
        let length = random.usize(1..[40, 5000, 200_000][round % 3]);
        let mut bytes = varied_bytes(&mut random, length);
        if round % 10 == 0 {
            random.fill(&mut bytes);
        }
        let stream = coder.encode(&bytes);
        let mut found = Vec::new();
        ZlibDecoder::new(stream).read_to_end(&mut found).unwrap();
        assert!(found == bytes, "round {round}");
        assert!(inflated(Level::new(), stream, length, length) == Some(bytes));
    }
}

#[test]
fn coded_repeats_inflate_with_zlib_and_depend_on_nothing_earlier() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut coder = RepeatCoder::new(Level::new());
    for round in 0..300 {
        let pixel_bytes = [1, 3, 4][random.usize(..3)];
        let [width, height] = [(); 2].map(|()| random.usize(1..[4, 40, 300][round % 3]));
        let stride = 1 + pixel_bytes * width;
        let mut bytes = varied_bytes(&mut random, stride * height);
        match round % 10 {
            0 => random.fill(&mut bytes),
            1 => bytes.fill(0),
            _ => {}
        }
        let stream = coder.encode(&mut bytes.clone(), stride, pixel_bytes);
        let mut found = Vec::new();
        ZlibDecoder::new(stream).read_to_end(&mut found).unwrap();
        assert!(found == bytes, "round {round}");
        assert!(
            RepeatCoder::new(Level::baseline()).encode(&mut found, stride, pixel_bytes) == stream
        );
        assert!(inflated(Level::new(), stream, bytes.len(), bytes.len()) == Some(bytes));
    }
}
