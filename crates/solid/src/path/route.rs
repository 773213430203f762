//! A* over the components of tiles. Each is entered where the line to the goal would cross its border, so that a route is not bound to
//! the grid's directions.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use vastmap_core::base::error::Result;

use super::finder::{Finder, too_far};
use super::store::pause;
use super::{Cell, center_of};
use crate::bits::{SIDE, Tile, tile_count};
use crate::borders::{Borders, OVERVIEW_SIDE, Overview};
use crate::{Point, distance};

const MOST_NODES: usize = 1 << 18;
const FIRST_EFFORT: usize = 1 << 10;
const NODES_AT_ONCE: usize = 256;
/// How much the distance that is left counts against the one that was gone.
const GREED: f64 = 1.3;
/// A way through an examined tile counts for this much, so that a new plan keeps what held of the last.
const DISCOUNT: f64 = 0.8;
/// Once a route has not held, a way through any other tile counts for this much, so that the next plan soon returns to that route.
const DETOUR: f64 = 1.8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub(super) tile: Tile,
    pub(super) label: u16,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) node: Node,
    /// Its first pixel, and the one before that.
    pub(super) entry: Cell,
    pub(super) exit: Cell,
}

pub(super) enum Plan {
    Route(Vec<Step>),
    /// There is none. These are all that may be reached.
    Enclosed(Vec<Node>),
    /// It has met as many nodes as it may.
    Unfinished,
}

/// Where there is no route, it has all the nodes that may be reached from one end.
pub(super) enum Outcome {
    Route(Vec<Step>),
    StartShutIn(Vec<Node>),
    GoalShutIn(Vec<Node>),
}

#[derive(Clone, Copy)]
pub(super) struct Query {
    pub(super) start: Cell,
    pub(super) goal: Option<Node>,
    pub(super) towards: Point,
    pub(super) is_examined_only: bool,
    pub(super) most_nodes: usize,
}

struct Visit {
    step: Step,
    parent: usize,
    cost: f64,
    is_done: bool,
}

#[derive(Default)]
struct Frontier {
    visits: Vec<Visit>,
    indices: FxHashMap<Node, usize>,
    /// A float that is not negative sorts as its bits do.
    open: BinaryHeap<Reverse<(u64, usize)>>,
}

impl Query {
    pub(super) fn new(start: Cell, goal: Option<Node>, towards: Point) -> Self {
        Self {
            start,
            goal,
            towards,
            is_examined_only: false,
            most_nodes: MOST_NODES,
        }
    }
}

impl Frontier {
    fn offer(&mut self, visit: Visit, towards: Point) {
        let estimate = visit.cost + GREED * distance(center_of(visit.step.entry), towards);
        let index = *self
            .indices
            .entry(visit.step.node)
            .or_insert(self.visits.len());
        match self.visits.get_mut(index) {
            Some(known) if known.is_done => return,
            Some(known)
                if known.cost + GREED * distance(center_of(known.step.entry), towards)
                    <= estimate =>
            {
                return;
            }
            Some(known) => *known = visit,
            None => self.visits.push(visit),
        }
        self.open.push(Reverse((estimate.to_bits(), index)));
    }

    fn route_to(&self, last: usize) -> Vec<Step> {
        let indices = std::iter::successors(Some(last), |index| {
            (*index > 0).then(|| self.visits[*index].parent)
        });
        let mut route: Vec<Step> = indices.map(|index| self.visits[index].step).collect();
        route.reverse();
        route
    }
}

impl Finder {
    /// A route whose tiles are all examined. It looks from both ends with a growing effort, so that finding none costs what the smaller
    /// side does.
    pub(super) async fn route(&mut self, start: Cell, goal: Cell) -> Result<Outcome> {
        let mut most_nodes = FIRST_EFFORT;
        loop {
            let query = |from: Cell, to: Cell, finder: &Self| Query {
                most_nodes,
                ..Query::new(from, finder.node_at(to), center_of(to))
            };
            let hopeful = match self.plan(query(start, goal, self)).await {
                Plan::Route(route)
                    if route
                        .iter()
                        .all(|step| self.examined.contains_key(&step.node.tile)) =>
                {
                    return Ok(Outcome::Route(route));
                }
                Plan::Route(route) => route,
                Plan::Enclosed(nodes) => return Ok(Outcome::StartShutIn(nodes)),
                Plan::Unfinished => match self.plan(query(goal, start, self)).await {
                    Plan::Route(route) => route,
                    Plan::Enclosed(nodes) => return Ok(Outcome::GoalShutIn(nodes)),
                    Plan::Unfinished if most_nodes >= MOST_NODES => return Err(too_far()),
                    Plan::Unfinished => {
                        most_nodes *= 4;
                        continue;
                    }
                },
            };
            self.examine(hopeful.iter().map(|step| step.node.tile).collect())
                .await?;
            let known = Query {
                is_examined_only: true,
                most_nodes: MOST_NODES,
                ..query(start, goal, self)
            };
            if let Plan::Route(route) = self.plan(known).await {
                return Ok(Outcome::Route(route));
            }
            self.fresh_rate = DETOUR;
        }
    }

    /// It goes by what is known so far.
    pub(super) async fn plan(&mut self, query: Query) -> Plan {
        let (mut frontier, open) = (Frontier::default(), Borders::open());
        if let Some(node) = self.node_at(query.start) {
            let step = Step {
                node,
                entry: query.start,
                exit: query.start,
            };
            frontier.offer(
                Visit {
                    step,
                    parent: 0,
                    cost: 0.0,
                    is_done: false,
                },
                query.towards,
            );
        }
        let mut done = 0;
        while let Some(Reverse((_, index))) = frontier.open.pop() {
            if std::mem::replace(&mut frontier.visits[index].is_done, true) {
                continue;
            }
            let Step { node, entry, .. } = frontier.visits[index].step;
            if Some(node) == query.goal {
                return Plan::Route(frontier.route_to(index));
            }
            if frontier.visits.len() > query.most_nodes {
                return Plan::Unfinished;
            }
            for side in 0..4 {
                let Some(next) = self.neighbour(node.tile, side) else {
                    continue;
                };
                if query.is_examined_only && !self.examined.contains_key(&next) {
                    continue;
                }
                if self.borders(next, &open).is_none() {
                    let place = Overview::of(next);
                    let overview = self
                        .client
                        .overview(place, &self.overviews_between(entry, query.towards))
                        .await;
                    self.overviews.insert(place, overview);
                }
                self.cross(index, side, next, &open, query.towards, &mut frontier);
            }
            done += 1;
            if done % NODES_AT_ONCE == 0 {
                pause().await;
            }
        }
        Plan::Enclosed(
            frontier
                .visits
                .iter()
                .map(|visit| visit.step.node)
                .collect(),
        )
    }

    fn neighbour(&self, mut tile: Tile, side: usize) -> Option<Tile> {
        let axis = side / 2;
        tile[axis] = tile[axis].checked_add_signed([-1, 1][side % 2])?;
        (tile[axis] < tile_count(self.size)[axis]).then_some(tile)
    }

    /// With how many pixels the ends of their spans are still to be narrowed for the body. `None` until their overview is there.
    fn borders<'a>(&'a self, tile: Tile, open: &'a Borders) -> Option<(&'a Borders, u32)> {
        match self.examined.get(&tile) {
            Some(field) => Some((&field.borders, 0)),
            None if self.changed.contains(&tile) => Some((open, 0)),
            None => Some((
                self.overviews.get(&Overview::of(tile))?.get(tile),
                self.reach,
            )),
        }
    }

    /// Offers each component of the next tile that a visit's own meets along one side.
    fn cross(
        &self,
        index: usize,
        side: usize,
        next: Tile,
        open: &Borders,
        towards: Point,
        frontier: &mut Frontier,
    ) {
        let Visit {
            step: Step {
                node, entry: from, ..
            },
            cost,
            ..
        } = frontier.visits[index];
        let Some(((own, own_margin), (other, other_margin))) =
            self.borders(node.tile, open).zip(self.borders(next, open))
        else {
            return;
        };
        let rate = if self.examined.contains_key(&node.tile) {
            DISCOUNT
        } else {
            self.fresh_rate
        };
        let (axis, along) = (side / 2, 1 - side / 2);
        let corner = next.map(|index| index * SIDE as u32);
        let mut entry = corner;
        entry[axis] += [SIDE as u32 - 1, 0][side % 2];
        let aim = crossing(center_of(from), towards, axis, center_of(entry)[axis]) as u32;
        for ours in own
            .side(side)
            .iter()
            .filter(|span| span.label == node.label)
        {
            for theirs in other.side(side ^ 1) {
                let narrowed =
                    [(ours, own_margin), (theirs, other_margin)].map(|(span, margin)| {
                        let first = u32::from(span.first) + if span.first > 0 { margin } else { 0 };
                        let end = (u32::from(span.last) + 1)
                            .saturating_sub(if span.last < u8::MAX { margin } else { 0 });
                        [first, end].map(|at| corner[along] + at)
                    });
                let [first, end] = [
                    narrowed[0][0].max(narrowed[1][0]),
                    narrowed[0][1].min(narrowed[1][1]),
                ];
                if first < end {
                    entry[along] = aim.clamp(first, end - 1);
                    let mut exit = entry;
                    exit[axis] = if side.is_multiple_of(2) {
                        entry[axis] + 1
                    } else {
                        entry[axis] - 1
                    };
                    let step = Step {
                        node: Node {
                            tile: next,
                            label: theirs.label,
                        },
                        entry,
                        exit,
                    };
                    let cost = cost + rate * distance(center_of(from), center_of(entry));
                    frontier.offer(
                        Visit {
                            step,
                            parent: index,
                            cost,
                            is_done: false,
                        },
                        towards,
                    );
                }
            }
        }
    }

    /// The next few that a straight line would need.
    fn overviews_between(&self, from: Cell, to: Point) -> Vec<[u32; 2]> {
        const MOST: u32 = 16;
        let (from, side) = (center_of(from), f64::from(OVERVIEW_SIDE) * SIDE as f64);
        let shares = (1..=MOST)
            .map(|step| f64::from(step) * side / 2.0 / distance(from, to))
            .take_while(|share| *share < 1.0);
        let place = |share: f64, axis: usize| {
            (from[axis] + (to[axis] - from[axis]) * share).min((self.size[axis] - 1).into()) / side
        };
        shares
            .map(|share| [0, 1].map(|axis| place(share, axis) as u32))
            .collect()
    }
}

/// Where the shortest way between two points that touches a line does so. The line lies at `at` on `axis`.
fn crossing(from: Point, to: Point, axis: usize, at: f64) -> f64 {
    let [before, after] = [from, to].map(|point| (point[axis] - at).abs());
    from[1 - axis] + (to[1 - axis] - from[1 - axis]) * before / (before + after)
}
