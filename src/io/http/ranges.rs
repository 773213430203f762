//! Gets a range of a file out of the many ways in which servers answer for one, and notices a file that is replaced.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::answer::{Answer, NO_SUCH_RANGE, PARTIAL};
use crate::base::error::{Error, Result};

/// A file up to this size is of use even if every range of it brings all of it.
const SMALL_FILE: u64 = 1 << 14;

/// What identifies a file's contents, as far as the server has said.
#[derive(Clone, Default)]
struct Version {
    tag: Option<String>,
    length: Option<u64>,
}

/// Each file's version at its first range.
#[derive(Default)]
pub(super) struct Versions(Mutex<HashMap<String, Version>>);

impl Versions {
    /// `get` asks for a range or for the whole file, and stops reading after so many bytes and one more.
    pub(super) async fn read<Asking: Future<Output = Result<Answer>>>(
        &self,
        name: &str,
        range: Range<u64>,
        get: impl Fn(Option<Range<u64>>, u64) -> Asking,
    ) -> Result<Vec<u8>> {
        let known_length = self.known_length(name);
        let small_length = known_length.filter(|length| *length <= SMALL_FILE);
        let most = (range.end - range.start).max(small_length.unwrap_or(0));
        let mut answer = get(Some(range.clone()), most).await?;

        // Some servers refuse a range that runs past the end, and not only one that starts there.
        if answer.status == NO_SUCH_RANGE {
            answer = match stated_length(&answer).or(known_length) {
                Some(length) if (range.start + 1..range.end).contains(&length) => {
                    get(Some(range.start..length), most).await?
                }
                None if range.start == 0 => get(None, most).await?,
                _ => answer,
            };
        }

        let tag = answer.tag.take();
        let (bytes, length) = cut(answer, &range, small_length)?;
        self.check(name, Version { tag, length })?;
        Ok(bytes)
    }

    fn known_length(&self, name: &str) -> Option<u64> {
        let versions = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        versions.get(name)?.length
    }

    fn check(&self, name: &str, seen: Version) -> Result<()> {
        let mut versions = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let first = versions.entry(name.to_owned()).or_default();
        if agrees(&mut first.tag, seen.tag) && agrees(&mut first.length, seen.length) {
            return Ok(());
        }
        Err(Error::corrupt(
            "the file was replaced on the server while it was open (its ETag or length changed); open the map again",
        ))
    }
}

/// Keeps the first value that is seen, and compares later ones with it.
fn agrees<T: Clone + PartialEq>(first: &mut Option<T>, seen: Option<T>) -> bool {
    seen.is_none_or(|seen| *first.get_or_insert_with(|| seen.clone()) == seen)
}

/// The range's bytes, and the file's length if the answer shows it.
fn cut(
    answer: Answer,
    range: &Range<u64>,
    small_length: Option<u64>,
) -> Result<(Vec<u8>, Option<u64>)> {
    let asked = range.end - range.start;
    let sent = answer.body.len() as u64;
    let stated = stated_length(&answer);
    if answer.status == NO_SUCH_RANGE {
        return Ok((Vec::new(), stated));
    }
    let (skipped, length) = match stated_start(&answer) {
        Some(start) if start == range.start => (0, stated),
        // A page sees no Content-Range from another host, unless that allows it.
        None if answer.status == PARTIAL => (0, None),
        None if small_length == Some(sent) => (range.start.min(sent), small_length),
        None if range.start == 0 && sent < asked => (0, Some(sent)),
        // Some object stores' gateways send just the range, but as a plain 200.
        None if sent == asked => (0, None),
        _ => return Err(ignores_ranges()),
    };
    let mut bytes = answer.body;
    bytes.drain(..skipped as usize);
    bytes.truncate(asked.min(sent) as usize);
    Ok((bytes, length))
}

fn stated_start(answer: &Answer) -> Option<u64> {
    let range = answer.content_range.as_ref()?.strip_prefix("bytes ")?;
    range.split_once('-')?.0.parse().ok()
}

fn stated_length(answer: &Answer) -> Option<u64> {
    let (_, length) = answer.content_range.as_ref()?.rsplit_once('/')?;
    length.parse().ok()
}

fn ignores_ranges() -> Error {
    Error::unsupported(
        "the server ignores Range requests; use a host that serves byte ranges, or slice to a folder",
    )
}
