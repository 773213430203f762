//! Draws a level's objects as outlines, with their names.

use std::f64::consts::TAU;

use vastmap::{Object, Shape, View};

use super::canvas::{Canvas, Color};

const CYAN: Color = [60, 230, 255, 255];
/// With more objects than this, the names would hide the map.
const MOST_LABELS: usize = 150;
const ELLIPSE_POINTS: u32 = 32;

pub fn draw(objects: &[&Object], view: View, canvas: &mut Canvas<'_>) {
    let scale = canvas.scale;
    let on_screen = |point: [f64; 2]| view.to_screen(point).map(|place| place / scale);
    for object in objects {
        let points: Vec<_> = outline_of(object).into_iter().map(on_screen).collect();
        if let [[x, y]] = points[..] {
            canvas.fill([x - 2.0, y - 2.0, 5.0, 5.0], CYAN);
        }
        for pair in points.windows(2) {
            canvas.line(pair[0], pair[1], CYAN);
        }
    }
    for object in objects.iter().filter(|_| objects.len() <= MOST_LABELS) {
        let label = [&object.name, &object.class]
            .into_iter()
            .find(|text| !text.is_empty());
        let bounds = object.bounds();
        let [x, y] = on_screen([bounds.left.midpoint(bounds.right), bounds.top]);
        canvas.label([x, y - 3.0], [0.5, 1.0], &[label.unwrap_or(&object.id)]);
    }
}

/// A closed one ends where it began.
fn outline_of(object: &Object) -> Vec<[f64; 2]> {
    match (object.shape, &object.points[..]) {
        (Shape::Point | Shape::Polyline, points) => points.to_vec(),
        (Shape::Ellipse, &[corner, right, _, below]) => {
            let point = |step: u32| {
                let (sine, cosine) = (TAU * f64::from(step) / f64::from(ELLIPSE_POINTS)).sin_cos();
                let [across, down] = [cosine, sine].map(|share| share.midpoint(1.0));
                [0, 1].map(|axis| {
                    corner[axis]
                        + across * (right[axis] - corner[axis])
                        + down * (below[axis] - corner[axis])
                })
            };
            (0..=ELLIPSE_POINTS).map(point).collect()
        }
        (_, points) => points.iter().chain(points.first()).copied().collect(),
    }
}
