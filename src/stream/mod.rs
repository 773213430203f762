//! From cameras to quads: the planner says which tiles are wanted, the loads fetch them, the residency keeps them
//! within the budget, and the cover picks what to draw. `update` runs those in turn.

mod batch;
mod builder;
mod cover;
mod feed;
mod hosting;
mod layer;
mod loads;
mod motion;
mod options;
mod pace;
mod planner;
mod quad;
mod report;
mod residency;
mod restraint;
#[cfg(test)]
mod simulation;
mod stats;
mod streamer;
mod update;
mod upload;
mod wait;

pub use builder::StreamerBuilder;
pub(crate) use hosting::Demand;
pub use layer::LayerId;
pub(crate) use planner::Outlook;
pub use quad::{Patch, Quad};
pub use stats::{Event, LayerStatus, Stats, TileState};
pub use streamer::Streamer;
pub(crate) use upload::Closure;
pub use upload::{Tile, Uploader};
