//! Finds the files of a mosaic from their pattern.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use vastmap_core::base::error::{Error, ErrorKind, Result};
use vastmap_core::base::location::is_picture_name;
use vastmap_core::base::sources::Sources;

/// Each placeholder, its axis, and the sign that makes it count down.
const PLACEHOLDERS: [(&str, usize, i64); 3] = [("{x}", 0, 1), ("{y}", 1, 1), ("{-y}", 1, -1)];

/// The numbers in a path so far.
type Numbers = [Option<i64>; 2];
/// Files by their x and y.
type Files = BTreeMap<[i64; 2], PathBuf>;

pub(super) struct Parts {
    /// Full rows, from the top down.
    pub(super) rows: Vec<Vec<PathBuf>>,
    /// How far the numbers of two neighbours are apart, in x and in y.
    pub(super) steps: [i64; 2],
    /// Pictures that fit the pattern but for their extension, at a place that no part has.
    pub(super) left_out: Vec<PathBuf>,
}

/// Evenly spaced numbers.
struct Axis {
    first: i64,
    last: i64,
    step: i64,
}

pub(super) fn is_pattern(path: &Path) -> bool {
    let text = path.to_string_lossy();
    PLACEHOLDERS
        .iter()
        .any(|(placeholder, ..)| text.contains(placeholder))
}

/// Adds the folders that it searches, and what it finds, to `sources`.
pub(super) fn find(pattern: &Path, sources: &Sources) -> Result<Parts> {
    let mut files = Files::new();
    let mut others = Files::new();
    for found in expand(pattern, sources) {
        let place = found.numbers.map(Option::unwrap_or_default);
        if !found.is_exact {
            others.insert(place, found.path);
        } else if let Some(twin) = files.insert(place, found.path) {
            let [first, second] = [&twin, &files[&place]].map(|path| path.display());
            return Err(Error::corrupt(format!(
                "{first} and {second} are the same part; remove one"
            )));
        }
    }
    let [Some(columns), Some(rows)] = [0, 1].map(|axis| Axis::of(&files, axis)) else {
        return Err(Error::new(
            ErrorKind::NotFound,
            "no file matches this pattern; check the path",
        ));
    };
    let part = |place: [i64; 2]| {
        files
            .get(&place)
            .cloned()
            .ok_or_else(|| missing(pattern, place, &files, &others))
    };
    let grid = rows
        .numbers()
        .map(|y| columns.numbers().map(|x| part([x, y])).collect());
    let grid = grid.collect::<Result<_>>()?;
    others.retain(|place, _| !files.contains_key(place));
    Ok(Parts {
        rows: grid,
        steps: [columns.step, rows.step],
        left_out: others.into_values().collect(),
    })
}

impl Axis {
    fn of(files: &Files, axis: usize) -> Option<Self> {
        let numbers = files.keys().map(|place| place[axis]);
        let first = numbers.clone().min()?;
        Some(Self {
            first,
            last: numbers.clone().max()?,
            step: numbers
                .fold(0, |step, number| common_divisor(step, number - first))
                .max(1),
        })
    }

    fn numbers(&self) -> impl Iterator<Item = i64> {
        (self.first..=self.last).step_by(self.step as usize)
    }
}

fn common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

fn missing(pattern: &Path, place: [i64; 2], files: &Files, others: &Files) -> Error {
    // It is named with as many leading zeros as the others have.
    let fits = |digits: &usize| {
        files
            .iter()
            .all(|(place, path)| Path::new(&fill(pattern, *place, *digits)) == path)
    };
    let name = fill(pattern, place, (1..10).find(fits).unwrap_or(1));
    let remedy = match others.get(&place) {
        Some(other) => format!("convert {} to it", other.display()),
        None => "export it".into(),
    };
    Error::new(
        ErrorKind::NotFound,
        format!("the part {name} is missing; {remedy}"),
    )
}

fn fill(pattern: &Path, place: [i64; 2], digits: usize) -> String {
    let mut name = pattern.display().to_string();
    for (placeholder, axis, sign) in PLACEHOLDERS {
        name = name.replace(placeholder, &format!("{:0digits$}", place[axis] * sign));
    }
    name
}

struct Found {
    path: PathBuf,
    numbers: Numbers,
    /// Whether its extension fits too.
    is_exact: bool,
}

/// Every path that fits the pattern.
fn expand(pattern: &Path, sources: &Sources) -> Vec<Found> {
    let mut found = vec![Found {
        path: PathBuf::new(),
        numbers: [None; 2],
        is_exact: true,
    }];
    for component in pattern {
        if is_pattern(component.as_ref()) {
            let component = component.to_string_lossy();
            found
                .iter()
                .for_each(|folder| sources.add_folder(&folder.path));
            found = found
                .iter()
                .flat_map(|folder| entries_like(&component, folder))
                .collect();
        } else {
            found
                .iter_mut()
                .for_each(|found| found.path.push(component));
        }
    }
    found.iter().for_each(|found| sources.add(&found.path));
    found.retain(|found| found.path.exists());
    found
}

fn entries_like(pattern: &str, folder: &Found) -> Vec<Found> {
    let entries = fs::read_dir(folder.path.join("."))
        .into_iter()
        .flatten()
        .flatten();
    let fitting = entries.filter_map(|entry| {
        let file_name = entry.file_name();
        let name = file_name.to_string_lossy();
        let exact = matches(pattern, &name, folder.numbers);
        let numbers = exact.or_else(|| {
            let (stem, _) = name.rsplit_once('.').filter(|_| is_picture_name(&name))?;
            matches(pattern.rsplit_once('.')?.0, stem, folder.numbers)
        })?;
        Some(Found {
            path: folder.path.join(&file_name),
            numbers,
            is_exact: exact.is_some(),
        })
    });
    fitting.collect()
}

/// Matches one file name, and adds the numbers in it to `numbers`.
fn matches(mut pattern: &str, mut name: &str, mut numbers: Numbers) -> Option<Numbers> {
    while let Some(first) = pattern.chars().next() {
        let placeholder = PLACEHOLDERS
            .iter()
            .find(|(placeholder, ..)| pattern.starts_with(placeholder));
        let Some(&(placeholder, axis, sign)) = placeholder else {
            pattern = &pattern[first.len_utf8()..];
            name = name.strip_prefix(first)?;
            continue;
        };
        let minus = usize::from(name.starts_with('-'));
        let length = minus + name[minus..].bytes().take_while(u8::is_ascii_digit).count();
        let number = i64::from(name[..length].parse::<i32>().ok()?) * sign;
        if *numbers[axis].get_or_insert(number) != number {
            return None;
        }
        pattern = &pattern[placeholder.len()..];
        name = &name[length..];
    }
    name.is_empty().then_some(numbers)
}
