//! What a stage tells of its nodes.

use std::ffi::c_char;

use vastmap::Error;

use crate::error::Code;
use crate::node::Node;
use crate::object::{Loans, Object};
use crate::pointers::Growable;
use crate::solid::{Outline, Path};

/// What happened to a node. A later version may add kinds.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum StageEventKind {
    /// Its map is open. This comes again for each new version.
    Opened = 0,
    /// Nothing is left to wait for. This comes whenever its progress has returned to 1, and after each teleport.
    Loaded = 1,
    /// It did not open, a tile did not load, its canvas refused something, or what is kept does not fit.
    Failed = 2,
    /// Its developer should read the message.
    Warning = 3,
    /// An object has come near a camera's view: spawn it. It does not come again until it has left.
    Entered = 4,
    /// An object that had entered is far from every camera now, or a patch has changed or removed it.
    Left = 5,
    /// A search has found an object.
    Found = 6,
    /// A search has given all its objects, or has failed.
    SearchEnded = 7,
    /// A piece of the solid ground is kept now: make a collider of it.
    OutlineAdded = 8,
    /// An outline that was added is no longer kept, or has changed.
    OutlineRemoved = 9,
    /// The search for a path has ended, or has failed.
    Path = 10,
    /// A wall has come to cross a path that was given, or the map was patched: ask again.
    PathCut = 11,
}

/// Something that happened to a node.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct StageEvent {
    size: usize,
    kind: StageEventKind,
    /// Why it failed. With VASTMAP_UNAVAILABLE it is tried again.
    code: Code,
    node: Node,
    /// The failure or the warning in words, or "". It is valid until the stage is next updated, or destroyed.
    message: *const c_char,
    /// The object that has entered, left or been found, or null.
    object: *const Object,
    /// What vastmap_node_find or vastmap_node_find_path gave, or zero.
    search: u64,
    /// The outline that was added or removed, or null.
    outline: *const Outline,
    /// The path that was found, or null.
    path: *const Path,
}

unsafe impl Growable for StageEvent {}
// Its pointers lead into the loans that travel with it.
unsafe impl Send for StageEvent {}

/// Those of one update.
#[derive(Default)]
pub(crate) struct Events {
    pub(crate) all: Vec<StageEvent>,
    loans: Loans,
}

impl Events {
    pub(crate) fn add(&mut self, node: Node, event: &vastmap::StageEvent) {
        use StageEventKind as Kind;
        use vastmap::StageEvent as Given;

        match event {
            Given::Opened(_) => _ = self.push(node, Kind::Opened),
            Given::Loaded(_) => _ = self.push(node, Kind::Loaded),
            Given::Failed(_, error) => _ = self.push_failure(node, Kind::Failed, error),
            Given::Warning(_, text) => {
                self.push(node, Kind::Warning).message = self.loans.text(text)
            }
            Given::Entered(_, object) => {
                self.push(node, Kind::Entered).object = self.loans.object(object)
            }
            Given::Left(_, object) => {
                self.push(node, Kind::Left).object = self.loans.object(object)
            }
            Given::Found(_, search, Ok(objects)) => {
                for object in objects {
                    let object = self.loans.object(object);
                    let found = self.push(node, Kind::Found);
                    (found.object, found.search) = (object, search.0);
                }
                self.push(node, Kind::SearchEnded).search = search.0;
            }
            Given::Found(_, search, Err(error)) => {
                self.push_failure(node, Kind::SearchEnded, error).search = search.0
            }
            Given::OutlineAdded(_, outline) => {
                self.push(node, Kind::OutlineAdded).outline = self.loans.outline(outline)
            }
            Given::OutlineRemoved(_, outline) => {
                self.push(node, Kind::OutlineRemoved).outline = self.loans.outline(outline)
            }
            Given::Path(_, search, Ok(path)) => {
                let path = self.loans.path(path);
                let found = self.push(node, Kind::Path);
                (found.path, found.search) = (path, search.0);
            }
            Given::Path(_, search, Err(error)) => {
                self.push_failure(node, Kind::Path, error).search = search.0
            }
            Given::PathCut(_, search) => self.push(node, Kind::PathCut).search = search.0,
            _ => {}
        }
    }

    fn push_failure(&mut self, node: Node, kind: StageEventKind, error: &Error) -> &mut StageEvent {
        let message = self.loans.text(&error.to_string());
        let event = self.push(node, kind);
        (event.code, event.message) = (Code::of(error), message);
        event
    }

    fn push(&mut self, node: Node, kind: StageEventKind) -> &mut StageEvent {
        self.all.push_mut(StageEvent {
            size: 0,
            kind,
            code: Code::Ok,
            node,
            message: c"".as_ptr(),
            object: std::ptr::null(),
            search: 0,
            outline: std::ptr::null(),
            path: std::ptr::null(),
        })
    }
}
