//! TexturePacker and Aseprite JSON.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::values::{Entries, is_set, items, number, pair, texts};
use super::{
    Format, Frame, Listed, Numbers, Page, Rotation, Sheet, bad_frame, not_an_atlas, page, tags,
    triangles,
};
use crate::names::is_scale;
use crate::nine_patch::{Borders, NinePatch};
use vastmap_core::base::error::{Error, Result};

/// Just the frames, where they go by name.
#[derive(Deserialize)]
struct ByName {
    frames: Entries,
}

pub(super) fn read(text: &str) -> Result<(Format, Sheet)> {
    let damaged = |cause| Error::damaged_by("JSON", cause);
    let root: Value = serde_json::from_str(text).map_err(damaged)?;
    let meta = &root["meta"];
    let mut sheet = Sheet {
        related: texts(&meta["related_multi_packs"])
            .map(str::to_owned)
            .collect(),
        ..Sheet::default()
    };
    if root["frames"].is_object() {
        // Aseprite repeats a name as often as its filename format does, and a `Value` keeps only the last.
        let ByName {
            frames: Entries(entries),
        } = serde_json::from_str(text).map_err(damaged)?;
        add_page(
            &mut sheet,
            meta,
            entries.iter().map(|(name, fields)| (name.as_str(), fields)),
        )?;
    } else if root["frames"].is_null() {
        // Phaser's flavour lists several pages, each with its own frames.
        for texture in items(&root["textures"]) {
            add_page(&mut sheet, texture, named(&texture["frames"])?)?;
        }
    } else {
        add_page(&mut sheet, meta, named(&root["frames"])?)?;
    }
    if sheet.pages.is_empty() {
        return Err(not_an_atlas());
    }
    tags::read(&meta["frameTags"], &mut sheet)?;
    add_animations(&mut sheet, &root);
    if items(&meta["slices"]).next().is_some() {
        sheet.unread.push("slices");
    }
    Ok((format_of(&root), sheet))
}

fn format_of(root: &Value) -> Format {
    let app = root["meta"]["app"].as_str().unwrap_or_default();
    if app.contains("aseprite") || root["meta"]["frameTags"].is_array() {
        Format::Aseprite
    } else if root["frames"].is_object() {
        Format::JsonHash
    } else if root["frames"].is_null() {
        Format::Phaser
    } else {
        Format::JsonArray
    }
}

fn named(frames: &Value) -> Result<Vec<(&str, &Value)>> {
    match frames {
        Value::Object(frames) => Ok(frames
            .iter()
            .map(|(name, fields)| (name.as_str(), fields))
            .collect()),
        Value::Array(frames) => {
            let named = frames
                .iter()
                .map(|fields| Some((fields["filename"].as_str()?, fields)));
            let named: Option<_> = named.collect();
            named.ok_or_else(|| Error::corrupt("a frame has no filename; export the atlas again"))
        }
        _ => Err(not_an_atlas()),
    }
}

fn add_page<'a>(
    sheet: &mut Sheet,
    description: &Value,
    frames: impl IntoIterator<Item = (&'a str, &'a Value)>,
) -> Result<()> {
    sheet.scale = number(&description["scale"]).filter(|scale| is_scale(*scale));
    for (name, fields) in frames {
        let frame = frame(name, fields)?;
        let borders = borders(fields, frame.source_size, sheet.scale.unwrap_or(1.0));
        sheet.frames.push(Frame {
            page: sheet.pages.len(),
            nine_patch: borders.map(|borders| NinePatch::new(borders, None)),
            ..frame
        });
    }
    let file = description["image"].as_str().unwrap_or_default();
    let flags = ["premultiplyAlpha", "premultipliedAlpha", "pma"];
    sheet.pages.push(Page {
        is_premultiplied: flags.iter().any(|key| is_set(&description[key])),
        ..page(
            file,
            pair(&description["size"], "w", "h").unwrap_or_default(),
        )
    });
    Ok(())
}

/// Pixi's, and Phaser's.
fn add_animations(sheet: &mut Sheet, root: &Value) {
    for (name, frames) in root["animations"].as_object().into_iter().flatten() {
        sheet.listed.push(Listed::new(name, texts(frames)));
    }
    for animation in items(&root["anims"]) {
        let frames = items(&animation["frames"]).filter_map(|frame| frame["frame"].as_str());
        sheet.listed.push(Listed::new(
            animation["key"].as_str().unwrap_or_default(),
            frames,
        ));
    }
}

fn frame(name: &str, fields: &Value) -> Result<Frame> {
    let rect = pair(&fields["frame"], "x", "y").zip(pair(&fields["frame"], "w", "h"));
    let (mut position, mut size) =
        rect.ok_or_else(|| bad_frame(name, "has no usable x, y, w and h"))?;
    // Aseprite's inner padding widens the frame by the same amount on every side.
    if let Some(kept) = pair(&fields["spriteSourceSize"], "w", "h")
        && let excess = size[0] - kept[0]
        && excess > 0.0
        && excess % 2.0 == 0.0
        && excess == size[1] - kept[1]
    {
        (position, size) = (position.map(|at| at + excess / 2.0), kept);
    }
    let rotation = if is_set(&fields["rotated"]) {
        Rotation::Clockwise
    } else {
        Rotation::None
    };
    let offset = pair(&fields["spriteSourceSize"], "x", "y").unwrap_or_default();
    let source_size = pair(&fields["sourceSize"], "w", "h");
    let flat = |key: &str| {
        items(&fields[key])
            .flat_map(items)
            .filter_map(number)
            .collect::<Vec<_>>()
    };
    Ok(Frame {
        pivot: pair(&fields["anchor"], "x", "y")
            .or(pair(&fields["pivot"], "x", "y"))
            .map(|pivot| pivot.map(|at| at as f32)),
        duration: number(&fields["duration"])
            .map(|millis| Duration::from_millis(millis.round() as u64)),
        triangles: triangles(name, &flat("vertices"), &flat("triangles"))?,
        ..Numbers {
            position,
            size,
            rotation,
            offset,
            source_size,
        }
        .into_frame(name)?
    })
}

/// Phaser's are exact, and Pixi's are in points.
fn borders(fields: &Value, [width, height]: [u32; 2], scale: f64) -> Option<Borders> {
    let middle = &fields["scale9Borders"];
    let given = &fields["borders"];
    let [left, top, right, bottom] = match pair(middle, "x", "y").zip(pair(middle, "w", "h")) {
        Some(([x, y], [w, h])) => [x, y, f64::from(width) - x - w, f64::from(height) - y - h],
        None => {
            let [left, top] = pair(given, "left", "top")?;
            let [right, bottom] = pair(given, "right", "bottom")?;
            [left, top, right, bottom].map(|points| points * scale)
        }
    }
    .map(|pixels| pixels.round() as u32);
    Some(Borders {
        left,
        top,
        right,
        bottom,
    })
}
