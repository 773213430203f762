//! Sorts props by their feet. Those of one foot keep the editor's order, by a rank that only their own neighbours decide, so that a
//! patch elsewhere leaves it alone.

use rustc_hash::FxHashMap;

use super::collector::RankedProp;

const BUCKET_SIDE: u32 = 64;
/// Of a pile, only so many are looked at. The one below the next is among them.
const MOST_COMPARED: usize = 256;

/// From the editor's order to that of drawing: the flat ones first.
pub(super) fn sort(props: &mut [RankedProp]) {
    let foot = |ranked: &RankedProp| ranked.prop.foot.unwrap_or(f64::NEG_INFINITY);
    props.sort_by(|a, b| foot(a).total_cmp(&foot(b)));
    props
        .chunk_by_mut(|a, b| foot(a) == foot(b))
        .filter(|level| level.len() > 1)
        .for_each(rank);
}

/// Puts each prop one rank above the highest that it overlaps.
fn rank(props: &mut [RankedProp]) {
    let mut buckets: FxHashMap<[u32; 2], Vec<usize>> = FxHashMap::default();
    for index in 0..props.len() {
        let bounds = props[index].prop.bounds;
        let mut rank = 0;
        for row in bounds.y / BUCKET_SIDE..bounds.bottom().div_ceil(BUCKET_SIDE) {
            for column in bounds.x / BUCKET_SIDE..bounds.right().div_ceil(BUCKET_SIDE) {
                let bucket = buckets.entry([column, row]).or_default();
                let near = bucket
                    .iter()
                    .rev()
                    .take(MOST_COMPARED)
                    .map(|other| &props[*other]);
                let covered = near.filter(|other| other.prop.bounds.cut_to(bounds).is_some());
                rank = covered.map(|other| other.rank + 1).fold(rank, u32::max);
                bucket.push(index);
            }
        }
        props[index].rank = rank;
    }
}
