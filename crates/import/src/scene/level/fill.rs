//! Figures of one colour: boxes, and objects' shapes for a mask. A pixel is inside a shape if its middle is.

use std::ops::Range;

use super::figure::{Band, Figure};
use super::object::{Object, Shape, outline};
use super::paint::Pixel;
use crate::scene::area::{Area, overlap};
use crate::scene::sweep::Sweep;

pub(crate) const WHITE: Pixel = [255; 4];
const FARTHEST: f64 = (1u64 << 40) as f64;

/// From its upper end to its lower one.
type Edge = [[f64; 2]; 2];

/// It replaces what is under it.
pub(crate) fn block(area: Area, color: Pixel) -> Figure {
    Figure::new(&area.clone(), move |band| {
        for y in overlap(&area.rows, &band.area.rows) {
            span(band, y, area.columns.clone(), color);
        }
        Ok(())
    })
}

/// In white. A line is a pixel wide, and has no diagonal step for a ray to slip through.
pub(crate) fn shape(object: &Object) -> Option<Figure> {
    let is_line = object.shape == Shape::Polyline;
    let mut points = if is_line {
        object.points.clone()
    } else {
        outline(object)?
    };
    if !is_line {
        points.push(*points.first()?);
    }
    let edges: Vec<Edge> = points
        .array_windows()
        .map(|&[a, b]: &Edge| if a[1] <= b[1] { [a, b] } else { [b, a] })
        .collect();
    let around = |&[a, b]: &Edge| Area {
        columns: touched(a[0].min(b[0]), a[0].max(b[0])),
        rows: touched(a[1], b[1]),
    };
    let area = edges.iter().map(around).reduce(Area::joined)?;
    let edge_rows = edges
        .iter()
        .map(|edge| around(edge).size()[1] as u64)
        .fold(0, u64::saturating_add);
    let pictures = edges.len() as u64;
    let mut edges = Sweep::new(edges.into_iter().map(|edge| (around(&edge).rows, edge)));
    let rows = area.rows.clone();
    let figure = Figure::new(&area, move |band| {
        for y in overlap(&rows, &band.area.rows) {
            let edges = edges.at(y..y + 1).map(|edge| *edge);
            if is_line {
                draw_line(edges, y, band)
            } else {
                draw_inside(edges, y, band)
            }
        }
        Ok(())
    });
    let inside = if is_line { 0 } else { figure.pixels };
    Some(Figure {
        pictures,
        pixels: inside.saturating_add(edge_rows),
        ..figure
    })
}

/// The pixels that the span from `least` to `most` touches.
fn touched(least: f64, most: f64) -> Range<i64> {
    let [first, last] = [least, most].map(|place| place.clamp(-FARTHEST, FARTHEST).floor() as i64);
    first..last + 1
}

fn x_at([upper, lower]: Edge, y: f64) -> f64 {
    upper[0] + (lower[0] - upper[0]) * (y - upper[1]) / (lower[1] - upper[1])
}

fn draw_inside(edges: impl Iterator<Item = Edge>, y: i64, band: &mut Band) {
    let middle = y as f64 + 0.5;
    let crossing = edges.filter(|[upper, lower]| upper[1] <= middle && middle < lower[1]);
    let mut starts: Vec<i64> = crossing
        .map(|edge| (x_at(edge, middle) - 0.5).ceil() as i64)
        .collect();
    starts.sort_unstable();
    for &[start, end] in starts.as_chunks().0 {
        span(band, y, start..end, WHITE);
    }
}

fn draw_line(edges: impl Iterator<Item = Edge>, y: i64, band: &mut Band) {
    for edge @ [upper, lower] in edges {
        let enters = if upper[1] >= y as f64 {
            upper[0]
        } else {
            x_at(edge, y as f64)
        };
        let leaves = if lower[1] < y as f64 + 1.0 {
            lower[0]
        } else {
            x_at(edge, y as f64 + 1.0)
        };
        span(
            band,
            y,
            touched(enters.min(leaves), enters.max(leaves)),
            WHITE,
        );
    }
}

pub(crate) fn span(band: &mut Band, y: i64, columns: Range<i64>, color: Pixel) {
    let columns = overlap(&columns, &band.area.columns);
    band.row(y, &columns).fill(color);
}
