//! Getting tiles: the queue chooses what is read next, each link's estimate says how many reads fit, and an executor
//! carries them out.

mod executor;
mod failures;
mod job;
mod key;
mod link;
mod packed;
mod payload;
mod queue;
mod source;
mod spares;
mod ticket;
mod traffic;
mod wire;

pub(crate) use executor::{Executor, Orders, Workers};
pub(crate) use failures::Failures;
pub(crate) use job::{Done, Job};
pub(crate) use key::{FeedId, Key};
pub(crate) use link::Link;
pub(crate) use packed::PackedTile;
pub(crate) use payload::{Digest, Form, Payload, Style, Texels};
pub(crate) use source::{LinkId, Source};
pub(crate) use spares::Spares;
pub(crate) use ticket::{Ticket, Urgency};
