//! Writes deflate streams of the small differences that a PNG filter leaves.

mod output;
mod residuals;
#[cfg(test)]
mod tests;

pub(super) use residuals::ResidualCoder;
