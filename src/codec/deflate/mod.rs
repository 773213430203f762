//! zlib streams (RFC 1950 and 1951), tuned for the rows of pictures.

mod alphabet;
mod code;
mod header;
mod inflate;
mod input;
#[cfg(feature = "slice")]
mod output;
#[cfg(feature = "slice")]
mod residuals;
mod steps;
mod symbols;
#[cfg(all(test, feature = "slice"))]
mod tests;

pub(super) use inflate::Inflater;
#[cfg(feature = "slice")]
pub(super) use residuals::ResidualCoder;
