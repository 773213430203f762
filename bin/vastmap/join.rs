//! `vastmap join`.

use std::path::PathBuf;

use vastmap::{Region, Result};

use crate::part;
use crate::values::{self, MAP_HELP};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = MAP_HELP)]
    map: PathBuf,
    /// The PNG file to write
    #[arg(short, long, value_name = "FILE.png", value_parser = values::png_path)]
    output: PathBuf,
    #[arg(long, value_name = "ground|solid|NAME", help = part::HELP)]
    part: Option<String>,
    /// The level to join; 0 is full resolution, and each next one is half the size
    #[arg(long, default_value_t = 0)]
    level: u8,
    /// Join only this rectangle, in the level's own pixels
    #[arg(long, value_name = "X,Y,W,H", value_parser = values::region, allow_hyphen_values = true)]
    region: Option<Region>,
}

pub fn run(args: Args) -> Result<()> {
    let map = part::open(&args.map, args.part.as_deref())?;
    let [width, height] = map.pyramid().level_size(args.level);
    let region = args.region.unwrap_or(Region::new(0, 0, width, height));
    map.save_png(args.level, region, &args.output)?;
    say!(
        "{}: {}×{} px",
        args.output.display(),
        region.width,
        region.height
    );
    Ok(())
}
