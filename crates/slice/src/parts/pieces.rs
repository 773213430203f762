//! The pieces of the props' pictures. They wait in a file, so that a painting of any size can be cut up.

use std::fs::File;
use std::hash::Hash;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use lru::LruCache;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3;

use vastmap_core::base::color::alpha_range;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::{Image, Region, repeat_edges};
use vastmap_map::parts::props::PIECE_GUTTER;

/// Keeps equal pieces once. A piece is its picture and then its channels, each with the gutter.
pub(super) struct PieceStore {
    file: Mutex<File>,
    pieces: Vec<Stored>,
    numbers: FxHashMap<u128, u32>,
}

/// Its planes lie one below the other, as one QOI picture.
struct Stored {
    offset: u64,
    length: usize,
    size: [u32; 2],
}

/// With its gutter, and a further row or column where a side is odd, so that it halves by itself.
pub(super) fn padded_size(place: Region) -> [u32; 2] {
    [place.width, place.height].map(|side| (side + 2 * PIECE_GUTTER).next_multiple_of(2))
}

/// The piece at `place` of a picture of this size, which `row` gives by its rows.
pub(super) fn padded<'a>(size: [u32; 2], place: Region, row: impl Fn(u32) -> &'a [u8]) -> Image {
    let [width, height] = padded_size(place);
    let [left, top] = [place.x, place.y].map(|edge| PIECE_GUTTER.saturating_sub(edge));
    let [x, y] = [place.x + left - PIECE_GUTTER, place.y + top - PIECE_GUTTER];
    let inner = Region::new(
        left,
        top,
        (width - left).min(size[0] - x),
        (height - top).min(size[1] - y),
    );
    let mut piece = Image::new(width, height);
    for step in 0..inner.height {
        let source = &row(y + step)[4 * x as usize..][..4 * inner.width as usize];
        piece.row_mut(top + step)[4 * left as usize..][..source.len()].copy_from_slice(source);
    }
    repeat_edges::<4>(
        piece.pixels_mut(),
        width,
        inner,
        Region::new(0, 0, width, height),
    );
    piece
}

/// `None` if nothing of it is visible.
pub(super) fn cut(picture: &Image, place: Region) -> Option<Image> {
    let mut piece = padded(picture.size(), place, |y| picture.row(y));
    // So that props are equal whatever their files have under the transparency.
    piece
        .pixels_mut()
        .as_chunks_mut::<4>()
        .0
        .iter_mut()
        .filter(|pixel| pixel[3] == 0)
        .for_each(|pixel| *pixel = [0; 4]);
    (alpha_range(piece.pixels()).1 > 0).then_some(piece)
}

impl PieceStore {
    pub(super) fn new(scratch: &Path) -> io::Result<Self> {
        Ok(Self {
            file: tempfile::tempfile_in(scratch)?.into(),
            pieces: Vec::new(),
            numbers: FxHashMap::default(),
        })
    }

    pub(super) fn len(&self) -> usize {
        self.pieces.len()
    }

    pub(super) fn size(&self, number: u32) -> [u32; 2] {
        self.pieces[number as usize].size
    }

    /// Returns its number.
    pub(super) fn add(&mut self, planes: &[Image]) -> Result<u32> {
        let mut hasher = Xxh3::new();
        planes.hash(&mut hasher);
        if let Some(number) = self.numbers.get(&hasher.digest128()) {
            return Ok(*number);
        }
        let size = planes[0].size();
        let pixels = planes
            .iter()
            .map(Image::pixels)
            .collect::<Vec<_>>()
            .concat();
        let bytes =
            qoi::encode_to_vec(pixels, size[0], size[1] * planes.len() as u32).map_err(failed)?;
        let file = self.file.get_mut().unwrap_or_else(PoisonError::into_inner);
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(&bytes)?;
        let number = self.pieces.len() as u32;
        self.pieces.push(Stored {
            offset,
            length: bytes.len(),
            size,
        });
        self.numbers.insert(hasher.digest128(), number);
        Ok(number)
    }

    pub(super) fn get(&self, number: u32) -> Result<Vec<Image>> {
        let Stored {
            offset,
            length,
            size: [width, height],
        } = self.pieces[number as usize];
        let mut bytes = vec![0; length];
        {
            let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(&mut bytes)?;
        }
        let (_, pixels) = qoi::decode_to_vec(bytes).map_err(failed)?;
        pixels
            .chunks(4 * (width * height) as usize)
            .map(|plane| Image::from_pixels(width, height, plane.to_vec()))
            .collect()
    }
}

/// The pieces that were last read, up to some megabytes.
pub(super) struct PieceCache<'a> {
    store: &'a PieceStore,
    recent: LruCache<u32, Rc<[Image]>>,
    bytes: usize,
}

impl<'a> PieceCache<'a> {
    const MOST_BYTES: usize = 32 << 20;

    pub(super) fn new(store: &'a PieceStore) -> Self {
        Self {
            store,
            recent: LruCache::unbounded(),
            bytes: 0,
        }
    }

    pub(super) fn get(&mut self, number: u32) -> Result<Rc<[Image]>> {
        let bytes_of = |planes: &[Image]| planes.len() * planes[0].pixels().len();
        if let Some(known) = self.recent.get(&number) {
            return Ok(known.clone());
        }
        let planes: Rc<[Image]> = self.store.get(number)?.into();
        self.bytes += bytes_of(&planes);
        self.recent.put(number, planes.clone());
        while self.bytes > Self::MOST_BYTES
            && let Some((_, oldest)) = self.recent.pop_lru()
        {
            self.bytes -= bytes_of(&oldest);
        }
        Ok(planes)
    }
}

fn failed(cause: qoi::Error) -> Error {
    Error::damaged_by("temporary file", cause)
}
