//! BC7 and ASTC on the corpus's maps, beside `block_compression`'s ultrafast BC7. `texture2ddecoder` decodes them all.

use std::path::Path;
use std::time::{Duration, Instant};

use block_compression::{BC7Settings, CompressionVariant};
use vastmap::{
    Alpha, Cancel, Image, Map, Pyramid, Result, Slicer, Streamer, TextureFormat, TileData, TileId,
    TileSource, View,
};

const MAPS: [&str; 4] = [
    "schagen1689.jpg",
    "shadedrelief.jpg",
    "browserquest-world.png",
    "kenney-sample_map.png",
];
const SIDE: u32 = 256;
const MOST_TILES: usize = 64;
const RUNS: usize = 5;

type Decode = fn(&[u8], usize, usize, &mut [u32]) -> Result<(), &'static str>;

/// A row of tiles.
struct Tiles(Vec<Image>);

impl TileSource for Tiles {
    fn load(&self, tile: TileId, _: &Cancel) -> Result<TileData> {
        Ok(TileData::Pixels(self.0[tile.column as usize].clone()))
    }
}

/// Distinct tiles of level 0, from all over the picture.
fn tiles_of(picture: &Path) -> Result<Vec<Image>> {
    let folder = tempfile::tempdir()?;
    Slicer::new().slice(picture, folder.path().join("map"))?;
    let map = Map::open(folder.path().join("map"))?;
    let all = map.pyramid().tiles(0);
    let mut tiles = Vec::new();
    for tile in all
        .iter()
        .step_by((all.len() as usize).div_ceil(MOST_TILES))
    {
        let mut image = map.read_tile(tile)?;
        Alpha::Premultiplied.apply(image.pixels_mut());
        if !tiles.contains(&image) && image.pixels().iter().any(|value| *value > 0) {
            tiles.push(image);
        }
    }
    Ok(tiles)
}

/// Through a streamer on this thread, so the time includes all else that a load does.
fn ours(tiles: &[Image], format: TextureFormat) -> Result<Vec<Vec<u8>>> {
    let width = SIDE * tiles.len() as u32;
    let mut straight = tiles.to_vec();
    straight
        .iter_mut()
        .for_each(|tile| Alpha::Premultiplied.undo(tile.pixels_mut()));
    let map = Map::from_source(
        Pyramid::new(width, SIDE, SIDE)?.with_levels(1),
        Tiles(straight),
    );
    let mut streamer = Streamer::builder()
        .deterministic(true)
        .alpha(Alpha::Premultiplied)
        .build();
    let layer = streamer.add(&map.compressed(format))?;
    streamer.set_view(layer, View::fit([width, SIDE], [width, SIDE]));
    streamer.wait(layer, Duration::from_secs(60), |tile| tile.data().to_vec())?;
    let mut quads: Vec<_> = streamer.quads(layer).collect();
    quads.sort_by_key(|quad| quad.tile.column);
    Ok(quads.iter().map(|quad| quad.texture.clone()).collect())
}

fn theirs(tiles: &[Image]) -> Vec<Vec<u8>> {
    let encode = |tile: &Image| {
        let is_opaque = tile
            .pixels()
            .iter()
            .skip(3)
            .step_by(4)
            .all(|alpha| *alpha == 255);
        let settings = if is_opaque {
            BC7Settings::opaque_ultra_fast()
        } else {
            BC7Settings::alpha_ultrafast()
        };
        let mut blocks = vec![0; (SIDE * SIDE) as usize];
        let variant = CompressionVariant::BC7(settings);
        block_compression::encode::compress_rgba8(
            variant,
            tile.pixels(),
            &mut blocks,
            SIDE,
            SIDE,
            4 * SIDE,
        );
        blocks
    };
    tiles.iter().map(encode).collect()
}

/// Over red, green and blue.
fn psnr(tiles: &[Image], encoded: &[Vec<u8>], decode: Decode) -> f64 {
    assert_eq!(tiles.len(), encoded.len());
    let mut squares = 0.0;
    let mut decoded = vec![0; (SIDE * SIDE) as usize];
    for (tile, blocks) in tiles.iter().zip(encoded) {
        decode(blocks, SIDE as usize, SIDE as usize, &mut decoded).expect("the blocks are whole");
        for (word, pixel) in decoded.iter().zip(tile.pixels().chunks(4)) {
            let [b, g, r, _] = word.to_le_bytes();
            let errors = [r, g, b]
                .into_iter()
                .zip(pixel)
                .map(|(a, b)| f64::from(a.abs_diff(*b)));
            squares += errors.map(|error| error * error).sum::<f64>();
        }
    }
    let values = 3.0 * f64::from(SIDE * SIDE) * tiles.len() as f64;
    10.0 * (255.0 * 255.0 * values / squares).log10()
}

/// The PSNR, and the median run's megapixels a second.
fn measure(
    tiles: &[Image],
    decode: Decode,
    encode: impl Fn() -> Result<Vec<Vec<u8>>>,
) -> Result<[f64; 2]> {
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        encode()?;
        times.push(start.elapsed());
    }
    times.sort_unstable();
    let pixels = f64::from(SIDE * SIDE) * tiles.len() as f64;
    Ok([
        psnr(tiles, &encode()?, decode),
        pixels / 1e6 / times[RUNS / 2].as_secs_f64(),
    ])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let corpus = std::env::var_os("VASTMAP_CORPUS").ok_or("set VASTMAP_CORPUS")?;
    println!("| map | `block_compression` | BC7 | ASTC |\n|---|---|---|---|");
    for name in MAPS {
        let tiles = tiles_of(&Path::new(&corpus).join("maps").join(name))?;
        let [rival_db, rival_speed] =
            measure(&tiles, texture2ddecoder::decode_bc7, || Ok(theirs(&tiles)))?;
        print!("| {name} | {rival_db:.1} dB, {rival_speed:.0} MP/s |");
        for (format, decode) in [
            (TextureFormat::Bc7, texture2ddecoder::decode_bc7 as Decode),
            (TextureFormat::Astc, texture2ddecoder::decode_astc_4_4),
        ] {
            let [db, speed] = measure(&tiles, decode, || ours(&tiles, format))?;
            print!(" {:+.2} dB, {:.1}× |", db - rival_db, speed / rival_speed);
        }
        println!();
    }
    Ok(())
}
