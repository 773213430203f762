//! The rows of one channel.

use std::io::{self, BufReader, Read};

use flate2::bufread::ZlibDecoder;

use super::cursor::{Cursor, cut_short, damaged};
use crate::picture::{Depth, Section};
use vastmap_core::base::error::{Error, Result};

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) size: [u32; 2],
    pub(super) depth: Depth,
}

pub(super) struct Channel {
    coding: Coding,
    depth: Depth,
    row: Vec<u8>,
}

enum Coding {
    Plain(BufReader<Section>),
    RunLengths {
        lengths: Lengths,
        rows: BufReader<Section>,
        packed: Vec<u8>,
    },
    Zip {
        rows: Box<ZlibDecoder<BufReader<Section>>>,
        has_differences: bool,
    },
}

/// The stored length of each row.
struct Lengths {
    table: BufReader<Section>,
    bytes_each: usize,
}

impl Shape {
    fn row_bytes(self) -> usize {
        self.size[0] as usize * self.depth.bytes()
    }

    /// The most that a channel takes while it is read from `stored` bytes.
    pub(super) fn decoder_bytes(self, stored: u64) -> u64 {
        const INFLATER: u64 = 48 << 10;
        3 * self.row_bytes() as u64 + 2 * stored.min(Section::BUFFER_BYTES) + INFLATER
    }
}

impl Channel {
    /// `data` holds `count` channels, after the number of their compression.
    pub(super) fn open(mut data: Cursor, shape: Shape, index: usize, count: usize) -> Result<Self> {
        let rows = u64::from(shape.size[1]);
        let rows_before = index as u64 * rows;
        let row_bytes = shape.row_bytes() as u64;
        let coding = match data.u16()? {
            0 => {
                data.take(rows_before * row_bytes)?;
                Coding::Plain(data.take(rows * row_bytes)?.into_rest()?.buffered())
            }
            1 => {
                let bytes_each = if data.is_large { 4 } else { 2 };
                let table = data.take(count as u64 * rows * bytes_each as u64)?;
                let mut lengths = Lengths {
                    table: table.into_rest()?.buffered(),
                    bytes_each,
                };
                for _ in 0..rows_before {
                    data.take(lengths.next()?.into())?;
                }
                Coding::RunLengths {
                    lengths,
                    rows: data.into_rest()?.buffered(),
                    packed: Vec::new(),
                }
            }
            method @ (2 | 3) => {
                let mut rows = Box::new(ZlibDecoder::new(data.into_rest()?.buffered()));
                let mut before = rows.by_ref().take(rows_before * row_bytes);
                io::copy(&mut before, &mut io::sink()).map_err(failed)?;
                Coding::Zip {
                    rows,
                    has_differences: method == 3,
                }
            }
            _ => return Err(damaged("a channel's compression is unknown")),
        };
        Ok(Self {
            coding,
            depth: shape.depth,
            row: vec![0; shape.row_bytes()],
        })
    }

    pub(super) fn next(&mut self) -> Result<&[u8]> {
        let row = &mut self.row;
        match &mut self.coding {
            Coding::Plain(rows) => rows.read_exact(row).map_err(failed)?,
            Coding::RunLengths {
                lengths,
                rows,
                packed,
            } => {
                let length = lengths.next()? as usize;
                if length > 2 * row.len() + 2 {
                    return Err(damaged("a row is longer than it can be"));
                }
                packed.resize(length, 0);
                rows.read_exact(packed).map_err(failed)?;
                unpack(packed, row).ok_or_else(|| damaged("a row has the wrong length"))?;
            }
            Coding::Zip {
                rows,
                has_differences,
            } => {
                rows.read_exact(row).map_err(failed)?;
                if *has_differences {
                    add_up(row, self.depth);
                }
            }
        }
        Ok(row)
    }
}

impl Lengths {
    fn next(&mut self) -> Result<u32> {
        let mut bytes = [0; 4];
        self.table
            .read_exact(&mut bytes[4 - self.bytes_each..])
            .map_err(failed)?;
        Ok(u32::from_be_bytes(bytes))
    }
}

/// PackBits.
fn unpack(mut packed: &[u8], mut row: &mut [u8]) -> Option<()> {
    while !row.is_empty() {
        match usize::from(*packed.split_off_first()?) {
            head @ 0..128 => row
                .split_off_mut(..=head)?
                .copy_from_slice(packed.split_off(..=head)?),
            128 => {}
            head => row
                .split_off_mut(..257 - head)?
                .fill(*packed.split_off_first()?),
        }
    }
    Some(())
}

fn add_up(row: &mut [u8], depth: Depth) {
    let mut sum = 0u16;
    match depth {
        Depth::Eight => {
            for sample in row {
                sum = sum.wrapping_add((*sample).into());
                *sample = sum as u8;
            }
        }
        Depth::Sixteen => {
            for sample in row.as_chunks_mut().0 {
                sum = sum.wrapping_add(u16::from_be_bytes(*sample));
                *sample = sum.to_be_bytes();
            }
        }
    }
}

fn failed(cause: io::Error) -> Error {
    match cause.kind() {
        _ if cause.raw_os_error().is_some() => cause.into(),
        io::ErrorKind::UnexpectedEof => cut_short(),
        _ => Error::damaged_by("Photoshop file", cause),
    }
}
