//! Random draws, saves and restores, against one plain picture that is drawn on in the same way and then sliced.

use std::time::Duration;

use fastrand::Rng;
use tempfile::tempdir;
use vastmap::{Alpha, Blend, Canvas, Image, LayerId, Map, Region, Sampler, Slicer, Streamer, View};

use crate::support::{FRAME, LONG, difference, noise, slice};

const TILE: u32 = 32;
/// Each soft draw rounds to bytes, and the plain picture does not.
const SOFT_TOLERANCE: u8 = 3;

/// Premultiplied, from 0 to 1.
#[derive(Clone)]
struct Plain {
    size: [u32; 2],
    pixels: Vec<[f64; 4]>,
}

fn premultiply(pixel: [u8; 4]) -> [f64; 4] {
    let [r, g, b, alpha] = pixel.map(|value| f64::from(value) / 255.0);
    [r * alpha, g * alpha, b * alpha, alpha]
}

impl Plain {
    fn new(image: &Image) -> Self {
        let pixels = image.pixels().as_chunks().0.iter();
        Self {
            size: image.size(),
            pixels: pixels.copied().map(premultiply).collect(),
        }
    }

    fn draw(&mut self, stamp: &Image, [left, top]: [i64; 2], blend: Blend) {
        let width = i64::from(self.size[0]);
        for (index, under) in (0..).zip(&mut self.pixels) {
            let x = u32::try_from(index % width - left).unwrap_or(u32::MAX);
            let y = u32::try_from(index / width - top).unwrap_or(u32::MAX);
            if x >= stamp.width() || y >= stamp.height() {
                continue;
            }
            let over = premultiply(stamp.pixel(x, y));
            *under = std::array::from_fn(|channel| match blend {
                Blend::Over => over[channel] + under[channel] * (1.0 - over[3]),
                Blend::Erase => under[channel] * (1.0 - over[3]),
                _ => over[channel],
            });
        }
    }

    fn image(&self) -> Image {
        let [width, height] = self.size;
        Image::from_fn(width, height, |x, y| {
            let [r, g, b, alpha] = self.pixels[(y * width + x) as usize];
            [r / alpha, g / alpha, b / alpha, alpha].map(|value| (value * 255.0).round() as u8)
        })
    }
}

fn premultiplied(mut image: Image) -> Image {
    Alpha::Premultiplied.apply(image.pixels_mut());
    image
}

/// Unless it is soft, no pixel of it mixes with what is under it.
fn stamp(random: &mut Rng, blend: Blend, is_soft: bool) -> Image {
    let longest = [3, 30, 150][random.usize(..3)];
    let width = random.u32(1..=longest);
    let height = random.u32(1..=longest);
    let image = noise(width, height, true, random.u64(..));
    let is_flat = random.bool();
    Image::from_fn(width, height, |x, y| {
        let mut pixel = if is_flat {
            image.pixel(0, 0)
        } else {
            image.pixel(x, y)
        };
        if !is_soft && blend != Blend::Replace {
            pixel[3] = if pixel[3] < 100 { 0 } else { 255 };
        }
        pixel
    })
}

fn whole_level(map: &Map, level: u8) -> View {
    let pyramid = map.pyramid();
    let middle = pyramid.size().map(|side| f64::from(side) / 2.0);
    View::new(
        middle,
        0.5f64.powi(level.into()),
        pyramid.level_size(level).map(|side| side + 2),
    )
}

/// Whole tiles are compared, so their gutters are too.
fn check_level(streamer: &Streamer<Image>, layer: LayerId, truth: &Map, level: u8, tolerance: u8) {
    for tile in truth.pyramid().tiles(level).iter() {
        let quad = streamer.quads(layer).find(|quad| quad.tile == tile);
        let shown = quad.map_or_else(|| Image::new(TILE, TILE), |quad| quad.texture.clone());
        let expected = truth.read_tile(tile).unwrap();
        let error = difference(&premultiplied(shown), &premultiplied(expected));
        assert!(error <= tolerance, "tile {tile} is {error} off");
    }
}

fn play(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let folder = tempdir().unwrap();
    let is_soft = seed % 4 >= 2;
    let tolerance = if is_soft { SOFT_TOLERANCE } else { 0 };
    let slicer = Slicer::new()
        .tile_size(TILE)
        .gutter((seed % 2) as u32)
        .threads(1);
    let size = [random.u32(1..300), random.u32(1..200)];
    let mut picture = noise(size[0], size[1], random.bool(), seed);
    let base = slice(&slicer, &picture, &folder.path().join("base.pmtiles")).unwrap();
    let latency = Duration::from_millis(random.u64(..80));
    let mut canvas = Canvas::over(&base.delayed(move |_| latency));
    if seed.is_multiple_of(3) {
        let color = [[0; 4], [9, 80, 200, 255], [200, 9, 80, 130]][random.usize(..3)];
        picture = Image::from_fn(size[0], size[1], |_, _| color);
        canvas = Canvas::filled(base.pyramid(), color);
    }
    let map = canvas.map();
    let tile_bytes = u64::from(TILE * TILE * 4);
    let mut streamer = Streamer::builder().deterministic(true).build();
    let layer = streamer.add(&map).unwrap();
    let minimap = streamer.add(&map).unwrap();
    streamer.set_view(minimap, whole_level(&map, map.pyramid().levels() - 1));
    let all = Region::new(0, 0, size[0], size[1]);
    let mut sampler = Sampler::new(&map, 1 << 20);

    let mut plain = Plain::new(&picture);
    let mut saved = (canvas.snapshot().to_bytes(), plain.clone());
    for _ in 0..40 {
        let corner = size.map(|side| random.i64(-60..i64::from(side) + 10));
        match random.u8(..20) {
            0..2 => saved = (canvas.snapshot().to_bytes(), plain.clone()),
            2 => {
                canvas.restore_bytes(&saved.0).unwrap();
                plain = saved.1.clone();
            }
            3..6 => streamer
                .set_budget(tile_bytes * random.u64(3..120))
                .unwrap(),
            6..9 => {
                let zoom = 0.1 + 1.5 * random.f64();
                streamer.set_view(
                    layer,
                    View::new(corner.map(|at| at as f64), zoom, [120, 90]),
                );
            }
            _ => {
                let blend = [Blend::Over, Blend::Erase, Blend::Replace][random.usize(..3)];
                let stamp = stamp(&mut random, blend, is_soft);
                canvas.draw(&stamp, corner, blend);
                plain.draw(&stamp, corner, blend);
            }
        }
        for _ in 0..random.u8(..3) {
            streamer.advance(FRAME);
            streamer.update(|tile| tile.to_image());
            assert!(!streamer.status(minimap).blank);
        }
    }

    let truth = slice(
        &slicer,
        &plain.image(),
        &folder.path().join("truth.pmtiles"),
    )
    .unwrap();
    streamer.set_budget(200 * tile_bytes).unwrap();
    for level in 0..map.pyramid().levels() {
        streamer.set_view(layer, whole_level(&map, level));
        streamer.wait(layer, LONG, |tile| tile.to_image()).unwrap();
        check_level(&streamer, layer, &truth, level, tolerance);
    }
    check_level(
        &streamer,
        minimap,
        &truth,
        map.pyramid().levels() - 1,
        tolerance,
    );
    sampler.wait(all, LONG).unwrap();
    let sampled = Image::from_fn(size[0], size[1], |x, y| sampler.get(x, y).unwrap());
    assert!(difference(&premultiplied(sampled), &premultiplied(plain.image())) <= tolerance);
}

#[test]
fn a_canvas_equals_a_plain_picture_at_every_level() {
    let seeds = std::env::var("VASTMAP_SEEDS").map_or(24, |count| count.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        play(seed);
    }
}
