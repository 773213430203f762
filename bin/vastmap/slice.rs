//! `vastmap slice`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;
use vastmap::{Effort, Filter, Layout, Result, Sliced, Slicer, TileFormat};

use crate::embedded;
use crate::progress::Progress;
use crate::terminal::{cancel_on_ctrl_c, print_lines, warn_of};
use crate::values::{self, count, one_of, show_bytes, show_format};

#[derive(clap::Args)]
pub struct Args {
    /// A PNG, JPEG, TIFF, WebP, BMP, TGA, GIF or QOI file; a Tiled, LDtk or Universal VTT level; a .psd, .psb, .kra, .ora or .aseprite file; a map; or a mosaic, like 'parts/map_{x}_{y}.png' ({-y} counts up)
    input: PathBuf,
    /// The map to write: a folder, or a .pmtiles or .dzi file. An earlier map there is replaced
    #[arg(short, long, value_name = "MAP")]
    output: PathBuf,
    /// Take only this layer or group, even if it is hidden, on the full canvas; may be repeated. `vastmap info INPUT` lists them
    #[arg(long, value_name = "NAME")]
    layer: Vec<String>,
    /// Leave this layer or group out; may be repeated
    #[arg(long, value_name = "LAYER")]
    without: Vec<String>,
    /// Store a layer, or a picture of the same size, as props that an actor walks behind and before; may be repeated
    #[arg(long, value_name = "SOURCE")]
    props: Vec<String>,
    /// Store a layer's objects, with their properties, for the game to spawn; may be repeated
    #[arg(long, value_name = "LAYER")]
    objects: Vec<String>,
    /// Store a layer, or a picture of the same size, as one more texture of each tile; `normal` is a normal map. May be repeated
    #[arg(long, value_name = "NAME=SOURCE", value_parser = channel)]
    channel: Vec<(String, String)>,
    /// Store a layer, or a picture of the same size, as solid ground: what is visible in it, or dark if it is opaque. LAYER=1,3 takes those IntGrid values. May be repeated
    #[arg(long, value_name = "SOURCE")]
    solid: Vec<String>,
    /// The opposite of --solid: only what is visible in this, or light if it is opaque, can be walked on; may be repeated
    #[arg(long, value_name = "SOURCE")]
    walkable: Vec<String>,
    /// Keep the values as they are, with no colour conversion and no layer's opacity, tint or blend mode, and fill shapes: for masks and height maps
    #[arg(long)]
    data: bool,
    /// Take a palette picture's indices as the data, each as a grey of its value; implies --data and --filter nearest
    #[arg(long, conflicts_with = "no_data")]
    indices: bool,
    /// Treat the values as colours, though the input is a map that was sliced with --data
    #[arg(long, conflicts_with = "data")]
    no_data: bool,
    /// Slice again whenever the input or a file that it refers to is saved, until Ctrl-C
    #[arg(long)]
    watch: bool,
    /// The side of a tile: a power of two from 16 to 2048
    #[arg(long, default_value_t = 256, value_name = "PX")]
    tile_size: u32,
    /// How tiles are encoded; auto takes the smallest for each. All but jpeg are lossless, unless there is a --quality
    #[arg(long, default_value = "png", value_parser = one_of::<TileFormat>(&["png", "jpeg", "webp", "qoi", "auto"]))]
    format: TileFormat,
    /// Make webp or auto lossy, from 1 to 100; alpha, data, channels and props stay exact [default for jpeg: 85]
    #[arg(long, allow_hyphen_values = true, value_parser = values::quality)]
    quality: Option<u8>,
    /// How hard tiles are compressed
    #[arg(long, default_value = "normal", value_parser = one_of::<Effort>(&["fast", "normal", "best"]))]
    effort: Effort,
    /// How tiles are stored [default: from the output's extension, else grid]
    #[arg(long, value_parser = one_of::<Layout>(&["grid", "cocos", "xyz", "dzi", "pmtiles"]))]
    layout: Option<Layout>,
    /// Write at most this many zoom levels (grid only) [default: all]
    #[arg(long, value_name = "N")]
    levels: Option<u8>,
    /// Neighbouring pixels on each side of a tile, which keep seams away; 0 gives plain cuts [default: 1; 0 for xyz and cocos]
    #[arg(long, value_name = "PX")]
    gutter: Option<u32>,
    /// How levels are halved; nearest is for pixel art, and for data whose values are ids [default: an input map's, else linear]
    #[arg(long, value_parser = one_of::<Filter>(&["linear", "nearest"]))]
    filter: Option<Filter>,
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
    /// For our editor plug-ins: tell of progress and of each finished slice on stderr, and end when stdin closes
    #[arg(long, hide = true, requires = "watch")]
    embedded: bool,
}

fn channel(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, source)) if !source.is_empty() => Ok((name.into(), source.into())),
        _ => Err("give a name and a layer or a picture, like normal=world_n.png"),
    }
}

pub fn run(args: Args) -> Result<()> {
    let progress = Progress::default();
    let shown = progress.clone();
    let cancel = cancel_on_ctrl_c();
    let slicer = args.slicer().cancel(cancel.clone());
    if args.embedded {
        return embedded::watch(slicer, &args.input, &args.output, cancel);
    }
    let slicer = slicer.on_progress(move |share| shown.show(share));
    if args.watch {
        return watch(&slicer, &args, &progress);
    }
    let start = Instant::now();
    let sliced = slicer.slice(&args.input, &args.output);
    progress.finish();
    report(&args, &sliced?, start.elapsed());
    Ok(())
}

fn watch(slicer: &Slicer, args: &Args, progress: &Progress) -> Result<()> {
    for (number, outcome) in slicer.watch(&args.input, &args.output)?.enumerate() {
        let time = progress.finish();
        match outcome {
            Ok(sliced) => report(args, &sliced, time),
            Err(error) => complain!("error: {error}"),
        }
        if number == 0 {
            complain!("watching {} for saves; Ctrl-C ends", args.input.display());
        }
    }
    progress.finish();
    Ok(())
}

fn report(args: &Args, sliced: &Sliced, time: Duration) {
    warn_of(&sliced.warnings);
    let seconds = time.as_secs_f64();
    let [width, height] = sliced.pyramid.size();
    if args.json {
        let summary = json!({
            "output": sliced.path.to_string_lossy(),
            "layout": sliced.layout.to_string(),
            "width": width,
            "height": height,
            "tile_size": args.tile_size,
            "gutter": sliced.pyramid.gutter(),
            "levels": sliced.pyramid.levels(),
            "format": args.format.to_string(),
            "quality": sliced.quality,
            "tiles": sliced.tiles,
            "unchanged": sliced.unchanged,
            "channels": sliced.channels,
            "props": sliced.props,
            "objects": sliced.objects,
            "objects_left_out": sliced.objects_left_out,
            "solid_pixels": sliced.solid_pixels,
            "bytes": sliced.bytes,
            "seconds": seconds,
        });
        // A watch gives one line for each slice, so that a tool can read them as they come.
        return if args.watch {
            say!("{summary}")
        } else {
            print_lines(&format!("{summary:#}"))
        };
    }
    let tiles = count(sliced.tiles, "tile");
    let levels = count(sliced.pyramid.levels(), "level");
    let unchanged = match sliced.unchanged {
        0 => String::new(),
        unchanged => format!(" ({unchanged} unchanged)"),
    };
    say!(
        "{}: {width}×{height} px, {tiles}{unchanged} in {levels}, {} in the {} layout, gutter {}, {}, {seconds:.2} s",
        sliced.path.display(),
        show_format(args.format, sliced.quality),
        sliced.layout,
        sliced.pyramid.gutter(),
        show_bytes(sliced.bytes)
    );
    report_parts(sliced);
}

fn report_parts(sliced: &Sliced) {
    let mut parts = Vec::new();
    for (number, noun) in [(sliced.objects, "object"), (sliced.props, "prop")] {
        if number > 0 {
            parts.push(count(number, noun));
        }
    }
    parts.extend(sliced.channels.iter().map(|name| format!("channel {name}")));
    let area = f64::from(sliced.pyramid.width()) * f64::from(sliced.pyramid.height());
    parts.extend(sliced.solid_pixels.map(|pixels| {
        format!(
            "solid ground ({pixels} px, {:.1}%)",
            100.0 * pixels as f64 / area
        )
    }));
    if !parts.is_empty() {
        say!("with {}", parts.join(", "));
    }
    if sliced.objects_left_out > 0 {
        let objects = count(sliced.objects_left_out, "object");
        say!(
            "{objects} left out of what the game can spawn; `--objects LAYER` stores a layer's, and `vastmap info` lists the layers"
        );
    }
}

impl Args {
    fn slicer(&self) -> Slicer {
        let mut slicer = Slicer::new()
            .tile_size(self.tile_size)
            .format(self.format)
            .effort(self.effort)
            .max_memory(self.max_memory);
        if self.data || self.no_data {
            slicer = slicer.data(self.data);
        }
        if self.indices {
            slicer = slicer.indices();
        }
        slicer = self.gutter.into_iter().fold(slicer, Slicer::gutter);
        slicer = self.filter.into_iter().fold(slicer, Slicer::filter);
        slicer = self.layer.iter().fold(slicer, Slicer::layer);
        slicer = self.without.iter().fold(slicer, Slicer::without);
        slicer = self.props.iter().fold(slicer, Slicer::props);
        slicer = self.objects.iter().fold(slicer, Slicer::objects);
        slicer = self.solid.iter().fold(slicer, Slicer::solid);
        slicer = self.walkable.iter().fold(slicer, Slicer::walkable);
        for (name, source) in &self.channel {
            slicer = slicer.channel(name, source);
        }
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
