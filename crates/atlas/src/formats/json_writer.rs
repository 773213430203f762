//! Writes TexturePacker's JSON, as Pixi and Phaser read it.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::{Format, Frame, Listed, Page, Rotation, Sheet, USUAL_DURATION};
use crate::names;
use vastmap_core::base::error::{Error, Result};

/// One file for each page.
pub(super) fn write(format: Format, sheet: &Sheet) -> Vec<Vec<u8>> {
    let pages: HashMap<&str, usize> = sheet
        .frames
        .iter()
        .map(|frame| (frame.name(), frame.page))
        .collect();
    let documents = sheet.pages.iter().enumerate().map(|(index, page)| {
        let mut meta = about();
        meta.extend(describe_page(page));
        meta.insert(
            "scale".into(),
            sheet.scale.unwrap_or(1.0).to_string().into(),
        );
        if index == 0 && sheet.files.len() > 1 {
            meta.insert("related_multi_packs".into(), sheet.files[1..].into());
        }
        let mut root = json!({"frames": frames(format, sheet, index)});
        let own = sheet
            .listed
            .iter()
            .filter(|animation| home_of(animation, &pages) == index);
        let animations: Map<_, _> = own
            .map(|animation| (animation.name.clone(), animation.names().collect()))
            .collect();
        if !animations.is_empty() {
            root["animations"] = animations.into();
        }
        root["meta"] = meta.into();
        to_bytes(&root)
    });
    documents.collect()
}

/// One file for all pages. It is Phaser's file of animations too.
pub(super) fn write_multi_atlas(sheet: &Sheet) -> Result<Vec<u8>> {
    if let Some(Frame { name, .. }) = sheet
        .frames
        .iter()
        .find(|frame| frame.rotation != Rotation::None)
    {
        let message = format!(
            "\"{name}\" is turned, which Phaser does not draw; pack with `Packer::for_format`"
        );
        return Err(Error::unsupported(message));
    }
    let textures = sheet.pages.iter().enumerate().map(|(index, page)| {
        let mut texture = describe_page(page);
        texture.insert("scale".into(), sheet.scale.unwrap_or(1.0).into());
        texture.insert("frames".into(), frames(Format::Phaser, sheet, index));
        texture
    });
    let stem = crate::pages::stem(&sheet.files[0]);
    let texture_key = names::split_scale(stem).map_or(stem.to_owned(), |(_, rest)| rest);
    let animations = sheet
        .listed
        .iter()
        .map(|animation| describe_animation(animation, &texture_key));
    Ok(to_bytes(&json!({
        "textures": textures.collect::<Value>(),
        "anims": animations.collect::<Value>(),
        "meta": about(),
    })))
}

/// Pixi looks for an animation's frames in the file that lists it. One on several pages goes in the first.
fn home_of(animation: &Listed, pages: &HashMap<&str, usize>) -> usize {
    let own = animation
        .names()
        .filter_map(|name| pages.get(name).copied());
    own.reduce(|a, b| if a == b { a } else { 0 }).unwrap_or(0)
}

fn about() -> Map<String, Value> {
    Map::from_iter([
        ("app".into(), "vastmap".into()),
        ("version".into(), "1.0".into()),
    ])
}

fn describe_page(page: &Page) -> Map<String, Value> {
    Map::from_iter([
        ("image".into(), page.file.as_str().into()),
        ("format".into(), "RGBA8888".into()),
        ("size".into(), json!({"w": page.size[0], "h": page.size[1]})),
    ])
}

fn frames(format: Format, sheet: &Sheet, page: usize) -> Value {
    let frames = sheet.frames.iter().filter(|frame| frame.page == page);
    if format == Format::JsonHash {
        frames
            .map(|frame| (frame.name.clone(), describe(frame, json!({}), sheet)))
            .collect()
    } else {
        frames
            .map(|frame| describe(frame, json!({"filename": frame.name}), sheet))
            .collect()
    }
}

/// Adds to `fields`.
fn describe(frame: &Frame, mut fields: Value, sheet: &Sheet) -> Value {
    let [w, h] = frame.size();
    let [x, y] = frame.offset;
    let [source_w, source_h] = frame.source_size;
    fields["frame"] = json!({"x": frame.region.x, "y": frame.region.y, "w": w, "h": h});
    fields["rotated"] = (frame.rotation != Rotation::None).into();
    fields["trimmed"] = (frame.size() != frame.source_size).into();
    fields["spriteSourceSize"] = json!({"x": x, "y": y, "w": w, "h": h});
    fields["sourceSize"] = json!({"w": source_w, "h": source_h});
    if let Some([x, y]) = frame.pivot.map(|pivot| pivot.map(shortest)) {
        // Pixi reads the first, and most others the second.
        fields["anchor"] = json!({"x": x, "y": y});
        fields["pivot"] = json!({"x": x, "y": y});
    }
    if let Some(borders) = frame.borders() {
        // Pixi's are in points, which it does not divide by the scale. Phaser's are the middle, in pixels.
        let points = |pixels: u32| number(f64::from(pixels) / sheet.scale.unwrap_or(1.0));
        let [left, top, right, bottom] =
            [borders.left, borders.top, borders.right, borders.bottom].map(points);
        let [columns, rows] = borders.inside(frame.source_size);
        fields["borders"] = json!({"left": left, "top": top, "right": right, "bottom": bottom});
        fields["scale9Borders"] =
            json!({"x": columns.start, "y": rows.start, "w": columns.len(), "h": rows.len()});
    }
    if let Some(duration) = frame.duration {
        fields["duration"] = (duration.as_millis() as u64).into();
    }
    fields
}

fn describe_animation(animation: &Listed, texture_key: &str) -> Value {
    let frames = animation.frames.iter().map(|(name, duration)| {
        let mut frame = json!({"key": texture_key, "frame": name});
        if let Some(duration) = duration {
            frame["duration"] = (duration.as_millis() as u64).into();
        }
        frame
    });
    json!({
        "key": animation.name,
        "type": "frame",
        "frames": frames.collect::<Value>(),
        "frameRate": number(1.0 / USUAL_DURATION.as_secs_f64()),
        "repeat": -1,
    })
}

/// 0.3, and not 0.30000001192092896.
fn shortest(number: f32) -> f64 {
    number.to_string().parse().unwrap_or_default()
}

/// Without a fraction if it has none, for readers that want a whole number.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 {
        (value as u64).into()
    } else {
        value.into()
    }
}

fn to_bytes(root: &Value) -> Vec<u8> {
    format!("{root:#}\n").into_bytes()
}
