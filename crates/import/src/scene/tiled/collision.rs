//! A tile as solid ground: its collision shapes, or else its cell.

use super::geometry::Geometry;
use super::object::shape_of;
use super::tileset::Tile;
use crate::scene::level::affine::Affine;
use crate::scene::level::figure::Figure;
use crate::scene::level::fill;
use crate::scene::level::object::{Object, Shape};

/// `from_tile` takes the tile's own pixels to their place. `None` if it has no shapes.
pub(super) fn shapes(tile: &Tile, from_tile: Affine) -> Option<Vec<Figure>> {
    let shapes = &tile.description()?.objectgroup.as_ref()?.objects;
    let [width, height] = [tile.grid().width.0, tile.grid().height.0];
    let is_isometric = tile.grid().orientation == "isometric" && height > 0.0;
    let project = |[x, y]: [f64; 2]| {
        if is_isometric {
            [(x - y) / height * width / 2.0, (x + y) / 2.0]
        } else {
            [x, y]
        }
    };
    // An isometric cell lies at the bottom of its tile.
    let origin = if is_isometric {
        [width / 2.0, tile.piece.size[1] as f64 - height]
    } else {
        [0.0; 2]
    };
    let figures = shapes.iter().filter_map(|object| {
        let size = [object.width, object.height].map(|side| side.map_or(0.0, |side| side.0));
        let (shape, points) = shape_of([object].into_iter(), size);
        let turned = Affine::NONE.turned(object.rotation.map_or(0.0, |degrees| degrees.0));
        let in_tile = turned
            .moved(project([object.x.0, object.y.0]))
            .moved(origin);
        figure(
            shape,
            points
                .into_iter()
                .map(|point| from_tile.apply(in_tile.apply(project(point))))
                .collect(),
        )
    });
    (!shapes.is_empty()).then(|| figures.collect())
}

/// Around its anchor.
pub(super) fn cell(geometry: Geometry, offset: [f64; 2]) -> Vec<Figure> {
    polygon(
        geometry
            .cell_outline()
            .into_iter()
            .map(|[x, y]| [x + offset[0], y + offset[1]])
            .collect(),
    )
}

pub(super) fn polygon(points: Vec<[f64; 2]>) -> Vec<Figure> {
    figure(Shape::Polygon, points).into_iter().collect()
}

fn figure(shape: Shape, points: Vec<[f64; 2]>) -> Option<Figure> {
    fill::shape(&Object::new(String::new(), String::new(), shape, points))
}
