//! Exact pixels, for collision.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use vastmap::{Error, Region, Result};

use crate::canvas::Color;
use crate::error::{Code, guard};
use crate::handles::{Exclusive, PATIENCE, Table};
use crate::map::Map;
use crate::pointers::{self, Growable, output};

const SOLID_ALPHA: u8 = 128;

static SAMPLERS: Table<Exclusive<vastmap::Sampler>> = Table::new("sampler");

/// Answers pixel queries from level 0 of a map, exactly as it is stored.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sampler {
    id: u64,
}

impl Sampler {
    fn run(self, work: impl FnOnce(&mut vastmap::Sampler) -> Result<()>) -> Code {
        guard(|| SAMPLERS.with(self.id, work))
    }
}

/// What a ray met.
#[repr(C)]
#[derive(Default)]
pub enum CastKind {
    /// No pixel that meets the test.
    #[default]
    Clear = 0,
    /// A pixel that meets the test.
    Hit = 1,
    /// A pixel that is not loaded, before any such.
    Unloaded = 2,
}

/// Where a ray ended.
#[repr(C)]
#[derive(Default)]
pub struct Cast {
    size: usize,
    kind: CastKind,
    /// The column and row, unless the ray is clear.
    pixel: [u32; 2],
    /// A hit's colour.
    color: Color,
    /// Where the ray enters a hit. For a node it is in the world, and is also given for a pixel that is not loaded.
    point: [f64; 2],
}

unsafe impl Growable for Cast {}

/// Whether a pixel stops a ray.
pub type PixelTest = Option<unsafe extern "C" fn(user: *mut c_void, color: Color) -> bool>;

/// Makes a sampler that holds at most `budget` bytes of tiles, or two tiles if that is more. It has threads of its own.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_sampler_create(
    map: Map,
    budget: u64,
    sampler: Option<&mut MaybeUninit<Sampler>>,
) -> Code {
    guard(|| {
        let sampler = output(sampler, "sampler")?;
        let id = SAMPLERS.adopt(vastmap::Sampler::new(&map.get()?, budget));
        sampler.write(Sampler { id });
        Ok(())
    })
}

/// Asks for a region, and tells whether all of it is loaded and current. Call it on each frame for each region that
/// matters; it never waits. While the region is not loaded and a kept tile has failed, or the regions
/// do not fit the budget (VASTMAP_LIMIT), it returns that failure.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_sampler_keep(
    sampler: Sampler,
    x: u32,
    y: u32,
    width: u32,
    height: u32,
    is_loaded: Option<&mut MaybeUninit<bool>>,
) -> Code {
    sampler.run(|sampler| {
        let is_loaded = output(is_loaded, "is_loaded")?;
        let is_loaded = *is_loaded.write(sampler.keep(Region::new(x, y, width, height)));
        match sampler.failure() {
            Some(failure) if !is_loaded => Err(Error::new(failure.kind(), failure.to_string())),
            _ => Ok(()),
        }
    })
}

/// Gives a pixel. One that is off the map or not loaded has all zeros, and `is_loaded` false.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_sampler_get(
    sampler: Sampler,
    x: u32,
    y: u32,
    color: Option<&mut MaybeUninit<Color>>,
    is_loaded: Option<&mut MaybeUninit<bool>>,
) -> Code {
    sampler.run(|sampler| {
        let color = output(color, "color")?;
        let is_loaded = output(is_loaded, "is_loaded")?;
        let pixel = sampler.get(x, y);
        color.write(pixel.unwrap_or_default().into());
        is_loaded.write(pixel.is_some());
        Ok(())
    })
}

/// Finds the first pixel from (x0, y0) to (x1, y1) that meets the optional `test` or, without one, has an alpha of at
/// least 128. What is off the map is clear.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_sampler_cast(
    sampler: Sampler,
    x0: f64,
    y0: f64,
    x1: f64,
    y1: f64,
    test: PixelTest,
    user: *mut c_void,
    cast: *mut Cast,
) -> Code {
    sampler.run(|sampler| {
        let met = sampler.cast([x0, y0], [x1, y1], |pixel| unsafe {
            stops(test, user, pixel)
        });
        unsafe { pointers::write(cast, "cast", met.into()) }
    })
}

pub(crate) unsafe fn stops(test: PixelTest, user: *mut c_void, pixel: [u8; 4]) -> bool {
    match test {
        Some(test) => unsafe { test(user, pixel.into()) },
        None => pixel[3] >= SOLID_ALPHA,
    }
}

/// Ends its threads, as vastmap_streamer_destroy does.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_sampler_destroy(sampler: Sampler) -> Code {
    guard(|| SAMPLERS.take(sampler.id)?.shutdown(PATIENCE))
}

impl From<vastmap::Cast> for Cast {
    fn from(cast: vastmap::Cast) -> Self {
        match cast {
            vastmap::Cast::Clear => Self::default(),
            vastmap::Cast::Unloaded(pixel) => Self {
                kind: CastKind::Unloaded,
                pixel,
                ..Self::default()
            },
            vastmap::Cast::Hit {
                pixel,
                color,
                point,
                ..
            } => Self {
                size: 0,
                kind: CastKind::Hit,
                pixel,
                color: color.into(),
                point,
            },
        }
    }
}

impl From<vastmap::WorldCast> for Cast {
    fn from(cast: vastmap::WorldCast) -> Self {
        match cast {
            vastmap::WorldCast::Clear => Self::default(),
            vastmap::WorldCast::Unloaded { pixel, point, .. } => Self {
                kind: CastKind::Unloaded,
                pixel,
                point,
                ..Self::default()
            },
            vastmap::WorldCast::Hit {
                pixel,
                color,
                point,
                ..
            } => Self {
                size: 0,
                kind: CastKind::Hit,
                pixel,
                color: color.into(),
                point,
            },
        }
    }
}
