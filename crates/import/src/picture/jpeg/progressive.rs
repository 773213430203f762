//! Follows a progressive JPEG's scans without decoding them, to see that none is cut short. The decoder notices that in
//! a sequential file, but goes on with zeros in a progressive one.

use std::ops::RangeInclusive;

use super::entropy::{Bits, Stop, Table};

struct Component {
    id: u8,
    /// Its blocks in one unit of an interleaved scan, across and down.
    sampling: [usize; 2],
    /// For each block, a bit for each coefficient that is not zero, since refining those takes a bit each.
    nonzero: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Walker {
    size: [usize; 2],
    components: Vec<Component>,
    /// The four for DC, then the four for AC.
    tables: [Table; 8],
    restart_interval: usize,
}

/// One component's run of AC coefficients.
struct Band<'a> {
    coefficients: RangeInclusive<u32>,
    table: &'a Table,
    /// How many more blocks have nothing new in it.
    empty_blocks: u32,
}

impl Walker {
    /// Takes any segment but a scan's.
    pub(super) fn note(&mut self, marker: u8, segment: &[u8]) {
        let number = |high: u8, low: u8| usize::from(u16::from_be_bytes([high, low]));
        match (marker, segment) {
            (0xC2, [_, h1, h0, w1, w0, _, fields @ ..]) => {
                self.size = [number(*w1, *w0), number(*h1, *h0)];
                let components = fields
                    .as_chunks()
                    .0
                    .iter()
                    .take(4)
                    .map(|&[id, sampling, _]| Component {
                        id,
                        sampling: [sampling >> 4, sampling & 15]
                            .map(|factor| usize::from(factor.max(1))),
                        nonzero: Vec::new(),
                    });
                self.components = components.collect();
            }
            (0xC4, _) => self.read_tables(segment),
            (0xDD, [high, low]) => self.restart_interval = number(*high, *low),
            _ => {}
        }
    }

    /// Reads the scan that `header` starts.
    pub(super) fn walk(&mut self, header: &[u8], bits: &mut Bits<'_>) -> Result<(), Stop> {
        let [_, scanned @ .., first, last, precision] = header else {
            return Err(Stop::Invalid);
        };
        let is_refinement = precision >> 4 != 0;
        let mut parts = Vec::new();
        for &[id, tables] in scanned.as_chunks().0 {
            let index = self
                .components
                .iter()
                .position(|component| component.id == id);
            parts.push((index.ok_or(Stop::Invalid)?, usize::from(tables)));
        }
        match parts[..] {
            [_, ..] if *first == 0 => self.walk_dc(&parts, is_refinement, bits),
            [(index, tables)] if *last < 64 => {
                let blocks = self.blocks(self.components[index].sampling);
                let nonzero = &mut self.components[index].nonzero;
                let mut band = Band {
                    coefficients: u32::from(*first)..=u32::from(*last),
                    table: &self.tables[4 + (tables & 3)],
                    empty_blocks: 0,
                };
                if nonzero.is_empty() {
                    *nonzero = vec![0; blocks];
                }
                for (number, block) in nonzero.iter_mut().enumerate() {
                    if restarts_at(number, self.restart_interval) {
                        bits.restart()?;
                        band.empty_blocks = 0;
                    }
                    if is_refinement {
                        band.refine(block, bits)?
                    } else {
                        band.begin(block, bits)?
                    }
                }
                Ok(())
            }
            _ => Err(Stop::Invalid),
        }
    }

    fn walk_dc(
        &self,
        parts: &[(usize, usize)],
        is_refinement: bool,
        bits: &mut Bits<'_>,
    ) -> Result<(), Stop> {
        let units = match parts {
            [(index, _)] => self.blocks(self.components[*index].sampling),
            _ => self.blocks([1, 1]),
        };
        for unit in 0..units {
            if restarts_at(unit, self.restart_interval) {
                bits.restart()?;
            }
            for (index, tables) in parts {
                let [across, down] = self.components[*index].sampling;
                for _ in 0..if parts.len() > 1 { across * down } else { 1 } {
                    let length = if is_refinement {
                        1
                    } else {
                        bits.symbol(&self.tables[tables >> 4 & 3])?
                    };
                    bits.take(u32::from(length & 15))?;
                }
            }
        }
        Ok(())
    }

    /// Those of a component with this sampling.
    fn blocks(&self, sampling: [usize; 2]) -> usize {
        let [across, down] = [0, 1].map(|axis| {
            let finest = self
                .components
                .iter()
                .map(|other| other.sampling[axis])
                .max();
            (self.size[axis] * sampling[axis]).div_ceil(8 * finest.unwrap_or(1))
        });
        across * down
    }

    fn read_tables(&mut self, mut segment: &[u8]) {
        while let Some((&[kind, ref counts @ ..], rest)) = segment.split_first_chunk::<17>() {
            let total = counts.iter().map(|count| usize::from(*count)).sum();
            let Some((symbols, rest)) = rest.split_at_checked(total) else {
                return;
            };
            self.tables[usize::from((kind >> 4 & 1) * 4 + (kind & 3))] = Table {
                counts: *counts,
                symbols: symbols.to_vec(),
            };
            segment = rest;
        }
    }
}

fn restarts_at(unit: usize, interval: usize) -> bool {
    interval > 0 && unit > 0 && unit.is_multiple_of(interval)
}

impl Band<'_> {
    /// One block in the band's first scan.
    fn begin(&mut self, nonzero: &mut u64, bits: &mut Bits<'_>) -> Result<(), Stop> {
        let mut index = *self.coefficients.start();
        while self.empty_blocks == 0 && index <= *self.coefficients.end() {
            let Some((zeros, length)) = self.next_run(bits)? else {
                break;
            };
            index += zeros;
            bits.take(length)?;
            if length > 0 {
                *nonzero |= 1 << index.min(63);
            }
            index += 1;
        }
        self.empty_blocks = self.empty_blocks.saturating_sub(1);
        Ok(())
    }

    /// One block in a later scan.
    fn refine(&mut self, nonzero: &mut u64, bits: &mut Bits<'_>) -> Result<(), Stop> {
        let mut indices = self.coefficients.clone();
        while self.empty_blocks == 0 && !indices.is_empty() {
            let Some((mut zeros, length)) = self.next_run(bits)? else {
                break;
            };
            bits.take(length.min(1))?;
            for index in indices.by_ref() {
                if *nonzero >> index & 1 == 1 {
                    bits.take(1)?;
                } else if zeros > 0 {
                    zeros -= 1;
                } else {
                    *nonzero |= u64::from(length > 0) << index;
                    break;
                }
            }
        }
        let refined = indices.filter(|index| *nonzero >> index & 1 == 1);
        bits.take(refined.count() as u32)?;
        self.empty_blocks = self.empty_blocks.saturating_sub(1);
        Ok(())
    }

    /// The zeros before the next coefficient and its length in bits, or `None` where a run of empty blocks starts.
    fn next_run(&mut self, bits: &mut Bits<'_>) -> Result<Option<(u32, u32)>, Stop> {
        let symbol = u32::from(bits.symbol(self.table)?);
        let zeros = symbol >> 4;
        let length = symbol & 15;
        if length == 0 && zeros < 15 {
            self.empty_blocks = (1 << zeros) + bits.take(zeros)?;
            return Ok(None);
        }
        Ok(Some((zeros, length)))
    }
}
