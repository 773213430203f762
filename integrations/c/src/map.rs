//! Opening maps.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use vastmap::{Filter, Result};

use crate::error::{Code, guard};
use crate::handles::Table;
use crate::pointers::{self, Growable, output};
use crate::reader::{Reader, Source};
use crate::textures::texture_format;

static MAPS: Table<vastmap::Map> = Table::new("map");

/// An open map.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Map {
    pub(crate) id: u64,
}

impl Map {
    pub(crate) fn of(map: vastmap::Map) -> Self {
        Self {
            id: MAPS.insert(map),
        }
    }

    pub(crate) fn get(self) -> Result<vastmap::Map> {
        MAPS.get(self.id)
    }
}

/// A map's size and grid.
#[repr(C)]
pub struct MapInfo {
    size: usize,
    /// In pixels.
    width: u32,
    height: u32,
    /// The side of every texture, in texels.
    tile_size: u32,
    /// The neighbours' texels on each side of a tile. With none, a filtered map shows seams.
    gutter: u32,
    levels: u32,
    /// Whether it is known to have no transparency.
    is_opaque: bool,
    /// Whether it was sliced with `--filter nearest`, and is best drawn that way too.
    is_pixel_art: bool,
    /// The pixel at which Tiled's (0, 0) lies.
    origin: [i64; 2],
}

unsafe impl Growable for MapInfo {}

/// Opens a folder, a .pmtiles or .dzi file or, when built with VASTMAP_HTTP, a URL. This blocks while it reads the
/// description and one tile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_map_open(
    path: *const c_char,
    map: Option<&mut MaybeUninit<Map>>,
) -> Code {
    guard(|| {
        let map = output(map, "map")?;
        let path = unsafe { pointers::text(path, "path") }?;
        map.write(Map::of(vastmap::Map::open(path)?));
        Ok(())
    })
}

/// Opens a copy of a .pmtiles archive that is in memory. A reader needs no copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_map_from_bytes(
    bytes: *const c_void,
    length: usize,
    map: Option<&mut MaybeUninit<Map>>,
) -> Code {
    guard(|| {
        let map = output(map, "map")?;
        let bytes = unsafe { pointers::array(bytes.cast::<u8>(), length, "bytes") }?;
        map.write(Map::of(vastmap::Map::from_bytes(bytes)?));
        Ok(())
    })
}

/// Opens the folder or file `name`, in any layout, through the game's own reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_map_from_reader(
    reader: *const Reader,
    name: *const c_char,
    map: Option<&mut MaybeUninit<Map>>,
) -> Code {
    guard(|| {
        // First, so that every later failure closes it.
        let source = Source(unsafe { pointers::read(reader, "reader") }?);
        source.check()?;
        let map = output(map, "map")?;
        let name = unsafe { pointers::text(name, "name") }?;
        map.write(Map::of(vastmap::Map::from_transport(source, name)?));
        Ok(())
    })
}

/// Makes a separate map with the same tiles, which a streamer's workers compress to a VastmapTextureFormat.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_map_compressed(
    map: Map,
    format: u32,
    compressed: Option<&mut MaybeUninit<Map>>,
) -> Code {
    guard(|| {
        let compressed = output(compressed, "compressed")?;
        let format = texture_format(format)?;
        compressed.write(Map::of(map.get()?.compressed(format)));
        Ok(())
    })
}

/// Tells a map's size and grid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_map_info(map: Map, info: *mut MapInfo) -> Code {
    guard(|| {
        let map = map.get()?;
        let pyramid = map.pyramid();
        let facts = MapInfo {
            size: 0,
            width: pyramid.width(),
            height: pyramid.height(),
            tile_size: pyramid.tile_size(),
            gutter: pyramid.gutter(),
            levels: pyramid.levels().into(),
            is_opaque: map.is_opaque(),
            is_pixel_art: map.filter() == Some(Filter::Nearest),
            origin: map.origin(),
        };
        unsafe { pointers::write(info, "info", facts) }
    })
}

/// Gives up the handle. Layers, canvases and samplers that were made from the map keep it open.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_map_destroy(map: Map) -> Code {
    guard(|| MAPS.remove(map.id).map(drop))
}
