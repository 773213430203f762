//! Files of several frames: GIF, APNG, WebP and Aseprite.

use std::io::{BufRead, Cursor, Read, Seek};
use std::path::Path;
use std::time::Duration;

use image::codecs::{gif::GifDecoder, png::PngDecoder};
use image::{AnimationDecoder, ImageError};

use super::rows::from_bands;
use super::{Model, Opening, Picture, Reader, Stored, recognise};
use crate::scene::aseprite;
use vastmap_core::base::error::{At, Error, Result, contain};
use vastmap_core::base::image::Image;
use vastmap_core::codec::{Expect, TileFormat};

/// The most that all frames of a file may have together, and the most frames.
const MOST_PIXELS: u64 = 1 << 30;
const MOST_FRAMES: usize = 1 << 16;
/// Browsers show a GIF's frame of under 20 ms for 100.
const SHORTEST_IN_GIF: Duration = Duration::from_millis(20);
const USUAL_IN_GIF: Duration = Duration::from_millis(100);

type Frames = Box<dyn Iterator<Item = Result<(Stored, Duration)>>>;

/// Each frame is the whole canvas, as it is shown.
pub struct Animation {
    pub size: [u32; 2],
    pub tags: Vec<Tag>,
    pub slices: Vec<Slice>,
    pub(crate) frames: Frames,
}

/// A named part of an animation.
pub struct Tag {
    pub name: String,
    /// Their numbers, in the order that they play.
    pub frames: Vec<usize>,
}

/// A named part of the canvas.
pub struct Slice {
    pub name: String,
    /// By their frames.
    pub keys: Vec<Key>,
}

/// Where a slice is from one frame on. Without a size it is nowhere.
pub struct Key {
    pub frame: usize,
    pub corner: [i32; 2],
    pub size: [u32; 2],
    /// From its corner.
    pub pivot: Option<[i32; 2]>,
    /// The corner and the size of what stretches, if it is a nine-patch.
    pub centre: Option<([i32; 2], [u32; 2])>,
}

pub(crate) fn too_long() -> Error {
    Error::limit(
        "its frames are over 65,536, or have over 2³⁰ px together; export the part that is needed",
    )
}

impl Animation {
    /// `None` for a plain picture.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let animation = contain("the decoder", || Self::read(path)).at(path.display())?;
        if let Some(animation) = &animation {
            Expect::AtMost(Image::MAX_SIDE)
                .check(animation.size)
                .at(path.display())?;
        }
        Ok(animation)
    }

    fn read(path: &Path) -> Result<Option<Self>> {
        let mut file = Reader::open(path)?;
        let start = file.fill_buf()?;
        let frames = match TileFormat::sniff(start) {
            Some(TileFormat::Png) => png(file)?,
            Some(TileFormat::Webp) => webp(file)?,
            _ if start.starts_with(b"GIF8") => gif(file)?,
            _ if aseprite::recognises(start) => return aseprite::animation(file).map(Some),
            _ => None,
        };
        let Some(frames) = frames else {
            return Ok(None);
        };
        // The frames have the colours that the file has as a picture.
        let still = recognise::open(Reader::open(path)?, "", Opening::PLAIN)?;
        let size = still.size;
        let frames = frames.map(move |frame| {
            let (mut pixels, duration) = frame?;
            let model =
                Model::of_samples(pixels.len() / (size[0] as usize * size[1] as usize).max(1));
            let rows = from_bands(move || Ok(std::mem::take(&mut pixels)));
            let (profile, code_points, warnings) = (
                still.profile.clone(),
                still.code_points,
                still.warnings.clone(),
            );
            Ok((
                Stored {
                    profile,
                    code_points,
                    warnings,
                    ..Stored::plain(size, model, rows)
                },
                duration,
            ))
        });
        Ok(Some(Self {
            size,
            tags: Vec::new(),
            slices: Vec::new(),
            frames: Box::new(frames),
        }))
    }

    /// Shows each frame to `take`, with its duration. `name` is what messages call the file. Returns the file's warnings.
    pub fn for_each_frame(
        &mut self,
        name: &str,
        mut take: impl FnMut(Image, Duration) -> Result<()>,
    ) -> Result<Vec<String>> {
        let pixels = u64::from(self.size[0]) * u64::from(self.size[1]);
        let mut warnings = Vec::new();
        let mut count = 0;
        while let Some((stored, duration)) =
            contain("the decoder", || self.frames.next().transpose()).at(name)?
        {
            count += 1;
            if count.max(self.frames.size_hint().0) as u64 * pixels > MOST_PIXELS
                || count > MOST_FRAMES
            {
                return Err(too_long()).at(name);
            }
            warnings.clear();
            take(
                Picture::from_stored(stored, name.to_owned(), Opening::PLAIN)?
                    .into_image(&mut warnings)?,
                duration,
            )?;
        }
        Ok(warnings)
    }
}

/// Each frame's RGB or RGBA.
type Pixels = Box<dyn Iterator<Item = Result<(Vec<u8>, Duration)>>>;

fn png(mut file: Reader) -> Result<Option<Pixels>> {
    let header = png::Decoder::new(&mut file).read_info().ok();
    if header
        .and_then(|header| header.info().animation_control)
        .is_none_or(|control| control.num_frames < 2)
    {
        return Ok(None);
    }
    file.rewind()?;
    let decoder = PngDecoder::new(file)
        .and_then(PngDecoder::apng)
        .map_err(|cause| failed("APNG", cause))?;
    Ok(Some(through_image("APNG", decoder)))
}

fn gif(mut file: Reader) -> Result<Option<Pixels>> {
    let mut options = gif::DecodeOptions::new();
    options.skip_frame_decoding(true);
    let count = options
        .read_info(&mut file)
        .map_or(0, |frames| frames.into_iter().take(2).flatten().count());
    if count < 2 {
        return Ok(None);
    }
    file.rewind()?;
    let frames = through_image(
        "GIF",
        GifDecoder::new(file).map_err(|cause| failed("GIF", cause))?,
    );
    let as_shown = |duration| {
        if duration < SHORTEST_IN_GIF {
            USUAL_IN_GIF
        } else {
            duration
        }
    };
    Ok(Some(Box::new(frames.map(move |frame| {
        frame.map(|(pixels, duration)| (pixels, as_shown(duration)))
    }))))
}

fn webp(mut file: Reader) -> Result<Option<Pixels>> {
    const FLAGS_AT: usize = 20;
    const HAS_ALPHA: u8 = 0x10;
    let damaged = |cause| Error::damaged_by("WebP", cause);
    let header = image_webp::WebPDecoder::new(&mut file).map_err(damaged)?;
    if !header.is_animated() || header.num_frames() < 2 {
        return Ok(None);
    }
    // libwebp leaves the flag off when each frame is an opaque rectangle, though the canvas around them is transparent.
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    bytes[FLAGS_AT] |= HAS_ALPHA;
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes)).map_err(damaged)?;
    Ok(Some(Box::new((0..decoder.num_frames()).map(move |_| {
        let mut pixels = vec![0; decoder.output_buffer_size().unwrap_or(0)];
        let milliseconds = decoder.read_frame(&mut pixels).map_err(damaged)?;
        Ok((pixels, Duration::from_millis(milliseconds.into())))
    }))))
}

fn through_image(format: &'static str, decoder: impl AnimationDecoder<'static>) -> Pixels {
    Box::new(decoder.into_frames().map(move |frame| {
        let frame = frame.map_err(|cause| failed(format, cause))?;
        let duration = frame.delay().into();
        Ok((frame.into_buffer().into_raw(), duration))
    }))
}

fn failed(format: &str, cause: ImageError) -> Error {
    match cause {
        ImageError::Unsupported(_) => Error::unsupported(format!(
            "this kind of {format} is not read; save it with 8 bits a channel"
        ))
        .caused_by(cause),
        _ => Error::damaged_by(format, cause),
    }
}
