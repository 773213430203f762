//! A local search for one page.
//!
//! Each climber has a method, a width and an order. It packs into a page just smaller than the best so far, and keeps
//! every random change after which no less area fits. Many start; after each round the more hopeful go on. Climbers
//! share nothing within a round, so the result does not depend on the threads.

use rayon::prelude::*;

use super::method::Method;
use super::problem::{Item, Layout, ORDERS, Problem};
use vastmap_core::base::names::Effort;

/// The number of climbers in each round. Every round gets the same work.
const ROUNDS: [usize; 8] = [64, 32, 16, 8, 8, 4, 4, 4];

pub(super) fn work(effort: Effort) -> u64 {
    match effort {
        Effort::Fast => 100_000_000,
        Effort::Best => 20_000_000_000,
        _ => 2_000_000_000,
    }
}

pub(super) fn improve(problem: &Problem, mut best: Layout, work: u64) -> Layout {
    // A few items have few arrangements.
    let work = work.min(
        (problem.items.len() as u64)
            .saturating_pow(4)
            .saturating_mul(work / 50_000),
    );
    let affordable = (work / ROUNDS.len() as u64 / best.work.max(1) / 2) as usize;
    let widths = if best.placed.len() < problem.items.len() {
        vec![problem.limit[0]]
    } else {
        problem.widths(affordable.clamp(2, ROUNDS[0]) / 2)
    };
    let count = if widths.len() == 1 {
        2 * ORDERS
    } else {
        ROUNDS[0]
    }
    .min(affordable.max(usize::from(work > best.work) * 2));
    let mut climbers: Vec<_> = (0..count)
        .map(|seed| Climber {
            method: [Method::Snug, Method::MaxRects][seed % 2],
            width: widths[seed / 2 % widths.len()],
            order: problem.sorted(seed / 2),
            random: fastrand::Rng::with_seed(seed as u64),
            fitted: 0,
            work: 0,
        })
        .collect();
    let mut spent = 0;
    for (round, count) in (1..).zip(ROUNDS) {
        climbers.sort_by_key(|climber| std::cmp::Reverse(climber.fitted));
        climbers.truncate(count);
        let share = (work * round / ROUNDS.len() as u64).saturating_sub(spent)
            / climbers.len().max(1) as u64;
        let found: Vec<_> = climbers
            .par_iter_mut()
            .filter_map(|climber| climber.climb(problem, &best, share))
            .collect();
        best = found.into_iter().fold(best, |best, found| {
            std::cmp::min_by_key(best, found, |layout| problem.cost(layout))
        });
        spent += climbers.iter().map(|climber| climber.work).sum::<u64>();
    }
    best
}

struct Climber {
    method: Method,
    width: u32,
    order: Vec<Item>,
    random: fastrand::Rng,
    /// The most area that it fitted in the last round; all there is, and more, if it found a better page.
    fitted: u64,
    work: u64,
}

impl Climber {
    /// Returns a layout better than `rival`, if it finds one within `work`.
    fn climb(&mut self, problem: &Problem, rival: &Layout, work: u64) -> Option<Layout> {
        let mut best = None::<Layout>;
        let mut layout = Layout::default();
        let mut order = self.order.clone();
        let total = problem.area();
        let patience = 2000 + 200 * order.len();
        let mut width = self.width;
        let mut current = 0;
        let mut stuck_for = 0;
        (self.fitted, self.work) = (0, 0);
        while self.work < work {
            let to_beat = best.as_ref().unwrap_or(rival);
            let height = height_to_beat(problem, to_beat, width);
            if to_beat.area == total
                && u64::from(width) * u64::from(height) < total
                && (problem.fixed_width || problem.power_of_two)
            {
                break;
            }
            self.method.run(&order, [width, height], &mut layout);
            self.work += layout.work;
            self.fitted = self.fitted.max(layout.area);
            stuck_for = if layout.area > current {
                0
            } else {
                stuck_for + 1
            };
            if layout.area >= current || stuck_for > patience {
                (self.width, current, stuck_for) = (width, layout.area, stuck_for % patience);
                self.order.copy_from_slice(&order);
            }
            if problem.cost(&layout) < problem.cost(to_beat) {
                current = if layout.area == total { 0 } else { current };
                best = Some(layout.clone());
            }
            order.copy_from_slice(&self.order);
            width = self.change(problem, &mut order, rival.area == total);
        }
        if let Some(best) = best.as_ref().filter(|best| best.area == total) {
            self.fitted = u64::MAX - problem.cost(best).1;
        }
        best
    }

    /// Makes a random change to the order, or returns another width.
    fn change(&mut self, problem: &Problem, order: &mut [Item], may_resize: bool) -> u32 {
        // Drawn as u32, because a usize would be drawn differently on a 32-bit machine.
        let [a, b] = [(); 2].map(|()| self.random.u32(..order.len() as u32) as usize);
        match self.random.u8(..16) {
            0..2 if may_resize && !problem.fixed_width && !problem.power_of_two => {
                let reach = 1 + (self.width >> self.random.u32(2..9));
                return (self.width + self.random.u32(..=2 * reach))
                    .saturating_sub(reach)
                    .clamp(problem.least_width(), problem.limit[0]);
            }
            2..6 if order[a].may_turn => order[a] = order[a].turned(),
            6..8 => order[a.min(b)..=a.max(b)].rotate_right(1),
            _ => order.swap(a, b),
        }
        self.width
    }
}

/// The tallest page of this width that is cheaper than `rival`'s; the tallest of all while something is left out.
fn height_to_beat(problem: &Problem, rival: &Layout, width: u32) -> u32 {
    let tallest = problem.limit[1];
    if rival.placed.len() < problem.items.len() {
        return tallest;
    }
    let to_beat = problem.price(rival.extent);
    let is_cheaper = |height: u32| problem.price([width, height]) < to_beat;
    // The price rises with the height, but for one step down where the page ceases to be a ribbon.
    let step = ((width - problem.padding).div_ceil(2) + problem.padding).min(tallest);
    let mut known = if is_cheaper(step) {
        step
    } else {
        problem.padding
    };
    let mut most = if known == step { tallest } else { step };
    while known < most {
        let height = (known + most).div_ceil(2);
        if is_cheaper(height) {
            known = height;
        } else {
            most = height - 1;
        }
    }
    known
}
