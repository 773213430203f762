//! The debug overlay: the tile grid, a minimap of the cache, memory and frame times.

use std::collections::VecDeque;
use std::time::Duration;

use vastmap::{LayerId, Pyramid, Rect, Streamer, Texture, TileState, View};

use super::canvas::{Canvas, Color, LINE_HEIGHT, PANEL, WHITE};
use crate::values::show_bytes;

pub const GRAPHED_FRAMES: usize = 104;
const WIDTH: f64 = 208.0;
const GREEN: Color = [84, 200, 110, 255];
const BLUE: Color = [80, 150, 245, 255];
const YELLOW: Color = [250, 205, 70, 255];
const TROUGH: Color = [44, 48, 58, 255];
const STATES: [(TileState, &str, Color); 5] = [
    (TileState::Drawn, "drawn", GREEN),
    (TileState::Prefetched, "prefetched", BLUE),
    (TileState::Cached, "cached", [120, 124, 138, 255]),
    (TileState::Loading, "loading", YELLOW),
    (TileState::Failed, "failed", [240, 70, 70, 255]),
];

pub struct Overlay<'a> {
    pub streamer: &'a Streamer<Texture>,
    pub layer: LayerId,
    pub pyramid: Pyramid,
    pub view: View,
    /// Each recent frame's update, and its update and drawing together.
    pub times: &'a VecDeque<[Duration; 2]>,
}

impl Overlay<'_> {
    pub fn draw(&self, canvas: &mut Canvas<'_>) {
        self.grid(canvas);
        let map_height = (WIDTH * f64::from(self.pyramid.height())
            / f64::from(self.pyramid.width()))
        .clamp(8.0, WIDTH)
        .round();
        let x = canvas.size()[0] - WIDTH - 16.0;
        canvas.fill([x - 8.0, 8.0, WIDTH + 16.0, map_height + 218.0], PANEL);
        self.minimap(canvas, [x, 16.0, WIDTH, map_height]);

        let mut y = map_height + 24.0;
        y = legend(canvas, [x, y]);
        y = self.figures(canvas, [x, y]);
        self.memory(canvas, [x, y]);
        self.graph(canvas, [x, y + 18.0]);
    }

    /// Returns the y below them.
    fn figures(&self, canvas: &mut Canvas<'_>, [x, mut y]: [f64; 2]) -> f64 {
        let stats = self.streamer.stats();
        let status = self.streamer.status(self.layer);
        let state = match () {
            () if status.blank => "blank",
            () if status.coarsened => "coarsened to fit",
            () if status.link_limited => "slow link",
            () if status.sharp => "sharp",
            () => "loading",
        };
        for line in [
            format!("level {}, {state}", status.level),
            format!("{} tiles, {} loading", stats.tiles, stats.loading),
            format!("{} loaded, {} evicted", stats.tiles_loaded, stats.evictions),
            format!("latency {:.1} ms", status.latency.as_secs_f64() * 1000.0),
            format!(
                "{} of {}",
                show_bytes(stats.bytes),
                show_bytes(stats.budget)
            ),
        ] {
            canvas.text([x, y], &line, WHITE);
            y += LINE_HEIGHT;
        }
        y
    }

    fn memory(&self, canvas: &mut Canvas<'_>, [x, y]: [f64; 2]) {
        let stats = self.streamer.stats();
        for (bytes, color) in [
            (stats.budget, TROUGH),
            (stats.bytes, YELLOW),
            (stats.texture_bytes, BLUE),
        ] {
            let width = WIDTH * bytes as f64 / stats.budget as f64;
            canvas.fill([x, y, width, 8.0], color);
        }
    }

    fn grid(&self, canvas: &mut Canvas<'_>) {
        for quad in self.streamer.quads(self.layer) {
            let [x, y, width, height] = quad
                .screen_rect()
                .map(|value| f64::from(value) / canvas.scale);
            let own_level = quad.tile.level == self.pyramid.level_for(self.view.zoom());
            canvas.outline(
                [x, y, width, height],
                if own_level {
                    [255, 255, 255, 110]
                } else {
                    YELLOW
                },
            );
            if width >= 96.0 {
                canvas.label([x + 3.0, y + 3.0], [0.0; 2], &[quad.tile.to_string()]);
            }
        }
    }

    /// The level that is shown; of a huge map, the part around the view.
    fn minimap(&self, canvas: &mut Canvas<'_>, [x, y, width, height]: [f64; 4]) {
        let level = self.streamer.status(self.layer).level;
        let size = self.pyramid.size().map(f64::from);
        let scale = (width / size[0])
            .min(height / size[1])
            .max(3.0 / f64::from(self.pyramid.step()) / f64::from(1u32 << level));
        let start = |axis: usize, room: f64| {
            (self.view.center()[axis] * scale - room / 2.0)
                .min(size[axis] * scale - room)
                .max(0.0)
        };
        let place = |area: Rect| {
            let [left, right] = [area.left, area.right]
                .map(|at| (at * scale - start(0, width)).clamp(0.0, width).round());
            let [top, bottom] = [area.top, area.bottom]
                .map(|at| (at * scale - start(1, height)).clamp(0.0, height).round());
            [x + left, y + top, right - left - 1.0, bottom - top - 1.0]
        };
        canvas.fill(
            place(Rect {
                left: 0.0,
                top: 0.0,
                right: size[0],
                bottom: size[1],
            }),
            TROUGH,
        );
        for (tile, state) in self
            .streamer
            .tile_states(self.layer)
            .into_iter()
            .filter(|(tile, _)| tile.level == level)
        {
            let color = STATES
                .iter()
                .find(|(known, ..)| *known == state)
                .map_or(WHITE, |(.., color)| *color);
            canvas.fill(place(self.pyramid.bounds(tile)), color);
        }
        canvas.outline(place(self.view.bounds()), WHITE);
    }

    /// The graph's full height is one frame at 60 Hz.
    fn graph(&self, canvas: &mut Canvas<'_>, [x, y]: [f64; 2]) {
        const HEIGHT: f64 = 48.0;
        let longest = |part: usize| {
            self.times
                .iter()
                .map(|times| times[part])
                .max()
                .unwrap_or_default()
                .as_secs_f64()
                * 1000.0
        };
        canvas.text([x, y], &format!("frame  max {:5.2} ms", longest(1)), BLUE);
        canvas.text(
            [x, y + LINE_HEIGHT],
            &format!("update max {:5.2} ms", longest(0)),
            GREEN,
        );
        let top = y + 2.0 * LINE_HEIGHT + 2.0;
        canvas.fill([x, top, WIDTH, HEIGHT], TROUGH);
        for (index, [update, frame]) in self.times.iter().enumerate() {
            for (time, color) in [(frame, BLUE), (update, GREEN)] {
                let height = (time.as_secs_f64() * 60.0 * HEIGHT).clamp(1.0, HEIGHT);
                canvas.fill(
                    [x + 2.0 * index as f64, top + HEIGHT - height, 2.0, height],
                    color,
                );
            }
        }
    }
}

/// Names the tiles' colours in two columns, and returns the y below them.
fn legend(canvas: &mut Canvas<'_>, [left, top]: [f64; 2]) -> f64 {
    for (index, (_, name, color)) in STATES.iter().enumerate() {
        let x = left + (index % 2) as f64 * 104.0;
        let y = top + (index / 2) as f64 * LINE_HEIGHT;
        canvas.fill([x, y, 8.0, 8.0], *color);
        canvas.text([x + 12.0, y], name, WHITE);
    }
    top + 3.0 * LINE_HEIGHT + 6.0
}
