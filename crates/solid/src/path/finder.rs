//! One search, from its two points to its path.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use vastmap_core::base::error::{Error, Result};

use super::field::Field;
use super::goal::gap_to;
use super::route::{Node, Step};
use super::smooth::Smoother;
use super::store::{Client, locked, pause};
use super::{Cell, LARGEST_RADIUS, Path, center_of, tile_of};
use crate::bits::{SIDE, Tile, tile_count, tiles_around};
use crate::borders::Overview;
use crate::erode::Clearance;
use crate::mask::Mask;
use crate::{Point, distance, sight, sweep};

const MOST_EXAMINED: usize = 2048;
/// A route within a square of so many tiles is searched whole, with the tiles around it. A longer one goes a few tiles at a time.
const NEAR: u32 = 3;
const LEG: usize = 2;
/// On a map of more tiles a side, those around a route are read only if they might bring it under this share of its length.
const SMALL_MAP: u32 = 4;
const WORTHWHILE: f64 = 0.87;
/// How much the distance that is left counts against the one that was gone, in percent.
const NEAR_GREED: u32 = 104;
const LEG_GREED: u32 = 150;

pub(super) struct Finder {
    pub(super) client: Arc<Client>,
    pub(super) size: [u32; 2],
    radius: f64,
    clearance: Clearance,
    /// That of the clearance.
    pub(super) reach: u32,
    /// What a way through a tile that is not examined counts for.
    pub(super) fresh_rate: f64,
    pub(super) examined: FxHashMap<Tile, Arc<Field>>,
    pub(super) overviews: FxHashMap<[u32; 2], Arc<Overview>>,
    pub(super) changed: Arc<FxHashSet<Tile>>,
}

pub(super) fn too_far() -> Error {
    Error::limit(
        "the search for this path covers too much of the map; ask for a point on the way first",
    )
}

impl Finder {
    pub(super) async fn find(
        client: Arc<Client>,
        from: Point,
        to: Point,
        radius: f64,
    ) -> Result<Path> {
        let size = client.store.size;
        check(from, to, radius, size)?;
        let mut finder = Self {
            size,
            radius,
            clearance: Clearance::new(radius),
            reach: Clearance::new(radius).reach(),
            fresh_rate: 1.0,
            examined: FxHashMap::default(),
            overviews: FxHashMap::default(),
            changed: client.store.changed(),
            client,
        };
        let fitting = finder.cell_beside(from, false).await?;
        let start = match fitting {
            Some(start) => Some(start),
            None => finder.cell_beside(from, true).await?,
        };
        let goal = if is_on_map(to, size) {
            finder.cell_beside(to, false).await?
        } else {
            None
        };
        let Some(start) = start else {
            return Ok(Path {
                points: vec![from],
                arrives: false,
                starts_in_wall: true,
                ends_in_wall: goal.is_none(),
            });
        };
        let (route, end) = finder.route_towards(start, goal, to).await?;
        let cells = finder.follow(&route, start, end).await?;
        let arrives = goal == Some(end);
        let points = Smoother::new(&finder.examined).finish(
            cells,
            from,
            if arrives { to } else { center_of(end) },
        );
        Ok(Path {
            points,
            arrives,
            starts_in_wall: fitting.is_none(),
            ends_in_wall: goal.is_none(),
        })
    }

    pub(super) async fn examine(&mut self, mut tiles: Vec<Tile>) -> Result<()> {
        tiles.retain(|tile| !self.examined.contains_key(tile));
        if self.examined.len() + tiles.len() > MOST_EXAMINED {
            return Err(too_far());
        }
        for index in 0..tiles.len() {
            let field = self.client.field(&tiles[index..], self.clearance).await;
            self.examined.entry(tiles[index]).or_insert(field);
        }
        Ok(())
    }

    /// `None` if the body does not fit there, or that tile is not examined.
    pub(super) fn node_at(&self, cell: Cell) -> Option<Node> {
        let tile = tile_of(cell);
        let label = self
            .examined
            .get(&tile)?
            .components
            .label_at(cell[0] as u8, cell[1] as u8)?;
        Some(Node { tile, label })
    }

    /// The nearest free centre that the body gets to from a point. With `escapes`, it may overlap walls on the way.
    async fn cell_beside(&mut self, point: Point, escapes: bool) -> Result<Option<Cell>> {
        let reach = if escapes {
            self.radius + 2.0
        } else {
            self.radius.min(2.0)
        };
        let corners = |reach: f64| {
            let last = self.size.map(|side| f64::from(side - 1));
            [-reach - 1e-9, reach].map(|offset| {
                [0, 1].map(|axis| (point[axis] + offset).clamp(0.0, last[axis]) as u32)
            })
        };
        let ([first, last], around) = (corners(reach), corners(reach + self.radius + 1.0));
        self.examine(tiles_around([first, last].map(tile_of), 0, self.size).collect())
            .await?;
        let all = (first[1]..=last[1]).flat_map(|y| (first[0]..=last[0]).map(move |x| [x, y]));
        let mut cells: Vec<Cell> = all.filter(|cell| self.node_at(*cell).is_some()).collect();
        cells.sort_by(|a, b| {
            distance(center_of(*a), point).total_cmp(&distance(center_of(*b), point))
        });
        if self.radius == 0.0 && !escapes {
            return Ok(cells.first().copied());
        }
        let tiles: Vec<Tile> = tiles_around(around.map(tile_of), 0, self.size).collect();
        let tiles = self.client.tiles(&tiles).await;
        let mask = Mask {
            size: self.size,
            wrap: [false; 2],
            tile: &|tile| tiles.get(&tile).map(|bits| &**bits),
        };
        Ok(cells.into_iter().find(|cell| match escapes {
            true => sight::sees(mask, point, center_of(*cell)),
            false => sweep::is_clear(mask, self.radius, point, center_of(*cell)),
        }))
    }

    /// The corners of a way along a route that is examined.
    async fn follow(&mut self, route: &[Step], start: Cell, end: Cell) -> Result<Vec<Cell>> {
        let mut cells = vec![start];
        if Smoother::new(&self.examined).is_clear(start, end) {
            cells.push(end);
            return Ok(cells);
        }
        let tiles: Vec<Tile> = route.iter().map(|step| step.node.tile).collect();
        let [first, last] = bounds_of(&tiles);
        if (last[0] - first[0]).max(last[1] - first[1]) < NEAR {
            return self.follow_near(tiles, start, end).await;
        }
        for index in (0..route.len()).step_by(LEG) {
            // A leg ends on the last pixel before the next one's first tile.
            let next = route.get(index + LEG);
            let leg = &tiles[index..tiles.len().min(index + LEG)];
            self.jump(
                leg,
                next.map_or(end, |next| next.exit),
                LEG_GREED,
                &mut cells,
            )?;
            cells.extend(next.map(|next| next.entry));
            pause().await;
        }
        Ok(cells)
    }

    /// It also tries the tiles around the route, as far as a way through them could be shorter.
    async fn follow_near(
        &mut self,
        mut tiles: Vec<Tile>,
        start: Cell,
        end: Cell,
    ) -> Result<Vec<Cell>> {
        let mut around: Vec<Tile> = tiles_around(bounds_of(&tiles), 1, self.size).collect();
        let mut cells = vec![start];
        if tile_count(self.size).iter().any(|count| *count > SMALL_MAP) {
            tiles.sort_unstable();
            tiles.dedup();
            self.jump(&tiles, end, NEAR_GREED, &mut cells)?;
            let length: f64 = cells
                .array_windows()
                .map(|[a, b]| distance(center_of(*a), center_of(*b)))
                .sum();
            let [from, to] = [start, end].map(center_of);
            let least_via =
                |tile: Tile| (gap_to(tile, from) + gap_to(tile, to)).max(distance(from, to));
            around.retain(|tile| tiles.contains(tile) || least_via(*tile) < WORTHWHILE * length);
            if around.len() == tiles.len() {
                return Ok(cells);
            }
            cells.truncate(1);
        }
        self.examine(around.clone()).await?;
        self.jump(&around, end, NEAR_GREED, &mut cells)?;
        Ok(cells)
    }

    /// Goes on from the last of `cells`, within some tiles.
    fn jump(&self, tiles: &[Tile], to: Cell, greed: u32, cells: &mut Vec<Cell>) -> Result<()> {
        let mut jumper = locked(&self.client.store.jumper);
        let fields: Vec<_> = tiles
            .iter()
            .map(|tile| (*tile, self.examined[tile].clone()))
            .collect();
        jumper.look_at(fields);
        // A greedy search takes no second look at a corner, and so may miss the only way.
        if jumper.extend(cells, to, greed) || jumper.extend(cells, to, 100) {
            return Ok(());
        }
        debug_assert!(false, "an examined route has no way through it");
        Err(Error::usage(
            "no way leads along the route that was found; please report this as a bug",
        ))
    }
}

/// The first and the last tile of the box around some.
pub(super) fn bounds_of(tiles: &[Tile]) -> [Tile; 2] {
    tiles
        .iter()
        .fold([[u32::MAX; 2], [0; 2]], |[first, last], tile| {
            [
                [first[0].min(tile[0]), first[1].min(tile[1])],
                [last[0].max(tile[0]), last[1].max(tile[1])],
            ]
        })
}

fn is_on_map(point: Point, size: [u32; 2]) -> bool {
    (0..2).all(|axis| (0.0..=size[axis].into()).contains(&point[axis]))
}

fn check(from: Point, to: Point, radius: f64, size: [u32; 2]) -> Result<()> {
    if !(0.0..=LARGEST_RADIUS).contains(&radius) {
        return Err(Error::usage(format!(
            "a radius of {radius:.1} of the map's pixels is not possible; give one from 0 to {LARGEST_RADIUS}"
        )));
    }
    let is_usable = to.iter().all(|at| at.abs() < (SIDE as f64).powi(5));
    let ([x, y], which) = if is_usable {
        (from, "start")
    } else {
        (to, "goal")
    };
    if is_usable && is_on_map(from, size) {
        return Ok(());
    }
    let [width, height] = size;
    Err(Error::usage(format!(
        "the {which} {x},{y} is off the map; give a point within its {width}×{height} px"
    )))
}
