//! Bevy has no 2D lights, so a material lights the level by its normal map.

use bevy::asset::embedded_asset;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy::sprite_render::{AlphaMode2d, Material2d};
use bevy_vastmap::vastmap::Query as Wanted;
use bevy_vastmap::{MapMaterial, MapMaterialPlugin, MapTile, ObjectsFound, VastMapMaterial};

/// Their places in the world.
#[derive(Resource)]
pub struct Lamps(pub Vec<Vec2>);

#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
pub struct Lit {
    #[uniform(0)]
    tint: LinearRgba,
    #[uniform(1)]
    lamps: [Vec4; 8],
    #[texture(2)]
    #[sampler(3)]
    tile: Handle<Image>,
    #[texture(4)]
    normals: Option<Handle<Image>>,
}

impl Material2d for Lit {
    fn fragment_shader() -> ShaderRef {
        "embedded://village/lit.wgsl".into()
    }

    fn alpha_mode(&self) -> AlphaMode2d {
        AlphaMode2d::Blend
    }
}

impl MapMaterial for Lit {
    fn set_tile(&mut self, tile: MapTile) {
        self.normals = tile.channel("normal");
        self.tint = tile.tint;
        self.tile = tile.image;
    }
}

pub fn plugin(app: &mut App) {
    embedded_asset!(app, "examples/village", "lit.wgsl");
    app.add_plugins(MapMaterialPlugin::<Lit>::default())
        .add_observer(light);
}

fn light(
    found: On<ObjectsFound>,
    material: Single<&VastMapMaterial<Lit>>,
    mut materials: ResMut<Assets<Lit>>,
    mut commands: Commands,
) {
    if found.query == Wanted::Class("lamp".into())
        && let Some(mut material) = materials.get_mut(&material.0)
    {
        let lamps: Vec<_> = found
            .objects
            .iter()
            .flatten()
            .map(|lamp| lamp.bounds.center())
            .collect();
        for (slot, lamp) in material.lamps.iter_mut().zip(&lamps) {
            *slot = Vec4::new(lamp.x, lamp.y, 0.0, 0.0);
        }
        commands.insert_resource(Lamps(lamps));
    }
}
