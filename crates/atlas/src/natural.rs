//! The order in which people number things.

use std::cmp::Ordering;

/// Compares runs of digits by their value, so that `run2` comes before `run10`.
pub(super) fn compare(a: &str, b: &str) -> Ordering {
    fn parts(text: &str) -> impl Iterator<Item = (u8, usize, &[u8])> {
        text.as_bytes()
            .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit())
            .map(|part| {
                let value = &part[part.iter().take_while(|&&digit| digit == b'0').count()..];
                if part[0].is_ascii_digit() {
                    (b'0', value.len(), value)
                } else {
                    (part[0], 0, value)
                }
            })
    }
    parts(a).cmp(parts(b)).then_with(|| a.cmp(b))
}
