//! The tags of a TIFF's first picture.

use std::io::{Read, Seek, SeekFrom};

use crate::picture::reader::Reader;
use vastmap_core::base::error::{Error, Result};

const BIG_TIFF: u64 = 43;
const MOST_ENTRIES: u64 = 4096;
/// Enough for the tiles of any picture that fits on a disk.
const MOST_VALUES: u64 = 1 << 26;

#[derive(Clone, Copy)]
pub(super) enum Tag {
    Width = 256,
    Height = 257,
    BitsPerSample = 258,
    Compression = 259,
    Photometric = 262,
    FillOrder = 266,
    StripOffsets = 273,
    Orientation = 274,
    SamplesPerPixel = 277,
    RowsPerStrip = 278,
    StripByteCounts = 279,
    PlanarConfiguration = 284,
    FaxOptions = 292,
    Predictor = 317,
    ColorMap = 320,
    TileWidth = 322,
    TileHeight = 323,
    TileOffsets = 324,
    TileByteCounts = 325,
    ExtraSamples = 338,
    SampleFormat = 339,
    JpegTables = 347,
    Subsampling = 530,
    IccProfile = 34675,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ByteOrder {
    Little,
    Big,
}

struct Entry {
    tag: u64,
    /// The bytes of one value.
    width: usize,
    count: u64,
    /// The values if they fit, and else their offset.
    field: Vec<u8>,
}

pub(super) struct Directory {
    file: Reader,
    pub(super) order: ByteOrder,
    entries: Vec<Entry>,
}

impl ByteOrder {
    pub(super) fn number(self, bytes: &[u8]) -> u64 {
        let push = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        match self {
            Self::Big => bytes.iter().fold(0, push),
            Self::Little => bytes.iter().rfold(0, push),
        }
    }
}

impl Directory {
    pub(super) fn read(mut file: Reader) -> Result<Self> {
        let header = read_at(&mut file, 0, 4)?;
        let order = if header[0] == b'M' {
            ByteOrder::Big
        } else {
            ByteOrder::Little
        };
        let is_big = order.number(&header[2..]) == BIG_TIFF;
        let offset_width: u64 = if is_big { 8 } else { 4 };
        let count_width = if is_big { 8 } else { 2 };

        let start = order.number(&read_at(&mut file, offset_width, offset_width)?);
        let count = order.number(&read_at(&mut file, start, count_width)?);
        if count > MOST_ENTRIES {
            return Err(damaged("its list of tags is not valid"));
        }
        let entry_width = 4 + 2 * offset_width;
        let list = read_at(&mut file, start + count_width, count * entry_width)?;
        let entries = list.chunks(entry_width as usize).map(|bytes| {
            let (count, field) = bytes[4..].split_at(offset_width as usize);
            Entry {
                tag: order.number(&bytes[..2]),
                width: width_of_type(order.number(&bytes[2..4])),
                count: order.number(count),
                field: field.to_vec(),
            }
        });
        Ok(Self {
            file,
            order,
            entries: entries.collect(),
        })
    }

    pub(super) fn file_length(&self) -> u64 {
        self.file.length
    }

    pub(super) fn into_file(self) -> Reader {
        self.file
    }

    /// A tag's first value.
    pub(super) fn number(&mut self, tag: Tag) -> Result<Option<u64>> {
        Ok(self.numbers(tag)?.first().copied())
    }

    /// A tag's values; none if it is absent.
    pub(super) fn numbers(&mut self, tag: Tag) -> Result<Vec<u64>> {
        let width = self.entry(tag).map_or(1, |entry| entry.width);
        let bytes = self.bytes(tag)?.unwrap_or_default();
        Ok(bytes
            .chunks(width)
            .map(|value| self.order.number(value))
            .collect())
    }

    pub(super) fn bytes(&mut self, tag: Tag) -> Result<Option<Vec<u8>>> {
        let Some(entry) = self.entry(tag) else {
            return Ok(None);
        };
        if entry.count > MOST_VALUES {
            return Err(damaged("a tag has too many values"));
        }
        let length = entry.count * entry.width as u64;
        if let Some(inline) = entry.field.get(..length as usize) {
            return Ok(Some(inline.to_vec()));
        }
        let start = self.order.number(&entry.field);
        read_at(&mut self.file, start, length).map(Some)
    }

    fn entry(&self, tag: Tag) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.tag == tag as u64)
    }
}

fn width_of_type(code: u64) -> usize {
    match code {
        3 | 8 => 2,
        4 | 9 | 11 | 13 => 4,
        5 | 10 | 12 | 16..=18 => 8,
        _ => 1,
    }
}

fn read_at(file: &mut Reader, start: u64, length: u64) -> Result<Vec<u8>> {
    if start.saturating_add(length) > file.length {
        return Err(damaged("its tags run past the end of the file"));
    }
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn damaged(cause: &str) -> Error {
    Error::damaged("TIFF", cause)
}

pub(super) fn unreadable(what: &str) -> Error {
    Error::unsupported(format!(
        "a TIFF with {what} is not read; save it as 8-bit RGB with LZW or deflate"
    ))
}
