//! The same scene with a map and with Bevy's own sprite of the picture.

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::RenderLayers;
use bevy::camera::{RenderTarget, Viewport};
use bevy::image::ImageSampler;
use bevy::picking::hover::HoverMap;
use bevy::picking::pointer::{Location, PointerId, PointerLocation};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy::sprite::Anchor;
use bevy_vastmap::{MapStream, VastMap};
use vastmap::{Filter, Slicer};

use crate::{Eye, Game, SIZE};

const SIDES: UVec2 = UVec2::new(600, 360);

/// Smooth, with a hole in the middle.
fn picture() -> vastmap::Image {
    vastmap::Image::from_fn(SIDES.x, SIDES.y, |x, y| {
        let is_hole = x.abs_diff(300) < 40 && y.abs_diff(180) < 40;
        [
            (x / 3) as u8,
            (y / 2) as u8,
            (x.abs_diff(y) / 3) as u8,
            if is_hole { 0 } else { 255 },
        ]
    })
}

/// What a scene sets on either.
#[derive(Clone, Default)]
struct Scene {
    sprite: Sprite,
    transform: Transform,
    parent: Transform,
    anchor: Anchor,
    visibility: Visibility,
    layers: RenderLayers,
    has_children: bool,
    viewport: Option<Viewport>,
}

fn scenes() -> Vec<(&'static str, Scene)> {
    let styled = |sprite: Sprite| Scene {
        sprite,
        ..default()
    };
    let turned = Transform::from_xyz(30.0, -20.0, 0.0).with_rotation(Quat::from_rotation_z(0.5));
    let crop = Some(Rect::new(200.0, 100.0, 520.0, 300.0));
    let viewport = Viewport {
        physical_position: UVec2::new(100, 50),
        physical_size: UVec2::new(300, 200),
        ..default()
    };
    vec![
        ("plain", Scene::default()),
        (
            "anchored",
            Scene {
                anchor: Anchor(Vec2::new(-0.25, 0.5)),
                ..default()
            },
        ),
        (
            "tinted",
            styled(Sprite {
                color: Color::srgba(1.0, 0.5, 0.2, 0.6),
                ..default()
            }),
        ),
        (
            "flipped",
            Scene {
                anchor: Anchor(Vec2::new(0.1, 0.0)),
                ..styled(Sprite {
                    flip_x: true,
                    flip_y: true,
                    ..default()
                })
            },
        ),
        ("sized", styled(Sprite::sized(Vec2::new(620.0, 200.0)))),
        (
            "cropped",
            styled(Sprite {
                rect: crop,
                flip_x: true,
                custom_size: Some(Vec2::new(480.0, 300.0)),
                ..default()
            }),
        ),
        (
            "turned",
            Scene {
                transform: turned,
                ..default()
            },
        ),
        (
            "under a mirrored parent",
            Scene {
                parent: turned.with_scale(Vec3::new(-1.2, 0.9, 1.0)),
                ..default()
            },
        ),
        (
            "hidden",
            Scene {
                visibility: Visibility::Hidden,
                ..default()
            },
        ),
        (
            "on another layer",
            Scene {
                layers: RenderLayers::layer(3),
                ..default()
            },
        ),
        (
            "with children before and behind",
            Scene {
                has_children: true,
                ..default()
            },
        ),
        (
            "in a viewport",
            Scene {
                viewport: Some(viewport),
                ..default()
            },
        ),
    ]
}

/// Returns the node and its parent.
fn stage(game: &mut Game, eye: &Eye, scene: &Scene, look: impl Bundle) -> [Entity; 2] {
    game.get::<Camera>(eye.0)
        .viewport
        .clone_from(&scene.viewport);
    let parent = game.spawn((scene.parent, Visibility::default()));
    let parts = (
        scene.transform,
        scene.anchor,
        scene.visibility,
        scene.layers.clone(),
        Pickable::default(),
    );
    let node = game.spawn((look, parts, ChildOf(parent)));
    for z in [-1.0, 1.0].into_iter().filter(|_| scene.has_children) {
        let square = Sprite::from_color(Color::WHITE, Vec2::splat(50.0));
        game.spawn((square, Transform::from_xyz(40.0 * z, 0.0, z), ChildOf(node)));
    }
    [node, parent]
}

/// Which of some points of the screen are on a node.
fn hits(game: &mut Game, eye: &Eye, pointer: Entity, node: Entity) -> Vec<bool> {
    let target = game
        .app
        .world()
        .get::<RenderTarget>(eye.0)
        .unwrap()
        .normalize(None)
        .unwrap();
    let points = [
        (5.0, 5.0),
        (320.0, 200.0),
        (150.0, 130.0),
        (500.0, 290.0),
        (390.0, 90.0),
    ];
    let hit_at = |(x, y)| {
        game.get::<PointerLocation>(pointer).location = Some(Location {
            target: target.clone(),
            position: Vec2::new(x, y),
        });
        for _ in 0..6 {
            std::thread::sleep(std::time::Duration::from_millis(10));
            game.app.update();
        }
        game.app
            .world()
            .resource::<HoverMap>()
            .values()
            .any(|hovered| hovered.contains_key(&node))
    };
    points.map(hit_at).into()
}

/// The share of the pixels that differ by more than a slanted edge's rounding.
fn share_unlike(a: &vastmap::Image, b: &vastmap::Image) -> f64 {
    let pairs = a.pixels().chunks(4).zip(b.pixels().chunks(4));
    let unlike = pairs.filter(|(a, b)| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 8));
    unlike.count() as f64 / f64::from(SIZE.element_product())
}

fn image_of(
    game: &mut Game,
    picture: vastmap::Image,
    format: TextureFormat,
    sampler: ImageSampler,
) -> Handle<Image> {
    let size = Extent3d {
        width: picture.width(),
        height: picture.height(),
        ..default()
    };
    let image = Image::new(
        size,
        TextureDimension::D2,
        picture.into_pixels(),
        format,
        default(),
    );
    game.app
        .world_mut()
        .resource_mut::<Assets<Image>>()
        .add(Image { sampler, ..image })
}

fn slice(game: &Game, slicer: &Slicer, picture: &vastmap::Image) {
    picture
        .save_png(game.assets.path().join("scene.png"))
        .unwrap();
    slicer
        .slice(
            game.assets.path().join("scene.png"),
            game.assets.path().join("scene.pmtiles"),
        )
        .unwrap();
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_map_is_drawn_bounded_and_picked_as_a_sprite_is() {
    let mut game = Game::new();
    let eye = game.camera(Transform::IDENTITY, 1.0);
    // Bevy casts no ray without one.
    game.spawn(bevy::window::PrimaryWindow);
    let pointer = game.spawn((PointerId::Touch(1), PointerLocation::default()));
    slice(&game, &Slicer::new(), &picture());
    let image = image_of(
        &mut game,
        picture(),
        TextureFormat::Rgba8UnormSrgb,
        ImageSampler::linear(),
    );
    let mut hit_count = 0;
    for (name, scene) in scenes() {
        let [sprite, parent] = stage(
            &mut game,
            &eye,
            &scene,
            Sprite {
                image: image.clone(),
                ..scene.sprite.clone()
            },
        );
        let expected = (
            game.picture(&eye),
            hits(&mut game, &eye, pointer, sprite),
            *game.get::<Aabb>(sprite),
        );
        game.app.world_mut().despawn(parent);

        let mut options = VastMap::new("scene.pmtiles").with_tint(scene.sprite.color);
        options.flip_x = scene.sprite.flip_x;
        options.flip_y = scene.sprite.flip_y;
        options.custom_size = scene.sprite.custom_size;
        options.rect = scene.sprite.rect;
        let [map, parent] = stage(&mut game, &eye, &scene, options);
        game.run_until(map, MapStream::is_loaded);
        let unlike = share_unlike(&game.picture(&eye), &expected.0);
        assert!(unlike < 0.005, "{name}: {unlike}");
        assert_eq!(hits(&mut game, &eye, pointer, map), expected.1, "{name}");
        let aabb = *game.get::<Aabb>(map);
        assert!(
            aabb.min().abs_diff_eq(expected.2.min(), 0.01)
                && aabb.max().abs_diff_eq(expected.2.max(), 0.01),
            "{name}"
        );
        hit_count += expected.1.iter().filter(|is_hit| **is_hit).count();
        game.app.world_mut().despawn(parent);
    }
    assert!(hit_count > 10);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn pixel_art_is_nearest_and_data_is_not_decoded() {
    let mut game = Game::new();
    let eye = game.camera(
        crate::zoomed(3.0).with_translation(Vec3::new(0.0, 100.0, 0.0)),
        1.0,
    );
    let art = vastmap::Image::from_fn(SIDES.x, SIDES.y, crate::source);
    let kinds = [
        (
            Slicer::new().filter(Filter::Nearest),
            TextureFormat::Rgba8UnormSrgb,
        ),
        (
            Slicer::new().filter(Filter::Nearest).data(true),
            TextureFormat::Rgba8Unorm,
        ),
    ];
    for (slicer, format) in kinds {
        let image = image_of(&mut game, art.clone(), format, ImageSampler::nearest());
        let sprite = game.spawn(Sprite::from_image(image));
        let expected = game.picture(&eye);
        game.app.world_mut().despawn(sprite);
        slice(&game, &slicer, &art);
        let map = game.spawn(VastMap::new("scene.pmtiles").with_compressed(!format.is_srgb()));
        assert!(game.difference(map, &eye, &expected) <= 1, "{format:?}");
        game.app.world_mut().despawn(map);
        game.app.update();
    }
}
