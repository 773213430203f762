//! Tells the stage what each map's components say.

use bevy::camera::primitives::Aabb;
use bevy::image::{CompressedImageFormatSupport, ImageFilterMode};
use bevy::math::{DAffine2, DVec2};
use bevy::prelude::*;
use bevy::sprite::Anchor;
use vastmap::{Filter, MapSettings, TextureFormat};

use crate::assets::AssetRoot;
use crate::lens::flat;
use crate::stage::{MapIds, SharedStage, StagedMap, area, point, vector};
use crate::{MapCanvas, MapSampler, MapSource, MapStream, VastMap, textures};

/// How the app filters its sprites, where that is not linear.
#[derive(Resource)]
pub(crate) struct DefaultFilter(Option<Filter>);

impl DefaultFilter {
    pub(crate) fn of(app: &App) -> Self {
        let plugins = app.get_added_plugins::<ImagePlugin>();
        let is_nearest = plugins
            .iter()
            .any(|plugin| plugin.default_sampler.mag_filter == ImageFilterMode::Nearest);
        Self(is_nearest.then_some(Filter::Nearest))
    }
}

/// Gives each new map its place on the stage, and takes it from those that have gone.
pub(crate) fn add_and_remove(
    mut commands: Commands,
    stage: Res<SharedStage>,
    mut ids: ResMut<MapIds>,
    maps: Query<(Entity, Has<MapStream>), With<VastMap>>,
) {
    for (entity, id) in ids.0.extract_if(|entity, _| !maps.contains(*entity)) {
        stage.write().remove(id);
        if let Ok(mut entity) = commands.get_entity(entity) {
            entity.try_remove::<MapStream>();
        }
    }
    for (entity, has_stream) in &maps {
        if has_stream && ids.0.contains_key(&entity) {
            continue;
        }
        let add = || {
            stage
                .write()
                .add(MapSettings::new(vastmap::MapSource::default()))
        };
        let id = *ids.0.entry(entity).or_insert_with(add);
        commands
            .entity(entity)
            .try_insert(MapStream::new(StagedMap {
                stage: stage.clone(),
                id,
            }));
    }
}

type MapParts<'a> = (
    Ref<'a, VastMap>,
    &'a mut MapStream,
    (&'a GlobalTransform, &'a Anchor),
    Option<&'a mut MapCanvas>,
    Option<&'a mut MapSampler>,
);

pub(crate) fn follow(
    server: Res<AssetServer>,
    root: Res<AssetRoot>,
    filter: Res<DefaultFilter>,
    support: Option<Res<CompressedImageFormatSupport>>,
    ticks: bevy::ecs::system::SystemChangeTick,
    mut maps: Query<MapParts<'_>>,
) {
    for (options, mut stream, (transform, anchor), canvas, sampler) in &mut maps {
        let has_new_source = stream
            .source
            .as_ref()
            .is_none_or(|(own, _)| *own != options.source);
        let (_, source) = match &mut stream.source {
            Some(known) if !has_new_source => known,
            unknown => unknown.insert((
                options.source.clone(),
                source_of(&options.source, &server, &root),
            )),
        };
        let mut settings = settings_of(&options, source.clone(), transform, anchor);
        settings.filter = options.filter().or(filter.0);
        let support = support.as_deref().filter(|_| options.compressed);
        settings.format = support.map_or(TextureFormat::Rgba, textures::best_format);
        settings.canvas = canvas.as_ref().map(|canvas| canvas.settings.clone());
        settings.sampler_budget = sampler.as_ref().and_then(|sampler| sampler.budget);

        let map = &stream.staged;
        map.stage.write().set(map.id, settings);
        if let Some(mut canvas) = canvas {
            let drew_first = options
                .last_changed()
                .is_newer_than(canvas.last_changed(), ticks.this_run());
            canvas
                .bypass_change_detection()
                .follow(map, has_new_source, drew_first);
        }
        if let Some(mut sampler) = sampler {
            sampler.bypass_change_detection().follow(map);
        }
    }
}

fn source_of(source: &MapSource, server: &AssetServer, root: &AssetRoot) -> vastmap::MapSource {
    match source {
        MapSource::Path(path) => root.source(server, path),
        MapSource::Map(map) => map.clone().into(),
        MapSource::Blank(size) => vastmap::MapSource::blank((*size).into()),
    }
}

fn settings_of(
    options: &VastMap,
    source: vastmap::MapSource,
    transform: &GlobalTransform,
    anchor: &Anchor,
) -> MapSettings {
    let mut settings = MapSettings::new(source);
    let y_up = DAffine2::from_scale(DVec2::new(1.0, -1.0));
    settings.transform = (flat(transform.to_matrix()) * y_up).to_cols_array();
    settings.framing.anchor = point(Vec2::new(0.5 + anchor.x, 0.5 - anchor.y));
    settings.framing.flip = [options.flip_x, options.flip_y];
    settings.framing.size = options.custom_size.map(point);
    settings.framing.crop = options.rect.map(area);
    settings.parallax = point(options.parallax);
    settings.wrap = options.wrap.into();
    settings.budget = Some(options.budget);
    settings.hot_reload = options.hot_reload;
    settings.object_margin = options.object_margin.into();
    #[cfg(feature = "solid")]
    {
        settings.outlines = options.outlines;
    }
    settings
}

/// Keeps each map's `Aabb` as a sprite's is.
pub(crate) fn bound(
    mut commands: Commands,
    stage: Res<SharedStage>,
    maps: Query<(Entity, &MapStream, Option<&Aabb>)>,
) {
    let stage = stage.read();
    for (entity, stream, old) in &maps {
        let id = stream.staged.id;
        let Some((settings, map)) = stage.settings(id).zip(stage.map(id)) else {
            continue;
        };
        let bounds = settings.framing.bounds(map.pyramid().size());
        let [min, max] = [[bounds.left, -bounds.bottom], [bounds.right, -bounds.top]]
            .map(|corner| vector(corner).extend(0.0));
        let aabb = Aabb::from_min_max(min, max);
        if old != Some(&aabb) {
            commands.entity(entity).try_insert(aabb);
        }
    }
}
