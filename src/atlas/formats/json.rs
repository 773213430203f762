//! TexturePacker and Aseprite JSON.

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::values::{Entries, items, pair, texts};
use super::{
    Format, Frame, Numbers, Page, Rotation, Sheet, bad_frame, not_an_atlas, page, tags, triangles,
};
use crate::base::error::{Error, Result};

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
    add_animations(&mut sheet, &root["animations"]);
    Ok((format_of(&root), sheet))
}

fn format_of(root: &Value) -> Format {
    let app = root["meta"]["app"].as_str().unwrap_or_default();
    if app.contains("aseprite") || root["meta"]["frameTags"].is_array() {
        Format::Aseprite
    } else if root["frames"].is_object() {
        Format::JsonHash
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
    for (name, fields) in frames {
        sheet.frames.push(Frame {
            page: sheet.pages.len(),
            ..frame(name, fields)?
        });
    }
    let file = description["image"].as_str().unwrap_or_default();
    let flags = ["premultiplyAlpha", "premultipliedAlpha", "pma"];
    sheet.pages.push(Page {
        is_premultiplied: flags.iter().any(|key| description[key] == true),
        ..page(
            file,
            pair(&description["size"], "w", "h").unwrap_or_default(),
        )
    });
    Ok(())
}

fn add_animations(sheet: &mut Sheet, animations: &Value) {
    let names = sheet.frames.iter().map(|frame| frame.name.as_str());
    let by_name: HashMap<&str, usize> = names.zip(0..).collect();
    for (name, frames) in animations.as_object().into_iter().flatten() {
        let indices = texts(frames).filter_map(|name| by_name.get(name).copied());
        sheet.tags.push((name.clone(), indices.collect()));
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
    let rotation = if fields["rotated"] == true {
        Rotation::Clockwise
    } else {
        Rotation::None
    };
    let (offset, source_size) = (
        pair(&fields["spriteSourceSize"], "x", "y").unwrap_or_default(),
        pair(&fields["sourceSize"], "w", "h"),
    );
    let flat = |key: &str| {
        items(&fields[key])
            .flat_map(items)
            .filter_map(Value::as_f64)
            .collect::<Vec<_>>()
    };
    Ok(Frame {
        pivot: pair(&fields["anchor"], "x", "y")
            .or(pair(&fields["pivot"], "x", "y"))
            .map(|pivot| pivot.map(|at| at as f32)),
        duration: fields["duration"].as_u64().map(Duration::from_millis),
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

pub(super) fn write(
    format: Format,
    page: &Page,
    frames: &[&Frame],
    related: &[String],
) -> Result<Vec<u8>> {
    let entries = frames.iter().map(|frame| {
        let ([w, h], [x, y], [source_w, source_h]) =
            (frame.size(), frame.offset, frame.source_size);
        let mut fields = json!({
            "filename": frame.name,
            "frame": {"x": frame.region.x, "y": frame.region.y, "w": w, "h": h},
            "rotated": frame.rotation != Rotation::None,
            "trimmed": frame.size() != frame.source_size,
            "spriteSourceSize": {"x": x, "y": y, "w": w, "h": h},
            "sourceSize": {"w": source_w, "h": source_h},
        });
        if let (Format::JsonHash, Some(fields)) = (format, fields.as_object_mut()) {
            fields.shift_remove("filename");
        }
        (frame.name.clone(), fields)
    });
    let frames: Value = if format == Format::JsonHash {
        entries.collect()
    } else {
        entries.map(|(_, fields)| fields).collect()
    };
    let size = json!({"w": page.size[0], "h": page.size[1]});
    let mut meta = json!({"app": "vastmap", "version": "1.0", "image": page.file, "format": "RGBA8888", "size": size, "scale": "1"});
    if !related.is_empty() {
        meta["related_multi_packs"] = related.into();
    }
    Ok(format!("{:#}\n", json!({"frames": frames, "meta": meta})).into_bytes())
}
