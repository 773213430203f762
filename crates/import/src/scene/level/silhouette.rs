//! The pixels that some shapes cover, ready to be laid at any whole pixel.

use std::ops::Range;

use super::figure::{Band, Figure};
use super::files::Files;
use super::fill::{WHITE, span};
use crate::scene::area::{Area, overlap};
use vastmap_core::base::error::{Error, Result};

/// How far a shape may reach from where it is laid.
const REACH: i64 = 4096;

pub(crate) struct Silhouette {
    pub(crate) area: Area,
    rows: Vec<Vec<Range<i64>>>,
}

impl Silhouette {
    pub(crate) fn of(mut shapes: Vec<Figure>, files: &mut Files<'_>) -> Result<Self> {
        let areas = shapes.iter().map(|shape| Area {
            columns: shape.columns.clone(),
            rows: shape.rows.clone(),
        });
        let area = areas.reduce(Area::joined).unwrap_or_default();
        if area.size().iter().any(|side| *side > REACH) {
            return Err(Error::limit(format!(
                "a tile's collision shapes span over {REACH} px; look for a stray one in its tileset"
            )));
        }
        let mut rows = Vec::new();
        for y in area.rows.clone() {
            let mut band = Band::over(Area {
                columns: area.columns.clone(),
                rows: y..y + 1,
            });
            for shape in &mut shapes {
                (shape.draw)(&mut band)?;
            }
            let (mut runs, mut x) = (Vec::new(), area.columns.start);
            for run in band.row(y, &area.columns).chunk_by(|a, b| a == b) {
                let end = x + run.len() as i64;
                runs.extend((run[0] == WHITE).then_some(x..end));
                x = end;
            }
            files.hold(
                (size_of_val(&runs) + size_of::<Range<i64>>() * runs.capacity()) as u64,
                "its tiles",
            )?;
            rows.push(runs);
        }
        Ok(Self { area, rows })
    }

    pub(crate) fn lay(&self, [left, top]: [i64; 2], band: &mut Band) {
        let rows = self.area.moved([left, top]).rows;
        for y in overlap(&rows, &band.area.rows) {
            for run in &self.rows[(y - rows.start) as usize] {
                span(band, y, left + run.start..left + run.end, WHITE);
            }
        }
    }
}
