//! A path, as scripts get it.

use std::collections::HashMap;

use godot::prelude::*;
use vastmap::{Path, PathId};

use crate::stage;
use crate::values::vector;

/// A way over a VastMap2D's solid ground, from its `find_path`. It is watched for as long as a script holds it.
#[derive(GodotClass)]
#[class(tool, init, base = RefCounted)]
pub(crate) struct VastMapPath {
    /// Global points, from the start on. The last is the goal, or else the nearest point to it that can be reached. There are none
    /// until it has finished, nor if it has failed or was cancelled.
    #[var]
    points: PackedVector2Array,
    /// Whether it ends at the goal.
    #[var]
    arrives: bool,
    /// Whether the body overlaps a wall at the start. The first line then leads out of that, if any does.
    #[var]
    starts_in_wall: bool,
    /// Whether `finished` has come.
    #[var]
    is_finished: bool,
    /// Whether `cut` has come.
    #[var]
    is_cut: bool,
    pub(crate) id: Option<PathId>,
    base: Base<RefCounted>,
}

#[godot_api]
impl VastMapPath {
    /// The search has ended, in any way. It gives the path itself.
    #[signal]
    fn finished(path: Gd<VastMapPath>);

    /// A wall has come to cross it, or the map was patched: ask again.
    #[signal]
    fn cut();

    /// Ends the search, or stops watching the path.
    #[func(gd_self)]
    fn cancel(mut own: Gd<Self>) {
        own.bind_mut().release();
        let arguments = [own.to_variant()];
        own.call_deferred("_finish", &arguments);
    }

    /// A deferred call does not keep its object alive, but does keep its arguments.
    #[func(gd_self, rename = _finish)]
    fn finish(mut own: Gd<Self>, itself: Variant) {
        if !std::mem::replace(&mut own.bind_mut().is_finished, true) {
            own.emit_signal("finished", &[itself]);
        }
    }

    #[func(gd_self, rename = _cut)]
    fn tell_of_cut(mut own: Gd<Self>) {
        own.bind_mut().is_cut = true;
        own.emit_signal("cut", &[]);
    }
}

impl VastMapPath {
    pub(crate) fn answer(mut own: Gd<Self>, path: Option<&Path>) {
        if let Some(path) = path {
            let mut own = own.bind_mut();
            own.points = path.points.iter().copied().map(vector).collect();
            (own.arrives, own.starts_in_wall) = (path.arrives, path.starts_in_wall);
        }
        let arguments = [own.to_variant()];
        own.call_deferred("_finish", &arguments);
    }

    fn release(&mut self) {
        self.id.take().into_iter().for_each(stage::drop_path);
    }
}

impl Drop for VastMapPath {
    fn drop(&mut self) {
        self.release();
    }
}

/// The paths of one map.
#[derive(Default)]
pub(crate) struct Paths {
    /// They are held, so that a script can await one that it does not keep.
    searching: HashMap<PathId, Gd<VastMapPath>>,
    watched: HashMap<PathId, InstanceId>,
}

impl Paths {
    pub(crate) fn add(&mut self, id: PathId) -> Gd<VastMapPath> {
        // Those that were cancelled or let go of are forgotten before the tables would grow.
        if self.searching.len() == self.searching.capacity() {
            self.searching.retain(|_, path| path.bind().id.is_some());
        }
        if self.watched.len() == self.watched.capacity() {
            self.watched.retain(|_, path| path.lookup_validity());
        }
        let mut path = VastMapPath::new_gd();
        path.bind_mut().id = Some(id);
        self.searching.insert(id, path.clone());
        path
    }

    pub(crate) fn answer(&mut self, id: PathId, answer: Option<&Path>) {
        if let Some(path) = self.searching.remove(&id) {
            self.watched.insert(id, path.instance_id());
            VastMapPath::answer(path, answer);
        }
    }

    pub(crate) fn cut(&mut self, id: PathId) {
        if let Some(mut path) = self
            .watched
            .remove(&id)
            .and_then(|path| Gd::<VastMapPath>::try_from_instance_id(path).ok())
        {
            path.call_deferred("_cut", &[]);
        }
    }

    /// Ends the searches of a map that is freed, so that no script waits for ever.
    pub(crate) fn abandon(&mut self) {
        self.searching
            .drain()
            .for_each(|(_, path)| VastMapPath::answer(path, None));
    }
}
