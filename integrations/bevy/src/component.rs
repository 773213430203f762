//! The component that shows a map.

use bevy::prelude::*;
use bevy::sprite::Anchor;
use vastmap::Filter;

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
    /// Whether it is drawn with hard pixel edges. Pixel art is anyway, and so is any map under `ImagePlugin::default_nearest`,
    /// unless [`with_nearest`](Self::with_nearest) says otherwise.
    pub nearest: bool,
    is_filter_chosen: bool,
    /// Whether it is mirrored in x, as a sprite is.
    pub flip_x: bool,
    /// Whether it is mirrored in y.
    pub flip_y: bool,
    /// The size in the world that it is stretched to.
    pub custom_size: Option<Vec2>,
    /// The part of it that is shown, in pixels with y down.
    pub rect: Option<Rect>,
    /// The most bytes of [the budget](crate::MapBudget) that its tiles take, for all cameras together. The default is 128 MiB.
    pub budget: u64,
    /// What its colours are multiplied by. Its alpha fades the map.
    pub tint: Color,
    /// Whether its textures are BC7 or ASTC, where the device has one of those: a quarter of the memory, at a small loss.
    pub compressed: bool,
    /// Whether a new slice on disk is shown at once. By default it is in a debug build.
    pub hot_reload: bool,
    /// An object [enters](crate::ObjectEntered) within so many map pixels of a camera's view, and leaves beyond twice that. The default
    /// is 256.
    pub object_margin: f32,
    /// Whether its solid ground becomes children with a [`MapOutline`](crate::MapOutline), for a physics engine.
    #[cfg(feature = "solid")]
    pub outlines: bool,
}

/// Where a [`VastMap`]'s tiles come from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum MapSource {
    /// An asset path, such as `world` or `embedded://game/world.pmtiles`; with the `http` feature, also a URL.
    Path(String),
    /// A map that is already open.
    Map(vastmap::Map),
    /// A transparent map of this size, for a [`MapCanvas`](crate::MapCanvas) that has no picture under it.
    Blank(UVec2),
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

    /// A transparent map of this size, for a [`MapCanvas`](crate::MapCanvas) that has no picture under it.
    pub fn blank(size: UVec2) -> Self {
        Self::showing(MapSource::Blank(size))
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
        Self {
            nearest,
            is_filter_chosen: true,
            ..self
        }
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

    /// Sets [`outlines`](Self::outlines).
    #[cfg(feature = "solid")]
    #[must_use]
    pub fn with_outlines(self, outlines: bool) -> Self {
        Self { outlines, ..self }
    }

    /// `None` leaves it to the map and the app.
    pub(crate) fn filter(&self) -> Option<Filter> {
        if self.nearest {
            Some(Filter::Nearest)
        } else {
            self.is_filter_chosen.then_some(Filter::Linear)
        }
    }

    fn showing(source: MapSource) -> Self {
        Self {
            source,
            parallax: Vec2::ONE,
            wrap: BVec2::FALSE,
            nearest: false,
            is_filter_chosen: false,
            flip_x: false,
            flip_y: false,
            custom_size: None,
            rect: None,
            budget: 128 << 20,
            tint: Color::WHITE,
            compressed: false,
            hot_reload: cfg!(debug_assertions),
            object_margin: 256.0,
            #[cfg(feature = "solid")]
            outlines: false,
        }
    }
}
