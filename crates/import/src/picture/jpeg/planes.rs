//! Reads the usual JPEG in two halves, which can run on different threads: from the file to planes of luma and chroma, and from those
//! to RGB.

use fearless_simd::Level;
use zune_jpeg::{JpegDecoder, RawImcuRowStatus};

use super::{colors, damaged, too_few_rows};
use crate::picture::ahead::{self, Fill};
use crate::picture::reader::Reader;
use crate::picture::rows::{Rows, on_first_use};
use vastmap_core::base::error::Result;
use vastmap_core::base::simd::vectorized;

/// Up to this many cores are kept busy without another thread.
const FEW_THREADS: usize = 2;
/// libjpeg does not smooth the chroma of a narrower picture, and the decoder's own rows do for that.
const LEAST_WIDTH: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Shape {
    size: [usize; 2],
    /// How many pixels share a sample of chroma, across and down: 1 or 2.
    sampling: [usize; 2],
}

/// The rows that a JPEG codes together, of luma, blueness and redness.
type Stripe = [Vec<u8>; 3];

struct Converter {
    shape: Shape,
    fill: Fill<Stripe>,
    /// The current one, and the next, whose first chroma the current one's last row needs.
    stripes: [Stripe; 2],
    /// The last chroma of the stripe before.
    above: [Vec<u8>; 2],
    row: usize,
    blended: Vec<u16>,
    /// Blueness and redness for each pixel of a row.
    chroma: [Vec<u8>; 2],
}

impl Shape {
    /// `None` for a sampling that the decoder has to convert itself. The picture must be YCbCr.
    pub(super) fn of(decoder: &mut JpegDecoder<Reader>) -> Option<Self> {
        let [luma, blueness, redness, ..] = decoder.raw_output().layout()?;
        let [sampling, blueness, redness] = [luma, blueness, redness].map(|plane| {
            [
                plane.horizontal_sampling_factor,
                plane.vertical_sampling_factor,
            ]
        });
        let is_usual =
            matches!(sampling, [1, 1] | [2, 1] | [2, 2]) && [blueness, redness] == [[1; 2]; 2];
        (is_usual && luma.width >= LEAST_WIDTH && luma.height > 0).then_some(Self {
            size: [luma.width, luma.height],
            sampling,
        })
    }

    fn chroma_width(self) -> usize {
        self.size[0].div_ceil(self.sampling[0])
    }

    fn stripe_rows(self) -> usize {
        8 * self.sampling[1]
    }
}

pub(super) fn rows(decoder: JpegDecoder<Reader>, shape: Shape, threads: usize) -> Rows<'static> {
    on_first_use(move || {
        let mut converter = Converter::new(
            shape,
            ahead::start(threads > FEW_THREADS, move || Ok(stripes(decoder, shape)))?,
        )?;
        Ok(Box::new(move |pixels| {
            pixels
                .chunks_mut(3 * shape.size[0])
                .try_for_each(|row| converter.next_row(row))
        }))
    })
}

fn stripes(mut decoder: JpegDecoder<Reader>, shape: Shape) -> Fill<Stripe> {
    let strides = [shape.size[0], shape.chroma_width(), shape.chroma_width()];
    let mut left = shape.size[1].div_ceil(shape.stripe_rows());
    Box::new(move |stripe| {
        if left == 0 {
            return Ok(());
        }
        left -= 1;
        for ((plane, stride), rows) in
            stripe
                .iter_mut()
                .zip(strides)
                .zip([shape.stripe_rows(), 8, 8])
        {
            plane.resize(stride * rows, 0);
        }
        let mut planes = stripe.each_mut().map(Vec::as_mut_slice);
        match decoder
            .raw_output()
            .decode_next_imcu_row(&mut planes, &strides)
            .map_err(damaged)?
        {
            RawImcuRowStatus::RowReady { .. } => Ok(()),
            _ => Err(too_few_rows()),
        }
    })
}

impl Converter {
    fn new(shape: Shape, mut fill: Fill<Stripe>) -> Result<Self> {
        let mut stripes = <[Stripe; 2]>::default();
        fill(&mut stripes[1])?;
        let width = shape.chroma_width();
        Ok(Self {
            shape,
            fill,
            stripes,
            above: [vec![0; width], vec![0; width]],
            row: 0,
            blended: vec![0; width + 2],
            chroma: [vec![0; 2 * width], vec![0; 2 * width]],
        })
    }

    fn next_row(&mut self, target: &mut [u8]) -> Result<()> {
        let [width, height] = self.shape.size;
        if self.row == height {
            return Err(too_few_rows());
        }
        let y = self.row % self.shape.stripe_rows();
        if y == 0 {
            self.next_stripe()?;
        }
        for plane in 0..2 {
            self.widen_chroma(plane, y);
        }
        let [blueness, redness] = &self.chroma;
        colors::to_rgb(
            Level::new(),
            [&self.stripes[0][0][y * width..], blueness, redness],
            target,
        );
        self.row += 1;
        Ok(())
    }

    fn next_stripe(&mut self) -> Result<()> {
        if self.row > 0 {
            for (above, plane) in self.above.iter_mut().zip(&self.stripes[0][1..]) {
                above.copy_from_slice(&plane[7 * self.shape.chroma_width()..]);
            }
        }
        self.stripes.swap(0, 1);
        (self.fill)(&mut self.stripes[1])
    }

    fn widen_chroma(&mut self, plane: usize, y: usize) {
        let Shape { size, sampling } = self.shape;
        let width = self.shape.chroma_width();
        let line = |stripe: usize, index: usize| {
            &self.stripes[stripe][plane + 1][index * width..][..width]
        };
        let own = line(0, y / sampling[1]);
        let target = &mut self.chroma[plane];
        if sampling[0] == 1 {
            return target[..width].copy_from_slice(own);
        }
        let is_at_edge = self.row == 0 || (self.row % 2 == 1 && self.row + 1 == size[1]);
        let other = match y {
            _ if sampling[1] == 1 || is_at_edge => own,
            0 => &self.above[plane],
            15 => line(1, 0),
            _ if y.is_multiple_of(2) => line(0, y / 2 - 1),
            _ => line(0, y / 2 + 1),
        };
        let rounding = if sampling[1] == 2 { [8, 7] } else { [4, 8] };
        vectorized(
            #[inline(always)]
            || colors::widen([own, other], rounding, &mut self.blended, target),
        );
    }
}
