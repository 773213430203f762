//! Jump point search within a window, in eight directions and with no corner cut.
//!
//! Only the pixels just past the end of a wall become nodes. A diagonal is walked, and each straight jump from it is credited to the node
//! that it began at.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::Cell;
use super::field::Field;
use super::window::{Place, Window};
use crate::bits::Tile;

const STRAIGHT: u32 = 128;
const DIAGONAL: u32 = 181;

#[derive(Default)]
pub(super) struct Jumper {
    window: Window,
    frontier: Frontier,
}

#[derive(Default)]
struct Frontier {
    nodes: Vec<Node>,
    /// For each place, its node if it has one. It is never cleared: an entry counts only if that node is at this place.
    indices: Vec<u32>,
    width: usize,
    /// The estimate in the upper half, and the node's index in the lower, turned so that of equals the latest comes first.
    open: BinaryHeap<Reverse<u64>>,
    goal: Place,
    greed: u32,
}

#[derive(Clone, Copy)]
struct Node {
    place: [u16; 2],
    parent: u32,
    cost: u32,
    /// How it was entered.
    axis: u8,
    is_forward: bool,
    is_done: bool,
}

/// Where a jump begins.
#[derive(Clone, Copy)]
struct Origin {
    place: Place,
    node: u32,
    cost: u32,
}

impl Frontier {
    #[inline]
    fn offer(&mut self, place: Place, parent: u32, cost: u32, axis: usize, is_forward: bool) {
        let node = Node {
            place: place.map(|at| at as u16),
            parent,
            cost,
            axis: axis as u8,
            is_forward,
            is_done: false,
        };
        let index = &mut self.indices[place[1] * self.width + place[0]];
        match self
            .nodes
            .get_mut(*index as usize)
            .filter(|known| known.place == node.place)
        {
            Some(known) if known.is_done || known.cost <= cost => return,
            Some(known) => *known = node,
            None => {
                *index = self.nodes.len() as u32;
                self.nodes.push(node);
            }
        }
        let [across, down] = [0, 1].map(|axis| place[axis].abs_diff(self.goal[axis]) as u32);
        let left = STRAIGHT * across.max(down) + (DIAGONAL - STRAIGHT) * across.min(down);
        self.open.push(Reverse(
            u64::from(cost + left * self.greed / 100) << 32 | u64::from(!*index),
        ));
    }

    /// `index` is the origin's among the lines of that axis.
    #[inline(always)]
    fn jump(&mut self, window: &Window, from: Origin, index: usize, axis: usize, is_forward: bool) {
        let lines = &window.lines[axis];
        let stop = lines.next_stop(index, is_forward);
        if !lines.is_closed(stop) {
            let mut place = from.place;
            place[axis] = place[axis] + stop - index;
            self.offer(
                place,
                from.node,
                from.cost + STRAIGHT * stop.abs_diff(index) as u32,
                axis,
                is_forward,
            );
        }
    }

    fn jump_straight(&mut self, window: &Window, from: Origin, axis: usize, is_forward: bool) {
        self.jump(
            window,
            from,
            window.lines[axis].index(from.place[axis], from.place[1 - axis]),
            axis,
            is_forward,
        );
    }

    fn walk_diagonal(&mut self, window: &Window, from: Origin, is_forward: [bool; 2]) {
        match is_forward {
            [false, false] => self.walk::<false, false>(window, from),
            [false, true] => self.walk::<false, true>(window, from),
            [true, false] => self.walk::<true, false>(window, from),
            [true, true] => self.walk::<true, true>(window, from),
        }
    }

    fn walk<const RIGHT: bool, const DOWN: bool>(&mut self, window: &Window, mut at: Origin) {
        let step = |value: usize, by: usize, is_forward: bool| {
            if is_forward { value + by } else { value - by }
        };
        let [rows, columns] = &window.lines;
        let [x, y] = at.place;
        let (mut in_rows, mut in_columns) = (rows.index(x, y), columns.index(y, x));
        loop {
            let (beside, below) = (step(in_rows, 1, RIGHT), step(in_rows, rows.stride, DOWN));
            in_rows = step(below, 1, RIGHT);
            if rows.is_closed(beside) | rows.is_closed(below) | rows.is_closed(in_rows) {
                return;
            }
            in_columns = step(step(in_columns, columns.stride, RIGHT), 1, DOWN);
            at.place = [step(at.place[0], 1, RIGHT), step(at.place[1], 1, DOWN)];
            at.cost += DIAGONAL;
            if at.place == self.goal {
                return self.offer(at.place, at.node, at.cost, 0, RIGHT);
            }
            self.jump(window, at, in_rows, 0, RIGHT);
            self.jump(window, at, in_columns, 1, DOWN);
        }
    }

    /// Returns the goal's node.
    fn search(&mut self, window: &Window, start: Place) -> Option<u32> {
        self.offer(start, 0, 0, 0, true);
        while let Some(Reverse(entry)) = self.open.pop() {
            let index = !(entry as u32);
            let node = &mut self.nodes[index as usize];
            if std::mem::replace(&mut node.is_done, true) {
                continue;
            }
            let (axis, is_forward) = (usize::from(node.axis), node.is_forward);
            let from = Origin {
                place: node.place.map(usize::from),
                node: index,
                cost: node.cost,
            };
            if from.place == self.goal {
                return Some(index);
            }
            if index == 0 {
                for [first, second] in [[false, false], [false, true], [true, false], [true, true]]
                {
                    self.jump_straight(window, from, first.into(), second);
                    self.walk_diagonal(window, from, [first, second]);
                }
                continue;
            }
            let lines = &window.lines[axis];
            let own = lines.index(from.place[axis], from.place[1 - axis]);
            self.jump(window, from, own, axis, is_forward);
            for (beside, turn) in [(own - lines.stride, false), (own + lines.stride, true)] {
                if !lines.is_closed(beside)
                    && lines.is_closed(if is_forward { beside - 1 } else { beside + 1 })
                {
                    self.jump_straight(window, from, 1 - axis, turn);
                    self.walk_diagonal(
                        window,
                        from,
                        if axis == 0 {
                            [is_forward, turn]
                        } else {
                            [turn, is_forward]
                        },
                    );
                }
            }
        }
        None
    }
}

impl Jumper {
    pub(super) fn look_at(&mut self, fields: Vec<(Tile, Arc<Field>)>) {
        self.window.look_at(fields);
        let [width, height] = self.window.size;
        self.frontier.width = width;
        if self.frontier.indices.len() < width * height {
            // Zeroed memory costs nothing until it is touched.
            self.frontier.indices = vec![0; width * height];
        }
    }

    /// Adds the corners of a way from the last of `cells`, if there is one. `greed` is the heuristic's weight in percent.
    pub(super) fn extend(&mut self, cells: &mut Vec<Cell>, to: Cell, greed: u32) -> bool {
        let Self { window, frontier } = self;
        let Some(&from) = cells.last() else {
            return false;
        };
        frontier.nodes.clear();
        frontier.open.clear();
        (frontier.goal, frontier.greed) = (window.place_of(to), greed);
        let unmark = window.mark(frontier.goal);
        let found = frontier.search(window, window.place_of(from));
        unmark(window);
        let Some(mut index) = found else { return false };
        let first = cells.len();
        while index > 0 {
            let node = frontier.nodes[index as usize];
            let [own, parent] = [node, frontier.nodes[node.parent as usize]]
                .map(|node| window.cell_of(node.place.map(usize::from)));
            let diagonal = own[0].abs_diff(parent[0]).min(own[1].abs_diff(parent[1]));
            let turn = [0, 1].map(|axis| {
                if own[axis] > parent[axis] {
                    parent[axis] + diagonal
                } else {
                    parent[axis] - diagonal
                }
            });
            cells.push(own);
            cells.extend((turn != own && turn != parent).then_some(turn));
            index = node.parent;
        }
        cells[first..].reverse();
        true
    }
}
