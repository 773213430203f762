//! Our LZW decoder beside `weezl`, and our JPEG encoder beside `jpeg-encoder`, on the tiles of the corpus's maps. They are worth their
//! lines only while they win here.
//!
//! Usage: `cargo bench --bench codecs`, with `VASTMAP_CORPUS` set.

use std::error::Error;
use std::hint::black_box;
use std::io::Read;
use std::path::Path;
use std::time::Instant;

use vastmap::{Effort, Image, Region, TileFormat};
use vastmap_import::picture::{Lzw, Picture};
use vastmap_slice::{Encoder, Encoding, Pixels};
use weezl::BitOrder;

const ROUNDS: usize = 7;
const SIDE: u32 = 256;
const TILES: usize = 100;
const QUALITY: u8 = 85;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let corpus =
        std::env::var("VASTMAP_CORPUS").map_err(|_| "set VASTMAP_CORPUS to the corpus folder")?;
    let mut maps: Vec<_> = std::fs::read_dir(Path::new(&corpus).join("maps"))?
        .map(|entry| Ok(entry?.path()))
        .collect::<Outcome<_>>()?;
    maps.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "png" || extension == "jpg")
    });
    maps.sort();
    println!(
        "| map | LZW, µs a tile: ours, weezl | JPEG, µs a tile: ours, jpeg-encoder | JPEG, kB a tile: ours, jpeg-encoder |"
    );
    println!("|---|---|---|---|");
    for path in maps {
        let tiles = tiles_of(&Picture::open(&path)?.into_image(&mut Vec::new())?);
        let name = path.file_stem().unwrap_or_default().display();
        println!("| {name} | {} | {} |", lzw(&tiles)?, jpeg(&tiles)?);
    }
    Ok(())
}

/// RGB tiles from all over the picture.
fn tiles_of(picture: &Image) -> Vec<Vec<u8>> {
    let [columns, rows] = picture.size().map(|side| side / SIDE);
    let numbers = (0..columns * rows).step_by(((columns * rows) as usize).div_ceil(TILES).max(1));
    let tiles = numbers.map(|number| {
        picture.crop(Region::new(
            number % columns * SIDE,
            number / columns * SIDE,
            SIDE,
            SIDE,
        ))
    });
    tiles
        .map(|tile| {
            tile.pixels()
                .chunks(4)
                .flat_map(|pixel| &pixel[..3])
                .copied()
                .collect()
        })
        .collect()
}

/// The median round's microseconds for each input, and the mean of what `work` returns.
fn measure(
    inputs: &[Vec<u8>],
    mut work: impl FnMut(&[u8]) -> Outcome<usize>,
) -> Outcome<(f64, f64)> {
    let mut rounds = Vec::new();
    let mut total = 0;
    for _ in 0..ROUNDS {
        let start = Instant::now();
        total = inputs
            .iter()
            .map(|input| black_box(work(input)))
            .sum::<Outcome<usize>>()?;
        rounds.push(start.elapsed());
    }
    rounds.sort();
    let count = inputs.len() as f64;
    Ok((
        rounds[ROUNDS / 2].as_secs_f64() * 1e6 / count,
        total as f64 / count,
    ))
}

/// With TIFF's horizontal predictor, and a new decoder for each tile, as a TIFF is read.
fn lzw(tiles: &[Vec<u8>]) -> Outcome<String> {
    let mut streams = Vec::new();
    for tile in tiles {
        let differences = tile.chunks(3 * SIDE as usize).flat_map(|row| {
            (0..row.len()).map(|index| {
                row[index].wrapping_sub(index.checked_sub(3).map_or(0, |left| row[left]))
            })
        });
        streams.push(
            weezl::encode::Encoder::with_tiff_size_switch(BitOrder::Msb, 8)
                .encode(&differences.collect::<Vec<_>>())?,
        );
    }
    let mut output = vec![0; tiles[0].len()];
    let (ours, _) = measure(&streams, |stream| {
        Ok(Lzw::new(stream)?.read_exact(&mut output).map(|()| 0)?)
    })?;
    let (theirs, _) = measure(&streams, |mut stream| {
        let mut decoder = weezl::decode::Decoder::with_tiff_size_switch(BitOrder::Msb, 8);
        let mut written = 0;
        while written < output.len() {
            let step = decoder.decode_bytes(stream, &mut output[written..]);
            step.status?;
            stream = &stream[step.consumed_in..];
            written += step.consumed_out;
        }
        Ok(0)
    })?;
    Ok(format!("{ours:.0}, {theirs:.0}"))
}

fn jpeg(tiles: &[Vec<u8>]) -> Outcome<String> {
    let mut output = Vec::new();
    let mut encoder = Encoder::new(Encoding::new(
        TileFormat::Jpeg,
        Some(QUALITY),
        Effort::Normal,
    ));
    let ours = measure(tiles, |bytes| {
        encoder.encode(
            Pixels {
                bytes,
                size: [SIDE; 2],
                channels: 3,
            },
            &mut output,
        )?;
        Ok(output.len())
    })?;
    let theirs = measure(tiles, |bytes| {
        output.clear();
        let mut encoder = jpeg_encoder::Encoder::new(&mut output, QUALITY);
        encoder.set_sampling_factor(jpeg_encoder::SamplingFactor::R_4_2_0);
        encoder.encode(
            bytes,
            SIDE as u16,
            SIDE as u16,
            jpeg_encoder::ColorType::Rgb,
        )?;
        Ok(output.len())
    })?;
    Ok(format!(
        "{:.0}, {:.0} | {:.1}, {:.1}",
        ours.0,
        theirs.0,
        ours.1 / 1e3,
        theirs.1 / 1e3
    ))
}
