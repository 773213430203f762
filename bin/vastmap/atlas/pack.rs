//! `vastmap atlas pack`.

use std::path::PathBuf;

use serde_json::json;
use vastmap::atlas::{Algorithm, Format, Packer, RectPacker};
use vastmap::{Effort, Error, ErrorKind, Result};

use crate::terminal::warn_of;
use crate::values::{count, one_of};

#[derive(clap::Args)]
pub struct Args {
    /// Folders of sprites, which are named by their relative paths, or single pictures
    #[arg(required = true, value_name = "DIR|FILES")]
    inputs: Vec<PathBuf>,
    /// The metadata file; the pages go beside it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The metadata format [default: plist3 for .plist, json-hash for .json, gdx for .atlas]
    #[arg(long, value_parser = one_of::<Format>(&["plist2", "plist3", "json-hash", "json-array", "gdx"]))]
    format: Option<Format>,
    /// How sprites are arranged; search is never worse than the other two
    #[arg(long, default_value = "search", value_parser = one_of::<Algorithm>(&["search", "llabf", "maxrects"]))]
    algorithm: Algorithm,
    /// Fix the pages' width, and leave their height free unless --max-size is given
    #[arg(long, value_name = "PX")]
    width: Option<u32>,
    /// The longest side of a page; what does not fit goes on further pages [default: 4096]
    #[arg(long, value_name = "PX")]
    max_size: Option<u32>,
    /// Make the pages' sides powers of two
    #[arg(long)]
    pot: bool,
    /// Empty pixels between sprites
    #[arg(long, default_value_t = 2, value_name = "PX")]
    padding: u32,
    /// Repeat each sprite's edge pixels this far outwards
    #[arg(long, default_value_t = 0, value_name = "PX", value_parser = clap::value_parser!(u32).range(..=64))]
    extrude: u32,
    /// Keep every sprite upright
    #[arg(long)]
    no_rotate: bool,
    /// Keep transparent borders
    #[arg(long)]
    no_trim: bool,
    /// Store identical sprites apart
    #[arg(long)]
    no_alias: bool,
    /// How long the search goes on
    #[arg(long, default_value = "normal", value_parser = one_of::<Effort>(&["fast", "normal", "best"]))]
    effort: Effort,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let format = args.format()?;
    let mut packer = args.packer();
    for input in &args.inputs {
        if input.is_dir() {
            packer.add_folder(input)?;
        } else {
            packer.add_file(input)?;
        }
    }
    let named = |error: Error| {
        Error::new(
            error.kind(),
            format!("{}: {error}", args.inputs[0].display()),
        )
    };
    let atlas = packer.pack().map_err(|error| {
        if error.kind() == ErrorKind::NotFound {
            named(error)
        } else {
            error
        }
    })?;
    warn_of(atlas.warnings());
    let files = atlas.save(&args.output, format)?;

    let pages = atlas.pages().iter().map(|page| page.size());
    if args.json {
        let pages = pages
            .zip(&files)
            .map(|([width, height], file)| json!({"file": file.to_string_lossy(), "width": width, "height": height}));
        let summary = json!({
            "output": args.output.to_string_lossy(), "format": format.to_string(), "sprites": atlas.frames().len(),
            "pages": pages.collect::<Vec<_>>(), "occupancy": atlas.occupancy(),
        });
        say!("{summary:#}");
    } else {
        let sizes: Vec<_> = pages
            .map(|[width, height]| format!("{width}×{height}"))
            .collect();
        let (sprites, pages) = (
            count(atlas.frames().len(), "sprite"),
            count(sizes.len(), "page"),
        );
        say!(
            "{}: {sprites} on {pages} ({}), {:.1}% occupancy",
            args.output.display(),
            sizes.join(", "),
            100.0 * atlas.occupancy()
        );
    }
    Ok(())
}

impl Args {
    fn format(&self) -> Result<Format> {
        let implied = match self
            .output
            .extension()
            .unwrap_or_default()
            .to_ascii_lowercase()
            .to_str()
        {
            Some("plist") => Some(Format::Plist3),
            Some("json") => Some(Format::JsonHash),
            Some("atlas") => Some(Format::Gdx),
            _ => None,
        };
        let message = || {
            format!(
                "{}: name the output .plist, .json or .atlas, or give --format",
                self.output.display()
            )
        };
        self.format
            .or(implied)
            .ok_or_else(|| Error::new(ErrorKind::Usage, message()))
    }

    fn packer(&self) -> Packer {
        let mut rects = RectPacker::new()
            .algorithm(self.algorithm)
            .effort(self.effort);
        rects = rects
            .power_of_two(self.pot)
            .padding(self.padding)
            .rotate(!self.no_rotate);
        rects = self.width.into_iter().fold(rects, RectPacker::width);
        rects = self.max_size.into_iter().fold(rects, RectPacker::max_size);
        Packer::new()
            .rects(rects)
            .extrude(self.extrude)
            .trim(!self.no_trim)
            .alias(!self.no_alias)
            .skip_atlas(&self.output)
    }
}
