//! The maps and the cameras.

use bevy::asset::embedded_asset;
use bevy::camera::Viewport;
use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy::sprite::Anchor;
use bevy::sprite_render::Material2d;
use bevy_vastmap::{
    MapCanvas, MapMaterial, MapMaterialPlugin, MapSampler, MapTile, VastMap, VastMapMaterial,
};

const MINIMAP_LAYER: usize = 1;
const SECONDS_A_DAY: f32 = 60.0;

#[derive(Component)]
pub struct Ground;

#[derive(Component)]
pub struct Rocks;

#[derive(Component)]
pub struct Fog;

#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
struct Water {
    #[uniform(0)]
    tint: LinearRgba,
    #[texture(1)]
    #[sampler(2)]
    tile: Handle<Image>,
}

impl Material2d for Water {
    fn fragment_shader() -> ShaderRef {
        "embedded://rpg/water.wgsl".into()
    }
}

impl MapMaterial for Water {
    fn set_tile(&mut self, tile: MapTile) {
        self.tint = tile.tint;
        self.tile = tile.image;
    }
}

pub fn plugin(app: &mut App) {
    embedded_asset!(app, "examples/rpg", "water.wgsl");
    app.add_plugins(MapMaterialPlugin::<Water>::default())
        .add_systems(Startup, (add_maps, add_cameras))
        .add_systems(Update, pass_the_day);
}

fn add_maps(mut commands: Commands, mut materials: ResMut<Assets<Water>>) {
    let on_both = |z: f32| {
        (
            Transform::from_xyz(0.0, 0.0, z),
            Anchor::TOP_LEFT,
            RenderLayers::layer(0).with(MINIMAP_LAYER),
        )
    };
    let world = VastMap::new("world.pmtiles")
        .with_compressed(true)
        .with_hot_reload(true)
        .with_budget(24 << 20);
    let water = VastMapMaterial(materials.add(Water::default()));
    commands.spawn((
        Ground,
        world.clone(),
        water,
        MapCanvas::over(),
        on_both(0.0),
    ));

    let rocks = VastMap::new("rocks.pmtiles").with_nearest(true);
    commands.spawn((
        Rocks,
        rocks,
        MapCanvas::over(),
        MapSampler::default(),
        on_both(1.0),
    ));

    let clouds = VastMap::new("clouds.pmtiles")
        .with_parallax(Vec2::splat(1.5))
        .with_wrap(BVec2::TRUE);
    commands.spawn((
        clouds.with_tint(Color::WHITE.with_alpha(0.5)),
        Transform::from_xyz(0.0, 0.0, 3.0),
    ));

    commands.spawn((
        Fog,
        world,
        MapCanvas::filled(Color::srgba(0.04, 0.05, 0.11, 0.99)),
        on_both(4.0),
    ));
}

fn add_cameras(mut commands: Commands) {
    commands.spawn((Camera2d, Msaa::Off));
    let viewport = Viewport {
        physical_position: UVec2::splat(12),
        physical_size: UVec2::new(180, 120),
        ..default()
    };
    commands.spawn((
        Camera2d,
        Msaa::Off,
        Camera {
            order: 1,
            viewport: Some(viewport),
            ..default()
        },
        Transform::from_scale(Vec3::new(12.0, 12.0, 1.0)),
        RenderLayers::layer(MINIMAP_LAYER),
    ));
}

fn pass_the_day(time: Res<Time>, mut maps: Query<&mut VastMap, With<MapCanvas>>) {
    let dusk = (time.elapsed_secs() / SECONDS_A_DAY * std::f32::consts::PI)
        .sin()
        .powi(4);
    for mut map in &mut maps {
        map.tint = Color::WHITE.mix(&Color::srgb(0.6, 0.55, 0.8), dusk);
    }
}
