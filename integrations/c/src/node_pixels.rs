//! Painting and sampling a node, in world coordinates.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use crate::canvas::{BLENDS, Color, Restored, stamp, write_restored};
use crate::error::Code;
use crate::node::Node;
use crate::pointers::{self, Growable, choice, output};
use crate::report::Rect;
use crate::sampler::{Cast, PixelTest, stops};

/// A region of a node's map.
#[repr(C)]
pub struct Region {
    size: usize,
    /// Tightly packed RGBA8 rows, or null if some of them are not loaded. They are valid until the stage next gives a region or a
    /// save, or is destroyed.
    pixels: *const u8,
    width: u32,
    height: u32,
}

unsafe impl Growable for Region {}

/// Draws a stamp of tightly packed RGBA8 with straight alpha around (x, y), with a VastmapBlend. Sampling sees it at once. The
/// node needs a canvas, and need not be open yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_draw(
    node: Node,
    pixels: *const u8,
    width: u32,
    height: u32,
    x: f64,
    y: f64,
    blend: u32,
) -> Code {
    node.run(|session, map| {
        let blend = choice(blend, "VastmapBlend", &BLENDS)?;
        session.stage.draw(
            map,
            &unsafe { stamp(pixels, width, height) }?,
            [x, y],
            blend,
        );
        Ok(())
    })
}

/// Takes back all that was drawn.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_clear(node: Node) -> Code {
    node.run(|session, map| {
        session.stage.clear_canvas(map);
        Ok(())
    })
}

/// Gives what was drawn as bytes, which are valid until the stage next gives a save or a region, or is destroyed.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_save(
    node: Node,
    bytes: Option<&mut MaybeUninit<*const c_void>>,
    length: Option<&mut MaybeUninit<usize>>,
) -> Code {
    node.run(|session, map| {
        let (bytes, length) = (output(bytes, "bytes")?, output(length, "length")?);
        session.lent = session.stage.save(map)?;
        bytes.write(session.lent.as_ptr().cast());
        length.write(session.lent.len());
        Ok(())
    })
}

/// Puts a save's changes in place of the canvas's own, once the map is open. One that is refused is an event, and changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_restore(
    node: Node,
    bytes: *const c_void,
    length: usize,
) -> Code {
    node.run(|session, map| {
        session.stage.restore(map, &unsafe {
            pointers::array(bytes.cast::<u8>(), length, "bytes")
        }?);
        Ok(())
    })
}

/// Tells how the node's canvas differs from the one that its last restored save was made on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_restored(node: Node, restored: *mut Restored) -> Code {
    node.run(|session, map| unsafe {
        write_restored(
            restored,
            session
                .stage
                .canvas(map)
                .and_then(vastmap::Canvas::restored),
        )
    })
}

/// Asks for the exact pixels in an area, and tells whether all of it is loaded and current. Call it on each frame for each area
/// that matters. When they do not fit the budget, the first ones are answered and an event says so.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_keep(
    node: Node,
    area: Rect,
    is_loaded: Option<&mut MaybeUninit<bool>>,
) -> Code {
    node.run(|session, map| {
        output(is_loaded, "is_loaded")?.write(session.stage.keep(map, area.into()));
        Ok(())
    })
}

/// Gives the pixel at a point. One that is off the map or not loaded has all zeros, and `is_loaded` false.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_sample(
    node: Node,
    x: f64,
    y: f64,
    color: Option<&mut MaybeUninit<Color>>,
    is_loaded: Option<&mut MaybeUninit<bool>>,
) -> Code {
    node.run(|session, map| {
        let (color, is_loaded) = (output(color, "color")?, output(is_loaded, "is_loaded")?);
        let pixel = session.stage.sample(map, [x, y]);
        color.write(pixel.unwrap_or_default().into());
        is_loaded.write(pixel.is_some());
        Ok(())
    })
}

/// Gives the pixels that a kept area touches, along the map's axes. What is off the map is zeros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_region(node: Node, area: Rect, region: *mut Region) -> Code {
    node.run(|session, map| {
        let mut found = Region {
            size: 0,
            pixels: std::ptr::null(),
            width: 0,
            height: 0,
        };
        if let Some(image) = session.stage.region(map, area.into()) {
            [found.width, found.height] = image.size();
            session.lent = image.into_pixels();
            found.pixels = session.lent.as_ptr();
        }
        unsafe { pointers::write(region, "region", found) }
    })
}

/// As vastmap_sampler_cast, between two points of the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_cast(
    node: Node,
    x0: f64,
    y0: f64,
    x1: f64,
    y1: f64,
    test: PixelTest,
    user: *mut c_void,
    cast: *mut Cast,
) -> Code {
    node.run(|session, map| {
        let met = session.stage.cast(map, [x0, y0], [x1, y1], |pixel| unsafe {
            stops(test, user, pixel)
        });
        unsafe { pointers::write(cast, "cast", met.into()) }
    })
}
