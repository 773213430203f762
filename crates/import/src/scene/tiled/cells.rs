//! A tile layer's cells, in any of Tiled's encodings.

use std::io::{self, BufReader, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use crate::scene::area::Area;
use crate::scene::xml::Node;
use vastmap_core::base::error::{Error, Result};

/// The cells of a finite layer, or one chunk of an infinite one.
pub(super) struct Block<'a> {
    pub(super) area: Area,
    data: &'a Node,
    holder: &'a Node,
}

pub(super) fn blocks(layer: &Node) -> Result<Vec<Block<'_>>> {
    let Some(data) = layer.child("data") else {
        return Ok(Vec::new());
    };
    let whole = area_of(layer)?;
    let mut blocks = Vec::new();
    for holder in data.named("chunk") {
        let area = area_of(holder)?.moved(whole.corner());
        blocks.push(Block { area, data, holder });
    }
    if !data.cells.is_empty() || !data.text.trim().is_empty() {
        blocks.push(Block {
            area: whole,
            data,
            holder: data,
        });
    }
    Ok(blocks)
}

fn area_of(node: &Node) -> Result<Area> {
    let corner = [node.whole("x")?, node.whole("y")?];
    Ok(Area::new(
        corner,
        [node.whole("width")?, node.whole("height")?],
    ))
}

impl Block<'_> {
    /// Visits the cells that are not empty, row by row.
    pub(super) fn for_each(&self, visit: impl FnMut([i64; 2], u32) -> Result<()>) -> Result<()> {
        let text = self.holder.text.trim();
        match self.data.word("encoding") {
            _ if text.is_empty() => self.walk(self.holder.cells.iter().copied().map(Ok), visit),
            "csv" => self.walk(text.split_terminator(',').map(from_digits), visit),
            "base64" => {
                let bytes = from_base64(text)?;
                let mut numbers = BufReader::new(self.decompress(&bytes)?);
                self.walk(std::iter::from_fn(|| next_number(&mut numbers)), visit)
            }
            _ => Err(self.data.unusable("encoding")),
        }
    }

    fn decompress<'a>(&self, bytes: &'a [u8]) -> Result<Box<dyn Read + 'a>> {
        Ok(match self.data.word("compression") {
            "" => Box::new(bytes),
            "gzip" => Box::new(flate2::bufread::GzDecoder::new(bytes)),
            "zlib" => Box::new(flate2::bufread::ZlibDecoder::new(bytes)),
            "zstd" => Box::new(ruzstd::decoding::StreamingDecoder::new(bytes).map_err(damaged)?),
            _ => return Err(self.data.unusable("compression")),
        })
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

pub(super) fn from_base64(text: &str) -> Result<Vec<u8>> {
    let letters: String = text.split_ascii_whitespace().collect();
    let bytes = STANDARD_PAD_INDIFFERENT.decode(letters);
    bytes.map_err(|cause| Error::damaged_by("Base64 data", cause))
}

fn damaged(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::damaged_by("layer", cause)
}
