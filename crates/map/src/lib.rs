//! Stored maps: the manifest, one file per layout, and reading pixels back. A game uses the `vastmap` crate, which
//! exports what is documented here.

mod archive;
mod archive_header;
mod archive_start;
mod changes;
mod coverage;
#[doc(hidden)]
mod deep_zoom;
mod directory;
mod download;
mod facts;
mod folder;
mod foreign;
#[doc(hidden)]
mod hashes;
mod layout;
mod listing;
#[doc(hidden)]
mod manifest;
mod open;
mod opening;
mod order;
mod pages;
#[doc(hidden)]
pub mod parts;
mod probe;
mod read;
mod replacement;
mod source;
mod throttle;
mod verify;
#[doc(hidden)]
mod vigil;
mod watcher;

use std::fmt;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_128;

pub use coverage::Coverage;
pub use download::Download;
#[doc(hidden)]
pub use hashes::{Builder as HashesBuilder, Page, Tree};
pub use layout::Layout;
#[doc(hidden)]
pub use layout::{Container, Edge, Levels};
#[doc(hidden)]
pub use open::describes_tiles;
pub use opening::Opening;
#[cfg(feature = "solid")]
pub use parts::solid::Solid;
pub use parts::{Prop, PropId, Query};
#[doc(hidden)]
pub use source::{Overlay, Supplier, Supply};
pub use source::{TileData, TileSource};
pub use throttle::Throttle;
pub use verify::{Fault, Verification};
#[doc(hidden)]
pub use watcher::FileWatch;
pub use watcher::MapWatcher;
#[doc(hidden)]
pub use {deep_zoom::Descriptor, manifest::MANIFEST, manifest::Manifest, vigil::Vigil};

use self::changes::Changes;
#[doc(hidden)]
pub use self::changes::Seen;
use self::facts::Facts;
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{At, Error, ErrorKind, Result};
use vastmap_core::base::image::{Image, Region};
use vastmap_core::base::names::Filter;
use vastmap_core::base::task::finish;
use vastmap_core::codec::apart::Fidelity;
use vastmap_core::codec::{TextureFormat, TileFormat};
use vastmap_core::grid::{Pyramid, TileId};
use vastmap_core::io::{Memory, Store, Transport};

/// An open map. Clones are cheap and count as the same map, so layers made from them share their textures.
#[derive(Clone)]
pub struct Map(Arc<State>);

#[derive(Clone)]
struct State {
    pyramid: Pyramid,
    tiles: Tiles,
    part: parts::Part,
    facts: Option<Facts>,
    /// The top tile, decoded when the map was opened; the inner `None` is an empty one.
    top: Option<Option<Arc<Image>>>,
    top_channels: Arc<[Image]>,
    /// The hash of that tile as it was read.
    top_digest: u128,
    changes: Arc<Changes>,
    is_replaced: Arc<replacement::Flag>,
    delay: Option<Arc<dyn Fn(TileId) -> Duration + Send + Sync>>,
    throttle: Option<Throttle>,
    texture_format: TextureFormat,
}

#[derive(Clone)]
enum Tiles {
    Folder(Arc<folder::Folder>),
    Archive(Arc<archive::Archive>),
    Custom(Arc<dyn Supplier>),
}

impl Map {
    /// Opens a folder, a `.pmtiles` or `.dzi` file or, with the `http` feature, the URL of one. The layout is
    /// recognised from the content.
    ///
    /// This blocks while it reads the description and the top tile. [`Opening`] does not, and works in a browser.
    ///
    /// # Errors
    /// When there is no map, its description is damaged or of a newer version, or its replacement was interrupted.
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        finish(open::at(location.as_ref()))
    }

    /// Opens a PMTiles archive that is in memory, such as one from `include_bytes!`.
    ///
    /// # Errors
    /// When the bytes are not a whole archive of pictures.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        let store = Store::new(Memory(bytes), "");
        finish(archive::open(store, "the archive in memory"))
    }

    /// Opens the folder or file `name`, in any layout, through the game's own [`Transport`].
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn from_transport(transport: impl Transport, name: &str) -> Result<Self> {
        finish(open::within(Store::new(transport, ""), name, None))
    }

    /// A map whose tiles the game supplies. This blocks while it loads the top tile.
    pub fn from_source(pyramid: Pyramid, source: impl TileSource) -> Self {
        Self::from_supplier(pyramid, Arc::new(source))
    }

    #[doc(hidden)]
    pub fn from_supplier(pyramid: Pyramid, supplier: Arc<dyn Supplier>) -> Self {
        let bare = Self::without_top(pyramid, Tiles::Custom(supplier), None);
        finish(async { Ok(bare.with_top().await) }).unwrap_or(bare)
    }

    /// A separate map with the same tiles, whose every read by a streamer takes `delay(tile)` longer: a slow disk or
    /// network to test with. A deterministic streamer counts the delay on its own clock.
    #[must_use]
    pub fn delayed(&self, delay: impl Fn(TileId) -> Duration + Send + Sync + 'static) -> Self {
        Self(Arc::new(State {
            delay: Some(Arc::new(delay)),
            ..State::clone(&self.0)
        }))
    }

    /// A separate map with the same tiles, whose every read by a streamer goes through `throttle` after its
    /// [delay](Self::delayed). A deterministic streamer counts that time on its own clock too.
    #[must_use]
    pub fn throttled(&self, throttle: &Throttle) -> Self {
        Self(Arc::new(State {
            throttle: Some(throttle.clone()),
            ..State::clone(&self.0)
        }))
    }

    /// A separate map with the same tiles, which a streamer's workers compress to `format` as they load them. The textures
    /// then take a quarter of the memory, at a small loss; samplers and reading are as exact as before.
    ///
    /// [Data](Self::is_data) stays RGBA, as do another tool's tiles whose side is no multiple of 4, as [`texture_format`](Self::texture_format) tells.
    #[cfg(feature = "compress")]
    #[must_use]
    pub fn compressed(&self, format: TextureFormat) -> Self {
        let has_whole_blocks = self.pyramid().tile_size().is_multiple_of(4);
        Self(Arc::new(State {
            texture_format: if has_whole_blocks && !self.is_data() {
                format
            } else {
                TextureFormat::Rgba
            },
            ..State::clone(&self.0)
        }))
    }

    /// The format in which a streamer hands its tiles over.
    pub fn texture_format(&self) -> TextureFormat {
        self.0.texture_format
    }

    /// Says that a region of its pixels has changed in its [`TileSource`]. Each streamer and sampler of the map loads the
    /// tiles there again, at every level. Call it from any thread, once the source has the new data.
    pub fn invalidate(&self, region: Region) {
        let [width, height] = self.pyramid().size();
        let width = region.width.min(width.saturating_sub(region.x));
        let height = region.height.min(height.saturating_sub(region.y));
        if width > 0 && height > 0 {
            self.0.changes.note(Region {
                width,
                height,
                ..region
            });
        }
    }

    /// The map's size and grid.
    pub fn pyramid(&self) -> Pyramid {
        self.0.pyramid
    }

    /// How the map is stored, unless it comes from a [`TileSource`].
    pub fn layout(&self) -> Option<Layout> {
        self.0.facts.as_ref().map(|facts| facts.layout)
    }

    /// How the tiles are encoded, unless they come from a [`TileSource`].
    pub fn format(&self) -> Option<TileFormat> {
        self.0.facts.as_ref().map(|facts| facts.format)
    }

    /// The quality that its WebP or mixed tiles were sliced with, if those are lossy.
    pub fn quality(&self) -> Option<u8> {
        self.0.facts.as_ref()?.quality
    }

    /// Whether the map is known to have no transparency.
    pub fn is_opaque(&self) -> bool {
        self.0.facts.as_ref().is_some_and(|facts| facts.opaque)
    }

    /// How its levels were halved, if it says. [`Filter::Nearest`] marks pixel art, which is best drawn that way too.
    pub fn filter(&self) -> Option<Filter> {
        self.picture_facts()?.filter
    }

    /// Whether it was sliced as data, whose values are not colours.
    pub fn is_data(&self) -> bool {
        self.picture_facts().is_some_and(|facts| facts.is_data)
    }

    /// The pixel of the map at which Tiled's (0, 0) lies: add it to a position from the editor. On an isometric map
    /// that is the top corner of cell (0, 0). It may be outside the map, and is `[0, 0]` for any other source.
    pub fn origin(&self) -> [i64; 2] {
        self.0.pyramid.map_origin()
    }

    /// A hash of all the tiles, which changes when any of them does. Maps from other tools have none.
    pub fn content_id(&self) -> Option<&str> {
        self.0.facts.as_ref()?.content_id.as_deref()
    }

    /// What is odd about another tool's tiles, and what had to be assumed to open them.
    pub fn warnings(&self) -> &[String] {
        self.0.facts.as_ref().map_or(&[], |facts| &facts.warnings)
    }

    /// Whether the file at `path` is one that the map is read from, so that writing there would damage the map.
    pub fn is_stored_in(&self, path: impl AsRef<Path>) -> bool {
        let Ok(path) = path.as_ref().canonicalize() else {
            return false;
        };
        let real = |own: Option<PathBuf>| own?.canonicalize().ok();
        match &self.0.tiles {
            Tiles::Archive(archive) => real(archive.path()) == Some(path),
            Tiles::Folder(folder) => {
                let description = folder
                    .description
                    .as_ref()
                    .and_then(|own| folder.store.path(&own.name));
                let name = real(folder.path())
                    .and_then(|root| Some(path.strip_prefix(root).ok()?.to_owned()));
                real(description) == Some(path) || name.is_some_and(|name| self.has_file(&name))
            }
            Tiles::Custom(_) => false,
        }
    }

    /// A canvas holds what its ground holds: pixel art, or data.
    fn picture_facts(&self) -> Option<&Facts> {
        match &self.0.tiles {
            Tiles::Custom(supplier) => supplier.ground()?.picture_facts(),
            _ => self.0.facts.as_ref(),
        }
    }

    async fn of_folder((folder, facts): (folder::Folder, Facts)) -> Self {
        Self::assemble(folder.pyramid, Tiles::Folder(Arc::new(folder)), facts).await
    }

    async fn assemble(pyramid: Pyramid, tiles: Tiles, facts: Facts) -> Self {
        Self::without_top(pyramid, tiles, Some(facts))
            .with_top()
            .await
    }

    fn without_top(pyramid: Pyramid, tiles: Tiles, facts: Option<Facts>) -> Self {
        let is_replaced = replacement::Flag::of(&tiles, facts.as_ref());
        Self(Arc::new(State {
            pyramid,
            tiles,
            part: parts::Part::Ground,
            facts,
            top: None,
            top_channels: Arc::default(),
            top_digest: 0,
            changes: Arc::default(),
            is_replaced,
            delay: None,
            throttle: None,
            texture_format: TextureFormat::Rgba,
        }))
    }

    /// A bad top tile is a fault like any other: `verify` must be able to open the map and name it.
    async fn with_top(&self) -> Self {
        let mut state = State::clone(&self.0);
        if let Some(top) = self.pyramid().top() {
            let data = self.fetch(top, &Cancel::new()).await;
            state.top_digest = match &data {
                Ok(TileData::Encoded(bytes)) => xxh3_128(bytes),
                Ok(TileData::Pixels(image) | TileData::Planes(image, _)) => {
                    xxh3_128(image.pixels())
                }
                _ => 0,
            };
            if let Ok(data) = data
                && let Ok((image, channels)) = self.decode_planes(top, data, Fidelity::Shown).await
            {
                state.top = Some(image.map(Arc::new));
                state.top_channels = channels.into();
            }
        }
        Self(Arc::new(state))
    }

    /// What is drawn on it, if it is a canvas.
    #[doc(hidden)]
    pub fn overlay(&self) -> Option<&dyn Overlay> {
        match &self.0.tiles {
            Tiles::Custom(supplier) => supplier.overlay(),
            _ => None,
        }
    }

    /// The map under all canvases, or else itself.
    #[doc(hidden)]
    pub fn bottom(&self) -> &Map {
        self.ground().map_or(self, Self::bottom)
    }

    /// The map under a canvas.
    #[doc(hidden)]
    pub fn ground(&self) -> Option<&Map> {
        match &self.0.tiles {
            Tiles::Custom(supplier) => supplier.ground(),
            _ => None,
        }
    }

    /// A canvas as it is now, to read tiles from.
    #[doc(hidden)]
    pub fn frozen(&self) -> Option<Self> {
        Some(Self(Arc::new(State {
            tiles: Tiles::Custom(self.overlay()?.frozen()),
            ..State::clone(&self.0)
        })))
    }

    #[doc(hidden)]
    pub fn is_stored(&self) -> bool {
        !matches!(self.0.tiles, Tiles::Custom(_))
    }

    #[doc(hidden)]
    pub fn texture_bytes(&self) -> u64 {
        let side = self.pyramid().tile_size();
        self.texture_format().bytes(side, side) + self.channel_bytes()
    }

    /// What a streamer's load holds. A source's pixels wait whole for a worker to compress them; a stored tile's do not.
    #[doc(hidden)]
    pub fn load_bytes(&self) -> u64 {
        if self.is_stored() {
            self.texture_bytes()
        } else {
            self.pyramid().tile_bytes() as u64 + self.channel_bytes()
        }
    }

    fn channel_bytes(&self) -> u64 {
        (self.channels().len() * self.pyramid().tile_bytes()) as u64
    }

    #[doc(hidden)]
    pub fn decoded_top(&self) -> Option<Option<&Image>> {
        self.0.top.as_ref().map(Option::as_deref)
    }

    #[doc(hidden)]
    pub fn top_digest(&self) -> u128 {
        self.0.top_digest
    }

    #[doc(hidden)]
    pub fn changes(&self) -> &Changes {
        &self.0.changes
    }

    #[doc(hidden)]
    pub fn delay(&self, tile: TileId) -> Duration {
        self.0
            .delay
            .as_ref()
            .map_or(Duration::ZERO, |delay| delay(tile))
    }

    #[doc(hidden)]
    pub fn throttle(&self) -> Option<&Throttle> {
        self.0.throttle.as_ref()
    }

    /// A number that is the same for maps whose reads compete for bandwidth.
    #[doc(hidden)]
    pub fn shared_link(&self) -> Option<usize> {
        self.throttle().map(Throttle::identity).or(self.server())
    }

    /// A server's refusal, or an answer that is no picture, may be over in a minute. A disk's is not.
    #[doc(hidden)]
    pub fn weigh(&self, error: Error) -> Error {
        if self.server().is_some()
            && !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Replaced)
        {
            error.doubted()
        } else {
            error
        }
    }

    fn server(&self) -> Option<usize> {
        self.store()?.server()
    }

    fn store(&self) -> Option<&Store> {
        match &self.0.tiles {
            Tiles::Folder(folder) => Some(&folder.store),
            Tiles::Archive(archive) => Some(&archive.store),
            Tiles::Custom(_) => None,
        }
    }

    #[doc(hidden)]
    pub fn parallel_reads(&self) -> usize {
        match &self.0.tiles {
            Tiles::Custom(source) => source.most_reads().max(1),
            _ => source::PARALLEL_READS,
        }
    }

    /// Whether this path under the map's folder of tiles is one of its tiles.
    #[doc(hidden)]
    pub fn has_file(&self, path: &Path) -> bool {
        let name = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        matches!(&self.0.tiles, Tiles::Folder(folder) if folder.has_file(&name))
    }

    /// Whether its tiles are numbered in a way that vastmap does not write.
    #[doc(hidden)]
    pub fn has_foreign_order(&self) -> bool {
        matches!(&self.0.tiles, Tiles::Folder(folder) if folder.order() != order::Order::XYZ)
    }

    /// Names a tile's file in an error.
    fn blame<T>(&self, tile: TileId, result: Result<T>) -> Result<T> {
        result.or_else(|error| match &self.0.tiles {
            tiles if matches!(self.0.part, parts::Part::Far(_) | parts::Part::Sheets) => Err(error)
                .at(format_args!(
                    "{}, a picture of its props",
                    tiles.place().unwrap_or_default()
                )),
            Tiles::Folder(folder) => Err(error).at(folder.describe(tile)),
            Tiles::Archive(archive) => {
                Err(error).at(format_args!("{}, tile {tile}", archive.describe()))
            }
            Tiles::Custom(_) => Err(error).at(format_args!("tile {tile}")),
        })
    }
}

/// A map equals its clones, and not one that was opened apart.
impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Map {}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Map")
            .field("pyramid", &self.0.pyramid)
            .field("layout", &self.layout())
            .finish_non_exhaustive()
    }
}
