//! The `vastmap` command.

#[macro_use]
mod terminal;

mod atlas;
mod bench;
mod cache;
mod demo;
mod embedded;
mod info;
mod join;
mod objects;
mod outline;
mod part;
mod path;
mod progress;
mod render;
mod slice;
mod values;
mod verify;
#[cfg(feature = "viewer")]
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use vastmap::{Error, ErrorKind, Result};

/// Slice a huge 2D game map into tiles, stream them without a stall, and pack the sprites drawn on it
#[derive(Parser)]
#[command(
    name = "vastmap",
    version,
    after_help = "Start with `vastmap demo`, or `vastmap slice world.png -o world`."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Generate a 4096² world and fly over it
    Demo(demo::Args),
    /// Cut a picture, an editor's working file, a mosaic or a map into tiles
    Slice(slice::Args),
    /// Put a map's tiles back together as one PNG
    Join(join::Args),
    /// Describe a map, or list the layers of an editor's file
    Info(info::Args),
    /// List a map's objects and props
    Objects(objects::Args),
    /// List the polygons of a map's solid ground
    Outline(outline::Args),
    /// Find the way between two points of a map, around its solid ground
    Path(path::Args),
    /// Check that every tile and part of a map is there, has its hash and decodes
    Verify(verify::Args),
    /// Open maps, pictures, working files, an atlas or a folder of sprites in a window
    #[cfg(feature = "viewer")]
    View(view::Args),
    /// Draw one view of a map to a PNG, without a window
    Render(render::Args),
    /// Fly a camera over a map at 60 Hz and measure the streamer
    Bench(bench::Args),
    /// Pack, unpack and inspect sprite atlases
    #[command(subcommand)]
    Atlas(atlas::Command),
    /// Print a completion script for a shell
    Completions {
        /// The shell that will read the script
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    match check_command().and_then(|()| run(Cli::parse().command)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            complain!("error: {error}");
            ExitCode::from(if error.kind() == ErrorKind::Usage {
                2
            } else {
                1
            })
        }
    }
}

/// The atlas's commands are easily looked for at the top.
fn check_command() -> Result<()> {
    let first = std::env::args_os().nth(1).unwrap_or_default();
    match first.to_str() {
        Some(name @ ("pack" | "unpack")) => {
            let message =
                format!("there is no command `{name}`; for sprites, use `vastmap atlas {name}`");
            Err(Error::new(ErrorKind::Usage, message))
        }
        _ => Ok(()),
    }
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Demo(args) => demo::run(args),
        Command::Slice(args) => slice::run(args),
        Command::Join(args) => join::run(args),
        Command::Info(args) => info::run(args),
        Command::Objects(args) => objects::run(args),
        Command::Outline(args) => outline::run(args),
        Command::Path(args) => path::run(args),
        Command::Verify(args) => verify::run(args),
        #[cfg(feature = "viewer")]
        Command::View(args) => view::run(args),
        Command::Render(args) => render::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Atlas(command) => atlas::run(command),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "vastmap", &mut script);
            terminal::print_lines(&String::from_utf8_lossy(&script));
            Ok(())
        }
    }
}
