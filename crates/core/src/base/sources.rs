//! The files that an input is read from, and whether any has been saved since. Everything that watches files does it with this.
//!
//! Files are polled against stamps from before they were read. A system's change events would miss a save during the read, and do
//! not come from network drives or into containers.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use walkdir::{DirEntry, WalkDir};

use super::cancel::Cancel;

/// The pause between two looks.
const POLL: Duration = Duration::from_millis(100);
/// Looking at many files takes at most this part of the time.
const BUSY_PART: u32 = 20;

/// Missing files count too, since making one may mend the input.
#[derive(Debug, Default, PartialEq)]
pub struct Sources {
    files: RefCell<BTreeMap<PathBuf, Option<Stamp>>>,
    /// Their names. A folder's time would change with every slice that is staged in it.
    folders: RefCell<BTreeMap<PathBuf, BTreeSet<OsString>>>,
    /// Folders all of whose files count, with how deep each is searched.
    trees: RefCell<BTreeSet<(PathBuf, usize)>>,
}

#[derive(Debug, PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// It tells a file that was put in another's place with that one's time.
    created: Option<SystemTime>,
}

impl Sources {
    /// Call it before reading, so that a save during the read counts as a change.
    pub fn add(&self, path: &Path) {
        let mut files = self.files.borrow_mut();
        files.entry(path.to_owned()).or_insert_with(|| stamp(path));
    }

    /// For a folder that is searched.
    pub fn add_folder(&self, path: &Path) {
        let mut folders = self.folders.borrow_mut();
        folders
            .entry(path.to_owned())
            .or_insert_with(|| names_in(path));
    }

    /// A file, or all that are in a folder or up to `depth` folders down, now or later. Hidden ones do not count.
    pub fn add_tree(&self, path: &Path, depth: usize) {
        let is_shown = |entry: &DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let root = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let walk = WalkDir::new(&root).max_depth(depth).follow_links(true);
        for entry in walk.into_iter().filter_entry(is_shown).flatten() {
            if entry.file_type().is_file() {
                self.add(entry.path());
            }
        }
        self.trees.borrow_mut().insert((root, depth));
    }

    /// Takes a file of a tree as it is now, since the caller wrote it itself.
    pub fn accept(&self, written: &Path) {
        if let Ok(path) = written.canonicalize() {
            let now = stamp(&path);
            self.files.borrow_mut().insert(path, now);
        }
    }

    pub fn have_changed(&self) -> bool {
        self.again() != *self
    }

    pub fn files(&self) -> Vec<PathBuf> {
        let files = self.files.borrow();
        let found = files.iter().filter(|(_, stamp)| stamp.is_some());
        found.map(|(path, _)| path.clone()).collect()
    }

    /// The same paths, as they are now.
    pub fn again(&self) -> Self {
        let now = Self::default();
        self.files.borrow().keys().for_each(|path| now.add(path));
        self.folders
            .borrow()
            .keys()
            .for_each(|path| now.add_folder(path));
        for (path, depth) in self.trees.borrow().iter() {
            now.add_tree(path, *depth);
        }
        now
    }

    /// Returns once something has changed and then stood still, `cancel` is raised, or `patience` has run out.
    pub fn wait_for_save(&self, cancel: &Cancel, patience: Option<Duration>) {
        let start = Instant::now();
        let mut last = None;
        while !cancel.is_cancelled() && patience.is_none_or(|patience| start.elapsed() < patience) {
            let look = Instant::now();
            let now = self.again();
            if now != *self && last.as_ref() == Some(&now) {
                return;
            }
            last = Some(now);
            std::thread::sleep(POLL.max(look.elapsed() * BUSY_PART).min(10 * POLL));
        }
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let facts = fs::metadata(path).ok()?;
    Some(Stamp {
        length: facts.len(),
        modified: facts.modified().ok(),
        created: facts.created().ok(),
    })
}

fn names_in(folder: &Path) -> BTreeSet<OsString> {
    let entries = fs::read_dir(folder.join("."))
        .into_iter()
        .flatten()
        .flatten();
    let names = entries.map(|entry| entry.file_name());
    names
        .filter(|name| !name.as_encoded_bytes().starts_with(b"."))
        .collect()
}
