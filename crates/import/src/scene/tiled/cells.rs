//! A tile layer's cells, in any of Tiled's encodings.

use std::io::{self, BufReader, Read};

use super::model::{Cells, Layer};
use crate::scene::area::Area;
use crate::scene::level::sheet::from_base64;
use vastmap_core::base::error::{Error, Result};

/// The cells of a finite layer, or one chunk of an infinite one.
pub(super) struct Block<'a> {
    pub(super) area: Area,
    layer: &'a Layer,
    cells: &'a Cells,
}

pub(super) fn blocks(layer: &Layer) -> Vec<Block<'_>> {
    let corner = [layer.x.0 as i64, layer.y.0 as i64];
    let mut blocks = Vec::new();
    for chunk in &layer.chunks {
        let area = Area::new([chunk.x.0, chunk.y.0], [chunk.width.0, chunk.height.0]).moved(corner);
        blocks.push(Block {
            area,
            layer,
            cells: &chunk.data,
        });
    }
    let is_empty = match &layer.data {
        Cells::Numbers(numbers) => numbers.is_empty(),
        Cells::Text(text) => text.trim().is_empty(),
    };
    if !is_empty {
        blocks.push(Block {
            area: Area::new(corner, [layer.width.0, layer.height.0]),
            layer,
            cells: &layer.data,
        });
    }
    blocks
}

fn unknown(key: &str, value: &str) -> Error {
    let value = value[..value.floor_char_boundary(80)].escape_debug();
    Error::corrupt(format!(
        "its {key} \"{value}\" is unknown; save the map again in Tiled"
    ))
}

impl Block<'_> {
    /// Visits the cells that are not empty, row by row.
    pub(super) fn for_each(&self, visit: impl FnMut([i64; 2], u32) -> Result<()>) -> Result<()> {
        match (
            self.cells,
            self.layer.encoding.as_deref().unwrap_or_default(),
        ) {
            (Cells::Numbers(numbers), _) => self.walk(numbers.iter().copied().map(Ok), visit),
            (Cells::Text(text), "csv") => {
                self.walk(text.trim().split_terminator(',').map(from_digits), visit)
            }
            (Cells::Text(text), "base64") => {
                let bytes = from_base64(text)?;
                let mut numbers = BufReader::new(self.decompress(&bytes)?);
                self.walk(std::iter::from_fn(|| next_number(&mut numbers)), visit)
            }
            (_, encoding) => Err(unknown("encoding", encoding)),
        }
    }

    fn decompress<'a>(&self, bytes: &'a [u8]) -> Result<Box<dyn Read + 'a>> {
        Ok(
            match self.layer.compression.as_deref().unwrap_or_default() {
                "" => Box::new(bytes),
                "gzip" => Box::new(flate2::bufread::GzDecoder::new(bytes)),
                "zlib" => Box::new(flate2::bufread::ZlibDecoder::new(bytes)),
                "zstd" => {
                    Box::new(ruzstd::decoding::StreamingDecoder::new(bytes).map_err(damaged)?)
                }
                other => return Err(unknown("compression", other)),
            },
        )
    }

    fn walk(
        &self,
        mut cells: impl Iterator<Item = Result<u32>>,
        mut visit: impl FnMut([i64; 2], u32) -> Result<()>,
    ) -> Result<()> {
        let [width, height] = self.area.size();
        let miscounted = |how| {
            Error::damaged(
                "layer",
                &format!("it has too {how} cells for {width}×{height}"),
            )
        };
        for y in self.area.rows.clone().take_while(|_| width > 0) {
            for x in self.area.columns.clone() {
                match cells.next().ok_or_else(|| miscounted("few"))?? {
                    0 => {}
                    cell => visit([x, y], cell)?,
                }
            }
        }
        cells
            .next()
            .transpose()?
            .map_or(Ok(()), |_| Err(miscounted("many")))
    }
}

fn from_digits(digits: &str) -> Result<u32> {
    digits
        .trim_ascii()
        .parse()
        .map_err(|_| Error::damaged("layer", "a cell is not a tile's number"))
}

fn next_number(bytes: &mut impl io::BufRead) -> Option<Result<u32>> {
    let mut number = [0; 4];
    match bytes.fill_buf() {
        Ok([]) => None,
        Ok(_) => Some(
            bytes
                .read_exact(&mut number)
                .map(|()| u32::from_le_bytes(number))
                .map_err(damaged),
        ),
        Err(cause) => Some(Err(damaged(cause))),
    }
}

fn damaged(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::damaged_by("layer", cause)
}
