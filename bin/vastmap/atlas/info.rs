//! `vastmap atlas info`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use vastmap::atlas::{Atlas, Borders, Frame, Rotation};
use vastmap::{Error, ErrorKind, Map, Region, Result};

use super::spread::Spread;
use crate::terminal::{print_lines, warn_of};
use crate::values::{self, PAGE_HELP, count};

#[derive(clap::Args)]
pub struct Args {
    /// A metadata file, or its URL
    atlas: PathBuf,
    #[arg(long, value_name = "FILE", help = PAGE_HELP)]
    page: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Draw the pages side by side, with each frame outlined: green, or orange if it is rotated
    #[arg(long, value_name = "FILE.png", value_parser = values::png_path)]
    preview: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let atlas = Atlas::open_with_pages(&args.atlas, &args.page)
        .map_err(|error| pointing_on(&args.atlas, error))?;
    warn_of(atlas.warnings());
    if let Some(path) = &args.preview {
        if atlas.has_page(path) {
            let message = format!(
                "{}: this is a page of the atlas; choose another name",
                path.display()
            );
            return Err(Error::new(ErrorKind::Refused, message));
        }
        Spread::new(&atlas).preview().save_png(path)?;
    }
    let format = atlas
        .format()
        .map(|format| format.to_string())
        .unwrap_or_default();
    if args.json {
        print_json(&atlas, &format);
    } else {
        print_text(&atlas, &format);
    }
    Ok(())
}

fn pointing_on(path: &Path, error: Error) -> Error {
    if !path.exists() || Map::open(path).is_err() {
        return error;
    }
    let message = format!(
        "{}: this is a map, not a sprite atlas; use `vastmap info`",
        path.display()
    );
    Error::new(ErrorKind::Unsupported, message)
}

fn print_json(atlas: &Atlas, format: &str) {
    let pages = atlas.pages().iter().map(|page| {
        let [width, height] = page.size();
        json!({"file": page.file(), "width": width, "height": height, "premultiplied": page.is_premultiplied()})
    });
    let animations = atlas.tags().map(|tag| {
        (
            tag,
            atlas
                .animation(tag)
                .into_iter()
                .map(Frame::name)
                .collect::<Value>(),
        )
    });
    let info = json!({
        "format": format,
        "occupancy": atlas.occupancy(),
        "scale": atlas.scale(),
        "pages": pages.collect::<Value>(),
        "frames": atlas.frames().iter().map(describe).collect::<Value>(),
        "tags": atlas.tags().collect::<Value>(),
        "animations": animations.collect::<Value>(),
    });
    print_lines(&format!("{info:#}"));
}

fn describe(frame: &Frame) -> Value {
    let Region {
        x,
        y,
        width,
        height,
    } = frame.region();
    let sides = |Borders {
                     left,
                     top,
                     right,
                     bottom,
                 }| json!({"left": left, "top": top, "right": right, "bottom": bottom});
    json!({
        "name": frame.name(),
        "aliases": frame.aliases(),
        "page": frame.page(),
        "x": x,
        "y": y,
        "width": width,
        "height": height,
        "rotated": frame.rotation() != Rotation::None,
        "trimmed": frame.size() != frame.source_size(),
        "offset_x": frame.offset()[0],
        "offset_y": frame.offset()[1],
        "source_width": frame.source_size()[0],
        "source_height": frame.source_size()[1],
        "pivot": frame.pivot().map(|[x, y]| json!({"x": x, "y": y})),
        "borders": frame.borders().map(sides),
        "padding": frame.padding().map(sides),
        "duration_ms": frame.duration().map(|duration| duration.as_millis() as u64),
    })
}

fn print_text(atlas: &Atlas, format: &str) {
    let frames = count(atlas.frames().len(), "frame");
    let pages = count(atlas.pages().len(), "page");
    let scale = (atlas.scale() != 1.0).then(|| format!(", scale {}", atlas.scale()));
    say!(
        "{format}, {frames} on {pages}, {:.1}% occupancy{}",
        100.0 * atlas.occupancy(),
        scale.unwrap_or_default()
    );
    for (index, page) in atlas.pages().iter().enumerate() {
        let [width, height] = page.size();
        say!("page {index}: {}, {width}×{height}", page.file());
        for frame in atlas.frames().iter().filter(|frame| frame.page() == index) {
            say!("  {}: {}", frame.name(), remarks_on(frame).join(", "));
        }
    }
    for tag in atlas.tags() {
        say!("tag {tag}: {}", count(atlas.animation(tag).len(), "frame"));
    }
}

fn remarks_on(frame: &Frame) -> Vec<String> {
    let Region {
        x,
        y,
        width,
        height,
    } = frame.region();
    let [source_width, source_height] = frame.source_size();
    let remarks = [
        Some(format!("{width}×{height} at {x},{y}")),
        (frame.rotation() != Rotation::None).then(|| "rotated".into()),
        (frame.size() != frame.source_size())
            .then(|| format!("trimmed from {source_width}×{source_height}")),
        frame.pivot().map(|[x, y]| format!("pivot {x},{y}")),
        frame.borders().map(|_| "nine-patch".into()),
    ];
    remarks.into_iter().flatten().collect()
}
