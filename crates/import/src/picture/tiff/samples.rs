//! From one decompressed row to samples of 8 or 16 bits.

use super::directory::{ByteOrder, Directory, Tag, unreadable};
use crate::picture::stored::Depth;
use vastmap_core::base::error::Result;

#[derive(Clone, Copy, PartialEq)]
enum Predictor {
    None,
    /// Each sample is the difference from the one to its left.
    Horizontal,
    /// The row holds the samples' highest bytes, then the next, and so on, and each byte is a difference.
    FloatingPoint,
}

#[derive(Clone, Copy)]
pub(super) struct Coding {
    pub(super) bits: usize,
    is_float: bool,
    order: ByteOrder,
    predictor: Predictor,
}

impl Coding {
    pub(super) fn read(directory: &mut Directory, takes_predictor: bool) -> Result<Self> {
        let all_bits = directory.numbers(Tag::BitsPerSample)?;
        let bits = all_bits.first().copied().unwrap_or(1);
        let samples = directory.number(Tag::SamplesPerPixel)?.unwrap_or(1) as usize;
        if all_bits.iter().take(samples).any(|other| *other != bits) {
            return Err(unreadable("samples of different depths"));
        }
        let is_float = match (directory.number(Tag::SampleFormat)?.unwrap_or(1), bits) {
            (1 | 4, 1..=16 | 24 | 32 | 64) => false,
            (3, 16 | 32 | 64) => true,
            (2, _) => return Err(unreadable("signed samples")),
            (5 | 6, _) => return Err(unreadable("complex samples")),
            _ => return Err(unreadable(&format!("{bits}-bit samples of this kind"))),
        };
        let predictor = match directory
            .number(Tag::Predictor)?
            .filter(|_| takes_predictor)
        {
            None | Some(0 | 1) => Predictor::None,
            Some(2) if bits % 8 == 0 => Predictor::Horizontal,
            Some(3) if is_float => Predictor::FloatingPoint,
            Some(other) => {
                return Err(unreadable(&format!(
                    "predictor {other} on {bits}-bit samples"
                )));
            }
        };
        Ok(Self {
            bits: bits as usize,
            is_float,
            order: directory.order,
            predictor,
        })
    }

    pub(super) fn depth(self) -> Depth {
        if self.bits <= 8 {
            Depth::Eight
        } else {
            Depth::Sixteen
        }
    }

    /// Fills `samples`, scaled to the whole range of their depth. A pixel has `step` of them in this row.
    pub(super) fn unpack(self, row: &mut [u8], step: usize, samples: &mut [u8]) {
        if self.predictor == Predictor::FloatingPoint {
            add_left_bytes(row, step);
            return self.gather_floats(row, samples);
        }
        match self.bits {
            8 => {
                if self.predictor == Predictor::Horizontal {
                    add_left_bytes(row, step);
                }
                samples.copy_from_slice(&row[..samples.len()]);
            }
            16 | 24 | 32 | 64 => self.unpack_wide(row, step, samples),
            _ => self.unpack_bits(row, samples),
        }
    }

    fn unpack_wide(self, row: &[u8], step: usize, samples: &mut [u8]) {
        let mask = u64::MAX >> (64 - self.bits);
        let mut left = vec![0u64; step];
        let stored = row.chunks_exact(self.bits / 8).zip((0..step).cycle());
        for (sample, (bytes, channel)) in samples.as_chunks_mut().0.iter_mut().zip(stored) {
            let mut value = self.order.number(bytes);
            if self.predictor == Predictor::Horizontal {
                value = value.wrapping_add(left[channel]) & mask;
                left[channel] = value;
            }
            *sample = self.to_sixteen(value).to_be_bytes();
        }
    }

    fn gather_floats(self, row: &[u8], samples: &mut [u8]) {
        let count = row.len() / (self.bits / 8);
        for (index, sample) in samples.as_chunks_mut().0.iter_mut().enumerate() {
            let bytes = row[index..].iter().step_by(count);
            let value = bytes.fold(0, |value, byte| value << 8 | u64::from(*byte));
            *sample = self.to_sixteen(value).to_be_bytes();
        }
    }

    /// Samples that are not whole bytes are packed from the highest bit, whatever the byte order.
    fn unpack_bits(self, row: &[u8], samples: &mut [u8]) {
        let most = (1u32 << self.bits) - 1;
        let mut bytes = row.iter();
        let mut pending = 0u32;
        let mut pending_bits = 0;
        for sample in samples.chunks_exact_mut(self.depth().bytes()) {
            while pending_bits < self.bits {
                pending = pending << 8 | u32::from(bytes.next().copied().unwrap_or(0));
                pending_bits += 8;
            }
            pending_bits -= self.bits;
            let value = pending >> pending_bits & most;
            match sample {
                [byte] => *byte = ((value * 255 + most / 2) / most) as u8,
                _ => sample
                    .copy_from_slice(&(((value * 65535 + most / 2) / most) as u16).to_be_bytes()),
            }
        }
    }

    fn to_sixteen(self, value: u64) -> u16 {
        if !self.is_float {
            return (value >> (self.bits - 16)) as u16;
        }
        let share = match self.bits {
            16 => half::f16::from_bits(value as u16).to_f64(),
            32 => f64::from(f32::from_bits(value as u32)),
            _ => f64::from_bits(value),
        };
        (share * 65535.0 + 0.5) as u16
    }
}

fn add_left_bytes(row: &mut [u8], step: usize) {
    match step {
        1 => add_left_pixels::<1>(row),
        3 => add_left_pixels::<3>(row),
        4 => add_left_pixels::<4>(row),
        _ => {
            for index in step..row.len() {
                row[index] = row[index].wrapping_add(row[index - step]);
            }
        }
    }
}

/// With the width of a pixel known, the sum stays in registers.
fn add_left_pixels<const STEP: usize>(row: &mut [u8]) {
    let mut left = [0u8; STEP];
    for pixel in row.as_chunks_mut::<STEP>().0 {
        left = std::array::from_fn(|index| left[index].wrapping_add(pixel[index]));
        *pixel = left;
    }
}
