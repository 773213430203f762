//! Joins the colliders' segments that run straight on from one outline into the next.
//!
//! Godot lets a body sink in a little, and tests each segment alone. A rolling body so meets the end of the next one, and hops.

use std::collections::{BTreeMap, HashMap, HashSet};

use vastmap::Outline;

type Point = [f64; 2];
pub(crate) type Segment = [Point; 2];

/// How far from a joined segment the seams within it may lie, in pixels. A seam is on the pixels' grid, and a slope is not.
const TOLERANCE: f64 = 0.5;

/// The segments of each outline, by its id. A joined one belongs to the outline in which it begins.
pub(crate) fn segments_of<'a>(
    outlines: impl Iterator<Item = &'a Outline>,
) -> BTreeMap<u64, Vec<Segment>> {
    let mut all = BTreeMap::<u64, Vec<Segment>>::new();
    // Those that begin or end at a seam. A chain of two points does both.
    let (mut firsts, mut lasts) = (HashMap::new(), Vec::new());
    for outline in outlines {
        let own = all.entry(outline.id).or_default();
        for chain in &outline.chains {
            let segments: Vec<Segment> = chain.array_windows().copied().collect();
            let is_closed = chain.first() == chain.last();
            match &segments[..] {
                _ if is_closed => own.extend(segments),
                [only] => own.extend(
                    firsts
                        .insert(key(only[0]), (outline.id, *only, true))
                        .map(|(_, other, _)| other),
                ),
                [first, between @ .., last] => {
                    own.extend(between);
                    own.extend(
                        firsts
                            .insert(key(first[0]), (outline.id, *first, false))
                            .map(|(_, other, _)| other),
                    );
                    lasts.push((outline.id, *last, true));
                }
                [] => {}
            }
        }
    }

    // A run begins with a chain's last segment, or where nothing leads in. What is left then is a ring.
    let ends: HashSet<_> = lasts
        .iter()
        .chain(firsts.values().filter(|(.., goes_on)| *goes_on))
        .map(|(_, segment, _)| key(segment[1]))
        .collect();
    let mut starts: Vec<_> = firsts.keys().copied().collect();
    starts.sort_unstable_by_key(|start| (ends.contains(start), *start));
    let mut starts = starts.into_iter();
    while let Some((mut owner, [from, to], mut goes_on)) = lasts
        .pop()
        .or_else(|| starts.find_map(|start| firsts.remove(&start)))
    {
        let mut run = vec![from, to];
        while goes_on
            && let Some((id, [seam, next], further)) = firsts.remove(&key(run[run.len() - 1]))
        {
            if run
                .iter()
                .any(|point| offset_from([run[0], next], *point) > TOLERANCE)
            {
                all.entry(owner).or_default().push([run[0], seam]);
                (owner, run) = (id, vec![seam]);
            }
            run.push(next);
            goes_on = further;
        }
        all.entry(owner)
            .or_default()
            .push([run[0], run[run.len() - 1]]);
    }
    all.values_mut()
        .for_each(|own| own.sort_unstable_by_key(|segment| segment.map(key)));
    all
}

fn key(point: Point) -> [u64; 2] {
    point.map(f64::to_bits)
}

fn offset_from([from, to]: Segment, point: Point) -> f64 {
    let [[dx, dy], [x, y]] = [to, point].map(|end| [end[0] - from[0], end[1] - from[1]]);
    let share = ((x * dx + y * dy) / (dx * dx + dy * dy).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    (x - share * dx).hypot(y - share * dy)
}
