//! libGDX atlases, old and new.
//!
//! A line without a colon names a page or a region, and the `key: values` lines after it describe that.

use std::collections::HashSet;
use std::fmt::Write;

use super::{
    Format, Frame, Numbers, Page, Rotation, Sheet, bad_frame, exactly, not_an_atlas, page,
    unwritable,
};
use crate::base::error::Result;
use crate::picture::is_readable;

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

pub(super) fn read(text: &str) -> Result<(Format, Sheet)> {
    let mut blocks: Vec<Block<'_>> = Vec::new();
    for line in text
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty())
    {
        match (line.split_once(':'), blocks.last_mut()) {
            (Some((key, value)), Some(block)) => block.fields.push((key.trim(), value.trim())),
            (Some(_), None) => {}
            (None, _) => blocks.push(Block {
                name: line,
                fields: Vec::new(),
            }),
        }
    }
    let is_region = |block: &Block<'_>| {
        ["xy", "bounds", "rotate", "index", "orig", "offsets"]
            .iter()
            .any(|key| block.text(key).is_some())
    };
    if blocks.first().is_none_or(is_region) || !blocks.iter().any(is_region) {
        return Err(not_an_atlas());
    }
    // The keys tell a page from a region, so blank lines that an editor adds or drops do no harm.
    let mut sheet = Sheet::default();
    for block in &blocks {
        if is_region(block) {
            sheet.frames.push(Frame {
                page: sheet.pages.len() - 1,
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
    let ([left, bottom], height) = (
        offset.unwrap_or_default(),
        source_size
            .filter(|size| !size.contains(&0.0))
            .unwrap_or(size)[1],
    );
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

/// Names lose their extension, and a final `_number` becomes the index, as with libGDX's own packer.
fn key(name: &str) -> (&str, i32) {
    let name = name
        .rsplit_once('.')
        .filter(|_| is_readable(name))
        .map_or(name, |(stem, _)| stem);
    // An index keeps no leading zero, so such a name stays whole.
    let index = |digits: &str| {
        digits
            .parse()
            .ok()
            .filter(|index: &i32| *index >= 0 && index.to_string() == digits)
    };
    let split = name
        .rsplit_once('_')
        .filter(|(stem, _)| !stem.trim().is_empty() && stem.trim() == *stem);
    split
        .and_then(|(stem, digits)| Some((stem, index(digits)?)))
        .unwrap_or((name, -1))
}

pub(super) fn write(sheet: &Sheet) -> Result<Vec<u8>> {
    let check = |given: &str, written: &str| match () {
        () if written.contains(':') => Err(unwritable(Format::Gdx, given, "has a colon")),
        () if written.contains(char::is_control) => {
            Err(unwritable(Format::Gdx, given, "has a control character"))
        }
        () if written.is_empty() || written.trim() != written => Err(unwritable(
            Format::Gdx,
            given,
            "is empty or starts or ends with a space",
        )),
        () => Ok(()),
    };
    let (mut text, mut keys) = (String::new(), HashSet::new());
    for (index, page) in sheet.pages.iter().enumerate() {
        check(&page.file, &page.file)?;
        let [width, height] = page.size;
        let _ = write!(
            text,
            "\n{}\nsize: {width}, {height}\nformat: RGBA8888\nfilter: Linear, Linear\nrepeat: none\n",
            page.file
        );
        for frame in sheet.frames.iter().filter(|frame| frame.page == index) {
            let (name, index) = key(&frame.name);
            check(&frame.name, name)?;
            if !keys.insert((name, index)) {
                return Err(unwritable(
                    Format::Gdx,
                    &frame.name,
                    "differs from another only in its extension",
                ));
            }
            let ([width, height], [source_width, source_height], [left, top]) =
                (frame.size(), frame.source_size, frame.offset);
            let (rotated, x, y, bottom) = (
                frame.rotation != Rotation::None,
                frame.region.x,
                frame.region.y,
                source_height as i32 - height as i32 - top,
            );
            let _ = write!(
                text,
                "{name}\n  rotate: {rotated}\n  xy: {x}, {y}\n  size: {width}, {height}\n  \
                 orig: {source_width}, {source_height}\n  offset: {left}, {bottom}\n  index: {index}\n"
            );
        }
    }
    Ok(text.into_bytes())
}
