//! The benchmark's options.

use std::path::PathBuf;

use vastmap::TextureFormat;

use super::path;
use crate::values::{self, MAP_HELP, TEXTURE_FORMATS, one_of};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = MAP_HELP)]
    pub(super) map: PathBuf,
    /// A further map that lies over the first, on the same link and budget; may be repeated. A frame is sharp when all are
    #[arg(long, value_name = "MAP")]
    pub(super) over: Vec<PathBuf>,
    /// How the camera moves
    #[arg(long, default_value = "pan")]
    pub(super) path: path::Kind,
    /// The screen's size
    #[arg(long, default_value = "1920x1080", value_name = "WxH", value_parser = values::viewport)]
    pub(super) viewport: [u32; 2],
    /// Screen pixels a second
    #[arg(long, default_value = "2000", value_parser = values::not_negative)]
    pub(super) speed: f64,
    /// Screen pixels for each map pixel
    #[arg(long, default_value = "1", value_parser = values::positive)]
    pub(super) zoom: f64,
    /// After the warm-up, shake the camera by up to this many pixels each way
    #[arg(long, default_value = "0", value_name = "PX", value_parser = values::not_negative)]
    pub(super) shake: f64,
    /// Frames drawn in a second
    #[arg(long, default_value = "60", value_parser = values::frequency)]
    pub(super) fps: f64,
    /// Move the camera this many times a second, as a game with a fixed step does, and not in every frame
    #[arg(long, value_name = "HZ", value_parser = values::frequency)]
    pub(super) step_hz: Option<f64>,
    /// How long to measure, after one second of warm-up
    #[arg(long, default_value = "10", value_parser = values::positive)]
    pub(super) seconds: f64,
    /// Delay every read by this many milliseconds: a link's round trip
    #[arg(long, default_value_t = 0, value_name = "MS")]
    pub(super) latency_ms: u32,
    /// Make the reads share a link of this speed, like 20Mbit
    #[arg(long, value_name = "RATE", value_parser = values::bit_rate)]
    pub(super) link: Option<u64>,
    /// Make the reads queue for a disk that serves one at a time, in this many milliseconds
    #[arg(long, value_name = "MS", conflicts_with = "link", value_parser = values::not_negative)]
    pub(super) serial_ms: Option<f64>,
    /// The streamer's memory budget
    #[arg(long, default_value = "128MiB", value_name = "SIZE", value_parser = values::bytes)]
    pub(super) budget: u64,
    /// The format that tiles are uploaded in
    #[arg(long, default_value = "rgba", value_parser = one_of::<TextureFormat>(TEXTURE_FORMATS))]
    pub(super) texture: TextureFormat,
    /// The streamer, or a baseline to compare it with
    #[arg(long, default_value = "predict")]
    pub(super) loader: Loader,
    /// Fly a bare streamer, without the stage around it
    #[arg(long)]
    pub(super) bare: bool,
    /// With --path jumps: preload each destination a second ahead
    #[arg(long)]
    pub(super) preload: bool,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Loader {
    /// Load in the background, ahead of the camera
    Predict,
    /// Load in the background, once a tile is in view
    Background,
    /// Load on the game's thread, once a tile is in view
    Blocking,
}
