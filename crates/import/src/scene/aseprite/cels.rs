//! A cel's rows: of its own pixels, or of the tiles that it names.

use std::io::{Cursor, Read};
use std::rc::Rc;

use flate2::bufread::ZlibDecoder;

use super::document::{Cel, Palette, Tileset, damaged};
use crate::scene::area::Area;
use crate::scene::blend::{self, Color};
use crate::scene::painting::{NextRow, Plane};
use vastmap_core::base::error::{Error, Result};

const INFLATER_BYTES: u64 = 64 << 10;
/// Deflate makes nothing smaller by more than this.
const BEST_RATIO: u64 = 1032;

const MIRRORED: u32 = 1 << 31;
const UPSIDE_DOWN: u32 = 1 << 30;
const TRANSPOSED: u32 = 1 << 29;

/// From a pixel's bytes to its colour.
#[derive(Clone)]
pub(super) struct Colors {
    pub(super) pixel_bytes: usize,
    pub(super) palette: Rc<Palette>,
    /// `None` on the background layer, where every index is a colour.
    pub(super) transparent_index: Option<u8>,
}

impl Colors {
    fn of(&self, pixel: &[u8]) -> Color {
        blend::from_bytes(match *pixel {
            [red, green, blue, alpha] => [red, green, blue, alpha],
            [grey, alpha] => [grey, grey, grey, alpha],
            [index] if Some(index) != self.transparent_index => self.palette[usize::from(index)],
            _ => [0; 4],
        })
    }
}

pub(super) fn pixels(cel: Cel, colors: Colors) -> Result<Plane> {
    let row_bytes = usize::from(cel.size[0]) * colors.pixel_bytes;
    check_length(&cel.data, row_bytes as u64 * u64::from(cel.size[1]))?;
    let area = Area::new(cel.corner, cel.size.map(i64::from));
    Ok(Plane::new(
        area,
        INFLATER_BYTES + row_bytes as u64,
        move || {
            let (mut data, colors) = (reader(&cel.data, cel.is_compressed), colors.clone());
            let mut row = vec![0; row_bytes];
            Ok(Box::new(move |target| {
                data.read_exact(&mut row).map_err(failed)?;
                for (color, pixel) in target.iter_mut().zip(row.chunks_exact(colors.pixel_bytes)) {
                    *color = colors.of(pixel);
                }
                Ok(())
            }))
        },
    ))
}

/// What lies off the `canvas` is left out.
pub(super) fn tiles(cel: Cel, tileset: Tileset, colors: Colors, canvas: &Area) -> Result<Plane> {
    let tile_size = tileset.tile_size.map(i64::from);
    let whole = Area::new(
        cel.corner,
        [0, 1].map(|axis| i64::from(cel.size[axis]) * tile_size[axis]),
    );
    let area = whole.within(canvas);
    let tileset_bytes = (tile_size[0] * tile_size[1]) as u64 * colors.pixel_bytes as u64;
    let tileset_bytes = tileset_bytes.saturating_mul(tileset.count.into());
    check_length(&tileset.data, tileset_bytes)?;
    check_length(
        &cel.data,
        4 * u64::from(cel.size[0]) * u64::from(cel.size[1]),
    )?;
    let bytes = tileset_bytes + INFLATER_BYTES + 4 * u64::from(cel.size[0]);
    let first = area.moved(cel.corner.map(|place| -place)).corner();
    Ok(Plane::new(area, bytes, move || {
        let mut sheet = vec![0; tileset_bytes as usize];
        reader(&tileset.data, true)
            .read_exact(&mut sheet)
            .map_err(failed)?;
        Ok(tile_rows(&cel, sheet, tile_size, colors.clone(), first))
    }))
}

/// `first` is the pixel of the cel at which the rows begin.
fn tile_rows(
    cel: &Cel,
    sheet: Vec<u8>,
    [width, height]: [i64; 2],
    colors: Colors,
    [left, mut y]: [i64; 2],
) -> NextRow {
    let mut data = reader(&cel.data, cel.is_compressed);
    let mut cells = vec![[0; 4]; cel.size[0].into()];
    let mut rows_read = 0;
    Box::new(move |target| {
        while rows_read <= y / height {
            data.read_exact(cells.as_flattened_mut()).map_err(failed)?;
            rows_read += 1;
        }
        for (x, color) in (left..).zip(target) {
            let cell = u32::from_le_bytes(cells[(x / width) as usize]);
            let across = if cell & MIRRORED == 0 {
                x % width
            } else {
                width - 1 - x % width
            };
            let down = if cell & UPSIDE_DOWN == 0 {
                y % height
            } else {
                height - 1 - y % height
            };
            let [across, down] = if cell & TRANSPOSED == 0 {
                [across, down]
            } else {
                [down, across]
            };
            let tile = i64::from(cell & (TRANSPOSED - 1));
            let start = ((tile * height + down) * width + across) as usize * colors.pixel_bytes;
            let pixel = sheet
                .get(start..start + colors.pixel_bytes)
                .filter(|_| across < width && down < height);
            *color = pixel.map_or([0.0; 4], |pixel| colors.of(pixel));
        }
        y += 1;
        Ok(())
    })
}

/// Refuses a size that its data cannot have, before anything is allocated for it.
fn check_length(data: &[u8], unpacked: u64) -> Result<()> {
    if unpacked > data.len() as u64 * BEST_RATIO {
        return Err(damaged("a cel or a tileset has too few pixels"));
    }
    Ok(())
}

fn reader(data: &Rc<[u8]>, is_compressed: bool) -> Box<dyn Read> {
    let data = Cursor::new(data.clone());
    if is_compressed {
        Box::new(ZlibDecoder::new(data))
    } else {
        Box::new(data)
    }
}

fn failed(cause: std::io::Error) -> Error {
    Error::damaged_by("Aseprite file", cause)
}
