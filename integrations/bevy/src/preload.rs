//! Keeps a destination loaded.

use bevy::prelude::*;
use bevy::sprite::Anchor;

use crate::lens::Lens;
use crate::place::Place;
use crate::{MapStream, VastMap};

/// Makes every map keep loaded what its camera would see from this entity's place, for a teleport or a cut scene. Where
/// several cameras see a map, that is the one with the largest viewport. It takes the room that the cameras leave.
#[derive(Component, Clone, Debug, Default)]
#[require(Transform)]
pub struct Preload {
    progress: f32,
}

impl Preload {
    /// From 0 to 1: the share of the tiles there that are loaded or have failed for good.
    pub fn progress(&self) -> f32 {
        self.progress
    }

    /// Whether nothing is left to wait for.
    pub fn is_loaded(&self) -> bool {
        self.progress == 1.0
    }
}

pub(crate) fn aim(
    mut maps: Query<(&VastMap, &mut MapStream, &GlobalTransform, &Anchor)>,
    cameras: Query<(&Camera, &GlobalTransform)>,
    preloads: Query<(Entity, &GlobalTransform), With<Preload>>,
) {
    for (options, mut stream, transform, anchor) in &mut maps {
        let main = stream
            .main_sight()
            .and_then(|(id, sight)| Some((cameras.get(id).ok()?, sight.layer)));
        let size = stream.map().map(|map| map.pyramid().size());
        let MapStream {
            streamer,
            preloads: pins,
            ..
        } = &mut *stream;
        for (_, pin) in pins.extract_if(|preload, _| !preloads.contains(*preload)) {
            streamer.remove(pin);
        }
        let Some((((camera, eye), layer), size)) = main.zip(size) else {
            continue;
        };
        let place = Place::new(transform, size, anchor.0);
        for (preload, destination) in &preloads {
            let eye = eye
                .compute_transform()
                .with_translation(destination.translation())
                .into();
            if let Some(lens) = Lens::new(camera, &eye, place, options.parallax) {
                let pin = *pins
                    .entry(preload)
                    .or_insert_with(|| streamer.preload(layer, lens.view()));
                streamer.set_view(pin, lens.view());
            }
        }
    }
}

pub(crate) fn measure(maps: Query<&MapStream>, mut preloads: Query<(Entity, &mut Preload)>) {
    for (entity, mut preload) in &mut preloads {
        let shares = maps
            .iter()
            .map(|stream| match stream.preloads.get(&entity) {
                Some(pin) => stream.progress_of(*pin),
                None => stream.progress(),
            });
        preload.progress = shares.fold(1.0, f32::min);
    }
}
