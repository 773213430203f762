//! Cameras.

use crate::error::{Code, guard};
use crate::pointers::{self, Growable};

/// What a camera sees. One whose zoom or viewport is not positive, or with a number that is not finite, sees nothing.
#[repr(C)]
pub struct View {
    size: usize,
    /// The map point in the middle of the viewport.
    center: [f64; 2],
    /// Physical screen pixels per map pixel.
    zoom: f64,
    /// Width and height in physical pixels.
    viewport: [u32; 2],
    /// The camera's clockwise turn in radians.
    rotation: f64,
}

unsafe impl Growable for View {}

impl View {
    pub(crate) fn get(&self) -> vastmap::View {
        vastmap::View::new(self.center, self.zoom, self.viewport).with_rotation(self.rotation)
    }
}

/// Sets the centre of a view, from a point that is measured upwards from the map's bottom-left corner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_view_y_up(
    view: *mut View,
    x: f64,
    y: f64,
    map_height: u32,
) -> Code {
    unsafe {
        aim(view, |view| {
            vastmap::View::y_up([x, y], view.zoom, view.viewport, map_height)
        })
    }
}

/// Sets the centre of a view that has its zoom and viewport, from a cocos-style scroll view's offset: where the map's
/// bottom-left corner lies, in physical pixels from the viewport's bottom left, with y up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_view_from_scroll_offset(
    view: *mut View,
    x: f64,
    y: f64,
    map_height: u32,
) -> Code {
    unsafe {
        aim(view, |view| {
            vastmap::View::from_scroll_offset([x, y], view.zoom, view.viewport, map_height)
        })
    }
}

unsafe fn aim(place: *mut View, aimed: impl FnOnce(&View) -> vastmap::View) -> Code {
    guard(|| {
        let mut view = unsafe { pointers::read(place, "view") }?;
        view.center = aimed(&view).center();
        unsafe { pointers::write(place, "view", view) }
    })
}
