//! Reads the files that a map refers to, each once, and keeps what is held of them within the memory limit.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::json;
use super::sheet::{Sheet, Source};
use crate::picture::Picture;
use crate::scene::request::Request;
use crate::scene::xml::Node;
use vastmap_core::base::error::{At, Error, ErrorKind, Result};
use vastmap_core::base::sources::Sources;
use vastmap_core::base::text;

/// A file's bytes, its text and the tree's copy of that.
const COPIES_OF_TEXT: u64 = 3;

pub(super) struct Files<'a> {
    pub(super) sources: &'a Sources,
    pub(super) warnings: BTreeSet<String>,
    max_memory: u64,
    bytes: u64,
    shared: FxHashMap<PathBuf, Rc<Node>>,
    sheets: FxHashMap<Source, Rc<Sheet>>,
}

impl<'a> Files<'a> {
    pub(super) fn new(request: &Request<'a>) -> Self {
        Self {
            sources: request.sources,
            warnings: BTreeSet::new(),
            max_memory: request.max_memory,
            bytes: 0,
            shared: FxHashMap::default(),
            sheets: FxHashMap::default(),
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Call it before allocating.
    pub(super) fn hold(&mut self, bytes: u64, what: &str) -> Result<()> {
        self.check_room(bytes, what)?;
        self.bytes += bytes;
        Ok(())
    }

    fn check_room(&self, bytes: u64, what: &str) -> Result<()> {
        if bytes <= self.max_memory - self.bytes {
            return Ok(());
        }
        let [needed, limit] = [self.bytes.saturating_add(bytes), self.max_memory].map(text::bytes);
        let message = format!(
            "with {what} the map needs {needed}, over the limit of {limit}; raise --max-memory"
        );
        Err(Error::limit(message))
    }

    /// XML or JSON, whatever its name says. An error does not name the file.
    pub(super) fn document(&mut self, path: &Path) -> Result<Node> {
        let length = self.find(path)?;
        self.check_room(length.saturating_mul(COPIES_OF_TEXT), "this text")?;
        let bytes = fs::read(path)?;
        let text = text::decode(&bytes)?;
        let room = self.max_memory - self.bytes;
        match text.trim_start().bytes().next() {
            Some(b'<') => Node::parse(&text, room),
            Some(b'{' | b'[') => json::parse(&text, room),
            Some(_) if text.starts_with("version https://git-lfs") => Err(Error::corrupt(
                "this is a Git LFS pointer; run `git lfs pull`",
            )),
            Some(_) => Err(Error::corrupt(
                "this is neither XML nor JSON; save it again in Tiled",
            )),
            None => Err(Error::corrupt("the file is empty; save it again in Tiled")),
        }
    }

    /// A tileset or a template, which many may refer to.
    pub(super) fn shared(&mut self, path: &Path, kind: &str) -> Result<Rc<Node>> {
        let root = match self.shared.get(path) {
            Some(root) => root.clone(),
            None => {
                let root = Rc::new(self.document(path)?);
                self.hold(root.bytes(), "this file")?;
                self.shared.insert(path.to_owned(), root.clone());
                root
            }
        };
        if root.name() != kind {
            return Err(Error::corrupt(format!(
                "this is not a Tiled {kind}; mend the reference in Tiled"
            )));
        }
        Ok(root)
    }

    /// Reads no more than its header.
    pub(super) fn picture(&mut self, source: &Source) -> Result<Picture<'static>> {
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

    pub(super) fn sheet(&mut self, source: &Source) -> Result<Rc<Sheet>> {
        if let Some(sheet) = self.sheets.get(source) {
            return Ok(sheet.clone());
        }
        let picture = self.picture(source)?;
        let bytes = Sheet::bytes(picture.size);
        let with_decoder = bytes.saturating_add(picture.held.bytes);
        self.check_room(with_decoder, "this picture")
            .at(&picture.name)?;
        self.bytes += bytes;
        let sheet = Rc::new(Sheet::read(picture, source.transparent)?);
        self.sheets.insert(source.clone(), sheet.clone());
        Ok(sheet)
    }

    /// Returns its length.
    fn find(&self, path: &Path) -> Result<u64> {
        self.sources.add(path);
        match fs::metadata(path).map_err(Error::from) {
            Ok(facts) if facts.is_file() => Ok(facts.len()),
            Ok(_) => Err(Error::unsupported(
                "this is not a regular file; mend the reference in Tiled",
            )),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let message = "there is no such file; put it there, or mend the reference in Tiled";
                Err(Error::new(ErrorKind::NotFound, message))
            }
            Err(error) => Err(error),
        }
    }
}
