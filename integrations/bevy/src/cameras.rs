//! Gives each camera that watches a map a layer of its streamer.

use bevy::camera::visibility::RenderLayers;
use bevy::image::CompressedImageFormatSupport;
use bevy::prelude::*;
use bevy::sprite::Anchor;
use vastmap::{Map, TextureFormat};

use crate::lens::Lens;
use crate::place::Place;
use crate::stream::{Shown, Sight};
use crate::{MapCanvas, MapStream, VastMap, textures};

type MapParts<'a> = (
    &'a VastMap,
    &'a mut MapStream,
    Option<&'a MapCanvas>,
    &'a GlobalTransform,
    &'a Anchor,
    Option<&'a RenderLayers>,
);
type CameraParts<'a> = (
    Entity,
    &'a Camera,
    &'a GlobalTransform,
    Option<&'a RenderLayers>,
);

pub(crate) fn follow(
    support: Option<Res<CompressedImageFormatSupport>>,
    mut maps: Query<MapParts<'_>>,
    cameras: Query<CameraParts<'_>, With<Camera2d>>,
) {
    for (options, mut stream, canvas, transform, anchor, layers) in &mut maps {
        let Some(map) = canvas
            .and_then(MapCanvas::map)
            .or_else(|| stream.map.clone())
        else {
            continue;
        };
        let place = Place::new(transform, map.pyramid().size(), anchor.0);
        let watching = cameras.iter().filter(|(_, camera, _, seen)| {
            camera.is_active
                && seen
                    .unwrap_or_default()
                    .intersects(layers.unwrap_or_default())
        });
        let lenses: Vec<_> = watching
            .map(|(id, camera, eye, _)| {
                Some((id, Lens::new(camera, eye, place, options.parallax)?))
            })
            .collect();
        stream.awaits_camera = !lenses.is_empty() && lenses.iter().all(Option::is_none);
        let lenses: Vec<_> = lenses.into_iter().flatten().collect();

        let format = support
            .as_deref()
            .filter(|_| options.compressed)
            .map_or(TextureFormat::Rgba, textures::best_format);
        let outcome = stream
            .show(map, format)
            .and_then(|map| stream.aim(&map, options, lenses));
        if let Err(error) = outcome.and(stream.streamer.set_budget(options.budget)) {
            stream.report(error);
        }
        stream.place = Some(
            stream
                .main_sight()
                .map_or(place, |(_, sight)| sight.lens.place),
        );
    }
}

impl MapStream {
    /// That of the camera with the largest viewport.
    pub(crate) fn main_sight(&self) -> Option<(Entity, &Sight)> {
        let sights = self.cameras.iter().map(|(camera, sight)| (*camera, sight));
        sights.max_by_key(|(camera, sight)| (sight.lens.viewport.element_product() as u64, *camera))
    }

    /// Returns the map as the streamer has it.
    fn show(&mut self, plain: Map, format: TextureFormat) -> vastmap::Result<Map> {
        if let Some(shown) = self
            .shown
            .as_ref()
            .filter(|shown| shown.plain == plain && shown.format == format)
        {
            return Ok(shown.compressed.clone());
        }
        let compressed = if format == TextureFormat::Rgba {
            plain.clone()
        } else {
            plain.compressed(format)
        };
        if let Some(layer) = self
            .main_sight()
            .map(|(_, sight)| sight.layer)
            .or(self.keeper)
        {
            self.streamer.reload(layer, &compressed)?;
        }
        self.shown = Some(Shown {
            plain,
            format,
            compressed: compressed.clone(),
        });
        Ok(compressed)
    }

    /// New layers come before old ones go, so that the tiles stay.
    fn aim(
        &mut self,
        map: &Map,
        options: &VastMap,
        lenses: Vec<(Entity, Lens)>,
    ) -> vastmap::Result<()> {
        if lenses.is_empty() && self.keeper.is_none() && !self.cameras.is_empty() {
            self.keeper = Some(self.streamer.add(map)?);
        }
        let watching: Vec<Entity> = lenses.iter().map(|(camera, _)| *camera).collect();
        for (camera, lens) in lenses {
            let layer = match self.cameras.get(&camera) {
                Some(sight) => sight.layer,
                None => self.streamer.add(map)?,
            };
            self.streamer.set_wrap(layer, options.wrap.into());
            self.streamer.set_view(layer, lens.view());
            self.cameras.insert(camera, Sight { layer, lens });
        }
        let gone = self
            .cameras
            .extract_if(|camera, _| !watching.contains(camera));
        for layer in gone
            .map(|(_, sight)| sight.layer)
            .chain(self.keeper.take_if(|_| !watching.is_empty()))
        {
            self.streamer.remove(layer);
        }
        Ok(())
    }
}
