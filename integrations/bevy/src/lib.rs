#![doc = include_str!("../README.md")]

#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;

mod assets;
#[cfg(feature = "atlas")]
mod atlas;
mod cameras;
mod canvas;
mod lens;
mod material;
mod place;
mod preload;
mod sampler;
mod source;
mod sprites;
mod stream;
mod textures;

#[cfg(feature = "atlas")]
pub use atlas::{AtlasSprite, SpriteAtlas};
use bevy::asset::AssetEventSystems;
use bevy::camera::CameraUpdateSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;
use bevy::sprite::Anchor;
pub use canvas::MapCanvas;
pub use material::{MapMaterial, MapMaterialPlugin, MapTile, VastMapMaterial};
pub use preload::Preload;
pub use sampler::{MapCast, MapSampler};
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
            stream::open,
            cameras::follow,
            preload::aim,
            canvas::settle,
            sampler::settle,
            textures::update,
            preload::measure,
            stream::announce,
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
        #[cfg(feature = "atlas")]
        atlas::add_to(app);
    }
}

/// A map, one world unit to a pixel. Like a sprite it is centred on its `Transform` unless it has another `Anchor`, and
/// it honours `Visibility` and `RenderLayers`. A hidden one goes on streaming. Every field can change at any time.
#[derive(Component, Clone, Debug)]
#[require(Transform, Visibility, Anchor)]
#[non_exhaustive]
pub struct VastMap {
    /// What to show.
    pub source: MapSource,
    /// How fast it scrolls as a camera moves: 1 with the world, 0.5 half as fast, 0 not at all.
    pub parallax: Vec2,
    /// Whether it repeats without end in x and in y.
    pub wrap: BVec2,
    /// Whether it is drawn with hard pixel edges.
    pub nearest: bool,
    /// The most bytes that its tiles take, for all cameras together. The default is 128 MiB.
    pub budget: u64,
    /// What its colours are multiplied by. Its alpha fades the map.
    pub tint: Color,
    /// Whether its textures are BC7 or ASTC, where the device has one of those: a quarter of the memory, at a small loss.
    pub compressed: bool,
    /// Whether a new slice on disk is shown at once. By default it is in a debug build.
    pub hot_reload: bool,
}

/// Where a [`VastMap`]'s tiles come from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum MapSource {
    /// An asset path, such as `world` or `embedded://game/world.pmtiles`; with the `http` feature, also a URL.
    Path(String),
    /// A map that is already open.
    Map(vastmap::Map),
}

impl VastMap {
    /// The map at an asset path. It is opened in the background.
    pub fn new(path: impl Into<String>) -> Self {
        Self::showing(MapSource::Path(path.into()))
    }

    /// A map that is already open, such as a generated one.
    pub fn from_map(map: vastmap::Map) -> Self {
        Self::showing(MapSource::Map(map))
    }

    /// Sets [`parallax`](Self::parallax).
    #[must_use]
    pub fn with_parallax(self, parallax: Vec2) -> Self {
        Self { parallax, ..self }
    }

    /// Sets [`wrap`](Self::wrap).
    #[must_use]
    pub fn with_wrap(self, wrap: BVec2) -> Self {
        Self { wrap, ..self }
    }

    /// Sets [`nearest`](Self::nearest).
    #[must_use]
    pub fn with_nearest(self, nearest: bool) -> Self {
        Self { nearest, ..self }
    }

    /// Sets [`budget`](Self::budget).
    #[must_use]
    pub fn with_budget(self, budget: u64) -> Self {
        Self { budget, ..self }
    }

    /// Sets [`tint`](Self::tint).
    #[must_use]
    pub fn with_tint(self, tint: Color) -> Self {
        Self { tint, ..self }
    }

    /// Sets [`compressed`](Self::compressed).
    #[must_use]
    pub fn with_compressed(self, compressed: bool) -> Self {
        Self { compressed, ..self }
    }

    /// Sets [`hot_reload`](Self::hot_reload).
    #[must_use]
    pub fn with_hot_reload(self, hot_reload: bool) -> Self {
        Self { hot_reload, ..self }
    }

    fn showing(source: MapSource) -> Self {
        Self {
            source,
            parallax: Vec2::ONE,
            wrap: BVec2::FALSE,
            nearest: false,
            budget: 128 << 20,
            tint: Color::WHITE,
            compressed: false,
            hot_reload: cfg!(debug_assertions),
        }
    }
}
