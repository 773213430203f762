//! What a game hears of its maps.

use std::sync::Arc;

use super::MapId;
use super::sampling::ReadId;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::Image;
use vastmap_core::object::Object;
#[cfg(feature = "solid")]
use {
    super::solid::{Outline, PathId},
    vastmap_solid::path::Path,
};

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
    /// With [`outlines`](crate::MapSettings::outlines): a piece of the solid ground is kept now. Make a collider of it.
    #[cfg(feature = "solid")]
    OutlineAdded(MapId, Arc<Outline>),
    /// An outline that was added is no longer kept. If it has changed, its successor follows in the same update.
    #[cfg(feature = "solid")]
    OutlineRemoved(MapId, Arc<Outline>),
    /// A path that was [asked for](crate::Stage::find_path), in the world, or why there can be no answer.
    #[cfg(feature = "solid")]
    Path(MapId, PathId, Result<Path>),
    /// A path that was given and not dropped can no longer be trusted, mostly since a wall now crosses it: ask again. It comes once.
    #[cfg(feature = "solid")]
    PathCut(MapId, PathId),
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
            #[cfg(feature = "solid")]
            Self::OutlineAdded(map, _)
            | Self::OutlineRemoved(map, _)
            | Self::Path(map, ..)
            | Self::PathCut(map, _) => map,
        }
    }

    /// Whether the game must hear it even though its map has another source by now.
    pub(super) fn is_owed(&self) -> bool {
        match self {
            Self::Left(..) => true,
            #[cfg(feature = "solid")]
            Self::OutlineRemoved(..) | Self::PathCut(..) => true,
            _ => false,
        }
    }
}
