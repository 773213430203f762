//! A layer's pixels: tiles of 64×64 in no order, each stored as it is or as planes of bytes under LZF. One row of tiles is held.

use std::io::{self, BufRead, Read};
use std::rc::Rc;

use crate::picture::{Reader, Section};
use crate::scene::area::{Area, indices, overlap};
use crate::scene::zipped::Entry;
use vastmap_core::base::error::{Error, Result};

const SIDE: usize = 64;
const LONGEST_LINE: u64 = 80;
/// The index of a layer that covers 262,144² px.
const MOST_TILES: u64 = 1 << 24;

/// Where each tile of a layer lies, in the picture and in its file.
pub(super) struct Index {
    entry: Entry,
    pixel_bytes: usize,
    /// From the top down.
    tiles: Vec<Tile>,
    pub(super) area: Area,
}

struct Tile {
    corner: [i64; 2],
    start: u64,
    length: u64,
}

/// Reads the rows of an area, from its top.
pub(super) struct Rows {
    index: Rc<Index>,
    file: Section,
    area: Area,
    /// What is where no tile is.
    background: Vec<u8>,
    /// The tiles that have been passed, and the corners and pixels of those that the next row may cross.
    passed: usize,
    held: Vec<([i64; 2], Vec<u8>)>,
}

fn damaged(cause: &str) -> Error {
    Error::damaged("Krita layer", cause)
}

impl Index {
    /// Tiles are moved by `offset`, and those that then lie off the `canvas` are left out.
    pub(super) fn read(
        entry: Entry,
        pixel_bytes: usize,
        offset: [i64; 2],
        canvas: &Area,
    ) -> Result<Self> {
        let mut file = entry.reader();
        for expected in [
            "VERSION 2",
            "TILEWIDTH 64",
            "TILEHEIGHT 64",
            &format!("PIXELSIZE {pixel_bytes}"),
        ] {
            if line(&mut file)? != expected {
                return Err(Error::unsupported(
                    "a layer's pixels are in an unknown form; save the file again in Krita 3 or later",
                ));
            }
        }
        let count = line(&mut file)?
            .strip_prefix("DATA ")
            .and_then(|count| count.parse::<u64>().ok());
        let count = count
            .filter(|count| *count <= MOST_TILES)
            .ok_or_else(|| damaged("its number of tiles is impossible"))?;
        let mut tiles = Vec::new();
        let mut area = Area::default();
        for _ in 0..count {
            let (corner, length) =
                tile_header(&line(&mut file)?).ok_or_else(|| damaged("a tile has no header"))?;
            if length > (2 * SIDE * SIDE * pixel_bytes) as u64 {
                return Err(damaged("a tile is longer than it can be"));
            }
            let start = io::Seek::stream_position(&mut file)?;
            if io::copy(&mut file.by_ref().take(length), &mut io::sink())? < length {
                return Err(damaged("it ends early"));
            }
            let own = Area::new(corner, [SIDE as i64; 2]).moved(offset);
            if !own.within(canvas).is_empty() {
                area = area.joined(own.within(canvas));
                tiles.push(Tile {
                    corner: own.corner(),
                    start,
                    length,
                });
            }
        }
        tiles.sort_unstable_by_key(|tile| [tile.corner[1], tile.corner[0]]);
        tiles.dedup_by_key(|tile| tile.corner);
        Ok(Self {
            entry,
            pixel_bytes,
            tiles,
            area,
        })
    }

    /// What reading its rows holds.
    pub(super) fn bytes(&self) -> u64 {
        let tile_rows = self.tiles.chunk_by(|a, b| a.corner[1] == b.corner[1]);
        let widest = tile_rows.map(<[Tile]>::len).max().unwrap_or(0);
        self.entry
            .seekable_bytes()
            .saturating_add(((widest + 3) * SIDE * SIDE * self.pixel_bytes) as u64)
    }

    fn decode(&self, tile: &Tile, file: &Section) -> Result<Vec<u8>> {
        let mut stored = Vec::new();
        file.part(tile.start, tile.length)
            .ok_or_else(|| damaged("it ends early"))?
            .read_to_end(&mut stored)?;
        let length = SIDE * SIDE * self.pixel_bytes;
        match stored.split_first() {
            Some((0, pixels)) if pixels.len() == length => Ok(pixels.to_vec()),
            Some((1, packed)) => {
                let planes = lzf::decompress(packed, length)
                    .ok()
                    .filter(|planes| planes.len() == length);
                let planes = planes.ok_or_else(|| damaged("a tile does not unpack"))?;
                let mut pixels = vec![0; length];
                for (byte, plane) in planes.chunks_exact(SIDE * SIDE).enumerate() {
                    for (pixel, value) in pixels.chunks_exact_mut(self.pixel_bytes).zip(plane) {
                        pixel[byte] = *value;
                    }
                }
                Ok(pixels)
            }
            _ => Err(damaged("a tile has the wrong length")),
        }
    }
}

fn line(file: &mut Reader) -> Result<String> {
    let mut line = String::new();
    file.take(LONGEST_LINE)
        .read_line(&mut line)
        .map_err(|cause| Error::damaged_by("Krita layer", cause))?;
    Ok(line.trim_end().to_owned())
}

/// From `x,y,LZF,length`.
fn tile_header(line: &str) -> Option<([i64; 2], u64)> {
    let [x, y, "LZF", length] = line.split(',').collect::<Vec<_>>()[..] else {
        return None;
    };
    let corner = [x.parse::<i32>().ok()?, y.parse().ok()?].map(i64::from);
    corner
        .iter()
        .all(|place| place % SIDE as i64 == 0)
        .then_some((corner, length.parse().ok()?))
}

impl Rows {
    pub(super) fn new(index: Rc<Index>, area: Area, background: Vec<u8>) -> Result<Self> {
        Ok(Self {
            file: index.entry.seekable()?,
            index,
            area,
            background,
            passed: 0,
            held: Vec::new(),
        })
    }

    pub(super) fn read(&mut self, row: &mut [u8]) -> Result<()> {
        let y = self.area.rows.start;
        self.area.rows.start += 1;
        self.held.retain(|(corner, _)| y < corner[1] + SIDE as i64);
        while let Some(tile) = self
            .index
            .tiles
            .get(self.passed)
            .filter(|tile| tile.corner[1] <= y)
        {
            self.held
                .push((tile.corner, self.index.decode(tile, &self.file)?));
            self.passed += 1;
        }
        let bytes = self.index.pixel_bytes;
        for pixel in row.chunks_exact_mut(bytes) {
            pixel.copy_from_slice(&self.background);
        }
        for ([left, top], pixels) in &self.held {
            let columns = overlap(&self.area.columns, &(*left..left + SIDE as i64));
            let (from, to) = (
                indices(&columns, *left),
                indices(&columns, self.area.columns.start),
            );
            let source = &pixels[(y - top) as usize * SIDE * bytes..];
            row[to.start * bytes..to.end * bytes]
                .copy_from_slice(&source[from.start * bytes..from.end * bytes]);
        }
        Ok(())
    }
}
