//! What a game needs beyond the backdrop.

use std::sync::{Arc, Mutex};

use bevy::asset::uuid_handle;
use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy::sprite::Anchor;
use bevy::sprite_render::Material2d;
use bevy_vastmap::{
    MapCanvas, MapCast, MapFailed, MapLoaded, MapMaterial, MapSampler, MapStream, MapTile, Preload,
    VastMap, VastMapMaterial,
};
use vastmap::{Blend, Slicer, TextureFormat};

use crate::{Game, MAP, reference, seen, source, zoomed};

const SHADER: Handle<Shader> = uuid_handle!("5b1f0c0e-8a57-4a5e-9d0a-3c6f3a1d7e42");

/// Shows the map left of a column of it, and red beyond.
#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
pub struct Coordinates {
    #[uniform(0)]
    column: Vec4,
    #[texture(1)]
    #[sampler(2)]
    tile: Handle<Image>,
}

impl Material2d for Coordinates {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }
}

impl MapMaterial for Coordinates {
    fn set_tile(&mut self, tile: MapTile) {
        self.tile = tile.image;
    }
}

const WGSL: &str = "#import bevy_sprite::mesh2d_vertex_output::VertexOutput
@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> column: vec4f;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var tile: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(2) var tile_sampler: sampler;
@fragment
fn fragment(mesh: VertexOutput) -> @location(0) vec4f {
    return select(textureSample(tile, tile_sampler, mesh.uv), vec4(1.0, 0.0, 0.0, 1.0), mesh.color.x > column.x);
}";

fn square(side: u32, color: [u8; 4]) -> vastmap::Image {
    vastmap::Image::from_fn(side, side, |_, _| color)
}

fn is_near(a: [u8; 4], b: [u8; 4]) -> bool {
    a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= 2)
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_tint_a_material_and_compression_show() {
    let mut game = Game::new();
    let eye = game.camera(Transform::default(), 1.0);
    let close = game.camera(zoomed(1.37), 1.0);
    let map = game.spawn(VastMap::new("maps/world").with_tint(Color::linear_rgb(1.0, 0.0, 1.0)));
    let plain = reference(seen([0.0; 2], 1.0));
    let changed = |change: &dyn Fn(u32, [u8; 4]) -> [u8; 4]| {
        vastmap::Image::from_fn(640, 400, |x, y| change(x, plain.pixel(x, y)))
    };
    assert!(game.difference(map, &eye, &changed(&|_, [r, _, b, a]| [r, 0, b, a])) <= 1);

    let world = game.app.world_mut();
    world
        .resource_mut::<Assets<Shader>>()
        .insert(&SHADER, Shader::from_wgsl(WGSL, "test"))
        .unwrap();
    let material = world
        .resource_mut::<Assets<Coordinates>>()
        .add(Coordinates {
            column: Vec4::splat(9999.0),
            ..default()
        });
    world
        .entity_mut(map)
        .insert(VastMapMaterial(material.clone()));
    assert!(game.difference(map, &close, &reference(seen([0.0; 2], 1.37))) <= 3);
    game.app
        .world_mut()
        .resource_mut::<Assets<Coordinates>>()
        .get_mut(&material)
        .unwrap()
        .column
        .x = MAP.x as f32 / 2.0;
    assert!(
        game.difference(
            map,
            &eye,
            &changed(&|x, pixel| if x < 320 { pixel } else { [255, 0, 0, 255] })
        ) <= 1
    );

    // What the blocks hold, by the library's own decoder, is what both cameras must show.
    let options = VastMap::new("maps/world").with_compressed(true);
    game.app
        .world_mut()
        .entity_mut(map)
        .remove::<VastMapMaterial<Coordinates>>()
        .insert(options);
    game.run_until(map, MapStream::is_sharp);
    let stream = game.get::<MapStream>(map);
    assert_eq!(stream.texture_format(), Some(TextureFormat::Bc7));
    let compressed = stream.map().unwrap().compressed(TextureFormat::Bc7);
    let mut streamer = vastmap::Streamer::new();
    let layer = streamer.add(&compressed).unwrap();
    streamer.set_view(
        layer,
        vastmap::View::new((MAP.as_dvec2() / 2.0).into(), 1.0, [640, 400]),
    );
    streamer
        .wait(layer, std::time::Duration::MAX, vastmap::Texture::new)
        .unwrap();
    let mut expected = vastmap::Image::new(640, 400);
    vastmap::Compositor::new()
        .draw(streamer.patches(layer), expected.pixels_mut())
        .unwrap();
    assert!(game.difference(map, &eye, &expected) <= 1);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_canvas_is_painted_and_sampled_in_world_coordinates_and_outlives_a_new_slice() {
    let mut game = Game::new();
    let eye = game.camera(Transform::from_xyz(500.0, -300.0, 0.0), 1.0);
    let mut canvas = MapCanvas::over();
    canvas.draw(
        &square(20, [255, 0, 0, 255]),
        Vec2::new(500.0, -300.0),
        Blend::Over,
    );
    let place = (Transform::from_xyz(100.0, 0.0, 0.0), Anchor::TOP_LEFT);
    let map = game.spawn((
        VastMap::new("maps/world").with_hot_reload(true),
        canvas,
        MapSampler::default(),
        place,
    ));
    let mask = game.spawn((
        VastMap::new("world.pmtiles"),
        MapSampler::default(),
        RenderLayers::none(),
        place,
    ));
    let area = Rect::new(400.0, -400.0, 600.0, -200.0);
    game.play_until(|game| {
        game.get::<MapSampler>(map).keep(area) & game.get::<MapSampler>(mask).keep(area)
    });
    assert_eq!(
        game.get::<MapStream>(map).to_map(Vec2::new(500.0, -300.0)),
        Some(Vec2::new(400.0, 300.0))
    );
    assert_eq!(
        game.get::<MapStream>(map).to_world(Vec2::ZERO),
        Some(Vec2::new(100.0, 0.0))
    );
    assert_eq!(
        game.get::<MapSampler>(mask).get(Vec2::new(500.5, -300.5)),
        Some(source(400, 300))
    );
    assert_eq!(game.get::<MapStream>(mask).stats().textures, 1);
    let cast = game.get::<MapSampler>(map).cast(
        Vec2::new(410.0, -300.5),
        Vec2::new(590.0, -300.5),
        |pixel| pixel[1] == 0,
    );
    assert!(
        matches!(cast, MapCast::Hit { point, .. } if point.distance(Vec2::new(490.0, -300.5)) < 0.01),
        "{cast:?}"
    );

    let folder = game.assets.path().to_owned();
    vastmap::Image::from_fn(MAP.x, MAP.y, |_, _| [0, 0, 255, 255])
        .save_png(folder.join("blue.png"))
        .unwrap();
    Slicer::new()
        .slice(folder.join("blue.png"), folder.join("maps/world"))
        .unwrap();
    let is_in_square = |x: u32, y: u32| (310..330).contains(&x) && (190..210).contains(&y);
    let expected = vastmap::Image::from_fn(640, 400, |x, y| {
        if is_in_square(x, y) {
            [255, 0, 0, 255]
        } else {
            [0, 0, 255, 255]
        }
    });
    game.play_until(|game| game.picture(&eye) == expected);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_transparent_layer_has_no_grey_outline() {
    let mut game = Game::new();
    game.app.insert_resource(ClearColor(Color::WHITE));
    let eye = game.camera(zoomed(4.3), 1.0);
    let mut canvas = MapCanvas::filled(Color::NONE);
    canvas.draw(&square(20, [255; 4]), Vec2::ZERO, Blend::Over);
    canvas.draw(&square(4, [255, 0, 0, 255]), Vec2::ZERO, Blend::Over);
    let map = game.spawn((VastMap::new("maps/world"), canvas));
    game.run_until(map, MapStream::is_sharp);
    let picture = game.picture(&eye);
    assert!(is_near(picture.pixel(320, 200), [255, 0, 0, 255]));
    assert!(picture.pixels().iter().step_by(4).all(|red| *red >= 254));
}

#[test]
#[ignore = "needs a GPU adapter"]
fn loading_ends_or_reports_and_hiding_keeps_the_cache() {
    let mut game = Game::new();
    let heard = Arc::new(Mutex::new(Vec::new()));
    let [failures, endings] = [heard.clone(), heard.clone()];
    game.app.add_observer(move |failed: On<MapFailed>| {
        failures.lock().unwrap().push(failed.error.to_string())
    });
    game.app
        .add_observer(move |_: On<MapLoaded>| endings.lock().unwrap().push("loaded".into()));
    let take_heard = || std::mem::take(&mut *heard.lock().unwrap());
    let eye = game.camera(Transform::default(), 1.0);

    let wrong = game.spawn(VastMap::new("maps/wrold"));
    game.run_until(wrong, MapStream::is_loaded);
    let path = game.assets.path().join("maps/wrold");
    assert_eq!(
        take_heard(),
        [
            format!("there is no {}; check the path", path.display()),
            "loaded".into()
        ]
    );

    std::fs::remove_file(game.assets.path().join("maps/world/0/5_3.png")).unwrap();
    let holed = game.spawn((VastMap::new("maps/world"), Visibility::Hidden));
    game.run_until(holed, MapStream::is_loaded);
    assert!(
        matches!(&take_heard()[..], [failure, loaded] if failure.contains("5_3.png") && loaded == "loaded")
    );
    assert!(!game.get::<MapStream>(holed).is_sharp());
    game.app.world_mut().despawn(holed);

    let map = game.spawn(VastMap::new("world.pmtiles"));
    let destination = Transform::from_xyz(-1100.0, 700.0, 0.0);
    let preload = game.spawn((Preload::default(), destination));
    game.run_until(map, |stream| {
        stream.is_sharp() && stream.stats().loading == 0
    });
    assert!(game.get::<Preload>(preload).is_loaded());
    *game.get::<Transform>(eye.0) = destination;
    game.app.update();
    assert!(game.get::<MapStream>(map).is_sharp());
    let evictions = game.get::<MapStream>(map).stats().evictions;
    for is_active in [false, true] {
        game.get::<Camera>(eye.0).is_active = is_active;
        *game.get::<Visibility>(map) = if is_active {
            Visibility::Visible
        } else {
            Visibility::Hidden
        };
        game.app.update();
    }
    assert!(game.get::<MapStream>(map).is_sharp());
    assert_eq!(game.get::<MapStream>(map).stats().evictions, evictions);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_save_that_is_restored_with_a_new_source_goes_to_the_new_map() {
    let mut game = Game::new();
    let map = game.spawn((
        VastMap::new("maps/world"),
        MapCanvas::over(),
        MapSampler::default(),
    ));
    let area = Rect::new(-50.0, -50.0, 50.0, 50.0);
    let red = [255, 0, 0, 255];
    game.play_until(|game| game.get::<MapSampler>(map).keep(area));
    game.get::<MapCanvas>(map)
        .draw(&square(4, red), Vec2::ZERO, Blend::Over);
    assert_eq!(game.get::<MapSampler>(map).get(Vec2::ZERO), Some(red));
    let save = game
        .get::<MapCanvas>(map)
        .get()
        .unwrap()
        .snapshot()
        .to_bytes();

    game.get::<MapCanvas>(map)
        .draw(&square(4, red), Vec2::new(20.0, 0.0), Blend::Over);
    game.get::<VastMap>(map).source = bevy_vastmap::MapSource::Path("world.pmtiles".into());
    game.get::<MapCanvas>(map).restore(save);
    game.get::<MapCanvas>(map)
        .draw(&square(4, red), Vec2::new(40.0, 0.0), Blend::Over);
    game.play_until(|game| game.get::<MapSampler>(map).keep(area));
    let sampler = game.get::<MapSampler>(map);
    assert_eq!(
        [0.0, 20.0, 40.0].map(|x| sampler.get(Vec2::new(x, 0.0)) == Some(red)),
        [true, false, true]
    );
}

#[test]
#[ignore = "needs a GPU adapter"]
fn the_manuals_loading_preloading_and_sampling_work_anywhere() {
    let mut game = Game::new();
    let heard = Arc::new(Mutex::new((0, None)));
    let [endings, regions] = [heard.clone(), heard.clone()];
    game.app
        .add_observer(move |_: On<MapLoaded>| endings.lock().unwrap().0 += 1);
    game.app
        .add_observer(move |read: On<bevy_vastmap::MapRegion>| {
            regions.lock().unwrap().1 = read.image.clone().ok()
        });
    game.app
        .add_observer(|failed: On<MapFailed>| panic!("{}", failed.error));
    let eye = game.spawn((
        Camera2d,
        bevy::camera::RenderTarget::None { size: crate::SIZE },
    ));
    let map = game.spawn((
        VastMap::new("world.pmtiles"),
        MapSampler::default(),
        Anchor::TOP_LEFT,
    ));
    let fog = game.spawn((
        VastMap::blank(MAP),
        MapCanvas::filled(Color::BLACK),
        MapSampler::default(),
        Anchor::TOP_LEFT,
    ));
    let preload = game.spawn(Preload::default());
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let (x, y) = (random.u32(..MAP.x - 2), random.u32(..MAP.y - 2));
        let hero = Vec2::new(x as f32 + 0.5, -(y as f32) - 0.5);
        game.get::<Transform>(preload).translation = hero.extend(0.0);
        game.play_until(|game| game.get::<Preload>(preload).is_loaded());
        game.get::<Transform>(eye).translation = hero.extend(0.0);
        game.get::<MapSampler>(map)
            .request_region(Rect::from_corners(hero, hero + Vec2::X));
        game.play_until(|game| {
            let around = Rect::from_center_half_size(hero, Vec2::splat(300.0));
            let is_kept =
                game.get::<MapSampler>(map).keep(around) & game.get::<MapSampler>(fog).keep(around);
            is_kept && game.get::<MapStream>(map).is_sharp() && heard.lock().unwrap().1.is_some()
        });
        assert_eq!(game.get::<MapSampler>(map).get(hero), Some(source(x, y)));
        assert_eq!(
            heard.lock().unwrap().1.take().unwrap().pixels(),
            [source(x, y), source(x + 1, y)].as_flattened()
        );
        game.get::<MapCanvas>(fog)
            .draw(&square(200, [0, 0, 0, 255]), hero, Blend::Erase);
        assert_eq!(
            game.get::<MapSampler>(fog)
                .cast(hero, hero + 90.0, |pixel| pixel[3] >= 128),
            MapCast::Clear
        );
    }
    assert!(heard.lock().unwrap().0 > 150);
}
