//! Where a path ends: at its goal, or else at the nearest centre that can be reached.

use rustc_hash::FxHashSet;
use vastmap_core::base::error::Result;

use super::finder::{Finder, too_far};
use super::route::{Node, Outcome, Plan, Query, Step};
use super::{Cell, center_of, tile_of};
use crate::bits::{SIDE, Tile, tiles_around};
use crate::{Point, distance};

/// A goal with no more nodes around it than this is found to be shut in without a search from the start.
const POCKET: usize = 24;
/// The answer is looked for within so many tiles of the goal, before all that the start reaches is gone through.
const RINGS: u32 = 4;
const FIRST_BATCH: usize = 12;

/// The nearest centre of one component, with its distance.
type Candidate = (f64, Cell, Node);

impl Finder {
    /// `goal` is where the body stands at `to`, if it can.
    pub(super) async fn route_towards(
        &mut self,
        start: Cell,
        goal: Option<Cell>,
        to: Point,
    ) -> Result<(Vec<Step>, Cell)> {
        let mut shut_in = FxHashSet::default();
        if let Some(goal) = goal {
            match self.attempt(start, goal).await? {
                Outcome::Route(route) => return Ok((route, goal)),
                Outcome::GoalShutIn(nodes) => shut_in.extend(nodes),
                Outcome::StartShutIn(reached) => {
                    return self.nearest_among(start, reached, to).await;
                }
            }
        }
        // Mostly the goal is in a wall or a room, with the answer close by.
        let middle = tile_of([0, 1].map(|axis| to[axis].min((self.size[axis] - 1).into()) as u32));
        for ring in 1..=RINGS {
            let around: Vec<Tile> = tiles_around([middle; 2], ring, self.size).collect();
            self.examine(around.clone()).await?;
            let mut candidates: Vec<Candidate> = around
                .iter()
                .flat_map(|tile| self.candidates(*tile, to))
                .collect();
            candidates.retain(|(gap, ..)| *gap <= f64::from(ring) * SIDE as f64);
            candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (_, cell, node) in candidates {
                if shut_in.contains(&node) {
                    continue;
                }
                match self.attempt(start, cell).await? {
                    Outcome::Route(route) => return Ok((route, cell)),
                    Outcome::GoalShutIn(nodes) => shut_in.extend(nodes),
                    Outcome::StartShutIn(reached) => {
                        return self.nearest_among(start, reached, to).await;
                    }
                }
            }
        }
        let reached = self.flood(start, to).await?;
        self.nearest_among(start, reached, to).await
    }

    /// Of a goal that is shut in it gives the examined nodes alone, since examining a tile labels it anew.
    async fn attempt(&mut self, start: Cell, goal: Cell) -> Result<Outcome> {
        let backward = Query {
            most_nodes: POCKET,
            ..Query::new(goal, self.node_at(start), center_of(start))
        };
        let mut outcome = match self.plan(backward).await {
            Plan::Enclosed(nodes) => Outcome::GoalShutIn(nodes),
            _ => self.route(start, goal).await?,
        };
        if let Outcome::GoalShutIn(nodes) = &mut outcome {
            nodes.retain(|node| self.examined.contains_key(&node.tile));
        }
        Ok(outcome)
    }

    async fn flood(&mut self, start: Cell, to: Point) -> Result<Vec<Node>> {
        match self.plan(Query::new(start, None, to)).await {
            Plan::Enclosed(nodes) => Ok(nodes),
            _ => Err(too_far()),
        }
    }

    /// `reached` is all that may be reached, by what is known now.
    async fn nearest_among(
        &mut self,
        start: Cell,
        mut reached: Vec<Node>,
        to: Point,
    ) -> Result<(Vec<Step>, Cell)> {
        let mut batch = FIRST_BATCH;
        loop {
            let mut tiles: Vec<(f64, Tile)> = reached
                .iter()
                .map(|node| (gap_to(node.tile, to), node.tile))
                .collect();
            tiles.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            tiles.dedup();
            let nodes: FxHashSet<Node> = reached.into_iter().collect();
            let (mut least, mut best) = (distance(center_of(start), to), start);
            let mut unknown = Vec::new();
            for (gap, tile) in tiles {
                if gap >= least || unknown.len() == batch {
                    break;
                }
                if !self.examined.contains_key(&tile) {
                    unknown.push(tile);
                }
                for (gap, cell, node) in self.candidates(tile, to) {
                    if gap < least && nodes.contains(&node) {
                        (least, best) = (gap, cell);
                    }
                }
            }
            if !unknown.is_empty() {
                self.examine(unknown).await?;
                batch *= 2;
                reached = self.flood(start, to).await?;
                continue;
            }
            reached = match self.route(start, best).await? {
                Outcome::Route(route) => return Ok((route, best)),
                Outcome::StartShutIn(nodes) => nodes,
                Outcome::GoalShutIn(_) => self.flood(start, to).await?,
            };
        }
    }

    /// None unless the tile is examined.
    fn candidates(&self, tile: Tile, to: Point) -> Vec<Candidate> {
        let Some(field) = self.examined.get(&tile) else {
            return Vec::new();
        };
        let [left, top] = tile.map(|index| index * SIDE as u32);
        let mut best =
            vec![(f64::INFINITY, [0; 2], Node { tile, label: 0 }); field.components.count];
        for y in 0..SIDE {
            for span in field.components.row(y) {
                let x =
                    (to[0] as u32).clamp(left + u32::from(span.first), left + u32::from(span.last));
                let cell = [x, top + y as u32];
                let (gap, known) = (
                    distance(center_of(cell), to),
                    &mut best[usize::from(span.label)],
                );
                if gap < known.0 {
                    *known = (
                        gap,
                        cell,
                        Node {
                            tile,
                            label: span.label,
                        },
                    );
                }
            }
        }
        best
    }
}

pub(super) fn gap_to(tile: Tile, point: Point) -> f64 {
    let corner = tile.map(|index| f64::from(index) * SIDE as f64);
    distance(
        point,
        [0, 1].map(|axis| point[axis].clamp(corner[axis], corner[axis] + SIDE as f64)),
    )
}
