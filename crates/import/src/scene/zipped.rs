//! The ZIP archive that a Krita or OpenRaster file is. Its pictures are streamed out of it, several at once.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use flate2::bufread::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::xml::Node;
use crate::picture::{Opening, Picture, Reader, Section};
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::text::{self, Element};

/// The flattened picture.
pub(crate) const MERGED: &str = "mergedimage.png";
const LONGEST_SIDE: u32 = 1 << 30;
const MOST_XML_BYTES: u64 = 64 << 20;

pub(crate) struct Zipped {
    pub(crate) name: String,
    file: Section,
    archive: ZipArchive<BufReader<Section>>,
}

/// One file of the archive.
#[derive(Clone)]
pub(crate) struct Entry {
    name: String,
    stored: Section,
    is_deflated: bool,
    length: u64,
}

/// Seeks back by starting again, which a decoder does once, after the header.
struct Inflated {
    stored: Section,
    decoder: DeflateDecoder<BufReader<Section>>,
}

impl Zipped {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = Section::whole(Reader::open(path)?);
        Ok(Self {
            name: path.display().to_string(),
            archive: ZipArchive::new(BufReader::new(file.clone())).map_err(damaged)?,
            file,
        })
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.archive.index_for_name(name).is_some()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        self.archive
            .file_names()
            .flatten()
            .map(|name| name.into_owned())
    }

    pub(crate) fn entry(&mut self, name: &str) -> Result<Entry> {
        let shown = name.escape_debug();
        let index = self.archive.index_for_name(name);
        let index = index.ok_or_else(|| Error::damaged("file", &format!("it lacks {shown}")))?;
        let entry = self.archive.by_index_raw(index).map_err(damaged)?;
        let is_deflated = entry.compression() == CompressionMethod::DEFLATE;
        if entry.encrypted() || !(is_deflated || entry.compression() == CompressionMethod::STORE) {
            let message = format!(
                "{shown} is encrypted or unusually compressed; save the file again in its editor"
            );
            return Err(Error::unsupported(message));
        }
        let stored = entry
            .data_start()
            .and_then(|start| self.file.part(start, entry.compressed_size()));
        Ok(Entry {
            name: shown.to_string(),
            stored: stored
                .ok_or_else(|| Error::damaged("file", &format!("{shown} runs past its end")))?,
            is_deflated,
            length: entry.size(),
        })
    }

    pub(crate) fn xml(&mut self, name: &str, max_memory: u64) -> Result<Node> {
        let entry = self.archive.by_name(name).map_err(damaged)?;
        let mut bytes = Vec::new();
        let read = entry.take(MOST_XML_BYTES + 1).read_to_end(&mut bytes);
        read.map_err(|cause| Error::damaged_by("file", cause))?;
        if bytes.len() as u64 > MOST_XML_BYTES {
            return Err(Error::limit(format!(
                "{name} is over 64 MiB; merge some layers"
            )));
        }
        Node::parse(&text::decode(&bytes)?, max_memory).at(name)
    }

    /// The flattened picture, if there is one of the canvas's size.
    pub(crate) fn merged(
        &mut self,
        size: [u32; 2],
        opening: Opening,
    ) -> Result<Option<Picture<'static>>> {
        if !self.has(MERGED) {
            return Ok(None);
        }
        let entry = self.entry(MERGED).at(&self.name)?;
        let picture =
            Picture::from_file(entry.reader(), format!("{}: {MERGED}", self.name), opening)?;
        Ok((picture.size == size).then_some(picture))
    }
}

impl Entry {
    pub(crate) fn reader(&self) -> Reader {
        if self.is_deflated {
            Reader::new(Inflated::new(self.stored.clone()), self.length)
        } else {
            Reader::new(self.stored.clone(), self.stored.len())
        }
    }

    pub(crate) fn picture(&self, opening: Opening) -> Result<Picture<'static>> {
        Picture::from_file(self.reader(), self.name.clone(), opening)
    }

    /// Its first bytes, up to `most`.
    pub(crate) fn start(&self, most: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader()
            .take(most)
            .read_to_end(&mut bytes)
            .at(&self.name)?;
        Ok(bytes)
    }

    /// What [`seekable`](Self::seekable) holds.
    pub(crate) fn seekable_bytes(&self) -> u64 {
        if self.is_deflated { self.length } else { 0 }
    }

    /// For reading in any order, which takes inflating all of it.
    pub(crate) fn seekable(&self) -> Result<Section> {
        if !self.is_deflated {
            return Ok(self.stored.clone());
        }
        Ok(Section::whole(Reader::in_memory(self.start(self.length)?)))
    }
}

/// The size that two attributes give a canvas.
pub(crate) fn canvas_size(image: &Element, keys: [&str; 2]) -> Result<[u32; 2]> {
    let [width, height] = keys.map(|key| match image.required(key)? {
        side @ 1..=LONGEST_SIDE => Ok(side),
        _ => Err(image.unusable(key)),
    });
    Ok([width?, height?])
}

impl Inflated {
    fn new(stored: Section) -> Self {
        Self {
            decoder: DeflateDecoder::new(stored.clone().buffered()),
            stored,
        }
    }
}

impl Read for Inflated {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder
            .read(buffer)
            .map_err(|error| match error.kind() {
                io::ErrorKind::InvalidInput => io::Error::new(io::ErrorKind::InvalidData, error),
                _ => error,
            })
    }
}

impl Seek for Inflated {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = self.decoder.total_out();
        let target = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::Current(by) => position.checked_add_signed(by),
            SeekFrom::End(_) => None,
        };
        let target = target.ok_or(io::ErrorKind::InvalidData)?;
        if target < position {
            *self = Self::new(self.stored.clone());
        }
        let skipped = target - self.decoder.total_out();
        io::copy(&mut self.by_ref().take(skipped), &mut io::sink())?;
        Ok(target)
    }
}

fn damaged(cause: zip::result::ZipError) -> Error {
    Error::damaged_by("file", cause)
}
