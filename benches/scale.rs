//! What grows with the map: the streamer on 4096² and on 2³⁰ px a side, and an archive of many tiles.

#[path = "common/heap.rs"]
mod heap;

use std::time::{Duration, Instant};

use vastmap::{
    Cancel, Image, Map, Pyramid, Result, Slicer, Streamer, TileData, TileId, TileSource, View,
};

use self::heap::peak_of;

struct Distinct;

impl TileSource for Distinct {
    fn load(&self, tile: TileId, _: &Cancel) -> Result<TileData> {
        let mut pixels = vec![255; 256 * 256 * 4];
        pixels[..12].copy_from_slice(
            [tile.column, tile.row, tile.level.into()]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
        Image::from_pixels(256, 256, pixels).map(TileData::Pixels)
    }
}

/// Ten seconds of diagonal flight at 60 Hz. Returns the updates' median and 99th percentile.
fn fly(side: u32) -> Result<[Duration; 2]> {
    let mut streamer = Streamer::builder().budget(16 << 20).build();
    let layer = streamer.add(
        &Map::from_source(Pyramid::new(side, side, 256)?, Distinct)
            .delayed(|_| Duration::from_millis(30)),
    )?;
    streamer.set_wrap(layer, [true; 2]);
    let frame = |frame: u32| {
        std::thread::sleep(Duration::from_micros(16_500));
        let start = Instant::now();
        streamer.set_view(
            layer,
            View::new(
                [13.0, 10.0].map(|step| f64::from(side) * 0.9 + step * f64::from(frame)),
                1.0,
                [960, 640],
            ),
        );
        streamer.update(|tile| tile.to_image());
        start.elapsed()
    };
    let mut times: Vec<_> = (0..660).map(frame).skip(60).collect();
    times.sort_unstable();
    Ok([times[300], times[593]])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("| map | `update` p50 | p99 | peak heap |\n|---|---|---|---|");
    for (name, side) in [("4096²", 4096), ("2³⁰ px a side", 1 << 30)] {
        let ([median, slow], heap) = peak_of(|| fly(side))?;
        println!(
            "| {name} | {} µs | {} µs | {:.1} MiB |",
            median.as_micros(),
            slow.as_micros(),
            heap as f64 / 1048576.0
        );
    }

    let (folder, side) = (tempfile::tempdir()?, 8192);
    let path = folder.path().join("many.pmtiles");
    let paint = |first_row: u32, rows: &mut [u8]| {
        for (index, pixel) in (first_row * side..).zip(rows.as_chunks_mut().0) {
            *pixel =
                (index / side / 16 * side / 16 + index % side / 16 + (255 << 24)).to_le_bytes();
        }
        Ok(())
    };
    let (sliced, heap) = peak_of(|| {
        Slicer::new()
            .tile_size(16)
            .gutter(0)
            .slice_rows([side; 2], paint, &path)
    })?;
    let mut opens = Vec::new();
    for _ in 0..21 {
        let start = Instant::now();
        Map::open(&path)?;
        opens.push(start.elapsed());
    }
    opens.sort_unstable();
    println!(
        "\nAn archive of {} tiles: {} bytes of heap a tile to write, {:.2?} to open",
        sliced.tiles,
        heap as u64 / sliced.tiles,
        opens[10]
    );
    Ok(())
}
