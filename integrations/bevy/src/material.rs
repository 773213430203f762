//! Draws a map with the game's own material, as a mesh for each quad.

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::marker::PhantomData;

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::RenderLayers;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy::sprite_render::{Material2d, Material2dPlugin};
use vastmap::Quad;

use crate::lens::Lens;
use crate::sprites::TileFor;
use crate::stage::SharedStage;
use crate::{MapStream, Step, VastMap};

/// A material that can draw a map. Each tile gets a copy of it, which follows its changes.
///
/// In its fragment shader, `mesh.uv` is the place in the tile's image. `mesh.color.xy` is the place on the map in pixels, with y
/// down, and `mesh.color.zw` the same with the map's size as 1.
pub trait MapMaterial: Material2d {
    /// Makes a copy draw this tile.
    fn set_tile(&mut self, tile: MapTile);
}

/// What a [`MapMaterial`] draws.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MapTile {
    /// The tile's texture, with straight alpha. That of a data map gives its values as they are stored.
    pub image: Handle<Image>,
    /// The map's [tint](VastMap::tint).
    pub tint: LinearRgba,
}

/// Draws the [`VastMap`] beside it with a material. It needs a [`MapMaterialPlugin`].
#[derive(Component, Clone, Debug)]
pub struct VastMapMaterial<M: MapMaterial>(pub Handle<M>);

/// Lets maps be drawn with `M`. It adds Bevy's `Material2dPlugin` for that too.
pub struct MapMaterialPlugin<M>(PhantomData<fn() -> M>);

impl<M> Default for MapMaterialPlugin<M> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<M> fmt::Debug for MapMaterialPlugin<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MapMaterialPlugin").finish_non_exhaustive()
    }
}

impl<M: MapMaterial> Plugin for MapMaterialPlugin<M>
where
    M::Data: Eq + Hash + Clone,
{
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<Material2dPlugin<M>>() {
            app.add_plugins(Material2dPlugin::<M>::default());
        }
        app.add_systems(PostUpdate, draw::<M>.in_set(Step::Materials));
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    map: Entity,
    camera: Entity,
    image: AssetId<Image>,
    /// The quad's edges on the map, as bits.
    edges: [u64; 4],
}

impl Key {
    fn of(map: Entity, camera: Entity, quad: &Quad<'_, Handle<Image>>) -> Self {
        let world = quad.world;
        let edges = [world.left, world.top, world.right, world.bottom];
        Self {
            map,
            camera,
            image: quad.texture.id(),
            edges: edges.map(f64::to_bits),
        }
    }
}

struct Piece<M: Asset> {
    entity: Entity,
    copy: Handle<M>,
    /// What the copy was made from.
    made_from: Option<(AssetId<M>, MapTile)>,
}

type MapParts<'a, M> = (
    Entity,
    &'a VastMap,
    &'a VastMapMaterial<M>,
    &'a mut MapStream,
    &'a GlobalTransform,
    Option<&'a RenderLayers>,
);

fn draw<M: MapMaterial>(
    mut commands: Commands,
    stage: Res<SharedStage>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<M>>,
    mut changes: MessageReader<AssetEvent<M>>,
    mut maps: Query<MapParts<'_, M>>,
    mut kept: Local<HashMap<Key, Piece<M>>>,
) {
    let changes: Vec<_> = changes.read().collect();
    let stage = stage.read();
    let mut unused = std::mem::take(&mut *kept);
    for (map, options, VastMapMaterial(handle), mut stream, place, layers) in &mut maps {
        stream.is_drawn = true;
        let Some((template, size)) = materials
            .get(handle)
            .cloned()
            .zip(stream.map().map(|map| map.pyramid().size()))
        else {
            continue;
        };
        let has_changed = changes.iter().any(|change| change.is_modified(handle));
        for eye in &stream.eyes {
            let Some(lens) = Lens::new(&stage, stream.staged.id, eye, place) else {
                continue;
            };
            for quad in stage.quads(stream.staged.id, eye.id()) {
                let key = Key::of(map, eye.entity, &quad);
                // The game may have despawned the map's children.
                let old = unused
                    .remove(&key)
                    .filter(|piece| commands.get_spawned_entity(piece.entity).is_ok());
                let mut piece = old.unwrap_or_else(|| {
                    let copy = materials.reserve_handle();
                    let look = (
                        Mesh2d(meshes.add(mesh(&quad, size))),
                        MeshMaterial2d(copy.clone()),
                    );
                    let entity = commands
                        .spawn((look, TileFor(eye.entity), ChildOf(map)))
                        .id();
                    Piece {
                        entity,
                        copy,
                        made_from: None,
                    }
                });
                let tile = MapTile {
                    image: quad.texture.clone(),
                    tint: options.tint.into(),
                };
                let made_from = Some((handle.id(), tile.clone()));
                if has_changed || piece.made_from != made_from {
                    let mut material = template.clone();
                    material.set_tile(tile);
                    // This fails only for a handle that is gone.
                    let _ = materials.insert(&piece.copy, material);
                    piece.made_from = made_from;
                }
                let placing = (lens.mesh_transform(), layers.unwrap_or_default().clone());
                commands.entity(piece.entity).try_insert(placing);
                kept.insert(key, piece);
            }
        }
    }
    for piece in unused.into_values() {
        commands.entity(piece.entity).try_despawn();
    }
}

/// Neighbours have the same vertices under the same transform, so they meet without a crack.
fn mesh<T>(quad: &Quad<'_, T>, map_size: [u32; 2]) -> Mesh {
    let [width, height] = map_size.map(|side| side as f32);
    let corners = quad
        .world
        .corners()
        .map(|corner| corner.map(|at| at as f32));
    let uvs = quad.uv.corners().map(|corner| corner.map(|at| at as f32));
    Mesh::new(
        PrimitiveTopology::TriangleList,
        RenderAssetUsages::default(),
    )
    .with_inserted_attribute(
        Mesh::ATTRIBUTE_POSITION,
        corners.map(|[x, y]| [x, y, 0.0]).to_vec(),
    )
    .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs.to_vec())
    .with_inserted_attribute(
        Mesh::ATTRIBUTE_COLOR,
        corners.map(|[x, y]| [x, y, x / width, y / height]).to_vec(),
    )
    .with_inserted_indices(Indices::U16(vec![0, 1, 2, 0, 2, 3]))
}
