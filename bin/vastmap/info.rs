//! `vastmap info`.

use std::path::PathBuf;

use serde_json::json;
use vastmap::{Map, Result};

use crate::values::{MAP_HELP, show_bytes, show_location};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = MAP_HELP)]
    map: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let map = Map::open(&args.map)?;
    let pyramid = map.pyramid();
    let ([width, height], tile_size, gutter) =
        (pyramid.size(), pyramid.tile_size(), pyramid.gutter());
    let layout = map
        .layout()
        .map(|layout| layout.to_string())
        .unwrap_or_default();
    let format = map
        .format()
        .map(|format| format.to_string())
        .unwrap_or_default();
    let levels = (0..pyramid.levels())
        .map(|level| (level, pyramid.level_size(level), pyramid.grid_size(level)));
    if args.json {
        let describe = |(level, [width, height], [columns, rows]): (u8, [u32; 2], [u32; 2])| json!({"level": level, "width": width, "height": height, "columns": columns, "rows": rows});
        let info = json!({
            "layout": layout, "width": width, "height": height, "tile_size": tile_size, "gutter": gutter, "levels": pyramid.levels(),
            "format": format, "opaque": map.is_opaque(), "content_id": map.content_id(), "tiles": pyramid.tile_count(),
            "has_fallback": pyramid.top().is_some(), "pyramid": levels.map(describe).collect::<Vec<_>>(),
        });
        say!("{info:#}");
        return Ok(());
    }
    let whole = show_bytes((u64::from(width) * u64::from(height)).saturating_mul(4));
    say!(
        "size     {width}×{height} px, {whole} as one texture{}",
        if map.is_opaque() { ", opaque" } else { "" }
    );
    say!("layout   {layout}");
    say!(
        "tiles    {} of {tile_size} px with gutter {gutter}, {format}",
        pyramid.tile_count()
    );
    for (level, [width, height], [columns, rows]) in levels {
        say!("level {level:<2} {width}×{height} px, {columns}×{rows} tiles");
    }
    if pyramid.top().is_none() {
        say!(
            "No level covers the map in one tile, so a view can be blank while it loads. To add the levels:"
        );
        say!("  vastmap slice {} -o NEW_MAP", show_location(&args.map));
    }
    Ok(())
}
