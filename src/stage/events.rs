//! What a game hears of its maps.

use std::sync::Arc;

use super::MapId;
use super::sampling::ReadId;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::Image;
use vastmap_core::object::Object;

/// Something that happened to a map of a [`Stage`](crate::Stage).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum StageEvent {
    /// It is open, so its size is known. This comes again for each new version.
    Opened(MapId),
    /// Its [progress](crate::Stage::progress) has changed.
    Progress(MapId, f64),
    /// Nothing is left to wait for, whether or not something has failed. This comes whenever its progress has returned to 1, and
    /// after each new version and each teleport, even if all was there already.
    Loaded(MapId),
    /// It did not open, a tile did not load, its canvas refused something, or what is kept does not fit. A failure that
    /// [is passing](Error::is_passing) is tried again, and is not reported again.
    Failed(MapId, Error),
    /// Its developer should know this, which does not name the map.
    Warning(MapId, String),
    /// A region that was [asked for](crate::Stage::request_region), or why it cannot be had.
    Region(MapId, ReadId, Result<Image>),
    /// An object has come within [the margin](crate::MapSettings::object_margin) of a camera's view: spawn it. It does not come again
    /// until it has left.
    Entered(MapId, Arc<Object>),
    /// An object that had entered is far from every camera now, or a patch has changed or removed it.
    Left(MapId, Arc<Object>),
    /// The objects that were [looked for](crate::Stage::find), in the order of their ids, or why they cannot be read.
    Found(MapId, ReadId, Result<Vec<Arc<Object>>>),
}

impl StageEvent {
    /// The map that it is about.
    pub fn map(&self) -> MapId {
        match *self {
            Self::Opened(map)
            | Self::Progress(map, _)
            | Self::Loaded(map)
            | Self::Failed(map, _)
            | Self::Warning(map, _)
            | Self::Entered(map, _)
            | Self::Left(map, _)
            | Self::Found(map, ..)
            | Self::Region(map, ..) => map,
        }
    }
}
