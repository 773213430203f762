//! What a block holds, in either format.

pub(super) type Texels = [[u8; 4]; 16];

/// The way from one end of a line to the other is 64.
pub(super) const WHOLE: u32 = 64;

#[derive(Clone, Copy, Default)]
pub(super) struct Line {
    /// RGBA, as the GPU widens them to bytes.
    pub(super) ends: [[u8; 4]; 2],
    /// For each texel, its step from the first end.
    pub(super) steps: [u8; 16],
}

#[derive(Clone, Copy)]
pub(super) enum Block {
    Flat([u8; 4]),
    Opaque(Line),
    /// Alpha goes along the colours' line.
    Joint(Line),
    /// The same ends, and steps of alpha's own.
    Split(Line, [u8; 16]),
}

/// The values that the end of a line can have.
#[derive(Clone, Copy)]
pub(super) enum Ends {
    Any,
    Odd,
    /// Odd in every channel, or even in every channel.
    OfOneParity,
    /// The nearest to each byte.
    Listed(&'static [u8; 256]),
}

/// How finely a line is stored.
#[derive(Clone, Copy)]
pub(super) struct Precision {
    pub(super) ends: Ends,
    /// How far along each step is, of [`WHOLE`].
    pub(super) shares: &'static [u8],
}

pub(super) struct Codec {
    pub(super) opaque: Precision,
    pub(super) joint: Precision,
    pub(super) split_color: Precision,
    pub(super) split_alpha: Precision,
    pub(super) pack: fn(Block) -> u128,
    pub(super) unpack: fn(u128) -> Block,
    /// The value at a share of the way between two ends.
    pub(super) mix: fn([u8; 2], u8) -> u8,
}

impl Line {
    /// The same texels, from the other end.
    pub(super) fn reversed(self, step_bits: u32) -> Self {
        Self {
            ends: [self.ends[1], self.ends[0]],
            steps: reversed(self.steps, step_bits),
        }
    }

    fn texels(self, precision: Precision, codec: &Codec) -> Texels {
        self.steps.map(|step| {
            let share = precision.shares[usize::from(step)];
            [0, 1, 2, 3].map(|channel| (codec.mix)(self.ends.map(|end| end[channel]), share))
        })
    }
}

pub(super) fn reversed(steps: [u8; 16], step_bits: u32) -> [u8; 16] {
    steps.map(|step| step ^ ((1 << step_bits) - 1))
}

impl Block {
    pub(super) fn texels(self, codec: &Codec) -> Texels {
        match self {
            Self::Flat(texel) => [texel; 16],
            Self::Opaque(line) => line.texels(codec.opaque, codec),
            Self::Joint(line) => line.texels(codec.joint, codec),
            Self::Split(line, steps) => {
                let mut texels = line.texels(codec.split_color, codec);
                let alphas = Line { steps, ..line }.texels(codec.split_alpha, codec);
                for (texel, [.., alpha]) in texels.iter_mut().zip(alphas) {
                    texel[3] = alpha;
                }
                texels
            }
        }
    }
}

/// For each byte, the number of the nearest among some values.
pub(super) const fn nearest_codes(values: &[u8]) -> [u8; 256] {
    let mut codes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        let mut code = 0;
        while code < values.len() {
            let best = values[codes[byte] as usize];
            if values[code].abs_diff(byte as u8) < best.abs_diff(byte as u8) {
                codes[byte] = code as u8;
            }
            code += 1;
        }
        byte += 1;
    }
    codes
}

/// For each byte, the nearest among some values.
pub(super) const fn nearest_values(values: &[u8]) -> [u8; 256] {
    let mut nearest = nearest_codes(values);
    let mut byte = 0;
    while byte < 256 {
        nearest[byte] = values[nearest[byte] as usize];
        byte += 1;
    }
    nearest
}
