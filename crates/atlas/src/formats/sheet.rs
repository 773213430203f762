//! What every format is read into and written from.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use crate::{Frame, Page};

/// How long a frame is shown in a format that must say, where nothing else does.
pub(super) const USUAL_DURATION: Duration = Duration::from_millis(100);

/// What a metadata file says, with the frames in its own order.
#[derive(Default)]
pub(crate) struct Sheet {
    pub(crate) pages: Vec<Page>,
    pub(crate) frames: Vec<Frame>,
    pub(crate) tags: Vec<(String, Vec<usize>)>,
    pub(crate) listed: Vec<Listed>,
    pub(crate) scale: Option<f64>,
    /// The metadata files of further pages.
    pub(crate) related: Vec<String>,
    /// For writing: the name of each page's metadata file.
    pub(crate) files: Vec<String>,
    /// What the file has that an atlas does not.
    pub(crate) unread: Vec<&'static str>,
    pub(crate) warnings: Vec<String>,
}

/// An animation that gives its frames by name, which may be those of another of the atlas's files.
#[derive(Clone, Debug)]
pub(crate) struct Listed {
    pub(crate) name: String,
    pub(crate) frames: Vec<(String, Option<Duration>)>,
}

impl Listed {
    pub(crate) fn new<'a>(name: &str, frames: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            name: name.to_owned(),
            frames: frames
                .into_iter()
                .map(|frame| (frame.to_owned(), None))
                .collect(),
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.frames.iter().map(|(name, _)| name.as_str())
    }
}

impl Sheet {
    /// Turns the listed animations into tags. Where several files list an animation, each adds the frames that the others lack.
    pub(crate) fn resolve_listed(&mut self) {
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
