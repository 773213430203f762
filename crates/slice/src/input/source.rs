//! What `--props` and `--channel` name: a layer of the input, or another picture of its size.

use std::path::Path;

use super::{Input, map, pattern, start_of};
use crate::pipeline::flatten;
use vastmap_core::base::error::{At, Error, ErrorKind, Result};
use vastmap_import::picture::{Opening, Picture, Treatment};
use vastmap_import::scene::lifted::Lifted;
use vastmap_import::scene::{self, Request, Selection, islands};
use vastmap_map::Map;
use vastmap_map::parts::channels::{NORMAL, neutral};

/// Some names, sorted into the two kinds.
#[derive(Default)]
pub(crate) struct Named {
    pub(crate) layers: Vec<String>,
    files: Vec<String>,
}

/// It is read twice if there are props.
pub(crate) struct Channel<'a> {
    pub(crate) name: String,
    source: Source<'a>,
    size: [u32; 2],
    request: Request<'a>,
}

enum Source<'a> {
    Layers(&'a Path, Vec<String>),
    File(String),
    Stored(Map),
}

impl Named {
    /// A layer goes before a file of the same name, since editors name a layer after the file that it was made from.
    pub(crate) fn sort<'n>(
        names: impl Iterator<Item = &'n String>,
        input: Option<&Path>,
        request: &Request<'_>,
    ) -> Result<Self> {
        let mut named = Self::default();
        for name in names {
            let path = Path::new(name);
            let is_layer = match input {
                // Without such a file, reading the input tells whether it has such a layer.
                Some(input) if path.exists() || pattern::is_pattern(path) => {
                    has_layer(input, name, request)?
                }
                _ => !path.exists() && !pattern::is_pattern(path),
            };
            // A watch is to notice when a file that was missing is there.
            if path.extension().is_some() || !is_layer {
                Input::note(path, request.sources);
            }
            (if is_layer {
                &mut named.layers
            } else {
                &mut named.files
            })
            .push(name.clone());
        }
        Ok(named)
    }

    /// Fails if a name is neither kind, for an input without layers.
    pub(crate) fn check_without_layers(&self) -> Result<()> {
        let Some(name) = self.layers.first() else {
            return Ok(());
        };
        let message = format!(
            "it has no layers, and there is no file '{}'; name a picture of the same size",
            name.escape_debug()
        );
        Err(Error::new(ErrorKind::NotFound, message))
    }

    /// Each file's islands, as props.
    pub(crate) fn props(
        &self,
        input: &Input<'_>,
        request: &Request<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Lifted>> {
        let mut all: Vec<Lifted> = Vec::new();
        for file in &self.files {
            let mut picture = open_file(file, input.picture.size, request)?;
            warnings.append(&mut picture.warnings);
            let stem = Path::new(file)
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy();
            let layer = islands::Layer {
                picture,
                path: stem.as_ref().into(),
                corner: [0, 0],
                origin: input.origin,
            };
            let max_memory = request.max_memory;
            all.push(Box::new(move |sink| islands::cut(layer, max_memory, sink)));
        }
        Ok(all)
    }
}

fn has_layer(input: &Path, name: &str, request: &Request<'_>) -> Result<bool> {
    let start = start_of(input);
    if vastmap_map::describes_tiles(input, &start) {
        return Ok(false);
    }
    let file = scene::survey(
        input,
        &start,
        &Request {
            selection: Selection::default(),
            ..*request
        },
    )?;
    let mut paths = file
        .iter()
        .flat_map(|file| &file.layers)
        .map(|layer| &layer.path);
    Ok(paths.any(|path| {
        path.strip_suffix(name)
            .is_some_and(|groups| groups.is_empty() || groups.ends_with('/'))
    }))
}

pub(super) fn open_file(
    file: &str,
    size: [u32; 2],
    request: &Request<'_>,
) -> Result<Picture<'static>> {
    let Input { picture, .. } = Input::open(
        Path::new(file),
        &Request {
            selection: Selection::default(),
            ..*request
        },
    )?;
    if picture.size == size {
        return Ok(picture);
    }
    let ([width, height], [own_width, own_height]) = (size, picture.size);
    let message = format!(
        "it is {own_width}×{own_height} px, and the map {width}×{height}; export it on the same canvas"
    );
    Err(Error::unsupported(message)).at(picture.name)
}

impl<'a> Channel<'a> {
    /// Those of an input that is a map, unless they are given anew, and then those that are given, each as a name and a source.
    pub(crate) fn all(
        given: &[(String, String)],
        input: &Input<'_>,
        path: Option<&'a Path>,
        request: &Request<'a>,
    ) -> Result<Vec<Self>> {
        let request = Request {
            opening: Opening {
                treatment: Treatment::Data,
                ..request.opening
            },
            ..*request
        };
        let stored = input.map.iter().flat_map(Map::channels);
        let mut channels: Vec<Self> = Vec::new();
        for name in stored.chain(given.iter().map(|(name, _)| name)) {
            if channels.iter().any(|channel| channel.name == *name) {
                continue;
            }
            let sources = given
                .iter()
                .filter(|(own, _)| own == name)
                .map(|(_, source)| source);
            let mut named = Named::sort(sources, path, &request)?;
            if !input.has_layers {
                named.check_without_layers().at(&input.picture.name)?;
            }
            let source = match (
                named.files.pop(),
                path,
                input.map.as_ref().and_then(|map| map.channel(name)),
            ) {
                (Some(file), ..) if named.files.is_empty() && named.layers.is_empty() => {
                    Source::File(file)
                }
                (None, Some(path), _) if !named.layers.is_empty() => {
                    Source::Layers(path, named.layers)
                }
                (None, _, Some(stored)) => Source::Stored(stored),
                _ => {
                    return Err(Error::usage(format!(
                        "the channel {name} has several sources; give one picture, or only layers"
                    )));
                }
            };
            channels.push(Self {
                name: name.clone(),
                source,
                size: input.picture.size,
                request,
            });
        }
        Ok(channels)
    }

    pub(crate) fn open(&self) -> Result<Picture<'static>> {
        let mut picture = match &self.source {
            Source::Layers(input, layers) => {
                let selection = Selection {
                    layers,
                    ..Selection::default()
                };
                Input::open(
                    input,
                    &Request {
                        selection,
                        ..self.request
                    },
                )?
                .picture
            }
            Source::File(file) => open_file(file, self.size, &self.request)?,
            Source::Stored(map) => map::picture(map, format!("the channel {}", self.name))?,
        };
        if self.name == NORMAL && picture.channels == 4 {
            // Where nothing is painted, the surface is flat.
            let [r, g, b, _] = neutral(NORMAL);
            let mut rows = picture.rows;
            picture.rows =
                Box::new(move |pixels| rows(pixels).map(|()| flatten(pixels, [r, g, b])));
        }
        Ok(picture)
    }
}
