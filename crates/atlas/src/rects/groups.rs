//! Shares items out among pages so that each group of them stays on one.

use std::cmp::Reverse;

use super::method::Method;
use super::problem::{Layout, Problem};

/// How often smaller groups are tried in the room that is left on a page.
const ROUNDS: usize = 4;
/// The search for how many groups fit ends within this part of their number.
const CLOSENESS: usize = 32;

struct Group {
    items: Vec<u32>,
    area: u64,
}

/// Each item must be in one group. A group that fits no page is split.
pub(super) fn share_out(problem: &Problem, groups: &[Vec<u32>], method: Method) -> Vec<Vec<u32>> {
    let fits = |items: &[u32]| fits(&problem.of(items), method);
    let mut waiting = Vec::new();
    for items in groups {
        let part_length = if items.len() == 1 || fits(items) {
            items.len()
        } else {
            1
        };
        waiting.extend(items.chunks(part_length).map(|items| Group {
            items: items.to_vec(),
            area: problem.of(items).area(),
        }));
    }
    waiting.sort_by_key(|group| Reverse(group.area));

    let mut pages = Vec::new();
    while !waiting.is_empty() {
        let mut page = waiting.remove(0).items;
        let mut first = 0;
        for _ in 0..ROUNDS {
            let count = count_that_fits(&page, &waiting[first..], fits);
            page.extend(
                waiting
                    .drain(first..first + count)
                    .flat_map(|group| group.items),
            );
            let Some(misfit) = waiting.get(first) else {
                break;
            };
            first = waiting.partition_point(|group| group.area > misfit.area / 2);
        }
        pages.push(page);
    }
    pages
}

/// How many of the first groups go on the page too.
fn count_that_fits(page: &[u32], groups: &[Group], fits: impl Fn(&[u32]) -> bool) -> usize {
    let mut known = 0;
    let mut most = groups.len();
    while most - known > known / CLOSENESS {
        let count = (known + most).div_ceil(2);
        let added = groups[..count].iter().flat_map(|group| &group.items);
        let items: Vec<u32> = page.iter().chain(added).copied().collect();
        if fits(&items) {
            known = count;
        } else {
            most = count - 1;
        }
    }
    known
}

/// This is a pass that packing the page tries too, so what fits here fits there.
fn fits(problem: &Problem, method: Method) -> bool {
    let [width, height] = problem.limit.map(u64::from);
    if problem.area() > width * height {
        return false;
    }
    let mut layout = Layout::default();
    method.run(&problem.sorted(0), problem.limit, &mut layout);
    layout.placed.len() == problem.items.len()
}
