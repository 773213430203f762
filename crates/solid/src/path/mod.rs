//! Any-angle paths for a round body, on a map of which only a little is loaded.
//!
//! 1. `route` finds the tiles to pass through, from their stored [borders](crate::borders). Those know nothing of the body's radius or
//!    of what the game has drawn, so they only ever promise too much. The route's tiles are then *examined*: loaded, eroded by the radius
//!    and labelled. If the route does not hold, it is planned again with what is now known.
//! 2. `jump` finds the pixels within a few of those tiles at a time, and `smooth` pulls the result straight.
//! 3. `goal` chooses where to go when the goal cannot be reached.
//!
//! A search begins with no tile examined, whatever is cached, so its answer does not depend on what was loaded. It is an `async fn` only
//! so that it can pause. Nothing is kept up to date after a stamp but the `store`'s tiles around it.

mod field;
mod finder;
mod goal;
mod jump;
mod route;
mod smooth;
mod store;
mod window;

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use vastmap_core::base::error::Result;

use self::finder::Finder;
use self::store::Client;
pub use self::store::{Need, Store};
use crate::bits::tiles_around;
use crate::borders::Overview;
pub use crate::erode::LARGEST_RADIUS;
use crate::{Point, distance};

/// A pixel, on whose centre a body stands.
type Cell = [u32; 2];

/// The way between two points.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Path {
    /// Straight lines from the start on. The last is the goal, or else the nearest point to it that can be reached.
    pub points: Vec<Point>,
    /// Whether it ends at the goal.
    pub arrives: bool,
    /// Whether the body overlaps a wall at the start. The first line then leads out of that, or if none does, the start is the only point.
    pub starts_in_wall: bool,
    /// Whether the body would overlap a wall at the goal, or that is off the map.
    pub ends_in_wall: bool,
}

impl Path {
    #[doc(hidden)]
    pub fn from_parts(
        points: Vec<Point>,
        [arrives, starts_in_wall, ends_in_wall]: [bool; 3],
    ) -> Self {
        Self {
            points,
            arrives,
            starts_in_wall,
            ends_in_wall,
        }
    }

    /// The sum of its lines.
    pub fn length(&self) -> f64 {
        self.points
            .array_windows()
            .map(|[a, b]| distance(*a, *b))
            .fold(0.0, |sum, line| sum + line)
    }
}

/// A path that is being looked for. Dropping it cancels that.
pub struct Search {
    client: Arc<Client>,
    work: Pin<Box<dyn Future<Output = Result<Path>> + Send + Sync>>,
}

pub enum Progress {
    /// It has done a little, and can go on.
    Busy,
    /// It can go on once the store has these, or the first few.
    Needs(Vec<Need>),
    Done(Result<Path>),
}

impl Search {
    pub fn new(store: &Arc<Store>, from: Point, to: Point, radius: f64) -> Self {
        let client = Arc::new(Client::new(store.clone()));
        Self {
            work: Box::pin(Finder::find(client.clone(), from, to, radius)),
            client,
        }
    }

    /// What a search will need first. Loading it all at once saves a few waits in a row.
    pub fn first_needs(size: [u32; 2], ends: [Point; 2], radius: f64) -> Vec<Need> {
        let mut needs = Vec::new();
        for end in ends {
            let tile = tile_of([0, 1].map(|axis| (end[axis] as u32).min(size[axis] - 1)));
            needs.extend(tiles_around([tile; 2], u32::from(radius > 0.0), size).map(Need::Tile));
            needs.extend(
                tiles_around([tile; 2], 1, size).map(|near| Need::Overview(Overview::of(near))),
            );
        }
        needs.sort_unstable();
        needs.dedup();
        needs
    }

    /// It must not be called again once it is done.
    pub fn advance(&mut self) -> Progress {
        match self
            .work
            .as_mut()
            .poll(&mut Context::from_waker(Waker::noop()))
        {
            Poll::Ready(path) => Progress::Done(path),
            Poll::Pending => match self.client.take_needs() {
                needs if needs.is_empty() => Progress::Busy,
                needs => Progress::Needs(needs),
            },
        }
    }
}

fn center_of(cell: Cell) -> Point {
    cell.map(|at| f64::from(at) + 0.5)
}

fn tile_of(cell: Cell) -> crate::bits::Tile {
    cell.map(|at| at / crate::bits::SIDE as u32)
}
