//! LZW. Every string in its table is a piece of what has been decoded, so a code is one copy.

use std::io::{self, BufRead, Read};

const CLEAR: usize = 256;
const END: usize = 257;
const FIRST_STRING: usize = 258;
const CODES: usize = 1 << 12;
/// Strings are copied in pieces of this many bytes, past their ends.
const PIECE: usize = 16;
/// The decoded bytes start with each byte's own string.
const ALPHABET: usize = 256 + PIECE;
/// How much is decoded ahead of the reader.
const BATCH: usize = 16 << 10;

pub struct Lzw<R> {
    stored: R,
    /// Before TIFF 5, codes were packed from the lowest bit, and widened one code later.
    is_old: bool,
    state: State,
    strings: Box<[Piece; CODES]>,
    /// Since the table was last cleared, which is under 8 MiB.
    decoded: Vec<u8>,
    served: usize,
}

#[derive(Clone, Copy, Default)]
struct Piece {
    start: u32,
    length: u32,
}

#[derive(Clone, Copy)]
struct State {
    register: u64,
    register_bits: u32,
    /// The code for the string that was begun last. It ends with the first byte of the next.
    newest: usize,
    written: usize,
    /// Where the last of the strings ends.
    table_end: usize,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Decoding,
    Cleared,
    Ended,
    /// It only counts if the reader gets there: what follows the last row need not be valid.
    Invalid,
}

impl<R: BufRead> Lzw<R> {
    pub fn new(mut stored: R) -> io::Result<Self> {
        // The first code, which clears the table, shows how they are packed.
        let is_old = matches!(stored.fill_buf()?, [0, second, ..] if second & 1 == 1);
        let mut strings = Box::new([Piece::default(); CODES]);
        for (start, string) in (0..).zip(&mut strings[..CLEAR]) {
            *string = Piece { start, length: 1 };
        }
        Ok(Self {
            stored,
            is_old,
            state: State {
                register: 0,
                register_bits: 0,
                newest: END,
                written: ALPHABET,
                table_end: ALPHABET,
                phase: Phase::Decoding,
            },
            strings,
            decoded: (0..=255).collect(),
            served: ALPHABET,
        })
    }

    /// All that was decoded must have been served.
    fn decode_more(&mut self) -> io::Result<()> {
        let state = &mut self.state;
        if state.phase == Phase::Cleared {
            state.phase = Phase::Decoding;
            state.newest = END;
            state.written = ALPHABET;
        } else if state.newest == CODES {
            // A full table that is not cleared refers to nothing after this.
            state.written = state.table_end;
        }
        self.served = state.written;
        let limit = state.written + BATCH;
        let needed = limit + CODES + PIECE;
        self.decoded.resize(needed.max(self.decoded.len()), 0);

        let input = self.stored.fill_buf()?;
        let used = if self.is_old {
            state.decode::<true>(input, &mut self.strings, &mut self.decoded, limit)
        } else {
            state.decode::<false>(input, &mut self.strings, &mut self.decoded, limit)
        };
        if input.is_empty() && state.written == self.served && state.phase == Phase::Decoding {
            state.phase = Phase::Ended;
        }
        self.stored.consume(used);
        Ok(())
    }
}

impl State {
    /// Returns how much of the input it has used.
    fn decode<const IS_OLD: bool>(
        &mut self,
        input: &[u8],
        strings: &mut [Piece; CODES],
        decoded: &mut [u8],
        limit: usize,
    ) -> usize {
        let mut state = *self;
        let mut rest = input;
        while state.written < limit {
            let Some(code) = state.next_code::<IS_OLD>(&mut rest) else {
                break;
            };
            if code > state.newest || (CLEAR..FIRST_STRING).contains(&code) {
                state.phase = match code {
                    CLEAR => Phase::Cleared,
                    END => Phase::Ended,
                    _ => Phase::Invalid,
                };
                break;
            }
            state.append(code, strings, decoded);
        }
        *self = state;
        input.len() - rest.len()
    }

    #[inline(always)]
    fn next_code<const IS_OLD: bool>(&mut self, input: &mut &[u8]) -> Option<usize> {
        let largest = (self.newest + usize::from(!IS_OLD)).min(CODES - 1);
        let width = (largest | CLEAR).ilog2() + 1;
        while self.register_bits < width {
            if let Some((word, rest)) = input.split_first_chunk() {
                self.push::<IS_OLD>(
                    if IS_OLD {
                        u32::from_le_bytes(*word)
                    } else {
                        u32::from_be_bytes(*word)
                    },
                    32,
                );
                *input = rest;
            } else {
                self.push::<IS_OLD>((*input.split_off_first()?).into(), 8);
            }
        }
        self.register_bits -= width;
        let code = if IS_OLD {
            let code = self.register;
            self.register >>= width;
            code
        } else {
            self.register >> self.register_bits
        };
        Some(code as usize & ((1 << width) - 1))
    }

    #[inline(always)]
    fn push<const IS_OLD: bool>(&mut self, bits: u32, count: u32) {
        self.register = if IS_OLD {
            self.register | u64::from(bits) << self.register_bits
        } else {
            self.register << count | u64::from(bits)
        };
        self.register_bits += count;
    }

    #[inline(always)]
    fn append(&mut self, code: usize, strings: &mut [Piece; CODES], decoded: &mut [u8]) {
        let string = strings[code % CODES];
        let start = string.start as usize;
        let length = string.length as usize;
        let at = self.written;
        decoded.copy_within(start..start + PIECE, at);
        let mut done = PIECE;
        while done < length {
            decoded.copy_within(start + done..start + done + PIECE, at + done);
            done += PIECE;
        }
        if code == self.newest {
            // Its last byte was not there to copy.
            decoded[at + length - 1] = decoded[start];
        }
        self.written += length;

        if self.newest < CODES - 1 {
            self.newest += 1;
            strings[self.newest] = Piece {
                start: at as u32,
                length: string.length + 1,
            };
        } else if self.newest < CODES {
            self.newest = CODES;
            self.table_end = self.written;
        }
    }
}

impl<R: BufRead> Read for Lzw<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.served == self.state.written {
            match self.state.phase {
                Phase::Ended => return Ok(0),
                Phase::Invalid => return Err(io::Error::other("its LZW data has an invalid code")),
                _ => self.decode_more()?,
            }
        }
        let count = (&self.decoded[self.served..self.state.written]).read(buffer)?;
        self.served += count;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use weezl::BitOrder;

    use super::*;

    #[test]
    fn sound_and_damaged_streams_decode_as_with_weezl() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..600 {
            let length = random.usize(1..[50, 5000, 100_000][round % 3]);
            let values = [1, 2, 9, 256][random.usize(..4)];
            let bytes: Vec<u8> = (0..length).map(|_| random.u32(..values) as u8).collect();
            let (mut encoder, mut decoder) = if round % 2 == 0 {
                let encoder = weezl::encode::Encoder::new(BitOrder::Lsb, 8);
                (encoder, weezl::decode::Decoder::new(BitOrder::Lsb, 8))
            } else {
                let encoder = weezl::encode::Encoder::with_tiff_size_switch(BitOrder::Msb, 8);
                (
                    encoder,
                    weezl::decode::Decoder::with_tiff_size_switch(BitOrder::Msb, 8),
                )
            };
            let mut stream = encoder.encode(&bytes).unwrap();
            let mut expected = bytes;
            if round % 5 > 1 {
                let place = random.usize(2..stream.len());
                stream[place] = random.u8(..);
                expected.clear();
                let _ = decoder.into_vec(&mut expected).decode_all(&stream);
            }

            let stored = BufReader::with_capacity(random.usize(2..300), &stream[..]);
            let mut found = Vec::new();
            let _ = Lzw::new(stored).unwrap().read_to_end(&mut found);
            assert!(
                found == expected,
                "round {round}: {}, {}",
                found.len(),
                expected.len()
            );
        }
    }

    #[test]
    fn a_full_table_that_is_never_cleared_goes_on_serving_in_bounded_memory() {
        let mut codes: Vec<usize> = (0..CODES - FIRST_STRING + 1)
            .map(|index| index % 251)
            .collect();
        let mut expected: Vec<u8> = codes.iter().map(|code| *code as u8).collect();
        for code in (FIRST_STRING..CODES).cycle().take(100_000) {
            codes.push(code);
            expected.extend_from_within(code - FIRST_STRING..code - FIRST_STRING + 2);
        }
        let mut bits = Vec::new();
        for (index, code) in codes.iter().enumerate() {
            let width = (FIRST_STRING + index).ilog2().min(11) + 1;
            bits.extend((0..width).rev().map(|bit| (code >> bit & 1) as u8));
        }
        bits.resize(bits.len().next_multiple_of(8), 0);
        let bytes = bits
            .chunks(8)
            .map(|bits| bits.iter().fold(0, |byte, bit| byte << 1 | bit));
        let stream: Vec<u8> = bytes.collect();

        let mut decoder = Lzw::new(&stream[..]).unwrap();
        let mut found = Vec::new();
        decoder.read_to_end(&mut found).unwrap();
        assert!(found == expected);
        assert!(decoder.decoded.len() < 3 * BATCH);
    }
}
