//! A layer's functions.

use std::mem::MaybeUninit;

use vastmap::{LayerId, Result};

use crate::error::{Code, guard};
use crate::handles::Layer;
use crate::map::Map;
use crate::pointers::{self, output};
use crate::report::{LayerStatus, Quad};
use crate::session::{Session, nth, owner, with_layer};
use crate::view::View;

fn run(layer: Layer, work: impl FnOnce(&mut Session, LayerId) -> Result<()>) -> Code {
    guard(|| with_layer(layer, work))
}

/// Sets what a layer's camera sees, from the next update on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_layer_set_view(layer: Layer, view: *const View) -> Code {
    run(layer, |session, id| {
        let view = unsafe { pointers::read(view, "view") }?;
        session.streamer.set_view(id, view.get());
        Ok(())
    })
}

/// Repeats a layer's map without end in x, in y or in both.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_layer_set_wrap(layer: Layer, x: bool, y: bool) -> Code {
    run(layer, |session, id| {
        session.streamer.set_wrap(id, [x, y]);
        Ok(())
    })
}

/// Shifts the level that a layer's zoom asks for: 1 is a level coarser, and takes a quarter of the memory.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_layer_set_level_bias(layer: Layer, bias: f64) -> Code {
    run(layer, |session, id| {
        session.streamer.set_level_bias(id, bias);
        Ok(())
    })
}

/// Adds a hidden layer that keeps a view of this one's map loaded, for a teleport. Ask its status, and remove it after.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_layer_preload(
    layer: Layer,
    view: *const View,
    preloaded: Option<&mut MaybeUninit<Layer>>,
) -> Code {
    run(layer, |session, id| {
        let preloaded = output(preloaded, "preloaded")?;
        let view = unsafe { pointers::read(view, "view") }?;
        let pin = session.streamer.preload(id, view.get());
        preloaded.write(session.register(owner(layer)?, pin));
        Ok(())
    })
}

/// Shows another map in every layer that shows this one's, as after a re-slice. Old tiles stay until new ones are there.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_layer_reload(layer: Layer, map: Map) -> Code {
    run(layer, |session, id| {
        session.streamer.reload(id, &map.get()?)
    })
}

/// Tells how a layer stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_layer_status(layer: Layer, status: *mut LayerStatus) -> Code {
    run(layer, |session, id| unsafe {
        pointers::write(status, "status", session.streamer.status(id).into())
    })
}

/// Tells how many quads the last update gave a layer.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_layer_quad_count(
    layer: Layer,
    count: Option<&mut MaybeUninit<usize>>,
) -> Code {
    run(layer, |session, _| {
        output(count, "count")?.write(session.quads(layer)?.len());
        Ok(())
    })
}

/// Gives one of a layer's quads. They may be drawn in any order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_layer_quad(layer: Layer, index: usize, quad: *mut Quad) -> Code {
    run(layer, |session, _| {
        let found = nth(session.quads(layer)?, index, "quads")?;
        unsafe { pointers::write(quad, "quad", *found) }
    })
}

/// Removes a layer. The next update releases the textures of a map that has no layer left.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_layer_remove(layer: Layer) -> Code {
    run(layer, |session, id| {
        session.streamer.remove(id);
        session.unregister(layer)
    })
}
