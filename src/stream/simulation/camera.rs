//! A camera that wanders, and the checks on what it is shown.

use fastrand::Rng;

use super::gpu::{Gpu, Texture};
use super::terrain::Terrain;
use crate::{LayerId, Rect, Streamer, View};

pub(super) struct Camera {
    pub(super) layer: LayerId,
    /// Which of the maps it sees.
    pub(super) map: usize,
    pub(super) wrap: [bool; 2],
    terrain: Terrain,
    center: [f64; 2],
    zoom: f64,
    /// In x, y and zoom, a frame.
    speed: [f64; 3],
    rotation: f64,
    viewport: [u32; 2],
}

impl Camera {
    pub(super) fn random(random: &mut Rng, layer: LayerId, map: usize, terrain: Terrain) -> Self {
        Self {
            layer,
            map,
            wrap: [random.bool(), random.bool()],
            terrain,
            center: [99.0; 2],
            zoom: 1.0,
            speed: [0.0; 3],
            rotation: if random.bool() { random.f64() } else { 0.0 },
            viewport: [random.u32(1..100), random.u32(1..100)],
        }
    }

    pub(super) fn view(&self) -> View {
        View::new(self.center, self.zoom, self.viewport).with_rotation(self.rotation)
    }

    pub(super) fn wander(&mut self, random: &mut Rng) {
        let pyramid = self.terrain.pyramid;
        match random.u32(..40) {
            0 => {
                self.center = pyramid
                    .size()
                    .map(|side| (random.f64() * 1.4 - 0.2) * f64::from(side))
            }
            1 => self.zoom = (random.f64() * 6.0 - 4.0).exp2(),
            2..5 => self.speed = [20.0, 20.0, 0.1].map(|most| (random.f64() * 2.0 - 1.0) * most),
            5 => self.speed = [0.0; 3],
            _ => {}
        }
        let least_zoom = if pyramid.top().is_some() { 0.06 } else { 0.4 };
        self.center = [0, 1].map(|axis| self.center[axis] + self.speed[axis] / self.zoom);
        self.zoom = (self.zoom * self.speed[2].exp2()).clamp(least_zoom, 4.0);
    }

    /// Each quad shows its own tile, from a texture that exists.
    pub(super) fn check_quads(&self, streamer: &Streamer<Texture>, gpu: &Gpu) {
        for quad in streamer.quads(self.layer) {
            assert!(gpu.live.contains_key(&quad.texture.serial));
            assert_eq!(
                Some(quad.texture.first_texel),
                self.terrain.color(quad.tile)
            );
            assert!(
                quad.uv.left >= 0.0
                    && quad.uv.top >= 0.0
                    && quad.uv.right <= 1.0
                    && quad.uv.bottom <= 1.0
            );
            assert_eq!(
                quad.source.width() * f64::from(1 << quad.tile.level),
                quad.world.width()
            );
        }
    }

    /// Pieces that do not overlap, and whose areas add up to the visible map's, cover it exactly once.
    pub(super) fn check_cover(&self, streamer: &Streamer<Texture>, uploads_fail: bool) {
        let pyramid = self.terrain.pyramid;
        let pieces = &streamer.layer(self.layer).unwrap().cover.pieces;
        let areas: Vec<Rect> = pieces
            .iter()
            .map(|piece| pyramid.cell_bounds(piece.area))
            .collect();
        for (index, area) in areas.iter().enumerate() {
            assert!(areas[..index].iter().all(|other| !area.overlaps(other)));
        }
        let colored = pieces
            .iter()
            .filter(|piece| self.terrain.color(piece.tile).is_some());
        assert_eq!(streamer.quads(self.layer).count(), colored.count());

        let seen = self.view().bounds();
        let covered: f64 = areas.iter().map(|area| overlap(*area, seen)).sum();
        let is_covered = (covered - overlap(self.extent(), seen)).abs() < 1e-6;
        let status = streamer.status(self.layer);
        assert!(is_covered || status.blank, "{covered}");
        assert!(!status.blank || !status.has_fallback || uploads_fail);
        assert!(
            !status.sharp
                || pieces
                    .iter()
                    .all(|piece| piece.tile.level == pyramid.level_for(self.zoom))
        );
    }

    fn extent(&self) -> Rect {
        let size = self.terrain.pyramid.size().map(f64::from);
        let [left, top] = self.wrap.map(|wraps| if wraps { -1e12 } else { 0.0 });
        let [right, bottom] = [0, 1].map(|axis| if self.wrap[axis] { 1e12 } else { size[axis] });
        Rect {
            left,
            top,
            right,
            bottom,
        }
    }
}

fn overlap(a: Rect, b: Rect) -> f64 {
    let width = a.right.min(b.right) - a.left.max(b.left);
    let height = a.bottom.min(b.bottom) - a.top.max(b.top);
    width.max(0.0) * height.max(0.0)
}
