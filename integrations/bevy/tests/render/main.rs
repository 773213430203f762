//! Draws through Bevy on a real adapter (Mesa's lavapipe will do), and compares with the source picture.

mod atlas;
mod features;
mod level;
mod scenes;
mod solid;
mod sources;

use std::sync::{Arc, Mutex};

use bevy::camera::{ImageRenderTarget, RenderTarget};
use bevy::log::LogPlugin;
use bevy::math::DVec2;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::gpu_readback::{Readback, ReadbackComplete};
use bevy::render::render_resource::{TextureFormat, TextureUsages};
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_vastmap::{MapSource, MapStream, VastMap, VastMapPlugin};
use vastmap::Slicer;

const SIZE: UVec2 = UVec2::new(640, 400);
const MAP: UVec2 = UVec2::new(3048, 2032);

fn source(x: u32, y: u32) -> [u8; 4] {
    [
        (60 + (x * x + y * 7) % 191) as u8,
        (60 + (x * y) % 181) as u8,
        (60 + x / 16) as u8,
        255,
    ]
}

/// Filters the source as an sRGB texture is filtered, in linear light. `point` maps a screen point to the map.
fn reference(point: impl Fn(DVec2) -> DVec2) -> vastmap::Image {
    vastmap::Image::from_fn(SIZE.x, SIZE.y, |x, y| {
        let at = point(UVec2::new(x, y).as_dvec2() + 0.5) - 0.5;
        let light = [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|step| {
            let (texel, weights) = (
                (at.floor() + step).rem_euclid(MAP.as_dvec2()).as_uvec2(),
                1.0 - (at - at.floor() - step).abs(),
            );
            LinearRgba::from(Srgba::from_u8_array(source(texel.x, texel.y)))
                * weights.element_product() as f32
        });
        Srgba::from(light[0] + light[1] + light[2] + light[3]).to_u8_array()
    })
}

struct Game {
    app: App,
    assets: tempfile::TempDir,
}

struct Eye(Entity, Arc<Mutex<Vec<u8>>>);

impl Game {
    fn new() -> Self {
        Self::with(|_| {})
    }

    fn with(add_plugins: impl FnOnce(&mut App)) -> Self {
        let plain = |folder: &str| AssetPlugin {
            file_path: folder.into(),
            ..default()
        };
        Self::with_assets(plain, add_plugins)
    }

    fn with_assets(
        plugin_for: fn(&str) -> AssetPlugin,
        add_plugins: impl FnOnce(&mut App),
    ) -> Self {
        let assets = tempfile::tempdir().unwrap();
        vastmap::Image::from_fn(MAP.x, MAP.y, source)
            .save_png(assets.path().join("source.png"))
            .unwrap();
        Slicer::new()
            .slice(
                assets.path().join("source.png"),
                assets.path().join("maps/world"),
            )
            .unwrap();
        Slicer::new()
            .slice(
                assets.path().join("source.png"),
                assets.path().join("world.pmtiles"),
            )
            .unwrap();
        let plugins = DefaultPlugins
            .set(plugin_for(assets.path().to_str().unwrap()))
            .set(WindowPlugin {
                primary_window: None,
                exit_condition: ExitCondition::DontExit,
                ..default()
            })
            .set(RenderPlugin {
                synchronous_pipeline_compilation: true,
                ..default()
            });
        let mut app = App::new();
        sources::add_flaky(&mut app, assets.path());
        app.add_plugins((
            plugins.disable::<WinitPlugin>().disable::<LogPlugin>(),
            VastMapPlugin::default(),
            bevy_vastmap::MapMaterialPlugin::<features::Coordinates>::default(),
            bevy_vastmap::MapMaterialPlugin::<level::Normals>::default(),
        ));
        add_plugins(&mut app);
        app.finish();
        app.cleanup();
        Self { app, assets }
    }

    fn camera(&mut self, transform: Transform, scale_factor: f32) -> Eye {
        let mut target =
            Image::new_target_texture(SIZE.x, SIZE.y, TextureFormat::Rgba8UnormSrgb, None);
        target.texture_descriptor.usage |= TextureUsages::COPY_SRC;
        let (world, frame) = (self.app.world_mut(), Arc::<Mutex<Vec<u8>>>::default());
        let (handle, latest) = (
            world.resource_mut::<Assets<Image>>().add(target),
            frame.clone(),
        );
        world.spawn(Readback::texture(handle.clone())).observe(
            move |done: On<ReadbackComplete>| latest.lock().unwrap().clone_from(&done.data),
        );
        Eye(
            world
                .spawn((
                    Camera2d,
                    transform,
                    RenderTarget::Image(ImageRenderTarget {
                        handle,
                        scale_factor,
                    }),
                ))
                .id(),
            frame,
        )
    }

    fn run_until(&mut self, map: Entity, done: impl Fn(&MapStream) -> bool) {
        assert!((0..3000).any(|_| {
            self.app.update();
            self.app.world().get::<MapStream>(map).is_some_and(&done)
        }));
        (0..8).for_each(|_| self.app.update());
    }

    /// The largest difference from `expected`, once the map is sharp.
    fn difference(&mut self, map: Entity, eye: &Eye, expected: &vastmap::Image) -> u8 {
        self.run_until(map, MapStream::is_sharp);
        eye.1
            .lock()
            .unwrap()
            .iter()
            .zip(expected.pixels())
            .map(|(a, b)| a.abs_diff(*b))
            .max()
            .unwrap()
    }

    fn picture(&mut self, eye: &Eye) -> vastmap::Image {
        (0..8).for_each(|_| self.app.update());
        vastmap::Image::from_pixels(SIZE.x, SIZE.y, eye.1.lock().unwrap().clone()).unwrap()
    }

    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.app.world_mut().spawn(bundle).id()
    }

    fn get<C: Component<Mutability = bevy::ecs::component::Mutable>>(
        &mut self,
        entity: Entity,
    ) -> Mut<'_, C> {
        self.app.world_mut().get_mut(entity).unwrap()
    }

    fn play_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let began = std::time::Instant::now();
        loop {
            self.app.update();
            if is_done(self) {
                return;
            }
            assert!(began.elapsed().as_secs() < 120);
        }
    }

    fn counts(&mut self) -> (usize, usize) {
        let world = self.app.world_mut();
        (
            world.resource::<Assets<Image>>().len(),
            world.query::<&Sprite>().iter(world).count(),
        )
    }
}

fn zoomed(zoom: f32) -> Transform {
    Transform::from_scale(Vec2::splat(1.0 / zoom).extend(1.0))
}

/// The map point at a screen point, for a camera at `eye` on a centred map.
fn seen(eye: [f64; 2], zoom: f64) -> impl Fn(DVec2) -> DVec2 {
    move |screen| {
        MAP.as_dvec2() / 2.0 + DVec2::new(eye[0], -eye[1]) + (screen - SIZE.as_dvec2() / 2.0) / zoom
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn the_map_is_drawn_true_for_each_camera_and_freed_afterwards() {
    let mut game = Game::new();
    let plain = game.camera(Transform::from_xyz(100.0, 50.0, 0.0), 1.0);
    let close = game.camera(
        zoomed(1.37).with_translation(Vec3::new(90.3, 20.6, 0.0)),
        1.0,
    );
    (0..4).for_each(|_| game.app.update());
    let before = game.counts();
    let map = game
        .app
        .world_mut()
        .spawn(VastMap::new("maps/world").with_budget(16 << 20))
        .id();
    assert!(game.difference(map, &plain, &reference(seen([100.0, 50.0], 1.0))) <= 1);
    assert!(game.difference(map, &close, &reference(seen([90.3, 20.6], 1.37))) <= 3);

    // A turned camera, and a dense screen.
    game.app
        .world_mut()
        .entity_mut(close.0)
        .insert(Transform::from_rotation(Quat::from_rotation_z(0.4)));
    let turned = reference(|screen| {
        MAP.as_dvec2() / 2.0 + DVec2::from_angle(-0.4).rotate(screen - SIZE.as_dvec2() / 2.0)
    });
    assert!(game.difference(map, &close, &turned) <= 6);
    game.app.world_mut().despawn(close.0);
    let dense = game.camera(zoomed(0.5), 2.0);
    assert!(game.difference(map, &dense, &reference(seen([0.0, 0.0], 1.0))) <= 1);

    // With parallax each camera sees its own map. This one wraps, is moved and is an archive.
    let options = VastMap::new("world.pmtiles")
        .with_parallax(Vec2::splat(0.5))
        .with_wrap(BVec2::TRUE)
        .with_nearest(true)
        .with_budget(16 << 20);
    game.app
        .world_mut()
        .entity_mut(map)
        .insert((options, Transform::from_xyz(1500.0, 0.0, 0.0)));
    assert!(game.difference(map, &plain, &reference(seen([50.0 - 1500.0, 25.0], 1.0))) <= 1);
    assert!(game.difference(map, &dense, &reference(seen([-1500.0, 0.0], 1.0))) <= 1);

    game.app.world_mut().despawn(dense.0);
    for step in 0..400 {
        let transform = zoomed(0.6 + (step % 50) as f32 / 40.0).with_translation(Vec3::new(
            step as f32 * 170.0,
            step as f32 * 41.0,
            0.0,
        ));
        game.app.world_mut().entity_mut(plain.0).insert(transform);
        game.app.update();
        let (images, sprites) = game.counts();
        assert!(
            images <= before.0 + 64 + 16 && sprites <= 100,
            "{images} images, {sprites} sprites"
        );
    }
    assert!(
        game.app
            .world()
            .get::<MapStream>(map)
            .unwrap()
            .stats()
            .evictions
            > 100
    );

    game.app.world_mut().get_mut::<VastMap>(map).unwrap().source =
        MapSource::Path("nowhere".into());
    game.run_until(map, |stream| {
        stream
            .error()
            .is_some_and(|error| error.to_string().contains("nowhere"))
    });
    game.app.world_mut().despawn(map);
    (0..4).for_each(|_| game.app.update());
    assert_eq!(game.counts(), (before.0 + 1, 0));
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_map_sliced_with_no_options_looks_like_one_sprite() {
    let mut game = Game::new();
    let eye = game.camera(Transform::IDENTITY, 1.0);
    let map = game.spawn(VastMap::new("maps/world"));
    let image = Image::new(
        bevy::render::render_resource::Extent3d {
            width: MAP.x,
            height: MAP.y,
            ..default()
        },
        bevy::render::render_resource::TextureDimension::D2,
        vastmap::Image::from_fn(MAP.x, MAP.y, source).into_pixels(),
        TextureFormat::Rgba8UnormSrgb,
        default(),
    );
    let image = game
        .app
        .world_mut()
        .resource_mut::<Assets<Image>>()
        .add(image);
    for zoom in [0.6, 1.37, 3.0] {
        *game.get::<Transform>(eye.0) = zoomed(zoom).with_translation(Vec3::new(10.3, 20.6, 0.0));
        let sprite = game.spawn((
            Sprite::from_image(image.clone()),
            Transform::from_xyz(0.0, 0.0, 1.0),
        ));
        let whole = game.picture(&eye);
        game.app.world_mut().despawn(sprite);
        let difference = game.difference(map, &eye, &whole);
        assert!(difference <= 8, "{difference} at zoom {zoom}");
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_patch_is_taken_up_without_a_failure() {
    let mut game = Game::new();
    let eye = game.camera(Transform::from_xyz(-1200.0, 800.0, 0.0), 1.0);
    let map = game.spawn(VastMap::new("maps/world").with_hot_reload(false));
    game.app
        .add_observer(|failed: On<bevy_vastmap::MapFailed>| panic!("{}", failed.error));
    game.run_until(map, MapStream::is_sharp);
    let white = |_, rows: &mut [u8]| {
        rows.fill(255);
        Ok(())
    };
    Slicer::new()
        .slice_rows(MAP.into(), white, game.assets.path().join("maps/world"))
        .unwrap();
    *game.get::<Transform>(eye.0) = Transform::from_xyz(1200.0, -800.0, 0.0);
    let expected = vastmap::Image::from_fn(SIZE.x, SIZE.y, |_, _| [255; 4]);
    assert_eq!(game.difference(map, &eye, &expected), 0);
}
