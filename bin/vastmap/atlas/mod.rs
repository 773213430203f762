//! `vastmap atlas`.

pub mod files;
mod folder;
mod info;
mod pack;
mod pack_args;
mod spread;
mod unpack;

use vastmap::Result;

#[cfg(feature = "viewer")]
pub use self::{pack::naming, spread::Outline, spread::Spread};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Pack sprites into PNG pages and their metadata
    Pack(pack_args::Args),
    /// Write an atlas's sprites back as they were
    Unpack(unpack::Args),
    /// List an atlas's pages and frames
    Info(info::Args),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Pack(args) => pack::run(args),
        Command::Unpack(args) => unpack::run(args),
        Command::Info(args) => info::run(args),
    }
}
