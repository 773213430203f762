//! Maps to draw on.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use vastmap::{Image, Pyramid, Result};

use crate::error::{Code, guard, misuse};
use crate::handles::{Exclusive, Table};
use crate::map::Map;
use crate::pointers::{self, Growable, choice, output};

const TILE_SIZE: u32 = 256;
const GUTTER: u32 = 1;

static CANVASES: Table<Exclusive<vastmap::Canvas>> = Table::new("canvas");

/// A map to draw on: fog of war, decals, destructible ground.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Canvas {
    id: u64,
}

/// An sRGB colour with straight alpha.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Color {
    r: u8,
    g: u8,
    b: u8,
    a: u8,
}

/// How a canvas differs from the one that a save was made on.
#[repr(C)]
pub struct Restored {
    size: usize,
    /// How far the map's origin has moved since, in pixels. What was drawn has moved with it.
    shift: [i64; 2],
    /// The width and height of the canvas that was saved.
    saved_size: [u32; 2],
    /// Whether the base map's tiles, or the fill, are not known to be the same.
    has_other_base: bool,
    /// Whether some of what was drawn lies off this map. It is not shown, and stays in later saves.
    has_overhang: bool,
}

unsafe impl Growable for Restored {}

/// How a stamp meets what is on a canvas.
#[repr(C)]
pub enum Blend {
    /// Lays the stamp on it.
    Over = 0,
    /// Takes as much of its alpha away as the stamp has.
    Erase = 1,
    /// Puts the stamp's pixels in its place, the transparent ones too.
    Replace = 2,
}

pub(crate) const BLENDS: [(u32, vastmap::Blend); 3] = [
    (Blend::Over as u32, vastmap::Blend::Over),
    (Blend::Erase as u32, vastmap::Blend::Erase),
    (Blend::Replace as u32, vastmap::Blend::Replace),
];

impl From<[u8; 4]> for Color {
    fn from([r, g, b, a]: [u8; 4]) -> Self {
        Self { r, g, b, a }
    }
}

impl From<Color> for [u8; 4] {
    fn from(Color { r, g, b, a }: Color) -> Self {
        [r, g, b, a]
    }
}

impl Canvas {
    fn of(canvas: vastmap::Canvas) -> Self {
        Self {
            id: CANVASES.adopt(canvas),
        }
    }

    fn run(self, work: impl FnOnce(&mut vastmap::Canvas) -> Result<()>) -> Code {
        guard(|| CANVASES.with(self.id, work))
    }
}

/// Makes a canvas of one colour, which may be transparent. It has a gutter.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_canvas_filled(
    width: u32,
    height: u32,
    color: Color,
    canvas: Option<&mut MaybeUninit<Canvas>>,
) -> Code {
    guard(|| {
        let canvas = output(canvas, "canvas")?;
        let pyramid = Pyramid::new(width, height, TILE_SIZE)?.with_gutter(GUTTER)?;
        let Color { r, g, b, a } = color;
        canvas.write(Canvas::of(vastmap::Canvas::filled(pyramid, [r, g, b, a])));
        Ok(())
    })
}

/// Makes a canvas of one colour with a map's size and grid, whose saves follow that map's origin. `name` is as for
/// `vastmap_canvas_over`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_canvas_filled_like(
    map: Map,
    color: Color,
    name: *const c_char,
    canvas: Option<&mut MaybeUninit<Canvas>>,
) -> Code {
    guard(|| {
        let canvas = output(canvas, "canvas")?;
        let Color { r, g, b, a } = color;
        let made = vastmap::Canvas::filled(map.get()?.pyramid(), [r, g, b, a]);
        canvas.write(Canvas::of(unsafe { named(made, name) }?));
        Ok(())
    })
}

/// Makes a canvas that shows a map until it is drawn on. With the optional `name`, it refuses a save that carries another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_canvas_over(
    map: Map,
    name: *const c_char,
    canvas: Option<&mut MaybeUninit<Canvas>>,
) -> Code {
    guard(|| {
        let canvas = output(canvas, "canvas")?;
        let made = vastmap::Canvas::over(&map.get()?);
        canvas.write(Canvas::of(unsafe { named(made, name) }?));
        Ok(())
    })
}

unsafe fn named(canvas: vastmap::Canvas, name: *const c_char) -> Result<vastmap::Canvas> {
    if name.is_null() {
        return Ok(canvas);
    }
    Ok(canvas.named(unsafe { pointers::text(name, "name") }?))
}

/// Gives the canvas as a map, to stream or sample. It follows every change. Destroy it like any other.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_canvas_map(canvas: Canvas, map: Option<&mut MaybeUninit<Map>>) -> Code {
    canvas.run(|canvas| {
        output(map, "map")?.write(Map::of(canvas.map()));
        Ok(())
    })
}

/// Draws a stamp of tightly packed RGBA8 with straight alpha, its top left at (x, y), with a VastmapBlend. It never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_canvas_draw(
    canvas: Canvas,
    pixels: *const u8,
    width: u32,
    height: u32,
    x: i64,
    y: i64,
    blend: u32,
) -> Code {
    canvas.run(|canvas| {
        let blend = choice(blend, "VastmapBlend", &BLENDS)?;
        canvas.draw(&unsafe { stamp(pixels, width, height) }?, [x, y], blend);
        Ok(())
    })
}

pub(crate) unsafe fn stamp(pixels: *const u8, width: u32, height: u32) -> Result<Image> {
    let length = usize::try_from(u128::from(width) * u128::from(height) * 4)
        .map_err(|_| misuse(format!("no stamp is {width}×{height} px")))?;
    Image::from_pixels(width, height, unsafe {
        pointers::array(pixels, length, "pixels")
    }?)
}

/// Takes back all that was drawn.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_canvas_clear(canvas: Canvas) -> Code {
    canvas.run(|canvas| {
        canvas.clear();
        Ok(())
    })
}

/// Saves what was drawn, in a file that appears whole or not at all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_canvas_save(canvas: Canvas, path: *const c_char) -> Code {
    canvas.run(|canvas| canvas.save(unsafe { pointers::text(path, "path") }?))
}

/// Puts the changes of a save of any version of the map in place of its own. After a failure, the canvas is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_canvas_restore(canvas: Canvas, path: *const c_char) -> Code {
    canvas.run(|canvas| canvas.restore(unsafe { pointers::text(path, "path") }?))
}

/// Tells how the canvas differs from the one that its last restored save was made on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_canvas_restored(canvas: Canvas, restored: *mut Restored) -> Code {
    canvas.run(|canvas| unsafe { write_restored(restored, canvas.restored()) })
}

pub(crate) unsafe fn write_restored(
    place: *mut Restored,
    found: Option<vastmap::Restored>,
) -> Result<()> {
    let found = found.ok_or_else(|| misuse("the canvas has restored no save"))?;
    let facts = Restored {
        size: 0,
        shift: found.shift,
        saved_size: found.saved_size,
        has_other_base: found.has_other_base,
        has_overhang: found.has_overhang,
    };
    unsafe { pointers::write(place, "restored", facts) }
}

/// Gives up the handle. Its maps keep showing what was drawn.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_canvas_destroy(canvas: Canvas) -> Code {
    guard(|| CANVASES.take(canvas.id).map(drop))
}
