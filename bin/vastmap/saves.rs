//! Notices that any file among some files and folders is saved, added or removed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use vastmap::Cancel;
use walkdir::{DirEntry, WalkDir};

const POLL: Duration = Duration::from_millis(100);
/// Looking at many files takes at most this part of the time.
const BUSY_PART: u32 = 20;

/// Each file's length and time.
type Stamps = BTreeMap<PathBuf, (u64, Option<SystemTime>)>;

/// Make it before reading the files, so that a save during the read counts.
#[derive(Default)]
pub struct Saves {
    /// With how deep each is searched.
    roots: Vec<(PathBuf, usize)>,
    stamps: Stamps,
}

impl Saves {
    /// A file, or all under a folder.
    pub fn add(&mut self, path: PathBuf) {
        self.add_to_depth(path, usize::MAX);
    }

    /// The files in the same folder.
    pub fn add_beside(&mut self, path: PathBuf) {
        self.add_to_depth(path.with_file_name("."), 1);
    }

    fn add_to_depth(&mut self, path: PathBuf, depth: usize) {
        let root = (path.canonicalize().unwrap_or(path), depth);
        for (file, stamp) in look(std::slice::from_ref(&root)) {
            self.stamps.entry(file).or_insert(stamp);
        }
        self.roots.push(root);
    }

    /// Takes these files as they are now, since the command wrote them itself.
    pub fn accept(&mut self, written: &[PathBuf]) {
        let mut now = look(&self.roots);
        let real = written.iter().filter_map(|file| file.canonicalize().ok());
        self.stamps
            .extend(real.filter_map(|file| now.remove_entry(&file)));
    }

    pub fn have_happened(&self) -> bool {
        look(&self.roots) != self.stamps
    }

    /// Returns once something has changed and then stood still, or `cancel` is raised.
    pub fn wait(&self, cancel: &Cancel) {
        let mut last = Stamps::new();
        while !cancel.is_cancelled() {
            let start = Instant::now();
            let now = look(&self.roots);
            if now != self.stamps && now == last {
                return;
            }
            last = now;
            thread::sleep((start.elapsed() * BUSY_PART).clamp(POLL, 10 * POLL));
        }
    }
}

fn look(roots: &[(PathBuf, usize)]) -> Stamps {
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut stamps = Stamps::new();
    for (root, depth) in roots {
        let walk = WalkDir::new(root).max_depth(*depth).follow_links(true);
        for entry in walk.into_iter().filter_entry(is_shown).flatten() {
            if let Some(facts) = entry.metadata().ok().filter(|facts| facts.is_file()) {
                stamps.insert(entry.into_path(), (facts.len(), facts.modified().ok()));
            }
        }
    }
    stamps
}
