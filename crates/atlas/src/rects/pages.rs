//! Fills page after page with one algorithm.

use rayon::prelude::*;

use super::method::Method;
use super::problem::{Layout, ORDERS, Problem};
use super::{Algorithm, Packing, Placement, groups, search};
use vastmap_core::base::image::Region;
use vastmap_core::base::names::Effort;

/// The items of each group stay on one page, where they fit one.
pub(super) fn pack(
    problem: &Problem,
    groups: &[Vec<u32>],
    algorithm: Algorithm,
    effort: Effort,
) -> Packing {
    let work = search::work(effort);
    let free = packing(problem, &layouts(problem, algorithm, work));
    let page = |index: &u32| free.placements[*index as usize].page;
    if groups
        .iter()
        .all(|group| group.iter().all(|index| page(index) == page(&group[0])))
    {
        return free;
    }
    let method = if algorithm == Algorithm::Llabf {
        Method::Llabf
    } else {
        Method::MaxRects
    };
    let shares = groups::share_out(problem, groups, method);
    let mut pages = Vec::new();
    for share in &shares {
        for mut layout in layouts(&problem.of(share), algorithm, work / shares.len() as u64) {
            layout
                .placed
                .iter_mut()
                .for_each(|(_, item)| item.index = share[item.index as usize]);
            pages.push(layout);
        }
    }
    packing(problem, &pages)
}

fn layouts(problem: &Problem, algorithm: Algorithm, work: u64) -> Vec<Layout> {
    let alone = |method| fill(problem, |rest| best_pass(rest, method));
    let (llabf, maxrects) = match algorithm {
        Algorithm::Llabf => return alone(Method::Llabf),
        Algorithm::MaxRects => return alone(Method::MaxRects),
        Algorithm::Search => rayon::join(|| alone(Method::Llabf), || alone(Method::MaxRects)),
    };
    let total = |pages: &Vec<Layout>| {
        (
            pages.len(),
            pages.iter().map(|page| problem.cost(page).1).sum::<u64>(),
        )
    };
    let start = std::cmp::min_by_key(llabf, maxrects, total);
    let work = work / start.len().max(1) as u64;
    let searched = fill(problem, |rest| {
        let is_first = rest.items.len() == problem.items.len();
        search::improve(
            rest,
            if is_first {
                start[0].clone()
            } else {
                best_pass(rest, Method::Snug)
            },
            work,
        )
    });
    std::cmp::min_by_key(start, searched, total)
}

/// Gives what is left to `page` until nothing is.
fn fill(problem: &Problem, page: impl Fn(&Problem) -> Layout) -> Vec<Layout> {
    let mut waiting = (0..problem.items.len() as u32).collect::<Vec<_>>();
    let mut pages = Vec::new();
    while !waiting.is_empty() {
        let mut layout = page(&problem.of(&waiting));
        for (_, item) in &mut layout.placed {
            item.index = std::mem::replace(&mut waiting[item.index as usize], u32::MAX);
        }
        waiting.retain(|&index| index != u32::MAX);
        pages.push(layout);
    }
    pages
}

/// The best of one method's passes over some orders and widths: fewer, the more items there are.
fn best_pass(problem: &Problem, method: Method) -> Layout {
    let passes = (20_000_000 / problem.items.len().pow(2)).clamp(1, 32 * ORDERS);
    let best_of = |widths: Vec<u32>| {
        let tries: Vec<_> = widths
            .into_iter()
            .flat_map(|width| (0..ORDERS.min(passes)).map(move |order| (width, order)))
            .collect();
        let layouts = tries.into_par_iter().map(|(width, order)| {
            let mut layout = Layout::default();
            method.run(
                &problem.sorted(order),
                [width, problem.limit[1]],
                &mut layout,
            );
            layout
        });
        layouts
            .min_by_key(|layout| problem.cost(layout))
            .unwrap_or_default()
    };
    let widths = problem.widths(passes.div_ceil(ORDERS));
    let tried_widest = widths.contains(&problem.limit[0]);
    let best = best_of(widths);
    if tried_widest || best.placed.len() == problem.items.len() {
        return best;
    }
    std::cmp::min_by_key(best, best_of(vec![problem.limit[0]]), |layout| {
        problem.cost(layout)
    })
}

fn packing(problem: &Problem, pages: &[Layout]) -> Packing {
    let mut placements = vec![Placement::default(); problem.items.len()];
    for (page, layout) in pages.iter().enumerate() {
        for &([x, y], item) in &layout.placed {
            let region = Region::new(
                x,
                y,
                item.width - problem.padding,
                item.height - problem.padding,
            );
            placements[item.index as usize] = Placement {
                page,
                region,
                rotated: item.width != problem.items[item.index as usize].width,
            };
        }
    }
    Packing {
        pages: pages
            .iter()
            .map(|layout| problem.page_size(layout.extent))
            .collect(),
        placements,
    }
}
