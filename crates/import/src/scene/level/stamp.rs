//! One tile, flipped, scaled and turned, ready to be laid at any whole pixel.

use std::hash::{Hash, Hasher};

use super::affine::Affine;
use super::figure::Band;
use super::paint::{Paint, Solidity};
use super::sheet::Piece;
use crate::scene::area::{Area, indices};
use vastmap_core::base::error::Result;

/// A pixel takes the colour at its middle. On a border between two, Tiled takes the earlier.
pub(crate) const MIDDLE: f64 = 0.5 - 1.0 / 65536.0;

#[derive(Clone)]
pub(crate) struct Stamp {
    pub(crate) piece: Piece,
    /// Around the place where it is laid.
    pub(crate) area: Area,
    /// From there to the piece, unless their pixels correspond one to one.
    to_piece: Option<Affine>,
}

impl Stamp {
    pub(crate) fn new(piece: Piece, from_piece: Affine) -> Self {
        let size = piece.size;
        if from_piece.only_moves() {
            let corner = from_piece.shift.map(first_pixel);
            return Self {
                piece,
                area: Area::new(corner, size.map(|side| side as i64)),
                to_piece: None,
            };
        }
        Self {
            piece,
            area: from_piece.bounds(size.map(|side| side as f64)),
            to_piece: Some(from_piece.inverse()),
        }
    }

    /// Hashes all that decides its pixels, as seen from a corner.
    pub(crate) fn identify(&self, [x, y]: [i64; 2], hasher: &mut impl Hasher) {
        (self.piece.identity(), self.area.moved([-x, -y]).corner()).hash(hasher);
        if let Some(to_piece) = &self.to_piece {
            let points = [
                to_piece.across,
                to_piece.down,
                to_piece.apply([x as f64, y as f64]),
            ];
            points.map(|point| point.map(f64::to_bits)).hash(hasher);
        }
    }

    /// Draws nothing outside `clip`, which lies within the band.
    #[inline(always)]
    pub(crate) fn lay(
        &self,
        at: [i64; 2],
        paint: &Paint,
        clip: &Area,
        band: &mut Band,
    ) -> Result<()> {
        let area = self.area.moved(at);
        let Area { columns, rows } = area.within(clip);
        if columns.is_empty() || rows.is_empty() {
            return Ok(());
        }
        let piece = self.piece.pixels()?;
        let Some(to_piece) = &self.to_piece else {
            let part = indices(&columns, area.columns.start);
            for y in rows {
                let source = piece.row((y - area.rows.start) as usize, part.clone());
                paint.lay(source, piece.solidity, band.row(y, &columns));
            }
            return Ok(());
        };
        let mut source = std::mem::take(&mut band.scratch);
        source.resize((columns.end - columns.start) as usize, [0; 4]);
        for y in rows {
            let first = [columns.start - at[0], y - at[1]];
            let mut point = to_piece.apply(first.map(|place| place as f64 + MIDDLE));
            for pixel in &mut source {
                *pixel = piece.nearest(point);
                point = [0, 1].map(|axis| point[axis] + to_piece.across[axis]);
            }
            paint.lay(
                &source,
                piece.solidity.max(Solidity::Cutout),
                band.row(y, &columns),
            );
        }
        band.scratch = source;
        Ok(())
    }
}

/// The first pixel of a picture whose edge is at `place`.
pub(crate) fn first_pixel(place: f64) -> i64 {
    (place - MIDDLE).ceil() as i64
}
