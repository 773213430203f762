//! Unpacks every atlas under a folder, and names what it passes over.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use vastmap::atlas::Atlas;
use vastmap::{Error, ErrorKind, Result};
use walkdir::{DirEntry, WalkDir};

use super::files::{METADATA, PICTURES, has_extension, is_atlas};
use crate::terminal::warn_of;
use crate::values::count;

/// What lies among a game's assets and is neither.
const UNRELATED: [&str; 16] = [
    "db", "flac", "import", "ini", "md", "meta", "mp3", "mp4", "ogg", "otf", "ttf", "uid", "url",
    "wav", "woff", "woff2",
];

struct Run<'a> {
    input: &'a Path,
    output: &'a Path,
    /// The files of the atlases so far, in lower case, and the folders that they went to.
    used: HashSet<String>,
    folders: HashSet<PathBuf>,
    failed: u32,
}

pub(super) fn unpack(atlas: &Atlas, folder: &Path) -> Result<()> {
    warn_of(atlas.warnings());
    let sprites = atlas.unpack(folder)?;
    say!("{}: {}", folder.display(), count(sprites.len(), "sprite"));
    Ok(())
}

pub(super) fn unpack_all(input: &Path, output: &Path) -> Result<()> {
    let (pictures, mut others): (Vec<_>, Vec<_>) = files_under(input, output)?
        .into_iter()
        .partition(|file| has_extension(file, &PICTURES));
    // The shorter name first, since a first page's file leads to the others'.
    others.sort_by_key(|file| file.as_os_str().len());
    let mut run = Run {
        input,
        output,
        used: HashSet::new(),
        folders: HashSet::new(),
        failed: 0,
    };
    for file in &others {
        if !run.used.contains(&key(file)) {
            run.try_file(file);
        }
    }
    for picture in pictures
        .iter()
        .filter(|picture| !run.used.contains(&key(picture)))
    {
        complain!(
            "warning: {}: passed over, since no atlas that was unpacked has it as a page",
            picture.display()
        );
    }
    match (run.failed, run.folders.len()) {
        (0, 0) => {
            let message = format!(
                "{}: there is no atlas here; check the path",
                input.display()
            );
            Err(Error::new(ErrorKind::NotFound, message))
        }
        (0, _) => Ok(()),
        (failed, _) => Err(Error::new(
            ErrorKind::Corrupt,
            format!("{} could not be unpacked", count(failed, "file")),
        )),
    }
}

impl Run<'_> {
    fn try_file(&mut self, file: &Path) {
        let Err(error) = Atlas::open(file).and_then(|atlas| self.unpack_found(file, &atlas)) else {
            return;
        };
        let may_be_other =
            error.kind() == ErrorKind::Unsupported || !has_extension(file, &METADATA);
        // It may be an atlas all the same, and the fault its page's.
        if may_be_other && !is_atlas(file) {
            complain!(
                "warning: {}: passed over, since it is not an atlas in a format that is read",
                file.display()
            );
        } else {
            complain!("error: {error}");
            self.failed += 1;
        }
    }

    fn unpack_found(&mut self, file: &Path, atlas: &Atlas) -> Result<()> {
        let folder = file.parent().unwrap_or(self.input);
        let pages = atlas.pages().iter().map(|page| page.file());
        for name in pages.chain(atlas.files().iter().map(String::as_str)) {
            let base = name.rsplit(['/', '\\']).next().unwrap_or(name);
            self.used
                .extend([name, base].map(|name| key(&folder.join(name))));
        }
        let whole = self
            .output
            .join(file.strip_prefix(self.input).unwrap_or(file));
        let short = whole.with_extension("");
        let is_free = self.folders.insert(short.clone());
        unpack(atlas, if is_free { &short } else { &whole })
    }
}

/// Without the sprites of an earlier run, and without what hidden folders such as `.git` hold that is no metadata.
fn files_under(input: &Path, output: &Path) -> Result<Vec<PathBuf>> {
    let output = output.canonicalize().ok();
    let is_output = |entry: &DirEntry| {
        entry.depth() > 0
            && entry.file_type().is_dir()
            && output.is_some()
            && entry.path().canonicalize().ok() == output
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(input)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !is_output(entry))
    {
        let path = entry.map_err(|cause| unreadable(cause, input))?.into_path();
        let relative = path.strip_prefix(input).unwrap_or(&path);
        let is_hidden = relative
            .iter()
            .any(|part| part.as_encoded_bytes().starts_with(b"."));
        if path.is_symlink() && path.is_dir() && !is_hidden {
            complain!(
                "warning: {}: passed over, since it is a link to a folder; unpack that too",
                path.display()
            );
        }
        let is_of_interest = if is_hidden {
            has_extension(&path, &METADATA)
        } else {
            !has_extension(&path, &UNRELATED)
        };
        if path.is_file() && is_of_interest {
            files.push(path);
        }
    }
    Ok(files)
}

fn unreadable(cause: walkdir::Error, input: &Path) -> Error {
    let path = cause.path().unwrap_or(input).to_owned();
    let error = Error::from(
        cause
            .into_io_error()
            .unwrap_or_else(|| io::ErrorKind::Other.into()),
    );
    Error::new(error.kind(), format!("{}: {error}", path.display()))
}

fn key(file: &Path) -> String {
    file.to_string_lossy().to_lowercase()
}
