//! One slice, from opening its input to swapping the new map in.

use std::path::Path;

use super::input::{Channel, Input, Marking, Named, split_values};
use super::output::{self, Output};
use super::parts::SolidSource;
use super::pipeline::{self, Destination, Plane};
use super::recipe::Recipe;
use super::{Sliced, Slicer, memory, parts};
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::sources::Sources;
use vastmap_core::codec::TileFormat;
use vastmap_import::scene::{Request, Selection};
use vastmap_map::parts::{Description, channels};
use vastmap_map::{Container, Layout, Map};

impl Slicer {
    /// `path` is the input's, if it has one. What is read is added to `sources`.
    pub(super) fn run<'a>(
        &self,
        path: Option<&Path>,
        open: impl FnOnce(&Request<'_>) -> Result<Input<'a>>,
        sources: &Sources,
        target: &Path,
    ) -> Result<Sliced> {
        let layout = self.checked_layout(target)?;
        let target = output::full_name(target, layout);
        // First, so that a swap that was cut off is finished even if this run's input is that very map.
        let claim = Output::claim(&target, layout)?;

        let plain = self.request(sources);
        let props = Named::sort(self.props.iter(), path, &plain)?;
        let selection = Selection {
            layers: &self.layers,
            without: &self.without,
            props: &props.layers,
            objects: &self.objects,
        };
        let mut input = open(&Request { selection, ..plain })?;
        self.check_input(&input, &props).at(&input.picture.name)?;
        let mut warnings = std::mem::take(&mut input.picture.warnings);
        let mut lifted = Vec::from_iter(input.lifted.take());
        lifted.append(&mut props.props(&input, &plain, &mut warnings)?);
        let channels = Channel::all(&self.channels, &input, path, &plain)?;
        let solid = match Marking::all(self, &input, path, &plain, &mut warnings)? {
            markings if markings.is_empty() => input
                .map
                .as_ref()
                .and_then(|map| map.solid().ok())
                .map(SolidSource::Stored),
            markings => Some(SolidSource::Marked(markings)),
        };
        let recipe = self
            .recipe(
                &input,
                layout,
                &channels,
                !lifted.is_empty() || solid.is_some(),
            )
            .at(&input.picture.name)?;

        let mut pictures = vec![input.picture];
        for channel in &channels {
            let picture = pictures.push_mut(channel.open()?);
            let own = picture
                .warnings
                .drain(..)
                .filter(|warning| !warnings.contains(warning));
            warnings.append(&mut own.collect());
        }
        let in_flight = pipeline::memory(
            &recipe.pyramid,
            pictures.iter().map(|picture| picture.channels).sum(),
            self.threads,
        );
        memory::check(&pictures, in_flight, self.max_memory)?;
        let name = pictures[0].name.clone();
        let mut planes: Vec<_> = pictures
            .into_iter()
            .zip(recipe.planes())
            .map(|(picture, (_, halving))| Plane { picture, halving })
            .collect();
        // A map may be sliced over itself.
        let files = sources.files().into_iter().filter(|file| {
            file.is_file() && !input.map.as_ref().is_some_and(|map| map.is_stored_in(file))
        });
        let files: Vec<_> = files.collect();
        claim.spare(&files)?;
        warnings.extend(self.remarks(&target, &recipe, input.map.as_ref()));
        let old = claim.old_map().cloned();

        let stored = layout.stored(recipe.pyramid);
        let output = claim.start(stored, self.format)?;
        let put = |tile, bytes: &[u8], hash| output.put(tile, bytes, hash);
        let to = Destination {
            pyramid: stored,
            layout,
            encoding: recipe.encoding,
            is_data: recipe.is_data,
            is_sparse: false,
            put: &put,
        };
        let written = parts::write(lifted, solid, &channels, self, &recipe, &output)
            .and_then(|parts| Ok((parts, pipeline::run(self, &mut planes, &to)?)));
        // A map that is replaced under its reader fails in many ways, and this is the cause of them all.
        input.vigil.map_or(Ok(()), |vigil| vigil.check())?;
        let (parts, mut outcome) = written?;
        let solid_pixels = parts.as_ref().and_then(|parts| parts.solid_pixels);
        let (parts, parts_id) = parts
            .map(|parts| (parts.description, parts.content_id))
            .unzip();
        outcome.content_id = outcome.content_id.wrapping_add(parts_id.unwrap_or(0));

        let changes = old.and_then(|old| recipe.changes_from(&old, parts.as_ref()));
        warnings.extend(changes.map(|changes| format!("{}: {changes}", target.display())));
        let (objects, props) = counts(parts.as_ref());
        if outcome.is_empty && objects + props == 0 {
            warnings.push(format!(
                "{name}: the map is wholly empty{}",
                hint_for_empty(input.has_layers, input.has_shapes && !recipe.is_data)
            ));
        }
        warnings.extend(
            self.lacks(objects, props)
                .map(|lack| format!("{name}: {lack}")),
        );
        let names_values = self
            .solid
            .iter()
            .any(|(source, _)| split_values(source).1.is_some());
        let area = recipe.pyramid.size().map(u64::from).iter().product();
        warnings.extend(
            solid_pixels
                .and_then(|count| doubt_of_solid(count, area, names_values))
                .map(|doubt| format!("{name}: {doubt}")),
        );
        let (bytes, unchanged) = output.finish(recipe.manifest(&outcome, parts), &self.cancel)?;
        Ok(Sliced {
            path: target,
            pyramid: recipe.pyramid,
            layout,
            quality: recipe.encoding.quality,
            tiles: stored.tile_count(),
            unchanged,
            bytes,
            objects,
            objects_left_out: input.objects_left_out,
            props,
            solid_pixels,
            channels: recipe.channels,
            sources: files,
            warnings,
        })
    }

    fn check_input(&self, input: &Input<'_>, props: &Named) -> Result<()> {
        let options = [
            ("--layer", &self.layers),
            ("--without", &self.without),
            ("--objects", &self.objects),
        ];
        if !input.has_layers {
            if let Some((option, _)) = options.iter().find(|(_, names)| !names.is_empty()) {
                return Err(Error::usage(format!(
                    "this has no layers; {option} goes with an editor's own file"
                )));
            }
            props.check_without_layers()?;
        }
        if self.takes_indices && input.map.is_some() {
            return Err(Error::usage(
                "a map has no palette; slice the picture that it was cut from",
            ));
        }
        Ok(())
    }

    fn recipe(
        &self,
        input: &Input<'_>,
        layout: Layout,
        channels: &[Channel<'_>],
        has_blobs: bool,
    ) -> Result<Recipe> {
        let map = input.map.as_ref();
        let is_data = self.is_data.unwrap_or(map.is_some_and(Map::is_data));
        let recipe = Recipe {
            pyramid: self
                .pyramid(input.picture.size, layout, map)?
                .with_map_origin(input.origin),
            layout,
            encoding: if is_data {
                self.encoding().lossless()
            } else {
                self.encoding()
            },
            filter: self
                .filter
                .or(map.and_then(Map::filter))
                .unwrap_or_default(),
            is_data,
            channels: channels
                .iter()
                .map(|channel| channel.name.clone())
                .collect(),
        };
        channels::check_names(&recipe.channels)?;
        if let Some(harm) = self.harm_to_data().filter(|_| recipe.is_data) {
            return Err(Error::usage(format!(
                "this map holds data, and {harm}, or add --no-data"
            )));
        }
        if (has_blobs || !channels.is_empty()) && !layout.takes_parts() {
            let remedy = if map.is_some() {
                "; for its picture alone, `vastmap join` it and slice that"
            } else {
                ""
            };
            return Err(Error::usage(format!(
                "objects, props, channels and solid ground go with the grid and pmtiles layouts, not {layout}{remedy}"
            )));
        }
        Ok(recipe)
    }

    /// What the caller may not have meant.
    fn remarks(&self, path: &Path, recipe: &Recipe, input: Option<&Map>) -> Vec<String> {
        let mut remarks = Vec::new();
        if self.quality.is_some() && recipe.encoding.quality.is_none() {
            remarks.push(if recipe.is_data {
                "data is always kept lossless, so the quality does nothing".into()
            } else {
                format!("{} tiles are lossless, so the quality does nothing; it goes with webp, jpeg and auto", self.format)
            });
        }
        let is_lossy =
            |map: &Map| map.quality().is_some() || map.format() == Some(TileFormat::Jpeg);
        if recipe.encoding.quality.is_some() && input.is_some_and(is_lossy) {
            remarks.push("the input's tiles are lossy already, and lose more now; slice the picture that they came from".into());
        }
        if recipe.layout.traits().container == Container::Folder
            && path.extension().is_some()
            && !path.exists()
        {
            let path = path.display();
            remarks.push(format!(
                "{path} is a folder of tiles; for one file, end the name with .pmtiles"
            ));
        }
        remarks
    }

    /// What was asked for and has not come out.
    fn lacks(&self, objects: u64, props: u64) -> impl Iterator<Item = &'static str> {
        let no_objects = (objects == 0 && !self.objects.is_empty())
            .then_some("the layers that --objects names have no objects");
        let no_props = (props == 0 && !self.props.is_empty())
            .then_some("what --props names has nothing visible, so there are no props");
        no_objects.into_iter().chain(no_props)
    }
}

/// Of the objects, and of the props.
fn counts(parts: Option<&Description>) -> (u64, u64) {
    let objects = parts
        .and_then(|parts| parts.objects.as_ref())
        .map_or(0, |facts| facts.count);
    (
        objects,
        parts
            .and_then(|parts| parts.props.as_ref())
            .map_or(0, |facts| facts.count),
    )
}

fn doubt_of_solid(solid_pixels: u64, area: u64, names_values: bool) -> Option<String> {
    let outcome = [(0, "none"), (area, "all")]
        .into_iter()
        .find(|(count, _)| *count == solid_pixels)?
        .1;
    let rule = if names_values {
        "the numbers after = are an IntGrid's values from 1 up, or a picture's greys"
    } else {
        "--solid takes what has an alpha of 128 or more, or what is dark in an opaque picture"
    };
    Some(format!("{outcome} of the ground is solid; {rule}"))
}

fn hint_for_empty(has_layers: bool, hides_shapes: bool) -> &'static str {
    match has_layers {
        true if hides_shapes => {
            "; `vastmap info` lists its layers, and shapes are drawn only with --data"
        }
        true => "; `vastmap info` lists its layers",
        false => "",
    }
}
