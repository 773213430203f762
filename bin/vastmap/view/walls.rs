//! Shows a level's solid ground, and the way that the figure takes over it.

use std::collections::BTreeMap;
use std::sync::Arc;

use vastmap::{Body, MapId, Outline, PathId, Stage, StageEvent, Texture, View};

use super::canvas::{Canvas, Color};

const RED: Color = [255, 70, 60, 255];
const GREEN: Color = [120, 255, 120, 255];
/// That of the figure, around its feet. Its paths keep a little further from the walls, so that it can follow them.
const RADIUS: f64 = 5.0;
const PATH_RADIUS: f64 = 5.5;

/// All is in one map's pixels.
#[derive(Default)]
pub struct Walls {
    outlines: BTreeMap<u64, Arc<Outline>>,
    search: Option<PathId>,
    /// The points that the figure has yet to pass, the last first.
    route: Vec<[f64; 2]>,
}

impl Walls {
    /// Returns what the user should be told.
    pub fn hear(&mut self, event: &StageEvent) -> Option<String> {
        match event {
            StageEvent::OutlineAdded(_, outline) => {
                _ = self.outlines.insert(outline.id, outline.clone())
            }
            StageEvent::OutlineRemoved(_, outline) => _ = self.outlines.remove(&outline.id),
            StageEvent::PathCut(..) => self.route.clear(),
            StageEvent::Path(_, _, Err(error)) => return Some(error.to_string()),
            StageEvent::Path(_, _, Ok(path)) => {
                self.route = path.points.iter().rev().copied().collect();
                return match path.points.len() {
                    1 => Some("the figure is in a wall; the arrows walk it out".into()),
                    _ => {
                        (!path.arrives).then(|| "there is no way; it goes as near as it can".into())
                    }
                };
            }
            _ => {}
        }
        None
    }

    pub fn is_walking(&self) -> bool {
        !self.route.is_empty()
    }

    pub fn send(&mut self, from: [f64; 2], to: [f64; 2], map: MapId, stage: &mut Stage<Texture>) {
        self.halt(stage);
        self.search = Some(stage.find_path(map, from, to, PATH_RADIUS));
    }

    pub fn halt(&mut self, stage: &mut Stage<Texture>) {
        self.search
            .take()
            .into_iter()
            .for_each(|search| stage.drop_path(search));
        self.route.clear();
    }

    /// Where a step by hand ends.
    pub fn slide(from: [f64; 2], to: [f64; 2], map: MapId, stage: &mut Stage<Texture>) -> [f64; 2] {
        match stage.is_solid(map, from) {
            Some(true) => to,
            _ => {
                stage
                    .slide(
                        map,
                        Body::Circle(RADIUS),
                        from,
                        [to[0] - from[0], to[1] - from[1]],
                    )
                    .point
            }
        }
    }

    /// Where so many pixels along the route end.
    pub fn follow(&mut self, mut feet: [f64; 2], mut stride: f64) -> [f64; 2] {
        while let Some(&next) = self.route.last() {
            let length = (next[0] - feet[0]).hypot(next[1] - feet[1]);
            if length > stride {
                return [0, 1].map(|axis| feet[axis] + (next[axis] - feet[axis]) * stride / length);
            }
            (feet, stride) = (next, stride - length);
            self.route.pop();
        }
        feet
    }

    pub fn draw(&self, feet: Option<[f64; 2]>, view: View, canvas: &mut Canvas<'_>) {
        let scale = canvas.scale;
        let on_screen = |point: [f64; 2]| view.to_screen(point).map(|place| place / scale);
        for &[a, b] in self
            .outlines
            .values()
            .flat_map(|outline| &outline.chains)
            .flat_map(|chain| chain.array_windows())
        {
            canvas.line(on_screen(a), on_screen(b), RED);
        }
        let route: Vec<_> = self
            .route
            .iter()
            .copied()
            .chain(feet)
            .map(on_screen)
            .collect();
        for &[a, b] in route.array_windows() {
            canvas.line(a, b, GREEN);
        }
    }
}
