//! Writes a PNG's deflate stream, in one of two ways: for the small differences that a filter leaves, or for pixels that repeat.

mod matcher;
mod output;
mod repeats;
mod residuals;
#[cfg(test)]
mod tests;

pub(super) use repeats::RepeatCoder;
pub(super) use residuals::ResidualCoder;
