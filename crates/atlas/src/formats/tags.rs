//! Aseprite's tags.

use serde_json::Value;

use super::values::{items, pair};
use super::{Frame, MAX_TAGGED, Sheet};
use vastmap_core::base::error::{Error, Result};

/// A run of the sprite's frames, by their numbers in Aseprite.
struct Tag<'a> {
    name: &'a str,
    from: usize,
    to: usize,
    direction: &'a str,
}

pub(super) fn read(list: &Value, sheet: &mut Sheet) -> Result<()> {
    let tags: Vec<Tag<'_>> = items(list).filter_map(Tag::read).collect();
    let Some(last) = tags.iter().map(|tag| tag.to).max() else {
        return Ok(());
    };
    let numbers = frame_numbers(&sheet.frames, last, &mut sheet.warnings);
    let mut total = 0;
    for tag in tags {
        let first = numbers.partition_point(|number| *number < tag.from);
        let end = numbers.partition_point(|number| *number <= tag.to);
        let indices = tag.play((first..end).collect());
        total += indices.len();
        if total > MAX_TAGGED {
            return Err(Error::limit(format!(
                "the tags list over {MAX_TAGGED} frames; export fewer"
            )));
        }
        sheet.tags.push((tag.name.to_owned(), indices));
    }
    Ok(())
}

/// Each frame's number in Aseprite, rising. An export that leaves frames out keeps the tags of all of them, and then only
/// the names say which are left.
fn frame_numbers(frames: &[Frame], last_tagged: usize, warnings: &mut Vec<String>) -> Vec<usize> {
    let places = (0..frames.len()).collect();
    let overruns = last_tagged >= frames.len();
    let named: Option<Vec<usize>> = frames.iter().map(|frame| number_in(&frame.name)).collect();
    let Some(named) = named.filter(|named| !named.is_empty() && named.is_sorted_by(|a, b| a < b))
    else {
        if overruns {
            warnings.push(format!(
                "its tags go up to frame {last_tagged}, and its {} frames' names do not say which were left out, so the \
                 tags may have the wrong frames; export with {{frame}} in the item filename",
                frames.len()
            ));
        }
        return places;
    };
    let first = named[0];
    let last = named[named.len() - 1];
    if !overruns && last - first == named.len() - 1 {
        return places;
    }
    // `{frame1}` numbers the names from 1, and the tags stay as they are.
    let base = usize::from(first > 0 && last.checked_sub(1) == Some(last_tagged));
    if first > 0 {
        warnings.push(format!("frames were left out, and its tags are matched to names that are taken to count from {base}"));
    }
    named.iter().map(|number| number - base).collect()
}

/// The number that a name ends in, before any extension.
fn number_in(name: &str) -> Option<usize> {
    let stem = name
        .trim_end_matches(|last: char| last.is_ascii_alphabetic())
        .strip_suffix('.')
        .unwrap_or(name);
    let rest = stem.trim_end_matches(|last: char| last.is_ascii_digit());
    stem[rest.len()..].parse().ok()
}

impl<'a> Tag<'a> {
    fn read(fields: &'a Value) -> Option<Self> {
        let [from, to] = pair(fields, "from", "to")?;
        Some(Self {
            name: fields["name"].as_str().unwrap_or_default(),
            from: from as usize,
            to: to as usize,
            direction: fields["direction"].as_str().unwrap_or_default(),
        })
    }

    fn play(&self, mut indices: Vec<usize>) -> Vec<usize> {
        if self.direction.ends_with("reverse") {
            indices.reverse();
        }
        if self.direction.starts_with("pingpong") && indices.len() > 2 {
            let turn = indices.len();
            indices.extend_from_within(1..turn - 1);
            indices[turn..].reverse();
        }
        indices
    }
}
