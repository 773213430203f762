//! Chooses the colours under a lossy tile's transparent pixels. They cost bytes, and bleed into what is seen beside them.

use vastmap_core::base::spread::spread;

/// The squares that WebP's chroma is predicted in.
const BLOCK: usize = 16;
/// A bilinear filter reaches one pixel, and halved chroma one more.
const REACH: u32 = 2;

/// Gives them the colour of what is visible beside them, and further out one flat colour for each block.
pub(super) fn repaint(bytes: &mut [u8], width: usize) {
    let pixels = bytes.as_chunks_mut::<4>().0;
    let mut flat = mean_visible(pixels.iter()).unwrap_or_default();
    for band in pixels.chunks_mut(BLOCK * width) {
        for left in (0..width).step_by(BLOCK) {
            let columns = left..width.min(left + BLOCK);
            // An empty block that repeats the one before is free.
            flat = mean_visible(band.chunks(width).flat_map(|row| &row[columns.clone()]))
                .unwrap_or(flat);
            let block = band
                .chunks_mut(width)
                .flat_map(|row| &mut row[columns.clone()]);
            for pixel in block.filter(|pixel| pixel[3] == 0) {
                pixel[..3].copy_from_slice(&flat);
            }
        }
    }
    spread(bytes, width, REACH);
}

fn mean_visible<'a>(pixels: impl Iterator<Item = &'a [u8; 4]>) -> Option<[u8; 3]> {
    let (mut sums, mut count) = ([0u64; 3], 0);
    for pixel in pixels.filter(|pixel| pixel[3] > 0) {
        for (sum, value) in sums.iter_mut().zip(pixel) {
            *sum += u64::from(*value);
        }
        count += 1;
    }
    (count > 0).then(|| sums.map(|sum| (sum / count) as u8))
}
