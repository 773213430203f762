//! Walking, blasting and the portal.

use bevy::prelude::*;
use bevy_vastmap::vastmap::{self, Blend};
use bevy_vastmap::{AtlasSprite, MapCanvas, MapCast, MapSampler, Preload};

use crate::art::disc;
use crate::land::{Fog, Ground, Rocks};
use crate::loading::Curtain;
use crate::rpg::{PORTAL, SHORES};

const SPEED: f32 = 260.0;
const STRIDE: f32 = 16.0;
const REACH: f32 = 240.0;
/// From the middle of the sprite.
const FEET: Vec2 = Vec2::new(0.0, -22.0);

#[derive(Component, Default)]
struct Hero {
    heading: Vec2,
    last_print: Vec2,
    shore: usize,
}

#[derive(Resource)]
struct Light(vastmap::Image);

type OnlyHero<'w, 's, 'a> = Single<'w, 's, (&'a mut Hero, &'a mut Transform, &'a mut AtlasSprite)>;

pub fn plugin(app: &mut App) {
    let is_playing = not(any_with_component::<Curtain>);
    app.insert_resource(Light(disc(600, 90.0, [255; 4])))
        .add_systems(Startup, arrive)
        .add_systems(
            Update,
            (
                (walk, leave_prints, blast, teleport, lift_fog)
                    .chain()
                    .run_if(is_playing),
                follow,
            )
                .chain(),
        );
}

/// The maps' top left corner is the world's origin, and the world's y is up.
pub fn shore(number: usize) -> Vec2 {
    let [x, y] = SHORES[number % SHORES.len()];
    Vec2::new(x, -y)
}

fn is_wall(pixel: [u8; 4]) -> bool {
    pixel[3] >= 128
}

fn feet(hero: &Transform) -> Vec2 {
    hero.translation.xy() + FEET
}

fn arrive(mut commands: Commands, server: Res<AssetServer>) {
    let sprite = |name: &str, at: Vec2| {
        let place = Transform::from_translation(at.extend(2.0)).with_scale(Vec3::splat(3.0));
        (AtlasSprite::new(server.load("sprites.json"), name), place)
    };
    commands.spawn((Hero::default(), sprite("hero", shore(0) - FEET)));
    for number in 0..SHORES.len() {
        commands.spawn(sprite("portal", shore(number) + PORTAL * Vec2::X));
    }
    commands.spawn((
        Preload::default(),
        Transform::from_translation(shore(1).extend(0.0)),
    ));
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    hero: OnlyHero,
    mut walls: Single<&mut MapSampler>,
) {
    let (mut hero, mut place, mut sprite) = hero.into_inner();
    let axis = |plus, minus| f32::from(keys.pressed(plus)) - f32::from(keys.pressed(minus));
    let way = Vec2::new(
        axis(KeyCode::ArrowRight, KeyCode::ArrowLeft),
        axis(KeyCode::ArrowUp, KeyCode::ArrowDown),
    );
    walls.keep(Rect::from_center_half_size(
        feet(&place),
        Vec2::splat(REACH),
    ));
    sprite.play(if way == Vec2::ZERO {
        "hero/walk0"
    } else {
        "hero"
    });
    let Some(heading) = way.try_normalize() else {
        return;
    };
    hero.heading = heading;
    // One axis at a time, so that the hero slides along a wall.
    for along in Vec2::AXES {
        let step = along * heading * SPEED * time.delta_secs().min(0.1);
        if walls.cast(feet(&place), feet(&place) + step, is_wall) == MapCast::Clear {
            place.translation += step.extend(0.0);
        }
    }
}

fn leave_prints(hero: OnlyHero, mut ground: Single<&mut MapCanvas, With<Ground>>) {
    let (mut hero, place, _) = hero.into_inner();
    if feet(&place).distance(hero.last_print) >= STRIDE {
        hero.last_print = feet(&place);
        ground.draw(&disc(7, 2.0, [50, 34, 20, 170]), feet(&place), Blend::Over);
    }
}

fn blast(
    keys: Res<ButtonInput<KeyCode>>,
    hero: Single<(&Hero, &Transform)>,
    rocks: Single<(&mut MapCanvas, &MapSampler), With<Rocks>>,
) {
    let (hero, place) = *hero;
    let (mut canvas, walls) = rocks.into_inner();
    if keys.just_pressed(KeyCode::Space)
        && let MapCast::Hit { point, .. } =
            walls.cast(feet(place), feet(place) + REACH * hero.heading, is_wall)
    {
        canvas.draw(&disc(90, 1.5, [255; 4]), point, Blend::Erase);
        println!("a crater");
    }
}

fn teleport(hero: OnlyHero, beyond: Single<(&Preload, &mut Transform), Without<Hero>>) {
    let (mut hero, mut place, _) = hero.into_inner();
    let (preload, mut destination) = beyond.into_inner();
    if preload.is_loaded() && feet(&place).distance(shore(hero.shore) + PORTAL * Vec2::X) < 30.0 {
        hero.shore += 1;
        place.translation = (shore(hero.shore) - FEET).extend(place.translation.z);
        destination.translation = shore(hero.shore + 1).extend(0.0);
        println!("shore {}", hero.shore + 1);
    }
}

fn lift_fog(
    light: Res<Light>,
    hero: Single<&Transform, With<Hero>>,
    mut fog: Single<&mut MapCanvas, With<Fog>>,
) {
    fog.draw(&light.0, feet(&hero), Blend::Erase);
}

fn follow(
    hero: Single<&Transform, With<Hero>>,
    mut cameras: Query<&mut Transform, (With<Camera>, Without<Hero>)>,
) {
    for mut camera in &mut cameras {
        camera.translation = feet(&hero).round().extend(0.0);
    }
}
