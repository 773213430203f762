//! Writes cocos plists, formats 2 and 3. The first file is cocos's file of animations too.

use std::fmt::Display;

use plist::Value;

use super::plist::{RELATED, keys};
use super::{Format, Frame, Listed, Page, Rotation, Sheet, USUAL_DURATION, unwritable};
use vastmap_core::base::error::{Error, Result};

type Entries<'a> = Vec<(&'a str, Value)>;

/// One file for each page.
pub(super) fn write(format: Format, sheet: &Sheet) -> Result<Vec<Vec<u8>>> {
    let frames = sheet.frames.iter().map(|frame| &frame.name);
    let animations = sheet.listed.iter().map(|animation| &animation.name);
    let is_forbidden =
        |letter: char| letter.is_control() || matches!(letter, '\u{FFFE}' | '\u{FFFF}');
    if let Some(name) = frames
        .chain(animations)
        .chain(&sheet.files)
        .find(|name| name.contains(is_forbidden))
    {
        return Err(unwritable(format, name, "has a control character"));
    }
    (0..sheet.pages.len())
        .map(|index| document(format, sheet, index))
        .collect()
}

fn document(format: Format, sheet: &Sheet, index: usize) -> Result<Vec<u8>> {
    let frames = sheet.frames.iter().filter(|frame| frame.page == index);
    let frames = frames.map(|frame| (frame.name(), describe(format, frame)));
    let mut metadata = metadata(format, &sheet.pages[index]);
    if index == 0 && sheet.files.len() > 1 {
        metadata.push((RELATED, texts(&sheet.files[1..])));
    }
    let mut root = vec![
        ("frames", dictionary(frames)),
        ("metadata", dictionary(metadata)),
    ];
    if index == 0 && !sheet.listed.is_empty() {
        let animations = sheet
            .listed
            .iter()
            .map(|animation| (animation.name.as_str(), describe_animation(animation)));
        root.push(("animations", dictionary(animations)));
        root.push((
            "properties",
            dictionary([("format", 2.into()), ("spritesheets", texts(&sheet.files))]),
        ));
    }
    let mut bytes = Vec::new();
    let written = dictionary(root).to_writer_xml(&mut bytes);
    written
        .map_err(|cause| Error::unsupported(format!("the plist cannot be written ({cause})")))?;
    bytes.push(b'\n');
    Ok(bytes)
}

fn metadata(format: Format, page: &Page) -> Entries<'static> {
    vec![
        (
            "format",
            if format == Format::Plist3 { 3 } else { 2 }.into(),
        ),
        ("size", pair(page.size).into()),
        ("textureFileName", page.file.as_str().into()),
        ("realTextureFileName", page.file.as_str().into()),
    ]
}

fn describe(format: Format, frame: &Frame) -> Value {
    let size = pair(frame.size());
    let [rect, offset, source_size, rotated] = keys(format);
    let mut entries: Entries<'_> = vec![
        (
            rect,
            pair([&pair([frame.region.x, frame.region.y]), &size]).into(),
        ),
        (offset, pair(frame.center_offset()).into()),
        (source_size, pair(frame.source_size).into()),
        (rotated, (frame.rotation != Rotation::None).into()),
    ];
    if format == Format::Plist3 {
        entries.push(("spriteSize", size.into()));
        // cocos2d-x reads the aliases without asking whether they are there.
        entries.push(("aliases", texts(&[])));
        entries.extend(
            frame
                .pivot
                .map(|[x, y]| ("anchor", pair([x, 1.0 - y]).into())),
        );
    } else {
        entries.push(("sourceColorRect", pair([pair(frame.offset), size]).into()));
    }
    dictionary(entries)
}

fn describe_animation(animation: &Listed) -> Value {
    let frames = animation.frames.iter().map(|(name, duration)| {
        let units = duration
            .unwrap_or(USUAL_DURATION)
            .div_duration_f64(USUAL_DURATION);
        dictionary([
            ("spriteframe", name.as_str().into()),
            ("delayUnits", units.into()),
        ])
    });
    dictionary([
        ("delayPerUnit", USUAL_DURATION.as_secs_f64().into()),
        ("loops", 1.into()),
        ("restoreOriginalFrame", false.into()),
        ("frames", Value::Array(frames.collect())),
    ])
}

fn pair<N: Display>([a, b]: [N; 2]) -> String {
    format!("{{{a},{b}}}")
}

fn texts(texts: &[String]) -> Value {
    Value::Array(texts.iter().map(|text| text.as_str().into()).collect())
}

fn dictionary<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::Dictionary(entries.into_iter().collect())
}
