//! `vastmap atlas unpack`.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use vastmap::atlas::Atlas;
use vastmap::{Error, ErrorKind, Result};

use crate::values::count;

const METADATA: [&str; 5] = ["plist", "json", "atlas", "xml", "txt"];

#[derive(clap::Args)]
pub struct Args {
    /// A metadata file or its URL; or a folder, whose atlases each get a folder of their own
    atlas: PathBuf,
    /// The folder for the sprites; files of their names are replaced
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub fn run(args: Args) -> Result<()> {
    if !args.atlas.is_dir() {
        return unpack(&Atlas::open(&args.atlas)?, &args.output);
    }
    let mut files = Vec::new();
    find(&args.atlas, &mut files)?;
    // The shorter name first, since a first page's file leads to the others'.
    files.sort_by_key(|file| (file.as_os_str().len(), file.clone()));
    let (mut seen, mut folders, mut failed) = (HashSet::new(), HashSet::new(), 0);
    for file in &files {
        if seen.contains(file) {
            continue;
        }
        let done = Atlas::open(file).and_then(|atlas| {
            seen.extend(atlas.files().iter().map(|name| file.with_file_name(name)));
            let whole = args
                .output
                .join(file.strip_prefix(&args.atlas).unwrap_or(file));
            let short = whole.with_extension("");
            unpack(
                &atlas,
                if folders.insert(short.clone()) {
                    &short
                } else {
                    &whole
                },
            )
        });
        if let Some(error) = done
            .err()
            .filter(|error| error.kind() != ErrorKind::Unsupported)
        {
            eprintln!("error: {error}");
            failed += 1;
        }
    }
    match (failed, folders.len()) {
        (0, 0) => Err(Error::new(
            ErrorKind::NotFound,
            format!(
                "{}: there is no atlas here; check the path",
                args.atlas.display()
            ),
        )),
        (0, _) => Ok(()),
        _ => Err(Error::new(
            ErrorKind::Corrupt,
            format!("{} could not be unpacked", count(failed, "file")),
        )),
    }
}

fn unpack(atlas: &Atlas, folder: &Path) -> Result<()> {
    say!(
        "{}: {}",
        folder.display(),
        count(atlas.unpack(folder)?.len(), "sprite")
    );
    Ok(())
}

fn find(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let named = |cause| {
        let error = Error::from(cause);
        Error::new(error.kind(), format!("{}: {error}", folder.display()))
    };
    for entry in fs::read_dir(folder).map_err(named)? {
        let entry = entry.map_err(named)?;
        let path = entry.path();
        if entry.file_type().map_err(named)?.is_dir() {
            find(&path, files)?;
        } else if path.extension().is_some_and(|extension| {
            METADATA
                .iter()
                .any(|known| extension.eq_ignore_ascii_case(known))
        }) {
            files.push(path);
        }
    }
    Ok(())
}
