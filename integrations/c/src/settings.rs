//! What a node shows, and how.

use std::ffi::c_char;
use std::ops::Range;
use std::sync::Arc;

use vastmap::{CanvasSettings, MapSettings, MapSource, Opener, Opening, Result, Transport};

use crate::canvas::Color;
use crate::error::misuse;
use crate::map::Map;
use crate::pointers::{self, Growable, choice};
use crate::reader::{self, Reader};
use crate::textures::{Filter, texture_format};

/// What a node shows: a path, an open map or a blank size.
#[repr(C)]
pub struct Source {
    size: usize,
    /// As for vastmap_map_open, or the name for `reader`. It is opened in the background, and again after a patch.
    path: *const c_char,
    /// Optional. Its `close` is called once the stage has finished with it.
    reader: *const Reader,
    map: Map,
    /// The width and height of a transparent map, for a canvas that has no picture under it.
    blank_size: [u32; 2],
}

/// Whether a node can be drawn on, and what it begins as.
#[repr(C)]
pub enum CanvasMode {
    /// It cannot.
    None = 0,
    /// It shows the map until it is drawn on.
    Over = 1,
    /// It has the map's size and one colour.
    Filled = 2,
}

/// How a node lies on its stage. Zero is the default of every field.
#[repr(C)]
pub struct NodeSettings {
    size: usize,
    /// {a, b, c, d, x0, y0} takes the pixel (x, y), counted from the anchor, to (a x + c y + x0, b x + d y + y0) in the world. All
    /// zeros make a pixel a unit from the origin.
    transform: [f64; 6],
    /// The point of the map that the transform places, with the map's size as 1.
    anchor: [f64; 2],
    /// With `has_parallax`, how fast it scrolls as a camera moves: 1 with the world, 0.5 half as fast, 0 not at all.
    parallax: [f64; 2],
    has_parallax: bool,
    /// The most bytes of the stage's budget that its tiles take, and its kept pixels.
    budget: u64,
    sampler_budget: u64,
    /// A VastmapTextureFormat, a VastmapFilter and a VastmapCanvasMode.
    format: u32,
    filter: u32,
    canvas: u32,
    /// The colour of a filled canvas.
    canvas_color: Color,
    /// Optional. The canvas refuses a save that carries another.
    canvas_name: *const c_char,
    /// Whether it repeats without end in x and in y, for cameras, sampling and painting alike.
    wrap: [bool; 2],
    /// Whether its files on disk are watched, so that a new slice is shown at once.
    hot_reload: bool,
    /// An object enters within this many map pixels of a camera's view, and leaves beyond twice that. The default is 256.
    object_margin: f64,
    /// Whether its solid ground comes as outlines in the events, around the cameras and what vastmap_node_keep_solid keeps.
    outlines: bool,
}

unsafe impl Growable for Source {}
unsafe impl Growable for NodeSettings {}

const FILTERS: [(u32, Option<vastmap::Filter>); 3] = [
    (Filter::AsSliced as u32, None),
    (Filter::Linear as u32, Some(vastmap::Filter::Linear)),
    (Filter::Nearest as u32, Some(vastmap::Filter::Nearest)),
];

/// A name for a reader that stays open across attempts.
#[derive(Clone)]
struct ReaderPath {
    reader: Arc<reader::Source>,
    name: String,
}

impl Transport for ReaderPath {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        self.reader.read(name, range)
    }
}

impl Opener for ReaderPath {
    fn open(&self) -> Result<Opening> {
        Ok(Opening::from_transport(self.clone(), &self.name))
    }
}

pub(crate) unsafe fn source_of(source: *const Source) -> Result<MapSource> {
    let source = unsafe { pointers::read(source, "source") }?;
    if !source.reader.is_null() {
        // First, so that every later failure closes it.
        let reader = Arc::new(reader::Source(unsafe {
            pointers::read(source.reader, "source->reader")
        }?));
        reader.check()?;
        let name = unsafe { pointers::text(source.path, "source->path") }?.to_owned();
        return Ok(MapSource::custom(
            &format!("{reader:p}"),
            ReaderPath { reader, name },
        ));
    }
    match (source.path.is_null(), source.map.id, source.blank_size) {
        (false, 0, [0, 0]) => Ok(unsafe { pointers::text(source.path, "source->path") }?.into()),
        (true, 1.., [0, 0]) => Ok(source.map.get()?.into()),
        (true, 0, size) if size != [0; 2] => Ok(MapSource::blank(size)),
        _ => Err(misuse(
            "`source` must have one of a path, a map and a blank size",
        )),
    }
}

/// A null pointer is the defaults.
pub(crate) unsafe fn settings_of(
    given: *const NodeSettings,
    source: MapSource,
) -> Result<MapSettings> {
    let mut settings = MapSettings::new(source);
    if given.is_null() {
        return Ok(settings);
    }
    let given = unsafe { pointers::read(given, "settings") }?;
    if given.transform != [0.0; 6] {
        settings.transform = given.transform;
    }
    settings.framing.anchor = given.anchor;
    if given.has_parallax {
        settings.parallax = given.parallax;
    }
    settings.budget = Some(given.budget).filter(|bytes| *bytes > 0);
    settings.sampler_budget = Some(given.sampler_budget).filter(|bytes| *bytes > 0);
    settings.format = texture_format(given.format)?;
    settings.filter = choice(given.filter, "VastmapFilter", &FILTERS)?;
    settings.canvas = unsafe { canvas_of(&given) }?;
    settings.wrap = given.wrap;
    settings.outlines = given.outlines;
    settings.hot_reload = given.hot_reload;
    if given.object_margin != 0.0 {
        settings.object_margin = given.object_margin;
    }
    Ok(settings)
}

unsafe fn canvas_of(given: &NodeSettings) -> Result<Option<CanvasSettings>> {
    let fills = [
        (CanvasMode::None as u32, None),
        (CanvasMode::Over as u32, Some(None)),
        (
            CanvasMode::Filled as u32,
            Some(Some(given.canvas_color.into())),
        ),
    ];
    let Some(fill) = choice(given.canvas, "VastmapCanvasMode", &fills)? else {
        return Ok(None);
    };
    let canvas = fill.map_or_else(CanvasSettings::over, CanvasSettings::filled);
    if given.canvas_name.is_null() {
        return Ok(Some(canvas));
    }
    Ok(Some(canvas.named(unsafe {
        pointers::text(given.canvas_name, "settings->canvas_name")
    }?)))
}
