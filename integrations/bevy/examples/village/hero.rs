//! Walking, lifting the mist, and blasting.

use bevy::prelude::*;
use bevy_vastmap::vastmap::{Blend, Body};
use bevy_vastmap::{MapCanvas, MapObject, MapStream, ObjectsFound};

use crate::{Level, Mist, actor};

pub const RADIUS: f32 = 8.0;
const SPEED: f32 = 220.0;
const SIGHT: f32 = 380.0;
const BLAST_REACH: f32 = 150.0;

#[derive(Component)]
struct Hero;

#[derive(Component)]
struct Crater(MapObject);

pub fn plugin(app: &mut App) {
    app.add_observer(arrive)
        .add_systems(Update, (walk, look, blast).chain());
}

fn arrive(found: On<ObjectsFound>, mut commands: Commands, mut images: ResMut<Assets<Image>>) {
    for object in found.objects.iter().flatten() {
        if object.name == "hero" {
            commands.spawn((Hero, actor(object, &mut images)));
        } else if object.name == "crater" {
            commands.spawn(Crater(object.clone()));
        }
    }
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    level: Single<&MapStream, With<Level>>,
    mut hero: Single<&mut Transform, With<Hero>>,
    mut camera: Single<&mut Transform, (With<Camera>, Without<Hero>)>,
) {
    let axis = |plus, minus| f32::from(keys.pressed(plus)) - f32::from(keys.pressed(minus));
    let way = Vec2::new(
        axis(KeyCode::ArrowRight, KeyCode::ArrowLeft),
        axis(KeyCode::ArrowUp, KeyCode::ArrowDown),
    );
    let step = way.normalize_or_zero() * SPEED * time.delta_secs();
    let feet = level
        .slide(Body::Circle(RADIUS.into()), hero.translation.xy(), step)
        .position;
    hero.translation = feet.extend(hero.translation.z);
    camera.translation = feet.round().extend(0.0);
}

fn look(
    hero: Single<&Transform, With<Hero>>,
    mut level: Single<&mut MapStream, With<Level>>,
    mut mist: Single<&mut MapCanvas, With<Mist>>,
) {
    let feet = hero.translation.xy();
    level.fade_props(
        Rect::from_corners(feet - Vec2::new(13.0, 0.0), feet + Vec2::new(13.0, 46.0)),
        0.45,
    );
    if let Some(seen) = level.sight(feet, SIGHT) {
        mist.draw_polygon(&seen, Color::WHITE, Blend::Erase);
    }
}

fn blast(
    keys: Res<ButtonInput<KeyCode>>,
    hero: Single<&Transform, With<Hero>>,
    crater: Single<&Crater>,
    mut ground: Single<&mut MapCanvas, With<Level>>,
) {
    let rockfall = crater.0.bounds.center();
    if keys.just_pressed(KeyCode::Space)
        && hero.translation.xy().distance(rockfall) < BLAST_REACH
        && let Some(tile) = &crater.0.tile
    {
        ground.draw(&tile.image, rockfall, Blend::Over);
        ground.draw_solid(&tile.image, rockfall, Blend::Erase);
    }
}
