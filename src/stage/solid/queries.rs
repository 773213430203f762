//! What a game asks of the solid ground and gets at once. Each call keeps the ground that it has looked at.

use std::borrow::Cow;

use super::tiles::Tiles;
use crate::edit::Blend;
use crate::load::Urgency;
use crate::stage::affine::Affine;
use crate::stage::events::StageEvent;
use crate::stage::node::news_of;
use crate::stage::stamp::Stamp;
use crate::stage::{MapId, Stage};
use vastmap_core::base::error::Error;
use vastmap_core::base::image::Image;
use vastmap_core::grid::Rect;
use vastmap_map::parts::solid::no_solid;
use vastmap_solid::sight::{self, LONGEST_RANGE};
use vastmap_solid::sweep;

/// In the map's pixels: the longest move or line of sight, and how far a body may reach from its centre.
const LONGEST_LINE: f64 = 65536.0;
const LARGEST_BODY: f64 = 1024.0;
/// The ground this far around a query is loaded for the next ones.
const MARGIN: f64 = 96.0;
/// A line is kept as squares this far apart.
const STRIDE: f64 = 256.0;

/// The shape of something that [slides](Stage::slide), around its centre and in the world's units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Body {
    /// With its radius.
    Circle(f64),
    /// With its width and height. It stays upright on the map.
    Box([f64; 2]),
}

/// Where a [slide](Stage::slide) has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Moved {
    /// The body's centre, in the world.
    pub point: [f64; 2],
    /// The unit vector that points away from the last wall that it met, if it met any.
    pub normal: Option<[f64; 2]>,
}

/// These need a map that was sliced with solid ground, and fail with an [event](StageEvent::Failed) otherwise. What is off the map is
/// open. Each loads the ground that it needs, and feels a stamp at once.
impl<T> Stage<T> {
    /// Keeps the solid ground in an area of the world, with its [outlines](crate::MapSettings::outlines), as each camera does around its
    /// view. Call it on each frame for each body that is out of view. Returns whether all of it is there.
    pub fn keep_solid(&mut self, id: MapId, area: Rect) -> bool {
        let Some(area) = self
            .solid_tiles(id)
            .map(|(_, to_world)| to_world.inverse().bounds_of(area))
        else {
            return false;
        };
        self.nodes.get_mut(&id).is_some_and(|node| {
            node.solid
                .keep(area, node.settings.outlines, Urgency::VISIBLE)
                == 1.0
                && node
                    .solid
                    .tiles
                    .as_ref()
                    .is_some_and(|tiles| tiles.is_loaded(area))
        })
    }

    /// Whether a point of the world is in a wall. `None` until the ground there is loaded.
    pub fn is_solid(&mut self, id: MapId, point: [f64; 2]) -> Option<bool> {
        self.sees(id, point, point).map(|is_clear| !is_clear)
    }

    /// Moves a body by `motion`, as far as it gets and along the walls that it meets, at any speed. Ground that is not loaded holds it
    /// back like a wall. A body that begins in a wall can leave it.
    pub fn slide(&mut self, id: MapId, body: Body, from: [f64; 2], motion: [f64; 2]) -> Moved {
        self.try_to_slide(id, body, from, motion).unwrap_or(Moved {
            point: from,
            normal: None,
        })
    }

    /// Whether no wall lies between two points of the world. `None` while that depends on ground that is not loaded.
    pub fn sees(&mut self, id: MapId, from: [f64; 2], to: [f64; 2]) -> Option<bool> {
        let (tiles, to_world) = self.solid_tiles(id)?;
        let [from, to] = [from, to].map(|point| to_world.inverse().apply(point));
        if !is_line(from, to) {
            return self.refuse(id, too_long());
        }
        keep_line(tiles, from, to, 0.0).then(|| tiles.with_mask(|mask| sight::sees(mask, from, to)))
    }

    /// The polygon that is seen from a point of the world within a range, of up to 4,096 of the map's pixels. It is for
    /// [`draw_polygon`](Self::draw_polygon) on a fog, and has no points if the eye is in a wall. `None` until the ground is loaded.
    pub fn sight(&mut self, id: MapId, eye: [f64; 2], range: f64) -> Option<Vec<[f64; 2]>> {
        let (tiles, to_world) = self.solid_tiles(id)?;
        let (eye, range) = (
            to_world.inverse().apply(eye),
            range * to_world.inverse().stretch(),
        );
        if !(is_line(eye, eye) && (0.0..=LONGEST_RANGE).contains(&range)) {
            return self.refuse(
                id,
                Error::usage(
                    "sight needs a finite point, and a range from 0 to 4,096 of the map's pixels",
                ),
            );
        }
        let polygon = keep_line(tiles, eye, eye, range)
            .then(|| tiles.with_mask(|mask| sight::view(mask, eye, range)))?;
        Some(
            polygon
                .into_iter()
                .map(|point| to_world.apply(point))
                .collect(),
        )
    }

    /// [Changes the solid ground](crate::Canvas::draw_solid) and not the picture, with a stamp that is placed as for
    /// [`draw`](Self::draw). It needs a canvas, and saves keep it.
    pub fn draw_solid(&mut self, id: MapId, stamp: &Image, center: [f64; 2], blend: Blend) {
        self.solid_tiles(id);
        self.stamp(id, Stamp::Solid(Cow::Borrowed(stamp)), center, blend);
    }

    fn try_to_slide(
        &mut self,
        id: MapId,
        body: Body,
        from: [f64; 2],
        motion: [f64; 2],
    ) -> Option<Moved> {
        let (tiles, to_world) = self.solid_tiles(id)?;
        let to_map = to_world.inverse();
        let body = match body {
            Body::Circle(radius) => sweep::Body::circle(radius * to_map.stretch()),
            Body::Box([width, height]) => {
                let area = to_map.bounds_of(Rect {
                    left: 0.0,
                    top: 0.0,
                    right: width,
                    bottom: height,
                });
                sweep::Body {
                    half_size: [area.width() / 2.0, area.height() / 2.0],
                    radius: 0.0,
                }
            }
        };
        let reach = body.radius + body.half_size[0].max(body.half_size[1]);
        if !(0.0..=LARGEST_BODY).contains(&reach) {
            return self.refuse(
                id,
                Error::usage(
                    "a body must reach from 0 to 1,024 of the map's pixels from its centre",
                ),
            );
        }
        let [start, end] =
            [from, [from[0] + motion[0], from[1] + motion[1]]].map(|point| to_map.apply(point));
        if !is_line(start, end) {
            return self.refuse(id, too_long());
        }
        keep_line(tiles, start, end, reach + 1.0);
        if !tiles.is_loaded(Rect::square(start, reach + 1.0)) {
            return None;
        }
        let slid = tiles.with_mask(|mask| {
            sweep::slide(mask, body, start, [end[0] - start[0], end[1] - start[1]])
        });
        Some(Moved {
            point: to_world.apply(slid.point),
            normal: slid.normal.map(|normal| to_world.normal(normal)),
        })
    }

    /// With what takes them to the world. `None` until the map is open.
    fn solid_tiles(&mut self, id: MapId) -> Option<(&mut Tiles, Affine)> {
        self.follow_solid(id);
        let node = self.nodes.get(&id).filter(|node| node.map.is_some())?;
        if node.solid.tiles.is_none() {
            return self.refuse(id, no_solid());
        }
        let to_world = node.placement(&self.cameras)?;
        Some((self.nodes.get_mut(&id)?.solid.tiles.as_mut()?, to_world))
    }

    fn refuse<R>(&mut self, id: MapId, error: Error) -> Option<R> {
        let news = news_of(&mut self.nodes.get_mut(&id)?.solid.refusal, Some(&error));
        self.pending
            .extend(news.map(|error| StageEvent::Failed(id, error)));
        None
    }
}

fn is_line(from: [f64; 2], to: [f64; 2]) -> bool {
    (0..2).all(|axis| from[axis].abs() < 1e15 && (to[axis] - from[axis]).abs() <= LONGEST_LINE)
}

fn too_long() -> Error {
    Error::usage(
        "a move or a line of sight needs finite points within 65,536 of the map's pixels of each other",
    )
}

/// Returns whether all within `reach` of it is loaded.
fn keep_line(tiles: &mut Tiles, from: [f64; 2], to: [f64; 2], reach: f64) -> bool {
    let steps = ((to[0] - from[0]).abs().max((to[1] - from[1]).abs()) / STRIDE)
        .ceil()
        .max(1.0);
    let mut is_loaded = true;
    for step in 0..steps as u32 {
        let [a, b] = [step, step + 1].map(|step| {
            [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * f64::from(step) / steps)
        });
        let area = Rect::around([a, a, b, b]).grown(reach + 1.0);
        tiles.keep(area.grown(MARGIN), Urgency::VISIBLE);
        is_loaded &= tiles.is_loaded(area);
    }
    is_loaded
}
