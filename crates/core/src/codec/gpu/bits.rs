//! The fields of a block, from its lowest bit up.

#[derive(Default)]
pub(super) struct Writer {
    pub(super) bits: u128,
    length: u32,
}

impl Writer {
    /// The value must fit.
    #[inline(always)]
    pub(super) fn put(&mut self, value: impl Into<u64>, length: u32) {
        self.bits |= u128::from(value.into()) << self.length;
        self.length += length;
    }
}

pub(super) struct Reader(pub(super) u128);

impl Reader {
    pub(super) fn take(&mut self, length: u32) -> u64 {
        let value = self.0 & ((1 << length) - 1);
        self.0 >>= length;
        value as u64
    }

    pub(super) fn byte(&mut self, length: u32) -> u8 {
        self.take(length) as u8
    }
}

/// Sixteen numbers of `length` bits, `pitch` bits apart.
#[inline(always)]
pub(super) fn join(steps: [u8; 16], pitch: u32) -> u64 {
    let steps = steps.into_iter().rev();
    steps.fold(0, |bits, step| bits << pitch | u64::from(step))
}

pub(super) fn split(bits: u64, pitch: u32, length: u32) -> [u8; 16] {
    std::array::from_fn(|index| (bits >> (index as u32 * pitch)) as u8 & ((1 << length) - 1))
}
