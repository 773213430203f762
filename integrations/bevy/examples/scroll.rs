//! A streamed map in Bevy: `cargo run --release -p bevy_vastmap --example scroll [MAP]`. The arrows scroll; Q and E zoom.

#[path = "../../../examples/common/terrain.rs"]
mod terrain;

use bevy::prelude::*;
use bevy_vastmap::{VastMap, VastMapPlugin};

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, VastMapPlugin::default()))
        .add_systems(Startup, setup)
        .add_systems(Update, steer)
        .run();
}

fn setup(mut commands: Commands) -> Result {
    commands.spawn(Camera2d);
    // A sliced map under `assets` is `VastMap::new("world")`.
    commands.spawn(VastMap::from_map(terrain::from_arguments()?));
    Ok(())
}

fn steer(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut camera: Single<&mut Transform, With<Camera2d>>,
) {
    let axis = |plus, minus| {
        (f32::from(keys.pressed(plus)) - f32::from(keys.pressed(minus))) * time.delta_secs()
    };
    let step = Vec3::new(
        axis(KeyCode::ArrowRight, KeyCode::ArrowLeft),
        axis(KeyCode::ArrowUp, KeyCode::ArrowDown),
        0.0,
    ) * camera.scale;
    camera.translation += step * 900.0;
    camera.scale *= Vec2::splat(axis(KeyCode::KeyQ, KeyCode::KeyE).exp2()).extend(1.0);
}
