//! What a game says of each map.

use super::affine::Affine;
use super::camera::Camera;
use super::framing::Framing;
use super::source::MapSource;
use vastmap_core::base::names::Filter;
use vastmap_core::codec::TextureFormat;

/// How a map lies on a [`Stage`](crate::Stage). Make one with [`new`](Self::new), and set the fields that are to differ.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MapSettings {
    /// What to show.
    pub source: MapSource,
    /// Its anchor, and whether it is cropped, mirrored or stretched.
    pub framing: Framing,
    /// The matrix `[a, b, c, d, x0, y0]` that takes the framed picture's point (x, y) to the world's point
    /// (a·x + c·y + x0, b·x + d·y + y0). By default those are the same.
    pub transform: [f64; 6],
    /// How fast it scrolls as a camera moves: 1 with the world, 0.5 half as fast, 0 not at all.
    pub parallax: [f64; 2],
    /// Whether it repeats without end in x and in y, for cameras, sampling and painting alike.
    pub wrap: [bool; 2],
    /// The most bytes of the stage's budget that its ground takes. Its props may take half as much again. Maps that share tiles have the largest of their limits.
    pub budget: Option<u64>,
    /// The same for the exact pixels that it [keeps](crate::Stage::keep). All maps' take at most half the stage's budget.
    pub sampler_budget: Option<u64>,
    /// What its textures are compressed to, with the `compress` feature. Data is never compressed.
    pub format: TextureFormat,
    /// What its tiles give as their [filter](crate::Tile::filter). By default that is as it was sliced.
    pub filter: Option<Filter>,
    /// [Shifts the level](crate::Streamer::set_level_bias) that a camera's zoom asks for.
    pub level_bias: f64,
    /// Makes it a canvas. What was drawn stays when this changes, and when the map is opened again.
    pub canvas: Option<CanvasSettings>,
    /// Whether it has its map's objects, props and solid ground, as it does by default. A filled canvas never has.
    pub has_parts: bool,
    /// An object [enters](crate::StageEvent::Entered) when it is within this many map pixels of a camera's view, and leaves beyond twice
    /// that. The default is 256.
    pub object_margin: f64,
    /// Whether the solid ground around the cameras, and what the game keeps of it, comes as outlines in the events. By default it does not.
    #[cfg(feature = "solid")]
    pub outlines: bool,
    /// Whether its files on disk are watched, so that a new slice is shown at once. By default they are not.
    pub hot_reload: bool,
    /// For a game with several GPU contexts: maps share textures only if this is equal, and [each tile tells it](crate::Tile::device).
    pub device: u32,
}

/// What a map's [canvas](crate::Canvas) begins as.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CanvasSettings {
    /// The colour that it has all over, with straight alpha. Without one it shows the map.
    pub fill: Option<[u8; 4]>,
    /// Its saves carry this, and it refuses a save that carries another.
    pub name: Option<String>,
}

impl MapSettings {
    /// A path, a URL, an open [`Map`](crate::Map) or any other [`MapSource`], with the defaults.
    pub fn new(source: impl Into<MapSource>) -> Self {
        Self {
            source: source.into(),
            transform: Affine::IDENTITY.0,
            framing: Framing::default(),
            parallax: [1.0; 2],
            wrap: [false; 2],
            budget: None,
            sampler_budget: None,
            format: TextureFormat::Rgba,
            filter: None,
            level_bias: 0.0,
            canvas: None,
            has_parts: true,
            object_margin: 256.0,
            #[cfg(feature = "solid")]
            outlines: false,
            hot_reload: false,
            device: 0,
        }
    }

    /// Sets [`canvas`](Self::canvas).
    #[must_use]
    pub fn with_canvas(self, canvas: CanvasSettings) -> Self {
        Self {
            canvas: Some(canvas),
            ..self
        }
    }

    /// From the pixels of a map of this size to the world, as a camera sees it.
    pub(super) fn placement(&self, size: [u32; 2], camera: Option<&Camera>) -> Affine {
        self.framing.matrix(size).then(self.to_world(camera))
    }

    /// From the framed picture to the world.
    pub(super) fn to_world(&self, camera: Option<&Camera>) -> Affine {
        Affine(self.transform).then(Affine::translation(self.lag(camera)))
    }

    /// The same as [`placement`](Self::placement), without the transform.
    pub(super) fn local_placement(&self, size: [u32; 2], camera: &Camera) -> Affine {
        let [a, b, c, d, ..] = self.transform;
        let lag = Affine([a, b, c, d, 0.0, 0.0])
            .inverse()
            .apply(self.lag(Some(camera)));
        self.framing.matrix(size).then(Affine::translation(lag))
    }

    /// How far parallax moves it in the world.
    fn lag(&self, camera: Option<&Camera>) -> [f64; 2] {
        let eye = camera.map_or([0.0; 2], |camera| camera.position);
        [0, 1].map(|axis| eye[axis] * (1.0 - self.parallax[axis]))
    }
}

impl CanvasSettings {
    /// It shows the map until it is drawn on, for decals and craters.
    pub fn over() -> Self {
        Self::default()
    }

    /// It has the map's size and one colour, as fog has.
    pub fn filled(color: [u8; 4]) -> Self {
        Self {
            fill: Some(color),
            name: None,
        }
    }

    /// Sets [`name`](Self::name).
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self {
            name: Some(name.into()),
            ..self
        }
    }
}
