//! What `--solid` and `--walkable` name, as rows of bits.

use std::path::Path;

use super::Input;
use super::source::{Named, open_file};
use crate::{Slicer, memory};
use vastmap_core::base::error::{At, Result};
use vastmap_import::picture::{Opening, Picture, Treatment};
use vastmap_import::scene::{Request, Selection};

/// One layer or picture.
pub(crate) struct Marking {
    picture: Picture<'static>,
    rule: Rule,
    pub(crate) is_walkable: bool,
    pixels: Vec<u8>,
}

/// Which pixels are marked.
enum Rule {
    Visible,
    Dark,
    Light,
    Values(Vec<u8>),
}

struct Source<'a> {
    name: &'a str,
    /// The file that it is a layer of.
    within: Option<&'a Path>,
    size: [u32; 2],
    request: Request<'a>,
}

impl Marking {
    pub(crate) fn all(
        options: &Slicer,
        input: &Input<'_>,
        path: Option<&Path>,
        request: &Request<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for (text, is_walkable) in &options.solid {
            let (name, values) = split_values(text);
            let treatment = if values.is_some() {
                Treatment::Data
            } else {
                Treatment::Solid
            };
            let request = Request {
                opening: Opening {
                    treatment,
                    ..request.opening
                },
                ..*request
            };
            let named = Named::sort([name.to_owned()].iter(), path, &request)?;
            if !input.has_layers {
                named.check_without_layers().at(&input.picture.name)?;
            }
            let source = Source {
                name,
                within: path.filter(|_| !named.layers.is_empty()),
                size: input.picture.size,
                request,
            };
            let rule = match values {
                Some(values) => Rule::Values(values),
                None if !source.is_opaque_picture(options)? => Rule::Visible,
                None if *is_walkable => Rule::Light,
                None => Rule::Dark,
            };
            let (mut picture, _) = source.open()?;
            for warning in picture.warnings.drain(..) {
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
            all.push(Self {
                picture,
                rule,
                is_walkable: *is_walkable,
                pixels: Vec::new(),
            });
        }
        if !all.is_empty() {
            // A row of tiles, for the solid ground and for what is walkable.
            let bands = u64::from(input.picture.size[0]) * 64;
            memory::check(
                all.iter().map(|marking| &marking.picture),
                bands,
                options.max_memory,
            )?;
        }
        Ok(all)
    }

    /// Reads the next row, and gives its marks 64 at a time, with the leftmost as the lowest bit.
    pub(crate) fn read_row(&mut self, put: impl FnMut(usize, u64)) -> Result<()> {
        let channels = self.picture.channels;
        self.pixels
            .resize(self.picture.size[0] as usize * channels, 0);
        self.picture.read(&mut self.pixels)?;
        let is_visible = |pixel: &[u8]| channels == 3 || pixel[3] >= 128;
        match &self.rule {
            Rule::Visible => pack(&self.pixels, channels, is_visible, put),
            Rule::Dark => pack(&self.pixels, channels, is_dark, put),
            Rule::Light => pack(&self.pixels, channels, |pixel| !is_dark(pixel), put),
            Rule::Values(values) => pack(
                &self.pixels,
                channels,
                |pixel| is_visible(pixel) && values.contains(&pixel[0]),
                put,
            ),
        }
        Ok(())
    }
}

impl Source<'_> {
    /// With whether it is drawn from cells and shapes.
    fn open(&self) -> Result<(Picture<'static>, bool)> {
        let Some(file) = self.within else {
            return Ok((open_file(self.name, self.size, &self.request)?, false));
        };
        let layers = [self.name.to_owned()];
        let input = Input::open(
            file,
            &Request {
                selection: Selection {
                    layers: &layers,
                    ..Selection::default()
                },
                ..self.request
            },
        )?;
        Ok((input.picture, input.has_shapes))
    }

    /// It reads up to the first transparent pixel, which is mostly in the first row.
    fn is_opaque_picture(&self, options: &Slicer) -> Result<bool> {
        let (mut picture, has_shapes) = self.open()?;
        if has_shapes || picture.channels == 3 {
            return Ok(!has_shapes);
        }
        memory::check([&picture], 0, options.max_memory)?;
        let mut row = vec![0; 4 * self.size[0] as usize];
        for _ in 0..self.size[1] {
            options.cancel.check()?;
            picture.read(&mut row)?;
            if row.as_chunks::<4>().0.iter().any(|pixel| pixel[3] < 128) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// From `Collisions=1,3`.
pub(crate) fn split_values(text: &str) -> (&str, Option<Vec<u8>>) {
    let listed = text.rsplit_once('=').and_then(|(name, list)| {
        Some((
            name,
            list.split(',')
                .map(|value| value.trim().parse().ok())
                .collect::<Option<_>>()?,
        ))
    });
    listed.map_or((text, None), |(name, values)| (name, Some(values)))
}

fn is_dark(pixel: &[u8]) -> bool {
    77 * u32::from(pixel[0]) + 150 * u32::from(pixel[1]) + 29 * u32::from(pixel[2]) < 128 * 256
}

fn pack(
    pixels: &[u8],
    channels: usize,
    is_marked: impl Fn(&[u8]) -> bool,
    mut put: impl FnMut(usize, u64),
) {
    for (index, pixels) in pixels.chunks(64 * channels).enumerate() {
        put(
            index,
            pixels
                .chunks_exact(channels)
                .rev()
                .fold(0, |word, pixel| word << 1 | u64::from(is_marked(pixel))),
        );
    }
}
