//! How far each pixel is from its layer's edge, for strokes. It holds as many rows above and below as the widest stroke reaches.

use std::collections::VecDeque;
use std::ops::Range;

use super::layers::{Position, Stroke};
use super::row::Row;
use crate::scene::blend::Color;
use vastmap_core::base::error::Result;

pub(super) struct Outliner {
    reach: i64,
    /// Whether any stroke lies outside the edge, and inside it.
    sides: [bool; 2],
    rows: VecDeque<Measured>,
}

/// A pixel's distances to the shape and to what is around the shape. Those of whole neighbours are 1.
#[derive(Clone, Copy)]
pub(super) struct Edge([f32; 2]);

struct Measured {
    row: Row,
    /// For each side, the nearest pixel of the row that has some of the other side. Empty if there is none.
    nearest: [Vec<Nearest>; 2],
}

#[derive(Clone, Copy)]
struct Nearest {
    columns: f32,
    /// How far within that pixel the edge lies.
    inset: f32,
}

impl Outliner {
    /// `None` if there are no strokes.
    pub(super) fn new(strokes: &[Stroke]) -> Option<Self> {
        let widest = strokes.iter().map(|stroke| stroke.width).reduce(f32::max)?;
        let has_side = |opposite| strokes.iter().any(|stroke| stroke.position != opposite);
        Some(Self {
            reach: widest.ceil() as i64 + 1,
            sides: [has_side(Position::Inside), has_side(Position::Outside)],
            rows: VecDeque::new(),
        })
    }

    pub(super) fn reach(&self) -> i64 {
        self.reach
    }

    pub(super) fn bytes(&self, width: i64) -> u64 {
        // Only a layer that clears all around it is wider than any canvas.
        let pixels = (width.min(1 << 20) + 2 * self.reach) * (2 * self.reach + 1);
        pixels as u64 * (size_of::<Color>() + 2 * size_of::<Nearest>()) as u64
    }

    /// The layer's row `y`, and the edges of `columns`, which must be the same on every call. `read` gives any later row of it.
    pub(super) fn row(
        &mut self,
        y: i64,
        columns: &Range<i64>,
        mut read: impl FnMut(i64, Range<i64>) -> Result<Row>,
    ) -> Result<(&Row, Vec<Edge>)> {
        self.rows.retain(|held| held.row.y >= y - self.reach);
        let first_unread = self
            .rows
            .back()
            .map_or(y - self.reach, |held| held.row.y + 1);
        for unread in first_unread..=y + self.reach {
            let row = read(unread, columns.start - self.reach..columns.end + self.reach)?;
            let nearest = [0, 1].map(|side| {
                if self.sides[side] {
                    nearest_in(&row.pixels, side)
                } else {
                    Vec::new()
                }
            });
            self.rows.push_back(Measured { row, nearest });
        }
        let mut edges = vec![Edge([f32::INFINITY; 2]); (columns.end - columns.start) as usize];
        for held in &self.rows {
            let rows_away = (held.row.y - y) as f32;
            for (side, nearest) in held.nearest.iter().enumerate() {
                for (edge, nearest) in edges
                    .iter_mut()
                    .zip(nearest.iter().skip(self.reach as usize))
                {
                    let distance = (nearest.columns * nearest.columns + rows_away * rows_away)
                        .sqrt()
                        + nearest.inset;
                    edge.0[side] = edge.0[side].min(distance);
                }
            }
        }
        Ok((&self.rows[self.reach as usize].row, edges))
    }
}

/// Side 0 looks for the shape, and side 1 for what is around it.
fn nearest_in(pixels: &[Color], side: usize) -> Vec<Nearest> {
    let inset = |pixel: &Color| if side == 0 { 1.0 - pixel[3] } else { pixel[3] };
    if pixels.iter().all(|pixel| inset(pixel) >= 1.0) {
        return Vec::new();
    }
    let own = pixels.iter().map(inset).map(|inset| Nearest {
        columns: if inset < 1.0 { 0.0 } else { f32::INFINITY },
        inset,
    });
    let mut nearest: Vec<Nearest> = own.collect();
    let mut take_from = |to: usize, from: usize| {
        let offered = Nearest {
            columns: nearest[from].columns + 1.0,
            ..nearest[from]
        };
        if offered.columns + offered.inset < nearest[to].columns + nearest[to].inset {
            nearest[to] = offered;
        }
    };
    for index in 1..pixels.len() {
        take_from(index, index - 1);
    }
    for index in (1..pixels.len()).rev() {
        take_from(index - 1, index);
    }
    nearest
}

impl Edge {
    /// How much of the pixel's part outside the shape a stroke covers, and how much of its part inside.
    pub(super) fn coverage(self, stroke: &Stroke) -> [f32; 2] {
        let widths = match stroke.position {
            Position::Outside => [stroke.width, 0.0],
            Position::Inside => [0.0, stroke.width],
            Position::Centre => [stroke.width / 2.0; 2],
        };
        [0, 1].map(|side| (widths[side] + 1.0 - self.0[side]).clamp(0.0, widths[side].min(1.0)))
    }
}
