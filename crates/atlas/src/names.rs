//! What a name says besides naming: its extension, its scale and its number in an animation.

use std::collections::BTreeMap;

use super::natural;
use vastmap_core::base::location::is_picture_name;

/// What may stand between an animation's name and a frame's number.
const SEPARATORS: [char; 6] = ['_', '-', ' ', '.', '/', '('];

pub(super) fn without_extension(name: &str) -> &str {
    let split = name.rsplit_once('.').filter(|_| is_picture_name(name));
    split.map_or(name, |(stem, _)| stem)
}

/// The scale that `@2x` gives, and the name without that.
pub(super) fn split_scale(name: &str) -> Option<(f64, String)> {
    name.rmatch_indices('@').find_map(|(at, _)| {
        let (number, rest) = name[at + 1..].split_once('x')?;
        let is_plain = number
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.');
        let scale = number
            .parse()
            .ok()
            .filter(|scale| is_plain && is_scale(*scale))?;
        Some((scale, format!("{}{rest}", &name[..at])))
    })
}

pub(super) fn scale_in(name: &str) -> Option<f64> {
    split_scale(name).map(|(scale, _)| scale)
}

pub(super) fn is_scale(number: f64) -> bool {
    (0.001..=1000.0).contains(&number)
}

/// The names that end in a number, in its order, by what comes before it.
pub(super) fn runs<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<String, Vec<&'a str>> {
    let mut runs: BTreeMap<String, Vec<(String, &str)>> = BTreeMap::new();
    for name in names {
        if let Some((animation, number)) = split_number(name) {
            runs.entry(animation).or_default().push((number, name));
        }
    }
    let in_order = runs.into_iter().map(|(animation, mut frames)| {
        frames.sort_by(|a, b| natural::compare(&a.0, &b.0));
        (
            animation,
            frames.into_iter().map(|(_, name)| name).collect(),
        )
    });
    in_order.collect()
}

fn split_number(name: &str) -> Option<(String, String)> {
    // Unpacking names the frame `coin_0.gif` as `coin_0.gif.png`.
    let stem = without_extension(without_extension(name));
    let stem = split_scale(stem).map_or(stem.to_owned(), |(_, rest)| rest);
    let stem = stem.strip_suffix(')').unwrap_or(&stem);
    let before = stem.trim_end_matches(|last: char| last.is_ascii_digit());
    let number = &stem[before.len()..];
    let animation = before.trim_end_matches(SEPARATORS);
    (!number.is_empty() && !animation.is_empty()).then(|| (animation.to_owned(), number.to_owned()))
}

/// A region's name and index in libGDX, as its own packer makes them of a file's name.
pub(super) fn split_index(name: &str) -> (&str, Option<i32>) {
    let name = without_extension(name);
    let Some((stem, digits)) = name.rsplit_once('_') else {
        return (name, None);
    };
    let is_usable =
        !stem.is_empty() && stem.trim() == stem && digits.bytes().all(|byte| byte.is_ascii_digit());
    match digits.parse() {
        Ok(index) if is_usable => (stem, Some(index)),
        _ => (name, None),
    }
}

/// `name`, or the first of `name-2`, `name-3`, … that is not taken.
pub(super) fn numbered(name: &str, first: usize, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = without_extension(name);
    let extension = &name[stem.len()..];
    let others = (first.max(2)..).map(|number| format!("{stem}-{number}{extension}"));
    let mut candidates = std::iter::once(name.to_owned()).chain(others);
    candidates.find(|name| !is_taken(name)).unwrap_or_default()
}
