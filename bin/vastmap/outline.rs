//! `vastmap outline`.

use std::path::PathBuf;

use serde_json::json;
use vastmap::{Error, ErrorKind, Polygon, Region, Result};

use crate::terminal::{open_map, print_lines};
use crate::values::{self, MAP_HELP, count, show_location};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = MAP_HELP)]
    map: PathBuf,
    /// Outline only this rectangle of the map
    #[arg(long, value_name = "X,Y,W,H", value_parser = values::region, allow_hyphen_values = true)]
    region: Option<Region>,
    /// Print JSON, with the points
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let map = open_map(&args.map)?;
    let solid = map.solid()?;
    let [width, height] = map.pyramid().size();
    let region = args.region.unwrap_or(Region::new(0, 0, width, height));
    if region.x >= width || region.y >= height {
        let message = format!(
            "{}: the region is off the map; give one within its {width}×{height} px",
            show_location(&args.map)
        );
        return Err(Error::new(ErrorKind::Usage, message));
    }
    let polygons = solid.outlines(region);
    if args.json {
        print_json(polygons)
    } else {
        print_summary(polygons)
    }
}

/// One line for each, so that the whole is never held.
fn print_json(polygons: impl Iterator<Item = Result<Polygon>>) -> Result<()> {
    let mut polygons = polygons.peekable();
    print_lines("{\n  \"polygons\": [");
    while let Some(Polygon { outer, holes, .. }) = polygons.next().transpose()? {
        let comma = if polygons.peek().is_some() { "," } else { "" };
        say!("    {}{comma}", json!({"outer": outer, "holes": holes}));
    }
    print_lines("  ]\n}");
    Ok(())
}

fn print_summary(polygons: impl Iterator<Item = Result<Polygon>>) -> Result<()> {
    let (mut outers, mut holes, mut points) = (0, 0, 0);
    for polygon in polygons {
        let polygon = polygon?;
        outers += 1;
        holes += polygon.holes.len();
        points += polygon.outer.len() + polygon.holes.iter().map(Vec::len).sum::<usize>();
    }
    say!(
        "{} with {} and {}; --json lists them",
        count(outers, "polygon"),
        count(holes, "hole"),
        count(points, "point")
    );
    Ok(())
}
