//! Where a stage's map comes from.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::edit::Canvas;
use vastmap_core::base::chunk::{CANVASES, LAYOUTS};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::location::url_of;
use vastmap_core::grid::Pyramid;
use vastmap_map::{Map, Opening};

const BLANK_TILE_SIZE: u32 = 256;

/// Where a [`Stage`](crate::Stage) gets a map: a path or a URL, an open [`Map`], or one of the below. The default is nowhere
/// yet, which shows nothing and lets a canvas's orders wait.
#[derive(Clone, Default)]
pub struct MapSource(Kind);

#[derive(Clone, Default)]
enum Kind {
    #[default]
    None,
    Path(Arc<Path>),
    Open(Map),
    Blank([u32; 2]),
    Custom(Arc<str>, Arc<dyn Opener>),
}

/// Opens a map through an engine's own files, as often as a stage asks.
pub trait Opener: Send + Sync + 'static {
    /// Begins to open it.
    ///
    /// # Errors
    /// When that cannot even begin. One that [is passing](Error::is_passing) is tried again.
    fn open(&self) -> Result<Opening>;

    /// Where it lies on a disk, for [hot reloading](crate::MapSettings::hot_reload) to watch.
    fn on_disk(&self) -> Option<PathBuf> {
        None
    }

    /// Puts a failure to open it in the engine's terms.
    fn explain(&self, error: Error) -> Error {
        error
    }
}

/// What an attempt to open a source starts as.
pub(super) enum Attempt {
    Open(Map),
    Opening(Opening),
}

impl MapSource {
    /// A transparent map of this size, for a [canvas](crate::MapSettings::canvas) that has no picture under it.
    pub fn blank(size: [u32; 2]) -> Self {
        Self(Kind::Blank(size))
    }

    /// A map that the engine opens. Sources with the same `name` are the same source.
    pub fn custom(name: &str, opener: impl Opener) -> Self {
        Self(Kind::Custom(name.into(), Arc::new(opener)))
    }

    pub(super) fn is_none(&self) -> bool {
        matches!(self.0, Kind::None)
    }

    /// Whether opening it again could give another version.
    pub(super) fn is_stored(&self) -> bool {
        matches!(self.0, Kind::Path(_) | Kind::Custom(..))
    }

    /// The npm package has neither paths nor blank maps, so it keeps those out of its first download.
    pub(super) fn open(&self) -> Option<Result<Attempt>> {
        Some(match &self.0 {
            Kind::None => return None,
            Kind::Path(path) => Ok(Attempt::Opening(LAYOUTS.run(|| Opening::new(path))?)),
            Kind::Open(map) => Ok(Attempt::Open(map.clone())),
            Kind::Blank(size) => CANVASES.run(|| blank_map(*size))?.map(Attempt::Open),
            Kind::Custom(_, opener) => opener.open().map(Attempt::Opening),
        })
    }

    pub(super) fn on_disk(&self) -> Option<PathBuf> {
        match &self.0 {
            Kind::Path(path) if url_of(path).is_none() => Some(path.to_path_buf()),
            Kind::Custom(_, opener) => opener.on_disk(),
            _ => None,
        }
    }

    pub(super) fn explain(&self, error: Error) -> Error {
        match &self.0 {
            Kind::Custom(_, opener) => opener.explain(error),
            _ => error,
        }
    }
}

fn blank_map([width, height]: [u32; 2]) -> Result<Map> {
    let pyramid = Pyramid::new(width, height, BLANK_TILE_SIZE)?.with_gutter(1)?;
    Ok(Canvas::blank(pyramid).map())
}

impl<P: AsRef<Path> + ?Sized> From<&P> for MapSource {
    fn from(location: &P) -> Self {
        Self(Kind::Path(location.as_ref().into()))
    }
}

impl From<PathBuf> for MapSource {
    fn from(location: PathBuf) -> Self {
        Self::from(&location)
    }
}

impl From<String> for MapSource {
    fn from(location: String) -> Self {
        Self::from(&location)
    }
}

impl From<Map> for MapSource {
    fn from(map: Map) -> Self {
        Self(Kind::Open(map))
    }
}

impl PartialEq for MapSource {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Kind::None, Kind::None) => true,
            (Kind::Path(own), Kind::Path(other)) => own.as_os_str() == other.as_os_str(),
            (Kind::Open(own), Kind::Open(other)) => own == other,
            (Kind::Blank(own), Kind::Blank(other)) => own == other,
            (Kind::Custom(own, _), Kind::Custom(other, _)) => own == other,
            _ => false,
        }
    }
}

/// It leaves out paths and names, which may hold a password.
impl fmt::Debug for MapSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MapSource").finish_non_exhaustive()
    }
}
