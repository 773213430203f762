//! Shows `assets/world` in four viewports: at zoom 1 and 1.37 above, and the same compressed below.

use bevy::camera::Viewport;
use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy_vastmap::{VastMap, VastMapPlugin};

const SIZE: UVec2 = UVec2::new(400, 300);

fn main() {
    let window = Window {
        resolution: (2 * SIZE).into(),
        ..default()
    };
    let plugins = DefaultPlugins.set(WindowPlugin {
        primary_window: Some(window),
        ..default()
    });
    App::new()
        .add_plugins((plugins, VastMapPlugin::default()))
        .add_systems(Startup, setup)
        .run();
}

fn setup(mut commands: Commands) {
    for row in 0..2 {
        let layers = RenderLayers::layer(row as usize);
        commands.spawn((
            VastMap::new("world").with_compressed(row == 1),
            Anchor::TOP_LEFT,
            layers.clone(),
        ));
        for (column, zoom) in [(0, 1.0), (1, 1.37)] {
            let viewport = Viewport {
                physical_position: SIZE * UVec2::new(column, row),
                physical_size: SIZE,
                ..default()
            };
            let camera = Camera {
                order: (2 * row + column) as isize,
                viewport: Some(viewport),
                ..default()
            };
            let place = Transform::from_xyz(8400.0, -600.0, 0.0)
                .with_scale(Vec2::splat(1.0 / zoom).extend(1.0));
            commands.spawn((Camera2d, camera, Msaa::Off, place, layers.clone()));
        }
    }
}
