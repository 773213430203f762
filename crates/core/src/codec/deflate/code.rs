//! A Huffman code, as deflate derives it from its symbols' lengths.

use super::alphabet::LONGEST_CODE;

/// The fixed code has two symbols more than may be used.
const MOST_SYMBOLS: usize = 288;

/// One symbol's code, with its first bit lowest.
#[derive(Clone, Copy, Default)]
pub struct Word {
    pub symbol: u16,
    pub bits: u16,
    pub length: u8,
}

pub struct Code {
    /// From the shortest to the longest.
    words: [Word; MOST_SYMBOLS],
    /// How many words have at most each length.
    counts: [u16; LONGEST_CODE + 1],
    /// Where the words of each length end, among all strings of [`LONGEST_CODE`] bits in order.
    ends: [u16; LONGEST_CODE + 1],
}

impl Code {
    /// `None` unless the words fill the code exactly. A code of one bit, or of none, is allowed too.
    pub fn new(lengths: &[u8]) -> Option<Self> {
        let mut of_length = [0u16; LONGEST_CODE + 1];
        for &length in lengths {
            of_length[usize::from(length)] += 1;
        }
        let mut code = Self {
            words: [Word::default(); MOST_SYMBOLS],
            counts: [0; LONGEST_CODE + 1],
            ends: [0; LONGEST_CODE + 1],
        };
        let mut end = 0u32;
        for (length, &count) in of_length.iter().enumerate().skip(1) {
            end += u32::from(count) << (LONGEST_CODE - length);
            code.ends[length] = end as u16;
            code.counts[length] = code.counts[length - 1] + count;
        }
        let is_tiny = code.counts[LONGEST_CODE] == of_length[1] && of_length[1] < 2;
        if end != 1 << LONGEST_CODE && !is_tiny {
            return None;
        }

        let mut next_place = code.counts;
        let mut next_start = code.ends;
        for (symbol, &length) in (0..).zip(lengths).filter(|(_, length)| **length > 0) {
            let before = usize::from(length) - 1;
            code.words[usize::from(next_place[before])] = Word {
                symbol,
                bits: (next_start[before] << 1).reverse_bits(),
                length,
            };
            next_place[before] += 1;
            next_start[before] += 1 << (LONGEST_CODE - usize::from(length));
        }
        Some(code)
    }

    pub fn words_up_to(&self, length: usize) -> &[Word] {
        &self.words[..usize::from(self.counts[length])]
    }

    /// The word that `bits` start with, found without a table.
    #[inline(always)]
    pub fn find(&self, bits: u64) -> Option<Word> {
        let string = (bits as u16).reverse_bits() >> 1;
        let length = self.ends.iter().filter(|end| **end <= string).count();
        let rank = (string - self.ends[length - 1]) >> LONGEST_CODE.checked_sub(length)?;
        Some(self.words[usize::from(self.counts[length - 1] + rank)])
    }
}
