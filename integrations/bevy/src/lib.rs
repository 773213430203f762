#![doc = include_str!("../README.md")]

#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;

mod assets;
#[cfg(feature = "atlas")]
mod atlas;
mod cameras;
mod canvas;
mod component;
mod depth;
mod lens;
mod level;
mod material;
#[cfg(feature = "solid")]
mod outline;
#[cfg(feature = "picking")]
mod picking;
mod preload;
mod sampler;
mod settings;
#[cfg(feature = "solid")]
mod solid;
mod sprites;
mod stage;
mod stream;
mod textures;

#[cfg(feature = "atlas")]
pub use atlas::{AtlasSprite, SpriteAtlas};
use bevy::asset::AssetEventSystems;
use bevy::camera::CameraUpdateSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;
pub use canvas::{CanvasState, MapCanvas};
pub use component::{MapSource, VastMap};
pub use level::{MapObject, ObjectEntered, ObjectLeft, ObjectsFound};
pub use material::{MapMaterial, MapMaterialPlugin, MapTile, VastMapMaterial};
#[cfg(feature = "solid")]
pub use outline::MapOutline;
pub use preload::Preload;
pub use sampler::{MapCast, MapRegion, MapSampler};
#[cfg(feature = "solid")]
pub use solid::{MapPath, MapSlide, PathCut, PathFound};
pub use stage::MapBudget;
pub use stream::{MapFailed, MapLoaded, MapStream};
pub use vastmap;

/// Opens, streams and draws every [`VastMap`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct VastMapPlugin;

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
enum Step {
    Stream,
    Materials,
    Sprites,
}

impl Plugin for VastMapPlugin {
    fn build(&self, app: &mut App) {
        // After the cameras and transforms are final, so that the map never lags them by a frame.
        let steps = (Step::Stream, Step::Materials, Step::Sprites)
            .chain()
            .after(TransformSystems::Propagate)
            .after(CameraUpdateSystems)
            .before(VisibilitySystems::VisibilityPropagate)
            .before(AssetEventSystems);
        let streaming = (
            settings::add_and_remove,
            settings::follow,
            cameras::follow,
            preload::aim,
            stage::update,
            settings::bound,
            preload::measure,
            stream::announce,
        );
        app.init_resource::<stage::SharedStage>()
            .init_resource::<stage::MapIds>()
            .init_resource::<preload::PreloadIds>();
        #[cfg(feature = "picking")]
        picking::add_to(app);
        #[cfg(feature = "solid")]
        app.add_observer(outline::despawn_all).add_systems(
            PostUpdate,
            (outline::spawn, solid::drop_orphaned_paths)
                .after(stream::announce)
                .in_set(Step::Stream),
        );
        app.configure_sets(PostUpdate, steps).add_systems(
            PostUpdate,
            (
                streaming.chain().in_set(Step::Stream),
                sprites::draw.in_set(Step::Sprites),
                sprites::hide_from_other_cameras.after(VisibilitySystems::CheckVisibility),
            ),
        );
    }

    // The game may add Bevy's asset plugin after this one.
    fn finish(&self, app: &mut App) {
        app.insert_resource(assets::AssetRoot::of(app));
        app.insert_resource(settings::DefaultFilter::of(app));
        #[cfg(feature = "atlas")]
        atlas::add_to(app);
    }
}
