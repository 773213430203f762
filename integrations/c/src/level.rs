//! A node's objects and props.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use vastmap::{CameraId, PropId, Query};

use crate::error::Code;
use crate::node::Node;
use crate::pointers::{self, Growable, choice, output};
use crate::report::{Quad, Rect};

/// What objects are looked for by.
#[repr(C)]
pub enum FindBy {
    /// Their name.
    Name = 0,
    /// Tiled's class, or LDtk's entity.
    Class = 1,
    /// The id that another object's property has.
    Id = 2,
}

/// A cut-out that an actor passes behind and before. Its places are map pixels.
#[repr(C)]
pub struct Prop {
    size: usize,
    /// It stays the same over a patch.
    id: u64,
    bounds: Rect,
    /// The y at which it stands.
    foot: f64,
    /// Whether it lies on the ground, under every actor, as an animated tile does.
    is_flat: bool,
}

unsafe impl Growable for Prop {}

type MakeQuery = fn(String) -> Query;

const QUERIES: [(u32, MakeQuery); 3] = [
    (FindBy::Name as u32, Query::Name),
    (FindBy::Class as u32, Query::Class),
    (FindBy::Id as u32, Query::Id),
];

/// Gives the props that a camera is to draw over a node's quads, as vastmap_node_quads gives those, but from the bottom up. Draw each
/// actor before the first whose `depth` is greater than the y of its feet on the map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_props(
    node: Node,
    camera: u32,
    quads: *mut Quad,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> Code {
    node.run(|session, map| {
        let count = output(count, "count")?;
        let all = session
            .stage
            .props(map, CameraId(camera.into()))
            .map(Quad::from);
        count.write(unsafe { pointers::write_all(quads, capacity, "quads", all) }?);
        Ok(())
    })
}

/// Looks for objects anywhere on the map, by a VastmapFindBy. The node need not be open yet. Events with this `search` bring them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_find(
    node: Node,
    by: u32,
    text: *const c_char,
    search: Option<&mut MaybeUninit<u64>>,
) -> Code {
    node.run(|session, map| {
        let query = choice(by, "VastmapFindBy", &QUERIES)?;
        let text = unsafe { pointers::text(text, "text") }?;
        output(search, "search")?.write(session.stage.find(map, query(text.to_owned())).0);
        Ok(())
    })
}

/// Gives the props around the cameras that have something visible in an area of the world, the topmost first, as vastmap_node_quads
/// gives quads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_props_in(
    node: Node,
    area: Rect,
    props: *mut Prop,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> Code {
    node.run(|session, map| {
        let count = output(count, "count")?;
        let all = session
            .stage
            .props_in(map, area.into())
            .into_iter()
            .map(|prop| Prop {
                size: 0,
                id: prop.id.0,
                bounds: vastmap::Rect::from(prop.bounds).into(),
                foot: prop.foot,
                is_flat: prop.is_flat,
            });
        count.write(unsafe { pointers::write_all(props, capacity, "props", all) }?);
        Ok(())
    })
}

/// Fades the props that hide an actor, which takes this area of the world. Call it on each frame; they come back by themselves.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_fade_props(node: Node, actor: Rect, alpha: f32) -> Code {
    node.run(|session, map| {
        session.stage.fade_props(map, actor.into(), alpha);
        Ok(())
    })
}

/// Takes a prop away for good.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_remove_prop(node: Node, prop: u64) -> Code {
    node.run(|session, map| {
        session.stage.remove_prop(map, PropId(prop));
        Ok(())
    })
}

/// Gives which props were removed as bytes, which are valid as long as those of vastmap_node_save.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_save_props(
    node: Node,
    bytes: Option<&mut MaybeUninit<*const c_void>>,
    length: Option<&mut MaybeUninit<usize>>,
) -> Code {
    node.run(|session, map| {
        let (bytes, length) = (output(bytes, "bytes")?, output(length, "length")?);
        session.lent = session.stage.save_props(map);
        bytes.write(session.lent.as_ptr().cast());
        length.write(session.lent.len());
        Ok(())
    })
}

/// Makes just the props of a save be removed, on any version of the map. One that is refused is an event, and changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_restore_props(
    node: Node,
    bytes: *const c_void,
    length: usize,
) -> Code {
    node.run(|session, map| {
        let save = unsafe { pointers::array(bytes.cast::<u8>(), length, "bytes") }?;
        session.stage.restore_props(map, &save);
        Ok(())
    })
}
