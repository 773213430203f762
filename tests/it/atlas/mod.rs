mod allocator;
mod corpus;
mod packing;
mod reading;
mod real_files;
mod shipping;

use vastmap::{Image, Region};

/// What lies under full transparency does not count.
fn visible(picture: &Image) -> Image {
    Image::from_fn(picture.width(), picture.height(), |x, y| {
        Some(picture.pixel(x, y))
            .filter(|pixel| pixel[3] > 0)
            .unwrap_or_default()
    })
}

fn apart(a: Region, b: Region, gap: u32) -> bool {
    a.x + a.width + gap <= b.x
        || b.x + b.width + gap <= a.x
        || a.y + a.height + gap <= b.y
        || b.y + b.height + gap <= a.y
}
