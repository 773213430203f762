//! Decoding and compressing apart from a page's thread, where a [host](crate::base::host) has a worker. Elsewhere these never wait.
//!
//! A message has its numbers after its bytes, so that those need not be moved.

use super::{Expect, TileFormat};
#[cfg(feature = "compress")]
use super::{TextureFormat, gpu::BlockFormat};
use crate::base::chunk::DECODERS;
use crate::base::error::Result;
use crate::base::handoff::Taker;
use crate::base::host::{Host, host};
use crate::base::image::Image;
#[cfg(feature = "compress")]
use crate::base::{chunk::COMPRESSION, color::Alpha};

/// How true a decoded picture must be to its file.
#[derive(Clone, Copy, PartialEq)]
pub enum Fidelity {
    /// The same bytes on every machine, and an error for any damage.
    Exact,
    /// It is known to be whole, and is only shown. A browser's decoder rounds a JPEG in its own way, and loses the colours under alpha.
    Shown,
}

/// `buffer` may give an allocation to decode into.
pub async fn decode(
    file: &[u8],
    expect: Expect,
    fidelity: Fidelity,
    buffer: impl FnOnce() -> Vec<u8>,
) -> Result<Image> {
    if let Some(host) = host() {
        let side = expect.largest_side();
        let is_for_browser =
            TileFormat::sniff(file).is_some_and(|format| format != TileFormat::Qoi);
        let mut reply = None;
        if fidelity == Fidelity::Shown && is_for_browser {
            reply = host.decode(file, side).await;
        }
        if reply.is_none() {
            reply = send(host, DECODERS.name(), with_numbers(file.to_vec(), [side])).await;
        }
        // A file that fails there is decoded again here, which names the cause.
        if let Some(image) = reply
            .and_then(image_in)
            .filter(|image| expect.check(image.size()).is_ok())
        {
            return Ok(image);
        }
    }
    DECODERS
        .call(|| super::decode(file, expect, buffer()))
        .await
}

/// The worker's side of [`decode`].
pub fn answer_decode(mut message: Vec<u8>) -> Option<Vec<u8>> {
    let [side] = take_numbers(&mut message)?;
    let image = super::decode(&message, Expect::AtMost(side), Vec::new()).ok()?;
    let size = image.size();
    Some(with_numbers(image.into_pixels(), size))
}

/// From straight pixels to blocks with that form of alpha.
#[cfg(feature = "compress")]
pub async fn compress(
    image: Image,
    codec: BlockFormat,
    alpha: Alpha,
    is_opaque: bool,
) -> Result<Vec<u8>> {
    if let Some(host) = host() {
        let alpha = ALPHAS
            .iter()
            .position(|known| *known == alpha)
            .unwrap_or_default() as u32;
        let choices = [
            u32::from(matches!(codec, BlockFormat::Bc7)),
            alpha,
            is_opaque.into(),
        ];
        let message = with_numbers(with_numbers(image.pixels().to_vec(), image.size()), choices);
        if let Some(blocks) = send(host, COMPRESSION.name(), message).await {
            return Ok(blocks);
        }
    }
    COMPRESSION
        .call(|| Ok(blocks_of(image, codec, alpha, is_opaque)))
        .await
}

/// The worker's side of [`compress`].
#[cfg(feature = "compress")]
pub fn answer_compress(mut message: Vec<u8>) -> Option<Vec<u8>> {
    let [is_bc7, alpha, is_opaque] = take_numbers(&mut message)?;
    let codec = if is_bc7 == 1 {
        BlockFormat::Bc7
    } else {
        BlockFormat::Astc
    };
    Some(blocks_of(
        image_in(message)?,
        codec,
        *ALPHAS.get(alpha as usize)?,
        is_opaque == 1,
    ))
}

#[cfg(feature = "compress")]
const ALPHAS: [Alpha; 4] = [
    Alpha::Straight,
    Alpha::Premultiplied,
    Alpha::PremultipliedLinear,
    Alpha::Spread,
];

#[cfg(feature = "compress")]
fn blocks_of(mut image: Image, codec: BlockFormat, alpha: Alpha, is_opaque: bool) -> Vec<u8> {
    if !is_opaque {
        let format = match codec {
            BlockFormat::Bc7 => TextureFormat::Bc7,
            BlockFormat::Astc => TextureFormat::Astc,
        };
        format.convert(&mut image, alpha);
    }
    codec.encode(&image, !matches!(alpha, Alpha::Straight | Alpha::Spread))
}

/// The host copies the message, so it is freed before the wait. A slow worker would otherwise have each of its tiles held twice.
fn send(host: &dyn Host, chunk: &str, message: Vec<u8>) -> Taker<Vec<u8>> {
    host.run(chunk, &message)
}

fn image_in(mut message: Vec<u8>) -> Option<Image> {
    let [width, height] = take_numbers(&mut message)?;
    Image::from_pixels(width, height, message).ok()
}

fn with_numbers<const N: usize>(mut bytes: Vec<u8>, numbers: [u32; N]) -> Vec<u8> {
    bytes.reserve_exact(4 * N);
    bytes.extend_from_slice(numbers.map(u32::to_le_bytes).as_flattened());
    bytes
}

fn take_numbers<const N: usize>(message: &mut Vec<u8>) -> Option<[u32; N]> {
    let start = message.len().checked_sub(4 * N)?;
    let (words, _) = message[start..].as_chunks();
    let numbers = std::array::from_fn(|index| u32::from_le_bytes(words[index]));
    message.truncate(start);
    Some(numbers)
}
