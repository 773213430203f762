//! BC7 and ASTC tiles, as another decoder sees them.

use vastmap::{
    Alpha, Blend, Canvas, Image, Map, Pyramid, Region, Sampler, Streamer, TextureFormat, Tile,
    TileData, View,
};

use crate::support::{LONG, difference, gradient, map_of, marked_map, noise};

const FORMATS: [TextureFormat; 2] = [TextureFormat::Bc7, TextureFormat::Astc];
const FORMS: [Alpha; 4] = [
    Alpha::Straight,
    Alpha::Spread,
    Alpha::Premultiplied,
    Alpha::PremultipliedLinear,
];

fn decode(tile: Tile<'_>) -> Image {
    let side = tile.width() as usize;
    let mut words = vec![0; side * side];
    match tile.format() {
        TextureFormat::Bc7 => {
            texture2ddecoder::decode_bc7(tile.data(), side, side, &mut words).unwrap()
        }
        TextureFormat::Astc => {
            texture2ddecoder::decode_astc_4_4(tile.data(), side, side, &mut words).unwrap()
        }
        other => panic!("{other} is not compressed"),
    }
    let decoded = Image::from_fn(tile.width(), tile.height(), |x, y| {
        let [b, g, r, alpha] = words[y as usize * side + x as usize].to_le_bytes();
        [r, g, b, alpha]
    });
    assert_eq!(tile.data().len(), side * side);
    assert_eq!(
        difference(&decoded, &tile.to_image()),
        0,
        "{}",
        tile.format()
    );
    decoded
}

fn one_tile(picture: &Image) -> Map {
    let side = picture.width();
    let picture = picture.clone();
    map_of(Pyramid::new(side, side, side).unwrap(), move |_, _| {
        Ok(TileData::Pixels(picture.clone()))
    })
}

fn round_trip(picture: &Image, format: TextureFormat, alpha: Alpha) -> Image {
    let mut streamer = Streamer::builder().deterministic(true).alpha(alpha).build();
    let layer = streamer.add(&one_tile(picture).compressed(format)).unwrap();
    streamer.set_view(layer, View::fit(picture.size(), picture.size()));
    streamer.update(decode);
    streamer.quads(layer).next().unwrap().texture.clone()
}

/// A disc whose colours and alpha change smoothly, on black.
fn disc(fade: f32) -> Image {
    Image::from_fn(64, 64, |x, y| {
        let alpha = (255.0 * (27.0 - (x as f32 - 31.0).hypot(y as f32 - 33.0)) / fade) as u8;
        if alpha == 0 {
            [0; 4]
        } else {
            [250 - x as u8, 100 + y as u8, 40, alpha]
        }
    })
}

#[test]
fn opaque_stays_opaque_and_transparent_transparent() {
    let pictures = [
        noise(64, 64, true, 1),
        noise(16, 16, false, 2),
        disc(0.01),
        disc(1.5),
        disc(20.0),
    ];
    for (picture, format) in pictures
        .iter()
        .flat_map(|picture| FORMATS.map(|format| (picture, format)))
    {
        for form in FORMS {
            let shown = round_trip(picture, format, form);
            let is_premultiplied =
                matches!(form, Alpha::Premultiplied | Alpha::PremultipliedLinear);
            for (shown, source) in shown.pixels().chunks(4).zip(picture.pixels().chunks(4)) {
                match source[3] {
                    0 if is_premultiplied => assert_eq!(shown, [0; 4], "{format} {form:?}"),
                    0 | 255 => assert_eq!(shown[3], source[3], "{format} {form:?}"),
                    _ => {}
                }
            }
        }
    }
}

#[test]
fn smooth_pictures_stay_close_in_every_form_of_alpha() {
    for (picture, tolerance) in [
        (gradient(256, 256), 3),
        (disc(0.01), 8),
        (disc(1.5), 22),
        (disc(20.0), 12),
    ] {
        for (format, form) in FORMATS
            .into_iter()
            .flat_map(|format| FORMS.map(|form| (format, form)))
        {
            let mut shown = round_trip(&picture, format, form);
            let mut expected = picture.clone();
            if form == Alpha::PremultipliedLinear {
                form.undo(shown.pixels_mut());
            }
            if form != Alpha::Premultiplied {
                Alpha::Premultiplied.apply(shown.pixels_mut());
            }
            Alpha::Premultiplied.apply(expected.pixels_mut());
            let error = difference(&shown, &expected);
            let tolerance = if form == Alpha::PremultipliedLinear {
                3 * tolerance
            } else {
                tolerance
            };
            assert!(
                error <= tolerance,
                "{format} {form:?} is {error} off, of {tolerance}"
            );
        }
    }
}

#[test]
fn spread_colour_survives() {
    for format in FORMATS {
        let shown = round_trip(&disc(0.01), format, Alpha::Spread);
        let [red, _, _, alpha] = shown.pixel(4, 33);
        assert!(alpha == 0 && red > 235, "{format}");
    }
}

#[test]
fn a_block_of_one_colour_is_exact() {
    let picture = Image::from_fn(64, 64, |x, y| {
        let value = (y / 4 * 16 + x / 4) as u8;
        [value, 255 - value, value.wrapping_mul(7), value.max(1)]
    });
    for format in FORMATS {
        assert!(
            round_trip(&picture, format, Alpha::Straight) == picture,
            "{format}"
        );
    }
}

#[test]
fn the_budget_counts_each_map_in_its_own_format() {
    let map = marked_map(256, 256, 16);
    let view = View::new([128.0; 2], 1.0, [120, 120]);
    let mut streamer = Streamer::builder()
        .deterministic(true)
        .prefetch(false)
        .budget(24 << 10)
        .build();
    let layer = streamer.add(&map).unwrap();
    streamer.set_view(layer, view);
    let upload = |tile: Tile<'_>| (tile.format(), tile.data().len());
    assert!(streamer.wait(layer, LONG, upload).is_err());
    streamer
        .reload(layer, &map.compressed(TextureFormat::Astc))
        .unwrap();
    streamer.wait(layer, LONG, upload).unwrap();
    assert!(
        streamer
            .quads(layer)
            .all(|quad| *quad.texture == (TextureFormat::Astc, 256))
    );

    streamer.set_budget(1 << 20).unwrap();
    let plain = streamer.add(&map).unwrap();
    streamer.set_view(plain, view);
    streamer.trim();
    streamer.wait(plain, LONG, upload).unwrap();
    assert!(
        streamer
            .quads(plain)
            .all(|quad| *quad.texture == (TextureFormat::Rgba, 1024))
    );
    let counted = streamer.stats().texture_bytes;
    let held: usize = streamer
        .clear_textures()
        .iter()
        .map(|texture| texture.1)
        .sum();
    assert_eq!(counted, held as u64);
}

#[test]
fn a_compressed_canvas_follows_its_changes_and_is_sampled_exactly() {
    let mut canvas = Canvas::filled(Pyramid::new(64, 64, 32).unwrap(), [0, 0, 0, 255]);
    let map = canvas.map().compressed(TextureFormat::Bc7);
    let mut streamer = Streamer::new();
    let layer = streamer.add(&map).unwrap();
    streamer.set_view(layer, View::new([16.0; 2], 1.0, [8, 8]));
    streamer.wait(layer, LONG, decode).unwrap();
    canvas.draw(&Image::from_fn(5, 5, |_, _| [255; 4]), [3, 3], Blend::Erase);
    let stamp = noise(8, 8, true, 4);
    canvas.draw(&stamp, [20, 20], Blend::Replace);
    streamer.wait(layer, LONG, decode).unwrap();
    let shown = streamer.quads(layer).next().unwrap().texture;
    assert_eq!([shown.pixel(2, 3)[3], shown.pixel(3, 3)[3]], [255, 0]);

    let mut sampler = Sampler::new(&map, 1 << 20);
    sampler.wait(Region::new(20, 20, 8, 8), LONG).unwrap();
    assert!(Image::from_fn(8, 8, |x, y| sampler.get(20 + x, 20 + y).unwrap()) == stamp);
}
