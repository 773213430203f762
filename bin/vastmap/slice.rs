//! `vastmap slice`.

use std::path::PathBuf;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;
use vastmap::{Cancel, Effort, Filter, Layout, Result, Slicer, TileFormat};

use crate::terminal::warn_of;
use crate::values::{self, count, one_of, show_bytes};

#[derive(clap::Args)]
pub struct Args {
    /// A PNG, JPEG, TIFF, WebP, BMP, TGA, GIF or QOI file; a map; or a mosaic, like 'parts/map_{x}_{y}.png' ({-y} counts up)
    input: PathBuf,
    /// The map to write: a folder, or a .pmtiles or .dzi file. An earlier map there is replaced
    #[arg(short, long, value_name = "MAP")]
    output: PathBuf,
    /// The side of a tile: a power of two from 16 to 2048
    #[arg(long, default_value_t = 256, value_name = "PX")]
    tile_size: u32,
    /// How tiles are encoded; all but jpeg are lossless
    #[arg(long, default_value = "png", value_parser = one_of::<TileFormat>(&["png", "jpeg", "webp", "qoi"]))]
    format: TileFormat,
    /// The quality of JPEG tiles, from 1 to 100 [default: 85]
    #[arg(long)]
    quality: Option<u8>,
    /// How hard PNG and JPEG tiles are compressed
    #[arg(long, default_value = "normal", value_parser = one_of::<Effort>(&["fast", "normal", "best"]))]
    effort: Effort,
    /// How tiles are stored [default: from the output's extension, else grid]
    #[arg(long, value_parser = one_of::<Layout>(&["grid", "cocos", "xyz", "dzi", "pmtiles"]))]
    layout: Option<Layout>,
    /// Write at most this many zoom levels (grid only) [default: all]
    #[arg(long, value_name = "N")]
    levels: Option<u8>,
    /// Neighbouring pixels on each side of a tile; use 1 for an engine that filters each tile alone (grid, dzi and pmtiles)
    #[arg(long, default_value_t = 0, value_name = "PX")]
    gutter: u32,
    /// How levels are halved; nearest is for pixel art and data maps
    #[arg(long, default_value = "linear", value_parser = one_of::<Filter>(&["linear", "nearest"]))]
    filter: Filter,
    /// Lay the picture on this colour, like '#203040' or white; JPEG tiles need it for transparency
    #[arg(long, value_name = "COLOR", value_parser = values::color)]
    background: Option<[u8; 3]>,
    /// Threads that encode and decode [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
    /// Refuse an input that would take more memory than this
    #[arg(long, default_value = "4GiB", value_name = "SIZE", value_parser = values::bytes)]
    max_memory: u64,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let start = Instant::now();
    let (slicer, bar) = with_terminal(args.slicer());
    let sliced = slicer.slice(&args.input, &args.output);
    bar.finish_and_clear();
    let sliced = sliced?;
    let seconds = start.elapsed().as_secs_f64();
    warn_of(&sliced.warnings);

    let [width, height] = sliced.pyramid.size();
    if args.json {
        let summary = json!({
            "output": sliced.path.to_string_lossy(), "layout": sliced.layout.to_string(), "width": width, "height": height,
            "tile_size": args.tile_size, "gutter": args.gutter, "levels": sliced.pyramid.levels(), "format": args.format.to_string(),
            "tiles": sliced.tiles, "unchanged": sliced.unchanged, "bytes": sliced.bytes, "seconds": seconds,
        });
        say!("{summary:#}");
    } else {
        let (tiles, levels) = (
            count(sliced.tiles, "tile"),
            count(sliced.pyramid.levels(), "level"),
        );
        let unchanged = if sliced.unchanged > 0 {
            format!(" ({} unchanged)", sliced.unchanged)
        } else {
            String::new()
        };
        let (output, bytes) = (sliced.path.display(), show_bytes(sliced.bytes));
        say!(
            "{output}: {width}×{height} px, {tiles}{unchanged} in {levels}, {} in the {} layout, gutter {}, {bytes}, {seconds:.2} s",
            args.format,
            sliced.layout,
            args.gutter
        );
    }
    Ok(())
}

impl Args {
    fn slicer(&self) -> Slicer {
        let mut slicer = Slicer::new()
            .tile_size(self.tile_size)
            .gutter(self.gutter)
            .filter(self.filter);
        slicer = slicer
            .format(self.format)
            .effort(self.effort)
            .max_memory(self.max_memory);
        slicer = self.quality.into_iter().fold(slicer, Slicer::quality);
        slicer = self.layout.into_iter().fold(slicer, Slicer::layout);
        slicer = self.levels.into_iter().fold(slicer, Slicer::levels);
        slicer = self.background.into_iter().fold(slicer, Slicer::background);
        self.threads
            .map(usize::from)
            .into_iter()
            .fold(slicer, Slicer::threads)
    }
}

/// Adds a progress bar, which shows only on a terminal, and lets Ctrl-C end the work tidily.
fn with_terminal(slicer: Slicer) -> (Slicer, ProgressBar) {
    const STEPS: u64 = 1000;
    let style = ProgressStyle::with_template("slicing {wide_bar} {percent:>3}%  {eta:>4} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(STEPS)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let (cancel, moving) = (Cancel::new(), bar.clone());
    let flag = cancel.clone();
    // A second Ctrl-C does not wait for a decoder that is in the middle of a whole picture.
    let _ = ctrlc::set_handler(move || {
        if flag.is_cancelled() {
            std::process::exit(1)
        } else {
            flag.cancel()
        }
    });
    (
        slicer
            .cancel(cancel)
            .on_progress(move |share| moving.set_position((share * STEPS as f64) as u64)),
        bar,
    )
}
