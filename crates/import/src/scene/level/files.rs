//! Reads the files that a level refers to, and keeps what is held of them within the memory limit.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::figure::Drawing;
use super::sheet::{Sheet, Source};
use crate::picture::Picture;
use crate::scene::request::Request;
use crate::scene::sweep::peak_bytes;
use vastmap_core::base::error::{At, Error, ErrorKind, Result};
use vastmap_core::base::sources::Sources;
use vastmap_core::base::text;

/// A file's bytes, its text and the model's copy of that.
const COPIES_OF_TEXT: u64 = 3;

pub(crate) struct Files<'a> {
    pub(crate) sources: &'a Sources,
    pub(crate) warnings: BTreeSet<String>,
    max_memory: u64,
    /// What is held from the start to the end.
    bytes: u64,
    sheets: FxHashMap<Source, Rc<Sheet>>,
}

/// The file that `file` calls `name`. The editors take `..` to undo the last name, even if that is a link.
pub(crate) fn beside(file: &Path, name: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in file.with_file_name("").join(name).components() {
        let ends_in_name = matches!(path.components().next_back(), Some(Component::Normal(_)));
        if part == Component::ParentDir && ends_in_name {
            path.pop();
        } else {
            path.push(part);
        }
    }
    path
}

impl<'a> Files<'a> {
    pub(super) fn new(request: &Request<'a>) -> Self {
        Self {
            sources: request.sources,
            warnings: BTreeSet::new(),
            max_memory: request.max_memory,
            bytes: 0,
            sheets: FxHashMap::default(),
        }
    }

    /// The most that is held at any row.
    pub(super) fn bytes_to_draw(&self, drawing: &Drawing) -> u64 {
        let sheets = self
            .sheets
            .values()
            .map(|sheet| (sheet.rows(), Sheet::bytes(sheet.size)));
        let figures = drawing
            .figures
            .iter()
            .map(|figure| (figure.rows.clone(), figure.bytes));
        let pictures = peak_bytes(
            sheets
                .chain(figures)
                .map(|(rows, bytes)| (drawing.bands_of(rows), bytes)),
        );
        let decoder = self
            .sheets
            .values()
            .map(|sheet| sheet.decoder_bytes)
            .max()
            .unwrap_or(0);
        [pictures, decoder, drawing.band_bytes()]
            .into_iter()
            .fold(self.bytes, u64::saturating_add)
    }

    /// What may still be held.
    pub(crate) fn room(&self) -> u64 {
        self.max_memory - self.bytes
    }

    /// Call it before allocating.
    pub(crate) fn hold(&mut self, bytes: u64, what: &str) -> Result<()> {
        self.check_room(bytes, what)?;
        self.bytes += bytes;
        Ok(())
    }

    fn check_room(&self, bytes: u64, what: &str) -> Result<()> {
        if bytes <= self.room() {
            return Ok(());
        }
        let [needed, limit] = [self.bytes.saturating_add(bytes), self.max_memory].map(text::bytes);
        Err(Error::limit(format!(
            "with {what} the map needs {needed}, over the limit of {limit}; raise --max-memory"
        )))
    }

    /// XML or JSON, whatever its name says. An error does not name the file.
    pub(crate) fn text(&mut self, path: &Path) -> Result<String> {
        let length = self.find(path)?;
        self.check_room(length.saturating_mul(COPIES_OF_TEXT), "this text")?;
        let text = text::decode(&fs::read(path)?)?.into_owned();
        let message = match text.trim_start().bytes().next() {
            Some(b'<' | b'{' | b'[') => return Ok(text),
            Some(_) if text.starts_with("version https://git-lfs") => {
                "this is a Git LFS pointer; run `git lfs pull`"
            }
            Some(_) => "this is neither XML nor JSON; save it again in its editor",
            None => "the file is empty; save it again in its editor",
        };
        Err(Error::corrupt(message))
    }

    /// Goes on without a file that is not there, and says so.
    pub(crate) fn unless_missing<T>(&mut self, read: Result<T>, loss: &str) -> Result<Option<T>> {
        match read {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.warnings.insert(format!("{loss}: {error}"));
                Ok(None)
            }
            read => read.map(Some),
        }
    }

    /// Reads no more than its header.
    pub(crate) fn picture(&mut self, source: &Source) -> Result<Picture<'static>> {
        if let Some(path) = source.path() {
            self.find(path).at(path.display())?;
            if super::recognises(path, &[]) {
                let message =
                    "a map as a picture is not drawn; export it as an image, and use that";
                return Err(Error::unsupported(message)).at(path.display());
            }
        }
        let mut picture = source.open()?;
        self.warnings.extend(picture.warnings.drain(..));
        Ok(picture)
    }

    pub(crate) fn sheet(&mut self, source: &Source) -> Result<Rc<Sheet>> {
        if let Some(sheet) = self.sheets.get(source) {
            return Ok(sheet.clone());
        }
        let picture = self.picture(source)?;
        let with_decoder = Sheet::bytes(picture.size).saturating_add(picture.held.bytes);
        self.check_room(with_decoder, "this picture")
            .at(&picture.name)?;
        let sheet = Rc::new(Sheet::new(source.clone(), &picture));
        self.sheets.insert(source.clone(), sheet.clone());
        Ok(sheet)
    }

    /// Returns its length.
    fn find(&self, path: &Path) -> Result<u64> {
        self.sources.add(path);
        match fs::metadata(path).map_err(Error::from) {
            Ok(facts) if facts.is_file() => Ok(facts.len()),
            Ok(_) => Err(Error::unsupported(
                "this is not a regular file; mend the reference in the editor",
            )),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let message =
                    "there is no such file; put it there, or mend the reference in the editor";
                Err(Error::new(ErrorKind::NotFound, message))
            }
            Err(error) => Err(error),
        }
    }
}
