//! Draws an atlas's frames over its pages.

use vastmap::{Region, View};

use super::canvas::{Canvas, WHITE};
use crate::atlas::Outline;

/// A frame that many names share shows so many of them.
const MOST_NAMES: usize = 8;
const BESIDE_CURSOR: f64 = 14.0;

pub fn draw(outlines: &[Outline], view: View, cursor: Option<[f64; 2]>, canvas: &mut Canvas<'_>) {
    for outline in outlines {
        canvas.outline(on_screen(outline.region, view, canvas.scale), outline.color);
    }
    let Some(cursor) = cursor else { return };
    let point = view.to_map(cursor);
    let under: Vec<_> = outlines
        .iter()
        .filter(|outline| contains(outline.region, point))
        .take(MOST_NAMES)
        .collect();
    let Some(first) = under.first() else { return };
    canvas.outline(on_screen(first.region, view, canvas.scale), WHITE);

    let lines: Vec<&str> = under.iter().map(|outline| outline.label.as_str()).collect();
    let cursor = cursor.map(|place| place / canvas.scale);
    // The label lies towards the middle, so that it stays in the window.
    let anchor = [0, 1].map(|axis| f64::from(cursor[axis] > canvas.size()[axis] / 2.0));
    let corner = [0, 1].map(|axis| cursor[axis] + BESIDE_CURSOR * (1.0 - 2.0 * anchor[axis]));
    canvas.label(corner, anchor, &lines);
}

fn on_screen(region: Region, view: View, scale: f64) -> [f64; 4] {
    let [x, y] = view
        .to_screen([region.x, region.y].map(f64::from))
        .map(|place| place / scale);
    let [width, height] =
        [region.width, region.height].map(|side| f64::from(side) * view.zoom() / scale - 1.0);
    [x, y, width, height]
}

fn contains(region: Region, [x, y]: [f64; 2]) -> bool {
    let is_within = |place: f64, start: u32, length: u32| {
        (0.0..f64::from(length)).contains(&(place - f64::from(start)))
    };
    is_within(x, region.x, region.width) && is_within(y, region.y, region.height)
}
