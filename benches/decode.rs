//! Decodes the level-0 tiles of a grid map from memory, as the streamer does and with the png crate, and prints each one's
//! microseconds a tile. `slicer.py` runs it.

use std::error::Error;
use std::hint::black_box;
use std::io::Cursor;
use std::path::Path;
use std::time::Instant;

use vastmap::Image;

const ROUNDS: usize = 7;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn by_the_crate(file: &[u8]) -> Outcome<Vec<u8>> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    let mut pixels = vec![0; reader.output_buffer_size().ok_or("too large")?];
    reader.next_frame(&mut pixels)?;
    Ok(pixels)
}

fn by_vastmap(file: &[u8]) -> Outcome<Vec<u8>> {
    Ok(Image::decode(file)?.into_pixels())
}

/// The median round's.
fn microseconds(files: &[Vec<u8>], decode: fn(&[u8]) -> Outcome<Vec<u8>>) -> Outcome<f64> {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let start = Instant::now();
        for file in files {
            black_box(decode(file)?);
        }
        rounds.push(start.elapsed());
    }
    rounds.sort();
    Ok(rounds[ROUNDS / 2].as_secs_f64() * 1e6 / files.len() as f64)
}

fn main() -> Outcome<()> {
    let mut arguments = std::env::args().skip(1);
    let Some(map) = arguments.find(|argument| !argument.starts_with("--")) else {
        return Ok(());
    };
    let mut files = Vec::new();
    for entry in std::fs::read_dir(Path::new(&map).join("0"))? {
        files.push(std::fs::read(entry?.path())?);
    }
    let ours = microseconds(&files, by_vastmap)?;
    let theirs = microseconds(&files, by_the_crate)?;
    println!("{ours:.0} {theirs:.0}");
    Ok(())
}
