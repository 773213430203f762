//! One channel of a square of texels, in the smallest form that suits its use.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::Arc;

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};

/// What the heap spends on an allocation, with its counts of references.
pub(super) const OVERHEAD: u64 = 32;
/// The lowest level that fits its codes to the data.
const LEVEL: u32 = 2;

thread_local! {
    // Making one takes longer than using it.
    static PACKER: RefCell<Compress> = RefCell::new(Compress::new(Compression::new(LEVEL), false));
    static UNPACKER: RefCell<Decompress> = RefCell::new(Decompress::new(false));
}

#[derive(Clone)]
pub(super) enum Plane {
    Flat(u8),
    Raw(Arc<[u8]>),
    /// A deflate stream of each value less the left and upper ones, plus the upper left one.
    Packed(Arc<[u8]>),
}

impl Plane {
    pub(super) fn new(values: &[u8]) -> Self {
        if values[1..] == values[..values.len() - 1] {
            Self::Flat(values[0])
        } else {
            Self::Raw(values.into())
        }
    }

    /// `None` unless the stream has exactly a square's values.
    pub(super) fn from_packed(stream: &[u8], side: usize) -> Option<Self> {
        inflate(stream, side * side).map(|_| Self::Packed(stream.into()))
    }

    pub(super) fn flat(&self) -> Option<u8> {
        match self {
            Self::Flat(value) => Some(*value),
            _ => None,
        }
    }

    pub(super) fn values(&self, side: usize) -> Cow<'_, [u8]> {
        match self {
            Self::Flat(value) => vec![*value; side * side].into(),
            Self::Raw(values) => values[..].into(),
            Self::Packed(stream) => {
                let residuals =
                    inflate(stream, side * side).expect("a stream is checked before it is kept");
                add_up(residuals, side).into()
            }
        }
    }

    pub(super) fn packed(&self, side: usize) -> Self {
        match self {
            Self::Raw(values) => Self::Packed(deflate(&residuals(values, side)).into()),
            _ => self.clone(),
        }
    }

    pub(super) fn heap_bytes(&self) -> u64 {
        match self {
            Self::Flat(_) => 0,
            Self::Raw(bytes) | Self::Packed(bytes) => OVERHEAD + bytes.len() as u64,
        }
    }
}

fn residuals(values: &[u8], side: usize) -> Vec<u8> {
    let mut residuals = values.to_vec();
    for (residual, above) in residuals[side..].iter_mut().zip(values) {
        *residual = residual.wrapping_sub(*above);
    }
    for row in residuals.chunks_mut(side) {
        for x in (1..side).rev() {
            row[x] = row[x].wrapping_sub(row[x - 1]);
        }
    }
    residuals
}

fn add_up(mut values: Vec<u8>, side: usize) -> Vec<u8> {
    let mut above: &[u8] = &[];
    for row in values.chunks_mut(side) {
        let mut sum = 0u8;
        for value in row.iter_mut() {
            sum = sum.wrapping_add(*value);
            *value = sum;
        }
        for (value, above) in row.iter_mut().zip(above) {
            *value = value.wrapping_add(*above);
        }
        above = row;
    }
    values
}

pub(super) fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut stream = Vec::with_capacity(2 * bytes.len());
    PACKER.with_borrow_mut(|packer| {
        packer.reset();
        let status = packer.compress_vec(bytes, &mut stream, FlushCompress::Finish);
        assert!(
            matches!(status, Ok(Status::StreamEnd)),
            "no stream is twice as long as its data"
        );
    });
    stream
}

pub(super) fn inflate(stream: &[u8], length: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length + 1);
    let status = UNPACKER.with_borrow_mut(|unpacker| {
        unpacker.reset(false);
        unpacker.decompress_vec(stream, &mut bytes, FlushDecompress::Finish)
    });
    (status.ok()? == Status::StreamEnd && bytes.len() == length).then_some(bytes)
}
