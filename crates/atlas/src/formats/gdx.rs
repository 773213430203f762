//! libGDX atlases, old and new.
//!
//! A line without a colon names a page or a region, and the `key: values` lines after it describe that.

use std::collections::HashSet;
use std::fmt::Write;

use super::{
    Format, Frame, Numbers, Page, Rotation, Sheet, bad_frame, exactly, not_an_atlas, page,
    unwritable,
};
use crate::names::split_index;
use crate::nine_patch::{Borders, NinePatch};
use vastmap_core::base::error::Result;
use vastmap_core::base::image::Region;

struct Block<'a> {
    name: &'a str,
    fields: Vec<(&'a str, &'a str)>,
}

impl Block<'_> {
    fn text(&self, key: &str) -> Option<&str> {
        self.fields
            .iter()
            .rfind(|(name, _)| *name == key)
            .map(|(_, value)| *value)
    }

    fn list<const N: usize>(&self, key: &str) -> Result<Option<[f64; N]>> {
        self.text(key)
            .map(|text| {
                exactly(text)
                    .ok_or_else(|| bad_frame(self.name, format_args!("has no usable {key}")))
            })
            .transpose()
    }
}

fn blocks(text: &str) -> Vec<Block<'_>> {
    let mut blocks: Vec<Block<'_>> = Vec::new();
    let lines = text.split(['\n', '\r']).map(str::trim);
    for line in lines.filter(|line| !line.is_empty()) {
        match (line.split_once(':'), blocks.last_mut()) {
            (Some((key, value)), Some(block)) => block.fields.push((key.trim(), value.trim())),
            (Some(_), None) => {}
            (None, _) => blocks.push(Block {
                name: line,
                fields: Vec::new(),
            }),
        }
    }
    blocks
}

fn is_region(block: &Block<'_>) -> bool {
    let keys = ["xy", "bounds", "rotate", "index", "orig", "offsets"];
    keys.iter().any(|key| block.text(key).is_some())
}

fn is_nearest(block: &Block<'_>) -> bool {
    let filter = block.text("filter");
    filter.is_some_and(|filter| filter.ends_with("Nearest"))
}

pub(super) fn read(text: &str) -> Result<(Format, Sheet)> {
    let blocks = blocks(text);
    if blocks.first().is_none_or(is_region) || !blocks.iter().any(is_region) {
        return Err(not_an_atlas());
    }
    // The keys tell a page from a region, so blank lines that an editor adds or drops do no harm.
    let mut sheet = Sheet::default();
    for block in &blocks {
        if is_region(block) {
            sheet.frames.push(Frame {
                page: sheet.pages.len() - 1,
                nine_patch: nine_patch(block)?,
                ..frame(block)?
            });
        } else if block.name.contains('.') || !block.fields.is_empty() {
            sheet.pages.push(Page {
                is_premultiplied: block.text("pma") == Some("true"),
                ..page(block.name, block.list("size")?.unwrap_or_default())
            });
        } else {
            return Err(bad_frame(block.name, "has no fields"));
        }
    }
    if blocks.iter().any(is_nearest) {
        sheet.unread.push("choice of nearest filtering");
    }
    Ok((Format::Gdx, sheet))
}

fn frame(block: &Block<'_>) -> Result<Frame> {
    let joined = |whole: &str, first: &str, second: &str| -> Result<_> {
        Ok(match block.list(whole)? {
            Some([a, b, c, d]) => (Some([a, b]), Some([c, d])),
            None => (block.list(first)?, block.list(second)?),
        })
    };
    let (Some(position), Some(size)) = joined("bounds", "xy", "size")? else {
        return Err(bad_frame(block.name, "has neither bounds nor xy and size"));
    };
    let (offset, source_size) = joined("offsets", "offset", "orig")?;
    let [left, bottom] = offset.unwrap_or_default();
    let height = source_size
        .filter(|size| !size.contains(&0.0))
        .unwrap_or(size)[1];
    let rotation = match block.text("rotate").unwrap_or("0") {
        "false" | "0" => Rotation::None,
        "true" | "90" => Rotation::CounterClockwise,
        "180" => Rotation::UpsideDown,
        "270" => Rotation::Clockwise,
        other => {
            return Err(bad_frame(
                block.name,
                format_args!("is rotated by \"{other}\", which is no quarter turn"),
            ));
        }
    };
    let name = match block.list("index")? {
        Some([index]) if index >= 0.0 => format!("{}_{index}", block.name),
        _ => block.name.to_owned(),
    };
    Numbers {
        position,
        size,
        rotation,
        offset: [left, height - size[1] - bottom],
        source_size,
    }
    .into_frame(&name)
}

/// Both lists go left, right, top, bottom. A pad of −1 is as the split.
fn nine_patch(block: &Block<'_>) -> Result<Option<NinePatch>> {
    let Some(split) = block.list::<4>("split")? else {
        return Ok(None);
    };
    let borders = |values: [f64; 4]| {
        let or_split = |side: usize| {
            if values[side] < 0.0 {
                split[side]
            } else {
                values[side]
            }
        };
        let [left, right, top, bottom] = [0, 1, 2, 3].map(|side| or_split(side) as u32);
        Borders {
            left,
            top,
            right,
            bottom,
        }
    };
    Ok(Some(NinePatch::new(
        borders(split),
        block.list("pad")?.map(borders),
    )))
}

pub(super) fn write(sheet: &Sheet) -> Result<Vec<u8>> {
    let mut text = String::new();
    let mut keys = HashSet::new();
    for (index, page) in sheet.pages.iter().enumerate() {
        check_name(&page.file, &page.file)?;
        let [width, height] = page.size;
        let _ = write!(
            text,
            "\n{}\nsize: {width}, {height}\nformat: RGBA8888\nfilter: Linear, Linear\nrepeat: none\n",
            page.file
        );
        for frame in sheet.frames.iter().filter(|frame| frame.page == index) {
            let (name, index) = split_index(&frame.name);
            check_name(&frame.name, name)?;
            if !keys.insert((name, index)) {
                let reason = "differs from another only in its extension or leading zeros";
                return Err(unwritable(Format::Gdx, &frame.name, reason));
            }
            let _ = write!(
                text,
                "{name}\n{}  index: {}\n",
                describe(frame),
                index.unwrap_or(-1)
            );
        }
    }
    Ok(text.into_bytes())
}

fn check_name(given: &str, written: &str) -> Result<()> {
    let reason = if written.contains(':') {
        "has a colon"
    } else if written.contains(char::is_control) {
        "has a control character"
    } else if written.is_empty() || written.trim() != written {
        "is empty or starts or ends with a space"
    } else {
        return Ok(());
    };
    Err(unwritable(Format::Gdx, given, reason))
}

/// Old versions of libGDX read the lines in this order only.
fn describe(frame: &Frame) -> String {
    let [width, height] = frame.size();
    let [source_width, source_height] = frame.source_size;
    let [left, top] = frame.offset;
    let bottom = source_height as i32 - height as i32 - top;
    let rotated = frame.rotation != Rotation::None;
    let Region { x, y, .. } = frame.region;
    let mut text = format!("  rotate: {rotated}\n  xy: {x}, {y}\n  size: {width}, {height}\n");
    for (key, borders) in [("split", frame.borders()), ("pad", frame.padding())] {
        if let Some(Borders {
            left,
            top,
            right,
            bottom,
        }) = borders
        {
            let _ = writeln!(text, "  {key}: {left}, {right}, {top}, {bottom}");
        }
    }
    text + &format!("  orig: {source_width}, {source_height}\n  offset: {left}, {bottom}\n")
}
