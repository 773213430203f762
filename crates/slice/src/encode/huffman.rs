//! The lengths of a Huffman code, for deflate and JPEG alike.

/// Gives a symbol that never occurs length 0, and no other more than `longest`. At least two must occur.
pub(super) fn lengths<const N: usize>(counts: &[u32; N], longest: u8) -> [u8; N] {
    let mut symbols: Vec<usize> = (0..N).filter(|symbol| counts[*symbol] > 0).collect();
    symbols.sort_by_key(|symbol| counts[*symbol]);
    let total: u64 = counts.iter().copied().map(u64::from).sum();

    // Rare symbols are counted as more and more common until the tree is shallow enough.
    let mut least = (total >> longest) + 1;
    loop {
        let weights = symbols
            .iter()
            .map(|symbol| least.max(counts[*symbol].into()));
        let depths = depths(weights.collect());
        if depths.iter().all(|depth| *depth <= longest) {
            let mut lengths = [0; N];
            for (symbol, depth) in symbols.iter().zip(depths) {
                lengths[*symbol] = depth;
            }
            return lengths;
        }
        least *= 2;
    }
}

/// The depth of each leaf, from their weights in rising order.
fn depths(mut weights: Vec<u64>) -> Vec<u8> {
    let leaves = weights.len();
    let root = 2 * leaves - 2;
    let mut parents = vec![root; root + 1];
    // Joined nodes come in rising order too, so the lightest is the first unused leaf or the first unused of those.
    let mut next_leaf = 0;
    let mut next_joined = leaves;
    for parent in leaves..=root {
        let mut weight = 0;
        for _ in 0..2 {
            let is_leaf = next_leaf < leaves
                && (next_joined == parent || weights[next_leaf] <= weights[next_joined]);
            let lightest = if is_leaf {
                &mut next_leaf
            } else {
                &mut next_joined
            };
            weight += weights[*lightest];
            parents[*lightest] = parent;
            *lightest += 1;
        }
        weights.push(weight);
    }
    let mut depths = vec![0; root + 1];
    for node in (0..root).rev() {
        depths[node] = depths[parents[node]] + 1;
    }
    depths.truncate(leaves);
    depths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_textbook_alphabet_gets_its_known_lengths() {
        assert_eq!(
            lengths(&[45, 13, 12, 0, 16, 9, 5], 15),
            [1, 3, 3, 0, 3, 4, 4]
        );
    }

    #[test]
    fn a_steep_alphabet_fills_its_code_within_the_limit() {
        let counts: [u32; 31] = std::array::from_fn(|symbol| 1 << symbol);
        for longest in 5..=16 {
            let lengths = lengths(&counts, longest);
            assert!(lengths.iter().all(|length| (1..=longest).contains(length)));
            let space: u32 = lengths.iter().map(|length| 1 << 16 >> length).sum();
            assert_eq!(space, 1 << 16);
        }
    }
}
