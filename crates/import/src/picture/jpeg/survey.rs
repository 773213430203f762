//! Walks a JPEG's segments, to name a coding that the decoder lacks and to find the flaws that lose no pixel.
//!
//! The decoder has to be strict, since it would otherwise fill a file that is cut short with grey.

use std::io::{BufRead, Read, Seek, SeekFrom};
use std::ops::Range;

use super::entropy::{Bits, Stop};
use super::progressive::Walker;
use crate::picture::reader::Reader;
use vastmap_core::base::error::{Error, Result};

const END_OF_IMAGE: u8 = 0xD9;
const START_OF_SCAN: u8 = 0xDA;
/// More zeros than this at the end are taken for a download that stopped, and not for coded pixels.
const MOST_FINAL_ZEROS: u64 = 64;
const MOST_STRAY_RUNS: usize = 256;

#[derive(Default)]
pub(super) struct Flaws {
    /// Bytes that belong to no segment.
    pub(super) strays: Vec<Range<u64>>,
    /// Where the end marker belongs, if there is none.
    pub(super) missing_end: Option<u64>,
    /// Whether it is progressive, and ends properly before its finest detail.
    is_coarse: bool,
}

/// What the scans so far add up to.
#[derive(Default)]
struct Progress {
    is_progressive: bool,
    /// For each component's id, a bit for each coefficient that is known in full.
    components: Vec<(u8, u64)>,
}

impl Flaws {
    pub(super) fn find(file: &mut Reader) -> Result<Self> {
        let has_end = ends_with_marker(file)?;
        let data_end = end_of_data(file)?;
        let mut walker = Walker::default();
        let mut flaws = Self::default();
        let mut progress = Progress::default();
        let mut is_in_scan = false;
        file.seek(SeekFrom::Start(2))?;
        loop {
            let start = file.stream_position()?;
            let Some((marker, position)) = next_marker(file)? else {
                break;
            };
            if position > start && !is_in_scan && flaws.strays.len() < MOST_STRAY_RUNS {
                flaws.strays.push(start..position);
            }
            if marker == END_OF_IMAGE {
                flaws.is_coarse = progress.is_progressive && !progress.is_complete();
                return Ok(flaws);
            }
            let Some(segment) = read_segment(file) else {
                break;
            };
            progress.note(marker, &segment)?;
            walker.note(marker, &segment);
            is_in_scan = marker == START_OF_SCAN;
            if is_in_scan
                && progress.is_progressive
                && let Err(Stop::CutShort) = walker.walk(&segment, &mut Bits::new(file, data_end))
            {
                return Err(Error::damaged("JPEG", "a scan ends too soon"));
            }
            // An ordinary file's one scan is nearly all of it, and need not be read twice.
            if is_in_scan && has_end && progress.is_complete() {
                return Ok(flaws);
            }
        }
        if !progress.is_complete() {
            return Err(Error::damaged("JPEG", "it ends before its last scan"));
        }
        flaws.missing_end = Some(data_end);
        Ok(flaws)
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let strays = (!self.strays.is_empty()).then_some("has stray bytes between its segments");
        let end = self.missing_end.map(|_| "lacks its end marker");
        let flaws = strays.into_iter().chain(end);
        let harmless = flaws.map(|flaw| format!("the JPEG {flaw}, but all its pixels are there"));
        let coarse = "the JPEG lacks its last scans, so it may be blurred; copy or export it again";
        harmless
            .chain(self.is_coarse.then(|| coarse.to_owned()))
            .collect()
    }
}

impl Progress {
    fn note(&mut self, marker: u8, segment: &[u8]) -> Result<()> {
        match (marker, segment) {
            (0xC0..=0xC2, [12, ..]) => return Err(unreadable("12-bit")),
            (0xC9..=0xCB | 0xCD..=0xCF, _) => return Err(unreadable("arithmetic-coded")),
            (0xC3 | 0xC5..=0xC7, _) => return Err(unreadable("lossless or hierarchical")),
            (0xC0..=0xC2, [_, _, _, _, _, _, components @ ..]) => {
                self.is_progressive = marker == 0xC2;
                self.components = components.chunks(3).map(|fields| (fields[0], 0)).collect();
            }
            (START_OF_SCAN, [_, scanned @ .., first, last, precision]) => {
                let finished = self.coefficients(*first, *last, *precision);
                let has_all = scanned.len() / 2 == self.components.len();
                for (id, known) in &mut self.components {
                    if has_all || scanned.chunks(2).any(|fields| fields[0] == *id) {
                        *known |= finished;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Those that a scan gives down to their last bit.
    fn coefficients(&self, first: u8, last: u8, precision: u8) -> u64 {
        if !self.is_progressive {
            return u64::MAX;
        }
        let has_last_bit = precision & 0x0F == 0;
        let finished = (first..=last.min(63)).filter(|_| has_last_bit);
        finished.fold(0, |bits, index| bits | 1 << index)
    }

    fn is_complete(&self) -> bool {
        !self.components.is_empty() && self.components.iter().all(|(_, known)| *known == u64::MAX)
    }
}

fn unreadable(kind: &str) -> Error {
    Error::unsupported(format!(
        "{kind} JPEG is not read; convert it to an ordinary 8-bit JPEG or to PNG"
    ))
}

fn ends_with_marker(file: &mut Reader) -> Result<bool> {
    let mut tail = [0; 2];
    file.seek(SeekFrom::End(-2))?;
    file.read_exact(&mut tail)?;
    Ok(tail == [0xFF, END_OF_IMAGE])
}

/// The next marker that starts a segment or ends the file, and where it and its fill bytes start.
fn next_marker(file: &mut Reader) -> Result<Option<(u8, u64)>> {
    loop {
        file.skip_until(0xFF)?;
        let position = file.stream_position()? - 1;
        let mut bytes = file.by_ref().bytes();
        match bytes.find(|byte| !matches!(byte, Ok(0xFF))).transpose()? {
            None => return Ok(None),
            // An escaped byte, a restart, or junk.
            Some(0..0xC0 | 0xD0..=0xD8) => {}
            Some(marker) => return Ok(Some((marker, position))),
        }
    }
}

fn read_segment(file: &mut Reader) -> Option<Vec<u8>> {
    let mut length = [0; 2];
    file.read_exact(&mut length).ok()?;
    let mut segment = vec![0; usize::from(u16::from_be_bytes(length).saturating_sub(2))];
    file.read_exact(&mut segment).ok()?;
    Some(segment)
}

fn end_of_data(file: &mut Reader) -> Result<u64> {
    let mut end = file.length;
    let mut block = [0; 4096];
    while end > 0 {
        let start = end.saturating_sub(block.len() as u64);
        let block = &mut block[..(end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(block)?;
        end = start;
        if let Some(last) = block.iter().rposition(|byte| *byte != 0) {
            end += last as u64 + 1;
            break;
        }
    }
    Ok(if file.length - end > MOST_FINAL_ZEROS {
        end
    } else {
        file.length
    })
}
