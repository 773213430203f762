//! The options of `vastmap atlas pack`.

use std::path::PathBuf;

use vastmap::atlas::{Algorithm, Format, Packer, RectPacker};
use vastmap::{Effort, Error, ErrorKind, Result};

use crate::values::{self, one_of};

const SCALE: &str = "{scale}";

#[derive(clap::Args)]
pub struct Args {
    /// Folders of sprites, which are named by their relative paths; single pictures; or atlases, to convert or repack
    #[arg(required = true, value_name = "DIR|FILES")]
    pub inputs: Vec<PathBuf>,
    /// The metadata file; the pages go beside it. {scale} stands for each --scale, and @2x says what scale it has
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The metadata format [default: plist3 for .plist, json-hash for .json, gdx for .atlas]
    #[arg(long, value_parser = one_of::<Format>(&["plist2", "plist3", "json-hash", "json-array", "phaser", "gdx"]))]
    format: Option<Format>,
    /// The sprites' pivot, from the top left with their size as 1, like 0.5,1; one from an input atlas is kept
    #[arg(long, value_name = "X,Y", value_parser = values::pivot, allow_hyphen_values = true)]
    pivot: Option<[f32; 2]>,
    /// Write a variant at each of these scales, like 1,0.5
    #[arg(long, default_value = "1", value_name = "FACTORS", value_delimiter = ',', value_parser = values::scale)]
    scale: Vec<f64>,
    /// Pack again whenever an input is saved, added or removed, until Ctrl-C
    #[arg(long)]
    pub watch: bool,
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
    /// Do not give the transparent pixels beside a sprite its colour
    #[arg(long)]
    no_bleed: bool,
    /// How long the search goes on
    #[arg(long, default_value = "normal", value_parser = one_of::<Effort>(&["fast", "normal", "best"]))]
    effort: Effort,
    /// Print the summary as JSON
    #[arg(long)]
    pub json: bool,
}

impl Args {
    pub fn format(&self) -> Result<Format> {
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

    /// Each scale, with its metadata file.
    pub fn outputs(&self) -> Result<Vec<(f64, PathBuf)>> {
        let template = self.output.to_str().filter(|name| name.contains(SCALE));
        let mut outputs = Vec::new();
        for &scale in &self.scale {
            let named = template.map(|template| template.replace(SCALE, &scale.to_string()).into());
            let output = (scale, named.unwrap_or_else(|| self.output.clone()));
            if !outputs.contains(&output) {
                outputs.push(output);
            }
        }
        let name = self
            .output
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let has_fixed_scale = name.split('@').skip(1).any(|rest| {
            rest.split_once('x')
                .is_some_and(|(number, _)| number.parse::<f64>().is_ok())
        });
        if outputs.len() > 1 && (template.is_none() || has_fixed_scale) {
            let message = format!(
                "{}: each scale needs a name of its own; name the output like 'sprites@{SCALE}x.json'",
                self.output.display()
            );
            return Err(Error::new(ErrorKind::Usage, message));
        }
        Ok(outputs)
    }

    pub fn packer(&self, format: Format) -> Packer {
        let mut rects = RectPacker::new()
            .algorithm(self.algorithm)
            .effort(self.effort);
        rects = rects
            .power_of_two(self.pot)
            .padding(self.padding)
            .rotate(!self.no_rotate);
        rects = self.width.into_iter().fold(rects, RectPacker::width);
        rects = self.max_size.into_iter().fold(rects, RectPacker::max_size);
        let packer = Packer::new()
            .rects(rects)
            .extrude(self.extrude)
            .trim(!self.no_trim)
            .alias(!self.no_alias)
            .bleed(!self.no_bleed)
            .for_format(format);
        self.pivot.into_iter().fold(packer, Packer::pivot)
    }
}
