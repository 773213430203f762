//! Picture -> rows -> pyramid -> encoders -> map.

mod cutter;
mod encode;
mod input;
mod memory;
mod output;
mod parts;
mod pipeline;
mod recipe;
mod run;
mod strips;
mod watch;
mod writer;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[doc(hidden)]
pub use self::encode::{Encoder, Encoding, Pixels};
use self::input::Input;
pub use self::watch::Watch;
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::names::{Effort, Filter};
use vastmap_core::base::sources::Sources;
use vastmap_core::base::{parallel, text};
use vastmap_core::codec::TileFormat;
use vastmap_core::grid::Pyramid;
use vastmap_import::picture::{Opening, Treatment};
use vastmap_import::scene::{self, Request, Selection};
pub use vastmap_import::scene::{LayerKind, WorkingFile, WorkingLayer};
use vastmap_map::{Container, Layout, Levels, Map};

/// Cuts a picture into a map.
///
/// The output appears whole or not at all. Slicing over an earlier map replaces it, keeps the files in its folder that
/// are not tiles, and leaves unchanged tiles untouched. The same input and options give the same bytes.
///
/// ```no_run
/// use vastmap::{Slicer, TileFormat};
///
/// let sliced = Slicer::new().format(TileFormat::Webp).slice("world.png", "assets/world")?;
/// println!("{} tiles", sliced.tiles);
/// # Ok::<(), vastmap::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Slicer {
    tile_size: u32,
    format: TileFormat,
    quality: Option<u8>,
    effort: Effort,
    layout: Option<Layout>,
    levels: Option<u8>,
    gutter: Option<u32>,
    filter: Option<Filter>,
    background: Option<[u8; 3]>,
    layers: Vec<String>,
    without: Vec<String>,
    props: Vec<String>,
    objects: Vec<String>,
    /// Each a name and a source.
    channels: Vec<(String, String)>,
    /// Each a source, and whether it marks what is walkable.
    solid: Vec<(String, bool)>,
    is_data: Option<bool>,
    takes_indices: bool,
    threads: usize,
    max_memory: u64,
    cancel: Cancel,
    on_progress: Option<Arc<dyn Fn(f64) + Send + Sync>>,
}

/// What a [`Slicer`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sliced {
    /// What to open: the output, with `.dzi` added if a Deep Zoom map's name lacked it.
    pub path: PathBuf,
    /// The map's size and grid.
    pub pyramid: Pyramid,
    /// How it is stored.
    pub layout: Layout,
    /// The quality of its tiles, if those are lossy.
    pub quality: Option<u8>,
    /// The number of tiles written, the unchanged ones included.
    pub tiles: u64,
    /// How many tile files of an earlier map were left as they were.
    pub unchanged: u64,
    /// The size of the tiles' files with the objects and props, or of the archive.
    pub bytes: u64,
    /// The number of objects that it has.
    pub objects: u64,
    /// The number that its input has in layers that were not [asked for](Slicer::objects).
    pub objects_left_out: u64,
    /// The number of props that it has.
    pub props: u64,
    /// The number of its pixels that are solid, if it has solid ground.
    pub solid_pixels: Option<u64>,
    /// The names of its channels.
    pub channels: Vec<String>,
    /// The files that the input was read from, with those that it refers to: what a build script depends on.
    pub sources: Vec<PathBuf>,
    /// What was odd without stopping the work, such as an unusable colour profile, or other options than the map had.
    pub warnings: Vec<String>,
}

impl Default for Slicer {
    fn default() -> Self {
        Self {
            tile_size: 256,
            format: TileFormat::Png,
            quality: None,
            effort: Effort::Normal,
            layout: None,
            levels: None,
            gutter: None,
            filter: None,
            background: None,
            layers: Vec::new(),
            without: Vec::new(),
            props: Vec::new(),
            objects: Vec::new(),
            channels: Vec::new(),
            solid: Vec::new(),
            is_data: None,
            takes_indices: false,
            threads: parallel::cores(),
            max_memory: 4 << 30,
            cancel: Cancel::new(),
            on_progress: None,
        }
    }
}

impl Slicer {
    /// A slicer for 256 px PNG tiles with a gutter and the whole pyramid.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the stored side of a tile: a power of two from 16 to 2048.
    pub fn tile_size(self, tile_size: u32) -> Self {
        Self { tile_size, ..self }
    }

    /// Sets how tiles are encoded. QOI and [`TileFormat::Auto`] go with the grid and PMTiles layouts.
    pub fn format(self, format: TileFormat) -> Self {
        Self { format, ..self }
    }

    /// Makes WebP and [`TileFormat::Auto`] lossy, and sets the quality of those and of JPEG, from 1 to 100. JPEG's default is 85.
    /// Alpha, data, channels and props stay exact.
    pub fn quality(self, quality: u8) -> Self {
        Self {
            quality: Some(quality),
            ..self
        }
    }

    /// Sets how hard tiles are compressed. Only those of lossy WebP get other pixels from it.
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// Sets the layout. By default an output named `*.pmtiles` or `*.dzi` picks its own, and any other is a grid.
    pub fn layout(self, layout: Layout) -> Self {
        Self {
            layout: Some(layout),
            ..self
        }
    }

    /// Writes at most this many levels, in the grid layout. A map without its top level can go blank while it loads.
    pub fn levels(self, levels: u8) -> Self {
        Self {
            levels: Some(levels),
            ..self
        }
    }

    /// Gives this many pixels on each side of a tile, at most a quarter of it, to its neighbours, so that an engine draws
    /// no seams. It goes with the grid, Deep Zoom and PMTiles layouts, where the default is 1, or an input map's wider one.
    /// 0 gives plain cuts.
    pub fn gutter(self, gutter: u32) -> Self {
        Self {
            gutter: Some(gutter),
            ..self
        }
    }

    /// Sets how levels are halved. The default is an input map's own, or else [`Filter::Linear`].
    pub fn filter(self, filter: Filter) -> Self {
        Self {
            filter: Some(filter),
            ..self
        }
    }

    /// Lays the picture on this sRGB colour. JPEG tiles need one when the picture has transparency.
    pub fn background(self, color: [u8; 3]) -> Self {
        Self {
            background: Some(color),
            ..self
        }
    }

    /// Adds a layer or a group to those that are taken from an editor's file, even if it is hidden.
    /// The canvas stays the same. `group/layer` picks one of several with the same name.
    pub fn layer(mut self, name: impl Into<String>) -> Self {
        self.layers.push(name.into());
        self
    }

    /// Leaves a layer or a group of an editor's file out.
    pub fn without(mut self, layer: impl Into<String>) -> Self {
        self.without.push(layer.into());
        self
    }

    /// Takes a layer or a group off the ground, and stores it as props: cut-outs that an actor passes behind and before. The source
    /// can also be the path of a picture of the same size.
    pub fn props(mut self, source: impl Into<String>) -> Self {
        self.props.push(source.into());
        self
    }

    /// Takes an object layer, a painted layer or a group of those off the ground, and stores it as objects.
    pub fn objects(mut self, layer: impl Into<String>) -> Self {
        self.objects.push(layer.into());
        self
    }

    /// Adds a channel: a further picture on the same grid, kept as data. Its source is a layer, a group or the path of a picture of
    /// the same size. One named `normal` is a normal map.
    pub fn channel(mut self, name: impl Into<String>, source: impl Into<String>) -> Self {
        self.channels.push((name.into(), source.into()));
        self
    }

    /// Adds to the solid ground: a layer or a group, or the path of a picture of the same size. The map's picture stays as it is.
    ///
    /// Solid is where the source's alpha is at least 128 or, if it is opaque, where it is dark. A tile is its collision shapes, or else
    /// its cell. `Layer=1,3` takes only those values of an IntGrid, or those greys.
    pub fn solid(mut self, source: impl Into<String>) -> Self {
        self.solid.push((source.into(), false));
        self
    }

    /// The opposite of [`solid`](Self::solid): all that no such source marks is solid. An opaque one marks what is light.
    pub fn walkable(mut self, source: impl Into<String>) -> Self {
        self.solid.push((source.into(), true));
        self
    }

    /// Sets whether the picture holds values rather than colours, as a mask or a height map does. Then no colour
    /// profile is applied, a layer takes no opacity, tint or blend mode, and [`Filter::Linear`] takes the plain mean of each
    /// channel. By default it does only if the input is a map of data.
    pub fn data(self, is_data: bool) -> Self {
        Self {
            is_data: Some(is_data),
            ..self
        }
    }

    /// Makes a map of [data](Self::data) from a palette picture's indices, each as an opaque grey of its value. Levels are halved
    /// with [`Filter::Nearest`], unless another filter is set.
    pub fn indices(self) -> Self {
        Self {
            takes_indices: true,
            is_data: Some(true),
            filter: self.filter.or(Some(Filter::Nearest)),
            ..self
        }
    }

    /// Sets the number of threads that encode, and that share the decoding where it can be shared, from 1 to 256.
    /// The default is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self {
            threads: threads.clamp(1, 256),
            ..self
        }
    }

    /// Refuses, from its header, an input that would take more than this many bytes. The default is 4 GiB.
    pub fn max_memory(self, bytes: u64) -> Self {
        Self {
            max_memory: bytes,
            ..self
        }
    }

    /// Stops the work, leaving the output as it was, once `cancel` is raised.
    pub fn cancel(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    /// Calls `report` on the slicing thread with the share of the rows that has been read, from 0 to 1.
    pub fn on_progress(self, report: impl Fn(f64) + Send + Sync + 'static) -> Self {
        Self {
            on_progress: Some(Arc::new(report)),
            ..self
        }
    }

    /// Slices a PNG, JPEG, TIFF, WebP, BMP, TGA, GIF or QOI file; a Tiled, LDtk or Universal VTT level; a Photoshop, Krita, OpenRaster
    /// or Aseprite file; an existing map; or a mosaic of files whose path holds `{x}` and `{y}` (counting down) or `{-y}` (counting
    /// up).
    ///
    /// # Errors
    /// When the options do not go together, the input cannot be read or needs too much memory, the output is something
    /// other than a map, or it cannot be written. The output is then as it was.
    pub fn slice(&self, input: impl AsRef<Path>, output: impl AsRef<Path>) -> Result<Sliced> {
        self.slice_noting(input.as_ref(), output.as_ref(), &Sources::default())
    }

    /// Lists an editor's file's layers, which [`layer`](Self::layer) takes. It gives `None` for any other input.
    ///
    /// # Errors
    /// When the file is damaged, or its description needs too much memory. A layer that cannot be drawn is no error.
    pub fn survey(&self, input: impl AsRef<Path>) -> Result<Option<WorkingFile>> {
        let (path, sources) = (input.as_ref(), Sources::default());
        let start = input::start_of(path);
        if vastmap_map::describes_tiles(path, &start) {
            return Ok(None);
        }
        scene::survey(path, &start, &self.request(&sources))
    }

    /// Adds what it reads to `sources`, even if it fails.
    fn slice_noting(&self, input: &Path, output: &Path, sources: &Sources) -> Result<Sliced> {
        Input::note(input, sources);
        self.run(
            Some(input),
            |request| Input::open(input, request),
            sources,
            output,
        )
    }

    fn request<'a>(&self, sources: &'a Sources) -> Request<'a> {
        let treatment = match self.is_data {
            Some(true) if self.takes_indices => Treatment::Indices,
            Some(true) => Treatment::Data,
            _ => Treatment::Shown,
        };
        Request {
            selection: Selection::default(),
            opening: Opening {
                threads: self.threads,
                treatment,
            },
            max_memory: self.max_memory,
            sources,
        }
    }

    /// Slices level 0 of an open map again.
    ///
    /// # Errors
    /// As for [`slice`](Self::slice).
    pub fn slice_map(&self, map: &Map, output: impl AsRef<Path>) -> Result<Sliced> {
        self.run(
            None,
            |_| Input::of_map(map, "the map".into()),
            &Sources::default(),
            output.as_ref(),
        )
    }

    /// Slices a picture of `size` that is never in memory whole. `fill(first_row, pixels)` is called on this thread,
    /// from the top down, and overwrites a whole number of RGBA8 rows.
    ///
    /// # Errors
    /// What `fill` returns, or as for [`slice`](Self::slice).
    pub fn slice_rows(
        &self,
        size: [u32; 2],
        fill: impl FnMut(u32, &mut [u8]) -> Result<()>,
        output: impl AsRef<Path>,
    ) -> Result<Sliced> {
        self.run(
            None,
            |_| Ok(Input::of_rows(size, fill)),
            &Sources::default(),
            output.as_ref(),
        )
    }

    fn checked_layout(&self, target: &Path) -> Result<Layout> {
        let named = target
            .extension()
            .and_then(|extension| extension.to_str()?.parse().ok());
        let named = named.filter(|layout: &Layout| layout.traits().container != Container::Folder);
        let layout = self.layout.or(named).unwrap_or_default();
        let gutter = self.gutter.unwrap_or(0);
        Pyramid::new(1, 1, self.tile_size)?.with_gutter(gutter)?;
        let traits = layout.traits();
        let problem = if named.is_some_and(|named| named != layout) {
            format!(
                "{} names another layout than {layout}; change one of them",
                target.display()
            )
        } else if gutter > 0 && !traits.takes_gutter {
            format!("a gutter goes with the grid, dzi and pmtiles layouts, not {layout}")
        } else if self.levels.is_some() && traits.levels != Levels::Chosen {
            format!("a number of levels goes with the grid layout, not {layout}")
        } else if matches!(self.format, TileFormat::Qoi | TileFormat::Auto)
            && !traits.takes_any_format
        {
            format!(
                "{} tiles go with the grid and pmtiles layouts, not {layout}",
                self.format
            )
        } else if let Some(harm) = self.harm_to_data().filter(|_| self.is_data == Some(true)) {
            harm.into()
        } else if self.is_data == Some(true) && !self.props.is_empty() {
            "a map of data has no props; leave out one of the two".into()
        } else if self.levels == Some(0) {
            "a map has at least 1 level".into()
        } else if let Some(quality) = self.quality.filter(|quality| !(1..=100).contains(quality)) {
            format!("the quality must be from 1 to 100, not {quality}")
        } else if self.max_memory < 1 << 20 {
            format!(
                "the memory limit must be at least 1 MiB, not {}",
                text::bytes(self.max_memory)
            )
        } else {
            return Ok(layout);
        };
        Err(Error::usage(problem))
    }

    fn encoding(&self) -> Encoding {
        Encoding::new(self.format, self.quality, self.effort)
    }

    fn harm_to_data(&self) -> Option<&'static str> {
        if self.format == TileFormat::Jpeg {
            Some("JPEG tiles would change the data; choose png, webp, qoi or auto")
        } else {
            self.background
                .map(|_| "a background would change the data; leave it out")
        }
    }

    fn pyramid(
        &self,
        [width, height]: [u32; 2],
        layout: Layout,
        input: Option<&Map>,
    ) -> Result<Pyramid> {
        let gutter = match self.gutter {
            Some(gutter) => gutter,
            None if layout.traits().takes_gutter => {
                let inherited = input.map_or(1, |map| map.pyramid().gutter());
                inherited.clamp(1, self.tile_size / 4)
            }
            None => 0,
        };
        let whole = Pyramid::new(width, height, self.tile_size)?.with_gutter(gutter)?;
        Ok(layout.streamed(whole, self.levels.unwrap_or(u8::MAX)))
    }
}

impl fmt::Debug for Slicer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Slicer");
        fields
            .field("tile_size", &self.tile_size)
            .field("format", &self.format)
            .field("layout", &self.layout);
        fields.finish_non_exhaustive()
    }
}
