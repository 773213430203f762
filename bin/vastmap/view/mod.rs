//! `vastmap view`.

mod camera;
mod canvas;
mod content;
mod figure;
mod input;
mod objects;
mod opener;
mod outlines;
mod overlay;
mod scene;
mod shown;
mod stack;
mod tour;
mod walls;
mod window;

use std::path::PathBuf;
use std::time::Duration;

use vastmap::{Error, ErrorKind, Result};

use self::content::Content;
pub use self::window::show;
use crate::terminal::open_map;
use crate::values;

#[derive(clap::Args)]
#[command(
    after_help = "Drag to pan and turn the wheel to zoom. Press H in the window for the keys."
)]
pub struct Args {
    /// A map's folder, .pmtiles or .dzi file, or the URL of one; a picture or working file, which is sliced into the
    /// cache folder; a sprite atlas; or a folder of sprites, which is packed. Up to 9 are stacked, the first at the bottom
    #[arg(value_name = "MAP|IMAGE", required = true, num_args = 1..=9)]
    map: Vec<PathBuf>,
    /// The streamer's memory budget
    #[arg(long, default_value = "128MiB", value_name = "SIZE", value_parser = values::bytes)]
    budget: u64,
    /// Delay every read by this many milliseconds, to watch the streamer cope
    #[arg(long, default_value_t = 0, value_name = "MS")]
    latency_ms: u32,
}

pub struct Options {
    /// The window's size in logical pixels.
    pub size: [u32; 2],
    pub budget: u64,
    pub latency: Duration,
    /// Where to take off for a flight with the overlay on, instead of showing the whole map.
    pub start: Option<[f64; 2]>,
}

pub enum Ending {
    Closed,
    /// Why there could be none.
    NoWindow(String),
}

pub fn run(args: Args) -> Result<()> {
    // A map that does not open is named before a window appears; a picture is sliced while the window shows progress.
    let mut maps = Vec::new();
    for path in args.map {
        let map = (Content::of(&path) == Content::Map).then(|| open_map(&path));
        maps.push((path, map.transpose()?));
    }
    let options = Options {
        size: [960, 640],
        budget: args.budget,
        latency: Duration::from_millis(args.latency_ms.into()),
        start: None,
    };
    match show(maps, options)? {
        Ending::Closed => Ok(()),
        Ending::NoWindow(cause) => Err(Error::new(
            ErrorKind::Unavailable,
            format!("{cause}; `vastmap render` draws a view without one"),
        )),
    }
}
