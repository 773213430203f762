//! A node's functions: its settings, its state and its quads.

use std::mem::MaybeUninit;

use vastmap::{CameraId, Error, ErrorKind, MapId, MapSettings, Result};

use crate::error::{Code, guard, misuse};
use crate::handles::Table;
use crate::map::Map;
use crate::pointers::{self, Growable, null, output};
use crate::report::Quad;
use crate::settings::{NodeSettings, Source, settings_of, source_of};
use crate::stage::{STAGES, StageSession};

/// Each with its stage.
pub(crate) static NODES: Table<(u64, MapId)> = Table::new("node");

/// One map on a stage.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Node {
    pub(crate) id: u64,
}

/// How a node stands.
#[repr(C)]
pub struct NodeStatus {
    size: usize,
    /// The share of the tiles in view that are loaded or have failed for good, from 0 to 1. End a loading screen at 1, which it
    /// reaches also when the map cannot be opened or the budget is short.
    progress: f64,
    /// Whether its map is open.
    is_open: bool,
    /// Whether every camera had all its tiles at the last update.
    is_sharp: bool,
}

unsafe impl Growable for NodeStatus {}

impl Node {
    pub(crate) fn run(self, work: impl FnOnce(&mut StageSession, MapId) -> Result<()>) -> Code {
        guard(|| self.with(work))
    }

    fn with(self, work: impl FnOnce(&mut StageSession, MapId) -> Result<()>) -> Result<()> {
        let (stage, map) = NODES.get(self.id)?;
        STAGES.with(stage, |session| work(session, map))
    }
}

fn current_settings(session: &StageSession, map: MapId) -> Result<MapSettings> {
    session
        .stage
        .settings(map)
        .cloned()
        .ok_or_else(|| misuse("the node has been removed"))
}

fn still_opening() -> Error {
    Error::new(
        ErrorKind::Unavailable,
        "the node's map is not open yet; wait for its event",
    )
}

/// Changes a node's settings, or with null brings back the defaults. Giving the same ones again costs nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_set(node: Node, settings: *const NodeSettings) -> Code {
    node.run(|session, map| {
        let source = current_settings(session, map)?.source;
        session
            .stage
            .set(map, unsafe { settings_of(settings, source) }?);
        Ok(())
    })
}

/// Gives a node another map. What was drawn and kept is forgotten, and a restore then goes to the new map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_set_source(node: Node, source: *const Source) -> Code {
    guard(|| {
        let source = unsafe { source_of(source) }?;
        node.with(|session, map| {
            let mut settings = current_settings(session, map)?;
            settings.source = source;
            session.stage.set(map, settings);
            Ok(())
        })
    })
}

/// Opens a node's path again, to look for a patch. What was drawn on its canvas stays.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_reload(node: Node) -> Code {
    node.run(|session, map| {
        session.stage.reload(map);
        Ok(())
    })
}

/// Makes no camera see a node from now on, for a mask that is only sampled.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_sample_only(node: Node) -> Code {
    node.run(|session, map| {
        session.stage.set_cameras_of(map, []);
        Ok(())
    })
}

/// Tells how a node stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_status(node: Node, status: *mut NodeStatus) -> Code {
    node.run(|StageSession { stage, .. }, map| {
        let facts = NodeStatus {
            size: 0,
            progress: stage.progress(map),
            is_open: stage.map(map).is_some(),
            is_sharp: stage.is_sharp(map),
        };
        unsafe { pointers::write(status, "status", facts) }
    })
}

/// Gives a node's map, for vastmap_map_info. Destroy it like any other. It is VASTMAP_UNAVAILABLE while that opens.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_map(node: Node, map: Option<&mut MaybeUninit<Map>>) -> Code {
    node.run(|StageSession { stage, .. }, id| {
        let place = output(map, "map")?;
        let map = stage
            .map(id)
            .ok_or_else(|| stage.error(id).cloned().unwrap_or_else(still_opening))?;
        place.write(Map::of(map.clone()));
        Ok(())
    })
}

/// Changes the two numbers at `point` from the world to the node's pixels. It may be VASTMAP_UNAVAILABLE while the map opens.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_to_map(node: Node, point: *mut f64) -> Code {
    node.run(|session, map| {
        let point = unsafe { point.cast::<[f64; 2]>().as_mut() }.ok_or_else(|| null("point"))?;
        *point = session
            .stage
            .to_map(map, *point)
            .ok_or_else(still_opening)?;
        Ok(())
    })
}

/// The reverse of vastmap_node_to_map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_to_world(node: Node, point: *mut f64) -> Code {
    node.run(|session, map| {
        let point = unsafe { point.cast::<[f64; 2]>().as_mut() }.ok_or_else(|| null("point"))?;
        *point = session
            .stage
            .to_world(map, *point)
            .ok_or_else(still_opening)?;
        Ok(())
    })
}

/// Gives all that a camera is to draw of a node, as of the last update, in any order. Set `size` in the first of the `capacity`
/// quads. `count` is how many there are; if that is more, the array has the first ones, so grow it and ask again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_quads(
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
            .quads(map, CameraId(camera.into()))
            .map(Quad::from);
        count.write(unsafe { pointers::write_all(quads, capacity, "quads", all) }?);
        Ok(())
    })
}

/// Removes a node. The next update releases the textures that no other uses.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_remove(node: Node) -> Code {
    node.run(|session, map| {
        session.stage.remove(map);
        session.nodes.remove(&map);
        NODES.remove(node.id).map(drop)
    })
}
