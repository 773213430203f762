//! Inflates a zlib stream of known length, piece by piece.

use std::io::{self, Read};

use fearless_simd::Level;

use super::alphabet::FARTHEST;
use super::header::{self, Lengths, bad_code};
use super::input::{Input, cut_short};
use super::steps::{Codes, Tables};
use super::symbols::{Burst, OVERSHOOT};
use crate::base::simd::with_vectors;

/// The most that is inflated before the window slides.
const WINDOW_BYTES: usize = 4 * FARTHEST;

enum Block {
    BeforeStream,
    Ended,
    Stored { left: usize },
    Coded(Box<Codes>),
}

/// It stops when it has the bytes that it was promised. The checksum after them is not read.
pub struct Inflater<R> {
    level: Level,
    input: Input<R>,
    block: Block,
    is_last_block: bool,
    tables: Tables,
    window: Vec<u8>,
    /// How much of the window is inflated, and how much of that has been handed out.
    written: usize,
    served: usize,
    bytes_left: u64,
}

impl<R: Read> Inflater<R> {
    pub fn new(level: Level, source: R, length: u64) -> Self {
        Self {
            level,
            input: Input::new(source),
            block: Block::BeforeStream,
            is_last_block: false,
            tables: Tables::new(),
            window: vec![0; length.min(WINDOW_BYTES as u64) as usize + OVERSHOOT],
            written: 0,
            served: 0,
            bytes_left: length,
        }
    }

    pub fn source(&mut self) -> &mut R {
        &mut self.input.source
    }

    pub fn fill(&mut self, mut target: &mut [u8]) -> io::Result<()> {
        while !target.is_empty() {
            if self.served == self.written {
                self.advance()?;
            }
            let ready = &self.window[self.served..self.written];
            let (part, rest) = target.split_at_mut(ready.len().min(target.len()));
            part.copy_from_slice(&ready[..part.len()]);
            self.served += part.len();
            target = rest;
        }
        Ok(())
    }

    /// Reads a header, or inflates what it can of a block.
    fn advance(&mut self) -> io::Result<()> {
        if self.bytes_left == 0 {
            return Err(cut_short());
        }
        if self.written >= WINDOW_BYTES {
            let oldest = self.written - FARTHEST;
            self.window.copy_within(oldest..self.written, 0);
            self.written = FARTHEST;
            self.served = FARTHEST;
        }
        self.input.top_up()?;
        let room = self.bytes_left.min((WINDOW_BYTES - self.written) as u64);
        let outcome = self.decode(room as usize);
        // Whatever else is wrong with the zeros after the end, this is the cause.
        self.input.check()?;
        let gained = (self.written - self.served) as u64;
        self.bytes_left = self.bytes_left.saturating_sub(gained);
        outcome
    }

    fn decode(&mut self, room: usize) -> io::Result<()> {
        match &mut self.block {
            Block::BeforeStream => {
                header::read_zlib(&mut self.input)?;
                self.block = Block::Ended;
            }
            Block::Ended if self.is_last_block => return Err(cut_short()),
            Block::Ended => self.block = self.begin_block()?,
            Block::Stored { left: 0 } => self.block = Block::Ended,
            Block::Stored { left } => {
                let bytes = self.input.take_bytes(room.min(*left))?;
                self.window[self.written..][..bytes.len()].copy_from_slice(bytes);
                self.written += bytes.len();
                *left -= bytes.len();
            }
            Block::Coded(codes) => {
                let burst = Burst {
                    tables: &self.tables,
                    codes,
                    input: &self.input.bytes,
                    bits: self.input.bits,
                    input_limit: self.input.limit(),
                    window: &mut self.window,
                    written: self.written,
                    window_limit: self.written + room,
                };
                let has_ended;
                (self.input.bits, self.written, has_ended) = with_vectors!(self.level, simd => {
                    // As a local it stays in registers.
                    let mut burst = burst;
                    let has_ended = burst.run(simd);
                    (burst.bits, burst.written, has_ended)
                });
                if has_ended? {
                    self.block = Block::Ended;
                }
            }
        }
        Ok(())
    }

    fn begin_block(&mut self) -> io::Result<Block> {
        self.is_last_block = self.input.take(1) == 1;
        let lengths = match self.input.take(2) {
            0 => {
                let left = header::read_stored(&mut self.input)?;
                return Ok(Block::Stored { left });
            }
            1 => Lengths::fixed(),
            2 => Lengths::read(&mut self.input)?,
            _ => return Err(bad_code()),
        };
        let codes = Codes::new(&lengths)?;
        self.tables.fill(&codes, &lengths);
        Ok(Block::Coded(Box::new(codes)))
    }
}
