//! Keeps a sprite for each quad that each camera sees of the ground and the props.

use std::any::TypeId;
use std::collections::HashMap;

use bevy::camera::visibility::{NoFrustumCulling, RenderLayers, VisibleEntities};
use bevy::prelude::*;

use crate::lens::Lens;
use crate::stage::SharedStage;
use crate::{MapStream, VastMap};

/// Marks a tile's entity with the camera that it is cut for. As its map's child, it is hidden with that.
#[derive(Component)]
#[require(NoFrustumCulling)]
pub(crate) struct TileFor(pub(crate) Entity);

type MapParts<'a> = (
    Entity,
    &'a VastMap,
    &'a mut MapStream,
    Option<&'a RenderLayers>,
);
type SpriteParts<'a> = (
    &'a mut Sprite,
    &'a mut GlobalTransform,
    &'a mut RenderLayers,
);

pub(crate) fn draw(
    mut commands: Commands,
    stage: Res<SharedStage>,
    mut maps: Query<MapParts<'_>>,
    mut sprites: Query<SpriteParts<'_>, (With<TileFor>, Without<VastMap>)>,
    mut kept: Local<HashMap<[Entity; 2], Vec<Entity>>>,
) {
    let stage = stage.read();
    let mut unused = std::mem::take(&mut *kept);
    for (map, options, mut stream, layers) in &mut maps {
        if std::mem::take(&mut stream.is_drawn) {
            continue;
        }
        let layers = layers.unwrap_or_default();
        for eye in &stream.eyes {
            let Some(lens) = Lens::new(&stage, stream.staged.id, eye, stream.depths) else {
                continue;
            };
            let spare = unused.entry([map, eye.entity]).or_default();
            let used = kept.entry([map, eye.entity]).or_default();
            for piece in lens.pieces(&stage) {
                let Some((rect, transform)) = lens.sprite(&piece) else {
                    continue;
                };
                let sprite = Sprite {
                    image: piece.quad.texture.clone(),
                    rect: Some(rect),
                    color: options.tint.with_alpha(options.tint.alpha() * piece.alpha),
                    ..Sprite::sized(Vec2::ONE)
                };
                if let Some(id) = spare.pop()
                    && let Ok((mut old, mut old_transform, mut old_layers)) = sprites.get_mut(id)
                {
                    *old = sprite;
                    *old_transform = transform;
                    old_layers.set_if_neq(layers.clone());
                    used.push(id);
                } else {
                    used.push(
                        commands
                            .spawn((
                                sprite,
                                transform,
                                layers.clone(),
                                TileFor(eye.entity),
                                ChildOf(map),
                            ))
                            .id(),
                    );
                }
            }
        }
    }
    for id in unused.into_values().flatten() {
        commands.entity(id).try_despawn();
    }
}

/// Cameras differ in level and parallax, so each may draw only its own tiles.
pub(crate) fn hide_from_other_cameras(
    mut cameras: Query<(Entity, &mut VisibleEntities)>,
    tiles: Query<&TileFor>,
) {
    for (camera, mut visible) in &mut cameras {
        for class in [TypeId::of::<Sprite>(), TypeId::of::<Mesh2d>()] {
            visible
                .get_mut(class)
                .retain(|id| tiles.get(*id).ok().is_none_or(|tile| tile.0 == camera));
        }
    }
}
