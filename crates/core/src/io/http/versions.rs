//! Keeps the ranges that are read of a file to one version of it.
//!
//! Another length is another file. Another ETag need not be: mirrors and fresh uploads give the same bytes new ones. So a
//! new tag is judged by the first bytes that were read, which for an archive are its directory and its content id.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::answer::Answer;
use super::ranges::{self, Piece};
use crate::base::error::{Error, Result};
use crate::io::Caching;

/// How often to ask for the first range again, in the hope of reaching the mirror that has the new tag.
const TRIES: usize = 3;
const MOST_TAGS: usize = 64;
/// The sample grows by the ranges that follow on from it, up to this.
const MOST_SAMPLE: usize = 32 << 10;

/// What the server has said and sent of a file so far.
#[derive(Clone, Default)]
struct Version {
    tags: Vec<String>,
    length: Option<u64>,
    /// Where the first range that was read starts, and the bytes from there.
    sample: Option<(u64, Arc<[u8]>)>,
}

#[derive(Default)]
pub(super) struct Versions(Mutex<HashMap<String, Version>>);

impl Versions {
    /// `get` is as for [`ranges::piece`], and may be told how to treat caches.
    pub(super) async fn read<Asking: Future<Output = Result<Answer>>>(
        &self,
        name: &str,
        range: Range<u64>,
        get: impl Fn(Option<Range<u64>>, u64, Option<Caching>) -> Asking,
    ) -> Result<Vec<u8>> {
        let known = self.lock().get(name).cloned().unwrap_or_default();
        let (bytes, seen) = whole(range.clone(), known.length, |range, most| {
            get(range, most, None)
        })
        .await?;
        let Some((start, sample)) = known.sample else {
            let sample = Some((range.start, bytes[..bytes.len().min(MOST_SAMPLE)].into()));
            self.lock()
                .insert(name.to_owned(), Version { sample, ..seen });
            return Ok(bytes);
        };
        let sampled = start..start + sample.len() as u64;
        let mut new_tags = seen.tags;
        new_tags.retain(|tag| !known.tags.contains(tag));
        for _ in 0..TRIES {
            if new_tags.is_empty() || sampled.is_empty() {
                break;
            }
            let afresh = |range, most| get(range, most, Some(Caching::Revalidate));
            let (now, again) = whole(sampled.clone(), known.length, afresh).await?;
            if *now != *sample {
                return Err(Error::replaced());
            }
            new_tags.retain(|tag| !again.tags.contains(tag));
            self.accept(name, again.tags);
        }
        if range.start == sampled.end && sample.len() + bytes.len() <= MOST_SAMPLE {
            let longer = [&sample[..], &bytes].concat().into();
            self.lock().entry(name.to_owned()).or_default().sample = Some((start, longer));
        }
        Ok(bytes)
    }

    fn accept(&self, name: &str, tags: Vec<String>) {
        let mut versions = self.lock();
        let known = &mut versions.entry(name.to_owned()).or_default().tags;
        for tag in tags {
            if !known.contains(&tag) && known.len() < MOST_TAGS {
                known.push(tag);
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Version>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// All that the file has of a range, in as many pieces as the server makes of it.
async fn whole<Asking: Future<Output = Result<Answer>>>(
    range: Range<u64>,
    length: Option<u64>,
    get: impl Fn(Option<Range<u64>>, u64) -> Asking,
) -> Result<(Vec<u8>, Version)> {
    let mut all = Vec::new();
    let mut seen = Version {
        length,
        ..Version::default()
    };
    loop {
        let rest = range.start + all.len() as u64..range.end;
        let Piece {
            bytes,
            tag,
            length,
            is_short,
        } = ranges::piece(rest, seen.length, &get).await?;
        seen.length = seen.length.or(length);
        seen.tags.extend(tag);
        if all.is_empty() {
            all = bytes;
        } else {
            all.extend(bytes);
        }
        if !is_short {
            return Ok((all, seen));
        }
    }
}
