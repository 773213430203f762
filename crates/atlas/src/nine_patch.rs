//! Sprites that stretch in their middle, and the guides that `.9.png` files mark that with.

use std::ops::Range;

use vastmap_core::base::image::{Image, Region};

const GUIDED: &str = ".9.png";
const MARK: [u8; 4] = [0, 0, 0, 255];
/// Android allows white where there is no mark, and has red ones for layout.
const IGNORED: [[u8; 4]; 2] = [[255; 4], [255, 0, 0, 255]];

/// Distances from the four edges of a sprite, in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Borders {
    /// From the left edge.
    pub left: u32,
    /// From the top edge.
    pub top: u32,
    /// From the right edge.
    pub right: u32,
    /// From the bottom edge.
    pub bottom: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct NinePatch {
    pub(super) borders: Borders,
    /// Around its content, if that is not as the borders.
    pub(super) padding: Option<Borders>,
}

/// What a picture's outermost pixels say.
pub(super) struct Guides {
    pub(super) nine_patch: NinePatch,
    /// Whether a line has several marks, which are taken as one.
    pub(super) has_gaps: bool,
}

impl Borders {
    /// Around the given columns and rows of a sprite of `size`.
    fn around([columns, rows]: [Range<u32>; 2], [width, height]: [u32; 2]) -> Self {
        Self {
            left: columns.start,
            top: rows.start,
            right: width - columns.end,
            bottom: height - rows.end,
        }
    }

    /// The columns and rows within them.
    pub(super) fn inside(self, [width, height]: [u32; 2]) -> [Range<u32>; 2] {
        let span = |start: u32, end: u32, length: u32| {
            start.min(length)..length.saturating_sub(end).max(start.min(length))
        };
        [
            span(self.left, self.right, width),
            span(self.top, self.bottom, height),
        ]
    }

    /// Something stays between them, where there was anything.
    fn scaled(self, from: [u32; 2], to: [u32; 2]) -> Self {
        let inside = self.inside(from);
        let spans = [0, 1].map(|axis| {
            let scale = |length: u32| {
                (f64::from(length) * f64::from(to[axis]) / f64::from(from[axis])).round() as u32
            };
            let least = u32::from(!inside[axis].is_empty());
            let start = scale(inside[axis].start).min(to[axis] - least);
            start..(to[axis] - scale(from[axis] - inside[axis].end)).max(start + least)
        });
        Self::around(spans, to)
    }
}

impl NinePatch {
    pub(super) fn new(borders: Borders, padding: Option<Borders>) -> Self {
        Self {
            borders,
            padding: padding.filter(|padding| *padding != borders),
        }
    }

    pub(super) fn scaled(self, from: [u32; 2], to: [u32; 2]) -> Self {
        let padding = self.padding.map(|padding| padding.scaled(from, to));
        Self::new(self.borders.scaled(from, to), padding)
    }

    /// The sprite with one pixel of guides around it.
    pub(super) fn with_guides(self, sprite: &Image) -> Image {
        let [width, height] = sprite.size();
        let mut picture = Image::new(width + 2, height + 2);
        picture.copy_from(sprite, Region::new(0, 0, width, height), [1, 1]);
        let stretched = self.borders.inside(sprite.size());
        let content = self.padding.unwrap_or(self.borders).inside(sprite.size());
        let other_content = [0, 1].map(|axis| {
            Some(content[axis].clone())
                .filter(|span| *span != stretched[axis])
                .unwrap_or_default()
        });
        for ([columns, rows], [x, y]) in [
            (stretched, [0, 0]),
            (other_content, [width + 1, height + 1]),
        ] {
            columns.for_each(|column| picture.set_pixel(column + 1, y, MARK));
            rows.for_each(|row| picture.set_pixel(x, row + 1, MARK));
        }
        picture
    }
}

impl Guides {
    /// Or else why the picture has none.
    pub(super) fn read(picture: &Image) -> Result<Self, String> {
        if picture.size().iter().any(|side| *side < 3) {
            return Err("it is too small to have guides".into());
        }
        let size @ [width, height] = picture.size().map(|side| side - 2);
        let top = marks(picture, (0..width).map(|x| [x + 1, 0]))?;
        let left = marks(picture, (0..height).map(|y| [0, y + 1]))?;
        let bottom = marks(picture, (0..width).map(|x| [x + 1, height + 1]))?;
        let right = marks(picture, (0..height).map(|y| [width + 1, y + 1]))?;
        if [&top, &left, &bottom, &right]
            .iter()
            .all(|line| line.is_empty())
        {
            return Err("its outermost pixels have no black guide".into());
        }
        let stretched = [
            span(&top).unwrap_or(0..width),
            span(&left).unwrap_or(0..height),
        ];
        let [columns, rows] = stretched.clone();
        let content = [
            span(&bottom).unwrap_or(columns),
            span(&right).unwrap_or(rows),
        ];
        Ok(Self {
            nine_patch: NinePatch::new(
                Borders::around(stretched, size),
                Some(Borders::around(content, size)),
            ),
            has_gaps: [top, left]
                .iter()
                .any(|line| span(line).is_some_and(|span| span.len() > line.len())),
        })
    }
}

/// Which of some pixels are marks.
fn marks(picture: &Image, line: impl Iterator<Item = [u32; 2]>) -> Result<Vec<u32>, String> {
    let mut marks = Vec::new();
    for (index, [x, y]) in (0..).zip(line) {
        match picture.pixel(x, y) {
            MARK => marks.push(index),
            [.., 0] => {}
            other if IGNORED.contains(&other) => {}
            _ => {
                return Err(format!(
                    "its pixel {x},{y} is neither black nor transparent"
                ));
            }
        }
    }
    Ok(marks)
}

fn span(marks: &[u32]) -> Option<Range<u32>> {
    Some(*marks.first()?..marks.last()? + 1)
}

/// `button.png`, for `button.9.png`.
pub(super) fn plain_name(name: &str) -> Option<String> {
    let (stem, end) = name.split_at_checked(name.len().checked_sub(GUIDED.len())?)?;
    end.eq_ignore_ascii_case(GUIDED)
        .then(|| format!("{stem}{}", &end[2..]))
}

pub(super) fn guided_name(name: &str) -> String {
    format!("{}{GUIDED}", super::names::without_extension(name))
}
