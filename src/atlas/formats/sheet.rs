//! What every format is read into and written from.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use crate::atlas::{Frame, Page};

/// How long a frame is shown in a format that must say, where nothing else does.
pub(super) const USUAL_DURATION: Duration = Duration::from_millis(100);

/// What a metadata file says, with the frames in its own order.
#[derive(Default)]
pub(in crate::atlas) struct Sheet {
    pub(in crate::atlas) pages: Vec<Page>,
    pub(in crate::atlas) frames: Vec<Frame>,
    pub(in crate::atlas) tags: Vec<(String, Vec<usize>)>,
    pub(in crate::atlas) listed: Vec<Listed>,
    pub(in crate::atlas) scale: Option<f64>,
    /// The metadata files of further pages.
    pub(in crate::atlas) related: Vec<String>,
    /// For writing: the name of each page's metadata file.
    pub(in crate::atlas) files: Vec<String>,
    /// What the file has that an atlas does not.
    pub(in crate::atlas) unread: Vec<&'static str>,
    pub(in crate::atlas) warnings: Vec<String>,
}

/// An animation that gives its frames by name, which may be those of another of the atlas's files.
#[derive(Clone, Debug)]
pub(in crate::atlas) struct Listed {
    pub(in crate::atlas) name: String,
    pub(in crate::atlas) frames: Vec<(String, Option<Duration>)>,
}

impl Listed {
    pub(in crate::atlas) fn new<'a>(name: &str, frames: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            name: name.to_owned(),
            frames: frames
                .into_iter()
                .map(|frame| (frame.to_owned(), None))
                .collect(),
        }
    }

    pub(in crate::atlas) fn names(&self) -> impl Iterator<Item = &str> {
        self.frames.iter().map(|(name, _)| name.as_str())
    }
}

impl Sheet {
    /// Turns the listed animations into tags. Where several files list an animation, each adds the frames that the others lack.
    pub(in crate::atlas) fn resolve_listed(&mut self) {
        let names = self.frames.iter().map(|frame| frame.name.clone());
        let by_name: HashMap<String, usize> = names.zip(0..).collect();
        let mut places: HashMap<String, (usize, HashSet<usize>)> = HashMap::new();
        for animation in std::mem::take(&mut self.listed) {
            let (place, known) = places.entry(animation.name.clone()).or_insert_with(|| {
                self.tags.push((animation.name, Vec::new()));
                (self.tags.len() - 1, HashSet::new())
            });
            let mut added = Vec::new();
            for (name, duration) in animation.frames {
                if let Some(&index) = by_name.get(&name).filter(|index| !known.contains(index)) {
                    let frame = &mut self.frames[index];
                    frame.duration = frame.duration.or(duration);
                    added.push(index);
                }
            }
            known.extend(&added);
            self.tags[*place].1.append(&mut added);
        }
    }
}
