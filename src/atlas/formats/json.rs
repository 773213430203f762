//! TexturePacker and Aseprite JSON.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::{
    Format, Frame, MAX_TAGGED, Numbers, Page, Rotation, Sheet, bad_frame, not_an_atlas, page,
    triangles,
};
use crate::base::error::{Error, Result};

pub(super) fn read(text: &str) -> Result<(Format, Sheet)> {
    let root: Value = serde_json::from_str(text).map_err(|cause| Error::damaged("JSON", cause))?;
    let meta = &root["meta"];
    let mut sheet = Sheet {
        related: texts(&meta["related_multi_packs"])
            .map(str::to_owned)
            .collect(),
        ..Sheet::default()
    };
    // Phaser's flavour lists several pages, each with its own frames.
    let pages = match root["textures"]
        .as_array()
        .filter(|_| root["frames"].is_null())
    {
        Some(textures) => textures
            .iter()
            .map(|texture| (texture, &texture["frames"]))
            .collect(),
        None => vec![(meta, &root["frames"])],
    };
    for (description, frames) in pages {
        let named: Vec<(&str, &Value)> = match frames {
            Value::Object(frames) => frames
                .iter()
                .map(|(name, fields)| (name.as_str(), fields))
                .collect(),
            Value::Array(frames) => {
                let named = frames
                    .iter()
                    .map(|fields| Some((fields["filename"].as_str()?, fields)));
                named.collect::<Option<_>>().ok_or_else(|| {
                    Error::corrupt("a frame has no filename; export the atlas again")
                })?
            }
            _ => return Err(not_an_atlas()),
        };
        for (name, fields) in named {
            sheet.frames.push(Frame {
                page: sheet.pages.len(),
                ..frame(name, fields)?
            });
        }
        sheet.pages.push(page(
            description["image"].as_str().unwrap_or_default(),
            pair(&description["size"], "w", "h").unwrap_or_default(),
        ));
    }
    if sheet.pages.is_empty() {
        return Err(not_an_atlas());
    }
    sheet.tags = aseprite_tags(&meta["frameTags"], sheet.frames.len())?;
    let by_name: HashMap<_, _> = sheet
        .frames
        .iter()
        .enumerate()
        .map(|(index, frame)| (frame.name.as_str(), index))
        .collect();
    for (name, frames) in root["animations"].as_object().into_iter().flatten() {
        sheet.tags.push((
            name.clone(),
            texts(frames)
                .filter_map(|name| by_name.get(name).copied())
                .collect(),
        ));
    }
    let format = match () {
        () if meta["app"]
            .as_str()
            .is_some_and(|app| app.contains("aseprite"))
            || meta["frameTags"].is_array() =>
        {
            Format::Aseprite
        }
        () if root["frames"].is_object() => Format::JsonHash,
        () => Format::JsonArray,
    };
    Ok((format, sheet))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}

fn pair(object: &Value, first: &str, second: &str) -> Option<[f64; 2]> {
    let number = |key: &str| {
        object[key]
            .as_f64()
            .or_else(|| object[key].as_str()?.trim().parse().ok())
    };
    Some([number(first)?, number(second)?])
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

fn aseprite_tags(tags: &Value, frames: usize) -> Result<Vec<(String, Vec<usize>)>> {
    let (mut found, mut total) = (Vec::new(), 0);
    for tag in items(tags) {
        // An export of some frames keeps the tags of all of them.
        let Some([from, to]) = pair(tag, "from", "to").map(|ends| ends.map(|end| end as usize))
        else {
            continue;
        };
        let mut indices: Vec<usize> = (from..frames.min(to.saturating_add(1))).collect();
        let direction = tag["direction"].as_str().unwrap_or_default();
        if direction.ends_with("reverse") {
            indices.reverse();
        }
        if direction.starts_with("pingpong") && indices.len() > 2 {
            indices.extend(
                indices[1..indices.len() - 1]
                    .iter()
                    .rev()
                    .copied()
                    .collect::<Vec<_>>(),
            );
        }
        total += indices.len();
        if total > MAX_TAGGED {
            return Err(Error::limit(format!(
                "the tags list over {MAX_TAGGED} frames; export fewer"
            )));
        }
        found.push((tag["name"].as_str().unwrap_or_default().to_owned(), indices));
    }
    Ok(found)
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
