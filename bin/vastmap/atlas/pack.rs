//! `vastmap atlas pack`.

use std::path::{Path, PathBuf};

use serde_json::json;
use vastmap::atlas::{Atlas, Format};
use vastmap::{Error, ErrorKind, Result};
use vastmap_core::base::sources::Sources;

use super::files::{is_metadata, open_noting};
use super::pack_args::Args;
use crate::terminal::{cancel_on_ctrl_c, print_lines, warn_of};
use crate::values::count;

/// The atlas at one scale.
struct Variant {
    output: PathBuf,
    atlas: Atlas,
    files: Vec<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let format = args.format()?;
    let outputs = args.outputs()?;
    if !args.watch {
        return pack(&args, format, &outputs, &Sources::default());
    }
    let cancel = cancel_on_ctrl_c();
    let mut is_first = true;
    while !cancel.is_cancelled() {
        let saves = Sources::default();
        args.inputs
            .iter()
            .for_each(|input| saves.add_tree(input, usize::MAX));
        match pack(&args, format, &outputs, &saves) {
            Err(_) if saves.have_changed() => {}
            Err(error) => complain!("error: {error}"),
            Ok(()) => {}
        }
        if std::mem::take(&mut is_first) {
            complain!("watching for saves; Ctrl-C ends");
        }
        saves.wait_for_save(&cancel, None);
    }
    Ok(())
}

fn pack(args: &Args, format: Format, outputs: &[(f64, PathBuf)], saves: &Sources) -> Result<()> {
    let mut packer = args.packer(format);
    for (_, output) in outputs {
        packer = packer.skip_atlas(output);
    }
    for input in &args.inputs {
        if input.is_dir() {
            packer.add_folder(input)?;
        } else if is_metadata(input) && !is_earlier_output(input, &args.inputs, outputs) {
            packer.add_atlas(&open_noting(input, saves)?)?;
        } else {
            packer.add_file(input)?;
        }
    }
    let mut variants = Vec::new();
    for (scale, output) in outputs {
        let atlas = packer.clone().scale(*scale).pack();
        variants.push(Variant {
            output: output.clone(),
            atlas: atlas.map_err(|error| naming(&args.inputs[0], error))?,
            files: Vec::new(),
        });
    }
    warn_of(variants[0].atlas.warnings());
    for variant in &mut variants {
        variant.files = variant.atlas.save(&variant.output, format)?;
        variant.files.iter().for_each(|file| saves.accept(file));
        warn_of(&variant.atlas.save_warnings(&variant.output, format));
    }
    report(args, format, &variants);
    Ok(())
}

/// A shell's `art/*` lists an earlier output together with its pages. The packer passes over those as files.
fn is_earlier_output(metadata: &Path, inputs: &[PathBuf], outputs: &[(f64, PathBuf)]) -> bool {
    let Ok(real) = metadata.canonicalize() else {
        return false;
    };
    let is_part_of = |output: &Path| {
        let files = Atlas::open(output)
            .map(|atlas| atlas.files().to_vec())
            .unwrap_or_default();
        files.iter().any(|name| {
            output
                .with_file_name(name)
                .canonicalize()
                .is_ok_and(|file| file == real)
        })
    };
    inputs.contains(&metadata.with_extension("png"))
        && outputs.iter().any(|(_, output)| is_part_of(output))
}

/// The packer cannot say where it found no sprite.
pub fn naming(input: &Path, error: Error) -> Error {
    if error.kind() != ErrorKind::NotFound {
        return error;
    }
    Error::new(error.kind(), format!("{}: {error}", input.display()))
}

fn report(args: &Args, format: Format, variants: &[Variant]) {
    if !args.json {
        return variants.iter().for_each(Variant::print);
    }
    let mut summary = variants[0].describe(format);
    summary["variants"] = variants
        .iter()
        .map(|variant| variant.describe(format))
        .collect();
    if args.watch {
        say!("{summary}")
    } else {
        print_lines(&format!("{summary:#}"))
    }
}

impl Variant {
    fn describe(&self, format: Format) -> serde_json::Value {
        let pages = self
            .atlas
            .pages()
            .iter()
            .zip(&self.files)
            .map(|(page, file)| {
                let [width, height] = page.size();
                json!({"file": file.to_string_lossy(), "width": width, "height": height})
            });
        json!({
            "output": self.output.to_string_lossy(),
            "format": format.to_string(),
            "sprites": self.atlas.frames().len(),
            "pages": pages.collect::<Vec<_>>(),
            "occupancy": self.atlas.occupancy(),
        })
    }

    fn print(&self) {
        let sizes = self.atlas.pages().iter().map(|page| page.size());
        let sizes: Vec<_> = sizes
            .map(|[width, height]| format!("{width}×{height}"))
            .collect();
        say!(
            "{}: {} on {} ({}), {:.1}% occupancy",
            self.output.display(),
            count(self.atlas.frames().len(), "sprite"),
            count(sizes.len(), "page"),
            sizes.join(", "),
            100.0 * self.atlas.occupancy()
        );
    }
}
