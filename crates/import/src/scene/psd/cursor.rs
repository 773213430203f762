//! Reads a Photoshop file's big-endian fields, and the sections that they give the lengths of.

use std::io::{Read, Seek, SeekFrom};

use crate::picture::Section;
use vastmap_core::base::error::{Error, Result};

/// The most that is read of one profile, name or description.
const LARGEST_BLOCK: u64 = 64 << 20;
/// The blocks whose length takes eight bytes in a large document.
const WIDE_BLOCKS: [&[u8; 4]; 21] = [
    b"LMsk", b"Lr16", b"Lr32", b"Layr", b"Mt16", b"Mt32", b"Mtrn", b"Alph", b"FMsk", b"lnk2",
    b"lnk3", b"lnkE", b"FEid", b"FXid", b"FELS", b"PxSD", b"pths", b"extd", b"extn", b"cinf",
    b"artd",
];

pub(super) type Key = [u8; 4];

#[derive(Clone)]
pub(super) struct Cursor {
    section: Section,
    position: u64,
    /// Whether the file is a PSB.
    pub(super) is_large: bool,
}

pub(super) fn damaged(cause: &str) -> Error {
    Error::damaged("Photoshop file", cause)
}

pub(super) fn cut_short() -> Error {
    damaged("a part of it ends early")
}

impl Cursor {
    pub(super) fn new(section: Section) -> Self {
        Self {
            section,
            position: 0,
            is_large: false,
        }
    }

    pub(super) fn left(&self) -> u64 {
        self.section.len() - self.position
    }

    pub(super) fn take(&mut self, length: u64) -> Result<Self> {
        let section = self
            .section
            .part(self.position, length)
            .ok_or_else(cut_short)?;
        self.position += length;
        Ok(Self {
            is_large: self.is_large,
            ..Self::new(section)
        })
    }

    pub(super) fn into_rest(mut self) -> Result<Section> {
        self.take(self.left()).map(|rest| rest.section)
    }

    pub(super) fn into_bytes(self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.into_rest()?
            .take(LARGEST_BLOCK)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub(super) fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        if self.left() < N as u64 {
            return Err(cut_short());
        }
        let mut bytes = [0; N];
        self.section.seek(SeekFrom::Start(self.position))?;
        self.section.read_exact(&mut bytes)?;
        self.position += N as u64;
        Ok(bytes)
    }

    pub(super) fn u8(&mut self) -> Result<u8> {
        self.bytes().map(u8::from_be_bytes)
    }

    pub(super) fn u16(&mut self) -> Result<u16> {
        self.bytes().map(u16::from_be_bytes)
    }

    pub(super) fn u32(&mut self) -> Result<u32> {
        self.bytes().map(u32::from_be_bytes)
    }

    /// A length that takes eight bytes in a large document.
    pub(super) fn wide_length(&mut self) -> Result<u64> {
        if self.is_large {
            self.bytes().map(u64::from_be_bytes)
        } else {
            self.u32().map(u64::from)
        }
    }

    /// What a length of four bytes comes before.
    pub(super) fn section(&mut self) -> Result<Self> {
        let length = self.u32()?;
        self.take(length.into())
    }

    pub(super) fn wide_section(&mut self) -> Result<Self> {
        let length = self.wide_length()?;
        self.take(length)
    }

    /// Skips the padding after `length` bytes, which the last of a list may lack.
    pub(super) fn pad(&mut self, length: u64, multiple: u64) {
        self.position += self.left().min(length.next_multiple_of(multiple) - length);
    }

    /// A string after a byte for its length.
    pub(super) fn short_string(&mut self, multiple: u64) -> Result<Self> {
        let length = u64::from(self.u8()?);
        let string = self.take(length)?;
        self.pad(1 + length, multiple);
        Ok(string)
    }

    /// The next of a list of tagged blocks. Writers differ in how they pad them.
    pub(super) fn block(&mut self) -> Result<Option<(Key, Self)>> {
        for _ in 0..4 {
            if self.left() < 12 {
                break;
            }
            let signature = self.bytes::<4>()?;
            if matches!(&signature, b"8BIM" | b"8B64") {
                let key = self.bytes()?;
                let block = if WIDE_BLOCKS.contains(&&key) || &signature == b"8B64" {
                    self.wide_section()?
                } else {
                    self.section()?
                };
                return Ok(Some((key, block)));
            }
            self.position -= 3;
        }
        if self.left() >= 12 && self.bytes()? != [0; 12] {
            return Err(damaged("a block has no signature"));
        }
        Ok(None)
    }
}
