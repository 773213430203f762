//! Draws a map with the game's own material, as a mesh for each quad.

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::marker::PhantomData;

use bevy::asset::{RenderAssetUsages, UntypedAssetId};
use bevy::camera::visibility::RenderLayers;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy::sprite_render::{Material2d, Material2dPlugin};
use vastmap::{Map, Quad};

use crate::lens::{Lens, Piece};
use crate::sprites::TileFor;
use crate::stage::SharedStage;
use crate::{MapStream, Step, VastMap};

/// A material that can draw a map. Each tile and each sheet of props gets a copy of it, which follows its changes.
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
    /// The map's [tint](VastMap::tint), and a faded prop's alpha.
    pub tint: LinearRgba,
    channels: Vec<(String, Handle<Image>)>,
}

impl MapTile {
    /// The texture of one of the map's channels, which is laid out as `image` is and gives its values as they are stored.
    pub fn channel(&self, name: &str) -> Option<Handle<Image>> {
        let (_, image) = self.channels.iter().find(|(own, _)| own == name)?;
        Some(image.clone())
    }

    fn of(piece: &Piece<'_>, tint: Color, map: &Map) -> Self {
        Self {
            image: piece.quad.texture.clone(),
            tint: tint.with_alpha(tint.alpha() * piece.alpha).into(),
            channels: map
                .channels()
                .iter()
                .cloned()
                .zip(piece.quad.channels.iter().cloned())
                .collect(),
        }
    }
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

/// Quads with the same one share a copy of the material.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CopyKey {
    map: Entity,
    material: UntypedAssetId,
    image: AssetId<Image>,
    /// As bits.
    tint: [u32; 4],
}

#[derive(PartialEq, Eq, Hash)]
struct MeshKey {
    map: Entity,
    camera: Entity,
    /// The quad's edges on the map and in its texture, and its z, as bits.
    edges: [[u64; 4]; 2],
    z: u32,
}

impl MeshKey {
    fn of(map: Entity, camera: Entity, piece: &Piece<'_>) -> Self {
        let edges = [piece.quad.world, piece.quad.uv]
            .map(|area| [area.left, area.top, area.right, area.bottom].map(f64::to_bits));
        Self {
            map,
            camera,
            edges,
            z: piece.z.to_bits(),
        }
    }
}

type MapParts<'a, M> = (
    Entity,
    &'a VastMap,
    &'a VastMapMaterial<M>,
    &'a mut MapStream,
    Option<&'a RenderLayers>,
);

/// What was drawn in the last frame.
type Kept<M> = (HashMap<MeshKey, Entity>, HashMap<CopyKey, Handle<M>>);

fn draw<M: MapMaterial>(
    mut commands: Commands,
    stage: Res<SharedStage>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<M>>,
    mut changes: MessageReader<AssetEvent<M>>,
    mut maps: Query<MapParts<'_, M>>,
    mut kept: Local<Kept<M>>,
) {
    let changes: Vec<_> = changes.read().collect();
    let stage = stage.read();
    let (mut old_entities, mut old_copies) = std::mem::take(&mut *kept);
    let (entities, copies) = &mut *kept;
    for (map, options, VastMapMaterial(handle), mut stream, layers) in &mut maps {
        stream.is_drawn = true;
        let Some((template, source)) = materials.get(handle).cloned().zip(stream.map()) else {
            continue;
        };
        let has_changed = changes.iter().any(|change| change.is_modified(handle));
        let mut copy_for = |piece: &Piece<'_>| {
            let tint = options.tint.to_linear();
            let key = CopyKey {
                map,
                material: handle.id().untyped(),
                image: piece.quad.texture.id(),
                tint: tint
                    .with_alpha(tint.alpha * piece.alpha)
                    .to_f32_array()
                    .map(f32::to_bits),
            };
            let copy = copies.entry(key).or_insert_with(|| {
                let old = old_copies.remove(&key);
                let is_current = old.is_some() && !has_changed;
                let copy = old.unwrap_or_else(|| materials.reserve_handle());
                if !is_current {
                    let mut material = template.clone();
                    material.set_tile(MapTile::of(piece, options.tint, source));
                    // This fails only for a handle that is gone.
                    let _ = materials.insert(&copy, material);
                }
                copy
            });
            MeshMaterial2d(copy.clone())
        };
        for eye in &stream.eyes {
            let Some(lens) = Lens::new(&stage, stream.staged.id, eye, stream.depths) else {
                continue;
            };
            for piece in lens.pieces(&stage) {
                let key = MeshKey::of(map, eye.entity, &piece);
                // The game may have despawned the map's children.
                let old = old_entities
                    .remove(&key)
                    .filter(|entity| commands.get_spawned_entity(*entity).is_ok());
                let entity = *entities.entry(key).or_insert_with(|| {
                    old.unwrap_or_else(|| {
                        let mesh = Mesh2d(meshes.add(mesh(&piece.quad, source.pyramid().size())));
                        commands
                            .spawn((mesh, TileFor(eye.entity), ChildOf(map)))
                            .id()
                    })
                });
                let look = (
                    copy_for(&piece),
                    lens.mesh_transform(piece.z),
                    layers.unwrap_or_default().clone(),
                );
                commands.entity(entity).try_insert(look);
            }
        }
    }
    for entity in old_entities.into_values() {
        commands.entity(entity).try_despawn();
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
