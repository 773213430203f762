//! Part of one row of a painting's canvas.

use std::ops::Range;

use crate::scene::area::indices;
use crate::scene::blend::Color;

pub(super) struct Row {
    pub(super) y: i64,
    pub(super) columns: Range<i64>,
    pub(super) pixels: Vec<Color>,
}

/// Rows that are done with. Allocating one for each layer and row would take longer than drawing it.
#[derive(Default)]
pub(super) struct Spares(Vec<Vec<Color>>);

impl Row {
    pub(super) fn part(&self, columns: &Range<i64>) -> &[Color] {
        &self.pixels[indices(columns, self.columns.start)]
    }

    pub(super) fn part_mut(&mut self, columns: &Range<i64>) -> &mut [Color] {
        &mut self.pixels[indices(columns, self.columns.start)]
    }
}

impl Spares {
    pub(super) fn empty_row(&mut self, y: i64, columns: Range<i64>) -> Row {
        let mut pixels = self.0.pop().unwrap_or_default();
        pixels.clear();
        pixels.resize((columns.end - columns.start) as usize, [0.0; 4]);
        Row { y, columns, pixels }
    }

    pub(super) fn copy(&mut self, row: &Row, columns: &Range<i64>) -> Row {
        let mut copy = self.empty_row(row.y, columns.clone());
        copy.pixels.copy_from_slice(row.part(columns));
        copy
    }

    pub(super) fn keep(&mut self, row: Row) {
        self.0.push(row.pixels);
    }
}
