//! Points, rectangles and transforms, between Godot and vastmap.

use godot::prelude::*;
use vastmap::Rect;

pub(crate) fn point(vector: Vector2) -> [f64; 2] {
    [vector.x.into(), vector.y.into()]
}

pub(crate) fn vector([x, y]: [f64; 2]) -> Vector2 {
    Vector2::new(x as f32, y as f32)
}

pub(crate) fn area(rect: Rect2) -> Rect {
    let ([left, top], [right, bottom]) = (point(rect.abs().position), point(rect.abs().end()));
    Rect {
        left,
        top,
        right,
        bottom,
    }
}

pub(crate) fn rectangle(rect: Rect) -> Rect2 {
    let [x, y, width, height] = rect.to_f32();
    Rect2::from_components(x, y, width, height)
}

pub(crate) fn matrix(Transform2D { a, b, origin }: Transform2D) -> [f64; 6] {
    [a.x, a.y, b.x, b.y, origin.x, origin.y].map(f64::from)
}

pub(crate) fn transform([a, b, c, d, x, y]: [f64; 6]) -> Transform2D {
    Transform2D::from_cols(vector([a, b]), vector([c, d]), vector([x, y]))
}

pub(crate) fn color([red, green, blue, alpha]: [u8; 4]) -> Color {
    Color::from_rgba8(red, green, blue, alpha)
}

pub(crate) fn rgba(color: Color) -> [u8; 4] {
    [color.r8(), color.g8(), color.b8(), color.a8()]
}

pub(crate) fn mebibytes(count: u32) -> u64 {
    u64::from(count) << 20
}
