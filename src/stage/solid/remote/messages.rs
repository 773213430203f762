//! What a page and its worker tell each other of searches.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use vastmap_core::base::error::ErrorKind;
use vastmap_solid::Point;
use vastmap_solid::bits::{Bits, Tile};
use vastmap_solid::borders::Overview;
use vastmap_solid::path::{Need, Store};

#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    pub(super) mirror: u32,
    /// The bytes that the copy of the store may take.
    pub(super) room: usize,
    pub(super) orders: Vec<Order>,
}

/// Searches go by their jobs' numbers.
#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    /// Begins with an empty store for a map of this size.
    Open([u32; 2]),
    Close,
    Change(Tile),
    Put(Piece),
    /// Its ends and its radius.
    Begin(u64, [Point; 2], f64),
    Resume(u64),
    Cancel(u64),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Answer(pub(super) u64, pub(super) Outcome);

#[derive(Serialize, Deserialize)]
pub(super) enum Outcome {
    Needs(Vec<Place>),
    Found(Vec<Point>, [bool; 3]),
    Failed(Fault, String),
}

/// The kinds of error that a search has.
#[derive(Serialize, Deserialize)]
pub(super) enum Fault {
    Usage,
    Limit,
    Corrupt,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Need")]
enum NeedShape {
    Tile(Tile),
    Overview([u32; 2]),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Place(#[serde(with = "NeedShape")] pub(super) Need);

#[derive(Serialize, Deserialize)]
pub(super) enum Piece {
    Tile(Tile, Vec<u64>),
    Overview([u32; 2], Vec<u8>),
}

impl Piece {
    /// `None` if the store has let it go. The search then asks again.
    pub(super) fn of(need: Need, store: &Store) -> Option<Self> {
        Some(match need {
            Need::Tile(tile) => Self::Tile(tile, store.tile(tile)?.0.as_flattened().to_vec()),
            Need::Overview(place) => Self::Overview(place, store.overview(place)?.to_unpacked()),
        })
    }

    pub(super) fn put_into(self, store: &Store) -> Option<()> {
        match self {
            Self::Tile(tile, words) => {
                store.put_tile(tile, Arc::new(Bits(words.as_chunks().0.try_into().ok()?)))
            }
            Self::Overview(place, bytes) => {
                store.put_overview(place, Overview::from_unpacked(&bytes).ok()?.into())
            }
        }
        Some(())
    }
}

impl From<Place> for Need {
    fn from(Place(need): Place) -> Self {
        need
    }
}

impl From<ErrorKind> for Fault {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Usage => Self::Usage,
            ErrorKind::Limit => Self::Limit,
            _ => Self::Corrupt,
        }
    }
}

impl From<Fault> for ErrorKind {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Usage => Self::Usage,
            Fault::Limit => Self::Limit,
            Fault::Corrupt => Self::Corrupt,
        }
    }
}
