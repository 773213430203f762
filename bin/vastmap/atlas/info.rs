//! `vastmap atlas info`.

use std::path::PathBuf;

use serde_json::json;
use vastmap::atlas::{Atlas, Frame, Page, Rotation};
use vastmap::{Error, ErrorKind, Image, Region, Result};

use crate::terminal::warn_of;
use crate::values::{self, PAGE_HELP, count};

/// The pixels between two pages of a preview.
const GAP: u32 = 8;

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
    let atlas = Atlas::open_with_pages(&args.atlas, &args.page)?;
    warn_of(atlas.warnings());
    if let Some(path) = &args.preview {
        if atlas.has_page(path) {
            return Err(Error::new(
                ErrorKind::Refused,
                format!(
                    "{}: this is a page of the atlas; choose another name",
                    path.display()
                ),
            ));
        }
        preview(&atlas).save_png(path)?;
    }
    let format = atlas
        .format()
        .map(|format| format.to_string())
        .unwrap_or_default();
    if args.json {
        let pages = atlas.pages().iter().map(
            |page| json!({"file": page.file(), "width": page.size()[0], "height": page.size()[1], "premultiplied": page.is_premultiplied()}),
        );
        let info = json!({
            "format": format, "occupancy": atlas.occupancy(), "pages": pages.collect::<Vec<_>>(),
            "frames": atlas.frames().iter().map(describe).collect::<Vec<_>>(), "tags": atlas.tags().collect::<Vec<_>>(),
        });
        say!("{info:#}");
        return Ok(());
    }
    say!(
        "{format}, {} on {}, {:.1}% occupancy",
        count(atlas.frames().len(), "frame"),
        count(atlas.pages().len(), "page"),
        100.0 * atlas.occupancy()
    );
    for (index, page) in atlas.pages().iter().enumerate() {
        say!(
            "page {index}: {}, {}×{}",
            page.file(),
            page.size()[0],
            page.size()[1]
        );
        for frame in atlas.frames().iter().filter(|frame| frame.page() == index) {
            let (
                Region {
                    x,
                    y,
                    width,
                    height,
                },
                [source_width, source_height],
            ) = (frame.region(), frame.source_size());
            let rotated = if frame.rotation() == Rotation::None {
                ""
            } else {
                ", rotated"
            };
            let trimmed = if frame.size() == frame.source_size() {
                String::new()
            } else {
                format!(", trimmed from {source_width}×{source_height}")
            };
            say!(
                "  {}: {width}×{height} at {x},{y}{rotated}{trimmed}",
                frame.name()
            );
        }
    }
    atlas
        .tags()
        .for_each(|tag| say!("tag {tag}: {}", count(atlas.animation(tag).len(), "frame")));
    Ok(())
}

fn describe(frame: &Frame) -> serde_json::Value {
    let (
        Region {
            x,
            y,
            width,
            height,
        },
        [offset_x, offset_y],
        [source_width, source_height],
    ) = (frame.region(), frame.offset(), frame.source_size());
    json!({
        "name": frame.name(), "aliases": frame.aliases(), "page": frame.page(), "x": x, "y": y, "width": width, "height": height,
        "rotated": frame.rotation() != Rotation::None, "trimmed": frame.size() != frame.source_size(),
        "offset_x": offset_x, "offset_y": offset_y, "source_width": source_width, "source_height": source_height,
    })
}

fn preview(atlas: &Atlas) -> Image {
    let pages = || atlas.pages().iter().filter_map(Page::image);
    let width = pages()
        .map(|page| page.width() + GAP)
        .sum::<u32>()
        .saturating_sub(GAP);
    let (mut picture, mut left) = (
        Image::new(width, pages().map(Image::height).max().unwrap_or(0)),
        0,
    );
    for (index, page) in pages().enumerate() {
        for (x, y) in (0..page.height()).flat_map(|y| (0..page.width()).map(move |x| (x, y))) {
            let ([r, g, b, alpha], checker) = (
                page.pixel(x, y).map(u32::from),
                if (x / 8 + y / 8) % 2 == 0 { 60 } else { 80 },
            );
            let [r, g, b] =
                [r, g, b].map(|value| ((value * alpha + checker * (255 - alpha)) / 255) as u8);
            picture.set_pixel(left + x, y, [r, g, b, 255]);
        }
        for frame in atlas
            .frames()
            .iter()
            .filter(|frame| frame.page() == index && !frame.size().contains(&0))
        {
            let Region {
                x,
                y,
                width,
                height,
            } = frame.region();
            let color = if frame.rotation() == Rotation::None {
                [60, 255, 90, 255]
            } else {
                [255, 160, 30, 255]
            };
            let border = (0..width)
                .flat_map(|u| [(u, 0), (u, height - 1)])
                .chain((0..height).flat_map(|v| [(0, v), (width - 1, v)]));
            border.for_each(|(u, v)| picture.set_pixel(left + x + u, y + v, color));
        }
        left += page.width() + GAP;
    }
    picture
}
