//! Solid ground, as one bit a pixel: outlines, sweeps, sight and paths. It does no I/O and starts no thread.
//!
//! Pixel (x, y) covers x to x + 1 and y to y + 1. Two solid pixels that meet at a corner leave no gap. What is off the map is open.
//!
//! This crate is a part of `vastmap`, and has no stable API of its own.
#![allow(missing_docs)]

pub mod bits;
pub mod borders;
mod components;
mod erode;
pub mod mask;
pub mod outline;
mod packing;
pub mod path;
pub mod sight;
pub mod sweep;

pub type Point = [f64; 2];

/// Unlike `hypot`, it gives the same on every machine.
fn distance([ax, ay]: Point, [bx, by]: Point) -> f64 {
    ((ax - bx) * (ax - bx) + (ay - by) * (ay - by)).sqrt()
}

/// How far a point is from the line between two others.
#[inline]
fn offset_from(a: Point, b: Point, point: Point) -> f64 {
    let way = [b[0] - a[0], b[1] - a[1]];
    let along = ((point[0] - a[0]) * way[0] + (point[1] - a[1]) * way[1])
        / (way[0] * way[0] + way[1] * way[1]).max(1e-9);
    let along = along.clamp(0.0, 1.0);
    distance(point, [a[0] + way[0] * along, a[1] + way[1] * along])
}
