//! The stage's functions.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;

use vastmap::{Camera, CameraId, MapId, PreloadId, Result, Uploader};

use crate::error::{Code, guard};
use crate::events::{Events, StageEvent};
use crate::handles::{Exclusive, PATIENCE, Table};
use crate::node::{NODES, Node};
use crate::pointers::{self, null, output};
use crate::report::Stats;
use crate::settings::{NodeSettings, Source, settings_of, source_of};
use crate::streamer::StreamerOptions;
use crate::textures::{Textures, alpha};
use crate::view::View;

pub(crate) static STAGES: Table<Exclusive<StageSession>> = Table::new("stage");
/// Each with its stage.
static PRELOADS: Table<(u64, PreloadId)> = Table::new("preload");

/// The maps of a game, with the cameras that see them, within one budget. None of its functions waits for a read.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Stage {
    id: u64,
}

/// A destination that a stage keeps loaded.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Preload {
    id: u64,
}

/// A stage together with what C holds of it.
pub(crate) struct StageSession {
    pub(crate) stage: vastmap::Stage<u64>,
    textures: Textures,
    pub(crate) nodes: BTreeMap<MapId, Node>,
    preloads: Vec<u64>,
    events: Events,
    /// The last save or region that it has given out.
    pub(crate) lent: Vec<u8>,
    /// The polygon that it last gave.
    pub(crate) sight: Vec<[f64; 2]>,
}

impl StageSession {
    fn update(&mut self) {
        self.stage.update_with(&mut self.textures);
        self.events = Events::default();
        for event in self.stage.events() {
            self.events.add(self.nodes[&event.map()], event);
        }
    }

    fn clear_textures(&mut self) {
        for texture in self.stage.clear_textures() {
            self.textures.release(texture);
        }
    }
}

impl Stage {
    fn run(self, work: impl FnOnce(&mut StageSession) -> Result<()>) -> Code {
        guard(|| STAGES.with(self.id, work))
    }
}

/// Makes a stage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_stage_create(
    options: *const StreamerOptions,
    stage: Option<&mut MaybeUninit<Stage>>,
) -> Code {
    guard(|| {
        let place = output(stage, "stage")?;
        let options = unsafe { pointers::read(options, "options") }?;
        let mut stage = vastmap::Stage::builder()
            .alpha(alpha(options.alpha)?)
            .build();
        stage.set_budget(Some(options.budget).filter(|bytes| *bytes > 0));
        let id = STAGES.adopt(StageSession {
            stage,
            textures: options.textures()?,
            nodes: BTreeMap::new(),
            preloads: Vec::new(),
            events: Events::default(),
            lent: Vec::new(),
            sight: Vec::new(),
        });
        place.write(Stage { id });
        Ok(())
    })
}

/// Adds a node, with optional settings, and begins to open its map. What goes wrong with that is an event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_stage_add(
    stage: Stage,
    source: *const Source,
    settings: *const NodeSettings,
    node: Option<&mut MaybeUninit<Node>>,
) -> Code {
    guard(|| {
        let settings = unsafe { settings_of(settings, source_of(source)?) }?;
        let place = output(node, "node")?;
        STAGES.with(stage.id, |session| {
            let map = session.stage.add(settings);
            let node = Node {
                id: NODES.insert((stage.id, map)),
            };
            session.nodes.insert(map, *place.write(node));
            Ok(())
        })
    })
}

/// Sets what a camera sees of the world, from the next update on. The game chooses its number. A null view removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_stage_set_camera(
    stage: Stage,
    camera: u32,
    view: *const View,
) -> Code {
    stage.run(|session| {
        let id = CameraId(camera.into());
        if view.is_null() {
            session.stage.remove_camera(id);
        } else {
            session
                .stage
                .set_camera(id, unsafe { pointers::read(view, "view") }?.get().into());
        }
        Ok(())
    })
}

/// The same, from the six numbers {a, b, c, d, x0, y0} that take the world's (x, y) to the viewport's physical pixel
/// (a x + c y + x0, b x + d y + y0).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_stage_set_camera_matrix(
    stage: Stage,
    camera: u32,
    matrix: *const f64,
    width: u32,
    height: u32,
) -> Code {
    stage.run(|session| {
        let matrix = unsafe { matrix.cast::<[f64; 6]>().as_ref() }.ok_or_else(|| null("matrix"))?;
        session.stage.set_camera(
            CameraId(camera.into()),
            Camera::new(*matrix, [width, height]),
        );
        Ok(())
    })
}

/// Does one frame's work for every node. Call it after setting the cameras.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_stage_update(stage: Stage) -> Code {
    stage.run(|session| {
        session.update();
        Ok(())
    })
}

/// Gives the last update's events, as vastmap_node_quads gives quads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_stage_events(
    stage: Stage,
    events: *mut StageEvent,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> Code {
    stage.run(|session| {
        let count = output(count, "count")?;
        let all = session.events.all.iter().copied();
        count.write(unsafe { pointers::write_all(events, capacity, "events", all) }?);
        Ok(())
    })
}

/// Tells how many seconds a program that draws on demand may sleep before it updates again, or -1 if nothing is left to do.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_stage_next_update(
    stage: Stage,
    seconds: Option<&mut MaybeUninit<f64>>,
) -> Code {
    stage.run(|session| {
        output(seconds, "seconds")?.write(
            session
                .stage
                .next_update()
                .map_or(-1.0, |wait| wait.as_secs_f64()),
        );
        Ok(())
    })
}

/// Keeps loaded what the camera with the largest viewport would see of every node from a point of the world, for a teleport.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_stage_preload(
    stage: Stage,
    x: f64,
    y: f64,
    preload: Option<&mut MaybeUninit<Preload>>,
) -> Code {
    stage.run(|session| {
        let preload = output(preload, "preload")?;
        let id = PRELOADS.insert((stage.id, session.stage.preload(None, [x, y])));
        session.preloads.push(id);
        preload.write(Preload { id });
        Ok(())
    })
}

/// Tells a preload's progress, from 0 to 1. It reaches 1 also when the budget has no room for more.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_preload_progress(
    preload: Preload,
    progress: Option<&mut MaybeUninit<f64>>,
) -> Code {
    guard(|| {
        let (stage, id) = PRELOADS.get(preload.id)?;
        let progress = output(progress, "progress")?;
        progress.write(STAGES.with(stage, |session| Ok(session.stage.preload_progress(id)))?);
        Ok(())
    })
}

/// Lets a preload's tiles go.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_preload_remove(preload: Preload) -> Code {
    guard(|| {
        let (stage, id) = PRELOADS.get(preload.id)?;
        STAGES.with(stage, |session| {
            session.stage.remove_preload(id);
            session.preloads.retain(|other| *other != preload.id);
            PRELOADS.remove(preload.id).map(drop)
        })
    })
}

/// Changes the budget, as on a memory warning. Zero is the default. The next update meets it.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_stage_set_budget(stage: Stage, bytes: u64) -> Code {
    stage.run(|session| {
        session
            .stage
            .set_budget(Some(bytes).filter(|bytes| *bytes > 0));
        Ok(())
    })
}

/// Releases every texture, as after a lost GL context. Updates load them again.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_stage_clear_textures(stage: Stage) -> Code {
    stage.run(|session| {
        session.clear_textures();
        Ok(())
    })
}

/// Tells memory, counts and totals, for all nodes together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_stage_stats(stage: Stage, stats: *mut Stats) -> Code {
    stage.run(|session| unsafe { pointers::write(stats, "stats", session.stage.stats().into()) })
}

/// Removes its nodes and preloads, releases every texture and ends its threads, as vastmap_streamer_destroy does.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_stage_destroy(stage: Stage) -> Code {
    guard(|| {
        let mut session = STAGES.take(stage.id)?;
        for node in session.nodes.values() {
            NODES.remove(node.id)?;
        }
        for preload in &session.preloads {
            PRELOADS.remove(*preload)?;
        }
        session.clear_textures();
        session.stage.shutdown(PATIENCE)?;
        // The threads that open and watch are not told apart by stage, and another stage's may go on for good.
        if STAGES.is_empty() {
            vastmap::join_threads(PATIENCE)
        } else {
            Ok(())
        }
    })
}
