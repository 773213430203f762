//! `vastmap info`.

use std::path::PathBuf;

use serde_json::json;
use vastmap::{Coverage, Map, Region, Result, Slicer, WorkingFile};

use crate::atlas::files::is_atlas;
use crate::terminal::{open_map, print_lines, warn_of};
use crate::values::{MAP_HELP, count, show_bytes, show_location};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = format!("{MAP_HELP}; or an editor's file"))]
    map: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    if !is_atlas(&args.map)
        && let Some(file) = Slicer::new().survey(&args.map)?
    {
        warn_of(&file.warnings);
        if args.json {
            print_file_json(&file)
        } else {
            print_file_text(&file)
        }
        return Ok(());
    }
    let map = open_map(&args.map)?;
    let coverage = map.coverage()?;
    if args.json {
        print_json(&map, coverage);
    } else {
        print_text(&map, coverage, &show_location(&args.map));
    }
    Ok(())
}

fn print_file_json(file: &WorkingFile) {
    let layers = file.layers.iter().map(|layer| {
        json!({"path": layer.path, "kind": layer.kind.to_string(), "visible": layer.is_visible, "objects": layer.objects})
    });
    let [width, height] = file.size;
    let info = json!({"format": file.format, "width": width, "height": height, "layers": layers.collect::<Vec<_>>()});
    print_lines(&format!("{info:#}"));
}

fn print_file_text(file: &WorkingFile) {
    let [width, height] = file.size;
    say!("format   {}", file.format);
    say!("size     {width}×{height} px");
    say!("layers   {}, from the bottom up", file.layers.len());
    for layer in &file.layers {
        let objects = if layer.objects > 0 {
            format!(", {}", count(layer.objects, "object"))
        } else {
            String::new()
        };
        say!(
            "{:<8} '{}'{objects}{}",
            layer.kind,
            layer.path,
            if layer.is_visible { "" } else { ", hidden" }
        );
    }
}

fn print_json(map: &Map, coverage: Coverage) {
    let pyramid = map.pyramid();
    let levels = (0..pyramid.levels()).map(|level| {
        let [width, height] = pyramid.level_size(level);
        let [columns, rows] = pyramid.grid_size(level);
        json!({"level": level, "width": width, "height": height, "columns": columns, "rows": rows})
    });
    let Region {
        x,
        y,
        width,
        height,
    } = coverage.region;
    let info = json!({
        "layout": name_of(map.layout()),
        "width": pyramid.width(),
        "height": pyramid.height(),
        "tile_size": pyramid.tile_size(),
        "gutter": pyramid.gutter(),
        "levels": pyramid.levels(),
        "format": name_of(map.format()),
        "quality": map.quality(),
        "opaque": map.is_opaque(),
        "filter": map.filter().map(|filter| filter.to_string()),
        "data": map.is_data(),
        "origin": {"x": map.origin()[0], "y": map.origin()[1]},
        "channels": map.channels(),
        "props": map.prop_count(),
        "objects": map.object_count(),
        "solid": map.has_solid(),
        "content_id": map.content_id(),
        "tiles": pyramid.tile_count(),
        "stored_tiles": coverage.tiles,
        "stored_region": {"x": x, "y": y, "width": width, "height": height},
        "has_fallback": pyramid.top().is_some(),
        "pyramid": levels.collect::<Vec<_>>(),
    });
    print_lines(&format!("{info:#}"));
}

fn print_text(map: &Map, coverage: Coverage, location: &str) {
    let pyramid = map.pyramid();
    let [width, height] = pyramid.size();
    let whole = show_bytes((u64::from(width) * u64::from(height)).saturating_mul(4));
    let opacity = if map.is_opaque() { ", opaque" } else { "" };
    say!("size     {width}×{height} px, {whole} as one texture{opacity}");
    let [x, y] = map.origin();
    if [x, y] != [0; 2] {
        say!("origin   {x},{y} is where its editor's (0, 0) lies");
    }
    if map.is_data() {
        say!("values   data, not colours");
    }
    if !map.channels().is_empty() {
        say!("channels {}", map.channels().join(", "));
    }
    for (name, number) in [("props", map.prop_count()), ("objects", map.object_count())] {
        if number > 0 {
            say!("{name:<8} {number}");
        }
    }
    if map.has_solid() {
        say!("solid    yes");
    }
    say!("layout   {}", name_of(map.layout()));
    say!(
        "tiles    {} of {} px with gutter {}, {}",
        coverage.tiles,
        pyramid.tile_size(),
        pyramid.gutter(),
        crate::values::show_format(name_of(map.format()), map.quality())
    );
    let is_sparse = coverage.tiles < pyramid.tile_count();
    let Region {
        x,
        y,
        width,
        height,
    } = coverage.region;
    if is_sparse {
        say!("region   {x},{y},{width},{height} holds the tiles; the rest is empty");
    }
    for level in 0..pyramid.levels() {
        let [width, height] = pyramid.level_size(level);
        let [columns, rows] = pyramid.grid_size(level);
        say!("level {level:<2} {width}×{height} px, {columns}×{rows} tiles");
    }
    if pyramid.top().is_none() {
        say!("No level covers the map in one tile, so a view can be blank while it loads.");
        // A new map stores every cell of that region, which is too many if the tiles are far apart.
        let cells =
            u64::from(width.div_ceil(pyramid.step())) * u64::from(height.div_ceil(pyramid.step()));
        if cells > 0 && cells / 1000 <= coverage.tiles {
            say!("To add the levels: vastmap slice {location} -o NEW_MAP");
        }
    }
}

fn name_of(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
