//! Fits a line through a block's texels. Each lane of a vector is another block.
//!
//! A fit has three channels for colour, one for alpha alone, or all four. Its steps are loops, since a closure that is not
//! inlined would lose the vector instructions.
#![allow(
    clippy::needless_range_loop,
    reason = "one channel's number indexes several arrays"
)]

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*};

use super::block::{Ends, Precision, WHOLE};

const POWER_STEPS: usize = 3;
/// How often the texels are put on their steps, and the ends moved to suit those.
const REFITS: usize = 2;
const TINY: f32 = 1e-4;

type Point<S, const N: usize> = [f32x8<S>; N];

pub(super) struct Cloud<S: Simd> {
    simd: S,
    points: [Point<S, 4>; 16],
    pub(super) least_alpha: f32x8<S>,
    greatest_alpha: f32x8<S>,
    /// Premultiplied colour must be 0 where alpha is, so these blocks' lines begin there.
    starts_at_zero: mask32x8<S>,
}

pub(super) struct Fit<S: Simd, const N: usize> {
    pub(super) ends: [[i32x8<S>; N]; 2],
    pub(super) steps: [i32x8<S>; 16],
    /// The sum of squares. It is infinite where an alpha of 0 or 255 would change.
    pub(super) error: f32x8<S>,
}

/// Finds the step that is nearest to a point.
struct Ruler<S: Simd, const N: usize> {
    start: Point<S, N>,
    /// The line's direction, over the length of a step.
    scale: Point<S, N>,
    last_step: f32,
}

impl<S: Simd> Cloud<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, points: [Point<S, 4>; 16], is_premultiplied: bool) -> Self {
        let mut least_alpha = points[0][3];
        let mut greatest_alpha = points[0][3];
        for [.., alpha] in &points {
            least_alpha = least_alpha.min(*alpha);
            greatest_alpha = greatest_alpha.max(*alpha);
        }
        Self {
            simd,
            points,
            least_alpha,
            greatest_alpha,
            starts_at_zero: least_alpha.simd_lt(if is_premultiplied { 0.5 } else { -1.0 }),
        }
    }

    #[inline(always)]
    pub(super) fn fit<const N: usize>(&self, precision: Precision) -> Fit<S, N> {
        let last_step = (precision.shares.len() - 1) as f32;
        let mut ends = self.principal_line::<N>();
        for _ in 0..REFITS {
            ends = self.refit(ends, last_step);
        }
        if N != 3 {
            self.reach_extremes(&mut ends);
        }
        for end in &mut ends {
            self.snap(end, precision.ends);
        }
        self.judge(ends, last_step)
    }

    #[inline(always)]
    fn zero(&self) -> f32x8<S> {
        f32x8::splat(self.simd, 0.0)
    }

    #[inline(always)]
    fn point<const N: usize>(&self, index: usize) -> Point<S, N> {
        let mut point = [self.zero(); N];
        point.copy_from_slice(&self.points[index][if N == 1 { 3 } else { 0 }..][..N]);
        point
    }

    /// Along the direction in which the texels vary most, from the first of them to the last.
    #[inline(always)]
    fn principal_line<const N: usize>(&self) -> [Point<S, N>; 2] {
        let mut middle = [self.zero(); N];
        for index in 0..16 {
            middle = moved(middle, self.point(index), self.zero() + 1.0 / 16.0);
        }
        for value in &mut middle {
            *value = self.starts_at_zero.select(self.zero(), *value);
        }
        let axis = self.principal_axis(middle);
        let mut first = self.zero();
        let mut last = self.zero();
        for index in 0..16 {
            let along = dot(less(self.point(index), middle), axis);
            first = first.min(along);
            last = last.max(along);
        }
        [moved(middle, axis, first), moved(middle, axis, last)]
    }

    #[inline(always)]
    fn principal_axis<const N: usize>(&self, middle: Point<S, N>) -> Point<S, N> {
        let mut covariance = [[self.zero(); N]; N];
        for index in 0..16 {
            let offset = less(self.point(index), middle);
            for row in 0..N {
                covariance[row] = moved(covariance[row], offset, offset[row]);
            }
        }
        // The row of the channel that varies most is never across the axis.
        let mut axis = covariance[0];
        let mut greatest = covariance[0][0];
        for row in 1..N {
            let is_greater = covariance[row][row].simd_gt(greatest);
            greatest = greatest.max(covariance[row][row]);
            for channel in 0..N {
                axis[channel] = is_greater.select(covariance[row][channel], axis[channel]);
            }
        }
        for _ in 0..POWER_STEPS {
            let mut turned = [self.zero(); N];
            for row in 0..N {
                turned[row] = dot(covariance[row], axis);
            }
            let length = dot(turned, turned).sqrt().max(TINY);
            axis = moved([self.zero(); N], turned, 1.0 / length);
        }
        axis
    }

    /// The ends of least squares, for the steps that the texels take on a line.
    #[inline(always)]
    fn refit<const N: usize>(&self, ends: [Point<S, N>; 2], last_step: f32) -> [Point<S, N>; 2] {
        let ruler = Ruler::new(ends, last_step);
        let mut steps = self.zero();
        let mut squares = self.zero();
        let mut sum = [self.zero(); N];
        let mut weighted = [self.zero(); N];
        for index in 0..16 {
            let point = self.point(index);
            let step = ruler.step(point);
            steps += step;
            squares += step * step;
            weighted = moved(weighted, point, step);
            for channel in 0..N {
                sum[channel] += point[channel];
            }
        }
        let mean_step = self.starts_at_zero.select(self.zero(), steps / 16.0);
        let inverse_spread = 1.0 / (squares - steps * mean_step).max(0.5);
        let mut ends = ends;
        for channel in 0..N {
            let slope = (weighted[channel] - sum[channel] * mean_step) * inverse_spread;
            let start = sum[channel] / 16.0 - slope * mean_step;
            let start = self.starts_at_zero.select(self.zero(), start);
            ends[0][channel] = start.max(0.0).min(255.0);
            ends[1][channel] = (start + slope * last_step).max(0.0).min(255.0);
        }
        ends
    }

    /// A block's alphas of 0 and 255 must be ends.
    #[inline(always)]
    fn reach_extremes<const N: usize>(&self, ends: &mut [Point<S, N>; 2]) {
        let from = ends[0][N - 1];
        let to = ends[1][N - 1];
        let low = self
            .least_alpha
            .simd_eq(0.0)
            .select(self.least_alpha, from.min(to));
        let high = self
            .greatest_alpha
            .simd_eq(255.0)
            .select(self.greatest_alpha, from.max(to));
        let rises = from.simd_le(to);
        ends[0][N - 1] = rises.select(low, high);
        ends[1][N - 1] = rises.select(high, low);
    }

    #[inline(always)]
    fn snap<const N: usize>(&self, end: &mut Point<S, N>, ends: Ends) {
        let exact = *end;
        match ends {
            Ends::Any => {
                for value in end {
                    *value = value.round_ties_even();
                }
            }
            Ends::Odd => *end = of_parity(exact, 1.0),
            Ends::OfOneParity => {
                let even = of_parity(exact, 0.0);
                let odd = of_parity(exact, 1.0);
                let alpha = exact[N - 1];
                let is_nearer = squared_distance(odd, exact).simd_lt(squared_distance(even, exact));
                let is_odd = alpha.simd_eq(255.0) | (is_nearer & alpha.simd_gt(0.0));
                for channel in 0..N {
                    end[channel] = is_odd.select(odd[channel], even[channel]);
                }
            }
            Ends::Listed(nearest) => {
                for value in end {
                    let bytes: i32x8<S> = value.round_ties_even().to_int();
                    for lane in 0..8 {
                        value[lane] = nearest[usize::from(bytes[lane] as u8)].into();
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn judge<const N: usize>(&self, ends: [Point<S, N>; 2], last_step: f32) -> Fit<S, N> {
        let ruler = Ruler::new(ends, last_step);
        let way = less(ends[1], ends[0]);
        let mut fit = Fit {
            ends: [[i32x8::splat(self.simd, 0); N]; 2],
            steps: [i32x8::splat(self.simd, 0); 16],
            error: self.zero(),
        };
        for index in 0..16 {
            let point = self.point(index);
            let step = ruler.step(point);
            let share = (step * (WHOLE as f32 / last_step)).round_ties_even() / WHOLE as f32;
            let shown = moved(ends[0], way, share);
            fit.steps[index] = step.to_int();
            fit.error += squared_distance(shown, point);
            if N != 3 {
                let alpha = point[N - 1];
                let is_extreme = alpha.simd_eq(0.0) | alpha.simd_eq(255.0);
                let is_spoilt = is_extreme & !shown[N - 1].simd_eq(alpha);
                fit.error = is_spoilt.select(self.zero() + f32::INFINITY, fit.error);
            }
        }
        for (whole, value) in fit
            .ends
            .as_flattened_mut()
            .iter_mut()
            .zip(ends.as_flattened())
        {
            *whole = value.to_int();
        }
        fit
    }
}

impl<S: Simd, const N: usize> Ruler<S, N> {
    #[inline(always)]
    fn new([start, end]: [Point<S, N>; 2], last_step: f32) -> Self {
        let mut scale = less(end, start);
        let factor = last_step / dot(scale, scale).max(TINY);
        for value in &mut scale {
            *value *= factor;
        }
        Self {
            start,
            scale,
            last_step,
        }
    }

    #[inline(always)]
    fn step(&self, point: Point<S, N>) -> f32x8<S> {
        let along = dot(less(point, self.start), self.scale);
        along.max(0.0).min(self.last_step).round_ties_even()
    }
}

#[inline(always)]
fn of_parity<S: Simd, const N: usize>(mut point: Point<S, N>, parity: f32) -> Point<S, N> {
    for value in &mut point {
        *value = ((*value - parity) * 0.5)
            .round_ties_even()
            .max(0.0)
            .min(127.0)
            * 2.0
            + parity;
    }
    point
}

#[inline(always)]
fn less<S: Simd, const N: usize>(mut point: Point<S, N>, other: Point<S, N>) -> Point<S, N> {
    for channel in 0..N {
        point[channel] -= other[channel];
    }
    point
}

#[inline(always)]
fn moved<S: Simd, const N: usize>(
    mut point: Point<S, N>,
    way: Point<S, N>,
    times: f32x8<S>,
) -> Point<S, N> {
    for channel in 0..N {
        point[channel] += way[channel] * times;
    }
    point
}

#[inline(always)]
fn dot<S: Simd, const N: usize>(a: Point<S, N>, b: Point<S, N>) -> f32x8<S> {
    let mut sum = a[0] * b[0];
    for channel in 1..N {
        sum += a[channel] * b[channel];
    }
    sum
}

#[inline(always)]
fn squared_distance<S: Simd, const N: usize>(a: Point<S, N>, b: Point<S, N>) -> f32x8<S> {
    let offset = less(a, b);
    dot(offset, offset)
}
