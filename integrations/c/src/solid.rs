//! A node's solid ground, in world coordinates.

use std::mem::MaybeUninit;

use vastmap::PathId;

use crate::canvas::{BLENDS, Color, stamp};
use crate::error::Code;
use crate::node::Node;
use crate::object::Loans;
use crate::pointers::{self, Growable, choice, output};
use crate::report::Rect;

/// Some points, each as an x and a y.
#[repr(C)]
pub struct Points {
    coordinates: *const f64,
    count: usize,
}

/// A connected part of the solid ground. No ring crosses another or repeats its first point.
#[repr(C)]
pub struct Polygon {
    /// Clockwise, with y down.
    outer: Points,
    holes: *const Points,
    hole_count: usize,
}

/// The solid ground within one square, in map pixels. It is valid until the stage is next updated, or destroyed.
#[repr(C)]
pub struct Outline {
    size: usize,
    /// No other outline of its node has this.
    id: u64,
    bounds: Rect,
    /// Its surface, for a physics engine: lines with solid ground on their right. A closed one ends with its first point, and any other
    /// where one of the next square begins.
    chains: *const Points,
    chain_count: usize,
    /// Its area, cut off at the square's edge.
    polygons: *const Polygon,
    polygon_count: usize,
}

/// A way over the solid ground, in the world. It is valid until the stage is next updated, or destroyed.
#[repr(C)]
pub struct Path {
    size: usize,
    /// From the start on. The last is the goal, or else the nearest point to it that can be reached.
    points: Points,
    /// Whether it ends at the goal.
    arrives: bool,
    /// Whether the body overlaps a wall at the start. The first line then leads out of that, if any does.
    starts_in_wall: bool,
}

/// A body that slides. Set its centre, and either its radius or its width and height.
#[repr(C)]
pub struct Body {
    size: usize,
    x: f64,
    y: f64,
    radius: f64,
    width: f64,
    height: f64,
    /// Given back: the unit vector that points away from the last wall that it met, or zeros.
    normal: [f64; 2],
}

unsafe impl Growable for Body {}

impl Loans {
    pub(crate) fn outline(&mut self, outline: &vastmap::Outline) -> *const Outline {
        let polygons = outline.polygons.iter().map(|polygon| Polygon {
            outer: self.points(&polygon.outer),
            holes: self.rings(&polygon.holes),
            hole_count: polygon.holes.len(),
        });
        let polygons = polygons.collect();
        let lent = Outline {
            size: size_of::<Outline>(),
            id: outline.id,
            bounds: outline.bounds.into(),
            chains: self.rings(&outline.chains),
            chain_count: outline.chains.len(),
            polygons: self.array(polygons),
            polygon_count: outline.polygons.len(),
        };
        self.array(vec![lent])
    }

    pub(crate) fn path(&mut self, path: &vastmap::Path) -> *const Path {
        let lent = Path {
            size: size_of::<Path>(),
            points: self.points(&path.points),
            arrives: path.arrives,
            starts_in_wall: path.starts_in_wall,
        };
        self.array(vec![lent])
    }

    fn points(&mut self, points: &[[f64; 2]]) -> Points {
        Points {
            coordinates: self.array(points.to_vec()).cast(),
            count: points.len(),
        }
    }

    fn rings(&mut self, rings: &[Vec<[f64; 2]>]) -> *const Points {
        let rings = rings.iter().map(|ring| self.points(ring)).collect();
        self.array(rings)
    }
}

/// Keeps the solid ground in an area of the world, with its outlines, as each camera does around its view. Call it on each frame for
/// each body that is out of view. The optional `is_loaded` tells whether all of it is there.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_keep_solid(
    node: Node,
    area: Rect,
    is_loaded: Option<&mut MaybeUninit<bool>>,
) -> Code {
    node.run(|session, map| {
        let outcome = session.stage.keep_solid(map, area.into());
        is_loaded.map(|place| place.write(outcome));
        Ok(())
    })
}

/// Moves a body by (dx, dy), as far as it gets and along the walls that it meets. Ground that is still loading holds it back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_slide(node: Node, body: *mut Body, dx: f64, dy: f64) -> Code {
    node.run(|session, map| {
        let given = unsafe { pointers::read(body, "body") }?;
        let shape = if given.radius == 0.0 {
            vastmap::Body::Box([given.width, given.height])
        } else {
            vastmap::Body::Circle(given.radius)
        };
        let moved = session
            .stage
            .slide(map, shape, [given.x, given.y], [dx, dy]);
        let [x, y] = moved.point;
        unsafe {
            pointers::write(
                body,
                "body",
                Body {
                    x,
                    y,
                    normal: moved.normal.unwrap_or_default(),
                    ..given
                },
            )
        }
    })
}

/// Tells whether a point is in a wall, or on ground that is still loading.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_is_solid(
    node: Node,
    x: f64,
    y: f64,
    is_solid: Option<&mut MaybeUninit<bool>>,
) -> Code {
    node.run(|session, map| {
        output(is_solid, "is_solid")?.write(session.stage.is_solid(map, [x, y]).unwrap_or(true));
        Ok(())
    })
}

/// Tells whether no wall lies between two points. That is false while the ground there is loading.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_sees(
    node: Node,
    from_x: f64,
    from_y: f64,
    to_x: f64,
    to_y: f64,
    sees: Option<&mut MaybeUninit<bool>>,
) -> Code {
    node.run(|session, map| {
        output(sees, "sees")?
            .write(session.stage.sees(map, [from_x, from_y], [to_x, to_y]) == Some(true));
        Ok(())
    })
}

/// Gives the polygon that is seen from a point within a range, for vastmap_node_draw_polygon on a fog. It has no points in a wall, and
/// while the ground is loading. It is valid until the stage next gives one, or is destroyed.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_sight(
    node: Node,
    x: f64,
    y: f64,
    range: f64,
    polygon: Option<&mut MaybeUninit<Points>>,
) -> Code {
    node.run(|session, map| {
        let polygon = output(polygon, "polygon")?;
        session.sight = session.stage.sight(map, [x, y], range).unwrap_or_default();
        polygon.write(Points {
            coordinates: session.sight.as_ptr().cast(),
            count: session.sight.len(),
        });
        Ok(())
    })
}

/// Lays a polygon of the world on a node's canvas in one colour, or erases with it, by a VastmapBlend.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_draw_polygon(
    node: Node,
    polygon: Points,
    color: Color,
    blend: u32,
) -> Code {
    node.run(|session, map| {
        let blend = choice(blend, "VastmapBlend", &BLENDS)?;
        let points = match polygon.count {
            0 => Vec::new(),
            count => unsafe {
                pointers::array(
                    polygon.coordinates.cast::<[f64; 2]>(),
                    count,
                    "polygon.coordinates",
                )
            }?,
        };
        session
            .stage
            .draw_polygon(map, &points, color.into(), blend);
        Ok(())
    })
}

/// Changes the solid ground and not the picture, as for a door, with a stamp as for vastmap_node_draw. Where its alpha is at least 128,
/// VASTMAP_BLEND_OVER closes the ground and VASTMAP_BLEND_ERASE opens it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vastmap_node_draw_solid(
    node: Node,
    pixels: *const u8,
    width: u32,
    height: u32,
    x: f64,
    y: f64,
    blend: u32,
) -> Code {
    node.run(|session, map| {
        let blend = choice(blend, "VastmapBlend", &BLENDS)?;
        session.stage.draw_solid(
            map,
            &unsafe { stamp(pixels, width, height) }?,
            [x, y],
            blend,
        );
        Ok(())
    })
}

/// Looks for a way between two points, for a round body. The node need not be open yet. An event with this `search` brings it, and
/// another tells when a wall cuts it.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_find_path(
    node: Node,
    from_x: f64,
    from_y: f64,
    to_x: f64,
    to_y: f64,
    radius: f64,
    search: Option<&mut MaybeUninit<u64>>,
) -> Code {
    node.run(|session, map| {
        output(search, "search")?.write(
            session
                .stage
                .find_path(map, [from_x, from_y], [to_x, to_y], radius)
                .0,
        );
        Ok(())
    })
}

/// Cancels the search for a path, or stops watching it.
#[unsafe(no_mangle)]
pub extern "C" fn vastmap_node_drop_path(node: Node, search: u64) -> Code {
    node.run(|session, _| {
        session.stage.drop_path(PathId(search));
        Ok(())
    })
}
