//! Atlases as assets.

use std::time::Duration;

use bevy::prelude::*;
use bevy_vastmap::{AtlasSprite, SpriteAtlas};
use vastmap::atlas::{Atlas, Format, Packer, Rotation};

use crate::{Game, source};

const SIDE: u32 = 80;

/// A bar off the middle of a transparent square, which lies or stands.
fn sprite(index: u32) -> vastmap::Image {
    let [width, height] = if index.is_multiple_of(2) {
        [61, 9 + index]
    } else {
        [9 + index, 57]
    };
    vastmap::Image::from_fn(SIDE, SIDE, |x, y| {
        let is_inside =
            (3 + index..3 + index + width).contains(&x) && (11..11 + height).contains(&y);
        if is_inside {
            source(x + index, y)
        } else {
            [0; 4]
        }
    })
}

#[test]
#[ignore = "needs a GPU adapter"]
fn turned_and_trimmed_frames_play_where_they_were_drawn() {
    let mut game = Game::new();
    game.app.insert_resource(ClearColor(Color::BLACK));
    let eye = game.camera(Transform::default(), 1.0);
    let mut packer = Packer::new();
    (0..4).for_each(|index| packer.add(format!("run_{index}"), sprite(index)).unwrap());
    let packed = packer.pack().unwrap();
    for (name, format) in [
        ("a/s.json", Format::JsonHash),
        ("b/s.plist", Format::Plist3),
        ("c/s.atlas", Format::Gdx),
    ] {
        packed.save(game.assets.path().join(name), format).unwrap();
        let saved = Atlas::open(game.assets.path().join(name)).unwrap();
        assert!(
            saved
                .frames()
                .iter()
                .any(|frame| frame.rotation() != Rotation::None)
        );
        let handle: Handle<SpriteAtlas> = game.app.world().resource::<AssetServer>().load(name);
        let mut options = AtlasSprite::new(handle.clone(), "run");
        options.speed = 0.0;
        let entity = game.spawn(options);
        game.play_until(|game| {
            game.app
                .world()
                .resource::<AssetServer>()
                .is_loaded_with_dependencies(&handle)
        });
        for (step, is_flipped) in [(0, false), (1, false), (2, true), (7, true)] {
            game.get::<AtlasSprite>(entity).elapsed = Duration::from_millis(50 + 100 * step);
            game.get::<AtlasSprite>(entity).flip_x = is_flipped;
            let shown = game.picture(&eye);
            let expected = sprite(step as u32 % 4);
            for (x, y) in (0..SIDE).flat_map(|y| (0..SIDE).map(move |x| (x, y))) {
                let drawn = expected.pixel(if is_flipped { SIDE - 1 - x } else { x }, y);
                let seen = shown.pixel(280 + x, 160 + y);
                assert!(
                    (0..3).all(|channel| drawn[channel].abs_diff(seen[channel]) <= 1),
                    "{name}, step {step}, at {x},{y}"
                );
            }
        }
        game.app.world_mut().despawn(entity);
    }
}
