//! The paths that a game has asked for: queued, then searched, then watched until they are dropped or cut.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::changes::Obstacles;
use super::tiles::Tiles;
use super::worker::{Job, Reply, Worker};
use crate::stage::affine::Affine;
use crate::stage::events::StageEvent;
use crate::stage::{MapId, Stage};
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{Error, Result};
use vastmap_solid::path::{Need, Path, Search};

/// Each search holds the tiles of its route, so others wait their turn while those under way span so many of the map's pixels. Each
/// counts for some more than its own.
const MOST_SPAN: f64 = 200_000.0;
const LEAST_SPAN: f64 = 1000.0;
const MOST_WATCHED: usize = 4096;
/// A search that has missed more changes begins again.
const MOST_MISSED: usize = 256;

/// Names a [request for a path](Stage::find_path), and then the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PathId(pub u64);

#[derive(Default)]
pub(super) struct Paths {
    queued: BTreeMap<PathId, Request>,
    /// By their jobs' numbers.
    searches: BTreeMap<u64, Attempt>,
    watched: BTreeMap<PathId, Watched>,
    attempts: u64,
    /// It is made for the first path.
    worker: Option<Worker>,
}

/// In the world.
#[derive(Clone, Copy)]
struct Request {
    from: [f64; 2],
    to: [f64; 2],
    radius: f64,
}

struct Attempt {
    id: PathId,
    request: Request,
    /// From the repeat of the map in which it starts.
    to_world: Affine,
    cancel: Cancel,
    span: f64,
    /// While it waits for data.
    parked: Option<(Job, Vec<Need>)>,
    /// What has come to stand in the way since it began.
    missed: Vec<Arc<Obstacles>>,
}

/// In the map's pixels.
struct Watched {
    points: Vec<[f64; 2]>,
    radius: f64,
}

/// How one map stands in an update.
#[derive(Clone, Copy)]
pub(super) struct Scene {
    pub(super) id: MapId,
    pub(super) to_world: Affine,
    /// Whether a new version is on its way, so that a failure is not the last word.
    pub(super) is_mended_soon: bool,
    pub(super) is_deterministic: bool,
}

impl Paths {
    pub(super) fn is_busy(&self) -> bool {
        !(self.queued.is_empty() && self.searches.is_empty())
    }

    /// For another version of the ground, on which no answer is known to hold.
    pub(super) fn start_over(&mut self, map: MapId, events: &mut Vec<StageEvent>) {
        self.requeue(|_| true);
        events.extend(
            std::mem::take(&mut self.watched)
                .into_keys()
                .map(|id| StageEvent::PathCut(map, id)),
        );
    }

    pub(super) fn refuse_all(&mut self, map: MapId, error: &Error, events: &mut Vec<StageEvent>) {
        events.extend(
            std::mem::take(&mut self.queued)
                .into_keys()
                .map(|id| StageEvent::Path(map, id, Err(error.clone()))),
        );
    }

    /// Takes up a change of the ground.
    pub(super) fn follow(
        &mut self,
        map: MapId,
        obstacles: Option<Obstacles>,
        events: &mut Vec<StageEvent>,
    ) {
        let Some(obstacles) = obstacles.map(Arc::new) else {
            return;
        };
        let cut = self
            .watched
            .extract_if(.., |_, path| obstacles.cut(&path.points, path.radius));
        events.extend(cut.map(|(id, _)| StageEvent::PathCut(map, id)));
        self.searches
            .values_mut()
            .for_each(|attempt| attempt.missed.push(obstacles.clone()));
        self.requeue(|attempt| attempt.missed.len() > MOST_MISSED);
    }

    pub(super) fn update(
        &mut self,
        scene: Scene,
        tiles: &mut Tiles,
        now: &dyn Fn() -> Duration,
        events: &mut Vec<StageEvent>,
    ) {
        if !self.is_busy() {
            return;
        }
        let mut worker = self
            .worker
            .take()
            .unwrap_or_else(|| Worker::new(scene.is_deterministic));
        let parked = self
            .searches
            .values_mut()
            .filter_map(|attempt| attempt.parked.take());
        let mut replies: Vec<Reply> = parked
            .map(|(job, needs)| Reply::Needs(job, needs))
            .rev()
            .collect();
        let start = now();
        loop {
            while !self.queued.is_empty()
                && self
                    .searches
                    .values()
                    .map(|attempt| attempt.span)
                    .sum::<f64>()
                    < MOST_SPAN
                && let Some((id, request)) = self.queued.pop_first()
            {
                replies.insert(0, self.begin(id, request, scene, tiles));
            }
            match replies
                .pop()
                .or_else(|| worker.next_reply(|| now().saturating_sub(start)))
            {
                Some(Reply::Needs(job, mut needs)) => match supply(&mut needs, tiles) {
                    Ok(true) => worker.give(job),
                    Err(error) if !scene.is_mended_soon => {
                        self.finish(scene.id, job.number, Err(error), events)
                    }
                    _ => {
                        if let Some(attempt) = self.searches.get_mut(&job.number) {
                            attempt.parked = Some((job, needs));
                        }
                    }
                },
                Some(Reply::Done(number, path)) => self.finish(scene.id, number, path, events),
                None => break,
            }
        }
        self.worker = Some(worker);
    }

    fn begin(&mut self, id: PathId, request: Request, scene: Scene, tiles: &Tiles) -> Reply {
        let (start, size) = (
            scene.to_world.inverse().apply(request.from),
            tiles.grid.size().map(f64::from),
        );
        let repeat = [0, 1].map(|axis| {
            if tiles.wrap[axis] {
                (start[axis] / size[axis]).floor() * size[axis]
            } else {
                0.0
            }
        });
        let to_world = Affine::translation(repeat).then(scene.to_world);
        let to_map = to_world.inverse();
        let ([from, to], radius) = (
            [request.from, request.to].map(|point| to_map.apply(point)),
            request.radius * to_map.stretch(),
        );
        let span =
            LEAST_SPAN + ((to[0] - from[0]).abs() + (to[1] - from[1]).abs()).min(MOST_SPAN / 2.0);
        let cancel = Cancel::new();
        self.attempts += 1;
        self.searches.insert(
            self.attempts,
            Attempt {
                id,
                request,
                to_world,
                cancel: cancel.clone(),
                span,
                parked: None,
                missed: Vec::new(),
            },
        );
        let job = Job {
            number: self.attempts,
            store: tiles.store.clone(),
            ends: [from, to],
            radius,
            search: None,
            cancel,
        };
        Reply::Needs(
            job,
            Search::first_needs(tiles.grid.size(), [from, to], radius),
        )
    }

    fn finish(
        &mut self,
        map: MapId,
        number: u64,
        path: Result<Path>,
        events: &mut Vec<StageEvent>,
    ) {
        let Some(Attempt {
            id,
            request,
            to_world,
            missed,
            ..
        }) = self.searches.remove(&number)
        else {
            return;
        };
        let mut path = match path {
            Ok(path) => path,
            Err(error) => return events.push(StageEvent::Path(map, id, Err(error))),
        };
        let watched = Watched {
            points: path.points.clone(),
            radius: request.radius * to_world.inverse().stretch(),
        };
        // A body that is in a wall overlaps it on its way out, however often it asks.
        let clear_part = &watched.points[usize::from(path.starts_in_wall)..];
        if missed
            .iter()
            .any(|obstacles| obstacles.cut(clear_part, watched.radius))
        {
            self.queued.insert(id, request);
            return;
        }
        path.points
            .iter_mut()
            .for_each(|point| *point = to_world.apply(*point));
        path.points[0] = request.from;
        if let Some(last) = path.points.last_mut().filter(|_| path.arrives) {
            *last = request.to;
        }
        events.push(StageEvent::Path(map, id, Ok(path)));
        if self.watched.len() == MOST_WATCHED {
            events.extend(
                self.watched
                    .pop_first()
                    .map(|(oldest, _)| StageEvent::PathCut(map, oldest)),
            );
        }
        self.watched.insert(id, watched);
    }

    fn requeue(&mut self, is_stale: impl Fn(&Attempt) -> bool) {
        for (_, attempt) in self.searches.extract_if(.., |_, attempt| is_stale(attempt)) {
            attempt.cancel.cancel();
            self.queued.insert(attempt.id, attempt.request);
        }
    }
}

/// Leaves those that are still on their way. Returns whether there are none.
fn supply(needs: &mut Vec<Need>, tiles: &mut Tiles) -> Result<bool> {
    let mut missing = Vec::new();
    for need in needs.iter().copied() {
        missing.extend((!tiles.supply(need)?).then_some(need));
    }
    *needs = missing;
    Ok(needs.is_empty())
}

impl<T> Stage<T> {
    /// Begins to look for a way between two points of the world, for a round body with a radius of up to 128 of the map's pixels. The
    /// answer is [an event](StageEvent::Path), which always comes unless the path is dropped or the map removed. It depends only on the
    /// ground, and not on the machine or on what was loaded. A path does not leave the map, even if that wraps.
    ///
    /// The path is then watched, and [another event](StageEvent::PathCut) tells when a wall cuts it. Of more than 4,096 on one map, the
    /// oldest counts as cut.
    pub fn find_path(&mut self, id: MapId, from: [f64; 2], to: [f64; 2], radius: f64) -> PathId {
        let path = PathId(self.new_id());
        if let Some(node) = self.nodes.get_mut(&id) {
            node.solid
                .paths
                .queued
                .insert(path, Request { from, to, radius });
        }
        path
    }

    /// Cancels the search for a path, or stops watching it. No later update has an event of it.
    pub fn drop_path(&mut self, path: PathId) {
        for paths in self.nodes.iter_mut().map(|(_, node)| &mut node.solid.paths) {
            paths.requeue(|attempt| attempt.id == path);
            paths.queued.remove(&path);
            paths.watched.remove(&path);
        }
        self.pending
            .retain(|event| !matches!(event, StageEvent::PathCut(_, cut) if *cut == path));
    }
}
