//! A curtain with a bar, until every map has loaded.

use bevy::prelude::*;
use bevy_vastmap::{MapFailed, MapStream};

const BAR: Vec2 = Vec2::new(400.0, 12.0);

#[derive(Component)]
pub struct Curtain;

#[derive(Component)]
struct Bar;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, lower_curtain)
        .add_systems(Update, show_progress)
        .add_observer(|failed: On<MapFailed>| println!("failed: {}", failed.error));
}

fn lower_curtain(mut commands: Commands) {
    let bar = (
        Bar,
        Sprite::from_color(Color::WHITE, BAR),
        Transform::from_xyz(0.0, 0.0, 1.0),
    );
    let curtain = Sprite::from_color(Color::BLACK, Vec2::splat(10_000.0));
    let place = crate::hero::shore(0).extend(10.0);
    commands.spawn((
        Curtain,
        curtain,
        Transform::from_translation(place),
        children![bar],
    ));
}

fn show_progress(
    mut commands: Commands,
    maps: Query<&MapStream>,
    curtain: Single<Entity, With<Curtain>>,
    mut bar: Single<&mut Transform, With<Bar>>,
) {
    let progress = maps
        .iter()
        .map(MapStream::progress)
        .reduce(f32::min)
        .unwrap_or(0.0);
    bar.scale.x = progress;
    if progress == 1.0 {
        commands.entity(*curtain).despawn();
        println!("loaded");
    }
}
