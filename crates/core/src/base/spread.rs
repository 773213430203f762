//! Gives transparent pixels the colour of what is beside them, so that filtering straight alpha draws no fringe.

/// Changes the fully transparent RGBA8 pixels that are at most `reach` from one that is not. Their alpha stays 0.
pub fn spread(pixels: &mut [u8], width: usize, reach: u32) {
    let pixels = pixels.as_chunks_mut::<4>().0;
    // A pixel counts by its alpha, or as little as can be once it has been given a colour.
    let mut weights: Vec<u8> = pixels.iter().map(|pixel| pixel[3]).collect();
    for _ in 0..reach {
        let reached = beside_colour(&weights, width);
        for &index in &reached {
            let [r, g, b] = mean_around(pixels, &weights, width, index);
            pixels[index] = [r, g, b, 0];
        }
        reached.into_iter().for_each(|index| weights[index] = 1);
    }
}

fn beside_colour(weights: &[u8], width: usize) -> Vec<usize> {
    let rows: Vec<&[u8]> = weights.chunks(width).collect();
    let mut reached = Vec::new();
    // Each column's weights in three rows together, between two empty columns.
    let mut columns = vec![0; width + 2];
    for (y, row) in rows.iter().enumerate().filter(|(_, row)| row.contains(&0)) {
        let above = rows[y.saturating_sub(1)];
        let below = rows[(y + 1).min(rows.len() - 1)];
        for (column, ((above, own), below)) in columns[1..]
            .iter_mut()
            .zip(above.iter().zip(*row).zip(below))
        {
            *column = above | own | below;
        }
        let near = columns.windows(3).zip(*row).enumerate();
        let found = near.filter(|(_, (near, own))| **own == 0 && near[0] | near[1] | near[2] != 0);
        reached.extend(found.map(|(x, _)| y * width + x));
    }
    reached
}

fn mean_around(pixels: &[[u8; 4]], weights: &[u8], width: usize, index: usize) -> [u8; 3] {
    let x = index % width;
    let y = index / width;
    let mut sums = [0; 3];
    let mut total = 0;
    for row in y.saturating_sub(1)..(y + 2).min(pixels.len() / width) {
        for column in x.saturating_sub(1)..(x + 2).min(width) {
            let weight = u32::from(weights[row * width + column]);
            total += weight;
            for (sum, value) in sums.iter_mut().zip(pixels[row * width + column]) {
                *sum += weight * u32::from(value);
            }
        }
    }
    sums.map(|sum| ((sum + total / 2) / total) as u8)
}
