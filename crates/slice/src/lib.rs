//! Picture -> rows -> pyramid -> encoders -> map.

mod cutter;
mod encode;
mod input;
mod memory;
mod output;
mod pipeline;
mod recipe;
mod strips;
mod watch;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[doc(hidden)]
pub use self::encode::{Encoder, Pixels};
use self::input::Input;
use self::output::Output;
use self::recipe::Recipe;
pub use self::watch::Watch;
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::names::{Effort, Filter};
use vastmap_core::base::sources::Sources;
use vastmap_core::base::{parallel, text};
use vastmap_core::codec::TileFormat;
use vastmap_core::grid::Pyramid;
use vastmap_import::picture::{Opening, Treatment};
use vastmap_import::scene::{self, Request};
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
    /// The number of tiles written, the unchanged ones included.
    pub tiles: u64,
    /// How many tile files of an earlier map were left as they were.
    pub unchanged: u64,
    /// The size of the tiles' files, or of the archive.
    pub bytes: u64,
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

    /// Sets how tiles are encoded. QOI goes with the grid and PMTiles layouts.
    pub fn format(self, format: TileFormat) -> Self {
        Self { format, ..self }
    }

    /// Sets the quality of JPEG tiles, from 1 to 100. The default is 85.
    pub fn quality(self, quality: u8) -> Self {
        Self {
            quality: Some(quality),
            ..self
        }
    }

    /// Sets how hard PNG and JPEG tiles are compressed. The pixels are the same.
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
        self.run(|| Input::open(input, &self.request(sources)), output)
    }

    fn request<'a>(&'a self, sources: &'a Sources) -> Request<'a> {
        let treatment = match self.is_data {
            Some(true) if self.takes_indices => Treatment::Indices,
            Some(true) => Treatment::Data,
            _ => Treatment::Shown,
        };
        Request {
            layers: &self.layers,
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
        self.run(|| Input::of_map(map, "the map".into()), output.as_ref())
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
        self.run(|| Ok(Input::of_rows(size, fill)), output.as_ref())
    }

    fn run<'a>(&self, open: impl FnOnce() -> Result<Input<'a>>, target: &Path) -> Result<Sliced> {
        let layout = self.checked_layout(target)?;
        let path = output::full_name(target, layout);
        // First, so that a swap that was cut off is finished even if this run's input is that very map.
        let claim = Output::claim(&path, layout)?;
        let Input {
            mut picture,
            origin,
            has_layers,
            sources,
            map,
            vigil,
        } = open()?;
        if !has_layers && !self.layers.is_empty() {
            return Err(Error::usage(
                "this has no layers; --layer goes with an editor's own file",
            ))
            .at(&picture.name);
        }
        if self.takes_indices && map.is_some() {
            return Err(Error::usage(
                "a map has no palette; slice the picture that it was cut from",
            ))
            .at(&picture.name);
        }
        claim.spare(&sources)?;
        let mut pyramid = self
            .pyramid(picture.size, layout, map.as_ref())
            .at(&picture.name)?;
        pyramid = pyramid.with_map_origin(origin);
        let recipe = Recipe {
            pyramid,
            layout,
            format: self.format,
            filter: self
                .filter
                .or(map.as_ref().and_then(Map::filter))
                .unwrap_or_default(),
            is_data: self.is_data.unwrap_or(map.is_some_and(|map| map.is_data())),
        };
        if let Some(harm) = self.harm_to_data().filter(|_| recipe.is_data) {
            let message = format!("this map holds data, and {harm}, or add --no-data");
            return Err(Error::usage(message)).at(&picture.name);
        }
        let in_flight = pipeline::memory(&pyramid, picture.channels, self.threads);
        memory::check(&picture, in_flight, self.max_memory)?;
        let mut warnings = std::mem::take(&mut picture.warnings);
        warnings.extend(self.remarks(&path, &recipe, claim.old_map()));

        let stored = layout.stored(pyramid);
        let output = claim.start(stored, self.format)?;
        let outcome = pipeline::run(self, &mut picture, &recipe, &output);
        // A map that is replaced under its reader fails in many ways, and this is the cause of them all.
        vigil.map_or(Ok(()), |vigil| vigil.check())?;
        let outcome = outcome?;
        if outcome.is_empty {
            let hint = match has_layers {
                true if !recipe.is_data => {
                    "; `vastmap info` lists its layers, and shapes are drawn only with --data"
                }
                true => "; `vastmap info` lists its layers",
                false => "",
            };
            warnings.push(format!("{}: the map is wholly empty{hint}", picture.name));
        }
        let manifest = recipe.manifest(&outcome);
        let (bytes, unchanged) = output.finish(manifest, &self.cancel)?;
        Ok(Sliced {
            path,
            pyramid,
            layout,
            tiles: stored.tile_count(),
            unchanged,
            bytes,
            sources,
            warnings,
        })
    }

    /// What the caller may not have meant.
    fn remarks(&self, path: &Path, recipe: &Recipe, old: Option<&Map>) -> Vec<String> {
        let mut remarks = Vec::new();
        if self.quality.is_some() && self.format != TileFormat::Jpeg {
            let format = self.format;
            remarks.push(format!(
                "{format} tiles are lossless, so the quality does nothing; it goes with jpeg"
            ));
        }
        let is_folder = recipe.layout.traits().container == Container::Folder;
        if is_folder && path.extension().is_some() && !path.exists() {
            let path = path.display();
            remarks.push(format!(
                "{path} is a folder of tiles; for one file, end the name with .pmtiles"
            ));
        }
        let changes = old.and_then(|old| recipe.changes_from(old));
        remarks.extend(changes.map(|changes| format!("{}: {changes}", path.display())));
        remarks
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
        } else if self.format == TileFormat::Qoi && !traits.takes_qoi {
            format!("QOI tiles go with the grid and pmtiles layouts, not {layout}")
        } else if let Some(harm) = self.harm_to_data().filter(|_| self.is_data == Some(true)) {
            harm.into()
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

    fn harm_to_data(&self) -> Option<&'static str> {
        if self.format == TileFormat::Jpeg {
            Some("JPEG tiles would change the data; choose png, webp or qoi")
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
