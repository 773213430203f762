//! Starling XML.

use super::{Format, Frame, Numbers, Page, Rotation, Sheet, not_an_atlas, page};
use crate::names::is_scale;
use vastmap_core::base::error::{At, Result};
use vastmap_core::base::text::{self, Element};

pub(super) fn read(text: &str) -> Result<(Format, Sheet)> {
    let elements = text::xml_elements(text)?;
    let root = elements
        .iter()
        .find(|element| element.name == "TextureAtlas")
        .ok_or_else(not_an_atlas)?;
    let file = root.text("imagePath").unwrap_or_default();
    let pages = vec![Page {
        is_premultiplied: is_set(root, "pma") || is_set(root, "premultipliedAlpha"),
        ..page(file, pair(root, "width", "height")?.unwrap_or_default())
    }];
    let frames = elements
        .iter()
        .filter(|element| element.name == "SubTexture")
        .map(frame)
        .collect::<Result<_>>()?;
    Ok((
        Format::Starling,
        Sheet {
            pages,
            frames,
            scale: root
                .optional("scale")
                .unwrap_or_default()
                .filter(|scale| is_scale(*scale)),
            ..Sheet::default()
        },
    ))
}

fn is_set(element: &Element, key: &str) -> bool {
    element
        .text(key)
        .is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
}

fn pair(element: &Element, first: &str, second: &str) -> Result<Option<[f64; 2]>> {
    let first = element.optional(first)?;
    let second = element.optional(second)?;
    Ok(first
        .or(second)
        .map(|_| [first, second].map(Option::unwrap_or_default)))
}

fn frame(element: &Element) -> Result<Frame> {
    let name = element.text("name").unwrap_or_default();
    let numbers = || -> Result<_> {
        let [x, y, width, height] =
            ["x", "y", "width", "height"].map(|key| element.required::<f64>(key));
        let rotated = is_set(element, "rotated");
        let (size, rotation) = if rotated {
            ([height?, width?], Rotation::Clockwise)
        } else {
            ([width?, height?], Rotation::None)
        };
        let offset = pair(element, "frameX", "frameY")?
            .unwrap_or_default()
            .map(|at| -at);
        let source_size = pair(element, "frameWidth", "frameHeight")?;
        Ok((
            Numbers {
                position: [x?, y?],
                size,
                rotation,
                offset,
                source_size,
            },
            pair(element, "pivotX", "pivotY")?,
        ))
    };
    let (numbers, pivot) = numbers().at(format_args!("the frame \"{name}\""))?;
    let frame = numbers.into_frame(name)?;
    Ok(Frame {
        pivot: pivot.map(|pivot| {
            [0, 1].map(|axis| pivot[axis] as f32 / frame.source_size[axis].max(1) as f32)
        }),
        ..frame
    })
}
