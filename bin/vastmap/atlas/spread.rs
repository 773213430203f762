//! An atlas's pages side by side on a checkerboard: for a preview, and for the viewer.

use vastmap::atlas::{Atlas, Frame, Page, Rotation};
use vastmap::{Alpha, Image, Region};

/// The pixels between two pages.
const GAP: u32 = 8;
const SQUARE: u32 = 8;
const GREYS: [u32; 2] = [60, 80];

pub struct Spread<'a> {
    atlas: &'a Atlas,
    /// Each page's left edge.
    lefts: Vec<u32>,
    pub size: [u32; 2],
}

/// A frame, where it lies in the spread.
pub struct Outline {
    pub region: Region,
    pub color: [u8; 4],
    #[cfg_attr(
        not(feature = "viewer"),
        expect(dead_code, reason = "only the viewer names a frame")
    )]
    pub label: String,
}

impl<'a> Spread<'a> {
    pub fn new(atlas: &'a Atlas) -> Self {
        let mut lefts = Vec::new();
        let mut size = [0; 2];
        for [width, height] in atlas.pages().iter().map(Page::size) {
            let left = if lefts.is_empty() { 0 } else { size[0] + GAP };
            lefts.push(left);
            size = [left + width, height.max(size[1])];
        }
        Self { atlas, lefts, size }
    }

    /// Overwrites whole rows of RGBA.
    pub fn draw_rows(&self, first: u32, pixels: &mut [u8]) {
        pixels.fill(0);
        for (y, row) in (first..).zip(
            pixels
                .as_chunks_mut::<4>()
                .0
                .chunks_mut(self.size[0] as usize),
        ) {
            for (page, left) in self.atlas.pages().iter().zip(&self.lefts) {
                if let Some(image) = page.image().filter(|image| y < image.height()) {
                    let part = &mut row[*left as usize..][..image.width() as usize];
                    draw_row(image, y, page.is_premultiplied(), part);
                }
            }
        }
    }

    /// Green, or orange for a frame that is turned.
    pub fn outlines(&self) -> Vec<Outline> {
        let frames = self
            .atlas
            .frames()
            .iter()
            .filter(|frame| !frame.size().contains(&0));
        frames.map(|frame| self.outline(frame)).collect()
    }

    fn outline(&self, frame: &Frame) -> Outline {
        let Region {
            x,
            y,
            width,
            height,
        } = frame.region();
        let [source_width, source_height] = frame.source_size();
        Outline {
            region: Region::new(self.lefts[frame.page()] + x, y, width, height),
            color: if frame.rotation() == Rotation::None {
                [60, 255, 90, 255]
            } else {
                [255, 160, 30, 255]
            },
            label: format!("{}  {source_width}×{source_height}", frame.name()),
        }
    }

    pub fn preview(&self) -> Image {
        let mut picture = Image::new(self.size[0], self.size[1]);
        self.draw_rows(0, picture.pixels_mut());
        for Outline { region, color, .. } in self.outlines() {
            let Region {
                x,
                y,
                width,
                height,
            } = region;
            let across = (0..width).flat_map(|u| [(u, 0), (u, height - 1)]);
            let down = (0..height).flat_map(|v| [(0, v), (width - 1, v)]);
            across
                .chain(down)
                .for_each(|(u, v)| picture.set_pixel(x + u, y + v, color));
        }
        picture
    }
}

fn draw_row(page: &Image, y: u32, is_premultiplied: bool, row: &mut [[u8; 4]]) {
    let start = y as usize * row.len();
    row.copy_from_slice(&page.pixels().as_chunks().0[start..start + row.len()]);
    if !is_premultiplied {
        Alpha::Premultiplied.apply(row.as_flattened_mut());
    }
    for (x, pixel) in (0..).zip(row) {
        let [r, g, b, alpha] = *pixel;
        let grey = GREYS[((x / SQUARE + y / SQUARE) % 2) as usize] * u32::from(255 - alpha) / 255;
        let [r, g, b] = [r, g, b].map(|value| value.saturating_add(grey as u8));
        *pixel = [r, g, b, 255];
    }
}
