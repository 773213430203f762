//! Gets a range of a file out of the many ways in which servers answer for one.

use std::ops::Range;

use super::answer::{Answer, NO_SUCH_RANGE, PARTIAL};
use crate::base::error::{Error, Result};

/// A file up to this size is of use even if every range of it brings all of it.
const SMALL_FILE: u64 = 1 << 14;

/// The start of a range, or all of it, and what the server said of the file.
pub(super) struct Piece {
    pub(super) bytes: Vec<u8>,
    pub(super) tag: Option<String>,
    pub(super) length: Option<u64>,
    /// Whether the file may have more of the range. A server may send less than it is asked for.
    pub(super) is_short: bool,
}

/// `get` asks for a range or for the whole file, and stops reading after so many bytes and one more.
pub(super) async fn piece<Asking: Future<Output = Result<Answer>>>(
    range: Range<u64>,
    known_length: Option<u64>,
    get: impl Fn(Option<Range<u64>>, u64) -> Asking,
) -> Result<Piece> {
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
    let is_partial = answer.status == PARTIAL;
    let is_length_stated = stated_length(&answer).is_some();
    let (bytes, length) = cut(answer, &range, small_length)?;
    if length
        .zip(known_length)
        .is_some_and(|(now, before)| now != before)
    {
        // A plain answer may as well be the notice of a server that is down.
        return Err(if is_length_stated {
            Error::replaced()
        } else {
            Error::corrupt(
                "the server now sends another file in its place; try again later, or open the map again",
            )
        });
    }
    let end = range.end.min(length.or(known_length).unwrap_or(u64::MAX));
    let is_short = is_partial && !bytes.is_empty() && range.start + (bytes.len() as u64) < end;
    Ok(Piece {
        bytes,
        tag,
        length,
        is_short,
    })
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
    let (_unit, range) = answer.content_range.as_ref()?.split_once(' ')?;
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
