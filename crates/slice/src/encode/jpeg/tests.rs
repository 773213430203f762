//! Holds the vector code to the standard's formulas, and the files to another encoder's.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use super::quantiser::ZIGZAG;
use super::*;
use vastmap_core::base::simd::every_level;
use vastmap_core::codec::{Expect, decode};

fn encoded(level: Level, tile: Pixels<'_>, quality: u8, effort: Effort) -> Vec<u8> {
    let mut file = Vec::new();
    JpegEncoder::new(level, quality, effort).encode(tile, &mut file);
    file
}

/// Slopes, with noise of any strength and now and then only the extremes.
fn painted(random: &mut fastrand::Rng, size: [u32; 2], channels: usize) -> Vec<u8> {
    let noise = 1 << random.u32(..9);
    let is_extreme = random.u8(..5) == 0;
    let mut bytes = Vec::new();
    for at in 0..size[0] * size[1] {
        for channel in 0..channels as u32 {
            let slope = at % size[0] * channel + at / size[0] * 2;
            let value = (slope + random.u32(..noise)) as u8;
            bytes.push(if is_extreme { value % 2 * 255 } else { value });
        }
    }
    bytes
}

/// One coefficient, straight from the definitions. `block` counts within the tile's only unit.
fn plain_coefficient(tile: Pixels<'_>, block: usize, place: usize) -> f64 {
    let across = tile.size[0] as usize / 8;
    let component = (block + 1).saturating_sub(across * across);
    let value = |x: usize, y: usize| {
        let pixel = &tile.bytes[(y * 8 * across + x) * tile.channels..];
        let [red, green, blue] = [0, 1, 2].map(|channel| f64::from(pixel[channel]));
        let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
        [luma - 128.0, (blue - luma) / 1.772, (red - luma) / 1.402][component]
    };
    let sample = |x: usize, y: usize| match component {
        0 => value(block % 2 * 8 + x, block / 2 * 8 + y),
        _ => {
            let covered =
                (0..across * across).map(|i| value(x * across + i % 2, y * across + i / 2));
            covered.sum::<f64>() / (across * across) as f64
        }
    };
    let wave = |frequency: usize, at: usize| match frequency {
        0 => FRAC_1_SQRT_2 / 2.0,
        _ => ((2 * at + 1) as f64 * frequency as f64 * PI / 16.0).cos() / 2.0,
    };
    (0..64)
        .map(|at| sample(at % 8, at / 8) * wave(place % 8, at % 8) * wave(place / 8, at / 8))
        .sum()
}

#[test]
fn each_coefficient_is_the_nearest_to_the_standards_formula() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..48 {
        let mut encoder =
            JpegEncoder::new(Level::new(), [20, 89, 90, 100][round % 4], Effort::Fast);
        let source = &mut encoder.source;
        let size = [source.unit_side as u32; 2];
        let channels = 3 + round / 4 % 2;
        let bytes = &painted(&mut random, size, channels);
        let tile = Pixels {
            bytes,
            size,
            channels,
        };
        let lane = random.usize(..LANES);
        source.units.set(lane, tile, [0, 0], source.unit_side);
        source.transform.apply(&source.units, &mut source.blocks);

        for (block, found) in source.blocks.iter().enumerate() {
            let steps = encoder.steps[usize::from(block + 2 >= source.blocks.len())];
            for (index, place) in ZIGZAG.into_iter().enumerate() {
                let exact = plain_coefficient(tile, block, place) / f64::from(steps[index]);
                let value = found.coefficients[index][lane];
                assert!(
                    (f64::from(value) - exact).abs() < 0.55,
                    "{value} for {exact}"
                );
                assert_eq!(
                    found.present[index / 32][lane] >> (index % 32) & 1 == 1,
                    value != 0
                );
            }
        }
    }
}

#[test]
fn a_tile_is_as_true_and_as_small_as_another_encoders_on_every_processor() {
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..80 {
        let size = [random.u32(1..100), random.u32(1..100)];
        let channels = 3 + round % 2;
        let quality = [20, 60, 89, 95, 100][round % 5];
        let bytes = &painted(&mut random, size, channels);
        let tile = Pixels {
            bytes,
            size,
            channels,
        };
        let ours = encoded(Level::new(), tile, quality, Effort::Normal);
        for level in every_level() {
            assert!(
                encoded(level, tile, quality, Effort::Normal) == ours,
                "{level:?}"
            );
        }

        let mut theirs = Vec::new();
        let mut encoder = jpeg_encoder::Encoder::new(&mut theirs, quality);
        encoder.set_chroma_subsampling_method(jpeg_encoder::ChromaSubsamplingMethod::Average);
        let color = [jpeg_encoder::ColorType::Rgb, jpeg_encoder::ColorType::Rgba][channels - 3];
        encoder
            .encode(bytes, size[0] as u16, size[1] as u16, color)
            .unwrap();
        assert!(ours.len() * 100 <= theirs.len() * 102, "round {round}");

        let best = encoded(Level::new(), tile, quality, Effort::Best);
        assert!(best.len() < ours.len());
        let [ours, best, theirs] = [ours, best, theirs]
            .map(|file| decode(&file, Expect::Exactly(size), Vec::new()).unwrap());
        assert!(ours == best);
        let [our_error, their_error] = [ours, theirs].map(|image| {
            let pixels = image.pixels().chunks(4).zip(bytes.chunks(channels));
            let samples = pixels.flat_map(|(found, source)| found[..3].iter().zip(source));
            samples
                .map(|(a, b)| u64::from(a.abs_diff(*b)).pow(2))
                .sum::<u64>()
        });
        assert!(
            our_error <= their_error * 103 / 100 + 200,
            "round {round}: {our_error}, {their_error}"
        );
    }
}
