//! Fills page after page with one algorithm.

use rayon::prelude::*;

use super::problem::{Layout, Method, ORDERS, Problem};
use super::{Algorithm, Packing, Placement, search};
use crate::base::image::Region;
use crate::base::names::Effort;

pub(super) fn pack(problem: &Problem, algorithm: Algorithm, effort: Effort) -> Packing {
    let alone = |method| fill(problem, |rest| best_pass(rest, method));
    let (llabf, maxrects) = match algorithm {
        Algorithm::Llabf => return packing(problem, &alone(Method::Llabf)),
        Algorithm::MaxRects => return packing(problem, &alone(Method::MaxRects)),
        Algorithm::Search => rayon::join(|| alone(Method::Llabf), || alone(Method::MaxRects)),
    };
    let total = |pages: &Vec<Layout>| {
        (
            pages.len(),
            pages.iter().map(|page| problem.cost(page).1).sum::<u64>(),
        )
    };
    let start = std::cmp::min_by_key(llabf, maxrects, total);
    let work = search::work(effort) / start.len().max(1) as u64;
    let searched = fill(problem, |rest| {
        let is_first = rest.sizes.len() == problem.sizes.len();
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
    packing(problem, &std::cmp::min_by_key(start, searched, total))
}

/// Gives what is left to `page` until nothing is.
fn fill(problem: &Problem, page: impl Fn(&Problem) -> Layout) -> Vec<Layout> {
    let (mut waiting, mut pages) = (
        (0..problem.sizes.len() as u32).collect::<Vec<_>>(),
        Vec::new(),
    );
    while !waiting.is_empty() {
        let sizes = waiting
            .iter()
            .map(|&index| problem.sizes[index as usize])
            .collect();
        let mut layout = page(&Problem { sizes, ..*problem });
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
    let passes = (20_000_000 / problem.sizes.len().pow(2)).clamp(1, 32 * ORDERS);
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
                problem.rotate,
                &mut layout,
            );
            layout
        });
        layouts
            .min_by_key(|layout| problem.cost(layout))
            .unwrap_or_default()
    };
    let widths = problem.widths(passes.div_ceil(ORDERS));
    let (tried_widest, best) = (widths.contains(&problem.limit[0]), best_of(widths));
    if tried_widest || best.placed.len() == problem.sizes.len() {
        return best;
    }
    std::cmp::min_by_key(best, best_of(vec![problem.limit[0]]), |layout| {
        problem.cost(layout)
    })
}

fn packing(problem: &Problem, pages: &[Layout]) -> Packing {
    let mut placements = vec![Placement::default(); problem.sizes.len()];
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
                rotated: item.width != problem.sizes[item.index as usize][0],
            };
        }
    }
    Packing {
        pages: pages
            .iter()
            .map(|layout| problem.page_size(layout))
            .collect(),
        placements,
    }
}
