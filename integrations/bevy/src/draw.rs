//! Keeps a sprite for each quad of each camera.

use std::any::TypeId;

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::{NoFrustumCulling, RenderLayers, VisibleEntities};
use bevy::image::ImageSampler;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy::sprite::Anchor;
use vastmap::{Event, Tile};

use crate::lens::Lens;
use crate::{MapStream, VastMap};

/// Marks a tile's sprite with the camera that it is cut for.
#[derive(Component)]
pub(crate) struct TileFor(Entity);

type MapParts<'a> = (
    Entity,
    &'a VastMap,
    &'a mut MapStream,
    &'a GlobalTransform,
    &'a Anchor,
    &'a InheritedVisibility,
    Option<&'a RenderLayers>,
);
type CameraParts<'a> = (
    Entity,
    &'a Camera,
    &'a GlobalTransform,
    Option<&'a RenderLayers>,
);
type SpriteParts<'a> = (
    &'a mut Sprite,
    &'a mut GlobalTransform,
    &'a mut RenderLayers,
);
type OnlyTiles = (With<TileFor>, Without<VastMap>, Without<Camera>);

pub(crate) fn follow_cameras(
    mut commands: Commands,
    mut images: ResMut<Assets<Image>>,
    mut maps: Query<MapParts<'_>>,
    cameras: Query<CameraParts<'_>, With<Camera2d>>,
    mut sprites: Query<SpriteParts<'_>, OnlyTiles>,
) {
    for (entity, options, mut stream, place, anchor, visible, layers) in &mut maps {
        let (layers, Some(size)) = (
            layers.unwrap_or_default(),
            stream.map().map(|map| map.pyramid().size()),
        ) else {
            continue;
        };
        let watching = cameras.iter().filter(|(_, camera, _, seen)| {
            visible.get() && camera.is_active && seen.unwrap_or_default().intersects(layers)
        });
        let lenses: Vec<_> = watching
            .filter_map(|(id, camera, eye, _)| {
                Some((
                    id,
                    Lens::new(camera, eye, place, size, anchor.0, options.parallax)?,
                ))
            })
            .collect();
        if let Err(error) = aim(&mut stream, options, &lenses, &mut commands) {
            stream.report(error);
        }

        let MapStream {
            streamer, cameras, ..
        } = &mut *stream;
        streamer.update(|tile| images.add(image(tile, options.nearest)));
        for event in streamer.events() {
            if let Event::Failed { error, .. } = event {
                warn!("{error}");
            }
        }
        for (camera, lens) in &lenses {
            let Some((layer, entities)) = cameras.get_mut(camera) else {
                continue;
            };
            let mut unused = std::mem::take(entities);
            for (quad, (rect, transform)) in streamer
                .quads(*layer)
                .filter_map(|quad| Some((quad, lens.place(&quad)?)))
            {
                let sprite = Sprite {
                    image: quad.texture.clone(),
                    rect: Some(rect),
                    ..Sprite::sized(Vec2::ONE)
                };
                entities.push(
                    match unused
                        .pop()
                        .and_then(|id| Some((id, sprites.get_mut(id).ok()?)))
                    {
                        Some((id, mut parts)) => {
                            (*parts.0, *parts.1) = (sprite, transform);
                            parts.2.set_if_neq(layers.clone());
                            id
                        }
                        None => commands
                            .spawn((
                                sprite,
                                transform,
                                layers.clone(),
                                TileFor(*camera),
                                NoFrustumCulling,
                                ChildOf(entity),
                            ))
                            .id(),
                    },
                );
            }
            unused
                .into_iter()
                .for_each(|id| commands.entity(id).try_despawn());
        }
    }
}

/// Gives each watching camera a layer, and passes on the options and the views.
fn aim(
    stream: &mut MapStream,
    options: &VastMap,
    lenses: &[(Entity, Lens)],
    commands: &mut Commands,
) -> vastmap::Result<()> {
    let MapStream {
        streamer,
        cameras,
        map: Some(map),
        nearest,
        ..
    } = stream
    else {
        return Ok(());
    };
    let budget = streamer.set_budget(options.budget);
    if std::mem::replace(nearest, options.nearest) != options.nearest {
        streamer.clear_textures();
    }
    // New layers come before old ones go, so that switching cameras keeps the tiles.
    for (camera, lens) in lenses {
        if !cameras.contains_key(camera) {
            cameras.insert(*camera, (streamer.add(map)?, Vec::new()));
        }
        streamer.set_wrap(cameras[camera].0, options.wrap.into());
        streamer.set_view(cameras[camera].0, lens.view());
    }
    for (_, (layer, sprites)) in
        cameras.extract_if(|camera, _| lenses.iter().all(|(watching, _)| watching != camera))
    {
        streamer.remove(layer);
        sprites
            .into_iter()
            .for_each(|id| commands.entity(id).try_despawn());
    }
    budget
}

fn image(tile: Tile<'_>, nearest: bool) -> Image {
    let size = Extent3d {
        width: tile.width(),
        height: tile.height(),
        depth_or_array_layers: 1,
    };
    let image = Image::new(
        size,
        TextureDimension::D2,
        tile.pixels().to_vec(),
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::RENDER_WORLD,
    );
    Image {
        sampler: if nearest {
            ImageSampler::nearest()
        } else {
            ImageSampler::linear()
        },
        ..image
    }
}

/// Cameras differ in level and parallax, so each may draw only its own sprites.
pub(crate) fn hide_from_other_cameras(
    mut cameras: Query<(Entity, &mut VisibleEntities)>,
    tiles: Query<&TileFor>,
) {
    for (camera, mut visible) in &mut cameras {
        visible
            .get_mut(TypeId::of::<Sprite>())
            .retain(|&sprite| tiles.get(sprite).ok().is_none_or(|tile| tile.0 == camera));
    }
}
